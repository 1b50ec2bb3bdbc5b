#include "replay/answers.h"

#include "base/map.h"
#include "job/callers.h"
#include "store/journal.h"

#include <string.h>

void (*answer_pass_as_choice)(const void *caller, const char *call, void *answer, size_t size);

bool answer_is_logged(const void *caller) {
    return journal_mode != JOURNAL_OFF && context.main_thread &&
           (!caller || called_by_program(caller)) && !context_in_openmp();
}

bool answer_replay(const char *call, void *answer, size_t size) {
    struct reader logged;
    if (!journal_has_answers() || !journal_read_answer(hash_mix(hash_text(call), size), &logged))
        return false;
    memcpy(answer, reader_take(&logged, size), size);
    return true;
}

void answer_record(const char *call, const void *answer, size_t size) {
    if (journal_takes_more())
        journal_write_answer(hash_mix(hash_text(call), size), (struct reader){answer, size},
                             (struct reader){0});
}

bool answer_foresee_success(uint64_t key, struct reader *rest) {
    return journal_peek_answer(key, rest) && READER_TAKE(rest, struct file_answer)->result >= 0;
}
