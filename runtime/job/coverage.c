#include "job/coverage.h"

#include "base/context.h"
#include "base/report.h"
#include "job/job.h"
#include "job/record.h"

// A short test is mostly start-up, and has little to lose.
static const double least_share = 0.25, least_seconds_at_risk = 1;

static const struct resil_site *last_site;
static double start, last_head, covered;
static bool is_inside;

void coverage_start(void) {
    start = context_now();
}

void coverage_note_head(const struct resil_site *site, bool leaves) {
    double now = context_now();
    if (is_inside || (last_site && last_site->kind == RESIL_REGION))
        covered += now - last_head;
    last_site = site;
    last_head = now;
    is_inside = !leaves;
}

// The times of a replacement, or of a job that has resumed, say little of the program.
static bool has_run_from_start(void) {
    return job.spares == settings.spares && !RECORD_GET(resumed_from);
}

void coverage_finish(void) {
    if (job.rank != 0)
        return;
    if (is_inside)
        coverage_note_head(last_site, true);
    double seconds = context_now() - start, share = covered / seconds;
    enum gap gap = GAP_NONE;
    if (!job_is_protected()) {
        gap = GAP_NO_DIRECTIVE;
    } else if (!last_site) {
        gap = GAP_NOT_REACHED;
        report_warning(true, "rank 0 never reached a `#pragma resil loop`, so nothing was saved; "
                             "`resil suggest` names the loop that this input runs");
    } else if (share < least_share && seconds - covered > least_seconds_at_risk &&
               has_run_from_start()) {
        gap = GAP_LITTLE_TIME;
        report_warning(
            true,
            "%s:%d: the marked loop held only %d%% of the run's time, and a failure "
            "repeats all the work outside it; `resil suggest` names the loops that hold the time",
            last_site->file, last_site->line, (int)(100 * share));
    }
    RECORD_PROTECTION(gap, &gap);
    RECORD_PROTECTION(share_of_loops, &share);
}
