#include "stager/shared_dirs.h"

#include "common/fail.h"
#include "common/paths.h"
#include "common/text.h"
#include "stage/index.h"

#include <errno.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>

static void add(struct bytes *zones, enum zone zone, const char *path) {
    bytes_append(zones, &(char){(char)zone}, 1);
    bytes_append(zones, path, strlen(path) + 1);
}

// Any other may hold different files on each host, or tell no upper case from lower.
static bool is_network_type(const char *type) {
    static const char *const types[] = {
        "nfs", "nfs4",   "lustre", "gpfs", "beegfs",         "ceph",      "panfs",
        "dvs", "wekafs", "pvfs2",  "afs",  "fuse.glusterfs", "fuse.daos", "fuse.ceph-fuse"};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (text_equal(type, types[i]))
            return true;
    return false;
}

static bool lies_in_shared(const struct bytes *zones, const char *path) {
    for (const char *zone = zones->data; zone < zones->data + zones->size; zone += strlen(zone) + 1)
        if (*zone == ZONE_SHARED && text_starts_with(path, zone + 1) &&
            path[strlen(zone + 1)] == '/')
            return true;
    return false;
}

// The root of a host with no disk has files of that host's own.
static void add_mounts(struct bytes *zones) {
    FILE *mounts = setmntent("/proc/self/mounts", "r");
    if (!mounts)
        return;
    for (const struct mntent *mount; (mount = getmntent(mounts));)
        if (is_network_type(mount->mnt_type) && !hasmntopt(mount, "noexec") &&
            !text_equal(mount->mnt_dir, "/"))
            add(zones, ZONE_SHARED, mount->mnt_dir);
        else if (lies_in_shared(zones, mount->mnt_dir))
            add(zones, ZONE_LOCAL, mount->mnt_dir);
    endmntent(mounts);
}

static void add_named_path(struct bytes *zones, const char *flag, char *path, bool is_input) {
    char *real = realpath(path, NULL);
    if (!real)
        fail_usage("%s: cannot find '%s': %s; a comma parts two paths", flag, path,
                   strerror(errno));
    if (text_equal(real, "/") || strlen(real) >= STAGE_PATH_SIZE)
        fail_usage("%s: '%s' cannot be staged; name a directory below / whose path has under %d "
                   "bytes",
                   flag, path, STAGE_PATH_SIZE);
    add(zones, ZONE_SHARED, real);
    while (path[strlen(path) - 1] == '/')
        path[strlen(path) - 1] = '\0';
    char *given = path_absolute(path + (text_starts_with(path, "./") ? 2 : 0));
    if (is_input)
        add(zones, ZONE_INPUT, real);
    if (is_input && !text_equal(given, real))
        add(zones, ZONE_INPUT, given);
    free(given);
    free(real);
}

static void add_named(struct bytes *zones, const char *flag, const char *list, bool is_input) {
    char *paths = text_format("%s", list ? list : ""), *rest;
    for (char *path = strtok_r(paths, ",", &rest); path; path = strtok_r(NULL, ",", &rest))
        add_named_path(zones, flag, path, is_input);
    free(paths);
}

struct bytes shared_dirs_list(const struct stage_options *options) {
    struct bytes zones = {0};
    add_named(&zones, "--stage-shared", options->shared, false);
    add_named(&zones, "--stage-input", options->inputs, true);
    add_mounts(&zones);
    if (zones.size)
        bytes_append(&zones, "", 1);
    return zones;
}
