// `resil status`: what a running job last wrote of itself.
#include "commands/commands.h"
#include "commands/control.h"
#include "commands/flags.h"
#include "common/fail.h"
#include "common/text.h"

#include <cjson/cJSON.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "usage: resil status [--json] [--watch]\n\n"
    "Shows a running job's iteration, newest checkpoint, ranks, spares and hosts.\n\n"
    "  --json          one JSON object on a line\n"
    "  --watch         again each second, until the job ends\n" CONTROL_HELP
    "\nexample:\n  resil status --dir checkpoints --watch\n";

enum { WATCH_MILLISECONDS = 1000 };

static const char *const role_names[ROSTER_ROLES] = {
    [ROSTER_UNSEEN] = "starting",      [ROSTER_RANK] = "rank",       [ROSTER_SPARE] = "spare",
    [ROSTER_SUCCESSOR] = "understudy", [ROSTER_RETIRED] = "retired", [ROSTER_DEAD] = "dead"};

// The entries of one host, in a roster that is sorted by host and rank.
struct host_view {
    struct roster roster;
    struct reading reading;
    bool is_shunned;
};

static int by_host(const void *a, const void *b) {
    const struct roster_entry *left = a, *right = b;
    int order = strverscmp(left->host, right->host);
    return order                       ? order
           : left->role != right->role ? left->role - right->role
           : left->rank != right->rank ? left->rank - right->rank
                                       : left->pid - right->pid;
}

static bool next_host(struct roster *rest, struct host_view *host) {
    while (rest->count && rest->entries->role == ROSTER_UNSEEN)
        *rest = (struct roster){rest->entries + 1, rest->count - 1};
    *host = (struct host_view){.roster.entries = rest->entries};
    while (rest->count && text_equal(rest->entries->host, host->roster.entries->host)) {
        if (rest->entries->reading.health > host->reading.health)
            host->reading = rest->entries->reading;
        host->is_shunned |= rest->entries->is_shunned;
        host->roster.count++;
        *rest = (struct roster){rest->entries + 1, rest->count - 1};
    }
    return host->roster.count;
}

// A sensor's words may be in any encoding, and must not steer a terminal.
static void make_printable(char *text) {
    for (; *text; text++)
        if (*text < ' ' || *text > '~')
            *text = '?';
}

static bool is_rank(const struct roster *roster, size_t index, int rank) {
    return index < roster->count && roster->entries[index].role == ROSTER_RANK &&
           roster->entries[index].rank == rank;
}

static int print_ranks(const struct roster *roster) {
    int width = 0;
    for (size_t i = 0; i < roster->count; i++) {
        int first = roster->entries[i].rank, last = first;
        if (roster->entries[i].role != ROSTER_RANK)
            continue;
        for (; is_rank(roster, i + 1, last + 1); i++)
            last++;
        width += printf("%s%d", width ? "," : "", first);
        width += last > first ? printf("-%d", last) : 0;
    }
    return width ? width : printf("-");
}

static void print_host(const struct host_view *host) {
    enum { RANKS_WIDTH = 16 };
    printf("%-16s ", host->roster.entries->host);
    int width = print_ranks(&host->roster);
    printf("%*s %-6d %s%s%s%s\n", width < RANKS_WIDTH ? RANKS_WIDTH - width : 0, "",
           roster_count(&host->roster, ROSTER_SPARE), health_name(host->reading.health),
           host->reading.health ? ": " : "", host->reading.health ? host->reading.reason : "",
           host->is_shunned ? " (evacuated)" : "");
}

static void print_text(const struct control *control) {
    const struct record_header *header = &control->header;
    printf("iteration %" PRIu64 "; ranks: %d, spares: %d, moving: %d, dead: %d\n",
           header->progress.iteration, header->setting.ranks,
           roster_count(&control->roster, ROSTER_SPARE),
           roster_count(&control->roster, ROSTER_SUCCESSOR),
           roster_count(&control->roster, ROSTER_DEAD));
    if (header->progress.has_checkpoint)
        printf("newest checkpoint: iteration %" PRIu64, header->progress.checkpoint_iteration);
    else
        printf("no checkpoint yet");
    if (header->filed)
        printf("; in files: number %" PRIu64 ", iteration %" PRIu64, header->filed,
               header->filed_iteration);
    printf("\n%-16s %-16s %-6s %s\n", "HOST", "RANKS", "SPARES", "HEALTH");
    struct host_view host;
    for (struct roster rest = control->roster; next_host(&rest, &host);)
        print_host(&host);
}

