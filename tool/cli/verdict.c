#include "cli/verdict.h"

#include "common/cleanup.h"
#include "common/fail.h"
#include "common/paths.h"
#include "common/text.h"
#include "options/record.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct tally {
    int started; // ranks that got at least as far as MPI_Init
    int exited;
    int first_unfinished;
    int exit_status;  // the first that is not 0
    int abort_status; // negative if no rank aborted
};

// Ranks on other hosts write the record too, and the working directory is what they most likely
// share. The temporary directory serves when that cannot be written.
char *verdict_create_record(int ranks) {
    cleanup_begin();
    char *path = path_absolute(".resil-record-XXXXXX");
    int file = mkstemp(path);
    if (file < 0) {
        free(path);
        path = cleanup_scratch_path("record-XXXXXX");
        file = mkstemp(path);
    }
    cleanup_remove_later(path);
    // The runtime's undo logs, which a job that is killed leaves behind.
    for (int rank = 0; rank < ranks; rank++) {
        char *log = text_format("%s" RECORD_UNDO_SUFFIX, path, rank);
        cleanup_remove_later(log);
        free(log);
    }
    if (file < 0 || ftruncate(file, (off_t)record_slot_offset(ranks)) != 0)
        fail("cannot create the job's record %s: %s", path, strerror(errno));
    close(file);
    return path;
}

static struct tally count_slots(const char *record, int ranks) {
    size_t size = 0;
    char *bytes = text_read_file(record, &size);
    struct tally tally = {.first_unfinished = -1, .abort_status = -1};
    for (int rank = 0; rank < ranks; rank++) {
        struct record_slot slot = {.state = RECORD_EMPTY};
        if (record_slot_offset(rank + 1) <= size)
            memcpy(&slot, bytes + record_slot_offset(rank), sizeof slot);
        tally.started += slot.state != RECORD_EMPTY;
        tally.exited += slot.state == RECORD_EXITED;
        if (slot.state == RECORD_ABORTED && tally.abort_status <= 0)
            tally.abort_status = slot.status;
        if (slot.state == RECORD_EXITED && tally.exit_status == 0)
            tally.exit_status = slot.status;
        if (slot.state == RECORD_CRASHED && tally.exit_status == 0)
            tally.exit_status = 128 + slot.status;
        if (slot.state != RECORD_EXITED && tally.first_unfinished < 0)
            tally.first_unfinished = rank;
    }
    free(bytes);
    return tally;
}

bool verdict_is_aborted(const char *record, int ranks) {
    return count_slots(record, ranks).abort_status >= 0;
}

int verdict_judge(const char *record, int ranks, const char *program, int launcher_status) {
    struct tally tally = count_slots(record, ranks);
    if (tally.abort_status >= 0)
        return tally.abort_status;
    if (tally.exited == ranks)
        return tally.exit_status;

    if (!path_is_regular_file(record))
        say("the job's record %s was removed, so its outcome is unknown; leave that file in place",
            record);
    else if (tally.started > 0)
        say("the job failed: %d of %d ranks did not finish, rank %d among them",
            ranks - tally.exited, ranks, tally.first_unfinished);
    else if (launcher_status != 0)
        say("mpirun exited with status %d before any rank of %s reached Resil's MPI_Init; see the "
            "messages above, and check that the launcher is Open MPI 5 or later",
            launcher_status, program);
    else
        say("%s never reached Resil's MPI_Init, so it ran unprotected; link it with resilcc or "
            "resilcxx, and check that it calls MPI_Init",
            program);
    if (tally.exit_status != 0)
        return tally.exit_status;
    return launcher_status != 0 ? launcher_status : EXIT_FAILURE;
}
