#include "files/supervisor.h"

#include "files/inputs.h"
#include "files/recipes.h"
#include "files/remote.h"
#include "files/touches.h"
#include "files/undo.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#ifndef SYS_fchmodat2
#define SYS_fchmodat2 452
#endif

#if defined(__x86_64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#elif defined(__powerpc64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_PPC64LE
#endif

enum action {
    OPEN,     // flags; none for creat
    OPEN_HOW, // a pointer to the flags
    WRITE,    // offset, size
    COPY,     // a pointer to the offset, size
    MAP,      // offset, size
    CUT,      // from where all may change
    CREATE,
    REMOVE,
    RENAME, // the other directory, the other path, flags
    SET_STATUS,
    SET_ATTRIBUTE, // its name
    LOOK,
    LIST,
    EXECUTE, // arguments, environment
    DENY,
};

enum { NONE = -1, POLL_MILLISECONDS = 20 };

static const struct trap {
    int number;
    enum action action;
    int8_t fd, path, more[3];
} traps[] = {
#define TRAP(name, what, fd_at, path_at, ...)                                                      \
    {.number = SYS_##name,                                                                         \
     .action = (what),                                                                             \
     .fd = (fd_at),                                                                                \
     .path = (path_at),                                                                            \
     __VA_OPT__(.more = {__VA_ARGS__})},
#include "files/traps.def"
};

enum { TRAPS = sizeof traps / sizeof *traps };

static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
static bool is_held;

#define LOAD(member)                                                                               \
    (struct sock_filter) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define JUMP(test, value, yes, no)                                                                 \
    (struct sock_filter) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, yes, no)
#define RETURN(verdict) (struct sock_filter) BPF_STMT(BPF_RET | BPF_K, verdict)

int supervisor_confine(void) {
    struct sock_filter rules[TRAPS + 9], *next = rules;
    *next++ = LOAD(arch);
    *next++ = JUMP(BPF_JEQ, OWN_ARCHITECTURE, 1, 0);
    *next++ = RETURN(SECCOMP_RET_ERRNO | ENOSYS);
    *next++ = LOAD(nr);
    // Most mappings are private ones of libraries.
    *next++ = JUMP(BPF_JEQ, SYS_mmap, 0, 2);
    *next++ = LOAD(args[3]);
    *next++ = JUMP(BPF_JSET, MAP_SHARED, TRAPS + 1, TRAPS);
    for (int i = 0; i < TRAPS; i++)
        *next++ = JUMP(BPF_JEQ, (uint32_t)traps[i].number, (uint8_t)(TRAPS - i), 0);
    *next++ = RETURN(SECCOMP_RET_ALLOW);
    *next++ = RETURN(SECCOMP_RET_USER_NOTIF);
    struct sock_fprog filter = {(unsigned short)(next - rules), rules};
    // Without SPEC_ALLOW, some kernels slow the child down against side channels.
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0
               ? -1
               : (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                              SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                              &filter);
}

struct call {
    struct child *child;
    const struct trap *trap;
    pid_t pid;
    const __u64 *arguments;
    struct seccomp_notif_resp *response;
};

static uint64_t more(const struct call *call, int which, uint64_t otherwise) {
    return call->trap->more[which] == NONE ? otherwise : call->arguments[call->trap->more[which]];
}

static int descriptor_at(const struct call *call, int place) {
    return place == NONE ? AT_FDCWD : (int)call->arguments[place];
}

// With no path, it is the name of the descriptor's file. Null if there is none.
static char *path_at(const struct call *call, int fd_place, int path_place) {
    struct buffer given = {0};
    int fd = descriptor_at(call, fd_place);
    bool has_path = path_place != NONE && call->arguments[path_place];
    char *path = NULL;
    if (has_path && !remote_read_text(call->pid, call->arguments[path_place], &given))
        given.size = 0;
    if (given.size > 1)
        path = remote_path(call->pid, fd, given.data);
    else if (call->trap->action != LOOK && (!has_path || given.size))
        path = files_name_behind(remote_link_to(call->pid, fd).text);
    buffer_release(&given);
    return path;
}

// A child that has been started again has printed its first bytes before.
static void note_printing(const struct call *call, uint64_t size) {
    struct child *child = call->child;
    if (size == UINT64_MAX)
        return;
    if (child->bytes_to_drop) {
        size = size < child->bytes_to_drop ? size : child->bytes_to_drop;
        child->bytes_to_drop -= size;
        call->response->flags = 0;
        call->response->val = (__s64)size;
    }
    child->bytes_printed += size;
}

