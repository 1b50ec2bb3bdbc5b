#include "base/spill.h"

#include "base/report.h"
#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { SMALLEST_MAPPING = 1 << 20, HUGE_MAPPING = 32 << 20, IN_MEMORY = -1 };

struct span {
    size_t start, end;
};

struct mapping {
    char *data;
    size_t size;
    int file;
    bool is_sealed;
    size_t used;                // bytes, in `recent`
    struct span recent, before; // whose pages have yet to go
    struct mapping *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct mapping *mappings;
static atomic_int files;
static _Atomic size_t in_memory, allowance = SIZE_MAX;
static _Atomic ptrdiff_t growth, most_growth;
static bool yields_to_growth;
static size_t log_threshold = SIZE_MAX;
static const char *candidates[SPILL_DIRECTORIES], *last_directory;

void spill_configure(size_t log_limit, const char *const directories[SPILL_DIRECTORIES]) {
    log_threshold = log_limit;
    memcpy((void *)candidates, (const void *)directories, sizeof candidates);
    last_directory = directories[0];
}

const char *spill_directory(void) {
    return last_directory;
}

// A write to a page that has no room behind it would be a fault.
static int open_in(const char *directory, size_t size) {
    struct statfs system;
    if (!directory || statfs(directory, &system) != 0 || system.f_type == TMPFS_MAGIC ||
        system.f_type == RAMFS_MAGIC)
        return -1;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/resil-spill-XXXXXX", directory);
    int file = mkostemp(path, O_CLOEXEC);
    if (file < 0)
        return -1;
    unlink(path);
    if (posix_fallocate(file, 0, (off_t)size) == 0)
        return file;
    close(file);
    return -1;
}

static int open_file(size_t size) {
    for (int i = 0; i < SPILL_DIRECTORIES; i++) {
        int file = open_in(candidates[i], size);
        if (file >= 0) {
            last_directory = candidates[i];
            return file;
        }
    }
    return -1;
}

static struct mapping *find(const void *address) {
    struct mapping *mapping = mappings;
    while (mapping && (uintptr_t)address - (uintptr_t)mapping->data >= mapping->size)
        mapping = mapping->next;
    return mapping;
}

static struct mapping *find_on_disk(const void *address) {
    struct mapping *mapping = find(address);
    return mapping && mapping->file != IN_MEMORY ? mapping : NULL;
}

// The kernel cannot take back a page until it has reached the disk, so only two steps may wait.
static void note_use(struct mapping *mapping, const char *bytes, size_t size) {
    struct span *recent = &mapping->recent, before = mapping->before;
    size_t start = (size_t)(bytes - mapping->data), end = start + size;
    start -= start % SPILL_STEP;
    recent->start = mapping->used && recent->start < start ? recent->start : start;
    recent->end = mapping->used && recent->end > end ? recent->end : end;
    if ((mapping->used += size) < SPILL_STEP)
        return;
    madvise(mapping->data + recent->start, recent->end - recent->start, MADV_DONTNEED);
    sync_file_range(mapping->file, (off_t)recent->start, (off_t)(recent->end - recent->start),
                    SYNC_FILE_RANGE_WRITE);
    if (before.end)
        sync_file_range(mapping->file, (off_t)before.start, (off_t)(before.end - before.start),
                        SYNC_FILE_RANGE_WAIT_BEFORE);
    mapping->before = *recent;
    mapping->used = 0;
}

// `place` lies in the mapping.
static void transfer(struct mapping *mapping, const char *place, char *bytes, size_t size,
                     bool writes) {
    for (ssize_t done; size; place += done, bytes += done, size -= (size_t)done) {
        size_t step = size < SPILL_STEP ? size : SPILL_STEP;
        done = writes ? pwrite(mapping->file, bytes, step, place - mapping->data)
                      : pread(mapping->file, bytes, step, place - mapping->data);
        if (done <= 0)
            report_fatal("cannot keep a checkpoint in %s: %s; name another disk with --spill-dir",
                         last_directory, strerror(done ? errno : EIO));
        note_use(mapping, place, (size_t)done);
    }
}

// Other threads may read it meanwhile. Only the first `kept` bytes are.
static bool move_to_disk(struct mapping *mapping, size_t kept, size_t room) {
    if ((mapping->file = open_file(room)) == IN_MEMORY)
        return false;
    files++;
    for (size_t at = 0; at < mapping->size; at += SPILL_STEP) {
        char *step = mapping->data + at;
        size_t size = mapping->size - at < SPILL_STEP ? mapping->size - at : SPILL_STEP;
        if (at < kept)
            transfer(mapping, step, step, size, true);
        if (mmap(step, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, mapping->file,
                 (off_t)at) == MAP_FAILED)
            report_fatal("cannot map a file in %s: %s; name another disk with --spill-dir",
                         last_directory, strerror(errno));
        in_memory -= size;
    }
    // This is how MPI learns that pages which it may have registered are gone.
    madvise(mapping->data, mapping->size, MADV_DONTNEED);
    return true;
}

static bool fits(size_t more) {
    size_t taken = yields_to_growth && growth > 0 ? (size_t)growth : 0;
    return in_memory + taken + more <= allowance;
}

static void make_room(void) {
    for (struct mapping *mapping = mappings; mapping && !fits(0); mapping = mapping->next)
        if (mapping->is_sealed && mapping->file == IN_MEMORY)
            move_to_disk(mapping, mapping->size, mapping->size);
}

static void unmap(const struct mapping *mapping) {
    munmap(mapping->data, mapping->size);
    if (mapping->file == IN_MEMORY) {
        in_memory -= mapping->size;
    } else {
        close(mapping->file);
        files--;
    }
}

// Huge pages are quicker to touch first, and to pin for a transfer.
static bool grow_in_memory(struct mapping *mapping, size_t size) {
    char *data = mapping->data
                     ? mremap(mapping->data, mapping->size, size, MREMAP_MAYMOVE)
                     : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED)
        return false;
    if (size >= HUGE_MAPPING)
        madvise(data, size, MADV_HUGEPAGE);
    in_memory += size - mapping->size;
    mapping->data = data;
    mapping->size = size;
    return true;
}

