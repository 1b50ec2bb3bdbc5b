// From a back end's preprocessed text to the same text, instrumented.
#ifndef RESIL_PASSES_INSTRUMENT_H
#define RESIL_PASSES_INSTRUMENT_H

#include "input/dialect.h"

#include <optional>

namespace resil {

// Returns nothing if it has reported errors. `name` stands for text that has no line markers.
std::optional<std::string> instrument(llvm::StringRef text, llvm::StringRef name,
                                      const Compilation &compilation);

} // namespace resil

#endif
