// Numbers, as a view has their bytes.
#ifndef RESIL_VALUES_SCALARS_H
#define RESIL_VALUES_SCALARS_H

#include "values/view.h"

enum { SCALAR_TEXT_SIZE = 96 };

// Leaves out the padding of a `long double`.
bool scalar_is_same(const struct shape *shape, const char *left, const char *right);
// With enough digits to tell any two values apart.
void scalar_write(const struct shape *shape, const char *bytes, char text[SCALAR_TEXT_SIZE]);

#endif
