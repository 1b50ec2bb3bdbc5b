// Each iteration sends 100 KB, and with BURST set, iteration 50 sends 3 MB.
// RUN: pair gcc %s %t
//
// Near the limit a checkpoint comes early, so recovery stays local.
// RUN: env RESIL_MESSAGE_LIMIT=2M %alone 1 --every 1000 --kill 1@55 %t.plain %t
// RUN: grep '"event":"checkpoint"' %t.events | sed -n 2p | grep -E '"iteration":1[0-9],'
//
// Past it, that interval is rolled back globally, and the next is logged again.
// RUN: env RESIL_MESSAGE_LIMIT=2M BURST=1 same-result --recovery local --expect global \
// RUN:   --every 8 --kill 1@53 %t.plain %t
// RUN: grep '"event":"fallback".*outgrew --message-limit' %t.events
// RUN: env RESIL_MESSAGE_LIMIT=2M BURST=1 %alone 1 --every 8 --kill 1@62 %t.plain %t
#include "Inputs/counted.h"

#include <stdlib.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int burst = getenv("BURST") != NULL;
    char *out = calloc(1, 4000000), *in = calloc(1, 4000000);
    double x = own_rank();
#pragma resil loop
    for (int step = 0; step < 70; step++) {
        count_iteration(step);
        int size = step == 50 && burst ? 3000000 : 100000;
        out[step] = (char)(step + own_rank());
        MPI_Sendrecv(out, size, MPI_CHAR, (own_rank() + 1) % 3, 1, in, size, MPI_CHAR,
                     (own_rank() + 2) % 3, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        x = couple(x + in[step]);
    }
    return finish(x);
}
