#include "analysis/accesses.h"

#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace resil {
namespace {

// They are done with their arguments when they return.
constexpr StringRef borrowing_functions[] = {
    "memset",       "memcpy",        "memmove",       "memcmp",         "fread",
    "fwrite",       "fill",          "fill_n",        "copy",           "copy_n",
    "MPI_Send",     "MPI_Ssend",     "MPI_Recv",      "MPI_Sendrecv",   "MPI_Bcast",
    "MPI_Reduce",   "MPI_Allreduce", "MPI_Scan",      "MPI_Exscan",     "MPI_Gather",
    "MPI_Gatherv",  "MPI_Scatter",   "MPI_Allgather", "MPI_Allgatherv", "MPI_Scatterv",
    "MPI_Alltoall", "MPI_Alltoallv"};

// With any other, a template of `std` may run the program's own code.
bool is_number_or_points_to_one(const Expr *argument) {
    return isa<BuiltinType>(argument->getType().getCanonicalType()->getPointeeOrArrayElementType());
}

// Tasks and devices may go on reading after their statement.
bool may_defer_work(const Unit &unit, const Body &body) {
    Span extent = unit.span(body.function->getBody());
    return llvm::any_of(unit.source.pragmas(), [&](const Pragma &pragma) {
        return extent.contains(pragma.span) &&
               (pragma.starts_with("acc") || llvm::any_of(pragma.words, [](StringRef word) {
                    return word.starts_with("task") || word == "target" || word == "dispatch";
                }));
    });
}

// The `p` of `sizeof p`, `sizeof *p` or `sizeof p[0]`, which read no element.
const DeclRefExpr *measured_name(const Stmt *node) {
    const auto *trait = dyn_cast<UnaryExprOrTypeTraitExpr>(node);
    if (!trait || trait->isArgumentType())
        return nullptr;
    for (const Expr *operand = trait->getArgumentExpr();;) {
        operand = operand->IgnoreParenImpCasts();
        const auto *unary = dyn_cast<UnaryOperator>(operand);
        if (const auto *element = dyn_cast<ArraySubscriptExpr>(operand))
            operand = element->getBase();
        else if (unary && unary->getOpcode() == UO_Deref)
            operand = unary->getSubExpr();
        else
            return dyn_cast<DeclRefExpr>(operand);
    }
}

// A body's nodes leave out lambdas, pragmas, clauses and types. The text hides nothing.
bool is_named_only_at(const Unit &unit, const VarDecl *variable, const Stmt *scope,
                      const llvm::DenseSet<unsigned> &known) {
    unsigned begin =
        std::max(unit.end_offset(variable->getLocation()), unit.offset(scope->getBeginLoc()));
    StringRef text = unit.source.text({begin, unit.span(scope).end});
    bool is_known = true;
    for_each_word(text, [&](StringRef word, unsigned offset) {
        if (word != variable->getName() || known.contains(begin + offset))
            return;
        StringRef line =
            unit.source.text().substr(begin + offset - unit.source.column(begin + offset));
        bool is_line_marker = line.consume_front("# ") && llvm::isDigit(line.front());
        is_known &= is_line_marker;
    });
    return is_known;
}

const Stmt *user_of(const Body &body, const Stmt *operand) {
    const Stmt *user = body.parent(operand);
    return isa_and_nonnull<ParenExpr, ExprWithCleanups>(user) ? user_of(body, user) : user;
}

// Whether `user` gives an element, a row or an address in the array that its operand lies in.
bool stays_in_array(const Stmt *user, const Expr *operand) {
    if (const auto *conversion = dyn_cast<CastExpr>(user))
        return llvm::is_contained({CK_NoOp, CK_BitCast, CK_ArrayToPointerDecay},
                                  conversion->getCastKind());
    if (const auto *unary = dyn_cast<UnaryOperator>(user))
        return unary->getOpcode() == UO_Deref || unary->getOpcode() == UO_AddrOf ||
               unary->isIncrementDecrementOp();
    if (const auto *binary = dyn_cast<BinaryOperator>(user))
        return binary->isAdditiveOp() ? binary->getType()->isPointerType()
                                      : binary->isAssignmentOp() && binary->getLHS() == operand;
    return isa<ParenExpr, ExprWithCleanups, ArraySubscriptExpr>(user);
}

// Whether `user` takes an element's number, compares an address, or takes nothing.
bool drops_address(const Stmt *user) {
    if (const auto *conversion = dyn_cast<CastExpr>(user))
        return llvm::is_contained({CK_LValueToRValue, CK_PointerToBoolean, CK_ToVoid},
                                  conversion->getCastKind());
    if (const auto *unary = dyn_cast<UnaryOperator>(user))
        return unary->getOpcode() == UO_LNot;
    if (const auto *binary = dyn_cast<BinaryOperator>(user))
        return binary->isComparisonOp() || binary->isLogicalOp();
    return isa<IfStmt>(user);
}

bool is_release(const Unit &unit, const Body &body, const Expr *pointer) {
    const Stmt *user = user_of(body, pointer);
    while (isa_and_nonnull<ImplicitCastExpr>(user))
        user = user_of(body, user);
    return isa_and_nonnull<CXXDeleteExpr>(user) || library_function(unit, user) == "free";
}

} // namespace

