// Which loops deserve a directive? Those that communicate, and that no other loop repeats.
#include "analysis/passes.h"

using namespace clang;

namespace resil {
namespace {

const Stmt *outermost_loop_around(const Body &body, const Stmt *node) {
    const Stmt *loop = nullptr;
    for (; node; node = body.parent(node))
        if (is_loop(node))
            loop = node;
    return loop;
}

llvm::DenseSet<const FunctionDecl *> find_repeated_functions(const Inventory &inventory) {
    llvm::DenseSet<const FunctionDecl *> repeated;
    for (size_t known = -1; known != repeated.size();) {
        known = repeated.size();
        for (const Body &body : inventory.bodies) {
            if (!body.is_user || !body.function)
                continue;
            bool is_repeated = repeated.contains(body.function->getCanonicalDecl());
            for (const Stmt *node : body.nodes())
                if (const auto *call = dyn_cast<CallExpr>(node);
                    call && call->getDirectCallee() &&
                    (is_repeated || outermost_loop_around(body, node)))
                    repeated.insert(call->getDirectCallee()->getCanonicalDecl());
        }
    }
    return repeated;
}

bool counts_to_small_constant(const Unit &unit, const Stmt *loop) {
    constexpr int most_iterations = 16;
    const auto *counted = dyn_cast<ForStmt>(loop);
    const auto *test = counted ? dyn_cast_or_null<BinaryOperator>(counted->getCond()) : nullptr;
    if (!test || test->isValueDependent() || !llvm::is_contained({BO_LT, BO_LE}, test->getOpcode()))
        return false;
    std::optional<llvm::APSInt> limit = test->getRHS()->getIntegerConstantExpr(unit.ast);
    return limit && *limit <= most_iterations;
}

} // namespace

void find_candidates(const Analysis &analysis, const Reachability &mpi) {
    llvm::DenseSet<const FunctionDecl *> repeated = find_repeated_functions(analysis.inventory);
    Reachability in_sight(analysis.unit, analysis.inventory, Goal::MpiInSight);
    std::vector<Candidate> &candidates = analysis.plan.candidates;
    for (const Body &body : analysis.inventory.bodies) {
        if (!body.is_user || !body.function || body.is_instance ||
            repeated.contains(body.function->getCanonicalDecl()))
            continue;
        llvm::MapVector<const Stmt *, int> calls;
        for (const Stmt *node : body.nodes())
            if (const Stmt *loop =
                    mpi.is_reached_by(node) ? outermost_loop_around(body, node) : nullptr)
                calls[loop]++;
        for (auto [loop, count] : calls)
            candidates.push_back(
                {analysis.unit.offset(loop->getBeginLoc()), plain_name(body.function), count,
                 any_node(loop, [&](const Stmt *node) { return in_sight.is_reached_by(node); }),
                 counts_to_small_constant(analysis.unit, loop)});
    }
    llvm::stable_sort(candidates, [](const Candidate &left, const Candidate &right) {
        // Of two that are alike, the earlier is more likely set-up.
        return std::tuple(!left.is_short, left.calls_mpi, left.mpi_calls, left.offset) >
               std::tuple(!right.is_short, right.calls_mpi, right.mpi_calls, right.offset);
    });
}

} // namespace resil
