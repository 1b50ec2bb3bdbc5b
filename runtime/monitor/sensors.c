#include "monitor/sensors.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct rise {
    double time;
    uint64_t errors;
};

void reading_worsen(struct reading *reading, enum health health, const char *format, ...) {
    if ((int32_t)health <= reading->health)
        return;
    reading->health = (int32_t)health;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reading->reason, sizeof reading->reason, format, arguments);
    va_end(arguments);
}

static bool read_text(const char *path, char *text, size_t size) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    ssize_t got = read(fd, text, size - 1);
    close(fd);
    text[got > 0 ? got : 0] = '\0';
    return got > 0;
}

static bool read_number(const char *path, long long *number) {
    char text[32], *end;
    if (!read_text(path, text, sizeof text))
        return false;
    *number = strtoll(text, &end, 10);
    return end != text;
}

static glob_t find_files(const struct sensors *sensors, const char *pattern) {
    struct buffer whole = {0};
    for (const char *at = sensors->options->root; *at; at++)
        buffer_print(&whole, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    buffer_print(&whole, "/%s", pattern);
    glob_t files = {0};
    glob(whole.data, 0, NULL, &files);
    buffer_release(&whole);
    return files;
}

static enum health judge(double value, struct limits limits) {
    return value >= limits.alarm     ? HEALTH_ALARM
           : value >= limits.warning ? HEALTH_WARNING
                                     : HEALTH_GOOD;
}

// The counters run from the boot, and root can reset them.
static uint64_t count_new_errors(struct sensors *sensors, const char *pattern) {
    glob_t files = find_files(sensors, pattern);
    uint64_t errors = 0;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        long long number;
        if (!read_number(files.gl_pathv[i], &number) || number < 0)
            continue;
        bool is_new;
        uint64_t count = (uint64_t)number,
                 *last = map_insert(&sensors->counters, hash_text(files.gl_pathv[i]) | 1, &is_new);
        errors += is_new ? 0 : count >= *last ? count - *last : count;
        *last = count;
    }
    globfree(&files);
    return errors;
}

static void read_memory_errors(struct sensors *sensors, double now, struct reading *reading) {
    uint64_t fresh = count_new_errors(sensors, "sys/devices/system/edac/mc/mc*/ce_count");
    if (fresh)
        BUFFER_PUSH(&sensors->rises, struct rise, now, fresh);
    unsigned long long errors = 0;
    size_t kept = 0;
    BUFFER_EACH(&sensors->rises, const struct rise, rise)
        if (now - rise->time <= sensors->options->ecc_window) {
            errors += rise->errors;
            *BUFFER_AT(&sensors->rises, struct rise, kept++) = *rise;
        }
    sensors->rises.size = kept * sizeof(struct rise);
    reading_worsen(reading, judge((double)errors, sensors->options->ecc),
                   "%llu corrected memory errors within --ecc-window", errors);
    if (count_new_errors(sensors, "sys/devices/system/edac/mc/mc*/ue_count"))
        reading_worsen(reading, HEALTH_ALARM, "a memory error that could not be corrected");
}

// `input` is a thermometer's file, such as temp1_input.
static bool read_beside(const char *input, const char *name, long long *number) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s", (int)(strlen(input) - strlen("input")), input, name);
    return read_number(path, number);
}

// Drivers give 0 or an absurd value for a limit that was never set.
static bool read_limit(const char *input, const char *name, long long *millidegrees) {
    return read_beside(input, name, millidegrees) && *millidegrees > 0 && *millidegrees < 200000;
}

static void read_thermometer(const struct sensors *sensors, const char *input,
                             struct reading *reading) {
    long long now, limit, is_faulty;
    if (!read_number(input, &now) || (read_beside(input, "fault", &is_faulty) && is_faulty))
        return;
    bool is_critical = read_limit(input, "crit", &limit);
    if (!is_critical && !read_limit(input, "max", &limit))
        return;
    // Busy nodes run near `max`, so that alone never moves a rank.
    enum health health = judge(100.0 * (double)now / (double)limit, sensors->options->heat);
    reading_worsen(reading, is_critical || health == HEALTH_GOOD ? health : HEALTH_WARNING,
                   "%s has %lld degrees, and its limit is %lld", strstr(input, "/hwmon/") + 7,
                   now / 1000, limit / 1000);
}

static void read_heat(struct sensors *sensors, struct reading *reading) {
    struct reading heat = {0};
    glob_t files = find_files(sensors, "sys/class/hwmon/hwmon*/temp*_input");
    for (size_t i = 0; i < files.gl_pathc; i++)
        read_thermometer(sensors, files.gl_pathv[i], &heat);
    globfree(&files);
    enum health now = (enum health)heat.health;
    reading_worsen(reading, now < sensors->last_heat ? now : sensors->last_heat, "%s", heat.reason);
    sensors->last_heat = now;
}

static void read_pressure(const struct sensors *sensors, struct reading *reading) {
    static const char label[] = "full avg10=";
    char path[PATH_MAX], text[512];
    snprintf(path, sizeof path, "%s/proc/pressure/memory", sensors->options->root);
    const char *found = read_text(path, text, sizeof text) ? strstr(text, label) : NULL;
    long percent = found ? strtol(found + strlen(label), NULL, 10) : 0;
    reading_worsen(reading, judge((double)percent, sensors->options->pressure),
                   "all processes wait for memory %ld%% of the time", percent);
}

struct reading sensors_read(struct sensors *sensors, double now) {
    struct reading reading = {0};
    read_memory_errors(sensors, now, &reading);
    read_heat(sensors, &reading);
    read_pressure(sensors, &reading);
    return reading;
}

void sensors_release(struct sensors *sensors) {
    map_release(&sensors->counters);
    buffer_release(&sensors->rises);
}
