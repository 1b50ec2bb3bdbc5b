#include "verify/divergence.h"

#include "base/buffer.h"

#include <inttypes.h>
#include <stdlib.h>

// Each costs a copy of the state on disk.
enum { DENSE_PROBES = 3, PROBES = 8 };

// The first iteration that differs is from `low` to `high`.
struct search {
    const struct oracle *oracle;
    const struct trial *failed;
    uint64_t low, high;
    char *difference; // at `high`, once one has been seen
    char *skipped;
};

// Most faults show as soon as the job goes on.
static size_t choose_probes(const struct search *search, uint64_t probes[PROBES]) {
    size_t count = 0;
    for (uint64_t next = search->low; count < PROBES && next < search->high; count++) {
        probes[count] = next;
        uint64_t stride = count + 1 < DENSE_PROBES ? 1 : (search->high - next) / (PROBES - count);
        next += stride ? stride : 1;
    }
    return count;
}

static void narrow(struct search *search) {
    uint64_t probes[PROBES];
    size_t count = choose_probes(search, probes);
    struct buffer list = {0};
    for (size_t i = 0; i < count; i++)
        buffer_print(&list, "%s%" PRIu64, i ? "," : "", probes[i]);
    printf("looking at iterations %s\n", list.data);
    fflush(stdout);
    const struct trial *failed = search->failed;
    struct trial reference = {.snapshots = "reference", .snapshots_at = list.data};
    struct trial trial = {.level = failed->level,
                          .every = failed->every,
                          .kill = failed->kill,
                          .stop_at = failed->stop_at,
                          .seconds = failed->seconds,
                          .snapshots = "trial",
                          .snapshots_at = list.data};
    trial_run(search->oracle->trials, &reference);
    trial_run(search->oracle->trials, &trial);
    if (!search->skipped)
        search->skipped =
            oracle_skipped(search->oracle, &reference, &trial, (long long)trial.resumed_at);
    for (size_t i = 0; i < count && search->low < search->high; i++) {
        char *difference = oracle_state(search->oracle, &reference, &trial, (long long)probes[i]);
        search->low = difference ? search->low : probes[i] + 1;
        if (difference) {
            free(search->difference);
            search->difference = difference;
            search->high = probes[i];
            break;
        }
    }
    trial_free(&trial);
    trial_free(&reference);
    buffer_release(&list);
}

void divergence_search(const struct oracle *oracle, const struct trial *failed,
                       uint64_t iterations) {
    struct search search = {oracle, failed, failed->resumed_at, iterations, NULL, NULL};
    while (search.low < search.high)
        narrow(&search);
    if (search.difference)
        printf("the first difference is at the head of iteration %" PRIu64 ": %s\n", search.high,
               search.difference);
    else
        printf("the state is right at every head; the difference comes in the last iteration, or "
               "after the loop\n");
    if (search.skipped)
        printf("when the job went on at iteration %" PRIu64
               ", what `skip` leaves out differed: %s. "
               "Take out of the clause whatever an iteration reads before it writes it\n",
               failed->resumed_at, search.skipped);
    free(search.difference);
    free(search.skipped);
}
