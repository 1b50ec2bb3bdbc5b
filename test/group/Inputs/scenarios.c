// The rules of the protocol, each tried in the simulator under many seeds.
//
//   scenarios [SEEDS]
#include "simulator.h"

#include "../../unit/expect.h"
#include "core/wire.h"

#include <string.h>

static uint64_t seed;

static struct swim *member(struct world *world, int id) {
    return world->nodes[id].swim;
}

static void expect_all_alive(struct world *world, int count) {
    for (int id = 0; id < count; id++)
        EXPECT(world_count_views(world, id, RESIL_GROUP_IS_ALIVE) == count - 1);
}

static bool has_metadata(struct world *world, int witness, int id, const char *text) {
    struct resil_group_member view = world_view(world, witness, id);
    return view.metadata_size == strlen(text) && memcmp(view.metadata, text, strlen(text)) == 0;
}

// A group that starts together sends a ping and an ack for each member and period, and no more.
static void idle(void) {
    struct world *world = world_create(32, 32, seed, 0);
    world_run(world, 19.9);
    uint64_t sent = 0;
    for (int id = 0; id < 32; id++)
        sent += swim_counters(member(world, id)).sent;
    EXPECT(sent <= 2 * 32 * 20 && sent >= 2 * 32 * 18);
    for (int change = 0; change < CHANGES; change++)
        EXPECT(world_count_changes(world, change) == 0);
    world_destroy(world);
}

// Every survivor is told of a death once, after a suspicion and never before the least time.
static void death(void) {
    static const int sizes[] = {2, 3, 4, 33};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        int size = sizes[i];
        struct world *world = world_create(size, size, seed, 12);
        world_run(world, 3);
        world_kill(world, 1);
        world_run(world, 12);
        EXPECT(world_count_changes(world, RESIL_GROUP_DIED) == 0);
        world_run(world, 16);
        EXPECT(world_count_views(world, 1, RESIL_GROUP_IS_DEAD) == size - 1);
        EXPECT(world_count_changes(world, RESIL_GROUP_SUSPECTED) == (unsigned)size - 1);
        EXPECT(world_count_changes(world, RESIL_GROUP_DIED) == (unsigned)size - 1);
        world_destroy(world);
    }
}

static int calls[16];

static void count_call(struct world *world, int from, int to, const unsigned char *bytes,
                       size_t size) {
    (void)bytes, (void)size;
    calls[from] += to == 0 && world_view(world, from, 0).state == RESIL_GROUP_IS_SUSPECT;
}

// Nobody holds a suspect dead on hearsay, without having tried it three times itself.
static void last_calls(void) {
    struct world *world = world_create(16, 16, seed, 0);
    memset(calls, 0, sizeof calls);
    world->tap = count_call;
    world_kill(world, 0);
    world_run(world, 40);
    for (int id = 1; id < 16; id++)
        EXPECT(calls[id] >= 3 && world_view(world, id, 0).state == RESIL_GROUP_IS_DEAD);
    world_destroy(world);
}

// A reported death needs no suspicion, and no longer counts against the majority.
static void report(void) {
    struct world *world = world_create(8, 8, seed, 0);
    for (int id = 0; id < 6; id++) {
        world_kill(world, id);
        EXPECT(swim_report_death(member(world, 7), id));
    }
    EXPECT(!swim_report_death(member(world, 7), 7) && !swim_report_death(member(world, 7), 99));
    world_run(world, 3);
    for (int id = 0; id < 6; id++)
        EXPECT(world_view(world, 6, id).is_reported);
    EXPECT(swim_has_majority(member(world, 6)));
    world_destroy(world);
}

// A false report is refuted, and its subject is told.
static void false_report(void) {
    struct world *world = world_create(8, 8, seed, 0);
    EXPECT(swim_report_death(member(world, 0), 1));
    world_run(world, 30);
    expect_all_alive(world, 8);
    EXPECT(world->nodes[1].changes[RESIL_GROUP_HELD_DEAD] == 1);
    world_destroy(world);
}

// Loss raises suspicions, and all are refuted.
static void loss(void) {
    struct world *world = world_create(16, 16, seed, 0);
    world->loss = 0.25;
    world_run(world, 200);
    EXPECT(world_count_changes(world, RESIL_GROUP_SUSPECTED) > 0);
    EXPECT(world_count_changes(world, RESIL_GROUP_DIED) == 0);
    world_destroy(world);
}

