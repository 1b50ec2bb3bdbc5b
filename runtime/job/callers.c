#include "job/callers.h"

// The instruction that ends at `caller` calls through a pointer that is not a module's import.
static bool is_indirect_call(const struct module *module, const unsigned char *caller) {
#if defined(__x86_64__)
    int32_t distance;
    memcpy(&distance, caller - sizeof distance, sizeof distance);
    bool is_direct = caller[-5] == 0xe8 || (caller[-6] == 0xff && caller[-5] == 0x15);
    return !is_direct || !range_holds(module->image, caller + distance);
#else
    (void)module;
    uint32_t instruction;
    memcpy(&instruction, caller - sizeof instruction, sizeof instruction);
    return (instruction & 0xfffffc1f) == 0xd63f0000; // BLR
#endif
}

const struct module *caller_module(const void *caller) {
    static const struct module of_mpi = {.name = "MPI", .class = MODULE_SYSTEM};
    const struct module *module = module_of(caller);
    if (module && module->is_shared_with_mpi && !context_is_programs_thread())
        return &of_mpi;
    bool is_tail_call = module && module->calls_back && is_indirect_call(module, caller);
    return is_tail_call ? &modules_the_program : module;
}
