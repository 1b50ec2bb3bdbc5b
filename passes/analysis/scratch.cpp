// Which arrays hold numbers at a loop's head that nothing will read? Such an array is reached by
// its name alone, and from the head on each access comes after a statement that overwrites it.
#include "analysis/accesses.h"
#include "analysis/allocators.h"
#include "analysis/locals.h"
#include "analysis/overwrites.h"

#include "clang/AST/Attr.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace resil {
namespace {

// Less is not worth a gap in the image.
constexpr int smallest_scratch_bytes = 1024;

// A store to a `long double` leaves its padding as it was.
bool holds_plain_numbers(const ASTContext &ast, QualType type) {
    QualType element = ast.getBaseElementType(type);
    return isa<BuiltinType>(element.getCanonicalType()) && element->isRealType() &&
           ast.getTypeSize(element) <= ast.getTypeSize(ast.DoubleTy) &&
           !element.isVolatileQualified() && !element.isConstQualified();
}

// An allocator of the program's own may keep the address.
bool is_fresh_block(const Unit &unit, const Expr *initializer) {
    const Expr *value = initializer ? initializer->IgnoreParenCasts() : nullptr;
    if (const auto *creation = dyn_cast_or_null<CXXNewExpr>(value))
        return creation->isArray() && creation->getNumPlacementArgs() == 0 &&
               !unit.is_user(creation->getOperatorNew());
    StringRef function = library_function(unit, value);
    return llvm::any_of(heap_functions, [&](const HeapFunction &allocator) {
        return allocator.is_fresh && function == allocator.symbol;
    });
}

bool may_be_scratch(const Unit &unit, const VarDecl *variable) {
    QualType type = variable->getType();
    if (!variable->hasLocalStorage() || !variable->getIdentifier() ||
        !llvm::all_of(variable->attrs(), llvm::IsaPred<AlignedAttr, UnusedAttr>))
        return false;
    if (type->isPointerType())
        return !type.isVolatileQualified() &&
               holds_plain_numbers(unit.ast, type->getPointeeType()) &&
               is_fresh_block(unit, variable->getInit());
    return type->isArrayType() && holds_plain_numbers(unit.ast, type) &&
           (type->isVariablyModifiedType() ||
            unit.ast.getTypeSizeInChars(type).getQuantity() >= smallest_scratch_bytes);
}

// Whether control may come to a place before `end` otherwise than by the order of the statements.
bool has_landing_before(const Unit &unit, const Body &body, unsigned end) {
    return llvm::any_of(body.nodes(), [&](const Stmt *node) {
        const auto *call = dyn_cast<CallExpr>(node);
        const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
        return (isa<LabelStmt>(node) && unit.offset(node->getBeginLoc()) < end) ||
               (callee && (callee->hasAttr<ReturnsTwiceAttr>() ||
                           StringRef(callee->getNameAsString()).contains("setjmp")));
    });
}

// The outermost loop in `scope` that holds the directive: what can run again after its head.
Span repeated_span(const Unit &unit, const Body &body, const Stmt *injected, const Stmt *scope) {
    const Stmt *outermost = injected;
    for (const Stmt *above = injected; above != scope; above = body.parent(above))
        if (is_loop(above))
            outermost = above;
    return unit.statement_span(outermost);
}

// A statement that leaves the loop may be put off until the head has taken the final state.
bool is_in_exit(const Body &body, const Stmt *node) {
    while (node && !isa<ReturnStmt, IndirectGotoStmt>(node))
        node = body.parent(node);
    return node != nullptr;
}

class ScratchFinder {
public:
    ScratchFinder(const Analysis &analysis, const Body &body, const Uses &uses)
        : unit_(analysis.unit), body_(body), uses_(uses),
          accesses_(analysis.unit, analysis.inventory) {}

    std::optional<Variable> prove(const Stmt *injected, const Loop &loop, const VarDecl *variable,
                                  const Stmt *scope);

private:
    unsigned offset(const DeclRefExpr *use) const { return unit_.offset(use->getLocation()); }
    bool comes_first(const Overwrite &overwrite, llvm::ArrayRef<const DeclRefExpr *> uses,
                     const Loop &loop) const;

