#include "analysis/overwrites.h"

#include "analysis/accesses.h"

#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace resil {
namespace {

// Narrower ones wrap around at sizes that arrays really have.
bool is_wide_integer(const ASTContext &ast, QualType type) {
    return isa<BuiltinType>(type.getCanonicalType()) && type->isIntegerType() &&
           ast.getTypeSize(type) >= ast.getTypeSize(ast.IntTy) &&
           ast.getTypeSize(type) <= ast.getTypeSize(ast.LongTy);
}

std::string integer_name(QualType type) {
    return type.getCanonicalType().getUnqualifiedType().getAsString();
}

// -1 unless it is a constant that is not negative.
std::int64_t constant_of(const ASTContext &ast, const Expr *value) {
    Expr::EvalResult result;
    if (!value || !value->EvaluateAsInt(result, ast))
        return -1;
    return std::max<std::int64_t>(result.Val.getInt().tryExtValue().value_or(-1), -1);
}

const Expr *without_wide_casts(const ASTContext &ast, const Expr *value) {
    value = value->IgnoreParenImpCasts();
    const auto *conversion = dyn_cast<ExplicitCastExpr>(value);
    return conversion && is_wide_integer(ast, conversion->getType())
               ? without_wide_casts(ast, conversion->getSubExpr())
               : value;
}

const BinaryOperator *as_operation(const Stmt *node, BinaryOperatorKind kind) {
    const auto *binary = dyn_cast_or_null<BinaryOperator>(node);
    return binary && binary->getOpcode() == kind ? binary : nullptr;
}

bool starts_at_zero(const ASTContext &ast, const Stmt *init, const VarDecl *counter) {
    if (const auto *list = dyn_cast_or_null<DeclStmt>(init))
        return list->isSingleDecl() && list->getSingleDecl() == counter &&
               constant_of(ast, counter->getInit()) == 0;
    const BinaryOperator *assignment = as_operation(init, BO_Assign);
    return assignment && named_variable(assignment->getLHS()) == counter &&
           constant_of(ast, assignment->getRHS()) == 0;
}

bool steps_by_one(const ASTContext &ast, const Expr *step, const VarDecl *counter) {
    if (const auto *unary = dyn_cast_or_null<UnaryOperator>(step))
        return unary->isIncrementOp() && named_variable(unary->getSubExpr()) == counter;
    const BinaryOperator *sum = as_operation(step, BO_AddAssign);
    return sum && named_variable(sum->getLHS()) == counter && constant_of(ast, sum->getRHS()) == 1;
}

// Under any other directive, a thread may write only a share of the array, or a copy of it.
bool runs_whole(const Unit &unit, const Stmt *statement) {
    Span span = unit.span(statement);
    std::vector<const Pragma *> before = unit.source.pragmas_before(span.begin);
    return llvm::all_of(unit.source.pragmas(), [&](const Pragma &pragma) {
        if (!pragma.starts_with("omp") ||
            (!span.contains(pragma.span) && !llvm::is_contained(before, &pragma)))
            return true;
        return (pragma.starts_with("omp parallel for") || pragma.starts_with("omp simd")) &&
               !llvm::is_contained(pragma.words, "default");
    });
}

} // namespace

bool OverwriteFinder::is_plain_local(const VarDecl *variable) const {
    return variable && variable->hasLocalStorage() && !variable->hasAttrs() &&
           !variable->isInitCapture() && variable->getDeclContext() == body_.function &&
           is_wide_integer(unit_.ast, variable->getType()) &&
           !variable->getType().isVolatileQualified() &&
           (variable->getType().isConstQualified() || !uses_.escapes(variable));
}

