// The C library allocates a FILE, and the handle of a loaded library, by itself. Untyped memory may
// point to either, so they are steered into slots that another process can take as well.
#ifndef RESIL_STATE_SLOTS_H
#define RESIL_STATE_SLOTS_H

#include "base/context.h"
#include "state/areas.h"

enum slot_kind { SLOT_NONE, SLOT_OF_STREAM, SLOT_OF_HANDLE, SLOT_KINDS };

struct slot_request {
    enum slot_kind kind;
    uint32_t number; // 0 for any
};

extern FAST_THREAD_LOCAL struct slot_request slots_request;

static inline void slots_withdraw_request(const int *unused) {
    (void)unused;
    slots_request.kind = SLOT_NONE;
}

// The next such object that the C library allocates in this block of code goes into that slot.
#define PLACING(kind, number)                                                                      \
    const int slot_requested __attribute__((cleanup(slots_withdraw_request), unused)) =            \
        (slots_request = (struct slot_request){kind, number}, 0)

// Zeroed memory if the request is for a block of this size, and else null.
void *slots_take(size_t size);
void slots_free(void *block);
// 0 unless the block is in a slot.
uint32_t slots_number_of(const void *block);

static inline bool slots_contain(const void *block) {
    return area_holds(AREA_OF_SLOTS, AREA_OF_STACKS, block);
}

#endif
