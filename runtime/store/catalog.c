#include "store/catalog.h"

#include "base/map.h"
#include "store/archive.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const prefixes[STANDINGS] = {[COMMITTED] = "checkpoint-",
                                                [LENDER] = "lender-",
                                                [ASIDE] = "aside-",
                                                [PARTIAL] = "partial-",
                                                [REMOVED] = "removed-"};

#define NODE_PREFIX "node-"
#define FOLDER "%s%06" PRIu64
// An empty file, by which a checkpoint is known however damaged it is.
#define MARK_NAME ".resil"
#define DRAFT_NAME ".resil-draft"
// An empty file, which says that the program uses the names of checkpoints too.
#define SHARED_NAMES "shared-names" SECOND_NAME_SUFFIX

static struct path_text join(const char *directory, const char *name) {
    struct path_text path;
    snprintf(path.text, sizeof path.text, "%.*s/%.100s", PATH_MAX, directory, name);
    return path;
}

static struct path_text second_name(const char *first) {
    struct path_text path;
    snprintf(path.text, sizeof path.text, "%.*s" SECOND_NAME_SUFFIX, PATH_MAX + 101, first);
    return path;
}

static bool exists(const char *path) {
    return lstat(path, &(struct stat){0}) == 0;
}

static bool is_numbered(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0 &&
           isdigit((unsigned char)name[strlen(prefix)]);
}

void catalog_refresh(const char *directory) {
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT && strcmp(directory, ".") != 0) {
        struct path_text copy = join(directory, "");
        catalog_refresh(dirname(copy.text));
        fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    }
    if (fd >= 0)
        close(fd);
}

bool catalog_begins_with(const char *path, const char *magic) {
    char start[ARCHIVE_MARK_SIZE];
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool does =
        read(fd, start, sizeof start) == sizeof start && !memcmp(start, magic, sizeof start);
    close(fd);
    return does;
}

// Earlier releases made no mark.
static bool is_checkpoint(const char *path) {
    DIR *files = opendir(path);
    if (!files)
        return false;
    bool found = exists(join(path, MARK_NAME).text);
    for (const struct dirent *entry; !found && (entry = readdir(files));)
        found = is_numbered(entry->d_name, NODE_PREFIX) &&
                catalog_begins_with(join(path, entry->d_name).text, ARCHIVE_MAGIC);
    closedir(files);
    return found;
}

struct path_text catalog_own_path(const char *directory, const char *name,
                                  bool (*is_own)(const char *path)) {
    catalog_refresh(directory);
    struct path_text first = join(directory, name), second = second_name(first.text);
    return exists(second.text) || (exists(first.text) && !is_own(first.text)) ? second : first;
}

struct path_text catalog_path(const char *directory, struct listing listing) {
    char name[64];
    snprintf(name, sizeof name, FOLDER, prefixes[listing.standing], listing.number);
    struct path_text first = join(directory, name);
    if (exists(join(directory, SHARED_NAMES).text) && !exists(first.text))
        return second_name(first.text);
    return catalog_own_path(directory, name, is_checkpoint);
}

struct path_text catalog_node_path(const char *directory, struct listing listing, uint32_t node) {
    struct path_text path = catalog_path(directory, listing);
    size_t used = strlen(path.text);
    snprintf(path.text + used, sizeof path.text - used, "/" NODE_PREFIX "%" PRIu32, node);
    return path;
}

bool catalog_has(const char *directory, struct listing listing) {
    return access(catalog_path(directory, listing).text, F_OK) == 0;
}

