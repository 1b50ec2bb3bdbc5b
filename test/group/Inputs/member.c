// A member that enters by a group file, prints each change, and leaves when its input ends.
//
//   member FILE ID PERIOD [observe]
#include <resil_group.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double seconds_of(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void print_change(struct resil_group *group, enum resil_group_change change,
                         const struct resil_group_member *member, void *argument) {
    (void)group, (void)argument;
    static const char *const names[] = {"joined", "suspected", "alive",    "died",
                                        "left",   "metadata",  "held-dead"};
    printf("%s %" PRIu64 " %.3f\n", names[change], member->card.id, seconds_of(CLOCK_MONOTONIC));
}

int main(int argc, char **argv) {
    if (argc != 4 && argc != 5) {
        fprintf(stderr, "usage: member FILE ID PERIOD [observe]\n");
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    struct resil_group_options options = {.id = strtoull(argv[2], NULL, 10),
                                          .address = "127.0.0.1",
                                          .period = strtod(argv[3], NULL),
                                          .is_observer = argc == 5,
                                          .callback = print_change};
    char error[RESIL_GROUP_ERROR_SIZE];
    struct resil_group *group = resil_group_from_file(&options, argv[1], 20, error, sizeof error);
    if (!group) {
        fprintf(stderr, "member: %s\n", error);
        return 1;
    }
    printf("ready %zu\n", resil_group_members(group, NULL, 0));
    while (getchar() != EOF)
        continue;
    struct resil_group_counters counters = resil_group_counters(group);
    printf("counters sent=%" PRIu64 " received=%" PRIu64 " probes=%" PRIu64 " failed=%" PRIu64
           " stalls=%" PRIu64 " replayed=%" PRIu64 " cpu=%.4f\n",
           counters.sent, counters.received, counters.probes, counters.failed_probes,
           counters.stalls, counters.replayed, seconds_of(CLOCK_PROCESS_CPUTIME_ID));
    resil_group_leave(group);
    resil_group_close(group);
    return 0;
}
