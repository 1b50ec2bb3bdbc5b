// A file system that shows a folder to the simulated hosts as NFS would:
//   - a host caches a file from an open on, and writes back whole pages at a close or a sync;
//   - it appends at the size that it has cached;
//   - it remembers a missing name until it makes that name or opens the directory.
//
//   nfs BACKING MOUNT
#define _GNU_SOURCE
#define FUSE_USE_VERSION 31

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fuse.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PAGE = 4096, MOST_PAGES = 1024, MOST_MISSING = 1 << 16 };

#define RESULT(call) ((call) < 0 ? -errno : 0)

// One host's copy of an open file.
struct copy {
    struct copy *next;
    ino_t host, inode;
    int fd, users;
    off_t size;
    bool is_dirty[MOST_PAGES];
    char bytes[MOST_PAGES * PAGE];
};

static struct copy *copies;

static struct missing {
    ino_t host;
    char *path;
} missing[MOST_MISSING];
static int missing_count;

static ino_t calling_host(void) {
    char path[64];
    struct stat space = {0};
    snprintf(path, sizeof path, "/proc/%d/ns/uts", (int)fuse_get_context()->pid);
    stat(path, &space);
    return space.st_ino;
}

static const char *real(const char *path) {
    return path[1] ? path + 1 : ".";
}

// Of one name, or with `is_folder` of all the names in it.
static void forget_missing(const char *path, bool is_folder) {
    ino_t host = calling_host();
    size_t length = is_folder && !path[1] ? 0 : strlen(path);
    for (int i = missing_count - 1; i >= 0; i--) {
        char *name = missing[i].path;
        const char *end = is_folder ? strrchr(name, '/') : strchr(name, '\0');
        if (missing[i].host == host && end == name + length && !strncmp(name, path, length)) {
            free(name);
            missing[i] = missing[--missing_count];
        }
    }
}

static struct copy *copy_of(const struct fuse_file_info *file) {
    return (struct copy *)file->fh; // NOLINT(performance-no-int-to-ptr): FUSE's handle
}

static int nfs_getattr(const char *path, struct stat *status, struct fuse_file_info *file) {
    if (file && !path)
        return RESULT(fstat(copy_of(file)->fd, status));
    ino_t host = calling_host();
    for (int i = 0; i < missing_count; i++)
        if (missing[i].host == host && strcmp(missing[i].path, path) == 0)
            return -ENOENT;
    int result = RESULT(lstat(real(path), status));
    // The kernel takes the position after an append from this size.
    for (const struct copy *copy = copies; !result && copy; copy = copy->next)
        if (copy->host == host && copy->inode == status->st_ino && copy->size > status->st_size)
            status->st_size = copy->size;
    if (result == -ENOENT && missing_count < MOST_MISSING)
        missing[missing_count++] = (struct missing){host, strdup(path)};
    return result;
}

static void revalidate(struct copy *copy) {
    if (!memchr(copy->is_dirty, true, sizeof copy->is_dirty))
        copy->size = pread(copy->fd, copy->bytes, sizeof copy->bytes, 0);
}

static int nfs_create(const char *path, mode_t mode, struct fuse_file_info *file) {
    int fd = open(real(path), O_RDWR | (file->flags & (O_CREAT | O_EXCL | O_TRUNC)), mode);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return -errno;
    forget_missing(path, false);
    ino_t host = calling_host();
    struct copy *copy = copies;
    while (copy && (copy->host != host || copy->inode != status.st_ino))
        copy = copy->next;
    if (copy) {
        close(fd);
    } else {
        copy = calloc(1, sizeof *copy);
        if (!copy)
            abort();
        copy->next = copies;
        copy->host = host;
        copy->inode = status.st_ino;
        copy->fd = fd;
        copies = copy;
    }
    copy->users++;
    revalidate(copy);
    file->fh = (uintptr_t)copy;
    // An undo log is mapped, which needs the cache of the kernel that all hosts share.
    file->direct_io = !strstr(path, ".undo-") && !strstr(path, "/rank-");
    return 0;
}

static int nfs_open(const char *path, struct fuse_file_info *file) {
    return nfs_create(path, 0, file);
}

static int nfs_read(const char *path, char *bytes, size_t size, off_t offset,
                    struct fuse_file_info *file) {
    const struct copy *copy = copy_of(file);
    size_t left = offset < copy->size ? (size_t)(copy->size - offset) : 0;
    memcpy(bytes, copy->bytes + offset, size = size < left ? size : left);
    return (int)size;
}

