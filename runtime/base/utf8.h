#ifndef RESIL_BASE_UTF8_H
#define RESIL_BASE_UTF8_H

#include <stddef.h>

// The length of the UTF-8 sequence at `text`, or 0 if the bytes are in another encoding.
static inline size_t utf8_length(const unsigned char *text) {
    size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
    if (text[0] < 0xc2 || text[0] > 0xf4)
        return 0;
    for (size_t i = 1; i < length; i++)
        if ((text[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

#endif
