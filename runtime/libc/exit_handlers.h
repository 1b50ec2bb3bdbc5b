// Code that runs again after a rollback registers its exit handlers again; each must run once.
#ifndef RESIL_LIBC_EXIT_HANDLERS_H
#define RESIL_LIBC_EXIT_HANDLERS_H

// From now on, a handler that equals an earlier one is taken for a repeat.
void exit_handlers_expect_repeats(void);

#endif
