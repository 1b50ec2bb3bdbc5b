#include "supervisor/noise.h"

#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

// Error 3 is ESRCH. Any other error of these calls is a fault of the machine, and is shown.
static const char *const patterns[] = {
    "\\[*\\] Read -1, expected *, errno = 3\n",
    "\\[*\\] Wrote -1, expected *, errno = 3\n",
    "\\[*\\] mca_btl_tcp_frag_*v failed: Connection reset by peer (*)\n",
    "\\[*\\] mca_btl_tcp_frag_send: writev failed: Broken pipe (*)\n",
};

static bool is_noise(const char *line, size_t size) {
    char text[512];
    if (*line != '[' || size >= sizeof text)
        return false;
    snprintf(text, sizeof text, "%.*s", (int)size, line);
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        if (fnmatch(patterns[i], text, 0) == 0)
            return true;
    return false;
}

void noise_drop(struct bytes *lines) {
    size_t kept = 0;
    for (size_t at = 0, size; at < lines->size; at += size) {
        const char *line = lines->data + at, *end = memchr(line, '\n', lines->size - at);
        size = end ? (size_t)(end + 1 - line) : lines->size - at;
        if (is_noise(line, size))
            continue;
        memmove(lines->data + kept, line, size);
        kept += size;
    }
    lines->size = kept;
}
