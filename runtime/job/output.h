// Tells `resil run` where this process stands in its rank's standard output, so that it can drop
// the lines that a rollback repeats. Under a bare mpirun nothing is written.
#ifndef RESIL_JOB_OUTPUT_H
#define RESIL_JOB_OUTPUT_H

#include <stdbool.h>
#include <stdint.h>

struct tier;

// Must come before the program can redirect descriptor 1.
void output_start(void);

// These flush the standard streams first, and work while output is muted.

// Marks epoch 0. What constructors printed before main is not printed again.
void output_mark_main_entry(void);
void output_mark(int rank, uint64_t epoch);
// For a checkpoint in files, by its number.
void output_mark_filed(int rank, uint64_t number);
void output_mark_loaded(int rank, uint64_t number);
// What is printed from here to output_resume is passed on, and counts for no rank.
void output_free(void);
void output_resume(int rank, uint64_t epoch);

// In the tier's thread: waits until `resil run` has written out what all ranks printed before the
// checkpoint, which a resume will not print again. Gives up a few seconds after the word to stop.
bool output_await_delivery(struct tier *tier);

#endif
