// Tells the program where the launcher has put it.
#include "base/context.h"
#include "base/report.h"
#include "job/job.h"
#include "job/placement.h"
#include "replay/answers.h"
#include "resil.h"

#include <stdio.h>
#include <string.h>

// The spares are the launcher's last processes, and take ranks only later.
static void set_rank_and_size(struct resil_launch *launch, const struct launch_facts *facts) {
    int spares = settings.spares;
    if (job_has_started() && job.rank != NO_RANK) {
        launch->rank = job.rank;
        launch->size = job.size;
        return;
    }
    bool has_size = facts->processes > spares;
    launch->size = has_size ? facts->processes - spares : RESIL_UNKNOWN;
    launch->is_spare = spares > 0 && has_size && facts->process >= launch->size;
    launch->rank = launch->is_spare || (spares > 0 && !has_size) ? RESIL_UNKNOWN : facts->process;
}

#define COPY_TEXT(field)                                                                           \
    _Static_assert(sizeof launch->field == sizeof facts->field, "resil.h fixes the size");         \
    memcpy(launch->field, facts->field, sizeof launch->field)

static void describe(struct resil_launch *launch) {
    IN_RUNTIME;
    const struct launch_facts *facts = placement_facts();
    if (placement_problem())
        report_fatal("%s", placement_problem());
    *launch = (struct resil_launch){.local_rank = facts->local_process};
    set_rank_and_size(launch, facts);
    snprintf(launch->launcher, sizeof launch->launcher, "%s", launcher_names[facts->launcher]);
    COPY_TEXT(job_id);
    COPY_TEXT(scheduler_job_id);
    COPY_TEXT(coordinator);
    COPY_TEXT(addresses);
}

RESIL_EXPORT void resil_get_launch(struct resil_launch *launch) {
    describe(launch);
    answer_pass(CALLER, "resil_get_launch", launch, sizeof *launch);
}
