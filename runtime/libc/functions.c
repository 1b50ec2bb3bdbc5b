#include "libc/functions.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static const struct libc_group groups[] = {
#define FUNCTIONS(class, names) {class, names, NULL, NULL},
#define REFUSED(reason, cure, names) {LIBC_REFUSED, names, reason, cure},
#include "libc/functions.def"
};

enum { SLOTS = 4096, NAME_LIMIT = 64 };

static struct libc_function by_name[SLOTS];

// An alias is its base name with some of these parts replaced.
static const struct affix {
    enum { AT_START, AT_END, ANYWHERE } place;
    const char *text;
    const char *replacement;
    bool is_for_math;
} affixes[] = {
    {AT_START, "__isoc99_", "", false},
    {AT_START, "__isoc23_", "", false},
    {AT_START, "__libc_", "", false},
    {AT_START, "__xpg_", "", false},
    {AT_START, "_IO_", "", false},
    {AT_START, "_", "", false},
    {AT_END, "_chk", "", false},
    {AT_END, "_2", "", false},
    {AT_END, "_unlocked", "", false},
    {AT_END, "_l", "", false},
    {AT_END, "_internal", "", false},
    {AT_END, "at", "", false},
    {ANYWHERE, "64", "", false},
    {AT_END, "64v2", "2", false},
    {AT_END, "_uc", "", false},
    {AT_END, "_us", "", false},
    {AT_END, "_ui", "", false},
    {AT_END, "_ul", "", false},
    {AT_END, "_ull", "", false},
    {AT_END, "_finite", "", true},
    {AT_END, "f", "", true},
    {AT_END, "l", "", true},
    {AT_END, "f32", "", true},
    {AT_END, "f32x", "", true},
    {AT_END, "f64x", "", true},
    {AT_END, "f128", "", true},
    {AT_END, "f_r", "_r", true},
    {AT_END, "l_r", "_r", true},
    {AT_END, "f32_r", "_r", true},
    {AT_END, "f32x_r", "_r", true},
    {AT_END, "f64x_r", "_r", true},
    {AT_END, "f128_r", "_r", true},
};

const struct libc_group *libc_group_at(size_t index) {
    return index < sizeof groups / sizeof *groups ? &groups[index] : NULL;
}

// The slot that holds the name, or the free one that would.
static struct libc_function *slot_of(const char *name, size_t length) {
    size_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = hash * 31 + (unsigned char)name[i];
    for (;; hash++) {
        struct libc_function *slot = &by_name[hash % SLOTS];
        if (!slot->group || (slot->base_length == length && memcmp(slot->base, name, length) == 0))
            return slot;
    }
}

static void index_names(void) {
    for (size_t i = 0; libc_group_at(i); i++)
        for (const char *name = groups[i].names; *name; name += *name == ' ') {
            size_t length = strcspn(name, " ");
            *slot_of(name, length) = (struct libc_function){&groups[i], name, length};
            name += length;
        }
}

static const char *find_affix(const char *name, const struct affix *affix) {
    size_t length = strlen(name), size = strlen(affix->text);
    if (affix->place == ANYWHERE)
        return strstr(name, affix->text);
    const char *at = affix->place == AT_END && size < length ? name + length - size : name;
    return strncmp(at, affix->text, size) == 0 && (at != name || affix->place == AT_START) ? at
                                                                                           : NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): each step shortens the name
static struct libc_function find(const char *name) {
    struct libc_function found = *slot_of(name, strlen(name));
    for (size_t i = 0; !found.group && i < sizeof affixes / sizeof *affixes; i++) {
        const struct affix *affix = &affixes[i];
        const char *at = find_affix(name, affix);
        if (!at)
            continue;
        char shorter[NAME_LIMIT];
        snprintf(shorter, sizeof shorter, "%.*s%s%s", (int)(at - name), name, affix->replacement,
                 at + strlen(affix->text));
        struct libc_function base = find(shorter);
        if (base.group && (!affix->is_for_math || base.group->class == LIBC_MATH))
            found = base;
    }
    return found;
}

struct libc_function libc_function_of(const char *symbol) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, index_names);
    // libmvec's _ZGVdN4v_sin is sin on vectors.
    const char *scalar = strncmp(symbol, "_ZGV", 4) == 0 ? strchr(symbol + 1, '_') : NULL;
    return strlen(symbol) < NAME_LIMIT ? find(scalar ? scalar + 1 : symbol)
                                       : (struct libc_function){0};
}
