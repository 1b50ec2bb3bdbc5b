// What does the unit define?
#ifndef RESIL_PASSES_ANALYSIS_INVENTORY_H
#define RESIL_PASSES_ANALYSIS_INVENTORY_H

#include "analysis/body.h"

#include <deque>

namespace resil {

struct Inventory {
    // Of the user's code and the allocating headers, with the instances of their templates.
    std::deque<Body> bodies;
    // By the offset of the template's body.
    llvm::DenseMap<unsigned, std::vector<const Body *>> instances;
    // The user's variables outside functions, declarations and templates included.
    std::vector<const clang::VarDecl *> variables;
    std::vector<const clang::TypedefNameDecl *> serialized_types;
    // The T of each std::allocator<T>.
    std::vector<clang::QualType> allocated_types;
    bool defines_type_info = false;
};

Inventory take_inventory(const Unit &unit);

} // namespace resil

#endif
