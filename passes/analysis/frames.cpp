// Where must a function register its variables, because a call may lead to a loop?
#include "analysis/locals.h"

#include "clang/AST/Attr.h"

#include <map>

using namespace clang;

namespace resil {
namespace {

struct Call {
    Span span;
    std::string callee;
    bool makes_temporaries = false;
    const Expr *node = nullptr; // null in a template, whose instances tell what it calls
};

// Skips the copies that the compilers elide.
const Expr *as_written(const Expr *expression) {
    for (;;) {
        expression = expression->IgnoreImplicit()->IgnoreParens();
        const auto *copy = dyn_cast<CXXConstructExpr>(expression);
        const auto *conversion = dyn_cast<ExplicitCastExpr>(expression);
        if (copy && copy->isElidable())
            expression = copy->getArg(0);
        else if (conversion && conversion->getType()->isVoidType())
            expression = conversion->getSubExpr();
        else if (expression == expression->IgnoreImplicit())
            return expression;
    }
}

// Whether it makes an object that would end early inside braces or a statement expression.
bool is_temporary(const Stmt *node) {
    const auto *literal = dyn_cast<CompoundLiteralExpr>(node);
    return isa<MaterializeTemporaryExpr, CXXBindTemporaryExpr>(node) ||
           (literal && !literal->getType()->isVectorType());
}

// A by-value argument is the callee's own variable; a temporary bound to a reference is nobody's.
bool binds_temporary(const Stmt *call) {
    return llvm::any_of(call->children(), [](const Stmt *operand) {
        if (const auto *defaulted = dyn_cast<CXXDefaultArgExpr>(operand))
            operand = defaulted->getExpr();
        if (const auto *argument = dyn_cast<Expr>(operand); argument && argument->isPRValue())
            operand = as_written(argument);
        return any_node(operand, llvm::IsaPred<MaterializeTemporaryExpr, CompoundLiteralExpr>);
    });
}

// Whether the call has no text of its own that could stand for its value.
bool is_implicit(const CallExpr *call) {
    const FunctionDecl *callee = call->getDirectCallee();
    return callee &&
           (isa<CXXConversionDecl>(callee) || callee->getOverloadedOperator() == OO_Arrow);
}

bool is_explicitly_constexpr(const Unit &unit, const Body &body) {
    if (!body.lambda)
        return body.function->isConstexpr();
    StringRef heading = unit.source.text({unit.span(body.lambda).begin, body.offset});
    return heading.contains("constexpr") || heading.contains("consteval");
}

// Each copy that a frame may write back is a new value for the optimizer to track. gcc needs many
// minutes for a function with thousands, unless its variables stay in memory instead.
void limit_copies(llvm::MutableArrayRef<Site> sites) {
    constexpr size_t most_copies = 300;
    std::vector<Variable *> copied;
    for (Site &site : sites)
        for (Variable &variable : site.variables)
            if (variable.storage == RESIL_COPIED)
                copied.push_back(&variable);
    if (copied.size() > most_copies)
        for (Variable *variable : copied)
            variable->storage = RESIL_IN_PLACE;
}

class FrameFinder {
public:
    FrameFinder(const Analysis &analysis, const Body &body, const Constructs &constructs,
                Locals &locals)
        : analysis_(analysis), unit_(analysis.unit), body_(body), constructs_(constructs),
          locals_(locals) {}

    void find(const Reachability &loops) {
        if (!body_.function->isDependentContext())
            gather(body_, loops);
        for (const Body *instance : analysis_.inventory.instances.lookup(body_.offset))
            gather(*instance, loops);
        if (calls_.empty())
            return;

        // Going backwards, an inner holder takes its calls before the one around it.
        std::vector<std::pair<const Stmt *, std::vector<Call>>> holders;
        for (const Stmt *node : llvm::reverse(body_.nodes()))
            if (is_holder(node))
                if (std::vector<Call> calls = take_calls_in(unit_.span(node)); !calls.empty())
                    holders.emplace_back(node, std::move(calls));
        for (const auto &[holder, calls] : llvm::reverse(holders)) {
            if (!allows_frame(holder))
                continue;
            if (llvm::all_of(calls, [&](const Call &call) { return can_wrap_alone(call); }))
                for (const Call &call : calls)
                    wrap_call(holder, call);
            else
                wrap_holder(holder, calls);
        }
    }

private:
    void gather(const Body &body, const Reachability &loops) {
        for (const Stmt *node : body.nodes()) {
            if (!loops.is_reached_by(node) || cast<Expr>(node)->isEvaluatable(unit_.ast))
                continue;
            const FunctionDecl *callee = named_callee(node);
            Call call{unit_.span(node), callee ? plain_name(callee) : "", binds_temporary(node),
                      &body == &body_ ? cast<Expr>(node) : nullptr};
            auto [known, added] = calls_.try_emplace({call.span.begin, ~call.span.end}, call);
            known->second.makes_temporaries |= call.makes_temporaries;
            if (known->second.callee != call.callee) {
                known->second.callee.clear();
                known->second.makes_temporaries = true;
            }
        }
    }

