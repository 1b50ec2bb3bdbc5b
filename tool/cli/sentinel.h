// What the watch in `resil run` and the sentinel on each host say to each other, over TCP.
//
// A sentinel is a small process that the first rank on a host leaves behind. It outlives the ranks,
// so a host whose ranks have died is told from one that has gone down. No file system is involved,
// so a slow one costs no host.
#ifndef RESIL_CLI_SENTINEL_H
#define RESIL_CLI_SENTINEL_H

// Holds "TOKEN PORT MILLISECONDS ADDRESS...": where the watch listens, and its silence limit.
#define SENTINEL_VARIABLE "RESIL_WATCH"

enum { SENTINEL_TOKEN_SIZE = 32, SENTINEL_NAME_SIZE = 256, SENTINEL_BEATS_IN_LIMIT = 10 };

// A sentinel's first words. After them, each byte is a message.
struct sentinel_greeting {
    char token[SENTINEL_TOKEN_SIZE];
    char host[SENTINEL_NAME_SIZE];
};

enum sentinel_message {
    // From the watch. A sentinel that loses the connection acts as on SENTINEL_CLEAR.
    SENTINEL_WELCOME = 'W',
    SENTINEL_CLEAR = 'C', // kill what is left of the launch on this host
    SENTINEL_LEAVE = 'L', // the job has finished
    // From the sentinel.
    SENTINEL_BEAT = 'B',
    SENTINEL_CLEARED = 'D',
};

#endif
