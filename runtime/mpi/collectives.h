// A collective call as data, so that it can be logged and made again.
#ifndef RESIL_MPI_COLLECTIVES_H
#define RESIL_MPI_COLLECTIVES_H

#include "mpi/payload.h"

// The arguments that describe one buffer. The call uses `times` as much; with 0, it ignores them.
struct side {
    struct output given;
    int times;
};

// `request` is null for the blocking form.
typedef int collective_maker(const struct collective *call, MPI_Comm real, MPI_Request *request);

struct collective {
    collective_maker *make;
    struct side out;
    struct side in;
    const int *shares; // of MPI_Reduce_scatter
    MPI_Op op;
    int root;
    bool reduces;
    bool has_one_size;    // what any member reads or writes is as large, or empty
    bool leaves_gaps;     // the blocks of neighbours that do not exist stay as they were
    bool comes_from_root; // alone; other results may depend on every rank
};

// Activates the request. Returns MPI's error.
int collective_start(struct request *request, struct collective call);

// A number that means the same to every release.
int collective_number(collective_maker *make);
collective_maker *collective_numbered(int number);

static inline struct output side_used(struct side side) {
    if (!side.given.counts)
        side.given.count *= side.times;
    return side.times ? side.given : (struct output){0};
}

static inline bool collective_is_in_place(const struct collective *call) {
    return call->out.given.buffer == MPI_IN_PLACE;
}

static inline struct output collective_written(const struct collective *call) {
    return side_used(call->in);
}

static inline struct output collective_read(const struct collective *call) {
    if (!collective_is_in_place(call))
        return side_used(call->out);
    struct output read = side_used(call->reduces ? call->out : call->in);
    read.buffer = call->in.given.buffer;
    return read;
}

struct collective_sizes {
    size_t read;
    size_t written;
};

static inline struct collective_sizes collective_measure(const struct collective *call) {
    return (struct collective_sizes){payload_size(collective_read(call)),
                                     payload_size(collective_written(call))};
}

#endif
