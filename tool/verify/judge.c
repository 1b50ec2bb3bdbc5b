#include "verify/judge.h"

#include "common/text.h"
#include "options/snapshots.h"
#include "values/compare.h"
#include "values/trail.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NAMES_SHOWN = 6, LINE_SHOWN = 160 };

static bool open_snapshot(const struct judge *judge, const struct trial *trial, int rank,
                          long long iteration, struct view *view) {
    char *path = trial_snapshot_path(judge->trials, trial, rank, iteration);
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

static char *judge_rank(const struct judge *judge, const struct trial *const trials[2], int rank,
                        long long iteration) {
    struct view views[2], starts[2];
    bool has_view[2], has_starts = true;
    for (int side = 0; side < 2; side++) {
        has_view[side] = open_snapshot(judge, trials[side], rank, iteration, &views[side]);
        has_starts &= open_snapshot(judge, trials[side], rank, 0, &starts[side]);
    }
    char *difference = NULL;
    if (has_view[0] != has_view[1] || views[0].iteration != views[1].iteration) {
        difference = text_format("rank %d leaves its loop at another iteration", rank);
    } else if (has_view[0]) {
        struct buffer holdings = compare_states(
            &(struct comparison){{&views[0], &views[1]},
                                 {has_starts ? &starts[0] : NULL, has_starts ? &starts[1] : NULL},
                                 judge->tolerance,
                                 judge->ignored});
        difference = describe(rank, &holdings);
        holdings_release(&holdings);
    }
    for (int side = 0; side < 2; side++) {
        view_close(&views[side]);
        view_close(&starts[side]);
    }
    return difference;
}

char *judge_state(const struct judge *judge, const struct trial *reference,
                  const struct trial *trial, long long iteration) {
    char *difference = NULL;
    for (int rank = 0; !difference && rank < judge->ranks; rank++)
        difference = judge_rank(judge, (const struct trial *[]){trial, reference}, rank, iteration);
    return difference;
}

char *judge_skipped(const struct judge *judge, const struct trial *reference,
                    const struct trial *trial, long long iteration) {
    struct buffer names = {0};
    for (int rank = 0; !names.size && rank < judge->ranks; rank++) {
        struct view own, other;
        open_snapshot(judge, trial, rank, iteration, &own);
        open_snapshot(judge, reference, rank, iteration, &other);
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
    for (; *text; text = text_next_line(text)) {
        char *line = text_format("%.*s", (int)strcspn(text, "\n"), text);
        words_add(&lines, line);
        free(line);
    }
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

static size_t next_line(const struct judge *judge, const struct words *lines, size_t at) {
    while (judge->drops_repeats && at + 1 < lines->count &&
           !by_text(&lines->items[at], &lines->items[at + 1]))
        at++;
    return at + 1;
}

char *judge_output(const struct judge *judge, const char *reference, const char *output) {
    if (trail_is_among("stdout", &judge->ignored))
        return NULL;
    struct words right = sorted_lines(reference), own = sorted_lines(output);
    size_t i = 0, j = 0;
    while (i < own.count && j < right.count &&
           is_near(own.items[i], right.items[j], judge->tolerance))
        i = next_line(judge, &own, i), j = next_line(judge, &right, j);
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
