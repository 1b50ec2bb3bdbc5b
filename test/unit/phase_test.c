#include "job/phase.h"

#include "expect.h"

#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

static bool has_child_failed(void) {
    int status;
    return wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status) == 1;
}

static bool is_refused(enum phase next) {
    if (fork() == 0) {
        phase_enter(next);
        _exit(0);
    }
    return has_child_failed();
}

static bool is_life_refused(enum life next) {
    if (fork() == 0) {
        life_enter(next);
        _exit(0);
    }
    return has_child_failed();
}

static void check_life(void) {
    EXPECT(is_life_refused(LIFE_RUNNING));
    life_enter(LIFE_STARTING);
    EXPECT(!job_has_started() && is_life_refused(LIFE_REPAIRING));
    life_enter(LIFE_RUNNING);
    life_enter(LIFE_REPAIRING);
    EXPECT(job_has_started() && is_life_refused(LIFE_CLOSED));
    life_enter(LIFE_FINISHED);
    EXPECT(is_life_refused(LIFE_RUNNING));
    life_enter(LIFE_CLOSED);
    EXPECT(job_has_finished() && is_life_refused(LIFE_REPAIRING));
}

// The phases are those of a spare that takes a rank.
int main(void) {
    check_life();
    EXPECT(is_refused(PHASE_REPLAYING));
    phase_hold_back();
    phase_enter(PHASE_WAITING);
    EXPECT(is_refused(PHASE_LIVE) && is_refused(PHASE_REPLAYING));
    phase_enter(PHASE_UNWINDING);
    EXPECT(is_refused(PHASE_WAITING));
    phase_enter(PHASE_REPLAYING);
    EXPECT(!is_refused(PHASE_UNWINDING));
    phase_enter(PHASE_LIVE);
    EXPECT(phase_now() == PHASE_LIVE);
}
