// Makes the back end's text readable for Clang. None of this reaches the output.
#ifndef RESIL_PASSES_INPUT_DIALECT_H
#define RESIL_PASSES_INPUT_DIALECT_H

#include "input/source.h"

#include "llvm/ADT/ArrayRef.h"

#include <cstdint>

namespace resil {

enum class Language : std::uint8_t { C, Cxx };
enum class Backend : std::uint8_t { Gcc, Clang };

// How the back end will compile the unit.
struct Compilation {
    Language language = Language::C;
    Backend backend = Backend::Gcc;
    std::vector<std::string> flags;
    bool saves_scratch = false; // even where it is proven to be scratch
    bool explains = false;      // the output is to describe the plan, in JSON

    bool is_cxx() const { return language == Language::Cxx; }
    // The last of `-fFEATURE` and `-fno-FEATURE`.
    bool has_feature(llvm::StringRef feature, bool fallback) const;
    // Whether OpenMP's target constructs go to LLVM's libomptarget.
    bool offloads() const;
    // Whether it writes notes for gcov.
    bool notes_coverage() const;
    // As __FILE__ would have it.
    std::string mapped_path(llvm::StringRef path) const;
};

struct ParserInput {
    std::vector<std::string> arguments;
    std::string predefines;
    std::string text; // every token is at the same offset as in the source
};

ParserInput prepare_for_clang(const Source &source, const Compilation &compilation);

} // namespace resil

#endif
