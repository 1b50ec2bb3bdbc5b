// A site's own command as a sensor. As with a Nagios plugin, status 0 is good, 1 a warning and 2 an
// alarm, and its first line of output is the reason.
#ifndef RESIL_MONITOR_SITE_CHECK_H
#define RESIL_MONITOR_SITE_CHECK_H

#include "base/report.h"
#include "base/thread.h"
#include "options/control.h"

// Runs it on `thread`, and kills it after `seconds` or when that is asked to stop. Any other ending
// than those above leaves the reading alone, and sets the problem.
void site_check(const char *command, double seconds, struct thread *thread, struct reading *reading,
                struct problem *problem);

#endif
