#include "entry/entry.h"

#include "base/context.h"
#include "checkpoint/checkpoint.h"
#include "checkpoint/files/directory.h"
#include "checkpoint/snapshots.h"
#include "entry/devices.h"
#include "entry/fixed_addresses.h"
#include "entry/fortran_loop.h"
#include "files/descriptors.h"
#include "files/inputs.h"
#include "files/provider.h"
#include "files/streams.h"
#include "job/output.h"
#include "job/record.h"
#include "libc/refusals.h"
#include "libc/stdio_hooks.h"
#include "lifecycle/finish.h"
#include "lifecycle/session.h"
#include "lifecycle/start.h"
#include "lifecycle/world.h"
#include "message_log/participant.h"
#include "message_log/traffic.h"
#include "migrate/evacuation.h"
#include "mpi/attributes.h"
#include "mpi/comms.h"
#include "mpi/info.h"
#include "mpi/io.h"
#include "mpi/messages.h"
#include "mpi/partitioned.h"
#include "mpi/requests.h"
#include "mpi/synchronous.h"
#include "mpi/windows.h"
#include "process/libraries.h"
#include "process/process.h"
#include "process/workers.h"
#include "recovery/callbacks.h"
#include "recovery/deferral.h"
#include "recovery/protocol.h"
#include "recovery/rollback.h"
#include "replay/answers.h"
#include "replay/initial.h"
#include "replay/mode.h"
#include "state/anonymous.h"
#include "state/description.h"
#include "state/devices/devices.h"
#include "state/files.h"
#include "state/layout.h"
#include "state/module_classes.h"
#include "state/obstacles.h"
#include "state/untyped.h"

#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

typedef int main_function(int argc, char **argv, char **environment);

struct main_call {
    int argc;
    char **argv;
    char **environment;
    int status;
};

static main_function *program_main;
static void (*finish_libraries)(void);

// A job keeps to the way of saving that it began with.
static bool chooses_to_save_all(void) {
    bool is_fixed = fixed_addresses_start();
    const struct job_file *resumed = directory_job_to_resume();
    return resumed ? resumed->saves_all : is_fixed;
}

// Lower layers reach the higher ones only through these.
static void connect_layers(void) {
    static const struct participant *const all[] = {&finish_participant, &evacuation_participant,
                                                    &message_log_participant, NULL};
    participants = all;
    failure_handler = protocol_in_calls;
    logger = &traffic_logger;
    answer_pass_as_choice = traffic_pass_answer;
    routes_await_readers = checkpoint_await_readers;
}

// The library is linked so that this runs before all other constructors, even the C library's.
__attribute__((constructor(101))) static void begin(int argc, char **argv, char **environment) {
    IN_RUNTIME;
    connect_layers();
    bool is_first = !environ;
    if (is_first) {
        environ = environment;
        program_invocation_short_name = argc ? basename(argv[0]) : "";
    }
    context.main_thread = true;
    char home[PATH_MAX];
    files_set_home(getcwd(home, sizeof home) ? home : "");
    record_locate();
    description_set_arguments(argc, argv);
    modules_refresh();
    settings_read();
    bool has_units = modules_find_user_of("resil_add_unit_v1");
    modules_save_all = has_units && is_first && chooses_to_save_all();
    if (has_units)
        devices_connect();
    module_classes_start(has_units, dlsym(RTLD_NEXT, "PMPI_Init"));
    untyped_note_initial_values();
    executable.has_units = has_units;
    refusals_start();
    libraries_start();
}

void entry_prepare(void) {
    static bool done;
    if (done)
        return;
    done = true;
    IN_RUNTIME;
    if (settings.dir)
        initial_start();
    finish_watch_exit();
    descriptors_start();
    file_streams_start();
    stdio_hooks_install();
    output_start();
    callbacks_start();
    attributes_start();
    comms_start();
    requests_start();
    io_start();
    messages_start();
    synchronous_start();
    partitioned_start();
    hints_start();
    world_start();
    sessions_start();
    windows_start();
    snapshots_start();
    providers_add(&libraries_provider);
    providers_add(&layout_provider);

    process_start();
    // Threads end before their memory goes, and mapped files come back into its area.
    providers_add(&anonymous_provider);
    providers_add(&files_provider);
    providers_add(&inputs_provider);
    // Devices pin the host's memory once all of it is back.
    if (device_backend)
        providers_add(&devices_provider);
}

// A sanitizer or a preloaded allocator would take blocks out of the program's heap.
static void check_interposition(void) {
    static struct resil_site site = {.kind = RESIL_OBSTACLE,
                                     .detail = "an allocator that comes before Resil's"};
    const char *symbols[] = {"free", "_Znwm"};
    for (size_t i = 0; executable.has_units && i < sizeof symbols / sizeof *symbols; i++) {
        const struct module *owner = module_of(dlsym(RTLD_DEFAULT, symbols[i]));
        if (owner && owner != module_of(&site) && owner->class != MODULE_PROGRAM) {
            site.file = site.name = owner->name;
            obstacles_add(&site);
        }
    }
}

static void call_main(void *argument) {
    struct main_call *call = argument;
    if (executable.is_serial && !job_has_started()) {
        IN_RUNTIME;
        start_job(NULL, NULL, MPI_THREAD_FUNNELED);
    }
    if (settings.dir)
        initial_clear_stack();
    call->status = program_main(call->argc, call->argv, call->environment);
    IN_RUNTIME;
    deferral_unwind_if_due();
    if (job_has_started() && phase_now() == PHASE_REPLAYING)
        replay_diverge("the end of main");
    finish_main(call->status);
}

__attribute__((noinline)) static int run_protected(int argc, char **argv, char **environment) {
    {
        IN_RUNTIME;
        if (modules_save_all)
            argv = fixed_addresses_copy_arguments(argc, argv);
        arguments_start(argc, argv);
        location_start(__builtin_frame_address(0), argc, argv);

        executable.is_serial =
            (settings.dir || record_is_watched()) && !modules_find_user_of("MPI_Init") &&
            !modules_find_user_of("mpi_init") && !modules_find_user_of("mpi_session_init") &&
            !modules_find_user_of("MPI_Session_init");
        check_interposition();
        rollback_note_main_entry();
        output_mark_main_entry();
        workers_go_on();
    }
    resil_frames_wanted = executable.is_in_main = true;
    struct main_call call = {argc, argv, environment, 0};
    while (resil_guard(call_main, &call)) {
        IN_RUNTIME;
        HOLDING_MPI_LOCK;
        fortran_loops_close_below(__builtin_frame_address(0));
        protocol_pass_main_entry();
        workers_go_on();
    }
    return call.status;
}

static int run_main(int argc, char **argv, char **environment) {
    finish_watch_status();
    if (!job_is_protected())
        return program_main(argc, argv, environment);
    size_t padding =
        modules_save_all ? fixed_addresses_stack_padding(__builtin_frame_address(0)) : 0;
    volatile char *room = alloca(padding + 1);
    *room = 0;
    return run_protected(argc, argv, environment) + *room;
}

static void finish_all(void) {
    finish_process();
    if (finish_libraries)
        finish_libraries();
}

// NOLINTBEGIN(bugprone-reserved-identifier): the C library's name
RESIL_EXPORT int __libc_start_main(main_function *main, int argc, char **argv, void (*init)(void),
                                   void (*fini)(void), void (*loader_fini)(void), void *stack_end) {
    entry_prepare();
    program_main = main;
    finish_libraries = loader_fini;
    return NEXT(__libc_start_main)(run_main, argc, argv, init, fini, finish_all, stack_end);
}
// NOLINTEND(bugprone-reserved-identifier)
