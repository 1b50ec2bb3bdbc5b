// The files that a trial has changed, by its ranks' undo logs.
#ifndef RESIL_VERIFY_CHANGED_FILES_H
#define RESIL_VERIFY_CHANGED_FILES_H

#include "base/buffer.h"

struct changed_file {
    char *name; // from the working directory, if it lies there
    char *copy; // of what the trial has left there; NULL if that was no regular file
    bool has_several_writers;
    int writer;
};

// Lists them by name, with copies in the folder `copies`. Then takes the changes back, so that each
// trial finds the files that the user had.
struct buffer changed_files_take_back(const char *checkpoints, const char *copies);
void changed_files_free(struct buffer *files);

#endif
