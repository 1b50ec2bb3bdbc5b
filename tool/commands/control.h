// Finds a running job, reads what it says of itself, and gives it orders.
#ifndef RESIL_COMMANDS_CONTROL_H
#define RESIL_COMMANDS_CONTROL_H

#include "supervisor/record.h"

struct control {
    const char *dir; // as the user gave it
    double patience; // seconds; 0 for no limit
    double start;
    char *record;
    // As of the last look.
    struct record_header header;
    struct roster roster;
};

#define CONTROL_HELP                                                                               \
    "  --dir DIR       the job's --dir, or its working directory (default: this one)\n"            \
    "  --timeout TIME  give up waiting after this long\n"

// Takes --dir or --timeout.
bool control_take_flag(struct control *control, char ***cursor);
// Ends the program with a message unless it finds one job, which is the user's own.
void control_open(struct control *control);
void control_close(struct control *control);

// Waits a little and looks again. Returns false once the job has ended. Ends the program at
// --timeout, with a message that it was waiting for `awaited`.
bool control_wait(struct control *control, const char *awaited);

// Returns when the job has answered.
struct answer control_order(struct control *control, struct order order);

#endif
