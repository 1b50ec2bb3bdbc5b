#include "wrapper/compiler_options.h"

#include "common/text.h"

enum {
    NO_STEP = 0,
    // The link step also compiles what Resil leaves alone, such as assembler and Fortran.
    SOURCE_STEPS = STEP_PREPROCESS | STEP_WARN | STEP_LINK,
    REPORTING_STEPS = STEP_WARN | STEP_LINK,
    CODE_STEPS = STEP_COMPILE | STEP_LINK,
    COMPILER_STEPS = SOURCE_STEPS | STEP_COMPILE,
    ALL_STEPS = COMPILER_STEPS | STEP_INSTRUMENT,
};

// The first row that matches wins.
static const struct compiler_option options[] = {
    {"-c", SYNTAX_FLAG, NO_STEP, MEANS_COMPILE},
    {"--compile", SYNTAX_FLAG, NO_STEP, MEANS_COMPILE},
    {"-S", SYNTAX_FLAG, NO_STEP, MEANS_ASSEMBLY},
    {"--assemble", SYNTAX_FLAG, NO_STEP, MEANS_ASSEMBLY},
    {"-E", SYNTAX_FLAG, NO_STEP, MEANS_PREPROCESS},
    {"--preprocess", SYNTAX_FLAG, NO_STEP, MEANS_PREPROCESS},
    {"-fsyntax-only", SYNTAX_FLAG, NO_STEP, MEANS_SYNTAX_ONLY},
    {"-o", SYNTAX_VALUE, NO_STEP, MEANS_OUTPUT},
    {"--output=", SYNTAX_PREFIX, NO_STEP, MEANS_OUTPUT},
    {"--output", SYNTAX_PAIR, NO_STEP, MEANS_OUTPUT},
    {"-x", SYNTAX_VALUE, NO_STEP, MEANS_LANGUAGE},
    {"--language=", SYNTAX_PREFIX, NO_STEP, MEANS_LANGUAGE},
    {"--language", SYNTAX_PAIR, NO_STEP, MEANS_LANGUAGE},

    // Questions
    {"--version", SYNTAX_FLAG, NO_STEP, MEANS_VERSION},
    {"--help", SYNTAX_PREFIX, NO_STEP, MEANS_NO_CODE},
    {"-###", SYNTAX_FLAG, NO_STEP, MEANS_NO_CODE},
    {"-M", SYNTAX_FLAG, NO_STEP, MEANS_NO_CODE},
    {"-MM", SYNTAX_FLAG, NO_STEP, MEANS_NO_CODE},
    {"--analyze", SYNTAX_FLAG, NO_STEP, MEANS_NO_CODE},
    {"-print-", SYNTAX_PREFIX, NO_STEP, MEANS_NO_CODE},
    {"--print-", SYNTAX_PREFIX, NO_STEP, MEANS_NO_CODE},
    {"-dumpversion", SYNTAX_FLAG, NO_STEP, MEANS_NO_CODE},
    {"-dumpfullversion", SYNTAX_FLAG, NO_STEP, MEANS_NO_CODE},
    {"-dumpmachine", SYNTAX_FLAG, NO_STEP, MEANS_NO_CODE},
    {"-dumpspecs", SYNTAX_FLAG, NO_STEP, MEANS_NO_CODE},
    {"--showme", SYNTAX_PREFIX, NO_STEP, MEANS_SHOW},
    {"-showme", SYNTAX_PREFIX, NO_STEP, MEANS_SHOW},
    {"-show", SYNTAX_FLAG, NO_STEP, MEANS_SHOW},

    // Dependency files
    {"-MD", SYNTAX_FLAG, STEP_DEPENDENCIES, MEANS_DEPENDENCIES},
    {"-MMD", SYNTAX_FLAG, STEP_DEPENDENCIES, MEANS_DEPENDENCIES},
    {"--write-dependencies", SYNTAX_FLAG, STEP_DEPENDENCIES, MEANS_DEPENDENCIES},
    {"--write-user-dependencies", SYNTAX_FLAG, STEP_DEPENDENCIES, MEANS_DEPENDENCIES},
    {"-MF", SYNTAX_VALUE, STEP_DEPENDENCIES, MEANS_DEPENDENCY_FILE},
    {"-MT", SYNTAX_VALUE, STEP_DEPENDENCIES, MEANS_DEPENDENCY_TARGET},
    {"-MQ", SYNTAX_VALUE, STEP_DEPENDENCIES, MEANS_DEPENDENCY_TARGET},
    {"-MJ", SYNTAX_VALUE, STEP_WARN, MEANS_NOTHING},
    {"-MP", SYNTAX_FLAG, STEP_DEPENDENCIES, MEANS_NOTHING},
    {"-MG", SYNTAX_FLAG, STEP_DEPENDENCIES, MEANS_NOTHING},
    {"-Wp,-M", SYNTAX_PREFIX, STEP_DEPENDENCIES, MEANS_NOTHING},

    // The preprocessor
    {"-D", SYNTAX_VALUE, SOURCE_STEPS, MEANS_NOTHING},
    {"-U", SYNTAX_VALUE, SOURCE_STEPS, MEANS_NOTHING},
    {"-I", SYNTAX_VALUE, SOURCE_STEPS, MEANS_NOTHING},
    {"-A", SYNTAX_VALUE, SOURCE_STEPS, MEANS_NOTHING},
    {"-include-pch", SYNTAX_PAIR, SOURCE_STEPS, MEANS_NOTHING},
    {"-include", SYNTAX_VALUE, SOURCE_STEPS, MEANS_NOTHING},
    {"--include=", SYNTAX_PREFIX, SOURCE_STEPS, MEANS_NOTHING},
    {"--include", SYNTAX_PAIR, SOURCE_STEPS, MEANS_NOTHING},
    {"-imacros", SYNTAX_VALUE, SOURCE_STEPS, MEANS_NOTHING},
    {"-isystem", SYNTAX_VALUE, SOURCE_STEPS, MEANS_NOTHING},
    {"-cxx-isystem", SYNTAX_VALUE, SOURCE_STEPS, MEANS_NOTHING},
    {"-iquote", SYNTAX_VALUE, SOURCE_STEPS, MEANS_NOTHING},
    {"-idirafter", SYNTAX_VALUE, SOURCE_STEPS, MEANS_NOTHING},
    {"-iprefix", SYNTAX_VALUE, SOURCE_STEPS, MEANS_NOTHING},
    {"-iwithprefixbefore", SYNTAX_VALUE, SOURCE_STEPS, MEANS_NOTHING},
    {"-iwithprefix", SYNTAX_VALUE, SOURCE_STEPS, MEANS_NOTHING},
    {"-isysroot", SYNTAX_VALUE, SOURCE_STEPS, MEANS_NOTHING},
    {"-imultilib", SYNTAX_VALUE, SOURCE_STEPS, MEANS_NOTHING},
    {"-Wp,", SYNTAX_PREFIX, SOURCE_STEPS, MEANS_NOTHING},
    {"-Xpreprocessor", SYNTAX_PAIR, SOURCE_STEPS, MEANS_NOTHING},
    {"-undef", SYNTAX_FLAG, SOURCE_STEPS, MEANS_NOTHING},
    // Preprocessed text is UTF-8, whatever the source was.
    {"-finput-charset=", SYNTAX_PREFIX, SOURCE_STEPS, MEANS_NOTHING},

    // These would change the form of the text that the instrumenter reads.
    {"-P", SYNTAX_FLAG, NO_STEP, MEANS_NOTHING},
    {"-C", SYNTAX_FLAG, NO_STEP, MEANS_NOTHING},
    {"-CC", SYNTAX_FLAG, NO_STEP, MEANS_NOTHING},
    {"-dM", SYNTAX_FLAG, NO_STEP, MEANS_NOTHING},
    {"-dN", SYNTAX_FLAG, NO_STEP, MEANS_NOTHING},
    {"-dI", SYNTAX_FLAG, NO_STEP, MEANS_NOTHING},
    {"-dU", SYNTAX_FLAG, NO_STEP, MEANS_NOTHING},
    {"-fdirectives-only", SYNTAX_FLAG, NO_STEP, MEANS_NOTHING},
    {"-frewrite-includes", SYNTAX_FLAG, NO_STEP, MEANS_NOTHING},
    {"-fpch-preprocess", SYNTAX_FLAG, NO_STEP, MEANS_NOTHING},

    // The linker
    {"-l", SYNTAX_VALUE, STEP_LINK, MEANS_LINKER_INPUT},
    {"-Wl,", SYNTAX_PREFIX, STEP_LINK, MEANS_LINKER_INPUT},
    {"-Xlinker", SYNTAX_PAIR, STEP_LINK, MEANS_LINKER_INPUT},
    {"-L", SYNTAX_VALUE, STEP_LINK, MEANS_NOTHING},
    {"-T", SYNTAX_VALUE, STEP_LINK, MEANS_NOTHING},
    {"-u", SYNTAX_PAIR, STEP_LINK, MEANS_NOTHING},
    {"-e", SYNTAX_PAIR, STEP_LINK, MEANS_NOTHING},
    {"-z", SYNTAX_VALUE, STEP_LINK, MEANS_NOTHING},
    {"-rpath", SYNTAX_PAIR, STEP_LINK, MEANS_NOTHING},
    {"-r", SYNTAX_FLAG, STEP_LINK, MEANS_PARTIAL_LINK},
    {"-s", SYNTAX_FLAG, STEP_LINK, MEANS_NOTHING},
    {"-static", SYNTAX_FLAG, STEP_LINK, MEANS_STATIC},
    {"--static", SYNTAX_FLAG, STEP_LINK, MEANS_STATIC},
    {"-static-pie", SYNTAX_FLAG, STEP_LINK, MEANS_STATIC},
    // The runtime loads the shared C++ library. A second one would keep state out of its sight.
    {"-static-libstdc++", SYNTAX_FLAG, 0, MEANS_NOTHING},
    // The same holds for the library of Fortran, which is saved as a whole.
    {"-static-libgfortran", SYNTAX_FLAG, 0, MEANS_NOTHING},
    {"-static-", SYNTAX_PREFIX, STEP_LINK, MEANS_NOTHING},
    {"-shared", SYNTAX_PREFIX, STEP_LINK, MEANS_NOTHING},
    {"-pie", SYNTAX_FLAG, STEP_LINK, MEANS_NOTHING},
    {"-no-pie", SYNTAX_FLAG, STEP_LINK, MEANS_NOTHING},
    {"-rdynamic", SYNTAX_FLAG, STEP_LINK, MEANS_NOTHING},
    {"-nostdlib", SYNTAX_PREFIX, SOURCE_STEPS, MEANS_NOTHING},
    {"-nostartfiles", SYNTAX_FLAG, STEP_LINK, MEANS_NOTHING},
    {"-nodefaultlibs", SYNTAX_FLAG, STEP_LINK, MEANS_NOTHING},
    {"-fuse-ld=", SYNTAX_PREFIX, STEP_LINK, MEANS_NOTHING},
    {"--ld-path=", SYNTAX_PREFIX, STEP_LINK, MEANS_NOTHING},
    {"-rtlib=", SYNTAX_PREFIX, STEP_LINK, MEANS_NOTHING},
    {"--rtlib=", SYNTAX_PREFIX, STEP_LINK, MEANS_NOTHING},

    // Messages are about the user's source, and come once.
    {"-w", SYNTAX_FLAG, REPORTING_STEPS, MEANS_NO_WARNINGS},
    {"-Wa,", SYNTAX_PREFIX, CODE_STEPS, MEANS_NOTHING},
    {"-Wframe-larger-than", SYNTAX_PREFIX, REPORTING_STEPS, MEANS_LATE_DIAGNOSTICS},
    {"-Rpass", SYNTAX_PREFIX, REPORTING_STEPS, MEANS_LATE_DIAGNOSTICS},
    // Clang treats some warnings as errors until they are turned off, even under -w.
    {"-Wno-", SYNTAX_PREFIX, ALL_STEPS, MEANS_NOTHING},
    {"-Werror", SYNTAX_PREFIX, REPORTING_STEPS, MEANS_ERRORS},
    {"-W", SYNTAX_PREFIX, REPORTING_STEPS, MEANS_WARNINGS},
    {"-pedantic", SYNTAX_PREFIX, REPORTING_STEPS, MEANS_NOTHING},
    {"--pedantic", SYNTAX_PREFIX, REPORTING_STEPS, MEANS_NOTHING},
    {"-fanalyzer", SYNTAX_PREFIX, REPORTING_STEPS, MEANS_LATE_DIAGNOSTICS},
    {"-fopt-info", SYNTAX_PREFIX, REPORTING_STEPS, MEANS_LATE_DIAGNOSTICS},
    {"-ftime-report", SYNTAX_FLAG, REPORTING_STEPS, MEANS_NOTHING},
    {"--serialize-diagnostics", SYNTAX_PAIR, STEP_WARN, MEANS_NOTHING},
    {"-aux-info", SYNTAX_PAIR, STEP_WARN, MEANS_NOTHING},
    {"-v", SYNTAX_FLAG, REPORTING_STEPS, MEANS_NOTHING},
    {"--verbose", SYNTAX_FLAG, REPORTING_STEPS, MEANS_NOTHING},
    {"-H", SYNTAX_FLAG, REPORTING_STEPS, MEANS_NOTHING},

    // Files beside the object describe the code that runs.
    {"--coverage", SYNTAX_FLAG, CODE_STEPS | STEP_INSTRUMENT, MEANS_SIDE_FILES},
    {"-ftest-coverage", SYNTAX_FLAG, CODE_STEPS | STEP_INSTRUMENT, MEANS_SIDE_FILES},
    {"-fprofile-arcs", SYNTAX_FLAG, CODE_STEPS, MEANS_SIDE_FILES},
    {"-fprofile-generate", SYNTAX_PREFIX, CODE_STEPS, MEANS_SIDE_FILES},
    {"-fprofile-use", SYNTAX_PREFIX, CODE_STEPS, MEANS_SIDE_FILES},
    {"-fprofile-instr-use", SYNTAX_PREFIX, CODE_STEPS, MEANS_NOTHING},
    {"-fauto-profile", SYNTAX_PREFIX, CODE_STEPS, MEANS_NOTHING},
    {"-gsplit-dwarf", SYNTAX_PREFIX, CODE_STEPS, MEANS_SIDE_FILES},
    {"-fstack-usage", SYNTAX_FLAG, CODE_STEPS, MEANS_SIDE_FILES},
    {"-fdump-", SYNTAX_PREFIX, CODE_STEPS, MEANS_SIDE_FILES},
    {"-ftime-trace", SYNTAX_PREFIX, CODE_STEPS, MEANS_SIDE_FILES},
    {"-save-temps", SYNTAX_PREFIX, CODE_STEPS, MEANS_TEMPORARIES},
    {"--save-temps", SYNTAX_PREFIX, CODE_STEPS, MEANS_TEMPORARIES},
    {"-dumpbase", SYNTAX_PAIR, CODE_STEPS, MEANS_NOTHING},
    {"-dumpbase-ext", SYNTAX_PAIR, CODE_STEPS, MEANS_NOTHING},
    {"-dumpdir", SYNTAX_PAIR, CODE_STEPS, MEANS_NOTHING},
    {"-emit-llvm", SYNTAX_FLAG, CODE_STEPS, MEANS_NOTHING},

    // OpenMP on devices
    {"-fopenmp-targets=", SYNTAX_PREFIX, ALL_STEPS, MEANS_OFFLOADING},
    {"--offload-arch=", SYNTAX_PREFIX, ALL_STEPS, MEANS_OFFLOADING},

    // Fortran
    {"-cpp", SYNTAX_FLAG, SOURCE_STEPS, MEANS_CPP},
    {"-nocpp", SYNTAX_FLAG, SOURCE_STEPS, MEANS_CPP},
    {"-ffixed-form", SYNTAX_FLAG, ALL_STEPS, MEANS_SOURCE_FORM},
    {"-ffree-form", SYNTAX_FLAG, ALL_STEPS, MEANS_SOURCE_FORM},
    {"-ffixed-line-length-", SYNTAX_PREFIX, ALL_STEPS, MEANS_FIXED_COLUMNS},
    {"-fopenmp", SYNTAX_FLAG, ALL_STEPS, MEANS_OPENMP},
    {"-fstack-arrays", SYNTAX_FLAG, ALL_STEPS, MEANS_STACK_ARRAYS},
    {"-J", SYNTAX_VALUE, SOURCE_STEPS, MEANS_NOTHING},
    {"-fintrinsic-modules-path", SYNTAX_PAIR, SOURCE_STEPS, MEANS_NOTHING},
    {"-std=", SYNTAX_PREFIX, ALL_STEPS, MEANS_STANDARD},
    {"-O", SYNTAX_PREFIX, ALL_STEPS, MEANS_OPTIMIZATION},
    {"-g", SYNTAX_PREFIX, ALL_STEPS, MEANS_DEBUG},

    // Other options with a word after them, which must not be taken for a file
    {"-B", SYNTAX_VALUE, COMPILER_STEPS, MEANS_NOTHING},
    {"--param", SYNTAX_PAIR, COMPILER_STEPS, MEANS_NOTHING},
    {"--sysroot", SYNTAX_PAIR, COMPILER_STEPS, MEANS_NOTHING},
    {"--config", SYNTAX_PAIR, COMPILER_STEPS, MEANS_NOTHING},
    {"-specs", SYNTAX_PAIR, COMPILER_STEPS, MEANS_NOTHING},
    {"-wrapper", SYNTAX_PAIR, COMPILER_STEPS, MEANS_NOTHING},
    {"-resource-dir", SYNTAX_PAIR, COMPILER_STEPS, MEANS_NOTHING},
    {"-mllvm", SYNTAX_PAIR, COMPILER_STEPS, MEANS_NOTHING},
    {"-Xclang", SYNTAX_PAIR, COMPILER_STEPS, MEANS_NOTHING},
    {"-Xopenmp-target", SYNTAX_PAIR, COMPILER_STEPS, MEANS_NOTHING},
    {"-Xassembler", SYNTAX_PAIR, CODE_STEPS, MEANS_NOTHING},
    {"-target", SYNTAX_PAIR, ALL_STEPS, MEANS_NOTHING},
    {"--std", SYNTAX_PAIR, ALL_STEPS, MEANS_NOTHING},

    {"-", SYNTAX_PREFIX, ALL_STEPS, MEANS_NOTHING},
};

static bool matches(const struct compiler_option *option, const char *word) {
    if (option->syntax == SYNTAX_FLAG || option->syntax == SYNTAX_PAIR)
        return text_equal(word, option->spelling);
    return text_starts_with(word, option->spelling);
}

const struct compiler_option *compiler_option_find(const char *word) {
    const struct compiler_option *option = options;
    while (!matches(option, word))
        option++;
    return option;
}
