// How `resil status` and the commands that give orders talk to a running job. The record holds a
// roster and the orders. It is private, so only the job's owner can use them.
#ifndef RESIL_CONTROL_H
#define RESIL_CONTROL_H

#include <stdint.h>

#define RECORD_PREFIX ".resil-record-"
// Files of the record, followed by the order's number. A command takes a number by creating its
// claim, and then writes the order. Rank 0 takes the orders in turn, and writes the answers.
#define CLAIM_PREFIX "claim-"
#define ORDER_PREFIX "order-"
#define ANSWER_PREFIX "answer-"
// In --dir, a link to the record of the job that is using it.
#define RECORD_LINK "resil-record"

enum { HOST_NAME_SIZE = 68, REASON_SIZE = 168 };

enum health { HEALTH_GOOD, HEALTH_WARNING, HEALTH_ALARM, HEALTHS };

static inline const char *health_name(enum health health) {
    return health == HEALTH_GOOD ? "good" : health == HEALTH_WARNING ? "warning" : "alarm";
}

struct reading {
    int32_t health;
    char reason[REASON_SIZE];
};

enum roster_role {
    ROSTER_UNSEEN,
    ROSTER_RANK,
    ROSTER_SPARE,
    ROSTER_SUCCESSOR, // a spare that prepares to take `rank`
    ROSTER_RETIRED,   // its rank has moved away
    ROSTER_DEAD,
    ROSTER_ROLES
};

// One for each process, by the launcher's number.
struct roster_entry {
    int32_t role;
    int32_t rank;
    int32_t pid;
    char host[HOST_NAME_SIZE];
    int32_t is_shunned; // its host is being left
    struct reading reading;
};

enum order_kind { ORDER_CHECKPOINT = 1, ORDER_MOVE_RANK, ORDER_LEAVE_HOST, ORDER_ADD_SPARES };

struct order {
    int32_t kind;
    int32_t number; // the rank, or how many spares
    char host[HOST_NAME_SIZE];
    int32_t is_withdrawn;
};

struct answer {
    uint64_t iteration;
    uint64_t file;   // the number of the checkpoint that is being written, or 0
    int32_t moving;  // ranks that have a spare
    int32_t staying; // those that should move, and have none
    int32_t spares;  // that the job is to have
    int32_t is_given;
};

#endif
