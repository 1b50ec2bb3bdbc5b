#include "supervisor/relay.h"

#include "base/clock.h"
#include "common/fail.h"
#include "common/text.h"
#include "options/markers.h"
#include "supervisor/filter.h"
#include "supervisor/noise.h"
#include "supervisor/output_ack.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define RULE "----------"

enum { PACKET_LIMIT = 1 << 20, WAITING_POLL_MILLISECONDS = 100, IDLE_POLL_MILLISECONDS = 500 };

struct channel {
    int inlet;     // mpirun's end of the socket
    int source;    // this end; negative once the input has ended
    int announced; // the process whose tag has come without its text
    int destination;
    int error; // of the write that broke the channel, or 0
    struct filter *filter;
    struct bytes passed;
};

struct relay {
    enum tag_style style;
    char token[MARKER_TOKEN_SIZE + 1];
    struct channel output;
    struct channel errors;
    struct output_ack ack;
    bool saw_difference;
    pthread_t thread;
    atomic_bool is_closing;
    atomic_bool done;
    char packet[PACKET_LIMIT];
};

// mpirun writes a tag and its text in one call, and nothing marks the text's end. Unlike a pipe,
// this kind of socket keeps the calls apart, so no text can pass for a tag.
static void open_channel(struct channel *channel, enum tag_style style) {
    int ends[2] = {-1, -1};
    if ((style == TAGS_NEEDLESS ? pipe(ends) : socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends)) != 0)
        fail("cannot make a channel for the job's output: %s", strerror(errno));
    channel->source = process_private_descriptor(ends[0]);
    channel->inlet = process_private_descriptor(ends[1]);
    channel->announced = NO_PROCESS;
    fcntl(channel->source, F_SETFL, O_NONBLOCK);
    // The kernel doubles this, and refuses any packet that is larger.
    int room = PACKET_LIMIT / 2;
    setsockopt(channel->inlet, SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
}

struct relay *relay_create(int ranks, enum tag_style style, const char *record,
                           const char *directory) {
    struct relay *relay = allocated(calloc(1, sizeof *relay));
    relay->style = style;
    text_make_token(relay->token, MARKER_TOKEN_SIZE);
    setenv(MARKER_VARIABLE, relay->token, 1);
    relay->output.destination = STDOUT_FILENO;
    relay->errors.destination = STDERR_FILENO;
    relay->output.filter = filter_create(ranks, 0, relay->token, &relay->output.passed);
    relay->errors.filter = filter_create(ranks, 0, NULL, &relay->errors.passed);
    relay->ack = output_ack_create(record, directory, relay->output.filter);
    return relay;
}

void relay_open(struct relay *relay, int spares, struct redirection *streams) {
    filter_relaunch(relay->output.filter, spares);
    filter_relaunch(relay->errors.filter, spares);
    output_ack_open(&relay->ack);
    open_channel(&relay->output, relay->style);
    open_channel(&relay->errors, relay->style);
    streams->output_descriptor = relay->output.inlet;
    if (relay->style != TAGS_NEEDLESS)
        streams->errors_descriptor = relay->errors.inlet;
}

static void break_channel(struct channel *channel, int error) {
    channel->error = error;
    // The SIGPIPE that the write raised is this thread's alone.
    if (error == EPIPE)
        kill(getpid(), SIGPIPE);
    else if (channel->destination == STDOUT_FILENO)
        say("cannot write to standard output: %s; the job goes on without it", strerror(error));
}

