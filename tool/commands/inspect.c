// `resil inspect`: reads the checkpoints in a directory.
#include "commands/commands.h"
#include "commands/flags.h"
#include "common/display.h"
#include "common/fail.h"
#include "common/words.h"
#include "options/options.h"
#include "values/compare.h"
#include "values/show.h"
#include "values/stored.h"

#include <inttypes.h>
#include <stdlib.h>

static const char help[] =
    "usage: resil inspect DIR [FLAG]... [EXPRESSION]...\n\n"
    "Lists the checkpoints in DIR, or prints what each expression names in one of them.\n\n"
    "  --check            read every byte; the status is 1 if a checkpoint is damaged\n"
    "  --checkpoint NAME  such as 12 or checkpoint-12 (default: the newest)\n"
    "  --rank R           (default: 0, or all with --compare)\n"
    "  --compare NAME     list the variables that differ from that checkpoint's\n"
    "  --export FILE      write the expression's numbers as a NumPy array\n\n"
    "examples:\n"
    "  resil inspect checkpoints step 'grid.u[0:10]'\n"
    "  resil inspect checkpoints --rank 2 --export x.npy 'atoms[:].x'\n";

enum { ANY_RANK = -1 };

struct request {
    const char *directory, *checkpoint, *other, *export;
    int rank;
    bool checks;
    struct words expressions;
};

static struct request parse_request(char **cursor) {
    struct request request = {.rank = ANY_RANK};
    for (const char *value; *cursor;)
        if (flags_take_switch(&cursor, "--check"))
            request.checks = true;
        else if ((value = flags_take(&cursor, "--checkpoint")))
            request.checkpoint = value;
        else if ((value = flags_take(&cursor, "--compare")))
            request.other = value;
        else if ((value = flags_take(&cursor, "--export")))
            request.export = value;
        else if ((value = flags_take(&cursor, "--rank")))
            request.rank = flags_count("--rank", value);
        else if (**cursor == '-')
            flags_help_or_refuse("inspect", *cursor, help);
        else if (!request.directory)
            request.directory = *cursor++;
        else
            words_add(&request.expressions, *cursor++);
    if (!request.directory)
        fail_usage("the directory is missing; give it as in `resil inspect checkpoints`");
    if (request.export && request.expressions.count != 1)
        fail_usage("--export takes one expression, as in `--export u.npy grid.u`");
    if (request.checks + !!request.other + !!request.expressions.count > 1)
        fail_usage("give only one of --check, --compare and expressions");
    return request;
}

static int list(const struct stored *stored, const struct request *request) {
    int status = EXIT_SUCCESS;
    uint64_t only = request->checkpoint ? stored_find(stored, request->checkpoint) : 0;
    printf("%-10s %10s %7s %6s %10s %10s\n", "CHECKPOINT", "ITERATION", "RANKS", "NODES", "SIZE",
           "WRITTEN");
    BUFFER_EACH(&stored->numbers, const uint64_t, number) {
        if (only && *number != only)
            continue;
        struct stored_facts facts = stored_examine(stored, *number, request->checks);
        printf("%-10" PRIu64 " %10" PRIu64 " %7u %6u %10s %10s%s", *number, facts.header.iteration,
               facts.header.ranks, facts.header.nodes, display_bytes((double)facts.size).text,
               display_bytes((double)facts.written).text,
               request->checks || problem_found(&facts.problem) ? "  " : "");
        if (problem_found(&facts.problem)) {
            display_word(COLOUR_BAD, "damaged: ");
            status = EXIT_FAILURE;
        } else if (request->checks) {
            display_word(COLOUR_GOOD, "sound");
        }
        puts(facts.problem.text);
    }
    return status;
}

static bool compare_rank(const struct stored *stored, const uint64_t numbers[2], int rank) {
    struct view views[2];
    for (int side = 0; side < 2; side++)
        stored_view(stored, numbers[side], rank, &views[side]);
    struct buffer holdings = compare_states(&(struct comparison){.views = {&views[0], &views[1]}});
    bool differs = false;
    BUFFER_EACH(&holdings, const struct holding, holding)
        if (holding->differences) {
            printf("rank %d: %s: %s; %s\n", rank, holding->name,
                   display_count(holding->differences, "difference", "differences").text,
                   holding->example);
            differs = true;
        }
    holdings_release(&holdings);
    view_close(&views[0]);
    view_close(&views[1]);
    return differs;
}

// The status is as of `diff`.
static int compare(const struct stored *stored, const struct request *request) {
    uint64_t numbers[] = {stored_find(stored, request->checkpoint),
                          stored_find(stored, request->other)};
    bool is_one = request->rank != ANY_RANK, differs = false;
    int last =
        is_one ? request->rank : (int)stored_examine(stored, *numbers, false).header.ranks - 1;
    int rank = is_one ? last : 0;
    do
        differs |= compare_rank(stored, numbers, rank);
    while (rank++ < last);
    if (!differs)
        puts("no variable differs");
    return differs;
}

static int show(const struct stored *stored, const struct request *request) {
    struct view view;
    stored_view(stored, stored_find(stored, request->checkpoint),
                request->rank == ANY_RANK ? 0 : request->rank, &view);
    for (size_t i = 0; i < request->expressions.count; i++) {
        const char *expression = request->expressions.items[i];
        struct selection selection = select_value(&view, expression);
        if (request->export) {
            show_as_npy(&view, selection, expression, request->export);
        } else {
            printf("%s = ", expression);
            show_value(&view, selection);
        }
    }
    view_close(&view);
    return EXIT_SUCCESS;
}

int command_inspect(char **arguments) {
    struct request request = parse_request(arguments);
    struct stored stored = stored_open(request.directory);
    int status = (request.other               ? compare
                  : request.expressions.count ? show
                                              : list)(&stored, &request);
    buffer_release(&stored.numbers);
    words_free(&request.expressions);
    return status;
}
