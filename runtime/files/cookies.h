// Streams that have no descriptor. All that they keep is in the saved heap, so a new FILE can be
// made for them in any process.
#ifndef RESIL_FILES_COOKIES_H
#define RESIL_FILES_COOKIES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum cookie_kind {
    COOKIE_OF_PROGRAM, // fopencookie
    COOKIE_GROWING,    // open_memstream
    COOKIE_FIXED,      // fmemopen
};

// Checkpoints hold this layout.
struct cookie {
    void *argument;
    cookie_io_functions_t functions;
    char **text_out;
    size_t *size_out;
    char *bytes;
    size_t capacity; // the first member that is no pointer
    size_t size;
    size_t position;
    enum cookie_kind kind;
    bool appends;
    bool owns_bytes;
};

// Copies it to the saved heap. Closing its stream frees it.
struct cookie *cookie_create(struct cookie cookie);
FILE *cookie_open(struct cookie *cookie, const char *mode, uint32_t slot);
// Closes the stream, and leaves its cookie alone.
void cookie_discard(FILE *file);

#endif
