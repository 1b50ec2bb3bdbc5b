#include "supervisor/node_memory.h"

#include "common/fail.h"
#include "common/paths.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX "/dev/shm/resil-memory-"
#define CHECKPOINTS_NAME "/checkpoints"

enum { TOKEN_SIZE = 16 };

void node_memory_choose(void) {
    char token[TOKEN_SIZE + 1];
    text_make_token(token, TOKEN_SIZE);
    char *path = text_format(PREFIX "%s" CHECKPOINTS_NAME, token);
    setenv("RESIL_LOCAL_DIR", path, 1);
    *strrchr(path, '/') = '\0';
    setenv(NODE_MEMORY_VARIABLE, path, 1);
    free(path);
}

void node_memory_forgo(void) {
    unsetenv(NODE_MEMORY_VARIABLE);
    unsetenv("RESIL_LOCAL_DIR");
}

void node_memory_make(void) {
    const char *path = text_from_environment(NODE_MEMORY_VARIABLE);
    // Where it cannot be made, the runtime says so and writes to the shared directory.
    if (!path || mkdir(path, S_IRWXU) == 0 || errno != EEXIST)
        return;
    struct stat status;
    if (lstat(path, &status) == 0 && (!S_ISDIR(status.st_mode) || status.st_uid != geteuid()))
        fail("another user has made %s, so it cannot hold checkpoints; name a --local-dir", path);
}

void node_memory_hold(void) {
    const char *path = text_from_environment(NODE_MEMORY_VARIABLE);
    int directory = path ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (directory >= 0 && flock(directory, LOCK_SH) == 0)
        path_remove_abandoned(PREFIX "*/.");
}

// The names of open files go at once, and their memory goes at the latest with this process.
void node_memory_empty(void) {
    const char *path = text_from_environment(NODE_MEMORY_VARIABLE);
    if (!path)
        return;
    char *pattern = text_format("%s" CHECKPOINTS_NAME "/*/*/*/*", path);
    glob_t files = {0};
    glob(pattern, GLOB_NOSORT, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        open(files.gl_pathv[i], O_PATH | O_CLOEXEC);
    globfree(&files);
    *strstr(pattern, "/*") = '\0';
    path_remove_tree(pattern);
    free(pattern);
}

void node_memory_remove(void) {
    const char *path = text_from_environment(NODE_MEMORY_VARIABLE);
    if (path)
        path_remove_tree(path);
}
