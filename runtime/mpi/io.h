// MPI-IO. Open MPI's collective file operations do not survive a death, so each rank opens the file
// by itself, and what ranks must agree on goes through the protected collectives.
#ifndef RESIL_MPI_IO_H
#define RESIL_MPI_IO_H

#include "mpi/call.h"

// A handle points to this, in the saved heap.
struct io_file {
    struct comm *comm;
    char *path;
    char *representation;
    MPI_Datatype etype;
    MPI_Datatype filetype;
    MPI_Errhandler errhandler;
    MPI_Offset displacement;
    MPI_Offset position;
    MPI_Offset shared_position;
    int mode;
    int is_atomic;
    MPI_Status split_status; // between a _begin and its _end
};

void io_start(void);

// Ends the job, naming `call`, if the handle is none.
struct io_file *io_file_of(MPI_File handle, const char *call);

// Where it is in this launch. The text lasts until the next call.
const char *io_path(const struct io_file *file);

// The real file, opened and given its view if need be. Returns MPI's error.
int io_realize(const struct io_file *file, MPI_File *real);

// Passes the outcome of real calls through the set-up log, and an error to the file's handler.
int io_conclude(const char *call, struct io_file *file, int error);

// Closes the real files, before a restore.
void io_forget_real(void);

#endif
