#include "store/job_file.h"

#include "store/archive.h"
#include "store/catalog.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define JOB_FILE_MAGIC "RESILJOB"

static uint64_t checksum_of(const struct job_file *file) {
    return XXH3_64bits(file, offsetof(struct job_file, checksum));
}

// Either sign will do, so that a damaged one is still known.
bool job_file_is_at(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) &&
           (file.st_size == sizeof(struct job_file) || catalog_begins_with(path, JOB_FILE_MAGIC));
}

void job_file_read(const char *directory, struct job_file *file, struct problem *problem) {
    struct path_text path = catalog_own_path(directory, JOB_FILE_NAME, job_file_is_at);
    int fd = open(path.text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_sound = fd >= 0 && read(fd, file, sizeof *file) == sizeof *file &&
                    file->checksum == checksum_of(file) && !file->home[sizeof file->home - 1] &&
                    !file->directory[sizeof file->directory - 1];
    if (!is_sound)
        *file = (struct job_file){0};
    if (fd < 0)
        return;
    close(fd);
    if (!is_sound)
        problem_set(problem, "%s is damaged", path.text);
}

int job_file_write(const char *directory, struct job_file *file) {
    memcpy(file->magic, JOB_FILE_MAGIC, sizeof file->magic);
    file->version = ARCHIVE_VERSION;
    file->checksum = checksum_of(file);
    return catalog_replace_file(directory,
                                catalog_own_path(directory, JOB_FILE_NAME, job_file_is_at).text,
                                (struct reader){(char *)file, sizeof *file});
}
