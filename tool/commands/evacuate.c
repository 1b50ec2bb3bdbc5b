// `resil evacuate`: orders ranks to move to spares, and waits until they have.
#include "commands/commands.h"
#include "commands/control.h"
#include "commands/flags.h"
#include "common/fail.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

static const char help[] = "usage: resil evacuate --rank R | --host NAME\n\n"
                           "Moves ranks of a running job to spares. No iteration is repeated.\n\n"
                           "  --rank R        this rank\n"
                           "  --host NAME     all ranks of this host\n" CONTROL_HELP
                           "\nexample:\n  resil evacuate --host node7 --dir checkpoints\n";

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
            flags_help_or_refuse("evacuate", *arguments, help);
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
