#include "fortran/tables.h"

#include "common/paths.h"
#include "common/text.h"
#include "fortran/rewrite.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct tables {
    struct object *object;
    struct table_request request;
    struct words *edits;
    struct buffer declarations, variables, sites, globals, slots, procedures, stubs;
    int variable_count, site_count, slot_count;
};

// As a string of C, or as a null pointer.
static void print_text(struct buffer *out, const char *text) {
    buffer_print(out, text ? "\"" : "0");
    for (const unsigned char *at = (const unsigned char *)text; at && *at; at++)
        buffer_print(out, *at < ' ' || *at > '~' || strchr("\"\\?", *at) ? "\\%03o" : "%c", *at);
    buffer_print(out, text ? "\", " : ", ");
}

static void rename_symbol(struct tables *tables, const char *old, const char *new) {
    words_add(tables->edits, "--redefine-sym");
    words_adopt(tables->edits, text_format("%s=%s", old, new));
}

// A local symbol becomes global, under a name that no other object has.
static void declare_symbol(struct tables *tables, size_t index) {
    struct object_symbol *symbol = BUFFER_AT(&tables->object->symbols, struct object_symbol, index);
    if (symbol->is_named_by_tables)
        return;
    symbol->is_named_by_tables = true;
    char *name = symbol->is_local ? text_format("%s.%" PRIx64, symbol->name, tables->object->hash)
                                  : text_format("%s", symbol->name);
    if (symbol->is_local) {
        rename_symbol(tables, symbol->name, name);
        WORDS_ADD(tables->edits, "--globalize-symbol", name);
    }
    buffer_print(&tables->declarations, "extern char symbol_%zu[] __asm__(\"%s\")%s;\n", index,
                 name, symbol->is_local ? " __attribute__((visibility(\"hidden\")))" : "");
    free(name);
}

static void add_variable(struct tables *tables, const char *name, int type, const char *storage) {
    buffer_print(&tables->variables, "    {");
    print_text(&tables->variables, name);
    buffer_print(&tables->variables, "%d, RESIL_%s},\n", type, storage);
    tables->variable_count++;
}

// Its variables are those that have been added since `first_variable`.
static void add_site(struct tables *tables, struct resil_site site) {
    struct buffer *out = &tables->sites;
    buffer_print(out, "    {%d, ", site.kind);
    print_text(out, site.file);
    buffer_print(out, "%d, 0, ", site.line);
    print_text(out, site.function);
    print_text(out, site.name);
    print_text(out, site.detail);
    buffer_print(out, "%d, %d, %d},\n", site.flags, site.first_variable,
                 tables->variable_count - site.first_variable);
    tables->site_count++;
}

// The compiler's flags decide how many underscores follow a name.
static bool is_import_of(const char *import, const char *name) {
    return text_starts_with(import, name) &&
           !import[strlen(name) + strspn(import + strlen(name), "_")];
}

// Takes over `name`.
static void begin_stub(struct tables *tables, char *name) {
    char *own = text_format("%s_%" PRIx64, name, tables->object->hash);
    for (size_t i = 0; i < tables->object->imports.count; i++)
        if (is_import_of(tables->object->imports.items[i], name))
            rename_symbol(tables, tables->object->imports.items[i], own);
    buffer_print(&tables->stubs, "__attribute__((visibility(\"hidden\"))) void %s", own);
    free(own);
    free(name);
}

static int type_of_local(struct tables *tables, const struct variable *variable) {
    struct types *types = &tables->object->types;
    Dwarf_Die *entry = object_find_local(tables->object, variable->procedure, variable->name);
    if (variable->access != ACCESS_DESCRIPTOR)
        return entry                     ? types_of_data(types, entry)
               : variable->is_of_numbers ? types_bytes(types)
                                         : types_opaque(types);
    int type = entry ? types_of_variable(types, entry) : types_opaque(types);
    const struct resil_type *row = types_row(types, type);
    return row->size == variable->descriptor_size && row->kind != RESIL_NUMBER
               ? type
               : types_opaque(types);
}

