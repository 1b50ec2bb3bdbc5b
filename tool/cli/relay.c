#include "cli/relay.h"

#include "cli/filter.h"
#include "common/clock.h"
#include "common/fail.h"
#include "options/markers.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PACKET_LIMIT = 1 << 20, WAITING_POLL_MILLISECONDS = 100 };

struct channel {
    int inlet;  // mpirun's end of the socket
    int source; // this end
    int destination;
    bool is_broken;
    struct filter *filter; // NULL once the input has ended
    struct bytes passed;
};

struct relay {
    char token[MARKER_TOKEN_SIZE + 1];
    struct channel output;
    struct channel errors;
    pthread_t thread;
    atomic_bool done;
    char packet[PACKET_LIMIT];
};

static void make_token(char *token) {
    unsigned char random[MARKER_TOKEN_SIZE / 2];
    if (getrandom(random, sizeof random, 0) != sizeof random)
        fail("cannot get random bytes: %s", strerror(errno));
    for (size_t i = 0; i < sizeof random; i++)
        snprintf(token + (2 * i), 3, "%02x", random[i]);
}

// If this program was started with a standard stream closed, a socket could take its number.
static int above_standard_streams(int descriptor) {
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (moved < 0)
        fail("cannot make a socket for mpirun's output: %s", strerror(errno));
    close(descriptor);
    return moved;
}

// mpirun writes a tag and its text in one call, and nothing marks the text's end. Unlike a pipe,
// this kind of socket keeps the calls apart, so no text can pass for a tag.
static void open_channel(struct channel *channel, int destination) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0)
        fail("cannot make a socket for mpirun's output: %s", strerror(errno));
    channel->inlet = above_standard_streams(ends[0]);
    channel->source = above_standard_streams(ends[1]);
    channel->destination = destination;
    // The kernel doubles this, and refuses any packet that is larger.
    int room = PACKET_LIMIT / 2;
    setsockopt(channel->inlet, SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
}

struct relay *relay_create(int ranks, int spares) {
    struct relay *relay = allocated(calloc(1, sizeof *relay));
    make_token(relay->token);
    setenv(MARKER_VARIABLE, relay->token, 1);
    open_channel(&relay->output, STDOUT_FILENO);
    open_channel(&relay->errors, STDERR_FILENO);
    relay->output.filter = filter_create(ranks, spares, relay->token, &relay->output.passed);
    relay->errors.filter = filter_create(ranks, spares, NULL, &relay->errors.passed);
    return relay;
}

struct redirection relay_inlets(const struct relay *relay) {
    return (struct redirection){.output_descriptor = relay->output.inlet,
                                .errors_descriptor = relay->errors.inlet};
}

static void break_channel(struct channel *channel, int error) {
    channel->is_broken = true;
    // The SIGPIPE that the write raised is this thread's alone.
    if (error == EPIPE)
        kill(getpid(), SIGPIPE);
    else if (channel->destination == STDOUT_FILENO)
        say("cannot write to standard output: %s; the job goes on without it", strerror(error));
}

static void write_passed(struct channel *channel) {
    for (size_t done = 0; done < channel->passed.size && !channel->is_broken;) {
        ssize_t written =
            write(channel->destination, channel->passed.data + done, channel->passed.size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = channel->destination, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            break_channel(channel, errno);
    }
    channel->passed.size = 0;
}

// An empty packet reads as the end does.
static bool has_ended(const struct pollfd *source) {
    int unread = 0;
    ioctl(source->fd, FIONREAD, &unread);
    return (source->revents & (POLLHUP | POLLRDHUP)) && unread == 0;
}

static void serve(struct channel *channel, const struct pollfd *source, char *packet) {
    if (!channel->filter)
        return;
    ssize_t size = source->revents ? recv(source->fd, packet, PACKET_LIMIT, MSG_DONTWAIT) : 0;
    if (size > 0) {
        filter_take(channel->filter, tags_strip(packet, (size_t)size), clock_now());
    } else if (!source->revents) {
        // Only now: behind a slow reader, the awaited mark may long have been in the socket.
        filter_expire(channel->filter, clock_now());
    } else if (has_ended(source)) {
        filter_finish(channel->filter);
        channel->filter = NULL;
    }
    write_passed(channel);
}

static struct pollfd watch(const struct channel *channel) {
    return (struct pollfd){.fd = channel->filter ? channel->source : -1,
                           .events = POLLIN | POLLRDHUP};
}

static void *carry(void *argument) {
    struct relay *relay = argument;
    while (relay->output.filter || relay->errors.filter) {
        struct pollfd sources[] = {watch(&relay->output), watch(&relay->errors)};
        bool is_waiting = relay->output.filter && filter_is_waiting(relay->output.filter);
        if (poll(sources, 2, is_waiting ? WAITING_POLL_MILLISECONDS : -1) < 0)
            continue;
        serve(&relay->output, &sources[0], relay->packet);
        serve(&relay->errors, &sources[1], relay->packet);
    }
    relay->done = true;
    kill(getpid(), SIGCHLD);
    return NULL;
}

void relay_start(struct relay *relay) {
    close(relay->output.inlet);
    close(relay->errors.inlet);
    int error = pthread_create(&relay->thread, NULL, carry, relay);
    if (error != 0)
        fail("cannot start a thread for mpirun's output: %s", strerror(error));
}

void relay_close_inlets(struct relay *relay) {
    shutdown(relay->output.source, SHUT_RD);
    shutdown(relay->errors.source, SHUT_RD);
}

bool relay_is_done(const struct relay *relay) {
    return relay->done;
}

static void close_channel(struct channel *channel) {
    close(channel->source);
    bytes_free(&channel->passed);
}

void relay_free(struct relay *relay) {
    pthread_join(relay->thread, NULL);
    close_channel(&relay->output);
    close_channel(&relay->errors);
    free(relay);
}
