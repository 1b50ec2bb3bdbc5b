// Waits for descriptors, in which a thread may be idle at a head.
#ifndef RESIL_LIBC_POLLS_H
#define RESIL_LIBC_POLLS_H

#include <sys/types.h>

// As `read`. A thread of the program that would block on a pipe waits where it can be saved.
ssize_t polls_read(int fd, void *bytes, size_t size);

#endif
