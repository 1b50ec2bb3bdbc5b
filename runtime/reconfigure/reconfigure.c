#include "reconfigure/reconfigure.h"

#include "checkpoint/checkpoint.h"
#include "checkpoint/files/directory.h"
#include "checkpoint/files/fetching.h"
#include "checkpoint/files/flush.h"
#include "files/input.h"
#include "files/inputs.h"
#include "files/mute.h"
#include "job/record.h"
#include "mpi/comms.h"
#include "mpi/locks.h"
#include "mpi/requests.h"
#include "reconfigure/changes.h"
#include "reconfigure/set_up_files.h"
#include "replay/mode.h"
#include "state/description.h"
#include "state/hidden.h"
#include "store/cache.h"
#include "store/journal.h"
#include "ulfm/team.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <string.h>

enum { LISTED_OF_A_RANK = 200 };

static uint64_t checkpoint;
static struct changes changes;
static struct problem problem;
static struct buffer list; // of all heads
static bool has_changes;
static bool has_cause; // the arguments or the build are others
static int64_t goal;   // the checkpoint's leg

// Positions in standard input: at the end of the old and the new set-up, and the one to go on from.
static struct {
    int64_t old, fresh, next;
} input;

bool reconfigure_is_wanted(void) {
    return settings.reconfigure && !RECORD_GET(filed);
}

// What this build lacks matters only if the checkpoint itself points to it.
static void translate_or_drop(struct location *location, uint32_t role, void *argument) {
    struct translation *translation = argument;
    translation->visitor.visit(location, role, translation);
    if (problem_found(&translation->problem))
        *location = (struct location){0};
    translation->problem.text[0] = '\0';
}

static void translate(struct reader initial, void *argument) {
    struct translation *translation = argument;
    initial_each_location(initial, &(struct location_visitor){translate_or_drop, translation});
    ((struct initial_header *)initial_open(initial).header)->is_translated |=
        translation->is_rebuilt;
}

static void check_way(const struct buffer *log, int64_t leg) {
    struct problem obstacle = {0};
    int64_t loops = routes_count_initial_states(log, leg);
    if (loops < 0)
        problem_set(&obstacle,
                    "an earlier Resil began the job, and did not store what set-up gave, "
                    "which --reconfigure compares with");
    if (fetching_greatest(loops) != loops)
        problem_set(&obstacle, "its ranks have passed different numbers of loops, so their set-up "
                               "cannot run together again for --reconfigure");
    if (!flush_is_possible())
        problem_set(&obstacle, "--reconfigure must write a checkpoint, and cannot write there");
    fetching_refuse(checkpoint, &obstacle);
}

void reconfigure_prepare(uint64_t number, const struct fetched *record,
                         struct translation *translation) {
    const struct buffer *log = &record->parts[PART_LOG];
    checkpoint = number;
    goal = checkpoint_header_in(&record->parts[PART_IMAGE])->leg;
    routes_each_initial_state(log, translate, translation);
    bool is_rebuilt = fetching_greatest(translation->is_rebuilt);
    replay_mode = reconfigure_is_wanted() ? REPLAY_RECONFIGURED
                  : is_rebuilt            ? REPLAY_REBUILT
                                          : REPLAY_PLAIN;
    if (replay_mode == REPLAY_RECONFIGURED) {
        check_way(log, goal);
        has_cause =
            is_rebuilt || !description_fits(reader_of(&record->parts[PART_DESCRIPTION]), false,
                                            &(struct problem){0}, &(struct problem){0});
    }
    if (job.rank != 0)
        return;
    RECORD_SET(has_changed_job, replay_mode != REPLAY_PLAIN);
    if (is_rebuilt)
        report_say("the program has been rebuilt since checkpoint %" PRIu64
                   "; the new code goes on with the old state",
                   number);
}

void reconfigure_begin_set_up(void) {
    if (replay_mode != REPLAY_RECONFIGURED)
        return;
    const struct initial_header *old = initial_open(routes_initial_state(ROUTE_PENDING)).header;
    location_expect_arguments(old->arguments);
    set_up_files_begin(old->start, old->end);
    journal_revise();
}

