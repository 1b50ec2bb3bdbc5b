// Stands in for libomptarget's functions.
#include "offload/images.h"
#include "offload/mappings.h"
#include "offload/regions.h"

#include <stdlib.h>

// For a mapper, which is not told.
static __thread int last_device;
static __thread bool is_beginning;

static int begin_construct(int64_t device, struct items items) {
    mappings_note_attachments(last_device = mappings_start_device(device), items);
    return is_beginning = true;
}

static void leave_construct(const int *unused) {
    (void)unused;
    is_beginning = false;
}

#define BEGINNING(device, items)                                                                   \
    const int begun __attribute__((cleanup(leave_construct), unused)) =                            \
        begin_construct(device, items)

#define DATA_PARAMETERS                                                                            \
    void *place, int64_t device, int32_t count, void **bases, void **starts, int64_t *sizes,       \
        int64_t *types, void **names, void **mappers
#define DATA_ARGUMENTS place, device, count, bases, starts, sizes, types, names, mappers
#define ITEMS ((struct items){count, bases, starts, sizes, types})

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): libomptarget's names
EXPORT void __tgt_target_data_begin_mapper(DATA_PARAMETERS) {
    IN_LIBRARY;
    BEGINNING(device, ITEMS);
    REAL(__tgt_target_data_begin_mapper)(DATA_ARGUMENTS);
}

// The last four parameters are for dependences.
EXPORT void __tgt_target_data_begin_nowait_mapper(DATA_PARAMETERS, int32_t a, void *b, int32_t c,
                                                  void *d) {
    IN_LIBRARY;
    BEGINNING(device, ITEMS);
    REAL(__tgt_target_data_begin_nowait_mapper)(DATA_ARGUMENTS, a, b, c, d);
}

EXPORT void __tgt_target_data_end_mapper(DATA_PARAMETERS) {
    IN_LIBRARY;
    if (!regions_hold_back(mappings_start_device(device), ITEMS, mappers))
        REAL(__tgt_target_data_end_mapper)(DATA_ARGUMENTS);
}

EXPORT int __tgt_target_kernel(void *place, int64_t device, int32_t teams, int32_t threads,
                               void *kernel, struct kernel_arguments *arguments) {
    IN_LIBRARY;
    struct items items = {(int32_t)arguments->count, arguments->bases, arguments->starts,
                          arguments->sizes, arguments->types};
    BEGINNING(device, items);
    return REAL(__tgt_target_kernel)(place, device, teams, threads, kernel, arguments);
}

EXPORT void __tgt_push_mapper_component(void *handle, void *base, void *start, int64_t size,
                                        int64_t type, void *name) {
    IN_LIBRARY;
    if (is_beginning)
        mappings_note_attachments(last_device, (struct items){1, &base, &start, &size, &type});
    REAL(__tgt_push_mapper_component)(handle, base, start, size, type, name);
}

EXPORT void __tgt_register_lib(void *descriptor) {
    IN_LIBRARY;
    images_examine(descriptor);
    REAL(__tgt_register_lib)(descriptor);
}

#define PASS_ON(result, name, first, parameters, arguments)                                        \
    EXPORT result name parameters {                                                                \
        IN_LIBRARY;                                                                                \
        first;                                                                                     \
        return REAL(name) arguments;                                                               \
    }
#define ON(device) mappings_start_device(device)
#define NOWAIT_PARAMETERS (DATA_PARAMETERS, int32_t a, void *b, int32_t c, void *d)
#define COPY_PARAMETERS                                                                            \
    void *to, const void *from, size_t size, size_t to_offset, size_t from_offset, int to_device,  \
        int from_device
#define COPY_ARGUMENTS to, from, size, to_offset, from_offset, to_device, from_device
#define RECTANGLE_PARAMETERS                                                                       \
    void *to, const void *from, size_t size, int rank, const size_t *volume,                       \
        const size_t *to_offsets, const size_t *from_offsets, const size_t *to_sizes,              \
        const size_t *from_sizes, int to_device, int from_device
#define RECTANGLE_ARGUMENTS                                                                        \
    to, from, size, rank, volume, to_offsets, from_offsets, to_sizes, from_sizes, to_device,       \
        from_device

// clang-format off
PASS_ON(void, __tgt_target_nowait_query, , (void **handle), (handle))
PASS_ON(void, __tgt_unregister_lib, , (void *descriptor), (descriptor))
PASS_ON(void, __tgt_target_data_end_nowait_mapper, ON(device), NOWAIT_PARAMETERS,
        (DATA_ARGUMENTS, a, b, c, d))
PASS_ON(void, __tgt_target_data_update_mapper, ON(device), (DATA_PARAMETERS), (DATA_ARGUMENTS))
PASS_ON(void, __tgt_target_data_update_nowait_mapper, ON(device), NOWAIT_PARAMETERS,
        (DATA_ARGUMENTS, a, b, c, d))
PASS_ON(int, omp_target_is_present, ON(device), (const void *start, int device), (start, device))
PASS_ON(void *, omp_get_mapped_ptr, ON(device), (const void *on_host, int device),
        (on_host, device))
PASS_ON(int, omp_target_memcpy, , (COPY_PARAMETERS), (COPY_ARGUMENTS))
PASS_ON(int, omp_target_memcpy_async, , (COPY_PARAMETERS, int count, void *dependences),
        (COPY_ARGUMENTS, count, dependences))
PASS_ON(int, omp_target_memcpy_rect, , (RECTANGLE_PARAMETERS), (RECTANGLE_ARGUMENTS))
PASS_ON(int, omp_target_memcpy_rect_async, , (RECTANGLE_PARAMETERS, int count, void *dependences),
        (RECTANGLE_ARGUMENTS, count, dependences))
PASS_ON(void *, omp_target_memset, , (void *start, int value, size_t size, int device),
        (start, value, size, device))
PASS_ON(void *, omp_target_memset_async, ,
        (void *start, int value, size_t size, int device, int count, void *dependences),
        (start, value, size, device, count, dependences))
// clang-format on
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

static bool is_host(int device) {
    return device < 0 || device == REAL(omp_get_initial_device)();
}

// What is for the host comes from the program's heap.
EXPORT void *omp_target_alloc(size_t size, int device) {
    bool is_programs = size && services && services->is_program(__builtin_return_address(0));
    IN_LIBRARY;
    if (is_programs && is_host(device))
        return services->allocate_pages(size);
    void *start = REAL(omp_target_alloc)(size, device);
    if (start && is_programs) {
        mappings_start_device(device);
        services->put(&(struct device_object){.subject = start,
                                              .size = size,
                                              .numbers = {(int64_t)size},
                                              .device = (int16_t)device,
                                              .role = DEVICE_VARIABLE,
                                              .kind = ALLOCATION});
    }
    return start;
}

EXPORT void omp_target_free(void *start, int device) {
    IN_LIBRARY;
    if (services)
        services->take(ALLOCATION, start, NULL);
    if (is_host(device))
        free(start);
    else
        REAL(omp_target_free)(start, device);
}
