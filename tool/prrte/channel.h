// What `resil run` and its library in Open MPI's mpirun say to each other, over a packet socket.
#ifndef RESIL_PRRTE_CHANNEL_H
#define RESIL_PRRTE_CHANNEL_H

#include <stdint.h>

#define CHANNEL_LIBRARY "lib/libresil-prrte.so"
// Holds mpirun's descriptor of the socket. The library is then the first entry of LD_PRELOAD.
#define CHANNEL_VARIABLE "RESIL_PRRTE_CHANNEL"

enum channel_subject {
    // From mpirun.
    CHANNEL_STARTED,     // one for each daemon, once the job runs
    CHANNEL_UNREACHABLE, // mpirun has lost touch with it, and waits to be told more
    // From `resil run`.
    CHANNEL_EMPTY, // no process of the job is left on its host
};

struct channel_message {
    int32_t subject;
    uint32_t daemon; // mpirun itself is 0
    char host[256];  // with CHANNEL_STARTED
};

#endif
