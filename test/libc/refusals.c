// A call that a recovery cannot undo ends the job when it is made, with one message.
// RUN: %gcc -shared -fPIC -Wl,-z,now,-z,relro -fno-plt %S/Inputs/refusals-plugin.c -o %t-plugin.so
// RUN: resilcc -O1 -D_GNU_SOURCE %s -o %t
// RUN: mpicc -O1 -D_GNU_SOURCE %s -o %t.plain

// RUN: not resil run -n 2 --spares 1 %t loop 2>&1 | FileCheck %s --implicit-check-not=calls --implicit-check-not=result
// RUN: rm -rf %t.dir
// RUN: not resil run -n 2 --dir %t.dir %t early 2>&1 | FileCheck %s --implicit-check-not=calls --implicit-check-not=result
// CHECK: resil: count_events in refusals.c.tmp calls eventfd, which keeps events in the kernel,
// CHECK-SAME: --trust eventfd if no result depends on it

// RUN: not resil run -n 2 --spares 1 %t plugin %t-plugin.so 2>&1 | FileCheck %s --check-prefix=PLUGIN
// PLUGIN: resil: watch_events in [[NAME:.*-plugin.so]] calls epoll_create1,
// PLUGIN-SAME: --trust epoll_create1 or --trust [[NAME]]

// RUN: resil run -n 2 --spares 1 --trust eventfd,eventfd_read %t loop | FileCheck %s --check-prefix=PASSES
// RUN: resil run -n 2 --spares 1 --trust refusals.c.tmp-plugin %t plugin %t-plugin.so | FileCheck %s --check-prefix=PASSES
// RUN: resil run -n 2 %t loop | FileCheck %s --check-prefix=PASSES
// PASSES-COUNT-2: result

// Ordinary calls pass, and so does a refused one in a child or after the job's end.
// RUN: same-result -n 2 --every 4 --kill 1@9 %t.plain %t ordinary
#include "../support/coupling.h"

#include <assert.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <pwd.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noinline)) static int count_events(void) {
    eventfd_t count = 0;
    int fd = eventfd(7, 0);
    eventfd_read(fd, &count);
    close(fd);
    return (int)count;
}

static int call_plugin(const char *path) {
    int (*watch_events)(void) = (int (*)(void))dlsym(dlopen(path, RTLD_NOW), "watch_events");
    return watch_events();
}

static void count_at_exit(void) {
    if (count_events() != 7)
        abort();
}

static int be_ordinary(void) {
    void *frames[4];
    cpu_set_t cores;
    assert(backtrace(frames, 4) > 0 && sbrk(0) && !isatty(-1));
    assert(sched_getaffinity(0, sizeof cores, &cores) == 0 && getpwuid(0));
    assert(close(socket(AF_UNIX, SOCK_DGRAM, 0)) == 0);
    int status = 0;
    pid_t child = fork();
    if (!child)
        _exit(count_events());
    waitpid(child, &status, 0);
    return WEXITSTATUS(status);
}

int main(int argc, char **argv) {
    const char *mode = argv[1];
    // Only one process, so that the others wait for it in MPI_Init.
    if (strcmp(mode, "early") == 0 && strcmp(getenv("OMPI_COMM_WORLD_RANK"), "1") == 0)
        count_events();
    MPI_Init(&argc, &argv);
    double value = 0;
    if (strcmp(mode, "plugin") == 0)
        value += call_plugin(argv[2]);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        if (step == 5 && strcmp(mode, "loop") == 0)
            value += count_events();
        if (step % 6 == 5 && strcmp(mode, "ordinary") == 0)
            value += be_ordinary();
        value = couple(value);
    }
    if (strcmp(mode, "ordinary") == 0 && atexit(count_at_exit) != 0)
        return 1;
    return finish(value);
}
