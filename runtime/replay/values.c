#include "replay/values.h"

#include "base/numbers.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN_TEXT = 200 };

// A std::string of libstdc++.
struct string {
    const char *start;
    size_t length;
    char short_text[16];
};

enum form values_form(const struct type *type) {
    if (type && type->shape && *type->shape && *type->shape != '|')
        return (enum form)type->shape[0];
    if (type && (type->kind == RESIL_POINTER || type->kind == RESIL_KEY))
        return FORM_POINTER;
    return type && type->kind == RESIL_ARRAY ? FORM_ARRAY : FORM_WORDS;
}

const struct type *values_element(const struct type *type) {
    bool is_named = type->shape && *type->shape && type->shape[1] == '@';
    return is_named ? type_of_unit(type->origin, (int)strtol(type->shape + 2, NULL, 10))
                    : type->target;
}

struct object values_open(struct object object) {
    if (!object.is_array && values_form(object.type) == FORM_ARRAY)
        return (struct object){object.range, values_element(object.type), true};
    return object;
}

bool values_next_member(struct object record, const char **rest, struct reader *name,
                        struct object *member) {
    for (const char *at = *rest ? *rest : record.type->shape + 1; *at;) {
        char *end;
        *name = (struct reader){at, strcspn(at, " ")};
        size_t offset = strtoul(at + name->left, &end, 10);
        bool is_bit_field = end[1] == ':';
        long number = strtol(end + 2, &end, 10);
        at = end + 1;
        const struct type *type =
            is_bit_field ? NULL : type_of_unit(record.type->origin, (int)number);
        size_t size = type ? type->size : (offset % 8 + (size_t)number + 7) / 8;
        offset /= is_bit_field ? 8 : 1;
        if (offset >= record.range.size || (!type && !is_bit_field))
            continue;
        if (!size && values_form(type) == FORM_ARRAY)
            size = record.range.size - offset;
        if (!size || offset + size > record.range.size)
            continue;
        *member = (struct object){{record.range.start + offset, size}, type, false};
        *rest = at;
        return true;
    }
    return false;
}

struct walk {
    struct buffer name;
    struct range window;
    const struct value_visitor *visitor;
};

static void walk_object(struct walk *walk, struct object object);

static void cut_name(struct walk *walk, size_t length) {
    walk->name.data[walk->name.size = length] = '\0';
}

static void visit(struct walk *walk, struct object object, enum form form) {
    char *start = object.range.start, *end = start + object.range.size;
    char *window_end = walk->window.start + walk->window.size;
    start = start > walk->window.start ? start : walk->window.start;
    end = end < window_end ? end : window_end;
    struct range seen = {start, (size_t)(end - start)};
    bool is_whole = seen.size == object.range.size || form == FORM_TEXT;
    walk->visitor->visit(
        (struct value){walk->name.data, seen, is_whole ? form : FORM_WORDS, object.type},
        walk->visitor->argument);
}

static void walk_elements(struct walk *walk, struct object array) {
    const struct type *type = array.type && array.type->size ? array.type : NULL;
    size_t step = type ? type->size : sizeof(void *), length = walk->name.size, index = 0;
    char *start = array.range.start;
    if (walk->window.start > start)
        index = (size_t)(walk->window.start - start) / step;
    for (; index * step < array.range.size &&
           start + index * step < walk->window.start + walk->window.size;
         index++) {
        size_t left = array.range.size - index * step;
        struct object element = {
            {start + index * step, left < step ? left : step}, left < step ? NULL : type, false};
        if (!walk->visitor->wants(element, walk->visitor->argument))
            continue;
        if (type)
            buffer_print(&walk->name, "[%zu]", index);
        else
            buffer_print(&walk->name, " at byte %zu", index * step);
        walk_object(walk, element);
        cut_name(walk, length);
    }
}

static bool is_output_stream(const struct type *type) {
    const char *found = strstr(type->name, "basic_ofstream<");
    return found && !memchr(type->name, '<', (size_t)(found - type->name));
}

