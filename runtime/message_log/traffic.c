#include "message_log/traffic.h"

#include "job/callers.h"
#include "message_log/catch_up.h"
#include "message_log/choices.h"
#include "message_log/determinants.h"
#include "message_log/level.h"
#include "message_log/local_recovery.h"
#include "message_log/logged_collectives.h"
#include "message_log/receipts.h"
#include "message_log/results.h"
#include "mpi/collectives.h"
#include "mpi/derive.h"
#include "mpi/hooks.h"
#include "mpi/payload.h"
#include "mpi/requests.h"
#include "mpi/transit.h"
#include "process/workers.h"

enum { OPERATIONS_PER_COLLECTION = 64 };

static uint32_t wildcards;
static unsigned ordering_thread; // its number plus 1
static bool sends_synchronously;
static double seconds, seconds_polling;

// Stands still while the log grows, which it does once in a job, and during polls, in which MPI may
// give the processor to another process.
static double own_clock(void) {
    return context_now() - message_log_seconds_growing() - seconds_polling;
}

// Reading the clock takes longer than logging a small message, so one of several stands for all.
enum { SAMPLED_ONE_IN = 17, LARGEST_SAMPLED = 256 };

struct timing {
    double start, weight;
};

static inline struct timing start_timing(bool is_small) {
    static unsigned skipped;
    if (!level_is_measured() || (is_small && ++skipped % SAMPLED_ONE_IN))
        return (struct timing){0};
    return (struct timing){own_clock(), is_small ? SAMPLED_ONE_IN : 1};
}

// A sample that was interrupted would count many times over.
static inline void stop_timing(const struct timing *timing) {
    static const double longest_sample = 2e-6;
    if (!timing->start)
        return;
    double taken = own_clock() - timing->start;
    seconds += taken + (timing->weight - 1) * (taken < longest_sample ? taken : longest_sample);
}

#define TIMED_IF_SMALL(is_small)                                                                   \
    const struct timing timing __attribute__((cleanup(stop_timing))) = start_timing(is_small)
#define TIMED TIMED_IF_SMALL(false)
#define TIMED_FOR(request) TIMED_IF_SMALL(is_small(request))

static bool is_small(const struct request *request) {
    return request->kind != REQUEST_OTHER && request->data.count <= LARGEST_SAMPLED;
}

double traffic_seconds(void) {
    return seconds;
}

static bool is_recording(void) {
    return message_log_mode == MESSAGE_LOG_RECORDING;
}

static bool is_catching_up(void) {
    return message_log_mode == MESSAGE_LOG_CATCHING_UP;
}

// A replay numbers these in its own order, which threads do not repeat.
static void note_ordered_step(void) {
    unsigned thread = mpi_lock_is_used ? workers_own_number() + 1 : 0;
    if (ordering_thread && thread != ordering_thread)
        local_forgo("several threads of rank %d have made collectives, tests or wildcard receives",
                    job.rank);
    ordering_thread = thread;
}

static uint32_t overflow(void) {
    local_forgo("the message log of rank %d outgrew --message-limit or the free memory", job.rank);
    return 0;
}

// Returns its number, or 0 if it has ended the log.
static uint32_t add(struct operation operation) {
    if (!message_log_has_room(sizeof operation + choices_size()))
        return overflow();
    uint32_t number = message_log_add(operation);
    if (number % OPERATIONS_PER_COLLECTION == 1) {
        double start = context_now();
        determinants_collect();
        seconds_polling += context_now() - start;
        level_note_caller();
    }
    return number;
}

static struct operation message_of(enum operation_kind kind, const struct comm *comm, int peer,
                                   int tag) {
    return (struct operation){.kind = kind,
                              .is_near = peer >= 0 && message_log_is_near(comm_member(comm, peer)),
                              .peer = peer,
                              .tag = tag,
                              .over = message_log_comm_of(comm)};
}

// MPI itself will complain of any other.
static bool has_peer(const struct request *request) {
    return request->peer >= 0 ? request->peer < comm_peers(request->comm)
                              : request->peer == MPI_ANY_SOURCE && request->kind == REQUEST_RECEIVE;
}

