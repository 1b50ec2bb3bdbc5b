#include "state/obstacles.h"

#include "state/foreign.h"

#include <stdatomic.h>

enum { MOST_NAMED = 8 };

static const struct resil_site *_Atomic sites[MOST_NAMED];

void obstacles_add(const struct resil_site *site) {
    for (size_t i = 0; i < MOST_NAMED && !foreign_is_trusted(site->name); i++) {
        const struct resil_site *there = NULL;
        if (atomic_compare_exchange_strong(&sites[i], &there, site) || there == site)
            return;
    }
}

void obstacles_check(struct problem *problem) {
    for (size_t i = 0; i < MOST_NAMED && sites[i]; i++) {
        const struct resil_site *site = sites[i];
        struct problem own = {0};
        problem_set(&own, "%s:%d: `%s` is %s, which Resil cannot save; %s", site->file, site->line,
                    site->name, site->detail,
                    !(site->flags & RESIL_ALWAYS) ? "keep that state in ordinary memory"
                    : modules_save_all            ? "build without -fnoopenmp-use-tls"
                                       : "use an ordinary variable, or" CURE_OF_FIXED_ADDRESSES);
        problem_add(problem, &own);
    }
}