static void walk_members(struct walk *walk, struct object record) {
    if (is_output_stream(record.type))
        buffer_print(&walk->name, IN_OUTPUT_STREAM);
    size_t length = walk->name.size;
    struct reader name;
    struct object member;
    for (const char *rest = NULL; values_next_member(record, &rest, &name, &member);) {
        // The private members of libstdc++ mean nothing to the user.
        if (name.left > 3 && memcmp(name.at, "_M_", 3) == 0)
            name.left = 0;
        bool has_arrow = length && walk->name.data[length - 1] == '>';
        buffer_print(&walk->name, "%s%.*s", has_arrow || !name.left ? "" : ".", (int)name.left,
                     name.at);
        walk_object(walk, member);
        cut_name(walk, length);
    }
}

static void walk_object(struct walk *walk, struct object object) {
    struct range range = object.range;
    if (range.start >= walk->window.start + walk->window.size ||
        range.start + range.size <= walk->window.start ||
        (object.type && object.type->kind == RESIL_RESOURCE) ||
        !walk->visitor->wants(object, walk->visitor->argument))
        return;
    object = values_open(object);
    enum form form = values_form(object.type);
    if (object.is_array && form == FORM_CHARACTER)
        visit(walk, object, FORM_TEXT);
    else if (object.is_array)
        walk_elements(walk, object);
    else if (form == FORM_RECORD)
        walk_members(walk, object);
    else if (form == FORM_WORDS && range.size > sizeof(void *))
        walk_elements(walk, (struct object){range, NULL, true});
    else
        visit(walk, object, form);
}

void values_each(struct object object, const char *name, struct range window,
                 const struct value_visitor *visitor) {
    struct walk walk = {.window = window, .visitor = visitor};
    buffer_print(&walk.name, "%s", name);
    walk_object(&walk, object);
    buffer_release(&walk.name);
}

static struct string string_in(const char *bytes) {
    struct string string;
    memcpy(&string, bytes, sizeof string);
    return string;
}

bool values_are_text(const char *bytes, size_t size) {
    for (size_t i = 0; i < size && bytes[i]; i++)
        if ((unsigned char)bytes[i] < ' ' && !strchr("\t\n\r", bytes[i]))
            return false;
    return true;
}

bool value_is_same(struct value value, const char *left, const char *right) {
    if (value.form != FORM_STRING)
        return scalar_is_same(value.form, value.range.size, left, right);
    struct string one = string_in(left), other = string_in(right);
    return one.length == other.length &&
           (one.length < sizeof one.short_text
                ? memcmp(one.short_text, other.short_text, one.length) == 0
                : one.start == other.start);
}

double values_tolerance(size_t size) {
    return size == sizeof(float) ? 16 * FLT_EPSILON : 1024 * DBL_EPSILON;
}

bool value_is_close(struct value value, const char *left, const char *right) {
    if (value.form != FORM_REAL && value.form != FORM_COMPLEX)
        return false;
    size_t size = value.range.size / (value.form == FORM_COMPLEX ? 2 : 1);
    long double distance = 0, magnitude = 0;
    for (size_t at = 0; at < value.range.size; at += size) {
        distance += fabsl(real_in(left + at, size) - real_in(right + at, size));
        magnitude += fabsl(real_in(left + at, size));
    }
    return isfinite(magnitude) && distance <= magnitude * values_tolerance(size);
}

static void print_text(struct buffer *text, const char *bytes, size_t size) {
    while (size && !bytes[size - 1])
        size--;
    buffer_print(text, "\"");
    for (size_t i = 0; i < size && i < SHOWN_TEXT; i++) {
        unsigned char character = (unsigned char)bytes[i];
        if (character == '\n')
            buffer_print(text, "\\n");
        else
            buffer_print(text, character < ' ' ? "\\%o" : "%c", character);
    }
    buffer_print(text, size > SHOWN_TEXT ? "\"..." : "\"");
}

void value_print(struct buffer *text, struct value value, const char *bytes) {
    char scalar[SCALAR_TEXT_SIZE];
    if (value.form == FORM_TEXT) {
        print_text(text, bytes, value.range.size);
    } else if (value.form == FORM_STRING) {
        struct string string = string_in(bytes);
        if (string.length < sizeof string.short_text)
            print_text(text, string.short_text, string.length);
        else
            buffer_print(text, "%zu characters", string.length);
    } else {
        scalar_write(value.form, value.range.size, bytes, scalar);
        buffer_print(text, "%s", scalar);
    }
}
