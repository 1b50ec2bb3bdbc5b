#include "report/event_file.h"

#include "base/buffer.h"
#include "common/fail.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LARGEST_FILE = 256 << 20 };
static const double largest_number = 1e15;

struct timed {
    double time;
    size_t line;
    cJSON *event;
};

static int by_time(const void *a, const void *b) {
    const struct timed *left = a, *right = b;
    int order = (left->time > right->time) - (left->time < right->time);
    return order ? order : (left->line > right->line) - (left->line < right->line);
}

cJSON *event_file_read(const char *path, size_t *bad_lines) {
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size > LARGEST_FILE)
        fail("%s has over %d MiB; give a part of it", path, LARGEST_FILE >> 20);
    char *text = text_must_read(path, NULL);
    struct buffer found = {0};
    for (const char *line = text_skip_byte_order_mark(text); *line; line = text_next_line(line)) {
        size_t length = strcspn(line, "\r\n");
        cJSON *event = cJSON_ParseWithLength(line, length);
        if (*event_text(event, "event")) {
            BUFFER_PUSH(&found, struct timed, event_number(event, "time"), (size_t)(line - text),
                        event);
            continue;
        }
        cJSON_Delete(event);
        if (bad_lines && length)
            ++*bad_lines;
    }
    buffer_sort(&found, sizeof(struct timed), by_time);
    cJSON *events = allocated(cJSON_CreateArray());
    BUFFER_EACH(&found, const struct timed, timed)
        cJSON_AddItemToArray(events, timed->event);
    buffer_release(&found);
    free(text);
    return events;
}

bool event_is(const cJSON *event, enum event kind) {
    return text_equal(event_text(event, "event"), event_name(kind));
}

const char *event_text(const cJSON *event, const char *member) {
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(event, member));
    return text ? text : "";
}

double event_number(const cJSON *event, const char *member) {
    double number = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(event, member));
    return number > 0 && number < largest_number ? number : 0;
}

bool event_has_rank(const cJSON *event) {
    return cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(event, "rank")) >= 0;
}
