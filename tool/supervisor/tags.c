#include "supervisor/tags.h"

#include "supervisor/launcher_flags.h"

#include <ctype.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>

static bool take_text(struct piece *rest, const char *text) {
    size_t size = strlen(text);
    if (rest->size < size || memcmp(rest->text, text, size) != 0)
        return false;
    rest->text += size;
    rest->size -= size;
    return true;
}

static bool take_number(struct piece *rest, int *number) {
    const char *start = rest->text;
    long long value = 0;
    for (; rest->size > 0 && isdigit((unsigned char)*rest->text); rest->text++, rest->size--) {
        value = (value * 10) + (*rest->text - '0');
        if (value > INT_MAX)
            return false;
    }
    *number = (int)value;
    return rest->text != start;
}

// A tag is "[JOB,PROCESS]<STREAM>: ". Job 0 is mpirun with its daemons.
struct piece tags_strip(const char *packet, size_t size) {
    struct piece whole = {NO_PROCESS, packet, size}, rest = whole;
    int job, process;
    if (!take_text(&rest, "[") || !take_number(&rest, &job) || !take_text(&rest, ",") ||
        !take_number(&rest, &process) ||
        !(take_text(&rest, "]<stdout>: ") || take_text(&rest, "]<stderr>: ") ||
          take_text(&rest, "]<stddiag>: ")))
        return whole;
    rest.process = job == 0 ? NO_PROCESS : process;
    return rest;
}

const char *tags_find_rival_option(char *const *arguments) {
    static const char *const rivals[] = {"output",
                                         "output-directory",
                                         "output-filename",
                                         "tag-output",
                                         "timestamp-output",
                                         "merge-stderr-to-stdout",
                                         "xml",
                                         "l",
                                         "prepend-rank",
                                         "prepend-pattern",
                                         "outfile-pattern",
                                         "errfile-pattern",
                                         "outfile",
                                         "errfile"};
    for (; *arguments; arguments++)
        for (size_t i = 0; i < sizeof rivals / sizeof *rivals; i++)
            if (launcher_flag_is(*arguments, rivals[i]))
                return *arguments;
    return NULL;
}
