// Calls the serializers that the program has named with `#pragma resil serialize`.
#ifndef RESIL_STATE_SERIALIZERS_H
#define RESIL_STATE_SERIALIZERS_H

#include "state/scan.h"

// `objects` holds struct serialized. An object that several pointers reach is saved once.
void serializers_save(struct buffer *image, const struct buffer *objects,
                      const struct landmarks *landmarks);
void serializers_each_location(struct reader saved, const struct location_visitor *visitor);
// Comes last in a restore, so that `load` finds all other state in place.
void serializers_load(struct reader saved, const struct landmarks *landmarks);

#endif