static void note_write(const struct call *call) {
    int fd = descriptor_at(call, call->trap->fd);
    struct descriptor_link link = remote_link_to(call->pid, fd);
    uint64_t offset = more(call, 0, UINT64_MAX), size = more(call, 1, UINT64_MAX);
    struct stat file;
    if (stat(link.text, &file) != 0)
        return;
    if (remote_standard_origin(&file, STDOUT_FILENO) > STDIN_FILENO) {
        note_printing(call, call->trap->number == SYS_write ? size : UINT64_MAX);
        return;
    }
    char *name = S_ISREG(file.st_mode) ? files_name_behind(link.text) : NULL;
    if (!name)
        return;
    struct remote_position position = remote_position_of(call->pid, fd);
    enum action action = call->trap->action;
    if (action == COPY && (!offset || !remote_read(call->pid, offset, &offset, sizeof offset)))
        offset = UINT64_MAX;
    offset = offset == UINT64_MAX ? (uint64_t)position.offset : offset;
    bool appends =
        (action != MAP && (position.flags & O_APPEND)) || offset >= (uint64_t)file.st_size;
    if ((position.flags & O_ACCMODE) != O_RDONLY)
        undo_note_bytes(name, offset, appends ? 0 : size);
    free(name);
}

static void note_rename(const struct call *call, const char *from) {
    char *to = path_at(call, call->trap->more[0], call->trap->more[1]);
    if (to && (more(call, 2, 0) & RENAME_EXCHANGE))
        undo_note_exchange(from, to);
    else if (to)
        undo_note_rename(from, to);
    free(to);
}

static void note_attribute(const struct call *call, const char *path) {
    struct buffer name = {0};
    if (remote_read_text(call->pid, more(call, 0, 0), &name))
        undo_note_attribute(path, true, name.data);
    buffer_release(&name);
}

static void note_open(const struct call *call, const char *path) {
    uint64_t flags = more(call, 0, O_WRONLY | O_CREAT | O_TRUNC);
    struct stat file;
    if ((call->trap->action == OPEN_HOW && !remote_read(call->pid, flags, &flags, sizeof flags)) ||
        (stat(path, &file) == 0 && remote_standard_origin(&file, 0) >= 0))
        return;
    touches_note(path, TOUCH_READ);
    undo_note_open(path, (int)flags);
    // Programs read much that belongs to them and not to the job.
    if (!(flags & (O_ACCMODE | O_PATH)) && files_is_below(path, files_home()))
        inputs_note_read(inputs_open(path), 0, NULL, UINT64_MAX, INPUT_REREAD_LIMIT);
}

static void note_path_call(const struct call *call, const char *path) {
    struct stat entry;
    switch (call->trap->action) {
    case OPEN:
    case OPEN_HOW:
        note_open(call, path);
        break;
    case CUT:
        undo_note_bytes(path, more(call, 0, 0), UINT64_MAX);
        break;
    case CREATE:
        undo_note_creation(path);
        break;
    case REMOVE:
        undo_note_removal(path);
        break;
    case RENAME:
        note_rename(call, path);
        break;
    case SET_STATUS:
        undo_note_status(path, true);
        if (lstat(path, &entry) == 0 && S_ISLNK(entry.st_mode))
            undo_note_status(path, false);
        break;
    case SET_ATTRIBUTE:
        note_attribute(call, path);
        break;
    case EXECUTE:
        if (call->pid == call->child->first_caller && access(path, X_OK) == 0)
            recipe_capture(call->child, call->pid, path, more(call, 0, 0), more(call, 1, 0));
        touches_note(path, TOUCH_READ);
        break;
    default:
        touches_note(path, call->trap->action == LIST ? TOUCH_LIST : TOUCH_READ);
    }
}

static bool would_change(const struct call *call, const char *path) {
    enum action action = call->trap->action;
    if (action == OPEN || action == OPEN_HOW)
        return (action == OPEN_HOW || (more(call, 0, O_CREAT) & (O_ACCMODE | O_CREAT | O_TRUNC))) &&
               !files_is_of_kernel(path);
    return action != LOOK && action != LIST && action != EXECUTE;
}

