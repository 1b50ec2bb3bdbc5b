#include "job/settings.h"

#include "base/report.h"
#include "base/spill.h"
#include "files/touches.h"
#include "job/job.h"
#include "state/files.h"
#include "state/foreign.h"

struct options settings;

static char bad_setting[512];

const char *settings_read(void) {
    static bool done;
    if (!done) {
        options_from_environment(&settings, bad_setting, sizeof bad_setting);
        foreign_set_trusted(settings.trust);
        // The log that is being written, this rank's finished one and the one that it holds for
        // another share the limit.
        spill_configure(
            settings.log_limit / 3,
            (const char *[]){settings.spill_dir, settings.local_dir, settings.dir, files_home()});
        if (settings.spares && settings.recovery != RECOVERY_GLOBAL)
            touches_enable();
    }
    done = true;
    return *bad_setting ? bad_setting : NULL;
}

static void check_parity(void) {
    int members = settings.parity < job.size ? settings.parity : job.size;
    if (settings.parity_losses >= members)
        report_fatal("a parity group of %d cannot rebuild %d of its ranks; make --parity and the "
                     "number of ranks greater than --parity-losses",
                     members, settings.parity_losses);
}

void settings_check(void) {
    if (*bad_setting)
        report_fatal("%s", bad_setting);
    if (job.size < 1)
        report_fatal("RESIL_SPARES=%d leaves none of the %d processes to compute; start more "
                     "processes than spares",
                     job.spares, job.size + job.spares);
    for (size_t i = 0; i < settings.kill.count; i++)
        if (settings.kill.entries[i].rank >= job.size)
            report_fatal("RESIL_KILL names rank %d, but the ranks are 0 to %d",
                         settings.kill.entries[i].rank, job.size - 1);
    if (!settings.dir && (settings.time_limit > 0 || settings.local_dir || settings.resume_from))
        report_fatal("%s needs a directory for the checkpoints; set RESIL_DIR",
                     settings.local_dir     ? "RESIL_LOCAL_DIR"
                     : settings.resume_from ? "RESIL_RESUME_FROM"
                                            : "RESIL_TIME_LIMIT");
    if (settings.parity)
        check_parity();
}
