// Times one-sided calls and collective MPI-IO in a loop, and prints a checksum and the seconds.
//
//   transports WAY STEPS BYTES
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PIECE = 64 };

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    const char *way = argv[1];
    int steps = (int)strtol(argv[2], NULL, 10), bytes = (int)strtol(argv[3], NULL, 10), rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int next = (rank + 1) % ranks;
    char *data = calloc((size_t)bytes, 1), *exposed = calloc((size_t)bytes, 1);
    MPI_Win window;
    MPI_File file;
    MPI_Datatype piece, interleaved;
    if (strcmp(way, "allocate") == 0)
        MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, (void *)&exposed, &window);
    else
        MPI_Win_create(exposed, bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_Type_contiguous(PIECE, MPI_BYTE, &piece);
    MPI_Type_create_resized(piece, 0, PIECE * ranks, &interleaved);
    MPI_Type_commit(&interleaved);
    MPI_File_set_view(file, PIECE * rank, MPI_BYTE, interleaved, "native", MPI_INFO_NULL);

    double start = 0;
#pragma resil loop
    for (int step = 0; step <= steps; step++) {
        // The first checkpoint is not timed.
        if (step == 1)
            start = MPI_Wtime();
        data[0] = (char)step;
        if (strcmp(way, "write") == 0) {
            MPI_File_write_all(file, data, bytes, MPI_BYTE, MPI_STATUS_IGNORE);
        } else if (strcmp(way, "lock") == 0) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, window);
            MPI_Put(data, bytes, MPI_BYTE, next, 0, bytes, MPI_BYTE, window);
            MPI_Win_unlock(next, window);
        } else {
            MPI_Win_fence(0, window);
            MPI_Put(data, bytes, MPI_BYTE, next, 0, bytes, MPI_BYTE, window);
            MPI_Win_fence(0, window);
        }
    }
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = MPI_Wtime() - start;
    MPI_Offset size;
    MPI_File_get_size(file, &size);
    if (rank == 0)
        printf("%lld %f\n", (strcmp(way, "write") == 0 ? size : exposed[0]), seconds);
    MPI_File_close(&file);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
