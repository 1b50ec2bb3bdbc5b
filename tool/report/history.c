#include "report/history.h"

#include "common/text.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

struct reading {
    struct history history;
    struct map checkpoint_times; // by iteration + 1
    double last_checkpoint;      // or the start, if there has been none
    double trouble_start;        // negative while all is well
    bool is_starting;
};

static int rank_in(const cJSON *event, const char *member) {
    return (int)fmin(event_number(event, member), INT_MAX - 1);
}

static void add_span(struct reading *reading, enum activity activity, double start, double end,
                     int rank) {
    BUFFER_PUSH(&reading->history.spans, struct span, activity, fmax(start, 0), end, rank);
}

static void add_incident(struct reading *reading, enum incident_kind kind, const cJSON *event,
                         int rank, char *text) {
    BUFFER_PUSH(&reading->history.incidents, struct incident, kind, event_number(event, "time"),
                rank, text);
}

static void take_checkpoint(struct reading *reading, const cJSON *event, double time) {
    double seconds = event_number(event, "seconds");
    if (reading->is_starting)
        add_span(reading, STARTING, 0, time - seconds, ALL_RANKS);
    reading->is_starting = false;
    // A rank that goes back alone has caught up by the next checkpoint.
    size_t count = BUFFER_COUNT(&reading->history.spans, struct span);
    struct span *last = count ? BUFFER_AT(&reading->history.spans, struct span, count - 1) : NULL;
    if (last && last->rank != ALL_RANKS)
        last->end = fmin(last->end, time - seconds);
    add_span(reading, CHECKPOINTING, time - seconds, time, ALL_RANKS);
    reading->history.checkpoints++;
    reading->history.mean_checkpoint_seconds +=
        (seconds - reading->history.mean_checkpoint_seconds) / reading->history.checkpoints;
    reading->history.checkpoint_bytes = event_number(event, "bytes");
    reading->last_checkpoint = time;
    *(double *)map_insert(&reading->checkpoint_times,
                          (uint64_t)event_number(event, "iteration") + 1, NULL) = time;
}

static void begin_trouble(struct reading *reading, double time) {
    if (reading->trouble_start < 0)
        reading->trouble_start = time;
}

// The work since the checkpoint is taken to last as long the second time as it did the first.
static void end_trouble(struct reading *reading, const cJSON *event, double time, int rank) {
    double start = reading->trouble_start;
    const double *taken =
        map_find(&reading->checkpoint_times, (uint64_t)event_number(event, "iteration") + 1);
    if (start < 0)
        return;
    add_span(reading, RECOVERING, start, time, ALL_RANKS);
    add_span(reading, REDOING, time,
             time + fmax(0, start - (taken ? *taken : reading->last_checkpoint)), rank);
    reading->trouble_start = -1;
}

static void take_recovery(struct reading *reading, const cJSON *event, double time) {
    int rank = rank_in(event, "rank");
    bool is_local = text_equal(event_text(event, "level"), "local");
    if (!text_equal(event_text(event, "role"), "replacement"))
        return;
    add_incident(reading, NOTICE, event, rank,
                 text_format("A spare has taken over; %s goes on from iteration %.0f",
                             is_local ? "it alone" : "the whole job",
                             event_number(event, "iteration")));
    end_trouble(reading, event, time, is_local ? rank : ALL_RANKS);
}

// Nothing tells when a launch died, unless a kill or a failure did.
static void take_relaunch(struct reading *reading, const cJSON *event, double time) {
    bool is_failure = !text_starts_with(event_text(event, "cause"), "more spares");
    reading->history.failures += is_failure;
    reading->history.relaunches++;
    begin_trouble(reading, time);
    add_incident(reading, RELAUNCH, event, ALL_RANKS,
                 text_format("Relaunch: %s", event_text(event, "cause")));
}

