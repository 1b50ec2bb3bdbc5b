// Guesses what a mistyped word was meant to be.
#ifndef RESIL_TOOL_SPELLING_H
#define RESIL_TOOL_SPELLING_H

#include "common/words.h"

// " (did you mean `x`?)", or "" if none is near. It lasts until the next call.
const char *spelling_hint(const char *word, const struct words *known);

#endif
