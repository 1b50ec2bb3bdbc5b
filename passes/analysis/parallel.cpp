#include "analysis/parallel.h"

using namespace clang;

namespace resil {
namespace {

constexpr const char *combined_directives[] = {"omp parallel for", "omp parallel sections",
                                               "omp parallel master", "omp parallel masked",
                                               "omp parallel loop"};

bool is_plain_parallel(const Pragma &pragma) {
    return pragma.starts_with("omp parallel") &&
           llvm::none_of(combined_directives,
                         [&](const char *name) { return pragma.starts_with(name); });
}

} // namespace

const Construct *ParallelRegions::outermost(const IfStmt *injected) const {
    return constructs_.outermost_parallel(
        analysis_.unit.offset(directed_statement(injected)->getBeginLoc()));
}

bool ParallelRegions::allow(const IfStmt *injected) const {
    const Unit &unit = analysis_.unit;
    const Construct *outer = outermost(injected);
    if (!outer)
        return true;
    auto refuse = [&](const Construct &construct, const llvm::Twine &message) {
        unit.error(injected->getIfLoc(), message);
        unit.note(unit.location(construct.span.begin), "the construct begins here");
        return false;
    };
    const Construct *inner =
        constructs_.innermost(unit.offset(directed_statement(injected)->getBeginLoc()));
    if (!is_plain_parallel(*outer->pragma) || outer->span.begin > unit.offset(injected->getIfLoc()))
        return refuse(*outer, "a resil directive cannot stand in an OpenMP or OpenACC construct "
                              "other than a plain 'omp parallel'; move the construct into the "
                              "body of the loop");
    if (inner != outer)
        return refuse(*inner, "every thread of the outermost team must run a resil loop, so it "
                              "cannot stand in '" +
                                  inner->pragma->words[0] + " " + inner->pragma->words[1] +
                                  "'; move that construct into the body of the loop");
    if (unit.directive_of(injected)->kind != Directive::Kind::Loop)
        return refuse(*outer, "a resil region cannot stand in a parallel region; put it around "
                              "the 'omp parallel'");
    return true;
}

void ParallelRegions::check_directives(const Construct &construct) const {
    const Unit &unit = analysis_.unit;
    for (const Pragma &pragma : unit.source.pragmas()) {
        if (!construct.span.contains(pragma.span))
            continue;
        if (pragma.starts_with("omp cancel parallel"))
            unit.error(unit.location(pragma.span.begin),
                       "a parallel region around a resil loop cannot be cancelled; let every "
                       "thread leave the loop with 'break'");
        if (pragma.starts_with("omp allocate"))
            unit.error(unit.location(pragma.span.begin),
                       "a parallel region around a resil loop cannot have an 'allocate' "
                       "directive; leave the threads' variables on their stacks");
    }
}

void ParallelRegions::add_to_plan(ParallelRegion &region, const LoopSites &sites) {
    Plan &plan = analysis_.plan;
    Site site = locals_.at_parallel(region);
    site.flags |= RESIL_PARALLEL;
    constructs_.refuse_in_device_data(site);
    region.site = plan.add_site(std::move(site));

    Frame frame;
    frame.site = region.site;
    frame.span = region.span;
    plan.frames.push_back(frame);

    Parallel parallel;
    parallel.site = region.site;
    if (const IfStmt *enclosing = body_.enclosing_directive(region.statement);
        enclosing && !constructs_.device_data_at(region.span.begin))
        parallel.enclosing_site = sites.lookup(enclosing);
    parallel.construct = region.span;
    parallel.body = analysis_.unit.statement_span(region.statement);
    parallel.unset_pointers = locals_.unset_pointers(region);
    plan.parallels.push_back(std::move(parallel));
}

const ParallelRegion *ParallelRegions::around(const IfStmt *injected, const LoopSites &sites) {
    const Construct *construct = outermost(injected);
    if (!construct)
        return nullptr;
    auto [entry, added] = regions_.try_emplace(construct->span.begin);
    ParallelRegion &region = entry->second;
    if (added) {
        check_directives(*construct);
        region.span = construct->span;
        region.statement = construct->statement;
        region.copies = read_private_copies(analysis_.unit, *construct->pragma);
        add_to_plan(region, sites);
    }
    return &region;
}

} // namespace resil
