#include "supervisor/launcher.h"

#include "common/cleanup.h"
#include "common/fail.h"
#include "common/mpis.h"
#include "common/paths.h"
#include "common/process.h"
#include "common/text.h"
#include "supervisor/launcher_flags.h"
#include "supervisor/shims.h"

#include <stdlib.h>
#include <string.h>

// `mpirun` is mostly a link to a program with a name of its own. PALS's has a directory.
static enum launcher_kind kind_by_name(const char *program) {
    static const struct {
        const char *prefix;
        enum launcher_kind kind;
    } names[] = {{"prterun", LAUNCHER_PRRTE},
                 {"orterun", LAUNCHER_ORTE},
                 {"mpiexec.hydra", LAUNCHER_HYDRA},
                 {"srun", LAUNCHER_SLURM},
                 {"flux", LAUNCHER_FLUX}};
    char *found = path_find_program(program);
    char *target = found ? realpath(found, NULL) : NULL;
    enum launcher_kind kind = target && strstr(target, "/pals/") ? LAUNCHER_PALS : LAUNCHER_NONE;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (text_starts_with(path_base(program), names[i].prefix) ||
            (target && text_starts_with(path_base(target), names[i].prefix)))
            kind = names[i].kind;
    free(target);
    free(found);
    return kind;
}

// A site's script is taken to lead to the launcher of the MPI that Resil was built with.
static enum launcher_kind recognize(const char *program) {
    enum launcher_kind kind = kind_by_name(program);
    if (kind == LAUNCHER_NONE)
        kind = kind_by_name(mpi_in_use()->mpirun);
    if (kind == LAUNCHER_NONE)
        kind = mpi_in_use()->is_mpich ? LAUNCHER_PMIX : LAUNCHER_PRRTE;
    return kind;
}

// Open MPI 5's mpirun is no link to a program with a telling name.
static bool says_it_is_open_mpi(const char *program) {
    struct words command = {0};
    WORDS_ADD(&command, program, "--version");
    char *version = process_capture(&command, false, &(int){0});
    bool does = strstr(version, "Open MPI");
    free(version);
    return does;
}

// Unlike the launcher of `resil run`, this one may be of any MPI.
enum launcher_kind launcher_kind_of(const char *program) {
    enum launcher_kind kind = kind_by_name(program);
    if (kind != LAUNCHER_NONE ||
        !(text_equal(path_base(program), "mpirun") || text_equal(path_base(program), "mpiexec")))
        return kind;
    return says_it_is_open_mpi(program) ? LAUNCHER_PRRTE : LAUNCHER_PMIX;
}

void launcher_choose(struct launcher *launcher) {
    const char *kind = text_from_environment(LAUNCHER_VARIABLE);
    const char *command = text_from_environment("RESIL_MPIRUN");
    bool is_named = kind && launchers_parse_name(kind, &launcher->kind);
    if (is_named && launcher->kind == LAUNCHER_NONE)
        return;
    if (!command)
        command = launcher->kind == LAUNCHER_SLURM  ? "srun"
                  : launcher->kind == LAUNCHER_FLUX ? "flux"
                  : launcher->kind == LAUNCHER_PALS ? "mpiexec"
                                                    : mpi_in_use()->mpirun;
    words_add_command(&launcher->command, command);
    if (launcher->command.count == 0 || !path_names_program(launcher->command.items[0]))
        fail_usage("cannot find the launcher '%s'; set RESIL_MPIRUN to the mpirun of %s", command,
                   mpi_in_use()->name);
    if (!is_named)
        launcher->kind = recognize(launcher->command.items[0]);
    if (launcher->kind == LAUNCHER_FLUX && launcher->command.count == 1)
        words_add(&launcher->command, "run");
}

const char *launcher_title(const struct launcher *launcher) {
    return launcher->kind == LAUNCHER_SLURM  ? "srun"
           : launcher->kind == LAUNCHER_FLUX ? "flux"
           : launcher->kind == LAUNCHER_NONE ? "the program"
                                             : "mpirun";
}

// ORTE drops text when its tags outgrow a buffer, and srun ends every unfinished line that it
// labels.
enum tag_style launcher_tag_style(const struct launcher *launcher) {
    switch (launcher->kind) {
    case LAUNCHER_PRRTE:
        return TAGS_JOINED;
    case LAUNCHER_HYDRA:
        return TAGS_APART;
    case LAUNCHER_NONE:
        return TAGS_NEEDLESS;
    default:
        return TAGS_UNUSABLE;
    }
}

bool launcher_is_client(enum launcher_kind kind) {
    return kind == LAUNCHER_SLURM || kind == LAUNCHER_FLUX || kind == LAUNCHER_PALS;
}

