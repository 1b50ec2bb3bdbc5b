// Every rank deletes a file, one of them late, and then all create it.
// RUN: all-levels --may-fall-back %t %s
#include "../libc/Inputs/ranks.h"

int main(void) {
    start();
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        MPI_File file;
        usleep(rank * 10000);
        MPI_File_delete("restart", MPI_INFO_NULL);
        MUST(MPI_File_open(MPI_COMM_WORLD, "restart", MPI_MODE_WRONLY | MPI_MODE_CREATE,
                           MPI_INFO_NULL, &file) == MPI_SUCCESS);
        MPI_File_write_at_all(file, rank * (MPI_Offset)sizeof step, &step, 1, MPI_INT,
                              MPI_STATUS_IGNORE);
        MPI_File_close(&file);
    }
    SHOW(size_of("restart"));
    return MPI_Finalize();
}
