// The server's one thread waits here.
#ifndef RESIL_STAGER_LOOP_H
#define RESIL_STAGER_LOOP_H

#include <stdbool.h>

// The first member of whatever owns a descriptor.
struct watched {
    int descriptor;
    void (*on_ready)(struct watched *watched);
};

void loop_add(struct watched *watched);
void loop_await_room(struct watched *watched, bool awaits);
// Closes the descriptor.
void loop_remove(struct watched *watched);

// Serves one descriptor, so that its handler may free any other. Returns false if none was ready.
bool loop_turn(double seconds);

#endif
