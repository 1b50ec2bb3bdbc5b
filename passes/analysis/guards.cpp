// Which calls in a C loop may a failure unwind? C cannot catch, so each goes through a thunk.
#include "analysis/passes.h"
#include "analysis/scope.h"

#include "clang/AST/Attr.h"
#include "clang/Basic/TargetInfo.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace resil {
namespace {

// A type that is passed as `type` is, and has the same name at the call and at the end of the
// unit; empty if there is none.
std::string portable_type(const Unit &unit, const Scope &scope, QualType type) {
    if (type->isPointerType())
        return "void *";
    QualType canonical = type.getCanonicalType().getUnqualifiedType();
    if (const auto *enumeration = canonical->getAs<EnumType>())
        canonical = enumeration->getDecl()->getIntegerType();
    if (const RecordDecl *record = canonical->getAsRecordDecl()) {
        const TypedefNameDecl *alias = record->getTypedefNameForAnonDecl();
        if (record->getParentFunctionOrMethod() ||
            canonical->getAs<RecordType>()->hasConstFields() ||
            (alias && scope.declares(alias->getName())))
            return "";
    }
    return canonical->isAtomicType() ? "" : unit.spell(canonical);
}

// It would end with the guard's statement expression.
bool has_compound_literal(const CallExpr *call) {
    return any_node(call, [](const Stmt *node) {
        return isa<CompoundLiteralExpr>(node) && !cast<Expr>(node)->getType()->isVectorType();
    });
}

// The order is unspecified, but the program should do what its plain build does.
bool evaluates_backwards(const Unit &unit, const CallExpr *call) {
    return unit.compilation.backend == Backend::Gcc &&
           unit.ast.getTargetInfo().getTriple().isX86() &&
           llvm::any_of(call->arguments(),
                        [&](const Expr *argument) { return argument->HasSideEffects(unit.ast); });
}

bool is_declared_in_file_scope(const FunctionDecl *function) {
    return llvm::any_of(function->redecls(), [](const FunctionDecl *declaration) {
        return !declaration->isImplicit() && !declaration->isLocalExternDecl();
    });
}

std::string pointer_type(const CallExpr *call, const Guard &guard) {
    const auto *prototype =
        call->getCallee()->getType()->getPointeeType()->getAs<FunctionProtoType>();
    std::vector<std::string> parameters = guard.argument_types;
    if (prototype && prototype->isVariadic()) {
        parameters.resize(prototype->getNumParams());
        parameters.emplace_back("...");
    }
    return (guard.result_type.empty() ? "void" : guard.result_type) + " (*)(" +
           (parameters.empty() ? "void" : llvm::join(parameters, ", ")) + ")";
}

std::optional<Guard> plan_guard(const Unit &unit, const Body &body, const CallExpr *call) {
    const FunctionDecl *function = call->getDirectCallee();
    if (has_compound_literal(call) || (function && function->hasAttr<ReturnsTwiceAttr>()))
        return std::nullopt;
    Scope scope = scope_at(unit, body, call);
    Guard guard;
    guard.call = unit.span(call);
    guard.callee = unit.span(call->getCallee());
    for (const Expr *argument : call->arguments()) {
        guard.arguments.push_back(unit.span(argument));
        guard.argument_types.push_back(portable_type(unit, scope, argument->getType()));
    }
    guard.evaluates_backwards = evaluates_backwards(unit, call);
    bool has_result = !call->getType()->isVoidType();
    if (has_result)
        guard.result_type = portable_type(unit, scope, call->getType());
    guard.result_is_pointer = call->getType()->isPointerType();
    if (llvm::is_contained(guard.argument_types, "") || (has_result && guard.result_type.empty()))
        return std::nullopt;

    if (function && is_declared_in_file_scope(function))
        guard.function = function->getNameAsString();
    else if (function && function->getMostRecentDecl()->isImplicit())
        return std::nullopt;
    else
        guard.pointer_type = pointer_type(call, guard);
    return guard;
}

} // namespace

void find_guards(const Analysis &analysis, const Body &body, const Constructs &constructs,
                 const Reachability &mpi, const LoopSites &sites) {
    if (sites.empty())
        return;
    for (const Stmt *node : body.nodes()) {
        const IfStmt *directive =
            mpi.is_reached_by(node) ? body.enclosing_directive(node) : nullptr;
        if (!directive)
            continue;
        // No jump may leave an OpenMP or OpenACC construct.
        unsigned offset = analysis.unit.span(node).begin;
        if (constructs.parallel_at(offset) || constructs.device_data_at(offset))
            continue;
        if (std::optional<Guard> guard = plan_guard(analysis.unit, body, cast<CallExpr>(node))) {
            guard->loop_site = sites.lookup(directive);
            analysis.plan.guards.push_back(std::move(*guard));
        }
    }
}

} // namespace resil
