// Which of a function's variables are state at a site, and how is each reached?
#ifndef RESIL_PASSES_ANALYSIS_LOCALS_H
#define RESIL_PASSES_ANALYSIS_LOCALS_H

#include "analysis/passes.h"
#include "analysis/scope.h"
#include "analysis/sharing.h"
#include "analysis/uses.h"

#include <map>

namespace resil {

struct ParallelRegion {
    Span span; // from the pragma on
    const clang::Stmt *statement = nullptr;
    std::vector<PrivateCopy> copies;
    int site = 0; // of the frame around it
};

class Locals {
public:
    Locals(const Analysis &analysis, const Body &body) : analysis_(analysis), body_(body) {}

    // The site of a directive, with all the variables in scope, or in a `region` a thread's own.
    Site at_loop(const clang::IfStmt *injected, const Directive &directive,
                 const ParallelRegion *region);
    // The site of the frame around a region, with the variables from outside it.
    Site at_parallel(const ParallelRegion &region);
    // The pointers of which each thread gets a copy without a value.
    std::vector<std::string> unset_pointers(const ParallelRegion &region);
    // The site of a frame that is open during `covered`, a part of the statement `holder`.
    Site at_call(const clang::Stmt *holder, const clang::Stmt *node, Span covered);
    // Adds a variable that generated code declares under `name` in place of `variable`.
    void add_hidden(Site &site, const clang::VarDecl *variable, const std::string &name);

    const Uses &uses();

private:
    using Filter = llvm::function_ref<bool(const clang::ValueDecl *, Variable &)>;

    Site collect(resil_site_kind kind, const clang::Stmt *node, const Scope &scope, Filter keep);
    Scope scope_before(const ParallelRegion &region) const;
    const clang::ValueDecl *original_of(const ParallelRegion &region,
                                        const PrivateCopy &copy) const;
    Site collect_for_thread(const clang::IfStmt *injected, const ParallelRegion &region,
                            Filter keep);
    void add(Site &site, const Scope &scope, size_t index, Filter keep);
    void size_referent(Variable &variable, clang::QualType type) const;
    void add_backing_array(Site &site, clang::QualType type, const std::string &name);
    std::optional<resil_storage> storage_of(const Declared &declared);
    bool owns_object(const clang::VarDecl *variable);
    Variable typed_variable(const std::string &name, clang::QualType type, resil_storage storage);
    bool take_place_before(const Declared &declared, const Declared &shadow, Variable &variable);
    bool is_live(const clang::ValueDecl *variable, const clang::Stmt *holder, Span covered);
    void prepare_declaration(const clang::VarDecl *variable);
    void study_instances();

    const Analysis &analysis_;
    const Body &body_;
    std::optional<Uses> uses_;
    bool has_jumps_ = false;
    bool has_hidden_stack_ = false;
    // Of a template's variables, by name and offset: whether the instances hold an object there.
    std::map<std::pair<std::string, unsigned>, bool> owned_in_instances_;
    std::map<std::pair<const clang::Decl *, const clang::Stmt *>, int> aliases_;
};

} // namespace resil

#endif