int launcher_end_signal(const struct launcher *launcher) {
    return launcher->kind == LAUNCHER_NONE    ? SIGKILL
           : launcher->kind == LAUNCHER_HYDRA ? SIGINT
                                              : SIGHUP;
}

static bool is_open_mpi(const struct launcher *launcher) {
    return launcher->kind == LAUNCHER_PRRTE || launcher->kind == LAUNCHER_ORTE;
}

// Returns NULL if the file needs no copy. One that is a pipe can be read only once.
static char *copy_if_unreadable(const char *path, size_t number) {
    char *text = text_read_file(path, NULL), *copy = NULL;
    const char *start = text ? text_skip_byte_order_mark(text) : NULL;
    if (text && (start != text || strchr(text, '\r') || !path_is_regular_file(path))) {
        char name[32];
        snprintf(name, sizeof name, "hosts-%zu", number);
        copy = cleanup_scratch_path(name);
        FILE *file = text_create(copy);
        for (; *start; start++)
            if (*start != '\r')
                fputc(*start, file);
        text_close(file, copy);
    }
    free(text);
    return copy;
}

void launcher_mend_hostfiles(struct launcher *launcher) {
    size_t at = 0;
    for (const char *path;
         (path = allocation_next_hostfile(launcher->kind, &launcher->command, &at));) {
        char *copy = copy_if_unreadable(path, at), *word = launcher->command.items[at];
        if (!copy)
            continue;
        launcher->command.items[at] = text_format("%.*s%s", (int)(path - word), word, copy);
        free(word);
        free(copy);
    }
}

// Open MPI gives these words to a remote shell unquoted, so only a plain path can be among them.
void launcher_block_daemon_signals(const struct launcher *launcher) {
    char *self = path_in_installation("bin/resil");
    if (is_open_mpi(launcher) && !strpbrk(self, " \t\n\"'\\$`&|;<>()[]{}*?!#")) {
        bool is_prrte = launcher->kind == LAUNCHER_PRRTE;
        char *agent =
            text_format("%s " BLOCK_SIGNALS_COMMAND " %s", self, is_prrte ? "prted" : "orted");
        setenv(is_prrte ? "PRTE_MCA_prte_launch_agent" : "OMPI_MCA_orte_launch_agent", agent, 0);
        free(agent);
    }
    free(self);
}

static bool mentions(const struct words *words, const char *text) {
    for (size_t i = 1; i < words->count; i++)
        if (strcasestr(words->items[i], text))
            return true;
    return false;
}

bool launcher_has_mapping(const struct launcher *launcher) {
    static const char *const flags[] = {
        "map-by",  "rankfile",     "rank-by",         "npernode",
        "N",       "ppn",          "perhost",         "nodes",
        "m",       "distribution", "ntasks-per-node", "tasks-per-node",
        "taskmap", "requires"};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        if (launcher_flag_find(&launcher->command, flags[i], &(size_t){0}))
            return true;
    return false;
}

// A number of processes for each host, socket or core, which fewer hosts may be too few for. It is
// raised by the share that the hosts have lost.
static void raise_processes_per_host(struct words *command, const struct allocation *allocation,
                                     int processes) {
    static const struct {
        const char *flag, *before;
    } counts[] = {{"map-by", "ppr:"},
                  {"npernode", ""},
                  {"N", ""},
                  {"npersocket", ""},
                  {"ntasks-per-node", ""}};
    long left = (long)allocation_hosts_left(allocation);
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        size_t at;
        char *value = launcher_flag_find(command, counts[i].flag, &at), *end;
        if (!value || strncasecmp(value, counts[i].before, strlen(counts[i].before)) != 0)
            continue;
        value += strlen(counts[i].before);
        long count = strtol(value, &end, 10);
        if (count * left >= processes)
            continue;
        long raised = ((count * (long)allocation->count) + left - 1) / left;
        char *word = command->items[at];
        command->items[at] = text_format("%.*s%ld%s", (int)(value - word), word, raised, end);
        free(word);
    }
}

static void add_hostfile(struct words *command, const struct launcher *launcher,
                         struct launch_request request) {
    char *path = cleanup_scratch_path("hosts");
    FILE *file = text_create(path);
    for (size_t i = 0; i < request.allocation->count; i++) {
        const struct host *host = &request.allocation->hosts[i];
        int slots = request.is_placed ? host->processes : host->slots;
        if (!host->is_lost && slots > 0)
            fprintf(file, "%s%s%d\n", host->name, is_open_mpi(launcher) ? " slots=" : ":", slots);
        else if (!host->is_lost && !request.is_placed)
            fprintf(file, "%s\n", host->name);
    }
    text_close(file, path);
    WORDS_ADD(command, is_open_mpi(launcher) ? "--hostfile" : "-f", path);
    free(path);
}

