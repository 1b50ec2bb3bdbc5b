#include "checkpoint/budget.h"

#include "base/spill.h"
#include "base/thread.h"
#include "checkpoint/files/flush.h"
#include "checkpoint/redundancy/redundancy.h"
#include "checkpoint/redundancy/standby.h"
#include "checkpoint/redundancy/transfer.h"
#include "job/free_memory.h"
#include "process/process.h"
#include "state/image.h"
#include "store/cache.h"
#include "ulfm/process_map.h"
#include "ulfm/team.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

// The rest of what is free is the program's, to grow into.
static const double share_of_free = 0.75;
// Of a program that has allocated more than it could ever touch.
static const double least_share_of_free = 1.0 / 16;
static const double least_share_of_messages = 0.125;
// For what has no account of its own, such as the blocks that are under way; and for the slack of
// the images.
static const double overhead_bytes = 8 << 20, slack = 1.04;
static const double fastest_growth = 4e9; // bytes a second, of one rank

static double budget = HUGE_VAL, for_images, planned;
static bool was_lean;
static _Atomic double ceiling = HUGE_VAL;
static struct thread watcher;

static double ranks_here(void) {
    return nodes.ranks_here > 1 ? nodes.ranks_here : 1;
}

static double free_share(void) {
    IN_RUNTIME;
    return (double)free_memory(settings.sensors.root) / ranks_here();
}

// The heap tells when it grows. This is for the rest: libraries, mappings and other processes.
static void watch(void *unused) {
    (void)unused;
    for (double seconds = 0; !thread_await_stop(&watcher, seconds);) {
        double held = (double)spill_in_memory(), spare = free_share() - held / 6;
        if (spare < 0 && held > overhead_bytes) {
            ceiling = held / 2;
            spill_set_allowance(0, false);
        }
        seconds = fmax(5e-3, fmin(2, spare / fastest_growth));
    }
}

void budget_stop(void) {
    thread_stop(&watcher);
}

static double for_messages(double left) {
    return settings.spares && settings.recovery != RECOVERY_GLOBAL
               ? fmax(0, fmin((double)settings.message_limit, left))
               : 0;
}

static void allow(void) {
    for_images = fmax(
        0, fmin(ceiling, budget - overhead_bytes - for_messages(least_share_of_messages * budget)));
    spill_set_allowance((size_t)fmin(for_images, 1e18), !settings.memory);
}

// The program will take again what it has given back since the last time, and may touch all that
// it has allocated.
static double yet_to_be_taken(void) {
    IN_RUNTIME;
    double touched = (double)anonymous_memory() - (double)spill_in_memory();
    return (caches.epoch ? (double)spill_growth_undone() : 0) +
           fmax(0, (double)image_extent() - fmax(0, touched));
}

// A program that has yet to run its set-up will take as much as its image does.
void budget_measure(void) {
    double room = (double)(spill_in_memory() + flush_bytes_in_memory()) + free_share();
    room = fmax(room - yet_to_be_taken(), least_share_of_free * room);
    budget = settings.memory ? (double)settings.memory
                             : share_of_free * room / (process_is_past_set_up ? 1 : 2);
    allow();
}

static double guarding(int members) {
    return members ? (double)settings.parity_losses / (members - settings.parity_losses) : 1;
}

// All in units of the largest image.
struct plan {
    double room, taken;
    bool is_lean;
};

static void plan_for_spares(struct plan *plan) {
    int members = redundancy.groups.count ? redundancy.own_group.code.members : 0;
    // It takes clearly more room to go back, since the free memory varies.
    plan->is_lean = (2 + 2 * guarding(members)) * (plan->is_lean ? 1.25 : 1) > plan->room;
    if (!redundancy.members && 3 > plan->room) {
        int best = redundancy_best_parity();
        if (best && 1 + 2 * guarding(best) <= plan->room)
            redundancy_change_to_parity(members = best, caches.epoch + 1);
    }
    plan->taken = (transfer_is_lean(plan->is_lean) ? 1 : 2) + 2 * guarding(members);
}

static void plan_for_files(struct plan *plan) {
    plan->taken = 1 + (flush_needs_held_copy() ? guarding(redundancy.members) : 0);
    if (flush_holds_state_once())
        plan->taken *= 2;
}

static void announce(const struct plan *plan, double least_budget) {
    static char told[256];
    char choice[sizeof told];
    bool is_on_disk = plan->taken > plan->room;
    snprintf(choice, sizeof choice, "%s%s",
             !settings.spares                  ? "one image"
             : redundancy.members              ? "parity"
             : transfer_is_lean(plan->is_lean) ? "lean partner copies"
                                               : "partner copies",
             is_on_disk                 ? " on disk"
             : flush_holds_state_once() ? " in the nodes' memory"
                                        : " in memory");
    if (job.rank != 0 || !strcmp(choice, told))
        return;
    report_event(EVENT_MEMORY, "\"budget\":%.0f,\"choice\":\"%s\"", fmin(least_budget, 1e18),
                 choice);
    if (*told || is_on_disk || plan->is_lean || settings.memory)
        report_say("with %.0f MB of memory for each rank, checkpoints are kept as %s%s%s",
                   1e-6 * least_budget, choice, is_on_disk ? ", in " : "",
                   is_on_disk ? spill_directory() : "");
    memcpy(told, choice, sizeof told);
}

bool budget_plan(size_t image_size, bool *is_lean) {
    budget_measure();
    double logs = (double)(caches.own.log.size + caches.held.log.size);
    enum { IMAGE, ROOM, BUDGET, WAS_LEAN, FIGURES };
    double worst[FIGURES] = {slack * (double)image_size, -fmax(0, for_images - logs), -budget,
                             was_lean};
    if (PMPI_Allreduce(MPI_IN_PLACE, worst, FIGURES, MPI_DOUBLE, MPI_MAX, team.ranks) !=
        MPI_SUCCESS)
        return false;
    // So small an image never spills.
    struct plan plan = {.room = worst[IMAGE] < overhead_bytes / 8 ? HUGE_VAL
                                                                  : -worst[ROOM] / worst[IMAGE],
                        .is_lean = worst[WAS_LEAN] > 0};
    (settings.spares ? plan_for_spares : plan_for_files)(&plan);
    if (flush_holds_state_once() && plan.taken > plan.room) {
        if (!flush_leave_nodes())
            return false;
        plan_for_files(&plan);
    }
    planned = fmin(for_images, logs + plan.taken * worst[IMAGE]);
    *is_lean = was_lean = plan.is_lean;
    announce(&plan, -worst[BUDGET]);
    if (job.rank == 0 && plan.taken <= plan.room)
        standby_announce((size_t)(worst[IMAGE] / slack));
    if (!watcher.is_running && planned > 2 * overhead_bytes)
        thread_start(&watcher, watch, NULL);
    return true;
}

bool budget_is_ample(void) {
    return 4 * planned < budget;
}

// This log cannot make way for the program, so it takes only half of what is free.
size_t budget_for_messages(void) {
    double left = (budget - overhead_bytes - planned) / (settings.memory ? 1 : 2);
    return (size_t)for_messages(fmax(left, least_share_of_messages * budget));
}
