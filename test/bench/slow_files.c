// slow_files DIRECTORY MOUNT_POINT: a read-only view in which each request waits 1 ms in one queue.
// The kernel keeps contents, and names for a second, as a client of a network file system does.
#define FUSE_USE_VERSION 31
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fuse3/fuse.h>
#include <unistd.h>

static int root;

static const char *after_delay(const char *path) {
    usleep(1000);
    return path[1] ? path + 1 : ".";
}

static int outcome(long result) {
    return result < 0 ? -errno : (int)result;
}

static int get_status(const char *path, struct stat *status, struct fuse_file_info *file) {
    (void)file;
    return outcome(fstatat(root, after_delay(path), status, AT_SYMLINK_NOFOLLOW));
}

static int read_link(const char *path, char *target, size_t size) {
    ssize_t length = readlinkat(root, after_delay(path), target, size - 1);
    target[length < 0 ? 0 : length] = '\0';
    return length < 0 ? -errno : 0;
}

// It keeps no descriptor, since the processes have more files mapped than one may have open.
static int open_file(const char *path, struct fuse_file_info *file) {
    file->keep_cache = 1;
    return outcome(faccessat(root, after_delay(path), R_OK, 0));
}

static int read_file(const char *path, char *bytes, size_t size, off_t offset,
                     struct fuse_file_info *file) {
    (void)file;
    int descriptor = openat(root, after_delay(path), O_RDONLY);
    int result = outcome(descriptor < 0 ? -1 : pread(descriptor, bytes, size, offset));
    close(descriptor);
    return result;
}

static int list(const char *path, void *buffer, fuse_fill_dir_t fill, off_t offset,
                struct fuse_file_info *file, enum fuse_readdir_flags flags) {
    (void)offset, (void)file, (void)flags;
    DIR *directory = fdopendir(openat(root, after_delay(path), O_DIRECTORY));
    if (!directory)
        return -errno;
    for (const struct dirent *entry; (entry = readdir(directory));)
        fill(buffer, entry->d_name, &(struct stat){.st_mode = DTTOIF(entry->d_type)}, 0, 0);
    return outcome(closedir(directory));
}

int main(int argc, char **argv) {
    static const struct fuse_operations operations = {.getattr = get_status,
                                                      .readlink = read_link,
                                                      .open = open_file,
                                                      .read = read_file,
                                                      .readdir = list};
    root = argc == 3 ? open(argv[1], O_DIRECTORY) : -1;
    if (root < 0)
        return 2;
    char *words[] = {argv[0], "-f", "-s", "-o", "ro", argv[2], NULL};
    return fuse_main(6, words, &operations, NULL);
}
