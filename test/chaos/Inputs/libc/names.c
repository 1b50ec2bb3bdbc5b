#include "operations.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>
#include <utime.h>

// Times that op_utimes has set lie before this, and all others after it.
enum { LATEST_SET_TIME = 1000000 };

void note_status(int result, const struct stat *status) {
    if (NOTE(result))
        return;
    NOTE(status->st_mode);
    if (S_ISDIR(status->st_mode))
        return;
    NOTE(status->st_size);
    NOTE(status->st_nlink);
    NOTE(status->st_mtime < LATEST_SET_TIME ? status->st_mtime : 0);
}

void op_mkdir(const char *name, int how, int mode) {
    NOTE(how ? mkdir(path_of(name), mode) : mkdirat(AT_FDCWD, path_of(name), mode));
}

void op_remove(const char *name, int how) {
    const char *path = path_of(name);
    NOTE(how == 0   ? unlink(path)
         : how == 1 ? remove(path)
         : how == 2 ? rmdir(path)
                    : unlinkat(AT_FDCWD, path, how == 3 ? 0 : AT_REMOVEDIR));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

void op_remove_tree(const char *name) {
    NOTE(nftw(path_of(name), remove_entry, 8, FTW_DEPTH | FTW_PHYS));
}

void op_rename(const char *from, const char *to, int how) {
    from = path_of(from), to = path_of(to);
    NOTE(how <= 1   ? rename(from, to)
         : how == 2 ? renameat(AT_FDCWD, from, AT_FDCWD, to)
                    : renameat2(AT_FDCWD, from, AT_FDCWD, to,
                                how == 3 ? RENAME_NOREPLACE : RENAME_EXCHANGE));
}

void op_link(const char *from, const char *to, int how) {
    from = path_of(from), to = path_of(to);
    NOTE(how ? link(from, to) : linkat(AT_FDCWD, from, AT_FDCWD, to, AT_SYMLINK_FOLLOW));
}

void op_symlink(const char *target, const char *name, int how) {
    NOTE(how ? symlink(target, path_of(name)) : symlinkat(target, AT_FDCWD, path_of(name)));
}

void op_chmod(const char *name, int how, int mode) {
    NOTE(how ? chmod(path_of(name), mode) : fchmodat(AT_FDCWD, path_of(name), mode, 0));
}

void op_utimes(const char *name, int how) {
    time_t when = 5000 + step;
    const char *path = path_of(name);
    NOTE(how == 0   ? utime(path, &(struct utimbuf){when, when})
         : how == 1 ? utimes(path, (struct timeval[]){{when, 0}, {when, 0}})
                    : utimensat(AT_FDCWD, path, (struct timespec[]){{when, 0}, {when, 0}}, 0));
}

void op_truncate(const char *name, int size) {
    NOTE(truncate(path_of(name), size));
}

static void note_absolute_path(const char *path) {
    if (NOTE(path ? 0 : -1) == 0)
        NOTE_BYTES(path + strlen(job_path("")), strlen(path) - strlen(job_path("")));
}

// It never leaves the rank's own names, even in a turn.
void op_chdir(const char *name, int how) {
    char path[LONGEST_PATH];
    if (how == 0) {
        NOTE(chdir(name));
    } else if (how == 1) {
        int directory = NOTE_SUCCESS(open(name, O_RDONLY | O_DIRECTORY));
        NOTE(fchdir(directory));
        NOTE(close(directory));
    } else {
        NOTE(chdir(job_path(rank ? "rank1/names" : "rank0/names")));
    }
    note_absolute_path(getcwd(path, sizeof path));
}

// Gives a private file or directory a name that other operations use.
void publish(const char *path, const char *name) {
    if (NOTE(rename(path, path_of(name))))
        NOTE(nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
}

static char temporary_names[ALL_SLOTS][LONGEST_PATH];

// Makes a random name, which the slot's next operation takes away again.
void op_temporary_name(int slot, int how, const char *name) {
    char *path = temporary_names[index_of(slot)], inner[LONGEST_PATH + 8];
    if (*path) {
        publish(path, name);
        *path = 0;
        return;
    }
    snprintf(path, LONGEST_PATH, "%s.XXXXXX", private_path("temporary", 0));
    int file;
    if (how) {
        file = NOTE_SUCCESS(mkstemp(path));
    } else {
        NOTE(mkdtemp(path) ? 0 : -1);
        snprintf(inner, sizeof inner, "%s/a", path);
        file = NOTE_SUCCESS(creat(inner, 0666));
    }
    NOTE(write(file, text(50), 50));
    NOTE(close(file));
}

void close_temporary_names(void) {
    for (int slot = 0; slot < SLOTS; slot++)
        if (*temporary_names[index_of(slot)])
            op_temporary_name(slot, 0, "c");
}

void op_stat(const char *name, int how) {
    const char *path = path_of(name);
    struct stat status;
    struct statx extended;
    char target[4096];
    if (how == 0)
        note_status(stat(path, &status), &status);
    else if (how == 1)
        note_status(lstat(path, &status), &status);
    else if (how == 2)
        note_status(fstatat(AT_FDCWD, path, &status, 0), &status);
    else if (how == 3)
        NOTE(access(path, step % 2 ? F_OK : X_OK));
    else if (how == 4)
        NOTE(faccessat(AT_FDCWD, path, W_OK, 0));
    else if (how == 5)
        NOTE_BYTES(target, NOTE(readlink(path, target, sizeof target)));
    else if (how == 6)
        note_absolute_path(realpath(path, target));
    else if (NOTE(statx(AT_FDCWD, path, 0, STATX_BASIC_STATS, &extended)) == 0)
        NOTE(S_ISREG(extended.stx_mode) ? extended.stx_size : extended.stx_mode);
}

void op_read_file(const char *name) {
    char bytes[65536];
    int file = NOTE_SUCCESS(open(path_of(name), O_RDONLY));
    if (file < 0)
        return;
    long sum = 0, got;
    while ((got = read(file, bytes, sizeof bytes)) > 0)
        sum = sum / 2 ^ digest(bytes, got);
    NOTE(got);
    NOTE(sum);
    NOTE(close(file));
}

// Entries are added up, since their order varies.
static long weight_of(const struct dirent *entry) {
    return digest(entry->d_name, strlen(entry->d_name)) % 1000003 * (1 + entry->d_type);
}

static void note_entries(DIR *directory) {
    long sum = 0;
    for (struct dirent *entry; (entry = readdir(directory));)
        sum += weight_of(entry);
    NOTE(sum);
}

void op_list(const char *name, int how) {
    if (how == 0) {
        DIR *directory = opendir(path_of(name));
        if (NOTE(directory ? 0 : -1))
            return;
        note_entries(directory);
        NOTE(closedir(directory));
    } else if (how == 1) {
        struct dirent **entries = NULL;
        int count = NOTE(scandir(path_of(name), &entries, NULL, alphasort));
        for (int i = 0; i < count; i++) {
            NOTE(weight_of(entries[i]));
            free(entries[i]);
        }
        free(entries);
    } else {
        char pattern[LONGEST_PATH];
        glob_t found;
        snprintf(pattern, sizeof pattern, "%s/*", path_of(name));
        if (NOTE(glob(pattern, GLOB_MARK, NULL, &found)))
            return;
        for (size_t i = 0; i < found.gl_pathc; i++) {
            const char *last = found.gl_pathv[i] + strlen(pattern) - 1;
            NOTE_BYTES(last, strlen(last));
        }
        globfree(&found);
    }
}

static struct listing {
    DIR *directory;
    int is_constant;
    long sum;
} listings[ALL_SLOTS];

void op_opendir(int slot, const char *name) {
    struct listing *listing = &listings[index_of(slot)];
    if (listing->directory)
        NOTE(closedir(listing->directory));
    *listing = (struct listing){opendir(name ? path_of(name) : job_path("constant")), !name, 0};
    NOTE(listing->directory ? 0 : -1);
}

// Only a directory that does not change can be read an entry at a time.
void op_readdir(int slot) {
    struct listing *listing = &listings[index_of(slot)];
    if (!listing->directory)
        op_opendir(slot, NULL);
    if (!listing->directory)
        return;
    if (!listing->is_constant) {
        rewinddir(listing->directory);
        note_entries(listing->directory);
        return;
    }
    struct dirent *entry = readdir(listing->directory);
    if (NOTE(entry != NULL)) {
        listing->sum += weight_of(entry);
    } else {
        NOTE(listing->sum);
        rewinddir(listing->directory);
    }
}
