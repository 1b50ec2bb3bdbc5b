// Starting child processes and waiting for them, and the ids of processes. A replay starts none,
// and gets their output and their status from the set-up log.
#include "files/children.h"
#include "files/pipes.h"
#include "job/callers.h"
#include "libc/file_calls.h"
#include "replay/answers.h"
#include "state/files.h"

#include <errno.h>
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// Returns whether the log has the outcome. If it has none, the child runs but can change no file.
static bool recall_start(uint64_t key, long *result) {
    children_hold_back(file_calls_are_held_back());
    if (!file_call_recall(key, result, NULL))
        return false;
    pipes_note_child();
    return true;
}

static pid_t fork_for(const void *caller) {
    if (!file_call_begin(caller, CHANGES))
        return NEXT(fork)();
    uint64_t key = file_call_key("fork", "");
    long pid;
    if (recall_start(key, &pid))
        return (pid_t)pid;
    pid = children_fork();
    return pid ? (pid_t)file_call_remember(key, pid, NULL, 0) : 0;
}

RESIL_EXPORT pid_t fork(void) {
    return fork_for(CALLER);
}

// A child of vfork could not return through this function.
RESIL_EXPORT pid_t fork_instead(void) __asm__("vfork");
pid_t fork_instead(void) {
    return fork_for(CALLER);
}

RESIL_EXPORT pid_t _Fork(void) {
    return acts_for_program(CALLER) ? fork_for(CALLER) : NEXT(_Fork)();
}

struct spawn {
    __typeof__(&posix_spawn) function;
    const char *program;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
    char *const *arguments, *const *environment;
    pid_t pid;
};

static int run_spawn(void *argument) {
    struct spawn *spawn = argument;
    return spawn->function(&spawn->pid, spawn->program, spawn->actions, spawn->attributes,
                           spawn->arguments, spawn->environment);
}

// Returns the child's id, or -1 with errno.
static pid_t spawn_for_program(const char *name, struct spawn spawn) {
    uint64_t key = file_call_key("spawn", "");
    long pid;
    if (recall_start(key, &pid))
        return (pid_t)pid;
    int error = children_start(name, run_spawn, &spawn, &spawn.pid);
    errno = error ? error : errno;
    return (pid_t)file_call_remember(key, error ? -1 : spawn.pid, NULL, 0);
}

#define SPAWN(name)                                                                                \
    RESIL_EXPORT int name(                                                                         \
        pid_t *out, const char *program, const posix_spawn_file_actions_t *actions,                \
        const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]) { \
        if (!file_call_begin(CALLER, CHANGES))                                                     \
            return NEXT(name)(out, program, actions, attributes, arguments, environment);          \
        pid_t pid =                                                                                \
            spawn_for_program(program, (struct spawn){NEXT(name), program, actions, attributes,    \
                                                      arguments, environment, 0});                 \
        if (pid > 0 && out)                                                                        \
            *out = pid;                                                                            \
        return pid > 0 ? 0 : errno;                                                                \
    }

SPAWN(posix_spawn)
SPAWN(posix_spawnp)

// Only whole names are replaced.
static char *replace_path(char *command, const char *old, const char *new) {
    struct buffer text = {0};
    const char *rest = command;
    for (const char *found; (found = strstr(rest, old)); rest = found + strlen(old))
        buffer_print(&text, "%.*s%s", (int)(found - rest), rest,
                     strchr("/ '\";", found[strlen(old)]) &&
                             !(strlen(new) > strlen(old) && files_is_below(found, new))
                         ? new
                         : old);
    buffer_print(&text, "%s", rest);
    free(command);
    return text.data;
}

// A command may hold the process id or the home that the program knows. The caller frees the text.
static char *with_own_paths(const char *command) {
    IN_RUNTIME;
    char shown[32], real[32];
    snprintf(shown, sizeof shown, "/proc/%d", (int)children_own_shown_pid);
    snprintf(real, sizeof real, "/proc/%d", (int)getpid());
    char *text = replace_path(strdup(command), shown, real);
    for (struct reader homes = files_former_homes(); homes.left;)
        text = replace_path(text, reader_take(&homes, strlen(homes.at) + 1), files_home());
    return text;
}

struct command {
    char *text;
    int status;
    int error;
};

static int run_command(void *argument) {
    struct command *command = argument;
    command->status = NEXT(system)(command->text);
    command->error = errno;
    return 0;
}

RESIL_EXPORT int system(const char *text) {
    if (!text || !file_call_begin(CALLER, CHANGES))
        return NEXT(system)(text);
    uint64_t key = file_call_key("system", "");
    long status;
    if (file_call_holds_back(key, "system", &status)) {
        pipes_note_child();
        return (int)status;
    }
    struct command command = {with_own_paths(text), -1, EAGAIN};
    children_hold_back(false);
    children_start(text, run_command, &command, NULL);
    free(command.text);
    errno = command.status < 0 ? command.error : errno;
    return (int)file_call_remember(key, command.status, NULL, 0);
}

static pid_t start_shell(const char *command, int fd, int as) {
    IN_RUNTIME;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fd, as);
    char *arguments[] = {"sh", "-c", with_own_paths(command), NULL};
    pid_t pid = spawn_for_program(command, (struct spawn){NEXT(posix_spawn), "/bin/sh", &actions,
                                                          NULL, arguments, environ, 0});
    free(arguments[2]);
    posix_spawn_file_actions_destroy(&actions);
    return pid;
}