void traffic_begin(void) {
    wildcards = ordering_thread = 0;
    for (struct request *request = requests_first(); request; request = request->next)
        request->logged = request->wildcard = 0;
}

// Returns the operation's number, or 0.
static uint32_t add_send(struct operation send, const struct output *data) {
    size_t size = payload_size(*data);
    send.size = (uint32_t)size;
    if (size <= INT32_MAX && send.is_near)
        message_log_keep_briefly(&send);
    else if (size > INT32_MAX || !(send.data = message_log_allocate(size)))
        return overflow();
    if (send.data)
        payload_pack(*data, send.data);
    return add(send);
}

static void record_send(struct request *request) {
    TIMED_FOR(request);
    struct operation send = message_of(OPERATION_SEND, request->comm, request->peer, request->tag);
    send.is_synchronous = request->send == PMPI_Issend;
    sends_synchronously |= send.is_synchronous;
    choices_send();
    request->logged = add_send(send, &request->data);
}

static void prepare_send(void) {
    TIMED_IF_SMALL(true);
    choices_send();
}

static void on_sent(const struct comm *comm, const struct output *data, int to, int tag) {
    if (!is_recording())
        return;
    TIMED_IF_SMALL(data->count <= LARGEST_SAMPLED);
    struct operation send = message_of(OPERATION_SEND, comm, to, tag);
    send.is_done = true;
    add_send(send, data);
}

static bool is_delivered(const struct request *send) {
    catch_up_note_step();
    enum delivery delivery = receipts_take(send);
    if (delivery == DELIVERED_OTHERWISE)
        local_give_up(OBJECTION_DIFFERENCE,
                      "in the replay, rank %d sent another message with tag %d than the first time",
                      job.rank, send->tag);
    else if (!receipts_are_open())
        catch_up_report();
    return delivery != UNDELIVERED;
}

static bool on_send(struct request *send) {
    if (!has_peer(send))
        return true;
    if (is_recording())
        record_send(send);
    return !is_catching_up() || !is_delivered(send);
}

static int choose_source(struct request *receive) {
    if (receive->peer != MPI_ANY_SOURCE || message_log_mode == MESSAGE_LOG_WAITING)
        return receive->peer;
    note_ordered_step();
    receive->wildcard = ++wildcards;
    int source = is_catching_up() ? choices_match_of(receive->wildcard) : -1;
    return source >= 0 ? source : MPI_ANY_SOURCE;
}

static void on_post(struct request *receive) {
    // In a replay there is no operation, and this only marks the receive.
    receive->logged |= is_catching_up();
    if (!is_recording() || !has_peer(receive))
        return;
    TIMED_FOR(receive);
    receive->logged =
        add(message_of(OPERATION_RECEIVE, receive->comm, receive->peer, receive->tag));
}

// Returns false if that has ended the log.
static bool describe_receive(const struct comm *comm, const struct output *data, int tag,
                             const MPI_Status *status, struct operation *receive) {
    MPI_Count size;
    PMPI_Get_elements_x(status, MPI_BYTE, &size);
    if (size > INT32_MAX)
        return overflow();
    *receive = message_of(OPERATION_RECEIVE, comm, status->MPI_SOURCE, status->MPI_TAG);
    receive->is_any_tag = tag == MPI_ANY_TAG;
    receive->is_done = true;
    if (!receive->is_near)
        receive->checksum = payload_checksum_of_first(*data, (size_t)size);
    return true;
}

// The sender of a synchronous message depends on what has led to its receive.
static void answer_synchronous_sender(void) {
    if (sends_synchronously)
        choices_send();
}

static void record_receive(const struct request *request) {
    if (request->wildcard)
        choices_note_match(request->wildcard, request->status.MPI_SOURCE);
    answer_synchronous_sender();
    if (request->logged)
        describe_receive(request->comm, &request->data, request->tag, &request->status,
                         message_log_at(request->logged));
}

static void on_received(const struct comm *comm, const struct output *data, int tag,
                        const MPI_Status *status) {
    if (!is_recording())
        return;
    TIMED_IF_SMALL(data->count <= LARGEST_SAMPLED);
    answer_synchronous_sender();
    struct operation receive;
    if (describe_receive(comm, data, tag, status, &receive))
        add(receive);
}

