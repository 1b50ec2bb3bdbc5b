// Where are the pointers in a type?
#ifndef RESIL_PASSES_ANALYSIS_TYPES_H
#define RESIL_PASSES_ANALYSIS_TYPES_H

#include "analysis/layouts.h"
#include "plan.h"

#include "clang/AST/Mangle.h"

namespace resil {

// The compilers may lay out a closure's captures differently.
bool holds_closure(const clang::CXXRecordDecl *record);

// Fills the plan's types and layout checks.
class TypeTable {
public:
    TypeTable(const Unit &unit, Plan &plan);

    // The index of the type's descriptor; `no_type` if it is dependent, incomplete or a function.
    int describe(clang::QualType type);
    // The same, but a struct that is only declared gets a descriptor with its name and no size.
    int describe_record(clang::QualType type);

    // An array of `element` whose length is known only at run time.
    int describe_elements(clang::QualType element);
    bool is_number(int type) const { return plan_.types[type].kind == RESIL_NUMBER; }
    // Describes what the pointers point to. Putting that off keeps cycles out of `describe`.
    void finish();

private:
    int add(TypeDescriptor descriptor);
    int add_variant(const std::string &name, resil_kind kind, std::uint64_t size, int target);
    TypeDescriptor name_and_size(clang::QualType type);
    void classify(clang::QualType type, TypeDescriptor &descriptor);
    void classify_record(const clang::RecordDecl *record, TypeDescriptor &descriptor);
    void add_fields(const clang::RecordDecl *record, std::uint64_t offset,
                    std::vector<Field> &fields);
    void add_field(const clang::FieldDecl *field, std::uint64_t offset, std::vector<Field> &fields);
    void check_layout(const clang::RecordDecl *record);

    const Unit &unit_;
    Plan &plan_;
    Layouts layouts_;
    std::unique_ptr<clang::MangleContext> mangler_;
    llvm::DenseMap<const clang::Type *, int> indices_;
    llvm::StringMap<int> variants_;
    std::vector<std::pair<int, clang::QualType>> pending_targets_;
    bool is_finished_ = false; // `describe` then only looks types up
};

} // namespace resil

#endif
