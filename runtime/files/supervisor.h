// Follows what a child process and its descendants do to files. The kernel stops each such system
// call until a thread of this process has put it into the undo log (seccomp_unotify(2)). That needs
// nothing of the child, and if this process dies, the child can change no more files.
#ifndef RESIL_FILES_SUPERVISOR_H
#define RESIL_FILES_SUPERVISOR_H

#include "files/child.h"

// Starts the thread, which waits until supervisor_give has named the listener, or -1.
void supervisor_start(struct child *child);
void supervisor_give(struct child *child, int listener);

// Makes the calls of this thread and of all that it starts wait. Returns the listener, or -1.
int supervisor_confine(void);

// While held, no child gets further with files. For the main thread; either may be repeated.
void supervisors_hold(void);
void supervisors_release(void);

// Hands the listeners, as int, to a process of its own that lets every call pass, so that children
// can outlive this process.
void supervisors_let_go(const struct buffer *listeners);

#endif
