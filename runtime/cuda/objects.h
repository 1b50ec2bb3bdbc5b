// The streams, events, handles of cuBLAS and settings that a restore makes anew.
#ifndef RESIL_CUDA_OBJECTS_H
#define RESIL_CUDA_OBJECTS_H

#include "cuda/real.h"

// What the numbers and the pointers of each kind of object mean.
enum { STREAM_FLAGS, STREAM_PRIORITY };
enum { EVENT_FLAGS };
enum { BLAS_POINTER_MODE = 1, BLAS_MATH_MODE, BLAS_ATOMICS_MODE };
enum { BLAS_STREAM, BLAS_WORKSPACE };
enum { PINNED_FLAGS = 1, PINNED_IS_OWN_BLOCK };
enum { SETTING_NAME, SETTING_VALUE };

// For the functions that `nvcc --default-stream per-thread` calls.
static inline void *or_per_thread(void *stream) {
    return stream ? stream : (void *)CUDA_STREAM_PER_THREAD;
}

// These are as in struct device_backend.
void objects_survey(void);
void objects_describe(struct device_object *object);
void objects_destroy(const struct device_object *object);
const void *objects_renew(const struct device_object *saved, const struct device_object *own);
void objects_apply(const struct device_object *object);

#endif
