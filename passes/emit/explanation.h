// Tells the user what the plan saves and why, as JSON for `resil explain`.
#ifndef RESIL_PASSES_EMIT_EXPLANATION_H
#define RESIL_PASSES_EMIT_EXPLANATION_H

#include "input/source.h"
#include "plan.h"

namespace resil {

std::string explain(const Source &source, const Plan &plan);

} // namespace resil

#endif
