#include "store/writeback.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

// Any other error says that the file system cannot do this, which leaves the work to the sync.
static int ask_disk(int fd, struct file_pages pages, unsigned flags) {
    if (sync_file_range(fd, (off_t)pages.offset, (off_t)pages.size, flags) == 0)
        return 0;
    return errno == EIO || errno == ENOSPC || errno == EDQUOT ? errno : 0;
}

static int retire(int fd, struct file_pages pages) {
    int error = ask_disk(fd, pages, SYNC_FILE_RANGE_WAIT_BEFORE);
    if (!error)
        posix_fadvise(fd, (off_t)pages.offset, (off_t)pages.size, POSIX_FADV_DONTNEED);
    return error;
}

int writeback_follow(struct writeback *writeback, int fd, uint64_t offset, uint64_t size) {
    // The page at either end is shared with another write.
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t start = (offset + page - 1) / page * page, end = (offset + size) / page * page;
    if (start >= end)
        return 0;
    struct file_pages *place = &writeback->under_way[writeback->count++ % WRITEBACK_DEPTH];
    struct file_pages oldest = *place;
    *place = (struct file_pages){start, end - start};
    int error = ask_disk(fd, *place, SYNC_FILE_RANGE_WRITE);
    return error || !oldest.size ? error : retire(fd, oldest);
}
