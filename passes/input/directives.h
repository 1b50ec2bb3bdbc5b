// Reads `#pragma resil`. Sema checks the clauses, because each directive hands them to the parser:
//
//   loop, region:  if (0) { one statement for each clause expression } else STATEMENT
//   serialize:     typedef T resil_serialized_N; and a pointer to each function
#ifndef RESIL_PASSES_INPUT_DIRECTIVES_H
#define RESIL_PASSES_INPUT_DIRECTIVES_H

#include "input/source.h"

#include <cstdint>

namespace clang {
class Preprocessor;
}

namespace resil {

// One expression in a clause, with its macros expanded.
struct ClauseItem {
    enum class Kind : std::uint8_t { Every, Skip, Keep, OnSurvivor, OnReplacement };

    Kind kind;
    std::string expression; // of a section: its first element
    std::string length;     // of a section; empty otherwise
    std::string name;       // as written
};

struct Directive {
    enum class Kind : std::uint8_t { Loop, Region, Serialize };

    Kind kind = Kind::Loop;
    Span span;
    std::string name;
    std::string interval; // if it is a time or `auto`
    std::vector<ClauseItem> items;
    std::string declarations; // of `serialize`
};

// The names that `serialize` declares end in the directive's offset.
constexpr llvm::StringRef serialized_type_prefix = "resil_serialized_";
constexpr llvm::StringRef save_function_prefix = "resil_save_";
constexpr llvm::StringRef load_function_prefix = "resil_load_";

void install_directive_reader(clang::Preprocessor &preprocessor, const Source &source,
                              std::vector<Directive> &directives);

} // namespace resil

#endif
