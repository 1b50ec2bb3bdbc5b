#include "checkpoint/wakeup.h"

#include "base/thread.h"
#include "resil_abi.h"

#include <limits.h>
#include <math.h>
#include <stdatomic.h>
#include <time.h>

// Loops that are plain code count down from LONG_MAX, and stay above it.
static const long raised_floor = LONG_MAX / 2;

volatile long resil_countdown_floor;

static struct thread timer;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t is_earlier = PTHREAD_COND_INITIALIZER;
static double expiry = HUGE_VAL, end_of_sleep;
static bool is_set;
static atomic_bool has_expired;

static void set_floor(long value) {
    __atomic_store_n(&resil_countdown_floor, value, __ATOMIC_SEQ_CST);
}

static void expire_if_due(void) {
    if (context_now() < expiry)
        return;
    expiry = HUGE_VAL;
    has_expired = true;
    set_floor(raised_floor);
}

static void keep_time(void *unused) {
    (void)unused;
    enum { LONGEST_SLEEP_SECONDS = 3600 };
    pthread_mutex_lock(&lock);
    for (;;) {
        expire_if_due();
        end_of_sleep = fmin(expiry, context_now() + LONGEST_SLEEP_SECONDS);
        struct timespec until = {(time_t)end_of_sleep, (long)(1e9 * fmod(end_of_sleep, 1))};
        pthread_cond_clockwait(&is_earlier, &lock, CLOCK_MONOTONIC, &until);
    }
}

void wakeup_set(double time) {
    if (!timer.is_running)
        thread_start(&timer, keep_time, NULL);
    pthread_mutex_lock(&lock);
    is_set = true;
    has_expired = false;
    expiry = time;
    expire_if_due();
    if (expiry < end_of_sleep)
        pthread_cond_signal(&is_earlier);
    pthread_mutex_unlock(&lock);
}

// A repair calls this between two heads, where the floor must not fall for a team.
void wakeup_cancel(void) {
    pthread_mutex_lock(&lock);
    is_set = has_expired = false;
    expiry = HUGE_VAL;
    pthread_mutex_unlock(&lock);
}

bool wakeup_has_expired(void) {
    return has_expired;
}

void wakeup_prepare_heads(bool is_team) {
    set_floor(0);
    if (has_expired || (is_team && is_set))
        set_floor(raised_floor);
}
