// Stands in for the functions that allocate memory on a GPU, or pin the host's.
#include "base/sizes.h"
#include "cuda/access.h"
#include "cuda/objects.h"

#include <stdlib.h>

// So that cudaGetLastError has it too.
static int no_memory(void) {
    void *unused;
    REAL(cudaMalloc)(&unused, SIZE_MAX / 2);
    return CUDA_NO_MEMORY;
}

// A process with no usable GPU gets CUDA's own error, and may go on without.
static int start_device(void) {
    int device = 0, error = REAL(cudaGetDevice)(&device);
    return error ? error : REAL(cudaSetDevice)(device);
}

static int allocate_on(int device, void **start, size_t size, uint64_t queue) {
    int error = start_device();
    if (error)
        return error;
    *start = size ? services->allocate(device, size, queue) : NULL;
    return *start || !size ? CUDA_OK : no_memory();
}

EXPORT int cudaMalloc(void **start, size_t size) {
    return start && is_program(CALLER) ? allocate_on(current_device(), start, size, 0)
                                       : REAL(cudaMalloc)(start, size);
}

static int allocate_rows(void **start, size_t *pitch, struct cuda_extent extent) {
    size_t size;
    *pitch = round_up(extent.width, DEVICE_ALIGNMENT);
    if (*pitch < extent.width || __builtin_mul_overflow(*pitch, extent.height, &size) ||
        __builtin_mul_overflow(size, extent.depth, &size))
        return no_memory();
    return allocate_on(current_device(), start, size, 0);
}

EXPORT int cudaMallocPitch(void **start, size_t *pitch, size_t width, size_t height) {
    return start && pitch && is_program(CALLER)
               ? allocate_rows(start, pitch, (struct cuda_extent){width, height, 1})
               : REAL(cudaMallocPitch)(start, pitch, width, height);
}

EXPORT int cudaMalloc3D(struct cuda_pitched_pointer *pointer, struct cuda_extent extent) {
    if (!pointer || !is_program(CALLER))
        return REAL(cudaMalloc3D)(pointer, extent);
    *pointer = (struct cuda_pitched_pointer){.width = extent.width, .height = extent.height};
    return allocate_rows(&pointer->start, &pointer->pitch, extent);
}

static int find_block(const void *start) {
    return services ? services->find_block(start) : -1;
}

// As CUDA's, it waits for the device, and returns the error of any work there.
EXPORT int cudaFree(void *start) {
    int device = find_block(start), former = 0;
    if (device < 0)
        return REAL(cudaFree)(start);
    int error = REAL(cudaGetDevice)(&former);
    if (error || (error = REAL(cudaSetDevice)(device)))
        return error;
    if (!(error = REAL(cudaDeviceSynchronize)()))
        services->release(start, 0);
    leave_device(&former);
    return error;
}

static uint64_t queue_of(void *stream) {
    static __thread char of_this_thread;
    return (uintptr_t)stream == CUDA_STREAM_PER_THREAD ? (uintptr_t)&of_this_thread
           : stream                                    ? (uintptr_t)stream
                                                       : CUDA_STREAM_LEGACY;
}

static int allocate_in(void *stream, void **start, size_t size, const void *caller) {
    if (!start || !is_program(caller))
        return REAL(cudaMallocAsync)(start, size, stream);
    int device = current_device();
    __typeof__(&cudaStreamGetDevice) get_device = REAL_IF_ANY(cudaStreamGetDevice);
    int error = get_device ? get_device(stream, &device) : CUDA_OK;
    return error ? error : allocate_on(device, start, size, queue_of(stream));
}

EXPORT int cudaMallocAsync(void **start, size_t size, void *stream) {
    return allocate_in(stream, start, size, CALLER);
}

EXPORT int cudaMallocAsync_ptsz(void **start, size_t size, void *stream) {
    return allocate_in(or_per_thread(stream), start, size, CALLER);
}

static int free_in(void *stream, void *start) {
    if (find_block(start) < 0)
        return REAL(cudaFreeAsync)(start, stream);
    services->release(start, queue_of(stream));
    return CUDA_OK;
}

EXPORT int cudaFreeAsync(void *start, void *stream) {
    return free_in(stream, start);
}

EXPORT int cudaFreeAsync_ptsz(void *start, void *stream) {
    return free_in(or_per_thread(stream), start);
}

static int pin(void *start, size_t size, unsigned flags, bool is_own_block) {
    int error = REAL(cudaHostRegister)(start, size, flags);
    if (error)
        return error;
    void *on_device = start;
    if (REAL(cudaHostGetDevicePointer)(&on_device, start, 0) == CUDA_OK && on_device != start)
        services->fail("this GPU gives pinned memory a second address, which differs between "
                       "processes; use malloc in place of cudaMallocHost and cudaHostRegister");
    services->put(&(struct device_object){
        .subject = start,
        .size = size,
        .numbers = {[PINNED_FLAGS] = flags, [PINNED_IS_OWN_BLOCK] = is_own_block},
        .device = (int16_t)current_device(),
        .role = DEVICE_SETTING,
        .kind = PINNED});
    return CUDA_OK;
}

// It comes from the program's heap, and so is saved with that.
static int allocate_pinned(void **start, size_t size) {
    int error = start_device();
    if (error)
        return error;
    *start = size ? services->allocate_pages(size) : NULL;
    if (!*start)
        return size ? no_memory() : CUDA_OK;
    if ((error = pin(*start, size, CUDA_HOST_PORTABLE | CUDA_HOST_MAPPED, true))) {
        free(*start);
        *start = NULL;
    }
    return error;
}

EXPORT int cudaMallocHost(void **start, size_t size) {
    return start && is_program(CALLER) ? allocate_pinned(start, size)
                                       : REAL(cudaMallocHost)(start, size);
}

EXPORT int cudaHostAlloc(void **start, size_t size, unsigned flags) {
    return start && is_program(CALLER) ? allocate_pinned(start, size)
                                       : REAL(cudaHostAlloc)(start, size, flags);
}

EXPORT int cudaFreeHost(void *start) {
    struct device_object pinned;
    if (!services || !services->take(PINNED, start, &pinned))
        return REAL(cudaFreeHost)(start);
    if (!pinned.numbers[PINNED_IS_OWN_BLOCK]) {
        services->put(&pinned);
        return REAL(cudaFreeHost)(start);
    }
    int error = REAL(cudaDeviceSynchronize)();
    if (!error && !(error = REAL(cudaHostUnregister)(start)))
        free(start);
    return error;
}

EXPORT int cudaHostRegister(void *start, size_t size, unsigned flags) {
    return is_program(CALLER) ? pin(start, size, flags, false)
                              : REAL(cudaHostRegister)(start, size, flags);
}

EXPORT int cudaHostUnregister(void *start) {
    int error = REAL(cudaHostUnregister)(start);
    if (!error && services)
        services->take(PINNED, start, NULL);
    return error;
}

EXPORT int cudaDeviceReset(void) {
    int device = current_device();
    if (services)
        services->forget_device(device);
    access_forget(device);
    return REAL(cudaDeviceReset)();
}

// Its name before CUDA 4.
EXPORT int cudaThreadExit(void) {
    return cudaDeviceReset();
}
