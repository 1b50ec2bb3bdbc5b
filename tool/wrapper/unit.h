// Takes one source file through the instrumenter.
//
//     source --preprocess--> text --instrument--> text --compile--> object
//        `------warn------> the user's diagnostics
//
// Preprocessed text warns differently from its source, so the user sees only the diagnostics of the
// source. gcc compiles that in full only if its syntax check or the real compilation has any.
#ifndef RESIL_WRAPPER_UNIT_H
#define RESIL_WRAPPER_UNIT_H

#include "wrapper/invocation.h"

enum product { PRODUCT_DIAGNOSTICS, PRODUCT_ASSEMBLY, PRODUCT_OBJECT, PRODUCT_OBJECT_TO_LINK };

// Each returns an exit status, and on failure leaves no output.
int unit_compile(const struct invocation *invocation, const struct argument *source,
                 enum product product, const char *output);

// Stops at the instrumented text.
int unit_instrument(const struct invocation *invocation, const struct argument *source,
                    const char *output);

// The compiler would name the dependency file and its rule after an intermediate file.
void unit_add_dependency_names(const struct invocation *invocation, const struct argument *source,
                               struct words *command);

// A path for one of the source's intermediate files: its own name, with `suffix`. Caller frees.
char *unit_scratch_path(const struct invocation *invocation, const struct argument *source,
                        const char *suffix);

#endif
