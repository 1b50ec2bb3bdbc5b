#include "process/process.h"

#include "process/cxx_library.h"
#include "process/results.h"

_Atomic bool process_is_past_set_up;

void process_start(void) {
    cxx_library_start();
    // The environment tells where locales are, and std::locale::global sets the C locale too.
    // Threads take their keys' values back once the keys exist.
    // Timers start when their signals' handlers are in place.
    const struct provider *providers[] = {
        &results_provider,         &arguments_provider,   &environment_provider,
        &cxx_hooks_provider,       &cxx_library_provider, &locale_provider,
        &limits_provider,          &getopt_provider,      &hidden_variables_provider,
        &thread_keys_provider,     &signals_provider,     &exit_handlers_provider,
        &thread_state_provider,    &timers_provider,      &conversions_provider,
        &openmp_settings_provider, &team_data_provider,   &workers_provider};
    for (size_t i = 0; i < sizeof providers / sizeof *providers; i++)
        providers_add(providers[i]);
}

void process_end_set_up(void) {
    if (!process_is_past_set_up)
        openmp_settings_note_set_up();
    process_is_past_set_up = true;
}

void process_forget_heap(void) {
    results_forget();
    hidden_variables_forget_heap();
}
