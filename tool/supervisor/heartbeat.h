// What the monitor in `resil run` and the sentinel on each host say to each other, over TCP.
//
// A sentinel is a small process that the first rank on a host leaves behind, or that a step of
// Slurm starts. It stays through relaunches, so a host whose ranks have died is told from one that
// has gone down. No file system is involved, so a slow one costs no host.
#ifndef RESIL_SUPERVISOR_HEARTBEAT_H
#define RESIL_SUPERVISOR_HEARTBEAT_H

// Holds "TOKEN PORT MILLISECONDS ADDRESS...": where the monitor listens, and its silence limit.
#define HEARTBEAT_VARIABLE "RESIL_WATCH"
// What `ps` calls a sentinel.
#define HEARTBEAT_PROCESS_NAME "job-sentinel"

enum { HEARTBEAT_TOKEN_SIZE = 32, HEARTBEAT_NAME_SIZE = 256, HEARTBEAT_BEATS_IN_LIMIT = 10 };

// A sentinel's first words. After them, each byte is a message.
struct heartbeat_greeting {
    char token[HEARTBEAT_TOKEN_SIZE];
    char host[HEARTBEAT_NAME_SIZE];
};

enum heartbeat_message {
    // From the monitor. A sentinel that loses the connection clears its host, and leaves.
    HEARTBEAT_WELCOME = 'W',
    HEARTBEAT_CLEAR = 'C', // kill what is left of the launch on this host
    HEARTBEAT_LEAVE = 'L', // free the node memory, and exit
    // From the sentinel.
    HEARTBEAT_BEAT = 'B',
    HEARTBEAT_CLEARED = 'D',
};

// Leaves a sentinel on this host unless it has one, and marks this process as one of the launch.
void heartbeat_start(void);
// Makes this process the sentinel, and returns when the job has ended.
void heartbeat_run(void);

#endif
