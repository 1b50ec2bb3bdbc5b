#include "common/text.h"

#include "common/fail.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

char *text_format(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return allocated(length < 0 ? NULL : text);
}

bool text_equal(const char *left, const char *right) {
    return strcmp(left, right) == 0;
}

bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *text_next_line(const char *line) {
    const char *end = strchrnul(line, '\n');
    return *end ? end + 1 : end;
}

const char *text_skip_byte_order_mark(const char *text) {
    static const char mark[] = "\xEF\xBB\xBF";
    return text_starts_with(text, mark) ? text + strlen(mark) : text;
}

void text_make_token(char *text, size_t size) {
    for (size_t i = 0; i < size; i += 2) {
        unsigned char random;
        if (getrandom(&random, 1, 0) != 1)
            fail("cannot get random bytes: %s", strerror(errno));
        snprintf(text + i, 3, "%02x", random);
    }
}

const char *text_from_environment(const char *variable) {
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

// The contents with a NUL added, or NULL with errno set. `size` may be NULL.
static char *text_read_stream(FILE *stream, size_t *size) {
    char *text = NULL;
    size_t used = 0;
    for (size_t capacity = 1 << 16;; capacity *= 2) {
        text = allocated(realloc(text, capacity + 1));
        used += fread(text + used, 1, capacity - used, stream);
        if (used < capacity)
            break;
    }
    if (ferror(stream)) {
        free(text);
        return NULL;
    }
    text[used] = '\0';
    if (size)
        *size = used;
    return text;
}

char *text_read_file(const char *path, size_t *size) {
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return NULL;
    char *text = text_read_stream(stream, size);
    int read_error = errno;
    fclose(stream);
    errno = read_error;
    return text;
}

char *text_must_read(const char *path, size_t *size) {
    char *text = text_read_file(path, size);
    if (!text)
        fail("cannot read %s: %s", path, strerror(errno));
    return text;
}

FILE *text_create(const char *path) {
    FILE *stream = fopen(path, "wbe");
    if (!stream)
        fail("cannot write %s: %s", path, strerror(errno));
    return stream;
}

void text_close(FILE *stream, const char *path) {
    bool failed = ferror(stream);
    if (fclose(stream) != 0 || failed)
        fail("cannot write %s: %s", path, strerror(errno));
}
