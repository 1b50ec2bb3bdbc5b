#include "replay/fortran_frames.h"

#include "base/context.h"
#include "base/map.h"
#include "replay/frames.h"
#include "resil_fortran_abi.h"

#include <stdlib.h>
#include <unwind.h>

#if defined(__x86_64__)
enum { FRAME_POINTER_REGISTER = 6 };
#elif defined(__aarch64__)
enum { FRAME_POINTER_REGISTER = 29 };
#endif

struct activation {
    const struct resil_procedure *procedure; // null in other code
    char *bases[RESIL_FRAME_POINTER + 1];
};

struct walk {
    const void *caller; // null once it has been passed
    struct buffer activations;
};

struct open_frame {
    struct resil_frame frame;
    struct open_frame *next;
    const struct resil_loop *loop;
    struct resil_place places[];
};

static struct map procedures = MAP_OF(const struct resil_procedure *);
static struct open_frame *open_frames;

void resil_add_procedures_v1(const struct resil_procedure *begin,
                             const struct resil_procedure *end) {
    IN_RUNTIME;
    for (const struct resil_procedure *row = begin; row < end; row++)
        *(const struct resil_procedure **)map_insert(&procedures, (uintptr_t)row->code, NULL) = row;
}

// What the unwinder gives as a frame's address is its stack pointer, and so its callee's address.
static _Unwind_Reason_Code note_activation(struct _Unwind_Context *frame, void *argument) {
    struct walk *walk = argument;
    char *stack_pointer = (char *)_Unwind_GetCFA(frame);
    size_t count = BUFFER_COUNT(&walk->activations, struct activation);
    if (count)
        BUFFER_AT(&walk->activations, struct activation, count - 1)->bases[RESIL_FRAME_ADDRESS] =
            stack_pointer;
    uintptr_t start = _Unwind_GetRegionStart(frame);
    const struct resil_procedure *const *found =
        start && !walk->caller ? map_find(&procedures, start) : NULL;
    BUFFER_PUSH(
        &walk->activations, struct activation, found ? *found : NULL,
        {NULL, stack_pointer, found ? (char *)_Unwind_GetGR(frame, FRAME_POINTER_REGISTER) : NULL});
    if ((const void *)_Unwind_GetIP(frame) == walk->caller)
        walk->caller = NULL;
    return _URC_NO_REASON;
}

static void open_frame(const struct resil_loop *loop, const struct activation *activation) {
    const struct resil_procedure *procedure = activation->procedure;
    size_t count = (size_t)procedure->unit->sites[procedure->site].variable_count;
    struct open_frame *opened = checked_calloc(1, sizeof *opened + count * sizeof *opened->places);
    for (size_t i = 0; i < count; i++) {
        const struct resil_slot *slot = &procedure->slots[i];
        opened->places[i] =
            (struct resil_place){activation->bases[slot->base] + slot->offset, slot->size, NULL};
    }
    opened->loop = loop;
    opened->next = open_frames;
    open_frames = opened;
    resil_frame_open(&opened->frame, procedure->unit, procedure->site, opened->places);
}

void fortran_frames_open(const struct resil_loop *loop, const void *caller) {
    if (!procedures.count)
        return;
    IN_RUNTIME;
    struct walk walk = {caller, {0}};
    _Unwind_Backtrace(note_activation, &walk);
    for (size_t i = BUFFER_COUNT(&walk.activations, struct activation); i--;) {
        const struct activation *activation = BUFFER_AT(&walk.activations, struct activation, i);
        if (activation->procedure && activation->bases[RESIL_FRAME_ADDRESS])
            open_frame(loop, activation);
    }
    buffer_release(&walk.activations);
}

// After a failure, the frames of C's callers may have been closed before these.
void fortran_frames_close(const struct resil_loop *loop) {
    IN_RUNTIME;
    while (open_frames && open_frames->loop == loop) {
        struct open_frame *closed = open_frames;
        open_frames = closed->next;
        if (frames_innermost() == &closed->frame)
            resil_frame_pop(&closed->frame);
        free(closed);
    }
}
