// Fingerprints of the files that the program has read, taken from the bytes as they pass. They are
// part of the state, so that a recovery can tell whether someone has changed an input meanwhile.
#ifndef RESIL_FILES_INPUTS_H
#define RESIL_FILES_INPUTS_H

#include "state/providers.h"

#include <sys/stat.h>

extern const struct provider inputs_provider;

// Until this is called, nothing is noted. All that follows is safe in any thread.
void inputs_enable(void);

// The input that `link` leads to, or null if that is none. It lasts until the next restore.
struct input *inputs_open(const char *link);
// A size of 0 stands for the end of the file. With null `bytes`, they are read here, if they are
// not more than `limit`; past that, only the file's size and time count.
void inputs_note_read(struct input *input, uint64_t offset, const void *bytes, uint64_t size,
                      uint64_t limit);

// It is open at a checkpoint, so a recovery needs it. `input` may be null.
void inputs_note_need(struct input *input);

enum { INPUT_REREAD_LIMIT = 16 << 20, INPUT_MAPPED_LIMIT = 1 << 30 };

// The job is about to change this file or directory, so it is no input.
void inputs_note_change(const char *path, const struct stat *status);

// `sections` are the providers' of an image. Appends the paths of its inputs that have changed,
// each after its length. If `before_replay`, large ones that set-up is about to read anyway are
// left for a second call, after the replay.
void inputs_list_changed(struct reader sections, bool before_replay, struct buffer *paths);
// The first of those that were left, or null.
const char *inputs_unchecked(void);
// Whether the rank of that image, or this process, has changed the file.
bool inputs_is_changed_by_job(struct reader sections, const char *path);

// For a launch that takes on a new configuration: notes an input that someone else has changed. The
// next restore then keeps this process's fingerprints.
void inputs_accept_edit(const char *path);
bool inputs_is_edited(const char *path);
bool inputs_have_edits(void);

#endif
