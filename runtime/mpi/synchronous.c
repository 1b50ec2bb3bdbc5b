#include "mpi/synchronous.h"

#include "mpi/exchange.h"
#include "state/globals.h"

// What the sender tells the receiver, who fills in `is_kept` and sends it back.
struct notice {
    uint64_t comm;
    uint64_t later_sends;
    struct request *send;
    int source;
    int tag;
    int acknowledgement;
    int is_kept;
};

// What an unmatched request was as a send.
struct unmatched {
    struct unmatched *next;
    struct request *request;
    struct comm *comm;
    struct output data;
    int peer;
    int tag;
};

// An acknowledgement that this rank owes. It is an empty message.
struct owed {
    struct owed *next;
    const struct message *message;
    int rank;
    int tag;
};

struct map synchronous_send_counts = MAP_OF(uint64_t);

static struct map counts_at_start = MAP_OF(uint64_t); // by request
static struct buffer unfinished;

static struct {
    struct unmatched *unmatched;
    struct owed *owed;
} saved;

void synchronous_start(void) {
    GLOBALS_ADD_OWN("the synchronous sends", saved);
}

static uint64_t envelope(const struct comm *comm, int to, int tag) {
    return hash_mix(comm->id, (uint64_t)to << 32 | (uint32_t)tag) | 1;
}

static void forget_counts(void) {
    map_release(&synchronous_send_counts);
    map_release(&counts_at_start);
}

void synchronous_count_send(const struct comm *comm, int to, int tag) {
    uint64_t *count = map_find(&synchronous_send_counts, envelope(comm, to, tag));
    if (count)
        ++*count;
}

void synchronous_note_start(const struct request *send) {
    enum { FEW = 64 };
    if (!job_can_act())
        return;
    if (requests_first() == send && synchronous_send_counts.count > FEW)
        forget_counts();
    uint64_t *count =
        map_insert(&synchronous_send_counts, envelope(send->comm, send->peer, send->tag), NULL);
    *(uint64_t *)map_insert(&counts_at_start, (uintptr_t)send, NULL) = ++*count;
}

bool synchronous_find_unfinished(void) {
    unfinished.size = 0;
    for (struct request *send = requests_first(); send; send = send->next) {
        const uint64_t *start = map_find(&counts_at_start, (uintptr_t)send);
        if (!start || send->state != REQUEST_ACTIVE || send->kind != REQUEST_SEND ||
            send->send != PMPI_Issend || send->peer == MPI_PROC_NULL)
            continue;
        const uint64_t *now =
            map_find(&synchronous_send_counts, envelope(send->comm, send->peer, send->tag));
        BUFFER_PUSH(&unfinished, struct notice, .comm = send->comm->id,
                    .later_sends = *now - *start, .send = send, .source = send->comm->rank,
                    .tag = send->tag);
    }
    if (!unfinished.size)
        forget_counts();
    return unfinished.size;
}

static void choose_tags(void) {
    struct map taken = MAP_OF(bool);
    for (const struct unmatched *each = saved.unmatched; each; each = each->next)
        map_insert(&taken, (uint64_t)each->request->tag, NULL);
    uint64_t number = 0;
    BUFFER_EACH(&unfinished, struct notice, notice)
        do
            notice->acknowledgement = comms_private_tag(PRIVATE_MATCH, number++);
        while (map_find(&taken, (uint64_t)notice->acknowledgement));
    map_release(&taken);
}

static int receiver_of(const struct notice *notice) {
    return comm_member(notice->send->comm, notice->send->peer);
}

// Receives match in order, so the kept messages with one envelope are the last that were sent.
static const struct message *find_kept(const struct notice *notice) {
    struct comm *comm = comms_first();
    while (comm && comm->id != notice->comm)
        comm = comm->next;
    struct buffer alike = {0};
    for (struct message *message = comm ? comm->early : NULL; message; message = message->next)
        if (message->status.MPI_SOURCE == notice->source && message->status.MPI_TAG == notice->tag)
            BUFFER_PUSH(&alike, void *, message);
    size_t count = BUFFER_COUNT(&alike, void *);
    const struct message *kept = count > notice->later_sends
                                     ? *BUFFER_AT(&alike, void *, count - 1 - notice->later_sends)
                                     : NULL;
    buffer_release(&alike);
    return kept;
}

