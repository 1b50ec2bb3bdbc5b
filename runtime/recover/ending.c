#include "recover/ending.h"

#include "base/context.h"
#include "base/report.h"
#include "options/record.h"
#include "recover/job.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static pid_t own_pid;

static void record(enum record_state state, int status) {
    const char *path = getenv(RECORD_VARIABLE);
    int fd = path ? open(path, O_WRONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    struct record_slot slot = {(unsigned char)state, (unsigned char)status};
    // A spare has no slot; it writes only when it ends the job, and then any slot will do.
    off_t place = job.rank == NO_RANK ? 0 : job.rank;
    if (pwrite(fd, &slot, sizeof slot, place * (off_t)sizeof slot) != sizeof slot)
        report_say("cannot write the job's record to %s", path);
    close(fd);
}

void ending_start(void) {
    own_pid = getpid();
    if (job.rank != NO_RANK)
        record(RECORD_STARTED, 0);
}

static void on_program_exit(int status, void *unused) {
    (void)unused;
    IN_RUNTIME;
    if (!job.started || getpid() != own_pid)
        return;
    if (job.finished) {
        record(RECORD_EXITED, status);
        return;
    }
    // Under ULFM the others would take this for a death, and go on.
    char message[128];
    snprintf(message, sizeof message, "rank %d exited with status %d before MPI_Finalize", job.rank,
             status);
    ending_abort(status & UCHAR_MAX ? status : 1, message);
}

void ending_watch_exit(void) {
    on_exit(on_program_exit, NULL);
}

static long launcher_number(const char *variable) {
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : 0;
}

// On each node, the first to create a file in the launcher's own directory speaks. Nodes other than
// the first wait, and are mostly ended before their turn.
static bool may_speak(void) {
    if (launcher_number("OMPI_COMM_WORLD_RANK") != launcher_number("OMPI_COMM_WORLD_LOCAL_RANK"))
        sleep(2);
    const char *directory = getenv("PMIX_SERVER_TMPDIR"), *name = getenv("PMIX_NAMESPACE");
    if (!directory || !name)
        return true;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/resil-ended-%s", directory, name);
    return mkdir(path, 0700) == 0 || errno != EEXIST;
}

void ending_abort(int status, const char *message) {
    IN_RUNTIME;
    if (may_speak()) {
        fflush(NULL);
        report_say("%s", message);
        report_text_event("fatal", message);
        record(RECORD_ABORTED, status);
    } else {
        sleep(5);
    }
    // MPI_Abort comes to the same call, after a banner that would bury the message.
    int (*pmix_abort)(int, const char *, void *, size_t) = dlsym(RTLD_DEFAULT, "PMIx_Abort");
    if (!job.finished && (!pmix_abort || pmix_abort(status, NULL, NULL, 0) != 0))
        PMPI_Abort(MPI_COMM_WORLD, status);
    _exit(status);
}

void ending_fail(const char *message) {
    ending_abort(1, message);
}
