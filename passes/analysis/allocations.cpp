// Which expressions allocate a block, and what type does the block get?
#include "analysis/allocators.h"
#include "analysis/library_types.h"
#include "analysis/passes.h"

#include "clang/Sema/Sema.h"

using namespace clang;

namespace resil {
namespace {

bool is_sizeof(const Stmt *node) {
    const auto *trait = dyn_cast<UnaryExprOrTypeTraitExpr>(node);
    return trait && trait->getKind() == UETT_SizeOf;
}

// The argument that gives the size, if `call` allocates: it is a known allocator, or a function of
// the program's that is given a `sizeof`.
const Expr *size_argument(const Unit &unit, const CallExpr *call) {
    const FunctionDecl *callee = call->getDirectCallee();
    const auto *overloads = dyn_cast<UnresolvedLookupExpr>(call->getCallee());
    std::string name = callee      ? callee->getNameAsString()
                       : overloads ? overloads->getName().getAsString()
                                   : "";
    for (const HeapFunction &allocator : heap_functions)
        if (allocator.symbol == name && allocator.size_argument >= 0 &&
            allocator.size_argument < static_cast<int>(call->getNumArgs()))
            return call->getArg(allocator.size_argument);
    if (!call->getType()->isVoidPointerType() ||
        (callee && !unit.is_user(callee->getCanonicalDecl())))
        return nullptr;
    for (const Expr *argument : call->arguments())
        if (argument->getType()->isIntegerType() && any_node(argument, is_sizeof))
            return argument;
    return nullptr;
}

// A sum of sizes is one object and something else. Padding after numbers changes nothing.
resil_shape shape_of(QualType element, const Expr *size) {
    const RecordDecl *record = element->getAsRecordDecl();
    if (record && record->getDefinition() && record->getDefinition()->hasFlexibleArrayMember())
        return RESIL_HEADER;
    const auto *sum = dyn_cast<BinaryOperator>(size->IgnoreParenCasts());
    if (!sum || !sum->isAdditiveOp())
        return RESIL_ELEMENTS;
    bool is_padded = !any_node(sum->getLHS(), is_sizeof) || !any_node(sum->getRHS(), is_sizeof);
    return element->isArithmeticType() && is_padded ? RESIL_ELEMENTS : RESIL_HEADER;
}

std::optional<Allocation> converted_call(const Analysis &analysis, const CastExpr *conversion) {
    const auto *call = dyn_cast<CallExpr>(conversion->getSubExpr()->IgnoreParens());
    if (!call || !conversion->getType()->isPointerType())
        return std::nullopt;
    // Bytes may hold anything.
    QualType element = conversion->getType()->getPointeeType();
    const Expr *size = size_argument(analysis.unit, call);
    if (!size || element->isVoidType() || element->isCharType() || element->isStdByteType())
        return std::nullopt;
    Allocation allocation;
    allocation.shape = shape_of(element, size);
    if (element->isDependentType()) {
        allocation.span = analysis.unit.span(conversion);
        return element->isVariablyModifiedType() ? std::nullopt : std::optional(allocation);
    }
    if (!element->isIncompleteType() && !element->isConstantSizeType())
        element = analysis.unit.ast.getBaseElementType(element);
    allocation.span = analysis.unit.span(call);
    allocation.type = analysis.types.describe(element);
    allocation.returns_void_pointer = true;
    bool is_plain = call->isTypeDependent() ? isa<UnresolvedLookupExpr>(call->getCallee())
                                            : call->getType() == analysis.unit.ast.VoidPtrTy;
    return allocation.type != no_type && is_plain ? std::optional(allocation) : std::nullopt;
}

std::optional<Allocation> new_expression(const Analysis &analysis, const CXXNewExpr *creation) {
    // `new (std::nothrow)` and `new (std::align_val_t(n))` allocate; other placements may not.
    const FunctionDecl *function = creation->getOperatorNew();
    if (function ? !function->isReplaceableGlobalAllocationFunction()
                 : creation->getNumPlacementArgs() > 0)
        return std::nullopt;
    QualType element = creation->getAllocatedType();
    if (element->isCharType() || element->isStdByteType())
        return std::nullopt;
    return Allocation{analysis.unit.span(creation), analysis.types.describe(element),
                      creation->isArray() ? RESIL_NEW_ARRAY : RESIL_ELEMENTS, false};
}

// The bodies that make a container's nodes are not parsed, so nothing has completed their type.
void describe_allocated_types(const Analysis &analysis) {
    DiagnosticsEngine &diagnostics = analysis.unit.ast.getDiagnostics();
    diagnostics.setSuppressAllDiagnostics(true);
    for (QualType type : analysis.inventory.allocated_types) {
        const auto *node =
            dyn_cast_or_null<ClassTemplateSpecializationDecl>(type->getAsRecordDecl());
        Sema &sema = analysis.unit.sema;
        if (is_container_node(node) &&
            sema.isCompleteType(node->getLocation(), node->getTemplateArgs()[0].getAsType()))
            (void)sema.isCompleteType(node->getLocation(), type);
        analysis.types.describe(type);
    }
    diagnostics.setSuppressAllDiagnostics(false);
}

} // namespace

void find_allocations(const Analysis &analysis) {
    for (const Body &body : analysis.inventory.bodies) {
        if (body.function && body.function->isConstexpr() && !body.lambda)
            continue;
        for (const Stmt *node : body.nodes()) {
            std::optional<Allocation> allocation;
            if (const auto *conversion = dyn_cast<CastExpr>(node))
                allocation = converted_call(analysis, conversion);
            else if (const auto *creation = dyn_cast<CXXNewExpr>(node))
                allocation = new_expression(analysis, creation);
            // An instance has had its type described, for its template to find.
            if (allocation && !body.is_instance)
                analysis.plan.allocations.push_back(*allocation);
        }
    }
    describe_allocated_types(analysis);
}

} // namespace resil
