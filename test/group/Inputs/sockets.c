// The library on real sockets. Each test waits for what must happen, and none times it.
//
//   sockets ADDRESS GROUP_FILE
#include "../../unit/expect.h"
#include "address.h"
#include "seal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define AWAIT(condition)                                                                           \
    for (int waits = 0; !(condition); waits++, usleep(2000))                                       \
    EXPECT(waits < 30000 && #condition)

enum { LONG = 60 }; // seconds

struct peer {
    struct resil_group *group;
    struct resil_group_card card;
    atomic_int changes[RESIL_GROUP_HELD_DEAD + 1];
    atomic_bool has_started;
    bool closes_itself;
};

static const char *address;
static unsigned char key[RESIL_GROUP_KEY_SIZE];
static char error[RESIL_GROUP_ERROR_SIZE];

static void on_thread_start(void *argument) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    EXPECT(sigismember(&blocked, SIGTERM) && sigismember(&blocked, SIGUSR1));
    ((struct peer *)argument)->has_started = true;
}

static void on_change(struct resil_group *group, enum resil_group_change change,
                      const struct resil_group_member *member, void *argument) {
    struct peer *peer = argument;
    struct resil_group_member found;
    EXPECT(peer->has_started && resil_group_find(group, member->card.id, &found));
    EXPECT(!resil_group_ping(group, member->card.id, LONG) && errno == EDEADLK);
    if (peer->closes_itself)
        resil_group_close(group);
    peer->changes[change]++;
}

// However slow the machine, nobody dies of silence under these.
static struct resil_group_options options_for(struct peer *peer, uint64_t id) {
    return (struct resil_group_options){.id = id,
                                        .key = key,
                                        .address = address,
                                        .period = 0.02,
                                        .suspicion = 1000,
                                        .callback = on_change,
                                        .on_thread_start = on_thread_start,
                                        .argument = peer};
}

static void open_peer(struct resil_group_options options) {
    struct peer *peer = options.argument;
    EXPECT((peer->group = resil_group_open(&options, error, sizeof error)));
    peer->card = resil_group_card(peer->group);
}

static bool holds(const struct peer *peer, uint64_t id, enum resil_group_state state) {
    struct resil_group_member member;
    return resil_group_find(peer->group, id, &member) && member.state == state;
}

static bool has_metadata(const struct peer *peer, uint64_t id, const char *text) {
    struct resil_group_member member;
    return resil_group_find(peer->group, id, &member) && member.metadata_size == strlen(text) &&
           memcmp(member.metadata, text, strlen(text)) == 0;
}

static int count_descriptors(bool only_inherited) {
    DIR *directory = opendir("/proc/self/fd");
    EXPECT(directory);
    int count = 0;
    for (struct dirent *entry; (entry = readdir(directory));)
        count += !only_inherited || !(fcntl(atoi(entry->d_name), F_GETFD) & FD_CLOEXEC);
    closedir(directory);
    return count;
}

static void life_of_a_group(const char *path) {
    int inherited = count_descriptors(true);
    struct peer a = {0}, b = {0}, late = {0}, observer = {0};
    struct resil_group_options options = options_for(&a, 0);
    options.metadata = "ssd 800";
    options.metadata_size = 7;
    open_peer(options);
    open_peer(options_for(&b, UINT64_MAX));
    struct resil_group_card cards[] = {a.card, b.card};
    EXPECT(resil_group_start(a.group, cards, 2) && resil_group_start(b.group, cards, 1));
    EXPECT(count_descriptors(true) == inherited);
    AWAIT(has_metadata(&b, 0, "ssd 800"));
    EXPECT(resil_group_ping(a.group, UINT64_MAX, LONG) && resil_group_knock(b.group, 0, LONG));
    EXPECT(!resil_group_ping(a.group, 5, LONG) && errno == ENOENT);
    EXPECT(!resil_group_knock(a.group, 5, LONG) && errno == ENOENT);

    struct stat status;
    EXPECT(resil_group_write_file(path, key, cards, 1, error, sizeof error));
    EXPECT(stat(path, &status) == 0 && (status.st_mode & 0777) == 0600);
    options = options_for(&late, 7);
    options.key = NULL;
    EXPECT((late.group = resil_group_from_file(&options, path, LONG, error, sizeof error)));
    EXPECT(resil_group_members(late.group, NULL, 0) == 3 && has_metadata(&late, 0, "ssd 800"));
    options = options_for(&observer, 8);
    options.is_observer = true;
    EXPECT((observer.group = resil_group_from_file(&options, path, LONG, error, sizeof error)));
    AWAIT(observer.changes[RESIL_GROUP_JOINED] == 3 && b.changes[RESIL_GROUP_JOINED] == 1);

    EXPECT(resil_group_set_metadata(a.group, "ssd 12", 6));
    AWAIT(has_metadata(&observer, 0, "ssd 12") && has_metadata(&late, 0, "ssd 12"));
    resil_group_leave(late.group);
    AWAIT(a.changes[RESIL_GROUP_LEFT] == 1 && observer.changes[RESIL_GROUP_LEFT] == 1);
    resil_group_close(late.group);
    resil_group_close(b.group);
    EXPECT(resil_group_report_death(a.group, UINT64_MAX));
    AWAIT(a.changes[RESIL_GROUP_DIED] == 1 && holds(&observer, UINT64_MAX, RESIL_GROUP_IS_DEAD));
    struct resil_group_member members[2];
    EXPECT(resil_group_members(a.group, members, 2) == 3 && members[1].is_reported);
    EXPECT(resil_group_has_majority(a.group));
    resil_group_close(observer.group);
    resil_group_close(a.group);
}

