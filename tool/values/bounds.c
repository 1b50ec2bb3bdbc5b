#include "values/bounds.h"

#include <inttypes.h>
#include <stdlib.h>

static struct bounds read_descriptor(const struct view *view, uint64_t address, uint64_t size) {
    struct {
        uint64_t data, offset, element_size, type;
        int64_t span;
        struct {
            int64_t stride, lower, upper;
        } dimensions[LARGEST_RANK];
    } descriptor = {0};
    uint64_t head = sizeof descriptor - sizeof descriptor.dimensions;
    if (size <= head || size > sizeof descriptor || !view_read(view, address, &descriptor, size))
        return (struct bounds){0};
    struct bounds bounds = {
        (int)((size - head) / sizeof *descriptor.dimensions), descriptor.data, {{0}}};
    uint64_t span = descriptor.span > 0 ? (uint64_t)descriptor.span : descriptor.element_size;
    for (int i = 0; i < bounds.rank && bounds.start; i++) {
        int64_t lower = descriptor.dimensions[i].lower;
        int64_t extent = (int64_t)((uint64_t)descriptor.dimensions[i].upper - (uint64_t)lower + 1);
        bounds.dimensions[i] =
            (struct dimension){lower, extent > 0 ? extent : 0,
                               (int64_t)((uint64_t)descriptor.dimensions[i].stride * span)};
    }
    return bounds;
}

// As in "0:9,1:4@". A last upper bound that is missing is that of the end of the place.
static struct bounds read_text(const char *text, uint64_t address, uint64_t size,
                               uint64_t element_size) {
    struct bounds bounds = {.start = address};
    for (uint64_t stride = element_size; stride && bounds.rank < LARGEST_RANK; text++) {
        char *end;
        int64_t lower = strtoll(text, &end, 10);
        if (*end != ':')
            break;
        uint64_t extent = end[1] == '@'
                              ? size / stride
                              : (uint64_t)strtoll(end + 1, &end, 10) - (uint64_t)lower + 1;
        bounds.dimensions[bounds.rank++] =
            (struct dimension){lower, (int64_t)extent, (int64_t)stride};
        stride *= extent;
        if (*(text = end) != ',')
            break;
    }
    return bounds;
}

struct bounds bounds_read(const struct view *view, const struct shape *shape, uint64_t address,
                          uint64_t size) {
    if (!shape || !shape->element)
        return (struct bounds){0};
    return shape->form == FORM_DESCRIPTOR ? read_descriptor(view, address, shape->size)
           : shape->bounds ? read_text(shape->bounds, address, size, shape->element->size)
                           : (struct bounds){0};
}

uint64_t bounds_count(const struct bounds *bounds) {
    uint64_t count = 1;
    for (int i = 0; i < bounds->rank; i++)
        count *= (uint64_t)bounds->dimensions[i].extent;
    return count;
}

uint64_t bounds_address(const struct bounds *bounds, uint64_t element) {
    uint64_t address = bounds->start;
    for (const struct dimension *at = bounds->dimensions;
         at < bounds->dimensions + bounds->rank && at->extent; at++) {
        address += element % (uint64_t)at->extent * (uint64_t)at->stride;
        element /= (uint64_t)at->extent;
    }
    return address;
}

void bounds_print(const struct bounds *bounds, struct buffer *text) {
    for (int i = 0; i < bounds->rank; i++)
        buffer_print(text, "%c%" PRId64 ":%" PRId64, i ? ',' : '(', bounds->dimensions[i].lower,
                     bounds->dimensions[i].lower + bounds->dimensions[i].extent - 1);
    buffer_print(text, ")");
}

void bounds_print_subscripts(const struct bounds *bounds, uint64_t element, struct buffer *text) {
    for (int i = 0; i < bounds->rank; i++) {
        uint64_t extent =
            bounds->dimensions[i].extent > 0 ? (uint64_t)bounds->dimensions[i].extent : 1;
        buffer_print(text, "%c%" PRId64, i ? ',' : '(',
                     bounds->dimensions[i].lower +
                         (int64_t)(i + 1 < bounds->rank ? element % extent : element));
        element /= extent;
    }
    buffer_print(text, ")");
}
