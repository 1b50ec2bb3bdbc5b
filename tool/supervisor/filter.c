#include "supervisor/filter.h"

#include "common/fail.h"
#include "options/markers.h"
#include "supervisor/repeats.h"

#include <math.h>

// A rollback goes to one of a rank's last two checkpoints.
enum { MARKS_KEPT = 4 };
// Any checkpoint in files may be the last that is sound, but a resume from a very old one is rare.
enum { FILED_MARKS_KEPT = 1 << 10, FILED_MARKS_LISTED = 16 };
// How many shown lines are remembered, at 8 bytes each.
enum { SHOWN_PER_JOB = 1 << 25, MOST_SHOWN_PER_RANK = 1 << 22, LEAST_SHOWN_PER_RANK = 1 << 14 };

// A place in a rank's output.
struct position {
    struct repeats repeats;
    uint64_t checkpoints; // that lie before it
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

// Comes before the text of an unfinished line in a list of them.
struct listed_line {
    uint64_t rank;
    uint64_t first;
    uint64_t last;
    uint64_t size;
};

// Epoch 0 is marked at the start of the output until main begins.
struct rank {
    struct shown_lines shown;
    uint64_t most_checkpoints; // that any of its processes has come to
    struct mark marks[MARKS_KEPT];
    struct filed_mark *filed;
    size_t filed_count;
    uint64_t last_filed; // in this launch
    bool is_excused;
    const struct process *foremost; // the last to resume, or to write something new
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
    uint64_t repeats_end; // the count of checkpoints by which a repeated stretch is surely over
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
    int differing_rank;
    uint64_t first_unmarked;
    bool has_new_filed_mark; // so first_unmarked is out of date
    struct bytes inherited;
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
        .differing_rank = -1,
        .has_new_filed_mark = true,
        .launcher.role = ROLE_FREE};
    uint64_t limit = MOST_SHOWN_PER_RANK;
    while (limit > LEAST_SHOWN_PER_RANK && limit * (uint64_t)ranks > SHOWN_PER_JOB)
        limit /= 2;
    for (int i = 0; i < ranks; i++)
        filter->ranks[i].shown.limit = limit;
    return filter;
}

// Checkpoints may be timed, so a second pass is allowed twice as many as the first one had.
static void begin_counting(struct process *process) {
    struct rank *rank = process->rank;
    process->role = ROLE_COUNTED;
    process->repeats_end = 2 * (rank->most_checkpoints + 1) - process->position.checkpoints;
    rank->foremost = process;
}

static struct process *find_process(struct filter *filter, int index) {
    if (index == NO_PROCESS || index >= filter->process_count)
        return &filter->launcher;
    struct process *process = &filter->processes[index];
    if (process->role != ROLE_UNHEARD)
        return process;
    process->role = filter->token ? ROLE_SPARE : ROLE_FREE;
    if (filter->token && index < filter->rank_count) {
        process->rank = &filter->ranks[index];
        begin_counting(process);
    }
    return process;
}

static void copy_position(struct position *to, const struct position *from) {
    repeats_assign(&to->repeats, &from->repeats);
    to->checkpoints = from->checkpoints;
    bytes_assign(&to->unfinished, &from->unfinished);
}

static void free_position(struct position *position) {
    bytes_free(&position->repeats.pending);
    bytes_free(&position->unfinished);
}

