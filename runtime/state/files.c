#include "state/files.h"

#include "base/context.h"
#include "base/report.h"
#include "state/touches.h"
#include "state/undo.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

// Below the usual limit of 1024, and above what MPI needs for hundreds of peers.
enum { FIRST_PROGRAM_FD = 700 };

struct file {
    uint32_t serial;
    int fd;
    int flags;
    bool is_stand_in;
    bool in_image;
    FILE *stream;
    char *path;
};

struct saved_file {
    uint32_t serial;
    int fd;
    int flags;
    bool has_stream;
    bool at_end;
    int64_t position; // negative if the file has none
    int64_t size;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer files;
static uint64_t last_serial;
static char home[PATH_MAX];

static bool is_written(int flags) {
    return (flags & O_ACCMODE) != O_RDONLY;
}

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
        strcpy(directory, ".");
    return join(directory, path);
}

void files_set_home(const char *directory) {
    snprintf(home, sizeof home, "%s", directory);
}

const char *files_home(void) {
    return home;
}

const char *files_stored_path(const char *absolute) {
    size_t length = strlen(home);
    if (!length || strncmp(absolute, home, length) != 0)
        return absolute;
    const char *rest = absolute + length;
    return !*rest || *rest == '/' ? rest + strspn(rest, "/") : absolute;
}

char *files_real_path(const char *stored) {
    return join(home, stored);
}

static struct file *by_fd(int fd) {
    BUFFER_EACH(&files, struct file, file)
        if (file->fd == fd)
            return file;
    return NULL;
}

static struct file *by_serial(uint32_t serial) {
    BUFFER_EACH(&files, struct file, file)
        if (file->serial == serial)
            return file;
    return NULL;
}

static void forget(struct file *file) {
    if (!file)
        return;
    free(file->path);
    files.size -= sizeof *file;
    *file = *BUFFER_AT(&files, struct file, BUFFER_COUNT(&files, struct file));
}

void files_add(int fd, FILE *stream, const char *path, int flags, bool is_stand_in) {
    IN_RUNTIME;
    pthread_mutex_lock(&lock);
    forget(by_fd(fd));
    BUFFER_PUSH(&files, struct file, (uint32_t)++last_serial, fd, flags, is_stand_in, false, stream,
                files_absolute_path(path));
    pthread_mutex_unlock(&lock);
}

void files_set_stream(int fd, FILE *stream) {
    pthread_mutex_lock(&lock);
    struct file *file = by_fd(fd);
    if (file)
        file->stream = stream;
    pthread_mutex_unlock(&lock);
}

void files_remove(int fd) {
    IN_RUNTIME;
    pthread_mutex_lock(&lock);
    forget(by_fd(fd));
    pthread_mutex_unlock(&lock);
}

int files_open_stand_in(const char *path, int flags) {
    IN_RUNTIME;
    int fd = memfd_create("resil", 0);
    bool reads_old_contents = (flags & O_ACCMODE) == O_RDWR && !(flags & O_TRUNC);
    int real = fd >= 0 && reads_old_contents ? open(path, O_RDONLY | O_NONBLOCK) : -1;
    struct stat status;
    if (real >= 0 && fstat(real, &status) == 0 && S_ISREG(status.st_mode)) {
        while (sendfile(fd, real, NULL, INT_MAX) > 0)
            continue;
        lseek(fd, 0, SEEK_SET);
    }
    if (real >= 0)
        close(real);
    if (fd >= 0)
        fcntl(fd, F_SETFL, flags & O_APPEND);
    return fd;
}

int files_renumber(int fd) {
    IN_RUNTIME;
    int moved = fcntl(fd, fcntl(fd, F_GETFD) ? F_DUPFD_CLOEXEC : F_DUPFD, FIRST_PROGRAM_FD);
    if (moved < 0)
        return fd;
    close(fd);
    return moved;
}

uint32_t files_serial_of(const void *stream) {
    BUFFER_EACH(&files, const struct file, file)
        if (file->stream == stream)
            return file->serial;
    return 0;
}

void *files_stream_of(uint32_t serial) {
    const struct file *file = by_serial(serial);
    return file ? file->stream : NULL;
}

void files_touch_all(void) {
    BUFFER_EACH(&files, const struct file, file)
        touches_note(file->path, is_written(file->flags) ? TOUCH_CHANGE : TOUCH_READ);
}

void files_list_written(struct buffer *paths) {
    BUFFER_EACH(&files, const struct file, file)
        if (is_written(file->flags))
            buffer_append(paths, file->path, strlen(file->path) + 1);
}

void files_note_rewritable(void) {
    BUFFER_EACH(&files, const struct file, file)
        if ((file->flags & O_ACCMODE) == O_RDWR && !(file->flags & O_APPEND))
            undo_note_all(file->path);
}

void files_note_all(int fd) {
    pthread_mutex_lock(&lock);
    const struct file *file = by_fd(fd);
    if (file && !file->is_stand_in)
        undo_note_all(file->path);
    pthread_mutex_unlock(&lock);
}

// On a stream that reads, this moves the descriptor back to where the program is.
void files_flush(void) {
    BUFFER_EACH(&files, const struct file, file)
        if (file->stream)
            fflush(file->stream);
}

