#include "files/mute.h"

#include "base/context.h"
#include "base/report.h"
#include "cxx/streams.h"
#include "files/copy.h"
#include "files/descriptors.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int sink = -1; // while muted

static bool is_standard(FILE *stream) {
    const struct opening *opening = descriptors_find(stream->_fileno);
    return opening && opening->kind == OPENING_STANDARD;
}

void mute_flush(void) {
    if (is_standard(stdout)) {
        // The unwinding may have destroyed a buffer that the program has given to cout.
        if (sink < 0)
            streams_flush();
        fflush(stdout);
    }
    if (is_standard(stderr))
        fflush(stderr);
}

int mute_target(int origin) {
    return sink >= 0 && origin != STDIN_FILENO ? sink : descriptors_launcher(origin);
}

static void redirect(void) {
    EACH_DESCRIPTOR(fd, opening)
        if (opening->kind == OPENING_STANDARD && opening->origin != STDIN_FILENO)
            NEXT(dup3)(mute_target(opening->origin), fd, fcntl(fd, F_GETFD) ? O_CLOEXEC : 0);
}

void mute_begin(void) {
    IN_RUNTIME;
    mute_flush();
    if (sink >= 0)
        return;
    // The C library chooses the buffering at the first write, by what the descriptor is then.
    if (!__fbufsize(stdout) && isatty(STDOUT_FILENO))
        setvbuf(stdout, NULL, _IOLBF, 0);
    sink = memfd_create("resil-muted", MFD_CLOEXEC);
    fcntl(sink, F_SETFL, O_APPEND);
    redirect();
}

void mute_end(void) {
    IN_RUNTIME;
    mute_flush();
    if (sink < 0)
        return;
    close(sink);
    sink = -1;
    redirect();
}

void mute_show_last_words(void) {
    enum { MOST_LINES = 10 };
    char text[2048];
    off_t size = sink < 0 ? 0 : lseek(sink, 0, SEEK_END), room = sizeof text - 1;
    ssize_t length = copy_from_file((struct file_place){sink, size > room ? size - room : 0}, text,
                                    (size_t)room);
    if (length <= 0)
        return;
    length -= text[length - 1] == '\n';
    text[length] = '\0';
    const char *start = text + length;
    for (int lines = 0; start > text && (start[-1] != '\n' || ++lines < MOST_LINES);)
        start--;
    report_say("when set-up ran again, the last that the program printed was:\n%s", start);
}
