/* Group membership by SWIM: who is in a group of processes, and who has died. Link with
 * -lresil-group, which needs neither MPI nor the rest of Resil. docs/group.md is the manual.
 *
 * Any thread may call any function, and so may the callback unless it is said otherwise. A function
 * that takes `error` writes the cause and the cure there when it fails; `error` may be null. */
#ifndef RESIL_GROUP_H
#define RESIL_GROUP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

enum {
    RESIL_GROUP_KEY_SIZE = 32,
    RESIL_GROUP_METADATA_LIMIT = 256,
    RESIL_GROUP_MEMBER_LIMIT = 1 << 20, /* ids ever seen, the dead and departed included */
    RESIL_GROUP_ERROR_SIZE = 512        /* room for any message with a path of ordinary length */
};

struct resil_group;

/* How to reach a member. Plain data: send it as bytes between hosts of one byte order. */
struct resil_group_card {
    uint64_t id;
    uint8_t address[16]; /* IPv6, or IPv4 as ::ffff:a.b.c.d */
    uint16_t udp_port;
    uint16_t tcp_port;
    uint32_t reserved; /* zero */
};

enum resil_group_state {
    RESIL_GROUP_IS_ALIVE,
    RESIL_GROUP_IS_SUSPECT,
    RESIL_GROUP_IS_DEAD,
    RESIL_GROUP_HAS_LEFT
};

struct resil_group_member {
    struct resil_group_card card;
    enum resil_group_state state;
    bool is_reported; /* dead by resil_group_report_death, on any member, and not by its silence */
    uint32_t incarnation;
    size_t metadata_size;
    unsigned char metadata[RESIL_GROUP_METADATA_LIMIT];
};

enum resil_group_change {
    RESIL_GROUP_JOINED, /* a new member, or one that had left; not those given to start */
    RESIL_GROUP_SUSPECTED,
    RESIL_GROUP_ALIVE_AGAIN, /* it was suspected or held dead */
    RESIL_GROUP_DIED,        /* comes a second time if a death by silence is then reported */
    RESIL_GROUP_LEFT,
    RESIL_GROUP_METADATA,
    RESIL_GROUP_HELD_DEAD /* the one change about this member: another held it dead */
};

/* Runs on the group's thread, with no lock held. The member answers nobody until it returns. */
typedef void resil_group_callback(struct resil_group *group, enum resil_group_change change,
                                  const struct resil_group_member *member, void *argument);

/* Zero is the default of every field but the key. Nothing here is needed after the call. */
struct resil_group_options {
    uint64_t id;              /* any value that no other member or observer has */
    const unsigned char *key; /* RESIL_GROUP_KEY_SIZE secret bytes, the same in the whole group */
    const char *address;      /* numeric; by default the first interface that is not loopback */
    uint16_t port;            /* for UDP and TCP; by default the system chooses */
    double period;            /* seconds between probes; 1 by default */
    double suspicion; /* least seconds from suspicion to death; log2(n) + 2 periods or more */
    bool is_observer; /* follows the group, and is not seen by it */
    const void *metadata;
    size_t metadata_size;
    resil_group_callback *callback;
    void (*on_thread_start)(void *argument); /* the first thing that the group's thread calls */
    void *argument;                          /* for both */
};

struct resil_group_counters {
    uint64_t sent, sent_bytes, received; /* datagrams */
    uint64_t unauthenticated;            /* dropped: the wrong key, or altered; knocks too */
    uint64_t malformed; /* dropped: the right key, but no message of this version */
    uint64_t replayed;  /* dropped: seen before, overtaken, or meant for another */
    uint64_t probes, failed_probes;
    uint64_t stalls; /* times that this member found it had been stopped or starved */
    unsigned strain; /* Lifeguard's local health now: 0 is well, 8 the worst */
};

/* Starting */

/* Fills `key` with random bytes. False if the system has none to give. */
bool resil_group_make_key(unsigned char key[RESIL_GROUP_KEY_SIZE]);

