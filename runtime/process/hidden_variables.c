// Functions that keep a variable from one call to the next. The program's calls go to their
// reentrant forms, with variables that are saved.
#include "job/callers.h"
#include "process/pointer.h"
#include "process/process.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <uchar.h>
#include <wchar.h>

enum {
    OF_mbrtowc,
    OF_mbrlen,
    OF_mbrtoc8,
    OF_mbrtoc16,
    OF_mbrtoc32,
    OF_c8rtomb,
    OF_c16rtomb,
    OF_mbsnrtowcs,
    CONVERSIONS
};

// Nothing here differs between processes.
struct plain_variables {
    struct hsearch_data table;
    mbstate_t conversions[CONVERSIONS];
};

struct saved_variables {
    struct location rest_of_text;
    int32_t has_cut_in_loop, gamma_sign;
    struct plain_variables plain;
};

static struct plain_variables plain;
static char *rest_of_text;
static bool has_cut_in_loop, is_text_lost, is_table_lost;

RESIL_EXPORT char *strtok(char *text, const char *separators) {
    if (!acts_for_program(CALLER) && !called_by_program(CALLER))
        return NEXT(strtok)(text, separators);
    if (!text && is_text_lost)
        report_fatal("strtok goes on after a recovery in a text that lies in a library's memory, "
                     "which is not saved; give it a copy from strdup");
    is_text_lost = false;
    has_cut_in_loop = process_is_past_set_up;
    return strtok_r(text, separators, &rest_of_text);
}

void hidden_variables_forget_heap(void) {
    is_table_lost |= plain.table.table != NULL;
    plain.table = (struct hsearch_data){0};
}

static bool has_saved_table(const void *caller) {
    return executable.has_units && called_by_program(caller);
}

RESIL_EXPORT int hcreate(size_t count) {
    if (!has_saved_table(CALLER))
        return NEXT(hcreate)(count);
    IN_RUNTIME;
    if (!hcreate_r(count, &plain.table))
        return 0;
    // The table moves to the program's heap. Each entry has a hash before it, and the first is
    // unused.
    void *entries = resil_calloc(plain.table.size + (size_t)1, sizeof(struct {
                                     unsigned hash;
                                     ENTRY entry;
                                 }));
    free(plain.table.table);
    plain.table.table = entries;
    return entries != NULL;
}

RESIL_EXPORT ENTRY *hsearch(ENTRY item, ACTION action) {
    if (is_table_lost && !plain.table.table && has_saved_table(CALLER))
        report_fatal("the checkpoint is from a release of Resil that did not save the table of "
                     "hsearch; resume with that release, or start over with --fresh");
    if (!plain.table.table || !has_saved_table(CALLER))
        return NEXT(hsearch)(item, action);
    IN_RUNTIME;
    ENTRY *found = NULL;
    hsearch_r(item, action, &found, &plain.table);
    return found;
}

RESIL_EXPORT void hdestroy(void) {
    if (!plain.table.table || !has_saved_table(CALLER)) {
        NEXT(hdestroy)();
        return;
    }
    resil_free(plain.table.table);
    plain.table = (struct hsearch_data){0};
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make a definition
#define STATE_OF(name) (state || !called_by_program(CALLER) ? state : &plain.conversions[OF_##name])
#define CONVERSION(name, parameters, ...)                                                          \
    RESIL_EXPORT size_t name parameters;                                                           \
    size_t name parameters {                                                                       \
        return NEXT(name)(__VA_ARGS__);                                                            \
    }
#define DECODER(name, base, type)                                                                  \
    CONVERSION(name, (type * out, const char *bytes, size_t size, mbstate_t *state), out, bytes,   \
               size, STATE_OF(base))
#define ENCODER(name, type)                                                                        \
    CONVERSION(name, (char *out, type unit, mbstate_t *state), out, unit, STATE_OF(name))
// NOLINTEND(bugprone-macro-parentheses)

DECODER(mbrtowc, mbrtowc, wchar_t)
DECODER(__mbrtowc, mbrtowc, wchar_t)
DECODER(mbrtoc8, mbrtoc8, unsigned char)
DECODER(mbrtoc16, mbrtoc16, char16_t)
DECODER(mbrtoc32, mbrtoc32, char32_t)
ENCODER(c8rtomb, unsigned char)
ENCODER(c16rtomb, char16_t)
CONVERSION(__mbrlen, (const char *bytes, size_t size, mbstate_t *state), bytes, size,
           STATE_OF(mbrlen))
CONVERSION(mbsnrtowcs,
           (wchar_t * out, const char **bytes, size_t size, size_t count, mbstate_t *state), out,
           bytes, size, count, STATE_OF(mbsnrtowcs))
CONVERSION(__mbsnrtowcs_chk,
           (wchar_t * out, const char **bytes, size_t size, size_t count, mbstate_t *state,
            size_t room),
           out, bytes, size, count, STATE_OF(mbsnrtowcs), room)

// The header defines mbrlen inline, so this definition needs another name.
RESIL_EXPORT __typeof__(__mbrlen) exported_mbrlen __asm__("mbrlen")
    __attribute__((alias("__mbrlen"), nothrow, leaf));

static void save(struct buffer *image, const struct landmarks *landmarks) {
    struct location rest = pointer_save(landmarks, rest_of_text);
    BUFFER_PUSH(image, struct saved_variables, rest, has_cut_in_loop, signgam, plain);
}

static void restore(struct reader saved, const struct landmarks *landmarks, bool replaying) {
    (void)replaying;
    const struct saved_variables *from = READER_TAKE(&saved, struct saved_variables);
    is_text_lost =
        pointer_was_foreign(from->rest_of_text) && (from->has_cut_in_loop || has_cut_in_loop);
    rest_of_text = pointer_restore(landmarks, from->rest_of_text, rest_of_text);
    has_cut_in_loop = from->has_cut_in_loop;
    if (is_text_lost) { // and so for the next checkpoint too
        rest_of_text = checked_calloc(1, 1);
        has_cut_in_loop = true;
    }
    signgam = from->gamma_sign;
    plain = from->plain;
    is_table_lost = false;
}

static void each_location(struct reader saved, const struct location_visitor *visitor) {
    pointer_visit(visitor, &READER_TAKE(&saved, struct saved_variables)->rest_of_text);
}

const struct provider hidden_variables_provider = {
    .tag = "libc", .save = save, .restore = restore, .each_location = each_location};
