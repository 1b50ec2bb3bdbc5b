#include "monitor/fencing.h"

#include "base/context.h"
#include "base/thread.h"
#include "job/ending.h"
#include "job/launcher.h"
#include "job/record.h"
#include "job/roster.h"
#include "monitor/peers.h"
#include "ulfm/process_map.h"
#include "ulfm/team.h"

#include <errno.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { OWN_HOST };
enum { TURNS_BEFORE_WARNING = 5 };
// The end of the job waits for a call that is under way.
static const double longest_call_seconds = 1;

enum reply { ANSWERS, IS_GONE, IS_SILENT };

static struct resil_group *group;
static struct buffer cards, hosts[WATCHED_HOSTS];
static struct thread fencer;
static bool has_begun;
static atomic_bool has_news;
// Silence means nothing from a host that has never been heard over both UDP and TCP.
static bool was_heard[WATCHED_HOSTS];

static double period(void) {
    return fmin(1, settings.freeze_limit / 20);
}

static void mark_thread(void *unused) {
    (void)unused;
    context_enter();
}

static void on_change(struct resil_group *own, enum resil_group_change change,
                      const struct resil_group_member *member, void *unused) {
    (void)own, (void)member, (void)unused;
    if (change == RESIL_GROUP_DIED)
        has_news = true;
}

static bool is_stopping(void) {
    return job_has_finished() || thread_await_stop(&fencer, 0);
}

static struct resil_group_member member_of(const struct peer *peer) {
    struct resil_group_member member = {.state = RESIL_GROUP_HAS_LEFT};
    resil_group_find(group, peer->card.id, &member);
    return member;
}

static const struct peer *first_living(int host) {
    BUFFER_EACH(&hosts[host], const struct peer, peer)
        if (member_of(peer).state <= RESIL_GROUP_IS_SUSPECT)
            return peer;
    return NULL;
}

// The first living process of a host judges its own host and the next one that lives.
static bool is_responsible_for(int host) {
    const struct peer *first = first_living(OWN_HOST);
    return first && first->card.id == (uint64_t)roster_process() &&
           (host <= OWN_HOST + 1 || !first_living(host - 1));
}

static void warn_of_network(const struct peer *peer, const char *what) {
    static bool has_warned;
    if (has_warned)
        return;
    has_warned = true;
    // Many hosts find this out at once.
    thread_await_stop(&fencer, period() * (double)(context_node() % 1024) / 1024);
    bool is_first = !RECORD_GET(has_told_of_network);
    RECORD_SET(has_told_of_network, true);
    report_warning(is_first,
                   "%s between %s and process %d, so no process is fenced there and a frozen one "
                   "goes unnoticed; open the firewall, or name another --group-interface",
                   what, roster_host(), (int)peer->card.id);
}

static bool may_be_living(const struct peer *peer) {
    struct resil_group_member member = member_of(peer);
    return !member.is_reported && member.state != RESIL_GROUP_HAS_LEFT;
}

static const struct peer *choose_to_try(int host, size_t turn) {
    size_t count = BUFFER_COUNT(&hosts[host], struct peer);
    for (size_t i = 0; i < count; i++) {
        const struct peer *peer =
            BUFFER_AT(&hosts[host], struct peer, ((size_t)roster_process() + turn + i) % count);
        if (peer->card.id != (uint64_t)roster_process() && may_be_living(peer))
            return peer;
    }
    return NULL;
}

static void try_host(int host, size_t turn) {
    const struct peer *peer = was_heard[host] ? NULL : choose_to_try(host, turn);
    if (!peer)
        return;
    bool has_tcp = resil_group_knock(group, peer->card.id, longest_call_seconds);
    bool is_gone = !has_tcp && errno == ECONNREFUSED;
    was_heard[host] = has_tcp && resil_group_ping(group, peer->card.id, period());
    if (!was_heard[host] && !is_gone && turn >= TURNS_BEFORE_WARNING && !is_stopping())
        warn_of_network(peer, has_tcp ? "UDP is blocked" : "nothing gets through");
}

// Over TCP, so that a network that drops UDP costs no process its life.
static enum reply knock(const struct peer *peer) {
    double each = fmin(longest_call_seconds, settings.freeze_limit / 4);
    for (int tries = (int)(settings.freeze_limit / 4 / each); tries > 0; tries--) {
        if (is_stopping())
            return IS_GONE;
        if (resil_group_knock(group, peer->card.id, each))
            return ANSWERS;
        if (errno == EHOSTUNREACH || errno == ENETUNREACH)
            thread_await_stop(&fencer, each);
        else if (errno != ETIMEDOUT)
            return IS_GONE;
    }
    return is_stopping() ? IS_GONE : IS_SILENT;
}

static void report_fence(const struct peer *peer) {
    report_event(EVENT_FENCE, "\"process\":%d,\"frozen\":%d", (int)peer->card.id, (int)peer->pid);
    report_say(
        "process %d (pid %d) answers no other, and is killed; --freeze-limit sets the patience",
        (int)peer->card.id, (int)peer->pid);
}

