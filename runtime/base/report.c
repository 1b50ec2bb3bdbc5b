#include "base/report.h"

#include "base/context.h"
#include "base/utf8.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { LINE_LIMIT = 4096 }; // a pipe takes this much in one piece

static int message_fd = STDERR_FILENO;
static int own_rank = -1;
static double start_time;
static void (*end_job_hook)(const char *message);
static void (*_Atomic event_sink)(const char *line);

bool problem_set(struct problem *problem, const char *format, ...) {
    if (!problem_found(problem)) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(problem->text, sizeof problem->text, format, arguments);
        va_end(arguments);
    }
    return false;
}

void problem_add(struct problem *problem, const struct problem *other) {
    const char *separator = problem_found(problem) ? "\nresil: " : "";
    size_t used = strlen(problem->text);
    if (problem_found(other) && !strstr(problem->text, other->text) &&
        used + strlen(separator) + strlen(other->text) < sizeof problem->text)
        stpcpy(stpcpy(problem->text + used, separator), other->text);
}

void report_set_ending(void (*end_job)(const char *message)) {
    end_job_hook = end_job;
}

void report_open(const char *origin) {
    start_time = context_now();
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    long long age =
        origin ? now.tv_sec * 1000000 + now.tv_nsec / 1000 - strtoll(origin, NULL, 10) : 0;
    start_time -= age > 0 ? 1e-6 * (double)age : 0;
    int copy = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3);
    if (copy >= 0)
        message_fd = copy;
}

void report_set_event_sink(void (*sink)(const char *line)) {
    event_sink = sink;
}

void report_set_rank(int rank) {
    own_rank = rank;
}

// One write for each line, so that the lines of different ranks do not mix.
void report_write_line(int fd, const char *line) {
    while (write(fd, line, strlen(line)) < 0 && errno == EINTR)
        continue;
}

void report_say(const char *format, ...) {
    char text[LINE_LIMIT - 16];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    char line[LINE_LIMIT];
    snprintf(line, sizeof line, "resil: %s\n", text);
    report_write_line(message_fd, line);
}

void report_warning(bool aloud, const char *format, ...) {
    char text[LINE_LIMIT - 16];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    report_text_event(EVENT_WARNING, text);
    if (aloud)
        report_say("%s", text);
}

void report_fatal(const char *format, ...) {
    char text[LINE_LIMIT - 16];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (end_job_hook)
        end_job_hook(text);
    report_say("%s", text);
    _exit(1);
}

void report_event(enum event event, const char *format, ...) {
    void (*sink)(const char *line) = event_sink;
    if (!sink)
        return;
    IN_RUNTIME;
    char members[LINE_LIMIT - 256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(members, sizeof members, format, arguments);
    va_end(arguments);
    double seconds = context_now() - start_time;
    char line[LINE_LIMIT];
    snprintf(line, sizeof line,
             "{\"event\":\"%s\",\"time\":" SECONDS_FORMAT ",\"rank\":%d,\"pid\":%d,%s}\n",
             event_name(event), IN_PARTS(seconds), own_rank, (int)getpid(), members);
    sink(line);
}

void report_text_as(enum event event, const char *others, const char *member, const char *text) {
    char escaped[LINE_LIMIT - 512];
    size_t used = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at && used + 8 < sizeof escaped;) {
        bool plain = *at >= 0x20 && *at < 0x80 && *at != '"' && *at != '\\';
        size_t length = plain ? 1 : utf8_length(at);
        if (length) {
            memcpy(escaped + used, at, length);
            used += length;
            at += length;
        } else {
            used += (size_t)snprintf(escaped + used, 8, "\\u%04x", *at++);
        }
    }
    report_event(event, "%s\"%s\":\"%.*s\"", others, member, (int)used, escaped);
}
