// What a change of the program's files must first ask of --dir. Both are safe in any thread.
#ifndef RESIL_RECOVER_DIRECTORY_GUARD_H
#define RESIL_RECOVER_DIRECTORY_GUARD_H

// Ends the job if another has taken the directory over. It looks once a second at most.
void directory_guard_write(void);
// Before the program makes a file or folder: moves Resil's own of that name out of its way.
void directory_give_way(const char *path);

#endif
