#include "job/phase.h"

#include "base/report.h"

enum phase phase_current;

static const char *const names[PHASES] = {"live", "waiting", "unwinding", "replaying"};

static const bool may_follow[PHASES][PHASES] = {
    [PHASE_LIVE] = {[PHASE_WAITING] = true, [PHASE_UNWINDING] = true},
    [PHASE_WAITING] = {[PHASE_UNWINDING] = true},
    [PHASE_UNWINDING] = {[PHASE_LIVE] = true, [PHASE_REPLAYING] = true},
    [PHASE_REPLAYING] = {[PHASE_LIVE] = true, [PHASE_WAITING] = true, [PHASE_UNWINDING] = true},
};

static void step(enum phase next, bool is_allowed) {
    if (!is_allowed && next != phase_current)
        report_fatal("the runtime went from %s to %s, which its protocol forbids; this is a fault "
                     "of Resil's, so please report it",
                     names[phase_current], names[next]);
    phase_current = next;
}

void phase_enter(enum phase next) {
    step(next, may_follow[phase_current][next]);
}

void phase_hold_back(void) {
    step(PHASE_REPLAYING, phase_current == PHASE_LIVE);
}
