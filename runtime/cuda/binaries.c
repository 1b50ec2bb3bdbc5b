#include "cuda/binaries.h"

#include "cuda/fatbin.h"
#include "cuda/objects.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// A kernel or a variable, with what its registration was given.
struct entry {
    char *on_host, *on_device;
    const char *name;
    size_t size;
    int thread_limit, is_extern, is_constant, is_global;
    bool is_variable, is_state;
    uint64_t identity; // of a variable: the same in every process and build
    struct entry *next;
};

struct binary {
    void *wrapper;
    void **real;
    struct entry *entries;
    const char *managed; // one such variable, or null
    bool is_examined, is_fresh;
    enum fatbin_hazard hazard;
    struct binary *next;
};

// Only constructors and destructors change the list, under the loader's lock.
static struct binary *binaries;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared
#define EACH_VARIABLE(binary, entry)                                                               \
    for (struct binary *binary = binaries; binary; (binary) = (binary)->next)                      \
        for (struct entry *entry = (binary)->entries; entry; (entry) = (entry)->next)              \
            if ((entry)->is_state)
// NOLINTEND(bugprone-macro-parentheses)

static void *copy_of(const void *object, size_t size) {
    void *copy = malloc(size);
    if (!copy)
        abort();
    return memcpy(copy, object, size);
}

static struct binary **place_of(void **handle) {
    struct binary **place = &binaries;
    while (*place && (*place)->wrapper != (void *)handle)
        place = &(*place)->next;
    return place;
}

// CUDA's own libraries may register their code through these functions too.
static void **real_of(void **handle) {
    return *place_of(handle) ? (*place_of(handle))->real : handle;
}

static void register_entry(void **real, const struct entry *entry) {
    if (entry->is_variable)
        REAL(__cudaRegisterVar)(real, entry->on_host, entry->on_device, entry->name,
                                entry->is_extern, entry->size, entry->is_constant,
                                entry->is_global);
    else
        REAL(__cudaRegisterFunction)(real, entry->on_host, entry->on_device, entry->name,
                                     entry->thread_limit, NULL, NULL, NULL, NULL, NULL);
}

// Static variables of several files may have one name.
static uint64_t identify(const char *name) {
    uint64_t namesakes = 0;
    EACH_VARIABLE(binary, entry)
        namesakes += strcmp(entry->name, name) == 0;
    return XXH3_64bits_withSeed(name, strlen(name), namesakes);
}

// Thrust and libcu++ put dozens of empty objects into each file that includes them.
static bool is_tag(const struct entry *entry) {
    return entry->size == 1 && (strstr(entry->name, "6thrust") || strstr(entry->name, "4cuda3std"));
}

static void add_entry(void **handle, struct entry entry) {
    struct binary *binary = *place_of(handle);
    register_entry(real_of(handle), &entry);
    if (!binary)
        return;
    entry.is_state = entry.is_variable && !entry.is_extern && !is_tag(&entry);
    entry.identity = entry.is_state ? identify(entry.name) : 0;
    entry.next = binary->entries;
    binary->entries = copy_of(&entry, sizeof entry);
}

// NOLINTBEGIN(bugprone-reserved-identifier, readability-non-const-parameter): CUDA's functions
EXPORT void **__cudaRegisterFatBinary(void *wrapper) {
    void **real = REAL(__cudaRegisterFatBinary)(wrapper);
    if (!is_program(wrapper))
        return real;
    binaries = copy_of(&(struct binary){.wrapper = wrapper, .real = real, .next = binaries},
                       sizeof *binaries);
    return (void **)wrapper;
}

EXPORT void __cudaRegisterFatBinaryEnd(void **binary) {
    REAL(__cudaRegisterFatBinaryEnd)(real_of(binary));
}

EXPORT void __cudaUnregisterFatBinary(void **binary) {
    REAL(__cudaUnregisterFatBinary)(real_of(binary));
    struct binary **place = place_of(binary), *old = *place;
    if (!old)
        return;
    *place = old->next;
    for (struct entry *entry = old->entries, *next; entry; entry = next) {
        next = entry->next;
        free(entry);
    }
    free(old);
}

// nvcc passes null for the last five.
EXPORT void __cudaRegisterFunction(void **binary, const char *on_host, char *on_device,
                                   const char *name, int thread_limit, void *thread, void *block,
                                   void *block_size, void *grid_size, int *warp_size) {
    (void)thread, (void)block, (void)block_size, (void)grid_size, (void)warp_size;
    add_entry(binary, (struct entry){.on_host = (char *)on_host,
                                     .on_device = on_device,
                                     .name = name,
                                     .thread_limit = thread_limit});
}

EXPORT void __cudaRegisterVar(void **binary, char *on_host, char *on_device, const char *name,
                              int is_extern, size_t size, int is_constant, int is_global) {
    add_entry(binary, (struct entry){on_host, on_device, name, size, .is_extern = is_extern,
                                     .is_constant = is_constant, .is_global = is_global,
                                     .is_variable = true});
}

