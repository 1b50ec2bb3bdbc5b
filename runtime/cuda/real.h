// How libresil-cuda reaches CUDA's own functions, and the runtime's services.
#ifndef RESIL_CUDA_REAL_H
#define RESIL_CUDA_REAL_H

#include "cuda/abi.h"
#include "state/devices/backend.h"

#define EXPORT __attribute__((visibility("default")))
#define CALLER __builtin_return_address(0)

// Null in a program with no marked loop, whose calls all go straight to CUDA.
extern const struct device_services *services;

static inline bool is_program(const void *caller) {
    return services && services->is_program(caller);
}

enum library { RUNTIME, DRIVER };

// Gives null, or ends the job, if the library lacks the function. The driver is never loaded here.
void *real_find(enum library library, const char *name, void **cache);
void *real_require(enum library library, const char *name, void **cache);

#define LOOK_UP(how, library, name, text)                                                          \
    (__extension__({                                                                               \
        static void *found;                                                                        \
        (__typeof__(&(name)))(found ? found : how(library, text, &found));                         \
    }))
#define REAL(name) LOOK_UP(real_require, RUNTIME, name, #name)
#define REAL_IF_ANY(name) LOOK_UP(real_find, RUNTIME, name, #name)
#define OF_DRIVER(name) LOOK_UP(real_require, DRIVER, name, #name)
#define OF_DRIVER_IF_ANY(name) LOOK_UP(real_find, DRIVER, name, #name)

// For Resil's own calls of the runtime: an error ends the job.
void real_check(int error, const char *call);
#define CHECKED(name, ...) real_check(REAL(name)(__VA_ARGS__), #name)

int current_device(void);
// Returns the device that was current.
int enter_device(int device);
void leave_device(const int *former);
// Makes it this thread's device for the rest of the block.
#define ON_DEVICE(device)                                                                          \
    const int former_device __attribute__((cleanup(leave_device), unused)) = enter_device(device)

// The first device after `device` that the process has started, or -1.
int next_active_device(int device);
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared
#define EACH_ACTIVE_DEVICE(device)                                                                 \
    for (int device = next_active_device(-1); (device) >= 0; (device) = next_active_device(device))
// NOLINTEND(bugprone-macro-parentheses)

// Checkpoint files hold these numbers.
enum object_kind {
    STREAM,
    EVENT,
    BLAS_HANDLE,
    PINNED,
    KERNEL_ATTRIBUTE,
    LIMIT,
    VARIABLE,
    CURRENT_DEVICE
};

#endif
