// How the layers above take part in the planning of checkpoints, and in each checkpoint.
#ifndef RESIL_CHECKPOINT_PARTICIPANT_H
#define RESIL_CHECKPOINT_PARTICIPANT_H

#include "checkpoint/rounds.h"
#include "resil_abi.h"

// What a planning round has led to.
struct outlook {
    bool is_due;       // a checkpoint, now
    double seconds;    // until the next round, at most
    double iterations; // the same
};

// Any operation may be null. All ranks must decide alike, so they go by the tally of all. Those
// that return bool give false if a repair is due.
struct participant {
    // At each head where the schedule has work.
    void (*note_site)(const struct resil_site *site);
    // Adds to this rank's part of a planning round, which will be read at iteration `next`.
    void (*forecast)(struct tally *own, uint64_t next);
    void (*conclude)(const struct round *round, struct outlook *outlook);

    // Adds to this rank's vote on a checkpoint.
    void (*vote)(struct tally *own);
    // The vote has passed. It may change what kind of checkpoint is wanted.
    bool (*prepare)(struct tally *all);
    // Waits until it no longer reads the caches, which are about to change.
    void (*release_caches)(void);
    // The checkpoint stands, and the state is still that of its image.
    void (*commit)(const struct tally *all);
    // Then, what the checkpoint was taken for.
    bool (*follow_up)(const struct tally *all);
    // After each attempt, and after a resume.
    void (*note_cost)(double seconds);
};

// They are called in this order, up to a null. entry/ sets it.
extern const struct participant *const *participants;

#define EACH_PARTICIPANT(participant, operation)                                                   \
    for (const struct participant *const *each = participants, *(participant);                     \
         ((participant) = *each); each++)                                                          \
        if ((participant)->operation)

#define TELL_PARTICIPANTS(operation, ...)                                                          \
    EACH_PARTICIPANT(participant, operation)                                                       \
    participant->operation(__VA_ARGS__)

#endif
