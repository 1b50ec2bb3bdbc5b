// Which types have a serializer of the user's own?
#include "analysis/passes.h"

using namespace clang;

namespace resil {
namespace {

// C lets a function of any type initialize the injected pointers.
void check_function(const Unit &unit, const Decl *declaration, const char *signature) {
    const auto *pointer = cast<VarDecl>(declaration);
    const Expr *function = pointer->getInit()->IgnoreParenImpCasts();
    if (!unit.is_cxx() &&
        !unit.ast.typesAreCompatible(function->getType(), pointer->getType()->getPointeeType()))
        unit.error(function->getExprLoc(), llvm::Twine("expected a function '") + signature + "'");
}

} // namespace

void find_serializers(const Analysis &analysis) {
    const Unit &unit = analysis.unit;
    for (const Directive &directive : unit.directives) {
        if (directive.kind != Directive::Kind::Serialize)
            continue;
        std::string number = std::to_string(directive.span.begin);
        const auto &aliases = analysis.inventory.serialized_types;
        auto alias = llvm::find_if(aliases, [&](const TypedefNameDecl *candidate) {
            return candidate->getName() == serialized_type_prefix.str() + number;
        });
        SourceLocation location = unit.location(directive.span.begin);
        if (alias == aliases.end() ||
            !(*alias)->getDeclContext()->getRedeclContext()->isFileContext()) {
            unit.error(location, "'serialize' belongs outside functions and classes");
            continue;
        }
        auto declared = [&](StringRef prefix) {
            const DeclContext *scope = (*alias)->getDeclContext()->getRedeclContext();
            return scope->lookup(&unit.ast.Idents.get(prefix.str() + number)).front();
        };
        check_function(unit, declared(save_function_prefix),
                       "size_t save(const T *object, void *buffer, size_t capacity)");
        check_function(unit, declared(load_function_prefix),
                       "void load(T *object, const void *buffer, size_t size)");
        int type = analysis.types.describe_record((*alias)->getUnderlyingType());
        if (type == no_type || !(*alias)->getUnderlyingType()->isRecordType()) {
            unit.error((*alias)->getBeginLoc(), "'serialize' needs a struct, class or union");
            continue;
        }
        analysis.plan.serializers.push_back({directive.span, directive.declarations, type});
    }
}

} // namespace resil
