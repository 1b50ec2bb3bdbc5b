#include "state/files.h"

#include "base/buffer.h"
#include "base/context.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char home[PATH_MAX];
static struct buffer former_homes;

static char *join(const char *directory, const char *path) {
    if (*path == '/')
        directory = "";
    size_t size = strlen(directory) + strlen(path) + 2;
    char *joined = checked_calloc(size, 1);
    snprintf(joined, size, "%s%s%s", directory, *directory && *path ? "/" : "", path);
    return joined;
}

char *files_absolute_path(const char *path) {
    char directory[PATH_MAX] = "";
    if (*path != '/' && !getcwd(directory, sizeof directory))
        strcpy(directory, "/proc/self/cwd");
    return join(directory, path);
}

char *files_path_at(int directory, const char *path) {
    if (directory == AT_FDCWD || *path == '/')
        return files_absolute_path(path);
    struct descriptor_link link = files_link_to(directory);
    char *name = files_name_behind(link.text), *full = join(name ? name : link.text, path);
    free(name);
    return full;
}

char *files_entry_path(const char *path) {
    char *full = files_absolute_path(path);
    for (size_t length = strlen(full); length > 1 && full[length - 1] == '/';)
        full[--length] = '\0';
    char *name = strrchr(full, '/');
    *name++ = '\0';
    // Unlike realpath, this finds its way out of a directory that has been removed.
    int fd = open(full, O_PATH | O_DIRECTORY | O_CLOEXEC);
    char *directory = fd < 0 ? NULL : files_read_link(files_link_to(fd).text);
    if (fd >= 0)
        close(fd);
    struct buffer entry = {0};
    buffer_print(&entry, "%s/%s",
                 directory && directory[1] ? directory
                 : directory               ? ""
                                           : full,
                 name);
    free(directory);
    free(full);
    return entry.data;
}

char *files_target_path(const char *path) {
    enum { MOST_LINKS = 40 };
    char *entry = realpath(path, NULL), *target;
    if (entry)
        return entry;
    entry = files_entry_path(path);
    for (int links = 0; links < MOST_LINKS && (target = files_read_link(entry)); links++) {
        strrchr(entry, '/')[1] = '\0';
        char *next = join(entry, target);
        free(entry);
        entry = files_entry_path(next);
        free(next);
        free(target);
    }
    return entry;
}

void files_set_home(const char *directory) {
    snprintf(home, sizeof home, "%s", directory);
}

const char *files_home(void) {
    return home;
}

bool files_is_below(const char *path, const char *directory) {
    size_t length = strlen(directory);
    return length && strncmp(path, directory, length) == 0 &&
           (!path[length] || path[length] == '/');
}

struct reader files_former_homes(void) {
    return reader_of(&former_homes);
}

// Where one home lies in another, the inner one counts.
const char *files_former_home_of(const char *absolute) {
    const char *found = former_homes.size && files_is_below(absolute, home) ? home : NULL;
    for (size_t at = 0; at < former_homes.size; at += strlen(former_homes.data + at) + 1)
        if (files_is_below(absolute, former_homes.data + at) &&
            (!found || strlen(former_homes.data + at) > strlen(found)))
            found = former_homes.data + at;
    return found == home ? NULL : found;
}

void files_add_former_home(const char *directory) {
    const char *known = files_former_home_of(directory);
    if (*directory && strcmp(directory, home) != 0 && (!known || strcmp(known, directory) != 0))
        buffer_append(&former_homes, directory, strlen(directory) + 1);
}

const char *files_follow_home(const char *absolute, char room[PATH_MAX]) {
    const char *former = files_former_home_of(absolute);
    if (!former)
        return absolute;
    IN_RUNTIME;
    int error = errno;
    snprintf(room, PATH_MAX, "%s%s", home, absolute + strlen(former));
    // What lies in a folder that has stayed behind can still be read there.
    char *end = strchr(room + strlen(home) + (room[strlen(home)] != '\0'), '/');
    if (end)
        *end = '\0';
    bool has_come_along = !end || access(room, F_OK) == 0 || access(absolute, F_OK) != 0;
    if (end)
        *end = '/';
    errno = error;
    return has_come_along ? room : absolute;
}

const char *files_stored_path(const char *absolute) {
    if (!files_is_below(absolute, home))
        return absolute;
    const char *rest = absolute + strlen(home);
    return rest + strspn(rest, "/");
}

char *files_real_path(const char *stored) {
    return join(home, stored);
}

bool files_is_of_kernel(const char *absolute) {
    return files_is_below(absolute, "/proc") || files_is_below(absolute, "/sys") ||
           (files_is_below(absolute, "/dev") && !files_is_below(absolute, "/dev/shm"));
}

struct descriptor_link files_link_to(int fd) {
    struct descriptor_link link;
    snprintf(link.text, sizeof link.text, "/proc/self/fd/%d", fd);
    return link;
}

char *files_read_link(const char *link) {
    char target[PATH_MAX];
    ssize_t length = readlink(link, target, sizeof target - 1);
    return length < 0 ? NULL
                      : memcpy(checked_calloc((size_t)length + 1, 1), target, (size_t)length);
}

char *files_name_behind(const char *link) {
    struct stat file, named;
    char *name = stat(link, &file) == 0 && file.st_nlink ? files_read_link(link) : NULL;
    // NFS renames a file that is removed while it is open.
    if (name && *name == '/' && !strstr(name, "/.nfs") && stat(name, &named) == 0 &&
        files_are_same(&file, &named))
        return name;
    char *other = name && *name == '/' ? files_find_other_name(name, &file) : NULL;
    free(name);
    return other;
}

struct search {
    const char *except;
    const struct stat *file;
    int entries_left;
};

static char *search_in(const char *directory, struct search *search, bool descends) {
    DIR *listing = opendir(directory);
    char *found = NULL;
    for (const struct dirent *entry;
         listing && !found && search->entries_left-- > 0 && (entry = readdir(listing));) {
        const char *name = entry->d_name;
        bool may_descend = descends && (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN);
        if (!strcmp(name, ".") || !strcmp(name, "..") || !strncmp(name, ".nfs", 4) ||
            (!may_descend && entry->d_ino != search->file->st_ino))
            continue;
        char *path = join(directory, name);
        struct stat status;
        bool exists = lstat(path, &status) == 0;
        if (exists && files_are_same(&status, search->file) && strcmp(path, search->except) != 0)
            found = join("", path);
        else if (exists && descends && S_ISDIR(status.st_mode))
            found = search_in(path, search, true);
        free(path);
    }
    if (listing)
        closedir(listing);
    return found;
}

char *files_find_other_name(const char *path, const struct stat *file) {
    enum { MOST_ENTRIES = 1 << 18 };
    IN_RUNTIME;
    struct search search = {path, file, MOST_ENTRIES};
    char *directory = join("", path);
    *strrchr(directory, '/') = '\0';
    char *found = search_in(directory, &search, false);
    free(directory);
    return found ? found : search_in(home, &search, true);
}
