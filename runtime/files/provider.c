#include "files/provider.h"

#include "base/numbers.h"
#include "files/children.h"
#include "files/format_1.h"
#include "files/inputs.h"
#include "files/kernel_audit.h"
#include "files/mappings.h"
#include "files/ongoing.h"
#include "files/pipes.h"
#include "files/saved_descriptors.h"
#include "files/saved_files.h"
#include "files/streams.h"
#include "files/touches.h"
#include "files/undo.h"
#include "state/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

static void audit(struct problem *problem) {
    EACH_DESCRIPTOR(fd, opening)
        if ((opening->flags & O_ACCMODE) == O_RDONLY)
            inputs_note_need(descriptors_input(fd, opening));
    children_audit(problem);
    descriptors_audit(problem);
    file_streams_audit(problem);
    mappings_audit(problem);
    kernel_audit(problem);
}

static void save_homes(struct buffer *image) {
    buffer_append(image, files_former_homes().at, files_former_homes().left);
    buffer_append(image, files_home(), strlen(files_home()) + 1);
}

static void save(struct buffer *image, const struct landmarks *landmarks) {
    (void)landmarks;
    void (*const savers[FILES_PARTS])(struct buffer *) = {
        pipes_save, descriptors_save, file_streams_save, mappings_save, children_save, save_homes};
    BUFFER_PUSH(image, uint64_t, descriptors_serial);
    for (enum files_part part = 0; part < FILES_PARTS; part++) {
        size_t start = buffer_begin_sized(image);
        savers[part](image);
        buffer_end_sized(image, start);
    }
    saved_files_end();
}

static uint32_t take_apart(struct reader saved, struct reader parts[FILES_PARTS]) {
    uint64_t serial = *READER_TAKE(&saved, uint64_t);
    for (enum files_part part = 0; part < FILES_PARTS; part++)
        parts[part] = reader_take_sized(&saved);
    return (uint32_t)serial;
}

// Pointers in the program's memory lead to streams and mappings, so these come first.
static void prepare(struct reader saved, bool replaying) {
    struct reader parts[FILES_PARTS];
    uint32_t serial = take_apart(saved, parts);
    for (struct reader homes = parts[PART_HOMES]; homes.left;)
        files_add_former_home(reader_take(&homes, strlen(homes.at) + 1));
    children_end_all();
    file_streams_detach();
    descriptors_close_all();
    descriptors_reserve_numbers(parts[PART_DESCRIPTORS]);
    pipes_restore(parts[PART_PIPES]);
    descriptors_restore(parts[PART_DESCRIPTORS], replaying);
    file_streams_restore(parts[PART_STREAMS]);
    mappings_restore(parts[PART_MAPPINGS], replaying);
    children_restore(parts[PART_CHILDREN], replaying);
    if (replaying)
        pipes_close_ends();
    saved_files_end();
    descriptors_serial = serial;
}

static void restore(struct reader saved, const struct landmarks *landmarks, bool replaying) {
    (void)landmarks, (void)replaying;
    struct reader parts[FILES_PARTS];
    take_apart(saved, parts);
    file_streams_orient(parts[PART_STREAMS]);
}

static struct location locate(const void *address) {
    struct location mapped = mappings_location_of(address);
    uint32_t serial = mapped.kind ? 0 : file_streams_serial_of(address);
    return serial ? (struct location){LOCATION_FILE, serial, 0} : mapped;
}

static char *address_of(struct location location) {
    return location.kind == LOCATION_FILE ? (char *)file_streams_by_serial(location.key)
                                          : mappings_address(location);
}

const struct provider files_provider = {.tag = "files",
                                        .audit = audit,
                                        .save = save,
                                        .prepare = prepare,
                                        .restore = restore,
                                        .locate = locate,
                                        .address_of = address_of,
                                        .prepare_format_1 = format_1_restore_files};

static char *name_of(int fd) {
    return files_name_behind(files_link_to(fd).text);
}

static bool is_regular(const struct opening *opening) {
    return opening->kind == OPENING_FILE && S_ISREG(opening->status.st_mode);
}

static bool is_writable(const struct opening *opening) {
    return (opening->flags & O_ACCMODE) != O_RDONLY;
}

// The program will go on writing these, so they must stay as they are while the job is down.
static void claim_open_files(void) {
    EACH_DESCRIPTOR(fd, opening) {
        char *name =
            undo_is_active() && is_regular(opening) && is_writable(opening) ? name_of(fd) : NULL;
        if (name)
            claims_describe_opening(undo_claim(name), opening->flags);
        free(name);
    }
}

void files_begin_epoch(void) {
    claim_open_files();
    ongoing_claim();
    mappings_note_use();
    children_start_again();
    pipes_close_ends();
}

static void touch(int fd, bool is_written, void *unused) {
    (void)unused;
    char *name = name_of(fd);
    if (name)
        touches_note(name, is_written ? TOUCH_CHANGE : TOUCH_READ);
    free(name);
}

// A rank that goes back alone opens each by the name that it has now.
void files_touch_all(void) {
    EACH_DESCRIPTOR(fd, opening)
        if (opening->kind == OPENING_FILE)
            touch(fd, false, NULL);
    mappings_each_file(touch, NULL);
}

static void list_written(int fd, bool is_written, void *paths) {
    char *name = is_written ? name_of(fd) : NULL;
    if (name)
        buffer_append(paths, name, strlen(name) + 1);
    free(name);
}

void files_list_written(struct buffer *paths) {
    EACH_DESCRIPTOR(fd, opening)
        if (is_regular(opening))
            list_written(fd, is_writable(opening), paths);
    mappings_each_file(list_written, paths);
}

// A device's number differs between hosts.
static void list_removed(int fd, bool is_written, void *removed) {
    char *name = name_of(fd), *last_name = name ? NULL : files_read_link(files_link_to(fd).text);
    struct stat status;
    if (last_name && fstat(fd, &status) == 0)
        BUFFER_PUSH(removed, struct removed_file,
                    hash_mix(hash_text(last_name), status.st_ino) ^
                        hash_mix(0, (uint64_t)nanoseconds_of(status.st_mtim)),
                    is_written);
    free(last_name);
    free(name);
}

void files_list_removed(struct buffer *removed) {
    EACH_DESCRIPTOR(fd, opening)
        if (is_regular(opening) && !opening->is_nameless)
            list_removed(fd, is_writable(opening), removed);
    mappings_each_file(list_removed, removed);
}
