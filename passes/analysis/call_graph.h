// Which calls may lead to a loop, and which may reach MPI?
#ifndef RESIL_PASSES_ANALYSIS_CALL_GRAPH_H
#define RESIL_PASSES_ANALYSIS_CALL_GRAPH_H

#include "analysis/inventory.h"

#include <cstdint>

namespace resil {

enum class Goal : std::uint8_t { Loop, Mpi, MpiInSight };

// Errs towards yes: what the unit cannot see may do anything, unless the goal is to be in sight.
class Reachability {
public:
    Reachability(const Unit &unit, const Inventory &inventory, Goal goal);

    // Whether `node` is a call or a construction that may get to the goal.
    bool is_reached_by(const clang::Stmt *node) const;

private:
    bool is_reached_from(const clang::FunctionDecl *function) const;
    bool is_reached_through(const clang::Expr *argument) const;
    bool is_reached_from_member(const clang::CXXRecordDecl *record, clang::QualType type) const;
    bool is_library(const clang::FunctionDecl *function) const;

    const Unit &unit_;
    Goal goal_;
    llvm::DenseMap<const clang::FunctionDecl *, bool> defined_;
};

// The function that a call or a construction names; null if it is indirect.
const clang::FunctionDecl *named_callee(const clang::Stmt *call);

} // namespace resil

#endif
