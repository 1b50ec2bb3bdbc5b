// The bytes that a part of the program's memory has in a message. Types may be real or handles.
#ifndef RESIL_MPI_PAYLOAD_H
#define RESIL_MPI_PAYLOAD_H

#include "mpi/call.h"

static inline int payload_blocks(struct output part) {
    return part.counts ? part.count : 1;
}

// One block, as plain elements.
struct output payload_block(struct output part, int index);

size_t payload_size(struct output part);

// Of plain elements, those that the first `size` bytes reach into.
struct output payload_first(struct output elements, size_t size);
// Takes off the front of plain elements as many as fit in 2 GB, and at least one.
struct output payload_take_packable(struct output *rest);

// These take up to 2 GB.
void payload_pack(struct output part, char *to);
void payload_unpack(struct output part, const char *from);

uint64_t payload_checksum_of_bytes(const void *bytes, size_t size);
// Of the first `size` bytes of plain elements; the same as of those bytes packed.
uint64_t payload_checksum_of_first(struct output elements, size_t size);
uint64_t payload_checksum(struct output part);

// Gives the part zeroed memory of its own. Returns what to free, or null if there is no room.
void *payload_move_to_scratch(struct output *part);

#endif
