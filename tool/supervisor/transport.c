#include "supervisor/transport.h"

#include "common/text.h"

#include <glob.h>
#include <string.h>

static char reason[256];

// As in "ucx", "ob1,cm" or "^ucx". The command beats the environment.
static const char *chosen_pml(const struct words *command) {
    const char *chosen = text_from_environment("OMPI_MCA_pml");
    for (size_t i = 1; i + 2 < command->count; i++)
        if (*command->items[i] == '-' && strstr(command->items[i], "mca") &&
            text_equal(command->items[i + 1], "pml"))
            chosen = command->items[i + 2];
    return chosen;
}

const char *transport_why_no_ulfm(const struct words *command) {
    const char *pml = chosen_pml(command);
    if (!pml || (*pml == '^') != (strstr(pml, "ob1") != NULL))
        return NULL;
    snprintf(reason, sizeof reason, "spares need Open MPI's pml ob1, and the job asks for '%.64s'",
             pml);
    return reason;
}

// InfiniBand, RoCE, Omni-Path and EFA show up in the first class, and Slingshot in the second.
const char *transport_why_slower(const struct words *command) {
    const char *pml = chosen_pml(command);
    if (pml && text_equal(pml, "ob1"))
        return NULL;
    glob_t devices = {0};
    bool has_any = glob("/sys/class/{infiniband,cxi}/*", GLOB_BRACE, NULL, &devices) == 0;
    if (has_any)
        snprintf(reason, sizeof reason,
                 "spares would keep the job from using %.64s through UCX or libfabric (`--recovery "
                 "global` accepts that)",
                 strrchr(devices.gl_pathv[0], '/') + 1);
    globfree(&devices);
    return has_any ? reason : NULL;
}
