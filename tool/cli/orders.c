// `resil checkpoint`, `evacuate` and `add-spares`. Each waits until its order has been carried out.
#include "cli/commands.h"
#include "cli/control.h"
#include "cli/flags.h"
#include "common/fail.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SPARES_TO_ADD = 1 << 20 };

static _Noreturn void help_or_refuse(const char *word, const char *command, const char *example,
                                     const char *help) {
    if (!flags_is_help(word))
        flags_refuse(command, word);
    printf("usage: resil %s%s" CONTROL_HELP "\nexample:\n  resil %s %s --dir checkpoints\n",
           command, help, command, example);
    exit(EXIT_SUCCESS);
}

static void stop(struct control *control) {
    if (!control->header.setting.has_dir)
        fail("the job has no --dir to resume from, so it is not stopped");
    RECORD_SET(control->record, stop, 1);
    while (control_wait(control, "the job to stop"))
        continue;
    puts("the job has ended; `resil run` has said from where it resumes");
}

static void take_checkpoint(struct control *control) {
    struct answer answer = control_order(control, (struct order){.kind = ORDER_CHECKPOINT});
    const struct record_header *header = &control->header;
    while (header->filed < answer.file && header->not_filed < answer.file)
        if (!control_wait(control, "the checkpoint to be written"))
            fail("the job ended while checkpoint %" PRIu64 " was being written", answer.file);
    if (header->filed < answer.file)
        fail("checkpoint %" PRIu64 " could not be written; the job's own messages say why",
             answer.file);
    if (answer.file)
        printf("checkpoint %" PRIu64 ", of iteration %" PRIu64 ", is in the files\n", answer.file,
               answer.iteration);
    else
        printf("a checkpoint of iteration %" PRIu64 " is in memory\n", answer.iteration);
}

int command_checkpoint(char **arguments) {
    struct control control = {0};
    bool stops = false;
    while (*arguments)
        if (flags_take_switch(&arguments, "--stop"))
            stops = true;
        else if (!control_take_flag(&control, &arguments))
            help_or_refuse(*arguments, "checkpoint", "--stop",
                           " [--stop]\n\nHas a running job take a checkpoint now.\n\n"
                           "  --stop          the job then ends with status 75, to be resumed\n");
    control_open(&control);
    (stops ? stop : take_checkpoint)(&control);
    control_close(&control);
    return EXIT_SUCCESS;
}

// The name as the job has it, with or without its domain.
static void name_host(const struct roster *roster, const char *given, char host[HOST_NAME_SIZE]) {
    size_t length = strcspn(given, ".");
    for (size_t i = 0; i < roster->count; i++) {
        const char *name = roster->entries[i].host;
        bool differs_in_domain = strcspn(name, ".") == length && !strncmp(name, given, length) &&
                                 (!given[length] || !name[length]);
        if (*name && (text_equal(name, given) || (differs_in_domain && !*host)))
            memcpy(host, name, HOST_NAME_SIZE);
    }
    if (!*host)
        fail("the job has no process on '%s'; `resil status` lists its hosts", given);
}

static bool is_to_move(const struct roster_entry *entry, const struct order *order) {
    return entry->role == ROSTER_RANK &&
           (order->kind == ORDER_MOVE_RANK ? entry->rank == order->number
                                           : text_equal(entry->host, order->host));
}

// `watched` marks the processes that had the ranks when the order was given.
static int count_unmoved(const struct roster *roster, const bool *watched, size_t count) {
    int unmoved = 0;
    for (size_t i = 0; i < count && i < roster->count; i++)
        unmoved += watched[i] && roster->entries[i].role == ROSTER_RANK;
    return unmoved;
}

