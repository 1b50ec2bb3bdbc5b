// How libresil-offload reaches LLVM's libomptarget, and the runtime's services. The constants and
// layouts are those of its omptarget.h and APITypes.h, which are not installed.
#ifndef RESIL_OFFLOAD_REAL_H
#define RESIL_OFFLOAD_REAL_H

#include "state/devices/backend.h"

#define EXPORT __attribute__((visibility("default")))

enum {
    MAP_TO = 0x1,
    MAP_FROM = 0x2,
    MAP_DELETE = 0x8,
    MAP_POINTER_AND_OBJECT = 0x10,
    MAP_HOLD = 0x2000,
};
#define MAP_MEMBER_OF_FIRST (INT64_C(1) << 48)
enum { DEFAULT_DEVICE = -1 };

// The items of a construct's map clauses.
struct items {
    int32_t count;
    void **bases, **starts;
    int64_t *sizes, *types;
};

struct kernel_arguments {
    uint32_t version, count;
    void **bases, **starts;
    int64_t *sizes, *types;
};

// NOLINTBEGIN(bugprone-reserved-identifier): libomptarget's names
void __tgt_target_data_begin_mapper(void *place, int64_t device, int32_t count, void **bases,
                                    void **starts, int64_t *sizes, int64_t *types, void **names,
                                    void **mappers);
void __tgt_target_data_end_mapper(void *place, int64_t device, int32_t count, void **bases,
                                  void **starts, int64_t *sizes, int64_t *types, void **names,
                                  void **mappers);
int __kmpc_global_thread_num(void *place);
int __kmpc_omp_taskwait(void *place, int thread);
// NOLINTEND(bugprone-reserved-identifier)
int omp_get_default_device(void);
int omp_get_initial_device(void);
void omp_set_default_device(int device);
void *omp_get_mapped_ptr(const void *on_host, int device);
void *omp_target_alloc(size_t size, int device);
void omp_target_free(void *start, int device);
int omp_target_memcpy(void *to, const void *from, size_t size, size_t to_offset, size_t from_offset,
                      int to_device, int from_device);
void ompx_dump_mapping_tables(void);

// Null in a program with no marked loop, whose calls all go straight to libomptarget.
extern const struct device_services *services;

// Ends the job if no library has the function.
void *real_require(const char *name, void **cache);
#define REAL(name)                                                                                 \
    (__extension__({                                                                               \
        static void *found;                                                                        \
        (__typeof__(&(name)))(found ? found : real_require(#name, &found));                        \
    }))

int real_enter(void);
void real_leave(const int *entered);
// libomptarget allocates through the C++ library, and that memory must not pass for the program's.
#define IN_LIBRARY const int entered __attribute__((cleanup(real_leave), unused)) = real_enter()

// Grows an array by one item, and returns that. Lack of memory ends the process.
void *append_item(void *array, size_t *count, size_t item_size);
#define APPEND(array, count)                                                                       \
    ((__typeof__(array))append_item((void *)&(array), &(count), sizeof *(array)))

// Checkpoint files hold these numbers.
enum object_kind { MAPPING, GLOBAL, ALLOCATION, ATTACHMENT, REGION_ITEM, CHOSEN_DEVICE };

#endif
