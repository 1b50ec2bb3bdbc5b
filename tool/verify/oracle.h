// Compares a trial with the reference. Each function returns NULL, or a text for the caller to
// free.
#ifndef RESIL_VERIFY_ORACLE_H
#define RESIL_VERIFY_ORACLE_H

#include "verify/trial.h"

struct oracle {
    const struct trials *trials;
    double tolerance;
    struct buffer ignored;
    bool drops_repeats; // of lines, since the launcher's relaunch repeats some
};

// The first difference on the lowest rank that has one, and the names of the others there.
char *oracle_state(const struct oracle *oracle, const struct trial *reference,
                   const struct trial *trial, long long iteration);
// The ranks' lines may come in any order.
char *oracle_output(const struct oracle *oracle, const char *reference, const char *output);
// The first by name that differs. Lines may come in any order if several ranks write the file.
char *oracle_files(const struct oracle *oracle, const struct trial *reference,
                   const struct trial *trial);
// The names of what `skip` clauses leave out, and differs at that iteration.
char *oracle_skipped(const struct oracle *oracle, const struct trial *reference,
                     const struct trial *trial, long long iteration);

// A variable, a member, `stdout`, or a pattern for files. The name must outlive the oracle.
void oracle_ignore(struct oracle *oracle, const char *name);
// The first of those that names nothing in the trial, or NULL. It is not to be freed.
const char *oracle_find_unmatched(const struct oracle *oracle, const struct trial *trial);
void oracle_free(struct oracle *oracle);

#endif
