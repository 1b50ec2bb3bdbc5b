// A one-sided access as bytes, and its effect at the target.
#ifndef RESIL_MPI_RMA_OPERATIONS_H
#define RESIL_MPI_RMA_OPERATIONS_H

#include "mpi/windows.h"

// Format 1 has padding in its place.
enum { RMA_PLAIN = 0x706c };

struct rma_operation {
    MPI_Aint displacement;
    int count;
    MPI_Fint op;       // MPI_REPLACE for a put, MPI_NO_OP for a get
    bool wants_answer; // what the window held before
    bool compares;     // the data is the new value and then the expected one
    uint16_t manner;   // RMA_PLAIN for a put or a get, which need not be atomic
};

// Appends the operation, the recipe of the target's type, and the packed data.
void rma_operations_write(struct buffer *bytes, struct rma_operation operation, MPI_Datatype type,
                          struct reader data);

// Appends the answers.
void rma_operations_carry_out(const struct window *window, struct reader operations,
                              struct buffer *answers);

// At the origin: writes the answer at `position` to the access's result, and moves on.
void rma_operations_take_answer(const struct access *access, const struct buffer *answers,
                                int *position);

// The next operation as a call, with memory of its own.
struct rma_call rma_operations_unpack(struct reader *operations, int target);
// Once that call is complete: appends its answer, and frees its memory.
void rma_operations_conclude(const struct rma_call *rma_call, struct buffer *answers);

// Receives a batch or an answer that a probe has matched. Returns MPI's error.
int rma_operations_receive(MPI_Message *message, const MPI_Status *status, struct buffer *bytes);

#endif
