#include "values/show.h"

#include "common/fail.h"
#include "common/text.h"

#include <inttypes.h>
#include <string.h>

enum { ELEMENTS_SHOWN = 10, CHARACTERS_SHOWN = 200, DEEPEST = 6, NPY_ALIGNMENT = 64 };

static void show(const struct view *view, struct selection value, int depth);

static void show_text(const struct view *view, struct selection text) {
    putchar('"');
    unsigned char character;
    for (uint64_t i = 0;
         i < text.count && i < CHARACTERS_SHOWN &&
         view_read(view, text.address + i * text.stride, &character, 1) && character;
         i++)
        printf(character < ' ' || character > '~' || strchr("\"\\", character) ? "\\%03o" : "%c",
               character);
    putchar('"');
}

static void show_several(const struct view *view, struct selection several, int depth) {
    if (!several.is_slice && several.shape->form == FORM_CHARACTER) {
        show_text(view, several);
        return;
    }
    uint64_t shown =
        several.is_slice || several.count < ELEMENTS_SHOWN ? several.count : ELEMENTS_SHOWN;
    struct selection element = several;
    element.is_several = false;
    element.bounds.rank = 0;
    SCOPED_BUFFER(bounds);
    if (several.bounds.rank > several.is_slice)
        bounds_print(&several.bounds, &bounds);
    printf(bounds.size ? "%s [" : "[%s", bounds.size ? bounds.data : "");
    for (uint64_t i = 0; i < shown; i++) {
        element.address = selection_address(&several, i);
        fputs(i ? ", " : "", stdout);
        show(view, element, depth + 1);
    }
    if (shown < several.count)
        printf(", ... %" PRIu64 " in all", several.count);
    putchar(']');
}

static void show_members(const struct view *view, struct selection record, int depth) {
    const char *separator = "";
    putchar('{');
    BUFFER_EACH(&record.shape->members, const struct member, member) {
        printf(member_is_hidden(member) ? "%s" : "%s%s = ", separator, member->name);
        show(view,
             (struct selection){.shape = member->shape,
                                .address = record.address + (member->bits ? 0 : member->offset),
                                .size = member->shape ? member->shape->size : 0,
                                .bit_field = member->bits ? member : NULL},
             depth + 1);
        separator = ", ";
    }
    putchar('}');
}

// Only the pointer that was asked for is followed.
static void show(const struct view *view, struct selection value, int depth) {
    char bytes[2 * sizeof(long double)], text[SCALAR_TEXT_SIZE];
    uint64_t number;
    enum form form = value.shape && depth < DEEPEST ? value.shape->form : FORM_WORDS;
    if (value.is_several || ((form != FORM_POINTER || !depth) && depth < DEEPEST &&
                             (form != FORM_RECORD || !depth) && select_elements(view, &value))) {
        show_several(view, value, depth);
    } else if (value.bit_field && member_read_bits(view, value.bit_field, value.address, &number)) {
        printf("%" PRIu64, number);
    } else if (form == FORM_RECORD || form == FORM_UNION) {
        show_members(view, value, depth);
    } else if (form == FORM_POINTER && view_read(view, value.address, &number, sizeof number)) {
        printf(number ? "0x%" PRIx64 : "null", number);
    } else if (form == FORM_DESCRIPTOR) {
        fputs("not allocated", stdout);
    } else if (!shape_is_scalar(value.shape)) {
        printf("<%" PRIu64 " bytes>", value.size);
    } else if (view_read(view, value.address, bytes, value.size)) {
        scalar_write(value.shape->form, value.shape->size, bytes, text);
        fputs(text, stdout);
    } else {
        fputs("<not saved>", stdout);
    }
}

void show_value(const struct view *view, struct selection selection) {
    show(view, selection, 0);
    putchar('\n');
}

// Returns the shape of one number.
static const struct shape *describe_npy(struct selection array, struct buffer *header) {
    struct buffer sizes = {0};
    bool is_list = array.is_several && !array.bounds.rank;
    buffer_print(&sizes, is_list ? "%" PRIu64 ", " : "%.0" PRIu64, is_list ? array.count : 0);
    // Elements that are arrays themselves come first in Fortran's order, so those are not taken.
    for (int i = 0; i < array.bounds.rank; i++)
        buffer_print(&sizes, "%" PRId64 ", ", array.bounds.dimensions[i].extent);
    const struct shape *shape = array.shape;
    for (; !array.bounds.rank && shape && shape->form == FORM_ARRAY && shape->element &&
           shape->element->size;
         shape = shape->element)
        buffer_print(&sizes, "%" PRIu64 ", ", shape->size / shape->element->size);
    if (shape_is_scalar(shape))
        buffer_print(header, "{'descr': '<%c%" PRIu64 "', 'fortran_order': %s, 'shape': (%s)}",
                     shape->form == FORM_COMPLEX     ? 'c'
                     : shape->form == FORM_CHARACTER ? 'i'
                                                     : shape->form,
                     shape->size, array.bounds.rank ? "True" : "False", sizes.data);
    buffer_release(&sizes);
    return shape;
}

void show_as_npy(const struct view *view, struct selection selection, const char *expression,
                 const char *path) {
    static const char magic[] = "\x93NUMPY\x01";
    select_elements(view, &selection);
    struct buffer header = {0};
    if (!shape_is_scalar(describe_npy(selection, &header)))
        fail("`%s` is not numbers; name an array of them, or one member as in atoms[:].x",
             expression);
    uint64_t room;
    for (uint64_t i = 0; i < selection.count; i++)
        if (!view_at(view, selection_address(&selection, i), &room) || room < selection.size)
            fail("element %" PRIu64 " of `%s` was left out of the checkpoint", i, expression);
    buffer_print(&header, "%*s\n", (int)(-(sizeof magic + 2 + header.size + 1) % NPY_ALIGNMENT),
                 "");
    FILE *file = text_create(path);
    fwrite(magic, sizeof magic, 1, file);
    fwrite(&(uint16_t){(uint16_t)header.size}, 2, 1, file);
    fwrite(header.data, header.size, 1, file);
    for (uint64_t i = 0; i < selection.count; i++)
        fwrite(view_at(view, selection_address(&selection, i), &room), selection.size, 1, file);
    text_close(file, path);
    buffer_release(&header);
}
