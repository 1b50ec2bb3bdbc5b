#include "monitor/health.h"

#include "base/context.h"
#include "job/job.h"
#include "job/roster.h"
#include "monitor/sensors.h"
#include "monitor/site_check.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

static const double least_command_seconds = 10;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct reading current;
static struct thread watcher;
static atomic_bool has_signal;
static bool is_shunned;

// A spare's host has ranks that speak for it, or is of no concern yet.
static void announce(const struct reading *reading) {
    char text[HOST_NAME_SIZE + REASON_SIZE + 32];
    if (reading->health == HEALTH_GOOD)
        snprintf(text, sizeof text, "%s is well again", roster_host());
    else
        snprintf(text, sizeof text, "%s on %s: %s", health_name(reading->health), roster_host(),
                 reading->reason);
    char members[32];
    snprintf(members, sizeof members, "\"health\":\"%s\",", health_name(reading->health));
    report_text_as(EVENT_HEALTH, members, "text", text);
    if (job.rank != NO_RANK)
        report_say("%s", text);
}

static void take(struct reading reading) {
    pthread_mutex_lock(&lock);
    if (current.health != HEALTH_ALARM && current.health != reading.health) {
        current = reading;
        announce(&reading);
        roster_note_health(&reading);
    }
    pthread_mutex_unlock(&lock);
}

static void ask_site(struct reading *reading) {
    static bool has_warned;
    const struct sensor_options *options = &settings.sensors;
    struct problem problem = {0};
    site_check(options->command, fmax(options->every, least_command_seconds), &watcher, reading,
               &problem);
    if (problem_found(&problem) && !has_warned)
        report_warning(job.rank == 0, "--health-command says nothing of %s: %s", roster_host(),
                       problem.text);
    has_warned |= problem_found(&problem);
}

static void watch(void *unused) {
    (void)unused;
    struct sensors sensors = SENSORS_WITH(&settings.sensors);
    do {
        struct reading reading = sensors_read(&sensors, context_now());
        if (settings.sensors.command)
            ask_site(&reading);
        if (thread_await_stop(&watcher, 0))
            break;
        take(reading);
    } while (!thread_await_stop(&watcher, settings.sensors.every));
    sensors_release(&sensors);
}

static void on_signal(int number) {
    (void)number;
    has_signal = true;
}

void health_start(void) {
    if (settings.sensors.signal)
        sigaction(settings.sensors.signal,
                  &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
}

void health_watch(void) {
    if (!watcher.is_running)
        thread_start(&watcher, watch, NULL);
}

void health_stop(void) {
    thread_stop(&watcher);
}

struct reading health_now(void) {
    if (has_signal)
        take((struct reading){HEALTH_ALARM, "a process got --alarm-signal"});
    pthread_mutex_lock(&lock);
    struct reading reading = current;
    pthread_mutex_unlock(&lock);
    return reading;
}

void health_shun(void) {
    is_shunned = true;
    roster_note_shunned();
}

bool health_is_bad(void) {
    return is_shunned || health_now().health == HEALTH_ALARM;
}
