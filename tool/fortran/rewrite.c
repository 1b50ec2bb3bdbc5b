// A marked DO becomes an endless one, so that CYCLE and EXIT stay as they are:
//
//         call open(first, last, step)
//     TOP do
//           block; the head; end block      goes to TOP or to an END
//           the body                        its jumps out go to a LEAVE
//         end do
//   LEAVE call leave(n); goto TOP           the head takes the final state
//     END the jump that the body had
#include "fortran/rewrite.h"

#include "common/fail.h"
#include "common/text.h"
#include "fortran/probes.h"
#include "resil_fortran_abi.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_LABEL = 87000, LABEL_WIDTH = 5, SHORTEST_LINE = 72 };

struct new_statement {
    int label;
    char *text;
    size_t origin; // the statement whose line it is given
    int depth;
};

// Puts `text` in place of part of a statement's code.
struct splice {
    struct span span;
    char *text;
};

struct edits {
    struct buffer before, splices, after;
    bool is_dropped;
};

struct rewriter {
    const struct source *source;
    struct edits *edits; // for each statement
    int next_label;
    struct buffer *output;
    size_t origin;
    int depth;
};

struct labels {
    int top, end, first_way_out; // each way out has two
};

static struct rewriter open_rewriter(const struct source *source) {
    return (struct rewriter){
        source, allocated(calloc(source_statement_count(source) + 1, sizeof(struct edits))),
        .next_label = FIRST_LABEL};
}

static int new_labels(struct rewriter *rewriter, int count) {
    for (bool is_taken = true; is_taken; rewriter->next_label += is_taken) {
        is_taken = false;
        BUFFER_EACH(&rewriter->source->statements, const struct statement, statement)
            is_taken |= statement->label >= rewriter->next_label &&
                        statement->label < rewriter->next_label + count;
    }
    rewriter->next_label += count;
    return rewriter->next_label - count;
}

__attribute__((format(printf, 3, 4))) static void add_labelled(struct rewriter *rewriter, int label,
                                                               const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        allocated(NULL);
    va_end(arguments);
    BUFFER_PUSH(rewriter->output, struct new_statement, label, text, rewriter->origin,
                rewriter->depth);
}

#define ADD(rewriter, ...) add_labelled(rewriter, 0, __VA_ARGS__)
#define OPEN(rewriter, ...) (ADD(rewriter, __VA_ARGS__), (rewriter)->depth++)
#define CLOSE(rewriter, ...) ((rewriter)->depth--, ADD(rewriter, __VA_ARGS__))
// For "%.*s": a part of a statement as the user wrote it.
#define TEXT_OF(statement, span)                                                                   \
    (int)((statement)->position[(span).end] - (statement)->position[(span).start]),                \
        (statement)->text + (statement)->position[(span).start]

static const char *const intrinsics[] = {"loc", "sizeof", "is_contiguous"};

static bool hides_intrinsic(const struct variable *variable) {
    for (size_t i = 0; i < sizeof intrinsics / sizeof *intrinsics; i++)
        if (text_equal(variable->name, intrinsics[i]))
            return variable->access != ACCESS_COPY && variable->access != ACCESS_DESCRIPTOR;
    return false;
}

static size_t index_of(const struct site *site, const struct variable *variable) {
    return (size_t)(variable - BUFFER_AT(&site->variables, const struct variable, 0));
}

// A name with an implicit type that gfortran first meets in a BLOCK would be local to it.
static void add_opening(struct rewriter *rewriter, const struct site *site, size_t number) {
    const struct construct *construct = site->construct;
    const struct do_statement *loop = &construct->loop;
    const struct statement *first = source_statement(rewriter->source, construct->directive + 1);
    if (loop->kind != NOT_A_DO && first->label)
        add_labelled(rewriter, first->label, "continue");
    if (site->is_counter_implicit)
        ADD(rewriter, "if (.false.) %.*s = 0", TEXT_OF(first, loop->variable));
    BUFFER_EACH(&site->variables, const struct variable, variable)
        if (variable->is_implicit)
            ADD(rewriter, "if (.false.) %s = %s", variable->name, variable->name);
    OPEN(rewriter, "block");
    ADD(rewriter, "integer(8) resil_range(3)");
    ADD(rewriter, "resil_range = %d", loop->kind == DO_COUNTED);
    for (int i = 0; loop->kind == DO_COUNTED && i < 3 && loop->range[i].end; i++)
        ADD(rewriter, "resil_range(%d) = %.*s", i + 1, TEXT_OF(first, loop->range[i]));
    ADD(rewriter, "call " STUB_PREFIX "%zu(resil_range)", number);
    CLOSE(rewriter, "end block");
}

