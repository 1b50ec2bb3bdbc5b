#include "verify/oracle.h"

#include "common/paths.h"
#include "common/text.h"
#include "options/snapshots.h"
#include "values/access_path.h"
#include "values/compare.h"
#include "verify/changed_files.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NAMES_SHOWN = 6, LINE_SHOWN = 160 };

static bool open_snapshot(const struct oracle *oracle, const struct trial *trial, int rank,
                          long long iteration, struct view *view) {
    char *path = trial_snapshot_path(oracle->trials, trial, rank, iteration);
    bool exists = view_open_snapshot(view, path);
    free(path);
    return exists;
}

static char *describe(int rank, const struct buffer *holdings) {
    struct buffer text = {0};
    int count = 0;
    BUFFER_EACH(holdings, const struct holding, holding) {
        if (!holding->differences)
            continue;
        if (!count)
            buffer_print(&text, "on rank %d, %s", rank, holding->example);
        else if (count <= NAMES_SHOWN)
            buffer_print(&text, "%s`%s`", count == 1 ? "; others that differ: " : ", ",
                         holding->name);
        count++;
    }
    if (count > NAMES_SHOWN + 1)
        buffer_print(&text, " and %d more", count - NAMES_SHOWN - 1);
    return text.data;
}

static char *compare_rank(const struct oracle *oracle, const struct trial *const trials[2],
                          int rank, long long iteration) {
    struct view views[2], starts[2];
    bool has_view[2], has_starts = true;
    for (int side = 0; side < 2; side++) {
        has_view[side] = open_snapshot(oracle, trials[side], rank, iteration, &views[side]);
        has_starts &= open_snapshot(oracle, trials[side], rank, 0, &starts[side]);
    }
    char *difference = NULL;
    if (has_view[0] != has_view[1] || views[0].iteration != views[1].iteration) {
        difference = text_format("rank %d leaves its loop at another iteration", rank);
    } else if (has_view[0]) {
        struct buffer holdings = compare_states(
            &(struct comparison){{&views[0], &views[1]},
                                 {has_starts ? &starts[0] : NULL, has_starts ? &starts[1] : NULL},
                                 oracle->tolerance,
                                 &oracle->ignored});
        difference = describe(rank, &holdings);
        holdings_release(&holdings);
    }
    for (int side = 0; side < 2; side++) {
        view_close(&views[side]);
        view_close(&starts[side]);
    }
    return difference;
}

char *oracle_state(const struct oracle *oracle, const struct trial *reference,
                   const struct trial *trial, long long iteration) {
    char *difference = NULL;
    for (int rank = 0; !difference && rank < oracle->trials->ranks; rank++)
        difference =
            compare_rank(oracle, (const struct trial *[]){trial, reference}, rank, iteration);
    return difference;
}

char *oracle_skipped(const struct oracle *oracle, const struct trial *reference,
                     const struct trial *trial, long long iteration) {
    struct buffer names = {0};
    for (int rank = 0; !names.size && rank < oracle->trials->ranks; rank++) {
        struct view own, other;
        open_snapshot(oracle, trial, rank, iteration, &own);
        open_snapshot(oracle, reference, rank, iteration, &other);
        BUFFER_EACH(&own.variables, const struct variable, variable) {
            const struct variable *right =
                variable->hash ? view_counterpart(&other, &own, variable) : NULL;
            if (right && right->hash != variable->hash)
                buffer_print(&names, "%s`%s`", names.size ? ", " : "", variable->name);
        }
        view_close(&own);
        view_close(&other);
    }
    return names.data;
}

