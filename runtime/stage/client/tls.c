#include "stage/client/tls.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROOM_VARIABLE "RESIL_STAGE_TLS"
#define TUNABLE "glibc.rtld.optional_static_tls="

enum { TUNABLE_DEFAULT = 512 };

size_t tls_room(void) {
    const char *text = getenv(ROOM_VARIABLE);
    return text ? strtoul(text, NULL, 10) : 0;
}

// Of several settings, the last holds.
void tls_make_room(size_t bytes) {
    const char *tunables = getenv("GLIBC_TUNABLES");
    size_t before = TUNABLE_DEFAULT;
    for (const char *at = tunables; at && (at = strstr(at, TUNABLE)); at++)
        before = strtoul(at + strlen(TUNABLE), NULL, 0);
    char *text, room[32];
    if (asprintf(&text, "%s%s" TUNABLE "%zu", tunables ? tunables : "", tunables ? ":" : "",
                 before + bytes) < 0)
        return;
    setenv("GLIBC_TUNABLES", text, 1);
    free(text);
    snprintf(room, sizeof room, "%zu", tls_room() + bytes);
    setenv(ROOM_VARIABLE, room, 1);
}
