// The program's requests. They live in the saved heap, so a checkpoint holds them: by then each is
// done, or is a receive that no message has matched, which a restore posts again.
#ifndef RESIL_MPI_REQUESTS_H
#define RESIL_MPI_REQUESTS_H

#include "mpi/call.h"

typedef int starting_send(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

enum request_kind { REQUEST_SEND, REQUEST_RECEIVE, REQUEST_OTHER };

enum request_state {
    REQUEST_INACTIVE,
    REQUEST_ACTIVE,
    REQUEST_DONE, // the real request is over, and the program has yet to hear of it
};

struct request {
    // The requests that have been started and not completed, oldest first.
    struct request *next;
    struct request *previous;
    const char *call;
    struct comm *comm;
    union {
        starting_send *send;
        struct persistent *persistent;   // of a persistent collective
        struct generalized *generalized; // of a receive that stands for a generalized request
        struct partitioned *partitioned; // of a persistent one that stands for a partitioned one
    };
    struct output data; // what it sends, or what it writes

    enum request_kind kind;
    enum request_state state;
    bool is_persistent;
    bool is_freed;     // by the program, before its end
    bool makes_comm;   // for MPI_Comm_idup: the real one appears in memory[0]
    bool is_unmatched; // a receive that stands for a synchronous send
    int peer;
    int tag;
    MPI_Status status; // once it is done

    // These mean nothing to another process, or while it is inactive.
    MPI_Request real;
    void *memory[2];   // freed when the real request is over
    uint32_t logged;   // its operation in the message log, or 0
    uint32_t wildcard; // its number among the receives from any source, or 0
};

// Messages that this rank has sent, less those that it has taken out of the network.
extern uint64_t requests_message_balance;
// Set once the program has tried that.
extern bool requests_may_cancel_sends;

void requests_start(void);

// Makes an inactive request, which holds the communicator and the datatype.
struct request *request_open(const char *call, enum request_kind kind, struct comm *comm,
                             struct output data, bool is_persistent);
void request_close(struct request *request);

// Puts it among the started ones. The caller makes the real request, if the process is live.
void request_activate(struct request *request);
// Notes that the real request is over. Its error is in `status`, if it has one.
void request_set_done(struct request *request, const MPI_Status *status);
// The same for a send that MPI need not be given.
void request_set_sent(struct request *request);
// Waits until it is done, outside the set-up log.
void request_wait(struct request *request);
void request_deactivate(struct request *request);
struct request *requests_first(void);

// Gives the program the request, unless `error` shows that the real call failed; then as
// call_check.
int request_hand_out(int error, struct request *request, MPI_Request *handle);

// A request for a call that has done its work at once.
int request_hand_out_done(const char *call, struct comm *comm, const MPI_Status *status,
                          MPI_Request *handle);

static inline struct generalized *request_generalized(const struct request *request) {
    return request && request->kind == REQUEST_RECEIVE && !request->is_persistent
               ? request->generalized
               : NULL;
}

static inline struct partitioned *request_partitioned(const struct request *request) {
    return request && request->kind == REQUEST_RECEIVE && request->is_persistent
               ? request->partitioned
               : NULL;
}

// Frees a block of the saved heap together with the request.
void request_keep(const struct request *request, void *block);

// Makes an active request done if its real one is over. Returns false if a process has died.
bool request_test(struct request *request);

// Closes the freed requests that have ended.
void requests_collect_freed(void);

// Null for MPI_REQUEST_NULL.
struct request *request_of(MPI_Request handle, const char *call);

// Looks after a real request that no one will wait for, and frees `memory` when it is over.
void requests_abandon(MPI_Request real, void *memory);

// After the communicators are revoked: waits until no request can write to memory any more. For
// local recovery, the receives that have their message are then done, and the rest stay active.
void requests_drain(void);

// The same with no failure, ahead of a restore.
void requests_withdraw_real(void);

// After a restore, which has brought back another process's real requests.
void requests_forget_real(void);

#endif
