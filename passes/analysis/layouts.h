// Would the same bytes mean the same in another build? A digest covers all that decides this, and
// nothing that an edit elsewhere moves, such as a line number.
#ifndef RESIL_PASSES_ANALYSIS_LAYOUTS_H
#define RESIL_PASSES_ANALYSIS_LAYOUTS_H

#include "analysis/unit.h"

namespace resil {

class Layouts {
public:
    explicit Layouts(const Unit &unit) : unit_(unit) {}

    std::uint64_t digest(clang::QualType type);
    // Of all the structs, closures and enumerations that the program's own files define, since
    // untyped memory may hold any of them.
    std::uint64_t digest_all();

private:
    std::string outline(clang::QualType type);
    std::string outline_record(const clang::RecordDecl *record);

    const Unit &unit_;
    llvm::DenseMap<const clang::Type *, std::uint64_t> digests_;
};

} // namespace resil

#endif
