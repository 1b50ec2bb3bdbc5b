// The dispositions that the program has set, and the main thread's mask, alternate stack and
// pending signals. What Resil, MPI or the launcher has set is each process's own.
#include "job/callers.h"
#include "process/pointer.h"
#include "process/process.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

// A set has bit n - 1 for signal n.
struct saved_signals {
    uint64_t blocked, unblocked; // since main began
    struct location stack;
    uint64_t stack_size;
    int32_t stack_flags, has_stack;
    uint64_t actions;
};

struct saved_action {
    struct location handler;
    uint64_t mask;
    int32_t number, flags;
};

struct saved_pending {
    struct location value;
    siginfo_t details; // with 0 for the sender, if that is this process
};

// With what the program's setting has replaced.
static struct {
    bool is_set;
    struct sigaction replaced;
} actions[NSIG];

static struct {
    bool is_set;
    stack_t replaced;
} stack;

static uint64_t first_mask;

static bool is_of_system(const void *address) {
    const struct module *module = module_among_known(address);
    return module && module->class == MODULE_SYSTEM;
}

// Resil and MPI may put their own handlers in the place of the program's.
static bool has_action_of_program(int number, struct sigaction *now) {
    return NEXT(sigaction)(number, NULL, now) == 0 && actions[number].is_set &&
           !is_of_system(now->sa_handler);
}

static void note_action(int number) {
    struct sigaction now = {0};
    if (number <= 0 || number >= NSIG || number == SIGKILL || number == SIGSTOP)
        return;
    if (!has_action_of_program(number, &now))
        actions[number].replaced = now;
    actions[number].is_set = true;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make a definition
#define SETS_ACTION(type, name, changes, parameters, arguments)                                    \
    RESIL_EXPORT type name parameters;                                                             \
    type name parameters {                                                                         \
        if ((changes) && called_by_program(CALLER))                                                \
            note_action(number);                                                                   \
        return NEXT(name) arguments;                                                               \
    }
#define LIKE_SIGNAL(name)                                                                          \
    SETS_ACTION(sighandler_t, name, true, (int number, sighandler_t handler), (number, handler))
#define LIKE_SIGACTION(name)                                                                       \
    SETS_ACTION(int, name, action,                                                                 \
                (int number, const struct sigaction *action, struct sigaction *before),            \
                (number, action, before))
// NOLINTEND(bugprone-macro-parentheses)

LIKE_SIGACTION(sigaction)
LIKE_SIGACTION(__sigaction)
LIKE_SIGNAL(signal)
LIKE_SIGNAL(bsd_signal)
LIKE_SIGNAL(ssignal)
LIKE_SIGNAL(sysv_signal)
LIKE_SIGNAL(__sysv_signal)
LIKE_SIGNAL(sigset)
SETS_ACTION(int, sigignore, true, (int number), (number))
SETS_ACTION(int, siginterrupt, true, (int number, int interrupts), (number, interrupts))

static bool has_stack_of_program(stack_t *now) {
    return NEXT(sigaltstack)(NULL, now) == 0 && stack.is_set && !is_of_system(now->ss_sp);
}

static void note_stack(void) {
    stack_t now;
    if (!has_stack_of_program(&now))
        stack.replaced = now;
    stack.is_set = true;
}

RESIL_EXPORT int sigaltstack(const stack_t *wanted, stack_t *before) {
    if (wanted && context.main_thread && called_by_program(CALLER))
        note_stack();
    return NEXT(sigaltstack)(wanted, before);
}

static uint64_t bits_of(const sigset_t *set) {
    uint64_t bits = 0;
    for (int number = 1; number < NSIG; number++)
        bits |= (uint64_t)(sigismember(set, number) == 1) << (number - 1);
    return bits;
}

static sigset_t set_of(uint64_t bits) {
    sigset_t set;
    sigemptyset(&set);
    for (int number = 1; number < NSIG; number++)
        if (bits >> (number - 1) & 1)
            sigaddset(&set, number);
    return set;
}

static uint64_t current_mask(void) {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    return bits_of(&mask);
}

// Only taking a signal shows its details, and how often it is queued.
static struct buffer take_pending(uint64_t among) {
    struct buffer taken = {0};
    sigset_t set = set_of(among);
    for (siginfo_t details; among;)
        if (sigtimedwait(&set, &details, &(struct timespec){0}) > 0)
            buffer_append(&taken, &details, sizeof details);
        else if (errno != EINTR)
            break;
    return taken;
}

static void make_pending(const siginfo_t *details) {
    syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), details->si_signo, details);
}

static bool has_sender(const siginfo_t *details) {
    return details->si_code == SI_USER || details->si_code == SI_QUEUE ||
           details->si_code == SI_TKILL;
}

static bool has_value(const siginfo_t *details) {
    return details->si_code == SI_QUEUE || details->si_code == SI_TIMER;
}

static void save_pending(struct buffer *image, const struct landmarks *landmarks, uint64_t among) {
    struct buffer taken = take_pending(among);
    BUFFER_EACH(&taken, siginfo_t, details) {
        make_pending(details);
        if (has_sender(details) && details->si_pid == getpid())
            details->si_pid = 0;
        BUFFER_PUSH(image, struct saved_pending,
                    pointer_save(landmarks, has_value(details) ? details->si_ptr : NULL), *details);
    }
    buffer_release(&taken);
}

