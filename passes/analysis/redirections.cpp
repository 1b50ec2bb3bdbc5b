// Which of the C library's allocating functions does the unit use? Their symbols are renamed, which
// also catches the uses in templates, in system headers and through pointers.
#include "analysis/allocators.h"
#include "analysis/passes.h"

#include "clang/AST/Attr.h"

using namespace clang;

namespace resil {
namespace {

const FunctionDecl *declaration_of(const Unit &unit, StringRef name) {
    for (const NamedDecl *found :
         unit.ast.getTranslationUnitDecl()->lookup(&unit.ast.Idents.get(name)))
        if (const auto *function = dyn_cast<FunctionDecl>(found); function && function->isExternC())
            return function;
    return nullptr;
}

// As opposed to a function of the program's that has the same name.
bool is_the_librarys(const Unit &unit, const FunctionDecl *function) {
    const FunctionDecl *definition = function->getDefinition();
    return !(definition && unit.is_user(definition)) &&
           (function->getBuiltinID() ||
            llvm::any_of(function->redecls(), [&](const FunctionDecl *declaration) {
                return !unit.is_user(declaration);
            }));
}

// With _FORTIFY_SOURCE a header defines the function inline, as a call to another symbol.
void redirect_calls(const Analysis &analysis, const FunctionDecl *wrapper,
                    const char *replacement) {
    for (const Body &body : analysis.inventory.bodies) {
        if (body.is_instance)
            continue;
        for (const Stmt *node : body.nodes()) {
            const auto *call = dyn_cast<CallExpr>(node);
            if (call && call->getDirectCallee() &&
                call->getDirectCallee()->getCanonicalDecl() == wrapper->getCanonicalDecl())
                analysis.plan.redirected_calls.push_back(
                    {analysis.unit.span(call->getCallee()), replacement});
        }
    }
}

} // namespace

void find_redirections(const Analysis &analysis) {
    const Unit &unit = analysis.unit;
    bool needs_prototypes = !unit.is_cxx() && unit.compilation.backend == Backend::Gcc;
    for (const HeapFunction &entry : heap_functions) {
        if (!entry.replacement)
            continue;
        const FunctionDecl *function = declaration_of(unit, entry.symbol);
        if (function ? !is_the_librarys(unit, function) : !*entry.prototype)
            continue;
        if (function && function->isDefined()) {
            redirect_calls(analysis, function, entry.replacement);
            continue;
        }
        // An old program's own `char *malloc();` would conflict with the prototype.
        bool is_declarable = !function || function->getReturnType()->isVoidPointerType();
        analysis.plan.redirections.push_back(
            {entry.symbol, entry.replacement,
             needs_prototypes && is_declarable ? entry.prototype : ""});
    }
}

} // namespace resil
