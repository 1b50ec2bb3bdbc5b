// The program's stdio streams. Each comes back with its buffer as it was, so a checkpoint flushes
// nothing, and bytes reach their file at the same moments as in an undisturbed run.
#ifndef RESIL_FILES_STREAMS_H
#define RESIL_FILES_STREAMS_H

#include "base/buffer.h"
#include "base/report.h"

#include <stdio.h>
#include <sys/types.h>

struct stream {
    FILE *file;
    uint32_t serial;       // from 1
    pid_t child;           // of popen, or 0
    struct cookie *cookie; // if it has no descriptor
    bool is_unsaved;
};

// The bytes of the buffer follow, and then those that ungetc has pushed back, each after a length.
struct saved_stream {
    uint32_t serial;
    int32_t fd;
    int32_t flags;
    int32_t orientation;
    int32_t child;
    uint32_t slot; // of the FILE, or 0
    uint64_t cookie;
    int64_t offset;
    uint64_t buffer_size;
    uint64_t
        pointers[6]; // for reading and for writing: base, next and end, from the buffer's start
};

void file_streams_start(void);

// These are safe in any thread. The first chooses the serial. The others give zeros for none.
void file_streams_add(struct stream stream);
struct stream file_streams_remove(FILE *file);
uint32_t file_streams_serial_of(const void *file);
FILE *file_streams_by_serial(uint32_t serial);
// What a stream has read from `fd`, and not yet given to the program.
off_t file_streams_read_ahead(int fd);

// Exported by glibc.
void file_streams_give_buffer(FILE *file, char *start, char *end,
                              int is_freed_with_it) __asm__("_IO_setb");

// The flags of a new stream that is opened with open's `flags`.
int file_streams_flags_for(int flags);
int file_streams_standard_flags(int fd);

void file_streams_audit(struct problem *problem);
void file_streams_save(struct buffer *image);
// Parts them from their descriptors, and drops what they have not written.
void file_streams_detach(void);
// Comes after the descriptors are back.
void file_streams_restore(struct reader saved);
// Comes after the locale is back.
void file_streams_orient(struct reader saved);

#endif
