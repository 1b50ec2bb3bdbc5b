// The program's whole state as bytes that any process of the same program can take on.
#ifndef RESIL_STATE_IMAGE_H
#define RESIL_STATE_IMAGE_H

#include "base/draft.h"
#include "state/scan.h"

// Appends to `image`. `findings` come from a scan of these roots, with nothing changed since.
void image_save(struct buffer *image, const struct buffer *roots, const struct anchors *anchors,
                const struct findings *findings);
// The same, borrowing the program's memory and the findings. Large pieces keep the places that they
// had in the last such draft if they can, so that the two can be compared.
void image_draft(struct draft *image, const struct buffer *roots, const struct anchors *anchors,
                 const struct findings *findings);

// How much of the host's memory the last image stands for, with its zeros and what it skips.
size_t image_extent(void);

// `roots` and `anchors` are this process's, at the head where the image was taken. If `replaying`,
// more set-up follows, and files stay untouched. Ends the job if the image does not fit.
void image_restore(struct reader image, const struct buffer *roots, const struct anchors *anchors,
                   bool replaying);

// Those of the providers.
struct reader image_sections(struct reader image);

// The rest is for an image that goes to a file, or comes from one.

void image_each_location(struct reader image, const struct location_visitor *visitor);
// Appends the offsets from `base`, as size_t, that part the image so that memory which has not
// changed gives the same parts as before, wherever in the image it lies. `alignment` is their size.
void image_find_cuts(struct reader image, const char *base, size_t alignment, struct buffer *cuts);
// Changes the image, once its locations have been made this build's.
void image_mark_as_translated(struct reader image);
// Makes the program's clocks go on as if no time had passed since the image was taken.
void image_skip_to_now(struct reader image);

#endif
