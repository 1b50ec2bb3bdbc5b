#include "stager/cache_cleaner.h"

#include "common/paths.h"
#include "stager/cache.h"
#include "stager/server.h"

#include <errno.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

void cache_cleaner_fork(void) {
    signal(SIGCHLD, SIG_DFL);
    pid_t server = fork();
    if (server <= 0) {
        cache_claim();
        return;
    }
    prctl(PR_SET_NAME, "resil-keeper");
    // The other servers learn of a death by its sockets.
    for (int descriptor = 0; descriptor < cache.index_file; descriptor++)
        if (descriptor != STDERR_FILENO)
            close(descriptor);
    closefrom(cache.index_file + 1);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(server, &status, 0));
    if (status == 0)
        _exit(EXIT_SUCCESS);
    cache_turn(false);
    if (role.warn_of_death)
        role.warn_of_death();
    close(STDERR_FILENO);
    // A process that has been promised a copy holds a lock, or takes it anew after its `exec`.
    poll(NULL, 0, (int)(OFF_SPREAD_SECONDS * 1000));
    TEMP_FAILURE_RETRY(flock(cache.index_file, LOCK_EX));
    cache_cleaner_remove();
    _exit(EXIT_FAILURE);
}

void cache_cleaner_remove(void) {
    cache_turn(false);
    path_remove_tree(cache.directory);
}
