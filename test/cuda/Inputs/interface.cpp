// Compiles only if runtime/cuda/abi.h agrees with CUDA's headers.
#include <cstddef>
#include <cstdint>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <type_traits>

namespace own {
#include "cuda/abi.h"
}

#define SAME(ours, theirs) static_assert((long)own::ours == (long)(theirs))
SAME(CUDA_OK, cudaSuccess);
SAME(CUDA_NO_MEMORY, cudaErrorMemoryAllocation);
SAME(CUDA_NO_MEMORY, CUDA_ERROR_OUT_OF_MEMORY);
SAME(CUDA_INVALID_SYMBOL, cudaErrorInvalidSymbol);
SAME(CUDA_NO_KERNEL_IMAGE, cudaErrorNoKernelImageForDevice);
SAME(CUDA_SYMBOL_NOT_FOUND, cudaErrorSymbolNotFound);
SAME(CUDA_STREAM_NON_BLOCKING, cudaStreamNonBlocking);
SAME(CUDA_HOST_PORTABLE, cudaHostRegisterPortable);
SAME(CUDA_HOST_MAPPED, cudaHostRegisterMapped);
SAME(CUDA_COPY_TO_DEVICE, cudaMemcpyHostToDevice);
SAME(CUDA_COPY_TO_HOST, cudaMemcpyDeviceToHost);
SAME(CUDA_MEMORY_OF_DEVICE, cudaMemoryTypeDevice);
SAME(CUDA_ALLOCATION_PINNED, CU_MEM_ALLOCATION_TYPE_PINNED);
SAME(CUDA_LOCATION_DEVICE, CU_MEM_LOCATION_TYPE_DEVICE);
SAME(CUDA_HANDLE_DESCRIPTOR, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
SAME(CUDA_ACCESS_READ_WRITE, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
SAME(CUDA_SUPPORTS_DESCRIPTORS, CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED);
SAME(CUDA_SUPPORTS_RDMA, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED);

#define SAME_PLACE(ours, member, theirs, their_member)                                             \
    static_assert(sizeof(own::ours) >= sizeof(theirs) &&                                           \
                  offsetof(own::ours, member) == offsetof(theirs, their_member))
SAME_PLACE(cuda_pitched_pointer, height, cudaPitchedPtr, ysize);
SAME_PLACE(cuda_pointer_attributes, device, cudaPointerAttributes, device);
SAME_PLACE(cuda_allocation_properties, location, CUmemAllocationProp, location);
SAME_PLACE(cuda_allocation_properties, allows_rdma, CUmemAllocationProp,
           allocFlags.gpuDirectRDMACapable);
SAME_PLACE(cuda_access, flags, CUmemAccessDesc, flags);

template <class Ours, class Theirs, class... Our, class... Their>
constexpr bool is_called_alike(Ours (*)(Our...), Theirs (*)(Their...)) {
    return sizeof(Ours) == sizeof(Theirs) &&
           ((sizeof(Our) == sizeof(Their) && std::is_pointer_v<Our> == std::is_pointer_v<Their>) &&
            ...);
}

#define ALIKE(function) static_assert(is_called_alike(own::function, ::function));
#include "functions.inc"