RESIL_EXPORT FILE *popen(const char *command, const char *mode) {
    if (!file_call_begin(CALLER, CHANGES) || (*mode != 'r' && *mode != 'w') ||
        mode[1 + strspn(mode + 1, "e")])
        return NEXT(popen)(command, mode);
    enum pipe_end own = *mode == 'r' ? READ_END : WRITE_END;
    int ends[2];
    if (program_pipe(ends, O_CLOEXEC) != 0)
        return NULL;
    pid_t child = start_shell(command, ends[!own], own == READ_END ? STDOUT_FILENO : STDIN_FILENO);
    int error = errno;
    close(ends[!own]);
    FILE *stream = child > 0 ? program_fdopen(ends[own], own == READ_END ? "r" : "w", child) : NULL;
    if (!stream)
        close(ends[own]);
    errno = error;
    return stream;
}

struct waited {
    siginfo_t details;
    struct rusage usage;
};

static int wait_for_program(idtype_t type, id_t id, int options, struct waited *waited) {
    uint64_t key = file_call_key("wait", "");
    struct reader answer;
    long result;
    if (!file_call_recall(key, &result, &answer))
        result = file_call_remember(
            key, children_wait(type, id, &waited->details, options, &waited->usage), waited,
            sizeof *waited);
    else if (result == 0)
        *waited = *READER_TAKE(&answer, struct waited);
    return (int)result;
}

static int status_of(const siginfo_t *details) {
    enum { CONTINUED = 0xffff };
    switch (details->si_code) {
    case CLD_EXITED:
        return W_EXITCODE(details->si_status, 0);
    case CLD_KILLED:
        return details->si_status;
    case CLD_DUMPED:
        return details->si_status | WCOREFLAG;
    case CLD_CONTINUED:
        return CONTINUED;
    default:
        return W_STOPCODE(details->si_status);
    }
}

static pid_t wait_by_pid(pid_t pid, int *status, int options, struct rusage *usage) {
    struct waited waited;
    if (wait_for_program(pid > 0     ? P_PID
                         : pid == -1 ? P_ALL
                                     : P_PGID,
                         (id_t)abs(pid), options | WEXITED, &waited) != 0)
        return -1;
    if (status && waited.details.si_pid)
        *status = status_of(&waited.details);
    if (usage && waited.details.si_pid)
        *usage = waited.usage;
    return waited.details.si_pid;
}

int program_await_child(pid_t child) {
    int status = -1;
    while (wait_by_pid(child, &status, 0, NULL) < 0 && errno == EINTR)
        continue;
    return status;
}

static pid_t wait_for(const void *caller, pid_t pid, int *status, int options,
                      struct rusage *usage) {
    return acts_for_program(caller) ? wait_by_pid(pid, status, options, usage)
                                    : NEXT(wait4)(pid, status, options, usage);
}

RESIL_EXPORT pid_t wait(int *status) {
    return wait_for(CALLER, -1, status, 0, NULL);
}

RESIL_EXPORT pid_t waitpid(pid_t pid, int *status, int options) {
    return wait_for(CALLER, pid, status, options, NULL);
}

RESIL_EXPORT pid_t wait3(int *status, int options, struct rusage *usage) {
    return wait_for(CALLER, -1, status, options, usage);
}

RESIL_EXPORT pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage) {
    return wait_for(CALLER, pid, status, options, usage);
}

RESIL_EXPORT int waitid(idtype_t type, id_t id, siginfo_t *details, int options) {
    struct waited waited;
    if (!acts_for_program(CALLER))
        return NEXT(waitid)(type, id, details, options);
    int result = wait_for_program(type, id, options, &waited);
    if (result == 0 && details)
        *details = waited.details;
    return result;
}

// Names of files may hold the id, so the program keeps its first one.
RESIL_EXPORT pid_t getpid(void) {
    if (!called_by_program(CALLER))
        return NEXT(getpid)();
    pid_t pid = children_own_shown_pid ? children_own_shown_pid : NEXT(getpid)();
    answer_pass(CALLER, "getpid", &pid, sizeof pid);
    return children_own_shown_pid = pid;
}

static pid_t real_pid(const void *caller, pid_t pid) {
    return pid > 0 && acts_for_program(caller) ? children_real_pid(pid) : pid;
}

// In a replay, only a signal to this process is sent.
#define SIGNAL(pid, real_call)                                                                     \
    pid_t real = real_pid(CALLER, pid);                                                            \
    if (!acts_for_program(CALLER) || real == NEXT(getpid)())                                       \
        return real_call;                                                                          \
    uint64_t key = file_call_key("kill", "");                                                      \
    long result;                                                                                   \
    if (file_call_holds_back(key, "kill", &result))                                                \
        return (int)result;                                                                        \
    return (int)file_call_remember(key, (pid) > 0 && real < 0 ? 0 : (real_call), NULL, 0)

RESIL_EXPORT int kill(pid_t pid, int number) {
    SIGNAL(pid, NEXT(kill)(real, number));
}

RESIL_EXPORT int killpg(pid_t group, int number) {
    SIGNAL(0, NEXT(killpg)(group, number));
}

RESIL_EXPORT int sigqueue(pid_t pid, int number, union sigval value) {
    SIGNAL(pid, NEXT(sigqueue)(real, number, value));
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make a definition
#define BY_PID(type, name, parameters, ...)                                                        \
    RESIL_EXPORT type name parameters {                                                            \
        pid = real_pid(CALLER, pid);                                                               \
        return NEXT(name)(__VA_ARGS__);                                                            \
    }
// NOLINTEND(bugprone-macro-parentheses)

BY_PID(int, sched_setaffinity, (pid_t pid, size_t size, const cpu_set_t *set), pid, size, set)
BY_PID(int, sched_getaffinity, (pid_t pid, size_t size, cpu_set_t *set), pid, size, set)
BY_PID(int, clock_getcpuclockid, (pid_t pid, clockid_t *clock), pid, clock)
