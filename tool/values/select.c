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

bool select_elements(const struct view *view, struct selection *selection) {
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
        if (text_equal(member->name, name)) {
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
    size_t length = strcspn(parser->at, ".[-");
    // A file's name, as in `main.c::count`, has a dot.
    const char *scope = parser->at == parser->expression ? strstr(parser->at, "::") : NULL;
    if (scope)
        length = (size_t)(scope - parser->at) + strcspn(scope, ".[-");
    parser->at += length;
    return text_format("%.*s", (int)length, parser->at - length);
}

static void take_member(struct parser *parser) {
    struct selection *value = &parser->value, pointee = *value;
    const char *before = parser->at;
    parser->at += *parser->at == '.' ? 1 : 2;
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

static void take_variable(struct parser *parser) {
    char *name = take_name(parser);
    const struct variable *found = NULL, *object = NULL;
    struct words names = {0};
    BUFFER_EACH(&parser->view->variables, const struct variable, variable) {
        char *qualified = text_format("%s::%s", variable->scope, variable->name);
        if (!variable->is_skipped &&
            (text_equal(variable->name, name) || text_equal(qualified, name)))
            found = variable;
        object = text_equal(variable->name, "this") && variable->shape ? variable : object;
        words_add(&names, variable->name);
        free(qualified);
    }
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
        else if (*parser.at == '.' || text_starts_with(parser.at, "->"))
            take_member(&parser);
        else
            fail_usage("cannot read '%s'; write it as in grid.u[0:10]", expression);
    return parser.value;
}
