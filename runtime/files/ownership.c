#include "files/ownership.h"

#include "base/context.h"
#include "base/map.h"
#include "base/numbers.h"
#include "files/claims.h"
#include "files/copy.h"
#include "state/files.h"
#include "state/foreign.h"
#include "store/catalog.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <unistd.h>

#define SECOND INT64_C(1000000000)
// The lock beats twice a second. A network file system stamps a write when it gets it, by its own
// clock, and a node that dies may take its last claims with it.
#define BEAT_SLACK SECOND
#define NETWORK_SLACK (90 * SECOND)

enum item_kind { LOG, CLAIM, MOVE };

// Two paths follow, each after its length.
struct item {
    enum item_kind kind;
    bool is_exchange;
    struct log_heading heading;
    struct claim claim; // of a move, only `after`
};

struct known_claim {
    const struct claim *claim;
    char *path; // where the file is now; null if another has taken its place
    uint64_t node;
};

// All that the ranks have claimed.
struct record {
    struct buffer claims;         // struct known_claim
    struct map by_path, by_inode; // each a struct buffer of indices
    int64_t undone_at, last_alive;
    bool is_undoing;
    bool is_copy, has_lost_times;
};

enum verdict { OWN, DOUBTFUL, FOREIGN };

static struct map spared = MAP_OF(bool);
static struct buffer doubtful; // char *

static void put_item(struct buffer *evidence, struct item item, const char *path,
                     const char *other) {
    buffer_append(evidence, &item, sizeof item);
    buffer_append_sized(evidence, path, strlen(path) + 1);
    buffer_append_sized(evidence, other, strlen(other) + 1);
}

// A rename may have failed. The claim on the new name, just ahead of the note, has its outcome.
static bool has_moved(const struct undo_log *log, off_t place, const struct loaded_note *move,
                      const char *other) {
    struct claim claim;
    bool is_found = false;
    for (size_t i = BUFFER_COUNT(&log->claims, off_t); !is_found && i-- > 0;) {
        struct loaded_note loaded = {0};
        off_t earlier = *BUFFER_AT(&log->claims, off_t, i);
        is_found = earlier < place && undo_log_read(log, earlier, &loaded) &&
                   strcmp(loaded.path, other) == 0 && undo_log_read_claim(&loaded, &claim);
        free(loaded.path);
    }
    if (is_found && !claim.changes_under_way)
        return claim.inode == move->status.inode;
    struct stat status;
    return lstat(move->path, &status) != 0 || status.st_ino != move->status.inode;
}

static void describe_move(const struct undo_log *log, off_t place, const struct loaded_note *loaded,
                          struct buffer *evidence) {
    char stored[PATH_MAX + 1] = "";
    copy_from_file((struct file_place){loaded->fd, loaded->data_at}, stored,
                   loaded->note.data_size < PATH_MAX ? loaded->note.data_size : PATH_MAX);
    char *other = files_real_path(stored);
    if (has_moved(log, place, loaded, other))
        put_item(evidence,
                 (struct item){MOVE, loaded->note.kind == WAS_EXCHANGED,
                               .claim.after = loaded->note.time},
                 loaded->path, other);
    free(other);
}

void ownership_describe(const struct undo_log *log, struct buffer *evidence) {
    struct loaded_note loaded;
    if (!log->places.size && !log->claims.size)
        return;
    put_item(evidence, (struct item){LOG, .heading = log->heading}, "", "");
    BUFFER_EACH(&log->claims, const off_t, place) {
        struct item item = {.kind = CLAIM};
        if (undo_log_read(log, *place, &loaded) && undo_log_read_claim(&loaded, &item.claim))
            put_item(evidence, item, loaded.path, "");
        free(loaded.path);
    }
    BUFFER_EACH(&log->places, const off_t, place) {
        if (undo_log_read(log, *place, &loaded) &&
            (loaded.note.kind == WAS_EXCHANGED ||
             (loaded.note.kind == WAS_RENAMED && S_ISDIR(loaded.note.mode))))
            describe_move(log, *place, &loaded, evidence);
        free(loaded.path);
    }
}

