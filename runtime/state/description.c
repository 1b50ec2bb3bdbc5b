#include "state/description.h"

#include "state/globals.h"
#include "state/type_map.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/utsname.h>

// A line is one of these, a subject, a tab and what is said of it.
enum demand {
    IN_BOTH = '=',
    IN_LATER = '+',  // a later build may have more of its kind
    IN_EITHER = '~', // scratch that was left out; a later build may fail to prove it
};

#define ARGUMENTS "the arguments"

static struct buffer units, arguments, text;
static size_t units_described;
static struct map sites_described = MAP_OF(bool);

void description_add_unit(const struct resil_unit *unit) {
    BUFFER_PUSH(&units, const struct resil_unit *, unit);
}

void description_set_arguments(int argc, char **argv) {
    buffer_print(&arguments, "%s", argc > 1 ? "" : "none");
    for (int i = 1; i < argc; i++) {
        buffer_print(&arguments, "%s'", i > 1 ? " " : "");
        for (const unsigned char *at = (unsigned char *)argv[i]; *at; at++)
            buffer_print(&arguments, *at < ' ' || strchr("'\\", *at) ? "\\x%02x" : "%c", *at);
        buffer_print(&arguments, "'");
    }
}

// The name of a struct that has none holds its place in the source, which an edit moves.
static void print_type_name(struct buffer *out, const struct type *type) {
    const char *name = type ? type->name : "untyped", *place = strstr(name, " at ");
    size_t length = place ? (size_t)(place - name) : strlen(name);
    buffer_print(out, "%.*s%s", (int)(length < 200 ? length : 200), name, place ? ")" : "");
}

static void describe_type(const struct type *type) {
    buffer_print(&text, "%cthe type `", IN_LATER);
    print_type_name(&text, type);
    buffer_print(&text, "`%s%s\t%zu bytes with layout %016" PRIx64 " and tag %u\n",
                 type->unit ? " of " : "", type->unit ? type->unit : "", type->size, type->layout,
                 type->number);
}

static void describe_variable(const struct declaration *declaration) {
    const struct type *type = declaration->global.type;
    buffer_print(&text, "%c", IN_BOTH);
    globals_print_label(&text, declaration);
    buffer_print(&text, "\t");
    print_type_name(&text, type);
    buffer_print(&text, " of %zu bytes with layout %016" PRIx64 "\n",
                 declaration->global.range.size, type ? type->layout : 0);
}

static void describe_site(struct buffer *out, const struct resil_unit *unit,
                          const struct resil_site *site) {
    static const char *const kinds[] = {[RESIL_LOOP] = "the variables at the loop",
                                        [RESIL_REGION] = "the variables at the region",
                                        [RESIL_CALL] = "the variables at the call of",
                                        [RESIL_STATIC] = "the static"};
    if (site->kind == RESIL_OBSTACLE || site->kind == RESIL_ADDRESS)
        return;
    if (site->kind == RESIL_CALL && (site->flags & RESIL_PARALLEL))
        buffer_print(out, "%cthe variables at a parallel region", IN_LATER);
    else
        buffer_print(out, "%c%s `%s`", IN_LATER, kinds[site->kind],
                     site->name ? site->name : "a function");
    buffer_print(out, " in `%s` of %s\t(", site->function, types_unit_name(unit));
    for (int i = 0; i < site->variable_count; i++) {
        const struct resil_variable *variable = &unit->variables[site->first_variable + i];
        if (variable->storage == RESIL_PROVEN_SCRATCH)
            continue;
        buffer_print(out, "%s%s%s: ", i ? ", " : "",
                     variable->storage == RESIL_SKIPPED ? "skipped " : "", variable->name);
        print_type_name(out, type_of_unit(unit, variable->type));
    }
    buffer_print(out, ")\n");
    for (int i = 0; i < site->variable_count; i++) {
        const struct resil_variable *variable = &unit->variables[site->first_variable + i];
        if (variable->storage == RESIL_PROVEN_SCRATCH)
            buffer_print(out, "%c`%s` at the loop `%s` in `%s` of %s\tscratch\n", IN_EITHER,
                         variable->name, site->name, site->function, types_unit_name(unit));
    }
}

static const struct resil_unit *unit_at(size_t index) {
    return *BUFFER_AT(&units, const struct resil_unit *, index);
}

// The first difference is the one that is named, so the most telling come first.
void description_freeze(const char *mpi) {
    struct utsname system;
    uname(&system);
    units_described = BUFFER_COUNT(&units, const struct resil_unit *);
    buffer_print(&text, "%cthe processor\t%s\n%cthe MPI\t%s\n", IN_BOTH, system.machine, IN_BOTH,
                 mpi);
    if (!units_described)
        buffer_print(&text, "%cthe program\t%s\n", IN_BOTH, program_invocation_short_name);
    for (size_t i = 0; i < units_described; i++)
        buffer_print(&text, "%cthe program's source file %s\tthere\n", IN_BOTH,
                     types_unit_name(unit_at(i)));
    buffer_print(&text, "%c" ARGUMENTS "\t%s\n", IN_BOTH, arguments.data ? arguments.data : "none");
    BUFFER_EACH(types_all(), const struct type *, type)
        if ((*type)->size)
            describe_type(*type);
    BUFFER_EACH(globals_declarations(), const struct declaration, declaration)
        if (declaration->unit)
            describe_variable(declaration);
    for (size_t i = 0; i < units_described; i++) {
        const struct resil_unit *unit = unit_at(i);
        for (int site = 0; site < unit->site_count; site++)
            if (unit->sites[site].kind == RESIL_STATIC)
                describe_site(&text, unit, &unit->sites[site]);
        buffer_print(&text, "%cthe structs, enumerations and closures of %s\tlayout %016lx\n",
                     IN_BOTH, types_unit_name(unit), unit->layout);
    }
}

