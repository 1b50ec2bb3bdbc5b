// Which loops can `resil suggest` count? Those that may reach MPI, and could take a directive.
#include "analysis/passes.h"

using namespace clang;

namespace resil {
namespace {

// The loops that share out work must keep their form.
bool is_run_whole(const Constructs &constructs, unsigned offset) {
    const Construct *construct = constructs.innermost(offset);
    if (!construct)
        return true;
    const Pragma &pragma = *construct->pragma;
    return pragma.starts_with("omp target data") ||
           (pragma.starts_with("omp parallel") && !is_loop(construct->statement) &&
            construct == constructs.outermost_parallel(offset));
}

// As macros write it, to make one statement of several.
bool runs_once(const Stmt *loop) {
    const auto *trailing = dyn_cast<DoStmt>(loop);
    return trailing &&
           isa<IntegerLiteral, CXXBoolLiteralExpr>(trailing->getCond()->IgnoreParenImpCasts()) &&
           !any_node(trailing->getBody(), llvm::IsaPred<BreakStmt>);
}

} // namespace

void find_probes(const Analysis &analysis, const Body &body, const Constructs &constructs,
                 const Reachability &mpi) {
    const Unit &unit = analysis.unit;
    if (body.lambda || body.function->isConstexpr() || body.has<CoroutineBodyStmt>())
        return;
    // Only its instances tell what a template calls.
    std::vector<const Body *> bodies = {&body};
    if (body.function->isDependentContext())
        bodies = {analysis.inventory.instances.lookup(body.offset)};
    llvm::DenseSet<const Stmt *> above_a_call;
    llvm::DenseSet<unsigned> offsets;
    for (const Body *each : bodies)
        for (const Stmt *node : each->nodes())
            for (node = mpi.is_reached_by(node) ? node : nullptr;
                 node && above_a_call.insert(node).second; node = each->parent(node))
                if (is_loop(node))
                    offsets.insert(unit.offset(node->getBeginLoc()));

    Position last;
    for (const Stmt *loop : body.nodes()) {
        unsigned offset = is_loop(loop) ? unit.offset(loop->getBeginLoc()) : 0;
        if (!offset || !offsets.contains(offset) || unit.source.position(offset) == last ||
            runs_once(loop) || !unit.source.pragmas_before(offset).empty() ||
            isa_and_nonnull<AttributedStmt>(body.parent(loop)) || body.enclosing_directive(loop) ||
            !is_run_whole(constructs, offset))
            continue;
        last = unit.source.position(offset);
        analysis.plan.probes.push_back(
            {unit.statement_span(loop), loop_body_span(unit, loop), plain_name(body.function)});
    }
}

} // namespace resil
