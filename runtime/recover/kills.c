#include "recover/kills.h"

#include "base/report.h"
#include "recover/job.h"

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
