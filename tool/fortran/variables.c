#include "fortran/variables.h"

#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct chooser {
    const struct source *source;
    const struct construct *construct;
    const char *dump;
    struct scope scope;
};

#define REFUSE(chooser, ...)                                                                       \
    source_refuse((chooser)->source, (chooser)->construct->directive, __VA_ARGS__)

char *variables_mark(size_t number) {
    return text_format("resil_mark_%zu", number);
}

static bool is_class(const struct symbol *symbol) {
    return text_starts_with(symbol->type, "CLASS ");
}

// The name of a class ends with a, p or t: allocatable, pointer or neither.
static bool is_allocatable(const struct symbol *symbol) {
    return is_class(symbol) ? symbol->type[strlen(symbol->type) - 1] == 'a'
                            : symbol_has(symbol, "ALLOCATABLE");
}

static bool is_pointer(const struct symbol *symbol) {
    return is_class(symbol) ? symbol->type[strlen(symbol->type) - 1] == 'p'
                            : symbol_has(symbol, "POINTER");
}

// Whether the dump has ":NAME" and then one of the characters, on a line that has `context`.
static bool is_mentioned(const char *dump, const char *name, const char *context,
                         const char *after) {
    char *mention = text_format(":%s", name);
    bool is_found = false;
    for (const char *at = dump; !is_found && (at = strstr(at, mention)); at++) {
        const char *line = memrchr(dump, '\n', (size_t)(at - dump));
        is_found = line && strchr(after, at[strlen(mention)]) &&
                   memmem(line, (size_t)(at - line), context, strlen(context));
    }
    free(mention);
    return is_found;
}

// A procedure that has been given its address, as MPI_Irecv has, may have kept it. And gfortran
// lets no procedure assign to the counter of a loop that it is called in.
static bool may_be_copied(const struct chooser *chooser, const struct symbol *symbol) {
    static const char *const pinning[] = {"DUMMY",    "TARGET", "VOLATILE",    "ASYNCHRONOUS",
                                          "FUNCTION", "RESULT", "CRAY-POINTER"};
    for (size_t i = 0; i < sizeof pinning / sizeof *pinning; i++)
        if (symbol_has(symbol, pinning[i]))
            return false;
    if (symbol->is_of_host && is_mentioned(chooser->dump, symbol->name, "DO ", "="))
        return false;
    return !is_mentioned(chooser->dump, symbol->name, "CALL", ")") &&
           !is_mentioned(chooser->dump, symbol->name, "[((", ")") &&
           !is_mentioned(chooser->dump, symbol->name, "Equivalence:", ",(\n");
}

// The dump of gfortran 12 shows a procedure pointer as any other external procedure.
static bool is_procedure_pointer(const struct chooser *chooser, const struct symbol *symbol) {
    if (!symbol_has(symbol, "PROCEDURE") || !symbol_has(symbol, "EXTERNAL"))
        return false;
    if (symbol_has(symbol, "PROC-POINTER") ||
        is_mentioned(chooser->dump, symbol->name, " POINTER ", " "))
        return true;
    BUFFER_EACH(&chooser->source->statements, const struct statement, statement) {
        const char *code = statement->code, *names = strstr(code, "::");
        if (!names || !text_starts_with(code, "procedure(") ||
            !memmem(code, (size_t)(names - code), ",pointer", strlen(",pointer")))
            continue;
        for (const char *at = names; (at = strstr(at + 1, symbol->name));)
            if (strchr(":,", at[-1]) && strchr(",=", at[strlen(symbol->name)]))
                return true;
    }
    return false;
}

static const char *name_here(const struct chooser *chooser, const char *type) {
    const char *name = type;
    BUFFER_EACH(&chooser->scope.symbols, const struct symbol, symbol)
        if (symbol_has(symbol, "DERIVED") && strcasecmp(symbol->original_name, type) == 0 &&
            isalpha((unsigned char)*symbol->name))
            name = symbol->name;
    return name;
}

