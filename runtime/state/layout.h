// Where the stack and the modules lie. A word in untyped memory is never changed, so whatever it
// may point to is pinned: an image fits only a process that has the same build at the same address.
// This provider also holds the untyped variables.
#ifndef RESIL_STATE_LAYOUT_H
#define RESIL_STATE_LAYOUT_H

#include "state/providers.h"

// Equal in two processes whose stacks and initial modules lie alike.
uint64_t layout_digest(void);

// The pins are those of the last scan.
void layout_forget_pins(void);
void layout_pin(const struct module *module);
// With the program, whose build lays out the frames.
void layout_pin_stack(void);
// The same for good, as for an address that is kept in an integer.
void layout_pin_program(void);
bool layout_is_pinned(const struct module *module);
// Names something that is pinned, or gives null.
const char *layout_first_pinned(void);

// Sets `problem` unless this process can take on an image. `sections` are its providers'.
void layout_check(struct reader sections, struct problem *problem);
// During a restore: whether everything lies as in the process that took the image.
bool layout_is_same(void);
// Comes after the pieces, and before the fixups.
void layout_restore_variables(struct reader sections);

extern const struct provider layout_provider;

#endif
