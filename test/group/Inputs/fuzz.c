// For libFuzzer. An input is read as a group file, and as a series of messages that have passed
// authentication, each after two bytes of length and one of delay, to a member and to an observer.
#include "../../unit/expect.h"
#include "core/swim.h"
#include "core/wire.h"
#include "file.h"

#include <string.h>

static void check_message(void *context, const struct resil_group_card *to,
                          const unsigned char *bytes, size_t size) {
    (void)context;
    struct header header;
    struct reader records;
    EXPECT(wire_parse(bytes, size, &header, &records) && header.recipient == to->id);
}

static void check_change(void *context, enum resil_group_change change,
                         const struct resil_group_member *member) {
    (void)context, (void)change;
    EXPECT(member->metadata_size <= RESIL_GROUP_METADATA_LIMIT);
}

static void read_as_messages(const uint8_t *data, size_t size, bool is_observer) {
    struct roster roster = {0};
    for (uint64_t id = is_observer; id < 3; id++)
        roster_add(&roster, &(struct resil_group_card){.id = id});
    struct swim_settings settings = {
        .is_observer = is_observer, .period = 1, .hooks = {check_message, check_change}};
    struct swim *swim = swim_create(&settings, &roster, 0);
    EXPECT(swim && swim_join(swim, &roster.cards[1], size % 2));
    for (double now = 0; size >= 3;) {
        size_t length = (data[0] | data[1] << 8) % 2048;
        // Time-outs need this long, and more would only slow the fuzzer.
        now += now < 30 ? data[2] % 16 : 0;
        data += 3, size -= 3;
        while (swim_due(swim) <= now)
            swim_tick(swim, swim_due(swim));
        length = length < size ? length : size;
        // A copy of the exact size lets the sanitizer see a read past the end.
        unsigned char *message = malloc(length + !length);
        EXPECT(message);
        swim_receive(swim, memcpy(message, data, length), length, now);
        free(message);
        data += length, size -= length;
    }
    swim_has_majority(swim);
    swim_leave(swim);
    swim_destroy(swim);
    roster_release(&roster);
}

static void read_as_file(const uint8_t *data, size_t size) {
    FILE *stream = fmemopen((void *)data, size, "r");
    if (!stream)
        return;
    struct group_file file = {0};
    char error[RESIL_GROUP_ERROR_SIZE] = "";
    EXPECT(file_parse(stream, "input", &file, (struct complaint){error, sizeof error}) || error[0]);
    file_release(&file);
    fclose(stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_as_messages(data, size, false);
    read_as_messages(data, size, true);
    read_as_file(data, size);
    return 0;
}
