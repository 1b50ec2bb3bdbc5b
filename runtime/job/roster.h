// This process's entry in the record, which `resil status` shows and by which `resil run` judges
// the job. Without `resil run` there is none.
#ifndef RESIL_JOB_ROSTER_H
#define RESIL_JOB_ROSTER_H

#include "options/record.h"

// `process` is the launcher's number.
void roster_start(int process);
int roster_process(void);
const char *roster_host(void);

// These are safe in any thread.
void roster_note_state(enum record_state state, int status);
// This process is at work, as a spare or as its rank.
void roster_note_start(void);
void roster_note_role(enum roster_role role, int rank);
void roster_note_health(const struct reading *reading);
void roster_note_shunned(void);
void roster_note_death(int process);

#endif
