#include "stage/audit/search.h"

#include "base/map.h"
#include "stage/client/walk.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern const ElfW(Ehdr) __ehdr_start;

// The loader knows a library by its inode, and a copy has another. So a library must come by one
// route, under all its names and also after staging has gone off, or it would be loaded twice.
struct route {
    ino_t inode;
    off_t size;
    struct timespec changed;
    char *copy; // NULL for the original
};

static struct route *routes;
static size_t route_count;

// The loader's lock is held in all of this.
static char *damaged, spared[2];
static char answer[COPY_PATH_SIZE];

static const char *settle_route(const struct stat *status, const char *copy) {
    for (const struct route *at = routes; at < routes + route_count; at++)
        if (at->inode == status->st_ino && at->size == status->st_size &&
            memcmp(&at->changed, &status->st_ctim, sizeof at->changed) == 0)
            return at->copy;
    struct route *more = realloc(routes, (route_count + 1) * sizeof *more);
    if (!more)
        return NULL;
    routes = more;
    routes[route_count] = (struct route){status->st_ino, status->st_size, status->st_ctim,
                                         copy ? strdup(copy) : NULL};
    return routes[route_count++].copy;
}

static const char *choose_copy(const char *path, const struct place *place) {
    struct stat status;
    if (place->finding == FOUND)
        return settle_route(place->status, walk_to_copy(place, USE_LOAD, answer) ? answer : NULL);
    return place->finding == DIRECT && stat(path, &status) == 0 ? settle_route(&status, NULL)
                                                                : NULL;
}

// After a failed attempt the loader cuts the name off its buffer and calls `stat` on the rest,
// which no audit function hears of. So the buffer is made to begin with "/" or "", which give the
// same answer with no shared file system. It is mended at the next attempt in that directory.
static void answer_for_directory(char *candidate, bool exists) {
    if (*candidate != '/')
        return;
    damaged = candidate;
    memcpy(spared, candidate, sizeof spared);
    candidate[exists] = '\0';
}

static bool would_be_passed_over(const char *path) {
    ElfW(Ehdr) header;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return true;
    bool is_whole = read(file, &header, sizeof header) == sizeof header;
    close(file);
    return is_whole && (header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
                        header.e_machine != __ehdr_start.e_machine);
}

// The $ORIGIN of a staged executable is in the cache, where not every directory has been made.
static const char *try_original(char *candidate, const char *path) {
    if (strlen(path) >= STAGE_PATH_SIZE)
        return path;
    stage_parent(path, answer);
    struct stat status;
    bool has_directory = stat(answer, &status) == 0 && S_ISDIR(status.st_mode);
    stpcpy(answer, path);
    if (would_be_passed_over(path))
        answer_for_directory(candidate, has_directory);
    return answer;
}

// Most names are missing from a directory such as MPI's, which one call can tell, where a walk
// takes one for each part of the path. These are hashes of such directories, which lie on this
// host.
static uint64_t local_directories[64];
static size_t local_count;

static uint64_t hash_of_directory(const char *path) {
    return hash_bytes(path, (size_t)(basename(path) - path));
}

static bool is_in_local_directory(const char *path) {
    uint64_t hash = hash_of_directory(path);
    for (size_t i = 0; i < local_count; i++)
        if (local_directories[i] == hash)
            return true;
    return false;
}

const char *search_try(char *candidate) {
    if (candidate == damaged && (!candidate[0] || !candidate[1]))
        memcpy(candidate, spared, sizeof spared);
    damaged = NULL;
    const char *path = client_original_of(candidate);
    bool is_local = path == candidate && is_in_local_directory(path);
    if (is_local && lstat(path, &(struct stat){0}) != 0 && errno == ENOENT)
        return "";
    struct place place;
    walk(path, WALK_FOLLOW | WALK_TO_COPY, &place);
    if (!is_local && !place.has_met_shared &&
        local_count < sizeof local_directories / sizeof *local_directories)
        local_directories[local_count++] = hash_of_directory(path);
    if (place.finding == MISSING) {
        answer_for_directory(candidate, place.has_directory);
        return "";
    }
    const char *copy = choose_copy(path, &place);
    return copy ? copy : path == candidate ? path : try_original(candidate, path);
}

const char *search_by_path(const char *path) {
    struct place place;
    walk(path, WALK_FOLLOW | WALK_TO_COPY, &place);
    return choose_copy(path, &place);
}
