// How `resil suggest` learns of each rank's loops.
#ifndef RESIL_OPTIONS_PROFILES_H
#define RESIL_OPTIONS_PROFILES_H

#include <stdint.h>

// Seconds, a blank, and a directory. Each rank writes a file there that is named by its number,
// after that long or in MPI_Finalize: a `profile_header`, and then for each loop a `loop_profile`,
// its file and its function, each of the two after its length and with its NUL.
#define PROFILE_VARIABLE "RESIL_PROFILE"

struct profile_header {
    double seconds;
    uint64_t has_finished;
};

struct loop_profile {
    uint64_t line, entries, iterations;
    uint64_t state_bytes, communicates;
    double seconds;
};

#endif