// A class is named as in __class_MODULE_Type_1_0a, where the numbers are an array's rank and
// corank.
static char *declare_class(const struct chooser *chooser, const char *class) {
    if (strstr(class, "_STAR_"))
        return text_format("class(*)");
    const struct symbol *container = scope_find(&chooser->scope, class);
    if (container && *container->result)
        return text_format("class(%s)", name_here(chooser, container->result));
    char *type = text_format("%s", class + strcspn(class, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"));
    char *end = strrchr(type, '_');
    if (end && isdigit((unsigned char)end[1])) {
        *end = '\0';
        end = strrchr(type, '_');
    }
    if (end)
        *end = '\0';
    char *declaration = text_format("class(%s)", name_here(chooser, type));
    free(type);
    return declaration;
}

// A character's type is "CHARACTER LENGTH KIND", and then perhaps "DEFERRED".
static char *declare_type(const struct chooser *chooser, const struct symbol *symbol) {
    const char *detail = symbol->type + strcspn(symbol->type, " ");
    int length = (int)(detail - symbol->type);
    detail += *detail == ' ';
    if (is_class(symbol))
        return declare_class(chooser, detail);
    if (text_starts_with(symbol->type, "DERIVED ")) {
        char *name = text_format("%.*s", (int)strcspn(detail, " "), detail);
        char *declaration = text_format("type(%s)", name_here(chooser, name));
        free(name);
        return declaration;
    }
    if (!text_starts_with(symbol->type, "CHARACTER "))
        return text_format("%.*s(kind=%ld)", length, symbol->type, strtol(detail, NULL, 10));
    const char *deferred = strstr(detail, " DEFERRED"),
               *end = deferred ? deferred : detail + strlen(detail);
    return text_format("character(len=%c, kind=%c)", deferred ? ':' : '*',
                       end[-1] == '4' ? '4' : '1');
}

static char *describe_for_people(const struct chooser *chooser, const struct symbol *symbol) {
    char *type = is_procedure_pointer(chooser, symbol) ? text_format("procedure, pointer")
                                                       : declare_type(chooser, symbol);
    long rank = strtol(symbol->array, NULL, 10);
    char *text = text_format("%s%s%s%.0ld", type,
                             is_allocatable(symbol) ? ", allocatable"
                             : is_pointer(symbol)   ? ", pointer"
                                                    : "",
                             rank ? ", of rank " : "", rank);
    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    free(type);
    return text;
}

static void describe_descriptor(const struct chooser *chooser, const struct symbol *symbol,
                                struct variable *variable) {
    enum { HEAD_WORDS = 5, WORDS_OF_DIMENSION = 3 };
    size_t words = variable->rank ? HEAD_WORDS + ((size_t)variable->rank * WORDS_OF_DIMENSION) : 1;
    words += is_class(symbol) ? 1 + (strstr(symbol->type, "_STAR_") != NULL) : 0;
    char *type = declare_type(chooser, symbol);
    variable->access = ACCESS_DESCRIPTOR;
    variable->descriptor_size = words * sizeof(void *);
    variable->has_deferred_length = text_starts_with(type, "character(len=:");
    variable->declaration =
        text_format("%s, %s", type, is_pointer(symbol) ? "pointer" : "allocatable, target");
    free(type);
}

static struct variable describe(const struct chooser *chooser, const struct symbol *symbol) {
    bool is_argument = symbol_has(symbol, "DUMMY") && !symbol_has(symbol, "VALUE");
    bool is_associated = symbol_has(symbol, "ASSOCIATE-VAR");
    struct variable variable = {
        .name = symbol->name,
        .procedure = symbol->procedure,
        .access = ACCESS_ADDRESS,
        .rank = (int)strtol(symbol->array, NULL, 10),
        .is_referent = is_argument || is_associated,
        .is_optional = symbol_has(symbol, "OPTIONAL"),
        .is_implicit = symbol_has(symbol, "IMPLICIT-TYPE") && symbol_has(symbol, "VARIABLE") &&
                       !*symbol->array && !symbol_has(symbol, "DUMMY") && !symbol->is_of_host &&
                       !is_allocatable(symbol) && !is_pointer(symbol),
        .is_of_numbers = !is_class(symbol) && !text_starts_with(symbol->type, "DERIVED ")};
    variable.description = describe_for_people(chooser, symbol);
    if (is_procedure_pointer(chooser, symbol)) {
        variable.access = ACCESS_DESCRIPTOR;
        variable.rank = 0;
        variable.descriptor_size = sizeof(void *);
        variable.declaration = text_format("procedure(), pointer");
    } else if (!is_associated && (is_allocatable(symbol) || is_pointer(symbol))) {
        describe_descriptor(chooser, symbol, &variable);
    } else if (strstr(symbol->array, "AS_ASSUMED_SIZE") || (variable.rank && is_class(symbol))) {
        variable.access = ACCESS_START;
    } else if (variable.rank && !strstr(symbol->array, "AS_EXPLICIT")) {
        variable.access = ACCESS_CONTIGUOUS;
    } else if (!variable.rank && variable.is_of_numbers && !is_associated &&
               !text_starts_with(symbol->type, "CHARACTER ") && may_be_copied(chooser, symbol)) {
        variable.access = ACCESS_COPY;
        variable.declaration = declare_type(chooser, symbol);
    }
    return variable;
}

// Static variables are in the object's table. What the loop cannot change, set-up gives again.
static bool is_local_state(const struct chooser *chooser, const struct symbol *symbol) {
    static const char *const others[] = {"USE-ASSOC",     "IN-COMMON",    "EXPLICIT-SAVE",
                                         "IMPLICIT-SAVE", "SAVE",         "DATA",
                                         "DUMMY(IN)",     "CRAY-POINTEE", "THREADPRIVATE"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (symbol_has(symbol, others[i]))
            return false;
    return isalpha((unsigned char)*symbol->name) && !symbol->is_of_module &&
           !words_contain(&chooser->scope.counters, symbol->name) &&
           !strstr(symbol->array, "AS_ASSUMED_RANK") &&
           !text_starts_with(symbol->type, "ASSUMED") &&
           (symbol_has(symbol, "VARIABLE") || is_procedure_pointer(chooser, symbol));
}

static bool is_own_result(const struct chooser *chooser, const struct symbol *symbol) {
    return symbol_has(symbol, "FUNCTION") && text_equal(symbol->name, chooser->scope.procedure) &&
           text_equal(symbol->result, symbol->name) &&
           symbol == scope_find(&chooser->scope, symbol->name);
}

static bool hides_state(const struct chooser *chooser, const struct symbol *symbol) {
    BUFFER_EACH(&chooser->scope.symbols, const struct symbol, other)
        if (other < symbol && !other->is_of_host && text_equal(other->name, symbol->name) &&
            is_local_state(chooser, other))
            return true;
    return false;
}

// A host's variable whose name is hidden is found in the host's frame.
static bool is_chosen(const struct chooser *chooser, const struct symbol *symbol) {
    if (is_own_result(chooser, symbol))
        return true;
    if (!is_local_state(chooser, symbol) || symbol != scope_find(&chooser->scope, symbol->name))
        return false;
    if (symbol_has(symbol, "CODIMENSION") || text_starts_with(symbol->type, "DERIVED Pdt"))
        REFUSE(chooser,
               "`%s` is a coarray or has a parameterized type, which Resil cannot save; make it a "
               "module variable of an ordinary type",
               symbol->name);
    if (symbol_has(symbol, "ASSOCIATE-VAR"))
        return hides_state(chooser, symbol);
    if (hides_state(chooser, symbol))
        REFUSE(chooser,
               "the `%s` of a BLOCK hides another variable from this loop; rename one of them",
               symbol->name);
    return true;
}

static const struct symbol *find_counter(const struct chooser *chooser) {
    struct span span = chooser->construct->loop.variable;
    if (chooser->construct->loop.kind != DO_COUNTED)
        return NULL;
    const char *code = source_statement(chooser->source, chooser->construct->directive + 1)->code;
    char *name = text_format("%.*s", (int)(span.end - span.start), code + span.start);
    const struct symbol *counter = scope_find(&chooser->scope, name);
    if (counter && !text_starts_with(counter->type, "INTEGER "))
        REFUSE(chooser,
               "this loop counts with `%s`, which is no integer; count with an integer, or use DO "
               "WHILE",
               name);
    free(name);
    return counter;
}

// A subroutine that is only ever called needs an EXTERNAL statement before it can be passed.
static void note_callback(const struct chooser *chooser, const char *name, struct site *site) {
    const struct symbol *symbol = name ? scope_find(&chooser->scope, name) : NULL;
    bool is_declared =
        symbol && (symbol_has(symbol, "EXTERNAL") || symbol_has(symbol, "MODULE-PROC") ||
                   symbol_has(symbol, "INTERNAL-PROC") || symbol_has(symbol, "USE-ASSOC") ||
                   symbol_has(symbol, "DUMMY"));
    if (name && !is_declared && !words_contain(&site->undeclared_callbacks, name))
        words_add(&site->undeclared_callbacks, name);
}

struct site variables_choose(const struct source *source, const struct construct *construct,
                             const char *dump, size_t number) {
    struct chooser chooser = {source, construct, .dump = dump};
    char *mark = variables_mark(number);
    if (!scope_read(dump, mark, &chooser.scope))
        REFUSE(&chooser, "resilfc cannot read this gfortran's list of the variables here; use a "
                         "gfortran from 12 to 16");
    free(mark);
    if (chooser.scope.is_parallel)
        REFUSE(&chooser, "a marked loop cannot be inside an OpenMP parallel region in Fortran; put "
                         "the parallel regions inside the loop");
    const struct symbol *own = scope_find(&chooser.scope, chooser.scope.procedure),
                        *counter = find_counter(&chooser);
    struct site site = {construct,
                        source_line_of(source, construct->directive),
                        chooser.scope.procedure,
                        .is_in_program = own && symbol_has(own, "PROGRAM"),
                        .is_nested = chooser.scope.is_nested,
                        .is_counter_implicit = counter && symbol_has(counter, "IMPLICIT-TYPE")};
    BUFFER_EACH(&chooser.scope.symbols, const struct symbol, symbol)
        if (symbol != counter && is_chosen(&chooser, symbol))
            *(struct variable *)buffer_extend(&site.variables, sizeof(struct variable)) =
                describe(&chooser, symbol);
    note_callback(&chooser, construct->clauses.on_survivor, &site);
    note_callback(&chooser, construct->clauses.on_replacement, &site);
    return site;
}
