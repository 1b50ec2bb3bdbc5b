#include "analysis/scope.h"

using namespace clang;

namespace resil {
namespace {

const DeclStmt *condition_declaration(const Stmt *statement) {
    if (const auto *branch = dyn_cast<IfStmt>(statement))
        return branch->getConditionVariableDeclStmt();
    if (const auto *choice = dyn_cast<SwitchStmt>(statement))
        return choice->getConditionVariableDeclStmt();
    if (const auto *loop = dyn_cast<WhileStmt>(statement))
        return loop->getConditionVariableDeclStmt();
    if (const auto *loop = dyn_cast<ForStmt>(statement))
        return loop->getConditionVariableDeclStmt();
    return nullptr;
}

void add(Scope &scope, const Decl *declaration, const Stmt *owner, bool exists) {
    if (const auto *decomposition = dyn_cast<DecompositionDecl>(declaration)) {
        for (const BindingDecl *binding : decomposition->bindings())
            scope.declarations.push_back({binding, owner, exists});
    } else if (const auto *enumeration = dyn_cast<EnumDecl>(declaration)) {
        for (const EnumConstantDecl *constant : enumeration->enumerators())
            scope.declarations.push_back({constant, owner, false});
    } else if (const auto *named = dyn_cast<NamedDecl>(declaration)) {
        // A tag of C hides no variable.
        if (!isa<RecordDecl>(named) || isa<CXXRecordDecl>(named))
            scope.declarations.push_back({named, owner, exists});
    }
}

void add_all(Scope &scope, const Stmt *statement, const Stmt *owner, bool exists = true) {
    if (const auto *list = statement ? dyn_cast<DeclStmt>(without_labels(statement)) : nullptr)
        for (const Decl *declaration : list->decls())
            add(scope, declaration, owner, exists);
}

// A template's implicit captures are what its body mentions of the functions around it.
void add_implicit_captures(Scope &scope, const Unit &unit, const Body &body) {
    Span extent = unit.span(body.lambda);
    LambdaCaptureKind kind = body.lambda->getCaptureDefault() == LCD_ByRef ? LCK_ByRef : LCK_ByCopy;
    any_node(body.function->getBody(), [&](const Stmt *node) {
        if (const auto *member = dyn_cast<CXXDependentScopeMemberExpr>(node))
            scope.has_this |= member->isImplicitAccess();
        scope.has_this |= isa<CXXThisExpr>(node);
        const auto *use = dyn_cast<DeclRefExpr>(node);
        const auto *variable = use ? dyn_cast<VarDecl>(use->getDecl()) : nullptr;
        if (variable && variable->hasLocalStorage() && !use->isNonOdrUse() &&
            !variable->isConstexpr() && !extent.contains(unit.offset(variable->getLocation())) &&
            !scope.declares(variable->getName()))
            scope.declarations.push_back({variable, nullptr, true, kind});
        return false;
    });
}

void add_parameters_and_captures(Scope &scope, const Unit &unit, const Body &body) {
    if (body.lambda) {
        for (const LambdaCapture &capture : body.lambda->captures()) {
            scope.has_this |= capture.capturesThis();
            if (capture.capturesVariable())
                scope.declarations.push_back(
                    {capture.getCapturedVar(), nullptr, true, capture.getCaptureKind()});
        }
        if (body.lambda->getLambdaClass()->isDependentContext() &&
            body.lambda->getCaptureDefault() != LCD_None)
            add_implicit_captures(scope, unit, body);
    } else if (const auto *method = dyn_cast<CXXMethodDecl>(body.function)) {
        scope.has_this = method->isImplicitObjectMemberFunction();
    }
    for (const ParmVarDecl *parameter : body.function->parameters())
        if (parameter->getIdentifier())
            add(scope, parameter, nullptr, true);
}

// Adds what `parent` has declared when control is in `child`.
void enter(Scope &scope, const Unit &unit, const Body &body, const Stmt *parent,
           const Stmt *child) {
    if (isa<CompoundStmt>(parent)) {
        for (const Stmt *earlier : parent->children()) {
            if (earlier == child)
                break;
            add_all(scope, earlier, parent);
        }
    } else if (const auto *list = dyn_cast<DeclStmt>(parent)) {
        unsigned end = unit.span(child).end;
        for (const Decl *declaration : list->decls())
            if (unit.offset(declaration->getLocation()) < end)
                add(scope, declaration, body.parent(parent),
                    unit.end_offset(declaration->getEndLoc()) < end);
    } else if (const auto *handler = dyn_cast<CXXCatchStmt>(parent)) {
        scope.has_temporaries = true;
        if (handler->getExceptionDecl())
            add(scope, handler->getExceptionDecl(), parent, false);
    } else if (child != init_statement(parent)) {
        add_all(scope, init_statement(parent), parent);
        if (child != condition_declaration(parent))
            add_all(scope, condition_declaration(parent), parent);
        const auto *range_loop = dyn_cast<CXXForRangeStmt>(parent);
        if (range_loop && child == range_loop->getBody()) {
            add(scope, range_loop->getLoopVariable(), parent, true);
            scope.has_temporaries = true;
        }
        scope.has_temporaries |= isa<StmtExpr>(parent);
    }
}

} // namespace

const Declared *Scope::shadow_of(size_t index) const {
    const IdentifierInfo *name = declarations[index].declaration->getIdentifier();
    for (size_t later = index + 1; name && later < declarations.size(); later++)
        if (declarations[later].declaration->getIdentifier() == name)
            return &declarations[later];
    return nullptr;
}

bool Scope::declares(StringRef name) const {
    return llvm::any_of(declarations, [&](const Declared &declared) {
        return declared.declaration->getIdentifier() && declared.declaration->getName() == name;
    });
}

Scope scope_at(const Unit &unit, const Body &body, const Stmt *node) {
    Scope scope;
    add_parameters_and_captures(scope, unit, body);
    std::vector<const Stmt *> path;
    for (const Stmt *step = node; step; step = body.parent(step))
        path.push_back(step);
    for (size_t depth = path.size() - 1; depth > 0; depth--)
        enter(scope, unit, body, path[depth], path[depth - 1]);

    if (unit.directive_of(node))
        add_all(scope, init_statement(directed_statement(cast<IfStmt>(node))), node);
    else if (isa<DeclStmt>(node))
        add_all(scope, node, body.parent(node), false);
    return scope;
}

} // namespace resil
