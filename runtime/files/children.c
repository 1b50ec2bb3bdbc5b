#include "files/children.h"

#include "files/descriptors.h"
#include "files/pipes.h"
#include "files/recipes.h"
#include "files/supervisor.h"
#include "files/undo.h"
#include "state/foreign.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

// The ranks wait 20 s for each other. A child with a pipe can run on, but most end at once.
static const double patience_seconds = 10, moment_seconds = 0.02, nap_seconds = 0.0002;

// Its name, its recipe and the notes of its changes follow, each after a length.
struct saved_child {
    struct child_outcome outcome;
    uint64_t bytes_printed;
};

pid_t children_own_shown_pid;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct child *children;
static bool is_following, is_holding_back;
static struct buffer to_start_again; // as in an image

static struct child *add_child(const char *command) {
    struct child *child = checked_calloc(1, sizeof *child);
    const char *word = command + strspn(command, " \t");
    size_t length = strcspn(word, " \t;&|<>");
    const char *slash = memrchr(word, '/', length);
    snprintf(child->name, sizeof child->name, "%.*s",
             (int)(slash ? word + length - slash - 1 : (long)length), slash ? slash + 1 : word);
    child->listener = -1;
    child->is_gone = child->is_starting = true;
    HOLDING(&lock);
    struct child **link = &children;
    while (*link)
        link = &(*link)->next;
    return *link = child;
}

static void stop_following(struct child *child) {
    thread_stop(&child->supervisor);
    if (child->listener >= 0)
        close(child->listener);
    child->listener = -1;
    child->is_gone = true;
    recipe_release(child);
}

static bool is_trusted(const struct child *child) {
    return foreign_is_trusted(child->name) || foreign_is_trusted("children");
}

static bool is_over(const struct child *child) {
    return child->is_gone && (child->outcome.has_ended || !child->pid);
}

// Frees those that have ended and that the program will not ask about.
static void sweep(void) {
    HOLDING(&lock);
    for (struct child **link = &children, *child; (child = *link);) {
        if (child->is_starting || !is_over(child)) {
            link = &child->next;
            continue;
        }
        stop_following(child);
        if (child->outcome.shown_pid) {
            link = &child->next;
            continue;
        }
        *link = child->next;
        free(child);
    }
}

__attribute__((noreturn)) static void refuse(const struct child *child, int error) {
    report_fatal(
        "cannot follow the files of the child process `%s`: %s; that needs seccomp and Linux 5.8. "
        "Run with --trust '%s' if no result depends on what it writes",
        child->name, strerror(error), child->name);
}

struct start {
    struct child *child;
    int (*start)(void *argument);
    void *argument;
    int error, refusal;
};

static void *start_confined(void *argument) {
    IN_RUNTIME;
    struct start *start = argument;
    int listener = supervisor_confine();
    start->refusal = listener < 0 ? errno : 0;
    supervisor_give(start->child, listener);
    if (listener < 0)
        return NULL;
    // If this rank died, a child that held its own listener would wait for ever in execve.
    NEXT(close_range)((unsigned)listener, (unsigned)listener, CLOSE_RANGE_UNSHARE);
    start->error = start->start(start->argument);
    return NULL;
}

