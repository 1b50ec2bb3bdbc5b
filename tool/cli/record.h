// The file that options/record.h describes, as `resil run` uses it.
#ifndef RESIL_CLI_RECORD_H
#define RESIL_CLI_RECORD_H

#include "options/record.h"

// What the slots add up to.
struct tally {
    struct record_header header;
    int started; // ranks that got at least as far as MPI_Init
    int exited;
    int stopped;
    int first_unfinished;
    int first_crashed; // negative if none, as are the three below
    int crash_signal;
    int abort_status;
    int give_up_status;
    int exit_status; // the first that is not 0
};

// Makes an empty record, to be removed at exit, and returns its path for the caller to free.
char *record_create(int ranks);

// Before each launch: empties what belongs to one.
void record_reset(const char *record, struct setting setting);

void record_write_number(const char *record, size_t offset, uint64_t number);
#define RECORD_SET(record, field, number)                                                          \
    record_write_number(record, offsetof(struct record_header, field), number)

struct tally record_tally(const char *record, int ranks);

struct roster {
    struct roster_entry *entries;
    size_t count;
};

// The caller frees the entries.
struct roster record_read_roster(const char *record);
int roster_count(const struct roster *roster, enum roster_role role);

#endif
