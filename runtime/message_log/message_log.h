// What this rank has done through MPI since the last checkpoint, in order, with what it has sent.
// It lies outside the saved heap, and refers to nothing that the program can free.
#ifndef RESIL_MESSAGE_LOG_MESSAGE_LOG_H
#define RESIL_MESSAGE_LOG_MESSAGE_LOG_H

#include "base/buffer.h"
#include "mpi/comms.h"
#include "mpi/hooks.h"

// A lasting copy of a communicator's description.
struct logged_comm {
    uint64_t key; // the same on its members, and on no others
    struct comm *comm;
    bool is_from_checkpoint;
};

enum operation_kind {
    OPERATION_SEND,
    OPERATION_RECEIVE,
    OPERATION_PROBE, // that has found a message
    OPERATION_COLLECTIVE,
    OPERATION_WAIT, // for a non-blocking collective
    OPERATION_MAKE, // a communicator, from `over`
    OPERATION_FREE,
};

struct operation {
    uint8_t kind;
    bool is_done;
    bool is_synchronous; // a send
    bool is_near;        // a message within the unit of failure
    bool is_blocking;    // a collective
    bool is_brief;       // a collective whose result is in results.h
    bool is_any_tag;     // a receive or a probe
    bool must_resend;
    int peer; // a rank of the communicator; a receive has wildcards until it is done
    int tag;
    const struct logged_comm *over;
    void *data;
    uint32_t size;
    uint32_t partner; // a wait's collective
    union {
        uint64_t checksum; // of what was received
        uint64_t place;    // of a near message in the ring
    };
    struct request *request; // during a recovery, if one is active
};

// Empties the log and describes the communicators. Returns false if they do not fit the limit.
bool message_log_begin(void);
// Gives the memory back.
void message_log_release(void);

size_t message_log_size(void);
// Counts memory that is kept elsewhere.
void message_log_charge(size_t bytes);
size_t message_log_limit(void);
bool message_log_has_room(size_t bytes);
// Stays in place. Null if it does not fit the limit.
void *message_log_allocate(size_t size);
void *message_log_copy(const void *bytes, size_t size);
// What the system has taken to supply that memory. Later intervals use it again.
double message_log_seconds_growing(void);

// Operations are numbered from 1. Adding one makes pointers to the others stale.
uint32_t message_log_add(struct operation operation);
uint32_t message_log_count(void);
struct operation *message_log_at(uint32_t number);

uint64_t message_log_key_of(const struct comm *comm);
// Null if it does not fit.
struct logged_comm *message_log_add_comm(const struct comm *comm);
const struct logged_comm *message_log_comm_of(const struct comm *comm);
// The communicators of the checkpoint, linked as the saved ones are.
const struct comm *message_log_first_comm(void);

// Whether that rank of the job would go back together with this one.
bool message_log_is_near(int rank);
// A near message is kept only in case a repair finds it on its way, so later ones overwrite it.
// Gives the operation room for it, or none if it is large.
void message_log_keep_briefly(struct operation *send);
bool message_log_has_data(const struct operation *send);

// Frees a real datatype, once no logged collective can need it.
void message_log_retire_type(MPI_Datatype *real);

#endif
