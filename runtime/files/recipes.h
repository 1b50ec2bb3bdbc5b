// How a child that is joined to the program by pipes can be started again, and brought to where it
// was: it gets all its input once more, and its output so far is checked and dropped.
#ifndef RESIL_FILES_RECIPES_H
#define RESIL_FILES_RECIPES_H

#include "files/child.h"

// When the child first executes a program; the last two are addresses in it. Gives it a name, and a
// recipe if it can have one.
void recipe_capture(struct child *child, pid_t pid, const char *path, uint64_t arguments,
                    uint64_t environment);
void recipe_release(struct child *child);

// Why the child could not be started again, or null.
const char *recipe_find_obstacle(struct child *child);

// Joins the child to the pipes that have just been restored.
void recipe_rejoin(struct child *child);
// Has `start` call the function that starts it. Returns 0 or an errno.
int recipe_start(struct child *child, int (*start)(struct child *, int (*)(void *), void *));
// Ends the job if it does not give the same output as before.
void recipe_catch_up(struct child *child);

#endif
