#include "migrate/evacuation.h"

#include "base/map.h"
#include "base/report.h"
#include "checkpoint/files/flush.h"
#include "checkpoint/schedule.h"
#include "job/kills.h"
#include "job/roster.h"
#include "message_log/local_recovery.h"
#include "migrate/clone.h"
#include "migrate/spare_choice.h"
#include "migrate/successor.h"
#include "monitor/health.h"
#include "monitor/orders.h"
#include "monitor/pace.h"
#include "ulfm/process_map.h"
#include "ulfm/tags.h"
#include "ulfm/team.h"

#include <math.h>

// Of this rank's move.
static int spare = NO_PROCESS;
static bool is_ready;
static MPI_Request readiness = MPI_REQUEST_NULL;

// Each cause gets one try: a set-up that fails in one spare would use up the others too.
static bool has_heeded_alarm, is_slow, has_heeded_slowness, has_heeded_flag;

// Only the first process of a rank obeys --move.
static bool is_flagged(void) {
    const struct kill_list *list = &settings.move;
    for (size_t i = 0; !has_heeded_flag && job.rank == roster_process() && i < list->count; i++)
        if (list->entries[i].rank == job.rank && list->entries[i].iteration <= schedule_iteration())
            return true;
    return false;
}

static enum wish own_wish(void) {
    if (!has_heeded_alarm && health_now().health == HEALTH_ALARM)
        return WISH_LEAVE_HOST;
    if (is_slow && !has_heeded_slowness)
        return WISH_MOVE_FOR_SPEED;
    return is_flagged() ? WISH_MOVE : WISH_NONE;
}

static void lose_spare(void) {
    report_warning(true,
                   "rank %d stays on %s, since the spare that was to take it has gone; try "
                   "again with `resil evacuate`",
                   job.rank, roster_host());
    roster_note_death(process_map_launch_number(spare));
    clone_await();
    spare = NO_PROCESS;
}

static void listen_for_spare(void) {
    if (spare == NO_PROCESS || is_ready)
        return;
    enum arrival arrival = team_await(&readiness, has_heeded_flag ? HUGE_VAL : 0);
    is_ready = arrival == ARRIVED;
    // If it was another process that died, the repair brings the spare back.
    if (arrival == FAILED && !team_needs_repair())
        lose_spare();
}

static void vote(struct tally *own) {
    listen_for_spare();
    own->has_order = orders_are_waiting();
    own->health = (uint64_t)health_now().health;
    own->busy_share = pace_busy_share();
    own->wants_move = own_wish() != WISH_NONE;
    own->has_successor = spare != NO_PROCESS;
    own->awaits_successor = spare != NO_PROCESS && !is_ready;
}

static bool begins_moves(const struct tally *all) {
    return all->wants_move || all->has_order;
}

static bool ends_moves(const struct tally *all) {
    return all->has_successor && !all->awaits_successor && !begins_moves(all) && !all->wants_stop;
}

static void engage(int process) {
    spare = process;
    is_ready = false;
    clone_forget();
    size_t bytes = clone_send(spare);
    if (PMPI_Irecv(NULL, 0, MPI_BYTE, spare, TAG_READY, team.everyone, &readiness) != MPI_SUCCESS)
        lose_spare();
    report_event(EVENT_UNDERSTUDY, "\"iteration\":%llu,\"sent\":%zu",
                 (unsigned long long)schedule_iteration(), bytes);
}

static void tell_of_staying(int count) {
    report_warning(true, "%d of the ranks that should move have no healthy spare, and stay; %s",
                   count,
                   flush_is_possible() ? "a checkpoint is going to the files"
                                       : "with --dir, a checkpoint would go to files now");
}

static bool is_about_moving(const struct order *order) {
    return order->kind == ORDER_MOVE_RANK || order->kind == ORDER_LEAVE_HOST;
}

