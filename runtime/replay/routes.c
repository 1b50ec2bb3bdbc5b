#include "replay/routes.h"

#include "base/spill.h"
#include "files/input.h"
#include "job/job.h"
#include "replay/mode.h"
#include "replay/protect.h"
#include "store/cache.h"
#include "store/journal.h"

enum entry_kind { ENTRY_LEG, ENTRY_INPUT, ENTRY_LAST_INPUT, ENTRY_INITIAL };

// In the log, each is followed by two sized parts: a leg's departure and journal, or input and
// none. With --dir, the entry after a leg has its initial state and none.
struct entry {
    uint16_t kind;
    uint16_t threads;
    int32_t exit;
    int64_t previous; // the leg to the loop that this one starts from
    uint64_t signature;
};

static struct route routes[1 + ROUTE_LIMIT] = {{.in_use = true, .leg = LEG_OF_MAIN}};
static struct problem problem;

void (*routes_await_readers)(void);

static struct {
    int route;
    int exit;
    struct buffer image;
    struct problem problem;
} departure = {.image = IMAGE_BUFFER};

static struct buffer way; // the legs from the goal back to main, as int64_t
static int64_t leg_in_replay;
static size_t input_logged;
static bool input_end_logged;

static struct buffer revision = LOG_BUFFER;
static int64_t revised_legs[1 + ROUTE_LIMIT] = {LEG_OF_MAIN};

struct route *route_at(int index) {
    return &routes[index];
}

const struct problem *routes_problem(void) {
    return &problem;
}

static int open_route(const struct path *path, const struct buffer *roots, int64_t leg) {
    for (int index = 1; index <= ROUTE_LIMIT; index++) {
        struct route *route = &routes[index];
        if (route->in_use)
            continue;
        route->in_use = true;
        route->tried = false;
        route->key = path->key;
        route->leg = leg;
        protect_get(&route->protected_ranges);
        scan_for_anchors(roots, &route->anchors);
        return index;
    }
    const struct resil_site *site = path->unclear ? path->unclear : path->site;
    problem_set(&problem,
                "%s:%d: loops have been entered in more than %d ways that cannot share a "
                "checkpoint, %s; put `#pragma resil loop` on the outer loop instead",
                site->file, site->line, ROUTE_LIMIT,
                path->unclear ? "since a call here holds values that have no name"
                              : "each with other references or array sizes");
    return ROUTE_NONE;
}

static bool leg_is_known(const struct resil_site *site) {
    if (problem_found(&departure.problem))
        return problem_set(&problem, "%s", departure.problem.text);
    if (!journal_is_complete())
        return problem_set(&problem,
                           "%s:%d: the MPI results before this loop do not fit the set-up log; "
                           "raise --spill-limit, name a larger disk with --spill-dir, or add "
                           "`#pragma resil loop` to the earlier loop that communicates",
                           site->file, site->line);
    return true;
}

static void write_leg(struct buffer *log, struct entry entry, int route, const struct buffer *roots,
                      const struct initial_header *first) {
    buffer_append(log, &entry, sizeof entry);
    buffer_append_sized(log, departure.image.data, departure.image.size);
    size_t start = buffer_begin_sized(log);
    journal_save(log);
    buffer_end_sized(log, start);
    if (!settings.dir)
        return;
    BUFFER_PUSH(log, struct entry, .kind = ENTRY_INITIAL);
    start = buffer_begin_sized(log);
    initial_save(log, roots, &routes[route].anchors, first);
    buffer_end_sized(log, start);
    buffer_append_sized(log, NULL, 0);
}

