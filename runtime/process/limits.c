// The umask and the resource limits, where the program has set them.
#include "files/children.h"
#include "job/callers.h"
#include "process/process.h"
#include "replay/answers.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { UMASK = -1 };

struct saved_limit {
    int64_t resource; // or UMASK, which has its value as the soft limit
    uint64_t soft, hard;
};

static struct {
    bool is_set;
    mode_t first, now;
} mask;

static struct {
    bool is_set;
    struct rlimit first;
} limits[RLIM_NLIMITS];

static mode_t set_mask(mode_t wanted) {
    mode_t before = NEXT(umask)(wanted);
    if (!mask.is_set)
        mask.first = before;
    mask.is_set = true;
    mask.now = wanted;
    return before;
}

RESIL_EXPORT mode_t umask(mode_t wanted) {
    return called_by_program(CALLER) ? set_mask(wanted) : NEXT(umask)(wanted);
}

static void note_limit(unsigned resource) {
    if (resource < RLIM_NLIMITS && !limits[resource].is_set)
        limits[resource].is_set = NEXT(prlimit)(0, resource, NULL, &limits[resource].first) == 0;
}

static int exchange_limit(const void *caller, pid_t process, unsigned resource, const void *wanted,
                          void *before) {
    if (process && called_by_program(caller) && children_real_pid(process) == NEXT(getpid)())
        process = 0;
    if (wanted && !process && called_by_program(caller))
        note_limit(resource);
    int result = NEXT(prlimit)(process, resource, wanted, before);
    if (before && result == 0)
        answer_pass(caller, "getrlimit", before, sizeof(struct rlimit));
    return result;
}

_Static_assert(sizeof(struct rlimit) == sizeof(struct rlimit64), "one function serves both");

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make a definition
#define LIMIT_FUNCTIONS(name)                                                                      \
    RESIL_EXPORT int get##name(__rlimit_resource_t resource, struct name *limit) {                 \
        return exchange_limit(CALLER, 0, resource, NULL, limit);                                   \
    }                                                                                              \
    RESIL_EXPORT int set##name(__rlimit_resource_t resource, const struct name *limit) {           \
        return exchange_limit(CALLER, 0, resource, limit, NULL);                                   \
    }                                                                                              \
    RESIL_EXPORT int p##name(pid_t process, enum __rlimit_resource resource,                       \
                             const struct name *wanted, struct name *before) {                     \
        return exchange_limit(CALLER, process, resource, wanted, before);                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

LIMIT_FUNCTIONS(rlimit)
LIMIT_FUNCTIONS(rlimit64)

static void save(struct buffer *image, const struct landmarks *landmarks) {
    (void)landmarks;
    if (mask.is_set)
        BUFFER_PUSH(image, struct saved_limit, UMASK, mask.now, 0);
    struct rlimit now;
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        if (limits[resource].is_set && NEXT(prlimit)(0, resource, NULL, &now) == 0)
            BUFFER_PUSH(image, struct saved_limit, resource, now.rlim_cur, now.rlim_max);
}

// Only a privileged process may raise a hard limit.
static void set_limit(int resource, struct rlimit wanted) {
    struct rlimit now;
    if (NEXT(prlimit)(0, resource, &wanted, NULL) == 0 ||
        NEXT(prlimit)(0, resource, NULL, &now) != 0)
        return;
    now.rlim_cur = wanted.rlim_cur < now.rlim_max ? wanted.rlim_cur : now.rlim_max;
    NEXT(prlimit)(0, resource, &now, NULL);
}

// Before the memory and the files come back, since those may need a limit that was raised.
static void prepare(struct reader saved, bool replaying) {
    (void)replaying;
    if (mask.is_set)
        NEXT(umask)(mask.first);
    mask.is_set = false;
    bool is_saved[RLIM_NLIMITS] = {false};
    while (saved.left) {
        const struct saved_limit *limit = READER_TAKE(&saved, struct saved_limit);
        if (limit->resource == UMASK) {
            set_mask((mode_t)limit->soft);
        } else if (limit->resource < RLIM_NLIMITS) {
            note_limit((unsigned)limit->resource);
            set_limit((int)limit->resource, (struct rlimit){limit->soft, limit->hard});
            is_saved[limit->resource] = true;
        }
    }
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        if (limits[resource].is_set && !is_saved[resource])
            set_limit(resource, limits[resource].first);
        limits[resource].is_set = is_saved[resource];
    }
}

const struct provider limits_provider = {.tag = "limits", .save = save, .prepare = prepare};
