#include "message_log/local_recovery.h"

#include "checkpoint/files/file_rollback.h"
#include "checkpoint/schedule.h"
#include "files/provider.h"
#include "files/touches.h"
#include "job/kills.h"
#include "message_log/catch_up.h"
#include "message_log/determinants.h"
#include "message_log/level.h"
#include "message_log/local_vote.h"
#include "message_log/receipts.h"
#include "message_log/redo.h"
#include "message_log/results.h"
#include "message_log/traffic.h"
#include "mpi/comms.h"
#include "mpi/hooks.h"
#include "mpi/requests.h"
#include "store/cache.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

static struct objection objection;
static struct local_vote local_vote;
static uint64_t logged_epoch;
static double interval_start;

static void record_from_here(void) {
    touches_begin();
    files_touch_all();
    choices_begin(caches.epoch);
    message_log_mode = MESSAGE_LOG_RECORDING;
    if (level_obstacle())
        local_forgo("%s", level_obstacle());
    else if (!message_log_begin())
        local_forgo("the communicators of rank %d do not fit --message-limit", job.rank);
    else
        choices_send();
    traffic_log_receives();
}

void local_begin_interval(void) {
    message_log_mode = MESSAGE_LOG_OFF;
    objection = (struct objection){0};
    logged_epoch = caches.epoch;
    interval_start = context_now();
    // The sum over all ranks is 0, and a rank that goes back counts from there.
    requests_message_balance = 0;
    traffic_begin();
    // The rank whose copy this one holds may log in intervals in which this rank does not.
    determinants_collect();
    if (level_is_local() && job.spares)
        record_from_here();
    else
        message_log_release();
}

double local_fill(void) {
    return message_log_mode == MESSAGE_LOG_RECORDING
               ? (double)(message_log_size() + choices_size()) / (double)(message_log_limit() + 1)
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
    catch_up_stop_watching();
    team_revoke();
    comms_revoke();
    team_has_news = true;
}

void local_forgo(const char *format, ...) {
    enum message_log_mode mode = message_log_mode;
    if (mode != MESSAGE_LOG_RECORDING && mode != MESSAGE_LOG_CATCHING_UP)
        return;
    IN_RUNTIME;
    message_log_mode = MESSAGE_LOG_OFF;
    va_list arguments;
    va_start(arguments, format);
    object(OBJECTION_OBSTACLE, format, arguments);
    va_end(arguments);
    if (mode == MESSAGE_LOG_RECORDING) {
        choices_note_end(objection.problem.text);
        choices_send();
    } else if (receipts_are_ahead()) {
        stop_everyone();
    }
}

void local_give_up(enum objection_kind kind, const char *format, ...) {
    message_log_mode = MESSAGE_LOG_OFF;
    va_list arguments;
    va_start(arguments, format);
    object(kind, format, arguments);
    va_end(arguments);
    stop_everyone();
}

void local_interrupt(void) {
    local_vote = (struct local_vote){0};
    catch_up_end();
}

bool local_prepare(void) {
    if (job.rank == NO_RANK || !caches.epoch || !level_is_local())
        return true;
    struct objection own = {0};
    if (!job.is_replacement && message_log_mode != MESSAGE_LOG_RECORDING)
        own = objection;
    else if (!job.is_replacement && logged_epoch != caches.epoch)
        problem_set(&own.problem, "the failure came while a checkpoint was being committed");
    if (!job.is_replacement && message_log_mode != MESSAGE_LOG_RECORDING &&
        !problem_found(&own.problem))
        own = (struct objection){
            {"no checkpoint has been committed since the start or the last failure"},
            OBJECTION_VAGUE};
    if (comms_are_finalized && own.kind != OBJECTION_DIFFERENCE)
        own = (struct objection){{"the failure came after MPI_Finalize"}, OBJECTION_OBSTACLE};
    return local_vote_hold(&own, job.is_replacement ? 0 : context_now() - interval_start,
                           &local_vote);
}

void local_commit(void) {
    message_log_mode = local_vote.part == LOCAL_STAYS ? MESSAGE_LOG_WAITING : MESSAGE_LOG_OFF;
    objection = (struct objection){0};
    determinants_forget();
}

enum local_part local_part(void) {
    return local_vote.part;
}

uint64_t local_reunion(void) {
    return local_vote.reunion;
}

// No step of the first run took longer than the whole of it.
static double patience(void) {
    return fmin(team_patience(), settings.repair_limit) + 2 * local_vote.seconds_lost;
}

bool local_redo(void) {
    local_vote.part = LOCAL_NONE;
    catch_up_sleep();
    if (!file_rollback_files_of_others() || !comms_rebuild_from(message_log_first_comm()) ||
        !results_agree(true))
        return false;
    kills_at(POINT_REDO);
    schedule_hold(local_vote.reunion);
    catch_up_watch(patience());
    if (!redo_log())
        return false;
    catch_up_report();
    return true;
}

bool local_catch_up(void) {
    local_vote.part = LOCAL_NONE;
    traffic_begin();
    message_log_mode = MESSAGE_LOG_CATCHING_UP;
    if (!message_log_begin()) {
        local_give_up(OBJECTION_FAILED_REPLAY,
                      "the communicators of rank %d do not fit --message-limit", job.rank);
        return false;
    }
    if (!results_agree(false))
        return false;
    catch_up_watch(patience());
    if (!receipts_are_open())
        catch_up_report();
    return true;
}

bool local_await(void) {
    if (message_log_mode == MESSAGE_LOG_RECORDING)
        return true;
    if (message_log_mode == MESSAGE_LOG_CATCHING_UP && receipts_are_ahead()) {
        local_give_up(OBJECTION_DIFFERENCE,
                      "in the replay, rank %d did not send all that it had the first time",
                      job.rank);
        return false;
    }
    message_log_mode = MESSAGE_LOG_OFF;
    return catch_up_await();
}
