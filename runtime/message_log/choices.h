// What could have come out otherwise since the checkpoint: matches of wildcards, outcomes of tests
// and probes, and the system's answers. The partner keeps a copy, from which a replay chooses
// alike.
#ifndef RESIL_MESSAGE_LOG_CHOICES_H
#define RESIL_MESSAGE_LOG_CHOICES_H

#include "base/buffer.h"
#include "base/report.h"
#include "mpi/hooks.h"

void choices_begin(uint64_t epoch);
// Wildcard receives are numbered from 1, as they are posted.
void choices_note_match(uint32_t wildcard, int source);
// `signature` is whatever must be equal in the replayed call.
void choices_note_outcome(uint64_t signature, struct outcome outcome);
void choices_note_answer(const char *call, const void *answer, size_t size);
// A result is no choice, so no one depends on it, and it is sent only now and then.
void choices_note_result(uint64_t key, const void *bytes, size_t size);
// Tells a replacement not to try.
void choices_note_end(const char *why);

// Sends the partner what is new, and which files have been used. It must come before every message.
void choices_send(void);
size_t choices_size(void);
struct reader choices_own(void);

// Prepares a replay, and takes on the files that were used. Sets `problem` if there can be none.
void choices_load(struct reader sent_to_partner, uint64_t epoch, struct problem *problem);

// Negative if it is not known.
int choices_match_of(uint32_t wildcard);

enum recall { RECALLED, NOT_KNOWN, OTHER_CALL };

enum recall choices_recall_outcome(uint64_t signature, struct outcome *outcome);
// Once a call is not the recorded one, the system answers all the rest.
void choices_recall_answer(const char *call, void *answer, size_t size);

// The results that have yet to be recalled. The other two return false past the last.
struct reader choices_results(void);
bool choices_take_result(struct reader *results, uint64_t *key, struct reader *bytes);
bool choices_recall_result(uint64_t *key, struct reader *bytes);

#endif