// A filter cannot be taken off a thread, so each child gets a thread of its own to start it.
static int start_followed(struct child *child, int (*function)(void *), void *argument) {
    if (!is_following || is_trusted(child))
        return function(argument);
    struct start start = {child, function, argument, 0, 0};
    pthread_t thread;
    supervisor_start(child);
    int error = pthread_create(&thread, NULL, start_confined, &start);
    if (error) {
        supervisor_give(child, -1);
        return error;
    }
    // `system` must be the one to see its child end.
    sigset_t endings, before;
    sigemptyset(&endings);
    sigaddset(&endings, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &endings, &before);
    pthread_join(thread, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (start.refusal)
        refuse(child, start.refusal);
    return start.error;
}

static struct child *begin_child(const char *name) {
    sweep();
    pipes_note_child();
    struct child *child = add_child(name);
    child->may_not_write = is_holding_back;
    return child;
}

void children_hold_back(bool is_wanted) {
    is_holding_back = is_wanted;
}

static void note_start(struct child *child, pid_t pid) {
    HOLDING(&lock);
    child->pid = child->outcome.shown_pid = pid;
    child->is_starting = false;
    // It may have moved the position of a file that it has inherited.
    undo_generation++;
}

int children_start(const char *name, int (*start)(void *argument), void *argument,
                   const pid_t *pid) {
    IN_RUNTIME;
    struct child *child = begin_child(name);
    int error = start_followed(child, start, argument);
    note_start(child, pid && !error ? *pid : 0);
    return error;
}

union passed_descriptor {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

// The byte that goes with it is 0, or the errno of a failure.
static void send_listener(int socket) {
    int listener = supervisor_confine();
    unsigned char error = listener < 0 ? (unsigned char)errno : 0;
    union passed_descriptor passed = {.header = {.cmsg_len = CMSG_LEN(sizeof listener),
                                                 .cmsg_level = SOL_SOCKET,
                                                 .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&passed.header), &listener, sizeof listener);
    sendmsg(socket,
            &(struct msghdr){.msg_iov = &(struct iovec){&error, 1},
                             .msg_iovlen = 1,
                             .msg_control = &passed,
                             .msg_controllen = error ? 0 : sizeof passed},
            0);
    if (error)
        _exit(EXIT_FAILURE);
    close(listener);
}

static void receive_listener(struct child *child, int socket) {
    unsigned char error = 0;
    union passed_descriptor passed = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&error, 1},
                             .msg_iovlen = 1,
                             .msg_control = &passed,
                             .msg_controllen = sizeof passed};
    while (recvmsg(socket, &message, MSG_CMSG_CLOEXEC) < 0 && errno == EINTR)
        continue;
    int listener = -1;
    if (error)
        refuse(child, error);
    if (passed.header.cmsg_len)
        memcpy(&listener, CMSG_DATA(&passed.header), sizeof listener);
    supervisor_start(child);
    supervisor_give(child, descriptors_note_system(listener));
}

// The other children must find their listeners closed if this rank dies.
static void become_child(void) {
    for (const struct child *child = children; child; child = child->next)
        if (child->listener >= 0)
            close(child->listener);
    children = NULL;
    is_following = false;
    descriptors_disown();
}

