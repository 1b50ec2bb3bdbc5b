// The program's whole state as bytes that any process of the same program can take on.
#ifndef RESIL_STATE_IMAGE_H
#define RESIL_STATE_IMAGE_H

#include "state/scan.h"

// Appends to `image`. `findings` come from a scan of these roots, with nothing changed since.
void image_save(struct buffer *image, const struct buffer *roots, const struct anchors *anchors,
                const struct findings *findings);

// `roots` and `anchors` are this process's, at the head where the image was taken. If `replaying`,
// more set-up follows, and files stay untouched. Ends the job if the image does not fit.
void image_restore(struct reader image, const struct buffer *roots, const struct anchors *anchors,
                   bool replaying);

#endif
