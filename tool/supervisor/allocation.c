#include "supervisor/allocation.h"

#include "common/bytes.h"
#include "common/fail.h"
#include "common/process.h"
#include "common/text.h"
#include "options/options.h"
#include "supervisor/hostlist.h"
#include "supervisor/launcher_flags.h"

#include <ctype.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

enum source { SOURCE_NONE, SOURCE_LIST, SOURCE_FILE, SOURCE_SLURM_LIST };

static enum source source_of(enum launcher_kind kind, const char *word) {
    enum { SRUN = 1 << LAUNCHER_SLURM, HYDRA = (1 << LAUNCHER_HYDRA) | (1 << LAUNCHER_PALS) };
    enum { OPEN_MPI = (1 << LAUNCHER_PRRTE) | (1 << LAUNCHER_ORTE) };
    static const struct {
        const char *flag;
        int launchers;
        enum source source;
    } flags[] = {{"H", OPEN_MPI, SOURCE_LIST},
                 {"host", OPEN_MPI | HYDRA, SOURCE_LIST},
                 {"hosts", HYDRA, SOURCE_LIST},
                 {"hostlist", HYDRA, SOURCE_LIST},
                 {"hostfile", OPEN_MPI | HYDRA, SOURCE_FILE},
                 {"machinefile", OPEN_MPI | HYDRA, SOURCE_FILE},
                 {"default-hostfile", OPEN_MPI, SOURCE_FILE},
                 {"f", HYDRA, SOURCE_FILE},
                 {"w", SRUN, SOURCE_SLURM_LIST},
                 {"nodelist", SRUN, SOURCE_SLURM_LIST}};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        if ((flags[i].launchers & (1 << kind)) && launcher_flag_is(word, flags[i].flag))
            return flags[i].source;
    return SOURCE_NONE;
}

// If word `*at` is a flag that names hosts, gives its value and moves to the last word of the two.
static enum source take_source(enum launcher_kind kind, const struct words *command, size_t *at,
                               const char **value) {
    enum source source = source_of(kind, command->items[*at]);
    return source != SOURCE_NONE && (*value = launcher_flag_value(command, at)) ? source
                                                                                : SOURCE_NONE;
}

void allocation_copy_other_words(struct words *others, enum launcher_kind kind,
                                 const struct words *command) {
    const char *value;
    for (size_t at = 0; at < command->count; at++)
        if (take_source(kind, command, &at, &value) == SOURCE_NONE)
            words_add(others, command->items[at]);
}

const char *allocation_next_hostfile(enum launcher_kind kind, const struct words *command,
                                     size_t *at) {
    const char *value;
    while (++*at < command->count)
        if (take_source(kind, command, at, &value) == SOURCE_FILE)
            return value;
    return NULL;
}

// Each time that a host is named again, it gets more slots.
static void add_host(struct allocation *allocation, const char *name, int slots) {
    for (size_t i = allocation->count; i-- > 0;) {
        struct host *host = &allocation->hosts[i];
        if (text_equal(host->name, name)) {
            host->slots = (host->slots ? host->slots : 1) + (slots ? slots : 1);
            return;
        }
    }
    allocation->hosts =
        allocated(realloc(allocation->hosts, (allocation->count + 1) * sizeof(struct host)));
    allocation->hosts[allocation->count++] =
        (struct host){.name = text_format("%s", name), .slots = slots};
}

// "NAME" or "NAME:SLOTS". An IPv6 address has more colons than one.
static void add_entry(struct allocation *allocation, char *entry, int slots) {
    char *colon = strchr(entry, ':');
    if (colon && colon == strrchr(entry, ':')) {
        *colon = '\0';
        if (!options_parse_count(colon + 1, &slots))
            slots = SLOTS_UNKNOWN;
    }
    add_host(allocation, entry, slots);
}

static void read_list(struct allocation *allocation, const char *list, int slots) {
    char *copy = text_format("%s", list), *rest = NULL;
    for (char *entry = strtok_r(copy, ",", &rest); entry; entry = strtok_r(NULL, ",", &rest))
        add_entry(allocation, entry, slots);
    free(copy);
}

static int find_slots(const char *words) {
    static const char *const keys[] = {"slots", "cpu", "count"};
    for (const char *at = words; *at; at++)
        for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
            if ((at == words || isspace((unsigned char)at[-1])) && text_starts_with(at, keys[i]))
                return (int)strtol(at + strlen(keys[i]) + strspn(at + strlen(keys[i]), " \t="),
                                   NULL, 10);
    return SLOTS_UNKNOWN;
}

