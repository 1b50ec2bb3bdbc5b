// Names the places and types in an image, for the tools that show its values. It is text, which
// docs/format.md specifies. No restore depends on it.
#ifndef RESIL_STATE_ATLAS_H
#define RESIL_STATE_ATLAS_H

#include "state/location.h"

// Begins each line.
enum { ATLAS_MARK = '#' };

// At the head where the image is taken. With `hashes_skipped`, it tells what `skip` leaves out by a
// hash of the bytes.
void atlas_draw(struct landmarks landmarks, bool hashes_skipped);
struct reader atlas_text(void);

#endif