    const Unit &unit_;
    const Body &body_;
    const Uses &uses_;
    AccessFinder accesses_;
};

// Whether each iteration has finished `overwrite` when it comes to any other of the `uses`.
bool ScratchFinder::comes_first(const Overwrite &overwrite,
                                llvm::ArrayRef<const DeclRefExpr *> uses, const Loop &loop) const {
    const Stmt *block = body_.parent(overwrite.statement);
    if (!isa<CompoundStmt>(block))
        block = overwrite.statement;
    auto count_in = [&](const Stmt *statement) -> size_t {
        return llvm::count_if(uses,
                              [&](const Stmt *use) { return body_.is_within(use, statement); });
    };
    return loop.body.contains(unit_.span(block)) && !body_.side_entrance(block) &&
           count_in(overwrite.statement) == overwrite.mentions && count_in(block) == uses.size() &&
           llvm::none_of(uses, [&](const Stmt *use) { return is_in_exit(body_, use); });
}

std::optional<Variable> ScratchFinder::prove(const Stmt *injected, const Loop &loop,
                                             const VarDecl *variable, const Stmt *scope) {
    std::optional<Accesses> accesses = accesses_.find(body_, variable, scope);
    Span repeated = repeated_span(unit_, body_, injected, scope);
    // Once freed, the block may hold another object.
    if (!accesses || body_.side_entrance(scope) ||
        llvm::any_of(accesses->releases,
                     [&](const DeclRefExpr *use) { return offset(use) < repeated.end; }))
        return std::nullopt;
    std::vector<const DeclRefExpr *> &ahead = accesses->of_elements;
    llvm::erase_if(ahead, [&](const DeclRefExpr *use) { return offset(use) < repeated.begin; });

    Variable scratch;
    scratch.storage = RESIL_PROVEN_SCRATCH;
    scratch.name = scratch.object = variable->getNameAsString();
    scratch.size = "sizeof(" + scratch.object + ")";
    bool is_array = variable->getType()->isArrayType();
    if (ahead.empty())
        return is_array ? std::optional(scratch) : std::nullopt;

    std::optional<Overwrite> overwrite =
        OverwriteFinder(unit_, body_, uses_, repeated).find(ahead.front());
    if (!overwrite || !comes_first(*overwrite, ahead, loop))
        return std::nullopt;
    // An overwrite that never runs may have any bounds. The runtime checks those of a block.
    if (is_array)
        overwrite->conditions.push_back(overwrite->bytes + " <= " + scratch.size);
    scratch.name += overwrite->range;
    scratch.size = llvm::join(overwrite->conditions, " && ") + " ? " + overwrite->bytes + " : 0";
    return scratch;
}

} // namespace

void find_scratch(const Analysis &analysis, const Body &body, const LoopSites &sites,
                  Locals &locals) {
    const Unit &unit = analysis.unit;
    if (sites.empty() || unit.compilation.saves_scratch || body.function->isDependentContext())
        return;
    ScratchFinder finder(analysis, body, locals.uses());
    for (auto [injected, site] : sites) {
        const Loop &loop = *llvm::find_if(
            analysis.plan.loops, [site = site](const Loop &other) { return other.site == site; });
        if (loop.form == Loop::Form::Region || loop.parallel_site >= 0 ||
            has_landing_before(unit, body, loop.statement.end))
            continue;
        for (const Declared &declared : scope_at(unit, body, injected).declarations) {
            const auto *variable = dyn_cast<VarDecl>(declared.declaration);
            if (!variable || !declared.exists || !isa_and_nonnull<CompoundStmt>(declared.scope) ||
                !may_be_scratch(unit, variable))
                continue;
            if (std::optional<Variable> scratch =
                    finder.prove(injected, loop, variable, declared.scope))
                analysis.plan.sites[site].variables.push_back(*scratch);
        }
    }
}

} // namespace resil
