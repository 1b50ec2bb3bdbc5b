#include "job/phase.h"

#include "base/report.h"

_Atomic enum life life_current;
enum phase phase_current;

struct state {
    const char *name;
    unsigned followers; // a bit for each
};

static const struct state lives[LIVES] = {
    [LIFE_BEFORE_MPI] = {"before MPI", 1 << LIFE_STARTING},
    [LIFE_STARTING] = {"starting", 1 << LIFE_RUNNING},
    // Without ULFM no repair comes before the end.
    [LIFE_RUNNING] = {"running", 1 << LIFE_REPAIRING | 1 << LIFE_FINISHED},
    [LIFE_REPAIRING] = {"repairing", 1 << LIFE_RUNNING | 1 << LIFE_FINISHED},
    // A rank that a death has kept from stopping with the others finds them gone.
    [LIFE_FINISHED] = {"finished", 1 << LIFE_CLOSED | 1 << LIFE_REPAIRING},
    [LIFE_CLOSED] = {"closed", 0},
};

static const struct state phases[PHASES] = {
    [PHASE_LIVE] = {"live", 1 << PHASE_WAITING | 1 << PHASE_UNWINDING},
    [PHASE_WAITING] = {"waiting", 1 << PHASE_UNWINDING},
    [PHASE_UNWINDING] = {"unwinding", 1 << PHASE_LIVE | 1 << PHASE_REPLAYING},
    [PHASE_REPLAYING] = {"replaying", 1 << PHASE_LIVE | 1 << PHASE_WAITING | 1 << PHASE_UNWINDING},
};

static void check_step(const struct state *states, unsigned from, unsigned to) {
    if (from != to && !(states[from].followers >> to & 1))
        report_fatal("the runtime went from %s to %s, which its protocol forbids; this is a fault "
                     "of Resil's, so please report it",
                     states[from].name, states[to].name);
}

void life_enter(enum life next) {
    check_step(lives, life_current, next);
    life_current = next;
}

void phase_enter(enum phase next) {
    check_step(phases, phase_current, next);
    phase_current = next;
}

void phase_hold_back(void) {
    if (phase_current != PHASE_LIVE)
        check_step(phases, phase_current, PHASE_REPLAYING);
    phase_current = PHASE_REPLAYING;
}
