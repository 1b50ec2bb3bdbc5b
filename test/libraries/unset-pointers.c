// A pointer that nothing has set holds, in the first processes only, the address of one of the C
// library's blocks. A spare has something else there.
// RUN: all-levels %t %s
#include "../libc/Inputs/ranks.h"

#include <regex.h>

extern char **environ;

// Resil does not see this reading, so it stands for the chance contents of a stack.
static int is_first_holder_of_rank(void) {
    char own[40];
    snprintf(own, sizeof own, "OMPI_COMM_WORLD_RANK=%d", rank);
    for (char **entry = environ; *entry; entry++)
        if (strcmp(*entry, own) == 0)
            return 1;
    return 0;
}

int main(void) {
    start();
    regex_t pattern;
    MUST(regcomp(&pattern, "a", 0) == 0);
    void *rows[STEPS];
    memcpy(&rows[STEPS - 1], &pattern, is_first_holder_of_rank() ? sizeof *rows : 0);
    memset(&pattern, 0, sizeof pattern);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        rows[step] = &rows[step / 2];
        SHOW((void **)rows[step / 2] - rows);
        meet();
    }
    return MPI_Finalize();
}
