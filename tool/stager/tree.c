#include "stager/tree.h"

#include "common/fail.h"
#include "common/text.h"
#include "stager/cache.h"
#include "stager/local.h"

#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

struct child {
    LIST_ENTRY(child) others;
    struct link *link;
    const struct entry *pushed_after; // the newest entry at its adoption
    struct bytes queue;               // of pointers to entries
    size_t sent;                      // bytes of the queue
    int copy;                         // that is being sent
    size_t left;
};

struct want {
    LIST_ENTRY(want) others;
    struct link *asker;
    enum subject subject;
    char path[];
};

static LIST_HEAD(, child) children;
static LIST_HEAD(, want) wants;
static const struct entry *newest_pushed;

// A copy that has gone short here fails the child's check of the hash.
static void send_piece(struct child *child) {
    char piece[PIECE_SIZE];
    size_t size = child->left < sizeof piece ? child->left : sizeof piece;
    if (read(child->copy, piece, size) != (ssize_t)size)
        memset(piece, 0, size);
    link_send(child->link, MESSAGE_PIECE, piece, size);
    child->left -= size;
    if (!child->left && child->copy >= 0)
        close(child->copy);
}

static void send_next_entry(struct child *child) {
    const struct entry *entry = *(const struct entry **)(child->queue.data + child->sent);
    child->sent += sizeof(const struct entry *);
    if (child->sent == child->queue.size)
        child->sent = child->queue.size = 0;
    link_send(child->link, MESSAGE_ENTRY, entry, cache_size_of(entry));
    if (entry->subject == SUBJECT_CONTENT && entry->finding == FOUND)
        child->left = (size_t)((const struct content *)entry_value(entry))->status.st_size;
    if (child->left)
        child->copy = cache_open_copy(entry->key);
}

// Only as fast as the child reads, so a slow one costs no memory.
static void send_more(struct link *link) {
    struct child *child = link->owner;
    while (!link->out.size && !link->is_broken && (child->left || child->queue.size))
        (child->left ? send_piece : send_next_entry)(child);
}

static void enqueue(struct link *link, const struct entry *entry) {
    struct child *child = link->owner;
    bytes_append(&child->queue, (const char *)&entry, sizeof(const struct entry *));
    send_more(link);
}

static bool is_pushed(const struct link *link, const struct entry *entry) {
    const struct child *child = link->owner;
    return role.pushes && entry && !entry->round && entry > child->pushed_after;
}

void tree_send_request(struct link *link, enum message_kind kind, enum subject subject,
                       const char *path) {
    struct request request = {.kind = subject};
    link_send(link, kind, &request, (size_t)(stpcpy(request.path, path) + 1 - (char *)&request));
}

static void answer(struct link *link, enum subject subject, const char *path) {
    const struct entry *entry = index_find(cache.index, subject, path);
    if (!entry)
        tree_send_request(link, MESSAGE_REFUSAL, subject, path);
    else if (!is_pushed(link, entry))
        enqueue(link, entry);
}

static bool is_for(const struct want *want, enum subject subject, const char *path) {
    return want->subject == subject && text_equal(want->path, path);
}

void tree_want(struct link *asker, enum subject subject, const char *path) {
    bool is_under_way = false;
    struct want *want;
    LIST_FOREACH(want, &wants, others) {
        if (is_for(want, subject, path) && want->asker == asker)
            return;
        is_under_way |= is_for(want, subject, path);
    }
    want = allocated(malloc(sizeof *want + strlen(path) + 1));
    *want = (struct want){.asker = asker, .subject = subject};
    stpcpy(want->path, path);
    LIST_INSERT_HEAD(&wants, want, others);
    if (!is_under_way)
        role.fetch(subject, path);
}

void tree_spread(enum subject subject, const char *path) {
    const struct entry *entry = index_find(cache.index, subject, path);
    if (entry && entry > newest_pushed && !entry->round) {
        newest_pushed = entry;
        struct child *child;
        LIST_FOREACH(child, &children, others)
            if (is_pushed(child->link, entry))
                enqueue(child->link, entry);
    }
    local_wake(subject, path);
    for (struct want *want = LIST_FIRST(&wants), *next; want; want = next) {
        next = LIST_NEXT(want, others);
        if (!is_for(want, subject, path))
            continue;
        if (want->asker)
            answer(want->asker, subject, path);
        LIST_REMOVE(want, others);
        free(want);
    }
}

void tree_want_again(void) {
    const struct want *want;
    LIST_FOREACH(want, &wants, others)
        role.fetch(want->subject, want->path);
}

static void on_message(struct link *link, struct message message) {
    const struct request *request = (const struct request *)message.data;
    if (message.kind != MESSAGE_WANT || !local_is_valid(request, message.size) ||
        request->kind > SUBJECT_CONTENT)
        link_break(link);
    else if (index_find(cache.index, request->kind, request->path))
        answer(link, request->kind, request->path);
    else
        tree_want(link, request->kind, request->path);
}

static void on_closed(struct link *link) {
    struct child *child = link->owner;
    struct want *want;
    LIST_FOREACH(want, &wants, others)
        if (want->asker == link)
            want->asker = NULL;
    if (child->left && child->copy >= 0)
        close(child->copy);
    LIST_REMOVE(child, others);
    bytes_free(&child->queue);
    free(child);
}

void tree_adopt(struct link *link) {
    static const struct link_handlers handlers = {on_message, send_more, on_closed};
    struct child *child = allocated(malloc(sizeof *child));
    *child = (struct child){.link = link, .pushed_after = newest_pushed};
    LIST_INSERT_HEAD(&children, child, others);
    link->owner = child;
    link->handlers = &handlers;
}