// A replay would not come to this step. The commit, which follows, starts a new log.
static void forgo_local_recovery(void) {
    logger->forgo("a synchronous send of rank %d or to it crossed a checkpoint", job.rank);
}

static void answer(struct notice *notice, int sender) {
    const struct message *kept = find_kept(notice);
    notice->is_kept = kept != NULL;
    if (!kept)
        return;
    forgo_local_recovery();
    struct owed *owed = HEAP_NEW(struct owed, rank, 0);
    *owed = (struct owed){saved.owed, kept, sender, notice->acknowledgement};
    saved.owed = owed;
}

// A collective that a death has cut short may report success.
static bool swap(const struct exchange *out, struct exchange *in) {
    return exchange_run_in_team(out, in) && !(team_has_news && team_take_news());
}

static int await_match(struct request *send, int tag) {
    forgo_local_recovery();
    struct unmatched *was = HEAP_NEW(struct unmatched, FIRST_NUMBER(data.type, data.count), 0);
    *was = (struct unmatched){saved.unmatched, send, send->comm, send->data, send->peer, send->tag};
    saved.unmatched = was;
    send->peer = comm_member(send->comm, send->peer);
    send->tag = tag;
    send->comm = comms_private();
    send->data = output_of(NULL, 0, MPI_BYTE);
    send->kind = REQUEST_RECEIVE;
    send->state = REQUEST_ACTIVE;
    send->send = NULL;
    send->is_unmatched = true;
    return transit_post(send);
}

void synchronous_become_send(struct request *request) {
    struct unmatched **place = &saved.unmatched;
    while ((*place)->request != request)
        place = &(*place)->next;
    struct unmatched *was = *place;
    request->peer = was->peer;
    request->tag = was->tag;
    request->comm = was->comm;
    request->data = was->data;
    request->kind = REQUEST_SEND;
    request->send = PMPI_Issend;
    request->is_unmatched = false;
    *place = was->next;
    heap_free(was);
}

bool synchronous_keep_unmatched(void) {
    static struct exchange own, others;
    choose_tags();
    exchange_empty(&own, job.size);
    BUFFER_EACH(&unfinished, const struct notice, notice)
        exchange_grow(&own, receiver_of(notice), sizeof *notice);
    exchange_lay_out(&own, job.size);
    BUFFER_EACH(&unfinished, const struct notice, notice)
        exchange_fill(&own, receiver_of(notice), notice, sizeof *notice);
    exchange_lay_out(&own, job.size);
    if (!swap(&own, &others))
        return false;
    for (int sender = 0; sender < job.size; sender++)
        for (int at = 0; at < others.sizes[sender]; at += sizeof(struct notice))
            answer((struct notice *)(others.bytes.data + others.offsets[sender] + at), sender);
    if (!swap(&others, &own))
        return false;
    BUFFER_EACH(&own.bytes, const struct notice, notice)
        if (notice->is_kept && await_match(notice->send, notice->acknowledgement) != MPI_SUCCESS)
            return false;
    return true;
}

// An error here is a death, which the program's call will find.
void synchronous_note_match(const struct message *message) {
    struct owed **place = &saved.owed;
    while (*place && (*place)->message != message)
        place = &(*place)->next;
    struct owed *owed = *place;
    if (!owed)
        return;
    struct request send = {.comm = comms_private(),
                           .send = PMPI_Isend,
                           .data = output_of(NULL, 0, MPI_BYTE),
                           .kind = REQUEST_SEND,
                           .peer = owed->rank,
                           .tag = owed->tag,
                           .real = MPI_REQUEST_NULL};
    if (!message_log_mode || logger->send(&send))
        PMPI_Isend(NULL, 0, MPI_BYTE, send.peer, send.tag, comm_real(send.comm), &send.real);
    requests_abandon(send.real, NULL);
    requests_message_balance++;
    *place = owed->next;
    heap_free(owed);
}