int routes_arrive(const struct path *path, const struct buffer *roots, bool *is_new) {
    journal_mode = JOURNAL_OFF;
    problem.text[0] = '\0';
    *is_new = false;
    for (int index = 1; index <= ROUTE_LIMIT; index++)
        if (routes[index].in_use && routes[index].key == path->key)
            return index;
    struct buffer *log = &caches.own.log;
    int index = leg_is_known(path->site) ? open_route(path, roots, (int64_t)log->size) : ROUTE_NONE;
    if (index == ROUTE_NONE)
        return index;
    *is_new = true;
    routes_await_readers();
    write_leg(log,
              (struct entry){ENTRY_LEG, (uint16_t)path->threads, departure.exit,
                             routes[departure.route].leg, path->signature},
              index, roots, NULL);
    return index;
}

void routes_depart(int route, int exit, const struct buffer *roots, const struct findings *findings,
                   const char *why_not) {
    departure.route = route;
    departure.exit = exit;
    departure.image.size = 0;
    departure.problem.text[0] = '\0';
    if (why_not)
        problem_set(&departure.problem, "%s", why_not);
    else if (findings)
        image_save(&departure.image, roots, &routes[route].anchors, findings);
    spill_seal(&departure.image);
    journal_record(why_not ? 0 : settings.log_limit + settings.spill_limit);
}

void routes_start_over(void) {
    routes_depart(ROUTE_FROM_MAIN, RESIL_EXIT_NONE, NULL, NULL, NULL);
}

void routes_log_input(void) {
    struct input_part part = input_collect(input_logged, settings.log_limit);
    if (!part.bytes.left && part.is_last == input_end_logged)
        return;
    routes_await_readers();
    BUFFER_PUSH(&caches.own.log, struct entry,
                .kind = part.is_last ? ENTRY_LAST_INPUT : ENTRY_INPUT);
    buffer_append_sized(&caches.own.log, part.bytes.at, part.bytes.left);
    buffer_append_sized(&caches.own.log, NULL, 0);
    input_logged += part.bytes.left;
    input_end_logged = part.is_last;
}

static const struct entry *take_entry(struct reader *log, struct leg *parts) {
    const struct entry *entry = READER_TAKE(log, struct entry);
    parts->exit = entry->exit;
    parts->departure = reader_take_sized(log);
    parts->journal = reader_take_sized(log);
    return entry;
}

static const struct entry *entry_at(int64_t offset, struct leg *parts) {
    struct reader log = reader_of(&caches.own.log);
    reader_take(&log, (size_t)offset);
    return take_entry(&log, parts);
}

static void each_of_kind(const struct buffer *log, enum entry_kind kind,
                         void (*visit)(struct reader part, void *argument), void *argument) {
    for (struct reader rest = reader_of(log); rest.left;) {
        struct leg parts;
        if (take_entry(&rest, &parts)->kind == kind && parts.departure.left)
            visit(parts.departure, argument);
    }
}

void routes_each_image(const struct buffer *log, void (*visit)(struct reader image, void *argument),
                       void *argument) {
    each_of_kind(log, ENTRY_LEG, visit, argument);
}

void routes_each_initial_state(const struct buffer *log,
                               void (*visit)(struct reader initial, void *argument),
                               void *argument) {
    each_of_kind(log, ENTRY_INITIAL, visit, argument);
}

// Moves `leg` to the one before.
static struct reader take_initial_state(const struct buffer *log, int64_t *leg) {
    struct reader rest = reader_of(log);
    struct leg parts;
    reader_take(&rest, (size_t)*leg);
    *leg = take_entry(&rest, &parts)->previous;
    bool is_there = rest.left && take_entry(&rest, &parts)->kind == ENTRY_INITIAL;
    return is_there ? parts.departure : (struct reader){0};
}

int64_t routes_count_initial_states(const struct buffer *log, int64_t leg) {
    int64_t count = 0;
    for (; leg != LEG_OF_MAIN; count++)
        if (!take_initial_state(log, &leg).left)
            return -1;
    return count;
}

struct reader routes_initial_state(int route) {
    int64_t leg = route == ROUTE_PENDING ? leg_in_replay : routes[route].leg;
    return take_initial_state(&caches.own.log, &leg);
}

