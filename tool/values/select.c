#include "values/select.h"

#include "common/fail.h"
#include "common/spelling.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct parser {
    const struct view *view;
    const char *expression, *at;
    struct selection value;
};

#define SO_FAR(parser) (int)((parser)->at - (parser)->expression), (parser)->expression

static struct selection single(const struct shape *shape, uint64_t address, uint64_t size) {
    return (struct selection){.shape = shape, .address = address, .size = size, .count = 1};
}

// The block, or else the variable, that a pointer points into.
static bool find_pointee(const struct view *view, const struct selection *pointer,
                         struct extent *rest) {
    uint64_t address;
    if (!view_read(view, pointer->address, &address, sizeof address))
        return false;
    const struct extent *block = view_block_at(view, address);
    uint64_t end = block ? block->start + block->size : 0;
    BUFFER_EACH(&view->variables, const struct variable, variable)
        if (!end && address - variable->address < variable->size)
            end = variable->address + variable->size;
    const struct shape *element = pointer->shape->element;
    if (block && block->element && block->start == address &&
        (!element || (element->form == FORM_RECORD && block->element->size > element->size)))
        element = block->element;
    *rest = (struct extent){address, end - address, element};
    return end != 0;
}

// Such as a std::array or a smart pointer, whose first member is what the source means by it.
static void unwrap(struct selection *value) {
    while (value->shape && value->shape->form == FORM_RECORD && value->shape->members.size) {
        const struct member *inner = NULL;
        BUFFER_EACH(&value->shape->members, const struct member, member)
            if (!inner && member->shape &&
                (member->shape->form != FORM_RECORD || member->shape->members.size))
                inner = member;
        if (!inner || !*inner->name || !member_is_hidden(inner))
            return;
        value->address += inner->offset;
        value->shape = inner->shape;
        value->size = inner->shape->size;
    }
}

static bool select_fortran_elements(const struct view *view, struct selection *selection) {
    struct bounds bounds = bounds_read(view, selection->shape, selection->address, selection->size);
    if (selection->is_several || !bounds.rank || !bounds.start)
        return false;
    *selection = single(selection->shape->element, bounds.start, selection->shape->element->size);
    selection->is_several = true;
    selection->count = bounds_count(&bounds);
    selection->stride = (uint64_t)bounds.dimensions[0].stride;
    selection->bounds = bounds;
    return true;
}

bool select_elements(const struct view *view, struct selection *selection) {
    if (select_fortran_elements(view, selection))
        return true;
    struct selection whole = *selection;
    unwrap(&whole);
    enum form form = whole.shape && !whole.is_several ? whole.shape->form : FORM_WORDS;
    struct extent extent = {whole.address, whole.size, whole.shape ? whole.shape->element : NULL};
    bool is_found = form == FORM_POINTER ? find_pointee(view, &whole, &extent)
                    : form == FORM_VECTOR || form == FORM_STRING
                        ? view_contents(view, whole.shape, whole.address, &extent)
                        : form == FORM_ARRAY;
    if (!is_found || !extent.element || !extent.element->size)
        return false;
    *selection = single(extent.element, extent.start, extent.element->size);
    selection->is_several = true;
    selection->count = extent.size / extent.element->size;
    selection->stride = extent.element->size;
    return true;
}

static bool enter_member(struct selection *value, const struct shape *record, const char *name,
                         struct words *names) {
    BUFFER_EACH(&record->members, const struct member, member) {
        if (shape_is_derived_type(record) ? !strcasecmp(member->name, name)
                                          : text_equal(member->name, name)) {
            value->bit_field = member->bits ? member : NULL;
            value->address += member->bits ? 0 : member->offset;
            value->shape = member->shape;
            value->size = member->shape ? member->shape->size : 0;
            return true;
        }
        if (!member_is_hidden(member)) {
            words_add(names, member->name);
        } else if (member->shape && enter_member(value, member->shape, name, names)) {
            value->address += member->offset;
            return true;
        }
    }
    return false;
}

static char *take_name(struct parser *parser) {
    size_t length = strcspn(parser->at, ".[-(%");
    // A file's name, as in `main.c::count`, has a dot.
    const char *scope = parser->at == parser->expression ? strstr(parser->at, "::") : NULL;
    if (scope)
        length = (size_t)(scope - parser->at) + strcspn(scope, ".[-(%");
    parser->at += length;
    return text_format("%.*s", (int)length, parser->at - length);
}

static void take_member(struct parser *parser) {
    struct selection *value = &parser->value, pointee = *value;
    const char *before = parser->at;
    parser->at += *parser->at == '-' ? 2 : 1;
    char *name = take_name(parser);
    struct words names = {0};
    bool is_found = value->shape && enter_member(value, value->shape, name, &names);
    if (!is_found && select_elements(parser->view, &pointee) && pointee.count) {
        *value = single(pointee.shape, pointee.address, pointee.size);
        is_found = enter_member(value, value->shape, name, &names);
    }
    if (!is_found)
        fail("`%.*s` has no member `%s`%s", (int)(before - parser->expression), parser->expression,
             name, spelling_hint(name, &names));
    words_free(&names);
    free(name);
}

