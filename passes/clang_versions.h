// What differs between the interfaces of Clang 19 and 22.
#ifndef RESIL_PASSES_CLANG_VERSIONS_H
#define RESIL_PASSES_CLANG_VERSIONS_H

#include "clang/AST/ASTContext.h"
#include "clang/Basic/Version.h"

namespace resil {

inline clang::QualType type_of_record(const clang::RecordDecl *record) {
#if CLANG_VERSION_MAJOR >= 22
    return record->getASTContext().getCanonicalTagType(record);
#else
    return record->getASTContext().getTypeDeclType(record);
#endif
}

inline unsigned bit_width(const clang::FieldDecl *field) {
#if CLANG_VERSION_MAJOR >= 22
    return field->getBitWidthValue();
#else
    return field->getBitWidthValue(field->getASTContext());
#endif
}

} // namespace resil

#endif
