// What the C and C++ libraries hold for the program: the random generators, the clocks, the working
// directory, the position in standard input and the formatting of the standard streams.
#ifndef RESIL_STATE_HIDDEN_H
#define RESIL_STATE_HIDDEN_H

#include "state/location.h"

// How many bytes of standard input the program's calls have taken.
extern size_t hidden_input_position;

// Both come before the program's memory is copied, which may hold the table of random().
void hidden_save(struct buffer *image, const struct landmarks *landmarks);
void hidden_prepare_restore(void);
// Comes after the program's memory is back.
void hidden_restore(struct reader saved, const struct landmarks *landmarks);

void hidden_each_location(struct reader saved, const struct location_visitor *visitor);
void hidden_skip_to_now(struct reader saved);

// Of the states of rand, random and drand48.
uint64_t hidden_hash_generators(void);

// The C library has no way to read these back.
void hidden_note_lcong48(const unsigned short parameters[7]);

#endif