static void evacuate(struct control *control, struct order order) {
    size_t count = control->roster.count;
    bool *watched = allocated(calloc(count + 1, sizeof *watched));
    for (size_t i = 0; i < count; i++)
        watched[i] = is_to_move(&control->roster.entries[i], &order);
    int asked = count_unmoved(&control->roster, watched, count);
    int launches = control->header.setting.launches;
    struct answer answer = control_order(control, order);
    // A spare shows its role a moment after the answer, and the hosts' files are read one by one.
    enum { LAST_LOOKS = 20 };
    int unmoved;
    for (int looks = 0;; looks++) {
        unmoved = count_unmoved(&control->roster, watched, count);
        if (roster_count(&control->roster, ROSTER_SUCCESSOR))
            looks = 0;
        else if (unmoved <= answer.staying || looks > LAST_LOOKS)
            break;
        if (!control_wait(control, "the ranks to move"))
            fail("the job ended before the ranks had moved");
    }
    free(watched);
    if (control->header.setting.launches != launches)
        fail("the job was relaunched meanwhile; `resil status` shows where its ranks are");
    if (unmoved)
        fail("%d of %d ranks have not moved, since %s%s", unmoved, asked,
             answer.staying ? "no healthy spare is left; `resil add-spares` adds some"
                            : "a spare has failed; the job's own messages say why",
             answer.file ? ". A checkpoint has gone to the files" : "");
    printf("%d %s moved\n", asked, asked == 1 ? "rank has" : "ranks have");
}

int command_evacuate(char **arguments) {
    struct control control = {0};
    const char *rank = NULL, *host = NULL, *value;
    int targets = 0;
    while (*arguments)
        if ((value = flags_take(&arguments, "--rank")))
            rank = value, targets++;
        else if ((value = flags_take(&arguments, "--host")))
            host = value, targets++;
        else if (!control_take_flag(&control, &arguments))
            help_or_refuse(*arguments, "evacuate", "--host node7",
                           " --rank R | --host NAME\n\n"
                           "Moves ranks of a running job to spares. No iteration is repeated.\n\n"
                           "  --rank R        this rank\n"
                           "  --host NAME     all ranks of this host\n");
    struct order order = {.kind = rank ? ORDER_MOVE_RANK : ORDER_LEAVE_HOST};
    if (targets != 1)
        fail_usage("give one --rank or one --host, as in `resil evacuate --host node7`");
    order.number = rank ? flags_count("--rank", rank) : 0;
    control_open(&control);
    int ranks = control.header.setting.ranks;
    if (order.number >= ranks)
        fail("the job has no rank %d; its ranks are 0 to %d", order.number, ranks - 1);
    while (roster_count(&control.roster, ROSTER_RANK) < ranks)
        if (!control_wait(&control, "the job to start"))
            fail("the job ended before it took the order");
    if (host)
        name_host(&control.roster, host, order.host);
    evacuate(&control, order);
    control_close(&control);
    return EXIT_SUCCESS;
}

static void add_spares(struct control *control, int count) {
    const struct setting *setting = &control->header.setting;
    if (!setting->may_have_spares)
        fail("this job cannot have spares; they need Open MPI 5's mpirun, and a --recovery other "
             "than relaunch");
    if (!setting->may_relaunch)
        fail("spares are added by a relaunch from files, and the job has none; start it with --dir "
             "or --refill-spares");
    struct answer answer =
        control_order(control, (struct order){.kind = ORDER_ADD_SPARES, .number = count});
    while (control->header.spares_wanted || !control->header.progress.has_checkpoint)
        if (!control_wait(control, "the job to go on with more spares"))
            fail("the job ended before it had more spares");
    if (setting->spares < answer.spares)
        fail("the job goes on with %d spares, not %d, since its hosts have no room for more",
             setting->spares, answer.spares);
    printf("the job goes on with %d %s\n", setting->spares,
           setting->spares == 1 ? "spare" : "spares");
}

int command_add_spares(char **arguments) {
    struct control control = {0};
    int count = 0;
    while (*arguments)
        if (!count && options_parse_count(*arguments, &count))
            arguments++;
        else if (!control_take_flag(&control, &arguments))
            help_or_refuse(*arguments, "add-spares", "2",
                           " N\n\nGives a running job N more spares. It stops at a checkpoint, and "
                           "goes on from\nthere in a new launch.\n\n");
    if (count < 1 || count > MOST_SPARES_TO_ADD)
        fail_usage("give a number of spares from 1 to %d, as in `resil add-spares 2`",
                   MOST_SPARES_TO_ADD);
    control_open(&control);
    add_spares(&control, count);
    control_close(&control);
    return EXIT_SUCCESS;
}
