// Does the unit keep the address of a variable in an integer, and make pointers of integers? No
// type shows such an address, so the variable must never move.
#include "analysis/passes.h"

using namespace clang;

namespace resil {
namespace {

const VarDecl *variable_holding(const Expr *object) {
    object = object->IgnoreParenImpCasts();
    if (const auto *member = dyn_cast<MemberExpr>(object))
        return member->isArrow() ? nullptr : variable_holding(member->getBase());
    if (const auto *element = dyn_cast<ArraySubscriptExpr>(object)) {
        const Expr *base = element->getBase()->IgnoreParenImpCasts();
        return base->getType()->isArrayType() ? variable_holding(base) : nullptr;
    }
    const auto *name = dyn_cast<DeclRefExpr>(object);
    const auto *variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
    return variable && !variable->getType()->isReferenceType() ? variable : nullptr;
}

const VarDecl *variable_behind(const Expr *pointer) {
    pointer = pointer->IgnoreParenCasts();
    if (const auto *sum = dyn_cast<BinaryOperator>(pointer); sum && sum->isAdditiveOp())
        return variable_behind(sum->getLHS());
    if (const auto *unary = dyn_cast<UnaryOperator>(pointer))
        return unary->getOpcode() == UO_AddrOf ? variable_holding(unary->getSubExpr()) : nullptr;
    return pointer->getType()->isArrayType() ? variable_holding(pointer) : nullptr;
}

bool is_stored(const Body &body, const Stmt *number) {
    const Stmt *user = body.parent(number);
    if (!user || isa<DeclStmt, InitListExpr, ReturnStmt>(user))
        return true;
    const auto *binary = dyn_cast<BinaryOperator>(user);
    if (binary && binary->isAssignmentOp())
        return true;
    bool passes_it_on = isa<ParenExpr, CastExpr, UnaryOperator>(user) ||
                        (binary && (binary->isAdditiveOp() || binary->isBitwiseOp()));
    return passes_it_on && cast<Expr>(user)->getType()->isIntegerType() && is_stored(body, user);
}

bool makes_pointer_of_integer(const Unit &unit, const Stmt *node) {
    const auto *conversion = dyn_cast<CastExpr>(node);
    return conversion && conversion->getCastKind() == CK_IntegralToPointer &&
           !conversion->getSubExpr()->isValueDependent() &&
           !conversion->getSubExpr()->isEvaluatable(unit.ast);
}

void add_site(const Analysis &analysis, const CastExpr *conversion, const VarDecl *variable) {
    Site site;
    site.kind = RESIL_ADDRESS;
    site.offset = analysis.unit.span(conversion).begin;
    site.name = variable->getNameAsString();
    analysis.unit.warning(conversion->getBeginLoc(),
                          "the address of `" + site.name +
                              "` is kept in an integer, so a rebuilt program cannot resume, and "
                              "a recovery needs fixed addresses; keep it in a pointer");
    analysis.plan.add_site(std::move(site));
}

} // namespace

void find_addresses_in_integers(const Analysis &analysis) {
    std::vector<std::pair<const CastExpr *, const VarDecl *>> kept;
    bool makes_pointers = false;
    for (const Body &body : analysis.inventory.bodies) {
        if (!body.is_user || body.is_instance)
            continue;
        for (const Stmt *node : body.nodes()) {
            makes_pointers |= makes_pointer_of_integer(analysis.unit, node);
            const auto *conversion = dyn_cast<CastExpr>(node);
            if (!conversion || conversion->getCastKind() != CK_PointerToIntegral)
                continue;
            const VarDecl *variable = variable_behind(conversion->getSubExpr());
            if (variable && is_stored(body, node))
                kept.emplace_back(conversion, variable);
        }
    }
    if (makes_pointers)
        for (auto [conversion, variable] : kept)
            add_site(analysis, conversion, variable);
}

} // namespace resil
