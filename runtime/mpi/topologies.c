#include "mpi/topologies.h"

#include "mpi/call.h"
#include "mpi/derive.h"
#include "mpi/exchange.h"
#include "state/heap.h"

#include <string.h>

// Two lists. MPI_CART: the sizes, and which dimensions wrap. MPI_GRAPH: the index and the edges.
// MPI_DIST_GRAPH: the sources and the destinations, and then the weights of both.
struct topology {
    int kind;
    int first_count;
    int second_count;
    int is_weighted;
    int values[];
};

static const int *second_list(const struct topology *topology) {
    return topology->values + topology->first_count;
}

static int value_count(const struct topology *topology) {
    return topology->first_count + topology->second_count;
}

size_t topology_size(const struct topology *topology) {
    return sizeof *topology + 2 * (size_t)value_count(topology) * sizeof(int);
}

struct topology *topology_copy(const struct topology *topology) {
    size_t size = topology ? topology_size(topology) : 0;
    return size ? memcpy(HEAP_NEW(struct topology, kind, size - sizeof *topology), topology, size)
                : NULL;
}

static void measure(MPI_Comm real, struct topology *outline) {
    if (real != MPI_COMM_NULL)
        PMPI_Topo_test(real, &outline->kind);
    if (outline->kind == MPI_CART) {
        PMPI_Cartdim_get(real, &outline->first_count);
        outline->second_count = outline->first_count;
    } else if (outline->kind == MPI_GRAPH) {
        PMPI_Graphdims_get(real, &outline->first_count, &outline->second_count);
    } else if (outline->kind == MPI_DIST_GRAPH) {
        PMPI_Dist_graph_neighbors_count(real, &outline->first_count, &outline->second_count,
                                        &outline->is_weighted);
    }
}

struct topology *topology_describe(const char *call, MPI_Comm real) {
    struct topology outline = {.kind = MPI_UNDEFINED};
    measure(real, &outline);
    call_log_bytes(call, 0, &outline, sizeof outline);
    if (outline.kind == MPI_UNDEFINED)
        return NULL;
    size_t bytes = topology_size(&outline) - sizeof outline;
    struct topology *topology = HEAP_NEW(struct topology, kind, bytes);
    *topology = outline;
    int *first = topology->values, *second = first + outline.first_count;
    int *more = first + value_count(topology);
    if (real != MPI_COMM_NULL && outline.kind == MPI_CART)
        PMPI_Cart_get(real, outline.first_count, first, second, more);
    else if (real != MPI_COMM_NULL && outline.kind == MPI_GRAPH)
        PMPI_Graph_get(real, outline.first_count, outline.second_count, first, second);
    else if (real != MPI_COMM_NULL)
        PMPI_Dist_graph_neighbors(real, outline.first_count, first, more, outline.second_count,
                                  second, more + outline.first_count);
    call_log_bytes(call, 0, first, bytes);
    return topology;
}

int topology_realize(const struct topology *topology, MPI_Comm plain, MPI_Comm *made) {
    const int *first = topology->values, *second = second_list(topology);
    const int *weights = first + value_count(topology);
    if (topology->kind == MPI_CART)
        return PMPI_Cart_create(plain, topology->first_count, first, second, false, made);
    if (topology->kind == MPI_GRAPH)
        return PMPI_Graph_create(plain, topology->first_count, first, second, false, made);
    return PMPI_Dist_graph_create_adjacent(
        plain, topology->first_count, first, topology->is_weighted ? weights : MPI_UNWEIGHTED,
        topology->second_count, second,
        topology->is_weighted ? weights + topology->first_count : MPI_UNWEIGHTED, MPI_INFO_NULL,
        false, made);
}

static const struct topology *topology_find(const struct comm *comm, int kind) {
    return comm && comm->topology && comm->topology->kind == kind ? comm->topology : NULL;
}

