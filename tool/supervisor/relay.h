// Carries mpirun's tagged output through the filters to this program's own. A thread does it, so
// that a slow reader never keeps the main one from a signal.
#ifndef RESIL_SUPERVISOR_RELAY_H
#define RESIL_SUPERVISOR_RELAY_H

#include "common/process.h"
#include "supervisor/tags.h"

struct relay;

// Leaves the job's token in MARKER_VARIABLE. `record` must outlive the relay, and `directory` is
// --dir or NULL.
struct relay *relay_create(int ranks, enum tag_style style, const char *record,
                           const char *directory);

// Gives the streams to start mpirun with. The relay must be new or done.
void relay_open(struct relay *relay, int spares, struct redirection *streams);

// Once mpirun has started. A reader that goes away raises SIGPIPE for the whole program.
void relay_start(struct relay *relay);

// Takes no more input; what has come is still passed on.
void relay_close_inlets(struct relay *relay);

// Whether all input has ended and has been passed on. SIGCHLD is raised when it becomes so.
bool relay_is_done(const struct relay *relay);

// After the last launch is done: begins to pass unfinished lines on, and is then done again.
void relay_finish(struct relay *relay);

// Whether a repeated stretch has printed other lines. The relay must be done.
bool relay_saw_difference(const struct relay *relay);

// The relay must be finished and done.
void relay_free(struct relay *relay);

#endif
