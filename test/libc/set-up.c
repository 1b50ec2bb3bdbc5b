// A replayed set-up sees the files as the first one did, and changes none.
// RUN: rm -rf %t.inputs && mkdir -p %t.inputs/zero/stale && cd %t.inputs
// RUN: seq 300000 >zero/large && seq 9 >zero/small && seq 3 >zero/stale/file && cp -a zero one
// RUN: all-levels --inputs %t.inputs %t %s
#include "Inputs/ranks.h"

#include <dirent.h>
#include <glob.h>

// A replay that gets another value makes another MPI call.
static void steer_by(long value) {
    int tag = labs(value) % 30011;
    MPI_Sendrecv_replace(&value, 1, MPI_LONG, 1 - rank, tag, 1 - rank, tag, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
}

static long count_entries(void) {
    long count = 0;
    DIR *directory = opendir(".");
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

static long count_results(void) {
    glob_t found;
    long count = glob("result*", 0, NULL, &found) ? 0 : found.gl_pathc;
    globfree(&found);
    return count;
}

int main(void) {
    start_in_own_directory();
    MUST(size_of("result") == -1);
    steer_by(count_entries());
    steer_by(count_results());
    steer_by(size_of("small"));
    steer_by(sum_of("small"));
    steer_by(sum_of("large"));

    put("scratch", "w", 41);
    put("scratch", "a", 1);
    MUST(sum_of("scratch") == 42 && remove("scratch") == 0 && sum_of("scratch") == -1);
    MUST(unlinkat(AT_FDCWD, "stale/file", 0) == 0 && rmdir("stale") == 0);
    MUST(mkdir("stale", 0700) == 0 && symlink("small", "link") == 0);
    put("launches", "a", 1);

#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        put("result", "a", step);
        put("stale/file", "a", step);
        put("small", "w", step);
        if (step == 2)
            put("large", "r+", 77777);
        if (step == 6)
            MUST(remove("large") == 0);
        meet();
    }
    SHOW(count_entries());
    MPI_Finalize();
}