static void check_communication(void) {
    size_t results_unmatched;
    const char *call = journal_end_revision(&results_unmatched);
    if (call)
        problem_set(&problem,
                    "set-up's communication: rank %d makes a call of %s that it did not make, or "
                    "with other counts, peers or communicators",
                    job.rank, call);
    else if (results_unmatched)
        problem_set(&problem, "set-up's communication: rank %d makes fewer MPI calls than it did",
                    job.rank);
    if (!journal_is_complete())
        problem_set(&problem,
                    "the results of the new set-up do not fit its log; raise --spill-limit");
}

bool reconfigure_compare(int route, const struct buffer *roots) {
    struct reader saved =
        replay_mode == REPLAY_PLAIN ? (struct reader){0} : routes_initial_state(route);
    if (!saved.left)
        return false;
    // Ranks that are still in set-up may need this one's windows.
    if (replay_mode == REPLAY_RECONFIGURED) {
        fetching_check(PMPI_Barrier(team.ranks));
        locks_serve(false);
    }
    struct initial initial = initial_open(saved);
    changes.are_wanted = replay_mode == REPLAY_RECONFIGURED;
    changes.is_rebuilt = initial.header->is_translated;
    bool differs = changes_find(&changes, initial, roots, &route_at(route)->anchors);
    if (problem_found(&changes.problem))
        problem_set(&problem, "%s", changes.problem.text);
    if (initial.header->generators != hidden_hash_generators())
        problem_set(&problem, "the state of rand or drand48, which set-up now seeds or "
                              "uses in another way; put the old seed back");
    if (replay_mode != REPLAY_RECONFIGURED)
        return differs;
    check_communication();
    set_up_files_check_open_inputs(&problem);
    input.old = initial.header->input_position;
    input.fresh = initial_input_position();
    routes_revise_leg(route, roots, initial.header);
    // The checkpoint has long had the messages that set-up leaves in flight.
    requests_withdraw_real();
    comms_abandon_real();
    return true;
}

// What the loop has read must still follow what set-up reads.
static void judge_input(void) {
    int64_t saved = initial_input_position();
    struct buffer old = {0}, fresh = {0};
    input.next = input.fresh + saved - input.old;
    if (saved <= input.old)
        return;
    routes_collect_input(&caches.own.log, &old);
    size_t size = (size_t)(saved - input.old), done = 0;
    buffer_extend(&fresh, size);
    hidden_input_position = (size_t)input.fresh;
    for (ssize_t got; done < size && (got = input_read(fresh.data + done, size - done)) > 0;)
        done += (size_t)got;
    if (done < size || old.size < (size_t)saved ||
        memcmp(old.data + input.old, fresh.data, size) != 0)
        problem_set(&problem, "standard input, in the part that the loop has read; give that part "
                              "as it was");
    buffer_release(&old);
    buffer_release(&fresh);
}

// Rank 0 speaks for all, and says each line once.
static void say_lines(const struct buffer *lines, int rank, struct map *said) {
    size_t count = 0;
    for (const char *line = lines->data; line && line < lines->data + lines->size;
         line += strlen(line) + 1) {
        bool is_new;
        map_insert(said, hash_text(line) | 1, &is_new);
        if (!is_new || ++count > LISTED_OF_A_RANK)
            continue;
        if (rank)
            report_say("reconfigured on rank %d: %s", rank, line);
        else
            report_say("reconfigured: %s", line);
        report_text_event(EVENT_RECONFIGURE, line);
    }
    if (count > LISTED_OF_A_RANK)
        report_say("reconfigured on rank %d: %zu more values", rank, count - LISTED_OF_A_RANK);
}

static void say_changes(void) {
    struct map said = MAP_OF(bool);
    struct buffer lines = {0};
    if (job.rank != 0)
        fetching_check(PMPI_Send(list.data, (int)list.size, MPI_CHAR, 0, 0, team.ranks));
    else
        say_lines(&list, 0, &said);
    for (int rank = 1, size; job.rank == 0 && rank < job.size; rank++) {
        MPI_Status status;
        fetching_check(PMPI_Probe(rank, 0, team.ranks, &status));
        PMPI_Get_count(&status, MPI_CHAR, &size);
        lines.size = 0;
        fetching_check(PMPI_Recv(buffer_extend(&lines, (size_t)size), size, MPI_CHAR, rank, 0,
                                 team.ranks, MPI_STATUS_IGNORE));
        if (said.count < (size_t)4 * LISTED_OF_A_RANK)
            say_lines(&lines, rank, &said);
    }
    if (job.rank == 0 && !said.count)
        report_say("--reconfigure finds no value that set-up now gives otherwise");
    map_release(&said);
    buffer_release(&lines);
    buffer_release(&list);
}

