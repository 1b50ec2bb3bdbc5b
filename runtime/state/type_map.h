// Names the places and types in an image, for the tools that show its values. It is text, which
// docs/internals/format.md specifies. No restore depends on it.
#ifndef RESIL_STATE_TYPE_MAP_H
#define RESIL_STATE_TYPE_MAP_H

#include "state/location.h"

// Begins each line.
enum { TYPE_MAP_MARK = '#' };

// At the head where the image is taken. With `hashes_skipped`, it tells what `skip` leaves out by a
// hash of the bytes.
void type_map_write(struct landmarks landmarks, bool hashes_skipped);
struct reader type_map_text(void);

#endif
