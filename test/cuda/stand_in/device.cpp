#include "device.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <sys/mman.h>
#include <sys/random.h>
#include <vector>

namespace stand_in {
namespace {

struct Work {
    cudaStream_t stream;
    std::function<void()> run;
};

// Never destroyed, since programs call CUDA from their destructors.
struct State {
    std::map<const char *, size_t> memory, pinned;
    std::map<const void *, Handle> handles;
    std::vector<Work> queue;
};

State &state() {
    static auto *one = new State;
    return *one;
}

char *random_address() {
    uintptr_t bits = 0;
    if (getrandom(&bits, sizeof bits, 0) != sizeof bits)
        abort();
    return (char *)(0x600000000000 + (bits & 0x0fffffe00000));
}

bool holds(const std::map<const char *, size_t> &ranges, const void *address, size_t size) {
    const char *start = (const char *)address, *end = start + size;
    auto range = ranges.upper_bound(start);
    if (range == ranges.begin())
        return false;
    for (--range;
         range != ranges.end() && range->first <= start && start < range->first + range->second;
         ++range)
        if ((start = range->first + range->second) >= end)
            return true;
    return false;
}

void protect(int protection) {
    for (auto [start, size] : state().memory)
        mprotect((void *)start, size, protection);
}

bool is_default(cudaStream_t stream) {
    return !stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

bool is_valid(cudaStream_t stream) {
    return is_default(stream) || find_handle(stream, Kind::stream);
}

bool is_apart(cudaStream_t stream) {
    const Handle *handle = find_handle(stream, Kind::stream);
    return handle && handle->is_non_blocking;
}

bool must_precede(cudaStream_t earlier, cudaStream_t stream) {
    return earlier == stream || (!is_apart(earlier) && !is_apart(stream));
}

void run_if(const std::function<bool(const Work &)> &is_due) {
    std::vector<Work> &queue = state().queue;
    auto rest = std::stable_partition(queue.begin(), queue.end(), is_due);
    if (rest == queue.begin())
        return;
    protect(PROT_READ | PROT_WRITE);
    std::for_each(queue.begin(), rest, [](const Work &work) { work.run(); });
    protect(PROT_NONE);
    queue.erase(queue.begin(), rest);
}

} // namespace

bool is_active;

char *map_memory(void *wanted, size_t size) {
    is_active = true;
    void *start = mmap(wanted ? wanted : random_address(), size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | (wanted ? MAP_FIXED : 0), -1, 0);
    if (start == MAP_FAILED)
        return nullptr;
    memset(start, (int)((uintptr_t)random_address() >> 24), size);
    mprotect(start, size, PROT_NONE);
    state().memory[(char *)start] = size;
    return (char *)start;
}

void unmap_memory(void *start, bool keeps_addresses) {
    size_t size = state().memory.at((char *)start);
    state().memory.erase((char *)start);
    if (!keeps_addresses)
        munmap(start, size);
    else if (mmap(start, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != start)
        abort();
}

bool is_on_device(const void *address, size_t size) {
    return holds(state().memory, address, size);
}

std::map<const char *, size_t> &pinned() {
    return state().pinned;
}

bool is_pinned(const void *address, size_t size) {
    return holds(state().pinned, address, size);
}

void *make_handle(const Handle &handle) {
    is_active = true;
    return (void *)state().handles.emplace(random_address(), handle).first->first;
}

Handle *find_handle(const void *handle, Kind kind) {
    auto found = state().handles.find(handle);
    return found != state().handles.end() && found->second.kind == kind ? &found->second : nullptr;
}

cudaError_t destroy_handle(void *handle, Kind kind) {
    if (!find_handle(handle, kind))
        return fail(cudaErrorInvalidResourceHandle);
    state().handles.erase(handle);
    return cudaSuccess;
}

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
    is_active = true;
    if (!is_valid(stream))
        return fail(cudaErrorInvalidResourceHandle);
    state().queue.push_back({stream, std::move(work)});
    return cudaSuccess;
}

bool has_work(cudaStream_t stream) {
    return std::any_of(state().queue.begin(), state().queue.end(),
                       [&](const Work &work) { return work.stream == stream; });
}

cudaError_t synchronize(cudaStream_t stream) {
    if (!is_valid(stream))
        return fail(cudaErrorInvalidResourceHandle);
    run_if([&](const Work &work) { return must_precede(work.stream, stream); });
    return cudaSuccess;
}

void synchronize_all() {
    is_active = true;
    run_if([](const Work &) { return true; });
}

void link_with_others(cudaStream_t stream) {
    if (Handle *handle = find_handle(stream, Kind::stream))
        handle->is_non_blocking = false;
}

// As "API synchronization behavior" in CUDA's manual says, memory that is not pinned is read before
// the call returns, and a copy into such memory is complete by then.
cudaError_t copy(void *to, const void *from, size_t size, cudaStream_t stream) {
    for (const void *side : {(const void *)to, from})
        if (is_on_device(side) != is_on_device(side, size) ||
            is_pinned(side) != is_pinned(side, size))
            return size ? fail(cudaErrorInvalidValue) : cudaSuccess;
    if (!is_on_device(from) && !is_pinned(from) && is_on_device(to)) {
        std::vector<char> staged((const char *)from, (const char *)from + size);
        return enqueue(stream, [=] { memcpy(to, staged.data(), size); });
    }
    cudaError_t error = enqueue(stream, [=] { memmove(to, from, size); });
    return error || is_on_device(to) || is_pinned(to) ? error : synchronize(stream);
}

} // namespace stand_in
