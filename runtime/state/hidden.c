#include "state/hidden.h"

#include "base/context.h"
#include "base/report.h"
#include "cxx/streams.h"
#include "state/clocks.h"
#include "state/files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

size_t hidden_input_position;

struct saved_hidden {
    struct location random_table;
    int32_t random_words[64];
    unsigned short rand48[7]; // lcong48's argument; a multiplier of 0 stands for the usual one
    int64_t input_position;
    struct clock_readings clocks;
    struct stream_formats formats;
};

static unsigned short rand48_parameters[7];

void hidden_note_lcong48(const unsigned short parameters[7]) {
    memcpy(rand48_parameters, parameters, sizeof rand48_parameters);
}

// Switching tables makes the C library write its position into the old one, which it returns.
static char *leave_random_table(void) {
    static int32_t spare_table[2];
    return initstate(1, (char *)spare_table, sizeof spare_table);
}

// The first word, modulo 5, tells the generator's type and so the table's size.
static size_t table_bytes(const void *table) {
    static const size_t sizes[] = {8, 32, 64, 128, 256};
    uint32_t first;
    memcpy(&first, table, sizeof first);
    return sizes[first % 5];
}

static void set_rand48(unsigned short state[7]) {
    IN_RUNTIME;
    seed48(state);
    if (state[3] || state[4] || state[5])
        lcong48(state);
}

void hidden_save(struct buffer *image, const struct landmarks *landmarks) {
    IN_RUNTIME;
    struct saved_hidden *saved = memset(buffer_extend(image, sizeof *saved), 0, sizeof *saved);
    char *table = leave_random_table();
    // The C library's own table has no name that another version of it would know.
    const struct module *owner = module_among_known(table);
    if (!owner || owner->class != MODULE_SYSTEM)
        saved->random_table = location_of(landmarks, table);
    memcpy(saved->random_words, table, table_bytes(table));
    setstate(table);

    memcpy(saved->rand48, rand48_parameters, sizeof saved->rand48);
    memcpy(saved->rand48, seed48((unsigned short[3]){0}), 3 * sizeof(unsigned short));
    set_rand48(saved->rand48);

    saved->input_position = (int64_t)hidden_input_position;
    clocks_save(&saved->clocks);
    streams_get_formats(&saved->formats);
    char *directory = files_read_link("/proc/self/cwd");
    const char *stored = files_stored_path(directory ? directory : "");
    buffer_append_sized(image, stored, strlen(stored) + 1);
    free(directory);
}

uint64_t hidden_hash_generators(void) {
    static const struct buffer none;
    struct buffer image = {0};
    hidden_save(&image, &(struct landmarks){&none, &none});
    const struct saved_hidden *saved = BUFFER_AT(&image, struct saved_hidden, 0);
    uint64_t hash =
        hash_mix(hash_bytes((const char *)saved->random_words, sizeof saved->random_words),
                 hash_bytes((const char *)saved->rand48, sizeof saved->rand48));
    buffer_release(&image);
    return hash;
}

// The program may stand in a directory that it has removed, and leave it by "..".
static bool enter_directory(char *directory) {
    static const char removed[] = " (deleted)", stand_in[] = "/.XXXXXX";
    size_t length = strlen(directory);
    if (chdir(directory) == 0)
        return true;
    if (length < strlen(removed) || strcmp(directory + length - strlen(removed), removed) != 0)
        return false;
    memcpy(strrchr(directory, '/'), stand_in, sizeof stand_in);
    char elsewhere[] = P_tmpdir "/resil-removed-XXXXXX";
    const char *made = mkdtemp(directory) ? directory : mkdtemp(elsewhere);
    return made && chdir(made) == 0 && rmdir(made) == 0;
}

void hidden_prepare_restore(void) {
    leave_random_table();
}

void hidden_restore(struct reader reader, const struct landmarks *landmarks) {
    struct saved_hidden saved = *READER_TAKE(&reader, struct saved_hidden);
    static int32_t own_table[64]; // if the program's lay out of sight
    char *table = location_address(landmarks, saved.random_table);
    setstate(memcpy(table ? table : (char *)own_table, saved.random_words,
                    table_bytes(saved.random_words)));
    hidden_note_lcong48(saved.rand48);
    set_rand48(saved.rand48);
    hidden_input_position = (size_t)saved.input_position;
    clocks_restore(&saved.clocks);
    streams_set_formats(&saved.formats);
    char *directory = files_real_path(reader_take_sized(&reader).at);
    if (!enter_directory(directory))
        report_fatal(
            "cannot go back to the directory %s after a failure: %s; make it again, on every host",
            directory, strerror(errno));
    free(directory);
}

void hidden_each_location(struct reader reader, const struct location_visitor *visitor) {
    location_visit(visitor, &READER_TAKE(&reader, struct saved_hidden)->random_table,
                   LOCATION_IS_PLACE);
}

void hidden_skip_to_now(struct reader reader) {
    clocks_skip_to_now(&((struct saved_hidden *)READER_TAKE(&reader, struct saved_hidden))->clocks);
}
