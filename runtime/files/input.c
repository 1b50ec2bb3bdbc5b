#include "files/input.h"

#include "base/context.h"
#include "base/report.h"
#include "files/descriptors.h"
#include "state/hidden.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { CHUNK = 65536 };

static struct buffer kept;
static size_t taken;
static bool ended, used, inherited, is_given_again;

// A resumed job gets its input again from the start, and passes over what it has.
static bool take_in(void) {
    IN_RUNTIME;
    static char chunk[CHUNK];
    ssize_t got = read(descriptors_launcher(STDIN_FILENO), chunk, sizeof chunk);
    if (got < 0)
        return false;
    size_t known = kept.size - taken < (size_t)got ? kept.size - taken : (size_t)got;
    inherited = taken < kept.size && (!got || memcmp(kept.data + taken, chunk, known) != 0);
    if (inherited)
        return true;
    buffer_append(&kept, chunk + known, (size_t)got - known);
    taken += (size_t)got;
    ended = got == 0;
    return true;
}

ssize_t input_read(void *bytes, size_t size) {
    used = true;
    while (hidden_input_position >= kept.size && !ended) {
        if (inherited)
            report_fatal("the rest of standard input was lost with the process that read it; "
                         "resume with the same input, or give "
                         "the program its input in a file");
        if (!take_in())
            return -1;
    }
    size_t left = hidden_input_position < kept.size ? kept.size - hidden_input_position : 0;
    size = size < left ? size : left;
    if (size)
        memcpy(bytes, kept.data + hidden_input_position, size);
    hidden_input_position += size;
    return (ssize_t)size;
}

off_t input_seek(off_t offset, int whence) {
    off_t wanted = offset + (whence == SEEK_CUR ? (off_t)hidden_input_position : 0);
    if ((whence != SEEK_SET && whence != SEEK_CUR) || wanted < 0) {
        errno = ESPIPE;
        return -1;
    }
    hidden_input_position = (size_t)wanted;
    return wanted;
}

static bool arrives_within(int milliseconds) {
    struct pollfd input = {.fd = descriptors_launcher(STDIN_FILENO), .events = POLLIN};
    int ready;
    while ((ready = poll(&input, 1, milliseconds)) < 0 && errno == EINTR)
        continue;
    return ready > 0;
}

bool input_is_same(struct reader saved) {
    enum { PATIENCE_MILLISECONDS = 10000 };
    while (kept.size < saved.left && !ended && !isatty(descriptors_launcher(STDIN_FILENO)) &&
           arrives_within(PATIENCE_MILLISECONDS) && take_in())
        continue;
    size_t size = kept.size < saved.left ? kept.size : saved.left;
    is_given_again = size && size == saved.left;
    return !size || (memcmp(kept.data, saved.at, size) == 0 && (size == saved.left || !ended));
}

static bool is_waiting(void) {
    // The launcher passes input on in pieces, with a short pause between them.
    static int pause_ms = 50;
    bool waiting = arrives_within(pause_ms);
    if (!waiting)
        pause_ms = 0;
    return waiting;
}

struct input_part input_collect(size_t from, size_t limit) {
    while ((used || hidden_input_position) && !ended && !inherited && kept.size < limit &&
           is_waiting() && take_in())
        continue;
    return (struct input_part){{from < kept.size ? kept.data + from : NULL, kept.size - from},
                               ended};
}

void input_inherit(void) {
    kept.size = 0;
    ended = false;
    inherited = true;
}

void input_put(size_t offset, struct input_part part) {
    size_t end = offset + part.bytes.left;
    // The input of this launch may be longer.
    if (is_given_again)
        return;
    ended = part.is_last || (ended && end <= kept.size);
    if (end > kept.size)
        buffer_extend(&kept, end - kept.size);
    if (part.bytes.left)
        memcpy(kept.data + offset, part.bytes.at, part.bytes.left);
    if (part.is_last)
        kept.size = end;
}