static bool grow_on_disk(struct mapping *mapping, size_t kept, size_t size) {
    if (mapping->file == IN_MEMORY ? !move_to_disk(mapping, kept, size)
                                   : posix_fallocate(mapping->file, 0, (off_t)size) != 0)
        return false;
    char *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, mapping->file, 0);
    if (data == MAP_FAILED)
        return false;
    if (mapping->data)
        munmap(mapping->data, mapping->size);
    mapping->data = data;
    mapping->size = size;
    return true;
}

static void move_to_memory(struct mapping *mapping) {
    struct mapping moved = {.file = IN_MEMORY, .next = mapping->next};
    if (!grow_in_memory(&moved, mapping->size))
        return;
    transfer(mapping, mapping->data, moved.data, mapping->size, false);
    unmap(mapping);
    *mapping = moved;
}

// An image is written anew from its start, and so must keep more than its size.
static bool resize(struct mapping *mapping, const struct buffer *buffer, size_t needed) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t size = needed <= mapping->size ? mapping->size : (needed + needed / 32 + page) & -page;
    bool may_stay = !buffer->is_log || size <= log_threshold;
    if (mapping->file != IN_MEMORY && mapping->is_sealed && may_stay && fits(size))
        move_to_memory(mapping);
    mapping->is_sealed = false;
    if (size == mapping->size)
        return true;
    if (mapping->file == IN_MEMORY && may_stay && fits(size - mapping->size) &&
        grow_in_memory(mapping, size))
        return true;
    return grow_on_disk(mapping, mapping->size, size);
}

bool spill_is_due(const struct buffer *buffer, size_t size) {
    return buffer->is_mapped || (buffer->is_log && size > log_threshold) ||
           (buffer->may_spill && size >= SMALLEST_MAPPING);
}

bool spill_reserve(struct buffer *buffer, size_t size) {
    HOLDING(&lock);
    struct mapping *mapping = buffer->is_mapped ? find(buffer->data) : NULL;
    struct mapping fresh = {.file = IN_MEMORY, .next = mappings};
    if (!resize(mapping ? mapping : &fresh, buffer, size))
        return false;
    if (!mapping) {
        *(mappings = mapping = checked_calloc(1, sizeof fresh)) = fresh;
        if (buffer->data)
            memcpy(mapping->data, buffer->data, buffer->capacity < size ? buffer->capacity : size);
        free(buffer->data);
    }
    buffer->data = mapping->data;
    buffer->capacity = mapping->size;
    buffer->is_mapped = true;
    buffer->is_sealed = false;
    return true;
}

void spill_release(const struct buffer *buffer) {
    HOLDING(&lock);
    struct mapping **link = &mappings, *mapping = find(buffer->data);
    while (*link != mapping)
        link = &(*link)->next;
    *link = mapping->next;
    unmap(mapping);
    free(mapping);
}

// A device may still write what is pinned for it.
void spill_seal(struct buffer *buffer) {
    if (!buffer->is_mapped || buffer->pinned)
        return;
    HOLDING(&lock);
    find(buffer->data)->is_sealed = buffer->is_sealed = true;
    make_room();
}

void spill_set_allowance(size_t bytes, bool yields) {
    HOLDING(&lock);
    allowance = bytes;
    yields_to_growth = yields;
    growth = most_growth = 0;
    make_room();
}

void spill_note_growth(ptrdiff_t bytes) {
    ptrdiff_t now = growth += bytes;
    if (now <= most_growth)
        return;
    most_growth = now;
    if (!in_memory || fits(0))
        return;
    int error = errno;
    {
        HOLDING(&lock);
        make_room();
    }
    errno = error;
}

size_t spill_growth_undone(void) {
    return (size_t)(most_growth - growth);
}

size_t spill_in_memory(void) {
    return in_memory;
}

bool spill_fits(void) {
    return fits(0);
}

bool spill_is_on_disk(const void *bytes) {
    if (!files)
        return false;
    HOLDING(&lock);
    return find_on_disk(bytes) != NULL;
}

bool spill_needs_write(const void *bytes) {
    HOLDING(&lock);
    const struct mapping *mapping = find(bytes);
    return mapping && (mapping->is_sealed || mapping->file != IN_MEMORY);
}

void spill_write(void *to, const void *from, size_t size) {
    HOLDING(&lock);
    struct mapping *target = find_on_disk(to), *source = find_on_disk(from);
    if (!target && !source)
        memcpy(to, from, size);
    else if (!target)
        transfer(source, from, to, size, false);
    for (size_t done = 0, step; target && done < size; done += step) {
        step = size - done < SPILL_STEP ? size - done : SPILL_STEP;
        transfer(target, (char *)to + done, (char *)from + done, step, true);
        if (source)
            note_use(source, (const char *)from + done, step);
    }
}

void spill_copy(void *to, const void *from, size_t size) {
    enum { WORTH_A_CALL = 16 << 10 };
    if (size >= WORTH_A_CALL && files)
        spill_write(to, from, size);
    else if (size)
        memcpy(to, from, size);
}

void spill_note_use(const void *bytes, size_t size) {
    if (!files)
        return;
    HOLDING(&lock);
    struct mapping *mapping = find_on_disk(bytes);
    if (mapping)
        note_use(mapping, bytes, size);
}
