// What are all the parts of a type, numbers included? The tools that show values need that.
#ifndef RESIL_PASSES_ANALYSIS_SHAPES_H
#define RESIL_PASSES_ANALYSIS_SHAPES_H

#include "analysis/unit.h"
#include "plan.h"

namespace resil {

using TypeIndex = llvm::function_ref<int(clang::QualType)>;

// In the grammar of docs/internals/format.md; empty if the type's kind says all that is known.
std::string shape_of(const Unit &unit, clang::QualType type, resil_kind kind, TypeIndex index_of);

} // namespace resil

#endif
