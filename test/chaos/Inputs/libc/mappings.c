#include "operations.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LENGTH = 3 * 4096, SPAN = 24 };

static struct mapping {
    char *bytes;
    int file; // kept if other operations can shorten the file, or else -1
    int is_writable;
} mappings[ALL_SLOTS];

void op_munmap(int slot) {
    struct mapping *mapping = &mappings[index_of(slot)];
    if (!mapping->bytes)
        return;
    if (step % 3 == 0)
        NOTE(msync(mapping->bytes, LENGTH, MS_ASYNC));
    NOTE(munmap(mapping->bytes, LENGTH));
    if (mapping->file >= 0)
        NOTE(close(mapping->file));
    mapping->bytes = NULL;
}

// What a private mapping shows of later changes is unspecified, so it gets the constant file.
void op_mmap(int slot, int how, const char *name) {
    enum { CONSTANT, READ_ONLY, PRIVATE_FILE, NAMED, DESCRIPTOR };
    op_munmap(slot);
    int file = -1, flags = how == CONSTANT ? MAP_PRIVATE : MAP_SHARED;
    if (how == CONSTANT) {
        file = open(job_path("constant/table"), O_RDONLY);
    } else if (how == READ_ONLY) {
        file = open(path_of(name), O_RDONLY);
    } else if (how == PRIVATE_FILE) {
        file = open(private_path("mapping", index_of(slot)), O_RDWR | O_CREAT, 0644);
        NOTE(ftruncate(file, LENGTH));
    } else if (how == NAMED) {
        file = open(path_of(name), O_RDWR | O_CREAT, 0644);
        NOTE(posix_fallocate(file, 0, LENGTH));
    } else {
        file = dup(descriptor_in(slot));
    }
    int is_writable = how != READ_ONLY;
    char *bytes = mmap(NULL, LENGTH, PROT_READ | (is_writable ? PROT_WRITE : 0), flags, file, 0);
    NOTE(bytes == MAP_FAILED ? -1 : 0);
    if (file >= 0 && (bytes == MAP_FAILED || how == CONSTANT || how == PRIVATE_FILE)) {
        NOTE(close(file));
        file = -1;
    }
    if (bytes != MAP_FAILED)
        mappings[index_of(slot)] = (struct mapping){bytes, file, is_writable};
}

void op_use_mapping(int slot, int offset, int writes) {
    struct mapping *mapping = &mappings[index_of(slot)];
    struct stat status = {.st_size = LENGTH};
    if (!mapping->bytes && rank >= 0)
        op_mmap(slot, 2 + slot % 2, "c");
    if (!mapping->bytes || (mapping->file >= 0 && NOTE(fstat(mapping->file, &status))))
        return;
    long length = status.st_size < LENGTH ? status.st_size : LENGTH;
    NOTE_BYTES(mapping->bytes, length);
    if (!writes || !mapping->is_writable || length <= SPAN)
        return;
    memcpy(mapping->bytes + (offset + 100 * (step + 1)) % (length - SPAN), text(SPAN), SPAN);
    // The kernel would change the time at a moment of its own choice.
    if (mapping->file >= 0)
        NOTE(futimens(mapping->file, NULL));
}
