#include "analysis/body.h"

#include "clang/AST/ExprConcepts.h"

using namespace clang;

namespace resil {
namespace {

llvm::SmallVector<const Stmt *> evaluated_children(const Unit &unit, const Stmt *node) {
    if (isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr, CXXTypeidExpr, RequiresExpr, ConstantExpr>(
            node))
        return {};
    if (unit.directive_of(node))
        return {cast<IfStmt>(node)->getElse()};
    if (const auto *lambda = dyn_cast<LambdaExpr>(node))
        return {lambda->capture_init_begin(), lambda->capture_init_end()};
    if (const auto *loop = dyn_cast<CXXForRangeStmt>(node))
        return {loop->getInit(), loop->getRangeInit(), loop->getBody()};
    if (const auto *choice = dyn_cast<GenericSelectionExpr>(node))
        return {choice->isResultDependent() ? nullptr : choice->getResultExpr()};
    if (const auto *choice = dyn_cast<ChooseExpr>(node))
        return {choice->isConditionDependent() ? nullptr : choice->getChosenSubExpr()};
    if (const auto *coroutine = dyn_cast<CoroutineBodyStmt>(node))
        return {coroutine->getBody()};
    return {node->child_begin(), node->child_end()};
}

} // namespace

void Body::add(const Stmt *root, const Stmt *parent) {
    std::vector<std::pair<const Stmt *, const Stmt *>> pending = {{root, parent}};
    while (!pending.empty()) {
        auto [node, above] = pending.back();
        pending.pop_back();
        if (!node || !parents_.try_emplace(node, above).second)
            continue;
        nodes_.push_back(node);
        llvm::SmallVector<const Stmt *> children = evaluated_children(unit_, node);
        for (const Stmt *child : llvm::reverse(children))
            pending.emplace_back(child, node);
    }
}

bool Body::is_within(const Stmt *node, const Stmt *ancestor) const {
    while (node && node != ancestor)
        node = parent(node);
    return node != nullptr;
}

bool Body::is_statement(const Stmt *node) const {
    const Stmt *above = parent(node);
    if (const auto *block = dyn_cast_or_null<CompoundStmt>(above))
        return !isa_and_nonnull<StmtExpr>(parent(block)) || block->body_back() != node;
    if (const auto *branch = dyn_cast_or_null<IfStmt>(above))
        return node == branch->getThen() || node == branch->getElse();
    if (const auto *loop = dyn_cast_or_null<DoStmt>(above))
        return node == loop->getBody();
    if (isa_and_nonnull<LabelStmt, SwitchCase, AttributedStmt>(above))
        return without_labels(node) == without_labels(above) && is_statement(above);
    if (const auto *loop = dyn_cast_or_null<ForStmt>(above))
        return node == loop->getBody();
    if (const auto *loop = dyn_cast_or_null<WhileStmt>(above))
        return node == loop->getBody();
    if (const auto *loop = dyn_cast_or_null<CXXForRangeStmt>(above))
        return node == loop->getBody();
    const auto *choice = dyn_cast_or_null<SwitchStmt>(above);
    return choice && node == choice->getBody();
}

bool Body::is_in_block(const Stmt *node) const {
    while (isa_and_nonnull<LabelStmt, SwitchCase>(parent(node)))
        node = parent(node);
    return isa_and_nonnull<CompoundStmt>(parent(node)) && is_statement(node);
}

const Stmt *Body::target(const Stmt *jump) const {
    if (const auto *go = dyn_cast<GotoStmt>(jump))
        return go->getLabel()->getStmt();
    if (const auto *address = dyn_cast<AddrLabelExpr>(jump))
        return address->getLabel()->getStmt();
    bool to_loop = isa<BreakStmt, ContinueStmt>(jump);
    bool to_switch = isa<BreakStmt, SwitchCase>(jump);
    if (to_loop || to_switch)
        for (const Stmt *above = parent(jump); above; above = parent(above))
            if ((to_loop && is_loop(above)) || (to_switch && isa<SwitchStmt>(above)))
                return above;
    return nullptr;
}

const Stmt *Body::side_entrance(const Stmt *scope) const {
    for (const Stmt *node : nodes_) {
        if (isa<SwitchCase>(node) && is_within(node, scope) && !is_within(target(node), scope))
            return node;
        if (isa<GotoStmt, AddrLabelExpr>(node) && !is_within(node, scope) &&
            is_within(target(node), scope))
            return node;
    }
    return nullptr;
}

const IfStmt *Body::enclosing_directive(const Stmt *node) const {
    for (const Stmt *above = parent(node); above; above = parent(above)) {
        if (!unit_.directive_of(above))
            continue;
        const Stmt *statement = directed_statement(cast<IfStmt>(above));
        const auto *range_loop = dyn_cast<CXXForRangeStmt>(statement);
        if (!is_within(node, init_statement(statement)) &&
            !(range_loop && is_within(node, range_loop->getRangeInit())))
            return cast<IfStmt>(above);
    }
    return nullptr;
}

const Stmt *directed_statement(const IfStmt *injected) {
    return without_labels(injected->getElse());
}

Span loop_body_span(const Unit &unit, const Stmt *loop) {
    if (const auto *trailing = dyn_cast<DoStmt>(loop))
        return {unit.end_offset(trailing->getDoLoc()),
                unit.statement_span(trailing->getBody()).end};
    SourceLocation parenthesis = isa<ForStmt>(loop) ? cast<ForStmt>(loop)->getRParenLoc()
                                 : isa<WhileStmt>(loop)
                                     ? cast<WhileStmt>(loop)->getRParenLoc()
                                     : cast<CXXForRangeStmt>(loop)->getRParenLoc();
    return {unit.end_offset(parenthesis), unit.statement_span(loop).end};
}

const Stmt *init_statement(const Stmt *statement) {
    if (const auto *loop = dyn_cast<ForStmt>(statement))
        return loop->getInit();
    if (const auto *loop = dyn_cast<CXXForRangeStmt>(statement))
        return loop->getInit();
    if (const auto *branch = dyn_cast<IfStmt>(statement))
        return branch->getInit();
    if (const auto *choice = dyn_cast<SwitchStmt>(statement))
        return choice->getInit();
    return nullptr;
}

const Stmt *without_labels(const Stmt *statement) {
    for (;;) {
        if (const auto *label = dyn_cast<LabelStmt>(statement))
            statement = label->getSubStmt();
        else if (const auto *option = dyn_cast<SwitchCase>(statement))
            statement = option->getSubStmt();
        else if (const auto *attributed = dyn_cast<AttributedStmt>(statement))
            statement = attributed->getSubStmt();
        else
            return statement;
    }
}

bool is_loop(const Stmt *statement) {
    return isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(statement);
}

bool any_node(const Stmt *root, llvm::function_ref<bool(const Stmt *)> matches) {
    std::vector<const Stmt *> pending = {root};
    while (!pending.empty()) {
        const Stmt *node = pending.back();
        pending.pop_back();
        if (!node)
            continue;
        if (matches(node))
            return true;
        pending.insert(pending.end(), node->child_begin(), node->child_end());
    }
    return false;
}

} // namespace resil
