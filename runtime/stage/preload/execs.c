// Executes the copy of a program. If that fails, the call is made as it came, for the right error.
#include "stage/client/programs.h"
#include "stage/preload/interpose.h"

#include <spawn.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

static void try_copy(const char *name, bool searches, char *const arguments[],
                     char *const environment[]) {
    struct program program;
    if (!program_find(name, searches, environment, &program))
        return;
    char *words[program_count_words(arguments)];
    program_list_words(&program, arguments, words);
    syscall(SYS_execve, program.file, words, environment);
}

INTERPOSE(int, execve, const char *path, char *const arguments[], char *const environment[]) {
    try_copy(path, false, arguments, environment);
    return NEXT(execve)(path, arguments, environment);
}

INTERPOSE(int, execvpe, const char *name, char *const arguments[], char *const environment[]) {
    try_copy(name, true, arguments, environment);
    return NEXT(execvpe)(name, arguments, environment);
}

INTERPOSE(int, execv, const char *path, char *const arguments[]) {
    return staged_execve(path, arguments, environ);
}

INTERPOSE(int, execvp, const char *name, char *const arguments[]) {
    return staged_execvpe(name, arguments, environ);
}

static int execute_list(__typeof__(staged_execve) *execute, const char *name, const char *first,
                        va_list rest, bool has_environment) {
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);
    const char *words[count];
    for (size_t i = 0; i < count; i++)
        words[i] = i ? va_arg(rest, const char *) : first;
    return execute(name, (char **)words, has_environment ? va_arg(rest, char **) : environ);
}

#define WITH_LIST(name, execute, has_environment)                                                  \
    INTERPOSE(int, name, const char *path, const char *first, ...) {                               \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = execute_list(execute, path, first, rest, has_environment);                    \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }
WITH_LIST(execl, staged_execve, false)
WITH_LIST(execle, staged_execve, true)
WITH_LIST(execlp, staged_execvpe, false)

#define SPAWN_PARAMETERS                                                                           \
    pid_t *child, const char *name, const posix_spawn_file_actions_t *actions,                     \
        const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]

// The actions may change the directory that a relative path starts from.
static bool spawn_copy(__typeof__(posix_spawn) *spawn, bool searches, SPAWN_PARAMETERS) {
    struct program program;
    if ((actions && *name != '/') || !program_find(name, searches, environment, &program))
        return false;
    char *words[program_count_words(arguments)];
    program_list_words(&program, arguments, words);
    return spawn(child, program.file, actions, attributes, words, environment) == 0;
}

#define SPAWN(function, searches)                                                                  \
    INTERPOSE(int, function, SPAWN_PARAMETERS) {                                                   \
        __typeof__(posix_spawn) *next = NEXT(function);                                            \
        return spawn_copy(next, searches, child, name, actions, attributes, arguments,             \
                          environment)                                                             \
                   ? 0                                                                             \
                   : next(child, name, actions, attributes, arguments, environment);               \
    }
SPAWN(posix_spawn, false)
SPAWN(posix_spawnp, true)
