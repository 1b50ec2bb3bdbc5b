// scandir, glob and nftw, whose calls inside the C library Resil would not see.
#include "job/callers.h"
#include "libc/file_calls.h"

#include <errno.h>
#include <ftw.h>
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

typedef int entry_filter(const struct dirent *entry);
typedef int entry_order(const struct dirent **a, const struct dirent **b);

static void *copy_for(const void *caller, const void *bytes, size_t size) {
    void *copy =
        executable.has_units && called_by_program(caller) ? resil_malloc(size) : malloc(size);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

static int scan(const void *caller, int at, const char *path, struct dirent ***list,
                entry_filter *filter, entry_order *order) {
    if (!file_call_begin(caller, LOOKS))
        return NEXT(scandirat)(at, path, list, filter, order);
    DIR *stream = program_opendir(at, path);
    if (!stream)
        return -1;
    struct buffer found = {0};
    for (const struct dirent *entry; (entry = readdir(stream));)
        if (!filter || filter(entry))
            BUFFER_PUSH(&found, struct dirent *, copy_for(caller, entry, entry->d_reclen));
    closedir(stream);
    if (order)
        buffer_sort(&found, sizeof(struct dirent *), (int (*)(const void *, const void *))order);
    *list = found.size ? copy_for(caller, found.data, found.size) : NULL;
    int count = (int)BUFFER_COUNT(&found, struct dirent *);
    buffer_release(&found);
    return count;
}

RESIL_EXPORT int scandir(const char *path, struct dirent ***list, entry_filter *filter,
                         entry_order *order) {
    return scan(CALLER, AT_FDCWD, path, list, filter, order);
}
ALSO_NAMED(scandir64, scandir);

RESIL_EXPORT int scandirat(int at, const char *path, struct dirent ***list, entry_filter *filter,
                           entry_order *order) {
    return scan(CALLER, at, path, list, filter, order);
}
ALSO_NAMED(scandirat64, scandirat);

static void *open_for_glob(const char *path) {
    return program_opendir(AT_FDCWD, path);
}

static struct dirent *read_for_glob(void *stream) {
    return readdir(stream);
}

static void close_for_glob(void *stream) {
    closedir(stream);
}

static int stat_for_glob(const char *path, struct stat *status) {
    return program_stat(AT_FDCWD, path, status, 0);
}

static int lstat_for_glob(const char *path, struct stat *status) {
    return program_stat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

// globfree can free these as well.
static void *move_for(const void *caller, void *block, size_t size) {
    void *copy = copy_for(caller, block, size);
    free(block);
    return copy;
}

RESIL_EXPORT int glob(const char *pattern, int flags, int (*on_error)(const char *, int),
                      glob_t *found) {
    if (!file_call_begin(CALLER, LOOKS) || (flags & GLOB_ALTDIRFUNC))
        return NEXT(glob)(pattern, flags, on_error, found);
    glob_t own = {.gl_pathc = flags & GLOB_APPEND ? found->gl_pathc : 0,
                  .gl_pathv = flags & GLOB_APPEND ? found->gl_pathv : NULL,
                  .gl_offs = flags & (GLOB_APPEND | GLOB_DOOFFS) ? found->gl_offs : 0,
                  .gl_closedir = close_for_glob,
                  .gl_readdir = read_for_glob,
                  .gl_opendir = open_for_glob,
                  .gl_lstat = lstat_for_glob,
                  .gl_stat = stat_for_glob};
    size_t known = own.gl_pathc;
    int result = NEXT(glob)(pattern, flags | GLOB_ALTDIRFUNC, on_error, &own);
    for (char **path = own.gl_pathv + own.gl_offs + known; known < own.gl_pathc; known++, path++)
        *path = move_for(CALLER, *path, strlen(*path) + 1);
    if (own.gl_pathv)
        own.gl_pathv = move_for(CALLER, (void *)own.gl_pathv,
                                (own.gl_offs + own.gl_pathc + 1) * sizeof(char *));
    *found = (glob_t){.gl_pathc = own.gl_pathc,
                      .gl_pathv = own.gl_pathv,
                      .gl_offs = own.gl_offs,
                      .gl_flags = own.gl_flags & ~GLOB_ALTDIRFUNC};
    return result;
}
ALSO_NAMED(glob64, glob);

struct walk {
    __nftw_func_t visit;
    __ftw_func_t visit_plainly; // for ftw
    int flags;
    int start; // the working directory, which FTW_CHDIR leaves
    dev_t device;
    struct map seen; // directories, where links are followed
    char path[PATH_MAX];
};

static int report(struct walk *walk, const struct stat *status, int type, struct FTW place) {
    if (walk->flags & FTW_CHDIR) {
        char directory[PATH_MAX];
        snprintf(directory, sizeof directory, "%.*s", place.base, walk->path);
        if (fchdir(walk->start) != 0 || (*directory && program_chdir(directory) != 0))
            return -1;
    }
    return walk->visit ? walk->visit(walk->path, status, type, &place)
                       : walk->visit_plainly(walk->path, status, type == FTW_SLN ? FTW_NS : type);
}

static bool is_action(const struct walk *walk, int result, int action) {
    return (walk->flags & FTW_ACTIONRETVAL) && result == action;
}

static int walk_from(struct walk *walk, struct FTW place);

static int walk_entries(struct walk *walk, DIR *stream, int level) {
    size_t length = strlen(walk->path), base = length + (walk->path[length - 1] != '/');
    int result = 0;
    for (const struct dirent *entry; !result && (entry = readdir(stream));) {
        if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
            continue;
        if (base + strlen(entry->d_name) >= sizeof walk->path) {
            errno = ENAMETOOLONG;
            return -1;
        }
        walk->path[base - 1] = '/';
        strcpy(walk->path + base, entry->d_name);
        result = walk_from(walk, (struct FTW){(int)base, level + 1});
    }
    walk->path[length] = '\0';
    return is_action(walk, result, FTW_SKIP_SIBLINGS) ? 0 : result;
}

static int walk_directory(struct walk *walk, const struct stat *status, struct FTW place) {
    bool is_new = true;
    if (!(walk->flags & FTW_PHYS))
        map_insert(&walk->seen, hash_mix(hash_mix(0, status->st_dev), status->st_ino) | 1, &is_new);
    DIR *stream = is_new ? program_opendir(walk->start, walk->path) : NULL;
    if (!stream)
        return !is_new ? 0 : errno == EACCES ? report(walk, status, FTW_DNR, place) : -1;
    int result = walk->flags & FTW_DEPTH ? 0 : report(walk, status, FTW_D, place);
    if (!result)
        result = walk_entries(walk, stream, place.level);
    closedir(stream);
    return !result && (walk->flags & FTW_DEPTH) ? report(walk, status, FTW_DP, place) : result;
}

static int walk_from(struct walk *walk, struct FTW place) {
    struct stat status = {0};
    int result;
    if (program_stat(walk->start, walk->path, &status,
                     walk->flags & FTW_PHYS ? AT_SYMLINK_NOFOLLOW : 0) != 0) {
        int error = errno;
        bool is_link = !(walk->flags & FTW_PHYS) &&
                       program_stat(walk->start, walk->path, &status, AT_SYMLINK_NOFOLLOW) == 0;
        errno = error;
        bool is_fatal = (error != ENOENT && error != EACCES) || (!place.level && !is_link);
        result = is_fatal ? -1 : report(walk, &status, is_link ? FTW_SLN : FTW_NS, place);
    } else {
        walk->device = place.level ? walk->device : status.st_dev;
        result = (walk->flags & FTW_MOUNT) && status.st_dev != walk->device ? 0
                 : S_ISDIR(status.st_mode)
                     ? walk_directory(walk, &status, place)
                     : report(walk, &status, S_ISLNK(status.st_mode) ? FTW_SL : FTW_F, place);
    }
    return is_action(walk, result, FTW_SKIP_SUBTREE) ? 0 : result;
}

static int walk_tree(struct walk *walk, const char *root) {
    walk->seen = (struct map)MAP_OF(bool);
    walk->start =
        walk->flags & FTW_CHDIR ? program_open(AT_FDCWD, ".", O_PATH | O_CLOEXEC, 0) : AT_FDCWD;
    snprintf(walk->path, sizeof walk->path, "%s", root);
    for (size_t length = strlen(walk->path); length > 1 && walk->path[length - 1] == '/';)
        walk->path[--length] = '\0';
    const char *slash = strrchr(walk->path, '/');
    int result = walk_from(walk, (struct FTW){slash ? (int)(slash + 1 - walk->path) : 0, 0}),
        error = errno;
    if (walk->start >= 0 && (fchdir(walk->start) | close(walk->start)))
        result = -1;
    map_release(&walk->seen);
    errno = error;
    return is_action(walk, result, FTW_SKIP_SIBLINGS) ? 0 : result;
}

RESIL_EXPORT int nftw(const char *root, __nftw_func_t visit, int descriptors, int flags) {
    return file_call_begin(CALLER, LOOKS)
               ? walk_tree(&(struct walk){.visit = visit, .flags = flags}, root)
               : NEXT(nftw)(root, visit, descriptors, flags);
}
ALSO_NAMED(nftw64, nftw);

RESIL_EXPORT int ftw(const char *root, __ftw_func_t visit, int descriptors) {
    return file_call_begin(CALLER, LOOKS) ? walk_tree(&(struct walk){.visit_plainly = visit}, root)
                                          : NEXT(ftw)(root, visit, descriptors);
}
ALSO_NAMED(ftw64, ftw);
