// What the kernel tells any user of a node's health. A sensor that is missing or cannot be read is
// passed over.
#ifndef RESIL_MONITOR_SENSORS_H
#define RESIL_MONITOR_SENSORS_H

#include "base/buffer.h"
#include "base/map.h"
#include "options/control.h"
#include "options/options.h"

// What must be remembered between two readings.
struct sensors {
    const struct sensor_options *options;
    struct map counters;   // the last value of each of EDAC's, by its path
    struct buffer rises;   // of corrected errors, within the window
    enum health last_heat; // one hot reading is no sign
};

#define SENSORS_WITH(settings) {.options = (settings), .counters = MAP_OF(uint64_t)}

// The worst that any sensor says. `now` is in seconds.
struct reading sensors_read(struct sensors *sensors, double now);
void sensors_release(struct sensors *sensors);

// Sets the reading, unless it is as bad already.
void reading_worsen(struct reading *reading, enum health health, const char *format, ...)
    __attribute__((__format__(__printf__, 3, 4)));

#endif
