#include "mpi/persistent.h"

#include "mpi/datatypes.h"
#include "mpi/derive.h"
#include "mpi/requests.h"

// A `struct collective`, laid out for the saved heap.
struct persistent {
    struct side *out;
    struct side *in;
    const int *shares;
    MPI_Op op;
    int maker;
    int root;
    bool reduces, has_one_size, leaves_gaps, comes_from_root;
};

static int listed_types(const struct side *side) {
    return side->given.types && side->times ? side->given.count : 0;
}

// The program may free its types as soon as it has the request.
static struct side *keep_side(struct side side) {
    struct side *kept = HEAP_NEW(struct side, FIRST_NUMBER(given.type, given.count), 0);
    *kept = side;
    datatype_hold(side.given.type);
    if (!side.given.types)
        return kept;
    size_t size = (size_t)listed_types(&side) * sizeof(MPI_Datatype);
    MPI_Datatype *types =
        heap_allocate_for_runtime(HEAP_RUNTIME_ZONE, size + 1, HANDLES_ARE_POINTERS ? size : 0);
    for (int i = 0; i < listed_types(&side); i++)
        types[i] = datatype_hold(side.given.types[i]);
    kept->given.types = types;
    return kept;
}

static void release_side(struct side *side) {
    datatype_release(side->given.type);
    for (int i = 0; i < listed_types(side); i++)
        datatype_release(side->given.types[i]);
    if (side->given.types)
        heap_free((void *)side->given.types);
    heap_free(side);
}

int persistent_open(const char *name, const struct comm *parent, const struct collective *call,
                    MPI_Request *made) {
    struct comm *own = derive_private(name, parent);
    *made = MPI_REQUEST_NULL;
    if (!own)
        return MPI_SUCCESS;
    struct request *request =
        request_open(name, REQUEST_OTHER, own, collective_written(call), true);
    comm_release(own);
    request->persistent = HEAP_NEW(struct persistent, FIRST_NUMBER(op, maker), 0);
    *request->persistent = (struct persistent){.out = keep_side(call->out),
                                               .in = keep_side(call->in),
                                               .shares = call->shares,
                                               .op = datatypes_copy_op(call->op),
                                               .maker = collective_number(call->make),
                                               .root = call->root,
                                               .reduces = call->reduces,
                                               .has_one_size = call->has_one_size,
                                               .leaves_gaps = call->leaves_gaps,
                                               .comes_from_root = call->comes_from_root};
    request->data.types = request->data.types ? request->persistent->in->given.types : NULL;
    return request_hand_out(MPI_SUCCESS, request, made);
}

int persistent_start(struct request *request) {
    const struct persistent *kept = request->persistent;
    return collective_start(request, (struct collective){.make = collective_numbered(kept->maker),
                                                         .out = *kept->out,
                                                         .in = *kept->in,
                                                         .shares = kept->shares,
                                                         .op = kept->op,
                                                         .root = kept->root,
                                                         .reduces = kept->reduces,
                                                         .has_one_size = kept->has_one_size,
                                                         .leaves_gaps = kept->leaves_gaps,
                                                         .comes_from_root = kept->comes_from_root});
}

void persistent_release(struct request *request) {
    struct persistent *kept = request->persistent;
    release_side(kept->out);
    release_side(kept->in);
    if (handle_is_own(kept->op))
        MPI_Op_free(&kept->op);
    heap_free(kept);
}
