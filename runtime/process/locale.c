// The process's locale and the main thread's, both by name.
#include "job/callers.h"
#include "process/process.h"

#include <langinfo.h>
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map made_in_set_up = MAP_OF(bool);

static locale_t noted(locale_t locale, const void *caller) {
    if (locale && !process_is_past_set_up && called_by_program(caller)) {
        IN_RUNTIME;
        pthread_mutex_lock(&lock);
        map_insert(&made_in_set_up, (uintptr_t)locale, NULL);
        pthread_mutex_unlock(&lock);
    }
    return locale;
}

// A rollback brings back the program's pointers to a locale of set-up, so that must stay.
static bool must_stay(locale_t locale) {
    IN_RUNTIME;
    pthread_mutex_lock(&lock);
    bool is_of_set_up = locale && map_find(&made_in_set_up, (uintptr_t)locale);
    if (is_of_set_up && !process_is_past_set_up)
        map_remove(&made_in_set_up, (uintptr_t)locale);
    pthread_mutex_unlock(&lock);
    return is_of_set_up && process_is_past_set_up;
}

RESIL_EXPORT locale_t newlocale(int categories, const char *name, locale_t base) {
    if (must_stay(base) && !(base = NEXT(duplocale)(base)))
        return NULL;
    return noted(NEXT(newlocale)(categories, name, base), CALLER);
}

RESIL_EXPORT locale_t duplocale(locale_t locale) {
    return noted(NEXT(duplocale)(locale), CALLER);
}

RESIL_EXPORT void freelocale(locale_t locale) {
    if (!must_stay(locale))
        NEXT(freelocale)(locale);
}

// The C++ library uses these names.
RESIL_EXPORT __typeof__(newlocale) __newlocale __attribute__((alias("newlocale"), nothrow, leaf));
RESIL_EXPORT __typeof__(duplocale) __duplocale __attribute__((alias("duplocale"), nothrow, leaf));
RESIL_EXPORT __typeof__(freelocale) __freelocale
    __attribute__((alias("freelocale"), nothrow, leaf));

enum { CATEGORY_END = LC_IDENTIFICATION + 1 };

// LC_ALL lies among the categories.
static int after(int category) {
    return category + 1 + (category + 1 == LC_ALL);
}

static const char *name_in(locale_t locale, int category) {
    return nl_langinfo_l(_NL_LOCALE_NAME(category), locale);
}

static void append_text(struct buffer *image, const char *text) {
    buffer_append_sized(image, text, strlen(text) + 1);
}

static void save(struct buffer *image, const struct landmarks *landmarks) {
    (void)landmarks;
    append_text(image, NEXT(setlocale)(LC_ALL, NULL));
    locale_t own = uselocale(NULL);
    if (own != LC_GLOBAL_LOCALE)
        for (int category = 0; category < CATEGORY_END; category = after(category))
            append_text(image, name_in(own, category));
}

static bool has_names(locale_t locale, struct reader names) {
    for (int category = 0; category < CATEGORY_END; category = after(category))
        if (strcmp(name_in(locale, category), reader_take_sized(&names).at) != 0)
            return false;
    return true;
}

__attribute__((noreturn)) static void refuse(const char *name) {
    report_fatal("the program's locale %s is not on this node; install it, or set LOCPATH", name);
}

// As the program's, so that a pointer to it is known for one to the C library's memory.
static locale_t make_locale(struct reader names) {
    IN_PROGRAM;
    locale_t locale = NULL;
    for (int category = 0; category < CATEGORY_END; category = after(category)) {
        const char *name = reader_take_sized(&names).at;
        if (!(locale = NEXT(newlocale)(1 << category, name, locale)))
            refuse(name);
    }
    return locale;
}

static void restore(struct reader saved, const struct landmarks *landmarks, bool replaying) {
    (void)landmarks, (void)replaying;
    const char *name = reader_take_sized(&saved).at;
    if (strcmp(name, NEXT(setlocale)(LC_ALL, NULL)) != 0 && !NEXT(setlocale)(LC_ALL, name))
        refuse(name);
    locale_t own = uselocale(NULL);
    if (!saved.left)
        uselocale(LC_GLOBAL_LOCALE);
    else if (own == LC_GLOBAL_LOCALE || !has_names(own, saved))
        uselocale(make_locale(saved));
}

const struct provider locale_provider = {.tag = "locale", .save = save, .restore = restore};
