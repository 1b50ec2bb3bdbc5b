// Tells at link time of what the runtime would refuse, as far as the program's imports show it.
#ifndef RESIL_WRAPPER_REFUSALS_H
#define RESIL_WRAPPER_REFUSALS_H

// Says nothing unless the file is a program or a library with a loop.
void refusals_report(const char *path);

#endif
