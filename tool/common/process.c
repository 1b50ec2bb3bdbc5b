#include "common/process.h"

#include "common/cleanup.h"
#include "common/fail.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 127 };

static void redirect(int stream, const char *path, int flags) {
    if (!path)
        return;
    int file = open(path, flags, 0666);
    if (file < 0 || dup2(file, stream) < 0) {
        say("cannot open %s: %s", path, strerror(errno));
        _exit(EXIT_CANNOT_RUN);
    }
    if (file != stream)
        close(file);
}

static void trace(const struct words *command) {
    if (!text_from_environment("RESIL_VERBOSE"))
        return;
    fputs("resil: ", stderr);
    words_print(command, stderr);
    fputc('\n', stderr);
}

void process_mask_warnings(int how) {
    sigset_t warnings;
    sigemptyset(&warnings);
    sigaddset(&warnings, SIGTERM);
    sigaddset(&warnings, SIGUSR1);
    sigprocmask(how, &warnings, NULL);
}

static _Noreturn void execute(const struct words *command, bool blocks_warnings) {
    sigset_t mask = cleanup_original_mask();
    if (blocks_warnings) {
        sigaddset(&mask, SIGTERM);
        sigaddset(&mask, SIGUSR1);
    }
    sigprocmask(SIG_SETMASK, &mask, NULL);
    execvp(command->items[0], command->items);
    say("cannot run %s: %s", command->items[0], strerror(errno));
    _exit(EXIT_CANNOT_RUN);
}

pid_t process_start(const struct words *command, struct redirection files) {
    return process_start_with(command, files, (struct signal_setup){.orphan_signal = SIGTERM});
}

pid_t process_start_with(const struct words *command, struct redirection files,
                         struct signal_setup signals) {
    cleanup_begin();
    trace(command);
    fflush(stdout);
    pid_t child = fork();
    if (child < 0)
        fail("cannot start %s: %s", command->items[0], strerror(errno));
    if (child > 0)
        return child;
    prctl(PR_SET_PDEATHSIG, signals.orphan_signal);
    if (signals.has_own_group)
        setpgid(0, 0);
    redirect(STDIN_FILENO, files.input, O_RDONLY);
    redirect(STDOUT_FILENO, files.output, O_WRONLY | O_CREAT | O_TRUNC);
    redirect(STDERR_FILENO, files.errors, O_WRONLY | O_CREAT | O_TRUNC);
    if (files.input_descriptor)
        dup2(files.input_descriptor, STDIN_FILENO);
    if (files.output_descriptor)
        dup2(files.output_descriptor, STDOUT_FILENO);
    if (files.errors_descriptor)
        dup2(files.errors_descriptor, STDERR_FILENO);
    execute(command, signals.blocks_warnings);
}

int process_private_descriptor(int descriptor) {
    int moved = descriptor < 0 ? -1 : fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (moved < 0)
        fail("cannot make a pipe or a socket for the launcher: %s", strerror(errno));
    close(descriptor);
    return moved;
}

bool process_fork_daemon(int kept) {
    pid_t child = fork();
    if (child > 0) {
        waitpid(child, NULL, 0);
        errno = 0;
    }
    if (child != 0)
        return false;
    setsid();
    process_mask_warnings(SIG_BLOCK);
    for (int descriptor = 0; descriptor < kept; descriptor++)
        close(descriptor);
    closefrom(kept + 1);
    if (fork() != 0)
        _exit(EXIT_SUCCESS);
    return true;
}

void process_allow_descriptors(size_t count) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= count)
        return;
    limit.rlim_cur = count < limit.rlim_max ? count : limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

bool process_poll(pid_t child, int *status) {
    int outcome;
    pid_t ended = waitpid(child, &outcome, WNOHANG);
    if (ended < 0)
        fail("lost track of process %d: %s", (int)child, strerror(errno));
    if (ended == 0)
        return false;
    *status = WIFEXITED(outcome) ? WEXITSTATUS(outcome) : 128 + WTERMSIG(outcome);
    return true;
}

int process_wait(pid_t child) {
    for (;;) {
        int status;
        bool ended = process_poll(child, &status);
        // Ctrl-C ends the child too; that must not pass for a failure of its own.
        int signal_number = cleanup_await_signal(ended ? 0 : 60, NULL);
        if (signal_number != 0 && signal_number != SIGCHLD)
            cleanup_die_of(signal_number);
        if (ended)
            return status;
    }
}

int process_run(const struct words *command, struct redirection files) {
    return process_wait(process_start(command, files));
}

char *process_capture(struct words *command, bool with_errors, int *status) {
    // A file in memory leaves nothing behind if this process is killed.
    int file = memfd_create("captured", MFD_CLOEXEC);
    if (file < 0)
        fail("cannot make a file for the output of %s: %s", *command->items, strerror(errno));
    char *path = text_format("/proc/self/fd/%d", file);
    *status =
        process_run(command, (struct redirection){.input = "/dev/null",
                                                  .output = path,
                                                  .errors = with_errors ? path : "/dev/null"});
    char *text = text_must_read(path, NULL);
    close(file);
    words_free(command);
    free(path);
    return text;
}