/* Binds the sockets. Nothing is sent or answered before start or join. Null on failure. */
struct resil_group *resil_group_open(const struct resil_group_options *options, char *error,
                                     size_t error_size);
struct resil_group_card resil_group_card(const struct resil_group *group);

/* Starts the thread, with all these members alive. The own card may be among them. On failure,
 * resil_group_error says why, and the group can only be closed. */
bool resil_group_start(struct resil_group *group, const struct resil_group_card *cards,
                       size_t count);
/* In place of start: enters a running group through any of `seeds`, and waits for its list of
 * members. After ETIMEDOUT the thread goes on trying until the group is closed. */
bool resil_group_join(struct resil_group *group, const struct resil_group_card *seeds, size_t count,
                      double seconds);
const char *resil_group_error(const struct resil_group *group);

/* Opens and starts with the key and the members of a group file. A member that the file lists takes
 * its address from there. Any other joins through those listed, and waits `seconds` at most. */
struct resil_group *resil_group_from_file(const struct resil_group_options *options,
                                          const char *path, double seconds, char *error,
                                          size_t error_size);
/* Writes such a file, for its owner alone. It appears whole or not at all. */
bool resil_group_write_file(const char *path, const unsigned char key[RESIL_GROUP_KEY_SIZE],
                            const struct resil_group_card *cards, size_t count, char *error,
                            size_t error_size);

/* Opens and starts with every process of a PMIx job, all of which call it within `seconds`. Ids are
 * ranks. With no key in the options, rank 0 makes one. */
struct resil_group *resil_group_from_pmix(const struct resil_group_options *options, double seconds,
                                          char *error, size_t error_size);
/* From now on, PMIx's word that rank r of this job has died reports the death of `first_id` + r.
 * Other handlers still get the event. False if there is no PMIx; the group works without it.
 * One thread at a time may call it. Close the group before exit, as PMIx wants to be finalized. */
bool resil_group_follow_pmix(struct resil_group *group, uint64_t first_id, char *error,
                             size_t error_size);

/* Asking */

/* Returns how many members are known, this one, the dead and the departed included, and copies the
 * first `capacity` of them. */
size_t resil_group_members(struct resil_group *group, struct resil_group_member *members,
                           size_t capacity);
bool resil_group_find(struct resil_group *group, uint64_t id, struct resil_group_member *member);
struct resil_group_counters resil_group_counters(struct resil_group *group);

/* Whether over half of the members are held alive and not suspected, leaving out those that left or
 * were reported dead. Of two equal halves, the one with the lowest id has the majority. */
bool resil_group_has_majority(struct resil_group *group);

/* Whether that member's thread answers within `seconds`: a ping over UDP, a knock over TCP. Both
 * work on a member held dead, and neither counts time for which the caller was stopped. Not for the
 * callback. False sets errno: ETIMEDOUT, ENOENT for an unknown id, EDEADLK in the callback, and for
 * a knock EBADMSG if something else answers, or the socket's error, such as ECONNREFUSED. */
bool resil_group_ping(struct resil_group *group, uint64_t id, double seconds);
bool resil_group_knock(struct resil_group *group, uint64_t id, double seconds);

/* Telling */

/* False if it is over the limit, this is an observer, or memory has run out. */
bool resil_group_set_metadata(struct resil_group *group, const void *metadata, size_t size);
/* Tells the group of a death that is known otherwise. False if the id is unknown or the own, or
 * this is an observer. */
bool resil_group_report_death(struct resil_group *group, uint64_t id);

/* Ending */

/* Tells the group that this member leaves, and stops probing. It does not wait. */
void resil_group_leave(struct resil_group *group);
/* Stops the thread, once a running callback returns, and frees the group; no other call on it may
 * be under way. Without leave, the others see a death. Null is allowed. */
void resil_group_close(struct resil_group *group);

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop

#endif
