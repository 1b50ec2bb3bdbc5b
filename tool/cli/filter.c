#include "cli/filter.h"

#include "common/fail.h"
#include "options/markers.h"

#include <math.h>

// A rollback goes to one of a rank's last two checkpoints.
enum { MARKS_KEPT = 4 };

// A place in a rank's output.
struct position {
    uint64_t lines;
    struct bytes unfinished;
};

struct mark {
    uint64_t epoch;
    bool undone; // by a rollback to an earlier one, so the epoch may be marked again
    struct position position;
};

// The checkpoints in files from `first` to `last`, between which the rank printed nothing.
struct filed_mark {
    uint64_t first;
    uint64_t last;
    struct position position;
};

// All zeros is a rank that has printed nothing, with epoch 0 marked there.
struct rank {
    uint64_t lines_passed;
    struct mark marks[MARKS_KEPT];
    struct filed_mark *filed; // all are kept, since any may be the last that is sound
    size_t filed_count;
    const struct process *foremost; // the last to write past the lines that were passed
};

enum role {
    ROLE_UNHEARD,
    ROLE_SPARE,   // its lines are dropped
    ROLE_COUNTED, // its lines are those of `rank`
    ROLE_FREE,    // its lines all pass
    ROLE_WAITING, // for `rank`'s mark of `awaited_epoch`
};

struct process {
    enum role role;
    struct rank *rank;
    struct position position;
    uint64_t awaited_epoch;
    double deadline;
    struct bytes held;
};

struct filter {
    const char *token;
    struct bytes *passed;
    int rank_count;
    int process_count;
    int waiting_count;
    bool has_new_mark;
    struct rank *ranks;
    struct process *processes;
    struct process launcher;
};

struct filter *filter_create(int ranks, int spares, const char *token, struct bytes *passed) {
    struct filter *filter = allocated(malloc(sizeof *filter));
    *filter = (struct filter){
        .token = token,
        .passed = passed,
        .rank_count = ranks,
        .process_count = ranks + spares,
        .ranks = allocated(calloc((size_t)ranks, sizeof(struct rank))),
        .processes = allocated(calloc((size_t)ranks + (size_t)spares, sizeof(struct process))),
        .launcher.role = ROLE_FREE};
    return filter;
}

static struct process *find_process(struct filter *filter, int index) {
    if (index == NO_PROCESS || index >= filter->process_count)
        return &filter->launcher;
    struct process *process = &filter->processes[index];
    if (process->role != ROLE_UNHEARD)
        return process;
    if (!filter->token)
        process->role = ROLE_FREE;
    else if (index < filter->rank_count)
        *process = (struct process){.role = ROLE_COUNTED, .rank = &filter->ranks[index]};
    else
        process->role = ROLE_SPARE;
    return process;
}

static void copy_position(struct position *to, const struct position *from) {
    to->lines = from->lines;
    bytes_assign(&to->unfinished, &from->unfinished);
}

static struct mark *slot_for(struct rank *rank, uint64_t epoch) {
    return &rank->marks[epoch % MARKS_KEPT];
}

static void set_mark(struct filter *filter, struct rank *rank, const struct position *position,
                     uint64_t epoch) {
    struct mark *mark = slot_for(rank, epoch);
    mark->epoch = epoch;
    mark->undone = false;
    copy_position(&mark->position, position);
    filter->has_new_mark = true;
}

static bool is_same_position(const struct position *left, const struct position *right) {
    size_t size = left->unfinished.size;
    return left->lines == right->lines && size == right->unfinished.size &&
           (size == 0 || memcmp(left->unfinished.data, right->unfinished.data, size) == 0);
}

static const struct filed_mark *file_mark(struct rank *rank, const struct position *position,
                                          uint64_t number) {
    size_t count = rank->filed_count;
    struct filed_mark *mark = count ? &rank->filed[count - 1] : NULL;
    if (!mark || mark->last + 1 != number || !is_same_position(&mark->position, position)) {
        if ((count & (count - 1)) == 0)
            rank->filed = allocated(realloc(rank->filed, (count ? 2 * count : 1) * sizeof *mark));
        mark = &rank->filed[rank->filed_count++];
        *mark = (struct filed_mark){.first = number};
        copy_position(&mark->position, position);
    }
    mark->last = number;
    return mark;
}

