// The two system calls are replaced by a disk that keeps the state of each page.
#include "expect.h"
#include "store/writeback.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum { WRITES = 10, PAGES_PER_WRITE = 4, PAGES = WRITES * PAGES_PER_WRITE + 1 };
enum state { DIRTY, UNDER_WAY, WRITTEN, DROPPED };

static enum state states[PAGES];
static off_t page;
static int error_of_waits;

static void advance(off_t offset, off_t size, enum state to) {
    EXPECT(size > 0 && offset % page == 0 && size % page == 0);
    for (off_t at = offset / page; at < (offset + size) / page; at++)
        EXPECT(++states[at] == to);
}

int sync_file_range(int fd, off64_t offset, off64_t size, unsigned flags) {
    (void)fd;
    bool waits = flags & SYNC_FILE_RANGE_WAIT_BEFORE;
    advance(offset, size, waits ? WRITTEN : UNDER_WAY);
    errno = error_of_waits;
    return waits && error_of_waits ? -1 : 0;
}

int posix_fadvise(int fd, off_t offset, off_t size, int advice) {
    (void)fd;
    EXPECT(advice == POSIX_FADV_DONTNEED);
    advance(offset, size, DROPPED);
    return 0;
}

// No write begins or ends where a page does.
static int write_file(int error) {
    struct writeback writeback = {0};
    memset(states, 0, sizeof states);
    error_of_waits = error;
    uint64_t head = 100, size = PAGES_PER_WRITE * (uint64_t)page;
    int result = writeback_follow(&writeback, -1, 0, head);
    for (int i = 0; i < WRITES && !result; i++)
        result = writeback_follow(&writeback, -1, head + i * size, size);
    return result;
}

int main(void) {
    page = sysconf(_SC_PAGESIZE);
    EXPECT(write_file(0) == 0);
    for (int at = 0; at < PAGES; at++) {
        bool is_recent = at / PAGES_PER_WRITE >= WRITES - WRITEBACK_DEPTH;
        EXPECT(states[at] == (at % PAGES_PER_WRITE == 0 ? DIRTY : is_recent ? UNDER_WAY : DROPPED));
    }
    EXPECT(write_file(EIO) == EIO && states[1] == WRITTEN);
    EXPECT(write_file(ENOSYS) == 0);
    return 0;
}
