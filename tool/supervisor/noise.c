#include "supervisor/noise.h"
#include "common/text.h"

#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

// Error 3 is ESRCH, and 75 to 77 are those of ULFM. Any other is a fault, and is shown.
static const char *const patterns[] = {
    "\\[*\\] Read -1, expected *, errno = 3\n",
    "\\[*\\] Wrote -1, expected *, errno = 3\n",
    "\\[*\\] mca_btl_tcp_frag_*v failed: Connection reset by peer (*)\n",
    "\\[*\\] mca_btl_tcp_frag_send: writev failed: Broken pipe (*)\n",
    "\\[*\\] OPAL ERROR: (null) in file runtime/ompi_mpi_finalize.c at line *\n",
    "\\[warn\\] Epoll * failed. *: Bad file descriptor\n",
    "Error in NBC_Start_round() (*)\n",
    "NBC_Progress: an error 7[5-7] was found during schedule * aborting the schedule\n",
};

static bool is_noise(const char *line, size_t size) {
    char text[512];
    if (size >= sizeof text)
        return false;
    snprintf(text, sizeof text, "%.*s", (int)size, line);
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        if (fnmatch(patterns[i], text, 0) == 0)
            return true;
    return false;
}

void noise_drop(struct bytes *lines) {
    static size_t empty_lines_due;
    size_t kept = 0;
    for (size_t at = 0, size; at < lines->size; at += size) {
        const char *line = lines->data + at, *end = memchr(line, '\n', lines->size - at);
        size = end ? (size_t)(end + 1 - line) : lines->size - at;
        if (*line == '\n' && empty_lines_due) {
            empty_lines_due--;
            continue;
        }
        if (is_noise(line, size)) {
            // This one is followed by an empty line, in a write of its own.
            empty_lines_due += text_starts_with(line, "NBC_Progress:");
            continue;
        }
        memmove(lines->data + kept, line, size);
        kept += size;
    }
    lines->size = kept;
}