struct taken_item {
    const struct item *item;
    const char *path, *other;
};

static struct taken_item take_item(struct reader *evidence) {
    struct taken_item taken = {.item = READER_TAKE(evidence, struct item)};
    taken.path = reader_take_sized(evidence).at;
    taken.other = reader_take_sized(evidence).at;
    return taken;
}

bool ownership_has_changed(struct reader evidence, const char *path) {
    struct stat file = {0};
    lstat(path, &file);
    while (evidence.left) {
        struct taken_item taken = take_item(&evidence);
        const struct claim *claim = &taken.item->claim;
        if (taken.item->kind == MOVE
                ? files_is_below(path, taken.path) || files_is_below(path, taken.other)
                : taken.item->kind == CLAIM &&
                      (claim->has_replaced || claim->has_overwritten || claim->appended ||
                       claim->under_way || claim->changes_under_way) &&
                      (strcmp(taken.path, path) == 0 ||
                       (file.st_nlink > 1 && claim->inode == file.st_ino)))
            return true;
    }
    return false;
}

static bool is_inside(const char *path, const char *directory) {
    return files_is_below(path, directory) && path[strlen(directory)];
}

static char *move_path(char *path, const char *from, const char *to) {
    struct buffer moved = {0};
    if (to)
        buffer_print(&moved, "%s%s", to, path + strlen(from));
    free(path);
    return moved.data;
}

static int by_time(const void *a, const void *b) {
    int64_t left = ((const struct taken_item *)a)->item->claim.after;
    int64_t right = ((const struct taken_item *)b)->item->claim.after;
    return (left > right) - (left < right);
}

// A file goes along when a directory above it is renamed.
static char *follow_moves(const struct buffer *moves, struct taken_item claim) {
    char *path = strdup(claim.path);
    BUFFER_EACH(moves, const struct taken_item, move) {
        if (!path || move->item->claim.after < claim.item->claim.after)
            continue;
        if (is_inside(path, move->path))
            path = move_path(path, move->path, move->other);
        else if (is_inside(path, move->other))
            path = move_path(path, move->other, move->item->is_exchange ? move->path : NULL);
    }
    return path;
}

static void index_claim(struct record *record, struct known_claim known) {
    size_t index = BUFFER_COUNT(&record->claims, struct known_claim);
    buffer_append(&record->claims, &known, sizeof known);
    if (known.path)
        BUFFER_PUSH((struct buffer *)map_insert(&record->by_path, hash_text(known.path) | 1, NULL),
                    size_t, index);
    if (known.claim->inode)
        BUFFER_PUSH((struct buffer *)map_insert(&record->by_inode, known.claim->inode, NULL),
                    size_t, index);
}

static void read_record(struct record *record, struct reader evidence) {
    struct buffer moves = {0};
    for (struct reader rest = evidence; rest.left;) {
        struct taken_item taken = take_item(&rest);
        if (taken.item->kind == MOVE)
            buffer_append(&moves, &taken, sizeof taken);
    }
    buffer_sort(&moves, sizeof(struct taken_item), by_time);
    for (uint64_t node = 0; evidence.left;) {
        struct taken_item taken = take_item(&evidence);
        const struct log_heading *heading = &taken.item->heading;
        if (taken.item->kind == CLAIM)
            index_claim(record, (struct known_claim){&taken.item->claim,
                                                     follow_moves(&moves, taken), node});
        if (taken.item->kind != LOG)
            continue;
        node = heading->node;
        record->is_undoing |= heading->is_undoing;
        record->undone_at =
            heading->undone_at > record->undone_at ? heading->undone_at : record->undone_at;
    }
    buffer_release(&moves);
}

