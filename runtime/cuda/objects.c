#include "cuda/objects.h"

#include "cuda/binaries.h"

static void check_blas(int status) {
    if (status)
        services->fail("cuBLAS cannot make the program's handle again, and gives status %d; see "
                       "whether the GPU has memory left",
                       status);
}

void objects_survey(void) {
    if (next_active_device(-1) < 0)
        return;
    services->put(&(struct device_object){.key = DEVICE_SURVEYED,
                                          .device = (int16_t)current_device(),
                                          .role = DEVICE_SETTING,
                                          .kind = CURRENT_DEVICE});
    binaries_list_variables();
}

void objects_describe(struct device_object *object) {
    if (object->kind != BLAS_HANDLE)
        return;
    void *handle = (void *)object->subject;
    int pointers = 0, math = 0, atomics = 0;
    REAL(cublasGetPointerMode_v2)(handle, &pointers);
    REAL(cublasGetMathMode)(handle, &math);
    REAL(cublasGetAtomicsMode)(handle, &atomics);
    object->numbers[BLAS_POINTER_MODE] = pointers;
    object->numbers[BLAS_MATH_MODE] = math;
    object->numbers[BLAS_ATOMICS_MODE] = atomics;
}

// A limit or an attribute that the program has raised since the checkpoint may stay so.
void objects_destroy(const struct device_object *object) {
    ON_DEVICE(object->device);
    void *subject = (void *)object->subject;
    if (object->kind == STREAM)
        CHECKED(cudaStreamDestroy, subject);
    else if (object->kind == EVENT)
        CHECKED(cudaEventDestroy, subject);
    else if (object->kind == BLAS_HANDLE)
        REAL(cublasDestroy_v2)(subject);
    else if (object->kind == PINNED)
        CHECKED(cudaHostUnregister, subject);
    else if (object->kind == VARIABLE)
        binaries_reset_variable(object);
}

// A new event counts as recorded now, since the program may ask for the time from it.
static void *make_handle(const struct device_object *saved) {
    void *handle = NULL;
    if (saved->kind == STREAM) {
        CHECKED(cudaStreamCreateWithPriority, &handle, (unsigned)saved->numbers[STREAM_FLAGS],
                (int)saved->numbers[STREAM_PRIORITY]);
    } else if (saved->kind == EVENT) {
        CHECKED(cudaEventCreateWithFlags, &handle, (unsigned)saved->numbers[EVENT_FLAGS]);
        CHECKED(cudaEventRecord, handle, NULL);
        CHECKED(cudaEventSynchronize, handle);
    } else {
        check_blas(REAL(cublasCreate_v2)(&handle));
    }
    return handle;
}

// A restore may give pinned pages back to the system, so they are pinned anew afterwards.
const void *objects_renew(const struct device_object *saved, const struct device_object *own) {
    ON_DEVICE(saved->device);
    if (saved->role == DEVICE_VARIABLE)
        return binaries_find_variable(saved);
    if (saved->role == DEVICE_HANDLE)
        return own ? own->subject : make_handle(saved);
    if (own && own->kind == PINNED)
        objects_destroy(own);
    return NULL;
}

static void apply_to_blas(void *handle, const struct device_object *object) {
    check_blas(REAL(cublasSetStream_v2)(handle, (void *)object->pointers[BLAS_STREAM]));
    if (object->pointers[BLAS_WORKSPACE])
        check_blas(REAL(cublasSetWorkspace_v2)(handle, (void *)object->pointers[BLAS_WORKSPACE],
                                               object->size));
    check_blas(REAL(cublasSetPointerMode_v2)(handle, (int)object->numbers[BLAS_POINTER_MODE]));
    check_blas(REAL(cublasSetMathMode)(handle, (int)object->numbers[BLAS_MATH_MODE]));
    check_blas(REAL(cublasSetAtomicsMode)(handle, (int)object->numbers[BLAS_ATOMICS_MODE]));
}

void objects_apply(const struct device_object *object) {
    if (object->kind == CURRENT_DEVICE) {
        enter_device(object->device);
        return;
    }
    ON_DEVICE(object->device);
    void *subject = (void *)object->subject;
    int name = (int)object->numbers[SETTING_NAME];
    if (object->kind == BLAS_HANDLE)
        apply_to_blas(subject, object);
    else if (object->kind == PINNED && subject)
        CHECKED(cudaHostRegister, subject, object->size, (unsigned)object->numbers[PINNED_FLAGS]);
    else if (object->kind == KERNEL_ATTRIBUTE)
        CHECKED(cudaFuncSetAttribute, subject, name, (int)object->numbers[SETTING_VALUE]);
    // Some limits cannot be set again once a kernel has used them.
    else if (object->kind == LIMIT &&
             REAL(cudaDeviceSetLimit)(name, (size_t)object->numbers[SETTING_VALUE]))
        REAL(cudaGetLastError)();
}
