// A scan of options that is under way. The C library hides how far it is within "-abc" and which
// operands it has passed over, so after a restore the scan's calls are made again, on a copy.
#include "job/callers.h"
#include "process/pointer.h"
#include "process/process.h"

#include <getopt.h>
#include <stdlib.h>

// What getopt is in a program that asks for strict POSIX.
int __posix_getopt(int argc, char *const *argv, const char *letters);

enum variant { GNU, POSIX, LONG, LONG_ONLY };

struct call {
    enum variant variant;
    const char *letters;
    const struct option *options;
};

struct saved_scan {
    struct location argument;
    int32_t index, reports_errors, letter, is_used;
};

static struct buffer words;   // char *: the vector as it was when the scan began
static struct buffer indices; // int64_t: optind before each call
static bool is_used, is_stale;

static int call_next(struct call call, int argc, char *const *argv, int *found) {
    switch (call.variant) {
    case GNU:
        return NEXT(getopt)(argc, argv, call.letters);
    case POSIX:
        return NEXT(__posix_getopt)(argc, argv, call.letters);
    case LONG:
        return NEXT(getopt_long)(argc, argv, call.letters, call.options, found);
    default:
        return NEXT(getopt_long_only)(argc, argv, call.letters, call.options, found);
    }
}

// The program's flags already hold what the calls have stored in them.
static const struct option *without_flags(const struct option *options, struct buffer *copy) {
    for (; options && options->name; options++)
        BUFFER_PUSH(copy, struct option, options->name, options->has_arg, NULL, options->val);
    BUFFER_PUSH(copy, struct option, 0);
    return BUFFER_AT(copy, struct option, 0);
}

static void repeat_scan(struct call call) {
    int index = optind, reports_errors = opterr, letter = optopt;
    struct buffer options = {0}, vector = {0};
    if (call.options)
        call.options = without_flags(call.options, &options);
    opterr = optind = 0;
    call_next(call, 1, (char *[]){"", NULL}, NULL);
    buffer_append(&vector, words.data, words.size);
    BUFFER_PUSH(&vector, char *, NULL);
    BUFFER_EACH(&indices, const int64_t, earlier) {
        optind = (int)*earlier;
        call_next(call, (int)BUFFER_COUNT(&words, char *), BUFFER_AT(&vector, char *, 0), NULL);
    }
    buffer_release(&options);
    buffer_release(&vector);
    optind = index, opterr = reports_errors, optopt = letter;
}

static bool begins_anew(int argc) {
    return !indices.size || !optind || (size_t)argc != BUFFER_COUNT(&words, char *) ||
           optind < *((int64_t *)(indices.data + indices.size) - 1);
}

static int scan(const void *caller, struct call call, int argc, char *const *argv, int *found) {
    if (argc < 1 || !context.main_thread || !called_by_program(caller))
        return call_next(call, argc, argv, found);
    IN_RUNTIME;
    if (begins_anew(argc)) {
        words.size = indices.size = 0;
        buffer_append(&words, (const void *)argv, (size_t)argc * sizeof *argv);
    }
    if (is_stale)
        repeat_scan(call);
    is_stale = false;
    is_used = true;
    BUFFER_PUSH(&indices, int64_t, optind);
    int result = call_next(call, argc, argv, found);
    if (result == -1)
        words.size = indices.size = 0;
    return result;
}

RESIL_EXPORT int getopt(int argc, char *const *argv, const char *letters) {
    return scan(CALLER, (struct call){GNU, letters, NULL}, argc, argv, NULL);
}

RESIL_EXPORT int __posix_getopt(int argc, char *const *argv, const char *letters) {
    return scan(CALLER, (struct call){POSIX, letters, NULL}, argc, argv, NULL);
}

RESIL_EXPORT int getopt_long(int argc, char *const *argv, const char *letters,
                             const struct option *options, int *found) {
    return scan(CALLER, (struct call){LONG, letters, options}, argc, argv, found);
}

RESIL_EXPORT int getopt_long_only(int argc, char *const *argv, const char *letters,
                                  const struct option *options, int *found) {
    return scan(CALLER, (struct call){LONG_ONLY, letters, options}, argc, argv, found);
}

static void save(struct buffer *image, const struct landmarks *landmarks) {
    BUFFER_PUSH(image, struct saved_scan, pointer_save(landmarks, optarg), optind, opterr, optopt,
                is_used);
    buffer_append_sized(image, indices.data, indices.size);
    BUFFER_EACH(&words, char *const, word)
        pointer_append(image, landmarks, *word);
}

static void restore(struct reader saved, const struct landmarks *landmarks, bool replaying) {
    (void)replaying;
    const struct saved_scan *scan = READER_TAKE(&saved, struct saved_scan);
    optarg = pointer_restore(landmarks, scan->argument, optarg);
    optind = scan->index, opterr = scan->reports_errors, optopt = scan->letter;
    is_stale = is_used |= scan->is_used;
    struct reader earlier = reader_take_sized(&saved);
    indices.size = 0;
    buffer_append(&indices, earlier.at, earlier.left);
    struct buffer own = {0};
    buffer_swap(&own, &words);
    for (size_t i = 0; saved.left; i++) {
        const char *own_word = i < BUFFER_COUNT(&own, char *) ? *BUFFER_AT(&own, char *, i) : "";
        BUFFER_PUSH(&words, char *,
                    pointer_restore(landmarks, *READER_TAKE(&saved, struct location), own_word));
    }
    buffer_release(&own);
}

static void each_location(struct reader saved, const struct location_visitor *visitor) {
    pointer_visit(visitor, &READER_TAKE(&saved, struct saved_scan)->argument);
    for (reader_take_sized(&saved); saved.left;)
        pointer_visit(visitor, READER_TAKE(&saved, struct location));
}

const struct provider getopt_provider = {
    .tag = "getopt", .save = save, .restore = restore, .each_location = each_location};
