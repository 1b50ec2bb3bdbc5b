#ifndef RESIL_PASSES_ANALYSIS_OBSTACLES_H
#define RESIL_PASSES_ANALYSIS_OBSTACLES_H

#include "analysis/passes.h"

namespace resil {

// Records a variable that gets no row in the tables, and so is saved only without its type.
void note_untyped_variable(const Analysis &analysis, const clang::VarDecl *variable,
                           const std::string &description);

} // namespace resil

#endif
