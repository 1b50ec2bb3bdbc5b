#include "supervisor/reaper.h"

#include "base/clock.h"
#include "common/fail.h"
#include "common/process.h"
#include "common/text.h"
#include "options/record.h"
#include "supervisor/launcher.h"
#include "supervisor/node_memory.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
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

// /proc shows the variables where the kernel has put them, whatever unsetenv does.
void reaper_exempt_self(void) {
    char *record = getenv(RECORD_VARIABLE);
    if (record)
        *record = '\0';
}

static _Noreturn void reap(int lifeline, const char *record, double grace) {
    // So that it is not killed by name along with `resil run`.
    prctl(PR_SET_NAME, "job-reaper");
    ssize_t heard;
    while ((heard = read(lifeline, &(char){0}, 1)) < 0 && errno == EINTR)
        continue;
    char *mark = text_format(RECORD_VARIABLE "=%s", record);
    double deadline = clock_now() + grace;
    while (heard <= 0 && reaper_signal_marked(mark, clock_now() < deadline ? 0 : SIGKILL))
        poll(NULL, 0, POLL_MILLISECONDS);
    // In case the sentinel of this host has been killed.
    node_memory_remove();
    _exit(EXIT_SUCCESS);
}

// It is no child of `resil run`, so a kill of that with all its children spares it.
int reaper_start(const char *record, enum launcher_kind launcher) {
    int ends[2] = {-1, -1}, adopts_orphans = 0;
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
    int own = process_private_descriptor(ends[0]), other = process_private_descriptor(ends[1]);
    prctl(PR_GET_CHILD_SUBREAPER, &adopts_orphans);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    if (process_fork_daemon(other))
        reap(other, record, launcher_is_client(launcher) ? srun_grace_seconds : grace_seconds);
    if (errno)
        fail("cannot start a process: %s; raise `ulimit -u`", strerror(errno));
    prctl(PR_SET_CHILD_SUBREAPER, adopts_orphans);
    close(other);
    return own;
}

void reaper_dismiss(int lifeline) {
    enum { PATIENCE_MILLISECONDS = 1000 };
    if (send(lifeline, "", 1, MSG_NOSIGNAL) == 1)
        poll(&(struct pollfd){.fd = lifeline, .events = POLLIN}, 1, PATIENCE_MILLISECONDS);
    close(lifeline);
}
