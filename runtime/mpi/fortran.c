#include "mpi/requests.h"
#include "mpi/topologies.h"

#include "mpi/fortran.h"

static int count_in(MPI_Comm handle, int (*count)(const struct comm *comm)) {
    IN_RUNTIME;
    const struct comm *comm = handle == MPI_COMM_NULL ? NULL : comm_of(handle, "MPI_Alltoallw");
    return comm ? count(comm) : 0;
}

int fortran_peers(MPI_Comm comm) {
    return count_in(comm, comm_peers);
}

int fortran_sources(MPI_Comm comm) {
    return count_in(comm, topology_sources);
}

int fortran_destinations(MPI_Comm comm) {
    return count_in(comm, topology_destinations);
}

MPI_Datatype *fortran_list_types(const MPI_Fint *numbers, int count) {
    size_t size = (size_t)(count > 0 ? count : 0) * sizeof(MPI_Datatype);
    MPI_Datatype *types =
        heap_allocate_for_runtime(HEAP_TRAFFIC_ZONE, size + 1, HANDLES_ARE_POINTERS ? size : 0);
    for (int i = 0; i < count; i++)
        types[i] = MPI_Type_f2c(numbers[i]);
    return types;
}

void fortran_release_types(MPI_Datatype *types, MPI_Request request) {
    IN_RUNTIME;
    if (request == MPI_REQUEST_NULL)
        heap_free((void *)types);
    else
        request_keep(request_of(request, "MPI_Ialltoallw"), (void *)types);
}
