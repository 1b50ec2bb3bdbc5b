#include "monitor/orders.h"

#include "base/context.h"
#include "checkpoint/checkpoint.h"
#include "checkpoint/schedule.h"
#include "checkpoint/stopping.h"
#include "job/record.h"
#include "store/cache.h"
#include "ulfm/team.h"

// Rounds and checkpoints can come much faster than a file system should hear of them.
static const double least_pause_seconds = 0.1;

static bool is_waiting;

static bool is_answered(uint64_t index) {
    struct answer answer;
    record_read_file(ANSWER_PREFIX, index, &answer, sizeof answer);
    return answer.is_given;
}

static struct order read_next(void) {
    struct order order;
    uint64_t taken = RECORD_GET(orders_taken), index = taken;
    for (;; index++) {
        record_read_file(ORDER_PREFIX, index, &order, sizeof order);
        if (!order.kind || (!order.is_withdrawn && !is_answered(index)))
            break;
    }
    if (index != taken)
        RECORD_SET(orders_taken, index);
    return order;
}

void orders_answer(struct answer answer) {
    answer.is_given = true;
    if (job.rank == 0)
        record_write_file(ANSWER_PREFIX, RECORD_GET(orders_taken), &answer, sizeof answer);
}

static bool tell_progress(void) {
    static double last;
    if (job.rank != 0 || !record_is_watched() || context_now() - last < least_pause_seconds)
        return false;
    last = context_now();
    const struct copy *own = cache_find(&caches.own, caches.epoch);
    struct progress progress = {schedule_iteration(), own != NULL,
                                own ? checkpoint_header_in(&own->image)->position.iteration : 0};
    record_write(offsetof(struct record_header, progress), &progress, sizeof progress);
    return true;
}

// A job that can act has rounds, which must find their turn to look for orders.
void orders_note_checkpoint(void) {
    if (!job_can_act())
        tell_progress();
}

// Spares come only with a launch, so the job stops at a checkpoint and `resil run` starts it again.
static void ask_for_spares(int count) {
    RECORD_SET(spares_wanted, (uint64_t)count);
    stopping_request();
}

void orders_poll(void) {
    if (!tell_progress())
        return;
    struct order order = read_next();
    int spares = RECORD_GET(spares_wanted) ? (int)RECORD_GET(spares_wanted) : job.spares;
    if (order.kind == ORDER_ADD_SPARES) {
        ask_for_spares(spares + order.number);
        orders_answer((struct answer){.spares = spares + order.number});
    } else if (settings.refill && settings.spares && !spares) {
        ask_for_spares(settings.spares);
    }
    is_waiting = order.kind && order.kind != ORDER_ADD_SPARES;
}

bool orders_are_waiting(void) {
    return is_waiting;
}

bool orders_share(struct order *order) {
    *order = is_waiting ? read_next() : (struct order){0};
    if (order->kind == ORDER_ADD_SPARES)
        order->kind = 0;
    is_waiting = false;
    return PMPI_Bcast(order, sizeof *order, MPI_BYTE, 0, team.ranks) == MPI_SUCCESS;
}
