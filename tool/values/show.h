// Writes a selection out, for a person or for NumPy.
#ifndef RESIL_VALUES_SHOW_H
#define RESIL_VALUES_SHOW_H

#include "values/select.h"

// On one line of standard output. Only a slice is shown in full, however long.
void show_value(const struct view *view, struct selection selection);
// Ends the program, with the cause, unless it is numbers that were all saved.
void show_as_npy(const struct view *view, struct selection selection, const char *expression,
                 const char *path);

#endif
