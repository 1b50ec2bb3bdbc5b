#include "cli/watch.h"

#include "cli/events.h"
#include "cli/sentinel.h"
#include "common/clock.h"
#include "common/fail.h"
#include "common/network.h"
#include "common/process.h"
#include "common/text.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SPARE_DESCRIPTORS = 64 };

struct post {
    int connection; // negative once there is nothing more to hear
    struct sentinel_greeting greeting;
    size_t greeting_size;
    char address[INET6_ADDRSTRLEN];
    double silence;
};

struct watch {
    struct allocation *allocation;
    double silence_limit;
    double last_poll;
    char token[SENTINEL_TOKEN_SIZE + 1];
    int listener;
    bool is_clearing;
    bool has_lost_host;
    struct post *posts;
    size_t post_count;
};

static void publish(const struct watch *watch) {
    double milliseconds = watch->silence_limit * 1000;
    char *addresses = network_own_addresses();
    char *value = text_format("%s %d %d%s", watch->token, network_port(watch->listener),
                              milliseconds < INT_MAX ? (int)milliseconds : INT_MAX, addresses);
    setenv(SENTINEL_VARIABLE, value, 1);
    free(value);
    free(addresses);
}

struct watch *watch_create(struct allocation *allocation, double silence_limit) {
    int listener = network_listen();
    if (listener < 0) {
        say("cannot listen for the hosts: %s; one that goes down will not be noticed",
            strerror(errno));
        return NULL;
    }
    process_allow_descriptors(allocation->count + SPARE_DESCRIPTORS);
    struct watch *watch = allocated(malloc(sizeof *watch));
    *watch = (struct watch){.allocation = allocation,
                            .silence_limit = silence_limit,
                            .last_poll = clock_now(),
                            .listener = listener};
    text_make_token(watch->token, SENTINEL_TOKEN_SIZE);
    publish(watch);
    return watch;
}

static void accept_posts(struct watch *watch) {
    for (;;) {
        struct post post = {0};
        post.connection = network_accept(watch->listener, post.address);
        if (post.connection < 0)
            return;
        watch->posts = allocated(realloc(watch->posts, (watch->post_count + 1) * sizeof post));
        watch->posts[watch->post_count++] = post;
    }
}

static bool has_greeted(const struct post *post) {
    return post->greeting_size == sizeof post->greeting;
}

static void tell(const struct post *post, enum sentinel_message message) {
    if (post->connection >= 0 && has_greeted(post))
        send(post->connection, &(char){(char)message}, 1, MSG_NOSIGNAL);
}

static void hang_up(struct post *post) {
    if (post->connection >= 0)
        close(post->connection);
    post->connection = -1;
}

static void lose(struct watch *watch, struct post *post, const char *sign) {
    hang_up(post);
    char own_name[SENTINEL_NAME_SIZE] = "";
    gethostname(own_name, sizeof own_name - 1);
    const char *name = post->greeting.host;
    if (!has_greeted(post) || text_equal(name, own_name))
        return;
    struct host *host = allocation_find(watch->allocation, name, post->address);
    if (host)
        host->is_lost = true;
    watch->has_lost_host = true;
    events_report_lost_host(name, sign);
    if (!host)
        say("%s cannot be left out; list the hosts by the names that `hostname` gives", name);
}

static ssize_t hear_greeting(const struct watch *watch, struct post *post) {
    ssize_t size = read(post->connection, (char *)&post->greeting + post->greeting_size,
                        sizeof post->greeting - post->greeting_size);
    post->greeting_size += size > 0 ? (size_t)size : 0;
    if (!has_greeted(post))
        return size;
    post->greeting.host[SENTINEL_NAME_SIZE - 1] = '\0';
    if (memcmp(post->greeting.token, watch->token, SENTINEL_TOKEN_SIZE) != 0)
        hang_up(post);
    tell(post, SENTINEL_WELCOME);
    if (watch->is_clearing)
        tell(post, SENTINEL_CLEAR);
    return size;
}

static ssize_t hear_messages(struct post *post) {
    char messages[4096];
    ssize_t size = read(post->connection, messages, sizeof messages);
    if (size > 0 && memchr(messages, SENTINEL_CLEARED, (size_t)size))
        hang_up(post);
    return size;
}

static void hear(struct watch *watch, struct post *post, double elapsed) {
    ssize_t size = has_greeted(post) ? hear_messages(post) : hear_greeting(watch, post);
    bool has_closed = size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR);
    post->silence = size > 0 ? 0 : post->silence + elapsed;
    // Slurm kills the sentinels of healthy hosts too, whenever a step ends.
    if (has_closed && text_from_environment("SLURM_JOB_ID"))
        hang_up(post);
    else if (has_closed)
        lose(watch, post, "its processes are gone");
    else if (post->silence > watch->silence_limit)
        lose(watch, post, "it has been silent for longer than --silence-limit");
}

bool watch_poll(struct watch *watch) {
    // A long pause of this process, as when the whole job is suspended, is no silence of theirs.
    double now = clock_now(), elapsed = now - watch->last_poll, most = watch->silence_limit / 4;
    watch->last_poll = now;
    accept_posts(watch);
    for (size_t i = 0; i < watch->post_count; i++)
        if (watch->posts[i].connection >= 0)
            hear(watch, &watch->posts[i], elapsed < most ? elapsed : most);
    return watch->has_lost_host;
}

void watch_clear_hosts(struct watch *watch) {
    for (size_t i = 0; !watch->is_clearing && i < watch->post_count; i++)
        tell(&watch->posts[i], SENTINEL_CLEAR);
    watch->is_clearing = true;
}

bool watch_is_clear(const struct watch *watch) {
    for (size_t i = 0; i < watch->post_count; i++)
        if (watch->posts[i].connection >= 0)
            return false;
    return true;
}

void watch_free(struct watch *watch, bool has_finished) {
    for (size_t i = 0; i < watch->post_count; i++) {
        if (has_finished)
            tell(&watch->posts[i], SENTINEL_LEAVE);
        hang_up(&watch->posts[i]);
    }
    close(watch->listener);
    unsetenv(SENTINEL_VARIABLE);
    free(watch->posts);
    free(watch);
}
