// Sends a large file to the disk while it is being written, and lets its pages be used again once
// they are there. Fresh pages cost more than the copy into them, and crowd out the program's files.
// The writer must still sync the file.
#ifndef RESIL_STORE_WRITEBACK_H
#define RESIL_STORE_WRITEBACK_H

#include <stdint.h>

enum { WRITEBACK_DEPTH = 4 }; // writes that may be on their way

// Starts zeroed.
struct writeback {
    struct file_pages {
        uint64_t offset;
        uint64_t size;
    } under_way[WRITEBACK_DEPTH];
    unsigned count;
};

// Follows a write, and may wait for an earlier one. Returns 0, or the errno with which that failed.
int writeback_follow(struct writeback *writeback, int fd, uint64_t offset, uint64_t size);

#endif
