#include "files/undo_apply.h"

#include "files/copy.h"
#include "state/files.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

static bool is_of_inode(const char *path, uint64_t inode) {
    struct stat status;
    return lstat(path, &status) == 0 && status.st_ino == inode;
}

static bool exists(const char *path) {
    return lstat(path, &(struct stat){0}) == 0;
}

static bool clear_name(const char *path) {
    return remove(path) == 0 || errno == ENOENT || errno == ENOTDIR;
}

// The program could not have changed what Resil cannot change back.
static bool restore_status(const struct loaded_note *loaded) {
    const struct old_status *old = &loaded->status;
    struct stat now;
    if (!old->inode || lstat(loaded->path, &now) != 0)
        return true;
    bool has_owner = (now.st_uid == old->owner && now.st_gid == old->group) ||
                     lchown(loaded->path, old->owner, old->group) == 0 || errno == EPERM;
    if (!S_ISLNK(now.st_mode))
        chmod(loaded->path, loaded->note.mode & ALLPERMS);
    utimensat(AT_FDCWD, loaded->path, old->times, AT_SYMLINK_NOFOLLOW);
    return has_owner;
}

static bool restore_bytes(const struct loaded_note *loaded) {
    const struct note *note = &loaded->note;
    int fd = open(loaded->path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR | note->mode);
    if (fd < 0)
        return false;
    bool is_restored = copy_between_files((struct file_place){loaded->fd, loaded->data_at},
                                          (struct file_place){fd, (off_t)note->offset},
                                          note->data_size, &(uint64_t){0}) >= 0 &&
                       ftruncate(fd, (off_t)note->file_size) == 0;
    return close(fd) == 0 && is_restored && restore_status(loaded);
}

static bool restore_file(const struct loaded_note *loaded) {
    const struct note *note = &loaded->note;
    struct stat status;
    bool is_there = stat(loaded->path, &status) == 0;
    // A file that has since been shortened or taken away must not come back as zeros.
    if (!note->data_size && note->file_size &&
        (!is_there || (uint64_t)status.st_size < note->file_size))
        return true;
    return restore_bytes(loaded);
}

static bool restore_name(const struct loaded_note *loaded, const char *new_path) {
    if (is_of_inode(new_path, loaded->status.inode) &&
        !is_of_inode(loaded->path, loaded->status.inode))
        clear_name(loaded->path);
    return exists(loaded->path) || rename(new_path, loaded->path) == 0 || errno == ENOENT;
}

static bool restore_from_other_name(const struct loaded_note *loaded, const char *other) {
    if (loaded->note.kind == WAS_RENAMED)
        return restore_name(loaded, other);
    if (loaded->note.kind == WAS_HARD_LINK)
        return !exists(other) || (clear_name(loaded->path) &&
                                  linkat(AT_FDCWD, other, AT_FDCWD, loaded->path, 0) == 0);
    return (is_of_inode(loaded->path, loaded->status.inode) &&
            is_of_inode(other, loaded->note.offset)) ||
           renameat2(AT_FDCWD, loaded->path, AT_FDCWD, other, RENAME_EXCHANGE) == 0 ||
           errno == ENOENT;
}

static bool restore_attribute(const struct loaded_note *loaded, const char *name) {
    size_t skipped = strlen(name) + 1;
    if (loaded->note.offset)
        lsetxattr(loaded->path, name, name + skipped, loaded->note.data_size - skipped, 0);
    else
        lremovexattr(loaded->path, name);
    return true;
}

static bool apply_with_text(const struct loaded_note *loaded, const char *text) {
    if (loaded->note.kind == WAS_ATTRIBUTE)
        return restore_attribute(loaded, text);
    if (loaded->note.kind == WAS_LINK)
        return clear_name(loaded->path) && symlink(text, loaded->path) == 0 &&
               restore_status(loaded);
    char *other = files_real_path(text);
    bool is_back = restore_from_other_name(loaded, other);
    free(other);
    return is_back;
}

static bool apply(const struct loaded_note *loaded) {
    static char text[XATTR_SIZE_MAX + PATH_MAX];
    const struct note *note = &loaded->note;
    const char *path = loaded->path;
    switch ((enum note_kind)note->kind) {
    case WAS_ABSENT:
        return clear_name(path) || errno == ENOTEMPTY;
    case WAS_FILE:
        return restore_file(loaded);
    case WAS_REMOVED:
        return clear_name(path) && restore_bytes(loaded);
    case WAS_DIRECTORY:
        unlink(path);
        return (mkdir(path, note->mode & ALLPERMS) == 0 || errno == EEXIST) &&
               restore_status(loaded);
    case WAS_NODE:
        return clear_name(path) && mknod(path, note->mode, note->offset) == 0 &&
               restore_status(loaded);
    case WAS_STATUS:
        return restore_status(loaded);
    default:
        if (note->data_size >= sizeof text ||
            copy_from_file((struct file_place){loaded->fd, loaded->data_at}, text,
                           note->data_size) != (ssize_t)note->data_size)
            return false;
        text[note->data_size] = '\0';
        return apply_with_text(loaded, text);
    }
}

// If the file cannot be changed, the program has not changed it.
bool undo_apply(const struct loaded_note *loaded) {
    return apply(loaded) || errno == EACCES || errno == EPERM || errno == EROFS ||
           errno == ETXTBSY || errno == ENAMETOOLONG;
}