static void declare_stub(struct rewriter *rewriter, const struct variable *variable, size_t number,
                         size_t index) {
    static const char colons[] = ":,:,:,:,:,:,:,:,:,:,:,:,:,:,:";
    OPEN(rewriter, "subroutine " STUB_PREFIX "%zu_%zu(resil_variable)", number, index);
    ADD(rewriter, "import");
    ADD(rewriter, variable->rank ? "%s :: resil_variable(%.*s)" : "%s :: resil_variable%.*s",
        variable->declaration, variable->rank ? (2 * variable->rank) - 1 : 0, colons);
    CLOSE(rewriter, "end subroutine");
}

static void add_declarations(struct rewriter *rewriter, const struct site *site, size_t number) {
    const struct clauses *clauses = &site->construct->clauses;
    ADD(rewriter, "integer(8) resil_value");
    ADD(rewriter, "integer(4) resil_action");
    BUFFER_EACH(&site->variables, const struct variable, variable)
        if (variable->access == ACCESS_COPY)
            ADD(rewriter, "%s resil_copy_%zu", variable->declaration, index_of(site, variable));
    for (size_t i = 0; i < site->undeclared_callbacks.count; i++)
        ADD(rewriter, "external %s", site->undeclared_callbacks.items[i]);
    OPEN(rewriter, "interface");
    BUFFER_EACH(&site->variables, const struct variable, variable)
        if (variable->access == ACCESS_DESCRIPTOR)
            declare_stub(rewriter, variable, number, index_of(site, variable));
    if (clauses->skipped.count + clauses->kept.count) {
        OPEN(rewriter, "subroutine " RUNTIME_PREFIX "section(section)");
        ADD(rewriter, "type(*), optional :: section(..)");
        CLOSE(rewriter, "end subroutine");
    }
    CLOSE(rewriter, "end interface");
}

static void add_place(struct rewriter *rewriter, const struct variable *variable, size_t number,
                      size_t index) {
    char *name = variable->access == ACCESS_COPY ? text_format("resil_copy_%zu", index)
                 : hides_intrinsic(variable)     ? text_format("resil_%s", variable->name)
                                                 : text_format("%s", variable->name);
    if (variable->access == ACCESS_COPY)
        ADD(rewriter, "%s = %s", name, variable->name);
    if (variable->is_optional)
        OPEN(rewriter, "if (present(%s)) then", variable->name);
    if (hides_intrinsic(variable))
        OPEN(rewriter, "associate (%s => %s)", name, variable->name);
    if (variable->access == ACCESS_DESCRIPTOR) {
        ADD(rewriter, "call " STUB_PREFIX "%zu_%zu(%s)", number, index, name);
    } else {
        OPEN(rewriter, "block");
        ADD(rewriter, "intrinsic loc, sizeof, is_contiguous");
        ADD(rewriter,
            variable->access == ACCESS_START ? "resil_value = -1%.0s" : "resil_value = sizeof(%s)",
            name);
        if (variable->access == ACCESS_CONTIGUOUS)
            ADD(rewriter, "if (.not. is_contiguous(%s)) resil_value = %d", name,
                RESIL_UNKNOWN_SIZE);
        ADD(rewriter, "call " RUNTIME_PREFIX "place(loc(%s), resil_value)", name);
        CLOSE(rewriter, "end block");
    }
    if (hides_intrinsic(variable))
        CLOSE(rewriter, "end associate");
    if (variable->is_optional) {
        CLOSE(rewriter, "else");
        rewriter->depth++;
        for (int i = 0; i <= variable->has_deferred_length; i++)
            ADD(rewriter, "call " RUNTIME_PREFIX "place(0_8, 0_8)");
        CLOSE(rewriter, "end if");
    }
    free(name);
}

