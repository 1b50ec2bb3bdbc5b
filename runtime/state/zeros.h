// Divides memory into the pieces of an image, with long runs of zeros apart. What was zeros once
// goes after all that was not, in the order in which it was first written. So the rest keeps its
// place in the image, and need not be sent again.
#ifndef RESIL_STATE_ZEROS_H
#define RESIL_STATE_ZEROS_H

#include "state/ranges.h"

// Starts zeroed, and goes from one image to the next.
struct zeros {
    struct buffer before, now;
    uint32_t images;
};

typedef void piece_visitor(const void *argument, struct range piece, bool is_zero);

// Visits the pieces that have never been zeros, and keeps the others for zeros_finish.
void zeros_divide(struct zeros *zeros, struct range range, piece_visitor *visit,
                  const void *argument);
void zeros_finish(struct zeros *zeros, piece_visitor *visit, const void *argument);
void zeros_release(struct zeros *zeros);

// Pages that have never been touched stay so.
void zeros_clear(struct range range);

#endif
