#include "mpi/shared_windows.h"

#include "base/sizes.h"
#include "job/ending.h"
#include "mpi/info.h"
#include "state/anonymous.h"
#include "state/globals.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>
#include <xxhash.h>

enum { BLOCK = 4096, ALWAYS_WATCHED = 256 << 10, MOST_WATCHED = 64 << 20 };

struct part {
    int64_t size;
    int64_t unit;
};

struct shared {
    struct shared *next;
    const struct window *window;
    char *start;
    size_t size;
    struct part parts[]; // by rank, one after the other in the memory
};

// What the set-up log knows of the memory.
struct watch {
    unsigned segment;
    struct buffer sums; // of its blocks
};

static struct shared *first_shared;
static struct map watches = MAP_OF(struct watch);

void shared_windows_start(void) {
    globals_add(
        (struct global){"the shared windows", {(char *)&first_shared, sizeof(void *)}, type_bytes});
}

static struct shared **place_of(const struct window *window) {
    struct shared **place = &first_shared;
    while (*place && (*place)->window != window)
        place = &(*place)->next;
    return place;
}

static size_t offset_of(const struct shared *shared, int rank) {
    size_t offset = 0;
    for (int earlier = 0; earlier < rank; earlier++)
        offset += (size_t)shared->parts[earlier].size;
    return offset;
}

// System V's memory needs no name, and goes with its last process however that ends.
struct offer {
    uint64_t node;
    int id;
    pid_t maker;
};

__attribute__((noreturn)) static void refuse_memory(size_t size) {
    report_fatal("cannot get %zu bytes of shared memory for a window: %s; it needs free memory, "
                 "and room under kernel.shmmax and kernel.shmall",
                 size, strerror(errno));
}

static struct offer make_memory(const struct shared *shared, bool has_contents) {
    int id = shmget(IPC_PRIVATE, shared->size, IPC_CREAT | SHM_NORESERVE | 0600);
    void *copy = id < 0 ? MAP_FAILED : shmat(id, NULL, 0);
    int error = errno;
    shmctl(id, IPC_RMID, NULL);
    errno = error;
    if (copy == MAP_FAILED)
        refuse_memory(shared->size);
    if (has_contents)
        memcpy(copy, shared->start, shared->size);
    if (shmat(id, shared->start, SHM_REMAP) != shared->start)
        refuse_memory(shared->size);
    shmdt(copy);
    return (struct offer){context_node(), id, job.pid};
}

static bool attach(const struct shared *shared, struct offer offer) {
    struct shmid_ds facts;
    return offer.node == context_node() && shmctl(offer.id, IPC_STAT, &facts) == 0 &&
           facts.shm_cpid == offer.maker && facts.shm_segsz == shared->size &&
           shmat(offer.id, shared->start, SHM_REMAP) == shared->start;
}

// Sets `is_attached` if all members are. Returns MPI's error.
static int connect_all(const struct shared *shared, bool has_contents, int *is_attached) {
    const struct comm *comm = shared->window->comm;
    MPI_Comm real = comm_real(comm);
    struct offer offer = comm->rank == 0 ? make_memory(shared, has_contents) : (struct offer){0};
    int error = BLOCKING(PMPI_Bcast(&offer, sizeof offer, MPI_BYTE, 0, real));
    *is_attached = !error && (comm->rank == 0 || attach(shared, offer));
    if (!error)
        error = BLOCKING(PMPI_Allreduce(MPI_IN_PLACE, is_attached, 1, MPI_INT, MPI_LAND, real));
    // A collective that a death has cut short may report success.
    return !error && team_tolerates_faults() && team_needs_repair() ? ULFM_ERR_PROC_FAILED : error;
}

int shared_window_connect(const struct window *window) {
    const struct shared *shared = *place_of(window);
    int is_attached = true,
        error = shared && shared->size ? connect_all(shared, true, &is_attached) : MPI_SUCCESS;
    if (error || is_attached)
        return error;
    char message[256];
    snprintf(message, sizeof message,
             "the %d ranks that share a window's memory with rank %d are no longer on one node; %s",
             window->comm->size, window->comm->members[0],
             job.is_resuming ? "resume with as many ranks on each node as before"
                             : "run with --dir, so that the job can be relaunched");
    if (job.is_resuming)
        report_fatal("%s", message);
    ending_give_up(1, message);
}

static void watch_as_zeros(const struct shared *shared) {
    static const char zeros[BLOCK];
    struct watch *watch = map_insert(&watches, (uintptr_t)shared->start, NULL);
    *watch = (struct watch){journal_segment, watch->sums};
    watch->sums.size = 0;
    uint64_t sum = XXH3_64bits(zeros, sizeof zeros);
    for (size_t at = 0; at < shared->size && at < MOST_WATCHED; at += BLOCK)
        BUFFER_PUSH(&watch->sums, uint64_t, sum);
}

