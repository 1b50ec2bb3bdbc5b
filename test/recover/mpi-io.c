// MPI-IO: a file that set-up writes and reads, one that all ranks update in place through views, one
// that they append to, and files that come and go.
// RUN: survive --opt -O2 --kill 1@10 --kill 0@15 %t %s
#include "../support/coupling.h"

static MPI_File open_file(const char *name, int mode) {
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, name, mode, MPI_INFO_NULL, &file);
    return file;
}

static void make_visible(MPI_File file) {
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
}

// Each rank sees every third number, from that of rank `owner` on.
static void look_at(MPI_File file, int owner) {
    MPI_Datatype strided;
    MPI_Type_create_resized(MPI_DOUBLE, 0, rank_count() * (MPI_Aint)sizeof(double), &strided);
    MPI_Type_commit(&strided);
    MPI_File_set_view(file, owner % rank_count() * (MPI_Offset)sizeof(double), MPI_DOUBLE, strided,
                      "native", MPI_INFO_NULL);
    MPI_Type_free(&strided);
}

static void append_to_history(double value) {
    MPI_File history = open_file("history", MPI_MODE_WRONLY | MPI_MODE_CREATE);
    MPI_Offset size;
    MPI_File_get_size(history, &size);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_write_at_all(history, size + own_rank() * (MPI_Offset)sizeof value, &value, 1,
                          MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_close(&history);
}

// Fails if a rollback has left the file there.
static int write_dump(int step, double value) {
    char name[32];
    snprintf(name, sizeof name, "dump-%d", step);
    MPI_File dump;
    int error =
        MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_EXCL,
                      MPI_INFO_NULL, &dump);
    MPI_File_write_ordered(dump, &value, 1, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_close(&dump);
    snprintf(name, sizeof name, "dump-%d", step - 3);
    return error + (own_rank() == 0 ? MPI_File_delete(name, MPI_INFO_NULL) != MPI_SUCCESS : 0);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    double cells[4] = {1, 2, 3, own_rank()}, value = 0;
    MPI_File field = open_file("field", MPI_MODE_RDWR | MPI_MODE_CREATE);
    MPI_File trace = open_file("trace", MPI_MODE_WRONLY | MPI_MODE_CREATE);
    look_at(field, own_rank());
    look_at(trace, own_rank());
    MPI_File_write_all(field, cells, 4, MPI_DOUBLE, MPI_STATUS_IGNORE);
    make_visible(field);
    MPI_File_read_at(field, 3, &value, 1, MPI_DOUBLE, MPI_STATUS_IGNORE);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        MPI_Request request;
        look_at(field, own_rank() + step);
        MPI_File_read_all(field, cells, 4, MPI_DOUBLE, MPI_STATUS_IGNORE);
        value = couple(value / 2 + cells[step % 4]) + write_dump(step, value);
        cells[step % 4] += value;
        MPI_File_seek(field, 0, MPI_SEEK_SET);
        MPI_File_iwrite(field, cells, 4, MPI_DOUBLE, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        make_visible(field);
        MPI_File_write(trace, &value, 1, MPI_DOUBLE, MPI_STATUS_IGNORE);
        append_to_history(value);
    }
    MPI_File_close(&field);
    MPI_File_close(&trace);
    return finish(value);
}
