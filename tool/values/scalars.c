#include "values/scalars.h"

#include "base/numbers.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONG_DOUBLE_BYTES = LDBL_MANT_DIG == 64 ? 10 : sizeof(long double) };

bool scalar_is_same(const struct shape *shape, const char *left, const char *right) {
    uint64_t part = shape->form == FORM_COMPLEX ? shape->size / 2 : shape->size;
    if ((shape->form != FORM_REAL && shape->form != FORM_COMPLEX) || part != sizeof(long double))
        return memcmp(left, right, shape->size) == 0;
    return !memcmp(left, right, LONG_DOUBLE_BYTES) &&
           !memcmp(left + shape->size - part, right + shape->size - part, LONG_DOUBLE_BYTES);
}

static int write_real(const char *bytes, uint64_t size, char *text, size_t room) {
    long double value = real_in(bytes, size);
    for (int digits = size == sizeof(float) ? FLT_DIG : DBL_DIG;; digits++) {
        int length = snprintf(text, room, "%.*Lg", digits, value);
        long double back = size == sizeof(float)    ? strtof(text, NULL)
                           : size == sizeof(double) ? strtod(text, NULL)
                                                    : strtold(text, NULL);
        if (back == value || digits >= LDBL_DECIMAL_DIG)
            return length;
    }
}

void scalar_write(const struct shape *shape, const char *bytes, char text[SCALAR_TEXT_SIZE]) {
    uint64_t bits = 0, size = shape->size < sizeof bits ? shape->size : sizeof bits;
    memcpy(&bits, bytes, size);
    int unused_bits = (int)(64 - 8 * size);
    if (shape->form == FORM_REAL) {
        write_real(bytes, shape->size, text, SCALAR_TEXT_SIZE);
    } else if (shape->form == FORM_COMPLEX) {
        char parts[2][SCALAR_TEXT_SIZE / 2 - 2];
        for (size_t i = 0; i < 2; i++)
            write_real(bytes + i * (shape->size / 2), shape->size / 2, parts[i], sizeof parts[i]);
        snprintf(text, SCALAR_TEXT_SIZE, "(%s, %s)", parts[0], parts[1]);
    } else if (shape->form == FORM_BOOLEAN) {
        snprintf(text, SCALAR_TEXT_SIZE, "%s", bits ? "true" : "false");
    } else if (shape->form == FORM_SIGNED || shape->form == FORM_CHARACTER) {
        snprintf(text, SCALAR_TEXT_SIZE, "%" PRId64, (int64_t)(bits << unused_bits) >> unused_bits);
    } else {
        snprintf(text, SCALAR_TEXT_SIZE, shape->form == FORM_UNSIGNED ? "%" PRIu64 : "0x%" PRIx64,
                 bits);
    }
}