static void release_record(struct record *record) {
    BUFFER_EACH(&record->claims, struct known_claim, known)
        free(known->path);
    buffer_release(&record->claims);
    struct map *maps[] = {&record->by_path, &record->by_inode};
    for (size_t i = 0; i < 2; i++) {
        size_t cursor = 0;
        for (struct buffer *indices; (indices = map_next(maps[i], &cursor));)
            buffer_release(indices);
        map_release(maps[i]);
    }
}

// One directory entry as it is now, and what the claims on it add up to.
struct inquiry {
    const struct record *record;
    const char *path;
    bool exists;
    struct stat status;
    const struct claim *newest; // of those on its name
    struct buffer claims;       // const struct claim *: on the file that the job has left there
    int64_t last;
    bool is_open_ended, was_created, is_of_this_node;
};

static const struct known_claim *claim_at(const struct record *record, size_t index) {
    return BUFFER_AT(&record->claims, struct known_claim, index);
}

static void collect(struct inquiry *inquiry) {
    static const struct buffer none;
    const struct record *record = inquiry->record;
    const struct buffer *named = map_find(&record->by_path, hash_text(inquiry->path) | 1);
    uint64_t node = context_node();
    inquiry->is_of_this_node = true;
    inquiry->last = record->undone_at;
    BUFFER_EACH(named ? named : &none, const size_t, index) {
        const struct claim *claim = claim_at(record, *index)->claim;
        if (!inquiry->newest || claim->before > inquiry->newest->before)
            inquiry->newest = claim;
        inquiry->is_open_ended |= claim->changes_under_way || claim->under_way;
        inquiry->is_of_this_node &= claim_at(record, *index)->node == node;
    }
    const struct buffer *same = inquiry->newest && inquiry->newest->inode
                                    ? map_find(&record->by_inode, inquiry->newest->inode)
                                    : NULL;
    BUFFER_EACH(same ? same : &none, const size_t, index) {
        const struct claim *claim = claim_at(record, *index)->claim;
        BUFFER_PUSH(&inquiry->claims, const struct claim *, claim);
        inquiry->last = claim->last > inquiry->last ? claim->last : inquiry->last;
        inquiry->is_open_ended |= claim->changes_under_way || claim->under_way;
        inquiry->was_created |= claim->was_created;
    }
}

// What follows from the claims, if the job has only appended since it last replaced the file.
struct account {
    bool is_exact;
    const struct claim *first;
    uint64_t size, under_way;
    bool is_read_too;
};

static bool is_void(const struct account *account, const struct claim *claim) {
    return claim != account->first && account->first->has_replaced &&
           claim->last < account->first->before;
}

// Writers with positions of their own may have written the same range.
static bool may_collide(const struct inquiry *inquiry, const struct account *account,
                        const struct claim *claim) {
    if (!claim->has_own_position || !claim->appended)
        return false;
    BUFFER_EACH(&inquiry->claims, const struct claim *, each) {
        const struct claim *other = *each;
        if (other != claim && other->appended && !is_void(account, other) &&
            other->base < claim->base + claim->appended &&
            claim->base < other->base + other->appended)
            return true;
    }
    return false;
}

static struct account make_account(const struct inquiry *inquiry) {
    struct account account = {.is_exact = inquiry->claims.size > 0};
    BUFFER_EACH(&inquiry->claims, const struct claim *, each) {
        const struct claim *claim = *each, *first = account.first;
        if (!first || (claim->has_replaced ? !first->has_replaced || claim->after > first->after
                                           : !first->has_replaced && claim->base < first->base))
            account.first = claim;
    }
    account.size = account.first ? account.first->base : 0;
    BUFFER_EACH(&inquiry->claims, const struct claim *, each) {
        const struct claim *claim = *each;
        bool overlaps = claim != account.first && account.first->has_replaced &&
                        claim->after < account.first->after;
        account.is_exact &=
            !claim->changes_under_way && (!claim->under_way || !is_void(&account, claim));
        if (is_void(&account, claim))
            continue;
        account.is_exact &= !overlaps && !claim->has_overwritten &&
                            claim->after > inquiry->record->undone_at &&
                            !may_collide(inquiry, &account, claim);
        account.size += claim->appended;
        account.under_way += claim->under_way;
        account.is_read_too |= claim->is_read_too;
    }
    return account;
}

