// What has a function declared at a point of its body?
#ifndef RESIL_PASSES_ANALYSIS_SCOPE_H
#define RESIL_PASSES_ANALYSIS_SCOPE_H

#include "analysis/body.h"

namespace resil {

struct Declared {
    const clang::NamedDecl *declaration;
    const clang::Stmt *scope; // null for a parameter or a capture
    bool exists = true;       // false while it only hides other names
    std::optional<clang::LambdaCaptureKind> capture = std::nullopt;
};

struct Scope {
    std::vector<Declared> declarations; // outermost first
    bool has_this = false;
    // It lies in a range-for, a handler or an expression, which keep values that have no name.
    bool has_temporaries = false;

    // The declaration that hides the one at `index`, or null.
    const Declared *shadow_of(size_t index) const;
    bool declares(llvm::StringRef name) const;
};

// The scope just before `node`. For a directive, that at the head of its loop.
Scope scope_at(const Unit &unit, const Body &body, const clang::Stmt *node);

} // namespace resil

#endif
