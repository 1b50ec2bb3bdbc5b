// Which statements jump out of a loop? They must pass its head first, to leave a final state.
#include "analysis/passes.h"
#include "analysis/scope.h"

using namespace clang;

namespace resil {
namespace {

// The directives that `jump` leaves, innermost first.
std::vector<const IfStmt *> crossed_by(const Body &body, const Stmt *jump) {
    std::vector<const IfStmt *> crossed;
    const Stmt *target = body.target(jump);
    for (const IfStmt *directive = body.enclosing_directive(jump);
         directive && !body.is_within(target, directive);
         directive = body.enclosing_directive(directive))
        crossed.push_back(directive);
    return crossed;
}

// Whether the returned expression means the same after the loop's body has been left.
bool can_be_deferred(const Unit &unit, const Body &body, const ReturnStmt *statement,
                     const Loop &outermost) {
    const Expr *value = statement->getRetValue()->IgnoreUnlessSpelledInSource();
    bool is_simple = isa<DeclRefExpr, CXXThisExpr>(value) ||
                     (!value->isValueDependent() && value->isEvaluatable(unit.ast));
    Scope scope = scope_at(unit, body, statement);
    Span before_body{0, std::max(outermost.init.end, outermost.keyword)};
    llvm::erase_if(scope.declarations, [&](const Declared &declared) {
        return before_body.contains(unit.offset(declared.declaration->getLocation()));
    });

    bool mentions_inner = false;
    for_each_word(unit.source.text(unit.span(statement)),
                  [&](StringRef word, unsigned) { mentions_inner |= scope.declares(word); });
    // An inner variable's destructor may change the value, and a pointer may still reach it.
    bool may_reach_inner = llvm::any_of(scope.declarations, [&](const Declared &declared) {
        const auto *variable = dyn_cast<VarDecl>(declared.declaration);
        return variable && (!is_simple || variable->getType()->isDependentType() ||
                            variable->getType().isDestructedType());
    });
    return !mentions_inner && (!may_reach_inner || (is_simple && !isa<DeclRefExpr>(value)));
}

// How to declare a variable that holds the function's result; empty if there is no safe way.
std::string staging_type(const Unit &unit, QualType type) {
    if (type->isDependentType() || type->isUndeducedType() || type->isReferenceType())
        return "";
    const RecordDecl *record = type->getAsRecordDecl();
    if (record && (!type.isTrivialType(unit.ast) || type->getAs<RecordType>()->hasConstFields()))
        return "";
    bool is_builtin = isa<BuiltinType>(type.getCanonicalType());
    return unit.spell((is_builtin ? type.getCanonicalType() : type).getUnqualifiedType());
}

Loop &loop_of(Plan &plan, int site) {
    return *llvm::find_if(plan.loops, [&](const Loop &loop) { return loop.site == site; });
}

// The outermost loop declares the variable, and it is state in each loop on the way out.
void add_result(const Analysis &analysis, const Exit &exit, QualType type, std::string spelling) {
    Loop &outermost = loop_of(analysis.plan, exit.sites.back());
    outermost.result_type = std::move(spelling);
    Variable result;
    result.name = "the returned value";
    result.object = "resil_result_" + std::to_string(outermost.site);
    result.type = analysis.types.describe(type);
    for (int site : exit.sites) {
        std::vector<Variable> &variables = analysis.plan.sites[site].variables;
        if (llvm::none_of(variables,
                          [&](const Variable &known) { return known.name == result.name; }))
            variables.push_back(result);
    }
}

// Returns false if the statement has to leave without passing the head.
bool choose_form(const Analysis &analysis, const Body &body, const ReturnStmt *statement,
                 Exit &exit) {
    const Unit &unit = analysis.unit;
    if (!statement->getRetValue())
        return true;
    exit.value = {unit.end_offset(statement->getReturnLoc()), exit.statement.end - 1};
    QualType type = body.function->getReturnType();
    if (type->isVoidType()) {
        exit.form = Exit::Form::Discarded;
        return true;
    }
    std::string spelling = staging_type(unit, type);
    const Expr *value = statement->getRetValue();
    bool is_constant = !value->isValueDependent() && value->isEvaluatable(unit.ast);
    if ((is_constant || spelling.empty()) &&
        can_be_deferred(unit, body, statement, loop_of(analysis.plan, exit.sites.back())))
        return true;
    if (spelling.empty())
        return false;
    exit.form = Exit::Form::Staged;
    add_result(analysis, exit, type, std::move(spelling));
    return true;
}

} // namespace

void find_exits(const Analysis &analysis, const Body &body, const LoopSites &sites) {
    if (sites.empty())
        return;
    int number = RESIL_EXIT_BODY;
    for (const Stmt *node : body.nodes()) {
        if (!isa<ReturnStmt, GotoStmt, BreakStmt, ContinueStmt>(node))
            continue;
        Exit exit;
        exit.statement = analysis.unit.statement_span(node);
        for (const IfStmt *directive : crossed_by(body, node))
            exit.sites.push_back(sites.lookup(directive));
        const auto *result = dyn_cast<ReturnStmt>(node);
        if (exit.sites.empty() || (result && !choose_form(analysis, body, result, exit)))
            continue;
        exit.number = ++number;
        analysis.plan.exits.push_back(std::move(exit));
    }
}

} // namespace resil
