// Writes a first input for fuzz.c: what member 0 of a simulated group is sent while members join,
// change their metadata, die and leave.
#include "simulator.h"

#include <stdio.h>

static void write_message(struct world *world, int from, int to, const unsigned char *bytes,
                          size_t size) {
    (void)world, (void)from;
    if (to != 0)
        return;
    fwrite((unsigned char[]){size, size >> 8, 1}, 1, 3, stdout);
    fwrite(bytes, 1, size, stdout);
}

int main(void) {
    struct world *world = world_create(3, 5, 0, 0);
    world->tap = write_message;
    world_join(world, 3, 0, false);
    world_join(world, 4, 0, true);
    swim_set_metadata(world->nodes[1].swim, "room", 4);
    world_run(world, 1);
    world_kill(world, 2);
    world_run(world, 8);
    swim_leave(world->nodes[3].swim);
    world_destroy(world);
    return 0;
}
