// How does a function use its variables?
#ifndef RESIL_PASSES_ANALYSIS_USES_H
#define RESIL_PASSES_ANALYSIS_USES_H

#include "analysis/body.h"

#include "llvm/ADT/StringSet.h"

namespace resil {

class Uses {
public:
    Uses(const Unit &unit, const Body &body);

    // Whether a pointer or a reference to it may exist.
    bool escapes(const clang::ValueDecl *variable) const {
        return escaping_.contains(variable) ||
               (variable->getIdentifier() && mapped_.contains(variable->getName()));
    }
    bool is_written_in(const clang::ValueDecl *variable, Span span) const;
    // By its name alone, which also finds it in pragmas, types and lambdas.
    bool is_mentioned_in(const clang::ValueDecl *variable, Span span) const;

private:
    void follow(const Unit &unit, const Body &body, const clang::DeclRefExpr *use);

    llvm::DenseSet<const clang::ValueDecl *> escaping_;
    llvm::DenseMap<const clang::ValueDecl *, std::vector<unsigned>> writes_;
    llvm::StringMap<std::vector<unsigned>> mentions_;
    llvm::StringSet<> mapped_;
};

} // namespace resil

#endif
