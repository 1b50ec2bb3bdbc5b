// `resil report`: one page from a job's events. It has no script and loads nothing.
#include "commands/commands.h"
#include "commands/flags.h"
#include "common/display.h"
#include "common/fail.h"
#include "common/paths.h"
#include "common/text.h"
#include "options/options.h"
#include "report/timeline.h"

#include <math.h>
#include <stdlib.h>

static const char help[] =
    "usage: resil report EVENTS -o PAGE [--mtbf TIME]\n\n"
    "Makes one HTML page of a job: its timeline, where the time went, and the interval to use.\n\n"
    "  -o PAGE      the file to write\n"
    "  --mtbf TIME  the time between failures to advise for (default: the job's own, if it ran "
    "for\n"
    "               an hour and had failures; else 24h)\n\n"
    "example:\n"
    "  resil run -n 4 --spares 1 --events run.jsonl ./app\n"
    "  resil report run.jsonl -o run.html\n";

static const char style[] =
    "body{font:15px/1.45 system-ui,sans-serif;color:#1c2126;background:#fff;max-width:960px;"
    "margin:24px auto;padding:0 16px}"
    "h1{font-size:24px;margin:0;overflow-wrap:anywhere}h2{font-size:17px;margin:26px 0 8px}"
    "p{margin:6px 0}.quiet{color:#59626b;fill:#59626b}"
    "svg{width:100%;font-size:12px}.gap{stroke:#fff;stroke-width:2}"
    ".mark{fill:#fff;stroke:#000;stroke-width:2}.relaunch{stroke-dasharray:4 3}"
    ".bar{display:flex;height:26px}.key{display:flex;flex-wrap:wrap;gap:4px 22px;margin-top:8px}"
    ".key i{display:inline-block;width:11px;height:11px;margin-right:6px}"
    "table{border-collapse:collapse;width:100%}"
    "td,th{text-align:left;padding:3px 16px 3px 0;border-bottom:1px solid #dde1e5;"
    "vertical-align:top;white-space:nowrap}"
    "td:last-child{white-space:normal;overflow-wrap:anywhere;width:100%}";

enum { INCIDENTS_SHOWN = 500 };
static const double default_mtbf = 24 * 3600, least_telling_seconds = 3600;

static void write_head(FILE *page, const char *name, const struct history *history) {
    fputs("<!DOCTYPE html>\n<html lang='en'><meta charset='utf-8'>\n"
          "<meta name='viewport' content='width=device-width'>\n<title>",
          page);
    html_text(page, name);
    fprintf(page, "</title>\n<style>%s</style>\n<h1>", style);
    html_text(page, name);
    fprintf(page, "</h1>\n<p id='summary'>%s %s %s, with %s, %s, %s and %s.</p>\n",
            display_count((unsigned)history->ranks, "rank", "ranks").text,
            history->has_finished ? "finished in" : "had not finished after",
            display_seconds(history->duration).text,
            display_count(history->checkpoints, "checkpoint", "checkpoints").text,
            display_count(history->failures, "failure", "failures").text,
            display_count(history->moves, "move", "moves").text,
            display_count(history->relaunches, "relaunch", "relaunches").text);
}

static void write_shares(FILE *page, const struct history *history) {
    double whole = fmax(history->duration, 1e-9);
    fputs("<h2>Where the time went</h2>\n<div class='bar'>", page);
    for (enum activity activity = WORK; activity < ACTIVITIES; activity++)
        fprintf(page, "<div style='width:%.3f%%;background:%s'></div>",
                100 * history->seconds[activity] / whole, activity_looks[activity].colour);
    fputs("</div>\n<div class='key' id='shares'>\n", page);
    for (enum activity activity = WORK; activity < ACTIVITIES; activity++)
        fprintf(page,
                "<span><i style='background:%s'></i>%s <b>%.1f%%</b> <span "
                "class='quiet'>%s</span></span>\n",
                activity_looks[activity].colour, activity_looks[activity].name,
                100 * history->seconds[activity] / whole,
                display_seconds(history->seconds[activity]).text);
    fputs("</div>\n", page);
}

