// Links, renames, modes, times and whole trees are taken back.
// RUN: all-levels %t %s
#include "Inputs/ranks.h"

#include <ftw.h>
#include <sys/time.h>

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void publish_version(int step) {
    char version[32];
    snprintf(version, sizeof version, "version%d", step);
    put("draft", "w", step);
    MUST(rename("draft", "current") == 0 && link("current", version) == 0);
    unlink("newest");
    MUST(symlink(version, "newest") == 0);
}

static void replace_tree(int step) {
    SHOW(sum_of("old/inner/leaf"));
    nftw("old", remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    rename("tree", "old");
    MUST(mkdir("tree", 0750) == 0 && mkdirat(AT_FDCWD, "tree/inner", 0700) == 0);
    put("tree/inner/leaf", "w", step);
}

int main(void) {
    start_in_own_directory();
    put("left", "w", 1);
    put("right", "w", 2);
    put("stamped", "w", 3);
    MUST(utimes("stamped", (struct timeval[]){{10, 0}, {10, 0}}) == 0);
    FILE *travelling = fopen("travelling", "w");

#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        SHOW(sum_of("newest"));
        publish_version(step);
        replace_tree(step);
        MUST(renameat2(AT_FDCWD, "left", AT_FDCWD, "right", RENAME_EXCHANGE) == 0);
        put("left", "a", step);
        if (step == 5 || step == 9)
            MUST(rename(step == 5 ? "travelling" : "midway", step == 5 ? "midway" : "there") == 0);
        fprintf(travelling, "%d\n", step);
        if (step == 10)
            MUST(truncate("version1", 1) == 0 && unlinkat(AT_FDCWD, "version2", 0) == 0);
        SHOW(size_of("version1") + size_of("version2"));

        struct stat status;
        MUST(stat("stamped", &status) == 0);
        SHOW(status.st_mode);
        SHOW(status.st_mtime);
        struct timeval later = {status.st_mtime + 1, 0};
        MUST(chmod("stamped", 0600 + step) == 0);
        MUST(utimes("stamped", (struct timeval[]){later, later}) == 0);
        meet();
    }
    MPI_Finalize();
}