// A number may be used again, so the newest mark counts. An earlier run's checkpoint has none, and
// gets one here for the launches to come.
static const struct position *find_filed(struct rank *rank, uint64_t number) {
    for (size_t i = rank->filed_count; i-- > 0;)
        if (rank->filed[i].first <= number && number <= rank->filed[i].last)
            return &rank->filed[i].position;
    return &file_mark(rank, &(struct position){.lines = rank->lines_passed}, number)->position;
}

static bool has_awaited_mark(const struct process *process) {
    const struct mark *mark = slot_for(process->rank, process->awaited_epoch);
    return mark->epoch == process->awaited_epoch && !mark->undone;
}

static void resume(struct process *process) {
    struct rank *rank = process->rank;
    const struct mark *mark = slot_for(rank, process->awaited_epoch);
    // If the mark never came, neither did any line after it.
    const struct position end = {.lines = rank->lines_passed};
    copy_position(&process->position,
                  mark->epoch == process->awaited_epoch ? &mark->position : &end);
    for (int i = 0; i < MARKS_KEPT; i++)
        rank->marks[i].undone = rank->marks[i].epoch > process->awaited_epoch;
    process->role = ROLE_COUNTED;
}

static void pass(struct filter *filter, const struct bytes *text) {
    bytes_append(filter->passed, text->data, text->size);
}

// A rank's unfinished line will come again from a mark. Any other must be ended here.
static void change_role(struct filter *filter, struct process *process, enum role role) {
    if (process->role == ROLE_FREE && process->position.unfinished.size > 0) {
        pass(filter, &process->position.unfinished);
        bytes_append(filter->passed, "\n", 1);
    }
    process->position.unfinished.size = 0;
    process->role = role;
}

static void obey(struct filter *filter, struct process *process, struct marker marker, double now) {
    struct rank *named =
        marker.rank < (uint32_t)filter->rank_count ? &filter->ranks[marker.rank] : NULL;
    bool counted = process->role == ROLE_COUNTED;
    if (marker.kind == MARKER_START && counted) {
        set_mark(filter, process->rank, &process->position, 0);
    } else if (marker.kind == MARKER_MARK && counted && named == process->rank) {
        set_mark(filter, named, &process->position, marker.epoch);
    } else if (marker.kind == MARKER_FILED && counted && named == process->rank) {
        file_mark(named, &process->position, marker.epoch);
    } else if (marker.kind == MARKER_LOADED && named) {
        set_mark(filter, named, find_filed(named, marker.epoch), 1);
    } else if (marker.kind == MARKER_FREE) {
        change_role(filter, process, ROLE_FREE);
    } else if (marker.kind == MARKER_RESUME && named) {
        change_role(filter, process, ROLE_WAITING);
        process->rank = named;
        process->awaited_epoch = marker.epoch;
        process->deadline = now + FILTER_PATIENCE_SECONDS;
        if (has_awaited_mark(process))
            resume(process);
        else
            filter->waiting_count++;
    }
}

static bool is_on_new_line(const struct process *process) {
    return process->role == ROLE_FREE || (process->role == ROLE_COUNTED &&
                                          process->position.lines >= process->rank->lines_passed);
}

static void end_line(struct filter *filter, struct process *process, double now) {
    struct bytes *line = &process->position.unfinished;
    struct marker marker;
    if (filter->token && marker_ends_line(line->data, line->size, filter->token, &marker)) {
        line->size -= MARKER_SIZE;
        obey(filter, process, marker, now);
        return;
    }
    bool is_new = is_on_new_line(process);
    if (is_new)
        pass(filter, line);
    line->size = 0;
    process->position.lines++;
    if (is_new && process->role == ROLE_COUNTED)
        process->rank->lines_passed = process->position.lines;
}