static bool begin_moves(const struct order *order, struct answer *answer) {
    enum wish wish = own_wish();
    if (wish == WISH_MOVE_FOR_SPEED)
        report_warning(true, "rank %d on %s has held the others up for longer than --slow-time",
                       job.rank, roster_host());
    if (wish == WISH_NONE && order->kind == ORDER_MOVE_RANK && order->number == job.rank)
        wish = WISH_MOVE;
    int is_wanted = wish != WISH_NONE || is_about_moving(order);
    if (PMPI_Allreduce(MPI_IN_PLACE, &is_wanted, 1, MPI_INT, MPI_LOR, team.ranks) != MPI_SUCCESS)
        return false;
    if (!is_wanted)
        return true;
    struct part part;
    uint64_t host = order->kind == ORDER_LEAVE_HOST ? hash_text(order->host) : 0;
    if (!spare_choice_make(wish, spare != NO_PROCESS, host, &part))
        return false;
    has_heeded_flag |= is_flagged();
    has_heeded_alarm |= wish == WISH_LEAVE_HOST;
    has_heeded_slowness |= wish == WISH_MOVE_FOR_SPEED;
    if (part.is_shunned)
        health_shun();
    if (part.other != NO_PROCESS)
        engage(part.other);
    if (job.rank == 0 && part.staying)
        tell_of_staying(part.staying);
    answer->moving = part.moving;
    answer->staying = part.staying;
    return true;
}

static bool send_last_copy(void) {
    kills_at(POINT_SWITCH);
    size_t bytes = clone_send(spare);
    bool is_done = clone_await() && PMPI_Recv(NULL, 0, MPI_BYTE, spare, TAG_READY, team.everyone,
                                              &(MPI_Status){0}) == MPI_SUCCESS;
    clone_forget();
    if (is_done)
        report_event(EVENT_SWITCH, "\"iteration\":%llu,\"sent\":%zu",
                     (unsigned long long)schedule_iteration(), bytes);
    else if (!team_needs_repair())
        lose_spare();
    return is_done;
}

static bool switch_over(void) {
    int any_moves = spare != NO_PROCESS && send_last_copy();
    if (PMPI_Allreduce(MPI_IN_PLACE, &any_moves, 1, MPI_INT, MPI_LOR, team.ranks) != MPI_SUCCESS)
        return false;
    if (any_moves)
        local_forgo("a rank was moving");
    return !any_moves;
}

static void forecast(struct tally *own, uint64_t next) {
    (void)next;
    orders_poll();
    vote(own);
}

static void conclude(const struct round *round, struct outlook *outlook) {
    if (settings.move.count)
        outlook->seconds = 0;
    is_slow |= !successor.was_slow && pace_is_slow(round->own.busy_share, round->all.busy_share);
    outlook->is_due |= begins_moves(&round->all) || ends_moves(&round->all);
}

// The process that is to leave must not be writing files.
static bool prepare(struct tally *all) {
    all->must_last |= begins_moves(all) || ends_moves(all);
    all->wants_file = begins_moves(all) || (all->wants_file && !ends_moves(all));
    return !ends_moves(all) || flush_finish(&(uint64_t){0});
}

static void release_caches(void) {
    clone_await();
}

static bool follow_up(const struct tally *all) {
    orders_note_checkpoint();
    if (!begins_moves(all))
        return !ends_moves(all) || switch_over();
    struct order order;
    struct answer answer = {.iteration = all->iteration,
                            .file = flush_is_possible() ? flush_count.current : 0};
    if (!orders_share(&order) || !begin_moves(&order, &answer))
        return false;
    if (order.kind)
        orders_answer(answer);
    return true;
}

const struct participant evacuation_participant = {.forecast = forecast,
                                                   .conclude = conclude,
                                                   .vote = vote,
                                                   .prepare = prepare,
                                                   .release_caches = release_caches,
                                                   .follow_up = follow_up};

void evacuation_interrupt(void) {
    clone_await();
    PMPI_Wait(&readiness, &(MPI_Status){0});
    readiness = MPI_REQUEST_NULL;
}

// A spare whose first copy was cut short has gone back to sleep, and may be called again.
void evacuation_rejoin(int process) {
    if (spare != NO_PROCESS && process == NO_PROCESS)
        has_heeded_alarm = has_heeded_slowness = has_heeded_flag = false;
    spare = process;
    is_ready = true;
}