static void add_local(struct tables *tables, const struct variable *variable, size_t number,
                      size_t index) {
    const char *storage = variable->access == ACCESS_COPY || variable->access == ACCESS_DESCRIPTOR
                              ? "COPIED"
                          : variable->is_referent ? "REFERENT"
                                                  : "IN_PLACE";
    add_variable(tables, variable->name, type_of_local(tables, variable), storage);
    if (variable->access != ACCESS_DESCRIPTOR)
        return;
    begin_stub(tables, text_format(STUB_PREFIX "%zu_%zu", number, index));
    buffer_print(&tables->stubs,
                 "(void *descriptor, void *length) {\n"
                 "    resil_fortran_copy(descriptor, %zu);\n",
                 variable->descriptor_size);
    if (variable->has_deferred_length) {
        char *name = text_format("%s%%len", variable->name);
        add_variable(tables, name, types_integer(&tables->object->types), storage);
        buffer_print(&tables->stubs, "    resil_fortran_copy(length, sizeof(long));\n");
        free(name);
    }
    buffer_print(&tables->stubs, "}\n");
}

// The runtime takes two entries of a loop for one only in main, where no caller has variables.
static void add_construct(struct tables *tables, const struct site *site, size_t number) {
    const struct clauses *clauses = &site->construct->clauses;
    struct types *types = &tables->object->types;
    int first = tables->variable_count;
    begin_stub(tables, text_format(STUB_PREFIX "%zu", number));
    buffer_print(&tables->stubs,
                 "(const long *range) {\n    resil_fortran_open(&unit, %d, range, "
                 "__builtin_return_address(0));\n}\n",
                 tables->site_count);
    add_variable(tables, "DO", types_count(types), "COPIED");
    size_t index = 0;
    BUFFER_EACH(&site->variables, const struct variable, variable)
        add_local(tables, variable, number, index++);
    for (size_t i = 0; i < clauses->skipped.count; i++)
        add_variable(tables, clauses->skipped.items[i], types_bytes(types), "SKIPPED");
    for (size_t i = 0; i < clauses->kept.count; i++)
        add_variable(tables, clauses->kept.items[i], types_bytes(types), "KEPT");
    char *file = source_file_name(site->line);
    int flags = (site->is_nested ? RESIL_TEMPORARIES : 0) |
                (clauses->on_survivor || clauses->on_replacement ? RESIL_CALLBACKS : 0);
    add_site(tables,
             (struct resil_site){
                 clauses->kind == DIRECTIVE_LOOP ? RESIL_LOOP : RESIL_REGION, file,
                 site->line->number, .function = site->is_in_program ? "main" : site->procedure,
                 .name = clauses->name ? clauses->name : site->procedure, .detail = clauses->every,
                 .flags = flags, .first_variable = first});
    free(file);
}

// Its registers are not among its variables.
static void add_procedure(struct tables *tables, const struct procedure *procedure) {
    int first = tables->variable_count;
    BUFFER_EACH(&procedure->symbols, const size_t, symbol) {
        declare_symbol(tables, *symbol);
        buffer_print(&tables->procedures, "    {symbol_%zu, &unit, %d, slots + %d},\n", *symbol,
                     tables->site_count, tables->slot_count);
    }
    BUFFER_EACH(&procedure->variables, const struct frame_variable, variable) {
        add_variable(tables, variable->name, variable->type, "IN_PLACE");
        buffer_print(&tables->slots, "    {%d, %ld, %lu},\n", variable->slot.base,
                     variable->slot.offset, variable->slot.size);
        tables->slot_count++;
    }
    bool hides_objects = procedure->has_automatic_objects && tables->request.has_stack_arrays;
    add_site(tables, (struct resil_site){
                         RESIL_CALL, tables->request.source, .function = procedure->name,
                         .flags = RESIL_TEMPORARIES | (hides_objects ? RESIL_HIDDEN_STACK : 0),
                         .first_variable = first});
}

static void add_static(struct tables *tables, const struct static_variable *variable) {
    declare_symbol(tables, variable->symbol);
    buffer_print(&tables->globals, "    {&unit, %d, symbol_%zu + %" PRIu64 ", %" PRIu64 ", ",
                 tables->variable_count, variable->symbol, variable->offset, variable->size);
    print_text(&tables->globals, variable->scope);
    buffer_print(&tables->globals, "},\n");
    add_variable(tables, variable->name, variable->type, "IN_PLACE");
}

