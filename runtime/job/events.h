// Where this process's events go. A job with --dir may be refused, and the events file is then
// another job's; so its events wait in memory until it is known to run.
#ifndef RESIL_JOB_EVENTS_H
#define RESIL_JOB_EVENTS_H

void events_start(void);
// The job has not been refused. Safe in any thread; a second call does nothing.
void events_begin(void);

#endif
