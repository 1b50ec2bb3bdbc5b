// What each thread holds for the program: errno and the floating-point environment.
#ifndef RESIL_PROCESS_THREAD_STATE_H
#define RESIL_PROCESS_THREAD_STATE_H

// Around the runtime's work at a head, which must neither change these nor meet the program's
// traps. `number` is the thread's in the team that runs the loop, or 0.
int thread_state_put_aside(int number);
void thread_state_take_back(const int *number);

// Does both for the rest of the block.
#define PUT_THREAD_STATE_ASIDE(number)                                                             \
    const int thread_number __attribute__((cleanup(thread_state_take_back), unused)) =             \
        thread_state_put_aside(number)

#endif