    // A declaration, or an expression that is no part of another.
    bool is_holder(const Stmt *node) const {
        const Stmt *parent = body_.parent(node);
        return isa<DeclStmt>(node) || (isa<Expr>(node) && parent && !isa<Expr, DeclStmt>(parent));
    }

    // The outermost calls in `span`. Their frames also cover the calls among their arguments: the
    // runtime notices a loop below one of those, because the callee's name does not fit.
    std::vector<Call> take_calls_in(Span span) {
        std::vector<Call> outermost;
        auto entry = calls_.lower_bound({span.begin, ~span.end});
        while (entry != calls_.end() && span.contains(entry->second.span.begin)) {
            const Call &call = entry->second;
            if (!span.contains(call.span)) {
                ++entry;
                continue;
            }
            if (outermost.empty() || !outermost.back().span.contains(call.span))
                outermost.push_back(call);
            else if (outermost.back().callee.empty() || outermost.back().callee == call.callee)
                outermost.back().makes_temporaries = true;
            entry = calls_.erase(entry);
        }
        return outermost;
    }

    bool allows_frame(const Stmt *holder) const {
        if (constructs_.parallel_at(unit_.span(holder).begin))
            return false;
        for (const IfStmt *directive = body_.enclosing_directive(holder); directive;
             directive = body_.enclosing_directive(directive))
            if (unit_.directive_of(directive)->kind == Directive::Kind::Loop)
                return false;
        if (const auto *list = dyn_cast<DeclStmt>(holder))
            return llvm::all_of(list->decls(), [](const Decl *declaration) {
                const auto *variable = dyn_cast<VarDecl>(declaration);
                return !variable || (variable->hasLocalStorage() && !variable->isConstexpr());
            });
        const Stmt *parent = body_.parent(holder);
        const auto *branch = dyn_cast<IfStmt>(parent);
        return !isa<AsmStmt>(parent) && !isa_and_nonnull<AttributedStmt>(body_.parent(parent)) &&
               !(branch && branch->isConstexpr() && holder == branch->getCond());
    }

    bool can_wrap_alone(const Call &call) const {
        if (!isa_and_nonnull<CallExpr>(call.node) || any_node(call.node, is_temporary) ||
            is_implicit(cast<CallExpr>(call.node)))
            return false;
        QualType type = call.node->getType();
        return !unit_.is_cxx() ||
               (unit_.ast.getLangOpts().CPlusPlus11 && call.node->isPRValue() &&
                (type->isScalarType() || type->isVoidType()) && !call.makes_temporaries);
    }

    // Whether it names the same object before and after a call.
    bool is_stable_target(const Expr *target) {
        return !target->HasSideEffects(unit_.ast) && !any_node(target, [&](const Stmt *node) {
            const auto *read = dyn_cast<ImplicitCastExpr>(node);
            if (!read || read->getCastKind() != CK_LValueToRValue)
                return isa<CallExpr>(node);
            const auto *use = dyn_cast<DeclRefExpr>(read->getSubExpr()->IgnoreParens());
            const auto *variable = use ? dyn_cast<VarDecl>(use->getDecl()) : nullptr;
            return !variable || !variable->hasLocalStorage() ||
                   variable->getType()->isReferenceType() ||
                   use->refersToEnclosingVariableOrCapture() || locals_.uses().escapes(variable);
        });
    }

    // Whether `user` holds no value of its own while `operand` is evaluated.
    bool holds_nothing_across(const Stmt *user, const Stmt *operand) const {
        const auto *binary = dyn_cast<BinaryOperator>(user);
        if (!binary)
            return isa<ParenExpr, CastExpr, UnaryOperator, ExprWithCleanups, ConditionalOperator>(
                user);
        if (binary->isLogicalOp() || binary->isCommaOp())
            return true;
        const Expr *other = binary->getLHS() == operand ? binary->getRHS() : binary->getLHS();
        if (binary->getOpcode() == BO_Assign && other == binary->getLHS())
            return isa<DeclRefExpr>(other->IgnoreParens());
        return !binary->isAssignmentOp() && other->isEvaluatable(unit_.ast);
    }

    void wrap_call(const Stmt *holder, const Call &call) {
        Frame frame;
        frame.form =
            call.node->getType()->isVoidType() ? Frame::Form::Discarded : Frame::Form::Value;
        frame.span = frame.call = call.span;
        bool has_temporaries = call.makes_temporaries;

        const Expr *root = isa<Expr>(holder) ? as_written(cast<Expr>(holder)) : nullptr;
        const auto *assignment = dyn_cast_or_null<BinaryOperator>(root);
        if (body_.is_statement(holder) && root == call.node) {
            frame.form = Frame::Form::Statement;
            frame.span = unit_.statement_span(holder);
        } else if (body_.is_statement(holder) && assignment && assignment->isAssignmentOp() &&
                   assignment->getRHS()->IgnoreParenCasts() == call.node &&
                   is_stable_target(assignment->getLHS()) &&
                   !any_node(call.node, [](const Stmt *node) {
                       const auto *unary = dyn_cast<UnaryOperator>(node);
                       const auto *binary = dyn_cast<BinaryOperator>(node);
                       return (unary && unary->isIncrementDecrementOp()) ||
                              (binary && binary->isAssignmentOp());
                   })) {
            // The assignment moves behind the frame, so that its target is found from restored
            // values.
            frame.span = unit_.span(assignment);
        } else {
            for (const Stmt *step = call.node; step != holder; step = body_.parent(step))
                has_temporaries |= !isa<DeclStmt>(body_.parent(step)) &&
                                   !holds_nothing_across(body_.parent(step), step);
        }
        add(frame, locals_.at_call(holder, call.node, call.span), call, has_temporaries);
    }

