// The process's own state: what the kernel and the C and C++ libraries hold for the program, other
// than files. Each kind has a file in this folder, with its provider and its interposers.
#ifndef RESIL_PROCESS_PROCESS_H
#define RESIL_PROCESS_PROCESS_H

#include "state/providers.h"

#include <stdbool.h>

// Whether the program has come to its first loop or region. Every process has run the code before
// that by itself, and may never run the code after it.
extern _Atomic bool process_is_past_set_up;

void process_start(void);
// At each head with work.
void process_end_set_up(void);
// Comes before each restore, also from an image of a release that had none of these sections.
void process_forget_heap(void);

// Whether `exit` would run any of the program's handlers, or the destructor of any static.
bool exit_handlers_are_pending(void);
// Those that the MPI library has registered. Call it when MPI has stopped.
void exit_handlers_run_for_mpi(void);

void arguments_start(int argc, char **argv);
void hidden_variables_forget_heap(void);
void openmp_settings_note_set_up(void);

extern const struct provider arguments_provider, conversions_provider, cxx_hooks_provider,
    cxx_library_provider, environment_provider, exit_handlers_provider, getopt_provider,
    hidden_variables_provider, limits_provider, locale_provider, openmp_settings_provider,
    results_provider, signals_provider, thread_keys_provider, thread_state_provider,
    timers_provider, team_data_provider, workers_provider;

#endif
