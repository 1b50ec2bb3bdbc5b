#include "simulator.h"

#include "../../unit/expect.h"

#include <math.h>
#include <string.h>

static const double LEAST_DELAY = 0.01, MOST_DELAY = 0.1;

// A message, or with no bytes an alarm.
struct happening {
    double time;
    uint64_t sequence;
    int node;
    uint32_t size;
    unsigned char *bytes;
};

static double chance(struct world *world) {
    return (double)(next_random(&world->random) >> 11) * 0x1p-53;
}

static bool is_before(const struct happening *a, const struct happening *b) {
    return a->time != b->time ? a->time < b->time : a->sequence < b->sequence;
}

static void schedule(struct world *world, struct happening happening) {
    if (world->queued == world->queue_capacity) {
        world->queue_capacity = 2 * world->queue_capacity + 64;
        struct happening *queue = realloc(world->queue, world->queue_capacity * sizeof happening);
        EXPECT(queue);
        world->queue = queue;
    }
    happening.sequence = world->sequence++;
    size_t at = world->queued++;
    for (; at > 0 && is_before(&happening, &world->queue[(at - 1) / 2]); at = (at - 1) / 2)
        world->queue[at] = world->queue[(at - 1) / 2];
    world->queue[at] = happening;
}

static struct happening take_first(struct world *world) {
    struct happening *queue = world->queue, first = queue[0], last = queue[--world->queued];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < world->queued; at = child) {
        child += child + 1 < world->queued && is_before(&queue[child + 1], &queue[child]);
        if (!is_before(&queue[child], &last))
            break;
        queue[at] = queue[child];
    }
    queue[at] = last;
    return first;
}

static void set_alarm(struct world *world, int id) {
    struct node *node = &world->nodes[id];
    double due = swim_due(node->swim);
    if (due < node->alarm)
        schedule(world, (struct happening){.time = node->alarm = due, .node = id});
}

static void send_message(void *context, const struct resil_group_card *card,
                         const unsigned char *bytes, size_t size) {
    struct node *sender = context;
    struct world *world = sender->world;
    int from = (int)(sender - world->nodes), to = (int)card->id;
    if (world->tap)
        world->tap(world, from, to, bytes, size);
    const struct node *recipient = &world->nodes[to];
    if (!recipient->swim || recipient->is_deaf || recipient->side != sender->side ||
        card->udp_port != recipient->port || chance(world) < world->loss ||
        (from == world->cut[0] && to == world->cut[1]) ||
        (from == world->cut[1] && to == world->cut[0]))
        return;
    // Each pair has its own delay, so a path keeps the order of its messages.
    double distance = (double)(scramble((uint64_t)from << 32 | to) % 1000) / 1000;
    struct happening message = {.time = world->now + LEAST_DELAY +
                                        distance * (MOST_DELAY - LEAST_DELAY),
                                .node = to,
                                .size = size,
                                .bytes = malloc(size)};
    EXPECT(message.bytes);
    memcpy(message.bytes, bytes, size);
    schedule(world, message);
}

static void note_change(void *context, enum resil_group_change change,
                        const struct resil_group_member *member) {
    (void)member;
    struct node *node = context;
    node->changes[change]++;
    if (change == RESIL_GROUP_DIED)
        node->last_death = node->world->now;
}

static struct resil_group_card card_for(const struct world *world, int id) {
    return (struct resil_group_card){.id = id, .udp_port = world->nodes[id].port};
}

static struct roster *roster_of(struct world *world, int id) {
    return world->shared.count ? &world->shared : &world->nodes[id].roster;
}

static void start(struct world *world, int id, bool is_observer) {
    struct node *node = &world->nodes[id];
    struct swim_settings settings = {.self = card_for(world, id),
                                     .is_observer = is_observer,
                                     .period = 1,
                                     .suspicion = world->suspicion,
                                     .seed = next_random(&world->random),
                                     .epoch = 1,
                                     .hooks = {send_message, note_change, NULL, node}};
    node->world = world;
    node->alarm = INFINITY;
    node->swim = swim_create(&settings, roster_of(world, id), world->now);
    EXPECT(node->swim);
    set_alarm(world, id);
}

static void enroll(struct world *world, struct roster *roster, int first, int end) {
    for (int id = first; id < end; id++) {
        struct resil_group_card card = card_for(world, id);
        EXPECT(roster_add(roster, &card) != NOBODY);
    }
}

struct world *world_create(int founders, int size, uint64_t seed, double suspicion) {
    struct world *world = malloc(sizeof *world);
    EXPECT(world);
    *world = (struct world){.size = size,
                            .nodes = calloc(size, sizeof *world->nodes),
                            .suspicion = suspicion,
                            .random = scramble(seed)};
    EXPECT(world->nodes);
    if (founders == size)
        enroll(world, &world->shared, 0, size);
    for (int id = 0; id < founders; id++) {
        if (founders < size)
            enroll(world, &world->nodes[id].roster, 0, founders);
        start(world, id, false);
    }
    return world;
}

void world_join(struct world *world, int id, int seed, bool is_observer) {
    EXPECT(world->shared.count == 0 && !world->nodes[id].swim);
    world->nodes[id].port++;
    if (!is_observer)
        enroll(world, &world->nodes[id].roster, id, id + 1);
    start(world, id, is_observer);
    struct resil_group_card card = card_for(world, seed);
    EXPECT(swim_join(world->nodes[id].swim, &card, 1));
    set_alarm(world, id);
}

void world_kill(struct world *world, int id) {
    swim_destroy(world->nodes[id].swim);
    world->nodes[id].swim = NULL;
    roster_release(&world->nodes[id].roster);
}

void world_destroy(struct world *world) {
    for (int id = 0; id < world->size; id++)
        world_kill(world, id);
    for (size_t i = 0; i < world->queued; i++)
        free(world->queue[i].bytes);
    roster_release(&world->shared);
    free(world->queue);
    free(world->nodes);
    free(world);
}

static void happen(struct world *world, struct happening happening) {
    struct node *node = &world->nodes[happening.node];
    if (node->swim && world->now < node->frozen_until) {
        happening.time = node->frozen_until;
        schedule(world, happening);
        return;
    }
    if (node->swim && happening.bytes) {
        swim_receive(node->swim, happening.bytes, happening.size, world->now);
        set_alarm(world, happening.node);
    } else if (node->swim && world->now >= node->alarm) {
        node->alarm = INFINITY;
        swim_tick(node->swim, world->now);
        set_alarm(world, happening.node);
    }
    free(happening.bytes);
}

void world_run(struct world *world, double periods) {
    double end = world->now + periods;
    while (world->queued > 0 && world->queue[0].time <= end) {
        struct happening happening = take_first(world);
        if (happening.time > world->now)
            world->now = happening.time;
        happen(world, happening);
    }
    world->now = end;
}

struct resil_group_member world_view(const struct world *world, int witness, int id) {
    struct resil_group_member member = {.state = RESIL_GROUP_HAS_LEFT};
    uint32_t number = roster_find(roster_of((struct world *)world, witness), id);
    if (number != NOBODY)
        swim_describe(world->nodes[witness].swim, number, &member);
    return member;
}

int world_count_views(const struct world *world, int id, enum resil_group_state state) {
    int count = 0;
    for (int witness = 0; witness < world->size; witness++)
        count += witness != id && world->nodes[witness].swim &&
                 world_view(world, witness, id).state == state;
    return count;
}

unsigned world_count_changes(const struct world *world, enum resil_group_change change) {
    unsigned count = 0;
    for (int id = 0; id < world->size; id++)
        count += world->nodes[id].changes[change];
    return count;
}
