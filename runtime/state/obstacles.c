#include "state/obstacles.h"

#include "state/foreign.h"

#include <stdatomic.h>

static const struct resil_site *_Atomic first;

void obstacles_add(const struct resil_site *site) {
    const struct resil_site *none = NULL;
    if (!foreign_is_trusted(site->name))
        atomic_compare_exchange_strong(&first, &none, site);
}

bool obstacles_check(struct problem *problem) {
    const struct resil_site *site = first;
    return !site ||
           problem_set(problem,
                       "%s:%d: `%s` is %s, which Resil cannot save; keep that state in ordinary "
                       "memory, or run with --trust '%s' if each iteration sets it before use",
                       site->file, site->line, site->name, site->detail, site->name);
}
