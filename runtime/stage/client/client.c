#include "stage/client/client.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 30 };

static struct index *_Atomic mapped;
static atomic_bool has_looked, has_given_up;
static char copies[CACHE_PATH_SIZE];

// The lock lasts as long as the mapping, and keeps the cache from being removed under the process.
static struct index *map_index(const char *cache) {
    char path[CACHE_PATH_SIZE];
    stpcpy(stpcpy(path, cache), INDEX_NAME);
    long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    long address = syscall(SYS_flock, file, LOCK_SH | LOCK_NB) != 0
                       ? -1
                       : syscall(SYS_mmap, NULL, (long)INDEX_SIZE, PROT_READ, MAP_SHARED, file, 0L);
    syscall(SYS_close, file);
    return address == -1 ? NULL : (struct index *)address;
}

struct index *client_index(void) {
    if (has_looked)
        return mapped;
    const char *cache = getenv(CACHE_VARIABLE);
    if (cache && strlen(cache) + sizeof COPIES_NAME <= sizeof copies) {
        stpcpy(stpcpy(copies, cache), COPIES_NAME);
        mapped = map_index(cache);
    }
    has_looked = true;
    return mapped;
}

bool client_is_on(void) {
    struct index *index = client_index();
    return index && index->is_on && !has_given_up &&
           (__atomic_load_n(&index->life.__data.__lock, __ATOMIC_RELAXED) & FUTEX_TID_MASK);
}

// Anyone can take an abstract name that is free.
static bool connect_to_own(long connection, const struct sockaddr_un *server) {
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    syscall(SYS_setsockopt, connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    syscall(SYS_setsockopt, connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    struct ucred peer;
    return TEMP_FAILURE_RETRY(syscall(SYS_connect, connection, server, sizeof *server)) == 0 &&
           syscall(SYS_getsockopt, connection, SOL_SOCKET, SO_PEERCRED, &peer,
                   &(socklen_t){sizeof peer}) == 0 &&
           peer.uid == geteuid();
}

long client_ask(const struct sockaddr_un *server, uint32_t kind, const char *path, char *answer,
                size_t size) {
    struct request request = {.kind = kind};
    size_t length = (size_t)(stpcpy(request.path, path) + 1 - (char *)&request);
    long connection = syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), got = -1;
    if (connection < 0)
        return -1;
    // A profiler's signals would start the socket's own time limit anew for ever.
    double deadline = clock_now() + PATIENCE_SECONDS;
    if (connect_to_own(connection, server) &&
        syscall(SYS_sendto, connection, &request, length, MSG_NOSIGNAL, NULL, 0) > 0)
        do
            got = syscall(SYS_recvfrom, connection, answer, size, 0, NULL, NULL);
        while (got < 0 && errno == EINTR && clock_now() < deadline);
    syscall(SYS_close, connection);
    if (clock_now() >= deadline)
        has_given_up = true;
    return got > 0 ? got : -1;
}

static bool ask(uint32_t kind, const char *path) {
    return client_is_on() && client_ask(&mapped->server, kind, path, &(char){0}, 1) > 0;
}

bool client_may_read(void) {
    return client_is_on() &&
           (clock_now() < mapped->lease_end || (ask(ASK_FOR_LEASE, "") && client_is_on()));
}

const struct entry *client_fetch(enum subject subject, const char *path) {
    const struct entry *entry = index_find(mapped, subject, path);
    return entry || !ask(subject, path) ? entry : index_find(mapped, subject, path);
}

void client_await_leave_to_write(const char *path) {
    static atomic_bool has_waited;
    if (index_allows_write(mapped, path))
        return;
    if ((ask(ASK_TO_WRITE, path) && client_is_on()) || has_waited)
        return;
    double now = clock_now(), since = mapped->off_since;
    double left = (since > 0 ? since : now) + OFF_SPREAD_SECONDS - now;
    struct timespec nap = {(time_t)left, (long)((left - (double)(time_t)left) * 1e9)};
    if (left > 0)
        TEMP_FAILURE_RETRY(syscall(SYS_nanosleep, &nap, &nap));
    has_waited = true;
}

void client_name_copy(const char *path, char copy[COPY_PATH_SIZE]) {
    stpcpy(stpcpy(copy, copies), path);
}

const char *client_original_of(const char *path) {
    client_index();
    size_t length = strlen(copies);
    return length && strncmp(path, copies, length) == 0 && path[length] == '/' ? path + length
                                                                               : path;
}
