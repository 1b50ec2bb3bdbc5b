#include "message_log/receipts.h"

#include "message_log/logged_collectives.h"
#include "message_log/results.h"
#include "mpi/exchange.h"
#include "mpi/payload.h"
#include "mpi/requests.h"

enum kind {
    RECEIVED,
    WANTED, // a receive is posted; it holds its place, since a later one may be done
    OWED,   // the rank has taken `value` messages or collectives of this channel
};

enum { COLLECTIVES = -1, ANY_RANK = -1 };

struct receipt {
    uint64_t channel;
    uint64_t value; // the checksum
    uint16_t kind;
    bool is_any_tag; // so it was the first that the sender had left in the communicator
    uint32_t next;
};

struct addressed {
    int rank;
    struct receipt receipt;
};

// Of one channel. Receipts are numbered from 1.
struct queue {
    uint32_t first;
    uint32_t last;
};

static struct exchange arrived;
static struct map queues = MAP_OF(struct queue), debts = MAP_OF(uint64_t);
// For each communicator and peer, the latest receipt of any message that has been sent again.
static struct map latest = MAP_OF(uint32_t);
static size_t open_receipts;

static uint64_t channel_of(const struct logged_comm *logged, int tag) {
    return hash_mix(logged->key, (uint32_t)tag);
}

static uint64_t key_of(uint64_t channel, int rank) {
    return hash_mix(channel, (uint32_t)rank) | 1;
}

static int rank_of(const struct operation *message) {
    return comm_member(message->over->comm, message->peer);
}

static uint64_t key_of_message(const struct operation *message) {
    return key_of(channel_of(message->over, message->tag), rank_of(message));
}

static struct receipt *receipt_at(uint32_t number) {
    return BUFFER_AT(&arrived.bytes, struct receipt, number - 1);
}

static bool could_match(const struct operation *wildcard, const struct operation *message) {
    return wildcard->over == message->over &&
           (wildcard->peer == MPI_ANY_SOURCE || wildcard->peer == message->peer) &&
           (wildcard->tag == MPI_ANY_TAG || wildcard->tag == message->tag);
}

static void list_receives(const bool *goes_back, struct buffer *out, struct problem *problem) {
    struct buffer wildcards = {0};
    struct map probed = MAP_OF(bool);
    for (uint32_t number = 1; number <= message_log_count(); number++) {
        const struct operation *message = message_log_at(number);
        if (message->kind == OPERATION_PROBE && goes_back[rank_of(message)])
            *(bool *)map_insert(&probed, key_of_message(message), NULL) |= message->is_any_tag;
        if (message->kind != OPERATION_RECEIVE || (!message->is_done && !message->request))
            continue;
        if (message->peer == MPI_ANY_SOURCE || message->tag == MPI_ANY_TAG) {
            BUFFER_PUSH(&wildcards, uint32_t, number);
            continue;
        }
        const bool *was_any_tag = map_find(&probed, key_of_message(message));
        BUFFER_PUSH(out, struct addressed, rank_of(message),
                    {channel_of(message->over, message->tag), message->checksum,
                     message->is_done ? RECEIVED : WANTED,
                     message->is_any_tag || (was_any_tag && *was_any_tag), 0});
        if (!message->is_done)
            continue;
        map_remove(&probed, key_of_message(message));
        BUFFER_EACH(&wildcards, const uint32_t, earlier)
            if (could_match(message_log_at(*earlier), message))
                problem_set(problem, "a wildcard receive of rank %d was cut off in mid-message",
                            job.rank);
    }
    if (probed.count)
        problem_set(problem, "rank %d had probed a message that it had not received", job.rank);
    map_release(&probed);
    buffer_release(&wildcards);
}

struct progress {
    const struct logged_comm *over;
    int rank;
    int tag;
    uint64_t begun;
    uint64_t seen_through; // the other side is known to have taken this many
};

static struct progress *progress_of(struct map *all, const struct logged_comm *logged, int rank,
                                    int tag) {
    struct progress *progress = map_insert(all, key_of(channel_of(logged, tag), rank), NULL);
    *progress = (struct progress){logged, rank, tag, progress->begun, progress->seen_through};
    return progress;
}

static void note_progress(struct map *all, const struct operation *operation) {
    if (operation->kind == OPERATION_SEND) {
        struct progress *sends =
            progress_of(all, operation->over, rank_of(operation), operation->tag);
        sends->begun++;
        if (operation->is_synchronous && operation->is_done)
            sends->seen_through = sends->begun;
    } else if (operation->kind == OPERATION_COLLECTIVE) {
        const struct collective *call = logged_collective_call(operation);
        uint64_t begun = ++progress_of(all, operation->over, ANY_RANK, COLLECTIVES)->begun;
        if (!operation->is_done || !call->in.times)
            return;
        int giver = call->comes_from_root ? operation->over->comm->members[call->root] : ANY_RANK;
        progress_of(all, operation->over, giver, COLLECTIVES)->seen_through = begun;
    }
}

static void list_debts(const bool *goes_back, struct buffer *out) {
    struct map all = MAP_OF(struct progress);
    for (uint32_t number = 1; number <= message_log_count(); number++)
        note_progress(&all, message_log_at(number));
    size_t cursor = 0;
    for (const struct progress *progress; (progress = map_next(&all, &cursor));) {
        const struct comm *comm = progress->over->comm;
        bool is_for_all = progress->rank == ANY_RANK;
        uint64_t key = key_of(channel_of(progress->over, progress->tag),
                              progress->tag == COLLECTIVES ? ANY_RANK : job.rank);
        for (int i = 0; progress->seen_through && i < (is_for_all ? comm->size : 1); i++) {
            int rank = is_for_all ? comm->members[i] : progress->rank;
            if (goes_back[rank])
                BUFFER_PUSH(out, struct addressed, rank,
                            {key, progress->seen_through, OWED, false, 0});
        }
    }
    map_release(&all);
}

