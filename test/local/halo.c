// Halo exchange by each kind of send, with small, large and strided messages.
// RUN: pair gcc %s %t
// RUN: %alone 1 -n 4 --every 8 --kill 1@14 %t.plain %t
// RUN: FileCheck %s < %t.err
// CHECK: resil: rank 1 died; a spare has taken over, and catches up from iteration 8
//
// Under global rollback the same count shows every rank.
// RUN: %alone "0 1 2 3" --recovery global -n 4 --every 8 --kill 1@14 %t.plain %t
//
// One after the other, rank 0 included; and two at once, of which the second may be seen too late.
// RUN: %alone "0 2" -n 4 --every 4 --kill 2@7 --kill 0@18 %t.plain %t
// RUN: same-result --recovery local --expect any -n 4 --every 8 --kill 0@14 --kill 2@14 %t.plain %t
//
// The second dies during the repair, so that two catch up together.
// RUN: env RESIL_KILL_AT=3@shrink resil run -n 4 --spares 2 --recovery local --every 8 \
// RUN:   --kill 1@14 --events %t.two %t 2>%t.err | sort | diff - <(sort %t.plain.out)
// RUN: grep '"role":"replacement","level":"local"' %t.two | count 2
// RUN: not grep global %t.two
#include "Inputs/counted.h"

#include <stdlib.h>

enum { ROWS = 6, COLUMNS = 20000 };

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm world = MPI_COMM_WORLD;
    int up = (own_rank() + 1) % rank_count(), down = (own_rank() + rank_count() - 1) % rank_count();
    int left = own_rank() ? own_rank() - 1 : MPI_PROC_NULL, right = up ? up : MPI_PROC_NULL;
    double(*u)[COLUMNS] = calloc(ROWS, sizeof *u), edge = 0, sum = 0;
    for (int i = 0; i < ROWS * COLUMNS; i++)
        u[i / COLUMNS][i % COLUMNS] = 1.0 / (1 + i + own_rank());
    static char room[1000];
    MPI_Buffer_attach(room, sizeof room);
    MPI_Datatype column;
    MPI_Type_vector(ROWS, 1, COLUMNS, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    MPI_Request requests[4];
    MPI_Recv_init(u[0], COLUMNS, MPI_DOUBLE, down, 0, world, &requests[0]);
    MPI_Send_init(u[ROWS - 2], COLUMNS, MPI_DOUBLE, up, 0, world, &requests[1]);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        count_iteration(step);
        MPI_Startall(2, requests);
        MPI_Irecv(u[ROWS - 1], COLUMNS, MPI_DOUBLE, up, 0, world, &requests[2]);
        MPI_Issend(u[1], COLUMNS, MPI_DOUBLE, down, 0, world, &requests[3]);
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
        MPI_Sendrecv(&u[0][COLUMNS - 2], 1, column, right, 1, u[0], 1, column, left, 1, world,
                     MPI_STATUS_IGNORE);
        // These two are received in the other order.
        MPI_Bsend(&u[2][1], 1, MPI_DOUBLE, up, 2, world);
        MPI_Bsend(&u[3][1], 1, MPI_DOUBLE, up, 3, world);
        MPI_Recv(&u[3][2], 1, MPI_DOUBLE, down, 3, world, MPI_STATUS_IGNORE);
        MPI_Recv(&u[2][2], 1, MPI_DOUBLE, down, 2, world, MPI_STATUS_IGNORE);
        edge += u[2][2];
        MPI_Sendrecv_replace(&edge, 1, MPI_DOUBLE, down, 4, up, 4, world, MPI_STATUS_IGNORE);
        for (int row = 1; row < ROWS - 1; row++)
            for (int i = 1; i < COLUMNS - 1; i++)
                u[row][i] = (u[row - 1][i] + u[row + 1][i] + u[row][i - 1] + u[row][i + 1]) / 4.1;
    }
    for (int i = 0; i < ROWS * COLUMNS; i++)
        sum += u[i / COLUMNS][i % COLUMNS];
    return finish(sum + edge);
}