EXPORT void __cudaRegisterManagedVar(void **binary, void **on_host, char *on_device,
                                     const char *name, int is_extern, size_t size, int is_constant,
                                     int is_global) {
    REAL(__cudaRegisterManagedVar)(real_of(binary), on_host, on_device, name, is_extern, size,
                                   is_constant, is_global);
    if (*place_of(binary) && !services->is_trusted(name))
        (*place_of(binary))->managed = name;
}

EXPORT char __cudaInitModule(void **binary) {
    return REAL(__cudaInitModule)(real_of(binary));
}

EXPORT int __cudaGetKernel(void **kernel, const void *on_host) {
    *kernel = (void *)on_host;
    return CUDA_OK;
}

EXPORT int __cudaLaunchKernel(void *kernel, struct cuda_dim grid, struct cuda_dim block,
                              void **arguments, size_t shared, void *stream) {
    return REAL(cudaLaunchKernel)(kernel, grid, block, arguments, shared, stream);
}

EXPORT int __cudaLaunchKernel_ptsz(void *kernel, struct cuda_dim grid, struct cuda_dim block,
                                   void **arguments, size_t shared, void *stream) {
    return REAL(cudaLaunchKernel)(kernel, grid, block, arguments, shared, or_per_thread(stream));
}
// NOLINTEND(bugprone-reserved-identifier, readability-non-const-parameter)

// Null if the linker has dropped the variable, or its file has no code for this GPU.
static void *address_of(const struct entry *entry) {

    void *address = NULL;
    int error = REAL(cudaGetSymbolAddress)(&address, entry->on_host);
    if (error == CUDA_INVALID_SYMBOL || error == CUDA_NO_KERNEL_IMAGE ||
        error == CUDA_SYMBOL_NOT_FOUND)
        REAL(cudaGetLastError)();
    else
        real_check(error, "cudaGetSymbolAddress");
    return error ? NULL : address;
}

static void list_variables_on(int device, uint32_t *key) {
    ON_DEVICE(device);
    EACH_VARIABLE(binary, entry) {
        void *address = address_of(entry);
        binary->is_fresh = false;
        if (address)
            services->put(&(struct device_object){.subject = address,
                                                  .pointers = {entry->on_host},
                                                  .size = entry->size,
                                                  .numbers = {(int64_t)entry->identity},
                                                  .key = ++*key,
                                                  .device = (int16_t)device,
                                                  .role = DEVICE_VARIABLE,
                                                  .kind = VARIABLE});
    }
}

void binaries_list_variables(void) {
    uint32_t key = DEVICE_SURVEYED;
    EACH_ACTIVE_DEVICE(device)
        list_variables_on(device, &key);
}

const void *binaries_find_variable(const struct device_object *saved) {
    EACH_VARIABLE(binary, entry)
        if (entry->identity == (uint64_t)saved->numbers[0] && entry->size == saved->size &&
            address_of(entry))
            return address_of(entry);
    services->fail("the checkpoint has a __device__ or __constant__ variable of %llu bytes that "
                   "this build lacks; resume with the first build, or start over with --fresh",
                   (unsigned long long)saved->size);
}

// CUDA keeps the initial values only in the binary, so that is loaded anew.
static void reload(struct binary *binary) {
    REAL(__cudaUnregisterFatBinary)(binary->real);
    binary->real = REAL(__cudaRegisterFatBinary)(binary->wrapper);
    for (const struct entry *entry = binary->entries; entry; entry = entry->next)
        register_entry(binary->real, entry);
    REAL(__cudaRegisterFatBinaryEnd)(binary->real);
    binary->is_fresh = true;
}

void binaries_reset_variable(const struct device_object *own) {
    EACH_VARIABLE(binary, entry)
        if (entry->identity == (uint64_t)own->numbers[0] && !binary->is_fresh)
            reload(binary);
}

static void audit_binary(struct binary *binary, struct problem *problem) {
    const char *module = services->name_module(binary->wrapper);
    if (!binary->is_examined)
        binary->hazard = fatbin_examine(binary->wrapper);
    binary->is_examined = true;
    if (binary->managed)
        services->set_problem(problem,
                              "`%s` in %s is managed memory, whose address cannot be chosen; make "
                              "it a __device__ variable",
                              binary->managed, module);
    if ((binary->hazard & FATBIN_ALLOCATES) && !services->is_trusted("device-malloc"))
        services->set_problem(
            problem,
            "device code in %s calls malloc or new, whose memory Resil cannot save; use "
            "cudaMalloc, or run with --trust device-malloc if each iteration frees all of it",
            module);
    if ((binary->hazard & FATBIN_POINTS_TO_CODE) && !services->is_trusted("device-functions"))
        services->set_problem(
            problem,
            "device code in %s has virtual functions or pointers to functions, whose addresses "
            "differ between processes; run with --trust device-functions if no such object or "
            "pointer outlives its iteration",
            module);
    if (binary->hazard & FATBIN_IS_UNREADABLE)
        services->set_problem(problem,
                              "the device code in %s is in a form that Resil cannot read; build it "
                              "with nvcc --no-compress",
                              module);
}

void binaries_audit(struct problem *problem) {
    if (next_active_device(-1) < 0)
        return;
    for (struct binary *binary = binaries; binary; binary = binary->next)
        audit_binary(binary, problem);
}
