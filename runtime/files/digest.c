#include "files/digest.h"

#include "base/map.h"
#include "files/copy.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WORD = sizeof(uint64_t), CHUNK = 1 << 18, SAMPLED_END = 4096 };

// Each word counts with a factor of its own, so parts of a word add up to the whole.
static unsigned __int128 term(uint64_t index, uint64_t word) {
    return (unsigned __int128)word * (hash_mix(0, index) | 1);
}

void digest_add(struct digest *digest, uint64_t offset, const void *bytes, size_t size) {
    unsigned __int128 sum = (unsigned __int128)digest->high << 64 | digest->low;
    const char *at = bytes, *end = at + size;
    for (uint64_t index = offset / WORD, lead = offset % WORD; at < end; index++, lead = 0) {
        uint64_t word = 0;
        size_t part = WORD - lead < (size_t)(end - at) ? WORD - lead : (size_t)(end - at);
        if (part == WORD)
            memcpy(&word, at, WORD);
        else
            for (size_t i = 0; i < part; i++)
                word |= (uint64_t)(unsigned char)at[i] << 8 * (lead + i);
        sum += term(index, word);
        at += part;
    }
    *digest = (struct digest){(uint64_t)sum, (uint64_t)(sum >> 64)};
}

bool digest_add_file(struct digest *digest, int fd, uint64_t offset, uint64_t size) {
    char *chunk = checked_calloc(size < CHUNK ? size + 1 : CHUNK, 1);
    for (ssize_t got; size; offset += (uint64_t)got, size -= (uint64_t)got) {
        got = copy_from_file((struct file_place){fd, (off_t)offset}, chunk,
                             size < CHUNK ? size : CHUNK);
        if (got <= 0)
            break;
        digest_add(digest, offset, chunk, (size_t)got);
    }
    free(chunk);
    return !size;
}

uint64_t digest_sample(const char *path, uint64_t size) {
    struct digest digest = {0};
    int fd = size ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0)
        return 0;
    digest_add_file(&digest, fd, 0, size <= SAMPLED_WHOLE ? size : SAMPLED_END);
    if (size > SAMPLED_WHOLE)
        digest_add_file(&digest, fd, size - SAMPLED_END, SAMPLED_END);
    close(fd);
    return hash_mix(digest.low, digest.high);
}
