// Keeps a job that has lost its --dir, as it may while it is suspended, from changing any file. A
// process mostly stops on its way back from a system call, so none should lie between the guard
// and the change. That holds for stores to the mapped pages of the undo log too.
#ifndef RESIL_FILES_WRITE_GUARD_H
#define RESIL_FILES_WRITE_GUARD_H

// Ends the job if another has taken the directory over. Safe in any thread. Null without --dir.
extern void (*write_guard)(void);

static inline void guard_write(void) {
    if (write_guard)
        write_guard();
}

#endif
