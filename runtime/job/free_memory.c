#include "job/free_memory.h"

#include "files/copy.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const uint64_t unknown = UINT64_MAX;

struct cgroup_version {
    const char *controller; // as /proc/self/cgroup has it
    const char *mount;
    const char *limits[2], *usage, *cache[2];
};

static const struct cgroup_version versions[] = {
    {":memory:",
     "sys/fs/cgroup/memory",
     {"memory.limit_in_bytes"},
     "memory.usage_in_bytes",
     {"\ntotal_active_file ", "\ntotal_inactive_file "}},
    {"0::",
     "sys/fs/cgroup",
     {"memory.max", "memory.high"},
     "memory.current",
     {"\nactive_file ", "\ninactive_file "}},
};

static uint64_t least(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static const char *read_text(const char *directory, const char *name, struct buffer *text) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    text->size = 0;
    return name && copy_whole_file(path, text) ? text->data : "";
}

static uint64_t number_after(const char *text, const char *label, uint64_t otherwise) {
    const char *found = strstr(text, label);
    char *end = NULL;
    uint64_t number = found ? strtoull(found += strlen(label), &end, 10) : 0;
    return end == found ? otherwise : number;
}

static uint64_t left_in(const struct cgroup_version *version, const char *cgroup, uint64_t most) {
    SCOPED_BUFFER(text);
    uint64_t limit = unknown;
    for (int i = 0; i < 2 && version->limits[i]; i++)
        limit =
            least(limit, number_after(read_text(cgroup, version->limits[i], &text), "", unknown));
    if (limit > INT64_MAX / 2)
        return most;
    uint64_t usage = number_after(read_text(cgroup, version->usage, &text), "", 0);
    const char *figures = read_text(cgroup, "memory.stat", &text);
    for (int i = 0; i < 2; i++)
        usage -= least(usage, number_after(figures, version->cache[i], 0));
    return least(most, limit - least(limit, usage));
}

// In a container the path may not exist, and the mount is then the container's own cgroup.
static uint64_t left_in_ancestors(const struct cgroup_version *version, const char *root,
                                  const char *own, uint64_t left) {
    char cgroup[PATH_MAX];
    int top = snprintf(cgroup, sizeof cgroup, "%s/%s", root, version->mount);
    snprintf(cgroup, sizeof cgroup, "%s/%s%.*s/", root, version->mount, (int)strcspn(own, "\n"),
             own);
    for (char *slash; (slash = strrchr(cgroup, '/')) && slash - cgroup >= top;) {
        *slash = '\0';
        left = left_in(version, cgroup, left);
    }
    return left;
}

size_t free_memory(const char *root) {
    SCOPED_BUFFER(text);
    uint64_t left = number_after(read_text(root, "proc/meminfo", &text), "MemAvailable:", unknown);
    left = left == unknown ? unknown : left << 10;
    const char *cgroups = read_text(root, "proc/self/cgroup", &text);
    for (size_t i = 0; i < sizeof versions / sizeof *versions; i++) {
        const char *own = strstr(cgroups, versions[i].controller);
        if (own)
            left =
                left_in_ancestors(&versions[i], root, own + strlen(versions[i].controller), left);
    }
    return left;
}

size_t anonymous_memory(void) {
    SCOPED_BUFFER(text);
    return number_after(read_text("/proc/self", "status", &text), "RssAnon:", 0) << 10;
}
