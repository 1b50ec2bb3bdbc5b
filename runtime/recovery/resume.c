#include "recovery/resume.h"

#include "checkpoint/checkpoint.h"
#include "checkpoint/files/directory.h"
#include "checkpoint/files/fetching.h"
#include "checkpoint/files/file_rollback.h"
#include "checkpoint/files/flush.h"
#include "checkpoint/redundancy/transfer.h"
#include "checkpoint/saving.h"
#include "files/input.h"
#include "files/inputs.h"
#include "job/kills.h"
#include "job/output.h"
#include "job/record.h"
#include "reconfigure/reconfigure.h"
#include "replay/mode.h"
#include "state/description.h"
#include "state/foreign.h"
#include "state/layout.h"
#include "state/symbol_map.h"
#include "store/cache.h"
#include "ulfm/process_map.h"
#include "ulfm/team.h"

#include <inttypes.h>

// Rank 0 looks at --dir, and the first rank of each node at --local-dir.
struct view {
    struct path_text path;
    struct buffer listings;
};

static struct view shared, on_node;

// What resume_commit has yet to do.
static struct {
    bool is_pending;
    bool is_shared;
    bool waits_for_replay;
    uint64_t number, launch;
} chosen_one;

static void look(void) {
    shared.path = directory.path;
    on_node.path = directory_on_node(directory.found.job);
    if (job.rank == 0 && directory.may_resume)
        catalog_list(shared.path.text, &shared.listings);
    if (nodes.index_here == 0) {
        directory_remove_on_node(directory.former_job);
        catalog_list(on_node.path.text, &on_node.listings);
    }
}

