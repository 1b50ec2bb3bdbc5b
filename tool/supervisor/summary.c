#include "supervisor/summary.h"

#include "common/display.h"
#include "common/fail.h"
#include "supervisor/record.h"

void summary_print(const struct run *run, int status, bool is_stopped, double seconds) {
    struct tally tally = record_tally(run->record, run->job.ranks);
    const struct totals *totals = &tally.header.totals;
    if (run->job.options.quiet || (!tally.started && run->launches == 1))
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
    if (run->relay && relay_saw_difference(run->relay))
        say("some lines differed when they were printed again; unless they only hold timings or "
            "the like, run `resil verify`");
    if (tally.header.differing_replays)
        say("%s differed from the first run, so the result may be wrong; run `resil verify`",
            display_count(tally.header.differing_replays, "replay", "replays").text);
    if (run->job.options.events && tally.header.has_begun_events && !tally.header.has_lost_lock)
        say("`resil report` makes a page of the events in %s", run->job.options.events);
}
