#include "files/copy.h"

#include "files/write_guard.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

enum { CHUNK = 1 << 18, PAGE = 4096 };

bool copy_to_file(struct file_place to, const void *bytes, size_t size) {
    for (ssize_t done; size;
         size -= (size_t)done, to.at += done, bytes = (const char *)bytes + done) {
        guard_write();
        if ((done = pwrite(to.fd, bytes, size, to.at)) <= 0)
            return false;
    }
    return true;
}

ssize_t copy_from_file(struct file_place from, void *bytes, size_t size) {
    size_t done = 0;
    for (ssize_t got = 1; got && done < size; done += (size_t)got)
        if ((got = pread(from.fd, (char *)bytes + done, size - done, from.at + (off_t)done)) < 0)
            return -1;
    return (ssize_t)done;
}

int64_t copy_between_files(struct file_place from, struct file_place to, uint64_t size,
                           uint64_t *checksum) {
    char *chunk = checked_calloc(1, size < CHUNK ? size + 1 : CHUNK);
    int64_t done = 0;
    for (ssize_t got = CHUNK; got == CHUNK && (uint64_t)done < size; from.at += got, to.at += got) {
        got = copy_from_file(from, chunk,
                             size - (uint64_t)done < CHUNK ? size - (size_t)done : CHUNK);
        if (got < 0 || (to.fd != NO_FILE && !copy_to_file(to, chunk, (size_t)got))) {
            done = -1;
            break;
        }
        *checksum = got ? XXH3_64bits_withSeed(chunk, (size_t)got, *checksum) : *checksum;
        done += got;
    }
    free(chunk);
    return done;
}

bool copy_whole_file(const char *path, struct buffer *text) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got;
    do {
        char *room = buffer_extend(text, PAGE);
        got = fd < 0 ? -1 : read(fd, room, PAGE);
        text->size -= PAGE - (size_t)(got > 0 ? got : 0);
    } while (got > 0);
    text->data[text->size] = '\0';
    if (fd >= 0)
        close(fd);
    return got == 0;
}
