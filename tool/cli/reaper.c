#include "cli/reaper.h"

#include "common/clock.h"
#include "common/fail.h"
#include "common/process.h"
#include "common/text.h"
#include "options/record.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 50 };

// For the launcher to end the job by itself, on all hosts, and to remove its files. Killed
// outright, srun would leave its step running.
static const double grace_seconds = 1.5, srun_grace_seconds = 10;

static bool has_mark(const char *process, const char *mark) {
    size_t size = 0;
    char *path = text_format("/proc/%s/environ", process), *entries = text_read_file(path, &size);
    bool has = entries && memmem(entries, size, mark, strlen(mark) + 1);
    free(entries);
    free(path);
    return has;
}

bool reaper_signal_marked(const char *mark, int signal_number) {
    DIR *processes = opendir("/proc");
    if (!processes)
        return false;
    bool found = false;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (process > 0 && has_mark(entry->d_name, mark))
            found |= kill(process, signal_number) == 0;
    }
    closedir(processes);
    return found;
}

static _Noreturn void reap(int lifeline, const char *record, double grace) {
    process_detach(lifeline);
    // So that it is not killed by name along with `resil run`.
    prctl(PR_SET_NAME, "job-reaper");
    while (read(lifeline, &(char){0}, 1) < 0 && errno == EINTR)
        continue;
    char *mark = text_format(RECORD_VARIABLE "=%s", record);
    double deadline = clock_now() + grace;
    while (reaper_signal_marked(mark, clock_now() < deadline ? 0 : SIGKILL))
        poll(NULL, 0, POLL_MILLISECONDS);
    _exit(EXIT_SUCCESS);
}

// The other end of the pipe stays open for as long as this process lives.
pid_t reaper_start(const char *record, enum launcher_kind launcher) {
    int ends[2] = {-1, -1};
    int lifeline = process_private_descriptor(pipe2(ends, O_CLOEXEC) == 0 ? ends[0] : -1);
    process_private_descriptor(ends[1]);
    pid_t reaper = fork();
    if (reaper < 0)
        fail("cannot start a process: %s; raise `ulimit -u`", strerror(errno));
    if (reaper == 0)
        reap(lifeline, record, launcher == LAUNCHER_SLURM ? srun_grace_seconds : grace_seconds);
    close(lifeline);
    return reaper;
}

void reaper_dismiss(pid_t reaper) {
    kill(reaper, SIGKILL);
    waitpid(reaper, NULL, 0);
}