// The launcher is the one to complain of a file that cannot be read.
static void read_file(struct allocation *allocation, const char *path) {
    char *text = text_read_file(path, NULL), *rest = NULL;
    if (!text)
        return;
    char *first = text + (text_skip_byte_order_mark(text) - text);
    for (char *line = strtok_r(first, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        line[strcspn(line, "#")] = '\0';
        line += strspn(line, " \t");
        size_t length = strcspn(line, " \t");
        int slots = find_slots(line + length);
        line[length] = '\0';
        if (length > 0)
            add_entry(allocation, line, slots);
    }
    free(text);
}

static void read_slurm_list(struct allocation *allocation, const char *list, const char *slots) {
    struct words names = {0};
    if (hostlist_expand(&names, list))
        for (size_t i = 0; i < names.count; i++)
            add_host(allocation, names.items[i], slots ? hostlist_count_at(slots, i) : 0);
    words_free(&names);
}

// LSF's list is "NAME SLOTS NAME SLOTS ...".
static void read_lsf_list(struct allocation *allocation, const char *list) {
    struct words words = {0};
    words_split(&words, list);
    int slots;
    for (size_t i = 0; i + 1 < words.count && options_parse_count(words.items[i + 1], &slots);
         i += 2)
        add_host(allocation, words.items[i], slots);
    words_free(&words);
}

// The file of PBS has a line for each slot, though PALS takes only the names from it.
static void read_pbs_file(struct allocation *allocation, const char *path) {
    read_file(allocation, path);
    for (size_t i = 0; i < allocation->count; i++)
        if (allocation->hosts[i].slots == SLOTS_UNKNOWN)
            allocation->hosts[i].slots = 1;
}

// Flux writes its lists as Slurm does.
static void read_flux_instance(struct allocation *allocation, const char *flux) {
    struct words question = {0};
    WORDS_ADD(&question, flux, "getattr", "hostlist");
    int status;
    char *list = process_capture(&question, false, &status);
    list[strcspn(list, "\n")] = '\0';
    if (status == 0)
        read_slurm_list(allocation, list, NULL);
    free(list);
}

static void read_scheduler(struct allocation *allocation, enum launcher_kind kind,
                           const struct words *command) {
    const char *value;
    if (kind == LAUNCHER_FLUX)
        read_flux_instance(allocation, command->items[0]);
    else if (kind == LAUNCHER_PALS && (value = text_from_environment("PALS_HOSTLIST")))
        read_list(allocation, value, SLOTS_UNKNOWN);
    else if (kind == LAUNCHER_PALS && (value = text_from_environment("PALS_HOSTFILE")))
        read_file(allocation, value);
    else if ((value = text_from_environment("SLURM_JOB_NODELIST")))
        read_slurm_list(allocation, value, text_from_environment("SLURM_TASKS_PER_NODE"));
    else if ((value = text_from_environment("PBS_NODEFILE")))
        (kind == LAUNCHER_PALS ? read_file : read_pbs_file)(allocation, value);
    else if ((value = text_from_environment("LSB_MCPU_HOSTS")))
        read_lsf_list(allocation, value);
}

struct allocation allocation_read(enum launcher_kind kind, const struct words *command) {
    struct allocation listed = {0}, filed = {0};
    for (size_t at = 0; at < command->count; at++) {
        const char *value = NULL;
        enum source source = take_source(kind, command, &at, &value);
        if (source == SOURCE_LIST)
            read_list(&listed, value,
                      kind == LAUNCHER_HYDRA || kind == LAUNCHER_PALS ? SLOTS_UNKNOWN : 1);
        else if (source == SOURCE_SLURM_LIST && !strchr(value, '/'))
            read_slurm_list(&listed, value, NULL);
        else if (source != SOURCE_NONE)
            read_file(&filed, value);
    }
    if (listed.count == 0 && filed.count > 0)
        return filed;
    // Given both, Open MPI takes from the file the hosts in the list.
    for (size_t i = 0; i < listed.count; i++) {
        const struct host *entry = allocation_find(&filed, listed.hosts[i].name, NULL);
        if (entry && listed.hosts[i].slots == 1)
            listed.hosts[i].slots = entry->slots;
    }
    allocation_free(&filed);
    if (listed.count == 0 && kind != LAUNCHER_NONE && kind != LAUNCHER_PMIX)
        read_scheduler(&listed, kind, command);
    return listed;
}

static const char *without_user(const char *name) {
    const char *at = strchr(name, '@');
    return at ? at + 1 : name;
}

bool allocation_is_same_name(const char *left, const char *right) {
    size_t length = strlen(left) < strlen(right) ? strlen(left) : strlen(right);
    return strncasecmp(left, right, length) == 0 && (!left[length] || left[length] == '.') &&
           (!right[length] || right[length] == '.');
}

static bool has_address(const char *name, const char *address) {
    struct addrinfo *found = NULL;
    if (getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0)
        return false;
    bool has = false;
    for (const struct addrinfo *entry = found; entry && !has; entry = entry->ai_next) {
        char text[NI_MAXHOST];
        has = getnameinfo(entry->ai_addr, entry->ai_addrlen, text, sizeof text, NULL, 0,
                          NI_NUMERICHOST) == 0 &&
              text_equal(text, address);
    }
    freeaddrinfo(found);
    return has;
}

struct host *allocation_find(const struct allocation *allocation, const char *name,
                             const char *address) {
    for (size_t i = 0; i < allocation->count; i++)
        if (allocation_is_same_name(without_user(allocation->hosts[i].name), name))
            return &allocation->hosts[i];
    for (size_t i = 0; address && i < allocation->count; i++)
        if (has_address(without_user(allocation->hosts[i].name), address))
            return &allocation->hosts[i];
    return NULL;
}

size_t allocation_hosts_left(const struct allocation *allocation) {
    size_t left = 0;
    for (size_t i = 0; i < allocation->count; i++)
        left += !allocation->hosts[i].is_lost;
    return left;
}

long allocation_slots_left(const struct allocation *allocation, long assumed) {
    long slots = 0;
    for (size_t i = 0; i < allocation->count; i++)
        if (!allocation->hosts[i].is_lost)
            slots += allocation->hosts[i].slots ? allocation->hosts[i].slots : assumed;
    return slots;
}

char *allocation_names_left(const struct allocation *allocation, size_t limit) {
    struct bytes names = {0};
    for (size_t i = 0, taken = 0; i < allocation->count && taken < limit; i++) {
        if (allocation->hosts[i].is_lost)
            continue;
        if (taken++ > 0)
            bytes_append(&names, ",", 1);
        bytes_append(&names, allocation->hosts[i].name, strlen(allocation->hosts[i].name));
    }
    bytes_append(&names, "", 1);
    return names.data;
}

void allocation_free(struct allocation *allocation) {
    for (size_t i = 0; i < allocation->count; i++)
        free(allocation->hosts[i].name);
    free(allocation->hosts);
    *allocation = (struct allocation){0};
}
