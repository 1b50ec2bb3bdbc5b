// Whose is a pointer that lies at the end of one array and the start of the next? It matters only
// to a later build, which may lay them apart. Most such pointers were made in set-up, so that build
// can look at what its own set-up has made.
#ifndef RESIL_STATE_OWNERS_H
#define RESIL_STATE_OWNERS_H

#include "state/scanner.h"

// Until this is called, the scan does not ask the question.
void owners_expect_rebuilds(void);

// For each pointer that is relocated. On arrival it notes the pointer; later it adds the fixups
// that must come before the pointer's own.
void owners_note(struct scanner *scanner, struct location slot, const char *value,
                 struct location location, uint32_t pointee_code);

#endif
