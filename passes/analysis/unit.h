// A parsed translation unit, and where its nodes lie in the text.
#ifndef RESIL_PASSES_ANALYSIS_UNIT_H
#define RESIL_PASSES_ANALYSIS_UNIT_H

#include "clang_versions.h"
#include "input/dialect.h"
#include "input/directives.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"

namespace clang {
class Sema;
}

namespace resil {

struct Unit {
    clang::ASTContext &ast;
    clang::Sema &sema;
    const Source &source;
    const Compilation &compilation;
    const std::vector<Directive> &directives;

    bool is_cxx() const { return compilation.is_cxx(); }

    // 0 for what is not in the text.
    unsigned offset(clang::SourceLocation location) const;
    unsigned end_offset(clang::SourceLocation last_token) const;
    clang::SourceLocation location(unsigned offset) const;
    Span span(const clang::Stmt *node) const;
    // With the semicolon that ends it.
    Span statement_span(const clang::Stmt *statement) const;

    bool is_user(const clang::Decl *declaration) const;
    // The directive that has injected `node`, if any.
    const Directive *directive_of(const clang::Stmt *node) const;

    void error(clang::SourceLocation location, const llvm::Twine &message) const;
    void warning(clang::SourceLocation location, const llvm::Twine &message) const;
    void note(clang::SourceLocation location, const llvm::Twine &message) const;

    // How to write the type in the scopes that can see it; empty if it has no name.
    std::string spell(clang::QualType type) const;
};

// FNV-1a, as in the runtime, which hashes the names that typeid gives it.
std::uint64_t hash_text(llvm::StringRef text);

// The name without qualifiers or template arguments, as in a call.
std::string plain_name(const clang::NamedDecl *declaration);

// Whether a system header's functions allocate blocks for the program, which need types.
bool is_allocating_header(const File &file);

} // namespace resil

#endif
