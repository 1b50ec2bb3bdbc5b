// Cartesian topologies. ULFM does not cover MPI's own, so they are computed here; ranks keep their
// order, as in Open MPI.
#include "base/report.h"
#include "mpi/call.h"
#include "mpi/derive.h"

static const struct comm *grid_comm(MPI_Comm handle, const char *call) {
    const struct comm *comm = comm_of(handle, call);
    if (!comm->grid.exists)
        call_check(MPI_ERR_TOPOLOGY, NULL, call);
    return comm;
}

static void coordinates_of(const struct grid *grid, int rank, int coordinates[DIMENSION_LIMIT]) {
    for (int d = grid->dimensions; d-- > 0; rank /= grid->sizes[d])
        coordinates[d] = rank % grid->sizes[d];
}

// MPI_PROC_NULL beyond an edge that does not wrap.
static int rank_at(const struct grid *grid, const int *coordinates) {
    int rank = 0;
    for (int d = 0; d < grid->dimensions; d++) {
        int size = grid->sizes[d], wrapped = (coordinates[d] % size + size) % size;
        if (wrapped != coordinates[d] && !grid->periodic[d])
            return MPI_PROC_NULL;
        rank = rank * size + wrapped;
    }
    return rank;
}

static int make_grid(const char *call, struct comm *parent, int colour, const struct grid *grid,
                     MPI_Comm *made) {
    struct comm *comm = derive_by_split(call, parent, colour, parent->rank);
    if (comm)
        comm->grid = *grid;
    *made = comm_handle(comm);
    return MPI_SUCCESS;
}

int MPI_Cart_create(MPI_Comm handle, int dimensions, const int sizes[], const int periodic[],
                    int reorder, MPI_Comm *made) {
    (void)reorder;
    struct comm *parent = comm_of(handle, __func__);
    if (dimensions > DIMENSION_LIMIT)
        report_fatal("MPI_Cart_create: Resil's limit is %d dimensions", DIMENSION_LIMIT);
    struct grid grid = {.exists = true, .dimensions = dimensions};
    long points = 1;
    for (int d = 0; d < dimensions; d++) {
        grid.sizes[d] = sizes[d];
        grid.periodic[d] = periodic[d] != 0;
        points *= sizes[d];
        if (points < 1 || points > parent->size)
            return call_check(MPI_ERR_DIMS, parent, __func__);
    }
    return make_grid(__func__, parent, parent->rank < points ? 0 : MPI_UNDEFINED, &grid, made);
}

int MPI_Cart_sub(MPI_Comm handle, const int remains[], MPI_Comm *made) {
    const struct comm *parent = grid_comm(handle, __func__);
    int coordinates[DIMENSION_LIMIT], colour = 0;
    coordinates_of(&parent->grid, parent->rank, coordinates);
    struct grid grid = {.exists = true};
    for (int d = 0; d < parent->grid.dimensions; d++) {
        if (!remains[d]) {
            colour = colour * parent->grid.sizes[d] + coordinates[d];
            continue;
        }
        grid.sizes[grid.dimensions] = parent->grid.sizes[d];
        grid.periodic[grid.dimensions++] = parent->grid.periodic[d];
    }
    return make_grid(__func__, comm_of(handle, __func__), colour, &grid, made);
}

int MPI_Cart_coords(MPI_Comm handle, int rank, int room, int out[]) {
    const struct comm *comm = grid_comm(handle, __func__);
    if (rank < 0 || rank >= comm->size)
        return call_check(MPI_ERR_RANK, comm, __func__);
    int coordinates[DIMENSION_LIMIT];
    coordinates_of(&comm->grid, rank, coordinates);
    for (int d = 0; d < room && d < comm->grid.dimensions; d++)
        out[d] = coordinates[d];
    return MPI_SUCCESS;
}

int MPI_Cart_rank(MPI_Comm handle, const int coordinates[], int *rank) {
    const struct comm *comm = grid_comm(handle, __func__);
    *rank = rank_at(&comm->grid, coordinates);
    return call_check(*rank == MPI_PROC_NULL ? MPI_ERR_ARG : MPI_SUCCESS, comm, __func__);
}

int MPI_Cart_shift(MPI_Comm handle, int direction, int distance, int *from, int *to) {
    const struct comm *comm = grid_comm(handle, __func__);
    if (direction < 0 || direction >= comm->grid.dimensions)
        return call_check(MPI_ERR_DIMS, comm, __func__);
    int coordinates[DIMENSION_LIMIT];
    coordinates_of(&comm->grid, comm->rank, coordinates);
    coordinates[direction] += distance;
    *to = rank_at(&comm->grid, coordinates);
    coordinates[direction] -= 2 * distance;
    *from = rank_at(&comm->grid, coordinates);
    return MPI_SUCCESS;
}

int MPI_Cart_get(MPI_Comm handle, int room, int sizes[], int periodic[], int coordinates[]) {
    const struct comm *comm = grid_comm(handle, __func__);
    for (int d = 0; d < room && d < comm->grid.dimensions; d++) {
        sizes[d] = comm->grid.sizes[d];
        periodic[d] = comm->grid.periodic[d];
    }
    return MPI_Cart_coords(handle, comm->rank, room, coordinates);
}

int MPI_Cartdim_get(MPI_Comm handle, int *dimensions) {
    *dimensions = grid_comm(handle, __func__)->grid.dimensions;
    return MPI_SUCCESS;
}

int MPI_Topo_test(MPI_Comm handle, int *kind) {
    *kind = comm_of(handle, __func__)->grid.exists ? MPI_CART : MPI_UNDEFINED;
    return MPI_SUCCESS;
}