// Text that has the same value at the head, and cannot trap there. Constants are folded, since
// their names may be the body's own.
std::optional<std::string> OverwriteFinder::at_head(const Expr *value) const {
    if (std::int64_t constant = constant_of(unit_.ast, value); constant >= 0)
        return std::to_string(constant) + (value->getType()->isSignedIntegerType() ? "" : "U") +
               (unit_.ast.getTypeSize(value->getType()) > 32 ? "L" : "");
    value = value->IgnoreParenImpCasts();
    QualType type = value->getType();
    if (!is_wide_integer(unit_.ast, type))
        return std::nullopt;
    auto precedes = [&](const VarDecl *variable) {
        return variable && unit_.offset(variable->getLocation()) < steady_.begin;
    };
    if (const VarDecl *variable = named_variable(value)) {
        if (is_plain_local(variable) && precedes(variable) &&
            !uses_.is_written_in(variable, steady_))
            return variable->getNameAsString();
    } else if (const auto *conversion = dyn_cast<ExplicitCastExpr>(value)) {
        if (std::optional<std::string> operand = at_head(conversion->getSubExpr()))
            return "(" + integer_name(type) + ")" + *operand;
    } else if (const auto *binary = dyn_cast<BinaryOperator>(value)) {
        std::optional<std::string> left = at_head(binary->getLHS());
        std::optional<std::string> right = at_head(binary->getRHS());
        bool is_safe =
            binary->isAdditiveOp() || binary->getOpcode() == BO_Mul ||
            (binary->getOpcode() == BO_Div && constant_of(unit_.ast, binary->getRHS()) > 0);
        if (left && right && is_safe)
            return "(" + *left + " " + binary->getOpcodeStr().str() + " " + *right + ")";
    } else if (const auto *trait = dyn_cast<UnaryExprOrTypeTraitExpr>(value);
               trait && trait->getKind() == UETT_SizeOf && !trait->isArgumentType()) {
        const VarDecl *array = named_variable(trait->getArgumentExpr());
        if (precedes(array) && array->getType()->isArrayType())
            return "sizeof(" + array->getNameAsString() + ")";
    }
    return std::nullopt;
}

std::optional<Overwrite> OverwriteFinder::by_call(const DeclRefExpr *use) const {
    const Stmt *user = body_.parent(use);
    while (isa_and_nonnull<ParenExpr, ImplicitCastExpr>(user))
        user = body_.parent(user);
    StringRef function = library_function(unit_, user);
    const auto *call = dyn_cast_or_null<CallExpr>(user);
    if (function.empty() || call->getNumArgs() != 3 || !body_.is_within(use, call->getArg(0)))
        return std::nullopt;

    Overwrite overwrite;
    overwrite.statement = isa<ExprWithCleanups>(body_.parent(call)) ? body_.parent(call) : call;
    bool counts_bytes = function == "memset" || function == "memcpy" || function == "memmove";
    const Expr *length = nullptr;
    const BinaryOperator *end = as_operation(call->getArg(1)->IgnoreParenImpCasts(), BO_Add);
    if (counts_bytes) {
        length = call->getArg(2);
    } else if (function == "fill_n") {
        length = call->getArg(1);
    } else if (function == "fill" && end && named_variable(end->getLHS()) == use->getDecl()) {
        length = end->getRHS();
        overwrite.mentions = 2;
    }
    std::optional<std::string> count = length ? at_head(length) : std::nullopt;
    if (!count || !body_.is_statement(overwrite.statement))
        return std::nullopt;
    overwrite.range = "[0:" + *count + (counts_bytes ? " bytes]" : "]");
    overwrite.conditions = {*count + " > 0"};
    overwrite.bytes = "(unsigned long)" + *count;
    if (!counts_bytes)
        overwrite.bytes += " * sizeof(" + use->getDecl()->getNameAsString() + "[0])";
    return overwrite;
}

// The loop of which each pass runs `statement`, unless it leaves by `return`, `goto` or `throw`.
std::optional<OverwriteFinder::Count> OverwriteFinder::count_around(const Stmt *statement) const {
    if (!body_.is_statement(statement))
        return std::nullopt;
    const Stmt *above = body_.parent(statement);
    if (isa<CompoundStmt, AttributedStmt>(above))
        return count_around(above);
    const auto *loop = dyn_cast<ForStmt>(above);
    const BinaryOperator *test = loop ? as_operation(loop->getCond(), BO_LT) : nullptr;
    const VarDecl *counter = test ? named_variable(test->getLHS()) : nullptr;
    if (!is_plain_local(counter) || !starts_at_zero(unit_.ast, loop->getInit(), counter) ||
        !steps_by_one(unit_.ast, loop->getInc(), counter) || !at_head(test->getRHS()) ||
        uses_.is_written_in(counter, unit_.span(loop->getBody())) ||
        any_node(loop, [&](const Stmt *node) {
            return isa<BreakStmt, ContinueStmt>(node) && body_.target(node) == loop;
        }))
        return std::nullopt;
    return Count{loop, counter, test->getRHS()};
}

