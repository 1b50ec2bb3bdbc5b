#include "supervisor/summary.h"

#include "common/display.h"
#include "common/fail.h"
#include "supervisor/record.h"

#include <math.h>
#include <stdlib.h>

static bool has_fired(const struct run *run, const char *list, size_t entry) {
    unsigned char has;
    char *prefix = record_prefix(run->record);
    record_file_read(prefix, list, entry, &has, sizeof has);
    free(prefix);
    return has;
}

static void tell_of_idle_kills(const struct run *run) {
    const struct options *options = &run->job.options;
    for (size_t i = 0; i < options->kill.count; i++)
        if (!has_fired(run, RECORD_KILLED_PREFIX, i))
            say("--kill %d@%llu never fired, so it has tested nothing; name an iteration that the "
                "marked loop reaches",
                options->kill.entries[i].rank,
                (unsigned long long)options->kill.entries[i].iteration);
    for (size_t i = 0; i < options->kill_at.count; i++)
        if (!has_fired(run, RECORD_KILLED_AT_PREFIX, i))
            say("--kill-at never fired for process %d, so it has tested nothing; name an earlier "
                "time, or a step that the process reaches",
                options->kill_at.moments[i].process);
}

static void tell_of_gaps(const struct job *job, const struct protection *protection) {
    if (job->late_flag)
        say("%s was not applied, since it came after the program's name", job->late_flag);
    if (protection->gap == GAP_NO_DIRECTIVE)
        say("the job was not protected: the program has no marked loop, and `resil suggest` finds "
            "one");
    else if (protection->gap == GAP_NOT_REACHED)
        say("the job was not protected: it never reached a marked loop");
    else if (!job->options.spares && !job->may_relaunch)
        say("the job was not protected: it had neither --spares nor --dir");
    else if (protection->gap == GAP_LITTLE_TIME)
        say("the job was protected for only %.0f%% of its time", 100 * protection->share_of_loops);
}

static void tell_interval(const struct interval *interval) {
    if (interval->kind == INTERVAL_ITERATIONS)
        say("the interval was %s",
            display_count(interval->iterations, "iteration", "iterations").text);
    else if (interval->seconds > 0)
        say("the interval was %s%s", display_seconds(interval->seconds).text,
            interval->kind == INTERVAL_AUTO ? ", which Resil chose" : "");
}

void summary_print(const struct run *run, int status, bool is_stopped, double seconds) {
    struct tally tally = record_tally(run->record, run->job.ranks);
    const struct totals *totals = &tally.header.totals;
    const struct protection *protection = &tally.header.protection;
    if (!tally.started && run->launches == 1)
        return;
    if (!status)
        tell_of_idle_kills(run);
    if (run->job.options.quiet)
        return;
    say("the job %s after %s; %s took %s of that (%.1f%%)",
        is_stopped ? "stopped"
        : status   ? "failed"
                   : "finished",
        display_seconds(seconds).text,
        display_count(totals->checkpoints, "checkpoint", "checkpoints").text,
        display_seconds(totals->checkpoint_seconds).text,
        100 * totals->checkpoint_seconds / seconds);
    say("it had %s, %s and %s", display_count(totals->recoveries, "recovery", "recoveries").text,
        display_count(totals->moves, "move", "moves").text,
        display_count((unsigned)run->launches - 1, "relaunch", "relaunches").text);
    tell_interval(&protection->interval);
    if (totals->recoveries && *protection->why_global)
        say("recovery was global, not local: %.*s", (int)sizeof protection->why_global,
            protection->why_global);
    tell_of_gaps(&run->job, protection);
    if (run->relay && relay_saw_difference(run->relay))
        say("some lines differed when they were printed again; unless they only hold timings or "
            "the like, run `resil verify`");
    if (tally.header.differing_replays)
        say("%s differed from the first run, so the result may be wrong; run `resil verify`",
            display_count(tally.header.differing_replays, "replay", "replays").text);
    if (run->job.options.events && tally.header.has_begun_events && !tally.header.has_lost_lock)
        say("`resil report` makes a page of the events in %s", run->job.options.events);
}

double summary_first_checkpoint_due(const struct run *run) {
    static const double soonest = 30, usual = 600;
    const struct options *options = &run->job.options;
    if (run->launches > 1 || (!options->spares && !run->job.may_relaunch))
        return HUGE_VAL;
    return options->every.kind == INTERVAL_SECONDS ? fmax(soonest, options->every.seconds) : usual;
}

void summary_warn_if_no_checkpoint(const struct run *run) {
    struct record_header header = record_read_header(run->record);
    if (!header.totals.checkpoints && !header.resumed_from)
        say("no checkpoint after %s, so a failure now loses all the work; if set-up is over, the "
            "marked loop is not the one that runs, and `resil suggest` names that",
            display_seconds(summary_first_checkpoint_due(run)).text);
}
