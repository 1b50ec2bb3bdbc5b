#include "local/local.h"

#include "files/provider.h"
#include "files/touches.h"
#include "local/consent.h"
#include "local/deposits.h"
#include "local/level.h"
#include "local/receipts.h"
#include "local/redo.h"
#include "local/results.h"
#include "local/traffic.h"
#include "local/vigil.h"
#include "recover/kills.h"
#include "recover/rollback.h"
#include "recover/schedule.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

static struct objection objection;
static struct consent consent;
static uint64_t logged_epoch;
static double interval_start;

static void record_from_here(void) {
    touches_begin();
    files_touch_all();
    choices_begin(job.epoch);
    logbook_mode = LOGBOOK_RECORDING;
    if (level_obstacle())
        local_forgo("%s", level_obstacle());
    else if (!logbook_begin())
        local_forgo("the communicators of rank %d do not fit --message-limit", job.rank);
    else
        choices_deposit();
    for (struct request *request = requests_first(); request; request = request->next)
        if (request->state == REQUEST_ACTIVE) {
            traffic_choose_source(request);
            traffic_post(request);
        }
}

void local_begin_interval(void) {
    logbook_mode = LOGBOOK_OFF;
    objection = (struct objection){0};
    logged_epoch = job.epoch;
    interval_start = context_now();
    // The sum over all ranks is 0, and a rank that goes back counts from there.
    requests_message_balance = 0;
    traffic_begin();
    // The ward may log in intervals in which this rank does not.
    deposits_collect();
    if (level_is_local() && job.spares)
        record_from_here();
    else
        logbook_release();
}

double local_fill(void) {
    return logbook_mode == LOGBOOK_RECORDING
               ? (double)(logbook_size() + choices_size()) / (double)job.options.message_limit
               : 0;
}

static void object(enum objection_kind kind, const char *format, va_list arguments) {
    // What follows from a difference must not hide it.
    if (objection.kind == OBJECTION_DIFFERENCE)
        return;
    objection.kind = kind;
    vsnprintf(objection.problem.text, sizeof objection.problem.text, format, arguments);
}

static void stop_everyone(void) {
    vigil_stop_watching();
    team_revoke();
    comms_revoke();
    team_has_news = true;
}

void local_forgo(const char *format, ...) {
    enum logbook_mode mode = logbook_mode;
    if (mode != LOGBOOK_RECORDING && mode != LOGBOOK_CATCHING_UP)
        return;
    IN_RUNTIME;
    logbook_mode = LOGBOOK_OFF;
    va_list arguments;
    va_start(arguments, format);
    object(OBJECTION_OBSTACLE, format, arguments);
    va_end(arguments);
    if (mode == LOGBOOK_RECORDING) {
        choices_note_end(objection.problem.text);
        choices_deposit();
    } else if (receipts_are_ahead()) {
        stop_everyone();
    }
}

void local_give_up(const char *format, ...) {
    logbook_mode = LOGBOOK_OFF;
    va_list arguments;
    va_start(arguments, format);
    object(OBJECTION_OBSTACLE, format, arguments);
    va_end(arguments);
    stop_everyone();
}

void local_note_difference(const char *format, ...) {
    logbook_mode = LOGBOOK_OFF;
    va_list arguments;
    va_start(arguments, format);
    object(OBJECTION_DIFFERENCE, format, arguments);
    va_end(arguments);
    stop_everyone();
}

void local_interrupt(void) {
    consent = (struct consent){0};
    vigil_end();
}

bool local_prepare(void) {
    if (job.rank == NO_RANK || !job.epoch || !level_is_local())
        return true;
    struct objection own = {0};
    if (!job.is_replacement && logbook_mode != LOGBOOK_RECORDING)
        own = objection;
    else if (!job.is_replacement && logged_epoch != job.epoch)
        problem_set(&own.problem, "the failure came while a checkpoint was being committed");
    if (!job.is_replacement && logbook_mode != LOGBOOK_RECORDING && !problem_found(&own.problem))
        own = (struct objection){
            {"no checkpoint has been committed since the start or the last failure"},
            OBJECTION_VAGUE};
    if (job.finalized && own.kind != OBJECTION_DIFFERENCE)
        own = (struct objection){{"the failure came after MPI_Finalize"}, OBJECTION_OBSTACLE};
    return consent_seek(&own, job.is_replacement ? 0 : context_now() - interval_start, &consent);
}

void local_commit(void) {
    logbook_mode = consent.part == LOCAL_STAYS ? LOGBOOK_WAITING : LOGBOOK_OFF;
    objection = (struct objection){0};
    deposits_forget();
}

enum local_part local_part(void) {
    return consent.part;
}

uint64_t local_reunion(void) {
    return consent.reunion;
}

// No step of the first run took longer than the whole of it.
static double patience(void) {
    return fmin(team_patience(), job.options.repair_limit) + 2 * consent.seconds_lost;
}

bool local_stay(void) {
    consent.part = LOCAL_NONE;
    vigil_doze();
    if (!rollback_files_of_others() || !comms_rebuild_from(logbook_first_comm()) ||
        !results_agree(true))
        return false;
    kills_at(POINT_REDO);
    schedule_hold(consent.reunion);
    vigil_watch(patience());
    if (!redo_log())
        return false;
    vigil_report();
    return true;
}

bool local_catch_up(void) {
    consent.part = LOCAL_NONE;
    traffic_begin();
    logbook_mode = LOGBOOK_CATCHING_UP;
    if (!logbook_begin()) {
        local_give_up("the communicators of rank %d do not fit --message-limit", job.rank);
        return false;
    }
    if (!results_agree(false))
        return false;
    vigil_watch(patience());
    if (!receipts_are_open())
        vigil_report();
    return true;
}

bool local_await(void) {
    if (logbook_mode == LOGBOOK_RECORDING)
        return true;
    if (logbook_mode == LOGBOOK_CATCHING_UP && receipts_are_ahead()) {
        local_note_difference("in the replay, rank %d did not send all that it had the first time",
                              job.rank);
        return false;
    }
    logbook_mode = LOGBOOK_OFF;
    return vigil_await();
}
