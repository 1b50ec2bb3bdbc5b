#include "checkpoint/redundancy/bulk.h"

#include "base/context.h"
#include "base/spill.h"
#include "job/kills.h"
#include "mpi/hooks.h"
#include "ulfm/team.h"

#include <stdlib.h>
#include <string.h>

// team_exchange has tag 0.
enum { TAG = 1 };

// When a transfer is late, it may take this part of the time that the program has just had.
static const double catching_up_share = 0.25;

struct message {
    MPI_Request request;
    void *copy;
    void *place; // where a copy that is received belongs
    size_t size;
    bool ends_step;
};

static struct bulk_transfer bulk_transfer;
static size_t posted, arrived;
static bool is_open, has_failed;
static struct buffer messages;
static size_t first_message;
static double start, spread, last_call, seconds_taken;

static void add_message(int error, struct message message) {
    has_failed |= error != MPI_SUCCESS;
    buffer_append(&messages, &message, sizeof message);
}

void bulk_receive(void *place, size_t size, int from) {
    struct message message = {.request = MPI_REQUEST_NULL};
    if (size && spill_needs_write(place))
        message = (struct message){MPI_REQUEST_NULL, checked_calloc(size, 1), place, size, false};
    int error = size ? PMPI_Irecv(message.copy ? message.copy : place, (int)size, MPI_BYTE, from,
                                  TAG, team.ranks, &message.request)
                     : MPI_SUCCESS;
    add_message(error, message);
}

static void send(const void *bytes, size_t size, int to, void *copy) {
    MPI_Request request = MPI_REQUEST_NULL;
    int error =
        size ? PMPI_Isend(bytes, (int)size, MPI_BYTE, to, TAG, team.ranks, &request) : MPI_SUCCESS;
    add_message(error, (struct message){.request = request, .copy = copy});
}

void bulk_send(const void *bytes, size_t size, int to) {
    send(bytes, size, to, NULL);
}

void bulk_send_copy(const void *bytes, size_t size, int to) {
    void *copy = checked_calloc(size, 1);
    spill_copy(copy, bytes, size);
    send(copy, size, to, copy);
}

void bulk_send_part(const struct draft *draft, size_t offset, size_t size, int to) {
    if (!size)
        return;
    const char *bytes = draft_find(draft, offset, size);
    char *copy = bytes && !spill_is_on_disk(bytes) ? NULL : checked_calloc(size, 1);
    if (copy)
        draft_copy(draft, offset, size, copy);
    send(copy ? copy : bytes, size, to, copy);
}

static void post_up_to(size_t due) {
    while (!has_failed && posted < due && posted - arrived < bulk_transfer.window) {
        if (posted + 1 == bulk_transfer.steps && !job_is_repairing())
            kills_at(POINT_TRANSFER);
        bulk_transfer.post(posted++);
        BUFFER_PUSH(&messages, struct message, MPI_REQUEST_NULL, .ends_step = true);
    }
}

static bool is_under_way(void) {
    return first_message < BUFFER_COUNT(&messages, struct message);
}

static void drop_first_message(void) {
    free(BUFFER_AT(&messages, struct message, first_message++)->copy);
    size_t dropped = first_message * sizeof(struct message);
    if (dropped < messages.size - dropped)
        return;
    memmove(messages.data, messages.data + dropped, messages.size -= dropped);
    first_message = 0;
}

// Returns whether the oldest message is over.
static bool collect(bool waits) {
    struct message *message = BUFFER_AT(&messages, struct message, first_message);
    MPI_Status status;
    int is_over = true;
    if ((waits ? PMPI_Wait(&message->request, &status)
               : PMPI_Test(&message->request, &is_over, &status)) != MPI_SUCCESS)
        has_failed = true;
    if (!is_over)
        return false;
    if (message->place)
        spill_write(message->place, message->copy, message->size);
    if (message->ends_step && !has_failed) {
        if (bulk_transfer.arrive)
            bulk_transfer.arrive(arrived);
        arrived++;
    }
    drop_first_message();
    return true;
}

static void close_bulk_transfer(void) {
    if (is_open && arrived == bulk_transfer.steps && bulk_transfer.finish)
        bulk_transfer.finish();
    is_open = false;
    background_work = NULL;
}

void bulk_start(struct bulk_transfer new_bulk_transfer) {
    bulk_transfer = new_bulk_transfer;
    posted = arrived = 0;
    has_failed = false;
    is_open = true;
}

void bulk_drain(void) {
    while (is_under_way())
        collect(true);
    close_bulk_transfer();
}

bool bulk_finish(void) {
    if (!is_open)
        return true;
    for (post_up_to(bulk_transfer.steps); !has_failed && is_under_way();
         post_up_to(bulk_transfer.steps))
        collect(true);
    if (has_failed)
        team_revoke();
    bulk_drain();
    return !has_failed;
}

// A failure only stops it: the program's own calls will find that.
static void advance(void) {
    if (!context.main_thread || job_is_repairing())
        return;
    IN_RUNTIME;
    double now = context_now(), deadline = now + catching_up_share * (now - last_call);
    size_t due = now - start < spread
                     ? (size_t)((double)bulk_transfer.steps * (now - start) / spread)
                     : bulk_transfer.steps;
    do {
        post_up_to(due);
        while (!has_failed && is_under_way() && collect(false))
            continue;
    } while (!has_failed && posted < due && context_now() < deadline);
    if (has_failed)
        background_work = NULL;
    if (arrived == bulk_transfer.steps)
        close_bulk_transfer();
    last_call = context_now();
    seconds_taken += last_call - now;
}

void bulk_spread(double seconds) {
    start = last_call = context_now();
    spread = seconds;
    seconds_taken = 0;
    background_work = advance;
}

double bulk_seconds(void) {
    return seconds_taken;
}