    // Whether the holder is the call, perhaps stored in a variable, and no more.
    bool is_just(const Stmt *holder, const Call &call) const {
        if (const auto *list = dyn_cast<DeclStmt>(holder)) {
            const auto *variable =
                list->isSingleDecl() ? dyn_cast<VarDecl>(list->getSingleDecl()) : nullptr;
            return variable && variable->getInit() &&
                   unit_.span(as_written(variable->getInit())) == call.span &&
                   !isa<CXXConstructExpr>(as_written(variable->getInit()));
        }
        const Expr *root = as_written(cast<Expr>(holder));
        const auto *binary = dyn_cast<BinaryOperator>(root);
        const auto *overloaded = dyn_cast<CXXOperatorCallExpr>(root);
        if (binary && binary->isAssignmentOp() && isa<DeclRefExpr>(binary->getLHS()))
            root = as_written(binary->getRHS());
        else if (overloaded && overloaded->isAssignmentOp() &&
                 isa<DeclRefExpr>(overloaded->getArg(0)))
            root = as_written(overloaded->getArg(1));
        return unit_.span(root) == call.span && !isa<CXXConstructExpr>(root);
    }

    // How to wrap a holder whole, if there is a way that keeps its meaning.
    std::optional<Frame> frame_around(const Stmt *holder) const {
        Frame frame;
        frame.span = unit_.statement_span(holder);
        const Stmt *parent = body_.parent(holder);
        bool has_literal = !unit_.is_cxx(); // nothing else keeps a C call from being wrapped alone
        if (isa<DeclStmt>(holder) || has_literal) {
            // No jump may pass the frame's declaration. In C++, none passes an initialization.
            frame.form = Frame::Form::Declaration;
            const Stmt *statement = isa<ReturnStmt>(parent) ? parent : holder;
            frame.span = unit_.statement_span(statement);
            if (!body_.is_in_block(statement) || body_.has<IndirectGotoStmt>() ||
                (has_literal && body_.has<LabelStmt, SwitchStmt>()))
                return std::nullopt;
        } else if (isa<ReturnStmt>(parent)) {
            frame.span = unit_.statement_span(parent);
            frame.returns = true;
        } else if (!body_.is_statement(holder)) {
            frame.span = unit_.span(holder);
            const auto *loop = dyn_cast<ForStmt>(parent);
            if (holder == init_statement(parent) || (loop && holder == loop->getInc()))
                frame.form = Frame::Form::Discarded;
            else if (isa<IfStmt, WhileStmt, DoStmt, ForStmt>(parent))
                frame.form = Frame::Form::Condition;
            else
                return std::nullopt;
        }
        return frame;
    }

    void wrap_holder(const Stmt *holder, const std::vector<Call> &calls) {
        std::optional<Frame> frame = frame_around(holder);
        if (!frame)
            return;
        Call call = calls.front();
        if (calls.size() > 1)
            call.callee.clear();
        Site site = locals_.at_call(holder, holder, unit_.span(holder));
        if (const auto *list = dyn_cast<DeclStmt>(holder); list && !list->isSingleDecl())
            site.flags |= RESIL_HIDDEN_STACK;
        add(*frame, std::move(site), call,
            calls.size() > 1 || call.makes_temporaries || !is_just(holder, call));
    }

    void add(Frame frame, Site site, const Call &call, bool has_temporaries) {
        site.name = call.callee;
        site.flags |= has_temporaries ? RESIL_TEMPORARIES : 0;
        constructs_.refuse_in_device_data(site);
        frame.site = analysis_.plan.add_site(std::move(site));
        analysis_.plan.frames.push_back(frame);
    }

    const Analysis &analysis_;
    const Unit &unit_;
    const Body &body_;
    const Constructs &constructs_;
    Locals &locals_;
    // By beginning, the longest first.
    std::map<std::pair<unsigned, unsigned>, Call> calls_;
};

} // namespace

void find_frames(const Analysis &analysis, const Body &body, const Constructs &constructs,
                 const Reachability &loops, Locals &locals) {
    if (is_explicitly_constexpr(analysis.unit, body) || body.has<CoroutineBodyStmt>())
        return;
    size_t first_site = analysis.plan.sites.size();
    FrameFinder(analysis, body, constructs, locals).find(loops);
    limit_copies(llvm::MutableArrayRef(analysis.plan.sites).drop_front(first_site));
}

} // namespace resil
