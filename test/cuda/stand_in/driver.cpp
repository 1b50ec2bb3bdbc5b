// The functions of libcuda that Resil and Open MPI call, and a little of cuBLAS.
#include "base/sums.h"
#include "device.h"

#include <cstring>
#include <cuda.h>
#include <sys/mman.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

using namespace stand_in;

namespace {

constexpr size_t granularity = 2 << 20, capacity = size_t{8} << 30;
char context;

template <class Place, class Value>
CUresult give(Place *place, Value value) {
    *place = (Place)value;
    return CUDA_SUCCESS;
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): CUDA's are abbreviations
CUresult cuDeviceGetCount(int *count) {
    return is_active ? give(count, 1) : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuDeviceGet(CUdevice *device, int number) {
    return give(device, number);
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute, CUdevice) {
    return give(value, 0);
}

CUresult cuDevicePrimaryCtxGetState(CUdevice, unsigned *, int *active) {
    return give(active, is_active);
}

CUresult cuCtxGetCurrent(CUcontext *current) {
    return give(current, is_active ? &context : nullptr);
}

CUresult cuCtxGetDevice(CUdevice *device) {
    return give(device, 0);
}

// The address is only a hint.
CUresult cuMemAddressReserve(CUdeviceptr *start, size_t size, size_t, CUdeviceptr wanted,
                             unsigned long long) {
    void *reserved =
        mmap((void *)wanted, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return reserved == MAP_FAILED ? CUDA_ERROR_OUT_OF_MEMORY : give(start, reserved);
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *memory, size_t size,
                     const CUmemAllocationProp *properties, unsigned long long) {
    if (size % granularity || properties->type != CU_MEM_ALLOCATION_TYPE_PINNED ||
        properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
        return CUDA_ERROR_INVALID_VALUE;
    return size > capacity ? CUDA_ERROR_OUT_OF_MEMORY : give(memory, size);
}

CUresult cuMemMap(CUdeviceptr start, size_t size, size_t, CUmemGenericAllocationHandle memory,
                  unsigned long long) {
    bool is_valid = start % granularity == 0 && size == memory && !is_on_device((void *)start) &&
                    !is_on_device((char *)start + size - 1);
    return is_valid ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemSetAccess(CUdeviceptr start, size_t size, const CUmemAccessDesc *, size_t) {
    return map_memory((void *)start, size) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

// It need not wait for work that uses the memory.
CUresult cuMemUnmap(CUdeviceptr start, size_t) {
    unmap_memory((void *)start, true);
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    return strstr((const char *)image, ".entry sum_blocks(") ? give(module, image)
                                                             : CUDA_ERROR_INVALID_PTX;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *) {
    return give(function, module);
}

// The only such kernel is runtime/cuda/sum_blocks.cu.
CUresult cuLaunchKernel(CUfunction, unsigned groups, unsigned, unsigned, unsigned threads, unsigned,
                        unsigned, unsigned, CUstream stream, void **arguments, void **) {
    sum *entries = *(sum **)arguments[0];
    unsigned count = *(unsigned *)arguments[1];
    return (CUresult)enqueue(stream, [=] {
        for (unsigned i = 0; i < count && i < groups * threads; i++) {
            if (entries[i].low % sizeof(uint64_t) ||
                !is_on_device((void *)entries[i].low, BLOCK_BYTES))
                abort();
            XXH128_hash_t hash = XXH3_128bits((void *)entries[i].low, BLOCK_BYTES);
            entries[i] = {hash.low64, hash.high64 | 1};
        }
    });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *names, void **values,
                                CUdeviceptr address) {
    for (unsigned i = 0; i < count; i++)
        if (names[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            give((unsigned *)values[i], is_on_device((void *)address) ? CU_MEMORYTYPE_DEVICE : 0);
        else if (names[i] == CU_POINTER_ATTRIBUTE_CONTEXT)
            give((void **)values[i], &context);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    return (CUresult)copy((void *)to, (void *)from, size, stream);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    return (CUresult)cudaStreamCreateWithFlags(stream, flags);
}

CUresult cuStreamSynchronize(CUstream stream) {
    return (CUresult)synchronize(stream);
}

CUresult cuEventCreate(CUevent *event, unsigned) {
    return (CUresult)cudaEventCreate(event);
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    return (CUresult)cudaEventRecord(event, stream);
}

CUresult cuEventQuery(CUevent event) {
    return (CUresult)cudaEventQuery(event);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// These ignore their arguments.
#define ALWAYS(result, name)                                                                       \
    extern "C" CUresult stand_in_##name() __asm__(#name);                                          \
    CUresult stand_in_##name() {                                                                   \
        return result;                                                                             \
    }
ALWAYS(CUDA_SUCCESS, cuCtxPopCurrent_v2)
ALWAYS(CUDA_SUCCESS, cuCtxPushCurrent_v2)
ALWAYS(CUDA_SUCCESS, cuCtxSetCurrent)
ALWAYS(CUDA_SUCCESS, cuEventDestroy_v2)
ALWAYS(CUDA_SUCCESS, cuMemHostRegister_v2)
ALWAYS(CUDA_SUCCESS, cuMemHostUnregister)
ALWAYS(CUDA_SUCCESS, cuMemRelease)
ALWAYS(CUDA_SUCCESS, cuPointerSetAttribute)
ALWAYS(CUDA_SUCCESS, cuStreamDestroy_v2)
ALWAYS(CUDA_ERROR_NOT_SUPPORTED, cuDeviceCanAccessPeer)
ALWAYS(CUDA_ERROR_NOT_SUPPORTED, cuDeviceGetPCIBusId)
ALWAYS(CUDA_ERROR_NOT_SUPPORTED, cuDevicePrimaryCtxRetain)
ALWAYS(CUDA_ERROR_NOT_SUPPORTED, cuMemAlloc_v2)
ALWAYS(CUDA_ERROR_NOT_SUPPORTED, cuMemFree_v2)
ALWAYS(CUDA_ERROR_NOT_SUPPORTED, cuMemGetAccess)
ALWAYS(CUDA_ERROR_NOT_SUPPORTED, cuMemGetAddressRange_v2)
ALWAYS(CUDA_ERROR_NOT_SUPPORTED, cuMemGetAllocationPropertiesFromHandle)
ALWAYS(CUDA_ERROR_NOT_SUPPORTED, cuMemPoolGetAccess)
ALWAYS(CUDA_ERROR_NOT_SUPPORTED, cuMemRetainAllocationHandle)
ALWAYS(CUDA_ERROR_NOT_SUPPORTED, cuPointerGetAttribute)

enum { BLAS_NOT_INITIALIZED = 1 };

#define BLAS_MODE(getter, setter, member)                                                          \
    extern "C" int getter(void *handle, int *mode) {                                               \
        const Handle *found = find_handle(handle, Kind::blas);                                     \
        return found ? (int)give(mode, found->member) : (int)BLAS_NOT_INITIALIZED;                 \
    }                                                                                              \
    extern "C" int setter(void *handle, int mode) {                                                \
        Handle *found = find_handle(handle, Kind::blas);                                           \
        return found ? (int)give(&found->member, mode) : (int)BLAS_NOT_INITIALIZED;                \
    }
BLAS_MODE(cublasGetPointerMode_v2, cublasSetPointerMode_v2, pointer_mode)
BLAS_MODE(cublasGetMathMode, cublasSetMathMode, math_mode)
BLAS_MODE(cublasGetAtomicsMode, cublasSetAtomicsMode, atomics_mode)

extern "C" int cublasCreate_v2(void **handle) {
    return give(handle, make_handle({Kind::blas}));
}

extern "C" int cublasDestroy_v2(void *handle) {
    return destroy_handle(handle, Kind::blas);
}

extern "C" int cublasSetStream_v2(void *handle, cudaStream_t stream) {
    Handle *found = find_handle(handle, Kind::blas);
    return found ? (int)give(&found->stream, stream) : (int)BLAS_NOT_INITIALIZED;
}

// In the host's pointer mode it reads `factor` at once, which faults if that is on the device.
extern "C" int cublasDaxpy_v2(void *handle, int count, const double *factor, const double *x, int,
                              double *y, int) {
    const Handle *found = find_handle(handle, Kind::blas);
    if (!found)
        return BLAS_NOT_INITIALIZED;
    bool is_late = found->pointer_mode;
    double early = is_late ? 0 : *factor;
    return enqueue(found->stream, [=] {
        for (int i = 0; i < count; i++)
            y[i] += (is_late ? *factor : early) * x[i];
    });
}
