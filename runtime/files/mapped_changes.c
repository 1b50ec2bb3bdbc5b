#include "files/mapped_changes.h"

#include "base/map.h"
#include "base/thread.h"
#include "files/copy.h"
#include "files/mappings.h"
#include "files/saved_files.h"
#include "store/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_MAPPING = 256 << 10, MOST_MAPPINGS = 16, MOST_LOGGED = 16 << 20 };

struct pass {
    uint64_t signature;
    int mappings;
};

static struct map last_seen = MAP_OF(struct buffer);

static void record(uint64_t key, const struct shared_view *view) {
    struct stat file;
    uint64_t end = fstat(view->handle, &file) == 0 && file.st_size > view->offset
                       ? (uint64_t)(file.st_size - view->offset)
                       : 0;
    end = end < view->range.size ? end : view->range.size;
    struct buffer *seen = map_insert(&last_seen, view->serial, NULL);
    uint64_t first = 0, known = seen->size < end ? seen->size : end;
    if (known && memcmp(seen->data, view->range.start, known) == 0)
        first = known;
    while (first < known && seen->data[first] == view->range.start[first])
        first++;
    if (journal_answer_bytes() > MOST_LOGGED)
        end = first;
    seen->size = first;
    buffer_append(seen, view->range.start + first, end - first);
    journal_write_answer(key, (struct reader){(const char *)&first, sizeof first},
                         (struct reader){view->range.start + first, end - first});
}

static void replay(uint64_t key, const struct shared_view *view) {
    struct reader change;
    if (!journal_read_answer(key, &change))
        return;
    off_t offset = view->offset + (off_t)*READER_TAKE(&change, uint64_t);
    int writer =
        view->is_stand_in && change.left ? saved_files_open_again(view->handle, O_WRONLY) : -1;
    if (writer < 0)
        return;
    copy_to_file((struct file_place){writer, offset}, change.at, change.left);
    close(writer);
}

static void pass_one(const struct shared_view *view, void *argument) {
    struct pass *pass = argument;
    if (view->range.size > LARGEST_MAPPING || ++pass->mappings > MOST_MAPPINGS)
        return;
    uint64_t key = hash_mix(hash_mix(pass->signature, hash_text("mapped")), view->serial);
    if (journal_mode == JOURNAL_REPLAYING)
        replay(key, view);
    else if (!journal_is_revising && journal_takes_more())
        record(key, view);
}

void mapped_changes_pass(uint64_t signature) {
    IN_RUNTIME;
    int error = errno;
    mappings_each_shared(pass_one, &(struct pass){.signature = signature});
    errno = error;
}
