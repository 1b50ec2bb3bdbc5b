// The pipes that the program has made. One to a child process that is still running comes back by
// starting that child anew, so all that has gone in is kept, and all that has come out is summed.
#ifndef RESIL_FILES_PIPES_H
#define RESIL_FILES_PIPES_H

#include "base/buffer.h"

#include <sys/stat.h>

enum pipe_end { READ_END, WRITE_END };

// The most that may be written to a child that runs across checkpoints.
enum { PIPE_HISTORY_LIMIT = 256 << 20 };

struct pipe {
    int references;
    uint32_t serial;
    ino_t inode;
    bool is_shared; // a child has been started while it was open
    int children;   // that are running, and have it as a standard stream
    bool has_outgrown_history;
    struct buffer history; // what the program has written, and has not read back itself
    uint64_t bytes_read;
    uint64_t digest; // of those
    int ends[2];     // from a restore until pipes_close_ends
    struct pipe *next;
};

// All of this is safe in any thread. The new pipe has one reference.
struct pipe *pipe_create(int fd, uint32_t serial);
void pipe_hold(struct pipe *pipe);
void pipe_release(struct pipe *pipe);
// For a child's standard stream: holds the pipe with that status and counts the child, if it is
// known.
struct pipe *pipes_join(const struct stat *status);
void pipe_leave(struct pipe *pipe);
void pipes_note_child(void);

void pipe_note_write(struct pipe *pipe, const void *bytes, size_t size);
void pipe_note_read(struct pipe *pipe, const void *bytes, size_t size);
uint64_t pipe_digest(uint64_t digest, const char *bytes, size_t size);

void pipes_save(struct buffer *image);
// The new pipes last until pipes_close_ends, and longer if something holds them.
void pipes_restore(struct reader saved);
struct pipe *pipes_find_restored(uint32_t serial);
void pipes_close_ends(void);

#endif