int shared_window_open(struct window *window, const char *call) {
    const struct comm *comm = window->comm;
    struct shared *shared = HEAP_NEW(struct shared, size, (size_t)comm->size * sizeof(struct part));
    *shared = (struct shared){first_shared, window, NULL, 0};
    MPI_Allgather(&(struct part){window->size, window->unit}, sizeof(struct part), MPI_BYTE,
                  shared->parts, sizeof(struct part), MPI_BYTE, comm_handle(comm));
    shared->parts[comm->rank] = (struct part){window->size, window->unit};
    shared->size = round_up(offset_of(shared, comm->size), (size_t)getpagesize());
    first_shared = shared;
    if (!shared->size)
        return MPI_SUCCESS;
    shared->start = comm->rank == 0 ? anonymous_map(NULL, shared->size, PROT_READ | PROT_WRITE,
                                                    MAP_SHARED | MAP_NORESERVE, false)
                                    : anonymous_map_unsaved(shared->size);
    if (shared->start == MAP_FAILED)
        refuse_memory(shared->size);
    window->base = shared->start + offset_of(shared, comm->rank);
    watch_as_zeros(shared);
    int is_attached = true;
    call_check_remote(call_is_live() ? connect_all(shared, false, &is_attached) : MPI_SUCCESS, NULL,
                      call);
    return call_result(is_attached ? MPI_SUCCESS : MPI_ERR_RMA_SHARED, call);
}

void shared_window_close(const struct window *window) {
    struct shared **place = place_of(window), *shared = *place;
    if (!shared)
        return;
    *place = shared->next;
    struct watch *watch = shared->size ? map_find(&watches, (uintptr_t)shared->start) : NULL;
    if (watch) {
        buffer_release(&watch->sums);
        map_remove(&watches, (uintptr_t)shared->start);
    }
    if (shared->size)
        anonymous_unmap((struct range){shared->start, shared->size});
    heap_free(shared);
}

int MPI_Win_shared_query(MPI_Win handle, int rank, MPI_Aint *size, int *unit, void *base) {
    const struct window *window = WINDOW_OR_RAISE(handle, __func__);
    const struct shared *shared = *place_of(window);
    if (!shared)
        return window_raise(window, MPI_ERR_RMA_FLAVOR, __func__);
    if (rank == MPI_PROC_NULL)
        for (rank = 0; rank < window->comm->size - 1 && !shared->parts[rank].size;)
            rank++;
    if (rank < 0 || rank >= window->comm->size)
        return window_raise(window, MPI_ERR_RANK, __func__);
    *size = (MPI_Aint)shared->parts[rank].size;
    *unit = (int)shared->parts[rank].unit;
    bool has_place =
        shared->start && (*size || !hints_have(handle, "alloc_shared_noncontig", "true"));
    *(char **)base = has_place ? shared->start + offset_of(shared, rank) : NULL;
    return MPI_SUCCESS;
}

// In the log, its bytes follow.
struct change {
    uint64_t comm;
    uint64_t offset;
};

static void log_block(const struct shared *shared, size_t offset, uint64_t *known_sum) {
    uint64_t sum = XXH3_64bits(shared->start + offset, BLOCK);
    if (sum == *known_sum)
        return;
    struct change *change = journal_write(SIGNATURE_OF_SHARED_MEMORY, sizeof *change + BLOCK);
    if (!change)
        return;
    *change = (struct change){shared->window->comm->id, offset};
    // Another rank may be writing.
    *known_sum = XXH3_64bits(memcpy(change + 1, shared->start + offset, BLOCK), BLOCK);
}

// Of memory that is too large, the start of each rank's part is watched.
static void log_changes(const struct shared *shared) {
    size_t blocks = (shared->size < MOST_WATCHED ? shared->size : MOST_WATCHED) / BLOCK;
    struct watch *watch = map_insert(&watches, (uintptr_t)shared->start, NULL);
    if (watch->segment != journal_segment || BUFFER_COUNT(&watch->sums, uint64_t) != blocks) {
        watch->segment = journal_segment;
        watch->sums.size = 0;
        memset(buffer_extend(&watch->sums, blocks * sizeof(uint64_t)), 0,
               blocks * sizeof(uint64_t));
    }
    uint64_t *sum = BUFFER_AT(&watch->sums, uint64_t, 0);
    if (shared->size <= MOST_WATCHED) {
        for (size_t block = 0; block < blocks; block++)
            log_block(shared, block * BLOCK, sum++);
        return;
    }
    size_t parts = 0, offset = 0;
    for (int rank = 0; rank < shared->window->comm->size; rank++)
        parts += shared->parts[rank].size > 0;
    for (int rank = 0; rank < shared->window->comm->size;
         offset += (size_t)shared->parts[rank++].size)
        for (size_t block = 0;
             block < blocks / parts && block * BLOCK < (size_t)shared->parts[rank].size; block++)
            log_block(shared, (offset / BLOCK + block) * BLOCK, sum++);
}

void shared_windows_log_changes(bool is_synchronized) {
    for (const struct shared *shared = first_shared; shared; shared = shared->next)
        if (shared->size && shared->window->comm->size > 1 &&
            (is_synchronized || shared->size <= ALWAYS_WATCHED))
            log_changes(shared);
}

void shared_windows_replay(struct reader entry) {
    const struct change *change = READER_TAKE(&entry, struct change);
    for (const struct shared *shared = first_shared; shared; shared = shared->next)
        if (shared->window->comm->id == change->comm && change->offset + entry.left <= shared->size)
            memcpy(shared->start + change->offset, entry.at, entry.left);
}

bool shared_windows_tie_rank(void) {
    const struct shared *shared = first_shared;
    while (shared && (!shared->size || shared->window->comm->size == 1))
        shared = shared->next;
    return shared;
}
