// The exception that carries a failure to a loop's head; resil_abi.h declares the rest.
#ifndef RESIL_CXX_UNWINDING_H
#define RESIL_CXX_UNWINDING_H

#ifdef __cplusplus
extern "C" {
#endif

// Tells that the exception has come to one of Resil's handlers.
void unwinding_caught(void);

// Where a guarded call returns to. A function that the program calls last, as a tail call, sees
// this as its caller.
extern const void *unwinding_guard_return;

#ifdef __cplusplus
}
#endif

#endif
