// Compares a trial with the reference. Each function returns NULL, or a text for the caller to
// free.
#ifndef RESIL_VERIFY_JUDGE_H
#define RESIL_VERIFY_JUDGE_H

#include "verify/trial.h"

struct judge {
    const struct trials *trials;
    int ranks;
    double tolerance;
    struct words ignored;
    bool drops_repeats; // of lines, since the launcher's relaunch repeats some
};

// The first difference on the lowest rank that has one, and the names of the others there.
char *judge_state(const struct judge *judge, const struct trial *reference,
                  const struct trial *trial, long long iteration);
// The ranks' lines may come in any order.
char *judge_output(const struct judge *judge, const char *reference, const char *output);
// The names of what `skip` clauses leave out, and differs at that iteration.
char *judge_skipped(const struct judge *judge, const struct trial *reference,
                    const struct trial *trial, long long iteration);

#endif
