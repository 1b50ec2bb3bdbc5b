// Where is an array read or written, if only its own name can reach it?
#ifndef RESIL_PASSES_ANALYSIS_ACCESSES_H
#define RESIL_PASSES_ANALYSIS_ACCESSES_H

#include "analysis/inventory.h"

namespace resil {

struct Accesses {
    std::vector<const clang::DeclRefExpr *> of_elements; // in the order of the text
    std::vector<const clang::DeclRefExpr *> releases;    // by `free` or `delete[]`
};

class AccessFinder {
public:
    AccessFinder(const Unit &unit, const Inventory &inventory)
        : unit_(unit), inventory_(inventory) {}

    // `variable` is an array or a pointer, and `scope` holds all its uses. Nothing if the pointer
    // may change, or if an address in the array may outlast the statement that takes it.
    std::optional<Accesses> find(const Body &body, const clang::VarDecl *variable,
                                 const clang::Stmt *scope);

private:
    bool is_confined(const Body &body, const clang::Expr *value);
    bool only_borrows(const Body &body, const clang::CallExpr *call, const clang::Expr *argument);

    const Unit &unit_;
    const Inventory &inventory_;
    llvm::DenseMap<const clang::ParmVarDecl *, bool> borrowed_;
};

// The name of the function of C, of MPI or of `std` that `node` calls; empty for anything else.
llvm::StringRef library_function(const Unit &unit, const clang::Stmt *node);
// The variable that `value` names, in any parentheses and implicit conversions.
const clang::VarDecl *named_variable(const clang::Expr *value);

} // namespace resil

#endif