static void add_copy_back(struct rewriter *rewriter, const struct variable *variable, size_t number,
                          size_t index) {
    const char *name = variable->name;
    if (variable->access == ACCESS_COPY)
        ADD(rewriter, "%s = resil_copy_%zu", name, index);
    else if (variable->access == ACCESS_DESCRIPTOR && variable->is_optional)
        ADD(rewriter, "if (present(%s)) call " STUB_PREFIX "%zu_%zu(%s)", name, number, index,
            name);
    else if (variable->access == ACCESS_DESCRIPTOR)
        ADD(rewriter, "call " STUB_PREFIX "%zu_%zu(%s)", number, index, name);
}

static void add_work(struct rewriter *rewriter, const struct site *site, size_t number) {
    const struct clauses *clauses = &site->construct->clauses;
    BUFFER_EACH(&site->variables, const struct variable, variable)
        add_place(rewriter, variable, number, index_of(site, variable));
    for (size_t i = 0; i < clauses->skipped.count; i++)
        ADD(rewriter, "call " RUNTIME_PREFIX "section(%s)", clauses->skipped.items[i]);
    for (size_t i = 0; i < clauses->kept.count; i++)
        ADD(rewriter, "call " RUNTIME_PREFIX "section(%s)", clauses->kept.items[i]);
    ADD(rewriter, "call " RUNTIME_PREFIX "head");
    BUFFER_EACH(&site->variables, const struct variable, variable)
        add_copy_back(rewriter, variable, number, index_of(site, variable));
    if (clauses->on_survivor)
        ADD(rewriter, "call " RUNTIME_PREFIX "on_survivor(%s)", clauses->on_survivor);
    if (clauses->on_replacement)
        ADD(rewriter, "call " RUNTIME_PREFIX "on_replacement(%s)", clauses->on_replacement);
    ADD(rewriter, "call " RUNTIME_PREFIX "resume(resil_value, resil_action)");
}

static void add_leaving(struct rewriter *rewriter, int label, int exit, struct labels labels) {
    add_labelled(rewriter, label, "call " RUNTIME_PREFIX "leave(%d_4)", exit);
    ADD(rewriter, "goto %d", labels.top);
}

static void add_head(struct rewriter *rewriter, const struct site *site, size_t number,
                     struct labels labels) {
    const struct construct *construct = site->construct;
    const struct statement *first = source_statement(rewriter->source, construct->directive + 1);
    OPEN(rewriter, "block");
    add_declarations(rewriter, site, number);
    ADD(rewriter, "call " RUNTIME_PREFIX "next(resil_value, resil_action)");
    OPEN(rewriter, "if (resil_action == %d) then", RESIL_FORTRAN_WORK);
    add_work(rewriter, site, number);
    CLOSE(rewriter, "end if");
    if (construct->loop.kind == DO_COUNTED)
        ADD(rewriter, "%.*s = resil_value", TEXT_OF(first, construct->loop.variable));
    ADD(rewriter, "if (resil_action == %d) goto %d", RESIL_FORTRAN_AGAIN, labels.top);
    for (int i = 0; i < (int)BUFFER_COUNT(&construct->ways_out, struct way_out); i++)
        ADD(rewriter, "if (resil_action == %d) goto %d",
            RESIL_FORTRAN_EXIT + RESIL_EXIT_BODY + 1 + i, labels.first_way_out + (2 * i) + 1);
    ADD(rewriter, "if (resil_action /= %d) goto %d", RESIL_FORTRAN_BODY, labels.end);
    CLOSE(rewriter, "end block");
    if (construct->loop.kind != DO_WHILE)
        return;
    rewriter->origin++;
    OPEN(rewriter, "if (.not. %.*s) then", TEXT_OF(first, construct->loop.condition));
    add_leaving(rewriter, 0, RESIL_EXIT_CONDITION, labels);
    CLOSE(rewriter, "end if");
}

