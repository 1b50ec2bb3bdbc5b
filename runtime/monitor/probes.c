#include "monitor/probes.h"

#include "base/context.h"
#include "base/map.h"
#include "base/report.h"
#include "job/job.h"
#include "mpi/hooks.h"
#include "options/profiles.h"
#include "options/quantities.h"
#include "resil_fortran_abi.h"
#include "state/globals.h"
#include "state/heap.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct probed_loop {
    struct loop_profile profile;
    char *file, *function;
    double last_pass; // 0 until this entry has begun an iteration
    double timed_seconds;
    uint64_t timed_iterations;
    uint64_t calls_before; // that pass
};

int resil_probes_wanted;

static const char *directory;
static double start, longest;
static uint64_t calls; // that communicate
static struct buffer loops;
static struct map numbers = MAP_OF(size_t);

static void count_call(void) {
    calls++;
}

void probes_start(void) {
    directory = getenv(PROFILE_VARIABLE);
    directory = directory ? quantity_scan_decimal(directory, &longest) : NULL;
    resil_probes_wanted = directory && *directory == ' ' && job.rank != NO_RANK;
    directory = resil_probes_wanted ? directory + 1 : NULL;
    start = context_now();
    // With no spares there is no transfer that would need the hook.
    if (resil_probes_wanted && !settings.spares)
        background_work = count_call;
}

static void add_extent(char *extent, size_t size, void *sum) {
    (void)extent;
    *(uint64_t *)sum += size;
}

static void add_global(const struct global *global, void *sum) {
    add_extent(global->range.start, global->range.size, sum);
}

static uint64_t state_bytes(void) {
    uint64_t sum = 0;
    heap_each_extent(add_extent, &sum);
    globals_each(add_global, &sum);
    return sum;
}

// A loop can be left in many ways, so its end is not seen. Its last iteration counts as an average
// one.
static void end_entry(struct probed_loop *loop, double now) {
    if (loop->last_pass && loop->timed_iterations)
        loop->profile.seconds +=
            fmin(now - loop->last_pass, loop->timed_seconds / (double)loop->timed_iterations);
    loop->last_pass = 0;
}

static void write_profile(bool has_finished) {
    resil_probes_wanted = false;
    double now = context_now();
    SCOPED_BUFFER(bytes);
    SCOPED_BUFFER(path);
    SCOPED_BUFFER(draft);
    BUFFER_PUSH(&bytes, struct profile_header, now - start, has_finished);
    BUFFER_EACH(&loops, struct probed_loop, loop) {
        end_entry(loop, now);
        loop->profile.seconds += loop->timed_seconds;
        buffer_append(&bytes, &loop->profile, sizeof loop->profile);
        buffer_append_sized(&bytes, loop->file, strlen(loop->file) + 1);
        buffer_append_sized(&bytes, loop->function, strlen(loop->function) + 1);
    }
    buffer_print(&path, "%s/%d", directory, job.rank);
    buffer_print(&draft, "%s.partial", path.data);
    FILE *file = fopen(draft.data, "we");
    if (!file || !fwrite(bytes.data, bytes.size, 1, file) || fclose(file) != 0 ||
        rename(draft.data, path.data) != 0)
        report_fatal(
            "cannot write %s: %s; run `resil suggest` in a directory that every host can reach",
            path.data, strerror(errno));
}

void probes_finish(void) {
    if (resil_probes_wanted)
        write_profile(true);
}

struct place {
    struct reader file, function;
    int line;
};

// The names are copied, since a library may be unloaded.
static struct probed_loop *find_loop(struct place place) {
    bool is_new;
    uint64_t key = hash_mix((uintptr_t)place.file.at, (uint64_t)place.line);
    size_t *number = map_insert(&numbers, key | 1, &is_new);
    if (is_new) {
        *number = BUFFER_COUNT(&loops, struct probed_loop);
        BUFFER_PUSH(&loops, struct probed_loop, {.line = (uint64_t)place.line},
                    strndup(place.file.at, place.file.left),
                    .function = strndup(place.function.at, place.function.left));
    }
    return BUFFER_AT(&loops, struct probed_loop, *number);
}

static void count(struct place place, bool begins_iteration) {
    if (!resil_probes_wanted || !context.main_thread)
        return;
    IN_RUNTIME;
    int error = errno;
    struct probed_loop *loop = find_loop(place);
    double now = context_now();
    if (!begins_iteration) {
        end_entry(loop, now);
        loop->profile.entries++;
    } else {
        loop->timed_seconds += loop->last_pass ? now - loop->last_pass : 0;
        loop->timed_iterations += loop->last_pass != 0;
        loop->profile.communicates |= loop->last_pass && calls != loop->calls_before;
        loop->calls_before = calls;
        loop->last_pass = now;
        uint64_t iterations = ++loop->profile.iterations;
        if (!(iterations & (iterations - 1)))
            loop->profile.state_bytes = state_bytes();
    }
    if (now - start > longest)
        write_profile(false);
    errno = error;
}

void resil_probe(const char *file, int line, const char *function, int begins_iteration) {
    count((struct place){{file, SIZE_MAX}, {function, SIZE_MAX}, line}, begins_iteration);
}

void resil_fortran_probe(const char *file, const char *procedure, const long *line,
                         const long *begins_iteration, unsigned long file_length,
                         unsigned long procedure_length) {
    count((struct place){{file, file_length}, {procedure, procedure_length}, (int)*line},
          *begins_iteration);
}