pid_t children_fork(void) {
    int depth = context_enter(), sockets[2];
    struct child *child = begin_child("fork");
    bool is_followed = is_following && !is_trusted(child);
    if (is_followed && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        refuse(child, errno);
    pid_t pid = NEXT(fork)();
    int error = errno;
    if (is_followed)
        close(sockets[pid != 0]);
    if (pid == 0)
        become_child();
    if (is_followed && pid == 0)
        send_listener(sockets[1]);
    if (is_followed && pid > 0) {
        child->first_caller = pid;
        receive_listener(child, sockets[0]);
    }
    if (is_followed)
        close(sockets[pid == 0]);
    // Nothing that the child calls is the rank's.
    if (pid == 0)
        return 0;
    note_start(child, pid > 0 ? pid : 0);
    context_leave(&depth);
    errno = error;
    return pid;
}

static struct child *by_shown_pid(pid_t shown) {
    struct child *child = children;
    while (child && child->outcome.shown_pid != shown)
        child = child->next;
    return child;
}

pid_t children_real_pid(pid_t shown) {
    HOLDING(&lock);
    const struct child *child = shown > 0 ? by_shown_pid(shown) : NULL;
    if (child)
        return child->outcome.has_ended ? -1 : child->pid;
    return shown && shown == children_own_shown_pid ? getpid() : shown;
}

static bool take_outcome(idtype_t type, id_t id, siginfo_t *details, int options) {
    HOLDING(&lock);
    for (struct child *child = children; child && (options & WEXITED); child = child->next) {
        struct child_outcome *outcome = &child->outcome;
        if (!outcome->has_ended || !outcome->shown_pid ||
            (type == P_PID && (pid_t)id != outcome->shown_pid))
            continue;
        *details = (siginfo_t){.si_signo = SIGCHLD, .si_code = outcome->code};
        details->si_pid = outcome->shown_pid;
        details->si_uid = getuid();
        details->si_status = outcome->status;
        outcome->shown_pid = options & WNOWAIT ? outcome->shown_pid : 0;
        return true;
    }
    return false;
}

static void note_wait(siginfo_t *details, int options) {
    HOLDING(&lock);
    bool has_ended = details->si_code == CLD_EXITED || details->si_code == CLD_KILLED ||
                     details->si_code == CLD_DUMPED;
    for (struct child *child = children; child; child = child->next) {
        if (child->pid != details->si_pid || child->outcome.has_ended)
            continue;
        details->si_pid = child->outcome.shown_pid;
        if (has_ended && !(options & WNOWAIT))
            child->outcome = (struct child_outcome){.has_ended = true};
        break;
    }
    undo_generation++;
}

int children_wait(idtype_t type, id_t id, siginfo_t *details, int options, struct rusage *usage) {
    *details = (siginfo_t){0};
    *usage = (struct rusage){0};
    if (take_outcome(type, id, details, options))
        return 0;
    id_t real = type == P_PID ? (id_t)children_real_pid((pid_t)id) : id;
    int result = (int)NEXT(syscall)(SYS_waitid, type, real, details, options, usage);
    if (result == 0 && details->si_pid)
        note_wait(details, options);
    return result;
}

static void collect(struct child *child) {
    HOLDING(&lock);
    siginfo_t details = {0};
    if (!child->pid || child->outcome.has_ended)
        return;
    if (waitid(P_PID, (id_t)child->pid, &details, WEXITED | WNOHANG) != 0)
        child->outcome = (struct child_outcome){.has_ended = true};
    else if (details.si_pid)
        child->outcome = (struct child_outcome){child->outcome.shown_pid, true, details.si_code,
                                                details.si_status};
}

static bool await_end(struct child *child, double seconds) {
    double deadline = context_now() + seconds;
    for (collect(child); !is_over(child) && context_now() < deadline; collect(child))
        thread_sleep(nap_seconds);
    return is_over(child);
}

bool children_are_known(void) {
    return children;
}

bool children_are_running(void) {
    for (const struct child *child = children; child; child = child->next)
        if (!child->is_gone)
            return true;
    return false;
}

void children_end_all(void) {
    static const double seconds_to_die = 0.2;
    IN_RUNTIME;
    children_go_on();
    for (struct child *child = children; child; child = child->next) {
        bool is_followed = !child->is_gone;
        child->is_ending = true;
        if (is_followed && child->pid && !child->outcome.has_ended)
            kill(child->pid, SIGKILL);
        await_end(child, is_followed ? seconds_to_die : 0);
        stop_following(child);
        child->outcome = (struct child_outcome){.has_ended = true};
    }
    sweep();
    to_start_again.size = 0;
}

void children_follow(bool is_wanted) {
    IN_RUNTIME;
    is_following = is_wanted;
    struct buffer listeners = {0};
    children_go_on();
    for (struct child *child = children; child && !is_wanted; child = child->next) {
        thread_stop(&child->supervisor);
        if (!child->is_gone)
            BUFFER_PUSH(&listeners, int, child->listener);
    }
    supervisors_let_go(&listeners);
    buffer_release(&listeners);
    for (struct child *child = children; child && !is_wanted; child = child->next)
        stop_following(child);
}

static double patience_with(struct child *child) {
    bool may_run_on = !recipe_find_obstacle(child);
    bool *has_waited = may_run_on ? &child->has_been_given_time : &child->has_outlasted_patience;
    double seconds = *has_waited ? 0 : may_run_on ? moment_seconds : patience_seconds;
    *has_waited = true;
    return seconds;
}

// The child of a fork may be about to execute its program, and have a recipe then.
static void settle(struct child *child) {
    if (!child->has_run_program && !child->has_outlasted_patience)
        for (double end = context_now() + patience_seconds;
             !child->has_run_program && !await_end(child, moment_seconds);)
            if ((child->has_outlasted_patience = context_now() > end))
                return;
    await_end(child, patience_with(child));
    // Its descendants may be left.
    if (!is_over(child))
        await_end(child, patience_with(child));
}

void children_audit(struct problem *problem) {
    children_go_on();
    for (struct child *child = children; child; child = child->next) {
        collect(child);
        if (!child->is_gone && !is_trusted(child))
            settle(child);
    }
    if (children_are_running())
        supervisors_hold();
    for (struct child *child = children; child; child = child->next) {
        // It may end by itself at any time.
        if (child->is_gone && child->listener >= 0)
            await_end(child, patience_seconds);
        const char *obstacle = is_over(child) || child->listener < 0 || is_trusted(child)
                                   ? NULL
                                   : recipe_find_obstacle(child);
        if (obstacle)
            problem_set(problem,
                        "at the head of the loop the child process `%s` %s, and no other process "
                        "could take it over; wait for it in the iteration that starts it, or run "
                        "with --trust '%s' if no result depends on it",
                        child->name, obstacle, child->name);
    }
    sweep();
}

void children_go_on(void) {
    supervisors_release();
}

void children_save(struct buffer *image) {
    BUFFER_PUSH(image, int64_t, children_own_shown_pid);
    for (const struct child *child = children; child; child = child->next) {
        if (!child->outcome.shown_pid)
            continue;
        BUFFER_PUSH(image, struct saved_child, child->outcome,
                    child->bytes_printed + child->bytes_to_drop);
        buffer_append_sized(image, child->name, strlen(child->name) + 1);
        buffer_append_sized(image, child->recipe.data, child->recipe.size);
        if (child->changes)
            undo_keeper_save(child->changes, image);
        else
            buffer_append_sized(image, NULL, 0);
    }
}

static void start_again(struct child *child, const struct saved_child *entry,
                        struct reader recipe) {
    buffer_append(&child->recipe, recipe.at, recipe.left);
    child->bytes_to_drop = entry->bytes_printed;
    recipe_rejoin(child);
    int error = recipe_start(child, start_followed);
    if (error)
        report_fatal(
            "cannot start the child process `%s` again: %s; see that every host can run it",
            child->name, strerror(error));
    recipe_catch_up(child);
}

// One that was running and has no recipe is one that the user has vouched for.
static void restore_children(struct reader saved, bool starts) {
    while (saved.left) {
        const struct saved_child *entry = READER_TAKE(&saved, struct saved_child);
        struct child *child = add_child(reader_take_sized(&saved).at);
        struct reader recipe = reader_take_sized(&saved), notes = reader_take_sized(&saved);
        child->outcome = entry->outcome;
        child->is_starting = false;
        if (starts && recipe.left) {
            undo_keeper_take_back(notes);
            start_again(child, entry, recipe);
        } else if (!entry->outcome.has_ended) {
            child->outcome = (struct child_outcome){entry->outcome.shown_pid, true, CLD_EXITED, 0};
        }
    }
}

void children_restore(struct reader saved, bool replaying) {
    if (!saved.left)
        return;
    children_own_shown_pid = (pid_t)*READER_TAKE(&saved, int64_t);
    if (replaying)
        restore_children(saved, false);
    else
        buffer_append(&to_start_again, saved.at, saved.left);
}

void children_start_again(void) {
    restore_children(reader_of(&to_start_again), true);
    to_start_again.size = 0;
}
