#include "supervisor/stdin_replay.h"

#include "common/bytes.h"
#include "common/fail.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK = 65536 };

struct stdin_replay {
    off_t start; // in a file; negative for anything else
    bool is_pipe;
    bool has_ended;
    struct bytes kept; // all that the pipe has given
    int outlet;        // the launcher's end of the new pipe
    int inlet;
    int stop;
    pthread_t thread;
};

struct stdin_replay *stdin_replay_create(void) {
    struct stdin_replay *replay = allocated(calloc(1, sizeof *replay));
    struct stat status;
    replay->start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    replay->is_pipe =
        fstat(STDIN_FILENO, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
    return replay;
}

void stdin_replay_open(struct stdin_replay *replay, struct redirection *streams) {
    if (replay->start >= 0)
        lseek(STDIN_FILENO, replay->start, SEEK_SET);
    if (!replay->is_pipe)
        return;
    int ends[2];
    if (pipe(ends) != 0)
        fail("cannot make a pipe for the job's input: %s", strerror(errno));
    streams->input_descriptor = replay->outlet = process_private_descriptor(ends[0]);
    replay->inlet = process_private_descriptor(ends[1]);
    replay->stop = process_private_descriptor(eventfd(0, 0));
    fcntl(replay->inlet, F_SETFL, O_NONBLOCK);
}

// Returns false if the thread is to stop.
static bool await(const struct stdin_replay *replay, int descriptor, short events) {
    struct pollfd awaited[] = {{descriptor, events, 0}, {replay->stop, POLLIN, 0}};
    while (poll(awaited, 2, -1) < 0)
        continue;
    return !awaited[1].revents;
}

static bool is_passing(int error) {
    return error == EINTR || error == EAGAIN;
}

static void take_more(struct stdin_replay *replay) {
    char chunk[CHUNK];
    ssize_t size = read(STDIN_FILENO, chunk, sizeof chunk);
    if (size > 0)
        bytes_append(&replay->kept, chunk, (size_t)size);
    else if (size == 0 || !is_passing(errno))
        replay->has_ended = true;
}

// More is read only when the launcher has taken all, so that no more is kept than need be.
static void *copy_input(void *argument) {
    struct stdin_replay *replay = argument;
    for (size_t given = 0;;) {
        if (given == replay->kept.size) {
            if (replay->has_ended || !await(replay, STDIN_FILENO, POLLIN))
                break;
            take_more(replay);
            continue;
        }
        if (!await(replay, replay->inlet, POLLOUT))
            break;
        ssize_t written =
            write(replay->inlet, replay->kept.data + given, replay->kept.size - given);
        if (written < 0 && !is_passing(errno))
            break;
        given += written > 0 ? (size_t)written : 0;
    }
    close(replay->inlet);
    return NULL;
}

void stdin_replay_start(struct stdin_replay *replay) {
    if (!replay->is_pipe)
        return;
    close(replay->outlet);
    int error = pthread_create(&replay->thread, NULL, copy_input, replay);
    if (error != 0)
        fail("cannot start a thread for the job's input: %s", strerror(error));
}

void stdin_replay_stop(struct stdin_replay *replay) {
    if (!replay->is_pipe)
        return;
    eventfd_write(replay->stop, 1);
    pthread_join(replay->thread, NULL);
    close(replay->stop);
}

void stdin_replay_free(struct stdin_replay *replay) {
    bytes_free(&replay->kept);
    free(replay);
}
