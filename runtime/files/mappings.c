#include "files/mappings.h"

#include "base/context.h"
#include "base/sizes.h"
#include "files/copy.h"
#include "files/saved_files.h"
#include "files/touches.h"
#include "files/undo.h"
#include "state/anonymous.h"
#include "state/areas.h"
#include "state/files.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// A struct saved_file follows, and then, after their length, the pages of a private mapping that
// differ from the file: each an offset and its bytes.
struct saved_mapping {
    uint32_t serial;
    int32_t protection;
    uint32_t is_shared;
    uint32_t is_private_copy; // its pages may have been written
    uint64_t size;
    int64_t offset;
    char *fixed_start; // if anonymous.h keeps its addresses free; else null
};

struct mapping {
    struct saved_mapping shape;
    char *start;
    int handle; // O_PATH, so that closing it drops no lock
    char *stands_for;
    bool is_temporary;
    bool is_uneven; // its parts differ in their protection
    bool is_kept;   // during a restore
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer mappings;

static size_t in_pages(size_t size) {
    size_t page = (size_t)getpagesize();
    return round_up(size, page);
}

static struct range range_of(const struct mapping *mapping) {
    return (struct range){mapping->start, mapping->shape.size};
}

static bool is_written(const struct mapping *mapping) {
    return mapping->shape.is_shared && (mapping->shape.protection & PROT_WRITE);
}

static void note_use(const struct mapping *mapping) {
    char *name =
        mapping->stands_for ? NULL : files_name_behind(files_link_to(mapping->handle).text);
    if (name)
        touches_note(name, TOUCH_READ);
    if (name && is_written(mapping)) {
        undo_note_bytes(name, (uint64_t)mapping->shape.offset, mapping->shape.size);
        undo_leave_open();
    }
    free(name);
}

static void add(struct mapping mapping, int fd, const char *stands_for) {
    mapping.handle = saved_files_open_again(fd, O_PATH);
    mapping.stands_for = stands_for ? strdup(stands_for) : NULL;
    if (mapping.handle < 0)
        report_fatal("cannot keep track of a mapped file: %s; raise `ulimit -n`", strerror(errno));
    buffer_append(&mappings, &mapping, sizeof mapping);
}

static struct mapping *last(void) {
    return BUFFER_AT(&mappings, struct mapping, BUFFER_COUNT(&mappings, struct mapping) - 1);
}

static void forget(struct mapping *mapping) {
    close(mapping->handle);
    free(mapping->stands_for);
    *mapping = *last();
    mappings.size -= sizeof *mapping;
}

void mappings_add(struct range range, int protection, int flags, int fd, off_t offset) {
    IN_RUNTIME;
    const struct opening *opening = descriptors_find(fd);
    bool is_shared = (flags & MAP_TYPE) != MAP_PRIVATE;
    pthread_mutex_lock(&lock);
    add((struct mapping){{++descriptors_serial, protection, is_shared,
                          !is_shared && (protection & PROT_WRITE), in_pages(range.size), offset,
                          NULL},
                         range.start,
                         .is_temporary = opening->is_temporary},
        fd, opening->stands_for);
    if (is_written(last()))
        note_use(last());
    pthread_mutex_unlock(&lock);
}

// Makes `address` the start of a mapping, if it lies in one.
static void split_at(const char *address) {
    BUFFER_EACH(&mappings, struct mapping, mapping) {
        if (address == mapping->start || !range_holds(range_of(mapping), address))
            continue;
        struct mapping rest = *mapping;
        size_t size = (size_t)(address - mapping->start);
        mapping->shape.size = size;
        rest.start += size;
        rest.shape.size -= size;
        rest.shape.offset += (off_t)size;
        rest.shape.serial = ++descriptors_serial;
        add(rest, rest.handle, rest.stands_for);
        return;
    }
}

static void remove_range(struct range range) {
    range.size = in_pages(range.size);
    split_at(range.start);
    split_at(range.start + range.size);
    for (size_t i = BUFFER_COUNT(&mappings, struct mapping); i-- > 0;)
        if (range_holds(range, BUFFER_AT(&mappings, struct mapping, i)->start))
            forget(BUFFER_AT(&mappings, struct mapping, i));
}

void mappings_remove(struct range range) {
    if (!mappings.size)
        return;
    IN_RUNTIME;
    pthread_mutex_lock(&lock);
    remove_range(range);
    pthread_mutex_unlock(&lock);
}

bool mappings_move(struct range from, struct range to) {
    IN_RUNTIME;
    bool is_found = false;
    pthread_mutex_lock(&lock);
    split_at(from.start);
    split_at(from.start + in_pages(from.size));
    BUFFER_EACH(&mappings, struct mapping, mapping)
        if (!is_found && (is_found = mapping->start == from.start)) {
            mapping->start = to.start;
            mapping->shape.size = in_pages(to.size);
            note_use(mapping);
        }
    pthread_mutex_unlock(&lock);
    return is_found;
}

void mappings_protect(struct range range, int protection) {
    if (!mappings.size)
        return;
    IN_RUNTIME;
    range.size = in_pages(range.size);
    pthread_mutex_lock(&lock);
    BUFFER_EACH(&mappings, struct mapping, mapping) {
        if (!range_holds(range, mapping->start) && !range_holds(range_of(mapping), range.start))
            continue;
        bool is_whole = range_holds(range, mapping->start) &&
                        range_holds(range, mapping->start + mapping->shape.size - 1);
        mapping->is_uneven =
            !is_whole && (mapping->is_uneven || protection != mapping->shape.protection);
        mapping->shape.protection = protection | (is_whole ? 0 : mapping->shape.protection);
        mapping->shape.is_private_copy |= !mapping->shape.is_shared && (protection & PROT_WRITE);
        note_use(mapping);
    }
    pthread_mutex_unlock(&lock);
}

struct location mappings_location_of(const void *address) {
    struct location found = {0};
    BUFFER_EACH(&mappings, const struct mapping, mapping) {
        bool is_within = range_holds(range_of(mapping), address);
        if (is_within || (!found.kind && address == mapping->start + mapping->shape.size))
            found = (struct location){LOCATION_MAPPING, mapping->shape.serial,
                                      (const char *)address - mapping->start};
    }
    return found;
}

static struct mapping *by_serial(uint32_t serial) {
    BUFFER_EACH(&mappings, struct mapping, mapping)
        if (mapping->shape.serial == serial)
            return mapping;
    return NULL;
}

char *mappings_address(struct location location) {
    const struct mapping *mapping = by_serial(location.key);
    return mapping ? mapping->start + location.offset : NULL;
}

void mappings_note_use(void) {
    BUFFER_EACH(&mappings, const struct mapping, mapping)
        note_use(mapping);
}

void mappings_each_file(void (*visit)(int fd, bool is_written, void *argument), void *argument) {
    BUFFER_EACH(&mappings, const struct mapping, mapping)
        visit(mapping->handle, is_written(mapping), argument);
}

void mappings_each_shared(void (*visit)(const struct shared_view *view, void *argument),
                          void *argument) {
    if (!mappings.size)
        return;
    pthread_mutex_lock(&lock);
    BUFFER_EACH(&mappings, const struct mapping, mapping)
        if (mapping->shape.is_shared && (mapping->shape.protection & PROT_READ) &&
            !mapping->is_uneven)
            visit(&(struct shared_view){range_of(mapping), mapping->shape.offset,
                                        mapping->shape.serial, mapping->handle,
                                        mapping->stands_for},
                  argument);
    pthread_mutex_unlock(&lock);
}

void mappings_audit(struct problem *problem) {
    BUFFER_EACH(&mappings, const struct mapping, mapping) {
        if (!mapping->is_uneven &&
            (!mapping->shape.is_private_copy || (mapping->shape.protection & PROT_READ)))
            continue;
        char *name = files_read_link(files_link_to(mapping->handle).text);
        problem_set(
            problem,
            "mprotect has changed a part of the mapping of %s; give it one readable protection "
            "at the head of the loop, or map the parts one by one",
            name);
        free(name);
    }
}

static void save_changed_pages(struct buffer *image, const struct mapping *mapping) {
    size_t page = (size_t)getpagesize();
    char *bytes = checked_calloc(page, 1);
    int fd = saved_files_open_again(mapping->handle, O_RDONLY);
    ssize_t got = 1;
    for (uint64_t at = 0; got > 0 && at < mapping->shape.size; at += page) {
        memset(bytes, 0, page);
        got =
            copy_from_file((struct file_place){fd, mapping->shape.offset + (off_t)at}, bytes, page);
        if (got <= 0 || memcmp(bytes, mapping->start + at, page) == 0)
            continue;
        BUFFER_PUSH(image, uint64_t, at);
        buffer_append_sized(image, mapping->start + at, page);
    }
    close(fd);
    free(bytes);
}

void mappings_save(struct buffer *image) {
    BUFFER_EACH(&mappings, const struct mapping, mapping) {
        struct saved_mapping shape = mapping->shape;
        shape.fixed_start = anonymous_contains(mapping->start) ? mapping->start : NULL;
        buffer_append(image, &shape, sizeof shape);
        saved_file_put(image, mapping->handle, mapping->stands_for, mapping->is_temporary);
        size_t start = buffer_begin_sized(image);
        if (mapping->shape.is_private_copy)
            save_changed_pages(image, mapping);
        buffer_end_sized(image, start);
    }
}

// A replay sees the file as it is now, and changes only its own copy.
static void fill_stand_in(const struct reopened *file, const struct saved_mapping *shape) {
    int real = open(file->stands_for, O_RDONLY | O_CLOEXEC);
    copy_between_files((struct file_place){real, shape->offset},
                       (struct file_place){file->fd, shape->offset}, shape->size, &(uint64_t){0});
    close(real);
}

static struct reopened open_mapped_file(struct reader *saved, const struct saved_mapping *shape,
                                        bool replaying) {
    // A shared mapping that can only be read may yet be given more by mprotect.
    struct reader peek = *saved;
    const struct saved_file *entry = READER_TAKE(&peek, struct saved_file);
    char *path = files_real_path(reader_take_sized(&peek).at);
    bool may_write = shape->is_shared && ((shape->protection & PROT_WRITE) || entry->has_contents ||
                                          access(path, W_OK) == 0);
    free(path);
    return saved_file_open(saved, may_write || replaying ? O_RDWR : O_RDONLY, replaying);
}

// One that this process has already stays in its place, which keep() and libraries may know.
static void restore_one(struct reader *saved, bool replaying) {
    const struct saved_mapping *shape = READER_TAKE(saved, struct saved_mapping);
    struct reopened file = open_mapped_file(saved, shape, replaying);
    if (file.stands_for)
        fill_stand_in(&file, shape);
    struct mapping *old = by_serial(shape->serial);
    char *start = old && old->shape.size == shape->size ? old->start : NULL;
    if (start)
        forget(old);
    else if (old)
        old->shape.serial = 0;
    start = shape->fixed_start ? shape->fixed_start : start;
    start = NEXT(mmap)(start, shape->size,
                       shape->protection | (shape->is_private_copy ? PROT_WRITE : 0),
                       (shape->is_shared ? MAP_SHARED : MAP_PRIVATE) | (start ? MAP_FIXED : 0),
                       file.fd, shape->offset);
    if (start == MAP_FAILED)
        report_fatal("cannot map %s again: %s; put the file back where every host can reach it",
                     files_read_link(files_link_to(file.fd).text), strerror(errno));
    for (struct reader pages = reader_take_sized(saved); pages.left;) {
        uint64_t at = *READER_TAKE(&pages, uint64_t);
        struct reader bytes = reader_take_sized(&pages);
        memcpy(start + at, bytes.at, bytes.left);
    }
    mprotect(start, shape->size, shape->protection);
    add((struct mapping){*shape, start, .is_temporary = file.is_temporary, .is_kept = true},
        file.fd, file.stands_for);
    close(file.fd);
    free(file.stands_for);
}

void mappings_restore(struct reader saved, bool replaying) {
    for (size_t i = BUFFER_COUNT(&mappings, struct mapping); i-- > 0;) {
        struct mapping *mapping = BUFFER_AT(&mappings, struct mapping, i);
        mapping->is_kept = false;
        // Its addresses have been given back already.
        if (area_is_of_mappings(mapping->start) || anonymous_contains(mapping->start))
            forget(mapping);
    }
    while (saved.left)
        restore_one(&saved, replaying);
    for (size_t i = BUFFER_COUNT(&mappings, struct mapping); i-- > 0;) {
        struct mapping *mapping = BUFFER_AT(&mappings, struct mapping, i);
        if (mapping->is_kept)
            continue;
        munmap(mapping->start, mapping->shape.size);
        forget(mapping);
    }
}
