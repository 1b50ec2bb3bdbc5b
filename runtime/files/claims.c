#include "files/claims.h"

#include "base/context.h"
#include "base/numbers.h"
#include "files/write_guard.h"

#include <fcntl.h>
#include <time.h>

enum { LOGS = sizeof(struct claims) / sizeof(struct claim *) };

int64_t claims_time(void) {
    struct timespec now;
    NEXT(clock_gettime)(CLOCK_REALTIME, &now);
    return nanoseconds_of(now);
}

void claim_describe(struct claim *claim, const char *path, const struct stat *status,
                    int64_t before) {
    uint64_t base = status && S_ISREG(status->st_mode) ? (uint64_t)status->st_size : 0;
    int64_t after = claims_time();
    uint64_t sample = digest_sample(path, base);
    guard_write();
    claim->inode = status ? status->st_ino : 0;
    claim->base = base;
    claim->appended = 0;
    claim->digest = (struct digest){0};
    claim->has_overwritten = false;
    claim->before = before;
    claim->after = claim->last = after;
    claim->sample = sample;
}

void claims_describe_opening(struct claims claims, int flags) {
    for (int i = 0; i < LOGS; i++)
        if (claims.of[i]) {
            guard_write();
            claims.of[i]->is_read_too |= (flags & O_ACCMODE) == O_RDWR;
            claims.of[i]->has_own_position |=
                (flags & (O_ACCMODE | O_APPEND)) != (O_WRONLY | O_APPEND);
        }
}

void claims_begin_write(struct claims claims, off_t offset, size_t size) {
    for (int i = 0; i < LOGS; i++) {
        struct claim *claim = claims.of[i];
        if (!claim)
            continue;
        guard_write();
        claim->under_way += size;
        if (offset != AT_END && (uint64_t)offset != claim->base + claim->appended)
            claim->has_overwritten = true;
    }
}

void claims_end_write(struct claims claims, const void *bytes, size_t size, ssize_t written) {
    size_t done = written > 0 ? (size_t)written : 0;
    int64_t now = claims.of[0] || claims.of[1] ? claims_time() : 0;
    for (int i = 0; i < LOGS; i++) {
        struct claim *claim = claims.of[i];
        if (!claim)
            continue;
        guard_write();
        uint64_t earlier = atomic_fetch_add(&claim->appended, done);
        if (bytes && !claim->has_overwritten && earlier + done <= CLAIM_DIGEST_LIMIT)
            digest_add(&claim->digest, claim->base + earlier, bytes, done);
        claim->last = now;
        claim->under_way -= size;
    }
}
