#include "analysis/shapes.h"

#include "analysis/library_types.h"

#include "clang/AST/RecordLayout.h"

using namespace clang;

namespace resil {
namespace {

std::string mention(int type) {
    return "@" + std::to_string(type);
}

// All but those of its virtual bases.
std::string list_members(const Unit &unit, const RecordDecl *record, std::uint64_t offset,
                         TypeIndex index_of) {
    std::string members;
    const ASTRecordLayout &layout = unit.ast.getASTRecordLayout(record);
    if (const auto *derived = dyn_cast<CXXRecordDecl>(record))
        for (const CXXBaseSpecifier &specifier : derived->bases())
            if (const CXXRecordDecl *base = specifier.getType()->getAsCXXRecordDecl();
                !specifier.isVirtual() && !library_kind(base))
                members += list_members(
                    unit, base, offset + layout.getBaseClassOffset(base).getQuantity(), index_of);
    for (const FieldDecl *field : record->fields()) {
        std::uint64_t bit = (8 * offset) + layout.getFieldOffset(field->getFieldIndex());
        std::string name = field->getNameAsString();
        if (field->isBitField() && !name.empty())
            members +=
                name + " " + std::to_string(bit) + " :" + std::to_string(bit_width(field)) + ",";
        else if (int type = field->isBitField() ? no_type : index_of(stored_type(field->getType()));
                 type != no_type)
            members += name + " " + std::to_string(bit / 8) + " " + mention(type) + ",";
    }
    return members;
}

// These have room beyond their contents, which holds nothing.
std::string container_shape(const Unit &unit, const RecordDecl *record, QualType type,
                            TypeIndex index_of) {
    const auto *instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
    if (!instance || !instance->isInStdNamespace() ||
        (instance->getName() != "vector" && instance->getName() != "basic_string"))
        return "";
    QualType element = instance->getTemplateArgs()[0].getAsType();
    std::uint64_t words = unit.ast.getTypeSize(type) / unit.ast.getTypeSize(unit.ast.VoidPtrTy);
    if (instance->getName() == "vector")
        return words == 3 && index_of(element) != no_type ? "v" + mention(index_of(element)) : "";
    return words == 4 && element->isCharType() ? "s" : "";
}

std::string record_shape(const Unit &unit, const RecordDecl *record, TypeIndex index_of) {
    std::string shape = (record->isUnion() ? "|" : "{") + list_members(unit, record, 0, index_of);
    if (const auto *derived = dyn_cast<CXXRecordDecl>(record))
        for (const CXXBaseSpecifier &base : derived->vbases()) {
            const CXXRecordDecl *shared = base.getType()->getAsCXXRecordDecl();
            CharUnits offset = unit.ast.getASTRecordLayout(record).getVBaseClassOffset(shared);
            shape += list_members(unit, shared, offset.getQuantity(), index_of);
        }
    return shape;
}

} // namespace

std::string shape_of(const Unit &unit, QualType type, resil_kind kind, TypeIndex index_of) {
    if (type->isIncompleteType())
        return "";
    if (const ArrayType *array = unit.ast.getAsArrayType(type))
        return "[" + mention(index_of(array->getElementType()));
    if (const RecordDecl *record = type->getAsRecordDecl()) {
        std::string container = container_shape(unit, record, type, index_of);
        bool is_clear = kind == RESIL_NUMBER || kind == RESIL_RECORD || kind == RESIL_UNTYPED;
        return container.empty() && is_clear ? record_shape(unit, record, index_of) : container;
    }
    if (type->isBooleanType())
        return "b";
    if (type->isCharType() && !type->isSpecificBuiltinType(BuiltinType::UChar) &&
        !type->isSpecificBuiltinType(BuiltinType::SChar))
        return "c";
    if (type->isIntegralOrEnumerationType())
        return type->isSignedIntegerOrEnumerationType() ? "i" : "u";
    if (type->isSpecificBuiltinType(BuiltinType::Float) ||
        type->isSpecificBuiltinType(BuiltinType::Double) ||
        type->isSpecificBuiltinType(BuiltinType::LongDouble))
        return "f";
    return type->isComplexType() ? "z" : "";
}

} // namespace resil
