// The files of a reconfiguring set-up. It gets the old log's answers, except about the inputs that
// have been edited and the files that it writes itself, which go to stand-ins.
#ifndef RESIL_RECONFIGURE_SET_UP_FILES_H
#define RESIL_RECONFIGURE_SET_UP_FILES_H

#include "base/buffer.h"
#include "base/report.h"

// The times of the job's first set-up.
void set_up_files_begin(int64_t start, int64_t end);

// Takes the old answers that no longer hold out of the log, ahead of a call.
void set_up_files_expect(const char *call, const char *path, uint64_t key);

void set_up_files_note_written(const char *path, int stand_in);
// A descriptor of the stand-in that set-up has written for `path`, or -1.
int set_up_files_stand_in(const char *path);
// A regular file that is read as it was in the first set-up.
void set_up_files_note_replayed(const char *path);
// One that the first set-up could not open for reading.
void set_up_files_note_missing(const char *path);

// At a loop's head. The checkpoint has a position in the old text of such a file.
void set_up_files_check_open_inputs(struct problem *problem);

// All ranks take part. Refuses a file that was read as it was, and may now be made otherwise.
// `list` gets a line for each file that set-up now writes otherwise.
void set_up_files_judge(bool has_changes, struct problem *problem, struct buffer *list);

#endif
