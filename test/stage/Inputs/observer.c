// Prints all that a program can see of how it was loaded. Each argument is a library to open.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

const char *first(void), *second(void), *roomy(void);

static int print_module(struct dl_phdr_info *module, size_t size, void *unused) {
    if (strstr(module->dlpi_name, "shared files") || strstr(module->dlpi_name, "./"))
        printf("module %s\n", module->dlpi_name);
    return 0;
}

static void print_origin(void *handle) {
    char origin[PATH_MAX];
    dlinfo(handle, RTLD_DI_ORIGIN, origin);
    printf("origin %s\n", origin);
}

static void try_library(const char *name) {
    static void *previous;
    void *handle = dlopen(name, RTLD_NOW);
    const char *(*plugin)(void) = handle ? dlsym(handle, "plugin") : NULL;
    if (!plugin) {
        printf("error %s\n", dlerror());
        return;
    }
    Dl_info info;
    dladdr(plugin, &info);
    printf("%s: %s from %s, %s\n", name, plugin(), info.dli_fname,
           handle == previous ? "as before" : "new");
    print_origin(handle);
    previous = handle;
}

static void *open_and_close(void *name) {
    for (int i = 0; i < 50; i++) {
        void *handle = dlopen(name, RTLD_NOW);
        if (!handle || dlclose(handle) != 0)
            abort();
    }
    return NULL;
}

static void use_threads_and_children(char *name) {
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, open_and_close, name);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    if (fork() == 0)
        _exit(open_and_close(name) != NULL);
    int status;
    while (wait(&status) > 0)
        printf("child %d\n", status);
}

int main(int argc, char **argv) {
    char path[PATH_MAX] = "";
    struct stat named, opened;
    readlink("/proc/self/exe", path, sizeof path - 1);
    stat(path, &named);
    fstat(open("/proc/self/exe", O_RDONLY), &opened);
    printf("%s is %s, or %s; same file %d; descriptor %d\n", argv[0], path,
           realpath("/proc/self/exe", NULL),
           named.st_ino == opened.st_ino && named.st_dev == opened.st_dev, dup(0));
    printf("%s\n%s\n%s\n", first(), second(), roomy());
    print_origin(dlopen(NULL, RTLD_NOW));
    if (argc > 1)
        use_threads_and_children(argv[1]);
    for (int i = 1; i < argc; i++)
        try_library(argv[i]);
    dl_iterate_phdr(print_module, NULL);

    char line[PATH_MAX];
    for (FILE *maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof line, maps);)
        if (strstr(line, " r-xp ") && strstr(line, "shared files"))
            fprintf(stderr, "%s %s", strstr(line, "/resil-stage-") ? "copy" : "original",
                    strrchr(line, '/') + 1);
}
