#include "job/output.h"

#include "base/context.h"
#include "files/mute.h"
#include "job/record.h"
#include "options/markers.h"
#include "store/tier.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

static int marker_fd = -1;
static char token[MARKER_TOKEN_SIZE + 1];

void output_start(void) {
    const char *given = getenv(MARKER_VARIABLE);
    if (!given || strlen(given) != MARKER_TOKEN_SIZE)
        return;
    // A script between mpirun and the program may have sent the output to a file.
    struct stat status;
    if (fstat(STDOUT_FILENO, &status) != 0 || S_ISREG(status.st_mode))
        return;
    memcpy(token, given, sizeof token);
    marker_fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

static void write_marker(struct marker marker) {
    IN_RUNTIME;
    mute_flush();
    if (marker_fd < 0)
        return;
    char text[MARKER_SIZE + 1];
    marker_format(text, token, marker);
    for (size_t done = 0; done < MARKER_SIZE;) {
        ssize_t written = write(marker_fd, text + done, MARKER_SIZE - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return;
    }
}

void output_mark_main_entry(void) {
    write_marker((struct marker){.kind = MARKER_START});
}

void output_mark(int rank, uint64_t epoch) {
    write_marker((struct marker){MARKER_MARK, (uint32_t)rank, epoch});
}

void output_mark_filed(int rank, uint64_t number) {
    write_marker((struct marker){MARKER_FILED, (uint32_t)rank, number});
}

void output_mark_loaded(int rank, uint64_t number) {
    write_marker((struct marker){MARKER_LOADED, (uint32_t)rank, number});
}

void output_free(void) {
    write_marker((struct marker){.kind = MARKER_FREE});
}

void output_resume(int rank, uint64_t epoch) {
    write_marker((struct marker){MARKER_RESUME, (uint32_t)rank, epoch});
}

static bool is_delivered(uint64_t number) {
    uint64_t undelivered = RECORD_GET(output_undelivered);
    return undelivered == 0 || number < undelivered;
}

bool output_await_delivery(struct tier *tier) {
    enum { PATIENCE_SECONDS = 5 };
    uint64_t number = tier->request.header.number;
    if (is_delivered(number))
        return true;
    RECORD_SET(output_awaited, number);
    double start = context_now(), deadline = HUGE_VAL;
    while (!is_delivered(number)) {
        double now = context_now(), pause = fmin(0.25, 2e-4 + (now - start) / 8);
        if (now > deadline)
            return problem_set(&tier->problem, "what the program printed before it still waits for "
                                               "the reader of standard output");
        if (deadline != HUGE_VAL)
            thread_sleep(pause);
        else if (thread_await_stop(&tier->thread, pause))
            deadline = context_now() + PATIENCE_SECONDS;
    }
    return true;
}
