#include "job/kills.h"

#include "base/context.h"
#include "base/report.h"
#include "base/thread.h"
#include "job/events.h"
#include "job/job.h"
#include "job/record.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

static uint64_t obeyed[MAX_KILLS / 64];

static const struct kill_entry *earliest(int rank) {
    const struct kill_entry *found = NULL;
    for (size_t i = 0; i < settings.kill.count; i++) {
        const struct kill_entry *entry = &settings.kill.entries[i];
        if (entry->rank == rank && !(obeyed[i / 64] >> i % 64 & 1) &&
            (!found || entry->iteration < found->iteration))
            found = entry;
    }
    return found;
}

uint64_t kills_next(void) {
    const struct kill_entry *entry = earliest(job.rank);
    return entry ? entry->iteration : UINT64_MAX;
}

// The record outlives the launch, so a relaunch does not obey the entry again.
static void die(const char *list, size_t entry) {
    events_begin();
    if (record_is_watched())
        record_write_file(list, entry, &(unsigned char){true}, 1);
    raise(SIGKILL);
}

static bool was_obeyed(const char *list, size_t entry) {
    unsigned char was = false;
    if (settings.dir && record_is_watched())
        record_read_file(list, entry, &was, 1);
    return was;
}

static void die_at(const struct moment *moment) {
    die(RECORD_KILLED_AT_PREFIX, (size_t)(moment - settings.kill_at.moments));
}

void kills_obey(uint64_t iteration) {
    if (kills_next() > iteration)
        return;
    report_event(EVENT_KILL, "\"iteration\":%llu", (unsigned long long)iteration);
    die(RECORD_KILLED_PREFIX, (size_t)(earliest(job.rank) - settings.kill.entries));
}

static int own_process = -1;

static void *kill_in_time(void *argument) {
    IN_RUNTIME;
    const struct moment *moment = argument;
    thread_sleep(moment->seconds);
    report_event(EVENT_KILL, "\"step\":\"time\"");
    die_at(moment);
    return NULL;
}

void kills_start(int process) {
    own_process = process;
    struct moment_list *list = &settings.kill_at;
    for (size_t i = 0; i < settings.kill.count; i++)
        obeyed[i / 64] |= (uint64_t)was_obeyed(RECORD_KILLED_PREFIX, i) << i % 64;
    pthread_t thread;
    for (size_t i = 0; i < list->count; i++) {
        struct moment *moment = &list->moments[i];
        if (was_obeyed(RECORD_KILLED_AT_PREFIX, i))
            moment->process = -1;
        if (moment->process == process && moment->point == POINT_IN_TIME)
            pthread_create(&thread, NULL, kill_in_time, moment);
    }
}

void kills_at(enum point point) {
    struct moment_list *list = &settings.kill_at;
    for (struct moment *moment = list->moments; moment < list->moments + list->count; moment++)
        if (moment->process == own_process && moment->point == point && !--moment->visit) {
            report_event(EVENT_KILL, "\"step\":\"%s\"", point_names[point]);
            die_at(moment);
        }
}

void kills_note_death(int rank) {
    const struct kill_entry *entry = earliest(rank);
    if (entry) {
        size_t index = (size_t)(entry - settings.kill.entries);
        obeyed[index / 64] |= (uint64_t)1 << index % 64;
    }
}

void kills_get_done(uint64_t done[MAX_KILLS / 64]) {
    memcpy(done, obeyed, sizeof obeyed);
}

void kills_add_done(const uint64_t done[MAX_KILLS / 64]) {
    for (size_t i = 0; i < MAX_KILLS / 64; i++)
        obeyed[i] |= done[i];
}
