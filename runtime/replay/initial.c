#include "replay/initial.h"

#include "base/context.h"
#include "base/numbers.h"
#include "state/devices/devices.h"
#include "state/heap.h"
#include "state/hidden.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

// Settings are found in variables, and in blocks of which there are few alike.
enum {
    EXACT_OF_VARIABLES = 1 << 20,
    EXACT_OF_HEAP = 256 << 10,
    EXACT_BLOCKS_ALIKE = 16,
    MOST_POINTERS = 4096,
};

static int64_t start;

struct writer {
    struct buffer *out;
    size_t exact_of_variables, exact_of_heap;
    struct map alike, pools;
};

struct pool {
    uint64_t key;
    struct portion_digest digest;
};

// Files get their times from this clock.
static int64_t now(void) {
    struct timespec time;
    NEXT(clock_gettime)(CLOCK_REALTIME_COARSE, &time);
    return nanoseconds_of(time);
}

void initial_start(void) {
    start = now();
    heap_clear_in_set_up();
}

static bool is_stored_exactly(struct writer *writer, const struct portion *portion) {
    size_t size = portion->range.size, cost = size + sizeof(struct initial_entry);
    size_t *used = portion->variable ? &writer->exact_of_variables : &writer->exact_of_heap;
    if (size > SMALL_PORTION ||
        *used + cost > (portion->variable ? EXACT_OF_VARIABLES : EXACT_OF_HEAP))
        return false;
    uint64_t kind = hash_mix(hash_mix(0, (uintptr_t)portion->whole.type), size) | 1;
    if (portion->pool && ++*(size_t *)map_insert(&writer->alike, kind, NULL) > EXACT_BLOCKS_ALIKE)
        return false;
    *used += cost;
    return true;
}

static void save_portion(const struct portion *portion, void *argument) {
    struct writer *writer = argument;
    bool is_exact = is_stored_exactly(writer, portion);
    if (!is_exact && portion->pool) {
        struct pool *pool = map_insert(&writer->pools, portion->pool, NULL);
        pool->key = portion->pool;
        portion_digest_add(&pool->digest, portion);
        return;
    }
    BUFFER_PUSH(writer->out, struct initial_entry, portion->key, portion->whole.range.size,
                !is_exact);
    if (is_exact) {
        const char *bytes = portion_bytes(portion);
        size_t size = portion->range.size;
        while (size && !bytes[size - 1])
            size--;
        buffer_append_sized(writer->out, bytes, size);
    } else {
        struct portion_digest digest = {0};
        portion_digest_add(&digest, portion);
        buffer_append_sized(writer->out, &digest, sizeof digest);
    }
}

// The scan gives those in variables first.
static bool save_pointers(struct buffer *out, const struct buffer *fixups) {
    size_t count = 0, length_at = buffer_begin_sized(out);
    bool follows_set_up = false;
    BUFFER_EACH(fixups, const struct fixup, fixup) {
        if (fixup->kind == FIXUP_RELOCATE && count++ < MOST_POINTERS)
            BUFFER_PUSH(out, struct fixup, fixup->slot, fixup->value,
                        follows_set_up ? FIXUP_AS_SET_UP : FIXUP_RELOCATE, fixup->size);
        follows_set_up = fixup->kind == FIXUP_AS_SET_UP;
    }
    buffer_end_sized(out, length_at);
    return count <= MOST_POINTERS;
}

void initial_save(struct buffer *out, const struct buffer *roots, const struct anchors *anchors,
                  const struct initial_header *first) {
    struct findings findings = {0};
    scan_for_fixups(roots, anchors, &findings);
    struct initial_header header = {.start = first ? first->start : start,
                                    .end = first ? first->end : now(),
                                    .input_position = initial_input_position(),
                                    .generators = hidden_hash_generators(),
                                    .program = hash_text(program_invocation_name),
                                    .devices = devices_digest(&findings.skipped),
                                    .arguments = location_argument_count()};
    size_t header_at = out->size;
    buffer_extend(out, sizeof header);
    header.has_all_pointers = save_pointers(out, &findings.fixups);
    memcpy(out->data + header_at, &header, sizeof header);
    findings_release(&findings);

    struct writer writer = {out, .alike = MAP_OF(size_t), .pools = MAP_OF(struct pool)};
    portions_each(roots, save_portion, &writer);
    size_t cursor = 0;
    for (const struct pool *pool; (pool = map_next(&writer.pools, &cursor));) {
        BUFFER_PUSH(out, struct initial_entry, pool->key, 0, true);
        buffer_append_sized(out, &pool->digest, sizeof pool->digest);
    }
    map_release(&writer.alike);
    map_release(&writer.pools);
}

struct initial initial_open(struct reader saved) {
    struct initial initial = {.header = READER_TAKE(&saved, struct initial_header)};
    initial.pointers = reader_take_sized(&saved);
    initial.entries = saved;
    return initial;
}

void initial_each_location(struct reader saved, const struct location_visitor *visitor) {
    for (struct reader rest = initial_open(saved).pointers; rest.left;) {
        const struct fixup *pointer = READER_TAKE(&rest, struct fixup);
        location_visit(visitor, &pointer->slot, LOCATION_IS_PLACE);
        location_visit(visitor, &pointer->value, pointer->size);
    }
}

int64_t initial_input_position(void) {
    return (int64_t)hidden_input_position - (stdin->_IO_read_end - stdin->_IO_read_ptr);
}

__attribute__((noinline, no_stack_protector)) void initial_clear_stack(void) {
    char frames[64 << 10];
    explicit_bzero(frames, sizeof frames);
}
