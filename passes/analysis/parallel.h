// Which loops does every thread of an `omp parallel` run? The variables from outside the region are
// in a frame around it, and each thread hands over its own at the head.
#ifndef RESIL_PASSES_ANALYSIS_PARALLEL_H
#define RESIL_PASSES_ANALYSIS_PARALLEL_H

#include "analysis/locals.h"

namespace resil {

class ParallelRegions {
public:
    ParallelRegions(const Analysis &analysis, const Body &body, const Constructs &constructs,
                    Locals &locals)
        : analysis_(analysis), body_(body), constructs_(constructs), locals_(locals) {}

    // Reports a directive that stands in any other kind of construct.
    bool allow(const clang::IfStmt *injected) const;
    // The region around a directive, or null. Its first directive adds it to the plan.
    const ParallelRegion *around(const clang::IfStmt *injected, const LoopSites &sites);

private:
    const Construct *outermost(const clang::IfStmt *injected) const;
    void check_directives(const Construct &construct) const;
    void add_to_plan(ParallelRegion &region, const LoopSites &sites);

    const Analysis &analysis_;
    const Body &body_;
    const Constructs &constructs_;
    Locals &locals_;
    std::map<unsigned, ParallelRegion> regions_; // by their beginnings
};

} // namespace resil

#endif
