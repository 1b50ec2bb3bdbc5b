#include "analysis/call_graph.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"

using namespace clang;

namespace resil {
namespace {

bool is_mpi(const FunctionDecl *function) {
    if (!function->getIdentifier() || !function->isExternC())
        return false;
    StringRef name = function->getName();
    return name.starts_with("MPI_") || name.starts_with("MPIX_") || name.starts_with("PMPI_");
}

bool is_virtual_call(const Stmt *call, const FunctionDecl *callee) {
    const auto *method = dyn_cast<CXXMethodDecl>(callee);
    if (!method || !method->isVirtual() || !isa<CallExpr>(call))
        return false;
    const auto *member = dyn_cast<MemberExpr>(cast<CallExpr>(call)->getCallee()->IgnoreParens());
    return !member || !member->hasQualifier();
}

bool is_std_function_call(const FunctionDecl *callee) {
    const auto *method = dyn_cast<CXXMethodDecl>(callee);
    return method && method->getOverloadedOperator() == OO_Call &&
           method->getParent()->isInStdNamespace() && method->getParent()->getName() == "function";
}

} // namespace

const FunctionDecl *named_callee(const Stmt *call) {
    if (const auto *construction = dyn_cast<CXXConstructExpr>(call))
        return construction->getConstructor();
    return cast<CallExpr>(call)->getDirectCallee();
}

Reachability::Reachability(const Unit &unit, const Inventory &inventory, Goal goal)
    : unit_(unit), goal_(goal) {
    std::vector<const Body *> undecided;
    for (const Body &body : inventory.bodies) {
        if (body.function && body.is_user && !body.function->isDependentContext()) {
            defined_[body.function->getCanonicalDecl()] = body.function->isWeak();
            undecided.push_back(&body);
        }
    }
    for (size_t before = 0; before != undecided.size();) {
        before = undecided.size();
        llvm::erase_if(undecided, [&](const Body *body) {
            bool reaches = llvm::any_of(body->nodes(), [&](const Stmt *node) {
                return unit.directive_of(node) || is_reached_by(node);
            });
            defined_[body->function->getCanonicalDecl()] |= reaches;
            return reaches;
        });
    }
}

// A library's function gets to the program's code only through what it is given.
bool Reachability::is_library(const FunctionDecl *function) const {
    if (defined_.contains(function->getCanonicalDecl()))
        return false;
    return !unit_.is_user(function->getCanonicalDecl()) || function->getBuiltinID() != 0 ||
           function->isReplaceableGlobalAllocationFunction() || function->isDefaulted() ||
           function->isConstexpr() || function->hasAttr<PureAttr>() ||
           function->hasAttr<ConstAttr>() || isa<CXXConversionDecl>(function);
}

bool Reachability::is_reached_from(const FunctionDecl *function) const {
    if (auto known = defined_.find(function->getCanonicalDecl()); known != defined_.end())
        return known->second;
    return is_mpi(function) ? goal_ != Goal::Loop
                            : goal_ != Goal::MpiInSight && !is_library(function);
}

bool Reachability::is_reached_through(const Expr *argument) const {
    if (const auto *name = dyn_cast<DeclRefExpr>(argument->IgnoreParenImpCasts()))
        if (const auto *function = dyn_cast<FunctionDecl>(name->getDecl()))
            return is_reached_from(function);
    const CXXRecordDecl *record = argument->getType()->getAsCXXRecordDecl();
    if (!record || !record->hasDefinition() || !unit_.is_user(record))
        return false;
    DeclarationName call = unit_.ast.DeclarationNames.getCXXOperatorName(OO_Call);
    return llvm::any_of(record->lookup(call), [&](const NamedDecl *found) {
        if (const auto *generic = dyn_cast<FunctionTemplateDecl>(found))
            return generic->specializations().empty() ||
                   llvm::any_of(generic->specializations(), [&](const FunctionDecl *instance) {
                       return is_reached_from(instance);
                   });
        return isa<FunctionDecl>(found) && is_reached_from(cast<FunctionDecl>(found));
    });
}

// Programs pass accessors as pointers to members and call them in their innermost loops.
bool Reachability::is_reached_from_member(const CXXRecordDecl *record, QualType type) const {
    if (!record || !record->hasDefinition() || !type->isFunctionType())
        return true;
    record = record->getDefinition();
    auto may_be_target = [&](const Decl *member) {
        const auto *method = dyn_cast<CXXMethodDecl>(member);
        if (!method)
            return isa<FunctionTemplateDecl>(member);
        return unit_.ast.hasSameFunctionTypeIgnoringExceptionSpec(method->getType(), type) &&
               (method->isVirtual() || is_reached_from(method));
    };
    return llvm::any_of(record->decls(), may_be_target) ||
           llvm::any_of(record->bases(), [&](const CXXBaseSpecifier &base) {
               return is_reached_from_member(base.getType()->getAsCXXRecordDecl(), type);
           });
}

bool Reachability::is_reached_by(const Stmt *node) const {
    if (!isa<CallExpr, CXXConstructExpr>(node))
        return false;
    const FunctionDecl *callee = named_callee(node);
    if (!callee) {
        const Expr *target = cast<CallExpr>(node)->getCallee()->IgnoreParens();
        const auto *member = dyn_cast<BinaryOperator>(target);
        if (member && member->isPtrMemOp() && !member->isTypeDependent()) {
            const auto *pointer = member->getRHS()->getType()->castAs<MemberPointerType>();
            return is_reached_from_member(pointer->getMostRecentCXXRecordDecl(),
                                          pointer->getPointeeType());
        }
        return !isa<CXXPseudoDestructorExpr>(target);
    }
    if (is_reached_from(callee) || is_std_function_call(callee) ||
        (is_virtual_call(node, callee) && unit_.is_user(callee)))
        return true;
    const auto *call = dyn_cast<CallExpr>(node);
    return call && is_library(callee) && !callee->getBuiltinID() &&
           llvm::any_of(call->arguments(),
                        [&](const Expr *argument) { return is_reached_through(argument); });
}

} // namespace resil
