#include "base/spill.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t spill_threshold = SIZE_MAX;
static const char *spill_directory;

void spill_configure(size_t threshold, const char *directory) {
    spill_threshold = threshold;
    spill_directory = directory;
}

bool spill_is_due(const struct buffer *buffer, size_t capacity) {
    return buffer->is_spilled || (buffer->may_spill && capacity > spill_threshold);
}

static int open_nameless(void) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/resil-log-XXXXXX", spill_directory);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

bool spill_grow(struct buffer *buffer, size_t capacity) {
    int fd = buffer->is_spilled ? buffer->file : open_nameless();
    // A write to a page that has no room behind it would be a fault.
    char *data = fd >= 0 && posix_fallocate(fd, 0, (off_t)capacity) == 0
                     ? mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                     : MAP_FAILED;
    if (data == MAP_FAILED) {
        if (fd >= 0 && !buffer->is_spilled)
            close(fd);
        return false;
    }
    if (buffer->is_spilled) {
        munmap(buffer->data, buffer->capacity);
    } else if (buffer->data) {
        memcpy(data, buffer->data, buffer->size);
        free(buffer->data);
    }
    *buffer = (struct buffer){
        data, buffer->size, capacity, .may_spill = true, .is_spilled = true, .file = fd};
    return true;
}

void spill_release(const struct buffer *buffer) {
    munmap(buffer->data, buffer->capacity);
    close(buffer->file);
}
