// Who is running: the program or the runtime, the main thread or another. The interposed functions
// ask this to tell the program's calls from those of MPI and of Resil itself.
#ifndef RESIL_BASE_CONTEXT_H
#define RESIL_BASE_CONTEXT_H

#include <stdbool.h>
#include <stdint.h>

#define RESIL_EXPORT __attribute__((visibility("default")))
#define FAST_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#define CALLER __builtin_return_address(0)

struct context {
    int runtime_depth; // above 0 inside the runtime or MPI
    bool main_thread;
    bool is_in_file_call; // of MPI-IO
    bool is_worker;       // a thread that the program or a library of its own has started
};

extern FAST_THREAD_LOCAL struct context context;

static inline int context_enter(void) {
    return context.runtime_depth++;
}

static inline void context_leave(const int *depth) {
    context.runtime_depth = *depth;
}

// Marks the rest of the block as the runtime's, however the block is left.
#define IN_RUNTIME                                                                                 \
    const int outer_depth __attribute__((cleanup(context_leave), unused)) = context_enter()

static inline int context_suspend(void) {
    int depth = context.runtime_depth;
    context.runtime_depth = 0;
    return depth;
}

// The reverse, for calls back into the program.
#define IN_PROGRAM                                                                                 \
    const int runtime_depth __attribute__((cleanup(context_leave), unused)) = context_suspend()

// The definition of `name` that this library's own hides.
void *context_next_symbol(const char *name, void **cache);

#define NEXT(name)                                                                                 \
    (__extension__({                                                                               \
        static void *next_symbol;                                                                  \
        (__typeof__(&(name)))(next_symbol ? next_symbol                                            \
                                          : context_next_symbol(#name, &next_symbol));             \
    }))

// Another name of a function that this file defines, as the C library has for large files.
#define ALSO_NAMED(other, name)                                                                    \
    __asm__(".globl " #other "\n.type " #other ", %function\n.set " #other ", " #name)

// Null in a program without OpenMP.
extern int omp_get_level(void) __attribute__((weak));
extern int omp_get_thread_num(void) __attribute__((weak));

static inline bool context_has_openmp(void) {
    return omp_get_level;
}

// Whether this thread is inside an OpenMP parallel region.
bool context_in_openmp(void);

// False in the threads of MPI and of the runtime.
static inline bool context_is_programs_thread(void) {
    return context.main_thread || context.is_worker || context_in_openmp();
}

// Seconds on a clock that the set-up log never touches.
double context_now(void);

// The same in processes that share a host name and a kernel.
uint64_t context_node(void);

#endif
