// The passes. Each reads the AST and adds plain data to the plan.
#ifndef RESIL_PASSES_ANALYSIS_PASSES_H
#define RESIL_PASSES_ANALYSIS_PASSES_H

#include "analysis/call_graph.h"
#include "analysis/constructs.h"
#include "analysis/types.h"

namespace resil {

class Locals;

struct Analysis {
    const Unit &unit;
    const Inventory &inventory;
    TypeTable &types;
    Plan &plan;
};

// The site of each directive in a function, by the `if` that it has injected.
using LoopSites = llvm::DenseMap<const clang::Stmt *, int>;

LoopSites find_loops(const Analysis &analysis, const Body &body, const Constructs &constructs,
                     Locals &locals);
void find_exits(const Analysis &analysis, const Body &body, const LoopSites &sites);
// Adds the last variables of each loop.
void find_scratch(const Analysis &analysis, const Body &body, const LoopSites &sites,
                  Locals &locals);
void find_frames(const Analysis &analysis, const Body &body, const Constructs &constructs,
                 const Reachability &loops, Locals &locals);
void find_guards(const Analysis &analysis, const Body &body, const Constructs &constructs,
                 const Reachability &mpi, const LoopSites &sites);
void find_probes(const Analysis &analysis, const Body &body, const Constructs &constructs,
                 const Reachability &mpi);
void find_catch_alls(const Analysis &analysis, const Body &body);
void find_globals(const Analysis &analysis);
void find_function_statics(const Analysis &analysis, const Body &body);
void find_serializers(const Analysis &analysis);
void find_obstacles(const Analysis &analysis);
void find_addresses_in_integers(const Analysis &analysis);
void find_allocations(const Analysis &analysis);
void find_candidates(const Analysis &analysis, const Reachability &mpi);
void find_redirections(const Analysis &analysis);

// Runs them all. The plan is of no use if errors have been reported.
Plan analyze(const Unit &unit);

} // namespace resil

#endif