bool catalog_open(const char *directory, uint64_t number, uint32_t node,
                  struct catalog_file *file) {
    struct listing listing = {number, COMMITTED};
    while (listing.standing < REMOVED && !catalog_has(directory, listing))
        listing.standing++;
    if (listing.standing == REMOVED)
        listing.standing = COMMITTED;
    file->path = catalog_node_path(directory, listing, node);
    // A pipe in the file's place must not hold up the job.
    file->fd = open(file->path.text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    file->size = file->fd >= 0 && fstat(file->fd, &status) == 0 ? (uint64_t)status.st_size : 0;
    return file->fd >= 0;
}

static bool parse_name(const char *name, struct listing *listing) {
    const char *dash = strchr(name, '-');
    listing->number = dash ? strtoull(dash + 1, NULL, 10) : 0;
    for (listing->standing = 0; listing->standing < STANDINGS; listing->standing++) {
        char expected[64];
        snprintf(expected, sizeof expected, FOLDER, prefixes[listing->standing], listing->number);
        if (strcmp(name, expected) == 0 || strcmp(name, second_name(expected).text) == 0)
            return listing->number > 0 && listing->number < INT64_MAX;
    }
    return false;
}

bool catalog_is_name(const char *name) {
    return parse_name(name, &(struct listing){0});
}

// Resil holds the lock only for a moment, but a user's script may hold it for the whole job.
static int lock_names(const char *directory) {
    enum { MILLISECONDS = 100 };
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int waited = 0;
         waited < MILLISECONDS && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
         waited++)
        usleep(1000);
    return fd;
}

// A child that was forked meanwhile shares the descriptor, so closing it is not enough.
static void unlock_names(const int *fd) {
    if (*fd >= 0) {
        flock(*fd, LOCK_UN);
        close(*fd);
    }
}

// In the rest of the block, the choice between first and second names stays as it is.
#define HOLDING_NAMES(directory)                                                                   \
    const int names_fd __attribute__((cleanup(unlock_names), unused)) = lock_names(directory)

void catalog_share_names(const char *directory) {
    HOLDING_NAMES(directory);
    mknod(join(directory, SHARED_NAMES).text, S_IFREG | 0600, 0);
}

bool catalog_give_way(const char *path) {
    return is_checkpoint(path) && catalog_take_second_name(path);
}

bool catalog_take_second_name(const char *path) {
    return rename(path, second_name(path).text) == 0;
}

static int newest_first(const void *a, const void *b) {
    const struct listing *left = a, *right = b;
    return (left->number < right->number) - (left->number > right->number);
}

void catalog_list(const char *directory, struct buffer *listings) {
    listings->size = 0;
    DIR *folders = opendir(directory);
    if (!folders)
        return;
    struct listing listing;
    for (const struct dirent *entry; (entry = readdir(folders));)
        if (parse_name(entry->d_name, &listing) &&
            is_checkpoint(join(directory, entry->d_name).text))
            buffer_append(listings, &listing, sizeof listing);
    closedir(folders);
    buffer_sort(listings, sizeof listing, newest_first);
}

int catalog_make_directory(const char *path) {
    if (mkdir(path, 0700) == 0 || errno == EEXIST)
        return 0;
    const char *slash = strrchr(path, '/');
    if (errno != ENOENT || !slash || slash == path)
        return errno;
    struct path_text parent;
    snprintf(parent.text, sizeof parent.text, "%.*s", (int)(slash - path), path);
    int error = catalog_make_directory(parent.text);
    return error ? error : mkdir(path, 0700) == 0 || errno == EEXIST ? 0 : errno;
}

int catalog_sync(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return errno;
    // Some file systems have nothing to sync in a directory, and say so.
    int error = fsync(fd) == 0 || errno == EINVAL ? 0 : errno;
    close(fd);
    return error;
}

static int create_at(const char *path) {
    int error = catalog_make_directory(path);
    int fd = error ? -1 : open(join(path, MARK_NAME).text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0)
        return close(fd) == 0 ? 0 : errno;
    error = error ? error : errno;
    rmdir(path);
    return error;
}

int catalog_create(const char *directory, struct listing listing) {
    HOLDING_NAMES(directory);
    return create_at(catalog_path(directory, listing).text);
}

// NFS keeps a file that was removed while open under a name of its own.
static bool holds_other_files(const char *path) {
    DIR *files = opendir(path);
    if (!files)
        return false;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(files));) {
        const char *name = entry->d_name;
        found = name[strspn(name, ".")] && strcmp(name, MARK_NAME) != 0 &&
                strncmp(name, ".nfs", strlen(".nfs")) != 0 && !is_numbered(name, NODE_PREFIX);
    }
    closedir(files);
    return found;
}

