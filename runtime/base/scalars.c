#include "base/scalars.h"

#include "base/numbers.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONG_DOUBLE_BYTES = LDBL_MANT_DIG == 64 ? 10 : sizeof(long double) };

bool scalar_is_same(enum form form, size_t size, const char *left, const char *right) {
    uint64_t part = form == FORM_COMPLEX ? size / 2 : size;
    if ((form != FORM_REAL && form != FORM_COMPLEX) || part != sizeof(long double))
        return memcmp(left, right, size) == 0;
    return !memcmp(left, right, LONG_DOUBLE_BYTES) &&
           !memcmp(left + size - part, right + size - part, LONG_DOUBLE_BYTES);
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

void scalar_write(enum form form, size_t size, const char *bytes, char text[SCALAR_TEXT_SIZE]) {
    uint64_t bits = 0, used = size < sizeof bits ? size : sizeof bits;
    memcpy(&bits, bytes, used);
    int unused_bits = (int)(64 - 8 * used);
    if (form == FORM_REAL) {
        write_real(bytes, size, text, SCALAR_TEXT_SIZE);
    } else if (form == FORM_COMPLEX) {
        char parts[2][SCALAR_TEXT_SIZE / 2 - 2];
        for (size_t i = 0; i < 2; i++)
            write_real(bytes + i * (size / 2), size / 2, parts[i], sizeof parts[i]);
        snprintf(text, SCALAR_TEXT_SIZE, "(%s, %s)", parts[0], parts[1]);
    } else if (form == FORM_BOOLEAN) {
        snprintf(text, SCALAR_TEXT_SIZE, "%s", bits ? "true" : "false");
    } else if (form == FORM_SIGNED || form == FORM_CHARACTER) {
        snprintf(text, SCALAR_TEXT_SIZE, "%" PRId64, (int64_t)(bits << unused_bits) >> unused_bits);
    } else {
        snprintf(text, SCALAR_TEXT_SIZE, form == FORM_UNSIGNED ? "%" PRIu64 : "0x%" PRIx64, bits);
    }
}
