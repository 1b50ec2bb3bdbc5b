#include "files/ongoing.h"

#include "base/thread.h"
#include "files/undo.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FILES = 64 };

struct file {
    char *path;
    bool is_appended_to;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct file files[MOST_FILES]; // the latest first

void ongoing_add(const char *path, bool is_appended_to) {
    HOLDING(&lock);
    size_t place = 0;
    while (place < MOST_FILES - 1 && files[place].path && strcmp(files[place].path, path) != 0)
        place++;
    free(files[place].path);
    memmove(files + 1, files, place * sizeof *files);
    files[0] = (struct file){strdup(path), is_appended_to};
}

static struct file copy_of(size_t place) {
    HOLDING(&lock);
    return (struct file){files[place].path ? strdup(files[place].path) : NULL,
                         files[place].is_appended_to};
}

void ongoing_claim(void) {
    struct file file;
    for (size_t place = 0; place < MOST_FILES && (file = copy_of(place)).path; place++) {
        struct stat status;
        if (lstat(file.path, &status) == 0 && S_ISREG(status.st_mode))
            claims_describe_opening(undo_claim(file.path),
                                    file.is_appended_to ? O_WRONLY | O_APPEND : O_RDWR);
        free(file.path);
    }
}
