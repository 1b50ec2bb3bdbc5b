// The program's info objects: lists of keys and values in the saved heap.
#ifndef RESIL_MPI_INFO_H
#define RESIL_MPI_INFO_H

#include "mpi/handles.h"

struct real_info {
    MPI_Info handle;
    bool is_copy;
};

struct real_info info_realize(MPI_Info handle);
void info_release_real(struct real_info *real);

// Declares a real info with the same contents, for the rest of the block.
#define REAL_INFO(name, given)                                                                     \
    struct real_info name __attribute__((cleanup(info_release_real))) = info_realize(given)

// The hints that the program has given to a communicator, a window or a file.

void hints_start(void);
void hints_add(any_handle object, MPI_Info info);
// Makes an info of them.
int hints_get(any_handle object, MPI_Info *info);
bool hints_have(any_handle object, const char *key, const char *value);
void hints_clear(any_handle object);

#endif