void files_save(struct buffer *image) {
    files_flush();
    BUFFER_PUSH(image, uint64_t, last_serial);
    BUFFER_EACH(&files, const struct file, file) {
        struct stat status;
        bool regular = fstat(file->fd, &status) == 0 && S_ISREG(status.st_mode);
        BUFFER_PUSH(image, struct saved_file, file->serial, file->fd, file->flags,
                    file->stream != NULL, file->stream && feof(file->stream),
                    regular ? lseek(file->fd, 0, SEEK_CUR) : -1, regular ? status.st_size : -1);
        const char *stored = files_stored_path(file->path);
        buffer_append_sized(image, stored, strlen(stored) + 1);
    }
}

static void close_unsaved(struct reader saved) {
    while (saved.left) {
        const struct saved_file *entry = READER_TAKE(&saved, struct saved_file);
        const char *path = reader_take_sized(&saved).at;
        struct file *file = by_serial(entry->serial);
        if (file && strcmp(files_stored_path(file->path), path) == 0)
            file->in_image = true;
    }
    for (size_t i = BUFFER_COUNT(&files, struct file); i-- > 0;) {
        struct file *file = BUFFER_AT(&files, struct file, i);
        if (file->in_image)
            continue;
        if (file->stream)
            __fpurge(file->stream);
        if (file->fd > STDERR_FILENO)
            file->stream ? fclose(file->stream) : close(file->fd);
        forget(file);
    }
}

static int open_again(const char *path, int flags, bool stand_in) {
    int fd =
        stand_in ? files_open_stand_in(path, flags) : open(path, flags & ~(O_TRUNC | O_EXCL), 0666);
    if (fd < 0)
        report_fatal("cannot open %s again after a failure: %s; files that are open in the loop "
                     "must stay where every node can reach them",
                     path, strerror(errno));
    return fd;
}

static void move_descriptor(int from, int to) {
    if (from != to) {
        dup2(from, to);
        close(from);
    }
}

void files_stand_in_for_all(void) {
    BUFFER_EACH(&files, struct file, file)
        if (is_written(file->flags)) {
            move_descriptor(open_again(file->path, file->flags, true), file->fd);
            file->is_stand_in = true;
        }
}

static struct file *recreate(const struct saved_file *entry, const char *path, bool stand_in) {
    int fd = open_again(path, entry->flags, stand_in);
    FILE *stream = NULL;
    if (entry->fd >= FIRST_PROGRAM_FD || entry->fd <= STDERR_FILENO) {
        if (entry->fd > STDERR_FILENO && fd != entry->fd && fcntl(entry->fd, F_GETFD) >= 0)
            report_fatal("descriptor %d, which the program had for %s, is taken in this process; "
                         "open the file before the loop",
                         entry->fd, path);
        move_descriptor(fd, entry->fd);
        fd = entry->fd;
    }
    const char *modes[] = {[O_RDONLY] = "r", [O_WRONLY] = "w", [O_RDWR] = "r+"};
    if (fd <= STDERR_FILENO)
        stream = (FILE *[]){stdin, stdout, stderr}[fd];
    else if (entry->has_stream)
        stream = fdopen(fd, modes[entry->flags & O_ACCMODE]);
    BUFFER_PUSH(&files, struct file, entry->serial, fd, entry->flags, stand_in, true, stream,
                files_absolute_path(path));
    return by_serial(entry->serial);
}

static void restore_size(const struct file *file, int64_t size) {
    struct stat status;
    if (fstat(file->fd, &status) != 0)
        return;
    if (status.st_size > size && ftruncate(file->fd, size) != 0)
        report_fatal("cannot cut %s back to its size at the checkpoint: %s", file->path,
                     strerror(errno));
    if (status.st_size < size && !file->is_stand_in)
        report_warning(
            true,
            "%s has %lld bytes, and had %lld at the checkpoint; the rest is not written again",
            file->path, (long long)status.st_size, (long long)size);
}

static void restore_file(const struct saved_file *entry, const char *path, bool replaying) {
    bool stand_in = replaying && is_written(entry->flags);
    struct file *file = by_serial(entry->serial);
    if (!file)
        file = recreate(entry, path, stand_in);
    if (file->stream) {
        __fpurge(file->stream);
        fflush(file->stream); // drops the offset that the stream remembers
        clearerr(file->stream);
    }
    // Muting and unmuting replace the standard descriptors.
    if (file->is_stand_in != stand_in || file->fd <= STDERR_FILENO)
        move_descriptor(open_again(path, entry->flags, stand_in), file->fd);
    file->is_stand_in = stand_in;
    file->in_image = false;
    if (entry->size >= 0 && is_written(entry->flags))
        restore_size(file, entry->size);
    if (entry->position >= 0)
        lseek(file->fd, entry->position, SEEK_SET);
    if (entry->at_end)
        file->stream->_flags |= _IO_EOF_SEEN;
}

void files_restore(struct reader saved, bool replaying) {
    IN_RUNTIME;
    last_serial = *READER_TAKE(&saved, uint64_t);
    close_unsaved(saved);
    while (saved.left) {
        const struct saved_file *entry = READER_TAKE(&saved, struct saved_file);
        char *path = files_real_path(reader_take_sized(&saved).at);
        restore_file(entry, path, replaying);
        free(path);
    }
}
