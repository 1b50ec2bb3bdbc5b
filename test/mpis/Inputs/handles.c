// Uses of handles that depend on how an MPI represents them.
#include "../../support/coupling.h"

static MPI_Datatype pair;
static MPI_File file;
static int file_errors;

static void add_pairs(void *in, void *in_out, int *count, MPI_Datatype *type) {
    int size;
    MPI_Type_size(*type, &size);
    for (int i = 0; i < *count * size / (int)sizeof(double); i++)
        ((double *)in_out)[i] += ((double *)in)[i] * (*type == pair ? 1 : 2);
}

static void count_file_error(MPI_File *handle, int *error, ...) {
    file_errors += *handle == file && *error != MPI_SUCCESS;
}

static int class_of(int error) {
    int class;
    MPI_Error_class(error, &class);
    return class;
}

// One receive is too short, and only its status says so.
static void report_truncation(void) {
    MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    int out[2] = {1, 2}, in[2], peer = own_rank() ^ 1;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    if (own_rank() == 1) {
        MPI_Send(out, 1, MPI_INT, peer, 0, comm);
        MPI_Send(out, 2, MPI_INT, peer, 1, comm);
    }
    MPI_Barrier(comm);
    if (own_rank() == 0) {
        for (int tag = 0; tag < 2; tag++)
            MPI_Irecv(&in[tag], 1, MPI_INT, peer, tag, comm, &requests[tag]);
        int error = MPI_Waitall(2, requests, statuses);
        printf("result truncation %d %d %d\n", class_of(error), class_of(statuses[0].MPI_ERROR),
               class_of(statuses[1].MPI_ERROR));
    }
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int *tag_limit, found, rank = own_rank(), ranks = rank_count();
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, (void *)&tag_limit, &found);
    printf("result tags %d\n", found ? *tag_limit : -1);
    report_truncation();

    MPI_Op op;
    MPI_Op_create(add_pairs, 1, &op);
    MPI_Type_contiguous(2, MPI_DOUBLE, &pair);
    MPI_Type_commit(&pair);
    MPI_Fint number = MPI_Type_c2f(pair);

    // MPICH's MPI-IO takes these two apart with calls that Resil has wrapped.
    MPI_Datatype views[2];
    MPI_Type_create_subarray(2, (int[]){2, ranks}, (int[]){2, 1}, (int[]){0, rank}, MPI_ORDER_C,
                             MPI_DOUBLE, &views[0]);
    MPI_Type_create_darray(ranks, rank, 1, (int[]){2 * ranks}, (int[]){MPI_DISTRIBUTE_CYCLIC},
                           (int[]){1}, &ranks, MPI_ORDER_C, MPI_DOUBLE, &views[1]);
    MPI_Type_commit(&views[0]);
    MPI_Type_commit(&views[1]);
    MPI_File_open(MPI_COMM_WORLD, "pairs", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_Errhandler handler;
    MPI_File_create_errhandler(count_file_error, &handler);
    MPI_File_set_errhandler(file, handler);

    double value = rank;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        double own[2] = {value, step}, sums[2];
        MPI_Allreduce(own, sums, 1, MPI_Type_f2c(number), op, MPI_COMM_WORLD);
        value = couple(value) + (int)sums[0] % 7 + sums[1];
        MPI_File_set_view(file, step * ranks * (MPI_Offset)sizeof own, MPI_DOUBLE, views[step % 2],
                          "native", MPI_INFO_NULL);
        MPI_File_write(file, own, 2, MPI_DOUBLE, MPI_STATUS_IGNORE);
        MPI_File_call_errhandler(file, MPI_ERR_IO);
    }
    MPI_File_close(&file);
    printf("result %d file errors\n", file_errors);
    return finish(value);
}
