// What generated Fortran calls at the head and the exits of a loop or a region. The loop's count
// and its struct resil_loop are kept here. No call in it is guarded, so a failure unwinds to main.
#include "entry/fortran_loop.h"

#include "base/context.h"
#include "base/report.h"
#include "entry/loop.h"
#include "replay/frames.h"
#include "resil_fortran_abi.h"
#include "state/location.h"

#include <stdlib.h>
#include <string.h>

struct count {
    long value, step, left;
};

struct fortran_loop {
    struct resil_loop loop;
    struct fortran_loop *outer;
    const void *frame;
    struct count count;
    bool has_run_body;      // since the last head
    struct buffer places;   // the count's is the first
    struct buffer copies;   // the bytes of those places that have a size and no address
    struct reader restored; // after the head, the copies that have yet to go back
    void (*on_survivor)(void), (*on_replacement)(void);
};

// gfortran's, since version 8.
struct descriptor {
    char *data;
    size_t offset, element_size;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t span;
    struct {
        ptrdiff_t stride, lower, upper;
    } dimensions[];
};

enum { LAST_NUMERIC_TYPE = 4, CHARACTER_TYPE = 6 };

static FAST_THREAD_LOCAL struct fortran_loop *innermost;

static struct fortran_loop *open_loop(void) {
    if (!innermost)
        report_fatal(
            "the program has jumped into a loop that `!$resil` marks; enter it only at its "
            "DO statement");
    return innermost;
}

static void close_innermost(void) {
    struct fortran_loop *closed = innermost;
    innermost = closed->outer;
    resil_loop_close(&closed->loop);
    IN_RUNTIME;
    buffer_release(&closed->places);
    buffer_release(&closed->copies);
    free(closed);
}

void fortran_loops_close_below(const void *frame) {
    while (innermost && innermost->frame < frame)
        close_innermost();
}

void resil_fortran_open(struct resil_unit *unit, int site, const long range[3],
                        const void *caller) {
    struct fortran_loop *opened = checked_calloc(1, sizeof *opened);
    long step = range[2];
    *opened = (struct fortran_loop){
        .outer = innermost,
        .frame = __builtin_frame_address(0),
        .count = {range[0], step,
                  step ? (long)(((__int128)range[1] - range[0] + step) / step) : 1}};
    innermost = opened;
    loop_open(&opened->loop, unit, site, caller);
}

static void leave(struct fortran_loop *own, int exit) {
    own->has_run_body = false;
    resil_loop_leave(&own->loop, exit);
}

void resil_fortran_leave(const int *exit) {
    leave(open_loop(), *exit);
}

static enum resil_fortran_action enter_body(struct fortran_loop *own) {
    own->has_run_body = own->count.left > 0;
    if (!own->has_run_body)
        leave(own, RESIL_EXIT_CONDITION);
    return own->has_run_body ? RESIL_FORTRAN_BODY : RESIL_FORTRAN_AGAIN;
}

void resil_fortran_next(long *value, int *action) {
    struct fortran_loop *own = open_loop();
    if (own->has_run_body && own->count.step) {
        own->count.value += own->count.step;
        own->count.left--;
    }
    own->has_run_body = false;
    *value = own->count.value;
    *action = resil_loop_due(&own->loop) ? RESIL_FORTRAN_WORK : (int)enter_body(own);
    if (*action != RESIL_FORTRAN_WORK)
        return;
    own->places.size = own->copies.size = 0;
    own->restored = (struct reader){0};
    resil_fortran_copy(&own->count, sizeof own->count);
}

static const struct resil_variable *variable_at(const struct fortran_loop *own, size_t index) {
    return &own->loop.unit->variables[(size_t)frames_site_of(&own->loop)->first_variable + index];
}

