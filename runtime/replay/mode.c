#include "replay/mode.h"

#include "job/job.h"

#include <stdarg.h>
#include <stdio.h>

enum replay_mode replay_mode;

void replay_diverge(const char *format, ...) {
    char place[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    report_fatal(
        "rank %d cannot be restored: when its set-up ran again it came to %s, which it did "
        "not the first time; set-up may depend only on arguments, files, MPI "
        "results, clocks and entropy",
        job.rank, place);
}
