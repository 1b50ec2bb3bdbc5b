#include "recovery/announce.h"

#include "checkpoint/files/flush.h"
#include "checkpoint/schedule.h"
#include "job/events.h"
#include "job/job.h"
#include "job/roster.h"
#include "recovery/crashes.h"
#include "recovery/repair.h"
#include "recovery/resume.h"
#include "store/cache.h"

static void note_new_process(void) {
    roster_note_start();
    crashes_note_replacement();
}

static void report_recovery(const char *role, bool is_local) {
    report_event(EVENT_RECOVERY, "\"iteration\":%llu,\"role\":\"%s\",\"level\":\"%s\"",
                 (unsigned long long)schedule_iteration(), role, is_local ? "local" : "global");
}

static void announce_recovery(unsigned long long iteration, bool is_local) {
    report_recovery(job.is_replacement ? "replacement" : "survivor", is_local);
    if (!job.is_replacement)
        return;
    note_new_process();
    if (is_local)
        report_say("rank %d died; a spare has taken over, and catches up from iteration %llu",
                   job.rank, iteration);
    else if (caches.epoch)
        report_say("rank %d died; a spare has taken over, and the job goes on from iteration %llu",
                   job.rank, iteration);
    else
        report_say("rank %d died before the first checkpoint; a spare has taken over, and set-up "
                   "runs again",
                   job.rank);
}

static void announce_move(unsigned long long iteration) {
    report_event(EVENT_MOVE, "\"iteration\":%llu,\"role\":\"%s\"", iteration,
                 job.is_replacement ? "replacement" : "survivor");
    if (!job.is_replacement)
        return;
    note_new_process();
    report_say("rank %d has moved to a spare on %s, at iteration %llu", job.rank, roster_host(),
               iteration);
}

void announce_resume(bool is_local) {
    unsigned long long iteration = schedule_iteration();
    events_begin();
    if (repair_is_move)
        announce_move(iteration);
    else if (!job.is_resuming)
        announce_recovery(iteration, is_local);
    else if (caches.epoch)
        report_event(EVENT_RESUME, "\"tier\":\"%s\",\"checkpoint\":%llu,\"iteration\":%llu",
                     resume_tier(), (unsigned long long)flush_count.current, iteration);
    job.is_replacement = job.is_resuming = repair_is_move = false;
}

void announce_redo(void) {
    report_recovery("survivor", true);
}
