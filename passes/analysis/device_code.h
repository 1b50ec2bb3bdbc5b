// Which functions does Clang compile for a device too? Generated code would not link there, and
// none of them can lead to a loop.
#ifndef RESIL_PASSES_ANALYSIS_DEVICE_CODE_H
#define RESIL_PASSES_ANALYSIS_DEVICE_CODE_H

#include "analysis/inventory.h"

namespace resil {

// The offsets of their bodies.
llvm::DenseSet<unsigned> find_device_code(const Unit &unit, const Inventory &inventory);

} // namespace resil

#endif