static struct position end_of(const struct rank *rank) {
    return (struct position){.repeats.known = rank->shown.count,
                             .checkpoints = rank->most_checkpoints};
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

// Lines that a differing pass has left out must not cancel their like much later.
static void count_checkpoint(struct process *process) {
    struct position *position = &process->position;
    if (++position->checkpoints > process->rank->most_checkpoints)
        process->rank->most_checkpoints = position->checkpoints;
    if (position->checkpoints > process->repeats_end && position->repeats.unmatched > 0)
        repeats_end(&position->repeats);
}

static bool are_equal(const struct bytes *left, const struct bytes *right) {
    return left->size == right->size &&
           (left->size == 0 || memcmp(left->data, right->data, left->size) == 0);
}

static bool is_same_position(const struct position *left, const struct position *right) {
    return left->repeats.known == right->repeats.known &&
           are_equal(&left->repeats.pending, &right->repeats.pending) &&
           are_equal(&left->unfinished, &right->unfinished);
}

static void forget_oldest_filed(struct rank *rank, size_t count) {
    for (size_t i = 0; i < count; i++)
        free_position(&rank->filed[i].position);
    rank->filed_count -= count;
    for (size_t i = 0; i < rank->filed_count; i++)
        rank->filed[i] = rank->filed[i + count];
}

static struct filed_mark *file_mark(struct rank *rank, const struct position *position,
                                    uint64_t number) {
    if (rank->filed_count == FILED_MARKS_KEPT)
        forget_oldest_filed(rank, FILED_MARKS_KEPT / 2);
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

// The text is lent.
static struct bytes find_inherited(const struct filter *filter, const struct rank *rank,
                                   uint64_t number) {
    const struct bytes *list = &filter->inherited;
    struct bytes found = {0};
    struct listed_line line;
    for (size_t at = 0; list->size - at >= sizeof line; at += line.size) {
        memcpy(&line, list->data + at, sizeof line);
        at += sizeof line;
        if (line.size > list->size - at)
            break;
        if (line.rank == (uint64_t)(rank - filter->ranks) && line.first <= number &&
            number <= line.last)
            found = (struct bytes){.data = list->data + at, .size = line.size};
    }
    return found;
}

// A number may be used again, so the newest mark counts. An earlier run's checkpoint has none, and
// gets one here for the launches to come.
static const struct position *find_filed(const struct filter *filter, struct rank *rank,
                                         uint64_t number) {
    for (size_t i = rank->filed_count; i-- > 0;)
        if (rank->filed[i].first <= number && number <= rank->filed[i].last)
            return &rank->filed[i].position;
    struct position end = end_of(rank);
    end.unfinished = find_inherited(filter, rank, number);
    return &file_mark(rank, &end, number)->position;
}

static void note_filed(struct filter *filter, struct rank *rank, uint64_t number) {
    rank->last_filed = number;
    rank->is_excused = false;
    filter->has_new_filed_mark = true;
}

static bool has_awaited_mark(const struct process *process) {
    const struct mark *mark = slot_for(process->rank, process->awaited_epoch);
    return mark->epoch == process->awaited_epoch && !mark->undone;
}

static void resume(struct process *process) {
    struct rank *rank = process->rank;
    const struct mark *mark = slot_for(rank, process->awaited_epoch);
    // If the mark never came, neither did any line after it.
    const struct position end = end_of(rank);
    copy_position(&process->position,
                  mark->epoch == process->awaited_epoch ? &mark->position : &end);
    for (int i = 0; i < MARKS_KEPT; i++)
        rank->marks[i].undone = rank->marks[i].epoch > process->awaited_epoch;
    begin_counting(process);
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
        count_checkpoint(process);
        set_mark(filter, named, &process->position, marker.epoch);
    } else if (marker.kind == MARKER_FILED && counted && named == process->rank) {
        file_mark(named, &process->position, marker.epoch);
        note_filed(filter, named, marker.epoch);
    } else if (marker.kind == MARKER_LOADED && named) {
        set_mark(filter, named, find_filed(filter, named, marker.epoch), 1);
        note_filed(filter, named, marker.epoch);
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

static bool is_new_line(struct filter *filter, struct process *process) {
    if (process->role != ROLE_COUNTED)
        return process->role == ROLE_FREE;
    struct position *position = &process->position;
    struct rank *rank = process->rank;
    enum line_kind kind = repeats_take(&position->repeats, &rank->shown, &position->unfinished);
    if (kind == LINE_DIFFERENT && filter->differing_rank < 0)
        filter->differing_rank = (int)(rank - filter->ranks);
    if (kind != LINE_REPEATED)
        rank->foremost = process;
    return kind != LINE_REPEATED;
}

static void end_line(struct filter *filter, struct process *process, double now) {
    struct bytes *line = &process->position.unfinished;
    struct marker marker;
    if (filter->token && marker_ends_line(line->data, line->size, filter->token, &marker)) {
        line->size -= MARKER_SIZE;
        obey(filter, process, marker, now);
        return;
    }
    if (is_new_line(filter, process))
        pass(filter, line);
    line->size = 0;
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
    if (process->role == ROLE_COUNTED &&
        !repeats_are_pending(&process->position.repeats, &process->rank->shown))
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

int filter_differing_rank(const struct filter *filter) {
    return filter->differing_rank;
}

uint64_t filter_first_unmarked(struct filter *filter) {
    if (!filter->has_new_filed_mark)
        return filter->first_unmarked;
    uint64_t first = 0;
    for (const struct rank *rank = filter->ranks; rank < filter->ranks + filter->rank_count; rank++)
        if (!rank->is_excused && (first == 0 || rank->last_filed < first))
            first = rank->last_filed + 1;
    filter->has_new_filed_mark = false;
    return filter->first_unmarked = first;
}

void filter_excuse_ranks_before(struct filter *filter, uint64_t number) {
    // The marks may be among the lines that are held.
    if (filter_is_waiting(filter))
        return;
    for (int i = 0; i < filter->rank_count; i++)
        filter->ranks[i].is_excused |= filter->ranks[i].last_filed < number;
    filter->has_new_filed_mark = true;
}

void filter_list_unfinished(const struct filter *filter, struct bytes *list) {
    for (int i = 0; i < filter->rank_count; i++) {
        const struct rank *rank = &filter->ranks[i];
        size_t count = rank->filed_count;
        for (size_t at = count > FILED_MARKS_LISTED ? count - FILED_MARKS_LISTED : 0; at < count;
             at++) {
            const struct filed_mark *mark = &rank->filed[at];
            const struct bytes *text = &mark->position.unfinished;
            struct listed_line line = {(uint64_t)i, mark->first, mark->last, text->size};
            if (text->size == 0)
                continue;
            bytes_append(list, (const char *)&line, sizeof line);
            bytes_append(list, text->data, text->size);
        }
    }
}

void filter_inherit_unfinished(struct filter *filter, const struct bytes *list) {
    bytes_assign(&filter->inherited, list);
}

static void forget_process(struct filter *filter, struct process *process, enum role role) {
    change_role(filter, process, role);
    free_position(&process->position);
    *process = (struct process){.role = role};
}

static void forget_marks(struct rank *rank) {
    for (int slot = 0; slot < MARKS_KEPT; slot++) {
        free_position(&rank->marks[slot].position);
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
        note_filed(filter, &filter->ranks[i], 0);
    }
    free(filter->processes);
    filter->process_count = filter->rank_count + spares;
    filter->processes = allocated(calloc((size_t)filter->process_count, sizeof(struct process)));
}

// Only the very last line of the stream stays without a newline.
static void finish_process(struct filter *filter, struct process *process, bool *line_is_open) {
    struct bytes *line = &process->position.unfinished;
    if (line->size > 0 && (process->role == ROLE_FREE ||
                           (process->role == ROLE_COUNTED && process->rank->foremost == process))) {
        if (*line_is_open)
            bytes_append(filter->passed, "\n", 1);
        pass(filter, line);
        *line_is_open = true;
    }
    free_position(&process->position);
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
        forget_oldest_filed(rank, rank->filed_count);
        free(rank->filed);
        free(rank->shown.hashes);
    }
    bytes_free(&filter->inherited);
    free(filter->ranks);
    free(filter->processes);
    free(filter);
}
