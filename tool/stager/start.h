// Stands between the launcher and each process, and starts the host's server if it has none.
#ifndef RESIL_STAGER_START_H
#define RESIL_STAGER_START_H

_Noreturn void start_program(char **words);

#endif
