// What the wrapper knows about the options of gcc and clang.
#ifndef RESIL_WRAPPER_COMPILER_OPTIONS_H
#define RESIL_WRAPPER_COMPILER_OPTIONS_H

// The commands that the wrapper makes out of the user's one.
enum step {
    STEP_PREPROCESS = 1 << 0,   // the source, for the instrumenter
    STEP_DEPENDENCIES = 1 << 1, // added to that, to write the user's .d file
    STEP_WARN = 1 << 2,         // the source as it is, for the user's diagnostics
    STEP_INSTRUMENT = 1 << 3,
    STEP_COMPILE = 1 << 4, // the instrumented text
    STEP_LINK = 1 << 5,
};

enum option_syntax {
    SYNTAX_FLAG,   // -c
    SYNTAX_PREFIX, // -Wl,...
    SYNTAX_VALUE,  // -Idir or -I dir
    SYNTAX_PAIR,   // -Xlinker word
};

// What an option tells the wrapper itself.
enum option_meaning {
    MEANS_NOTHING,
    MEANS_OUTPUT,
    MEANS_LANGUAGE,
    MEANS_COMPILE,
    MEANS_ASSEMBLY,
    MEANS_SYNTAX_ONLY,
    MEANS_PREPROCESS,
    MEANS_NO_CODE, // the compiler only prints something
    MEANS_VERSION,
    MEANS_SHOW, // a question for the MPI wrapper
    MEANS_DEPENDENCIES,
    MEANS_DEPENDENCY_FILE,
    MEANS_DEPENDENCY_TARGET,
    MEANS_LINKER_INPUT,
    MEANS_STATIC,
    MEANS_PARTIAL_LINK,
    MEANS_NO_WARNINGS,
    MEANS_LATE_DIAGNOSTICS, // asks for messages that come from the optimizer or the back end
    MEANS_SIDE_FILES,       // makes files that are named after the output
    MEANS_TEMPORARIES,      // the same, for the results of each step
    MEANS_OFFLOADING,
    MEANS_ERRORS,   // out of warnings
    MEANS_WARNINGS, // beyond the default ones
    MEANS_DEBUG,
    MEANS_OPTIMIZATION,
    MEANS_STANDARD,
    // These matter for Fortran only.
    MEANS_CPP,
    MEANS_SOURCE_FORM,
    MEANS_FIXED_COLUMNS,
    MEANS_OPENMP,
    MEANS_STACK_ARRAYS,
    MEANING_COUNT
};

struct compiler_option {
    const char *spelling;
    enum option_syntax syntax;
    unsigned steps; // those that are given the option
    enum option_meaning meaning;
};

// The row for `word`, which starts with a dash. An unknown option is a flag for every step.
const struct compiler_option *compiler_option_find(const char *word);

#endif