static bool has_old_start(const struct inquiry *inquiry, const struct account *account) {
    return digest_sample(inquiry->path, account->first->base) == account->first->sample;
}

// A sample is enough of bytes that will be neither taken back nor read.
static bool is_proved_own(const struct inquiry *inquiry, const struct account *account) {
    const struct claim *first = account->first;
    bool is_proved =
        account->is_exact && (uint64_t)inquiry->status.st_size == account->size &&
        (first->base <= SAMPLED_WHOLE || !(first->has_replaced || account->is_read_too)) &&
        has_old_start(inquiry, account);
    int fd = is_proved ? open(inquiry->path, O_RDONLY | O_CLOEXEC) : -1;
    BUFFER_EACH(&inquiry->claims, const struct claim *, each) {
        struct digest digest = {0};
        const struct claim *claim = *each;
        is_proved = is_proved && (is_void(account, claim) ||
                                  (claim->appended <= CLAIM_DIGEST_LIMIT &&
                                   digest_add_file(&digest, fd, claim->base, claim->appended) &&
                                   digests_are_equal(digest, claim->digest)));
    }
    if (fd >= 0)
        close(fd);
    return is_proved;
}

static bool is_on_local_disk(const char *path) {
    enum { ZFS_MAGIC = 0x2fc12fc1 };
    static const long local[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC,  BTRFS_SUPER_MAGIC,
                                 TMPFS_MAGIC,      F2FS_SUPER_MAGIC, OVERLAYFS_SUPER_MAGIC,
                                 ZFS_MAGIC};
    struct statfs system;
    for (size_t i = 0; i < sizeof local / sizeof *local; i++)
        if (statfs(path, &system) == 0 && system.f_type == local[i])
            return true;
    return false;
}

// Whether the job itself may have made a change, at that time, that its claims lack.
static bool may_be_unclaimed(const struct inquiry *inquiry) {
    bool is_certain = inquiry->is_of_this_node && is_on_local_disk(inquiry->path);
    if (is_certain && !inquiry->is_open_ended)
        return false;
    return inquiry->record->has_lost_times ||
           nanoseconds_of(inquiry->status.st_mtim) - (is_certain ? BEAT_SLACK : NETWORK_SLACK) <=
               inquiry->record->last_alive;
}

static enum verdict judge_contents(const struct inquiry *inquiry, const char **what) {
    const struct record *record = inquiry->record;
    const struct account account = make_account(inquiry);
    uint64_t size = (uint64_t)inquiry->status.st_size;
    bool is_regular = S_ISREG(inquiry->status.st_mode);
    bool is_longer = is_regular && account.is_exact && size > account.size + account.under_way;
    if (is_longer && size > account.first->base &&
        account.size + account.under_way == account.first->base && !account.first->has_replaced &&
        !inquiry->newest->has_own_position && has_old_start(inquiry, &account)) {
        map_insert(&spared, hash_text(inquiry->path) | 1, NULL);
        return OWN;
    }
    bool is_same = record->is_copy || inquiry->status.st_ino == inquiry->newest->inode ||
                   inquiry->newest->after < record->undone_at;
    bool is_shorter = is_regular && account.is_exact && size < account.size;
    if (is_same && !is_longer && !is_shorter &&
        nanoseconds_of(inquiry->status.st_mtim) <= inquiry->last)
        return OWN;
    if (is_regular && is_proved_own(inquiry, &account))
        return OWN;
    *what = is_longer ? "added to" : is_same ? "changed" : "replaced";
    if (is_longer && inquiry->is_of_this_node && is_on_local_disk(inquiry->path))
        return FOREIGN;
    // While the job runs, a mapping or a child may be changing the file at any moment.
    if (inquiry->is_open_ended && record->last_alive == INT64_MAX)
        return OWN;
    bool would_show = is_shorter || is_longer ||
                      (account.is_exact && inquiry->claims.size == sizeof(struct claim *) &&
                       size <= SAMPLED_WHOLE);
    return may_be_unclaimed(inquiry) || (record->has_lost_times && !(is_regular && would_show))
               ? DOUBTFUL
               : FOREIGN;
}

