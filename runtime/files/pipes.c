#include "files/pipes.h"

#include "base/report.h"
#include "base/thread.h"
#include "files/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The bytes follow: the history of a pipe to a child, or else what waits in it.
struct saved_pipe {
    uint32_t serial;
    int32_t capacity;
    uint32_t is_shared;
    uint32_t has_child;
    uint64_t bytes_read;
    uint64_t digest;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pipe *pipes;
static struct buffer restored; // struct pipe *

struct pipe *pipe_create(int fd, uint32_t serial) {
    HOLDING(&lock);
    struct stat status = {0};
    fstat(fd, &status);
    struct pipe *pipe = checked_calloc(1, sizeof *pipe);
    *pipe = (struct pipe){.references = 1, .serial = serial, .inode = status.st_ino, .next = pipes};
    return pipes = pipe;
}

void pipe_hold(struct pipe *pipe) {
    HOLDING(&lock);
    pipe->references++;
}

void pipe_release(struct pipe *pipe) {
    HOLDING(&lock);
    if (--pipe->references)
        return;
    struct pipe **link = &pipes;
    while (*link != pipe)
        link = &(*link)->next;
    *link = pipe->next;
    buffer_release(&pipe->history);
    free(pipe);
}

struct pipe *pipes_join(const struct stat *status) {
    HOLDING(&lock);
    for (struct pipe *pipe = pipes; pipe && S_ISFIFO(status->st_mode); pipe = pipe->next)
        if (pipe->inode == status->st_ino) {
            pipe->references++;
            pipe->children++;
            return pipe;
        }
    return NULL;
}

void pipe_leave(struct pipe *pipe) {
    {
        HOLDING(&lock);
        pipe->children--;
    }
    pipe_release(pipe);
}

void pipes_note_child(void) {
    HOLDING(&lock);
    for (struct pipe *pipe = pipes; pipe; pipe = pipe->next)
        pipe->is_shared = true;
}

void pipe_note_write(struct pipe *pipe, const void *bytes, size_t size) {
    HOLDING(&lock);
    pipe->has_outgrown_history |= pipe->history.size + size > PIPE_HISTORY_LIMIT;
    if (pipe->has_outgrown_history)
        buffer_release(&pipe->history);
    else
        buffer_append(&pipe->history, bytes, size);
}

// It must not depend on how the bytes were cut into reads.
uint64_t pipe_digest(uint64_t digest, const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        digest = (digest ^ (unsigned char)bytes[i]) * 0x100000001b3U;
    return digest;
}

void pipe_note_read(struct pipe *pipe, const void *bytes, size_t size) {
    HOLDING(&lock);
    struct buffer *history = &pipe->history;
    size_t own = size < history->size ? size : history->size;
    if (own)
        memmove(history->data, history->data + own, history->size -= own);
    pipe->bytes_read += size - own;
    pipe->digest = pipe_digest(pipe->digest, (const char *)bytes + own, size - own);
}

// The program's descriptor of the read end if it has one, or else of the write end, or -1.
static int find_end(const struct pipe *pipe, enum pipe_end *end) {
    int found = -1;
    *end = WRITE_END;
    EACH_DESCRIPTOR(fd, opening)
        if (opening->pipe == pipe && *end == WRITE_END) {
            found = fd;
            *end = (opening->flags & O_ACCMODE) == O_RDONLY ? READ_END : WRITE_END;
        }
    return found;
}

// Copies what waits in a pipe, and leaves it there.
static void save_contents(struct buffer *image, int fd, int capacity) {
    int copy[2];
    if (pipe2(copy, O_CLOEXEC) != 0)
        report_fatal("cannot save what waits in a pipe: %s; raise `ulimit -n`", strerror(errno));
    fcntl(copy[WRITE_END], F_SETPIPE_SZ, capacity);
    ssize_t size = tee(fd, copy[WRITE_END], (size_t)capacity, SPLICE_F_NONBLOCK);
    char *bytes = buffer_extend_sized(image, size > 0 ? (size_t)size : 0);
    if (size > 0 && read(copy[READ_END], bytes, (size_t)size) != size)
        report_fatal("cannot save what waits in a pipe: %s", strerror(errno));
    close(copy[READ_END]);
    close(copy[WRITE_END]);
}

void pipes_save(struct buffer *image) {
    HOLDING(&lock);
    for (const struct pipe *pipe = pipes; pipe; pipe = pipe->next) {
        enum pipe_end end;
        int fd = find_end(pipe, &end), capacity = fcntl(fd, F_GETPIPE_SZ);
        BUFFER_PUSH(image, struct saved_pipe, pipe->serial, capacity, pipe->is_shared,
                    pipe->children > 0, pipe->bytes_read, pipe->digest);
        if (!pipe->children && end == READ_END)
            save_contents(image, fd, capacity);
        else
            buffer_append_sized(image, pipe->history.data, pipe->children ? pipe->history.size : 0);
    }
}

void pipes_restore(struct reader saved) {
    pipes_close_ends();
    while (saved.left) {
        const struct saved_pipe *entry = READER_TAKE(&saved, struct saved_pipe);
        struct reader bytes = reader_take_sized(&saved);
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) != 0)
            report_fatal("cannot make a pipe again: %s; raise `ulimit -n`", strerror(errno));
        fcntl(ends[WRITE_END], F_SETPIPE_SZ, entry->capacity);
        struct pipe *pipe = pipe_create(ends[READ_END], entry->serial);
        memcpy(pipe->ends, ends, sizeof ends);
        pipe->is_shared = entry->is_shared;
        pipe->bytes_read = entry->bytes_read;
        pipe->digest = entry->digest;
        buffer_append(&pipe->history, bytes.at, bytes.left);
        if (!entry->has_child && bytes.left &&
            (fcntl(ends[WRITE_END], F_GETPIPE_SZ) < (ssize_t)bytes.left ||
             write(ends[WRITE_END], bytes.at, bytes.left) != (ssize_t)bytes.left))
            report_fatal("cannot put %zu bytes back into a pipe; raise fs.pipe-max-size",
                         bytes.left);
        BUFFER_PUSH(&restored, struct pipe *, pipe);
    }
}

struct pipe *pipes_find_restored(uint32_t serial) {
    BUFFER_EACH(&restored, struct pipe *, pipe)
        if ((*pipe)->serial == serial)
            return *pipe;
    report_fatal("the checkpoint lacks a pipe that it refers to");
}

void pipes_close_ends(void) {
    BUFFER_EACH(&restored, struct pipe *, pipe) {
        close((*pipe)->ends[READ_END]);
        close((*pipe)->ends[WRITE_END]);
        pipe_release(*pipe);
    }
    restored.size = 0;
}