#define TOPOLOGY_OR_RAISE(handle, kind)                                                            \
    OR_RAISE(topology_find(comm_find(handle, __func__), kind),                                     \
             comm_find(handle, __func__) ? MPI_ERR_TOPOLOGY : MPI_ERR_COMM,                        \
             comm_find(handle, __func__), __func__)

static void copy_out(int *out, int room, const int *values, int count) {
    for (int i = 0; i < room && i < count; i++)
        out[i] = values[i];
}

int MPI_Topo_test(MPI_Comm handle, int *kind) {
    const struct topology *topology = COMM_OR_RAISE(handle, __func__)->topology;
    *kind = topology ? topology->kind : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make a definition
#define CONSTRUCTOR(name, parameters, arguments)                                                   \
    int MPI_##name(MPI_Comm handle, UNWRAP parameters, MPI_Comm *made) {                           \
        IN_RUNTIME;                                                                                \
        const struct comm *parent = COMM_OR_RAISE(handle, __func__);                               \
        return DERIVE(name, parent, made, UNWRAP arguments);                                       \
    }
// NOLINTEND(bugprone-macro-parentheses)

#define NO_REORDER ((void)reorder, false)
#define NO_HINTS ((void)info, MPI_INFO_NULL)

CONSTRUCTOR(Cart_create, (int dimensions, const int sizes[], const int wraps[], int reorder),
            (dimensions, sizes, wraps, NO_REORDER))
CONSTRUCTOR(Cart_sub, (const int remains[]), (remains))
CONSTRUCTOR(Graph_create, (int nodes, const int index[], const int edges[], int reorder),
            (nodes, index, edges, NO_REORDER))
CONSTRUCTOR(Dist_graph_create_adjacent,
            (int in_count, const int sources[], const int in_weights[], int out_count,
             const int destinations[], const int out_weights[], MPI_Info info, int reorder),
            (in_count, sources, in_weights, out_count, destinations, out_weights, NO_HINTS,
             NO_REORDER))

// One end of an edge, as the rank at the other end learns of it.
struct edge {
    int is_incoming;
    int peer;
    int weight;
};

// Gives `in` the edges of this rank. Returns false for a bad rank.
static bool distribute(const struct comm *comm, int count, const int nodes[], const int degrees[],
                       const int targets[], const int weights[], struct exchange *in) {
    SCOPED_EXCHANGE(out);
    exchange_empty(&out, comm->size);
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0, at = 0; i < count; i++)
            for (int end = at + degrees[i]; at < end; at++) {
                int ends[] = {nodes[i], targets[at]};
                for (int side = 0; side < 2; side++) {
                    struct edge edge = {side, ends[!side], weights ? weights[at] : 1};
                    if (ends[side] < 0 || ends[side] >= comm->size)
                        return false;
                    if (pass)
                        exchange_fill(&out, ends[side], &edge, sizeof edge);
                    else
                        exchange_grow(&out, ends[side], sizeof edge);
                }
            }
        exchange_lay_out(&out, comm->size);
    }
    exchange_run(comm, &out, in);
    return true;
}

// Open MPI's call sends messages on the new communicator, which no other rank could revoke.
int MPI_Dist_graph_create(MPI_Comm handle, int count, const int nodes[], const int degrees[],
                          const int targets[], const int weights[], MPI_Info info, int reorder,
                          MPI_Comm *made) {
    IN_RUNTIME;
    SCOPED_EXCHANGE(edges);
    SCOPED_BUFFER(lists);
    bool is_weighted = weights != MPI_UNWEIGHTED;
    const struct comm *comm = COMM_OR_RAISE(handle, __func__);
    if (!distribute(comm, count, nodes, degrees, targets, is_weighted ? weights : NULL, &edges))
        return call_raise(MPI_ERR_RANK, comm, __func__);
    size_t room = BUFFER_COUNT(&edges.bytes, struct edge) + 1;
    int *in = buffer_extend(&lists, 4 * room * sizeof *in), *out = in + 2 * room, counts[2] = {0};
    BUFFER_EACH(&edges.bytes, const struct edge, edge) {
        int *peer = (edge->is_incoming ? in : out) + counts[edge->is_incoming]++;
        peer[0] = edge->peer;
        peer[room] = edge->weight;
    }
    return MPI_Dist_graph_create_adjacent(handle, counts[1], in, is_weighted ? in + room : weights,
                                          counts[0], out, is_weighted ? out + room : weights, info,
                                          reorder, made);
}

