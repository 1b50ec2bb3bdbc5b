// Preloaded, it puts the wall clock a day ahead.
#include <dlfcn.h>
#include <sys/time.h>
#include <time.h>

enum { DAY = 86400 };

int clock_gettime(clockid_t id, struct timespec *now) {
    int (*real)(clockid_t, struct timespec *) = dlsym(RTLD_NEXT, "clock_gettime");
    int result = real(id, now);
    now->tv_sec += id == CLOCK_REALTIME ? DAY : 0;
    return result;
}

int gettimeofday(struct timeval *now, void *zone) {
    int (*real)(struct timeval *, void *) = dlsym(RTLD_NEXT, "gettimeofday");
    int result = real(now, zone);
    now->tv_sec += DAY;
    return result;
}