// No process that answers is left on its host, so only the launcher can reach it.
static void fence_afar(const struct peer *peer) {
    if (!resil_group_has_majority(group) && !launcher_is_on_first_node())
        return;
    report_fence(peer);
    launcher_kill((int)peer->card.id);
    // It gives the process a second or two to end by itself.
    for (double end = context_now() + 3; context_now() < end;)
        if (knock(peer) != IS_SILENT)
            return;
    char message[256];
    snprintf(message, sizeof message, "process %d is frozen or cut off, and cannot be killed; %s",
             (int)peer->card.id,
             settings.dir ? "this launch ends" : "run with --dir to go on without its host");
    ending_give_up(1, message);
}

static void judge(int host, const struct peer *peer) {
    struct resil_group_member member = member_of(peer);
    if (member.state != RESIL_GROUP_IS_DEAD || member.is_reported ||
        (host != OWN_HOST && first_living(host)))
        return;
    enum reply answer = knock(peer);
    if (answer == ANSWERS && !resil_group_ping(group, peer->card.id, longest_call_seconds) &&
        !is_stopping())
        warn_of_network(peer, "UDP is blocked");
    // It may yet freeze, and the group will not say so twice.
    if (answer == ANSWERS)
        has_news = true;
    if (answer == IS_SILENT && host != OWN_HOST)
        fence_afar(peer);
    else if (answer == IS_SILENT && peers_kill(peer))
        report_fence(peer);
}

static void watch(void *unused) {
    (void)unused;
    size_t turn = 0;
    do {
        bool has_work = atomic_exchange(&has_news, false);
        for (int host = 0; host < WATCHED_HOSTS && !is_stopping(); host++) {
            try_host(host, turn);
            if (has_work && was_heard[host] && is_responsible_for(host))
                BUFFER_EACH(&hosts[host], const struct peer, peer)
                    judge(host, peer);
        }
        turn++;
    } while (!thread_await_stop(&fencer, period()));
}

static void open_group(const unsigned char *key) {
    bool is_one_host = true;
    for (int process = 0; process < process_map_processes(); process++)
        is_one_host &= process_map_host_of(process) == process_map_host_of(0);
    struct problem problem = {0};
    struct resil_group_options options = {.id = (uint64_t)roster_process(),
                                          .key = key,
                                          .address = peers_address(is_one_host, &problem),
                                          .period = period(),
                                          .suspicion = settings.freeze_limit / 8,
                                          .callback = on_change,
                                          .on_thread_start = mark_thread};
    resil_group_close(group);
    group = problem_found(&problem) ? NULL
                                    : resil_group_open(&options, problem.text, sizeof problem.text);
    if (!group)
        report_warning(job.rank != NO_RANK && nodes.index_here == 0,
                       "a frozen process on %s will go unnoticed: %s", roster_host(), problem.text);
}

static bool is_wanted(void) {
    return !has_begun && job_can_act() && settings.freeze_limit > 0 && process_map_processes() > 1;
}

// A process that has no sockets is left out.
static void note_peers(struct peer *all, int count) {
    int listed = 0;
    cards.size = 0;
    for (int i = 0; i < count; i++)
        if (all[i].pid) {
            buffer_append(&cards, &all[i].card, sizeof all[i].card);
            all[listed++] = all[i];
        }
    peers_choose(all, listed, hosts);
}

bool fencing_enlist(void) {
    if (!is_wanted())
        return true;
    unsigned char key[RESIL_GROUP_KEY_SIZE];
    if (!resil_group_make_key(key))
        report_fatal("cannot get random bytes for the job's key; run with --freeze-limit off");
    if (PMPI_Bcast(key, sizeof key, MPI_BYTE, 0, team.everyone) != MPI_SUCCESS)
        return false;
    open_group(key);
    struct peer own = group ? peers_describe_self(resil_group_card(group)) : (struct peer){0};
    struct peer *all = checked_calloc((size_t)process_map_processes(), sizeof own);
    bool done = PMPI_Allgather(&own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE,
                               team.everyone) == MPI_SUCCESS;
    if (done)
        note_peers(all, process_map_processes());
    free(all);
    return done;
}

void fencing_start(void) {
    if (!is_wanted())
        return;
    has_begun = true;
    if (group && !resil_group_start(group, BUFFER_AT(&cards, struct resil_group_card, 0),
                                    BUFFER_COUNT(&cards, struct resil_group_card)))
        report_fatal("cannot watch the other processes: %s; run with --freeze-limit off",
                     resil_group_error(group));
    buffer_release(&cards);
    if (group)
        thread_start(&fencer, watch, NULL);
}

void fencing_note_death(int launch_number) {
    if (fencer.is_running)
        resil_group_report_death(group, (uint64_t)launch_number);
}

bool fencing_may_be_cut_off(int launch_number) {
    static const double patience_seconds = 0.1;
    return fencer.is_running &&
           (resil_group_knock(group, (uint64_t)launch_number, patience_seconds) ||
            errno != ECONNREFUSED);
}

void fencing_stop(void) {
    if (fencer.is_running)
        resil_group_leave(group);
    thread_stop(&fencer);
    resil_group_close(group);
    group = NULL;
}
