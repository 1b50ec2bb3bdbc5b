// Whose is a pointer that lies at the end of one array and the start of the next? It matters only
// to a later build, which may lay them apart. Most such pointers were made in set-up, so that build
// can look at what its own set-up has made. A pointer that the loop has made may lie far outside
// its array, inside another, so all arrays of its type must then keep their distances.
#ifndef RESIL_STATE_OWNERS_H
#define RESIL_STATE_OWNERS_H

#include "state/scanner.h"

// Until this is called, the scan does not ask the question.
void owners_expect_rebuilds(void);

// For each pointer that is relocated. On arrival it notes the pointer; later it adds the fixups
// that must come before the pointer's own. Returns the role of its location.
uint32_t owners_note(struct scanner *scanner, struct location slot, const char *value,
                     struct location location, uint32_t pointee_code);

#endif