StringRef library_function(const Unit &unit, const Stmt *node) {
    const auto *call = dyn_cast_or_null<CallExpr>(node);
    const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
    if (!callee || !callee->getIdentifier() ||
        (callee->getDefinition() && unit.is_user(callee->getDefinition())))
        return "";
    if (callee->isInStdNamespace())
        return llvm::all_of(call->arguments(), is_number_or_points_to_one) ? callee->getName() : "";
    StringRef name = callee->getName();
    name.consume_front("__builtin_");
    // In C, a function called `fill` or `copy` is the program's own.
    return callee->isExternC() && !name.starts_with("fill") && !name.starts_with("copy") ? name
                                                                                         : "";
}

const VarDecl *named_variable(const Expr *value) {
    const auto *use = dyn_cast<DeclRefExpr>(value->IgnoreParenImpCasts());
    return use ? dyn_cast<VarDecl>(use->getDecl()) : nullptr;
}

// `value` is an address in the array, or designates a part of it.
bool AccessFinder::is_confined(const Body &body, const Expr *value) {
    for (;;) {
        const Stmt *user = body.parent(value);
        if (body.is_statement(value) || (value->isPRValue() && value->getType()->isRealType()))
            return true;
        if (!user)
            return false;
        if (const auto *call = dyn_cast<CallExpr>(user))
            return only_borrows(body, call, value);
        if (!stays_in_array(user, value))
            return drops_address(user);
        value = cast<Expr>(user);
    }
}

bool AccessFinder::only_borrows(const Body &body, const CallExpr *call, const Expr *argument) {
    // What `memcpy` and its kin return is an address in the array again.
    if (llvm::is_contained(borrowing_functions, library_function(unit_, call)))
        return call->getType()->isVoidType() || is_confined(body, call);

    const FunctionDecl *callee = call->getDirectCallee();
    callee = callee ? callee->getDefinition() : nullptr;
    size_t index = llvm::find(call->arguments(), argument) - call->arg_begin();
    if (!callee || isa<CXXMethodDecl>(callee) || callee->isWeak() || callee->isMultiVersion() ||
        index >= std::min(callee->getNumParams(), call->getNumArgs()))
        return false;
    const ParmVarDecl *parameter = callee->getParamDecl(index);
    // A function that passes it on to itself finds this "no".
    if (auto [known, added] = borrowed_.try_emplace(parameter, false); !added)
        return known->second;
    auto inner = llvm::find_if(inventory_.bodies,
                               [&](const Body &other) { return other.function == callee; });
    if (inner == inventory_.bodies.end() || !parameter->getType()->isPointerType() ||
        inner->has<CoroutineBodyStmt>())
        return false;
    std::optional<Accesses> accesses = find(*inner, parameter, callee->getBody());
    return borrowed_[parameter] = accesses && accesses->releases.empty();
}

std::optional<Accesses> AccessFinder::find(const Body &body, const VarDecl *variable,
                                           const Stmt *scope) {
    Accesses accesses;
    llvm::DenseSet<unsigned> known;
    for (const Stmt *node : body.nodes()) {
        const auto *use = isa<DeclRefExpr>(node) ? cast<DeclRefExpr>(node) : measured_name(node);
        if (!use || use->getDecl() != variable)
            continue;
        known.insert(unit_.offset(use->getLocation()));
        if (use != node)
            continue;
        const Expr *value = use;
        if (variable->getType()->isPointerType()) {
            const auto *load = dyn_cast_or_null<ImplicitCastExpr>(user_of(body, use));
            if (!load || load->getCastKind() != CK_LValueToRValue)
                return std::nullopt;
            value = load;
        }
        if (is_release(unit_, body, value))
            accesses.releases.push_back(use);
        else if (is_confined(body, value))
            accesses.of_elements.push_back(use);
        else
            return std::nullopt;
    }
    if (may_defer_work(unit_, body) || !is_named_only_at(unit_, variable, scope, known))
        return std::nullopt;
    return accesses;
}

} // namespace resil
