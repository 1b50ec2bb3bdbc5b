// The variables that the program has set or removed. All others are the launch's own.
#include "job/callers.h"
#include "process/pointer.h"
#include "process/process.h"
#include "process/results.h"
#include "replay/answers.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

// An entry is a "NAME=value" of `environ`.
struct change {
    char *name;
    char *first_entry; // before the program changed it; null if there was none
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer changes;

static char *entry_of(const char *name) {
    char *value = NEXT(getenv)(name);
    return value ? value - strlen(name) - 1 : NULL;
}

// `text` is a name or an entry.
static void note_change(const char *text) {
    IN_RUNTIME;
    size_t length = strcspn(text, "=");
    pthread_mutex_lock(&lock);
    bool is_known = false;
    BUFFER_EACH(&changes, const struct change, change)
        is_known |= strncmp(change->name, text, length) == 0 && !change->name[length];
    if (!is_known) {
        char *name = memcpy(checked_calloc(1, length + 1), text, length);
        BUFFER_PUSH(&changes, struct change, name, entry_of(name));
    }
    pthread_mutex_unlock(&lock);
}

static bool has_changed(const char *name) {
    bool found = false;
    pthread_mutex_lock(&lock);
    BUFFER_EACH(&changes, const struct change, change)
        found |= strcmp(change->name, name) == 0;
    pthread_mutex_unlock(&lock);
    return found;
}

// The C library answers a null name with EINVAL, whatever its header says.
static bool is_name(const char *volatile name) {
    return name && *name && !strchr(name, '=');
}

RESIL_EXPORT int setenv(const char *name, const char *value, int overwrites) {
    if (called_by_program(CALLER) && is_name(name) && (overwrites || !entry_of(name)))
        note_change(name);
    return NEXT(setenv)(name, value, overwrites);
}

RESIL_EXPORT int unsetenv(const char *name) {
    if (called_by_program(CALLER) && is_name(name))
        note_change(name);
    return NEXT(unsetenv)(name);
}

RESIL_EXPORT int putenv(char *entry) {
    if (called_by_program(CALLER))
        note_change(entry);
    return NEXT(putenv)(entry);
}

RESIL_EXPORT int clearenv(void) {
    if (called_by_program(CALLER))
        for (char **entry = environ; entry && *entry; entry++)
            note_change(*entry);
    return NEXT(clearenv)();
}

// The launcher numbers processes, and counts the spares among them.
static char *in_terms_of_ranks(const char *name, char *entry, const void *caller) {
    static struct {
        const char *name;
        bool is_size;
        char entry[48];
    } variables[] = {{.name = "OMPI_COMM_WORLD_RANK"},
                     {.name = "PMIX_RANK"},
                     {.name = "OMPI_COMM_WORLD_SIZE", .is_size = true}};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        if (strcmp(name, variables[i].name) != 0 || has_changed(name))
            continue;
        int given = (int)strtol(entry + strlen(name) + 1, NULL, 10);
        int number = variables[i].is_size  ? given - settings.spares
                     : job.rank == NO_RANK ? given
                                           : job.rank;
        // A spare that has asked before MPI_Init must go through that code again.
        if (!job_has_started() && !variables[i].is_size)
            answer_pass(caller, name, &number, sizeof number);
        if (number == given)
            break;
        snprintf(variables[i].entry, sizeof variables[i].entry, "%s=%d", name, number);
        return variables[i].entry;
    }
    return entry;
}

static char *value_for(const void *caller, const char *name, char *value) {
    if (!value || !called_by_program(caller))
        return value;
    size_t lead = strlen(name) + 1;
    if (pointer_is_into_program(value))
        return value;
    char *entry = in_terms_of_ranks(name, value - lead, caller);
    // No type would show a library's pointer into this launch's environment.
    bool is_for_library = modules_save_all && caller_module(caller)->class == MODULE_ADOPTED;
    return (is_for_library ? results_saved_text(entry) : results_lasting_text(entry)) + lead;
}

RESIL_EXPORT char *getenv(const char *name) {
    return value_for(CALLER, name, NEXT(getenv)(name));
}

RESIL_EXPORT char *secure_getenv(const char *name) {
    return value_for(CALLER, name, NEXT(secure_getenv)(name));
}

static void audit(struct problem *problem) {
    static char **from_set_up;
    static bool has_looked;
    if (!has_looked)
        from_set_up = environ;
    has_looked = true;
    if (environ != from_set_up && pointer_is_into_program(environ))
        problem_set(problem, "the program assigns to `environ` in the loop; use setenv, putenv "
                             "and unsetenv, or assign before the loop");
}

// A string given to putenv stays the program's, which may change even its name. It is stored as
// its location. Any other change is stored as its entry, or for a removal as the name.
static void save(struct buffer *image, const struct landmarks *landmarks) {
    if (pointer_is_into_program(environ))
        return;
    BUFFER_EACH(&changes, const struct change, change) {
        const char *entry = entry_of(change->name), *text = entry ? entry : change->name;
        if (entry && pointer_is_into_program(entry))
            continue;
        BUFFER_PUSH(image, struct location, 0);
        buffer_append_sized(image, text, strlen(text) + 1);
    }
    for (char **entry = environ; changes.size && entry && *entry; entry++)
        if (pointer_is_into_program(*entry)) {
            pointer_append(image, landmarks, *entry);
            buffer_append_sized(image, *entry, strlen(*entry) + 1);
        }
}

// The program's strings may have been freed, so their names cannot be trusted.
static void drop_strings_of_program(void) {
    char **kept = environ;
    for (char **entry = environ; *entry; entry++)
        if (!pointer_is_into_program(*entry))
            *kept++ = *entry;
    *kept = NULL;
}

static bool zone_has_changed;

static void prepare(struct reader saved, bool replaying) {
    (void)saved, (void)replaying;
    zone_has_changed = has_changed("TZ");
    if (!changes.size || pointer_is_into_program(environ))
        return;
    if (environ)
        drop_strings_of_program();
    BUFFER_EACH(&changes, const struct change, change) {
        NEXT(putenv)(change->first_entry ? change->first_entry : change->name);
        free(change->name);
    }
    changes.size = 0;
}

static void restore(struct reader saved, const struct landmarks *landmarks, bool replaying) {
    (void)replaying;
    while (saved.left) {
        struct location place = *READER_TAKE(&saved, struct location);
        const char *text = reader_take_sized(&saved).at, *equals = strchr(text, '=');
        note_change(text);
        char *name = strndup(text, strcspn(text, "="));
        int failed = !name        ? -1
                     : place.kind ? NEXT(putenv)(location_address(landmarks, place))
                     : equals     ? NEXT(setenv)(name, equals + 1, true)
                                  : NEXT(unsetenv)(name);
        if (failed && (!name || *name))
            report_fatal("no memory to restore the environment; run fewer ranks on each node");
        free(name);
    }
    if (zone_has_changed || has_changed("TZ"))
        tzset();
}

static void each_location(struct reader saved, const struct location_visitor *visitor) {
    for (; saved.left; reader_take_sized(&saved))
        pointer_visit(visitor, READER_TAKE(&saved, struct location));
}

const struct provider environment_provider = {.tag = "environ",
                                              .audit = audit,
                                              .save = save,
                                              .prepare = prepare,
                                              .restore = restore,
                                              .each_location = each_location};
