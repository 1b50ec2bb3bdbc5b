// What the kernel holds for the program comes back, and each exit handler runs once, in order.
// RUN: %levels %t %s "-D_GNU_SOURCE -D_FILE_OFFSET_BITS=64"
//
// A failure after the loop takes the survivor back through set-up.
// RUN: cd %t && rm -f late.events && timeout 60 resil run -n 2 --spares 1 --every 4 --recovery global \
// RUN:   --kill-at 1@finalize --events late.events ./gcc-O2 | sort > late.out
// RUN: sort gcc-O2.plain.out | diff - late.out
// RUN: grep -q '"event":"recovery","[^}]*"iteration":12,"role":"replacement"' late.events
#include "Inputs/trace.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t total;
static timer_t timers[2];

static void add_one(int number) {
    total += number > 0;
}

static void add_ten(int number) {
    total += 10 * (number > 0);
}

static void add_value(int number, siginfo_t *details, void *unused) {
    (void)number, (void)unused;
    total = 2 * total + details->si_value.sival_int;
}

static void set_blocked(int how, int number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    sigprocmask(how, &set, NULL);
}

static void use_signals(int step) {
    static char *own_stack;
    struct sigaction action;
    sigset_t mask;
    stack_t stack;
    sigaction(SIGWINCH, NULL, &action);
    sigprocmask(SIG_BLOCK, NULL, &mask);
    sigaltstack(NULL, &stack);
    see(step, " %d %d %d %d %d", total, action.sa_handler == SIG_IGN, sigismember(&mask, SIGRTMIN),
        sigismember(&mask, SIGURG), own_stack && stack.ss_sp == own_stack);
    sigaction(SIGTTIN, NULL, &action);
    see(step, " %d", action.sa_handler == SIG_IGN);
    if (step == KEPT) {
        signal(SIGUSR2, add_one);
        sigaction(SIGRTMIN, &(struct sigaction){.sa_sigaction = add_value, .sa_flags = SA_SIGINFO},
                  NULL);
        set_blocked(SIG_BLOCK, SIGRTMIN);
        own_stack = malloc(1 << 16);
        sigaltstack(&(stack_t){.ss_sp = own_stack, .ss_size = 1 << 16}, NULL);
    } else if (step == UNDONE) {
        signal(SIGUSR2, add_ten);
        signal(SIGWINCH, SIG_IGN);
        set_blocked(SIG_BLOCK, SIGURG);
    }
    if (step >= KEPT) {
        raise(SIGUSR2);
        pthread_sigqueue(pthread_self(), SIGRTMIN, (union sigval){.sival_int = step});
    }
    if (step == STEPS - 2)
        set_blocked(SIG_UNBLOCK, SIGRTMIN);
}

// To the nearest thousand seconds.
static long rounded(time_t seconds) {
    return (seconds + 500) / 1000;
}

static void use_timers(int step) {
    struct itimerval interval;
    getitimer(ITIMER_REAL, &interval);
    see(step, " %ld", rounded(interval.it_value.tv_sec));
    getitimer(ITIMER_VIRTUAL, &interval);
    see(step, " %ld", rounded(interval.it_interval.tv_sec));
    struct itimerspec left = {0};
    if (step > KEPT)
        see(step, " %d", timer_gettime(timers[step > UNDONE], &left));
    see(step, " %ld", rounded(left.it_value.tv_sec));
    if (step == KEPT) {
        alarm(3000);
        timer_create(CLOCK_MONOTONIC, NULL, &timers[0]);
        clock_gettime(CLOCK_MONOTONIC, &left.it_value);
        left.it_value.tv_sec += 5000;
        timer_settime(timers[0], TIMER_ABSTIME, &left, NULL);
    } else if (step == UNDONE) {
        setitimer(ITIMER_VIRTUAL, &(struct itimerval){{2000, 0}, {2000, 0}}, NULL);
        timer_create(CLOCK_REALTIME, NULL, &timers[1]);
        timer_settime(timers[1], 0, &(struct itimerspec){.it_value = {7000, 0}}, NULL);
        timer_delete(timers[0]);
    }
}

static void use_limits(int step) {
    struct rlimit queues, locks;
    getrlimit(RLIMIT_MSGQUEUE, &queues);
    getrlimit(RLIMIT_LOCKS, &locks);
    see(step, " %o %d %d", umask(step), queues.rlim_cur == 0, locks.rlim_cur == 0);
    queues.rlim_cur = locks.rlim_cur = 0;
    if (step == KEPT)
        setrlimit(RLIMIT_MSGQUEUE, &queues);
    else if (step == UNDONE)
        prlimit(0, RLIMIT_LOCKS, &locks, NULL);
}

// A call that ends a function returns straight to the runtime's guard.
static void meet(int step) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (step == KEPT)
        signal(SIGTTIN, SIG_IGN);
}

static char farewell[256];

static void say_farewell(void) {
    printf("result %d at exit:%s\n", rank, farewell);
}

static void sign(int status, void *name) {
    size_t used = strlen(farewell);
    snprintf(farewell + used, sizeof farewell - used, " %s %d", (char *)name, status);
}

static void sign_plainly(void) {
    sign(0, "plain");
}

int main(void) {
    atexit(say_farewell);
    start();
    on_exit(sign, "set-up");
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        use_signals(step);
        use_timers(step);
        use_limits(step);
        if (step % 2)
            on_exit(sign, step == KEPT ? strdup("kept") : step == UNDONE ? "undone" : "other");
        if (step % 3 == 0)
            atexit(sign_plainly);
        meet(step);
    }
    finish();
}
