#include "cli/feed.h"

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

struct feed {
    off_t start; // in a file; negative for anything else
    bool is_pipe;
    bool has_ended;
    struct bytes kept; // all that the pipe has given
    int outlet;        // the launcher's end of the new pipe
    int inlet;
    int stop;
    pthread_t thread;
};

struct feed *feed_create(void) {
    struct feed *feed = allocated(calloc(1, sizeof *feed));
    struct stat status;
    feed->start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    feed->is_pipe =
        fstat(STDIN_FILENO, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
    return feed;
}

void feed_open(struct feed *feed, struct redirection *streams) {
    if (feed->start >= 0)
        lseek(STDIN_FILENO, feed->start, SEEK_SET);
    if (!feed->is_pipe)
        return;
    int ends[2];
    if (pipe(ends) != 0)
        fail("cannot make a pipe for the job's input: %s", strerror(errno));
    streams->input_descriptor = feed->outlet = process_private_descriptor(ends[0]);
    feed->inlet = process_private_descriptor(ends[1]);
    feed->stop = process_private_descriptor(eventfd(0, 0));
    fcntl(feed->inlet, F_SETFL, O_NONBLOCK);
}

// Returns false if the feed is to stop.
static bool await(const struct feed *feed, int descriptor, short events) {
    struct pollfd awaited[] = {{descriptor, events, 0}, {feed->stop, POLLIN, 0}};
    while (poll(awaited, 2, -1) < 0)
        continue;
    return !awaited[1].revents;
}

static bool is_passing(int error) {
    return error == EINTR || error == EAGAIN;
}

static void take_more(struct feed *feed) {
    char chunk[CHUNK];
    ssize_t size = read(STDIN_FILENO, chunk, sizeof chunk);
    if (size > 0)
        bytes_append(&feed->kept, chunk, (size_t)size);
    else if (size == 0 || !is_passing(errno))
        feed->has_ended = true;
}

// More is read only when the launcher has taken all, so that no more is kept than need be.
static void *pour(void *argument) {
    struct feed *feed = argument;
    for (size_t given = 0;;) {
        if (given == feed->kept.size) {
            if (feed->has_ended || !await(feed, STDIN_FILENO, POLLIN))
                break;
            take_more(feed);
            continue;
        }
        if (!await(feed, feed->inlet, POLLOUT))
            break;
        ssize_t written = write(feed->inlet, feed->kept.data + given, feed->kept.size - given);
        if (written < 0 && !is_passing(errno))
            break;
        given += written > 0 ? (size_t)written : 0;
    }
    close(feed->inlet);
    return NULL;
}

void feed_start(struct feed *feed) {
    if (!feed->is_pipe)
        return;
    close(feed->outlet);
    int error = pthread_create(&feed->thread, NULL, pour, feed);
    if (error != 0)
        fail("cannot start a thread for the job's input: %s", strerror(error));
}

void feed_stop(struct feed *feed) {
    if (!feed->is_pipe)
        return;
    eventfd_write(feed->stop, 1);
    pthread_join(feed->thread, NULL);
    close(feed->stop);
}

void feed_free(struct feed *feed) {
    bytes_free(&feed->kept);
    free(feed);
}