// The survivors have sent all their messages at once, those that answer this rank's later ones too.
// So a free choice could take one from the future.
static void refuse_free_choice(void) {
    if (is_catching_up() && receipts_are_ahead())
        local_give_up(OBJECTION_FAILED_REPLAY,
                      "in the replay, rank %d came to a choice that its partner had not heard of",
                      job.rank);
}

static bool is_free(const struct request *request) {
    return request->wildcard && choices_match_of(request->wildcard) < 0;
}

// An earlier receive that is free may have taken the message that this one had the first time.
static bool was_chosen_freely(const struct request *receive) {
    if (is_free(receive))
        return true;
    for (const struct request *earlier = receive->previous; earlier; earlier = earlier->previous)
        if (earlier->state == REQUEST_ACTIVE && earlier->comm == receive->comm &&
            is_free(earlier) &&
            (earlier->tag == MPI_ANY_TAG || earlier->tag == receive->status.MPI_TAG))
            return true;
    return false;
}

static void replay_receive(const struct request *receive) {
    catch_up_note_step();
    if (receive->logged)
        receipts_note_receive(message_log_comm_of(receive->comm), receive->status.MPI_SOURCE,
                              receive->status.MPI_TAG);
}

static void on_done(const struct request *request) {
    TIMED_FOR(request);
    bool is_receive = request->kind == REQUEST_RECEIVE && request->status.MPI_SOURCE >= 0;
    if (is_catching_up() && is_receive) {
        if (wildcards && was_chosen_freely(request))
            refuse_free_choice();
        replay_receive(request);
    } else if (is_recording() && is_receive) {
        record_receive(request);
    } else if (is_recording() && request->logged && request->kind == REQUEST_SEND) {
        message_log_at(request->logged)->is_done = true;
    } else if (is_recording() && request->logged && request->kind == REQUEST_OTHER) {
        struct operation *collective = message_log_at(request->logged);
        collective->is_done = true;
        collective->checksum = payload_checksum(request->data);
        add((struct operation){.kind = OPERATION_WAIT, .partner = request->logged});
    }
}

static void on_take(const struct message *message) {
    TIMED;
    int from = message->status.MPI_SOURCE, tag = message->status.MPI_TAG;
    if (is_catching_up())
        receipts_note_receive(message_log_comm_of(message->comm), from, tag);
    if (!is_recording())
        return;
    struct operation receive = message_of(OPERATION_RECEIVE, message->comm, from, tag);
    receive.is_done = true;
    receive.checksum = payload_checksum_of_bytes(message->bytes, (size_t)message->size);
    add(receive);
}

static void on_probe(const struct comm *comm, int tag, const MPI_Status *status) {
    if (!is_recording() || status->MPI_SOURCE < 0)
        return;
    struct operation probe = message_of(OPERATION_PROBE, comm, status->MPI_SOURCE, status->MPI_TAG);
    probe.is_any_tag = tag == MPI_ANY_TAG;
    add(probe);
}

static void note_other_call(void) {
    local_give_up(OBJECTION_DIFFERENCE,
                  "in the replay, rank %d tested or probed otherwise than the first time",
                  job.rank);
}

static bool recall_outcome(uint64_t signature, struct outcome *outcome) {
    note_ordered_step();
    if (!is_catching_up())
        return false;
    enum recall recall = choices_recall_outcome(signature, outcome);
    if (recall == OTHER_CALL)
        note_other_call();
    else if (recall == NOT_KNOWN)
        refuse_free_choice();
    else
        catch_up_note_step();
    return recall == RECALLED;
}

static void note_outcome(uint64_t signature, struct outcome outcome) {
    if (!is_recording())
        return;
    choices_note_outcome(signature, outcome);
    if (outcome.count && sends_synchronously)
        choices_send();
}

