#include "state/written_pages.h"

#include "base/context.h"
#include "state/heap.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/major.h>
#include <linux/userfaultfd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

// As ioctl_pagemap_scan(2) and userfaultfd(2) have them; older headers lack these.
struct scan {
    uint64_t size, flags, start, end, walk_end, regions, room, most_pages;
    uint64_t inverted, all_of, any_of, returned;
};

struct region {
    uint64_t start, end, categories;
};

enum { SCAN_PROTECTS = 1, SCAN_NEEDS_WATCH = 2, IS_WRITTEN = 2, IS_SHARED = 4, IS_PRESENT = 8 };
enum { USER_MODE_ONLY = 1, WATCHES_UNPOPULATED = 1 << 13, RESOLVES_FAULTS = 1 << 15 };

static int faults = -1, pagemap = -1;

bool written_pages_can_watch(const void *address) {
    return heap_contains(address) || range_holds(module_at(0)->data, address);
}

void written_pages_stop(void) {
    IN_RUNTIME;
    if (faults >= 0)
        close(faults);
    if (pagemap >= 0)
        close(pagemap);
    faults = pagemap = -1;
}

static bool start(void) {
    struct uffdio_api api = {UFFD_API, WATCHES_UNPOPULATED | RESOLVES_FAULTS, 0};
    faults = (int)syscall(SYS_userfaultfd, O_CLOEXEC | USER_MODE_ONLY);
    pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    return faults >= 0 && pagemap >= 0 && ioctl(faults, UFFDIO_API, &api) == 0;
}

static bool is_harmless_device(dev_t device) {
    unsigned kind = major(device);
    return kind == MEM_MAJOR || kind == TTY_MAJOR || kind == TTYAUX_MAJOR ||
           kind - UNIX98_PTY_SLAVE_MAJOR < UNIX98_PTY_MAJOR_COUNT;
}

// A network card or a GPU writes pinned pages past the page tables. Not every driver counts its
// pins, but each is reached through a descriptor.
static bool has_device_open(void) {
    DIR *listing = opendir("/proc/self/fd");
    bool has_one = !listing;
    struct stat status;
    for (const struct dirent *entry; !has_one && (entry = readdir(listing));)
        has_one = fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 &&
                  S_ISCHR(status.st_mode) && !is_harmless_device(status.st_rdev);
    if (listing)
        closedir(listing);
    return has_one;
}

static bool has_pinned_pages(void) {
    FILE *status = fopen("/proc/self/status", "re");
    bool has_some = true;
    for (char line[256]; status && fgets(line, sizeof line, status);)
        if (!strncmp(line, "VmPin:", strlen("VmPin:")))
            has_some = strtoul(line + strlen("VmPin:"), NULL, 10) != 0;
    if (status)
        fclose(status);
    return has_some;
}

// Another process may write a shared page, and one that is absent may have been cleared.
static bool take_range(struct range range, struct buffer *written) {
    enum { ROOM = 256 };
    struct region regions[ROOM];
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    struct scan scan = {.size = sizeof scan,
                        .flags = SCAN_PROTECTS | SCAN_NEEDS_WATCH,
                        .start = (uintptr_t)range.start & -page,
                        .end = ((uintptr_t)range.start + range.size + page - 1) & -page,
                        .regions = (uintptr_t)regions,
                        .room = ROOM,
                        .inverted = IS_PRESENT,
                        .any_of = IS_WRITTEN | IS_SHARED | IS_PRESENT,
                        .returned = IS_WRITTEN};
    struct uffdio_register watch = {
        {scan.start, scan.end - scan.start}, UFFDIO_REGISTER_MODE_WP, 0};
    if (ioctl(faults, UFFDIO_REGISTER, &watch) != 0)
        return false;
    for (; scan.start < scan.end; scan.start = scan.walk_end) {
        int count = ioctl(pagemap, _IOWR('f', 16, struct scan), &scan);
        if (count < 0)
            return false;
        for (const struct region *region = regions; region < regions + count; region++)
            BUFFER_PUSH(written, struct range, (char *)region->start, region->end - region->start);
    }
    return true;
}

bool written_pages_take(const struct buffer *ranges, struct buffer *written) {
    IN_RUNTIME;
    written->size = 0;
    bool is_known = !has_device_open() && !has_pinned_pages() && (faults >= 0 || start());
    BUFFER_EACH(ranges, const struct range, range)
        is_known = is_known && take_range(*range, written);
    ranges_normalize(written);
    if (!is_known)
        written_pages_stop();
    return is_known;
}
