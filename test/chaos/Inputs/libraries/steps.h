// What the programs of library_campaign.py share.
#include "../../../support/world.h"

#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { STEPS = 60 };

static inline double mean(double value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return value / rank_count();
}

static inline const char *own_file(const char *ending) {
    static char name[32];
    snprintf(name, sizeof name, "rank-%d.%s", own_rank(), ending);
    return name;
}

// However late the campaign's kill comes, the job must still be there.
static inline void await_kill(void) {
    const char *sign = getenv("SIGN_OF_KILL");
    while (sign && access(sign, F_OK) != 0)
        usleep(1000);
}

static inline void print_result(const void *bytes, size_t size) {
    uint64_t hash = 0;
    await_kill();
    for (size_t i = 0; i < size; i++)
        hash = hash * 1000003 + ((const unsigned char *)bytes)[i];
    printf("result %d %016lx\n", own_rank(), hash);
}

#define MUST(condition)                                                                            \
    ((condition) ? (void)0 : (fputs(#condition "\n", stderr), (void)MPI_Abort(MPI_COMM_WORLD, 3)))