static uint64_t take_number(struct parser *parser, uint64_t fallback) {
    return *parser->at >= '0' && *parser->at <= '9' ? strtoull(parser->at, (char **)&parser->at, 10)
                                                    : fallback;
}

// As in a clause, a slice has a start and a length.
static void take_subscript(struct parser *parser) {
    struct selection *value = &parser->value;
    if (value->is_several)
        fail("`%.*s` is several values already; only members may follow a slice", SO_FAR(parser));
    if (!select_elements(parser->view, value))
        fail("`%.*s` is no array, nor a pointer to typed memory that was saved", SO_FAR(parser));
    int length = (int)(parser->at++ - parser->expression);
    uint64_t first = take_number(parser, 0), available = value->count;
    value->is_several = value->is_slice = *parser->at == ':';
    parser->at += value->is_slice;
    value->count = !value->is_slice ? 1 : take_number(parser, available - first);
    if (*parser->at++ != ']')
        fail_usage("cannot read '%s'; write an index as [3], and a slice as [START:LENGTH]",
                   parser->expression);
    if (first > available || value->count > available - first)
        fail("`%.*s` has only %" PRIu64 " elements", length, parser->expression, available);
    value->address += first * value->stride;
}

static int64_t take_integer(struct parser *parser, int64_t fallback) {
    char *end;
    int64_t value = strtoll(parser->at, &end, 10);
    value = end == parser->at ? fallback : value;
    parser->at = end + strspn(end, " ");
    return value;
}

static bool take_colon(struct parser *parser) {
    bool is_there = *parser->at == ':';
    parser->at += is_there;
    return is_there;
}

// One subscript, or FIRST:LAST:STEP with any of them left out. Adds to the section.
static void take_triplet(struct parser *parser, struct dimension whole, struct bounds *section) {
    int64_t upper = whole.lower + whole.extent - 1, first = take_integer(parser, whole.lower);
    bool is_range = take_colon(parser);
    int64_t last = is_range ? take_integer(parser, upper) : first;
    int64_t step = is_range && take_colon(parser) ? take_integer(parser, 0) : 1;
    if (!step || first < whole.lower || first > upper || last < whole.lower || last > upper)
        fail("in `%s`, a subscript lies outside the bounds %" PRId64 ":%" PRId64 ", or a step is 0",
             parser->expression, whole.lower, upper);
    int64_t extent =
        (last != first && (last < first) != (step < 0)) ? 0 : ((last - first) / step) + 1;
    section->start += (uint64_t)((first - whole.lower) * whole.stride);
    if (is_range)
        section->dimensions[section->rank++] =
            (struct dimension){1, extent, extent > 1 ? whole.stride * step : 0};
}

static void take_section(struct parser *parser) {
    struct selection *value = &parser->value;
    if (!select_fortran_elements(parser->view, value))
        fail("`%.*s` is no Fortran array, or is not allocated, or follows a section",
             SO_FAR(parser));
    struct bounds section = {.start = value->address};
    int rank = 0;
    for (; rank < value->bounds.rank && *parser->at == (rank ? ',' : '('); rank++) {
        parser->at++;
        take_triplet(parser, value->bounds.dimensions[rank], &section);
    }
    if (rank < value->bounds.rank || *parser->at++ != ')')
        fail_usage(
            "cannot read '%s'; the array takes %d subscripts, each a number or FIRST:LAST:STEP",
            parser->expression, value->bounds.rank);
    value->address = section.start;
    value->bounds = section;
    value->count = bounds_count(&section);
    value->is_several = value->is_slice = section.rank > 0;
}

static void take_variable(struct parser *parser) {
    char *name = take_name(parser);
    const struct variable *found = NULL, *alike = NULL, *object = NULL;
    struct words names = {0};
    BUFFER_EACH(&parser->view->variables, const struct variable, variable) {
        char *qualified = text_format("%s::%s", variable->scope, variable->name);
        if (!variable->is_skipped &&
            (text_equal(variable->name, name) || text_equal(qualified, name)))
            found = variable;
        // Fortran's names are in lower case, however they were written.
        if (!variable->is_skipped &&
            (!strcasecmp(variable->name, name) || !strcasecmp(qualified, name)))
            alike = variable;
        object = text_equal(variable->name, "this") && variable->shape ? variable : object;
        words_add(&names, variable->name);
        free(qualified);
    }
    found = found || object ? found : alike;
    const struct variable *start = found ? found : object;
    if (start)
        parser->value = single(start->shape, start->address, start->size);
    if (!found && (!object || !enter_member(&parser->value, object->shape, name, &names)))
        fail("the checkpoint has no variable `%s`%s; `resil explain` on its directory lists them",
             name, spelling_hint(name, &names));
    words_free(&names);
    free(name);
}

struct selection select_value(const struct view *view, const char *expression) {
    struct parser parser = {view, expression, expression, {0}};
    take_variable(&parser);
    while (*parser.at)
        if (*parser.at == '[')
            take_subscript(&parser);
        else if (*parser.at == '(')
            take_section(&parser);
        else if (strchr(".%", *parser.at) || text_starts_with(parser.at, "->"))
            take_member(&parser);
        else
            fail_usage(
                "cannot read '%s'; write it as in grid.u[0:10], or grid%%u(1:10) for Fortran",
                expression);
    return parser.value;
}
