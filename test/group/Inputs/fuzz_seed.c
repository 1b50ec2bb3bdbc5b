// Writes first inputs for fuzz.c: each message that member 0 of a simulated group is sent while
// members join, change their metadata, die and leave.
//
//   fuzz_seed DIRECTORY
#include "simulator.h"

#include "../../unit/expect.h"

#include <unistd.h>

static void write_message(struct world *world, int from, int to, const unsigned char *bytes,
                          size_t size) {
    (void)world, (void)from;
    if (to != 0)
        return;
    static int count;
    char name[32];
    snprintf(name, sizeof name, "message-%d", count++);
    FILE *file = fopen(name, "w");
    EXPECT(file);
    fwrite((unsigned char[]){size, size >> 8, 1}, 1, 3, file);
    fwrite(bytes, 1, size, file);
    EXPECT(fclose(file) == 0);
}

int main(int argc, char **argv) {
    EXPECT(argc == 2 && chdir(argv[1]) == 0);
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
