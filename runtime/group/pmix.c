// The bootstrap from PMIx, and its word of deaths. The library is looked for at run time.
#include "group.h"

#include "patience.h"
#include "pmix_abi.h"

#include <dlfcn.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

static const int DEATHS[] = {PMX_ERR_PROC_ABORTED, PMX_ERR_PROC_TERM_WO_SYNC,
                             PMX_ERR_PROC_KILLED_BY_CMD, PMX_ERR_PROC_ABORTED_BY_SIG};

enum { DEATH_KINDS = sizeof DEATHS / sizeof *DEATHS };

// One reference to PMIx, which counts them.
struct pmix_link {
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
    PMX_FUNCTIONS(DECLARE)
    struct pmx_proc self;
    struct resil_group *follower;
    uint64_t first_id;
    size_t handlers[DEATH_KINDS];
    int handler_count;
    struct pmix_link *next;
};

// A handler gets no argument of its own, and may run while a group closes.
static pthread_mutex_t followers_lock = PTHREAD_MUTEX_INITIALIZER;
static struct pmix_link *followers;

static bool find_functions(struct pmix_link *link, struct complaint complaint) {
    // The MPI's own copy comes first, since its handlers are the ones to get ahead of.
    void *library = RTLD_DEFAULT;
    if (!dlsym(library, "PMIx_Init") &&
        !(library = dlopen("libpmix.so.2", RTLD_NOW | RTLD_GLOBAL | RTLD_NODELETE)))
        return complain(complaint, "cannot load PMIx: %s; put its directory in LD_LIBRARY_PATH",
                        dlerror());
#define FIND(result, name, ...)                                                                    \
    if (!(link->name = dlsym(library, "PMIx_" #name)))                                             \
        return complain(complaint, "the PMIx library has no PMIx_%s; use version 4 or later",      \
                        #name);
    PMX_FUNCTIONS(FIND)
    return true;
}

static bool initialize(struct pmix_link *link, struct complaint complaint) {
    errno = ENOSYS;
    // With no server, PMIx_Init would make this process a job of its own.
    if (!getenv("PMIX_NAMESPACE"))
        return complain(complaint, "no PMIx server started this process; start it with Open MPI's "
                                   "mpirun or `srun --mpi=pmix`");
    if (!find_functions(link, complaint))
        return false;
    int status = link->Init(&link->self, NULL, 0);
    return status == PMX_SUCCESS ||
           complain(complaint, "PMIx_Init failed with %s; use the PMIx library of the launcher",
                    link->Error_string(status));
}

static struct pmix_link *connect_to_pmix(struct complaint complaint) {
    struct pmix_link *link = calloc(1, sizeof *link);
    if (link ? initialize(link, complaint) : complain_of_memory(complaint))
        return link;
    free(link);
    return NULL;
}

static void stop_following(struct pmix_link *link) {
    pthread_mutex_lock(&followers_lock);
    for (struct pmix_link **each = &followers; *each; each = &(*each)->next) {
        if (*each == link) {
            *each = link->next;
            break;
        }
    }
    link->follower = NULL;
    pthread_mutex_unlock(&followers_lock);
    while (link->handler_count > 0)
        link->Deregister_event_handler(link->handlers[--link->handler_count], NULL, NULL);
}

static void disconnect(struct pmix_link *link) {
    stop_following(link);
    link->Finalize(NULL, 0);
    free(link);
}

void pmix_unlink(struct resil_group *group) {
    if (group->pmix)
        disconnect(group->pmix);
    group->pmix = NULL;
}

static void report(const struct pmx_proc *dead) {
    pthread_mutex_lock(&followers_lock);
    for (const struct pmix_link *link = followers; link; link = link->next)
        if (dead->rank < PMX_RANK_LIMIT &&
            strncmp(dead->nspace, link->self.nspace, sizeof dead->nspace) == 0)
            resil_group_report_death(link->follower, link->first_id + dead->rank);
    pthread_mutex_unlock(&followers_lock);
}

static void on_death(size_t id, int status, const struct pmx_proc *source, struct pmx_info *info,
                     size_t info_count, struct pmx_info *results, size_t result_count,
                     pmx_pass_on *pass_on, void *event_data) {
    (void)id, (void)status, (void)source, (void)results, (void)result_count;
    for (size_t i = 0; i < info_count; i++)
        if (strcmp(info[i].key, PMX_EVENT_AFFECTED_PROC) == 0 && info[i].value.type == PMX_PROC &&
            info[i].value.proc)
            report(info[i].value.proc);
    if (pass_on)
        pass_on(PMX_EVENT_NO_ACTION_TAKEN, NULL, 0, NULL, NULL, event_data);
}

bool resil_group_follow_pmix(struct resil_group *group, uint64_t first_id, char *error,
                             size_t error_size) {
    struct complaint complaint = {error, error_size};
    if (!group->pmix && !(group->pmix = connect_to_pmix(complaint)))
        return false;
    struct pmix_link *link = group->pmix;
    stop_following(link);
    pthread_mutex_lock(&followers_lock);
    link->follower = group;
    link->first_id = first_id;
    link->next = followers;
    followers = link;
    pthread_mutex_unlock(&followers_lock);

    // Open MPI's handler ends the chain. Handlers of one code run before those of several, as its
    // is.
    for (int i = 0; i < DEATH_KINDS; i++) {
        int code = DEATHS[i];
        struct pmx_info first = {PMX_EVENT_HDLR_PREPEND, .value = {PMX_BOOL, .flag = true}};
        int id = link->Register_event_handler(&code, 1, &first, 1, on_death, NULL, NULL);
        if (id < 0) {
            stop_following(link);
            return complain(complaint, "PMIx refused a handler with %s; probes will find deaths",
                            link->Error_string(id));
        }
        link->handlers[link->handler_count++] = id;
    }
    return true;
}

// PMIx may answer after the caller has given up, so the last of the two frees it.
struct fence {
    struct pmx_info collect;
    sem_t done;
    int status;
    atomic_int holders;
};

static void release_fence(struct fence *fence) {
    if (--fence->holders > 0)
        return;
    sem_destroy(&fence->done);
    free(fence);
}

static void on_fence_done(int status, void *data) {
    struct fence *fence = data;
    fence->status = status == PMX_OPERATION_SUCCEEDED ? PMX_SUCCESS : status;
    sem_post(&fence->done);
    release_fence(fence);
}

static int await_fence(const struct pmix_link *link, double seconds) {
    struct fence *fence = malloc(sizeof *fence);
    if (!fence)
        return PMX_ERR_NOMEM;
    *fence = (struct fence){{PMX_COLLECT_DATA, .value = {PMX_BOOL, .flag = true}}, .holders = 2};
    sem_init(&fence->done, 0, 0);
    int status = link->Fence_nb(NULL, 0, &fence->collect, 1, on_fence_done, fence);
    if (status != PMX_SUCCESS)
        on_fence_done(status, fence);
    bool is_done = false;
    for (struct patience patience = {.left = seconds}; !is_done && patience_lasts(&patience);) {
        struct timespec until = as_timespec(patience.since + patience.slice);
        is_done = sem_clockwait(&fence->done, CLOCK_MONOTONIC, &until) == 0;
    }
    status = is_done ? fence->status : PMX_ERR_TIMEOUT;
    release_fence(fence);
    return status;
}

// What each rank puts. One that could not open puts zeros, so that the others need not wait.
struct offer {
    struct resil_group_card card;
    bool is_observer;
    unsigned char key[RESIL_GROUP_KEY_SIZE]; // only if rank 0 made it
};

struct exchange {
    struct pmix_link *link;
    char name[32];
    struct complaint complaint;
};

static bool publish(const struct exchange *exchange, struct offer *offer, double seconds) {
    const struct pmix_link *link = exchange->link;
    struct pmx_value value = {PMX_BYTE_OBJECT, .object = {offer, sizeof *offer}};
    int status = link->Put(PMX_SCOPE_GLOBAL, exchange->name, &value);
    if (status == PMX_SUCCESS && (status = link->Commit()) == PMX_SUCCESS)
        status = await_fence(link, seconds);
    errno = status == PMX_ERR_TIMEOUT ? ETIMEDOUT : EIO;
    return status == PMX_SUCCESS ||
           complain(exchange->complaint,
                    "the exchange of addresses through PMIx failed with %s; check that every "
                    "process of the job calls resil_group_from_pmix within %g s",
                    link->Error_string(status), seconds);
}

static bool get(const struct pmix_link *link, uint32_t rank, const char *name, enum pmx_type type,
                void *result, size_t size) {
    struct pmx_proc owner = link->self;
    owner.rank = rank;
    struct pmx_info limit = {PMX_TIMEOUT, .value = {PMX_INT, .integer = 5}};
    struct pmx_value *value = NULL;
    if (link->Get(&owner, name, &limit, 1, &value) != PMX_SUCCESS || !value)
        return false;
    bool is_object = value->type == PMX_BYTE_OBJECT;
    bool fits = value->type == type && (!is_object || value->object.size == size);
    if (fits)
        memcpy(result, is_object ? value->object.bytes : &value->uint32, size);
    if (is_object)
        free(value->object.bytes);
    free(value);
    return fits;
}

static bool gather_and_start(const struct exchange *exchange, struct resil_group *group,
                             bool needs_key) {
    struct complaint complaint = exchange->complaint;
    uint32_t size;
    errno = EIO;
    if (!get(exchange->link, PMX_RANK_WILDCARD, PMX_JOB_SIZE, PMX_UINT32, &size, sizeof size))
        return complain(complaint, "PMIx does not give the job's size; use a group file");
    struct resil_group_card *cards = calloc(size, sizeof *cards);
    if (!cards)
        return complain_of_memory(complaint);
    size_t count = 0;
    bool is_good = true;
    for (uint32_t rank = 0; is_good && rank < size; rank++) {
        struct offer offer;
        if (!get(exchange->link, rank, exchange->name, PMX_BYTE_OBJECT, &offer, sizeof offer))
            is_good = complain(complaint, "PMIx has no address of rank %u; use a group file", rank);
        else if (offer.card.udp_port == 0)
            is_good = complain(complaint, "rank %u could not open the group; see its error", rank);
        else if (!offer.is_observer)
            cards[count++] = offer.card;
        if (is_good && rank == 0 && needs_key)
            seal_derive(&group->keys, offer.key);
        explicit_bzero(offer.key, sizeof offer.key);
    }
    is_good = is_good &&
              (resil_group_start(group, cards, count) || complain(complaint, "%s", group->error));
    free(cards);
    return is_good;
}

struct resil_group *resil_group_from_pmix(const struct resil_group_options *options, double seconds,
                                          char *error, size_t error_size) {
    static atomic_uint groups_made;
    struct exchange exchange = {.complaint = {error, error_size}};
    if (!(exchange.link = connect_to_pmix(exchange.complaint)))
        return NULL;
    snprintf(exchange.name, sizeof exchange.name, "resil.group.%u", groups_made++);

    struct offer offer;
    memset(&offer, 0, sizeof offer);
    struct resil_group_options own = *options;
    own.id = exchange.link->self.rank;
    if (!own.key && (own.id != 0 || resil_group_make_key(offer.key)))
        own.key = offer.key;
    struct resil_group *group = resil_group_open(&own, error, error_size);
    if (group) {
        offer.card = group->card;
        offer.is_observer = own.is_observer;
        group->pmix = exchange.link;
    } else {
        exchange.complaint.text = NULL;
    }
    bool is_published = publish(&exchange, &offer, seconds);
    explicit_bzero(offer.key, sizeof offer.key);
    if (group && is_published && gather_and_start(&exchange, group, !options->key))
        return group;
    int cause = errno;
    if (group)
        resil_group_close(group);
    else
        disconnect(exchange.link);
    errno = cause;
    return NULL;
}
