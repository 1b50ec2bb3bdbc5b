// Calls that involve no other process, and need only their handles translated.
#include "mpi/call.h"
#include "mpi/datatypes.h"

#define LOCAL(name, parameters, arguments)                                                         \
    int MPI_##name parameters {                                                                    \
        IN_RUNTIME;                                                                                \
        return call_check_local(PMPI_##name arguments, __func__);                                  \
    }

// Packing is the same for every communicator of a job, but for the handler of its errors.
#define PACKING(name, parameters, arguments)                                                       \
    int MPI_##name(UNWRAP parameters) {                                                            \
        IN_RUNTIME;                                                                                \
        const struct comm *owner = COMM_OR_RAISE(comm, __func__);                                  \
        int error = PMPI_##name arguments;                                                         \
        return error ? call_raise(error, owner, __func__) : error;                                 \
    }

LOCAL(Type_size, (MPI_Datatype type, int *size), (real_type(type), size))
LOCAL(Type_size_x, (MPI_Datatype type, MPI_Count *size), (real_type(type), size))
LOCAL(Type_get_extent, (MPI_Datatype type, MPI_Aint *lower, MPI_Aint *extent),
      (real_type(type), lower, extent))
LOCAL(Type_get_true_extent, (MPI_Datatype type, MPI_Aint *lower, MPI_Aint *extent),
      (real_type(type), lower, extent))
LOCAL(Type_get_extent_x, (MPI_Datatype type, MPI_Count *lower, MPI_Count *extent),
      (real_type(type), lower, extent))
LOCAL(Type_get_true_extent_x, (MPI_Datatype type, MPI_Count *lower, MPI_Count *extent),
      (real_type(type), lower, extent))
LOCAL(Type_get_envelope,
      (MPI_Datatype type, int *integers, int *addresses, int *types, int *combiner),
      (real_type(type), integers, addresses, types, combiner))
LOCAL(Status_set_elements, (MPI_Status * status, MPI_Datatype type, int count),
      (status, real_type(type), count))
LOCAL(Status_set_elements_x, (MPI_Status * status, MPI_Datatype type, MPI_Count count),
      (status, real_type(type), count))
LOCAL(Get_count, (const MPI_Status *status, MPI_Datatype type, int *count),
      (status, real_type(type), count))
LOCAL(Get_elements, (const MPI_Status *status, MPI_Datatype type, int *count),
      (status, real_type(type), count))
LOCAL(Get_elements_x, (const MPI_Status *status, MPI_Datatype type, MPI_Count *count),
      (status, real_type(type), count))
PACKING(Pack_size, (int count, MPI_Datatype type, MPI_Comm comm, int *size),
        (count, real_type(type), MPI_COMM_SELF, size))
PACKING(Pack,
        (const void *in, int count, MPI_Datatype type, void *out, int size, int *position,
         MPI_Comm comm),
        (in, count, real_type(type), out, size, position, MPI_COMM_SELF))
PACKING(Unpack,
        (const void *in, int size, int *position, void *out, int count, MPI_Datatype type,
         MPI_Comm comm),
        (in, size, position, out, count, real_type(type), MPI_COMM_SELF))
LOCAL(Reduce_local, (const void *in, void *out, int count, MPI_Datatype type, MPI_Op op),
      (in, out, count, real_type(type), real_op(op)))
LOCAL(Op_commutative, (MPI_Op op, int *commutes), (real_op(op), commutes))
LOCAL(Pack_external_size, (const char form[], int count, MPI_Datatype type, MPI_Aint *size),
      (form, count, real_type(type), size))
LOCAL(Pack_external,
      (const char form[], const void *in, int count, MPI_Datatype type, void *out, MPI_Aint size,
       MPI_Aint *position),
      (form, in, count, real_type(type), out, size, position))
LOCAL(Unpack_external,
      (const char form[], const void *in, MPI_Aint size, MPI_Aint *position, void *out, int count,
       MPI_Datatype type),
      (form, in, size, position, out, count, real_type(type)))
