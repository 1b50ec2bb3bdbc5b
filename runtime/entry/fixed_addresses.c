#include "entry/fixed_addresses.h"

#include "base/buffer.h"
#include "base/context.h"
#include "files/copy.h"
#include "state/areas.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#define RESTARTED_VARIABLE "RESIL_RESTARTED"
#define OWN_FILE "/proc/self/exe"

enum { STACK_ALIGNMENT = 128 << 10 };

// Tools show a process by the name that it was started with.
static const char *own_path(char room[PATH_MAX]) {
    const char *given = (const char *)getauxval(AT_EXECFN);
    struct stat named, running;
    if (stat(given, &named) == 0 && stat(OWN_FILE, &running) == 0 &&
        named.st_dev == running.st_dev && named.st_ino == running.st_ino)
        return given;
    return realpath(OWN_FILE, room) ? room : OWN_FILE;
}

// Unlike argv, the kernel's list includes a loader that was run by name, and its options.
static void restart(void) {
    struct buffer text = {0}, words = {0}, variables = {0};
    copy_whole_file("/proc/self/cmdline", &text);
    for (char *word = text.data; word < text.data + text.size; word += strlen(word) + 1)
        BUFFER_PUSH(&words, char *, word);
    BUFFER_PUSH(&words, char *, NULL);
    for (char **entry = environ; *entry; entry++)
        BUFFER_PUSH(&variables, char *, *entry);
    BUFFER_PUSH(&variables, const char *, RESTARTED_VARIABLE "=1");
    BUFFER_PUSH(&variables, char *, NULL);
    // With -pg this timer is already running, and would outlast its handler.
    struct itimerval profiling = {0};
    NEXT(setitimer)(ITIMER_PROF, &(struct itimerval){0}, &profiling);
    if (text.size)
        execve(own_path((char[PATH_MAX]){0}), BUFFER_AT(&words, char *, 0),
               BUFFER_AT(&variables, char *, 0));
    NEXT(setitimer)(ITIMER_PROF, &profiling, NULL);
    buffer_release(&text);
    buffer_release(&words);
    buffer_release(&variables);
}

bool fixed_addresses_start(void) {
    int persona = personality(UINT_MAX);
    bool is_fixed = persona != -1 && (persona & ADDR_NO_RANDOMIZE);
    bool has_restarted = getenv(RESTARTED_VARIABLE);
    unsetenv(RESTARTED_VARIABLE);
    if (persona == -1 || (is_fixed && !has_restarted))
        return is_fixed;
    // The kernel would not keep the setting for a privileged program.
    if (!has_restarted && !getauxval(AT_SECURE) &&
        personality((unsigned long)persona | ADDR_NO_RANDOMIZE) != -1)
        restart();
    // What the program starts is randomised as usual.
    personality((unsigned long)persona & ~(unsigned long)ADDR_NO_RANDOMIZE);
    return is_fixed;
}

size_t fixed_addresses_stack_padding(const void *frame) {
    return (uintptr_t)frame % STACK_ALIGNMENT;
}

// The program's name comes last, so that its length moves nothing else.
char **fixed_addresses_copy_arguments(int argc, char **argv) {
    size_t size = ((size_t)argc + 1) * sizeof *argv;
    for (int i = 0; i < argc; i++)
        size += strlen(argv[i]) + 1;
    char **copy = mmap((void *)AREA_OF_ARGUMENTS, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    if (copy == MAP_FAILED)
        return argv;
    char *text = (char *)(copy + argc + 1);
    for (int i = 1; i <= argc; i++)
        text = stpcpy(copy[i % argc] = text, argv[i % argc]) + 1;
    return copy;
}
