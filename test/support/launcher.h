// For tests that must tell a replacement from the process whose rank it has.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The launcher's number for this process. On a replacement, getenv would give the rank.
static inline int own_process(void) {
    const char start[] = "OMPI_COMM_WORLD_RANK=";
    char **entry = __environ;
    while (strncmp(*entry, start, sizeof start - 1) != 0)
        entry++;
    return (int)strtol(*entry + sizeof start - 1, NULL, 10);
}
