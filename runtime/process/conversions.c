// The shift states of the iconv descriptors that set-up has opened. Every process has opened the
// same ones in the same order. A pointer to one from the loop is refused, as any new block of libc.
#include "base/thread.h"
#include "job/callers.h"
#include "process/process.h"
#include "store/journal.h"

#include <gconv.h>
#include <stdlib.h>

// An MPI's include directory may hold GNU libiconv's <iconv.h>, which renames these.
typedef void *iconv_t;
iconv_t iconv_open(const char *to, const char *from);
int iconv_close(iconv_t descriptor);

struct saved_step {
    __mbstate_t state;
    int64_t invocations; // the first one writes or reads the byte order mark
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer descriptors; // __gconv_t, the newest first

RESIL_EXPORT iconv_t iconv_open(const char *to, const char *from) {
    bool is_programs = acts_for_program(CALLER);
    iconv_t descriptor = NEXT(iconv_open)(to, from);
    if (is_programs && (intptr_t)descriptor != -1 && journal_mode != JOURNAL_OFF) {
        HOLDING(&lock);
        buffer_extend(&descriptors, sizeof descriptor);
        memmove(descriptors.data + sizeof descriptor, descriptors.data,
                descriptors.size - sizeof descriptor);
        *BUFFER_AT(&descriptors, iconv_t, 0) = descriptor;
    }
    return descriptor;
}

RESIL_EXPORT int iconv_close(iconv_t descriptor) {
    pthread_mutex_lock(&lock);
    BUFFER_EACH(&descriptors, iconv_t, each)
        if (*each == descriptor)
            *each = NULL;
    pthread_mutex_unlock(&lock);
    return NEXT(iconv_close)(descriptor);
}

static void save(struct buffer *image, const struct landmarks *landmarks) {
    (void)landmarks;
    BUFFER_EACH(&descriptors, const __gconv_t, each) {
        size_t start = buffer_begin_sized(image);
        for (size_t i = 0; *each && i < (*each)->__nsteps; i++)
            BUFFER_PUSH(image, struct saved_step, (*each)->__data[i].__state,
                        (*each)->__data[i].__invocation_counter);
        buffer_end_sized(image, start);
    }
}

// A survivor that has replayed set-up also has those of its first one, at the end.
static void restore(struct reader saved, const struct landmarks *landmarks, bool replaying) {
    (void)landmarks, (void)replaying;
    BUFFER_EACH(&descriptors, const __gconv_t, each) {
        struct reader steps = saved.left ? reader_take_sized(&saved) : (struct reader){0};
        for (size_t i = 0; *each && steps.left && i < (*each)->__nsteps; i++) {
            const struct saved_step *step = READER_TAKE(&steps, struct saved_step);
            (*each)->__data[i].__state = step->state;
            (*each)->__data[i].__invocation_counter = (int)step->invocations;
        }
    }
}

const struct provider conversions_provider = {.tag = "iconv", .save = save, .restore = restore};
