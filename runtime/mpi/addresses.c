#include "mpi/addresses.h"

#include "mpi/call.h"
#include "state/heap.h"
#include "state/layout.h"
#include "state/location.h"

#include <stdlib.h>

// Areas lie at least this far apart, and no offset in a file or an object is as large as the
// second.
#define NEAR ((MPI_Aint)1 << 24)
#define FAR ((MPI_Aint)1 << 44)

enum { REMEMBERED = 64 };

static const char *recent[REMEMBERED];
static unsigned taken;

int MPI_Get_address(const void *place, MPI_Aint *address) {
    recent[taken++ % REMEMBERED] = place;
    *address = (MPI_Aint)place;
    return MPI_SUCCESS;
}

// Equal for two addresses that move together; null for one that is not the program's.
static const void *area_of(const void *address) {
    static const char heap, stack;
    const struct module *module = module_among_known(address);
    if (module)
        return module->moves ? (const void *)module : &heap;
    return heap_contains(address) ? &heap : location_on_stack(address) ? &stack : NULL;
}

bool addresses_explain(MPI_Aint displacement, struct distance *distance, const char *call) {
    if (labs(displacement) < NEAR || !job_is_protected())
        return false;
    *distance = (struct distance){(const char *)displacement, NULL};
    if (labs(displacement) >= FAR && area_of(distance->to))
        return true;
    for (unsigned i = 0; i < REMEMBERED; i++) {
        const char *from = recent[i],
                   *to = (const char *)((uintptr_t)from + (uintptr_t)displacement);
        for (unsigned j = 0; from && j < REMEMBERED; j++)
            if (recent[j] == to && area_of(from) && area_of(to)) {
                *distance = (struct distance){to, from};
                return area_of(from) != area_of(to);
            }
    }
    // Whatever it means, it stays right while nothing moves.
    if (labs(displacement) >= FAR && modules_save_all)
        layout_pin_program();
    else if (labs(displacement) >= FAR)
        report_fatal("%s was given a displacement that is no address in the program's memory; call "
                     "MPI_Get_address just before making the type, since a recovery may move "
                     "variables",
                     call);
    return false;
}
