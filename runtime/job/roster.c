#include "job/roster.h"

#include "base/context.h"
#include "base/report.h"
#include "job/job.h"
#include "job/record.h"

#include <fcntl.h>
#include <unistd.h>

static int own_process = -1;
static off_t own_place = -1;
static char host[HOST_NAME_SIZE];

// One kernel keeps the appends of its processes apart. Returns the entry's place, or -1.
static off_t append(const struct record_entry *entry) {
    IN_RUNTIME;
    int fd = record_is_watched() ? record_open_own(RECORD_HOST_PREFIX, O_WRONLY | O_APPEND) : -1;
    if (fd < 0)
        return -1;
    bool is_written = write(fd, entry, sizeof *entry) == sizeof *entry;
    off_t place = lseek(fd, 0, SEEK_CUR) - (off_t)sizeof *entry;
    if (close(fd) != 0 || !is_written)
        report_say("cannot write the job's record to %s", record_shared_prefix());
    return is_written ? place : -1;
}

static void write_own(size_t offset, const void *bytes, size_t size) {
    IN_RUNTIME;
    if (own_place < 0)
        own_place = append(&(struct record_entry){.process = own_process, .roster.rank = -1});
    int fd = own_place < 0 ? -1 : record_open_own(RECORD_HOST_PREFIX, O_WRONLY);
    if (fd < 0)
        return;
    if (pwrite(fd, bytes, size, own_place + (off_t)offset) != (ssize_t)size)
        report_say("cannot write the job's record to %s", record_shared_prefix());
    close(fd);
}

#define WRITE(field, bytes, size) write_own(offsetof(struct record_entry, field), bytes, size)

void roster_start(int process) {
    own_process = process;
    struct record_entry entry = {.process = process, .roster = {.rank = -1, .pid = getpid()}};
    gethostname(host, sizeof host - 1);
    gethostname(entry.roster.host, sizeof entry.roster.host - 1);
    own_place = append(&entry);
}

int roster_process(void) {
    return own_process;
}

const char *roster_host(void) {
    return host;
}

void roster_note_state(enum record_state state, int status) {
    struct record_entry entry = {.spares_spent = settings.spares - job.spares,
                                 .state = (int32_t)state,
                                 .status = (unsigned char)status};
    WRITE(spares_spent, &entry.spares_spent,
          offsetof(struct record_entry, roster) - offsetof(struct record_entry, spares_spent));
}

void roster_note_role(enum roster_role role, int rank) {
    struct roster_entry entry = {.role = (int32_t)role, .rank = rank};
    WRITE(roster.role, &entry, offsetof(struct roster_entry, pid));
}

void roster_note_health(const struct reading *reading) {
    WRITE(roster.reading, reading, sizeof *reading);
}

void roster_note_shunned(void) {
    WRITE(roster.is_shunned, &(int32_t){true}, sizeof(int32_t));
}

// Its own entry may be in another host's file.
void roster_note_death(int process) {
    append(&(struct record_entry){.process = process, .roster = {.role = ROSTER_DEAD, .rank = -1}});
}

void roster_note_start(void) {
    roster_note_role(job.rank == NO_RANK ? ROSTER_SPARE : ROSTER_RANK, job.rank);
    if (job.rank != NO_RANK)
        roster_note_state(RECORD_STARTED, 0);
}
