#include "report/timeline.h"

#include "common/display.h"

#include <math.h>

enum { WIDTH = 960, LEFT = 190, RIGHT = 30, TOP = 8, ROW = 20, AXIS = 30, HOST_SHOWN = 16 };
enum {
    SMALL_JOB = 24,
    MOST_SINGLED_OUT = 12,
    MOST_ROWS = 2 * MOST_SINGLED_OUT + 1,
    MOST_MARKS = 2000
};

struct chart {
    FILE *page;
    const struct history *history;
    int firsts[MOST_ROWS + 1]; // the first rank of each row, and then the number of ranks
    int rows;
};

static double x_of(const struct chart *chart, double time) {
    return LEFT + (WIDTH - LEFT - RIGHT) * time / fmax(chart->history->duration, 1e-6);
}

static int row_of(const struct chart *chart, int rank) {
    int row = 0;
    while (row + 1 < chart->rows && chart->firsts[row + 1] <= rank)
        row++;
    return row;
}

static void begin_row_at(struct chart *chart, int rank) {
    int row = row_of(chart, rank);
    if (chart->firsts[row] == rank || rank >= chart->history->ranks)
        return;
    for (int later = ++chart->rows; later > row + 1; later--)
        chart->firsts[later] = chart->firsts[later - 1];
    chart->firsts[row + 1] = rank;
}

static void choose_rows(struct chart *chart) {
    const struct history *history = chart->history;
    chart->rows = 1;
    chart->firsts[1] = history->ranks;
    for (int rank = 1; history->ranks <= SMALL_JOB && rank < history->ranks; rank++)
        begin_row_at(chart, rank);
    BUFFER_EACH(&history->incidents, const struct incident, incident)
        if (incident->kind <= MOVE && incident->rank >= 0 && chart->rows + 2 <= MOST_ROWS) {
            begin_row_at(chart, incident->rank);
            begin_row_at(chart, incident->rank + 1);
        }
}

static void draw_labels(const struct chart *chart) {
    for (int row = 0; row < chart->rows; row++) {
        int first = chart->firsts[row], last = chart->firsts[row + 1] - 1;
        const char *const *host = map_find(&chart->history->hosts, (uint64_t)first + 1);
        char name[HOST_SHOWN + 1];
        snprintf(name, sizeof name, "%s", host && first == last ? *host : "");
        fprintf(chart->page, "<text x='%d' y='%d' text-anchor='end'><tspan class='quiet'>",
                LEFT - 8, TOP + row * ROW + 14);
        html_text(chart->page, name);
        fprintf(chart->page, first == last ? "</tspan> rank %d" : "</tspan> ranks %d&#8211;%d",
                first, last);
        fputs("</text>\n", chart->page);
    }
}

static void draw_span(const struct chart *chart, struct span span) {
    bool is_for_all = span.rank == ALL_RANKS;
    double x = x_of(chart, span.start);
    fprintf(chart->page,
            "<rect x='%.1f' y='%d' width='%.1f' height='%d' fill='%s'><title>%s at %s, for "
            "%s</title></rect>\n",
            x, TOP + (is_for_all ? 0 : row_of(chart, span.rank) * ROW),
            fmax(x_of(chart, span.end) - x, span.activity == CHECKPOINTING ? 1 : 2.5),
            is_for_all ? chart->rows * ROW : ROW, activity_looks[span.activity].colour,
            activity_looks[span.activity].name, display_seconds(span.start).text,
            display_seconds(span.end - span.start).text);
}

// Checkpoints that would run together are thinned out. Returns whether any was.
static bool draw_spans(const struct chart *chart) {
    bool is_thinned = false;
    draw_span(chart, (struct span){WORK, 0, chart->history->duration, ALL_RANKS});
    for (enum activity activity = WORK; activity < ACTIVITIES; activity++) {
        double last = -WIDTH, gap = activity == CHECKPOINTING ? 8 : 0.5;
        BUFFER_EACH(&chart->history->spans, const struct span, span) {
            if (span->activity != activity)
                continue;
            bool is_close = x_of(chart, span->start) < last + gap && span->rank == ALL_RANKS;
            is_thinned |= is_close && activity == CHECKPOINTING;
            last = is_close ? last : x_of(chart, span->start);
            if (!is_close)
                draw_span(chart, *span);
        }
    }
    for (int row = 1; row < chart->rows; row++)
        fprintf(chart->page, "<path class='gap' d='M%d %dH%d'/>\n", LEFT, TOP + row * ROW,
                WIDTH - RIGHT + 3);
    return is_thinned;
}

static void draw_marks(const struct chart *chart) {
    static const char *const paths[] = {
        [FAILURE] = "m-5-5l10 10m0-10l-10 10", [MOVE] = "m0-6l6 6-6 6-6-6z"};
    int drawn = 0;
    BUFFER_EACH(&chart->history->incidents, const struct incident, incident) {
        if (incident->kind == NOTICE || (incident->kind != RELAUNCH && incident->rank < 0) ||
            drawn++ > MOST_MARKS)
            continue;
        if (incident->kind == RELAUNCH)
            fprintf(chart->page, "<path class='mark relaunch' d='M%.1f 0v%d'><title>",
                    x_of(chart, incident->time), 2 * TOP + chart->rows * ROW);
        else
            fprintf(chart->page, "<path class='mark' d='M%.1f %d%s'><title>",
                    x_of(chart, incident->time),
                    TOP + row_of(chart, incident->rank) * ROW + ROW / 2, paths[incident->kind]);
        html_text(chart->page, incident->text);
        fputs("</title></path>\n", chart->page);
    }
}

static void draw_axis(const struct chart *chart) {
    double duration = fmax(chart->history->duration, 1e-3);
    double unit = duration > 7200 ? 3600 : duration > 300 ? 60 : 1;
    double step = pow(10, floor(log10(duration / unit / 4))), count = duration / unit / step;
    step *= count > 20 ? 5 : count > 8 ? 2 : 1;
    for (int i = 0; i * step * unit <= duration; i++)
        fprintf(chart->page,
                "<text class='quiet' x='%.1f' y='%d' text-anchor='middle'>%g %s</text>\n",
                x_of(chart, i * step * unit), TOP + chart->rows * ROW + 20, i * step,
                unit == 1    ? "s"
                : unit == 60 ? "min"
                             : "h");
}

void timeline_draw(FILE *page, const struct history *history) {
    struct chart chart = {.page = page, .history = history};
    choose_rows(&chart);
    fprintf(
        page,
        "<svg id='timeline' role='img' aria-label='The ranks against time' viewBox='0 0 %d %d'>\n",
        WIDTH, TOP + chart.rows * ROW + AXIS);
    draw_labels(&chart);
    bool is_thinned = draw_spans(&chart);
    draw_marks(&chart);
    draw_axis(&chart);
    fprintf(page,
            "</svg>\n<p class='quiet'>&#10005; a failure &nbsp; &#9671; a move &nbsp; &#9482; a "
            "relaunch. "
            "The colours are those above.%s</p>\n",
            is_thinned ? " Checkpoints that lie close together are not all drawn." : "");
}
