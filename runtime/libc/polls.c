#include "libc/polls.h"

#include "libc/file_calls.h"
#include "process/workers.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/select.h>

__attribute__((noreturn)) void __chk_fail(void);

struct poll_call {
    struct pollfd *entries;
    nfds_t count;
    int milliseconds;
    int *result;
};

static long await_poll(const struct wait *wait) {
    const struct poll_call *call = wait->details;
    return (*call->result = NEXT(poll)(call->entries, call->count, call->milliseconds)) <= 0;
}

RESIL_EXPORT int poll(struct pollfd *entries, nfds_t count, int milliseconds) {
    int result;
    workers_wait(
        &(struct wait){.kind = count ? WAIT_DESCRIPTOR : WAIT_PAUSE,
                       .call = await_poll,
                       .details = &(struct poll_call){entries, count, milliseconds, &result}});
    return result;
}
ALSO_NAMED(__poll, poll);

RESIL_EXPORT int __poll_chk(struct pollfd *entries, nfds_t count, int milliseconds, size_t room) {
    if (count > room / sizeof *entries)
        __chk_fail();
    return poll(entries, count, milliseconds);
}

struct select_call {
    int count;
    fd_set *readable, *writable, *exceptional;
    struct timeval *left;
    int *result;
};

static long await_select(const struct wait *wait) {
    const struct select_call *call = wait->details;
    return (*call->result = NEXT(select)(call->count, call->readable, call->writable,
                                         call->exceptional, call->left)) <= 0;
}

RESIL_EXPORT int select(int count, fd_set *readable, fd_set *writable, fd_set *exceptional,
                        struct timeval *left) {
    int result;
    struct select_call call = {count, readable, writable, exceptional, left, &result};
    workers_wait(&(struct wait){
        .kind = count ? WAIT_DESCRIPTOR : WAIT_PAUSE, .call = await_select, .details = &call});
    return result;
}
ALSO_NAMED(__select, select);

static bool may_block_on_pipe(int fd, size_t size) {
    const struct opening *opening = context.is_worker && size ? descriptors_find(fd) : NULL;
    return opening && opening->pipe && !context.runtime_depth && !(fcntl(fd, F_GETFL) & O_NONBLOCK);
}

// Of the threads that one write wakes, only the first may find something to read.
ssize_t polls_read(int fd, void *bytes, size_t size) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!may_block_on_pipe(fd, size))
        return program_read(fd, bytes, size, AT_POSITION);
    for (struct pollfd entry = {fd, POLLIN, 0};;) {
        poll(&entry, 1, -1);
        pthread_mutex_lock(&lock);
        int state;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
        bool is_ready = NEXT(poll)(&entry, 1, 0) > 0;
        ssize_t done = is_ready ? program_read(fd, bytes, size, AT_POSITION) : 0;
        pthread_setcancelstate(state, NULL);
        pthread_mutex_unlock(&lock);
        if (is_ready)
            return done;
    }
}
