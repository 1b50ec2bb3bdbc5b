// The code of one function or initializer, flattened so that a pass is a loop over its nodes.
#ifndef RESIL_PASSES_ANALYSIS_BODY_H
#define RESIL_PASSES_ANALYSIS_BODY_H

#include "analysis/unit.h"

namespace resil {

class Body {
public:
    explicit Body(const Unit &unit) : unit_(unit) {}

    // Adds what `root` evaluates. The bodies of its lambdas are left out.
    void add(const clang::Stmt *root, const clang::Stmt *parent = nullptr);

    // Parents come before their children.
    const std::vector<const clang::Stmt *> &nodes() const { return nodes_; }
    const clang::Stmt *parent(const clang::Stmt *node) const { return parents_.lookup(node); }
    bool is_within(const clang::Stmt *node, const clang::Stmt *ancestor) const;
    // Whether `node` stands where a statement can, as opposed to a condition or an operand.
    bool is_statement(const clang::Stmt *node) const;
    // Whether more statements can follow `node` in its scope.
    bool is_in_block(const clang::Stmt *node) const;

    // The statement that a `break`, `continue` or `goto` belongs to or reaches.
    const clang::Stmt *target(const clang::Stmt *jump) const;
    // A `goto` or a case label through which control enters `scope` past its beginning.
    const clang::Stmt *side_entrance(const clang::Stmt *scope) const;

    // The `if` injected by the innermost directive whose repeated part holds `node`.
    const clang::IfStmt *enclosing_directive(const clang::Stmt *node) const;

    template <class... Kinds>
    bool has() const {
        return llvm::any_of(nodes_, llvm::IsaPred<Kinds...>);
    }

    const clang::FunctionDecl *function = nullptr; // null for an initializer
    const clang::LambdaExpr *lambda = nullptr;
    unsigned offset = 0;      // the same in a template and its instances
    bool is_instance = false; // tells of types and callees, but has no text of its own
    bool is_user = false;

private:
    const Unit &unit_;
    std::vector<const clang::Stmt *> nodes_;
    llvm::DenseMap<const clang::Stmt *, const clang::Stmt *> parents_;
};

// The loop or block after a directive.
const clang::Stmt *directed_statement(const clang::IfStmt *injected);
// Cut at the loop's punctuation, so that a pragma stays with the body that it precedes.
Span loop_body_span(const Unit &unit, const clang::Stmt *loop);
// The init-statement of a loop, an `if` or a `switch`.
const clang::Stmt *init_statement(const clang::Stmt *statement);
const clang::Stmt *without_labels(const clang::Stmt *statement);
bool is_loop(const clang::Stmt *statement);
// Whether `root` or any node below it satisfies `matches`.
bool any_node(const clang::Stmt *root, llvm::function_ref<bool(const clang::Stmt *)> matches);

} // namespace resil

#endif
