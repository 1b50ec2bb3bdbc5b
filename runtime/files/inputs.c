#include "files/inputs.h"

#include "base/numbers.h"
#include "base/thread.h"
#include "files/claims.h"
#include "files/digest.h"
#include "state/files.h"
#include "state/foreign.h"
#include "store/journal.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_SPANS = 1 << 16 };

struct span {
    uint64_t start, end;
};

// The section is the number of the present interval, the keys of the files that the job has changed
// after their length, and for each input one of these, its stored path and its spans.
struct fingerprint {
    uint64_t size, inode;
    int64_t modified, status_changed;
    struct digest digest;
    uint64_t interval; // in which it was last read
    uint32_t is_of_set_up;
    uint16_t has_met_end; // in set-up, so its size matters
    uint16_t lacks_digest;
};

struct input {
    struct fingerprint print;
    char *path;
    struct buffer spans; // sorted, and apart from each other
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map inputs = MAP_OF(struct input *), changed = MAP_OF(uint64_t),
                  edited = MAP_OF(bool);
static uint64_t interval;
static bool is_enabled;
static char *unchecked;

void inputs_enable(void) {
    is_enabled = true;
}

static uint64_t key_of(const char *path) {
    return hash_text(files_stored_path(path)) | 1;
}

static uint64_t key_of_inode(uint64_t inode) {
    return hash_mix(0, inode) | 1;
}

// These belong to the node, and differ from one to the next.
static bool is_of_system(const char *path) {
    static const char *const folders[] = {"/etc", "/run", "/var/run", "/usr/share/zoneinfo"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        if (files_is_below(path, folders[i]) &&
            (!files_is_below(path, files_home()) || !files_home()[1]))
            return true;
    return files_is_of_kernel(path);
}

static struct fingerprint stamp_of(const struct stat *file) {
    return (struct fingerprint){(uint64_t)file->st_size, file->st_ino,
                                nanoseconds_of(file->st_mtim), nanoseconds_of(file->st_ctim),
                                .interval = interval};
}

static bool has_stamp(const struct fingerprint *print, const struct stat *file) {
    struct fingerprint now = stamp_of(file);
    return now.size == print->size && now.modified == print->modified &&
           (print->lacks_digest ||
            (now.inode == print->inode && now.status_changed == print->status_changed));
}

static struct input *find_or_add(const char *path) {
    struct input **place = map_insert(&inputs, key_of(path), NULL);
    if (!*place) {
        *place = checked_calloc(1, sizeof **place);
        (*place)->path = strdup(path);
    }
    return *place;
}

struct input *inputs_open(const char *link) {
    if (!is_enabled)
        return NULL;
    HOLDING(&lock);
    struct stat file;
    char *path = realpath(link, NULL);
    bool is_input = path && !is_of_system(path) && !foreign_is_trusted(strrchr(path, '/') + 1) &&
                    !map_find(&changed, key_of(path)) && stat(path, &file) == 0 &&
                    S_ISREG(file.st_mode);
    struct input *input = is_input ? find_or_add(path) : NULL;
    free(path);
    if (!input || has_stamp(&input->print, &file))
        return input;
    // The program reads it anew, and so takes the change on.
    input->print = stamp_of(&file);
    input->spans.size = 0;
    return input;
}

static void add_bytes(struct input *input, struct span part, uint64_t offset, const char *bytes) {
    if (part.start >= part.end)
        return;
    int fd = bytes ? -1 : open(input->path, O_RDONLY | O_CLOEXEC);
    if (bytes)
        digest_add(&input->print.digest, part.start, bytes + (part.start - offset),
                   part.end - part.start);
    else
        input->print.lacks_digest |=
            !digest_add_file(&input->print.digest, fd, part.start, part.end - part.start);
    if (fd >= 0)
        close(fd);
}

// Only bytes that no span has yet count.
static void add_span(struct input *input, struct span read, const char *bytes) {
    struct span *spans = BUFFER_AT(&input->spans, struct span, 0), joined = read;
    size_t count = BUFFER_COUNT(&input->spans, struct span), first = 0, last;
    for (size_t high = count; first < high;) {
        size_t middle = (first + high) / 2;
        if (spans[middle].end < read.start)
            first = middle + 1;
        else
            high = middle;
    }
    uint64_t done = read.start;
    for (last = first; last < count && spans[last].start <= read.end; last++) {
        add_bytes(input, (struct span){done, spans[last].start}, read.start, bytes);
        done = spans[last].end > done ? spans[last].end : done;
        joined.start = spans[last].start < joined.start ? spans[last].start : joined.start;
    }
    add_bytes(input, (struct span){done, read.end}, read.start, bytes);
    joined.end = done > read.end ? done : read.end;
    buffer_extend(&input->spans, sizeof joined);
    spans = BUFFER_AT(&input->spans, struct span, 0);
    memmove(spans + first + 1, spans + last, (count - last) * sizeof joined);
    spans[first] = joined;
    input->spans.size = (count + 1 - (last - first)) * sizeof joined;
}

static uint64_t bytes_in(struct reader spans) {
    uint64_t size = 0;
    while (spans.left) {
        const struct span *span = READER_TAKE(&spans, struct span);
        size += span->end - span->start;
    }
    return size;
}

void inputs_note_read(struct input *input, uint64_t offset, const void *bytes, uint64_t size,
                      uint64_t limit) {
    if (!input)
        return;
    IN_RUNTIME;
    pthread_mutex_lock(&lock);
    struct fingerprint *print = &input->print;
    bool is_set_up = journal_mode != JOURNAL_OFF;
    print->interval = interval;
    print->is_of_set_up |= is_set_up;
    print->has_met_end |= is_set_up && !size;
    if (!bytes && size)
        size = offset >= print->size         ? 0
               : size < print->size - offset ? size
                                             : print->size - offset;
    print->lacks_digest |=
        BUFFER_COUNT(&input->spans, struct span) >= MOST_SPANS ||
        (!bytes && size && (size > limit || bytes_in(reader_of(&input->spans)) > limit));
    if (print->lacks_digest)
        buffer_release(&input->spans);
    else if (size)
        add_span(input, (struct span){offset, offset + size}, bytes);
    pthread_mutex_unlock(&lock);
}

void inputs_note_need(struct input *input) {
    HOLDING(&lock);
    if (input)
        input->print.interval = interval;
}

static void add_changed(uint64_t key) {
    *(uint64_t *)map_insert(&changed, key, NULL) = key;
}

void inputs_note_change(const char *path, const struct stat *status) {
    HOLDING(&lock);
    add_changed(key_of(path));
    if (S_ISREG(status->st_mode) && status->st_nlink > 1)
        add_changed(key_of_inode(status->st_ino));
}

static void save(struct buffer *image, const struct landmarks *landmarks) {
    (void)landmarks;
    HOLDING(&lock);
    BUFFER_PUSH(image, uint64_t, interval++);
    size_t start = buffer_begin_sized(image), cursor = 0;
    for (const uint64_t *key; (key = map_next(&changed, &cursor));)
        BUFFER_PUSH(image, uint64_t, *key);
    buffer_end_sized(image, start);
    cursor = 0;
    for (struct input **each; (each = map_next(&inputs, &cursor));) {
        const char *stored = files_stored_path((*each)->path);
        if (map_find(&changed, key_of((*each)->path)))
            continue;
        buffer_append(image, &(*each)->print, sizeof(struct fingerprint));
        buffer_append_sized(image, stored, strlen(stored) + 1);
        buffer_append_sized(image, (*each)->spans.data, (*each)->spans.size);
    }
}

struct saved_input {
    const struct fingerprint *print;
    char *path; // the caller frees it
    struct reader spans;
};

static struct saved_input take_input(struct reader *saved) {
    struct saved_input input = {.print = READER_TAKE(saved, struct fingerprint)};
    input.path = files_real_path(reader_take_sized(saved).at);
    input.spans = reader_take_sized(saved);
    return input;
}

static void forget_inputs(void) {
    size_t cursor = 0;
    for (struct input **each; (each = map_next(&inputs, &cursor));) {
        free((*each)->path);
        buffer_release(&(*each)->spans);
        free(*each);
    }
    map_release(&inputs);
}

static void prepare(struct reader saved, bool replaying) {
    HOLDING(&lock);
    interval = *READER_TAKE(&saved, uint64_t) + 1;
    map_release(&changed);
    for (struct reader keys = reader_take_sized(&saved); keys.left;)
        add_changed(*READER_TAKE(&keys, uint64_t));
    if (!edited.count)
        forget_inputs();
    while (saved.left) {
        struct saved_input entry = take_input(&saved);
        struct input *input =
            map_find(&edited, key_of(entry.path)) ? NULL : find_or_add(entry.path);
        if (input) {
            input->print = *entry.print;
            input->spans.size = 0;
            buffer_append(&input->spans, entry.spans.at, entry.spans.left);
        }
        free(entry.path);
    }
    if (!replaying)
        map_release(&edited);
}

const struct provider inputs_provider = {.tag = "inputs", .save = save, .prepare = prepare};

static const struct input *read_alike_here(struct saved_input saved, const struct stat *file) {
    struct input *const *own = map_find(&inputs, key_of(saved.path));
    return own && !(*own)->print.lacks_digest && has_stamp(&(*own)->print, file) &&
                   (*own)->spans.size == saved.spans.left &&
                   (!saved.spans.left ||
                    memcmp((*own)->spans.data, saved.spans.at, saved.spans.left) == 0)
               ? *own
               : NULL;
}

static bool is_unchanged(struct saved_input input, uint64_t last_interval, bool before_replay) {
    const struct fingerprint *print = input.print;
    struct stat file;
    // People clear away what the loop has long been done with.
    if (stat(input.path, &file) != 0)
        return !print->is_of_set_up && print->interval < last_interval;
    if (has_stamp(print, &file))
        return true;
    if (print->lacks_digest || (print->has_met_end && (uint64_t)file.st_size != print->size))
        return false;
    const struct input *own = read_alike_here(input, &file);
    if (own)
        return digests_are_equal(own->print.digest, print->digest);
    if (before_replay && print->is_of_set_up && (uint64_t)file.st_size >= print->size &&
        bytes_in(input.spans) > INPUT_REREAD_LIMIT) {
        unchecked = unchecked ? unchecked : strdup(input.path);
        return true;
    }
    struct digest digest = {0};
    int fd = open(input.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_whole = true;
    while (is_whole && input.spans.left) {
        const struct span *span = READER_TAKE(&input.spans, struct span);
        is_whole = digest_add_file(&digest, fd, span->start, span->end - span->start);
    }
    if (fd >= 0)
        close(fd);
    return is_whole && digests_are_equal(digest, print->digest);
}

const char *inputs_unchecked(void) {
    return unchecked;
}

void inputs_list_changed(struct reader sections, bool before_replay, struct buffer *paths) {
    free(unchecked);
    unchecked = NULL;
    struct reader saved;
    if (!providers_find_section(sections, &inputs_provider, &saved))
        return;
    uint64_t last_interval = *READER_TAKE(&saved, uint64_t);
    for (reader_take_sized(&saved); saved.left;) {
        struct saved_input input = take_input(&saved);
        if (!foreign_is_trusted(strrchr(input.path, '/') + 1) &&
            !is_unchanged(input, last_interval, before_replay))
            buffer_append_sized(paths, input.path, strlen(input.path) + 1);
        free(input.path);
    }
}

static bool is_among(uint64_t key, struct reader keys) {
    while (keys.left)
        if (*READER_TAKE(&keys, uint64_t) == key)
            return true;
    return map_find(&changed, key);
}

bool inputs_is_changed_by_job(struct reader sections, const char *path) {
    HOLDING(&lock);
    struct reader saved, keys = {0};
    if (providers_find_section(sections, &inputs_provider, &saved) && READER_TAKE(&saved, uint64_t))
        keys = reader_take_sized(&saved);
    struct stat file;
    bool is_changed = stat(path, &file) == 0 && is_among(key_of_inode(file.st_ino), keys);
    char *part = strdup(path);
    for (char *end = strchr(part, '\0'); !is_changed && end && end != part;
         end = strrchr(part, '/')) {
        *end = '\0';
        is_changed = is_among(key_of(part), keys);
    }
    free(part);
    return is_changed;
}

void inputs_accept_edit(const char *path) {
    HOLDING(&lock);
    map_insert(&edited, key_of(path), NULL);
}

bool inputs_is_edited(const char *path) {
    HOLDING(&lock);
    char *target = edited.count ? files_target_path(path) : NULL;
    bool is_edited = target && map_find(&edited, key_of(target));
    free(target);
    return is_edited;
}

bool inputs_have_edits(void) {
    HOLDING(&lock);
    return edited.count;
}