int MPI_Cartdim_get(MPI_Comm handle, int *dimensions) {
    *dimensions = TOPOLOGY_OR_RAISE(handle, MPI_CART)->first_count;
    return MPI_SUCCESS;
}

// How far apart the ranks of neighbours in a dimension are.
static int stride_of(const struct topology *grid, int dimension) {
    int stride = 1;
    for (int later = dimension + 1; later < grid->first_count; later++)
        stride *= grid->values[later];
    return stride;
}

static int coordinate_of(const struct topology *grid, int rank, int dimension) {
    return rank / stride_of(grid, dimension) % grid->values[dimension];
}

// Gives MPI_PROC_NULL beyond an edge that does not wrap.
static int moved(const struct topology *grid, int rank, int dimension, int distance) {
    int size = grid->values[dimension], from = coordinate_of(grid, rank, dimension);
    int to = ((from + distance) % size + size) % size;
    if (to != from + distance && !second_list(grid)[dimension])
        return MPI_PROC_NULL;
    return rank + (to - from) * stride_of(grid, dimension);
}

int MPI_Cart_coords(MPI_Comm handle, int rank, int room, int coordinates[]) {
    const struct topology *grid = TOPOLOGY_OR_RAISE(handle, MPI_CART);
    const struct comm *comm = COMM_OR_RAISE(handle, __func__);
    if (rank < 0 || rank >= comm->size)
        return call_check(MPI_ERR_RANK, comm, __func__);
    for (int d = 0; d < room && d < grid->first_count; d++)
        coordinates[d] = coordinate_of(grid, rank, d);
    return MPI_SUCCESS;
}

int MPI_Cart_rank(MPI_Comm handle, const int coordinates[], int *rank) {
    const struct topology *grid = TOPOLOGY_OR_RAISE(handle, MPI_CART);
    *rank = 0;
    for (int d = 0; *rank != MPI_PROC_NULL && d < grid->first_count; d++)
        *rank = moved(grid, *rank, d, coordinates[d]);
    return call_check(*rank == MPI_PROC_NULL ? MPI_ERR_ARG : MPI_SUCCESS,
                      COMM_OR_RAISE(handle, __func__), __func__);
}

int MPI_Cart_shift(MPI_Comm handle, int dimension, int distance, int *from, int *to) {
    const struct topology *grid = TOPOLOGY_OR_RAISE(handle, MPI_CART);
    const struct comm *comm = COMM_OR_RAISE(handle, __func__);
    if (dimension < 0 || dimension >= grid->first_count)
        return call_check(MPI_ERR_DIMS, comm, __func__);
    *from = moved(grid, comm->rank, dimension, -distance);
    *to = moved(grid, comm->rank, dimension, distance);
    return MPI_SUCCESS;
}

int MPI_Cart_get(MPI_Comm handle, int room, int sizes[], int wraps[], int coordinates[]) {
    const struct topology *grid = TOPOLOGY_OR_RAISE(handle, MPI_CART);
    copy_out(sizes, room, grid->values, grid->first_count);
    copy_out(wraps, room, second_list(grid), grid->first_count);
    return MPI_Cart_coords(handle, COMM_OR_RAISE(handle, __func__)->rank, room, coordinates);
}

int MPI_Graphdims_get(MPI_Comm handle, int *nodes, int *edges) {
    const struct topology *graph = TOPOLOGY_OR_RAISE(handle, MPI_GRAPH);
    *nodes = graph->first_count;
    *edges = graph->second_count;
    return MPI_SUCCESS;
}