static bool has_user_changed_something(void) {
    struct buffer old = {0};
    routes_collect_input(&caches.own.log, &old);
    bool has_changed = has_cause || inputs_have_edits() || !input_is_same(reader_of(&old));
    buffer_release(&old);
    return fetching_greatest(has_changed);
}

// A script may keep the flag, although its program's set-up depends on timing.
static void resume_plainly(void) {
    if (fetching_elect(&problem) && problem_found(&problem))
        report_say("the arguments, the inputs and the program are as they were, so the job resumes "
                   "unchanged, although this differs: %s",
                   problem.text);
    replay_mode = REPLAY_PLAIN;
    changes_release(&changes);
    routes_aim(goal);
}

static void refuse_together(void) {
    if (!fetching_greatest(problem_found(&problem)))
        return;
    if (replay_mode == REPLAY_RECONFIGURED && !has_user_changed_something()) {
        resume_plainly();
        return;
    }
    mute_end();
    fetching_refuse(checkpoint, &problem);
}

void reconfigure_judge(bool is_last_head) {
    if (replay_mode == REPLAY_PLAIN)
        return;
    if (!problem_found(&problem))
        changes_judge(&changes);
    if (problem_found(&changes.problem))
        problem_set(&problem, "%s", changes.problem.text);
    if (replay_mode == REPLAY_RECONFIGURED) {
        has_changes |= changes.list.size;
        buffer_append(&list, changes.list.data, changes.list.size);
        judge_input();
    }
    if (replay_mode == REPLAY_RECONFIGURED && !is_last_head && requests_first())
        problem_set(&problem,
                    "a request of %s is pending from one loop to the next, which "
                    "--reconfigure cannot take up",
                    requests_first()->call);
    if (replay_mode == REPLAY_RECONFIGURED && is_last_head)
        set_up_files_judge(has_changes, &problem, &list);
    if (replay_mode == REPLAY_RECONFIGURED || is_last_head)
        refuse_together();
    if (replay_mode == REPLAY_RECONFIGURED && is_last_head)
        say_changes();
}

static void take_new_values(void) {
    changes_apply(&changes);
    if (replay_mode == REPLAY_RECONFIGURED && (input.next || input.old)) {
        __fpurge(stdin);
        stdin->_offset = -1;
        hidden_input_position = (size_t)input.next;
    }
    changes_release(&changes);
}

// Clauses have named their ranges by the pointers from before the restore, so nothing is left out.
static const struct buffer *without_skips(const struct buffer *roots) {
    static struct buffer copy;
    copy.size = 0;
    buffer_append(&copy, roots->data, roots->size);
    BUFFER_EACH(&copy, struct root, root)
        if (scan_skips(root) && !location_on_stack(root->range.start))
            root->range.size = 0;
    return &copy;
}

void reconfigure_leave(const struct resil_loop *loop, const struct buffer *roots) {
    take_new_values();
    if (replay_mode != REPLAY_RECONFIGURED)
        return;
    fetching_require(comms_rebuild());
    locks_serve(true);
    roots = without_skips(roots);
    const struct findings *findings = checkpoint_examine(loop, roots);
    if (problem_found(&findings->problem))
        report_fatal("%s", findings->problem.text);
    routes_depart(loop->route, loop->exit, roots, findings, NULL);
}

void reconfigure_apply(void) {
    take_new_values();
    if (replay_mode != REPLAY_RECONFIGURED) {
        replay_mode = REPLAY_PLAIN;
        return;
    }
    location_expect_arguments(0);
    routes_adopt_revision();
    schedule_request_after_resume();
}

bool reconfigure_save(const struct resil_loop *loop, const struct buffer *roots) {
    if (replay_mode != REPLAY_RECONFIGURED)
        return true;
    uint64_t newest = 0;
    bool all_live = checkpoint_take(loop, without_skips(roots)) && flush_finish(&newest);
    if (caches.epoch > 1)
        replay_mode = REPLAY_PLAIN;
    if (all_live && newest <= checkpoint)
        report_fatal("cannot write a checkpoint with the new values to %s; remove the cause, and "
                     "run with --reconfigure again",
                     directory.path.text);
    return all_live;
}
