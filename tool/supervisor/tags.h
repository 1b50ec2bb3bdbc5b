// How mpirun says which process wrote a piece of output.
#ifndef RESIL_SUPERVISOR_TAGS_H
#define RESIL_SUPERVISOR_TAGS_H

#include <stddef.h>

// The value for mpirun's --output. Without "raw", PMIx 5.0 joins one process's unfinished line to
// the next text of any other, under that one's tag.
#define TAGS_OUTPUT_OPTION "tag:raw"

// The value for Hydra's -prepend-pattern, which gives its tags the same form.
#define TAGS_HYDRA_PATTERN "[1,%r]<stdout>: "

enum tag_style {
    TAGS_UNUSABLE,
    TAGS_JOINED,  // a tag and its text come in one write
    TAGS_APART,   // in two
    TAGS_NEEDLESS // there is one process, and no launcher
};

enum { NO_PROCESS = -1 };

struct piece {
    int process; // NO_PROCESS for mpirun's own words
    const char *text;
    size_t size;
};

// Takes the tag, if there is one, off what mpirun wrote in one call.
struct piece tags_strip(const char *packet, size_t size);

// The first of mpirun's arguments that sets the form of its output, or NULL.
const char *tags_find_rival_option(char *const *arguments);

#endif