static uint32_t begin_collective(const char *name, const struct comm *comm,
                                 const struct collective *call) {
    note_ordered_step();
    // The program's function could read variables that have changed since.
    if (call->reduces && handle_is_own(call->op))
        local_forgo("rank %d called %s with an operation of the program's", job.rank, name);
    if (comm->remote_size)
        local_forgo("rank %d called %s on an intercommunicator", job.rank, name);
    if (is_catching_up()) {
        catch_up_note_step();
        receipts_note_collective(message_log_comm_of(comm));
    }
    if (!is_recording())
        return 0;
    TIMED;
    void *logged_collective = logged_collective_save(call, comm);
    if (!logged_collective)
        return overflow();
    choices_send();
    return add((struct operation){.kind = OPERATION_COLLECTIVE,
                                  .over = message_log_comm_of(comm),
                                  .data = logged_collective});
}

static bool recall_result(const char *name, const struct comm *comm,
                          const struct collective *call) {
    if (!is_catching_up() ||
        !results_cover(message_log_comm_of(comm), call, collective_measure(call)))
        return false;
    enum recall recall = results_recall(message_log_comm_of(comm), call);
    if (recall == OTHER_CALL)
        local_give_up(OBJECTION_DIFFERENCE,
                      "in the replay, rank %d gave %s another input than the first time", job.rank,
                      name);
    else if (!receipts_are_open())
        catch_up_report();
    return recall != NOT_KNOWN;
}

static void end_collective(uint32_t number, const struct collective *call) {
    if (!is_recording())
        return;
    TIMED;
    struct operation *collective = message_log_at(number);
    collective->is_done = collective->is_blocking = true;
    collective->checksum = payload_checksum(collective_written(call));
    struct collective_sizes sizes = logged_collective_sizes(collective);
    collective->is_brief = results_cover(collective->over, call, sizes);
    if (collective->is_brief)
        results_note(collective->over, logged_collective_input_checksum(collective),
                     collective_written(call), sizes.written);
}

static void restore_input(uint32_t number) {
    logged_collective_restore_input(message_log_at(number));
}

static void begin_making(void) {
    note_ordered_step();
    if (is_recording())
        choices_send();
}

static void end_making(const struct comm *parent, struct making making, const struct comm *made) {
    if (!is_recording() && !is_catching_up())
        return;
    const struct logged_comm *logged = made ? message_log_add_comm(made) : NULL;
    making.made = logged ? logged->comm : NULL;
    void *saved = message_log_copy(&making, sizeof making);
    if (!saved || (made && !logged))
        overflow();
    else if (is_recording())
        add((struct operation){
            .kind = OPERATION_MAKE, .over = message_log_comm_of(parent), .data = saved});
}

static void on_free_comm(const struct comm *comm) {
    if (is_recording())
        add((struct operation){.kind = OPERATION_FREE, .over = message_log_comm_of(comm)});
}

void traffic_log_receives(void) {
    for (struct request *request = requests_first(); request; request = request->next)
        if (request->is_freed) {
            local_forgo("rank %d has freed a receive that is still pending", job.rank);
        } else if (request->state == REQUEST_ACTIVE) {
            choose_source(request);
            on_post(request);
        }
    ordering_thread = 0;
}

void traffic_pass_answer(const void *caller, const char *call, void *answer, size_t size) {
    if (!context.main_thread || !message_log_mode || (caller && !reads_clock_for_program(caller)))
        return;
    IN_RUNTIME;
    if (message_log_mode == MESSAGE_LOG_RECORDING)
        choices_note_answer(call, answer, size);
    else if (message_log_mode == MESSAGE_LOG_CATCHING_UP)
        choices_recall_answer(call, answer, size);
}

const struct message_logger traffic_logger = {
    .forgo = local_forgo,
    .await = local_await,
    .send = on_send,
    .choose_source = choose_source,
    .post = on_post,
    .done = on_done,
    .prepare_send = prepare_send,
    .sent = on_sent,
    .received = on_received,
    .take = on_take,
    .probe = on_probe,
    .recall_outcome = recall_outcome,
    .note_other_call = note_other_call,
    .note_outcome = note_outcome,
    .begin_collective = begin_collective,
    .recall_result = recall_result,
    .end_collective = end_collective,
    .restore_input = restore_input,
    .begin_making = begin_making,
    .end_making = end_making,
    .free_comm = on_free_comm,
    .free_type = message_log_retire_type,
};
