// What a host knows of the shared files. Its server appends entries to a mapped file, and the
// host's processes read them with no lock. An entry never changes; a later one may hide it.
#ifndef RESIL_STAGE_INDEX_H
#define RESIL_STAGE_INDEX_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/un.h>

// Names the cache, which holds these.
#define CACHE_VARIABLE "RESIL_STAGE_AT"
#define INDEX_NAME "/index"
#define COPIES_NAME "/files"

enum {
    STAGE_PATH_SIZE = 1024,
    CACHE_PATH_SIZE = 256,
    COPY_PATH_SIZE = CACHE_PATH_SIZE + STAGE_PATH_SIZE,
    INDEX_BUCKETS = 1 << 16,
    INDEX_SIZE = 64 << 20,
};

// The key of the first three is a path with no symbolic link before its last name.
enum subject {
    SUBJECT_STATUS,  // a struct stat, then the target of a link
    SUBJECT_LISTING, // a struct listing
    SUBJECT_CONTENT, // a struct content; the copy has the same path under COPIES_NAME
    SUBJECT_COPY,    // the struct stat of the original, by the inode number of the copy
    SUBJECT_ZONES,   // strings, each an enum zone and a path
    SUBJECT_WATCH,   // a directory that inotify watches
};

enum finding {
    FOUND,
    MISSING,
    DIRECT,  // to be asked of the file system
    WRITTEN, // a directory that has changed; its listing has the names that may still be cached
};

enum zone { ZONE_SHARED = '+', ZONE_LOCAL = '-', ZONE_INPUT = '<' };

struct entry {
    uint32_t next;
    uint16_t subject;
    uint16_t finding;
    uint32_t round; // of a mark, which tells of a change; else 0
    uint32_t key_size;
    uint64_t value_size;
    char key[]; // the value follows
};

struct listed_name {
    uint32_t hash;
    uint32_t offset; // of the text, from the listing
    uint64_t inode;
    uint8_t type;
};

struct listing {
    uint64_t count;
    struct listed_name names[];
};

enum use { USE_READ, USE_LOAD = 1, USE_RUN = 2, USE_INTERPRET = 4 };

struct content {
    struct stat status;
    uint32_t uses;
    unsigned char hash[16];
};

struct index {
    pthread_mutex_t life; // robust, and held by the server, so the kernel shows its death
    struct sockaddr_un server;
    dev_t device; // of the copies
    bool forbids_code;
    atomic_bool is_on;
    _Atomic double off_since;
    _Atomic double lease_end;
    _Atomic uint32_t settled_round; // every host has the marks up to this one
    _Atomic uint32_t buckets[INDEX_BUCKETS];
};

// What a process may ask of its server, besides the first three subjects.
enum { ASK_TO_WRITE = 16, ASK_FOR_LEASE, ASK_FOR_CACHE };

struct request {
    uint32_t kind;
    char path[STAGE_PATH_SIZE];
};

// For so long after staging has gone off on one host, it may still be on at another.
#define OFF_SPREAD_SECONDS 1.0

uint32_t index_hash(const char *text);
_Atomic uint32_t *index_bucket(struct index *index, enum subject subject, const char *key);
// NULL if there is none.
const struct entry *index_find(struct index *index, enum subject subject, const char *key);
const void *entry_value(const struct entry *entry);
const struct listed_name *listing_find(const struct entry *listing, const char *name);

// Cuts an absolute path before its last name.
void stage_parent(const char *path, char parent[STAGE_PATH_SIZE]);
// Whether no host would answer from its cache if `path` were written now.
bool index_allows_write(struct index *index, const char *path);

#endif
