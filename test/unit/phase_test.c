#include "job/phase.h"

#include "expect.h"

#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_refused(enum phase next) {
    int status;
    if (fork() == 0) {
        phase_enter(next);
        _exit(0);
    }
    return wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status) == 1;
}

// The life of a spare that takes a rank.
int main(void) {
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