static _Noreturn void be_a_member(struct resil_group_card parent, int card_pipe) {
    struct peer peer = {0};
    open_peer(options_for(&peer, 2));
    EXPECT(resil_group_start(peer.group, &parent, 1));
    EXPECT(write(card_pipe, &peer.card, sizeof peer.card) == sizeof peer.card);
    sleep(4 * LONG);
    _exit(1);
}

static void frozen_process(void) {
    struct peer a = {0};
    struct resil_group_options options = options_for(&a, 1);
    options.suspicion = 0;
    open_peer(options);
    int ends[2];
    EXPECT(pipe(ends) == 0);
    pid_t child = fork();
    EXPECT(child >= 0);
    if (child == 0)
        be_a_member(a.card, ends[1]);
    close(ends[1]);
    struct resil_group_card card;
    EXPECT(read(ends[0], &card, sizeof card) == sizeof card);
    close(ends[0]);
    EXPECT(resil_group_start(a.group, &card, 1));

    EXPECT(kill(child, SIGSTOP) == 0 && waitpid(child, NULL, WUNTRACED) == child);
    AWAIT(holds(&a, 2, RESIL_GROUP_IS_DEAD));
    EXPECT(!resil_group_ping(a.group, 2, 0.05) && errno == ETIMEDOUT);
    EXPECT(!resil_group_knock(a.group, 2, 0.05) && errno == ETIMEDOUT);
    EXPECT(kill(child, SIGCONT) == 0);
    AWAIT(holds(&a, 2, RESIL_GROUP_IS_ALIVE));
    EXPECT(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
    EXPECT(!resil_group_knock(a.group, 2, LONG) && errno == ECONNREFUSED);
    resil_group_close(a.group);
}

static int connect_to(const struct resil_group_card *card, int type) {
    struct endpoint to =
        address_endpoint(card->address, type == SOCK_DGRAM ? card->udp_port : card->tcp_port);
    int fd = socket(to.any.sa_family, type, 0);
    EXPECT(fd >= 0 && connect(fd, &to.any, to.size) == 0);
    return fd;
}

// The datagrams for one member go to a socket that nobody reads.
static void blocked_udp(void) {
    struct peer a = {0}, b = {0};
    struct resil_group_options options = options_for(&a, 1);
    options.suspicion = 0;
    open_peer(options);
    open_peer(options_for(&b, 2));
    struct resil_group_card card = b.card;
    card.udp_port = 0;
    int sink = address_bind(card.address, &card.udp_port, SOCK_DGRAM);
    EXPECT(sink >= 0 && resil_group_start(a.group, &card, 1) &&
           resil_group_start(b.group, NULL, 0));
    AWAIT(a.changes[RESIL_GROUP_DIED] == 1);
    EXPECT(!resil_group_ping(a.group, 2, 0.05));

    // Callers that never finish their knock keep nobody out.
    int loiterers[40];
    for (int i = 0; i < 40; i++)
        EXPECT(write(loiterers[i] = connect_to(&b.card, SOCK_STREAM), "x", 1) == 1);
    EXPECT(resil_group_knock(a.group, 2, LONG));
    for (int i = 0; i < 40; i++)
        close(loiterers[i]);
    resil_group_close(a.group);
    resil_group_close(b.group);
    close(sink);
}

static void strangers(void) {
    struct peer a = {0}, b = {0};
    open_peer(options_for(&a, 1));
    EXPECT(resil_group_start(a.group, NULL, 0));
    int fd = connect_to(&a.card, SOCK_DGRAM);
    unsigned char bytes[2000] = {0};
    static const size_t sizes[] = {0, 1, SEAL_SIZE, 200, sizeof bytes};
    for (int i = 0; i < 5; i++)
        EXPECT(send(fd, bytes, sizes[i], 0) == (ssize_t)sizes[i]);
    struct keys keys;
    seal_derive(&keys, key);
    seal_make(&keys, PURPOSE_DATAGRAM, bytes, 100, bytes + 100);
    EXPECT(send(fd, bytes, 100 + SEAL_SIZE, 0) > 0);
    close(fd);
    AWAIT(resil_group_counters(a.group).malformed == 1);
    AWAIT(resil_group_counters(a.group).unauthenticated == 5);

    struct resil_group_options options = options_for(&b, 2);
    options.key = bytes;
    open_peer(options);
    EXPECT(!resil_group_join(b.group, &a.card, 1, 0.05) && errno == ETIMEDOUT);
    EXPECT(strstr(resil_group_error(b.group), "the same key"));
    AWAIT(resil_group_counters(a.group).unauthenticated > 5);
    resil_group_close(b.group);
    open_peer(options);
    EXPECT(resil_group_start(b.group, &a.card, 1));
    EXPECT(!resil_group_knock(b.group, 1, LONG) && errno == EBADMSG);
    struct resil_group_counters counters = resil_group_counters(a.group);
    EXPECT(counters.sent == 0 && counters.received == 0 && a.changes[RESIL_GROUP_JOINED] == 0);
    resil_group_close(a.group);
    resil_group_close(b.group);
}

static void closing_from_the_callback(void) {
    struct peer a = {.closes_itself = true}, b = {0};
    open_peer(options_for(&a, 1));
    open_peer(options_for(&b, 2));
    EXPECT(resil_group_start(a.group, NULL, 0) && resil_group_start(b.group, &a.card, 1));
    AWAIT(a.changes[RESIL_GROUP_JOINED] == 1);
    resil_group_close(b.group);
}

static void expect_refusal(struct resil_group_options options, const char *message) {
    EXPECT(!resil_group_open(&options, NULL, 0));
    EXPECT(!resil_group_open(&options, error, sizeof error) && strstr(error, message));
}

static void mistakes(void) {
    typedef struct resil_group_options options;
    expect_refusal((options){.address = address}, "no key");
    expect_refusal((options){.key = key, .address = "localhost"}, "not a numeric");
    expect_refusal((options){.key = key, .address = "0.0.0.0"}, "no single host");
    expect_refusal((options){.key = key, .address = "fe80::1"}, "link-local");
    expect_refusal((options){.key = key, .address = address, .period = NAN}, "period");
    expect_refusal((options){.key = key, .address = address, .suspicion = -1}, "suspicion");
    expect_refusal((options){.key = key, .address = address, .metadata_size = 257}, "to 256");

    struct peer a = {0};
    open_peer(options_for(&a, 1));
    expect_refusal((options){.key = key, .address = address, .port = a.card.udp_port},
                   "choose another port");
    EXPECT(resil_group_members(a.group, NULL, 0) == 0 && !resil_group_ping(a.group, 1, LONG));
    EXPECT(!resil_group_set_metadata(a.group, error, RESIL_GROUP_METADATA_LIMIT + 1));
    EXPECT(!resil_group_follow_pmix(a.group, 0, error, sizeof error) && strstr(error, "no PMIx"));
    struct resil_group_card twin = a.card;
    twin.tcp_port = twin.tcp_port == 1 ? 2 : 1;
    EXPECT(!resil_group_start(a.group, &twin, 1));
    EXPECT(strstr(resil_group_error(a.group), "two members have the id 1"));
    resil_group_close(a.group);
}

int main(int argc, char **argv) {
    EXPECT(argc == 3 && resil_group_make_key(key));
    address = argv[1];
    int descriptors = count_descriptors(false);
    frozen_process();
    life_of_a_group(argv[2]);
    blocked_udp();
    strangers();
    closing_from_the_callback();
    mistakes();
    AWAIT(count_descriptors(false) == descriptors);
    return 0;
}