static void redirect_imports(struct tables *tables) {
    for (size_t i = 0; i < tables->object->imports.count; i++) {
        const char *import = tables->object->imports.items[i];
        bool allocates = text_equal(import, "malloc") || text_equal(import, "calloc") ||
                         text_equal(import, "realloc");
        char *name = text_format("%s%s", allocates ? "resil_" : "", import);
        while (name[strlen(name) - 1] == '_' && name[1])
            name[strlen(name) - 1] = '\0';
        if (allocates || (text_starts_with(import, RUNTIME_PREFIX) && !text_equal(name, import)))
            rename_symbol(tables, import, name);
        free(name);
    }
}

static void write_array(FILE *file, const char *type, const char *name, struct buffer *rows) {
    fprintf(file, "static const struct resil_%s %s[] = {\n%s};\n", type, name,
            rows->size ? rows->data : "");
    buffer_release(rows);
}

static void write_types(FILE *file, const struct types *types) {
    struct buffer rows = {0};
    BUFFER_EACH(&types->rows, const struct resil_type, row) {
        buffer_print(&rows, "    {");
        print_text(&rows, row->name);
        buffer_print(&rows, "%#lxUL, %#lxUL, %lu, %d, %d, %d, %d, %d, %d, ", row->identity,
                     row->layout, row->size, row->alignment, row->kind, row->shared, row->target,
                     row->first_field, row->field_count);
        print_text(&rows, row->shape);
        buffer_print(&rows, "},\n");
    }
    write_array(file, "type", "types", &rows);
    BUFFER_EACH(&types->fields, const struct resil_field, field) {
        buffer_print(&rows, "    {");
        print_text(&rows, field->name);
        buffer_print(&rows, "%lu, %d},\n", field->offset, field->type);
    }
    write_array(file, "field", "fields", &rows);
}

static void write_file(struct tables *tables, const char *path) {
    FILE *file = text_create(path);
    SCOPED_BUFFER(name);
    print_text(&name, path_base(tables->request.source));
    fprintf(file,
            "#include <resil_fortran_abi.h>\n#define COUNT(rows) (sizeof rows / sizeof "
            "*rows)\nstatic struct resil_unit unit;\n%s",
            tables->declarations.size ? tables->declarations.data : "");
    write_types(file, &tables->object->types);
    write_array(file, "variable", "variables", &tables->variables);
    write_array(file, "site", "sites", &tables->sites);
    write_array(file, "global", "globals", &tables->globals);
    write_array(file, "slot", "slots", &tables->slots);
    write_array(file, "procedure", "procedures", &tables->procedures);
    fprintf(file,
            "static struct resil_unit unit = {types, COUNT(types), fields, variables, sites, "
            "COUNT(sites), %s};\n"
            "%s__attribute__((constructor(101))) static void resil_register(void) {\n"
            "    resil_add_unit_v1(&unit);\n"
            "    resil_add_globals(&unit, globals, globals + COUNT(globals));\n"
            "    resil_add_procedures_v1(procedures, procedures + COUNT(procedures));\n}\n",
            name.data, tables->stubs.size ? tables->stubs.data : "");
    text_close(file, path);
    buffer_release(&tables->declarations);
    buffer_release(&tables->stubs);
}

void tables_write(struct object *object, struct table_request request, const char *path,
                  struct words *edits) {
    struct tables tables = {object, request, edits, .variable_count = 0};
    size_t number = 0;
    BUFFER_EACH(request.sites, const struct site, site)
        add_construct(&tables, site, number++);
    BUFFER_EACH(&object->procedures, const struct procedure, procedure)
        if (procedure->variables.size)
            add_procedure(&tables, procedure);
    BUFFER_EACH(&object->statics, const struct static_variable, variable)
        add_static(&tables, variable);
    if (object->thread_local)
        add_site(&tables, (struct resil_site){
                              RESIL_OBSTACLE, request.source, .function = "",
                              .name = object->thread_local, .detail = "a threadprivate variable",
                              .flags = RESIL_ALWAYS, .first_variable = tables.variable_count});
    redirect_imports(&tables);
    write_file(&tables, path);
}
