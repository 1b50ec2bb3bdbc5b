#include "message_log/results.h"

#include "mpi/payload.h"

enum { LARGEST_RESULT = 512 };

struct result {
    uint64_t input_checksum;
    char bytes[LARGEST_RESULT];
};

// By the key of a logged: how many are still to be left out.
static struct map counts = MAP_OF(uint64_t);
static uint64_t total;

bool results_cover(const struct logged_comm *logged, const struct collective *call,
                   struct collective_sizes sizes) {
    return call->has_one_size && logged->is_from_checkpoint && sizes.read <= LARGEST_RESULT &&
           sizes.written <= LARGEST_RESULT;
}

void results_note(const struct logged_comm *logged, uint64_t input_checksum, struct output written,
                  size_t size) {
    struct result result;
    result.input_checksum = input_checksum;
    payload_pack(written, result.bytes);
    choices_note_result(logged->key, &result, offsetof(struct result, bytes) + size);
}

static uint64_t *count_of(uint64_t key) {
    return map_insert(&counts, key | 1, NULL);
}

static void count_own(bool stays) {
    map_release(&counts);
    for (uint32_t number = 1; stays && number <= message_log_count(); number++)
        if (message_log_at(number)->is_brief)
            ++*count_of(message_log_at(number)->over->key);
    struct reader rest = choices_results(), unused;
    for (uint64_t key; !stays && choices_take_result(&rest, &key, &unused);)
        ++*count_of(key);
}

bool results_agree(bool stays) {
    count_own(stays);
    total = 0;
    for (const struct comm *comm = message_log_first_comm(); comm; comm = comm->next) {
        if (comm->remote_size)
            continue;
        uint64_t *count = count_of(message_log_key_of(comm));
        if (PMPI_Allreduce(MPI_IN_PLACE, count, 1, MPI_INT64_T, MPI_MIN, comm_real(comm)) !=
            MPI_SUCCESS)
            return false;
        total += *count;
    }
    return !team_needs_repair();
}

bool results_leave_out(const struct logged_comm *logged) {
    uint64_t *count = count_of(logged->key);
    if (!*count)
        return false;
    --*count;
    total--;
    return true;
}

enum recall results_recall(const struct logged_comm *logged, const struct collective *call) {
    uint64_t key;
    struct reader result;
    bool is_known = choices_recall_result(&key, &result);
    if (!results_leave_out(logged))
        return NOT_KNOWN;
    struct output written = collective_written(call);
    if (!is_known || key != logged->key ||
        *READER_TAKE(&result, uint64_t) !=
            payload_checksum_of_first(collective_read(call), SIZE_MAX) ||
        result.left != payload_size(written))
        return OTHER_CALL;
    payload_unpack(written, result.at);
    return RECALLED;
}

bool results_are_open(void) {
    return total;
}
