#include "analysis/layouts.h"

#include "clang/AST/RecordLayout.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace clang;

namespace resil {
namespace {

using std::to_string;

std::string tag_name(const TagDecl *tag) {
    const TypedefNameDecl *alias = tag->getTypedefNameForAnonDecl();
    return alias ? alias->getNameAsString() : tag->getNameAsString();
}

// What a pointer points to has a digest of its own, and may be incomplete in this unit.
std::string pointee_name(QualType type, const PrintingPolicy &policy) {
    const Type *element = type->getBaseElementTypeUnsafe();
    if (element->isPointerType() || element->isReferenceType())
        return pointee_name(element->getPointeeType(), policy) + "*";
    if (const TagDecl *tag = element->getAsTagDecl())
        return tag_name(tag);
    const auto *builtin = element->getAs<BuiltinType>();
    return builtin ? builtin->getName(policy).str() : "";
}

// These come with the installation, and are seldom marked as the system's.
bool is_installed_header(const File &file) {
    StringRef name = llvm::sys::path::filename(StringRef(file.spelling).trim('"'));
    return llvm::is_contained({"mpi.h", "mpio.h", "resil.h", "resil.hpp"}, name);
}

} // namespace

std::uint64_t Layouts::digest(QualType type) {
    const Type *canonical = type.getCanonicalType().getTypePtr();
    if (auto known = digests_.find(canonical); known != digests_.end())
        return known->second;
    std::uint64_t hash = hash_text(outline(QualType(canonical, 0)));
    return digests_[canonical] = hash;
}

std::string Layouts::outline(QualType type) {
    const PrintingPolicy &policy = unit_.ast.getPrintingPolicy();
    if (const ArrayType *array = unit_.ast.getAsArrayType(type)) {
        const auto *sized = dyn_cast<ConstantArrayType>(array);
        return to_string(digest(array->getElementType())) + "[" +
               (sized ? to_string(sized->getZExtSize()) : "");
    }
    if (type->isPointerType() || type->isReferenceType() || type->isIncompleteType())
        return pointee_name(type, policy);
    if (const RecordDecl *record = type->getAsRecordDecl())
        return outline_record(record);
    if (const auto *enumeration = dyn_cast_or_null<EnumDecl>(type->getAsTagDecl())) {
        std::string text = tag_name(enumeration) + to_string(unit_.ast.getTypeSize(type));
        for (const EnumConstantDecl *constant : enumeration->enumerators())
            text += constant->getNameAsString() + "=" + toString(constant->getInitVal(), 10);
        return text;
    }
    return type->isMemberPointerType() ? "::*" : type.getAsString(policy);
}

std::string Layouts::outline_record(const RecordDecl *record) {
    std::string text = tag_name(record);
    if (record->isInvalidDecl())
        return text;
    const ASTRecordLayout &layout = unit_.ast.getASTRecordLayout(record);
    text += "{" + to_string(layout.getSize().getQuantity());
    for (const FieldDecl *field : record->fields())
        text += ";" + field->getNameAsString() + "@" +
                to_string(layout.getFieldOffset(field->getFieldIndex())) + ":" +
                to_string(field->isBitField() ? bit_width(field) : digest(field->getType()));
    const auto *derived = dyn_cast<CXXRecordDecl>(record);
    if (!derived)
        return text;
    for (const CXXBaseSpecifier &base : derived->bases())
        text += ":" + to_string(digest(base.getType()));
    // A pointer to a virtual function is its place in the table.
    for (const CXXMethodDecl *method : derived->methods())
        if (method->isVirtual() && !method->isImplicit())
            text += "(" + method->getNameAsString();
    if (!derived->isLambda())
        return text;
    // The symbols of a closure's code have only its number to tell it from others.
    text += "#" + to_string(derived->getLambdaManglingNumber());
    for (const LambdaCapture &capture : derived->captures())
        text +=
            "[" + (capture.capturesVariable() ? capture.getCapturedVar()->getNameAsString() : "");
    return text;
}

std::uint64_t Layouts::digest_all() {
    std::uint64_t sum = 0;
    // Laying a record out may add types.
    const llvm::SmallVector<Type *, 0> types(unit_.ast.getTypes().begin(),
                                             unit_.ast.getTypes().end());
    for (const Type *type : types) {
        const TagDecl *tag = isa<TagType>(type) ? type->getAsTagDecl() : nullptr;
        if (!tag || !tag->isCompleteDefinition() || type->isDependentType() ||
            !unit_.is_user(tag) ||
            is_installed_header(*unit_.source.position(unit_.offset(tag->getLocation())).file))
            continue;
        // An enumeration without a name is a list of constants.
        if (isa<RecordDecl>(tag) || !tag_name(tag).empty())
            sum += digest(QualType(type, 0));
    }
    return sum;
}

} // namespace resil