static int by_text(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static struct words lines_of(const char *text, bool is_sorted) {
    struct words lines = {0};
    for (; *text; text = text_next_line(text))
        words_adopt(&lines, text_format("%.*s", (int)strcspn(text, "\n"), text));
    if (is_sorted && lines.count)
        qsort((void *)lines.items, lines.count, sizeof *lines.items, by_text);
    return lines;
}

static bool is_near(const char *left, const char *right, double tolerance) {
    while (tolerance > 0 && *left && *right) {
        char *left_end, *right_end;
        double first = strtod(left, &left_end), second = strtod(right, &right_end);
        if (left_end != left && right_end != right &&
            fabs(first - second) <= tolerance * fmax(fabs(first), fabs(second)))
            left = left_end, right = right_end;
        else if (*left++ != *right++)
            return false;
    }
    return text_equal(left, right);
}

static size_t next_line(const struct words *lines, size_t at, bool drops_repeats) {
    while (drops_repeats && at + 1 < lines->count &&
           !by_text(&lines->items[at], &lines->items[at + 1]))
        at++;
    return at + 1;
}

// Compares sets of lines, if they are sorted.
static char *compare_lines(const struct oracle *oracle, const char *name, struct words right,
                           struct words own, bool is_sorted) {
    bool drops_repeats = oracle->drops_repeats && text_equal(name, "stdout");
    size_t i = 0, j = 0;
    while (i < own.count && j < right.count &&
           is_near(own.items[i], right.items[j], oracle->tolerance))
        i = next_line(&own, i, drops_repeats), j = next_line(&right, j, drops_repeats);
    bool has_both = i < own.count && j < right.count;
    bool is_extra = has_both ? by_text(&own.items[i], &right.items[j]) < 0 : i < own.count;
    char *difference = NULL;
    if (has_both && !is_sorted)
        difference = text_format("line %zu of `%s` is \"%.*s\", not \"%.*s\"", i + 1, name,
                                 LINE_SHOWN, own.items[i], LINE_SHOWN, right.items[j]);
    else if (is_extra || j < right.count)
        difference = text_format("`%s` %s the line \"%.*s\"", name, is_extra ? "gains" : "lacks",
                                 LINE_SHOWN, is_extra ? own.items[i] : right.items[j]);
    words_free(&own);
    words_free(&right);
    return difference;
}

static bool is_ignored(const struct oracle *oracle, const char *file) {
    bool is = false;
    BUFFER_EACH(&oracle->ignored, struct ignored, ignored)
        if (!fnmatch(ignored->name, file, FNM_LEADING_DIR) ||
            !fnmatch(ignored->name, path_base(file), 0))
            is = ignored->has_matched = true;
    return is;
}

// Only by its name: a pattern such as `*` is meant for files.
static bool is_output_ignored(const struct oracle *oracle) {
    bool is = false;
    BUFFER_EACH(&oracle->ignored, struct ignored, ignored)
        if (text_equal(ignored->name, "stdout"))
            is = ignored->has_matched = true;
    return is;
}

char *oracle_output(const struct oracle *oracle, const char *reference, const char *output) {
    return is_output_ignored(oracle) ? NULL
                                     : compare_lines(oracle, "stdout", lines_of(reference, true),
                                                     lines_of(output, true), true);
}

static char *compare_contents(const struct oracle *oracle, const struct changed_file *reference,
                              const struct changed_file *file) {
    size_t right_size, size, at = 0;
    char *right = text_must_read(reference->copy, &right_size);
    char *own = text_must_read(file->copy, &size), *difference = NULL;
    while (at < size && at < right_size && own[at] == right[at])
        at++;
    bool is_same = at == size && at == right_size, is_sorted = reference->has_several_writers;
    bool is_text = strlen(own) == size && strlen(right) == right_size;
    if (!is_same && is_text)
        difference = compare_lines(oracle, file->name, lines_of(right, is_sorted),
                                   lines_of(own, is_sorted), is_sorted);
    if (!is_same && !difference && !(is_text && (is_sorted || oracle->tolerance > 0)))
        difference = text_format("`%s` differs from byte %zu on", file->name, at);
    free(own);
    free(right);
    return difference;
}

static const struct changed_file *next_file(const struct oracle *oracle, struct reader *files) {
    while (files->left) {
        const struct changed_file *file = READER_TAKE(files, struct changed_file);
        if (!is_ignored(oracle, file->name) && file->copy)
            return file;
    }
    return NULL;
}

char *oracle_files(const struct oracle *oracle, const struct trial *reference,
                   const struct trial *trial) {
    struct reader rights = reader_of(&reference->files), owns = reader_of(&trial->files);
    for (char *difference = NULL;;) {
        const struct changed_file *right = next_file(oracle, &rights),
                                  *own = next_file(oracle, &owns);
        if (difference || (!right && !own))
            return difference;
        int order = !own ? 1 : !right ? -1 : strcmp(own->name, right->name);
        difference = order < 0   ? text_format("only this run writes `%s`", own->name)
                     : order > 0 ? text_format("this run does not write `%s`", right->name)
                                 : compare_contents(oracle, right, own);
    }
}

void oracle_ignore(struct oracle *oracle, const char *name) {
    BUFFER_PUSH(&oracle->ignored, struct ignored, name, access_path_pattern(name), false);
}

const char *oracle_find_unmatched(const struct oracle *oracle, const struct trial *trial) {
    if (oracle->ignored.size)
        free(oracle_state(oracle, trial, trial, SNAPSHOT_AT_END));
    is_output_ignored(oracle);
    BUFFER_EACH(&trial->files, const struct changed_file, file)
        is_ignored(oracle, file->name);
    BUFFER_EACH(&oracle->ignored, const struct ignored, ignored)
        if (!ignored->has_matched)
            return ignored->name;
    return NULL;
}

void oracle_free(struct oracle *oracle) {
    BUFFER_EACH(&oracle->ignored, const struct ignored, ignored)
        free(ignored->pattern);
    buffer_release(&oracle->ignored);
}
