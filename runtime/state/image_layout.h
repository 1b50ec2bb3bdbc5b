// The parts of an image, for the runtime and for the tools that read one.
#ifndef RESIL_STATE_IMAGE_LAYOUT_H
#define RESIL_STATE_IMAGE_LAYOUT_H

#include "state/heap.h"
#include "state/location.h"

// What a checkpoint has ahead of its image.
enum { CHECKPOINT_HEADER_SIZE = 40 };

// An image is a header, then these sections, each after its length. The last is the rest: the
// providers' tagged sections. FILES is empty but in format 1.
enum section { FILES, HIDDEN, STATICS, SERIALIZED, FIXUPS, PIECES, PROVIDED, SECTIONS };

struct header {
    struct heap_outline outline;
    uint64_t heap_layout;   // on arrival
    uint64_t is_translated; // from another build
};

// The bytes follow, unless all are zero; a long run of zeros is a piece of its own. A piece that
// belongs nowhere is padding.
struct piece {
    struct location place;
    uint64_t size;
};

static inline const struct header *image_take_apart(struct reader image,
                                                    struct reader sections[SECTIONS]) {
    const struct header *header = READER_TAKE(&image, struct header);
    for (enum section section = 0; section < PROVIDED; section++)
        sections[section] = reader_take_sized(&image);
    sections[PROVIDED] = image;
    return header;
}

#endif
