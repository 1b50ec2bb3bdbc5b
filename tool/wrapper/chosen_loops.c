#include "wrapper/chosen_loops.h"

#include "common/fail.h"
#include "common/text.h"
#include "fortran/source.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct chosen_loop {
    char *file, *clauses;
    long line;
};

void chosen_loops_add(struct buffer *loops, const char *value) {
    for (const char *colon = value; (colon = strchr(colon, ':')); colon++) {
        char *end;
        long line = strtol(colon + 1, &end, 10);
        if (colon == value || line <= 0 || (*end && *end != ':') || strchr(end, '\n'))
            continue;
        BUFFER_PUSH(loops, struct chosen_loop, text_format("%.*s", (int)(colon - value), value),
                    text_format("%s", *end ? end + 1 : ""), line);
        return;
    }
    fail("%s%s: expected FILE:LINE, as in " LOOP_OPTION "solver.c:120; `resil suggest` finds it",
         LOOP_OPTION, value);
}

void chosen_loops_free(struct buffer *loops) {
    BUFFER_EACH(loops, const struct chosen_loop, loop) {
        free(loop->file);
        free(loop->clauses);
    }
    buffer_release(loops);
}

static const char *skip_dots(const char *path) {
    while (text_starts_with(path, "./") || text_starts_with(path, "../"))
        path = strchr(path, '/') + 1;
    return path;
}

// A build may name the file from another directory, so it is enough that one name ends the other.
static bool is_same_file(const char *left, const char *right) {
    left = skip_dots(left);
    right = skip_dots(right);
    const char *longer = strlen(left) > strlen(right) ? left : right;
    const char *shorter = longer == left ? right : left;
    const char *tail = longer + strlen(longer) - strlen(shorter);
    return text_equal(tail, shorter) && (tail == longer || tail[-1] == '/');
}

bool chosen_loops_lie_in(const struct buffer *loops, const char *path) {
    BUFFER_EACH(loops, const struct chosen_loop, loop)
        if (is_same_file(loop->file, path))
            return true;
    return false;
}

static const char *skip_name(const char *at) {
    while (isalnum((unsigned char)*at) || *at == '_')
        at++;
    return at;
}

// Where the directive goes: in C before the line's first loop, and in Fortran before the line. NULL
// if it has none.
static const char *find_loop(const char *line, bool is_fortran) {
    if (is_fortran)
        return line;
    for (const char *word = line; *line != '#' && *word && *word != '\n' && *word != '"';) {
        size_t length = (size_t)(skip_name(word) - word);
        if ((length == 3 && text_starts_with(word, "for")) ||
            (length == 2 && text_starts_with(word, "do")) ||
            (length == 5 && text_starts_with(word, "while")))
            return word;
        word += length + !length;
    }
    return NULL;
}

struct position {
    char *quoted_file; // as a line marker has it
    long line;
    bool is_in_file; // of the chosen loop
};

static bool follow_marker(struct position *position, const char *line, const char *wanted_file) {
    char *name;
    long number = *line == '#' ? strtol(line + strspn(line, "# line"), &name, 10) : 0;
    if (*line != '#' || !text_starts_with(name, " \""))
        return false;
    name++;
    const char *end = memrchr(name, '"', strcspn(line, "\n") - (size_t)(name - line));
    free(position->quoted_file);
    position->quoted_file = text_format("%.*s", (int)(end + 1 - name), name);
    char *path = source_file_name(&(struct source_line){.file = position->quoted_file});
    position->is_in_file = is_same_file(path, wanted_file);
    position->line = number;
    free(path);
    return true;
}

static char *mark(const struct chosen_loop *loop, const char *text, const char *path,
                  bool is_fortran) {
    struct buffer marked = {0};
    struct position position = {source_quote(path), 1, is_same_file(path, loop->file)};
    bool has_seen_file = false, is_marked = false;
    const char *copied = text;
    for (const char *line = text; *line; line = text_next_line(line)) {
        if (follow_marker(&position, line, loop->file))
            continue;
        has_seen_file |= position.is_in_file;
        const char *place = position.line++ == loop->line && position.is_in_file && !is_marked
                                ? find_loop(line, is_fortran)
                                : NULL;
        if (!place)
            continue;
        buffer_append(&marked, text, (size_t)(place - text));
        const char *file = position.quoted_file;
        buffer_print(&marked, "\n# %ld %s\n%s loop %s\n# %ld %s\n%*s", loop->line, file,
                     is_fortran ? "!$resil" : "#pragma resil", loop->clauses, loop->line, file,
                     (int)(place - line), "");
        copied = place;
        is_marked = true;
    }
    if (has_seen_file && !is_marked)
        fail(LOOP_OPTION
             "%s:%ld: no loop begins on that line in this build of %s; give the line of its "
             "keyword, and enough of the path to tell the file from others",
             loop->file, loop->line, path);
    buffer_print(&marked, "%s", copied);
    free(position.quoted_file);
    return marked.data;
}

char *chosen_loops_mark(const struct buffer *loops, const char *text, const char *path,
                        bool is_fortran) {
    char *marked = text_format("%s", text_skip_byte_order_mark(text));
    BUFFER_EACH(loops, const struct chosen_loop, loop) {
        char *before = marked;
        marked = mark(loop, before, path, is_fortran);
        free(before);
    }
    return marked;
}