static void take_notice(struct reading *reading, const cJSON *event) {
    static const struct {
        enum event event;
        const char *member, *title;
    } kinds[] = {{EVENT_HOST_LOST, "host", "Host lost"},
                 {EVENT_HEALTH, "text", "Health"},
                 {EVENT_FATAL, "text", "The launch ends"},
                 {EVENT_WARNING, "text", "Warning"},
                 {EVENT_FALLBACK, "text", "No local recovery"},
                 {EVENT_FENCE, "", "A frozen process was killed"},
                 {EVENT_STOP, "", "The job stops at a checkpoint"},
                 {EVENT_KILL, "", "Killed on request"}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (event_is(event, kinds[i].event))
            add_incident(reading, event_is(event, EVENT_KILL) ? FAILURE : NOTICE, event,
                         event_has_rank(event) ? rank_in(event, "rank") : ALL_RANKS,
                         text_format("%s%s%s", kinds[i].title, *kinds[i].member ? ": " : "",
                                     event_text(event, kinds[i].member)));
}

// One death gets one mark.
static bool follows_kill(const struct history *history, int rank) {
    size_t count = BUFFER_COUNT(&history->incidents, struct incident);
    const struct incident *last =
        count ? BUFFER_AT(&history->incidents, struct incident, count - 1) : NULL;
    return last && last->kind == FAILURE && last->rank == rank;
}

static void take_event(struct reading *reading, const cJSON *event) {
    struct history *history = &reading->history;
    double time = history->duration = event_number(event, "time");
    if (event_is(event, EVENT_START)) {
        history->ranks = rank_in(event, "ranks");
        bool is_new;
        const char **host = (const char **)map_insert(
            &history->hosts, (uint64_t)rank_in(event, "rank") + 1, &is_new);
        *host = is_new ? event_text(event, "host") : *host;
    } else if (event_is(event, EVENT_CHECKPOINT)) {
        take_checkpoint(reading, event, time);
    } else if (event_is(event, EVENT_FAILURE)) {
        history->failures++;
        begin_trouble(reading, time);
        add_incident(
            reading, follows_kill(history, rank_in(event, "lost")) ? NOTICE : FAILURE, event,
            rank_in(event, "lost"),
            text_format("The rank is lost; spares left: %.0f", event_number(event, "spares")));
    } else if (event_is(event, EVENT_RECOVERY)) {
        take_recovery(reading, event, time);
    } else if (event_is(event, EVENT_RESUME) && rank_in(event, "rank") == 0) {
        end_trouble(reading, event, time, ALL_RANKS);
    } else if (event_is(event, EVENT_RELAUNCH)) {
        take_relaunch(reading, event, time);
    } else if (event_is(event, EVENT_MOVE) &&
               text_equal(event_text(event, "role"), "replacement")) {
        history->moves++;
        add_incident(
            reading, MOVE, event, rank_in(event, "rank"),
            text_format("Moved to a spare at iteration %.0f", event_number(event, "iteration")));
    } else {
        take_notice(reading, event);
    }
    history->has_finished |= event_is(event, EVENT_FINISH);
    if (event_is(event, EVENT_HOST_LOST) || (event_is(event, EVENT_KILL) && event_has_rank(event)))
        begin_trouble(reading, time);
    if (event_is(event, EVENT_CHECKPOINT) && reading->trouble_start >= 0 &&
        !event_number(event, "iteration"))
        end_trouble(reading, event, time, ALL_RANKS);
}

struct edge {
    double time;
    enum activity activity;
    int change;
};

static int by_time(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static void add_up_time(struct history *history) {
    struct buffer edges = {0};
    BUFFER_EACH(&history->spans, struct span, span) {
        span->end = fmax(span->start, fmin(span->end, history->duration));
        BUFFER_PUSH(&edges, struct edge, span->start, span->activity, 1);
        BUFFER_PUSH(&edges, struct edge, span->end, span->activity, -1);
    }
    BUFFER_PUSH(&edges, struct edge, history->duration, WORK, 0);
    buffer_sort(&edges, sizeof(struct edge), by_time);
    int open[ACTIVITIES] = {0};
    double last = 0;
    BUFFER_EACH(&edges, const struct edge, edge) {
        enum activity leading = ACTIVITIES - 1;
        while (leading > WORK && open[leading] <= 0)
            leading--;
        history->seconds[leading] += edge->time - last;
        open[edge->activity] += edge->change;
        last = edge->time;
    }
    buffer_release(&edges);
}

struct history history_of(const cJSON *events) {
    struct reading reading = {.history.hosts = MAP_OF(const char *),
                              .checkpoint_times = MAP_OF(double),
                              .trouble_start = -1,
                              .is_starting = true};
    const cJSON *event;
    cJSON_ArrayForEach(event, events)
        take_event(&reading, event);
    if (reading.trouble_start >= 0 && !reading.history.has_finished)
        add_span(&reading, RECOVERING, reading.trouble_start, reading.history.duration, ALL_RANKS);
    add_up_time(&reading.history);
    map_release(&reading.checkpoint_times);
    return reading.history;
}

void history_free(struct history *history) {
    BUFFER_EACH(&history->incidents, const struct incident, incident)
        free(incident->text);
    buffer_release(&history->incidents);
    buffer_release(&history->spans);
    map_release(&history->hosts);
}