static void note_call(const struct call *call) {
    enum action action = call->trap->action;
    if (action == WRITE || action == COPY || action == MAP) {
        note_write(call);
        return;
    }
    char *path = path_at(call, call->trap->fd, call->trap->path);
    if (path && call->child->may_not_write && would_change(call, path))
        *call->response = (struct seccomp_notif_resp){.id = call->response->id, .error = -EROFS};
    else if (path)
        note_path_call(call, path);
    free(path);
}

// With no child, the call only passes.
static void answer_call(int listener, struct child *child) {
    struct seccomp_notif request = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0)
        return;
    struct seccomp_notif_resp response = {.id = request.id,
                                          .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    struct call call = {child, traps, (pid_t)request.pid, request.data.args, &response};
    while (call.trap->number != request.data.nr)
        call.trap++;
    if (child)
        pthread_rwlock_rdlock(&gate);
    if (call.trap->action == DENY || (child && child->is_ending)) {
        response = (struct seccomp_notif_resp){.id = request.id, .error = -ENOSYS};
        if (child && child->is_ending &&
            ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &request.id) == 0)
            kill(call.pid, SIGKILL);
    } else if (child) {
        child->first_caller = child->first_caller ? child->first_caller : call.pid;
        undo_keeper_select(child->changes);
        note_call(&call);
        child->changes_made = undo_postpone(child->changes_made);
    }
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
    if (child)
        pthread_rwlock_unlock(&gate);
}

static void supervise(void *argument) {
    struct child *child = argument;
    while (sem_wait(&child->has_listener) != 0)
        continue;
    struct pollfd listener = {.fd = child->listener, .events = POLLIN};
    while (listener.fd >= 0 && !(listener.revents & (POLLHUP | POLLERR | POLLNVAL))) {
        if (sem_trywait(&child->supervisor.stop) == 0)
            break;
        if (poll(&listener, 1, POLL_MILLISECONDS) > 0 && (listener.revents & POLLIN))
            answer_call(listener.fd, child);
    }
    undo_conclude_postponed(child->changes_made);
    child->changes_made = NULL;
    child->is_gone = listener.fd < 0 || (listener.revents & POLLHUP);
}

void supervisor_start(struct child *child) {
    child->is_gone = false;
    sem_init(&child->has_listener, 0, 0);
    thread_start(&child->supervisor, supervise, child);
}

void supervisor_give(struct child *child, int listener) {
    child->listener = listener;
    sem_post(&child->has_listener);
}

void supervisors_hold(void) {
    if (!is_held)
        pthread_rwlock_wrlock(&gate);
    is_held = true;
}

void supervisors_release(void) {
    if (is_held)
        pthread_rwlock_unlock(&gate);
    is_held = false;
}

// It must hold no end of the program's pipes, and be no child that the program could wait for.
__attribute__((noreturn)) static void let_calls_pass(struct pollfd *listeners, int count) {
    if (NEXT(_Fork)() != 0)
        _exit(0);
    int first = 0;
    for (int i = 0; i < count; i++)
        first = listeners[i].fd >= first ? listeners[i].fd + 1 : first;
    for (int fd = 0; fd < first; fd++) {
        bool is_listener = false;
        for (int i = 0; i < count; i++)
            is_listener |= listeners[i].fd == fd;
        if (!is_listener)
            NEXT(close)(fd);
    }
    NEXT(closefrom)(first);
    for (int left = count; left && poll(listeners, (nfds_t)count, -1) >= 0;)
        for (int i = 0; i < count; i++) {
            if (listeners[i].revents & POLLIN) {
                answer_call(listeners[i].fd, NULL);
            } else if (listeners[i].revents) {
                listeners[i].fd = -1;
                left--;
            }
        }
    _exit(0);
}

void supervisors_let_go(const struct buffer *listeners) {
    struct buffer polled = {0};
    BUFFER_EACH(listeners, const int, listener)
        BUFFER_PUSH(&polled, struct pollfd, .fd = *listener, .events = POLLIN);
    pid_t pid = polled.size ? NEXT(_Fork)() : -1;
    if (pid == 0)
        let_calls_pass(BUFFER_AT(&polled, struct pollfd, 0),
                       (int)BUFFER_COUNT(&polled, struct pollfd));
    if (pid > 0)
        waitpid(pid, NULL, 0);
    buffer_release(&polled);
}
