// The record that options/record.h describes, as `resil run` uses it.
#ifndef RESIL_SUPERVISOR_RECORD_H
#define RESIL_SUPERVISOR_RECORD_H

#include "common/words.h"
#include "options/record.h"

// What the ranks' entries add up to.
struct tally {
    struct record_header header;
    int started; // ranks that got at least as far as MPI_Init
    int exited;
    int stopped;
    int first_unfinished;
    int first_closing; // negative if none, as are the four below
    int first_crashed;
    int crash_signal;
    int abort_status;
    int give_up_status;
    int exit_status; // the first that is not 0
};

// Makes an empty record, to be removed at exit, and returns its path for the caller to free.
char *record_create(int ranks);

bool record_exists(const char *record);
// As the functions of options/record.h take it. The caller frees it.
char *record_prefix(const char *record);
// The paths of its files whose names begin so.
struct words record_list(const char *record, const char *name);

// Before each launch: empties what belongs to one.
void record_reset(const char *record, struct setting setting);

void record_write_number(const char *record, size_t offset, uint64_t number);
#define RECORD_SET(record, field, number)                                                          \
    record_write_number(record, offsetof(struct record_header, field), number)

void record_note_emptied(const char *record, const char *host, int32_t launch);

uint64_t record_read_number(const char *record, size_t offset);
#define RECORD_GET(record, field) record_read_number(record, offsetof(struct record_header, field))
struct record_header record_read_header(const char *record);

// Reads a file for each host.
struct tally record_tally(const char *record, int ranks);

struct roster {
    struct roster_entry *entries;
    size_t count;
};

// The caller frees the entries.
struct roster record_read_roster(const char *record);
int roster_count(const struct roster *roster, enum roster_role role);

#endif
