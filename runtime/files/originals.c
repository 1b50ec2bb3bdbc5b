#include "files/originals.h"

#include "base/map.h"
#include "base/report.h"
#include "files/copy.h"
#include "state/files.h"
#include "store/catalog.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

static char folder[PATH_MAX];

void originals_use(const char *path) {
    snprintf(folder, sizeof folder, "%s", path);
}

// Marks, copies and their drafts are all named by a number.
static struct path_text path_of(uint64_t number) {
    struct path_text path;
    snprintf(path.text, sizeof path.text, "%s/" ORIGINAL_PREFIX "%" PRIu64, folder, number);
    return path;
}

static struct path_text mark_of(const char *path) {
    return path_of(hash_text(files_stored_path(path)) >> 1);
}

static uint64_t random_number(void) {
    uint64_t number = 0;
    if (getrandom(&number, sizeof number, 0) != sizeof number)
        report_fatal("cannot get random bytes: %s", strerror(errno));
    return number >> 1 | 1;
}

// A mark is a symbolic link, which is made in one step, to the name that the copy will have.
static uint64_t version_marked(const char *path) {
    char *target = *folder ? files_read_link(mark_of(path).text) : NULL;
    uint64_t version = target ? strtoull(target + strcspn(target, "0123456789"), NULL, 10) : 0;
    free(target);
    return version;
}

uint64_t originals_mark(const char *path) {
    uint64_t version = version_marked(path);
    if (version || !*folder)
        return version;
    version = random_number();
    catalog_make_directory(folder);
    bool is_marked = symlink(strrchr(path_of(version).text, '/') + 1, mark_of(path).text) == 0;
    return is_marked ? version : version_marked(path);
}

// Ranks may do this at once. The first copy that is complete counts, and no rank changes the file
// before there is one.
static bool make_copy(const char *path, uint64_t version) {
    struct path_text draft = path_of(random_number());
    int from = open(path, O_RDONLY | O_CLOEXEC);
    int to = open(draft.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool is_made = from >= 0 && to >= 0 &&
                   copy_between_files((struct file_place){from, 0}, (struct file_place){to, 0},
                                      INT64_MAX, &(uint64_t){0}) >= 0 &&
                   fdatasync(to) == 0 &&
                   (link(draft.text, path_of(version).text) == 0 || errno == EEXIST);
    int error = errno;
    unlink(draft.text);
    close(from);
    close(to);
    errno = error;
    return is_made;
}

static int preserve_file(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)type, (void)place;
    uint64_t version = S_ISREG(status->st_mode) ? version_marked(path) : 0;
    if (version && !make_copy(path, version))
        report_fatal("set-up has read %s, which is about to change, and its copy cannot be kept in "
                     "%s: %s; make room there",
                     path, folder, strerror(errno));
    if (version)
        unlink(mark_of(path).text);
    return 0;
}

void originals_preserve(const char *path, const struct stat *status) {
    enum { OPEN_DIRECTORIES = 16 };
    if (!S_ISDIR(status->st_mode))
        preserve_file(path, status, FTW_F, NULL);
    else if (*folder && access(folder, F_OK) == 0)
        nftw(path, preserve_file, OPEN_DIRECTORIES, FTW_PHYS | FTW_MOUNT);
}

int originals_open(uint64_t version, const char *path) {
    int copy = version ? open(path_of(version).text, O_RDONLY | O_CLOEXEC) : -1;
    return copy >= 0 ? copy : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}