void routes_revise_leg(int route, const struct buffer *roots, const struct initial_header *first) {
    struct entry entry = *entry_at(routes[route].leg, &(struct leg){0});
    entry.previous = revised_legs[departure.route];
    revised_legs[route] = (int64_t)revision.size;
    write_leg(&revision, entry, route, roots, first);
}

// The next checkpoint sends all of the new log.
void routes_adopt_revision(void) {
    for (int index = 1; index <= ROUTE_LIMIT; index++)
        routes[index].leg = revised_legs[index];
    buffer_swap(&caches.own.log, &revision);
    buffer_release(&revision);
    cache_find(&caches.own, caches.epoch)->log_size = caches.held.log.size = 0;
    input_logged = 0;
    input_end_logged = false;
}

void routes_collect_input(const struct buffer *log, struct buffer *input) {
    for (struct reader rest = reader_of(log); rest.left;) {
        struct leg parts;
        enum entry_kind kind = take_entry(&rest, &parts)->kind;
        if (kind == ENTRY_INPUT || kind == ENTRY_LAST_INPUT)
            buffer_append(input, parts.departure.at, parts.departure.left);
    }
}

static void review_input(void) {
    // The launcher gives the others an empty input.
    if (job.is_replacement && !job.is_resuming && (job.rank == 0 || caches.epoch))
        input_inherit();
    input_logged = 0;
    input_end_logged = false;
    if (replay_is_reconfiguring())
        return;
    for (struct reader log = reader_of(&caches.own.log); log.left;) {
        struct leg parts;
        const struct entry *entry = take_entry(&log, &parts);
        if (entry->kind == ENTRY_LEG || entry->kind == ENTRY_INITIAL)
            continue;
        input_end_logged = entry->kind == ENTRY_LAST_INPUT;
        if (job.is_replacement)
            input_put(input_logged, (struct input_part){parts.departure, input_end_logged});
        input_logged += parts.departure.left;
    }
}

static const int64_t *find_on_way(int64_t leg) {
    BUFFER_EACH(&way, const int64_t, step)
        if (*step == leg)
            return step;
    return NULL;
}

void routes_aim(int64_t leg) {
    way.size = 0;
    for (struct leg parts; leg != LEG_OF_MAIN; leg = entry_at(leg, &parts)->previous)
        BUFFER_PUSH(&way, int64_t, leg);
    BUFFER_PUSH(&way, int64_t, LEG_OF_MAIN);
    for (int index = 1; index <= ROUTE_LIMIT; index++)
        routes[index].in_use &= find_on_way(routes[index].leg) != NULL;
    review_input();
}

bool routes_on_the_way(int route) {
    return route >= 0 && routes[route].in_use;
}

bool routes_next_leg(int route, struct leg *leg) {
    const int64_t *step = find_on_way(routes[route].leg);
    if (step == BUFFER_AT(&way, int64_t, 0))
        return false;
    leg_in_replay = step[-1];
    entry_at(leg_in_replay, leg);
    // The routes further on are made again as the replay reaches them.
    for (int index = 1; index <= ROUTE_LIMIT; index++)
        routes[index].in_use &= routes[index].leg < leg_in_replay;
    return true;
}

int routes_arrive_again(const struct path *path, const struct buffer *roots) {
    struct leg parts;

    const struct entry *entry = entry_at(leg_in_replay, &parts);
    if (entry->threads && path->threads && entry->threads != path->threads)
        report_fatal("%s:%d: the checkpoint holds the variables of %d threads, and the team at "
                     "this loop has %d; run with as many as before (OMP_NUM_THREADS=%d, "
                     "OMP_DYNAMIC=false), or start over with --fresh",
                     path->site->file, path->site->line, entry->threads, path->threads,
                     entry->threads);
    if (entry->signature != path->signature || journal_has_unread())
        replay_diverge("the loop in %s (%s:%d)", path->site->function, path->site->file,
                       path->site->line);
    journal_mode = JOURNAL_OFF;
    int index = open_route(path, roots, leg_in_replay);
    routes[index].tried = true;
    return index;
}
