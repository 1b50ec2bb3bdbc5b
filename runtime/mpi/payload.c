#include "mpi/payload.h"

#include "mpi/datatypes.h"
#include "mpi/recipes.h"
#include "state/devices/devices.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

struct layout {
    MPI_Datatype type;
    size_t size;
    MPI_Aint extent;
    bool is_plain; // packing would change nothing
};

static struct layout layout_of(MPI_Datatype handle) {
    static struct layout last_plain;
    if (last_plain.is_plain && last_plain.type == handle)
        return last_plain;
    // MPI itself will complain of this.
    if (handle == MPI_DATATYPE_NULL)
        return (struct layout){.type = MPI_BYTE};
    struct layout layout = {.type = real_type(handle)};
    MPI_Count size;
    MPI_Aint lower;

    PMPI_Type_size_x(layout.type, &size);
    PMPI_Type_get_extent(layout.type, &lower, &layout.extent);

    layout.size = (size_t)size;
    layout.is_plain = recipe_is_named(layout.type) && size == layout.extent;
    return layout.is_plain ? last_plain = layout : layout;
}

struct output payload_block(struct output part, int index) {
    if (!part.counts)
        return part;
    MPI_Aint offset = part.wide_offsets ? part.wide_offsets[index] : part.offsets[index];
    if (!part.types)
        offset *= layout_of(part.type).extent;
    return output_of((char *)part.buffer + offset, part.counts[index],
                     part.types ? part.types[index] : part.type);
}

static size_t size_of(struct output block) {
    return block.count > 0 ? (size_t)block.count * layout_of(block.type).size : 0;
}

size_t payload_size(struct output part) {
    size_t size = 0;
    for (int i = 0; i < payload_blocks(part); i++)
        size += size_of(payload_block(part, i));
    return size;
}

struct output payload_first(struct output elements, size_t size) {
    size_t element = elements.count > 0 ? layout_of(elements.type).size : 0;
    size_t reached = element ? (size + element - 1) / element : 0;
    if (reached < (size_t)elements.count)
        elements.count = (int)reached;
    return elements;
}

struct output payload_take_packable(struct output *rest) {
    struct output front = *rest;
    rest->count = 0;
    if (size_of(front) <= INT_MAX)
        return front;
    struct layout layout = layout_of(front.type);
    int count = layout.size <= INT_MAX ? (int)(INT_MAX / layout.size) : 1;
    *rest =
        output_of((char *)front.buffer + count * layout.extent, front.count - count, front.type);
    front.count = count;
    return front;
}

static void copy(struct output part, char *packed, bool packs) {
    for (int i = 0; i < payload_blocks(part); i++) {
        struct output block = payload_block(part, i);
        if (block.count <= 0)
            continue;
        struct layout layout = layout_of(block.type);
        size_t size = (size_t)block.count * layout.size;
        // An MPI that takes buffers on a device can pack them too.
        if (layout.is_plain && !devices_may_hold(block.buffer))
            memcpy(packs ? packed : block.buffer, packs ? block.buffer : packed, size);
        else if (size && packs)
            PMPI_Pack(block.buffer, block.count, layout.type, packed, (int)size, &(int){0},
                      MPI_COMM_SELF);
        else if (size)
            PMPI_Unpack(packed, (int)size, &(int){0}, block.buffer, block.count, layout.type,
                        MPI_COMM_SELF);
        packed += size;
    }
}

void payload_pack(struct output part, char *to) {
    copy(part, to, true);
}

void payload_unpack(struct output part, const char *from) {
    copy(part, (char *)from, false);
}

uint64_t payload_checksum_of_bytes(const void *bytes, size_t size) {
    return XXH3_64bits(bytes, size);
}

uint64_t payload_checksum_of_first(struct output elements, size_t size) {
    static struct buffer packed;
    size_t room = size_of(elements);
    size = size < room ? size : room;
    if (!size || (layout_of(elements.type).is_plain && !devices_may_hold(elements.buffer)))
        return payload_checksum_of_bytes(elements.buffer, size);
    elements = payload_first(elements, size);
    packed.size = 0;
    payload_pack(elements, buffer_extend(&packed, size_of(elements)));
    return payload_checksum_of_bytes(packed.data, size);
}

uint64_t payload_checksum(struct output part) {
    uint64_t checksum = 0;
    for (int i = 0; i < payload_blocks(part); i++)
        checksum = hash_mix(checksum, payload_checksum_of_first(payload_block(part, i), SIZE_MAX));
    return checksum;
}

void *payload_move_to_scratch(struct output *part) {
    MPI_Aint lowest = 0, highest = 0;
    part->buffer = NULL;
    for (int i = 0; i < payload_blocks(*part); i++) {
        struct output block = payload_block(*part, i);
        if (block.count <= 0)
            continue;
        struct layout layout = layout_of(block.type);
        MPI_Aint first, length, stride = (block.count - 1) * layout.extent;
        PMPI_Type_get_true_extent(layout.type, &first, &length);
        first += (MPI_Aint)block.buffer + (stride < 0 ? stride : 0);
        MPI_Aint end = first + labs(stride) + length;
        lowest = first < lowest ? first : lowest;
        highest = end > highest ? end : highest;
    }
    lowest &= -(MPI_Aint) _Alignof(max_align_t);
    char *memory = calloc(1, (size_t)(highest - lowest) + 1);
    part->buffer = memory ? memory - lowest : NULL;
    return memory;
}
