#include "stage/client/walk.h"

#include "base/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

struct walker {
    struct place *place; // its path is what has been resolved
    enum walk_flags flags;
    bool is_for_write;
    char rest[STAGE_PATH_SIZE];
    const char *next;
    size_t uncached_from; // the length of the path where it left what is cached, or 0
    int links;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared
#define EACH_ZONE(zone)                                                                            \
    for (const char *zone = entry_value(index_find(client_index(), SUBJECT_ZONES, "")); *(zone);   \
         (zone) += strlen(zone) + 1)
// NOLINTEND(bugprone-macro-parentheses)

static bool is_within(const char *path, const char *directory) {
    size_t length = strlen(directory);
    return strncmp(path, directory, length) == 0 && (!path[length] || path[length] == '/');
}

static bool is_shared(const char *path) {
    const char *deepest = NULL;
    EACH_ZONE(zone)
        if (*zone != ZONE_INPUT && is_within(path, zone + 1) &&
            (!deepest || strlen(zone) > strlen(deepest)))
            deepest = zone;
    return deepest && *deepest == ZONE_SHARED;
}

static bool leads_to_shared(const char *path) {
    EACH_ZONE(zone)
        if (*zone == ZONE_SHARED && is_within(zone + 1, path) && strcmp(zone + 1, path) != 0)
            return true;
    return false;
}

bool walk_make_absolute(int directory, const char *path, char absolute[STAGE_PATH_SIZE]) {
    long length = 0;
    if (*path != '/' && directory == AT_FDCWD) {
        length = syscall(SYS_getcwd, absolute, STAGE_PATH_SIZE) - 1;
    } else if (*path != '/') {
        char link[32];
        snprintf(link, sizeof link, "/proc/self/fd/%d", directory);
        length = syscall(SYS_readlinkat, AT_FDCWD, link, absolute, STAGE_PATH_SIZE);
    }
    if (length < 0 || (length && *absolute != '/') || !*path ||
        (size_t)length + strlen(path) + 2 > STAGE_PATH_SIZE)
        return false;
    if (length > 1)
        absolute[length++] = '/';
    while (strncmp(path, "./", 2) == 0 && path[2] != '/')
        path += 2;
    stpcpy(absolute + length, path);
    return true;
}

bool walk_is_input(const char *path) {
    char absolute[STAGE_PATH_SIZE] = "";
    EACH_ZONE(zone) {
        if (*zone != ZONE_INPUT)
            continue;
        if (!*absolute && !walk_make_absolute(AT_FDCWD, path, absolute))
            return false;
        if (is_within(absolute, zone + 1) && !strstr(absolute + strlen(zone + 1), "/.."))
            return true;
    }
    return false;
}

static bool may_be_directory(const struct listed_name *name) {
    return name && (name->type == DT_DIR || name->type == DT_LNK || name->type == DT_UNKNOWN);
}

// One listing answers for all the names that a search tries in a directory. It may leave out some
// that begin with a dot, as `.snapshot`.
static enum finding ask_index(const struct walker *walker, bool is_last) {
    struct place *place = walker->place;
    char parent[STAGE_PATH_SIZE];
    stage_parent(place->path, parent);
    const char *name = strrchr(place->path, '/') + 1;
    bool has_parent = is_shared(parent);
    const struct entry *listing = is_last && has_parent
                                      ? client_fetch(SUBJECT_LISTING, parent)
                                      : index_find(client_index(), SUBJECT_LISTING, parent);
    enum finding state = listing ? listing->finding : DIRECT;
    const struct listed_name *listed = state == DIRECT ? NULL : listing_find(listing, name);
    if ((state == WRITTEN && !listed) ||
        (is_last && has_parent && walker->flags & WALK_ONLY_DIRECTORY && !may_be_directory(listed)))
        return DIRECT;
    if (state == FOUND && !listed && *name != '.')
        return MISSING;
    // The status comes with the copy, which saves a request.
    if (is_last && walker->flags & WALK_TO_COPY && listed && listed->type == DT_REG &&
        !client_index()->forbids_code && !index_find(client_index(), SUBJECT_STATUS, place->path))
        client_fetch(SUBJECT_CONTENT, place->path);
    const struct entry *entry = client_fetch(SUBJECT_STATUS, place->path);
    if (!entry || (entry->finding == MISSING && state == WRITTEN))
        return DIRECT;
    place->status = entry->finding == FOUND ? entry_value(entry) : NULL;
    return entry->finding;
}

static void drop_last_name(struct walker *walker) {
    char *path = walker->place->path, *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
    if (strlen(path) < walker->uncached_from)
        walker->uncached_from = 0;
    walker->place->status = NULL;
}

static bool follow_link(struct walker *walker) {
    const struct place *place = walker->place;
    char target[STAGE_PATH_SIZE];
    long length = place->status
                      ? stpcpy(target, (const char *)(place->status + 1)) - target
                      : syscall(SYS_readlinkat, AT_FDCWD, place->path, target, sizeof target);
    if (length <= 0 || ++walker->links > MOST_LINKS ||
        (size_t)length + strlen(walker->next) >= sizeof target)
        return false;
    stpcpy(target + length, walker->next);
    walker->next = memcpy(walker->rest, target, strlen(target) + 1);
    if (*target == '/')
        walker->place->path[0] = '\0';
    drop_last_name(walker);
    return true;
}

// Sets `mode`, and returns whether the walk can go on.
static bool look_at_name(struct walker *walker, bool is_last, mode_t *mode) {
    struct place *place = walker->place;
    place->status = NULL;
    place->has_directory |= is_last;
    bool is_cached = !walker->uncached_from && is_shared(place->path);
    place->has_met_shared |= is_cached;
    if (is_cached && is_last && walker->is_for_write) {
        client_await_leave_to_write(place->path);
    } else if (is_cached) {
        enum finding finding = ask_index(walker, is_last);
        if (finding == FOUND)
            *mode = place->status->st_mode;
        if (finding == FOUND || finding == MISSING || !walker->is_for_write) {
            place->finding = finding == MISSING ? MISSING : DIRECT;
            return finding == FOUND;
        }
        // A writer goes on, since a new link may lead back to what is cached.
        walker->uncached_from = strlen(place->path);
    }
    struct stat status = {.st_mode = S_IFDIR};
    bool exists = leads_to_shared(place->path) || (!is_within(place->path, "/proc") &&
                                                   syscall(SYS_newfstatat, AT_FDCWD, place->path,
                                                           &status, AT_SYMLINK_NOFOLLOW) == 0);
    *mode = status.st_mode;
    return exists;
}

static bool take_step(struct walker *walker) {
    const char *name = walker->next + strspn(walker->next, "/");
    size_t length = strcspn(name, "/"), done = strlen(walker->place->path);
    walker->next = name + length;
    if (length == 2 && strncmp(name, "..", 2) == 0)
        drop_last_name(walker);
    if (length <= 2 && strncmp(name, "..", length) == 0)
        return true;
    if (done + length + 2 > STAGE_PATH_SIZE)
        return false;
    walker->place->path[done] = '/';
    *(char *)mempcpy(walker->place->path + done + 1, name, length) = '\0';
    mode_t mode;
    if (!look_at_name(walker, !walker->next[strspn(walker->next, "/")], &mode))
        return false;
    if (S_ISLNK(mode) && (*walker->next || walker->flags & WALK_FOLLOW))
        return follow_link(walker);
    return S_ISDIR(mode) || !*walker->next;
}

static bool walk_from(int directory, const char *path, struct walker *walker) {
    walker->place->finding = DIRECT;
    walker->place->status = NULL;
    walker->place->has_directory = walker->place->has_met_shared = false;
    walker->place->path[0] = '\0';
    walker->next = walker->rest;
    bool goes_on = walk_make_absolute(directory, path, walker->rest);
    while (goes_on && *walker->next)
        goes_on = take_step(walker);
    return goes_on;
}

void walk(const char *path, enum walk_flags flags, struct place *place) {
    struct walker walker = {.place = place, .flags = flags};
    place->finding = DIRECT;
    place->has_met_shared = false;
    if (client_may_read() && walk_from(AT_FDCWD, path, &walker) && place->status)
        place->finding = FOUND;
    if (flags & WALK_ONLY_DIRECTORY &&
        (place->finding != FOUND || !S_ISDIR(place->status->st_mode)))
        place->finding = DIRECT;
}

bool walk_to_copy(const struct place *place, enum use use, char copy[COPY_PATH_SIZE]) {
    if (place->finding != FOUND || !S_ISREG(place->status->st_mode) ||
        (use & (USE_LOAD | USE_RUN) && client_index()->forbids_code))
        return false;
    const struct entry *entry = client_fetch(SUBJECT_CONTENT, place->path);
    if (!entry || entry->finding != FOUND ||
        (use && !(((const struct content *)entry_value(entry))->uses & use)))
        return false;
    client_name_copy(place->path, copy);
    return true;
}

void walk_announce_write(int directory, const char *path) {
    int error = errno;
    struct place place;
    struct walker walker = {.place = &place, .flags = WALK_FOLLOW, .is_for_write = true};
    // Once staging has long been off, no host needs to hear of it.
    struct index *index = path ? client_index() : NULL;
    if (index && (client_is_on() || index->off_since == 0 ||
                  clock_now() < index->off_since + OFF_SPREAD_SECONDS))
        walk_from(directory, path, &walker);
    errno = error;
}
