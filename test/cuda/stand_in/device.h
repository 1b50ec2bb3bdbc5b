// A stand-in for one GPU, for tests on machines that have none. It is strict where a GPU is: the
// host cannot touch its memory, work is done only when something waits for it, and addresses and
// handles differ between processes unless they were reserved. It serves one thread.
#ifndef RESIL_CUDA_STAND_IN_DEVICE_H
#define RESIL_CUDA_STAND_IN_DEVICE_H

#include <cstddef>
#include <cuda_runtime_api.h>
#include <functional>
#include <map>

namespace stand_in {

// Whether the process has started the device, as nearly any call does.
extern bool is_active;

// Keeps an error for cudaGetLastError.
cudaError_t fail(cudaError_t error);

// At `wanted`, or with null anywhere. The contents are arbitrary.
char *map_memory(void *wanted, size_t size);
void unmap_memory(void *start, bool keeps_addresses);
bool is_on_device(const void *address, size_t size = 1);
// The sizes of the host's pinned ranges, by their starts.
std::map<const char *, size_t> &pinned();
bool is_pinned(const void *address, size_t size = 1);

enum class Kind { stream, event, blas };

struct Handle {
    Kind kind;
    bool is_non_blocking = false, is_recorded = false;
    cudaStream_t stream = nullptr; // of cuBLAS, or that an event was last recorded in
    int pointer_mode = 0, math_mode = 0, atomics_mode = 0;
};

void *make_handle(const Handle &handle);
// Null unless this process has made it, and not destroyed it.
Handle *find_handle(const void *handle, Kind kind);
cudaError_t destroy_handle(void *handle, Kind kind);

// The work may touch the device's memory.
cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);
bool has_work(cudaStream_t stream);
cudaError_t synchronize(cudaStream_t stream);
void synchronize_all();
// From now on, work in `stream` may depend on that of others.
void link_with_others(cudaStream_t stream);

cudaError_t copy(void *to, const void *from, size_t size, cudaStream_t stream);

} // namespace stand_in

#endif
