#include "supervisor/levels.h"

#include "common/display.h"
#include "common/fail.h"
#include "common/imports.h"
#include "common/mpis.h"
#include "common/network.h"
#include "common/paths.h"
#include "common/process.h"
#include "common/text.h"
#include "options/open_mpi_versions.h"
#include "supervisor/transport.h"

#include <stdlib.h>
#include <unistd.h>

// The mpirun that Resil was built with belongs to the library that the program will load.
static const char *open_mpi_banner(void) {
    static char *banner;
    if (!banner) {
        struct words command = {0};
        WORDS_ADD(&command, mpi_in_use()->mpirun, "--version");
        banner = process_capture(&command, false, &(int){0});
    }
    return banner;
}

static const char *find_obstacle(const struct launcher *launcher, const struct options *options) {
    if (mpi_in_use()->why_no_ulfm)
        return mpi_in_use()->why_no_ulfm;
    if (launcher->kind != LAUNCHER_PRRTE)
        return "spares need Open MPI 5's mpirun as the launcher";
    const char *why = open_mpi_why_no_fixes(open_mpi_banner(), options);
    return why ? why : transport_why_no_ulfm(&launcher->command);
}

// `resil run` reports a bad variable.
const char *levels_why_no_spares(const struct launcher *launcher) {
    struct options options = {0};
    char error[256];
    options_from_environment(&options, error, sizeof error);
    return find_obstacle(launcher, &options);
}

static const char *why_no_spares(const struct job *job) {
    if (job->options.recovery == RECOVERY_RELAUNCH)
        return "--recovery relaunch uses no spares";
    const char *why = find_obstacle(&job->launcher, &job->options);
    bool insists =
        job->options.recovery == RECOVERY_GLOBAL || job->options.recovery == RECOVERY_LOCAL;
    return why || insists || job->allocation.count < 2
               ? why
               : transport_why_slower(&job->launcher.command);
}

// With files to go back to and no spare, any death is to end the launch at once.
bool levels_tolerate_faults(const struct job *job) {
    return (job->options.spares > 0 || !job->may_relaunch) && job->may_have_spares;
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
    if (words_contain(flags, "flush-every") && !options->local_dir && !job->wants_node_memory)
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

static bool may_fall_back_on_files(const struct job *job) {
    return job->options.spares > 0 && job->options.retries > 0 && access(".", W_OK) == 0;
}

void levels_set_spares(struct job *job, int spares) {
    job->options.spares = spares;
    char *text = text_format("%d", spares);
    setenv("RESIL_SPARES", text, 1);
    free(text);
}

struct placement_request levels_placement(const struct job *job) {
    return (struct placement_request){job->ranks, job->options.spares, job->options.spare_hosts,
                                      network_own_name()};
}

void levels_add_spare_hosts(struct job *job) {
    int wanted = job->options.spare_hosts;
    if ((size_t)wanted + 2 > job->allocation.count)
        fail_usage("--spare-hosts %d needs two more hosts for the ranks, and the job has %zu in "
                   "all; name the hosts in --mpirun-args, or ask the scheduler for more",
                   wanted, job->allocation.count);
    if (launcher_has_mapping(&job->launcher))
        fail_usage("--spare-hosts places the processes itself; take the flags that do so out of "
                   "--mpirun-args, and give each host's slots instead");
    int most = placement_most_ranks(&job->allocation, levels_placement(job));
    if (most == 0)
        fail_usage("--spare-hosts %d leaves the other hosts too few slots for %d ranks; add hosts, "
                   "or ask for fewer",
                   wanted, job->ranks);
    if (job->options.spares / wanted < most)
        levels_set_spares(job, most * wanted);
    if (!placement_make(&job->allocation, levels_placement(job)))
        fail_usage("the last %d of the hosts have too few slots for %d spares; --spare-hosts needs "
                   "hosts as large as those of the ranks",
                   wanted, job->options.spares);
}

void levels_settle(struct job *job, const struct words *flags) {
    const char *obstacle = why_no_spares(job);
    job->may_have_spares = !obstacle;
    job->why_no_spares = job->options.spares > 0 ? obstacle : NULL;
    // A team of threads cannot be unwound from an MPI call. Where local recovery is refused, only
    // files bring it back.
    bool needs_files = job->options.dir || job->why_no_spares ||
                       job->options.recovery == RECOVERY_RELAUNCH ||
                       (job->options.refill && job->options.spares > 0) ||
                       (may_fall_back_on_files(job) && has_team(job->program));
    job->files_seldom = !needs_files && may_fall_back_on_files(job);
    job->may_relaunch = needs_files || job->files_seldom;
    job->wants_node_memory = job->why_no_spares && !job->options.local_dir;
    refuse_contradictions(job);
    refuse_useless(job, flags);
    if (job->why_no_spares)
        levels_set_spares(job, 0);
}

void levels_announce(const struct job *job, bool has_node_memory) {
    const struct options *options = &job->options;
    if (job->late_flag)
        say("%s comes after the program's name, so the program gets it and Resil does not; put it "
            "before the name, or put -- there if it is the program's",
            job->late_flag);
    if (!options->spares && !job->may_relaunch)
        say("nothing protects this job; add --spares 1, or --dir DIR, before the program's name");
    else if (job->why_no_spares)
        say("%s, so none are started; after a failure the job is relaunched from %s",
            job->why_no_spares, has_node_memory ? "its hosts' memory" : "files");
    else if (options->spares > 0 && !options->quiet)
        say("the job has %s and its MPI has ULFM, so it recovers while it runs%s",
            display_count((unsigned)options->spares, "spare", "spares").text,
            job->may_relaunch ? "; where that fails, it is relaunched from files" : "");
    else if (job->may_relaunch && !options->quiet)
        say("the job has no spares, so after a failure it is relaunched from files");
}
