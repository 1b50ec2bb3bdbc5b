// The health of this host, as far as this process knows it. An alarm is never taken back.
#ifndef RESIL_MONITOR_HEALTH_H
#define RESIL_MONITOR_HEALTH_H

#include "options/control.h"

#include <stdbool.h>

// Watches for --alarm-signal.
void health_start(void);
// Starts the thread that reads the sensors, if it is not running. One rank of each host needs it,
// and each spare.
void health_watch(void);
void health_stop(void);

struct reading health_now(void);
// The host is being left, whatever its sensors say.
void health_shun(void);
// Whether it has an alarm, or is being left.
bool health_is_bad(void);

#endif
