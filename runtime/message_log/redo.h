// A survivor goes through its log on the new communicators: it sends what has not arrived, joins
// the collectives again, and restarts its active requests, all in the first order.
#ifndef RESIL_MESSAGE_LOG_REDO_H
#define RESIL_MESSAGE_LOG_REDO_H

#include <stdbool.h>

// Tells the operations which of them are active.
void redo_link_requests(void);

// Returns false if a process has died, or the replay has been given up.
bool redo_log(void);

#endif