// What someone else has put in the folder stays where it is.
static int move_nodes(const char *from, const char *to) {
    int error = create_at(to);
    DIR *files = error ? NULL : opendir(from);
    if (!files)
        return error ? error : errno;
    for (const struct dirent *entry; !error && (entry = readdir(files));)
        if (is_numbered(entry->d_name, NODE_PREFIX) &&
            rename(join(from, entry->d_name).text, join(to, entry->d_name).text) != 0)
            error = errno;
    closedir(files);
    if (!error)
        unlink(join(from, MARK_NAME).text);
    return error;
}

int catalog_move(const char *directory, struct listing listing, enum standing to) {
    if (listing.standing == to)
        return 0;
    HOLDING_NAMES(directory);
    struct path_text old_path = catalog_path(directory, listing);
    struct path_text new_path = catalog_path(directory, (struct listing){listing.number, to});
    if (holds_other_files(old_path.text))
        return move_nodes(old_path.text, new_path.text);
    // A plain rename would replace an empty folder that the program has just made.
    if (renameat2(AT_FDCWD, old_path.text, AT_FDCWD, new_path.text, RENAME_NOREPLACE) == 0)
        return 0;
    new_path = catalog_path(directory, (struct listing){listing.number, to});
    return rename(old_path.text, new_path.text) == 0 ? 0 : errno;
}

int catalog_replace_file(const char *directory, const char *path, struct reader bytes) {
    struct path_text draft = join(directory, DRAFT_NAME);
    int fd = open(draft.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno;
    errno = ENOSPC; // for a short write
    bool done = write(fd, bytes.at, bytes.left) == (ssize_t)bytes.left && fsync(fd) == 0 &&
                rename(draft.text, path) == 0;
    int error = errno;
    close(fd);
    if (!done)
        unlink(draft.text);
    return done ? catalog_sync(directory) : error;
}

void catalog_remove_folder(const char *path, const char *prefix) {
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *files = fd < 0 ? NULL : fdopendir(fd);
    if (!files)
        return;
    for (const struct dirent *entry; (entry = readdir(files));)
        if (is_numbered(entry->d_name, prefix))
            unlinkat(fd, entry->d_name, 0);
    closedir(files);
    rmdir(path);
}

// The rename keeps a half-removed checkpoint from passing for a damaged one.
void catalog_remove(const char *directory, struct listing listing) {
    if (catalog_move(directory, listing, REMOVED) == 0)
        listing.standing = REMOVED;
    struct path_text path = catalog_path(directory, listing);
    catalog_remove_folder(path.text, NODE_PREFIX);
    unlink(join(path.text, MARK_NAME).text);
    rmdir(path.text);
}

void catalog_clear(const char *directory) {
    struct buffer listings = {0};
    catalog_list(directory, &listings);
    BUFFER_EACH(&listings, const struct listing, listing)
        catalog_remove(directory, *listing);
    buffer_release(&listings);
}

static void note_lenders(const char *directory, uint64_t number, struct map *lenders) {
    DIR *files = opendir(catalog_path(directory, (struct listing){number, COMMITTED}).text);
    if (!files)
        return;
    struct archive_head head = {0};
    for (const struct dirent *entry; (entry = readdir(files));) {
        const char *dash = strchr(entry->d_name, '-');
        if (!dash || !archive_read_head(directory, number, (uint32_t)strtoul(dash + 1, NULL, 10),
                                        &head, &(struct problem){0}))
            continue;
        BUFFER_EACH(&head.slots, const struct archive_slot, slot)
            for (int i = 0; i < ARCHIVE_LENDERS; i++)
                if (slot->lenders[i])
                    map_insert(lenders, slot->lenders[i], NULL);
    }
    closedir(files);
    buffer_release(&head.slots);
}

uint64_t catalog_prune(const char *directory, int keep) {
    struct buffer listings = {0};
    struct map lenders = MAP_OF(bool);
    uint64_t oldest = 0;
    catalog_list(directory, &listings);
    BUFFER_EACH(&listings, const struct listing, listing) {
        if (keep && listing->standing == COMMITTED) {
            keep--;
            oldest = listing->number;
            note_lenders(directory, oldest, &lenders);
        } else if (keep && listing->standing < PARTIAL) {
            continue;
        } else if (listing->standing < PARTIAL && map_find(&lenders, listing->number)) {
            catalog_move(directory, *listing, LENDER);
        } else {
            catalog_remove(directory, *listing);
        }
    }
    map_release(&lenders);
    buffer_release(&listings);
    return oldest;
}
