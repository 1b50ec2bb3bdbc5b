// What children write is taken back, and their pipes and exit statuses outlive a recovery.
// RUN: all-levels %t %s
#include "Inputs/ranks.h"

#include <spawn.h>
#include <sys/wait.h>

static int status_of(pid_t child) {
    int status = 0;
    return waitpid(child, &status, 0) == child ? WEXITSTATUS(status) : -1;
}

static pid_t start_writer(int step) {
    pid_t child = fork();
    if (child == 0) {
        dprintf(open("forked", O_WRONLY | O_CREAT | O_APPEND, 0644), "%d\n", step);
        _exit(step);
    }
    return child;
}

int main(void) {
    start_in_own_directory();
    MUST(system("echo 1 >>set-up") == 0);
    FILE *source = popen("seq 7 3 400", "r"), *sink = popen("sort -rn >sorted", "w");
    pid_t writer = start_writer(50);

#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        int number = 0;
        MUST(fscanf(source, "%d", &number) == 1);
        fprintf(sink, "%d\n", number * step);
        if (step % 3 == 0)
            fflush(sink);
        SHOW(status_of(writer));
        writer = start_writer(step);
        MUST(system("echo 1 >>shell") == 0);
        if (step == 9) {
            pid_t mover = 0;
            char *words[] = {"mv", "shell", "moved", NULL};
            MUST(posix_spawnp(&mover, "mv", NULL, NULL, words, environ) == 0);
            SHOW(status_of(mover));
        }
        meet();
    }
    SHOW(status_of(writer));
    SHOW(sum_of_rest(source));
    SHOW(pclose(source));
    SHOW(pclose(sink));
    MPI_Finalize();
}
