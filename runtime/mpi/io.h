// MPI-IO. Open MPI's collective file operations do not survive a death, so each rank opens the file
// by itself, and what ranks must agree on goes through the protected collectives. A job without
// spares opens it on all ranks too, for collective reads and writes.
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

// Whether collective accesses go to a file that all ranks have opened together.
bool io_can_aggregate(const struct io_file *file);
// That file. All ranks take part.
int io_realize_together(const struct io_file *file, MPI_File *real);

// Collectives of the file's ranks that the set-up log does not have, since that of format 1 lacks
// them. They do nothing unless the process is live.
void io_await_all(const struct io_file *file);
void io_find_greatest(const struct io_file *file, MPI_Offset *values, int count);

// Passes the outcome of real calls through the set-up log, and an error to the file's handler.
int io_conclude(const char *call, struct io_file *file, int error);

// Closes the real files, before a restore.
void io_forget_real(void);

// The shared file pointer, in io_shared.c. Each rank's `shared_position` is the end of its own last
// access. These return MPI's error.

// Moves the pointer on, and gives where it was.
int io_advance_shared(struct io_file *file, MPI_Offset distance, MPI_Offset *start,
                      const char *call);
// All ranks take part, and then have the same `shared_position`.
void io_unite_shared(struct io_file *file, const char *call);

#endif
