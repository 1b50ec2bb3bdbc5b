#include <stdio.h>

// Resident memory that no file stands behind.
static inline long anonymous_kilobytes(void) {
    char line[128];
    long kilobytes = -1;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        sscanf(line, "RssAnon: %ld", &kilobytes);
    fclose(status);
    return kilobytes;
}