// On the heap or in a static variable, a dummy is saved with what it is part of. On the stack that
// is a caller's variable, or else a temporary, which only the dummy's own size could cover.
static void check_unknown_size(const struct fortran_loop *own, const char *address) {
    if (!own->loop.active || !location_on_stack(address))
        return;
    IN_RUNTIME;
    SCOPED_BUFFER(roots);
    frames_add_callers_roots(&own->loop, &roots);
    BUFFER_EACH(&roots, const struct root, root)
        if (range_holds(root->range, address))
            return;
    const struct resil_site *site = frames_site_of(&own->loop);
    const char *name = variable_at(own, BUFFER_COUNT(&own->places, struct resil_place))->name;
    report_fatal(
        "%s:%d: the argument `%s` lies on the stack, in no variable that Resil knows, and "
        "its size cannot be told; declare it with its size, or build its caller with resilfc",
        site->file, site->line, name);
}

void resil_fortran_place(const long *address, const long *size) {
    struct fortran_loop *own = innermost;
    if (*size == RESIL_UNKNOWN_SIZE)
        check_unknown_size(own, (const char *)*address);
    BUFFER_PUSH(&own->places, struct resil_place, (const void *)*address,
                *address && *size > 0 ? (unsigned long)*size : 0, NULL);
}

void resil_fortran_copy(void *bytes, unsigned long size) {
    struct fortran_loop *own = innermost;
    if (own->restored.at) {
        memcpy(bytes, reader_take(&own->restored, size), size);
        return;
    }
    buffer_append(&own->copies, bytes, size);
    BUFFER_PUSH(&own->places, struct resil_place, NULL, size, NULL);
}

// Returns 0 if the elements have gaps between them.
static long size_of_section(const struct descriptor *section) {
    long count = 1;
    for (int i = 0; i < section->rank; i++) {
        long extent = section->dimensions[i].upper - section->dimensions[i].lower + 1;
        if (extent <= 0 || (extent > 1 && section->dimensions[i].stride != count))
            return 0;
        count *= extent;
    }
    bool is_of_components = section->rank && section->span > (ptrdiff_t)section->element_size;
    return is_of_components ? 0 : count * (long)section->element_size;
}

// A derived type may hold pointers, which must stay in step with the heap, so it is never skipped.
void resil_fortran_section(const void *descriptor) {
    const struct descriptor *section = descriptor;
    bool is_kept =
        variable_at(innermost, BUFFER_COUNT(&innermost->places, struct resil_place))->storage ==
        RESIL_KEPT;
    bool is_taken =
        section && section->data &&
        (is_kept || section->type <= LAST_NUMERIC_TYPE || section->type == CHARACTER_TYPE);
    resil_fortran_place(&(long){is_taken ? (long)section->data : 0},
                        &(long){is_taken ? size_of_section(section) : 0});
}

// Only a variable on the stack is saved.
void resil_fortran_head(void) {
    struct fortran_loop *own = innermost;
    long copies[own->copies.size / sizeof(long)];
    char *next = memcpy(copies, own->copies.data, sizeof copies);
    BUFFER_EACH(&own->places, struct resil_place, place)
        if (!place->address && place->size) {
            place->address = next;
            next += place->size;
        }
    resil_loop_head(&own->loop, BUFFER_AT(&own->places, struct resil_place, 0));
    memcpy(own->copies.data, copies, sizeof copies);
    own->restored = reader_of(&own->copies);
    resil_fortran_copy(&own->count, sizeof own->count);
}

void resil_fortran_on_survivor(void (*callback)(void)) {
    innermost->on_survivor = callback;
}

void resil_fortran_on_replacement(void (*callback)(void)) {
    innermost->on_replacement = callback;
}

void resil_fortran_resume(long *value, int *action) {
    struct fortran_loop *own = innermost;
    int exit = own->loop.exit;
    *value = own->count.value;
    if (exit) {
        close_innermost();
        if (exit == RESIL_EXIT_OUTWARD)
            resil_unwind();
        *action = RESIL_FORTRAN_EXIT + exit;
    } else if (own->loop.recovered &&
               resil_loop_resume(&own->loop, own->on_survivor, own->on_replacement)) {
        *action = RESIL_FORTRAN_AGAIN;
    } else {
        *action = (int)enter_body(own);
    }
}
