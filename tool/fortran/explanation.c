#include "fortran/explanation.h"

#include "common/fail.h"
#include "common/text.h"

#include <cjson/cJSON.h>
#include <stdlib.h>
#include <string.h>

// Takes over `text`.
static cJSON *add_remark(cJSON *remarks, const char *kind, const struct source_line *line,
                         char *text) {
    cJSON *remark = allocated(cJSON_CreateObject());
    char *file = source_file_name(line);
    cJSON_AddStringToObject(remark, "kind", kind);
    cJSON_AddStringToObject(remark, "file", file);
    cJSON_AddNumberToObject(remark, "line", line->number);
    cJSON_AddStringToObject(remark, "text", text);
    cJSON_AddItemToArray(remarks, remark);
    free(file);
    free(text);
    return remark;
}

static void add_variable(cJSON *variables, const char *name, const char *type, bool is_saved,
                         const char *why) {
    cJSON *variable = allocated(cJSON_CreateObject());
    cJSON_AddStringToObject(variable, "name", name);
    cJSON_AddStringToObject(variable, "type", type);
    cJSON_AddBoolToObject(variable, "saved", is_saved);
    cJSON_AddStringToObject(variable, "why", why);
    cJSON_AddItemToArray(variables, variable);
}

static const char *reason_for(const struct variable *variable) {
    if (variable->access == ACCESS_DESCRIPTOR)
        return "its bounds, and the memory that it has or points to";
    if (variable->access == ACCESS_START)
        return "an argument of unknown size, so with the variable that it is part of";
    return variable->is_referent ? "an argument, which the loop may change" : "a local variable";
}

static void explain_site(cJSON *remarks, const struct site *site) {
    const struct clauses *clauses = &site->construct->clauses;
    const char *kind = clauses->kind == DIRECTIVE_LOOP ? "loop" : "region";
    cJSON *remark =
        add_remark(remarks, kind, site->line,
                   text_format("the %s `%s` saves all module, SAVE and COMMON variables, all "
                               "allocated memory, its callers' variables, and these",
                               kind, clauses->name ? clauses->name : site->procedure));
    cJSON *variables = cJSON_AddArrayToObject(remark, "variables");
    BUFFER_EACH(&site->variables, const struct variable, variable)
        add_variable(variables, variable->name, variable->description, true, reason_for(variable));
    for (size_t i = 0; i < clauses->skipped.count; i++)
        add_variable(variables, clauses->skipped.items[i], "as in the clause", false,
                     "it is named in skip");
    for (size_t i = 0; i < clauses->kept.count; i++)
        add_variable(variables, clauses->kept.items[i], "as in the clause", true,
                     "it is named in keep");
}

static int count_calls(const struct source *source, size_t first, size_t last) {
    int calls = 0;
    for (size_t at = first; at <= last; at++) {
        const char *code = source_statement(source, at)->code;
        size_t action =
            text_starts_with(code, "if(") ? syntax_skip_parentheses(code, strlen("if")) : 0;
        calls += text_starts_with(code + action, "call");
    }
    return calls;
}

static void suggest_loop(cJSON *remarks, const struct source *source) {
    size_t best = 0;
    int most = 0;
    for (size_t at = 0; at < source_statement_count(source); at++) {
        size_t last = syntax_read_do(source_statement(source, at)->code).kind == NOT_A_DO
                          ? 0
                          : construct_end_of_do(source, at);
        int calls = last ? count_calls(source, at, last) : 0;
        best = calls > most ? at : best;
        most = calls > most ? calls : most;
        at = last ? last : at;
    }
    if (most)
        add_remark(remarks, "suggestion", source_line_of(source, best),
                   text_format("this outermost loop makes the most calls (%d); if the program "
                               "spends its time here, put `!$resil loop` before it",
                               most));
}

void explanation_write(const struct source *source, const struct buffer *sites, const char *path) {
    cJSON *whole = allocated(cJSON_CreateObject());
    cJSON *remarks = cJSON_AddArrayToObject(whole, "remarks");
    BUFFER_EACH(sites, const struct site, site)
        explain_site(remarks, site);
    if (!sites->size)
        suggest_loop(remarks, source);
    char *text = allocated(cJSON_PrintUnformatted(whole));
    FILE *file = text_create(path);
    fprintf(file, "%s\n", text);
    text_close(file, path);
    free(text);
    cJSON_Delete(whole);
}