// Hydra goes round its hosts again unasked.
static void allow_crowding(struct words *command, const struct launcher *launcher) {
    if (launcher->kind == LAUNCHER_SLURM)
        words_add(command, "--overcommit");
    else if (is_open_mpi(launcher) && !mentions(command, "-map-by"))
        WORDS_ADD(command, "--map-by", "slot:oversubscribe");
    else if (is_open_mpi(launcher) && !mentions(command, "oversubscribe"))
        words_add(command, "--oversubscribe");
}

// A later flag overrides an earlier one, but Flux adds to its requirements.
static void add_node_list(struct words *command, enum launcher_kind kind,
                          struct launch_request request) {
    const struct allocation *allocation = request.allocation;
    size_t used = 0;
    while (used < allocation_hosts_left(allocation) && used < (size_t)request.processes &&
           (!request.is_placed || allocation->hosts[used].processes > 0))
        used++;
    char *names = allocation_names_left(allocation, used);
    if (kind == LAUNCHER_PALS) {
        WORDS_ADD(command, "--hosts", names, "--ppn");
        words_adopt(command, text_format("%zu", ((size_t)request.processes + used - 1) / used));
    } else {
        words_adopt(
            command,
            text_format("--%s%s", kind == LAUNCHER_FLUX ? "requires=host:" : "nodelist=", names));
        words_adopt(command, text_format("--nodes=%zu", used));
    }
    free(names);
}

static void add_hosts(struct words *command, const struct launcher *launcher,
                      struct launch_request request) {
    // To Flux, -N is the number of hosts.
    if (launcher->kind != LAUNCHER_FLUX)
        raise_processes_per_host(command, request.allocation, request.processes);
    if (launcher_is_client(launcher->kind))
        add_node_list(command, launcher->kind, request);
    else
        add_hostfile(command, launcher, request);
    if (!request.is_placed && allocation_slots_left(request.allocation, 1) < request.processes)
        allow_crowding(command, launcher);
}

struct words launcher_command(const struct launcher *launcher, struct launch_request request) {
    struct words command = {0};
    if (launcher->kind == LAUNCHER_NONE)
        return command;
    bool has_lost_hosts = allocation_hosts_left(request.allocation) < request.allocation->count;
    if (has_lost_hosts || request.is_placed) {
        allocation_copy_other_words(&command, launcher->kind, &launcher->command);
        add_hosts(&command, launcher, request);
    } else {
        words_extend(&command, &launcher->command);
    }
    if (launcher->kind == LAUNCHER_SLURM && !mentions(&command, "--export"))
        words_add(&command, "--export=ALL");
    if (launcher->kind == LAUNCHER_SLURM)
        words_add(&command, "--kill-on-bad-exit=1");
    if (launcher->kind == LAUNCHER_FLUX)
        WORDS_ADD(&command, "-o", "exit-on-error");
    // A copy of the executable would not find Resil's other files.
    if (launcher->kind == LAUNCHER_PALS)
        WORDS_ADD(&command, "--no-transfer", "--abort-on-failure");
    if (request.tolerates_faults)
        WORDS_ADD(&command, "--with-ft", "ulfm");
    if (request.tags_output && launcher->kind == LAUNCHER_HYDRA)
        WORDS_ADD(&command, "-prepend-pattern", TAGS_HYDRA_PATTERN);
    words_add(&command, "-n");
    words_adopt(&command, text_format("%d", request.processes));
    if (request.tags_output && launcher->kind == LAUNCHER_PRRTE)
        WORDS_ADD(&command, "--output", TAGS_OUTPUT_OPTION);
    // The others pass on the whole environment.
    for (size_t i = 0; is_open_mpi(launcher) && i < request.variables->count; i++)
        WORDS_ADD(&command, "-x", request.variables->items[i]);
    return command;
}

struct words launcher_probe_command(const struct launcher *launcher, const char *host) {
    struct words command = {0};
    allocation_copy_other_words(&command, launcher->kind, &launcher->command);
    if (launcher->kind == LAUNCHER_SLURM)
        WORDS_ADD(&command, "--nodes=1", "--nodelist", host);
    else if (launcher->kind == LAUNCHER_FLUX)
        words_adopt(&command, text_format("--requires=host:%s", host));
    else
        WORDS_ADD(&command, is_open_mpi(launcher) ? "--host" : "-hosts", host);
    WORDS_ADD(&command, "-n", "1", "true");
    return command;
}
