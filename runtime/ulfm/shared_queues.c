#include "ulfm/shared_queues.h"

#include "base/context.h"
#include "files/copy.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdatomic.h>

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// A fragment is named by the number of its segment, in the upper half, and its offset there. It
// begins with the name of the next.
enum { NO_FRAGMENT = -2 };

// Each segment begins with 128 bytes for its owner's queue, of which Open MPI uses these.
struct queue {
    _Atomic int64_t head, tail;
    _Atomic int32_t boxes_left;
};

struct segment_start {
    struct queue queue;
    _Alignas(64) _Atomic int64_t stack; // 0 if it is empty
    _Atomic bool has_stack;
};

struct segment {
    char *start;
    char *alias; // which stays when MPI_Finalize unmaps the first
};

static struct buffer segments; // by number
static struct segment_start *own;

static struct segment *segment_at(size_t number) {
    return BUFFER_AT(&segments, struct segment, number);
}

static _Atomic int64_t *link_of(int64_t fragment) {
    return (_Atomic int64_t *)(segment_at((size_t)(fragment >> 32))->alias + (uint32_t)fragment);
}

static int take_from_stack(void) {
    if (!own->stack)
        return 0;
    int64_t last = atomic_exchange(&own->stack, 0), first = NO_FRAGMENT;
    for (int64_t fragment = last; fragment;) {
        int64_t older = atomic_exchange(link_of(fragment), first);
        first = fragment;
        fragment = older;
    }
    int64_t before = atomic_exchange(&own->queue.tail, last);
    *(before == NO_FRAGMENT ? &own->queue.head : link_of(before)) = first;
    return 1;
}

// An endpoint has the start of its peer's segment, and right after that a pointer to the queue
// there.
static void **find_queue_pointer(void **endpoint) {
    enum { WORDS_SEARCHED = 32 };
    static int index;
    for (int i = 1; !index && i < WORDS_SEARCHED; i++)
        BUFFER_EACH(&segments, const struct segment, segment)
            if (segment->start && endpoint[i - 1] == segment->start &&
                endpoint[i] == segment->start)
                index = i;
    return index ? endpoint + index : NULL;
}

// While Open MPI sends, it appends to a private queue in the place of the peer's.
struct diversion {
    void **pointer, *outer;
    struct queue queue;
    int32_t boxes_left;
};

static void divert(struct diversion *diversion, void *endpoint) {
    diversion->pointer = own ? find_queue_pointer(endpoint) : NULL;
    const struct segment_start *peer = diversion->pointer ? diversion->pointer[-1] : NULL;
    if (!peer || !peer->has_stack) {
        diversion->pointer = NULL;
        return;
    }
    diversion->boxes_left = peer->queue.boxes_left;
    atomic_init(&diversion->queue.head, NO_FRAGMENT);
    atomic_init(&diversion->queue.tail, NO_FRAGMENT);
    atomic_init(&diversion->queue.boxes_left, diversion->boxes_left);
    diversion->outer = *diversion->pointer;
    *diversion->pointer = &diversion->queue;
}

// One call appends one fragment at most.
static void deliver(struct diversion *diversion) {
    if (!diversion->pointer)
        return;
    *diversion->pointer = diversion->outer;
    struct segment_start *peer = diversion->pointer[-1];
    int64_t fragment = diversion->queue.head;
    if (fragment == NO_FRAGMENT)
        return;
    if (diversion->queue.boxes_left != diversion->boxes_left)
        peer->queue.boxes_left--;
    int64_t top = peer->stack;
    do
        atomic_store_explicit(link_of(fragment), top, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(&peer->stack, &top, fragment));
}

// IN_RUNTIME keeps other threads from taking a turn meanwhile.
#define DIVERTING(endpoint)                                                                        \
    IN_RUNTIME;                                                                                    \
    struct diversion diversion __attribute__((cleanup(deliver)));                                  \
    divert(&diversion, endpoint)

// NOLINTBEGIN(readability-function-size): Open MPI's signatures
RESIL_EXPORT int mca_btl_sm_send(void *transport, void *endpoint, void *descriptor, uint8_t tag) {
    DIVERTING(endpoint);
    return NEXT(mca_btl_sm_send)(transport, endpoint, descriptor, tag);
}

RESIL_EXPORT int mca_btl_sm_sendi(void *transport, void *endpoint, void *convertor, void *header,
                                  size_t header_size, size_t size, uint8_t order, uint32_t flags,
                                  uint8_t tag, void *descriptor) {
    DIVERTING(endpoint);
    return NEXT(mca_btl_sm_sendi)(transport, endpoint, convertor, header, header_size, size, order,
                                  flags, tag, descriptor);
}
// NOLINTEND(readability-function-size)

// This gives a fragment back to its sender, through that one's queue.
RESIL_EXPORT void mca_btl_sm_poll_handle_frag(void *fragment, void *endpoint) {
    DIVERTING(endpoint);
    NEXT(mca_btl_sm_poll_handle_frag)(fragment, endpoint);
}

// A segment's file is named sm_segment.HOST.USER.JOB.NUMBER.
static void note_segment(const char *mapping) {
    char *end;
    char *start = (char *)strtoull(mapping, &end, 16);
    size_t size = strtoull(end + 1, NULL, 16) - (uintptr_t)start;
    size_t number = strtoul(strrchr(mapping, '.') + 1, NULL, 10);
    while (BUFFER_COUNT(&segments, struct segment) <= number)
        BUFFER_PUSH(&segments, struct segment, NULL, NULL);
    *segment_at(number) = (struct segment){start, mremap(start, 0, size, MREMAP_MAYMOVE)};
}

static bool find_segments(void) {
    struct buffer maps = {0};
    copy_whole_file("/proc/self/maps", &maps);
    for (char *rest = maps.data, *line; (line = strsep(&rest, "\n"));)
        if (strstr(line, "/sm_segment."))
            note_segment(line);
    buffer_release(&maps);
    BUFFER_EACH(&segments, const struct segment, segment)
        if (!segment->start || segment->alias == MAP_FAILED)
            return false;
    return true;
}

// Files are numbered among all jobs of the launcher on this node, and fragments within this job.
void shared_queues_protect(void) {
    const char *in_job = getenv("OMPI_COMM_WORLD_LOCAL_RANK"),
               *on_node = getenv("OMPI_COMM_WORLD_NODE_RANK"),
               *count = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    int (*call_in_progress)(int (*)(void)) = dlsym(RTLD_DEFAULT, "opal_progress_register");
    if (!call_in_progress || !in_job || !on_node || !count || strcmp(in_job, on_node) != 0 ||
        !find_segments() || BUFFER_COUNT(&segments, struct segment) != strtoul(count, NULL, 10))
        return;
    own = (struct segment_start *)segment_at(strtoul(in_job, NULL, 10))->alias;
    call_in_progress(take_from_stack);
    own->has_stack = true;
}
