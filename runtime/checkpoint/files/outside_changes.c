#include "checkpoint/files/outside_changes.h"

#include "files/inputs.h"
#include "files/ownership.h"
#include "job/ending.h"
#include "job/job.h"
#include "replay/mode.h"
#include "state/image_layout.h"
#include "ulfm/team.h"

#include <string.h>

// An input that has changed is none if some rank has changed it itself.
static bool check_inputs(struct reader sections, bool before_replay, struct reader evidence,
                         struct problem *problem) {
    struct buffer own = {0}, all = {0}, is_jobs = {0};
    inputs_list_changed(sections, before_replay && !replay_is_reconfiguring(), &own);
    bool is_whole = team_gather(reader_of(&own), &all, NULL);
    for (struct reader rest = reader_of(&all); is_whole && rest.left;) {
        const char *path = reader_take_sized(&rest).at;
        BUFFER_PUSH(&is_jobs, bool,
                    inputs_is_changed_by_job(sections, path) ||
                        ownership_has_changed(evidence, path));
    }
    is_whole = is_whole &&
               (!is_jobs.size || PMPI_Allreduce(MPI_IN_PLACE, is_jobs.data, (int)is_jobs.size,
                                                MPI_C_BOOL, MPI_LOR, team.ranks) == MPI_SUCCESS);
    struct reader rest = reader_of(&all);
    for (size_t i = 0; is_whole && i < is_jobs.size; i++) {
        const char *path = reader_take_sized(&rest).at;
        if (!is_jobs.data[i] && replay_is_reconfiguring())
            inputs_accept_edit(path);
        else if (!is_jobs.data[i])
            problem_set(problem,
                        "the input %s has changed since the job read it, and going on would mix "
                        "the old with the new. No file has been changed: put it as it was, take "
                        "the new one on with --reconfigure, run with --trust '%s' if the change "
                        "does not matter, or start over with --fresh",
                        path, strrchr(path, '/') + 1);
    }
    buffer_release(&own);
    buffer_release(&all);
    buffer_release(&is_jobs);
    return is_whole;
}

static bool refuse_together(const struct problem *problem) {
    int first;
    if (!team_elect(problem_found(problem) ? 0 : NO_CLAIM, &first))
        return false;
    if (first == job.rank)
        ending_fail(problem->text);
    // No rank runs on while that one ends the job.
    if (first != NO_RANK)
        PMPI_Barrier(team.ranks);
    return first == NO_RANK;
}

bool outside_changes_check(struct way_back way, struct problem *problem) {
    // Without one rank's log, its writes would look like an outsider's to the others.
    if (!refuse_together(problem))
        return false;
    struct reader sections[SECTIONS] = {0};
    if (way.image.left)
        image_take_apart(way.image, sections);
    struct buffer own = {0}, evidence = {0};
    ownership_describe(way.log, &own);
    bool is_whole =
        team_gather(reader_of(&own), &evidence, NULL) &&
        check_inputs(sections[PROVIDED], way.is_before_replay, reader_of(&evidence), problem);
    if (is_whole)
        ownership_check(way.log, reader_of(&evidence), way.last_alive, problem);
    buffer_release(&own);
    buffer_release(&evidence);
    return is_whole && refuse_together(problem);
}
