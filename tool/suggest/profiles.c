#include "suggest/profiles.h"

#include "common/paths.h"
#include "common/text.h"
#include "options/profiles.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_ITERATIONS = 3 };

// A loop in a header has a profile in each unit.
struct loop_sums {
    struct measured_loop loop;
    uint64_t iterations_of_rank, all_iterations;
    double seconds;
};

static char *path_of(const char *directory, int rank) {
    return text_format("%s/%d", directory, rank);
}

bool profiles_are_written(const char *directory, int ranks) {
    bool are = true;
    for (int rank = 0; are && rank < ranks; rank++) {
        char *path = path_of(directory, rank);
        are = path_is_regular_file(path);
        free(path);
    }
    return are;
}

static uint64_t greater(uint64_t left, uint64_t right) {
    return left > right ? left : right;
}

static void add_loop(struct buffer *all, struct reader *profile, int rank) {
    const struct loop_profile *own = READER_TAKE(profile, struct loop_profile);
    const char *file = reader_take_sized(profile).at, *function = reader_take_sized(profile).at;
    struct loop_sums *sums = NULL;
    BUFFER_EACH(all, struct loop_sums, known)
        if (known->loop.line == own->line && text_equal(known->loop.file, file))
            sums = known;
    if (!sums)
        *(sums = buffer_extend(all, sizeof *sums)) =
            (struct loop_sums){.loop = {text_format("%s", file), text_format("%s", function),
                                        own->line, .fewest_iterations = rank ? 0 : UINT64_MAX}};
    sums->loop.entries = greater(sums->loop.entries, own->entries);
    sums->loop.state_bytes = greater(sums->loop.state_bytes, own->state_bytes);
    sums->iterations_of_rank += own->iterations;
    sums->loop.communicates |= own->communicates != 0;
    sums->seconds += own->seconds;
}

static void add_rank(struct profiles *profiles, struct buffer *all, const char *directory,
                     int rank) {
    char *path = path_of(directory, rank);
    struct reader profile;
    char *bytes = text_must_read(path, &profile.left);
    profile.at = bytes;
    const struct profile_header *header = READER_TAKE(&profile, struct profile_header);
    profiles->seconds = fmax(profiles->seconds, header->seconds);
    profiles->has_finished &= header->has_finished != 0;
    while (profile.left)
        add_loop(all, &profile, rank);
    BUFFER_EACH(all, struct loop_sums, sums) {
        uint64_t iterations = sums->iterations_of_rank;
        sums->loop.most_iterations = greater(sums->loop.most_iterations, iterations);
        if (iterations < sums->loop.fewest_iterations)
            sums->loop.fewest_iterations = iterations;
        sums->all_iterations += iterations;
        sums->iterations_of_rank = 0;
    }
    free(bytes);
    free(path);
}

// A loop that is entered again and again lies in another, which is the better place if it holds
// about as much of the time. One that never communicates is most likely set-up.
static double merit(const struct measured_loop *loop) {
    static const double weight_of_inner = 0.7, weight_of_silent = 0.1;
    double share = loop->share * (loop->entries > 1 ? weight_of_inner : 1) *
                   (loop->communicates ? 1 : weight_of_silent);
    return share + (loop->is_in_step && loop->most_iterations >= LEAST_ITERATIONS ? 1 : 0);
}

static int by_merit(const void *left, const void *right) {
    return (merit(left) < merit(right)) - (merit(left) > merit(right));
}

struct profiles profiles_read(const char *directory, int ranks) {
    struct profiles profiles = {.has_finished = true};
    SCOPED_BUFFER(all);
    for (int rank = 0; rank < ranks; rank++)
        add_rank(&profiles, &all, directory, rank);
    BUFFER_EACH(&all, struct loop_sums, sums) {
        struct measured_loop *loop = &sums->loop;
        // The ranks are not cut off at quite the same moment.
        uint64_t slack = profiles.has_finished ? 0 : 1 + loop->most_iterations / 50;
        loop->is_in_step =
            loop->fewest_iterations && loop->most_iterations - loop->fewest_iterations <= slack;
        loop->share = fmin(1, sums->seconds / ranks / profiles.seconds);
        loop->iteration_seconds = sums->seconds / (double)greater(1, sums->all_iterations);
        buffer_append(&profiles.loops, loop, sizeof *loop);
    }
    buffer_sort(&profiles.loops, sizeof(struct measured_loop), by_merit);
    return profiles;
}

void profiles_free(struct profiles *profiles) {
    BUFFER_EACH(&profiles->loops, const struct measured_loop, loop) {
        free(loop->file);
        free(loop->function);
    }
    buffer_release(&profiles->loops);
}
