#include "recover/mute.h"

#include "cxx/streams.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <unistd.h>

static bool muted;
static int real[STDERR_FILENO + 1];

void mute_flush(void) {
    // The unwinding may have destroyed a buffer that the program has given to cout.
    if (!muted)
        streams_flush();
    fflush(stdout);
    fflush(stderr);
}

void mute_begin(void) {
    mute_flush();
    if (muted)
        return;
    muted = true;
    // The C library chooses the buffering at the first write, by what the descriptor is then.
    if (!__fbufsize(stdout) && isatty(STDOUT_FILENO))
        setvbuf(stdout, NULL, _IOLBF, 0);
    int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        real[fd] = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        dup2(null, fd);
    }
    close(null);
}

void mute_end(void) {
    mute_flush();
    if (!muted)
        return;
    muted = false;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        dup2(real[fd], fd);
        close(real[fd]);
    }
}
