#include "options/open_mpi_versions.h"

#include <stdio.h>
#include <string.h>

static const char *const tested[] = {
#define TESTED(version) version,
#include "options/open_mpi_versions.def"
};

enum { TESTED_COUNT = sizeof tested / sizeof *tested };

const char *open_mpi_why_no_fixes(const char *banner, const struct options *options) {
    static char reason[192];
    if (options->no_mpi_fixes)
        return "--no-mpi-fixes turns off the fixes for Open MPI that spares need";
    const char *name = strstr(banner, "Open MPI");
    char version[32] = "of unknown version";
    if (name)
        sscanf(name, "%*[^0-9]%31[0-9a-z.]", version);
    for (size_t i = 0; i < TESTED_COUNT; i++)
        if (strcmp(version, tested[i]) == 0)
            return NULL;
    snprintf(
        reason, sizeof reason,
        "spares are not tested with Open MPI %s (use %s, or take the risk with --untested-mpi)",
        version, tested[TESTED_COUNT - 1]);
    return options->untested_mpi ? NULL : reason;
}
