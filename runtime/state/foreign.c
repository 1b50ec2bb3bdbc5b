#include "state/foreign.h"

#include "base/context.h"
#include "base/map.h"
#include "base/sizes.h"

#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct digest {
    uint64_t data;
    uint64_t heap;
    uint64_t mappings;
};

struct held_block {
    struct range range;
    uint64_t serial;
    bool is_plain_data;
    uint64_t digest; // of plain data
    char place[256];
    const char *owner;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
// The table's own growth comes back here through malloc and free.
static FAST_THREAD_LOCAL bool holding_lock;
static struct map blocks = MAP_OF(struct foreign_block);
static uint64_t next_serial, surveyed_serial;
static struct buffer stock; // the blocks, by address
static size_t sorted_count; // of the last stock, or 0 if a block has changed in place
static const char *trusted_names;

static void acquire(void) {
    pthread_mutex_lock(&lock);
    holding_lock = true;
}

static void release(void) {
    holding_lock = false;
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void stay_usable_after_fork(void) {
    pthread_atfork(acquire, release, release);
}

void foreign_add(struct range range, const struct module *owner, bool audited, bool is_mapping) {
    if (holding_lock)
        return;
    acquire();
    *(struct foreign_block *)map_insert(&blocks, (uintptr_t)range.start, NULL) =
        (struct foreign_block){range, owner, next_serial++, audited, is_mapping, false};
    release();
}

void foreign_remove(void *start) {
    if (holding_lock)
        return;
    acquire();
    map_remove(&blocks, (uintptr_t)start);
    release();
}

static void add_part(struct foreign_block block, char *start, const char *end) {
    block.range = (struct range){start, (size_t)(end - start)};
    if (start < end)
        *(struct foreign_block *)map_insert(&blocks, (uintptr_t)start, NULL) = block;
}

void foreign_change_access(struct range range, enum foreign_access access) {
    struct buffer overlapping = {0};
    size_t cursor = 0, page = (size_t)getpagesize();
    range.size = round_up(range.size, page);
    acquire();
    for (struct foreign_block *block; (block = map_next(&blocks, &cursor));)
        if (range_holds(block->range, range.start) || range_holds(range, block->range.start))
            buffer_append(&overlapping, block, sizeof *block);
    BUFFER_EACH(&overlapping, struct foreign_block, block) {
        char *start = block->range.start, *end = start + block->range.size;
        char *from = range.start > start ? range.start : start;
        char *to = range.start + range.size < end ? range.start + range.size : end;
        map_remove(&blocks, (uintptr_t)start);
        sorted_count = 0;
        if (block->is_mapping) {
            add_part(*block, start, from);
            add_part(*block, to, end);
        }
        block->audited = access == FOREIGN_WRITABLE && (block->is_mapping || block->audited);
        if (access != FOREIGN_UNMAPPED)
            add_part(*block, block->is_mapping ? from : start, block->is_mapping ? to : end);
    }
    buffer_release(&overlapping);
    release();
}

static int by_address(const void *a, const void *b) {
    const char *left = ((const struct foreign_block *)a)->range.start;
    const char *right = ((const struct foreign_block *)b)->range.start;
    return (left > right) - (left < right);
}

void foreign_begin_survey(void) {
    acquire();
    // Most are MPI's and stay, so the last stock often still holds.
    bool is_same = sorted_count == blocks.count;
    size_t cursor = 0;
    for (struct foreign_block *block; (block = map_next(&blocks, &cursor));) {
        block->exempt = false;
        is_same &= block->serial < surveyed_serial;
    }
    stock.size = is_same ? sorted_count * sizeof(struct foreign_block) : 0;
    cursor = 0;
    for (struct foreign_block *block; !is_same && (block = map_next(&blocks, &cursor));)
        buffer_append(&stock, block, sizeof *block);
    sorted_count = blocks.count;
    surveyed_serial = next_serial;
    release();
    if (!is_same)
        buffer_sort(&stock, sizeof(struct foreign_block), by_address);
}

void foreign_end_survey(void) {
    stock.size = 0;
}

struct foreign_block *foreign_find(const void *address) {
    size_t low = 0, high = BUFFER_COUNT(&stock, struct foreign_block);
    while (low < high) {
        size_t middle = (low + high) / 2;
        struct foreign_block *block = BUFFER_AT(&stock, struct foreign_block, middle);
        if (range_holds(block->range, address))
            return block;
        if ((const char *)address < block->range.start)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

void foreign_list_starts(struct buffer *ranges) {
    BUFFER_EACH(&stock, const struct foreign_block, block)
        BUFFER_PUSH(ranges, struct range, block->range.start, 1);
}

void foreign_exempt(const void *address, bool deeply) {
    struct buffer pending = {0};
    BUFFER_PUSH(&pending, const void *, address);
    acquire();
    while (pending.size) {
        pending.size -= sizeof address;
        memcpy(&address, pending.data + pending.size, sizeof address);
        const struct foreign_block *found = foreign_find(address);
        struct foreign_block *block = found ? map_find(&blocks, (uintptr_t)found->range.start) : 0;
        if (!block || !block->audited || block->exempt)
            continue;
        block->exempt = true;
        if (deeply)
            buffer_append(&pending, block->range.start,
                          block->range.size / sizeof address * sizeof address);
    }
    release();
    buffer_release(&pending);
}

void foreign_hold(struct audit *audit, const void *address, bool is_plain_data, const char *place) {
    const struct foreign_block *block = foreign_find(address);
    if (!block || block->owner->class != MODULE_SYSTEM || foreign_is_trusted(block->owner->name))
        return;
    bool is_of_libc = strncmp(block->owner->name, "libc.", strlen("libc.")) == 0;
    if (!is_plain_data && !(is_of_libc && block->range.start == address))
        return;
    struct held_block held = {block->range,
                              block->serial,
                              is_plain_data,
                              0,
                              "",
                              is_of_libc ? "the C library" : block->owner->name};
    if (is_plain_data)
        held.digest = XXH3_64bits(block->range.start, block->range.size);
    snprintf(held.place, sizeof held.place, "%s", place);
    buffer_append(&audit->held, &held, sizeof held);
}

static bool check_held(const struct held_block *held, struct problem *problem) {
    acquire();
    const struct foreign_block *block = map_find(&blocks, (uintptr_t)held->range.start);
    bool is_freed = !block || block->serial != held->serial;
    bool has_changed = !is_freed && held->is_plain_data &&
                       XXH3_64bits(held->range.start, held->range.size) != held->digest;
    release();
    return (!is_freed && !has_changed) ||
           problem_set(problem,
                       "%s points to memory of %s that %s in the loop, out of Resil's "
                       "sight; copy it into memory from malloc, make and free it within one "
                       "iteration, or name it in skip()",
                       held->place, held->owner, is_freed ? "is freed" : "changes");
}

// MPI may change the variables of a library that it uses too.
static bool has_audited_variables(const struct module *module) {
    return module && module->loaded && module->class == MODULE_WATCHED &&
           !module->is_shared_with_mpi;
}

// Only what differs from the initial values counts, since a block may not exist before its first
// use. The program's own variables are refused by name.
static int add_thread_locals(struct dl_phdr_info *info, size_t size, void *audit) {
    (void)size;
    const struct module *module = module_among_known(info->dlpi_phdr);
    struct buffer *digests = &((struct audit *)audit)->digests;
    bool is_of_program = module && module->class == MODULE_PROGRAM && !modules_save_all &&
                         !module->has_untyped_variables;
    if (!info->dlpi_tls_data || !(has_audited_variables(module) || is_of_program) ||
        module_index(module) >= BUFFER_COUNT(digests, struct digest))
        return 0;
    const char *bytes = info->dlpi_tls_data;
    for (size_t at = 0; at < module->tls_size; at++)
        if (bytes[at] != (at < module->tls_image.size ? module->tls_image.start[at] : 0))
            BUFFER_AT(digests, struct digest, module_index(module))->data +=
                hash_mix(hash_mix(0, at), (uint8_t)bytes[at]);
    return 0;
}

void foreign_record_audit(struct audit *audit) {
    size_t count = module_count();
    audit->digests.size = 0;
    struct digest *digests = buffer_extend(&audit->digests, count * sizeof *digests);
    for (size_t i = 0; i < count; i++) {
        const struct module *module = module_at(i);
        digests[i] = (struct digest){0};
        if (has_audited_variables(module))
            digests[i].data = XXH3_64bits(module->data.start, module->data.size);
    }
    dl_iterate_phdr(add_thread_locals, audit);
    acquire();
    size_t cursor = 0;
    for (const struct foreign_block *block; (block = map_next(&blocks, &cursor));) {
        size_t owner = module_index(block->owner);
        if (block->audited && !block->exempt && owner < count &&
            !foreign_is_trusted(block->owner->name))
            *(block->is_mapping ? &digests[owner].mappings : &digests[owner].heap) +=
                XXH3_64bits(block->range.start, block->range.size);
    }
    release();
}

static bool check_module(const struct module *module, const struct digest *before,
                         const struct digest *now, struct problem *problem) {
    if (module->class == MODULE_PROGRAM && now->mappings != before->mappings)
        return problem_set(problem,
                           "memory that %s got from mmap changes in the loop; name it in a "
                           "keep(p[0:n]) clause, or in skip(p[0:n]) if it is scratch",
                           module->name);
    if (module->class == MODULE_PROGRAM && now->data != before->data)
        return problem_set(problem,
                           "a thread-local variable of code built without Resil in %s changes in "
                           "the loop; use an ordinary variable, or" CURE_OF_FIXED_ADDRESSES,
                           module->name);
    if (now->data == before->data && now->heap == before->heap && now->mappings == before->mappings)
        return true;
    const char *cure = !modules_save_all ? ", build it with resilcc, or" CURE_OF_FIXED_ADDRESSES
                       : module->is_listed || module->is_shared_with_mpi
                           ? ", or use it only before the loop"
                           : ", link the program to it instead of preloading it, or name it in "
                             "--trust if it is a tool that only observes";
    return problem_set(problem,
                       "%s%s changes its %s in the loop, out of Resil's sight; name its memory in "
                       "keep(p[0:n]), give its type a `#pragma resil serialize`%s",
                       module->class == MODULE_PROGRAM ? "code built without Resil in " : "",
                       module->name, now->heap != before->heap ? "heap" : "variables", cure);
}

bool foreign_check_audit(const struct audit *audit, struct problem *problem) {
    struct problem own = {0};
    BUFFER_EACH(&audit->held, const struct held_block, held)
        check_held(held, &own);
    struct audit now = {0};
    foreign_record_audit(&now);
    bool has_named_library = false;
    for (size_t i = BUFFER_COUNT(&now.digests, struct digest); i-- > 0;) {
        const struct module *module = module_at(i);
        const struct digest *digest = BUFFER_AT(&now.digests, struct digest, i);
        struct digest before = {.data = digest->data}; // for a library loaded since
        if (i < BUFFER_COUNT(&audit->digests, struct digest))
            before = *BUFFER_AT(&audit->digests, struct digest, i);
        // A block that a library allocates in a tail call seems to be its caller's.
        if (module->class == MODULE_PROGRAM && has_named_library)
            before.heap = digest->heap;
        struct problem change = {0};
        if (module->loaded && !foreign_is_trusted(module->name))
            has_named_library |= !check_module(module, &before, digest, &change);
        problem_add(&own, &change);
    }
    buffer_release(&now.digests);
    problem_add(problem, &own);
    return !problem_found(&own);
}

bool foreign_check_after_unwinding(const struct audit *audit, struct problem *problem) {
    acquire();
    size_t cursor = 0;
    for (struct foreign_block *block; (block = map_next(&blocks, &cursor));)
        if (block->serial >= surveyed_serial)
            block->audited = false;
    release();
    return foreign_check_audit(audit, problem);
}

void foreign_set_trusted(const char *names) {
    trusted_names = names;
}

static bool begins_with_word(const char *name, const char *word, size_t length) {
    return strncmp(name, word, length) == 0 && (name[length] == '\0' || name[length] == '.');
}

bool foreign_is_trusted(const char *name) {
    for (const char *word = trusted_names; word && *word; word += *word == ',') {
        size_t length = strcspn(word, ",");
        if (begins_with_word(name, word, length) ||
            (strncmp(name, "lib", 3) == 0 && begins_with_word(name + 3, word, length)))
            return true;
        word += length;
    }
    return false;
}