static int nfs_flush(const char *path, struct fuse_file_info *file) {
    struct copy *copy = copy_of(file);
    for (off_t page = 0, at = 0; at < copy->size; page++, at += PAGE) {
        size_t size = copy->size - at < PAGE ? (size_t)(copy->size - at) : PAGE;
        if (copy->is_dirty[page] && pwrite(copy->fd, copy->bytes + at, size, at) < 0)
            return -errno;
    }
    memset(copy->is_dirty, false, sizeof copy->is_dirty);
    return 0;
}

static int nfs_write(const char *path, const char *bytes, size_t size, off_t offset,
                     struct fuse_file_info *file) {
    struct copy *copy = copy_of(file);
    off_t at = file->flags & O_APPEND ? copy->size : offset, end = at + (off_t)size;
    if (end > (off_t)sizeof copy->bytes)
        return -EFBIG;
    if (at > copy->size)
        memset(copy->bytes + copy->size, 0, (size_t)(at - copy->size));
    memcpy(copy->bytes + at, bytes, size);
    copy->size = end > copy->size ? end : copy->size;
    for (off_t page = at / PAGE; page * PAGE < end; page++)
        copy->is_dirty[page] = true;
    int result = file->flags & O_DSYNC ? nfs_flush(path, file) : 0;
    return result ? result : (int)size;
}

static int nfs_fsync(const char *path, int only_data, struct fuse_file_info *file) {
    return nfs_flush(path, file);
}

static int nfs_release(const char *path, struct fuse_file_info *file) {
    struct copy *copy = copy_of(file), **link = &copies;
    nfs_flush(path, file);
    if (--copy->users)
        return 0;
    while (*link != copy)
        link = &(*link)->next;
    *link = copy->next;
    close(copy->fd);
    free(copy);
    return 0;
}

static int nfs_truncate(const char *path, off_t size, struct fuse_file_info *file) {
    if (!file)
        return RESULT(truncate(real(path), size));
    nfs_flush(path, file);
    int result = RESULT(ftruncate(copy_of(file)->fd, size));
    revalidate(copy_of(file));
    return result;
}

static int nfs_opendir(const char *path, struct fuse_file_info *file) {
    forget_missing(path, true);
    return 0;
}

static int nfs_readdir(const char *path, void *list, fuse_fill_dir_t add, off_t offset,
                       struct fuse_file_info *file, enum fuse_readdir_flags flags) {
    DIR *entries = path ? opendir(real(path)) : NULL;
    if (!entries)
        return -ENOENT;
    for (const struct dirent *entry; (entry = readdir(entries));)
        add(list, entry->d_name, NULL, 0, 0);
    closedir(entries);
    return 0;
}

static int nfs_mkdir(const char *path, mode_t mode) {
    forget_missing(path, false);
    return RESULT(mkdir(real(path), mode));
}

static int nfs_symlink(const char *target, const char *path) {
    forget_missing(path, false);
    return RESULT(symlink(target, real(path)));
}

static int nfs_rename(const char *from, const char *to, unsigned flags) {
    forget_missing(to, false);
    return flags ? -EINVAL : RESULT(rename(real(from), real(to)));
}

static int nfs_readlink(const char *path, char *target, size_t size) {
    memset(target, 0, size);
    return RESULT(readlink(real(path), target, size - 1));
}

static int nfs_unlink(const char *path) {
    return RESULT(unlink(real(path)));
}

static int nfs_rmdir(const char *path) {
    return RESULT(rmdir(real(path)));
}

// The kernel, which all hosts share, must cache no names and no attributes.
static void *nfs_init(struct fuse_conn_info *connection, struct fuse_config *config) {
    config->entry_timeout = config->attr_timeout = config->negative_timeout = 0;
    config->use_ino = config->hard_remove = true;
    return NULL;
}

int main(int argc, char **argv) {
    static const struct fuse_operations operations = {.init = nfs_init,
                                                      .getattr = nfs_getattr,
                                                      .create = nfs_create,
                                                      .open = nfs_open,
                                                      .read = nfs_read,
                                                      .write = nfs_write,
                                                      .flush = nfs_flush,
                                                      .fsync = nfs_fsync,
                                                      .release = nfs_release,
                                                      .truncate = nfs_truncate,
                                                      .opendir = nfs_opendir,
                                                      .readdir = nfs_readdir,
                                                      .mkdir = nfs_mkdir,
                                                      .symlink = nfs_symlink,
                                                      .rename = nfs_rename,
                                                      .readlink = nfs_readlink,
                                                      .unlink = nfs_unlink,
                                                      .rmdir = nfs_rmdir};
    struct fuse_args arguments = FUSE_ARGS_INIT(1, argv);
    struct fuse *fuse = fuse_new(&arguments, &operations, sizeof operations, NULL);
    if (argc != 3 || !fuse || fuse_mount(fuse, argv[2]) != 0 || chdir(argv[1]) != 0)
        return 1;
    return fuse_loop(fuse) != 0;
}
