// `#pragma resil` lines in preprocessed text.
#ifndef RESIL_WRAPPER_DIRECTIVES_H
#define RESIL_WRAPPER_DIRECTIVES_H

#include "wrapper/invocation.h"

// The start of the first such line in `text`, or NULL.
const char *directives_find(const char *text);

// Whether some directive names a function, which the compiler then takes for unused.
bool directives_name_functions(const char *text);

// Carries out -E. Compilers leave the macros in an unknown pragma alone and drop their definitions,
// so this expands them: the output then means what the source did. Returns an exit status.
int directives_preprocess(const struct invocation *invocation);

#endif