static uint64_t greater(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static uint64_t highest_in(const struct view *view) {
    return view->listings.size ? BUFFER_AT(&view->listings, struct listing, 0)->number : 0;
}

static uint64_t newest_before(const struct view *view, uint64_t bound) {
    uint64_t own = 0;
    BUFFER_EACH(&view->listings, const struct listing, listing)
        if (!own && listing->number < bound &&
            (listing->standing == COMMITTED ||
             (listing->standing == ASIDE && listing->number == directory.wanted)))
            own = listing->number;
    return (uint64_t)fetching_greatest((int64_t)own);
}

struct choice {
    uint64_t number; // 0 if none is good
    bool is_shared;
    bool saw_shared;
};

static struct choice choose(uint64_t bound, uint64_t lowest, struct fetched *record) {
    struct choice choice = {0};
    for (;;) {
        uint64_t on_nodes = newest_before(&on_node, bound),
                 in_shared = newest_before(&shared, bound);
        uint64_t number = greater(on_nodes, in_shared);
        if (number < lowest)
            return choice;
        choice.saw_shared |= in_shared == number;
        if ((on_nodes == number && fetch_from_nodes(number, record)) ||
            (choice.is_shared = in_shared == number && fetch_shared(number, record))) {
            choice.number = number;
            return choice;
        }
        bound = number;
    }
}

// Starting over would empty the output of all the work so far, so that is the user's to ask for.
static struct choice choose_or_refuse(struct fetched *record) {
    uint64_t wanted = directory.wanted, failing = directory.set_aside;
    bool shuns = failing && greater(newest_before(&shared, INT64_MAX),
                                    newest_before(&on_node, INT64_MAX)) == failing;
    struct choice choice = wanted  ? choose(wanted + 1, wanted, record)
                           : shuns ? choose(failing, 1, record)
                                   : (struct choice){0};
    if (shuns && choice.number && job.rank == 0)
        report_warning(true, "checkpoint %" PRIu64 " has failed twice, and is set aside", failing);
    if (!wanted && !choice.number)
        choice = choose(INT64_MAX, 1, record);
    bool must_resume = wanted || (reconfigure_is_wanted() && directory.found.has_finished);
    if (choice.number || !(must_resume || choice.saw_shared))
        return choice;
    if (job.rank == 0 && wanted)
        report_fatal("%s has no good checkpoint %" PRIu64 "; list the directory, and give "
                     "--resume-from another",
                     directory.path.text, wanted);
    if (job.rank == 0)
        report_fatal(
            "no checkpoint in %s can be read; put the files back, or start over with --fresh",
            directory.path.text);
    fetching_check(PMPI_Barrier(team.ranks));
    return choice;
}

static void translate(struct reader image, void *argument) {
    struct translation *translation = argument;
    layout_check(image_sections(image), &translation->problem);
    image_each_location(image, &translation->visitor);
    if (translation->is_rebuilt)
        image_mark_as_translated(image);
}

// Returns whether the program has been rebuilt.
static bool adapt(uint64_t number, struct fetched *record) {
    struct problem difference = {0}, doubt = {0};
    description_fits(reader_of(&record->parts[PART_DESCRIPTION]), reconfigure_is_wanted(),
                     &difference, &doubt);
    fetching_refuse(number, &difference);
    struct translation translation;
    struct reader image = checkpoint_image_in(&record->parts[PART_IMAGE]);
    translation_open(&translation, reader_of(&record->parts[PART_SYMBOL_MAP]));
    routes_each_image(&record->parts[PART_LOG], translate, &translation);
    translate(image, &translation);
    fetching_refuse(number, &translation.problem);
    reconfigure_prepare(number, record, &translation);
    translation_close(&translation);
    if (problem_found(&doubt))
        report_warning(job.rank == 0, "%s", doubt.text);
    image_skip_to_now(image);
    return translation.is_rebuilt;
}

static void check_standard_input(uint64_t number, const struct fetched *record) {
    struct buffer input = {0};
    struct problem difference = {0};
    routes_collect_input(&record->parts[PART_LOG], &input);
    if (!input_is_same(reader_of(&input)))
        problem_set(
            &difference,
            "standard input is not what the job has read; --reconfigure takes a new one on");
    buffer_release(&input);
    fetching_refuse(number, &difference);
}

static void check_standing(uint64_t number) {
    BUFFER_EACH(&shared.listings, const struct listing, listing)
        if (listing->number == number && listing->standing == ASIDE &&
            !foreign_is_trusted("resil-undo"))
            report_fatal("checkpoint %" PRIu64 " was set aside, and what the program had written "
                         "on the way there has been taken back; resume from another, or run with "
                         "--trust resil-undo to go on with the files as they are",
                         number);
    fetching_check(PMPI_Barrier(team.ranks));
}

// What is newer than the chosen one no longer fits the program's files once they are taken back.
static void tidy(const struct view *view, uint64_t chosen) {
    BUFFER_EACH(&view->listings, const struct listing, listing) {
        bool is_newer = listing->number > chosen;
        if (listing->standing >= PARTIAL || (is_newer && view == &on_node))
            catalog_remove(view->path.text, *listing);
        else if (is_newer && listing->standing == COMMITTED)
            catalog_move(view->path.text, *listing, ASIDE);
        else if (listing->number == chosen && listing->standing == ASIDE)
            catalog_move(view->path.text, *listing, COMMITTED);
    }
    if (view->listings.size)
        catalog_sync(view->path.text);
}

static void put_in_cache(struct fetched *record) {
    caches.epoch = 1;
    struct copy *own = cache_begin(&caches.own, caches.epoch);
    buffer_swap(&own->image, &record->parts[PART_IMAGE]);
    buffer_swap(&caches.own.log, &record->parts[PART_LOG]);
    cache_seal(&caches.own, own, caches.epoch);
    bool is_sent = !transfer_is_needed() || transfer_send(saving_adopt(), TRANSFER_WAIT);
    fetching_check(is_sent ? PMPI_Barrier(team.ranks) : MPI_ERR_OTHER);
}

const char *resume_tier(void) {
    return chosen_one.is_shared ? "shared" : "local";
}

bool resume_is_pending(void) {
    return chosen_one.is_pending;
}

void resume_commit(void) {
    if (!chosen_one.is_pending)
        return;
    // Set-up may have taken long.
    if (chosen_one.waits_for_replay &&
        !file_rollback_check_lasting_files(
            chosen_one.number, true,
            checkpoint_image_in(&cache_find(&caches.own, caches.epoch)->image), false))
        fetching_require(false);
    chosen_one.is_pending = false;
    if (directory.is_writable) {
        tidy(&shared, chosen_one.number);
        tidy(&on_node, chosen_one.number);
    }
    buffer_release(&shared.listings);
    buffer_release(&on_node.listings);
    directory_note_start(chosen_one.number, chosen_one.launch);
    fetching_check(PMPI_Barrier(team.ranks));
    if (chosen_one.number || directory.is_relaunch)
        fetching_require(file_rollback_lasting_files());
}

bool resume_load(void) {
    struct fetched record = FETCHED_EMPTY;

    // The launch before this one may have left it, and counted its checkpoints otherwise.
    record_remove_undo_log(job.rank);
    look();
    struct choice choice = choose_or_refuse(&record);
    check_standing(choice.number);
    bool is_rebuilt = choice.number && adapt(choice.number, &record);
    bool is_of_format_1 = choice.number && record.header.version == 1;
    if (choice.number && !replay_is_reconfiguring())
        check_standard_input(choice.number, &record);
    struct reader image =
        choice.number ? checkpoint_image_in(&record.parts[PART_IMAGE]) : (struct reader){0};
    if ((choice.number || directory.is_relaunch) &&
        !file_rollback_check_lasting_files(choice.number, choice.number && !is_of_format_1, image,
                                           true))
        fetching_require(false);
    uint64_t highest = greater(highest_in(&shared), highest_in(&on_node));
    flush_count =
        (struct flush_count){choice.number, (uint64_t)fetching_greatest((int64_t)highest), 0};
    chosen_one.is_pending = true;
    chosen_one.is_shared = choice.is_shared;
    chosen_one.number = choice.number;
    chosen_one.launch = choice.number ? record.header.launch : 0;
    // The replay may yet lead to a refusal. One of format 1 reads the files themselves.
    chosen_one.waits_for_replay = fetching_greatest(
        (is_rebuilt || replay_is_reconfiguring() || inputs_unchecked()) && !is_of_format_1);
    if (!chosen_one.waits_for_replay)
        resume_commit();
    // A node has gone, and with it the second copy of some ranks.
    if (choice.number && !choice.is_shared && fetching_greatest(record.has_travelled))
        schedule_request_after_resume();
    if (choice.is_shared)
        flush_build_on(choice.number, &record.index);
    if (choice.number) {
        kills_at(POINT_LOAD);
        output_mark_loaded(job.rank, choice.number);
        put_in_cache(&record);
    }
    if (job.rank == 0 && choice.number)
        report_say("resuming from checkpoint %" PRIu64 ", at iteration %" PRIu64, choice.number,
                   record.header.iteration);
    else if (job.rank == 0 && (directory.had_job || directory.is_relaunch))
        report_say("%s has no checkpoint yet, so the job starts over", directory.path.text);
    fetched_release(&record);
    return choice.number;
}