// Whether `index` takes every value below the product of the bounds that it adds to `used`. It is
// a counter, or `outer * bound + counter`.
bool OverwriteFinder::is_swept(const Expr *index, llvm::ArrayRef<Count> nest,
                               std::vector<const Count *> &used) const {
    auto bare = [&](const Expr *value) { return without_wide_casts(unit_.ast, value); };
    const BinaryOperator *sum = as_operation(bare(index), BO_Add);
    const Expr *last = bare(sum ? sum->getRHS() : index);
    const Expr *rest = sum ? bare(sum->getLHS()) : nullptr;
    if (sum && !named_variable(last))
        std::swap(last, rest);
    const auto *count = llvm::find_if(
        nest, [&](const Count &candidate) { return candidate.counter == named_variable(last); });
    if (count == nest.end() || llvm::is_contained(used, count))
        return false;
    used.push_back(count);
    const BinaryOperator *product = as_operation(rest, BO_Mul);
    if (!product)
        return !sum;
    auto is_bound = [&](const Expr *value) {
        std::optional<std::string> text = at_head(value->IgnoreImpCasts());
        return text && text == at_head(count->bound->IgnoreImpCasts());
    };
    if (is_bound(product->getRHS()))
        return is_swept(product->getLHS(), nest, used);
    return is_bound(product->getLHS()) && is_swept(product->getRHS(), nest, used);
}

std::optional<Overwrite> OverwriteFinder::by_loops(const DeclRefExpr *use) const {
    std::vector<const Expr *> indices;
    const Stmt *target = use;
    for (; isa<ParenExpr, ImplicitCastExpr, ArraySubscriptExpr>(body_.parent(target));
         target = body_.parent(target))
        if (const auto *element = dyn_cast<ArraySubscriptExpr>(body_.parent(target))) {
            if (element->getBase() != target)
                return std::nullopt;
            indices.push_back(element->getIdx());
        }
    const BinaryOperator *store = as_operation(body_.parent(target), BO_Assign);
    if (!store || store->getLHS() != target || indices.empty())
        return std::nullopt;

    std::vector<Count> nest; // innermost first
    const Stmt *inner = isa<ExprWithCleanups>(body_.parent(store)) ? body_.parent(store) : store;
    for (; std::optional<Count> count = count_around(inner); inner = nest.back().loop)
        nest.push_back(*count);

    Overwrite overwrite;
    std::vector<const Count *> used;
    std::string row = use->getDecl()->getNameAsString();
    for (const Expr *index : indices) {
        size_t first = used.size();
        if (!is_swept(index, nest, used))
            return std::nullopt;
        std::vector<std::string> bounds;
        for (const Count *count : llvm::reverse(llvm::drop_begin(used, first))) {
            bounds.push_back(*at_head(count->bound));
            overwrite.conditions.push_back(bounds.back() + " > 0");
        }
        std::string length = llvm::join(bounds, " * ");
        std::string bytes = "(unsigned long)" + length + " * sizeof(" + row + "[0])";
        // Rows that are written in part would leave gaps.
        if (first)
            overwrite.conditions.push_back(llvm::join_items("", bytes, " == sizeof(", row, ")"));
        else
            overwrite.bytes = bytes;
        overwrite.range += "[0:" + length + "]";
        row += "[0]";
    }
    // A loop in between that the indices do not use might make no pass at all.
    if (*llvm::max_element(used) != &nest[used.size() - 1])
        return std::nullopt;
    overwrite.statement = nest[used.size() - 1].loop;
    return overwrite;
}

std::optional<Overwrite> OverwriteFinder::find(const DeclRefExpr *use) const {
    std::optional<Overwrite> overwrite = by_call(use);
    if (!overwrite)
        overwrite = by_loops(use);
    return overwrite && runs_whole(unit_, overwrite->statement) ? overwrite : std::nullopt;
}

} // namespace resil
