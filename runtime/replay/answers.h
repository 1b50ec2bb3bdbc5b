// Puts the system's answers to the program through the set-up log.
#ifndef RESIL_REPLAY_ANSWERS_H
#define RESIL_REPLAY_ANSWERS_H

#include "base/buffer.h"

#include <stdbool.h>
#include <stddef.h>

// Whether a call from `caller` belongs in the log. Null stands for the program.
bool answer_is_logged(const void *caller);
// In a replay, fills `answer` with the logged one and returns true.
bool answer_replay(const char *call, void *answer, size_t size);
void answer_record(const char *call, const void *answer, size_t size);

// The same for local recovery, which needs the answers in loops too.
extern void (*answer_pass_as_choice)(const void *caller, const char *call, void *answer,
                                     size_t size);

// Records the live answer, or overwrites it with the logged one.
static inline void answer_pass(const void *caller, const char *call, void *answer, size_t size) {
    answer_pass_as_choice(caller, call, answer, size);
    if (answer_is_logged(caller) && !answer_replay(call, answer, size))
        answer_record(call, answer, size);
}

// The answer to a call on a file begins with this.
struct file_answer {
    int64_t result;
    int64_t error;
};

// In a reconfiguring set-up: whether the next old answer is a success, and what it holds.
bool answer_foresee_success(uint64_t key, struct reader *rest);

#endif
