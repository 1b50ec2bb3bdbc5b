// Stands in for the functions that make handles and change settings, and notes what they do.
#include "cuda/objects.h"

static int note_handle(const void *caller, int error, void *const *handle,
                       struct device_object object) {
    if (error || !is_program(caller))
        return error;
    object.subject = *handle;
    object.device = (int16_t)current_device();
    object.role = DEVICE_HANDLE;
    services->put(&object);
    return error;
}

static void forget_handle(enum object_kind kind, const void *handle) {
    if (services)
        services->take(kind, handle, NULL);
}

EXPORT int cudaStreamCreate(void **stream) {
    return note_handle(CALLER, REAL(cudaStreamCreate)(stream), stream,
                       (struct device_object){.kind = STREAM});
}

EXPORT int cudaStreamCreateWithFlags(void **stream, unsigned flags) {
    return note_handle(CALLER, REAL(cudaStreamCreateWithFlags)(stream, flags), stream,
                       (struct device_object){.kind = STREAM, .numbers = {flags}});
}

EXPORT int cudaStreamCreateWithPriority(void **stream, unsigned flags, int priority) {
    return note_handle(CALLER, REAL(cudaStreamCreateWithPriority)(stream, flags, priority), stream,
                       (struct device_object){.kind = STREAM, .numbers = {flags, priority}});
}

// The next stream may get the same handle, and with it the blocks that were freed in this one.
EXPORT int cudaStreamDestroy(void *stream) {
    if (services && services->take(STREAM, stream, NULL))
        REAL(cudaStreamSynchronize)(stream);
    return REAL(cudaStreamDestroy)(stream);
}

EXPORT int cudaEventCreate(void **event) {
    return note_handle(CALLER, REAL(cudaEventCreate)(event), event,
                       (struct device_object){.kind = EVENT});
}

EXPORT int cudaEventCreateWithFlags(void **event, unsigned flags) {
    return note_handle(CALLER, REAL(cudaEventCreateWithFlags)(event, flags), event,
                       (struct device_object){.kind = EVENT, .numbers = {flags}});
}

EXPORT int cudaEventDestroy(void *event) {
    forget_handle(EVENT, event);
    return REAL(cudaEventDestroy)(event);
}

EXPORT int cublasCreate_v2(void **handle) {
    return note_handle(CALLER, REAL(cublasCreate_v2)(handle), handle,
                       (struct device_object){.kind = BLAS_HANDLE});
}

EXPORT int cublasDestroy_v2(void *handle) {
    forget_handle(BLAS_HANDLE, handle);
    return REAL(cublasDestroy_v2)(handle);
}

// It also gives the handle its own workspace back.
EXPORT int cublasSetStream_v2(void *handle, void *stream) {
    struct device_object object;
    int error = REAL(cublasSetStream_v2)(handle, stream);
    if (!error && services && services->take(BLAS_HANDLE, handle, &object)) {
        object.pointers[BLAS_STREAM] = stream;
        object.pointers[BLAS_WORKSPACE] = NULL;
        services->put(&object);
    }
    return error;
}

EXPORT int cublasSetWorkspace_v2(void *handle, void *workspace, size_t size) {
    struct device_object object;
    int error = REAL(cublasSetWorkspace_v2)(handle, workspace, size);
    if (!error && services && services->take(BLAS_HANDLE, handle, &object)) {
        object.pointers[BLAS_WORKSPACE] = workspace;
        object.size = size;
        services->put(&object);
    }
    return error;
}

static int note_setting(const void *caller, int error, struct device_object object) {
    if (error || !is_program(caller))
        return error;
    object.device = (int16_t)current_device();
    object.role = DEVICE_SETTING;
    services->put(&object);
    return error;
}

EXPORT int cudaFuncSetAttribute(const void *kernel, int attribute, int value) {
    return note_setting(CALLER, REAL(cudaFuncSetAttribute)(kernel, attribute, value),
                        (struct device_object){.kind = KERNEL_ATTRIBUTE,
                                               .subject = kernel,
                                               .numbers = {attribute, value}});
}

static int set_limit(const void *caller, int limit, size_t value) {
    return note_setting(caller, REAL(cudaDeviceSetLimit)(limit, value),
                        (struct device_object){.kind = LIMIT, .numbers = {limit, (int64_t)value}});
}

EXPORT int cudaDeviceSetLimit(int limit, size_t value) {
    return set_limit(CALLER, limit, value);
}

// Its name before CUDA 4.
EXPORT int cudaThreadSetLimit(int limit, size_t value) {
    return set_limit(CALLER, limit, value);
}
