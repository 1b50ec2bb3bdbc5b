// `resil explain`: what a source file's loops save, or what takes the room in a checkpoint.
#include "commands/commands.h"
#include "commands/flags.h"
#include "commands/instrument.h"
#include "common/cleanup.h"
#include "common/display.h"
#include "common/fail.h"
#include "common/paths.h"
#include "common/text.h"
#include "report/event_file.h"
#include "values/compare.h"
#include "values/stored.h"

#include <cjson/cJSON.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char help[] =
    "usage: resil explain FILE [--json] [-p BUILD] [-- COMPILER_FLAG...]\n"
    "       resil explain DIR [--json] [--rank R]\n\n"
    "For a source file, says what each of its loops saves and why, or suggests a loop if it has "
    "no\n"
    "directive. For a checkpoint, or the newest in a job's --dir, ranks the variables by size.\n\n"
    "  --json      one JSON object\n"
    "  -p BUILD    take the compiler and its flags from BUILD/compile_commands.json\n"
    "  --rank R    (default: 0)\n\n"
    "examples:\n"
    "  resil explain solver.c -- -Iinclude\n"
    "  resil explain checkpoints\n";

enum { ROWS_SHOWN = 20 };

static void begin_remark(const cJSON *remark, enum colour colour, const char *severity) {
    printf("%s:%.0f: ", event_text(remark, "file"), event_number(remark, "line"));
    display_word(colour, severity);
}

static void print_remark(const cJSON *remark) {
    bool is_warning = text_equal(event_text(remark, "kind"), "attention");
    begin_remark(remark, is_warning ? COLOUR_DOUBT : COLOUR_NOTE,
                 is_warning ? "warning:" : "remark:");
    printf(" %s\n", event_text(remark, "text"));
    const cJSON *variables = cJSON_GetObjectItem(remark, "variables"), *variable;
    cJSON_ArrayForEach(variable, variables) {
        printf("    %-8s  %s (%s): %s\n",
               cJSON_IsTrue(cJSON_GetObjectItem(variable, "saved")) ? "saved" : "left out",
               event_text(variable, "name"), event_text(variable, "type"),
               event_text(variable, "why"));
    }
    cJSON_ArrayForEach(variable, variables) {
        if (!*event_text(variable, "attention"))
            continue;
        begin_remark(remark, COLOUR_DOUBT, "warning:");
        printf(" `%s`: %s\n", event_text(variable, "name"), event_text(variable, "attention"));
    }
}

static int explain_source(struct instrument_request request, bool as_json) {
    char *path = cleanup_scratch_path("explanation");
    request.output = path;
    int status = instrument_carry_out(&request);
    char *text = status == 0 ? text_must_read(path, NULL) : NULL;
    cJSON *whole = cJSON_Parse(text);
    const cJSON *remarks = cJSON_GetObjectItem(whole, "remarks"), *remark;
    if (text && as_json)
        fputs(text, stdout);
    else if (text && !cJSON_GetArraySize(remarks))
        printf("%s has no directive, and no loop that may reach MPI; try the file that has the "
               "program's main loop\n",
               request.source);
    else
        cJSON_ArrayForEach(remark, remarks)
            print_remark(remark);
    cJSON_Delete(whole);
    free(text);
    free(path);
    return status;
}

static int by_size(const void *a, const void *b) {
    const struct holding *left = a, *right = b;
    int order = (left->bytes < right->bytes) - (left->bytes > right->bytes);
    return order ? order
                 : (left->changed_bytes < right->changed_bytes) -
                       (left->changed_bytes > right->changed_bytes);
}

static void print_table(const struct buffer *holdings, bool has_earlier) {
    printf("%10s %10s  VARIABLE\n", "SAVED", "CHANGED");
    size_t count = BUFFER_COUNT(holdings, struct holding);
    for (size_t i = 0; i < count && i < ROWS_SHOWN; i++) {
        const struct holding *holding = BUFFER_AT(holdings, struct holding, i);
        printf("%10s %10s  %s\n", display_bytes((double)holding->bytes).text,
               has_earlier ? display_bytes((double)holding->changed_bytes).text : "-",
               holding->name);
    }
    if (count > ROWS_SHOWN)
        printf("and %zu smaller ones, which --json lists\n", count - ROWS_SHOWN);
}

static void print_json(const struct buffer *holdings, uint64_t number, uint64_t earlier) {
    cJSON *whole = allocated(cJSON_CreateObject());
    cJSON_AddNumberToObject(whole, "checkpoint", (double)number);
    cJSON *variables = cJSON_AddArrayToObject(whole, "variables");
    BUFFER_EACH(holdings, const struct holding, holding) {
        cJSON *variable = cJSON_CreateObject();
        cJSON_AddStringToObject(variable, "name", holding->name);
        cJSON_AddNumberToObject(variable, "saved", (double)holding->bytes);
        cJSON_AddItemToObject(variable, "changed",
                              earlier ? cJSON_CreateNumber((double)holding->changed_bytes)
                                      : cJSON_CreateNull());
        cJSON_AddItemToArray(variables, variable);
    }
    char *text = allocated(cJSON_PrintUnformatted(whole));
    puts(text);
    free(text);
    cJSON_Delete(whole);
}

static int explain_checkpoint(const char *path, int rank, bool as_json) {
    char *real = allocated(realpath(path, NULL)), *inner = text_format("%s/node-0", real);
    char *name = path_is_regular_file(inner) ? text_format("%s", path_base(real)) : NULL;
    struct stored stored = stored_open(name ? dirname(real) : path);
    uint64_t number = stored_find(&stored, name), earlier = stored_before(&stored, number);
    struct view view, before = {0};
    stored_view(&stored, number, rank, &view);
    if (earlier)
        stored_view(&stored, earlier, rank, &before);
    struct buffer holdings =
        compare_states(&(struct comparison){.views = {&view, earlier ? &before : NULL}});
    buffer_sort(&holdings, sizeof(struct holding), by_size);
    if (as_json) {
        print_json(&holdings, number, earlier);
    } else {
        printf("checkpoint %" PRIu64 ", of iteration %" PRIu64 ", has %s for rank %d", number,
               view.iteration, display_bytes((double)view.image.size).text, rank);
        printf(earlier ? "; changes are since checkpoint %" PRIu64 "\n" : "\n", earlier);
        print_table(&holdings, earlier);
    }
    holdings_release(&holdings);
    view_close(&view);
    view_close(&before);
    buffer_release(&stored.numbers);
    free(name);
    free(inner);
    free(real);
    return EXIT_SUCCESS;
}

int command_explain(char **arguments) {
    struct instrument_request request = {.explains = true};
    bool as_json = false;
    int rank = 0;
    for (const char *value; *arguments && !text_equal(*arguments, "--");)
        if (flags_take_switch(&arguments, "--json"))
            as_json = true;
        else if ((value = flags_take(&arguments, "-p")))
            request.build = value;
        else if ((value = flags_take(&arguments, "--rank")))
            rank = flags_count("--rank", value);
        else if (**arguments == '-' || request.source)
            flags_help_or_refuse("explain", *arguments, help);
        else
            request.source = *arguments++;
    request.flags = *arguments ? arguments + 1 : arguments;
    if (!request.source)
        fail_usage("the file is missing; give it as in `resil explain main.c`");
    struct stat status;
    return stat(request.source, &status) == 0 && S_ISDIR(status.st_mode)
               ? explain_checkpoint(request.source, rank, as_json)
               : explain_source(request, as_json);
}