int MPI_Graph_get(MPI_Comm handle, int index_room, int edge_room, int index[], int edges[]) {
    const struct topology *graph = TOPOLOGY_OR_RAISE(handle, MPI_GRAPH);
    copy_out(index, index_room, graph->values, graph->first_count);
    copy_out(edges, edge_room, second_list(graph), graph->second_count);
    return MPI_SUCCESS;
}

static int degree_of(const struct topology *graph, int rank) {
    return graph->values[rank] - (rank ? graph->values[rank - 1] : 0);
}

int MPI_Graph_neighbors_count(MPI_Comm handle, int rank, int *count) {
    const struct topology *graph = TOPOLOGY_OR_RAISE(handle, MPI_GRAPH);
    if (rank < 0 || rank >= graph->first_count)
        return call_raise(MPI_ERR_RANK, comm_of(handle, __func__), __func__);
    *count = degree_of(graph, rank);
    return MPI_SUCCESS;
}

int MPI_Graph_neighbors(MPI_Comm handle, int rank, int room, int neighbours[]) {
    const struct topology *graph = TOPOLOGY_OR_RAISE(handle, MPI_GRAPH);
    int degree = 0, error = MPI_Graph_neighbors_count(handle, rank, &degree);
    if (!error)
        copy_out(neighbours, room, second_list(graph) + graph->values[rank] - degree, degree);
    return error;
}

// Ranks are never reordered.
static int map_to_nodes(const char *call, MPI_Comm handle, long nodes, int *rank) {
    const struct comm *comm = COMM_OR_RAISE(handle, call);
    if (nodes < 0 || nodes > comm->size)
        return call_raise(MPI_ERR_DIMS, comm, call);
    *rank = comm->rank < nodes ? comm->rank : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int MPI_Cart_map(MPI_Comm handle, int dimensions, const int sizes[], const int wraps[], int *rank) {
    (void)wraps;
    long nodes = 1;
    for (int d = 0; d < dimensions && nodes > 0 && nodes <= job.size; d++)
        nodes = sizes[d] > 0 ? nodes * sizes[d] : -1;
    return map_to_nodes(__func__, handle, nodes, rank);
}

int MPI_Graph_map(MPI_Comm handle, int nodes, const int index[], const int edges[], int *rank) {
    (void)index, (void)edges;
    return map_to_nodes(__func__, handle, nodes, rank);
}

int MPI_Dist_graph_neighbors_count(MPI_Comm handle, int *in_count, int *out_count,
                                   int *is_weighted) {
    const struct topology *graph = TOPOLOGY_OR_RAISE(handle, MPI_DIST_GRAPH);
    *in_count = graph->first_count;
    *out_count = graph->second_count;
    *is_weighted = graph->is_weighted;
    return MPI_SUCCESS;
}

int MPI_Dist_graph_neighbors(MPI_Comm handle, int in_room, int sources[], int in_weights[],
                             int out_room, int destinations[], int out_weights[]) {
    const struct topology *graph = TOPOLOGY_OR_RAISE(handle, MPI_DIST_GRAPH);
    const int *weights = graph->values + value_count(graph);
    copy_out(sources, in_room, graph->values, graph->first_count);
    copy_out(destinations, out_room, second_list(graph), graph->second_count);
    if (graph->is_weighted && in_weights != MPI_UNWEIGHTED)
        copy_out(in_weights, in_room, weights, graph->first_count);
    if (graph->is_weighted && out_weights != MPI_UNWEIGHTED)
        copy_out(out_weights, out_room, weights + graph->first_count, graph->second_count);
    return MPI_SUCCESS;
}

int topology_sources(const struct comm *comm) {
    const struct topology *topology = comm->topology;
    if (!topology)
        return 0;
    return topology->kind == MPI_CART    ? 2 * topology->first_count
           : topology->kind == MPI_GRAPH ? degree_of(topology, comm->rank)
                                         : topology->first_count;
}

int topology_destinations(const struct comm *comm) {
    return comm->topology && comm->topology->kind == MPI_DIST_GRAPH ? comm->topology->second_count
                                                                    : topology_sources(comm);
}
