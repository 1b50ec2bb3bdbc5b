// Which statement writes the beginning of an array without reading it, and how much of it?
#ifndef RESIL_PASSES_ANALYSIS_OVERWRITES_H
#define RESIL_PASSES_ANALYSIS_OVERWRITES_H

#include "analysis/uses.h"

namespace resil {

struct Overwrite {
    const clang::Stmt *statement = nullptr;
    size_t mentions = 1; // of the array, that say where to write
    std::string range;   // for people: `[0:n][0:m]`
    // Expressions for the loop's head. It writes that many bytes if all the conditions hold.
    std::string bytes;
    std::vector<std::string> conditions;
};

class OverwriteFinder {
public:
    // A bound must keep its value throughout `steady`, which holds the loop.
    OverwriteFinder(const Unit &unit, const Body &body, const Uses &uses, Span steady)
        : unit_(unit), body_(body), uses_(uses), steady_(steady) {}

    // The overwrite whose destination is `use`. It is for the caller to see that nothing else in
    // the statement mentions the array.
    std::optional<Overwrite> find(const clang::DeclRefExpr *use) const;

private:
    // `for (counter = 0; counter < bound; counter++)`
    struct Count {
        const clang::ForStmt *loop;
        const clang::VarDecl *counter;
        const clang::Expr *bound;
    };

    std::optional<Overwrite> by_call(const clang::DeclRefExpr *use) const;
    std::optional<Overwrite> by_loops(const clang::DeclRefExpr *use) const;
    std::optional<Count> count_around(const clang::Stmt *statement) const;
    bool is_swept(const clang::Expr *index, llvm::ArrayRef<Count> nest,
                  std::vector<const Count *> &used) const;
    bool is_plain_local(const clang::VarDecl *variable) const;
    std::optional<std::string> at_head(const clang::Expr *value) const;

    const Unit &unit_;
    const Body &body_;
    const Uses &uses_;
    Span steady_;
};

} // namespace resil

#endif
