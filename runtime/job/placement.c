#include "job/placement.h"

#include <unistd.h>

static char bad_setting[256];

const struct launch_facts *placement_facts(void) {
    static struct launch_facts facts;
    static bool done;
    if (!done)
        launchers_detect(environ, &facts, bad_setting, sizeof bad_setting);
    done = true;
    return &facts;
}

__attribute__((constructor)) static void detect_early(void) {
    placement_facts();
}

const char *placement_problem(void) {
    return *bad_setting ? bad_setting : NULL;
}
