// What are the parts and the state of each loop and region?
#include "analysis/parallel.h"

#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace resil {
namespace {

bool check_placement(const Unit &unit, const Body &body, const Constructs &constructs,
                     const IfStmt *injected) {
    const Stmt *statement = directed_statement(injected);
    SourceLocation location = injected->getIfLoc();
    if (const Pragma *pragma = constructs.device_data_at(unit.offset(statement->getBeginLoc()));
        pragma && pragma->span.begin > unit.offset(location)) {
        unit.error(location, "no other directive may stand between this one and its statement");
        return false;
    }
    if ((body.function->isConstexpr() && !body.lambda) || body.has<CoroutineBodyStmt>()) {
        unit.error(location, "a constexpr function or a coroutine cannot hold a resil directive");
        return false;
    }
    if (const Stmt *entrance = body.side_entrance(injected)) {
        unit.error(entrance->getBeginLoc(),
                   llvm::Twine("this ") + (isa<SwitchCase>(entrance) ? "case label" : "goto") +
                       " enters a resil loop or region past its head, where its state is saved");
        unit.note(location, "the directive is here");
        return false;
    }
    return true;
}

void read_interval(const Unit &unit, const Expr *count, Site &site) {
    std::optional<llvm::APSInt> value;
    if (!count->isValueDependent())
        value = count->getIntegerConstantExpr(unit.ast);
    if (!value || !value->isStrictlyPositive())
        unit.error(count->IgnoreParens()->getExprLoc(),
                   "bad interval; expected a positive constant number of iterations (20), "
                   "a time (30s, 5m, 2h) or auto");
    else if (site.detail.empty())
        site.detail = llvm::toString(*value, 10);
}

Variable clause_memory(const Analysis &analysis, const ClauseItem &item, const Expr *address) {
    Variable variable;
    variable.name = item.name;
    variable.storage = item.kind == ClauseItem::Kind::Skip ? RESIL_SKIPPED : RESIL_KEPT;
    variable.object = item.expression;
    QualType type = address->getType()->getPointeeType();
    if (item.length.empty()) {
        variable.type = analysis.types.describe(type);
    } else {
        variable.type = analysis.types.describe_elements(type);
        variable.size = "(unsigned long)(" + item.length + ") * sizeof(" + item.expression + ")";
    }
    if (address->isTypeDependent())
        variable.typed_as = item.expression;
    return variable;
}

// C lets a function of any type initialize the injected pointer.
void check_callback(const Unit &unit, const Stmt *block) {
    const Stmt *declaration = cast<CompoundStmt>(block)->body_front();
    const auto *pointer = cast<VarDecl>(cast<DeclStmt>(declaration)->getSingleDecl());
    const Expr *function = pointer->getInit()->IgnoreParenImpCasts();
    if (!unit.is_cxx() && !unit.ast.typesAreCompatible(function->getType(), pointer->getType()) &&
        !unit.ast.typesAreCompatible(function->getType(), pointer->getType()->getPointeeType()))
        unit.error(function->getExprLoc(), "a callback must be a function 'void f(void)'");
}

void read_clauses(const Analysis &analysis, const IfStmt *injected, const Directive &directive,
                  Site &site, Loop &loop) {
    if (site.detail.empty())
        site.detail = directive.interval;
    auto statements = cast<CompoundStmt>(injected->getThen())->body();
    for (auto [item, statement] : llvm::zip(directive.items, statements)) {
        if (isa<CompoundStmt>(statement)) {
            check_callback(analysis.unit, statement);
            bool is_survivor = item.kind == ClauseItem::Kind::OnSurvivor;
            (is_survivor ? loop.on_survivor : loop.on_replacement) = item.expression;
            site.flags |= RESIL_CALLBACKS;
            continue;
        }
        const Expr *value = cast<CastExpr>(cast<Expr>(statement)->IgnoreImplicit())->getSubExpr();
        if (item.kind == ClauseItem::Kind::Every)
            read_interval(analysis.unit, value, site);
        else
            site.variables.push_back(clause_memory(analysis, item, value));
    }
}

void read_range(const Unit &unit, const CXXForRangeStmt *statement, Locals &locals, Site &site,
                Loop &loop, int number) {
    loop.form = Loop::Form::Range;
    unsigned colon = unit.offset(statement->getColonLoc());
    loop.range_variable = {unit.offset(statement->getLoopVarStmt()->getBeginLoc()), colon};
    loop.range = {colon + 1, unit.offset(statement->getRParenLoc())};

    auto declared = [](const DeclStmt *list) {
        return list ? cast<VarDecl>(list->getSingleDecl()) : nullptr;
    };
    std::string suffix = "_" + std::to_string(number);
    std::string range = "resil_range" + suffix;
    locals.add_hidden(site, declared(statement->getRangeStmt()), range);
    locals.add_hidden(site, declared(statement->getBeginStmt()), "resil_begin" + suffix);
    locals.add_hidden(site, declared(statement->getEndStmt()), "resil_end" + suffix);

    const VarDecl *begin = declared(statement->getBeginStmt());
    if (!begin || begin->getType()->isDependentType()) {
        loop.range_begin = "resil_begin_of(" + range + ", 0)";
        loop.range_end = "resil_end_of(" + range + ", 0)";
    } else if (statement->getRangeInit()->getType()->isArrayType()) {
        loop.range_begin = range + " + 0";
        loop.range_end = range + " + sizeof(" + range + ") / sizeof(*" + range + ")";
    } else if (any_node(begin->getInit(), llvm::IsaPred<MemberExpr>)) {
        loop.range_begin = range + ".begin()";
        loop.range_end = range + ".end()";
    } else {
        loop.range_begin = "begin(" + range + ")";
        loop.range_end = "end(" + range + ")";
    }
}

void read_parts(const Unit &unit, const Stmt *statement, Loop &loop) {
    loop.body = is_loop(statement) ? loop_body_span(unit, statement) : unit.span(statement);
    if (const Stmt *init = init_statement(statement))
        loop.init = unit.statement_span(init);
    if (const auto *counted = dyn_cast<ForStmt>(statement)) {
        loop.condition = unit.span(counted->getCond());
        if (const DeclStmt *declaration = counted->getConditionVariableDeclStmt())
            loop.condition = unit.span(declaration);
        if (unit.source.text(loop.condition).ends_with(";"))
            loop.condition.end--;
        loop.increment = unit.span(counted->getInc());
    } else if (const auto *conditional = dyn_cast<WhileStmt>(statement)) {
        loop.condition = {unit.end_offset(conditional->getLParenLoc()),
                          unit.offset(conditional->getRParenLoc())};
    } else if (const auto *trailing = dyn_cast<DoStmt>(statement)) {
        loop.form = Loop::Form::Do;
        loop.condition = unit.span(trailing->getCond());
    } else if (!is_loop(statement)) {
        loop.form = Loop::Form::Region;
    }
}

} // namespace

