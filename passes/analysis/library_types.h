// Which types of the C library, libstdc++, OpenMP and Kokkos are not what their members suggest?
#ifndef RESIL_PASSES_ANALYSIS_LIBRARY_TYPES_H
#define RESIL_PASSES_ANALYSIS_LIBRARY_TYPES_H

#include "resil_abi.h"

#include "clang/AST/DeclTemplate.h"

namespace resil {

std::optional<resil_kind> library_kind(const clang::RecordDecl *record);
bool is_thread_handle(clang::QualType type);
// T for the raw buffer in which a container keeps a T; any other type as it is.
clang::QualType stored_type(clang::QualType type);
// Whether the field is the element in a node of an ordered or hashed container.
bool holds_key(const clang::FieldDecl *field);
bool is_container_node(const clang::RecordDecl *record);

} // namespace resil

#endif
