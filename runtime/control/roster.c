#include "control/roster.h"

#include "recover/record.h"

#include <unistd.h>

static int own_process;
static char host[HOST_NAME_SIZE];

#define WRITE(process, field, bytes, size)                                                         \
    record_write_beside(ROSTER_SUFFIX,                                                             \
                        (size_t)(process) * sizeof(struct roster_entry) +                          \
                            offsetof(struct roster_entry, field),                                  \
                        bytes, size)

void roster_start(int process) {
    own_process = process;
    struct roster_entry entry = {.pid = getpid()};
    gethostname(host, sizeof host - 1);
    gethostname(entry.host, sizeof entry.host - 1);
    WRITE(process, role, &entry, sizeof entry);
}

int roster_process(void) {
    return own_process;
}

const char *roster_host(void) {
    return host;
}

void roster_note_role(enum roster_role role, int rank) {
    struct roster_entry entry = {.role = (int32_t)role, .rank = rank};
    WRITE(own_process, role, &entry, offsetof(struct roster_entry, pid));
}

void roster_note_health(const struct reading *reading) {
    WRITE(own_process, reading, reading, sizeof *reading);
}

void roster_note_shunned(void) {
    WRITE(own_process, is_shunned, &(int32_t){true}, sizeof(int32_t));
}

void roster_note_death(int process) {
    int32_t role;
    record_read_beside(ROSTER_SUFFIX, (size_t)process * sizeof(struct roster_entry), &role,
                       sizeof role);
    if (role != ROSTER_RETIRED)
        WRITE(process, role, &(int32_t){ROSTER_DEAD}, sizeof role);
}
