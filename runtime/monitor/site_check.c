#include "monitor/site_check.h"

#include "base/context.h"
#include "monitor/sensors.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// It gets a process group of its own, so that all that it starts can be killed.
static int spawn(const char *command, int output, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    char *words[] = {"sh", "-c", (char *)command, NULL};
    int error = posix_spawn(child, "/bin/sh", &actions, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

// Returns its status, or -1.
static int await_status(pid_t child, double seconds, struct thread *thread,
                        struct problem *problem) {
    double start = context_now();
    int status;
    pid_t ended;
    while (!(ended = waitpid(child, &status, WNOHANG))) {
        double waited = context_now() - start;
        if (waited > seconds)
            problem_set(problem, "it has not ended after %.0f s", seconds);
        if (problem_found(problem) || thread_await_stop(thread, 0.005 + waited / 4)) {
            kill(-child, SIGKILL);
            waitpid(child, NULL, 0);
            return -1;
        }
    }
    if (ended < 0)
        problem_set(problem, "the program has taken its status, with wait() or by SIGCHLD");
    else if (!WIFEXITED(status))
        problem_set(problem, "it died of signal %d", WTERMSIG(status));
    else if (WEXITSTATUS(status) > HEALTH_ALARM)
        problem_set(problem, "its status is %d, where 0, 1 or 2 is expected", WEXITSTATUS(status));
    return problem_found(problem) ? -1 : WEXITSTATUS(status);
}

void site_check(const char *command, double seconds, struct thread *thread, struct reading *reading,
                struct problem *problem) {
    pid_t child;
    int output = memfd_create("resil", MFD_CLOEXEC);
    int error = output < 0 ? errno : spawn(command, output, &child);
    if (error)
        problem_set(problem, "it cannot be started: %s", strerror(error));
    int status = error ? -1 : await_status(child, seconds, thread, problem);
    char line[REASON_SIZE] = "";
    if (status > 0 && pread(output, line, sizeof line - 1, 0) > 0)
        line[strcspn(line, "\r\n")] = '\0';
    if (status > 0)
        reading_worsen(reading, (enum health)status, "%s",
                       *line ? line : "--health-command says so");
    if (output >= 0)
        close(output);
}