void description_add_site(const struct resil_unit *unit, const struct resil_site *site) {
    bool is_new;
    map_insert(&sites_described, (uintptr_t)site, &is_new);
    for (size_t i = 0; is_new && i < units_described; i++)
        if (unit_at(i) == unit)
            describe_site(&text, unit, site);
}

struct reader description_text(void) {
    return reader_of(&text);
}

struct fact {
    char demand;
    struct reader subject, statement;
};

static struct reader take_until(struct reader *rest, char end) {
    const char *found = rest->left ? memchr(rest->at, end, rest->left) : NULL;
    struct reader part = {rest->at, found ? (size_t)(found - rest->at) : rest->left};
    reader_take(rest, part.left + (found != NULL));
    return part;
}

static struct fact take_fact(struct reader *rest) {
    struct reader line = take_until(rest, '\n');
    struct fact fact = {.demand = line.left ? *(const char *)reader_take(&line, 1) : '\0'};
    fact.subject = take_until(&line, '\t');
    fact.statement = line;
    return fact;
}

static uint64_t subject_key(const struct fact *fact) {
    return hash_bytes(fact->subject.at, fact->subject.left) | 1;
}

static uint64_t whole_key(const struct fact *fact) {
    return hash_mix(subject_key(fact), hash_bytes(fact->statement.at, fact->statement.left)) | 1;
}

static struct map index_facts(struct reader lines) {
    struct map facts = MAP_OF(struct fact);
    while (lines.left) {
        struct fact fact = take_fact(&lines);
        *(struct fact *)map_insert(&facts, subject_key(&fact), NULL) = fact;
        *(struct fact *)map_insert(&facts, whole_key(&fact), NULL) = fact;
    }
    return facts;
}

enum { SHOWN = 400 };
#define SHOW(part) (int)((part).left < SHOWN ? (part).left : SHOWN), (part).at

static bool is_of_arguments(const struct fact *fact) {
    return fact->subject.left == strlen(ARGUMENTS) &&
           memcmp(fact->subject.at, ARGUMENTS, strlen(ARGUMENTS)) == 0;
}

// Of two long statements, shows the place where they part.
static void name_change(struct fact before, struct reader now, struct problem *difference) {
    size_t same = 0;
    while (same < before.statement.left && same < now.left &&
           before.statement.at[same] == now.at[same])
        same++;
    size_t skipped = same > SHOWN / 2 ? same - SHOWN / 4 : 0;
    reader_take(&before.statement, skipped);
    reader_take(&now, skipped);
    const char *dots = skipped ? "..." : "";
    problem_set(difference, "%.*s: %s%.*s then, and %s%.*s now%s", SHOW(before.subject), dots,
                SHOW(before.statement), dots, SHOW(now),
                is_of_arguments(&before) ? "; add --reconfigure to go on with the new ones" : "");
}

bool description_fits(struct reader saved, bool allows_other_arguments, struct problem *difference,
                      struct problem *doubt) {
    struct buffer own = {0};
    buffer_append(&own, text.data, text.size);
    for (size_t i = 0; i < units_described; i++)
        for (int site = 0; site < unit_at(i)->site_count; site++)
            describe_site(&own, unit_at(i), &unit_at(i)->sites[site]);
    struct map own_facts = index_facts(reader_of(&own)), saved_facts = index_facts(saved);
    for (struct reader rest = saved; rest.left && !problem_found(difference);) {
        struct fact fact = take_fact(&rest);
        if (fact.demand == TYPE_MAP_MARK || (allows_other_arguments && is_of_arguments(&fact)))
            continue;
        const struct fact *now = map_find(&own_facts, subject_key(&fact));
        if (!now && fact.demand == IN_EITHER)
            problem_set(
                doubt,
                "the checkpoint leaves out %.*s, which this build does not take for scratch; if "
                "the program now reads it before writing it, start over with --fresh",
                SHOW(fact.subject));
        else if (!now)
            problem_set(difference, "%.*s: there then, and gone now", SHOW(fact.subject));
        else if (!map_find(&own_facts, whole_key(&fact)))
            name_change(fact, now->statement, difference);
    }
    for (struct reader rest = reader_of(&text); rest.left;) {
        struct fact fact = take_fact(&rest);
        if (fact.demand == IN_BOTH && !map_find(&saved_facts, subject_key(&fact)))
            problem_set(difference, "%.*s: new since then", SHOW(fact.subject));
    }
    map_release(&own_facts);
    map_release(&saved_facts);
    buffer_release(&own);
    return !problem_found(difference);
}
