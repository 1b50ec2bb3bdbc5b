// What the kernel reports and Resil cannot restore ends the job at the first checkpoint.
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir && resilcc -O1 -D_GNU_SOURCE %s -o %t

// RUN: not resil run -n 2 --spares 1 %t descriptor 2>&1 | FileCheck %s --check-prefixes=OPENED,ANY
// RUN: not resil run -n 2 --dir ck %t mapping 2>&1 | FileCheck %s --check-prefixes=MAPPED,ANY
// RUN: not resil run -n 2 --spares 1 %t child 2>&1 | FileCheck %s --check-prefixes=CHILD,ANY
// RUN: not resil run -n 2 --spares 1 %t removed 2>&1 | FileCheck %s --check-prefixes=REMOVED,ANY
// OPENED: data was opened by a way that Resil cannot follow
// MAPPED: data was mapped by a way that Resil cannot follow
// CHILD: a child process was started by a way that Resil cannot follow
// REMOVED: ranks 0 and 1 write to each other through a file
// ANY-NOT: {{^}}result

// RUN: resil run -n 2 --spares 1 --trust data %t descriptor | FileCheck %s --check-prefix=PASSES
// PASSES-COUNT-2: result
#include "../support/coupling.h"
#include "../support/raw_calls.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <string.h>
#include <sys/mman.h>

static int open_unseen(void) {
    return (int)raw_call(SYS_openat, AT_FDCWD, (long)"data", O_RDWR | O_CREAT, 0600);
}

static void map_unseen(void) {
    __typeof__(&mmap) map = (__typeof__(&mmap))dlsym(dlopen(LIBC_SO, RTLD_NOW), "mmap");
    int fd = open_unseen();
    map(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
}

static void share_removed_file(void) {
    open("data", O_RDWR | O_CREAT, 0600);
    MPI_Barrier(MPI_COMM_WORLD);
    unlink("data");
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    if (strcmp(argv[1], "descriptor") == 0)
        open_unseen();
    if (strcmp(argv[1], "mapping") == 0)
        map_unseen();
    if (strcmp(argv[1], "child") == 0 && raw_call(SYS_clone, SIGCHLD, 0, 0, 0) == 0)
        raw_call(SYS_exit_group, 0, 0, 0, 0);
    if (strcmp(argv[1], "removed") == 0)
        share_removed_file();
    double x = own_rank();
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        x = couple(x);
    return finish(x);
}
