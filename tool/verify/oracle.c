#include "verify/oracle.h"

#include "common/text.h"
#include "options/snapshots.h"
#include "values/access_path.h"
#include "values/compare.h"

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
                                 oracle->ignored});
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
    for (int rank = 0; !difference && rank < oracle->ranks; rank++)
        difference =
            compare_rank(oracle, (const struct trial *[]){trial, reference}, rank, iteration);
    return difference;
}

char *oracle_skipped(const struct oracle *oracle, const struct trial *reference,
                     const struct trial *trial, long long iteration) {
    struct buffer names = {0};
    for (int rank = 0; !names.size && rank < oracle->ranks; rank++) {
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

static struct words sorted_lines(const char *text) {
    struct words lines = {0};
    for (; *text; text = text_next_line(text))
        words_adopt(&lines, text_format("%.*s", (int)strcspn(text, "\n"), text));
    if (lines.count)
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

static size_t next_line(const struct oracle *oracle, const struct words *lines, size_t at) {
    while (oracle->drops_repeats && at + 1 < lines->count &&
           !by_text(&lines->items[at], &lines->items[at + 1]))
        at++;
    return at + 1;
}

char *oracle_output(const struct oracle *oracle, const char *reference, const char *output) {
    if (access_path_is_among("stdout", &oracle->ignored))
        return NULL;
    struct words right = sorted_lines(reference), own = sorted_lines(output);
    size_t i = 0, j = 0;
    while (i < own.count && j < right.count &&
           is_near(own.items[i], right.items[j], oracle->tolerance))
        i = next_line(oracle, &own, i), j = next_line(oracle, &right, j);
    bool is_extra =
        i < own.count && (j == right.count || by_text(&own.items[i], &right.items[j]) < 0);
    char *difference =
        is_extra || j < right.count
            ? text_format("`stdout` %s the line \"%.*s\"", is_extra ? "gains" : "lacks", LINE_SHOWN,
                          is_extra ? own.items[i] : right.items[j])
            : NULL;
    words_free(&own);
    words_free(&right);
    return difference;
}