// A jump that leaves several constructs goes from the end of each to the next one out.
static char *redirect(struct rewriter *rewriter, const struct way_out *way, int label) {
    const struct statement *statement = source_statement(rewriter->source, way->statement);
    struct buffer *splices = &rewriter->edits[way->statement].splices;
    struct splice *own = NULL;
    BUFFER_EACH(splices, struct splice, splice)
        own = splice->span.start == way->jump.span.start ? splice : own;
    if (!own) {
        own = buffer_extend(splices, sizeof *own);
        *own = (struct splice){way->jump.span,
                               text_format("%.*s", TEXT_OF(statement, way->jump.span))};
    }
    bool is_label = way->jump.kind == JUMP_TO_LABEL;
    char *jump = text_format("%s%s", is_label ? "goto " : "", own->text);
    free(own->text);
    own->text = text_format("%s%d", is_label ? "" : "goto ", label);
    return jump;
}

// Outer constructs come first, so an inner one's ending goes before what is there.
static void add_ending(struct rewriter *rewriter, const struct construct *construct,
                       struct labels labels) {
    struct buffer ending = {0}, *after = &rewriter->edits[construct->last].after;
    rewriter->output = &ending;
    rewriter->origin = construct->last;
    add_leaving(rewriter, 0, RESIL_EXIT_BODY, labels);
    int number = 0;
    BUFFER_EACH(&construct->ways_out, const struct way_out, way) {
        int label = labels.first_way_out + (2 * number);
        char *jump = redirect(rewriter, way, label);
        add_leaving(rewriter, label, RESIL_EXIT_BODY + 1 + number++, labels);
        add_labelled(rewriter, label + 1, "%s", jump);
        free(jump);
    }
    add_labelled(rewriter, labels.end, "continue");
    buffer_append(&ending, after->data, after->size);
    buffer_swap(&ending, after);
    buffer_release(&ending);
}

static void add_construct(struct rewriter *rewriter, const struct site *site, size_t number) {
    const struct construct *construct = site->construct;
    int first =
        new_labels(rewriter, 2 + (2 * (int)BUFFER_COUNT(&construct->ways_out, struct way_out)));
    struct labels labels = {first, first + 1, first + 2};
    rewriter->output = &rewriter->edits[construct->directive].before;
    rewriter->origin = construct->directive;
    add_opening(rewriter, site, number);
    add_labelled(rewriter, labels.top, "continue");
    if (construct->loop.kind != NOT_A_DO) {
        const char *code = source_statement(rewriter->source, construct->directive + 1)->code;
        int name = (int)syntax_construct_name(code).end;
        ADD(rewriter, "%.*s%sdo %.0d", name, code, name ? ": " : "", construct->loop.end_label);
        rewriter->edits[construct->directive + 1].is_dropped = true;
    }
    add_head(rewriter, site, number, labels);
    add_ending(rewriter, construct, labels);
}

static void write_marker(FILE *file, const struct source_line *line) {
    fprintf(file, "# %d %s\n", line->number, line->file);
}

// In a fixed form each line is filled, since blanks at its end would become part of a string.
static void write_statement(FILE *file, const struct source *source,
                            const struct new_statement *statement) {
    struct source_form form = source->form;
    char *text = text_format("%*s%s", 2 * statement->depth, "", statement->text);
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ')
        length--;
    size_t room = !form.is_fixed ? SHORTEST_LINE - LABEL_WIDTH - 2
                  : form.columns ? form.columns - LABEL_WIDTH - 1
                                 : length;
    for (size_t done = 0; done < length; done += room) {
        bool goes_on = length - done > room;
        write_marker(file, source_line_of(source, statement->origin));
        fprintf(file, "%-*.0d%c%.*s%s\n", LABEL_WIDTH, done ? 0 : statement->label,
                done ? '&' : ' ', (int)(goes_on ? room : length - done), text + done,
                goes_on && !form.is_fixed ? "&" : "");
    }
    free(text);
}

static int by_start(const void *left, const void *right) {
    size_t a = ((const struct splice *)left)->span.start,
           b = ((const struct splice *)right)->span.start;
    return (a > b) - (a < b);
}