static void save(struct buffer *image, const struct landmarks *landmarks) {
    static bool has_first_mask; // the first image is that of main's start
    uint64_t mask = current_mask();
    if (!has_first_mask)
        first_mask = mask;
    has_first_mask = true;
    struct saved_signals saved = {.blocked = mask & ~first_mask, .unblocked = first_mask & ~mask};
    stack_t own_stack;
    if ((saved.has_stack = has_stack_of_program(&own_stack))) {
        saved.stack = pointer_save(landmarks, own_stack.ss_sp);
        saved.stack_size = own_stack.ss_size;
        saved.stack_flags = own_stack.ss_flags;
    }
    size_t start = image->size;
    buffer_extend(image, sizeof saved);
    struct sigaction action;
    for (int number = 1; number < NSIG; number++)
        if (actions[number].is_set && has_action_of_program(number, &action)) {
            BUFFER_PUSH(image, struct saved_action, pointer_save(landmarks, action.sa_handler),
                        bits_of(&action.sa_mask), number, action.sa_flags);
            saved.actions++;
        }
    memcpy(image->data + start, &saved, sizeof saved);
    save_pending(image, landmarks, saved.blocked);
}

static uint64_t mask_before_restore;

// No handler may run while the memory is half restored. The signals of faults stay open.
static void prepare(struct reader saved, bool replaying) {
    (void)saved, (void)replaying;
    mask_before_restore = current_mask();
    sigset_t held;
    sigfillset(&held);
    const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&held, faults[i]);
    pthread_sigmask(SIG_BLOCK, &held, NULL);
}

static void restore_actions(struct reader *saved, uint64_t count,
                            const struct landmarks *landmarks) {
    bool is_saved[NSIG] = {false};
    struct sigaction action;
    while (count--) {
        const struct saved_action *from = READER_TAKE(saved, struct saved_action);
        note_action(from->number);
        NEXT(sigaction)(from->number, NULL, &action);
        action.sa_handler = pointer_restore(landmarks, from->handler, action.sa_handler);
        action.sa_mask = set_of(from->mask);
        action.sa_flags = from->flags;
        NEXT(sigaction)(from->number, &action, NULL);
        is_saved[from->number % NSIG] = true;
    }
    for (int number = 1; number < NSIG; number++) {
        if (actions[number].is_set && !is_saved[number] && has_action_of_program(number, &action))
            NEXT(sigaction)(number, &actions[number].replaced, NULL);
        actions[number].is_set = is_saved[number];
    }
}

static void restore_stack(const struct saved_signals *saved, const struct landmarks *landmarks) {
    stack_t now;
    if (!saved->has_stack && has_stack_of_program(&now))
        NEXT(sigaltstack)(&stack.replaced, NULL);
    if (saved->has_stack && !pointer_was_foreign(saved->stack)) {
        note_stack();
        now = (stack_t){pointer_restore(landmarks, saved->stack, NULL), saved->stack_flags,
                        saved->stack_size};
        NEXT(sigaltstack)(&now, NULL);
    }
    stack.is_set &= saved->has_stack;
}

// The program raises its own signals again, but no one repeats those from outside.
static void restore_pending(struct reader saved, const struct landmarks *landmarks) {
    struct buffer taken = take_pending(mask_before_restore & ~first_mask);
    uint64_t restored = 0;
    while (saved.left) {
        const struct saved_pending *from = READER_TAKE(&saved, struct saved_pending);
        siginfo_t details = from->details;
        if (has_sender(&details) && !details.si_pid)
            details.si_pid = getpid();
        if (has_value(&details))
            details.si_ptr = pointer_restore(landmarks, from->value, details.si_ptr);
        make_pending(&details);
        restored |= UINT64_C(1) << (details.si_signo - 1);
    }
    BUFFER_EACH(&taken, const siginfo_t, details)
        if (has_sender(details) && details->si_pid != getpid() &&
            !(restored >> (details->si_signo - 1) & 1))
            make_pending(details);
    buffer_release(&taken);
}

static void restore(struct reader saved, const struct landmarks *landmarks, bool replaying) {
    (void)replaying;
    const struct saved_signals *signals = READER_TAKE(&saved, struct saved_signals);
    restore_actions(&saved, signals->actions, landmarks);
    restore_stack(signals, landmarks);
    restore_pending(saved, landmarks);
    sigset_t mask = set_of((first_mask | signals->blocked) & ~signals->unblocked);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void each_location(struct reader saved, const struct location_visitor *visitor) {
    const struct saved_signals *signals = READER_TAKE(&saved, struct saved_signals);
    pointer_visit(visitor, &signals->stack);
    for (uint64_t i = 0; i < signals->actions; i++)
        pointer_visit(visitor, &READER_TAKE(&saved, struct saved_action)->handler);
    while (saved.left)
        pointer_visit(visitor, &READER_TAKE(&saved, struct saved_pending)->value);
}

const struct provider signals_provider = {.tag = "signals",
                                          .save = save,
                                          .prepare = prepare,
                                          .restore = restore,
                                          .each_location = each_location};
