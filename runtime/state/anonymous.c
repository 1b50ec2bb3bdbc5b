#include "state/anonymous.h"

#include "base/sizes.h"
#include "base/thread.h"
#include "state/areas.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { READ_WRITE = PROT_READ | PROT_WRITE, PLACING_FLAGS = MAP_FIXED | MAP_FIXED_NOREPLACE };
enum { RESERVING_FLAGS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

// In an image, a string follows each: of one that cannot be read, each run of pages as an address
// and a string. All other contents are among the pieces.
struct segment {
    struct range range;
    int32_t protection, flags;
    uint32_t has_been_writable;
    uint16_t is_of_library;
    uint16_t is_reserved; // for contents that are saved elsewhere
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer segments; // by address
static struct buffer touched;

static struct range in_pages(struct range range) {
    return (struct range){range.start, round_up(range.size, (size_t)getpagesize())};
}

static size_t count(void) {
    return BUFFER_COUNT(&segments, struct segment);
}

static struct segment *at(size_t index) {
    return BUFFER_AT(&segments, struct segment, index);
}

static size_t first_ending_after(const char *address) {
    size_t low = 0;
    for (size_t high = count(); low < high;) {
        size_t middle = (low + high) / 2;
        if (at(middle)->range.start + at(middle)->range.size > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static struct segment *find(const void *address) {
    size_t index = first_ending_after(address);
    return index < count() && range_holds(at(index)->range, address) ? at(index) : NULL;
}

static void insert(size_t index, struct segment segment) {
    buffer_extend(&segments, sizeof segment);
    memmove(at(index + 1), at(index), (count() - 1 - index) * sizeof segment);
    *at(index) = segment;
}

// Returns the index of the first segment at or after `address`.
static size_t split_at(char *address) {
    size_t index = first_ending_after(address);
    if (index == count() || at(index)->range.start >= address)
        return index;
    struct segment front = *at(index);
    front.range.size = (size_t)(address - front.range.start);
    at(index)->range = (struct range){address, at(index)->range.size - front.range.size};
    insert(index, front);
    return index + 1;
}

static size_t remove_range(struct range range) {
    size_t first = split_at(range.start), end = split_at(range.start + range.size);
    if (first < end)
        memmove(at(first), at(end), (count() - end) * sizeof(struct segment));
    segments.size -= (end - first) * sizeof(struct segment);
    return first;
}

static void add(struct segment segment) {
    segment.range = in_pages(segment.range);
    insert(remove_range(segment.range), segment);
}

// Large ones are aligned for huge pages.
static char *find_room(size_t size) {
    size_t alignment = size >= 1 << 30 ? 1 << 30 : size >= 2 << 20 ? 2 << 20 : 1;
    uintptr_t start = AREA_OF_MAPPINGS;
    BUFFER_EACH(&segments, const struct segment, segment) {
        if (!area_is_of_mappings(segment->range.start))
            continue;
        if ((uintptr_t)segment->range.start >= start &&
            (uintptr_t)segment->range.start - start >= size)
            break;
        start = round_up((uintptr_t)segment->range.start + segment->range.size, alignment);
    }
    return start < AREA_OF_DEVICES && size <= AREA_OF_DEVICES - start ? (char *)start : NULL;
}

static void *map_in_area(size_t size, int protection, int flags) {
    char *room = find_room(size);
    if (room)
        return mmap(room, size, protection, flags | MAP_FIXED_NOREPLACE, -1, 0);
    errno = ENOMEM;
    return MAP_FAILED;
}

static bool chooses_own_place(int flags) {
#ifdef MAP_32BIT
    if (flags & MAP_32BIT)
        return true;
#endif
    return flags & PLACING_FLAGS;
}

void *anonymous_map(void *start, size_t size, int protection, int flags, bool is_of_library) {
    HOLDING(&lock);
    flags |= MAP_ANONYMOUS;
    char *mapped = MAP_FAILED;
    if (chooses_own_place(flags) || start)
        mapped = mmap(start, size, protection,
                      flags | (chooses_own_place(flags) ? 0 : MAP_FIXED_NOREPLACE), -1, 0);
    if (mapped == MAP_FAILED && !chooses_own_place(flags))
        mapped = map_in_area(size, protection, flags);
    // A program may clear part of a block or an array this way.
    if (mapped != MAP_FAILED && !heap_contains(mapped) && !module_among_known(mapped))
        add((struct segment){{mapped, size},
                             protection,
                             flags & ~(PLACING_FLAGS | MAP_POPULATE),
                             (protection & PROT_WRITE) != 0,
                             is_of_library,
                             false});
    return mapped;
}

void *anonymous_reserve_for_file(void *start, size_t size) {
    HOLDING(&lock);
    if (start && !area_is_of_mappings(start) && !find(start))
        return start;
    if (!start && (start = map_in_area(size, PROT_NONE, RESERVING_FLAGS)) == MAP_FAILED)
        return NULL;
    add((struct segment){{start, size}, PROT_NONE, RESERVING_FLAGS, .is_reserved = true});
    return start;
}

void *anonymous_map_unsaved(size_t size) {
    HOLDING(&lock);
    void *start = map_in_area(size, READ_WRITE, RESERVING_FLAGS);
    if (start != MAP_FAILED)
        add((struct segment){{start, size}, READ_WRITE, RESERVING_FLAGS, .is_reserved = true});
    return start;
}

void *anonymous_remap(struct range old, size_t size, int flags, void *wanted) {
    HOLDING(&lock);
    struct segment segment = *find(old.start);
    bool is_anywhere = flags == MREMAP_MAYMOVE;
    char *mapped = mremap(old.start, old.size, size, is_anywhere ? 0 : flags, wanted);
    if (mapped == MAP_FAILED && is_anywhere && errno == ENOMEM && (wanted = find_room(size)))
        mapped = mremap(old.start, old.size, size, MREMAP_MAYMOVE | MREMAP_FIXED, wanted);
    if (mapped == MAP_FAILED)
        return mapped;
    if (!(flags & MREMAP_DONTUNMAP))
        remove_range(in_pages(old));
    segment.range = (struct range){mapped, size};
    add(segment);
    return mapped;
}

static int unmap_and_forget(struct range range) {
    HOLDING(&lock);
    int result = munmap(range.start, range.size);
    if (result == 0)
        remove_range(in_pages(range));
    return result;
}

int anonymous_unmap(struct range range) {
    IN_RUNTIME;
    if (!segments.size)
        return munmap(range.start, range.size);
    return unmap_and_forget(range);
}

void anonymous_note_protection(struct range range, int protection) {
    if (!segments.size)
        return;
    HOLDING(&lock);
    range = in_pages(range);
    size_t first = split_at(range.start), end = split_at(range.start + range.size);
    for (struct segment *segment = at(first); segment < at(end); segment++)
        if (!segment->is_reserved) {
            segment->protection = protection;
            segment->has_been_writable |= (protection & PROT_WRITE) != 0;
        }
}

bool anonymous_contains(const void *address) {
    if (!segments.size)
        return false;
    HOLDING(&lock);
    return find(address);
}

// The kernel shows which private pages are in memory or in swap. All others are zero.
static void list_touched(const struct segment *segment, struct buffer *ranges) {
    enum { BATCH = 4096, STATE_SHIFT = 62 };
    static uint64_t entries[BATCH];
    size_t page = (size_t)getpagesize(), pages = segment->range.size / page;
    bool is_private = (segment->flags & MAP_TYPE) == MAP_PRIVATE, follows = false;
    int fd = is_private ? open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC) : -1;
    for (size_t i = 0; i < pages; i++) {
        char *start = segment->range.start + i * page;
        size_t wanted = (pages - i < BATCH ? pages - i : BATCH) * sizeof *entries;
        if (i % BATCH == 0 &&
            pread(fd, entries, wanted, (off_t)((uintptr_t)start / page * sizeof *entries)) !=
                (ssize_t)wanted)
            memset(entries, UINT8_MAX, wanted);
        bool is_touched = entries[i % BATCH] >> STATE_SHIFT;
        if (is_touched && follows)
            BUFFER_AT(ranges, struct anonymous_range,
                      BUFFER_COUNT(ranges, struct anonymous_range) - 1)
                ->range.size += page;
        else if (is_touched)
            BUFFER_PUSH(ranges, struct anonymous_range, {start, page}, segment->is_of_library);
        follows = is_touched;
    }
    if (fd >= 0)
        close(fd);
}

static void survey(void) {
    touched.size = 0;
    BUFFER_EACH(&segments, const struct segment, segment)
        if (segment->has_been_writable && (segment->protection & READ_WRITE))
            list_touched(segment, &touched);
}

const struct buffer *anonymous_ranges(void) {
    return &touched;
}

static void save_unreadable(struct buffer *image, const struct segment *segment) {
    struct buffer ranges = {0};
    list_touched(segment, &ranges);
    mprotect(segment->range.start, segment->range.size, PROT_READ);
    BUFFER_EACH(&ranges, const struct anonymous_range, run) {
        BUFFER_PUSH(image, uintptr_t, (uintptr_t)run->range.start);
        buffer_append_sized(image, run->range.start, run->range.size);
    }
    mprotect(segment->range.start, segment->range.size, segment->protection);
    buffer_release(&ranges);
}

static void save(struct buffer *image, const struct landmarks *landmarks) {
    (void)landmarks;
    BUFFER_EACH(&segments, const struct segment, segment) {
        buffer_append(image, segment, sizeof *segment);
        size_t start = buffer_begin_sized(image);
        if (segment->has_been_writable && !(segment->protection & READ_WRITE))
            save_unreadable(image, segment);
        buffer_end_sized(image, start);
    }
}

static void prepare(struct reader saved, bool replaying) {
    (void)replaying;
    BUFFER_EACH(&segments, const struct segment, segment)
        munmap(segment->range.start, segment->range.size);
    segments.size = 0;
    while (saved.left) {
        const struct segment *segment = READER_TAKE(&saved, struct segment);
        // What is no longer writable need not count against the system's memory.
        int flags = segment->flags | (segment->protection & PROT_WRITE ? 0 : MAP_NORESERVE);
        if (mmap(segment->range.start, segment->range.size,
                 segment->has_been_writable ? READ_WRITE : segment->protection,
                 flags | MAP_FIXED_NOREPLACE, -1, 0) != segment->range.start)
            report_fatal(
                "cannot map the program's %zu bytes at %p again: %s; it needs free memory, "
                "and those addresses",
                segment->range.size, (void *)segment->range.start, strerror(errno));
        buffer_append(&segments, segment, sizeof *segment);
        for (struct reader runs = reader_take_sized(&saved); runs.left;) {
            char *start = (char *)*READER_TAKE(&runs, uintptr_t);
            struct reader bytes = reader_take_sized(&runs);
            memcpy(start, bytes.at, bytes.left);
        }
    }
}

static void restore(struct reader saved, const struct landmarks *landmarks, bool replaying) {
    (void)saved, (void)landmarks, (void)replaying;
    BUFFER_EACH(&segments, const struct segment, segment)
        if (segment->has_been_writable && segment->protection != READ_WRITE)
            mprotect(segment->range.start, segment->range.size, segment->protection);
}

const struct provider anonymous_provider = {
    .tag = "mmap", .survey = survey, .save = save, .prepare = prepare, .restore = restore};
