// A resumed job's clocks leave out the time between its launches. A wait that ran out must still
// find its deadline passed.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: mpicxx -O2 -std=c++20 -Wno-unknown-pragmas %s -o plain && resilcxx -O2 -std=c++20 %s -o app
// RUN: resume -n 2 plain app
#include "Inputs/trace.h"

#include <chrono>
#include <csignal>
#include <future>
#include <pthread.h>
#include <semaphore.h>
#include <semaphore>
#include <threads.h>

namespace {

using namespace std::chrono_literals;

template <class Wait>
void check(int step, clockid_t clock, Wait wait) {
    timespec deadline, now;
    clock_gettime(clock, &deadline);
    deadline.tv_nsec += 2000000;
    deadline.tv_sec += deadline.tv_nsec / 1000000000;
    deadline.tv_nsec %= 1000000000;
    wait(&deadline);
    clock_gettime(clock, &now);
    see(step, " %d",
        std::pair(now.tv_sec, now.tv_nsec) >= std::pair(deadline.tv_sec, deadline.tv_nsec));
}

void wait_in_c(int step, clockid_t clock) {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_condattr_t attributes;
    pthread_cond_t condition;
    sem_t semaphore;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, clock);
    pthread_cond_init(&condition, &attributes);
    sem_init(&semaphore, 0, 0);
    pthread_mutex_lock(&mutex);
    check(step, clock, [&](timespec *until) {
        while (pthread_cond_timedwait(&condition, &mutex, until) == 0)
            continue;
    });
    check(step, clock, [&](timespec *until) { pthread_mutex_clocklock(&mutex, clock, until); });
    check(step, clock, [&](timespec *until) { sem_clockwait(&semaphore, clock, until); });
    check(step, CLOCK_REALTIME, [&](timespec *until) { pthread_mutex_timedlock(&mutex, until); });
    check(step, CLOCK_REALTIME, [&](timespec *until) { sem_timedwait(&semaphore, until); });
    pthread_mutex_unlock(&mutex);

    mtx_t lock;
    mtx_init(&lock, mtx_timed);
    mtx_lock(&lock);
    check(step, CLOCK_REALTIME, [&](timespec *until) { mtx_timedlock(&lock, until); });
    mtx_unlock(&lock);

    timer_t timer;
    sigevent silent{};
    silent.sigev_notify = SIGEV_NONE;
    timer_create(clock, &silent, &timer);
    check(step, clock, [&](timespec *until) {
        itimerspec left{{}, *until};
        timer_settime(timer, TIMER_ABSTIME, &left, nullptr);
        while (left.it_value.tv_sec || left.it_value.tv_nsec)
            timer_gettime(timer, &left);
    });
    timer_delete(timer);
}

template <class Clock>
void wait_in_cxx(int step) {
    std::promise<int> promise;
    auto deadline = Clock::now() + 2ms;
    promise.get_future().wait_until(deadline);
    see(step, " %d", Clock::now() >= deadline);
    std::binary_semaphore semaphore(0);
    deadline = Clock::now() + 2ms;
    see(step, " %d", !semaphore.try_acquire_until(deadline) && Clock::now() >= deadline);
}

} // namespace

int main() {
    start();
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        if (step == STEPS - 1) {
            wait_in_c(step, CLOCK_REALTIME);
            wait_in_c(step, CLOCK_MONOTONIC);
            wait_in_cxx<std::chrono::system_clock>(step);
            wait_in_cxx<std::chrono::steady_clock>(step);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    finish();
}
