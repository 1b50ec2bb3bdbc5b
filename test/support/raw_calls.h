// System calls that Resil can neither see nor undo. Build raw_calls.c without the wrapper.
#pragma once

void raw_append(const char *path, const char *bytes, long count);
// Makes the marker, a directory, and returns whether it was absent.
int raw_is_first_to_mark(const char *marker);
void raw_die(void);
