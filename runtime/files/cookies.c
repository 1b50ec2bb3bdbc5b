#include "files/cookies.h"

#include "base/context.h"
#include "base/sizes.h"
#include "state/slots.h"

#include <errno.h>
#include <string.h>

static FAST_THREAD_LOCAL bool is_discarding;

static void publish(const struct cookie *cookie) {
    *cookie->text_out = cookie->bytes;
    *cookie->size_out = cookie->position;
}

// What lies past the size is zero.
static bool make_room(struct cookie *cookie, size_t end) {
    if (end < cookie->capacity)
        return true;
    size_t capacity = 2 * end + BUFSIZ;
    char *bytes = cookie->bytes ? heap_resize(cookie->bytes, capacity)
                                : heap_allocate(capacity, HEAP_ALIGNMENT);
    if (!bytes)
        return false;
    memset(bytes + cookie->capacity, 0, capacity - cookie->capacity);
    cookie->bytes = bytes;
    cookie->capacity = capacity;
    return true;
}

struct cookie *cookie_create(struct cookie cookie) {
    if (cookie.kind == COOKIE_GROWING && !make_room(&cookie, 0))
        return NULL;
    if (cookie.kind == COOKIE_GROWING)
        publish(&cookie);
    return memcpy(heap_allocate_for_runtime(HEAP_TRAFFIC_ZONE, sizeof cookie,
                                            offsetof(struct cookie, capacity)),
                  &cookie, sizeof cookie);
}

static ssize_t read_bytes(void *argument, char *bytes, size_t size) {
    IN_PROGRAM;
    struct cookie *cookie = argument;
    if (cookie->kind == COOKIE_OF_PROGRAM)
        return cookie->functions.read ? cookie->functions.read(cookie->argument, bytes, size) : -1;
    size = smaller(size, cookie->size - smaller(cookie->position, cookie->size));
    memcpy(bytes, cookie->bytes + cookie->position, size);
    cookie->position += size;
    return (ssize_t)size;
}

// As glibc's: a null follows the text where there is room, and else takes the place of the last
// byte.
static ssize_t write_fixed(struct cookie *cookie, const char *bytes, size_t size) {
    size_t at = cookie->appends ? cookie->size : cookie->position;
    bool needs_null = !size || bytes[size - 1];
    if (at + size > cookie->capacity && cookie->position + needs_null >= cookie->capacity) {
        errno = ENOSPC;
        return 0;
    }
    size = smaller(size, cookie->capacity - at);
    memcpy(cookie->bytes + at, bytes, size);
    cookie->position = at + size;
    if (cookie->position > cookie->size) {
        cookie->size = cookie->position;
        if (needs_null && (cookie->size < cookie->capacity || !cookie->appends))
            cookie->bytes[smaller(cookie->size, cookie->capacity - 1)] = '\0';
    }
    return (ssize_t)size;
}

static ssize_t write_bytes(void *argument, const char *bytes, size_t size) {
    IN_PROGRAM;
    struct cookie *cookie = argument;
    if (cookie->kind == COOKIE_OF_PROGRAM)
        return cookie->functions.write ? cookie->functions.write(cookie->argument, bytes, size) : 0;
    if (cookie->kind == COOKIE_FIXED)
        return write_fixed(cookie, bytes, size);
    if (!make_room(cookie, cookie->position + size))
        return 0;
    memcpy(cookie->bytes + cookie->position, bytes, size);
    cookie->position += size;
    cookie->size = cookie->position > cookie->size ? cookie->position : cookie->size;
    publish(cookie);
    return (ssize_t)size;
}

static int seek(void *argument, off64_t *offset, int whence) {
    IN_PROGRAM;
    struct cookie *cookie = argument;
    if (cookie->kind == COOKIE_OF_PROGRAM)
        return cookie->functions.seek ? cookie->functions.seek(cookie->argument, offset, whence)
                                      : -1;
    size_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? cookie->position : cookie->size;
    off64_t wanted = (off64_t)from + *offset;
    if (wanted < 0 || !(cookie->kind == COOKIE_FIXED ? (size_t)wanted <= cookie->capacity
                                                     : make_room(cookie, (size_t)wanted))) {
        errno = EINVAL;
        return -1;
    }
    cookie->position = (size_t)(*offset = wanted);
    if (cookie->kind == COOKIE_GROWING)
        publish(cookie);
    return 0;
}

static int close_cookie(void *argument) {
    IN_PROGRAM;
    struct cookie *cookie = argument;
    if (is_discarding)
        return 0;
    int result = cookie->functions.close ? cookie->functions.close(cookie->argument) : 0;
    if (cookie->kind == COOKIE_GROWING) {
        cookie->bytes[cookie->position] = '\0';
        publish(cookie);
    }
    if (cookie->owns_bytes)
        heap_free(cookie->bytes);
    heap_free(cookie);
    return result;
}

FILE *cookie_open(struct cookie *cookie, const char *mode, uint32_t slot) {
    IN_RUNTIME;
    PLACING(SLOT_OF_STREAM, slot);
    return NEXT(fopencookie)(cookie, mode,
                             (cookie_io_functions_t){read_bytes, write_bytes, seek, close_cookie});
}

void cookie_discard(FILE *file) {
    is_discarding = true;
    NEXT(fclose)(file);
    is_discarding = false;
}
