#include "base/context.h"

#include "base/map.h"
#include "base/report.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <time.h>
#include <unistd.h>

FAST_THREAD_LOCAL struct context context;

void *context_next_symbol(const char *name, void **cache) {
    IN_RUNTIME;
    *cache = dlsym(RTLD_NEXT, name);
    if (!*cache)
        report_fatal("%s is in no library after libresil; link -lresil first", name);
    return *cache;
}

bool context_in_openmp(void) {
    return context_has_openmp() && omp_get_level() > 0;
}

double context_now(void) {
    struct timespec now;
    NEXT(clock_gettime)(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

uint64_t context_node(void) {
    IN_RUNTIME;
    char host[HOST_NAME_MAX + 1] = "", boot[64] = "";
    gethostname(host, sizeof host - 1);
    int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    bool has_boot = fd >= 0 && read(fd, boot, sizeof boot - 1) > 0;
    if (fd >= 0)
        close(fd);
    return hash_mix(hash_text(host), has_boot ? hash_text(boot) : 0);
}
