// stdio calls read and write inside the C library, where no other definition can stand in. It does
// so through a table of functions, whose entries are replaced here.
#ifndef RESIL_LIBC_STDIO_HOOKS_H
#define RESIL_LIBC_STDIO_HOOKS_H

// Ends the job if the C library's tables are not as expected.
void stdio_hooks_install(void);

#endif
