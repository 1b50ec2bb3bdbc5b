#ifndef RESIL_PASSES_ANALYSIS_OBSTACLES_H
#define RESIL_PASSES_ANALYSIS_OBSTACLES_H

#include "analysis/passes.h"

namespace resil {

// Records a variable that keeps any loop of the program from being checkpointed.
void refuse_variable(const Analysis &analysis, const clang::VarDecl *variable,
                     const std::string &description);

} // namespace resil

#endif
