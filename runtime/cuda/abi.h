// The part of CUDA's interface that Resil uses, so that it builds without CUDA.
// test/cuda/interface.sh holds it against the real headers.
#ifndef RESIL_CUDA_ABI_H
#define RESIL_CUDA_ABI_H

#include <stddef.h>
#include <stdint.h>

enum {
    CUDA_OK = 0,
    CUDA_NO_MEMORY = 2,
    CUDA_INVALID_SYMBOL = 13,
    CUDA_NO_KERNEL_IMAGE = 209,
    CUDA_SYMBOL_NOT_FOUND = 500,

    CUDA_STREAM_LEGACY = 1,
    CUDA_STREAM_PER_THREAD = 2,
    CUDA_STREAM_NON_BLOCKING = 1,
    CUDA_HOST_PORTABLE = 1,
    CUDA_HOST_MAPPED = 2,
    CUDA_COPY_TO_DEVICE = 1,
    CUDA_COPY_TO_HOST = 2,
    CUDA_MEMORY_OF_DEVICE = 2,
    CUDA_ALLOCATION_PINNED = 1,
    CUDA_LOCATION_DEVICE = 1,
    CUDA_HANDLE_DESCRIPTOR = 1,
    CUDA_ACCESS_READ_WRITE = 3,
    CUDA_SUPPORTS_DESCRIPTORS = 103,
    CUDA_SUPPORTS_RDMA = 110,
};

struct cuda_dim {
    unsigned x, y, z;
};

struct cuda_extent {
    size_t width, height, depth;
};

struct cuda_pitched_pointer {
    void *start;
    size_t pitch, width, height;
};

struct cuda_pointer_attributes {
    int type, device;
    void *on_device, *on_host;
    long reserved[8]; // since CUDA 13
};

struct cuda_location {
    int type, id;
};

struct cuda_allocation_properties {
    int type, handle_types;
    struct cuda_location location;
    void *for_windows;
    uint8_t compression, allows_rdma;
    uint16_t usage;
    uint8_t reserved[4];
};

struct cuda_access {
    struct cuda_location location;
    int flags;
};

// The runtime, libcudart.
int cudaDeviceReset(void);
int cudaDeviceSetLimit(int limit, size_t value);
int cudaDeviceSynchronize(void);
int cudaEventCreate(void **event);
int cudaEventCreateWithFlags(void **event, unsigned flags);
int cudaEventDestroy(void *event);
int cudaEventElapsedTime(float *milliseconds, void *start, void *end);
int cudaEventQuery(void *event);
int cudaEventRecord(void *event, void *stream);
int cudaEventSynchronize(void *event);
int cudaFree(void *start);
int cudaFreeAsync(void *start, void *stream);
int cudaFreeHost(void *start);
int cudaFuncSetAttribute(const void *kernel, int attribute, int value);
int cudaGetDevice(int *device);
const char *cudaGetErrorString(int error);
int cudaGetLastError(void);
int cudaGetSymbolAddress(void **address, const void *symbol);
int cudaHostAlloc(void **start, size_t size, unsigned flags);
int cudaHostGetDevicePointer(void **on_device, void *on_host, unsigned flags);
int cudaHostRegister(void *start, size_t size, unsigned flags);
int cudaHostUnregister(void *start);
int cudaLaunchKernel(const void *kernel, struct cuda_dim grid, struct cuda_dim block,
                     void **arguments, size_t shared, void *stream);
int cudaMalloc(void **start, size_t size);
int cudaMalloc3D(struct cuda_pitched_pointer *pointer, struct cuda_extent extent);
int cudaMallocAsync(void **start, size_t size, void *stream);
int cudaMallocHost(void **start, size_t size);
int cudaMallocPitch(void **start, size_t *pitch, size_t width, size_t height);
int cudaMemGetInfo(size_t *available, size_t *total);
int cudaMemcpyAsync(void *to, const void *from, size_t size, int kind, void *stream);
int cudaMemsetAsync(void *start, int value, size_t size, void *stream);
int cudaPointerGetAttributes(struct cuda_pointer_attributes *attributes, const void *address);
int cudaSetDevice(int device);
int cudaStreamCreate(void **stream);
int cudaStreamCreateWithFlags(void **stream, unsigned flags);
int cudaStreamCreateWithPriority(void **stream, unsigned flags, int priority);
int cudaStreamDestroy(void *stream);
int cudaStreamGetDevice(void *stream, int *device);
int cudaStreamQuery(void *stream);
int cudaStreamSynchronize(void *stream);

// What nvcc's own code calls.
// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's names
void **__cudaRegisterFatBinary(void *wrapper);
void __cudaRegisterFatBinaryEnd(void **binary);
void __cudaUnregisterFatBinary(void **binary);
void __cudaRegisterFunction(void **binary, const char *on_host, char *on_device, const char *name,
                            int thread_limit, void *thread, void *block, void *block_size,
                            void *grid_size, int *warp_size);
void __cudaRegisterVar(void **binary, char *on_host, char *on_device, const char *name,
                       int is_extern, size_t size, int is_constant, int is_global);
void __cudaRegisterManagedVar(void **binary, void **on_host, char *on_device, const char *name,
                              int is_extern, size_t size, int is_constant, int is_global);
char __cudaInitModule(void **binary);
int __cudaGetKernel(void **kernel, const void *on_host);
int __cudaLaunchKernel(void *kernel, struct cuda_dim grid, struct cuda_dim block, void **arguments,
                       size_t shared, void *stream);
// NOLINTEND(bugprone-reserved-identifier)

// The driver, libcuda.
int cuDeviceGetAttribute(int *value, int attribute, int device);
int cuDeviceGetCount(int *count);
int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active);
int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                   void *stream, void **arguments, void **extra);
int cuMemAddressReserve(uint64_t *start, size_t size, size_t alignment, uint64_t wanted,
                        uint64_t flags);
int cuMemCreate(uint64_t *memory, size_t size, const struct cuda_allocation_properties *properties,
                uint64_t flags);
int cuMemMap(uint64_t start, size_t size, size_t offset, uint64_t memory, uint64_t flags);
int cuMemRelease(uint64_t memory);
int cuMemSetAccess(uint64_t start, size_t size, const struct cuda_access *access, size_t count);
int cuMemUnmap(uint64_t start, size_t size);
int cuModuleGetFunction(void **function, void *module, const char *name);
int cuModuleLoadData(void **module, const void *image);

// libcublas.
int cublasCreate_v2(void **handle);
int cublasDestroy_v2(void *handle);
int cublasGetAtomicsMode(void *handle, int *mode);
int cublasGetMathMode(void *handle, int *mode);
int cublasGetPointerMode_v2(void *handle, int *mode);
int cublasSetAtomicsMode(void *handle, int mode);
int cublasSetMathMode(void *handle, int mode);
int cublasSetPointerMode_v2(void *handle, int mode);
int cublasSetStream_v2(void *handle, void *stream);
int cublasSetWorkspace_v2(void *handle, void *workspace, size_t size);

#endif
