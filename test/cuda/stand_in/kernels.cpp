// Kernels and their variables. Nothing here can run nvcc's device code, so test/support/cuda-build
// also compiles each program for the host, as PROGRAM.kernels.
#include "device.h"
#include "twin.h"

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cxxabi.h>
#include <dlfcn.h>
#include <unistd.h>
#include <vector>

using namespace stand_in;

namespace {

struct Kernel {
    void **binary;
    const char *name;
    size_t shared_limit;
};

struct Variable {
    void **binary;
    const char *name;
    size_t size;
    char *on_device; // null until it is used, as with CUDA's lazy loading
};

struct Launch {
    dim3 grid, block;
    size_t shared;
    cudaStream_t stream;
} pushed;

auto &kernels() {
    static auto *all = new std::map<const void *, Kernel>;
    return *all;
}

auto &variables() {
    static auto *all = new std::map<const void *, Variable>;
    return *all;
}

void *twin_symbol(const char *name) {
    static void *twin;
    char path[PATH_MAX + sizeof ".kernels"] = "";
    if (!twin && readlink("/proc/self/exe", path, PATH_MAX) > 0) {
        char *suffix = strstr(basename(path), ".");
        strcpy(suffix ? suffix : strchr(path, 0), ".kernels");
        twin = dlopen(path, RTLD_LAZY);
    }
    void *symbol = twin ? dlsym(twin, name) : nullptr;
    if (!symbol) {
        fprintf(stderr, "the stand-in for CUDA lacks %s: %s\n", name, dlerror());
        abort();
    }
    return symbol;
}

void load(Variable &variable) {
    static auto *first = (cudaStream_t)make_handle({Kind::stream, true});
    if (variable.on_device)
        return;
    variable.on_device = map_memory(nullptr, variable.size);
    copy(variable.on_device, twin_symbol(variable.name), variable.size, first);
    synchronize(first);
}

// The twin's own variables have their initial values between kernels.
void run(const Launch &launch, const twin::Call &call) {
    std::map<const Variable *, std::vector<char>> initial, before;
    for (const auto &[on_host, variable] : variables()) {
        char *own = (char *)twin_symbol(variable.name);
        initial[&variable].assign(own, own + variable.size);
        before[&variable].assign(variable.on_device, variable.on_device + variable.size);
        memcpy(own, variable.on_device, variable.size);
    }
    call(launch.grid, launch.block);
    for (const auto &[variable, bytes] : before) {
        char *own = (char *)twin_symbol(variable->name);
        if (memcmp(own, bytes.data(), variable->size) != 0)
            memcpy(variable->on_device, own, variable->size);
        memcpy(own, initial[variable].data(), variable->size);
    }
}

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
extern "C" {

void **__cudaRegisterFatBinary(void *) {
    return new void *;
}

void __cudaRegisterFatBinaryEnd(void **) {}

char __cudaInitModule(void **) {
    return 1;
}

void __cudaUnregisterFatBinary(void **binary) {
    std::erase_if(kernels(), [&](const auto &entry) { return entry.second.binary == binary; });
    std::erase_if(variables(), [&](const auto &entry) {
        if (entry.second.binary == binary && entry.second.on_device)
            unmap_memory(entry.second.on_device, false);
        return entry.second.binary == binary;
    });
    delete binary;
}

void __cudaRegisterFunction(void **binary, const char *on_host, char *, const char *name, int,
                            uint3 *, uint3 *, dim3 *, dim3 *, int *) {
    kernels()[on_host] = {binary, name, 48 << 10};
}

void __cudaRegisterVar(void **binary, char *on_host, char *, const char *name, int, size_t size,
                       int, int) {
    variables()[on_host] = {binary, name, size, nullptr};
}

void __cudaRegisterManagedVar(void **, void **on_host, char *, const char *, int, size_t size, int,
                              int) {
    *on_host = calloc(1, size);
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
    pushed = {grid, block, shared, stream};
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared,
                                       cudaStream_t *stream) {
    std::tie(*grid, *block, *shared, *stream) =
        std::tie(pushed.grid, pushed.block, pushed.shared, pushed.stream);
    return cudaSuccess;
}

// As CUDA's, the handle is valid in this process only.
cudaError_t __cudaGetKernel(cudaKernel_t *handle, const void *on_host) {
    *handle = (cudaKernel_t)make_handle({Kind::event, false, false, (cudaStream_t)on_host});
    return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t handle, dim3 grid, dim3 block, void **arguments,
                               size_t shared, cudaStream_t stream) {
    const Handle *kernel = find_handle(handle, Kind::event);
    return kernel ? cudaLaunchKernel(kernel->stream, grid, block, arguments, shared, stream)
                  : fail(cudaErrorInvalidResourceHandle);
}
}

cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute attribute, int value) {
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize)
        kernels().at(kernel).shared_limit = value;
    return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *on_host, dim3 grid, dim3 block, void **arguments,
                             size_t shared, cudaStream_t stream) {
    const Kernel &kernel = kernels().at(on_host);
    if (shared > kernel.shared_limit)
        return fail(cudaErrorInvalidValue);
    for (auto &[symbol, variable] : variables())
        load(variable);
    char *name = abi::__cxa_demangle(kernel.name, nullptr, nullptr, nullptr), binder[256];
    snprintf(binder, sizeof binder, "bind_%.*s", (int)strcspn(name, "("), name);
    free(name);
    twin::Call call;
    ((twin::Binder *)twin_symbol(binder))(arguments, call);
    return enqueue(stream, [=] { run({grid, block, shared, stream}, call); });
}

cudaError_t cudaGetSymbolAddress(void **address, const void *symbol) {
    auto found = variables().find(symbol);
    if (found == variables().end())
        return fail(cudaErrorInvalidSymbol);
    load(found->second);
    *address = found->second.on_device;
    return cudaSuccess;
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset,
                               cudaMemcpyKind kind) {
    void *start;
    cudaError_t error = cudaGetSymbolAddress(&start, symbol);
    return error ? error : cudaMemcpy((char *)start + offset, from, size, kind);
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset,
                                 cudaMemcpyKind kind) {
    void *start;
    cudaError_t error = cudaGetSymbolAddress(&start, symbol);
    return error ? error : cudaMemcpy(to, (char *)start + offset, size, kind);
}
// NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
