// Loops that an option chooses, so that the source needs no directive.
#ifndef RESIL_WRAPPER_CHOSEN_LOOPS_H
#define RESIL_WRAPPER_CHOSEN_LOOPS_H

#include "base/buffer.h"

#define LOOP_OPTION "--resil-loop="

// Takes FILE:LINE or FILE:LINE:CLAUSES, and ends the program on anything else.
void chosen_loops_add(struct buffer *loops, const char *value);
void chosen_loops_free(struct buffer *loops);

bool chosen_loops_lie_in(const struct buffer *loops, const char *path);

// Returns the text of the file `path`, which may have line markers, with a directive before each
// chosen loop in it. Ends the program if a chosen line has no loop. The caller frees it.
char *chosen_loops_mark(const struct buffer *loops, const char *text, const char *path,
                        bool is_fortran);

#endif