static enum verdict judge(const struct inquiry *inquiry, const char **what) {
    const struct claim *newest = inquiry->newest;
    if (!inquiry->exists) {
        *what = "moved or removed";
        // Another node has its own temporary directory.
        bool is_needed = newest->inode && !inquiry->was_created && !inquiry->is_open_ended &&
                         newest->after > inquiry->record->undone_at &&
                         (inquiry->is_of_this_node || files_is_below(inquiry->path, files_home()));
        return is_needed ? FOREIGN : OWN;
    }
    if (S_ISDIR(inquiry->status.st_mode) && (newest->inode || inquiry->is_open_ended))
        return OWN;
    if (newest->inode || newest->after < inquiry->record->undone_at)
        return judge_contents(inquiry, what);
    *what = "made";
    if (inquiry->is_open_ended && inquiry->record->last_alive == INT64_MAX)
        return OWN;
    return may_be_unclaimed(inquiry) ? DOUBTFUL : FOREIGN;
}

static bool is_trusted(const char *path) {
    return foreign_is_trusted(strrchr(path, '/') + 1);
}

static void refuse(struct problem *problem, const char *path, const char *what) {
    problem_set(problem,
                "someone else has %s %s since the checkpoint, and going back would destroy or mix "
                "their data. No file has been changed: put it as it was, run with --trust '%s' to "
                "go on with it as it is, or start over with --fresh",
                what, path, strrchr(path, '/') + 1);
}

// The job will make the directory again, and expects to find it empty.
static void check_new_directory(const struct record *record, const char *path,
                                struct problem *problem) {
    DIR *listing = opendir(path);
    struct buffer inner = {0};
    for (const struct dirent *entry; listing && (entry = readdir(listing)); inner.size = 0) {
        buffer_print(&inner, "%s/%s", path, entry->d_name);
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            strncmp(entry->d_name, ".nfs", strlen(".nfs")) != 0 && !is_trusted(inner.data) &&
            !map_find(&record->by_path, hash_text(inner.data) | 1))
            refuse(problem, inner.data, "made");
    }
    buffer_release(&inner);
    if (listing)
        closedir(listing);
}

static void check_path(const struct record *record, const char *path, struct problem *problem) {
    struct inquiry inquiry = {.record = record, .path = path};
    inquiry.exists = lstat(path, &inquiry.status) == 0;
    collect(&inquiry);
    const char *what = NULL;
    enum verdict verdict = judge(&inquiry, &what);
    if (verdict == FOREIGN)
        refuse(problem, path, what);
    if (verdict == DOUBTFUL && S_ISREG(inquiry.status.st_mode))
        BUFFER_PUSH(&doubtful, char *, strdup(path));
    if (inquiry.exists && S_ISDIR(inquiry.status.st_mode) && inquiry.newest->was_created &&
        inquiry.newest->after > record->undone_at)
        check_new_directory(record, path, problem);
    buffer_release(&inquiry.claims);
}

// A log of format 1 has no claims.
static void doubt_later_changes(const struct undo_log *log, int64_t last_alive) {
    struct map seen = MAP_OF(bool);
    BUFFER_EACH(&log->places, const off_t, place) {
        struct loaded_note loaded;
        struct stat file;
        bool is_first = false;
        if (undo_log_read(log, *place, &loaded) && lstat(loaded.path, &file) == 0 &&
            S_ISREG(file.st_mode) && nanoseconds_of(file.st_mtim) > last_alive)
            map_insert(&seen, hash_text(loaded.path) | 1, &is_first);
        if (is_first)
            BUFFER_PUSH(&doubtful, char *, loaded.path);
        else
            free(loaded.path);
    }
    map_release(&seen);
}

