#include "analysis/uses.h"

using namespace clang;

namespace resil {
namespace {

bool any_within(llvm::ArrayRef<unsigned> offsets, Span span) {
    return llvm::any_of(offsets, [&](unsigned offset) { return span.contains(offset); });
}

bool is_write(const Stmt *user, const Stmt *operand) {
    if (const auto *unary = dyn_cast<UnaryOperator>(user))
        return unary->isIncrementDecrementOp();
    const auto *binary = dyn_cast<BinaryOperator>(user);
    return binary && binary->isAssignmentOp() && binary->getLHS() == operand;
}

// Whether `user` stands for the same object as its operand.
bool forwards(const Stmt *user, const Stmt *operand) {
    if (const auto *conversion = dyn_cast<ImplicitCastExpr>(user))
        return conversion->getCastKind() == CK_NoOp;
    if (const auto *binary = dyn_cast<BinaryOperator>(user))
        return binary->isCommaOp() && binary->getRHS() == operand;
    return isa<ParenExpr, ExprWithCleanups, ConditionalOperator>(user);
}

// Whether `user` takes the operand's value at most.
bool only_reads(const Stmt *user) {
    if (const auto *conversion = dyn_cast<CastExpr>(user))
        return conversion->getCastKind() == CK_LValueToRValue ||
               conversion->getCastKind() == CK_ToVoid;
    if (const auto *binary = dyn_cast<BinaryOperator>(user))
        return binary->isCommaOp();
    return !isa<Expr, DeclStmt, ReturnStmt, AsmStmt, CXXForRangeStmt>(user);
}

} // namespace

Uses::Uses(const Unit &unit, const Body &body) {
    for (const Stmt *node : body.nodes()) {
        if (const auto *use = dyn_cast<DeclRefExpr>(node))
            follow(unit, body, use);
        // In a template the captures are not settled yet.
        if (isa<LambdaExpr>(node) && body.function->isDependentContext())
            any_node(node, [&](const Stmt *inner) {
                if (const auto *use = dyn_cast<DeclRefExpr>(inner))
                    escaping_.insert(use->getDecl());
                return false;
            });
    }
    Span extent = unit.span(body.function->getBody());
    for_each_word(unit.source.text(extent), [&](StringRef word, unsigned offset) {
        mentions_[word].push_back(extent.begin + offset);
    });
    // A device knows a mapped variable by its address.
    for (const Pragma &pragma : unit.source.pragmas())
        if (extent.contains(pragma.span) &&
            (pragma.starts_with("omp target data") || pragma.starts_with("omp target enter")))
            mapped_.insert(pragma.words.begin(), pragma.words.end());
}

void Uses::follow(const Unit &unit, const Body &body, const DeclRefExpr *use) {
    const Expr *operand = use;
    while (const Stmt *user = body.parent(operand)) {
        if (is_write(user, operand))
            writes_[use->getDecl()].push_back(unit.offset(use->getLocation()));
        else if (!forwards(user, operand) && only_reads(user))
            return;
        else if (!forwards(user, operand))
            break;
        operand = cast<Expr>(user);
        if (operand->isPRValue() && !operand->isTypeDependent())
            return;
    }
    escaping_.insert(use->getDecl());
}

bool Uses::is_written_in(const ValueDecl *variable, Span span) const {
    auto found = writes_.find(variable);
    return found != writes_.end() && any_within(found->second, span);
}

bool Uses::is_mentioned_in(const ValueDecl *variable, Span span) const {
    auto found = mentions_.find(variable->getName());
    return found != mentions_.end() && any_within(found->second, span);
}

} // namespace resil
