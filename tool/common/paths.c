#include "common/paths.h"

#include "common/fail.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

const char *path_base(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_suffix(const char *path) {
    const char *dot = strrchr(path_base(path), '.');
    return dot ? dot : path + strlen(path);
}

char *path_with_suffix(const char *path, const char *suffix) {
    return text_format("%.*s%s", (int)(path_suffix(path) - path), path, suffix);
}

char *path_absolute(const char *path) {
    if (*path == '/')
        return text_format("%s", path);
    char *directory = getcwd(NULL, 0);
    if (!directory)
        fail("cannot name the current directory: %s", strerror(errno));
    char *absolute = text_format("%s/%s", directory, path);
    free(directory);
    return absolute;
}

bool path_is_regular_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool path_same_file(const char *left, const char *right) {
    struct stat left_status, right_status;
    return stat(left, &left_status) == 0 && stat(right, &right_status) == 0 &&
           left_status.st_dev == right_status.st_dev && left_status.st_ino == right_status.st_ino;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void path_remove_tree(const char *path) {
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static bool is_executable(const char *path) {
    return path_is_regular_file(path) && access(path, X_OK) == 0;
}

char *path_find_program(const char *name) {
    if (strchr(name, '/'))
        return is_executable(name) ? text_format("%s", name) : NULL;
    const char *directory = getenv("PATH");
    if (!directory)
        directory = "/bin:/usr/bin";
    for (;;) {
        int length = (int)strcspn(directory, ":");
        char *candidate = text_format("%.*s%s%s", length, directory, length ? "/" : "", name);
        if (is_executable(candidate))
            return candidate;
        free(candidate);
        if (!directory[length])
            return NULL;
        directory += length + 1;
    }
}

bool path_names_program(const char *name) {
    char *found = path_find_program(name);
    bool is_found = found != NULL;
    free(found);
    return is_found;
}

char *path_find_launched(const char *name) {
    char *found = path_find_program(name);
    return found || !is_executable(name) ? found : path_absolute(name);
}

bool path_can_be_launched(const char *name) {
    return path_names_program(name) || is_executable(name);
}

char *path_in_installation(const char *relative) {
    char *program = realpath("/proc/self/exe", NULL);
    if (!program)
        fail("cannot find Resil's own directory: /proc/self/exe: %s", strerror(errno));
    char *path = text_format("%s/%s", dirname(dirname(program)), relative);
    free(program);
    return path;
}

void path_remove_abandoned(const char *pattern) {
    enum { YOUNG_SECONDS = 60 };
    glob_t found = {0};
    glob(pattern, GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat status;
        int file = open(found.gl_pathv[i], O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
        *strrchr(found.gl_pathv[i], '/') = '\0';
        if (file >= 0 && lstat(found.gl_pathv[i], &status) == 0 && S_ISDIR(status.st_mode) &&
            status.st_uid == geteuid() && status.st_mtime + YOUNG_SECONDS < time(NULL) &&
            flock(file, LOCK_EX | LOCK_NB) == 0)
            path_remove_tree(found.gl_pathv[i]);
        if (file >= 0)
            close(file);
    }
    globfree(&found);
}
