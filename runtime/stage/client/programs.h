// Finds the copy of a program that is about to be executed.
#ifndef RESIL_STAGE_PROGRAMS_H
#define RESIL_STAGE_PROGRAMS_H

#include "stage/client/walk.h"

#define AUDIT_LIBRARY "libresil-stage-audit.so"
#define PRELOAD_LIBRARY "libresil-stage.so"

// The kernel reads no more of a script's first line.
enum { SCRIPT_LINE_SIZE = 256 };

struct program {
    char file[COPY_PATH_SIZE]; // to be executed
    // For a script.
    char script[STAGE_PATH_SIZE];
    char line[SCRIPT_LINE_SIZE];
    char *interpreter; // or NULL
    char *option;      // or NULL
};

// Returns false if the call should go ahead as it is. `searches` is for the calls that use PATH.
bool program_find(const char *name, bool searches, char *const environment[],
                  struct program *program);

size_t program_count_words(char *const arguments[]);
// `words` needs room for program_count_words.
void program_list_words(struct program *program, char *const arguments[], char **words);

#endif
