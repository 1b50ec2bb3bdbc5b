// What a change of the program's files must first ask of --dir. Safe in any thread.
#ifndef RESIL_CHECKPOINT_FILES_DIRECTORY_GUARD_H
#define RESIL_CHECKPOINT_FILES_DIRECTORY_GUARD_H

// Ends the job if another has taken the directory over. It looks once a second at most.
void directory_guard_write(void);

#endif
