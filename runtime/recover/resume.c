#include "recover/resume.h"

#include "reconfigure/reconfigure.h"
#include "recover/checkpoint.h"
#include "recover/directory.h"
#include "recover/fetching.h"
#include "recover/filing.h"
#include "recover/kills.h"
#include "recover/nodes.h"
#include "recover/output.h"
#include "recover/rollback.h"
#include "recover/saving.h"
#include "recover/team.h"
#include "recover/transfer.h"
#include "state/description.h"
#include "state/glossary.h"

#include <inttypes.h>

// Rank 0 looks at --dir, and the first rank of each node at --local-dir.
struct view {
    struct path_text path;
    struct buffer listings;
};

static struct view shared, local;

static void look(void) {
    shared.path = directory.path;
    local.path = directory_local(directory.found.job);
    if (job.rank == 0 && directory.may_resume)
        catalog_list(shared.path.text, &shared.listings);
    if (nodes.local_rank == 0) {
        directory_remove_local(directory.former_job);
        catalog_list(local.path.text, &local.listings);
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
        uint64_t in_local = newest_before(&local, bound), in_shared = newest_before(&shared, bound);
        uint64_t number = greater(in_local, in_shared);
        if (number < lowest)
            return choice;
        choice.saw_shared |= in_shared == number;
        if ((in_local == number && fetch_local(number, record)) ||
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
                                    newest_before(&local, INT64_MAX)) == failing;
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
    fetching_check(PMPI_Barrier(job.ranks));
    return choice;
}

static void translate(struct reader image, void *argument) {
    const struct translation *translation = argument;
    image_each_location(image, &translation->visitor);
    if (translation->is_rebuilt)
        image_mark_as_translated(image);
}

static void adapt(uint64_t number, struct fetched *record) {
    struct problem difference = {0}, doubt = {0};
    description_fits(reader_of(&record->parts[PART_DESCRIPTION]), reconfigure_is_wanted(),
                     &difference, &doubt);
    fetching_refuse(number, &difference);
    struct translation translation;
    struct reader image = checkpoint_image_in(&record->parts[PART_IMAGE]);
    translation_open(&translation, reader_of(&record->parts[PART_GLOSSARY]));
    routes_each_image(&record->parts[PART_LOG], translate, &translation);
    translate(image, &translation);
    fetching_refuse(number, &translation.problem);
    reconfigure_prepare(number, &record->parts[PART_LOG],
                        checkpoint_header_in(&record->parts[PART_IMAGE])->leg, &translation);
    translation_close(&translation);
    if (problem_found(&doubt))
        report_warning(job.rank == 0, "%s", doubt.text);
    image_skip_to_now(image);
}

// What is newer than the chosen one no longer fits the program's files once they are taken back.
static void tidy(const struct view *view, uint64_t chosen) {
    BUFFER_EACH(&view->listings, const struct listing, listing) {
        bool is_newer = listing->number > chosen;
        if (listing->standing >= PARTIAL || (is_newer && view == &local))
            catalog_remove(view->path.text, *listing);
        else if (is_newer && listing->standing == COMMITTED)
            catalog_move(view->path.text, *listing, ASIDE);
        else if (listing->number == chosen && listing->standing == ASIDE) {
            report_warning(true,
                           "checkpoint %" PRIu64 " had been set aside, and the program's files may "
                           "lack what it wrote on the way there",
                           chosen);
            catalog_move(view->path.text, *listing, COMMITTED);
        }
    }
    if (view->listings.size)
        catalog_sync(view->path.text);
}

static void shelve(struct fetched *record) {
    job.epoch = 1;
    struct copy *own = shelf_begin(&job.own, job.epoch);
    buffer_swap(&own->image, &record->parts[PART_IMAGE]);
    buffer_swap(&job.own.log, &record->parts[PART_LOG]);
    shelf_seal(&job.own, own, job.epoch);
    bool is_sent = !transfer_is_needed() || transfer_send(saving_adopt(), TRANSFER_WAIT);
    fetching_check(is_sent ? PMPI_Barrier(job.ranks) : MPI_ERR_OTHER);
}

bool resume_load(void) {
    struct fetched record = {.parts[PART_LOG].may_spill = true};
    fetching_check(nodes_survey() ? MPI_SUCCESS : MPI_ERR_OTHER);
    look();
    struct choice choice = choose_or_refuse(&record);
    if (choice.number)
        adapt(choice.number, &record);
    uint64_t highest = greater(highest_in(&shared), highest_in(&local));
    filing_count =
        (struct filing_count){choice.number, (uint64_t)fetching_greatest((int64_t)highest), 0};
    if (directory.is_writable) {
        tidy(&shared, choice.number);
        tidy(&local, choice.number);
    }
    directory_note_start(choice.number, choice.number ? record.header.launch : 0);
    fetching_check(PMPI_Barrier(job.ranks));
    if (choice.number || directory.is_relaunch)
        fetching_check(rollback_lasting_files() ? MPI_SUCCESS : MPI_ERR_OTHER);
    // A node has gone, and with it the second copy of some ranks.
    if (choice.number && !choice.is_shared && fetching_greatest(record.has_travelled))
        schedule_request_after_resume();
    if (choice.is_shared)
        filing_build_on(choice.number, &record.index);
    if (choice.number) {
        kills_at(POINT_LOAD);
        output_mark_loaded(job.rank, choice.number);
        shelve(&record);
    }
    if (job.rank == 0 && choice.number)
        report_say("resuming from checkpoint %" PRIu64 ", at iteration %" PRIu64, choice.number,
                   record.header.iteration);
    else if (job.rank == 0 && (directory.had_job || directory.is_relaunch))
        report_say("%s has no checkpoint yet, so the job starts over", directory.path.text);
    fetched_release(&record);
    buffer_release(&shared.listings);
    buffer_release(&local.listings);
    return choice.number;
}