void ownership_check(const struct undo_log *log, struct reader evidence, int64_t last_alive,
                     struct problem *problem) {
    map_release(&spared);
    BUFFER_EACH(&doubtful, char *, path)
        free(*path);
    doubtful.size = 0;
    struct stat own;
    if (!log->is_open || fstat(log->fd, &own) != 0)
        return;
    if (!log->has_heading)
        doubt_later_changes(log, last_alive);
    struct record record = {.by_path = MAP_OF(struct buffer),
                            .by_inode = MAP_OF(struct buffer),
                            .last_alive = last_alive};
    record.is_copy = own.st_ino != log->heading.inode;
    record.has_lost_times =
        record.is_copy && nanoseconds_of(own.st_mtim) == nanoseconds_of(own.st_ctim);
    read_record(&record, evidence);
    struct map paths = MAP_OF(bool), seen = MAP_OF(bool);
    BUFFER_EACH(&log->claims, const off_t, place) {
        struct loaded_note loaded;
        struct claim claim;
        if (undo_log_read(log, *place, &loaded) && undo_log_read_claim(&loaded, &claim))
            map_insert(&paths, (uint64_t)claim.after | 1, NULL);
        free(loaded.path);
    }
    // An undoing that a death has cut short has left the files between two states.
    BUFFER_EACH(&record.claims, const struct known_claim, known) {
        bool is_first = false;
        if (known->path && !record.is_undoing &&
            map_find(&paths, (uint64_t)known->claim->after | 1))
            map_insert(&seen, hash_text(known->path) | 1, &is_first);
        if (is_first && !is_trusted(known->path))
            check_path(&record, known->path, problem);
    }
    map_release(&paths);
    map_release(&seen);
    release_record(&record);
}

bool ownership_spares(const char *path) {
    return is_trusted(path) || map_find(&spared, hash_text(path) | 1);
}

// The first byte that the log's notes of that path would change; 0 if it has none.
static uint64_t first_changed(const struct undo_log *log, const char *path) {
    uint64_t first = UINT64_MAX;
    BUFFER_EACH(&log->places, const off_t, place) {
        struct loaded_note loaded;
        if (undo_log_read(log, *place, &loaded) && strcmp(loaded.path, path) == 0) {
            const struct note *note = &loaded.note;
            uint64_t from = note->kind != WAS_FILE ? 0
                            : note->data_size      ? note->offset
                                                   : note->file_size;
            first = from < first ? from : first;
        }
        free(loaded.path);
    }
    return first == UINT64_MAX ? 0 : first;
}

static void keep(const char *path, uint64_t first, const char *folder) {
    struct stat file;
    int from = open(path, O_RDONLY | O_CLOEXEC);
    if (from < 0 || fstat(from, &file) != 0 || (uint64_t)file.st_size <= first) {
        close(from);
        return;
    }
    struct path_text copy;
    snprintf(copy.text, sizeof copy.text, "%s/%.200s.from-%llu.XXXXXX", folder,
             strrchr(path, '/') + 1, (unsigned long long)first);
    catalog_make_directory(folder);
    int to = mkstemp(copy.text);
    if (to < 0 ||
        copy_between_files((struct file_place){from, (off_t)first}, (struct file_place){to, 0},
                           INT64_MAX, &(uint64_t){0}) < 0 ||
        fdatasync(to) != 0)
        report_fatal("cannot tell whether only the job has changed %s, nor keep a copy of it in "
                     "%s: %s; make room there",
                     path, folder, strerror(errno));
    report_warning(true,
                   "cannot tell whether only the job has changed %s since the checkpoint; what is "
                   "taken back is kept in %s",
                   path, copy.text);
    close(from);
    close(to);
}

void ownership_keep_doubtful(const struct undo_log *log, const char *folder) {
    BUFFER_EACH(&doubtful, char *, path)
        keep(*path, first_changed(log, *path), folder);
}
