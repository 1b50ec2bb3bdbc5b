#include "stage/client/programs.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// A copy that ran without the libraries would take itself to be in the cache.
static bool keeps_staging(char *const environment[]) {
    static const char *const needs[][2] = {
        {"LD_AUDIT=", AUDIT_LIBRARY}, {"LD_PRELOAD=", PRELOAD_LIBRARY}, {CACHE_VARIABLE "=", "/"}};
    unsigned met = 0;
    for (; environment && *environment; environment++)
        for (unsigned i = 0; i < 3; i++)
            if (strncmp(*environment, needs[i][0], strlen(needs[i][0])) == 0 &&
                strstr(*environment, needs[i][1]))
                met |= 1U << i;
    return met == 7;
}

// As the kernel reads it: the interpreter, and all the rest as one word.
static bool read_script_line(struct program *program) {
    long file = syscall(SYS_openat, AT_FDCWD, program->file, O_RDONLY | O_CLOEXEC);
    long size = syscall(SYS_read, file, program->line, sizeof program->line);
    syscall(SYS_close, file);
    char *end = size > 2 ? memchr(program->line, '\n', (size_t)size) : NULL;
    if (!end)
        return false;
    do
        *end-- = '\0';
    while (*end == ' ' || *end == '\t');
    program->interpreter = program->line + 2 + strspn(program->line + 2, " \t");
    char *gap = program->interpreter + strcspn(program->interpreter, " \t");
    program->option = *gap ? gap + strspn(gap, " \t") : NULL;
    *gap = '\0';
    return *program->interpreter == '/';
}

static bool stage(const char *path, struct place *place, struct program *program) {
    program->interpreter = program->option = NULL;
    if (walk_to_copy(place, USE_RUN, program->file))
        return true;
    if (!walk_to_copy(place, USE_INTERPRET, program->file) || !read_script_line(program))
        return false;
    stpcpy(program->script, path);
    walk(program->interpreter, WALK_FOLLOW, place);
    if (!walk_to_copy(place, USE_RUN, program->file))
        stpcpy(program->file, program->interpreter);
    return true;
}

static bool search(const char *name, const char *directories, struct program *program) {
    for (;; directories++) {
        char path[STAGE_PATH_SIZE];
        int length = (int)strcspn(directories, ":");
        if (snprintf(path, sizeof path, "%.*s%s%s", length, directories, length ? "/" : "", name) >=
            (int)sizeof path)
            return false;
        struct place place;
        walk(path, WALK_FOLLOW, &place);
        if (place.finding == FOUND)
            return stage(path, &place, program);
        // Named outright, so that the C library does not try the shared directories before it.
        if (place.finding == DIRECT && syscall(SYS_faccessat, AT_FDCWD, path, X_OK) == 0) {
            program->interpreter = program->option = NULL;
            return stpcpy(program->file, path);
        }
        directories += length;
        if (!*directories)
            return false;
    }
}

bool program_find(const char *name, bool searches, char *const environment[],
                  struct program *program) {
    if (!client_is_on() || !keeps_staging(environment) || !*name)
        return false;
    if (searches && !strchr(name, '/')) {
        const char *directories = getenv("PATH");
        return directories && search(name, directories, program);
    }
    struct place place;
    walk(name, WALK_FOLLOW, &place);
    return stage(name, &place, program);
}

size_t program_count_words(char *const arguments[]) {
    size_t count = 0;
    while (arguments && arguments[count])
        count++;
    return count + 4;
}

void program_list_words(struct program *program, char *const arguments[], char **words) {
    if (program->interpreter) {
        *words++ = program->interpreter;
        if (program->option)
            *words++ = program->option;
        *words++ = program->script;
        arguments += arguments && *arguments;
    }
    while (arguments && *arguments)
        *words++ = *arguments++;
    *words = NULL;
}