// Helpers vouch for a member that one prober cannot reach.
static void broken_link(void) {
    struct world *world = world_create(4, 4, seed, 0);
    world->cut[1] = 1;
    world_run(world, 50);
    EXPECT(world_count_changes(world, RESIL_GROUP_SUSPECTED) == 0);
    world_destroy(world);
}

// A member that hears nothing slows down, and its accusations kill nobody else.
static void deafness(void) {
    struct world *world = world_create(8, 8, seed, 0);
    world->nodes[0].is_deaf = true;
    world_run(world, 40);
    EXPECT(swim_counters(member(world, 0)).strain >= 5);
    EXPECT(swim_counters(member(world, 0)).probes <= 10);
    world_run(world, 160);
    for (int id = 1; id < 8; id++)
        EXPECT(world->nodes[id].changes[RESIL_GROUP_DIED] == 1);
    EXPECT(!swim_has_majority(member(world, 0)));
    world->nodes[0].is_deaf = false;
    world_run(world, 80);
    expect_all_alive(world, 8);
    EXPECT(swim_counters(member(world, 0)).strain == 0);
    world_destroy(world);
}

// When a whole job is suspended and its members wake one by one, nobody is even suspected.
static void suspension(void) {
    struct world *world = world_create(16, 16, seed, 0);
    world_run(world, 5.3);
    for (int id = 0; id < 16; id++)
        world->nodes[id].frozen_until = world->now + 1000 + id * 0.25;
    world_run(world, 1040);
    EXPECT(world_count_changes(world, RESIL_GROUP_SUSPECTED) == 0);
    EXPECT(swim_counters(member(world, 0)).stalls == 1);
    world_destroy(world);
}

// Time spent stopped does not count against a suspect.
static void suspension_during_suspicion(void) {
    struct world *world = world_create(2, 2, seed, 0);
    world->nodes[1].frozen_until = 103;
    while (world_count_changes(world, RESIL_GROUP_SUSPECTED) == 0)
        world_run(world, 0.1);
    world->nodes[0].frozen_until = 100;
    world_run(world, 120);
    EXPECT(world_count_changes(world, RESIL_GROUP_DIED) == 0);
    expect_all_alive(world, 2);
    world_destroy(world);
}

// A frozen member dies. On waking it learns so, returns, and accuses no one.
static void freeze(void) {
    struct world *world = world_create(8, 8, seed, 0);
    world_run(world, 2.5);
    world->nodes[3].frozen_until = 50;
    world_run(world, 45);
    EXPECT(world_count_views(world, 3, RESIL_GROUP_IS_DEAD) == 7);
    world_run(world, 20);
    expect_all_alive(world, 8);
    EXPECT(world->nodes[3].changes[RESIL_GROUP_SUSPECTED] == 0);
    EXPECT(world_count_changes(world, RESIL_GROUP_ALIVE_AGAIN) == 7);
    world_destroy(world);
}

// One side of a partition has the majority, even of equal halves. Whenever the partition heals,
// the sides merge, and nobody holds a member of its own side dead.
static void partition(void) {
    for (int split = 3; split <= 9; split += 3) {
        struct world *world = world_create(12, 12, seed, 0);
        for (int id = split; id < 12; id++)
            world->nodes[id].side = 1;
        bool is_brief = seed % 2;
        world_run(world, is_brief ? (double)(seed * 7 % 40) : 150);
        for (int id = 0; id < 12 && !is_brief; id++) {
            EXPECT(swim_has_majority(member(world, id)) == ((id < split) == (split >= 6)));
            EXPECT(world_view(world, id, id < split ? 11 : 0).state == RESIL_GROUP_IS_DEAD);
        }
        for (int id = split; id < 12; id++)
            world->nodes[id].side = 0;
        world_run(world, 60);
        expect_all_alive(world, 12);
        for (int id = 0; id < 12; id++) {
            unsigned strangers = id < split ? 12 - split : split;
            EXPECT(world->nodes[id].changes[RESIL_GROUP_DIED] <= strangers);
            EXPECT(swim_has_majority(member(world, id)));
        }
        world_destroy(world);
    }
}

