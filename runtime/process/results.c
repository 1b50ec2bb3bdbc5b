#include "process/results.h"

#include "job/callers.h"
#include "process/process.h"
#include "state/heap.h"

#include <arpa/inet.h>
#include <float.h>
#include <limits.h>
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

struct result {
    struct result *next;
    uint64_t key;
    char bytes[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct result *newest;
static struct map by_key = MAP_OF(struct result *);

// `first_bytes`, if not null, fills a new one.
static void *result_for(uint64_t key, size_t size, const void *first_bytes) {
    IN_RUNTIME;
    pthread_mutex_lock(&lock);
    struct result **slot = map_insert(&by_key, key | 1, NULL);
    if (!*slot) {
        *slot = heap_allocate_for_runtime(HEAP_TRAFFIC_ZONE, sizeof **slot + size, 0);
        **slot = (struct result){newest, key | 1};
        newest = *slot;
        if (first_bytes)
            memcpy(newest->bytes, first_bytes, size);
    }
    void *bytes = (*slot)->bytes;
    pthread_mutex_unlock(&lock);
    return bytes;
}

char *results_saved_text(const char *text) {
    return result_for(hash_bytes(text, strlen(text)), strlen(text) + 1, text);
}

char *results_lasting_text(const char *text) {
    if (!text || !executable.has_units || !process_is_past_set_up || heap_contains(text))
        return (char *)text;
    return results_saved_text(text);
}

void results_forget(void) {
    newest = NULL;
    map_release(&by_key);
    by_key = (struct map)MAP_OF(struct result *);
}

static void save(struct buffer *image, const struct landmarks *landmarks) {
    (void)landmarks;
    BUFFER_PUSH(image, uintptr_t, (uintptr_t)newest);
}

static void restore(struct reader saved, const struct landmarks *landmarks, bool replaying) {
    (void)landmarks, (void)replaying;
    newest = (struct result *)*READER_TAKE(&saved, uintptr_t);
    for (struct result *result = newest; result; result = result->next)
        *(struct result **)map_insert(&by_key, result->key, NULL) = result;
}

const struct provider results_provider = {.tag = "results", .save = save, .restore = restore};

static bool is_wanted(const void *result, const void *caller) {
    return result && executable.has_units && called_by_program(caller);
}

static struct tm *with_lasting_zone(struct tm *time, const void *caller) {
    if (is_wanted(time, caller))
        time->tm_zone = results_lasting_text(time->tm_zone);
    return time;
}

// As in the C library, localtime and gmtime share a result, and so do asctime and ctime.
static struct tm *shared_time(struct tm *time, const void *caller) {
    if (!is_wanted(time, caller))
        return time;
    struct tm *copy = result_for(hash_text("struct tm"), sizeof *copy, NULL);
    *copy = *time;
    if (time->tm_zone)
        copy->tm_zone = result_for(hash_bytes(time->tm_zone, strlen(time->tm_zone)),
                                   strlen(time->tm_zone) + 1, time->tm_zone);
    return copy;
}

static char *shared_text(const char *name, size_t size, char *text, const void *caller) {
    return is_wanted(text, caller) && context.main_thread && strlen(text) < size
               ? strcpy(result_for(hash_text(name), size, NULL), text)
               : text;
}

RESIL_EXPORT struct tm *localtime(const time_t *time) {
    return shared_time(NEXT(localtime)(time), CALLER);
}

RESIL_EXPORT struct tm *gmtime(const time_t *time) {
    return shared_time(NEXT(gmtime)(time), CALLER);
}

RESIL_EXPORT struct tm *localtime_r(const time_t *time, struct tm *out) {
    return with_lasting_zone(NEXT(localtime_r)(time, out), CALLER);
}

RESIL_EXPORT time_t mktime(struct tm *time) {
    time_t seconds = NEXT(mktime)(time);
    if (seconds != -1)
        with_lasting_zone(time, CALLER);
    return seconds;
}

RESIL_EXPORT time_t timelocal(struct tm *time) __attribute__((alias("mktime"), nothrow, leaf));

enum { SHORT_TEXT = 128, DIGITS = DBL_MAX_10_EXP + 64, LONG_DIGITS = LDBL_MAX_10_EXP + 64 };

// NOLINTBEGIN(bugprone-unsafe-functions): the program has chosen them
RESIL_EXPORT char *ctime(const time_t *time) {
    struct tm *local = shared_time(NEXT(localtime)(time), CALLER);
    return shared_text("asctime", SHORT_TEXT, NEXT(asctime)(local), CALLER);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make a definition
#define STATIC_TEXT(name, size, parameters, arguments)                                             \
    RESIL_EXPORT char *name parameters {                                                           \
        return shared_text(#name, size, NEXT(name) arguments, CALLER);                             \
    }
#define DIGITS_OF(name, type, size)                                                                \
    STATIC_TEXT(name, size, (type value, int digits, int *point, int *sign),                       \
                (value, digits, point, sign))
// NOLINTEND(bugprone-macro-parentheses)

STATIC_TEXT(asctime, SHORT_TEXT, (const struct tm *time), (time))
// NOLINTEND(bugprone-unsafe-functions)
STATIC_TEXT(l64a, SHORT_TEXT, (long value), (value))
STATIC_TEXT(inet_ntoa, SHORT_TEXT, (struct in_addr address), (address))
STATIC_TEXT(getlogin, LOGIN_NAME_MAX, (void), ())
STATIC_TEXT(ttyname, PATH_MAX, (int fd), (fd))
DIGITS_OF(ecvt, double, DIGITS)
DIGITS_OF(fcvt, double, DIGITS)
DIGITS_OF(qecvt, long double, LONG_DIGITS)
DIGITS_OF(qfcvt, long double, LONG_DIGITS)

RESIL_EXPORT char *setlocale(int category, const char *name) {
    char *result = NEXT(setlocale)(category, name);
    return is_wanted(result, CALLER) ? results_lasting_text(result) : result;
}
