// The shared file pointer, moved by single ranks and by all, in set-up and across checkpoints.
// RUN: all-levels --may-fall-back %t %s
#include "Inputs/digest.h"

static void write_in_turns(MPI_File file) {
    for (int turn = rank_count() - 1; turn >= 0; turn--) {
        if (turn == own_rank())
            MPI_File_write_shared(file, &digest, 1, MPI_UNSIGNED_LONG, MPI_STATUS_IGNORE);
        meet(MPI_COMM_WORLD);
    }
    MPI_Offset position;
    MPI_File_get_position_shared(file, &position);
    mix((unsigned long)position + (unsigned long)own_rank());
    meet(MPI_COMM_WORLD);
}

int main(void) {
    MPI_Init(NULL, NULL);
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "log", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    write_in_turns(file);
    MPI_File_write_ordered(file, &digest, 1, MPI_UNSIGNED_LONG, MPI_STATUS_IGNORE);
    write_in_turns(file);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        write_in_turns(file);
        if (step % 5 == 4)
            MPI_File_write_ordered(file, &digest, 1, MPI_UNSIGNED_LONG, MPI_STATUS_IGNORE);
    }
    MPI_File_sync(file);
    MPI_File_seek_shared(file, 8, MPI_SEEK_SET);
    unsigned long second = 0;
    if (own_rank() == 1)
        MPI_File_read_shared(file, &second, 1, MPI_UNSIGNED_LONG, MPI_STATUS_IGNORE);
    mix(second);
    MPI_File_close(&file);
    print_digest(own_rank());
    return MPI_Finalize();
}
