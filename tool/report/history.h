// What a job's events amount to.
#ifndef RESIL_REPORT_HISTORY_H
#define RESIL_REPORT_HISTORY_H

#include "base/buffer.h"
#include "base/map.h"
#include "report/event_file.h"

// Where spans overlap, the later kind counts.
enum activity { WORK, STARTING, REDOING, CHECKPOINTING, RECOVERING, ACTIVITIES };

enum { ALL_RANKS = -1 };

struct span {
    enum activity activity;
    double start, end;
    int rank; // that is busy with it; the others wait
};

enum incident_kind { FAILURE, MOVE, RELAUNCH, NOTICE };

struct incident {
    enum incident_kind kind;
    double time;
    int rank;
    char *text;
};

struct history {
    int ranks;
    double duration;
    bool has_finished;
    struct buffer spans, incidents;
    struct map hosts; // by rank + 1, the first name; it lies in the events
    double seconds[ACTIVITIES];
    unsigned checkpoints, failures, moves, relaunches;
    double checkpoint_bytes, mean_checkpoint_seconds;
};

struct history history_of(const cJSON *events);
void history_free(struct history *history);

#endif
