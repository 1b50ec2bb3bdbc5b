// Copies this rank's last checkpoint, and what it holds for others, to a spare. A second copy sends
// only what differs from the first. Functions that return bool give false if a process has died.
#ifndef RESIL_MIGRATE_CLONE_H
#define RESIL_MIGRATE_CLONE_H

#include <stdbool.h>
#include <stddef.h>

// Starts the messages, and returns their bytes. `process` is a number in team.everyone.
size_t clone_send(int process);
// Waits for them. Call it before a cache is changed.
bool clone_await(void);
// The next copy goes whole.
void clone_forget(void);

// Fills this process's caches, and sets its epoch and the rank whose copy it holds.
bool clone_receive(int process);

#endif
