// Puts the system's answers to the program through the set-up log.
#ifndef RESIL_LIBC_ANSWERS_H
#define RESIL_LIBC_ANSWERS_H

#include <stdbool.h>
#include <stddef.h>

// Whether a call from `caller` belongs in the log. Null stands for the program.
bool answer_is_logged(const void *caller);
// In a replay, fills `answer` with the logged one and returns true.
bool answer_replay(const char *call, void *answer, size_t size);
void answer_record(const char *call, const void *answer, size_t size);

// The same for local recovery, which needs the answers in loops too.
void answer_pass_as_choice(const void *caller, const char *call, void *answer, size_t size);

// Records the live answer, or overwrites it with the logged one.
static inline void answer_pass(const void *caller, const char *call, void *answer, size_t size) {
    answer_pass_as_choice(caller, call, answer, size);
    if (answer_is_logged(caller) && !answer_replay(call, answer, size))
        answer_record(call, answer, size);
}

#endif
