#include "supervisor/levels.h"

#include "common/fail.h"
#include "common/imports.h"
#include "common/paths.h"
#include "common/process.h"
#include "common/text.h"
#include "options/open_mpi_versions.h"

#include <stdlib.h>
#include <unistd.h>

// The mpirun that Resil was built with belongs to the library that the program will load.
static const char *open_mpi_banner(void) {
    static char *banner;
    if (!banner) {
        struct words command = {0};
        WORDS_ADD(&command, RESIL_MPIRUN, "--version");
        banner = process_capture(&command, false, &(int){0});
    }
    return banner;
}

static const char *find_obstacle(const struct launcher *launcher, const struct options *options) {
    if (!RESIL_HAS_ULFM)
        return RESIL_WHY_NO_ULFM;
    if (launcher->kind != LAUNCHER_PRRTE)
        return "spares need Open MPI 5's mpirun as the launcher";
    return open_mpi_why_no_fixes(open_mpi_banner(), options);
}

// `resil run` reports a bad variable.
const char *levels_why_no_spares(const struct launcher *launcher) {
    struct options options = {0};
    char error[256];
    options_from_environment(&options, error, sizeof error);
    return find_obstacle(launcher, &options);
}

// With files to go back to and no spare, any death is to end the launch at once.
bool levels_tolerate_faults(const struct job *job) {
    return (job->options.spares > 0 || !job->may_relaunch) &&
           !find_obstacle(&job->launcher, &job->options);
}

static const char *why_no_spares(const struct job *job) {
    return job->options.recovery == RECOVERY_RELAUNCH
               ? "--recovery relaunch uses no spares"
               : find_obstacle(&job->launcher, &job->options);
}

static void refuse_contradictions(const struct job *job) {
    const struct options *options = &job->options;
    if (options->fresh && options->resume_from)
        fail_usage("--fresh removes the checkpoint that --resume-from names; give only one");
    if (options->fresh && options->reconfigure)
        fail_usage("--fresh removes the checkpoint that --reconfigure goes on from; give only one");
    if (options->recovery != RECOVERY_GLOBAL && options->recovery != RECOVERY_LOCAL)
        return;
    const char *level = options->recovery == RECOVERY_LOCAL ? "local" : "global";
    if (why_no_spares(job))
        fail_usage("--recovery %s cannot be had: %s; use --recovery relaunch", level,
                   why_no_spares(job));
    if (options->spares == 0)
        fail_usage("--recovery %s needs spares; add --spares 1, or use --recovery relaunch", level);
}

#define SETS(spec, member)                                                                         \
    ((spec)->offset - offsetof(struct options, member) < sizeof((struct options *)0)->member)

static bool is_about_health(const struct option_spec *spec) {
    return SETS(spec, sensors) || SETS(spec, freeze_limit) || SETS(spec, group_interface) ||
           SETS(spec, slow_limit) || SETS(spec, slow_time);
}

// A site may set the variables that only tune the files for all its jobs, so those are let pass.
static void refuse_useless(const struct job *job, const struct words *flags) {
    static const char *const tuning[] = {"file-every",  "keep",    "compress",     "local-dir",
                                         "flush-every", "retries", "silence-limit"};
    const struct options *options = &job->options;
    const char *lasting = options->time_limit > 0 ? "--time-limit"
                          : options->resume_from  ? "--resume-from"
                          : options->reconfigure  ? "--reconfigure"
                          : options->fresh        ? "--fresh"
                                                  : NULL;
    if (lasting && !options->dir)
        fail_usage("%s needs a directory for the checkpoints; add --dir DIR", lasting);
    for (size_t i = 0; !job->may_relaunch && i < sizeof tuning / sizeof *tuning; i++)
        if (words_contain(flags, tuning[i]) &&
            !(text_equal(tuning[i], "retries") && !options->retries))
            fail_usage("--%s needs a directory for the checkpoints; add --dir DIR", tuning[i]);
    for (const struct option_spec *spec = option_specs; spec < option_specs + option_spec_count;
         spec++)
        if (!job->may_relaunch && !options->spares && is_about_health(spec) &&
            words_contain(flags, spec->flag))
            fail_usage("--%s needs a way out of trouble; add --spares 1 or --dir DIR", spec->flag);
    for (size_t i = 0; !options->stage.is_wanted && i < flags->count; i++)
        if (text_starts_with(flags->items[i], "stage-"))
            fail_usage("--%s has no effect without staging; add --stage", flags->items[i]);
    if (words_contain(flags, "refill-spares") && !options->spares)
        fail_usage("--refill-spares needs the number to refill to; add --spares 1");
    if (words_contain(flags, "flush-every") && !options->local_dir)
        fail_usage("--flush-every needs a node-local directory to flush; add --local-dir DIR");
}

// The program may follow a wrapper such as `env` or `numactl`.
static bool has_team(char *const *command) {
    bool has = false;
    for (; *command && !has; command++) {
        char *path = path_find_launched(*command);
        struct words imports = path ? imports_read(path) : (struct words){0};
        has = words_contain(&imports, "resil_loop_gather");
        words_free(&imports);
        free(path);
    }
    return has;
}

// A team of threads cannot be unwound from an MPI call. Where local recovery is refused, only files
// bring it back.
static bool needs_files_for_team(const struct job *job) {
    return job->options.spares > 0 && job->options.retries > 0 && access(".", W_OK) == 0 &&
           has_team(job->program);
}

void levels_set_spares(struct job *job, int spares) {
    job->options.spares = spares;
    char *text = text_format("%d", spares);
    setenv("RESIL_SPARES", text, 1);
    free(text);
}

void levels_settle(struct job *job, const struct words *flags) {
    const char *obstacle = job->options.spares > 0 ? why_no_spares(job) : NULL;
    job->may_relaunch =
        job->options.dir || obstacle || job->options.recovery == RECOVERY_RELAUNCH ||
        (job->options.refill && job->options.spares > 0) || needs_files_for_team(job);
    job->may_have_spares = !why_no_spares(job);
    refuse_contradictions(job);
    refuse_useless(job, flags);
    if (!obstacle)
        return;
    say("%s, so none are started; after a failure the job is relaunched from files", obstacle);
    levels_set_spares(job, 0);
}
