// The text and the order of main's arguments: getopt reorders them, and strtok cuts them up.
#include "process/pointer.h"
#include "process/process.h"

#include <string.h>

struct argument {
    struct range text;
    uint64_t digest; // of the text as it was given
};

struct saved_argument {
    struct location in_argv;
    uint64_t digest;
};

static char **vector;
static struct buffer arguments;

void arguments_start(int argc, char **argv) {
    vector = argv;
    for (int i = 0; i < argc; i++)
        BUFFER_PUSH(&arguments, struct argument, {argv[i], strlen(argv[i]) + 1},
                    hash_text(argv[i]));
}

static void save(struct buffer *image, const struct landmarks *landmarks) {
    BUFFER_PUSH(image, uint64_t, BUFFER_COUNT(&arguments, struct argument));
    char **slot = vector;
    BUFFER_EACH(&arguments, const struct argument, argument) {
        BUFFER_PUSH(image, struct saved_argument, pointer_save(landmarks, *slot++),
                    argument->digest);
        buffer_append_sized(image, argument->text.start, argument->text.size);
    }
}

// A launch that was given other arguments keeps those.
static void restore(struct reader saved, const struct landmarks *landmarks, bool replaying) {
    (void)replaying;
    if (*READER_TAKE(&saved, uint64_t) != BUFFER_COUNT(&arguments, struct argument))
        return;
    char **slot = vector;
    BUFFER_EACH(&arguments, const struct argument, argument) {
        const struct saved_argument *entry = READER_TAKE(&saved, struct saved_argument);
        struct reader text = reader_take_sized(&saved);
        *slot = pointer_restore(landmarks, entry->in_argv, *slot);
        slot++;
        if (entry->digest == argument->digest && text.left == argument->text.size)
            memcpy(argument->text.start, text.at, text.left);
    }
}

static void each_location(struct reader saved, const struct location_visitor *visitor) {
    for (READER_TAKE(&saved, uint64_t); saved.left; reader_take_sized(&saved))
        pointer_visit(visitor, &READER_TAKE(&saved, struct saved_argument)->in_argv);
}

const struct provider arguments_provider = {
    .tag = "argv", .save = save, .restore = restore, .each_location = each_location};
