#include "store/job_file.h"

#include "store/archive.h"
#include "store/catalog.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#define JOB_FILE_MAGIC "RESILJOB"

static uint64_t checksum_of(const struct job_file *file) {
    return XXH3_64bits(file, offsetof(struct job_file, checksum));
}

void job_file_read(const char *directory, struct job_file *file, struct problem *problem) {
    struct path_text path;
    snprintf(path.text, sizeof path.text, "%s/" JOB_FILE_NAME, directory);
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
    return catalog_replace_file(directory, JOB_FILE_NAME,
                                (struct reader){(char *)file, sizeof *file});
}
