// Saves what cxx_library.h reads. Without the instrumenter the objects that it points to are not
// saved, so nothing is.
#include "job/job.h"
#include "process/cxx_library.h"
#include "process/pointer.h"
#include "process/process.h"
#include "state/heap.h"

struct saved_stream {
    struct location buffer, tie, locale, buffer_locale;
    int64_t has_own_buffer;
    struct cxx_format format;
};

static void save(struct buffer *image, const struct landmarks *landmarks) {
    if (!executable.has_units)
        return;
    struct cxx_library library;
    cxx_library_get(&library);
    pointer_append(image, landmarks, library.locale);
    for (int i = 0; i < STANDARD_STREAMS; i++) {
        const struct cxx_stream *stream = &library.streams[i];
        BUFFER_PUSH(image, struct saved_stream, pointer_save(landmarks, stream->buffer),
                    pointer_save(landmarks, stream->tie), pointer_save(landmarks, stream->locale),
                    pointer_save(landmarks, stream->buffer_locale), stream->has_own_buffer,
                    stream->format);
    }
}

static void *unless_in_heap(void *locale) {
    return heap_contains(locale) ? NULL : locale;
}

// The library must let go of the heap's locales while they are still there.
static void prepare(struct reader saved, bool replaying) {
    (void)replaying;
    if (!saved.left)
        return;
    struct cxx_library library;
    cxx_library_get(&library);
    library.locale = unless_in_heap(library.locale);
    for (int i = 0; i < STANDARD_STREAMS; i++) {
        struct cxx_stream *stream = &library.streams[i];
        stream->locale = unless_in_heap(stream->locale);
        stream->buffer_locale = unless_in_heap(stream->buffer_locale);
    }
    cxx_library_set(&library);
}

static void restore(struct reader saved, const struct landmarks *landmarks, bool replaying) {
    (void)replaying;
    if (!saved.left)
        return;
    struct cxx_library library;
    cxx_library_get(&library);
    library.locale =
        pointer_restore(landmarks, *READER_TAKE(&saved, struct location), library.locale);
    for (int i = 0; i < STANDARD_STREAMS; i++) {
        const struct saved_stream *from = READER_TAKE(&saved, struct saved_stream);
        struct cxx_stream *own = &library.streams[i];
        *own =
            (struct cxx_stream){pointer_restore(landmarks, from->buffer, own->buffer),
                                pointer_restore(landmarks, from->tie, own->tie),
                                pointer_restore(landmarks, from->locale, own->locale),
                                pointer_restore(landmarks, from->buffer_locale, own->buffer_locale),
                                from->has_own_buffer,
                                from->format};
    }
    cxx_library_set(&library);
}

static void each_location(struct reader saved, const struct location_visitor *visitor) {
    if (saved.left)
        pointer_visit(visitor, READER_TAKE(&saved, struct location));
    while (saved.left) {
        const struct saved_stream *stream = READER_TAKE(&saved, struct saved_stream);
        pointer_visit(visitor, &stream->buffer);
        pointer_visit(visitor, &stream->tie);
    }
}

const struct provider cxx_library_provider = {.tag = "iostream",
                                              .save = save,
                                              .prepare = prepare,
                                              .restore = restore,
                                              .each_location = each_location};
