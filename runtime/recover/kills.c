#include "recover/kills.h"

#include "base/context.h"
#include "base/report.h"
#include "recover/job.h"
#include "state/clocks.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

static uint64_t obeyed[MAX_KILLS / 64];

static const struct kill_order *earliest(int rank) {
    const struct kill_order *found = NULL;
    for (size_t i = 0; i < job.options.kill.count; i++) {
        const struct kill_order *order = &job.options.kill.orders[i];
        if (order->rank == rank && !(obeyed[i / 64] >> i % 64 & 1) &&
            (!found || order->iteration < found->iteration))
            found = order;
    }
    return found;
}

uint64_t kills_next(void) {
    const struct kill_order *order = earliest(job.rank);
    return order ? order->iteration : UINT64_MAX;
}

void kills_obey(uint64_t iteration) {
    if (kills_next() > iteration)
        return;
    report_event("kill", "\"iteration\":%llu", (unsigned long long)iteration);
    raise(SIGKILL);
}

static int own_process = -1;

static void *kill_in_time(void *seconds) {
    IN_RUNTIME;
    struct timespec left = clocks_add((struct timespec){0}, (int64_t)(*(double *)seconds * 1e9));
    while (nanosleep(&left, &left) != 0)
        continue;
    report_event("kill", "\"step\":\"time\"");
    raise(SIGKILL);
    return NULL;
}

void kills_start(int process) {
    own_process = process;
    struct moment_list *list = &job.options.kill_at;
    pthread_t thread;
    for (struct moment *moment = list->moments; moment < list->moments + list->count; moment++)
        if (moment->process == process && moment->point == POINT_IN_TIME)
            pthread_create(&thread, NULL, kill_in_time, &moment->seconds);
}

void kills_at(enum point point) {
    struct moment_list *list = &job.options.kill_at;
    for (struct moment *moment = list->moments; moment < list->moments + list->count; moment++)
        if (moment->process == own_process && moment->point == point && !--moment->visit) {
            report_event("kill", "\"step\":\"%s\"", point_names[point]);
            raise(SIGKILL);
        }
}

void kills_note_death(int rank) {
    const struct kill_order *order = earliest(rank);
    if (order) {
        size_t index = (size_t)(order - job.options.kill.orders);
        obeyed[index / 64] |= (uint64_t)1 << index % 64;
    }
}

void kills_get_done(uint64_t done[MAX_KILLS / 64]) {
    memcpy(done, obeyed, sizeof obeyed);
}

void kills_add_done(const uint64_t done[MAX_KILLS / 64]) {
    for (size_t i = 0; i < MAX_KILLS / 64; i++)
        obeyed[i] |= done[i];
}
