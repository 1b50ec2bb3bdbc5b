// The first server: reads the files, places the members in the tree, and keeps all caches true.
#include "base/clock.h"
#include "common/fail.h"
#include "common/paths.h"
#include "common/process.h"
#include "common/text.h"
#include "stager/cache.h"
#include "stager/cache_cleaner.h"
#include "stager/invalidation.h"
#include "stager/local.h"
#include "stager/shared_dirs.h"
#include "stager/source.h"
#include "stager/ticket.h"
#include "stager/tree.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { FAN_OUT = 8 };
static const double acknowledgement_seconds = 10, farewell_seconds = 3;
// Slurm kills the members whenever a step ends, which mostly means that the job has.
static const double slurm_warning_delay_seconds = 5;

struct member {
    struct link *link; // NULL once it has gone
    uint32_t round;    // that it has acknowledged
    char port[8];
};

static struct options options;
static struct member *members;
static size_t member_count, living, lagging;
static struct state state = {.is_on = true};
static double lease_end, round_deadline, loss_warning_time = HUGE_VAL;
static bool has_new_marks, owes_answer, is_ending;

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared
#define EACH_MEMBER(member)                                                                        \
    for (struct member *member = members; (member) < members + member_count; (member)++)           \
        if ((member)->link)
// NOLINTEND(bugprone-macro-parentheses)

static void warn(const char *text) {
    say("staging: %s", text);
}

static void warn_of_death(void) {
    server_warn("a server has died, so all files are read directly");
}

static void broadcast(enum message_kind kind, const void *data, size_t size) {
    EACH_MEMBER(member)
        link_send(member->link, kind, data, size);
}

static void spread_state(void) {
    if (!lagging)
        state.settled_round = state.round;
    state.lease_left = lease_end - clock_now();
    broadcast(MESSAGE_STATE, &state, sizeof state);
    local_take_state(&state);
    if (owes_answer && !lagging)
        owes_answer = write(STDOUT_FILENO, "", 1) < 0 && errno == EINTR;
}

static void begin_round(void) {
    state.round = ++invalidation_round;
    has_new_marks = false;
    lagging = living;
    round_deadline = clock_now() + acknowledgement_seconds;
    spread_state();
}

static void spread_mark(const struct entry *mark) {
    has_new_marks = true;
    broadcast(MESSAGE_ENTRY, mark, cache_size_of(mark));
    tree_spread(mark->subject, mark->key);
}

// One round at a time, so that a stream of writes cannot keep every round from settling.
static void finish_marks(void) {
    if (has_new_marks && !lagging)
        begin_round();
}

static void announce_write(const char *path) {
    invalidation_note_write(path);
    finish_marks();
}

static void sweep(void) {
    invalidation_sweep();
    lease_end = clock_now() + options.stage.lease;
}

static void renew_lease(void) {
    if (lease_end - clock_now() > options.stage.lease / 2)
        return;
    sweep();
    spread_state();
    finish_marks();
}

static void fetch(enum subject subject, const char *path) {
    if (subject == SUBJECT_CONTENT && !index_find(cache.index, SUBJECT_STATUS, path))
        fetch(SUBJECT_STATUS, path);
    char parent[STAGE_PATH_SIZE];
    stage_parent(path, parent);
    invalidation_watch(subject == SUBJECT_LISTING ? path : parent);
    source_fetch(subject, path);
    tree_spread(subject, path);
}

static void note_round(struct member *member, uint32_t round) {
    bool catches_up = member->round != state.round && round == state.round;
    member->round = round;
    if (!catches_up || --lagging)
        return;
    spread_state();
    finish_marks();
}

static void on_message(struct link *link, struct message message) {
    if (message.kind == MESSAGE_ACKNOWLEDGE && message.size == sizeof(uint32_t))
        note_round(&members[(size_t)link->owner], *(const uint32_t *)message.data);
    else if (message.kind == MESSAGE_WRITE && *message.data == '/' &&
             message.size < STAGE_PATH_SIZE)
        announce_write(message.data);
    else if (message.kind == MESSAGE_LEASE)
        renew_lease();
    else if (message.kind == MESSAGE_WARNING)
        server_warn(message.data);
    else
        link_break(link);
}

// That host's processes can no longer announce their writes, so no host may serve anything.
static void on_closed(struct link *link) {
    struct member *member = &members[(size_t)link->owner];
    member->link = NULL;
    living--;
    if (is_ending)
        return;
    state.is_on = false;
    loss_warning_time = clock_now() + slurm_warning_delay_seconds;
    if (!text_from_environment("SLURM_JOB_ID"))
        warn_of_death();
    spread_state();
    note_round(member, state.round);
}