static cJSON *describe_host(const struct host_view *host) {
    cJSON *object = cJSON_CreateObject();
    cJSON_AddStringToObject(object, "name", host->roster.entries->host);
    cJSON_AddStringToObject(object, "health", health_name(host->reading.health));
    cJSON_AddStringToObject(object, "reason", host->reading.health ? host->reading.reason : "");
    cJSON_AddBoolToObject(object, "evacuated", host->is_shunned);
    cJSON *processes = cJSON_AddArrayToObject(object, "processes");
    for (size_t i = 0; i < host->roster.count; i++) {
        const struct roster_entry *entry = &host->roster.entries[i];
        cJSON *process = cJSON_CreateObject();
        cJSON_AddStringToObject(process, "role", role_names[entry->role]);
        if (entry->role == ROSTER_RANK || entry->role == ROSTER_SUCCESSOR)
            cJSON_AddNumberToObject(process, "rank", entry->rank);
        cJSON_AddNumberToObject(process, "pid", entry->pid);
        cJSON_AddItemToArray(processes, process);
    }
    return object;
}

static void add_number_if(cJSON *object, const char *name, bool is_known, uint64_t number) {
    cJSON_AddItemToObject(object, name,
                          is_known ? cJSON_CreateNumber((double)number) : cJSON_CreateNull());
}

static void print_json(const struct control *control) {
    const struct record_header *header = &control->header;
    cJSON *job = allocated(cJSON_CreateObject());
    cJSON_AddNumberToObject(job, "iteration", (double)header->progress.iteration);
    cJSON_AddNumberToObject(job, "ranks", header->setting.ranks);
    cJSON_AddNumberToObject(job, "spares", roster_count(&control->roster, ROSTER_SPARE));
    cJSON_AddNumberToObject(job, "launches", header->setting.launches);
    add_number_if(job, "checkpoint_iteration", header->progress.has_checkpoint,
                  header->progress.checkpoint_iteration);
    add_number_if(job, "file", header->filed, header->filed);
    add_number_if(job, "file_iteration", header->filed, header->filed_iteration);
    cJSON *hosts = cJSON_AddArrayToObject(job, "hosts");
    struct host_view host;
    for (struct roster rest = control->roster; next_host(&rest, &host);)
        cJSON_AddItemToArray(hosts, describe_host(&host));
    char *text = allocated(cJSON_PrintUnformatted(job));
    puts(text);
    free(text);
    cJSON_Delete(job);
}

static void print_status(struct control *control, bool as_json) {
    for (size_t i = 0; i < control->roster.count; i++) {
        make_printable(control->roster.entries[i].host);
        make_printable(control->roster.entries[i].reading.reason);
    }
    qsort(control->roster.entries, control->roster.count, sizeof(struct roster_entry), by_host);
    (as_json ? print_json : print_text)(control);
    fflush(stdout);
}

int command_status(char **arguments) {
    struct control control = {0};
    bool as_json = false, watches = false;
    while (*arguments)
        if (flags_take_switch(&arguments, "--json"))
            as_json = true;
        else if (flags_take_switch(&arguments, "--watch"))
            watches = true;
        else if (!control_take_flag(&control, &arguments))
            flags_help_or_refuse("status", *arguments, help);
    control_open(&control);
    print_status(&control, as_json);
    while (watches && poll(NULL, 0, WATCH_MILLISECONDS) == 0 &&
           control_wait(&control, "the end of the job")) {
        if (!as_json)
            fputs(isatty(STDOUT_FILENO) ? "\033[H\033[J" : "\n", stdout);
        print_status(&control, as_json);
    }
    control_close(&control);
    return EXIT_SUCCESS;
}