static bool deliver(const struct buffer *list) {
    static struct exchange out;
    exchange_empty(&out, job.size);
    BUFFER_EACH(list, const struct addressed, item)
        exchange_grow(&out, item->rank, sizeof item->receipt);
    exchange_lay_out(&out, job.size);
    BUFFER_EACH(list, const struct addressed, item)
        exchange_fill(&out, item->rank, &item->receipt, sizeof item->receipt);
    exchange_lay_out(&out, job.size);
    bool is_delivered = exchange_run_in_team(&out, &arrived);
    buffer_release(&out.bytes);
    return is_delivered;
}

static void file_receipt(int rank, uint32_t number) {
    struct receipt *receipt = receipt_at(number);
    if (receipt->kind == OWED) {
        uint64_t *debt = map_insert(&debts, receipt->channel, NULL);
        *debt = receipt->value > *debt ? receipt->value : *debt;
        return;
    }
    struct queue *queue = map_insert(&queues, key_of(receipt->channel, rank), NULL);
    *(queue->last ? &receipt_at(queue->last)->next : &queue->first) = number;
    queue->last = number;
    open_receipts += receipt->kind == RECEIVED;
}

static const struct receipt *take_any(const struct logged_comm *logged, int peer, int tag) {
    struct queue *queue =
        map_find(&queues, key_of(channel_of(logged, tag), comm_member(logged->comm, peer)));
    if (!queue || !queue->first)
        return NULL;
    const struct receipt *receipt = receipt_at(queue->first);
    queue->first = receipt->next;
    open_receipts -= receipt->kind == RECEIVED;
    return receipt;
}

// Returns whether the receiver can be given just what it lacks.
static bool settle_send(struct operation *send, bool is_for_survivor) {
    const struct receipt *receipt = take_any(send->over, send->peer, send->tag);
    send->must_resend = !receipt || receipt->kind == WANTED;
    if (!send->must_resend)
        return send->is_near || receipt->value == payload_checksum_of_bytes(send->data, send->size);
    // The wildcard that has matched this one could match another the next time.
    if (is_for_survivor && !receipt && send->is_synchronous && send->is_done)
        return false;
    return message_log_has_data(send) || send->request;
}

static void settle_sends(const bool *goes_back, struct problem *problem) {
    bool is_clear = true;
    for (uint32_t number = 1; number <= message_log_count(); number++) {
        struct operation *send = message_log_at(number);
        if (send->kind == OPERATION_SEND)
            is_clear &= settle_send(send, !goes_back[rank_of(send)]);
    }
    if (!is_clear || open_receipts)
        problem_set(problem, "a message of rank %d that was on its way cannot be sent again",
                    job.rank);
}

bool receipts_exchange(const bool *goes_back, struct problem *problem) {
    struct buffer list = {0};
    bool stays = !goes_back[job.rank];
    if (stays) {
        list_receives(goes_back, &list, problem);
        list_debts(goes_back, &list);
    }
    bool is_delivered = deliver(&list);
    buffer_release(&list);
    map_release(&queues);
    map_release(&debts);
    map_release(&latest);
    open_receipts = 0;
    if (!is_delivered)
        return false;
    uint32_t number = 1;
    for (int rank = 0; rank < job.size; rank++)
        for (size_t left = (size_t)arrived.sizes[rank] / sizeof(struct receipt); left; left--)
            file_receipt(rank, number++);
    if (stays) {
        settle_sends(goes_back, problem);
        buffer_release(&arrived.bytes);
    }
    return true;
}

enum delivery receipts_take(const struct request *send) {
    const struct logged_comm *logged = message_log_comm_of(send->comm);
    const struct receipt *receipt = take_any(logged, send->peer, send->tag);
    uint32_t number = receipt ? (uint32_t)(receipt - receipt_at(1)) + 1 : UINT32_MAX;
    uint32_t *before = map_insert(&latest, key_of(logged->key, send->peer), NULL);
    bool is_overtaken = *before > number;
    *before = is_overtaken ? *before : number;
    if (!receipt || receipt->kind == WANTED)
        return UNDELIVERED;
    return (receipt->is_any_tag && is_overtaken) || payload_size(send->data) > INT32_MAX ||
                   receipt->value != payload_checksum_of_first(send->data, SIZE_MAX)
               ? DELIVERED_OTHERWISE
               : DELIVERED;
}

bool receipts_are_open(void) {
    return open_receipts || results_are_open();
}

static void pay(uint64_t key) {
    uint64_t *debt = map_find(&debts, key);
    if (debt && !--*debt)
        map_remove(&debts, key);
}

void receipts_note_receive(const struct logged_comm *logged, int peer, int tag) {
    pay(key_of(channel_of(logged, tag), comm_member(logged->comm, peer)));
}

void receipts_note_collective(const struct logged_comm *logged) {
    pay(key_of(channel_of(logged, COLLECTIVES), ANY_RANK));
}

bool receipts_are_ahead(void) {
    return receipts_are_open() || debts.count;
}