static void welcome(struct link *link, const char *port) {
    static const struct link_handlers handlers = {on_message, NULL, on_closed};
    struct welcome welcome = {.limit = options.stage.limit, .pushes = role.pushes};
    snprintf(welcome.cache, sizeof welcome.cache, "%s", options.stage.cache);
    const struct member *parent =
        member_count < FAN_OUT ? NULL : &members[member_count / FAN_OUT - 1];
    if (parent && parent->link) {
        memcpy(welcome.parent, parent->link->address, sizeof welcome.parent);
        memcpy(welcome.parent_port, parent->port, sizeof welcome.parent_port);
    }
    members = allocated(realloc(members, (member_count + 1) * sizeof *members));
    members[member_count] = (struct member){.link = link, .round = state.round};
    snprintf(members[member_count].port, sizeof members->port, "%s", port);
    link->owner = (void *)member_count++;
    link->handlers = &handlers;
    living++;
    link_send(link, MESSAGE_WELCOME, &welcome, sizeof welcome);
    for (const struct entry *at = cache_next(NULL); at; at = cache_next(at))
        if (at->round || at->subject == SUBJECT_ZONES)
            link_send(link, MESSAGE_ENTRY, at, cache_size_of(at));
    state.lease_left = lease_end - clock_now();
    link_send(link, MESSAGE_STATE, &state, sizeof state);
}

static void on_first_message(struct link *link, struct message message) {
    if (message.kind == MESSAGE_JOIN)
        welcome(link, message.data);
    else if (message.kind == MESSAGE_ADOPT)
        tree_adopt(link);
    else
        link_break(link);
}

// No process of the last launch is left, so what they wrote unannounced can be found by looking.
static void on_input(struct watched *input) {
    if (read(input->descriptor, &(char){0}, 1) != 1) {
        is_ending = true;
        loop_remove(input);
        return;
    }
    if (!state.is_on)
        sweep();
    state.is_on = owes_answer = true;
    loss_warning_time = HUGE_VAL;
    begin_round();
}

static void look_at_clock(void) {
    if (clock_now() > loss_warning_time) {
        loss_warning_time = HUGE_VAL;
        warn_of_death();
    }
    if (!lagging || clock_now() < round_deadline)
        return;
    EACH_MEMBER(member)
        if (member->round != state.round)
            link_break(member->link);
}

static char *make_ticket(int listener) {
    char key[KEY_DIGITS + 1], *addresses = network_own_addresses();
    text_make_token(key, KEY_DIGITS);
    char *text = text_format("%s %d%s", key, network_port(listener), addresses);
    free(addresses);
    ticket_read(text);
    return text;
}

static void set_up(void) {
    char error[512];
    if (!options_from_environment(&options, error, sizeof error))
        fail_usage("%s", error);
    struct bytes zones = shared_dirs_list(&options.stage);
    if (!zones.size)
        fail("staging: no network file system is mounted, so nothing is staged; name a directory "
             "that the hosts share with --stage-shared");
    process_allow_descriptors(SIZE_MAX);
    int listener = network_listen();
    char *text = listener < 0 ? NULL : make_ticket(listener);
    int local_listener = text ? local_claim_socket() : -1;
    if (local_listener < 0)
        fail("staging: cannot listen (%s), so all files are read directly", strerror(errno));
    options.stage.cache = path_absolute(options.stage.cache);
    const char *reason = cache_create(options.stage.cache, options.stage.limit);
    if (reason)
        fail("staging: all files are read directly, since %s", reason);
    role = (struct role){fetch, announce_write, renew_lease,
                         warn,  warn_of_death,  .pushes = !options.stage.pulls};
    cache_cleaner_fork();
    if (!cache_add(&(struct entry){.subject = SUBJECT_ZONES, .value_size = zones.size}, "",
                   zones.data))
        exit(EXIT_FAILURE);
    bytes_free(&zones);
    static const struct link_handlers handlers = {on_first_message, NULL, NULL};
    link_listen(listener, &handlers);
    local_serve(local_listener);
    invalidation_start(spread_mark, finish_marks);
    lease_end = clock_now() + options.stage.lease;
    spread_state();
    is_ending = write(STDOUT_FILENO, text, strlen(text)) < 0;
    free(text);
}

int coordinator_run(void) {
    // It ends with its input, and a scheduler warns every process.
    setsid();
    process_mask_warnings(SIG_BLOCK);
    signal(SIGPIPE, SIG_IGN);
    set_up();
    struct watched input = {STDIN_FILENO, on_input};
    loop_add(&input);
    while (!is_ending)
        if (!loop_turn(0.5) || clock_now() > round_deadline + acknowledgement_seconds)
            look_at_clock();
    broadcast(MESSAGE_END, "", 0);
    cache_turn(false);
    for (double end = clock_now() + farewell_seconds; living && clock_now() < end;)
        loop_turn(0.1);
    cache_cleaner_remove();
    return EXIT_SUCCESS;
}
