#include "message_log/catch_up.h"

#include "message_log/local_recovery.h"
#include "mpi/progress.h"
#include "mpi/requests.h"
#include "ulfm/team.h"

#include <math.h>
#include <time.h>

// A nap is a share of the time since something happened, so it delays the replay by no more.
static const double share_of_idleness = 0.5, least_idleness = 30e-6, longest_nap = 5e-3;

static bool is_dozing, has_reported;
static double last_step, last_sign, patience;
static MPI_Request all_reported;
static struct buffer sends;
static size_t sends_done;

static bool a_send_has_completed(void) {
    size_t before = sends_done;
    for (int done = true; done && sends_done < BUFFER_COUNT(&sends, MPI_Request);
         sends_done += done)
        if (PMPI_Request_get_status(*BUFFER_AT(&sends, MPI_Request, sends_done), &done,
                                    MPI_STATUS_IGNORE) != MPI_SUCCESS)
            done = false;
    return sends_done != before;
}

static void nap(double now) {
    if (a_send_has_completed())
        last_sign = now;
    double idleness = now - last_sign;
    if (idleness > least_idleness)
        nanosleep(
            &(struct timespec){0, (long)(1e9 * fmin(longest_nap, idleness * share_of_idleness))},
            NULL);
}

static int while_waiting(void) {
    static bool is_inside;
    if (is_inside || (!is_dozing && !patience))
        return 0;
    IN_RUNTIME;
    is_inside = true;
    double now = context_now();
    if (patience && now - last_step > patience)
        local_give_up(OBJECTION_FAILED_REPLAY, "the replay has stood still for %.0f s", patience);
    else if (is_dozing)
        nap(now);
    is_inside = false;
    return 0;
}

void catch_up_note_step(void) {
    static bool is_hooked;
    is_hooked = is_hooked || progress_add_hook(while_waiting);
    last_step = last_sign = context_now();
}

void catch_up_sleep(void) {
    is_dozing = true;
    catch_up_note_step();
}

void catch_up_add_send(MPI_Request request) {
    BUFFER_PUSH(&sends, MPI_Request, request);
}

void catch_up_watch(double seconds) {
    patience = seconds;
    catch_up_note_step();
}

void catch_up_stop_watching(void) {
    is_dozing = false;
    patience = 0;
}

void catch_up_report(void) {
    if (has_reported)
        return;
    has_reported = true;
    patience = 0;
    all_reported = MPI_REQUEST_NULL;
    if (PMPI_Ibarrier(team.ranks, &all_reported) != MPI_SUCCESS)
        team_revoke();
}

bool catch_up_await(void) {
    if (!has_reported)
        return true;
    bool have_all = team_await(&all_reported, HUGE_VAL) == ARRIVED && !team_needs_repair();
    catch_up_end();
    return have_all;
}

void catch_up_end(void) {
    catch_up_stop_watching();
    if (has_reported)
        requests_abandon(all_reported, NULL);
    has_reported = false;
    BUFFER_EACH(&sends, MPI_Request, request)
        requests_abandon(*request, NULL);
    buffer_release(&sends);
    sends_done = 0;
}