static void write_passed(struct channel *channel) {
    if (channel->destination == STDERR_FILENO)
        noise_drop(&channel->passed);
    for (size_t done = 0; done < channel->passed.size && !channel->error;) {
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

// Returns the size that is left.
static size_t drop_nuls(char *text, size_t size) {
    size_t kept = 0;
    for (size_t i = 0; i < size; i++)
        if (text[i])
            text[kept++] = text[i];
    return kept;
}

static void take_packet(struct relay *relay, struct channel *channel, size_t size) {
    struct piece piece = {0, relay->packet, size};
    if (channel->announced != NO_PROCESS) {
        piece.process = channel->announced;
        channel->announced = NO_PROCESS;
    } else if (relay->style != TAGS_NEEDLESS) {
        piece = tags_strip(relay->packet, size);
        if (relay->style == TAGS_APART && piece.size == 0)
            channel->announced = piece.process;
    }
    // Hydra reports a death on standard output, and so may Open MPI, under a rule of dashes.
    bool is_notice = size > strlen(RULE) && memcmp(relay->packet, RULE, strlen(RULE)) == 0;
    if (piece.process == NO_PROCESS && (relay->style == TAGS_APART || is_notice))
        channel = &relay->errors;
    // Open MPI sends its own messages with the NUL that ends each.
    if (piece.process == NO_PROCESS)
        piece.size = drop_nuls(relay->packet + (piece.text - relay->packet), piece.size);
    filter_take(channel->filter, piece, clock_now());
}

static void serve(struct relay *relay, struct channel *channel, const struct pollfd *source) {
    if (channel->source < 0)
        return;
    // Whatever is there is still read, but nothing more can come.
    if (relay->is_closing)
        shutdown(channel->source, SHUT_RD);
    ssize_t size = source->revents ? read(source->fd, relay->packet, PACKET_LIMIT) : 0;
    if (size > 0) {
        take_packet(relay, channel, (size_t)size);
    } else if (source->revents ? has_ended(source) : relay->is_closing) {
        close(channel->source);
        channel->source = -1;
    } else if (!source->revents) {
        // Only now: behind a slow reader, the awaited mark may long have been in the socket.
        filter_expire(channel->filter, clock_now());
    }
}

static void tell_of_difference(struct relay *relay) {
    int rank = filter_differing_rank(relay->output.filter);
    if (rank < 0 || relay->saw_difference)
        return;
    relay->saw_difference = true;
    say("after the recovery, rank %d printed other lines than the first time, so the output has "
        "both. Timings do that and are harmless; if results differ, run `resil verify`",
        rank);
}

static void *report_done(struct relay *relay) {
    write_passed(&relay->output);
    write_passed(&relay->errors);
    relay->done = true;
    kill(getpid(), SIGCHLD);
    return NULL;
}

static void *carry(void *argument) {
    struct relay *relay = argument;
    while (relay->output.source >= 0 || relay->errors.source >= 0) {
        struct pollfd sources[] = {{relay->output.source, POLLIN | POLLRDHUP, 0},
                                   {relay->errors.source, POLLIN | POLLRDHUP, 0}};
        bool is_waiting = filter_is_waiting(relay->output.filter);
        double start = clock_now();
        if (poll(sources, 2, is_waiting ? WAITING_POLL_MILLISECONDS : IDLE_POLL_MILLISECONDS) < 0)
            continue;
        double idle_seconds = clock_now() - start;
        serve(relay, &relay->output, &sources[0]);
        serve(relay, &relay->errors, &sources[1]);
        write_passed(&relay->output);
        write_passed(&relay->errors);
        tell_of_difference(relay);
        if (relay->output.error != EPIPE)
            output_ack_confirm(&relay->ack, idle_seconds);
    }
    return report_done(relay);
}

static void *pass_the_rest(void *argument) {
    struct relay *relay = argument;
    filter_expire(relay->output.filter, HUGE_VAL);
    tell_of_difference(relay);
    filter_finish(relay->output.filter);
    filter_finish(relay->errors.filter);
    write_passed(&relay->output);
    output_ack_finish(&relay->ack);
    return report_done(relay);
}

static void start_thread(struct relay *relay, void *(*work)(void *)) {
    if (relay->done)
        pthread_join(relay->thread, NULL);
    relay->done = relay->is_closing = false;
    int error = pthread_create(&relay->thread, NULL, work, relay);
    if (error != 0)
        fail("cannot start a thread for the job's output: %s", strerror(error));
}

void relay_start(struct relay *relay) {
    close(relay->output.inlet);
    close(relay->errors.inlet);
    start_thread(relay, carry);
}

void relay_close_inlets(struct relay *relay) {
    relay->is_closing = true;
}

bool relay_is_done(const struct relay *relay) {
    return relay->done;
}

void relay_finish(struct relay *relay) {
    start_thread(relay, pass_the_rest);
}

bool relay_saw_difference(const struct relay *relay) {
    return relay->saw_difference;
}

void relay_free(struct relay *relay) {
    pthread_join(relay->thread, NULL);
    bytes_free(&relay->output.passed);
    bytes_free(&relay->errors.passed);
    free(relay);
}