static void take_text(struct filter *filter, struct process *process, const char *text, size_t size,
                      double now) {
    while (size > 0 && process->role != ROLE_WAITING) {
        const char *newline = memchr(text, '\n', size);
        size_t length = newline ? (size_t)(newline - text) + 1 : size;
        bytes_append(&process->position.unfinished, text, length);
        text += length;
        size -= length;
        if (newline)
            end_line(filter, process, now);
    }
    bytes_append(&process->held, text, size);
    if (process->role == ROLE_COUNTED && is_on_new_line(process))
        process->rank->foremost = process;
}

static void release(struct filter *filter, struct process *process, double now) {
    struct bytes held = process->held;
    process->held = (struct bytes){0};
    filter->waiting_count--;
    resume(process);
    take_text(filter, process, held.data, held.size, now);
    bytes_free(&held);
}

// One whose mark has come, or else the one for the earliest epoch among those that are due, since
// its held text may hold the marks that others wait for.
static struct process *next_to_release(struct filter *filter, double due) {
    struct process *overdue = NULL;
    for (int i = 0; filter->waiting_count > 0 && i < filter->process_count; i++) {
        struct process *process = &filter->processes[i];
        if (process->role != ROLE_WAITING)
            continue;
        if (has_awaited_mark(process))
            return process;
        if (process->deadline <= due &&
            (!overdue || process->awaited_epoch < overdue->awaited_epoch))
            overdue = process;
    }
    return overdue;
}

static void release_all(struct filter *filter, double due, double now) {
    for (struct process *process; (process = next_to_release(filter, due));)
        release(filter, process, now);
    filter->has_new_mark = false;
}

void filter_take(struct filter *filter, struct piece piece, double now) {
    take_text(filter, find_process(filter, piece.process), piece.text, piece.size, now);
    if (filter->has_new_mark)
        release_all(filter, -HUGE_VAL, now);
}

bool filter_is_waiting(const struct filter *filter) {
    return filter->waiting_count > 0;
}

void filter_expire(struct filter *filter, double now) {
    release_all(filter, now, now);
}

static void forget_process(struct filter *filter, struct process *process, enum role role) {
    change_role(filter, process, role);
    bytes_free(&process->position.unfinished);
    *process = (struct process){.role = role};
}

static void forget_marks(struct rank *rank) {
    for (int slot = 0; slot < MARKS_KEPT; slot++) {
        bytes_free(&rank->marks[slot].position.unfinished);
        rank->marks[slot] = (struct mark){0};
    }
}

void filter_relaunch(struct filter *filter, int spares) {
    release_all(filter, HUGE_VAL, 0);
    for (int i = 0; i < filter->process_count; i++)
        forget_process(filter, &filter->processes[i], ROLE_UNHEARD);
    forget_process(filter, &filter->launcher, ROLE_FREE);
    for (int i = 0; i < filter->rank_count; i++) {
        forget_marks(&filter->ranks[i]);
        filter->ranks[i].foremost = NULL;
    }
    free(filter->processes);
    filter->process_count = filter->rank_count + spares;
    filter->processes = allocated(calloc((size_t)filter->process_count, sizeof(struct process)));
}

// Only the very last line of the stream stays without a newline.
static void finish_process(struct filter *filter, struct process *process, bool *line_is_open) {
    struct bytes *line = &process->position.unfinished;
    if (line->size > 0 && is_on_new_line(process) &&
        (process->role == ROLE_FREE || process->rank->foremost == process)) {
        if (*line_is_open)
            bytes_append(filter->passed, "\n", 1);
        pass(filter, line);
        *line_is_open = true;
    }
    bytes_free(line);
}

void filter_finish(struct filter *filter) {
    release_all(filter, HUGE_VAL, 0);
    bool line_is_open = false;
    for (int i = 0; i < filter->process_count; i++)
        if (filter->processes[i].role != ROLE_UNHEARD)
            finish_process(filter, &filter->processes[i], &line_is_open);
    finish_process(filter, &filter->launcher, &line_is_open);
    for (int i = 0; i < filter->rank_count; i++) {
        struct rank *rank = &filter->ranks[i];
        forget_marks(rank);
        for (size_t mark = 0; mark < rank->filed_count; mark++)
            bytes_free(&rank->filed[mark].position.unfinished);
        free(rank->filed);
    }
    free(filter->ranks);
    free(filter->processes);
    free(filter);
}