static void write_edited(FILE *file, const struct rewriter *rewriter, size_t index) {
    const struct statement *statement = source_statement(rewriter->source, index);
    struct edits *edits = &rewriter->edits[index];
    BUFFER_EACH(&edits->before, const struct new_statement, added)
        write_statement(file, rewriter->source, added);
    SCOPED_BUFFER(text);
    struct span rest = {0, strlen(statement->code)};
    buffer_sort(&edits->splices, sizeof(struct splice), by_start);
    BUFFER_EACH(&edits->splices, const struct splice, splice) {
        buffer_print(&text, "%.*s%s ",
                     TEXT_OF(statement, ((struct span){rest.start, splice->span.start})),
                     splice->text);
        rest.start = splice->span.end;
    }
    buffer_print(&text, "%.*s", TEXT_OF(statement, rest));
    if (!edits->is_dropped && !statement->is_directive)
        write_statement(file, rewriter->source,
                        &(struct new_statement){statement->label, text.data, index, 0});
    BUFFER_EACH(&edits->after, const struct new_statement, added)
        write_statement(file, rewriter->source, added);
}

static void copy_lines(FILE *file, const struct source *source, size_t first, size_t end) {
    const struct source_line *lines = BUFFER_AT(&source->lines, const struct source_line, 0);
    for (size_t i = first; i < end; i++) {
        if (i == first || lines[i].file != lines[i - 1].file ||
            lines[i].number != lines[i - 1].number + 1)
            write_marker(file, &lines[i]);
        fprintf(file, "%s\n", lines[i].text);
    }
}

// Statements that share a line are written anew together.
static void write_source(struct rewriter *rewriter, const char *path) {
    const struct source *source = rewriter->source;
    FILE *file = text_create(path);
    // gfortran takes the source's name from the first line, and loses the second unless it is a
    // marker.
    fprintf(file, "# 1 %s\n", source->name);
    size_t copied = 0, count = source_statement_count(source);
    for (size_t first = 0, end = 0; first < count; first = end) {
        bool is_edited = false;
        do {
            const struct edits *edits = &rewriter->edits[end++];
            is_edited |=
                edits->is_dropped || edits->before.size || edits->splices.size || edits->after.size;
        } while (end < count && source_statement(source, end)->first_line ==
                                    source_statement(source, end - 1)->last_line);
        if (!is_edited)
            continue;
        copy_lines(file, source, copied, source_statement(source, first)->first_line);
        for (size_t i = first; i < end; i++)
            write_edited(file, rewriter, i);
        copied = source_statement(source, end - 1)->last_line + 1;
    }
    copy_lines(file, source, copied, BUFFER_COUNT(&source->lines, struct source_line));
    text_close(file, path);
    free(rewriter->edits);
}

void rewrite_with_marks(const struct source *source, const struct buffer *constructs,
                        const char *path) {
    struct rewriter rewriter = open_rewriter(source);
    size_t number = 0;
    BUFFER_EACH(constructs, const struct construct, construct) {
        char *mark = variables_mark(number++);
        rewriter.output = &rewriter.edits[rewriter.origin = construct->directive].before;
        ADD(&rewriter, "call %s", mark);
        free(mark);
    }
    write_source(&rewriter, path);
}

void rewrite_with_heads(const struct source *source, const struct buffer *sites, const char *path) {
    struct rewriter rewriter = open_rewriter(source);
    size_t number = 0;
    BUFFER_EACH(sites, const struct site, site)
        add_construct(&rewriter, site, number++);
    write_source(&rewriter, path);
}

void rewrite_with_probes(const struct source *source, const struct buffer *probes,
                         const char *path) {
    struct rewriter rewriter = open_rewriter(source);
    BUFFER_EACH(probes, const struct probe, probe) {
        const struct source_line *line = source_line_of(source, probe->statement);
        struct edits *edits = &rewriter.edits[rewriter.origin = probe->statement];
        char *file = source_file_name(line);
        const char *quote = strchr(file, '\'') ? "\"" : "'";
        for (int begins_iteration = 0; begins_iteration < 2; begins_iteration++) {
            rewriter.output = begins_iteration ? &edits->after : &edits->before;
            ADD(&rewriter, "call " RUNTIME_PREFIX "probe(%s%s%s, '%s', %d_8, %d_8)", quote, file,
                quote, probe->procedure ? probe->procedure : "main", line->number,
                begins_iteration);
        }
        free(file);
    }
    write_source(&rewriter, path);
}
