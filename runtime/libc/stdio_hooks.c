#include "libc/stdio_hooks.h"

#include "base/report.h"
#include "files/streams.h"
#include "libc/set_up_reads.h"
#include "state/modules.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// The tables are part of glibc's ABI, since libstdc++ once derived from them.
enum { ALLOCATE = 13, READ, WRITE, SEEK, CLOSE, STAT, SLOTS };

static void *originals[SLOTS];

#define ORIGINAL(slot, hook) ((__typeof__(&(hook)))originals[slot])

// As glibc's, which would ask for the status that is known already.
static int allocate(FILE *stream) {
    IN_RUNTIME;
    const struct opening *opening = descriptors_find(stream->_fileno);
    if (!opening || opening->kind != OPENING_FILE || !S_ISREG(opening->status.st_mode))
        return ORIGINAL(ALLOCATE, allocate)(stream);
    blksize_t block = opening->status.st_blksize;
    size_t size = block > 0 && block < BUFSIZ ? (size_t)block : BUFSIZ;
    char *buffer = malloc(size);
    if (buffer)
        file_streams_give_buffer(stream, buffer, buffer + size, true);
    return buffer ? 1 : EOF;
}

static ssize_t read_bytes(FILE *stream, void *bytes, ssize_t size) {
    return descriptors_find(stream->_fileno)
               ? program_read(stream->_fileno, bytes, (size_t)size, AT_POSITION)
               : ORIGINAL(READ, read_bytes)(stream, bytes, size);
}

static ssize_t write_bytes(FILE *stream, const char *bytes, ssize_t size) {
    if (!descriptors_find(stream->_fileno))
        return ORIGINAL(WRITE, write_bytes)(stream, bytes, size);
    ssize_t done = 0, more = 0;
    while (done < size && (more = program_write(stream->_fileno, bytes + done,
                                                (size_t)(size - done), AT_POSITION)) >= 0)
        done += more;
    if (more < 0)
        stream->_flags |= _IO_ERR_SEEN;
    if (stream->_offset >= 0)
        stream->_offset += done;
    return done;
}

static off_t seek(FILE *stream, off_t offset, int whence) {
    return program_seek(stream->_fileno, offset, whence);
}

static int close_stream(FILE *stream) {
    descriptors_forget(stream->_fileno);
    return ORIGINAL(CLOSE, close_stream)(stream);
}

static int examine(FILE *stream, struct stat *status) {
    const struct opening *opening = descriptors_find(stream->_fileno);
    if (opening)
        set_up_reads_match_size(stream->_fileno, opening);
    return ORIGINAL(STAT, examine)(stream, status);
}

static const struct {
    const char *name;
    void *hook;
} hooks[SLOTS] = {
    [ALLOCATE] = {"_IO_file_doallocate", allocate}, [READ] = {"_IO_file_read", read_bytes},
    [WRITE] = {"_IO_file_write", write_bytes},      [SEEK] = {"_IO_file_seek", seek},
    [CLOSE] = {"_IO_file_close", close_stream},     [STAT] = {"_IO_file_stat", examine}};

static bool protect(void **table, int protection) {
    uintptr_t start = (uintptr_t)table & -(uintptr_t)getpagesize();
    return NEXT(mprotect)((void *)start, (uintptr_t)(table + SLOTS) - start, protection) == 0;
}

static bool replace_in(void **table, int first) {
    for (int slot = first; slot < SLOTS; slot++)
        if (!table || table[slot] != originals[slot])
            return false;
    bool is_read_only = module_has_read_only(table + first);
    if (is_read_only && !protect(table, PROT_READ | PROT_WRITE))
        return false;
    for (int slot = first; slot < SLOTS; slot++)
        table[slot] = hooks[slot].hook;
    return !is_read_only || protect(table, PROT_READ);
}

void stdio_hooks_install(void) {
    for (int slot = ALLOCATE; slot < SLOTS; slot++)
        originals[slot] = dlsym(RTLD_NEXT, hooks[slot].name);
    // Wide streams have a way of their own to allocate.
    if (!replace_in(dlsym(RTLD_NEXT, "_IO_file_jumps"), ALLOCATE) ||
        !replace_in(dlsym(RTLD_NEXT, "_IO_wfile_jumps"), READ))
        report_fatal(
            "cannot follow stdio in this C library, whose tables of functions are sealed or "
            "unlike those of glibc 2.34 to 2.42; build and run with one of those");
}
