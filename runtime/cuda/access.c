#include "cuda/access.h"

#include <pthread.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// The PTX of sum_blocks.cu, with a null after it. It is empty if the build had no Clang for it.
__asm__(".pushsection .rodata\n"
        "sum_blocks_ptx: .incbin \"" SUM_BLOCKS_PTX "\"\n"
        ".byte 0\n"
        ".popsection\n");
extern const char sum_blocks_ptx[] __attribute__((visibility("hidden")));

enum { DEVICE_LIMIT = 64 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    void *stream;
    void *sum_blocks;
    bool has_loaded, has_compared;
} own[DEVICE_LIMIT];

static void *own_stream(int device) {
    if (device >= DEVICE_LIMIT)
        services->fail("Resil follows up to %d GPUs in a process; set CUDA_VISIBLE_DEVICES",
                       DEVICE_LIMIT);
    pthread_mutex_lock(&lock);
    int error = own[device].stream ? CUDA_OK
                                   : REAL(cudaStreamCreateWithFlags)(&own[device].stream,
                                                                     CUDA_STREAM_NON_BLOCKING);
    pthread_mutex_unlock(&lock);
    real_check(error, "cudaStreamCreateWithFlags");
    return own[device].stream;
}

void access_forget(int device) {
    if (device < DEVICE_LIMIT)
        own[device] = (__typeof__(*own)){0};
}

void access_start_copy(int device, void *to, const void *from, size_t size, enum direction way) {
    ON_DEVICE(device);
    CHECKED(cudaMemcpyAsync, to, from, size,
            way == TO_DEVICE ? CUDA_COPY_TO_DEVICE : CUDA_COPY_TO_HOST, own_stream(device));
}

void access_finish_copies(int device) {
    ON_DEVICE(device);
    CHECKED(cudaStreamSynchronize, own_stream(device));
}

// What Resil can do without must not show in the program's cudaGetLastError.
static bool has_worked(int error) {
    if (error)
        REAL(cudaGetLastError)();
    return !error;
}

static void *load_sum_blocks(int device) {
    void *module;
    if (!own[device].has_loaded && *sum_blocks_ptx &&
        OF_DRIVER(cuModuleLoadData)(&module, sum_blocks_ptx) == CUDA_OK)
        OF_DRIVER(cuModuleGetFunction)(&own[device].sum_blocks, module, "sum_blocks");
    own[device].has_loaded = true;
    return own[device].sum_blocks;
}

// A wrong sum would otherwise show only when the checkpoint is needed.
static bool agrees_with_host(int device, const void *block, struct sum sum) {
    static char bytes[BLOCK_BYTES];
    access_start_copy(device, bytes, block, sizeof bytes, FROM_DEVICE);
    access_finish_copies(device);
    return XXH3_128bits(bytes, sizeof bytes).low64 == sum.low;
}

bool access_sum_blocks(int device, struct sum *entries, size_t count) {
    // One warp in each group, so that a few thousand blocks keep the whole GPU busy.
    enum { THREADS = 32 };
    ON_DEVICE(device);
    void *stream = own_stream(device), *kernel = load_sum_blocks(device), *on_device;
    size_t size = count * sizeof *entries;
    if (!kernel || !has_worked(REAL(cudaMalloc)(&on_device, size)))
        return false;
    const void *first = (const void *)entries->low;
    unsigned total = (unsigned)count;
    access_start_copy(device, on_device, entries, size, TO_DEVICE);
    bool has_started =
        OF_DRIVER(cuLaunchKernel)(kernel, (total + THREADS - 1) / THREADS, 1, 1, THREADS, 1, 1, 0,
                                  stream, (void *[]){(void *)&on_device, &total}, NULL) == CUDA_OK;
    access_start_copy(device, entries, on_device, size, FROM_DEVICE);
    access_finish_copies(device);
    CHECKED(cudaFree, on_device);
    if (!has_started || (!own[device].has_compared && !agrees_with_host(device, first, *entries)))
        own[device].sum_blocks = NULL;
    own[device].has_compared = true;
    return own[device].sum_blocks;
}

bool access_pin(void *start, size_t size) {
    return has_worked(REAL(cudaHostRegister)(start, size, CUDA_HOST_PORTABLE));
}

void access_unpin(void *start) {
    has_worked(REAL(cudaHostUnregister)(start));
}

int access_find(const void *address) {
    struct cuda_pointer_attributes attributes;
    bool is_known = next_active_device(-1) >= 0 &&
                    has_worked(REAL(cudaPointerGetAttributes)(&attributes, address));
    return is_known && attributes.type == CUDA_MEMORY_OF_DEVICE ? attributes.device : -1;
}

// The driver takes the address only for a hint.
static void reserve(struct range area) {
    static uint64_t start;
    if (!start)
        OF_DRIVER(cuMemAddressReserve)(&start, area.size, DEVICE_PAGE_BYTES, (uintptr_t)area.start,
                                       0);
    if (start != (uintptr_t)area.start)
        services->fail("CUDA's driver does not give Resil the addresses from %p on, which the "
                       "memory of a GPU must have in every process; raise `ulimit -v`, and use a "
                       "GPU and a driver with virtual memory management",
                       (void *)area.start);
}

static bool supports(int device, int attribute) {
    int value;
    return OF_DRIVER(cuDeviceGetAttribute)(&value, attribute, device) == CUDA_OK && value;
}

// MPI reaches such memory from other processes by a descriptor, and from the network by RDMA.
bool access_map(int device, struct range range, struct range area) {
    ON_DEVICE(device);
    void *stream = own_stream(device);
    reserve(area);
    struct cuda_allocation_properties properties = {
        .type = CUDA_ALLOCATION_PINNED,
        .handle_types = supports(device, CUDA_SUPPORTS_DESCRIPTORS) ? CUDA_HANDLE_DESCRIPTOR : 0,
        .location = {CUDA_LOCATION_DEVICE, device},
        .allows_rdma = supports(device, CUDA_SUPPORTS_RDMA)};
    uint64_t start = (uintptr_t)range.start, memory;
    int error = OF_DRIVER(cuMemCreate)(&memory, range.size, &properties, 0);
    if (error == CUDA_NO_MEMORY)
        return false;
    real_check(error, "cuMemCreate");
    real_check(OF_DRIVER(cuMemMap)(start, range.size, 0, memory, 0), "cuMemMap");
    OF_DRIVER(cuMemRelease)(memory);
    error = OF_DRIVER(cuMemSetAccess)(
        start, range.size, &(struct cuda_access){properties.location, CUDA_ACCESS_READ_WRITE}, 1);
    if (error == CUDA_NO_MEMORY) {
        access_unmap(range);
        return false;
    }
    real_check(error, "cuMemSetAccess");
    CHECKED(cudaMemsetAsync, range.start, 0, range.size, stream);
    CHECKED(cudaStreamSynchronize, stream);
    return true;
}

void access_unmap(struct range range) {
    OF_DRIVER(cuMemUnmap)((uintptr_t)range.start, range.size);
}
