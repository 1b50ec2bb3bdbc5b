#include "common/spelling.h"

#include <string.h>

enum { LONGEST = 64 };

static size_t least(size_t left, size_t right) {
    return left < right ? left : right;
}

// The edits that turn one into the other. To swap two neighbours is one edit.
static size_t distance(const char *left, size_t rows, const char *right, size_t columns) {
    size_t cost[LONGEST + 1][LONGEST + 1];
    for (size_t row = 0; row <= rows; row++)
        for (size_t column = 0; column <= columns; column++) {
            size_t best = row + column;
            if (row && column)
                best = least(least(cost[row - 1][column], cost[row][column - 1]) + 1,
                             cost[row - 1][column - 1] + (left[row - 1] != right[column - 1]));
            if (row > 1 && column > 1 && left[row - 1] == right[column - 2] &&
                left[row - 2] == right[column - 1])
                best = least(best, cost[row - 2][column - 2] + 1);
            cost[row][column] = best;
        }
    return cost[rows][columns];
}

const char *spelling_hint(const char *word, const struct words *known) {
    static char hint[LONGEST + 32];
    size_t length = strcspn(word, "="), best = 1 + (length + 1) / 3;
    *hint = '\0';
    for (size_t i = 0; length <= LONGEST && i < known->count; i++) {
        const char *other = known->items[i];
        size_t edits =
            strlen(other) > LONGEST ? best : distance(word, length, other, strlen(other));
        if (edits && edits < best) {
            best = edits;
            snprintf(hint, sizeof hint, " (did you mean `%s`?)", other);
        }
    }
    return hint;
}