// Daly's estimate, to first order.
static void write_advice(FILE *page, const struct history *history, double mtbf) {
    fputs("<h2>Advice</h2>\n<p id='advice'>", page);
    if (!history->checkpoints) {
        fputs("The job took no checkpoint, so their cost is not known.</p>\n", page);
        return;
    }
    bool is_seen = mtbf == 0 && history->failures && history->duration >= least_telling_seconds;
    mtbf = is_seen ? history->duration / history->failures : mtbf > 0 ? mtbf : default_mtbf;
    double cost = history->mean_checkpoint_seconds;
    double interval = fmax(1, cost < mtbf / 2 ? sqrt(2 * cost * mtbf) - cost : mtbf);
    fprintf(page,
            "Use <b><code>--every %.0fs</code></b>. A checkpoint of %s on rank 0 pauses the job "
            "for %s. With "
            "a failure every %s, %s, checkpoints and lost work would then cost %.2g%% of the "
            "time.</p>\n",
            interval, display_bytes(history->checkpoint_bytes).text, display_seconds(cost).text,
            display_seconds(mtbf).text,
            is_seen ? "as in this job" : "which <code>--mtbf</code> can change",
            fmin(99, 100 * (cost / interval + interval / (2 * mtbf))));
}

static void write_incidents(FILE *page, const struct history *history) {
    size_t count = BUFFER_COUNT(&history->incidents, struct incident);
    if (!count)
        return;
    fputs("<h2>What happened</h2>\n<table id='incidents'><tr><th>Time<th>Rank<th>Event\n", page);
    for (size_t i = 0; i < count && i < INCIDENTS_SHOWN; i++) {
        const struct incident *incident = BUFFER_AT(&history->incidents, struct incident, i);
        fprintf(page, incident->rank < 0 ? "<tr><td>%s<td><td>" : "<tr><td>%s<td>%d<td>",
                display_seconds(incident->time).text, incident->rank);
        html_text(page, incident->text);
        fputc('\n', page);
    }
    fputs("</table>\n", page);
    if (count > INCIDENTS_SHOWN)
        fprintf(page, "<p class='quiet'>The events file has %zu more.</p>\n",
                count - INCIDENTS_SHOWN);
}

static void write_page(const char *source, const char *output, double mtbf) {
    size_t bad_lines = 0;
    cJSON *events = event_file_read(source, &bad_lines);
    struct history history = history_of(events);
    if (!history.ranks)
        fail("%s tells of no job's start; give the file of `resil run --events`", source);
    if (bad_lines)
        say("%s of %s could not be read as events", display_count(bad_lines, "line", "lines").text,
            source);
    FILE *page = text_create(output);
    write_head(page, path_base(source), &history);
    write_shares(page, &history);
    fputs("<h2>Timeline</h2>\n", page);
    timeline_draw(page, &history);
    write_advice(page, &history, mtbf);
    write_incidents(page, &history);
    text_close(page, output);
    history_free(&history);
    cJSON_Delete(events);
}

int command_report(char **arguments) {
    const char *source = NULL, *output = NULL, *mtbf_text = NULL, *value;
    while (*arguments)
        if ((value = flags_take(&arguments, "-o")))
            output = value;
        else if ((value = flags_take(&arguments, "--mtbf")))
            mtbf_text = value;
        else if (**arguments == '-' || source)
            flags_help_or_refuse("report", *arguments, help);
        else
            source = *arguments++;
    double mtbf = 0;
    if (mtbf_text && !options_parse_duration(mtbf_text, &mtbf))
        fail_usage("--mtbf: bad value '%s'; expected a time, such as 12h", mtbf_text);
    if (!source || !output)
        fail_usage("the %s is missing; give it as in `resil report run.jsonl -o run.html`",
                   source ? "page" : "events file");
    if (path_same_file(source, output))
        fail_usage("the page %s is the events file itself; give -o another name", output);
    write_page(source, output, mtbf);
    return EXIT_SUCCESS;
}
