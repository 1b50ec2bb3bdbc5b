// The functions of libcudart that the tests and Resil call, apart from those for kernels.
#include "device.h"

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>

using namespace stand_in;

namespace {
constexpr size_t capacity = size_t{8} << 30;
cudaError_t last_error;
} // namespace

cudaError_t stand_in::fail(cudaError_t error) {
    return last_error = error;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): CUDA's are abbreviations
cudaError_t cudaGetLastError() {
    return std::exchange(last_error, cudaSuccess);
}

const char *cudaGetErrorString(cudaError_t error) {
    return error == cudaErrorInvalidResourceHandle ? "invalid resource handle"
           : error == cudaErrorInvalidValue        ? "invalid argument"
                                                   : "another error";
}

cudaError_t cudaGetDeviceCount(int *count) {
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device) {
    *device = 0;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    is_active = true;
    return device ? fail(cudaErrorInvalidDevice) : cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
    synchronize_all();
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total) {
    *available = *total = capacity;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **start, size_t size) {
    *start = size && size <= capacity ? map_memory(nullptr, size) : nullptr;
    return *start || !size ? cudaSuccess : fail(cudaErrorMemoryAllocation);
}

cudaError_t cudaMallocPitch(void **start, size_t *pitch, size_t width, size_t height) {
    *pitch = (width + 511) / 512 * 512;
    return cudaMalloc(start, *pitch * height);
}

cudaError_t cudaMallocAsync(void **start, size_t size, cudaStream_t) {
    return cudaMalloc(start, size);
}

cudaError_t cudaMallocManaged(void **start, size_t size, unsigned) {
    *start = malloc(size);
    return cudaSuccess;
}

cudaError_t cudaFree(void *start) {
    synchronize_all();
    if (start && !is_on_device(start))
        return fail(cudaErrorInvalidValue);
    if (start)
        unmap_memory(start, false);
    return cudaSuccess;
}

cudaError_t cudaFreeAsync(void *start, cudaStream_t stream) {
    return enqueue(stream, [=] { unmap_memory(start, false); });
}

cudaError_t cudaHostRegister(void *start, size_t size, unsigned) {
    is_active = true;
    if (is_pinned(start) || is_pinned((char *)start + size - 1))
        return fail(cudaErrorHostMemoryAlreadyRegistered);
    pinned()[(char *)start] = size;
    return cudaSuccess;
}

cudaError_t cudaHostUnregister(void *start) {
    return pinned().erase((char *)start) ? cudaSuccess : fail(cudaErrorHostMemoryNotRegistered);
}

cudaError_t cudaHostAlloc(void **start, size_t size, unsigned flags) {
    return cudaHostRegister(*start = malloc(size), size, flags);
}

cudaError_t cudaMallocHost(void **start, size_t size) {
    return cudaHostAlloc(start, size, 0);
}

cudaError_t cudaFreeHost(void *start) {
    synchronize_all();
    cudaError_t error = cudaHostUnregister(start);
    free(start);
    return error;
}

cudaError_t cudaHostGetDevicePointer(void **on_device, void *on_host, unsigned) {
    *on_device = on_host;
    return is_pinned(on_host) ? cudaSuccess : fail(cudaErrorInvalidValue);
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *address) {
    *attributes = {};
    attributes->type = is_on_device(address) ? cudaMemoryTypeDevice
                       : is_pinned(address)  ? cudaMemoryTypeHost
                                             : cudaMemoryTypeUnregistered;
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    bool is_to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
    bool is_from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
    if (size && ((is_to_device && !is_on_device(to)) || (is_from_device && !is_on_device(from))))
        return fail(cudaErrorInvalidValue);
    return copy(to, from, size, stream);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, cudaMemcpyKind kind) {
    cudaError_t error = cudaMemcpyAsync(to, from, size, kind, nullptr);
    return error || (is_on_device(to) && is_on_device(from)) ? error : synchronize(nullptr);
}

cudaError_t cudaMemsetAsync(void *start, int value, size_t size, cudaStream_t stream) {
    return is_on_device(start, size) ? enqueue(stream, [=] { memset(start, value, size); })
                                     : fail(cudaErrorInvalidValue);
}

cudaError_t cudaMemset(void *start, int value, size_t size) {
    return cudaMemsetAsync(start, value, size, nullptr);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int) {
    *stream = (cudaStream_t)make_handle({Kind::stream, (flags & cudaStreamNonBlocking) != 0});
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) {
    return cudaStreamCreateWithPriority(stream, 0, 0);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    return destroy_handle(stream, Kind::stream);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return synchronize(stream);
}

// The first question finds the work unfinished, and the second finished.
cudaError_t cudaStreamQuery(cudaStream_t stream) {
    bool was_busy = has_work(stream);
    cudaError_t error = synchronize(stream);
    return !error && was_busy ? cudaErrorNotReady : error;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t, cudaStreamCaptureMode) {
    return fail(cudaErrorNotSupported);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
    *event = (cudaEvent_t)make_handle({Kind::event});
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    return cudaEventCreateWithFlags(event, 0);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    return destroy_handle(event, Kind::event);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    Handle *handle = find_handle(event, Kind::event);
    if (!handle)
        return fail(cudaErrorInvalidResourceHandle);
    handle->is_recorded = true;
    handle->stream = stream;
    return enqueue(stream, [] {});
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    const Handle *handle = find_handle(event, Kind::event);
    return handle ? synchronize(handle->stream) : fail(cudaErrorInvalidResourceHandle);
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    const Handle *handle = find_handle(event, Kind::event);
    return handle ? cudaStreamQuery(handle->stream) : fail(cudaErrorInvalidResourceHandle);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
    const Handle *handle = find_handle(event, Kind::event);
    if (!handle)
        return fail(cudaErrorInvalidResourceHandle);
    link_with_others(handle->stream);
    link_with_others(stream);
    return enqueue(stream, [] {});
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
    const Handle *first = find_handle(start, Kind::event), *last = find_handle(end, Kind::event);
    if (!first || !last || !first->is_recorded || !last->is_recorded)
        return fail(cudaErrorInvalidResourceHandle);
    *milliseconds = (float)((uintptr_t)start >> 21 & 0xffff);
    return cudaSuccess;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
