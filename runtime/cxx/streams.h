// The standard streams of C++, for the C side of the runtime.
#ifndef RESIL_CXX_STREAMS_H
#define RESIL_CXX_STREAMS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct stream_formats {
    struct stream_format {
        int32_t flags;
        int32_t state;
        int32_t precision;
        int16_t width;
        int16_t fill;
    } streams[4];
};

void streams_flush(void);
void streams_get_formats(struct stream_formats *formats);
void streams_set_formats(const struct stream_formats *formats);
// Makes `cin` read from `file`, a FILE, unless the program has given it a buffer of its own.
void streams_set_input(void *file);

#ifdef __cplusplus
}
#endif

#endif