// A joiner gets the members and their metadata over many pages and a lossy path. Leaving is no
// death.
static void join_and_leave(void) {
    struct world *world = world_create(40, 41, seed, 0);
    char text[RESIL_GROUP_METADATA_LIMIT + 1] = "";
    memset(text, 'm', RESIL_GROUP_METADATA_LIMIT);
    EXPECT(!swim_set_metadata(member(world, 0), text, sizeof text));
    for (int id = 0; id < 40; id += 4)
        EXPECT(swim_set_metadata(member(world, id), text, strlen(text)));
    world_run(world, 15);
    world->loss = 0.1;
    world_join(world, 40, 5, false);
    EXPECT(!swim_has_majority(member(world, 40)));
    world_run(world, 15);
    EXPECT(!swim_is_joining(member(world, 40)));
    EXPECT(world_count_changes(world, RESIL_GROUP_JOINED) == 80);
    for (int id = 0; id < 40; id += 4)
        EXPECT(has_metadata(world, 40, id, text));
    swim_leave(member(world, 7));
    world_kill(world, 7);
    world_run(world, 15);
    EXPECT(world_count_views(world, 7, RESIL_GROUP_HAS_LEFT) == 40);
    EXPECT(world_count_changes(world, RESIL_GROUP_DIED) == 0);
    world_destroy(world);
}

// A group grows from one member, with all the others joining at once.
static void growth(void) {
    struct world *world = world_create(1, 24, seed, 0);
    for (int id = 1; id < 24; id++)
        world_join(world, id, id / 3, false);
    world_run(world, 30);
    expect_all_alive(world, 24);
    world_destroy(world);
}

// A new process takes over an id, with its own port and metadata, whatever is held of the old one.
static void restart(void) {
    for (int absence = 0; absence <= 40; absence += 20) {
        struct world *world = world_create(6, 7, seed, 0);
        EXPECT(swim_set_metadata(member(world, 2), "older", 5));
        EXPECT(swim_set_metadata(member(world, 2), "old", 3));
        world_run(world, 5);
        if (absence == 20)
            swim_leave(member(world, 2));
        world_kill(world, 2);
        world_run(world, absence);
        world_join(world, 2, 0, false);
        EXPECT(swim_set_metadata(member(world, 2), "new", 3));
        world_run(world, 30);
        expect_all_alive(world, 6);
        for (int id = 0; id < 6; id++)
            EXPECT(has_metadata(world, id, 2, "new") &&
                   world_view(world, id, 2).card.udp_port == 1);
        world_destroy(world);
    }
}

// An observer sees every change, repairs what it missed while cut off, and is never seen.
static void observer(void) {
    struct world *world = world_create(8, 9, seed, 0);
    world_join(world, 8, 0, true);
    world_run(world, 3);
    EXPECT(world->nodes[8].changes[RESIL_GROUP_JOINED] == 8);
    world_kill(world, 1);
    world_run(world, 40);
    EXPECT(world_view(world, 8, 1).state == RESIL_GROUP_IS_DEAD);
    world->nodes[8].side = 1;
    EXPECT(swim_set_metadata(member(world, 2), "missed", 6));
    world_run(world, 50);
    EXPECT(!has_metadata(world, 8, 2, "missed") && world->nodes[8].changes[RESIL_GROUP_DIED] == 1);
    world->nodes[8].side = 0;
    world_run(world, 15);
    EXPECT(has_metadata(world, 8, 2, "missed"));
    EXPECT(world_count_changes(world, RESIL_GROUP_JOINED) == 8);
    world_destroy(world);
}

static unsigned char recording[WIRE_LIMIT];
static size_t recording_size;

static void record_message(struct world *world, int from, int to, const unsigned char *bytes,
                           size_t size) {
    (void)world;
    if (from == 0 && to == 1)
        memcpy(recording, bytes, recording_size = size);
}

// A message that comes again, to its recipient or another, is counted and not answered.
static void replay(void) {
    struct world *world = world_create(3, 3, seed, 0);
    world->tap = record_message;
    world_run(world, 10);
    world->tap = NULL;
    world_run(world, 0.1);
    for (int id = 1; id < 3; id++) {
        struct resil_group_counters before = swim_counters(member(world, id));
        swim_receive(member(world, id), recording, recording_size, world->now);
        swim_receive(member(world, id), recording, recording_size - 1, world->now);
        struct resil_group_counters after = swim_counters(member(world, id));
        EXPECT(after.replayed == 1 && after.malformed == 1);
        EXPECT(after.received == before.received && after.sent == before.sent);
    }
    world_destroy(world);
}

int main(int argc, char **argv) {
    static void (*const scenarios[])(void) = {
        idle,     death,       last_calls,     report,     false_report,
        loss,     broken_link, deafness,       suspension, suspension_during_suspicion,
        freeze,   partition,   join_and_leave, growth,     restart,
        observer, replay};
    uint64_t seeds = argc > 1 ? strtoull(argv[1], NULL, 10) : 8;
    for (seed = 0; seed < seeds; seed++) {
        fprintf(stderr, "seed %d\n", (int)seed);
        for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
            scenarios[i]();
    }
    return 0;
}