LoopSites find_loops(const Analysis &analysis, const Body &body, const Constructs &constructs,
                     Locals &locals) {
    const Unit &unit = analysis.unit;
    LoopSites sites;
    ParallelRegions regions(analysis, body, constructs, locals);
    for (const Stmt *node : body.nodes()) {
        const Directive *directive = unit.directive_of(node);
        if (!directive)
            continue;
        const auto *injected = cast<IfStmt>(node);
        const Stmt *statement = directed_statement(injected);
        if (!regions.allow(injected) || !check_placement(unit, body, constructs, injected))
            return LoopSites();

        const ParallelRegion *region = regions.around(injected, sites);
        Site site = locals.at_loop(injected, *directive, region);
        site.name = directive->name.empty() ? site.function : directive->name;
        constructs.refuse_in_device_data(site);
        Loop loop;
        loop.site = static_cast<int>(analysis.plan.sites.size());
        if (const IfStmt *enclosing = body.enclosing_directive(injected))
            loop.enclosing_site = sites.lookup(enclosing);
        if (region) {
            site.flags |= RESIL_PARALLEL;
            loop.parallel_site = region->site;
        }
        loop.statement = unit.statement_span(injected);
        loop.keyword = site.offset = unit.offset(statement->getBeginLoc());
        read_parts(unit, statement, loop);
        if (const auto *range = dyn_cast<CXXForRangeStmt>(statement))
            read_range(unit, range, locals, site, loop, loop.site);
        read_clauses(analysis, injected, *directive, site, loop);
        sites[injected] = analysis.plan.add_site(std::move(site));
        analysis.plan.loops.push_back(std::move(loop));
    }
    return sites;
}

void find_catch_alls(const Analysis &analysis, const Body &body) {
    for (const Stmt *node : body.nodes())
        if (const auto *handler = dyn_cast<CXXCatchStmt>(node);
            handler && !handler->getExceptionDecl())
            analysis.plan.catch_alls.push_back(analysis.unit.span(handler));
}

} // namespace resil
