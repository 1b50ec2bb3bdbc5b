#include "message_log/level.h"

#include "job/record.h"
#include "message_log/local_recovery.h"
#include "message_log/traffic.h"
#include "mpi/windows.h"

#include <math.h>
#include <stdio.h>

static const double greatest_share = 0.03, seconds_to_measure = 0.5;

enum shape { HAS_CALLBACKS = 1, HAS_WINDOWS = 2, HAS_THREADS = 4 };

enum ground { UNTOLD, ASKED, ALONE, CALLBACKS, WINDOWS, THREADS, UNMEASURED, CHEAP, COSTLY };

static const char *const ground_texts[] = {
    [ASKED] = "--recovery asks for it",
    [ALONE] = "a single rank has no survivors",
    [CALLBACKS] = "the program has callbacks or asks for its role, so all ranks must go back",
    [WINDOWS] = "one-sided communication is not logged",
    [THREADS] =
        "MPI is called in a parallel region or a thread, which a rollback cannot leave at once",
    [UNMEASURED] = "the cost of logging has yet to be measured",
};

static enum ground told;
static uint64_t shapes;
static bool is_global;
static double start, early_checkpoints;

bool level_is_local(void) {
    return !is_global && settings.spares && settings.recovery != RECOVERY_GLOBAL && job.size > 1;
}

bool level_is_measured(void) {
    return settings.recovery == RECOVERY_UNSET;
}

void level_note_site(const struct resil_site *site) {
    if (site->flags & RESIL_CALLBACKS)
        shapes |= HAS_CALLBACKS;
    if (!start)
        start = context_now();
    level_note_caller();
}

void level_note_callbacks(void) {
    shapes |= HAS_CALLBACKS;
    local_forgo("%s", ground_texts[CALLBACKS]);
}

void level_note_caller(void) {
    if (!context.main_thread || context_in_openmp())
        shapes |= HAS_THREADS;
}

const char *level_obstacle(void) {
    return shapes & HAS_CALLBACKS ? ground_texts[CALLBACKS]
           : windows_first()      ? ground_texts[WINDOWS]
                                  : NULL;
}

// Whether the user should hear when a failure is met with a global rollback.
static bool level_is_relied_on(void) {
    return settings.recovery == RECOVERY_LOCAL || (shapes & HAS_THREADS);
}

void level_charge(double seconds) {
    early_checkpoints += seconds;
}

void level_vote(struct tally *own) {
    double seconds = context_now() - start;
    own->shuns_rollback = level_is_relied_on();
    own->shapes = shapes | (windows_first() ? HAS_WINDOWS : 0);
    double share = (traffic_seconds() + early_checkpoints) / fmax(seconds, seconds_to_measure);
    // Further measuring could not make it cheap.
    if (seconds >= seconds_to_measure || share > greatest_share)
        own->logging_share = 1e-9 + share;
}

static enum ground ground_of(const struct tally *all) {
    enum recovery asked = settings.recovery;
    return asked == RECOVERY_GLOBAL              ? ASKED
           : job.size == 1                       ? ALONE
           : all->shapes & HAS_CALLBACKS         ? CALLBACKS
           : all->shapes & HAS_WINDOWS           ? WINDOWS
           : asked == RECOVERY_LOCAL             ? ASKED
           : all->shapes & HAS_THREADS           ? THREADS
           : all->logging_share > greatest_share ? COSTLY
           : all->logging_share > 0              ? CHEAP
           : told == CHEAP                       ? CHEAP
                                                 : UNMEASURED;
}

static void tell(enum ground ground, double share) {
    char why[sizeof((struct protection *)0)->why_global] = "";
    int tenths = (int)(1000 * share + 0.5);
    if (ground == CHEAP || ground == COSTLY)
        snprintf(why, sizeof why, "logging takes %d.%d%% of the time, and may take %d%%",
                 tenths / 10, tenths % 10, (int)(100 * greatest_share + 0.5));
    else
        snprintf(why, sizeof why, "%s", ground_texts[ground]);
    report_event(EVENT_LEVEL, "\"level\":\"%s\",\"why\":\"%s\"",
                 level_is_local() ? "local" : "global", why);
    if (!level_is_local() && settings.recovery == RECOVERY_LOCAL)
        report_say("recovery is global, not local: %s", why);
    else if (!level_is_local() && ground != ASKED)
        RECORD_PROTECTION(why_global, why);
}

void level_hasten(const struct tally *all, double *round_seconds) {
    if (level_is_local() && level_is_measured() && !all->logging_share)
        *round_seconds = fmin(*round_seconds, seconds_to_measure / 4);
}

void level_review(const struct tally *all) {
    if (!settings.spares || is_global)
        return;
    enum ground ground = ground_of(all);
    shapes |= all->shapes & HAS_THREADS;
    is_global = !level_is_local() || ground == CALLBACKS || ground == WINDOWS || ground == COSTLY;
    if (is_global)
        local_forgo("the level is global");
    if (ground != told && job.rank == 0)
        tell(ground, all->logging_share);
    told = ground;
}

void level_settle(const struct tally *all) {
    level_review(all);
    static bool has_warned;
    if (has_warned || !(all->shapes & HAS_THREADS) || !executable.has_parallel_loops ||
        !job.spares || settings.dir)
        return;
    has_warned = true;
    if (job.rank == 0)
        report_say("ranks in a parallel region can recover only locally, which fails if threads "
                   "add in a varying order; add --dir, so that the job can also be relaunched");
}

void level_rejoin(bool all_are_local) {
    is_global |= !all_are_local && level_is_local();
}
