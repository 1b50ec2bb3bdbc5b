#include "analysis/types.h"

#include "analysis/library_types.h"
#include "analysis/shapes.h"

#include "clang/AST/RecordLayout.h"

using namespace clang;

namespace resil {
namespace {

// How to name the record at the end of the unit; empty if that is in doubt.
std::string global_spelling(const Unit &unit, const RecordDecl *record) {
    if (!record->getDeclContext()->getRedeclContext()->isFileContext() ||
        record->isInAnonymousNamespace() || isa<ClassTemplateSpecializationDecl>(record))
        return "";
    std::string scope = unit.is_cxx() ? "::" : "";
    if (const TypedefNameDecl *alias = record->getTypedefNameForAnonDecl())
        return scope + alias->getQualifiedNameAsString();
    if (!record->getIdentifier() || record->getLexicalDeclContext()->isFunctionOrMethod())
        return "";
    return record->getKindName().str() + " " + scope + record->getQualifiedNameAsString();
}

} // namespace

bool holds_closure(const CXXRecordDecl *record) {
    if (!record || !record->hasDefinition())
        return false;
    if (record->isLambda())
        return !record->field_empty();
    auto holds = [](const auto &part) {
        return holds_closure(part->getBaseElementTypeUnsafe()->getAsCXXRecordDecl());
    };
    return llvm::any_of(record->fields(),
                        [&](const FieldDecl *field) { return holds(field->getType()); }) ||
           llvm::any_of(record->bases(),
                        [&](const CXXBaseSpecifier &base) { return holds(base.getType()); });
}

TypeTable::TypeTable(const Unit &unit, Plan &plan)
    : unit_(unit), plan_(plan), layouts_(unit), mangler_(unit.ast.createMangleContext()) {}

int TypeTable::add(TypeDescriptor descriptor) {
    plan_.types.push_back(std::move(descriptor));
    return static_cast<int>(plan_.types.size()) - 1;
}

// A descriptor that stands for no type of the language.
int TypeTable::add_variant(const std::string &name, resil_kind kind, std::uint64_t size,
                           int target) {
    auto [known, added] = variants_.try_emplace(name + "/" + std::to_string(target));
    if (added) {
        std::uint64_t alignment = size ? size : plan_.types[target].alignment;
        std::uint64_t layout =
            target == no_type ? hash_text(name) : plan_.types[target].layout + kind;
        known->second =
            add({name, hash_text(name), layout, size, alignment, kind, false, target, {}});
    }
    return known->second;
}

int TypeTable::describe_elements(QualType element) {
    int target = describe(element);
    return target == no_type ? no_type
                             : add_variant(plan_.types[target].name + "[]", RESIL_ARRAY, 0, target);
}

int TypeTable::describe_record(QualType type) {
    if (!type->isRecordType() || !type->isIncompleteType() || type->isDependentType())
        return describe(type);
    QualType canonical = type.getCanonicalType().getUnqualifiedType();
    auto [known, added] = indices_.try_emplace(canonical.getTypePtr());
    if (added) {
        TypeDescriptor descriptor = name_and_size(canonical);
        descriptor.kind = RESIL_UNTYPED;
        known->second = add(std::move(descriptor));
    }
    return known->second;
}

int TypeTable::describe(QualType type) {
    ASTContext &ast = unit_.ast;
    if (type.isNull() || type->isDependentType() || type->isUndeducedType())
        return no_type;
    if (is_thread_handle(type))
        return add_variant("pthread_t", RESIL_RESOURCE, ast.getTypeSizeInChars(type).getQuantity(),
                           no_type);
    if (type->isReferenceType())
        type = ast.getPointerType(type->getPointeeType());
    if (const auto *atomic = type->getAs<AtomicType>())
        if (ast.getTypeSize(type) == ast.getTypeSize(atomic->getValueType()))
            type = atomic->getValueType();
    if (const ArrayType *array = ast.getAsArrayType(type)) {
        const auto *sized = dyn_cast<ConstantArrayType>(array);
        if (!sized || sized->isZeroSize() || !type->isConstantSizeType())
            return describe_elements(ast.getBaseElementType(type));
    }
    if (type->isIncompleteType() || type->isFunctionType() || type->isSizelessType())
        return no_type;
    if (const RecordDecl *record = type->getBaseElementTypeUnsafe()->getAsRecordDecl())
        if (record->isInvalidDecl())
            return no_type;

    Qualifiers dropped;
    QualType canonical = ast.getUnqualifiedArrayType(type.getCanonicalType(), dropped);
    if (auto known = indices_.find(canonical.getTypePtr()); known != indices_.end())
        return known->second;
    if (is_finished_)
        return no_type;
    TypeDescriptor descriptor = name_and_size(canonical);
    classify(canonical, descriptor);
    int index = add(std::move(descriptor));
    indices_[canonical.getTypePtr()] = index;
    if (canonical->isPointerType())
        pending_targets_.emplace_back(index, canonical->getPointeeType());
    return index;
}

TypeDescriptor TypeTable::name_and_size(QualType type) {
    TypeDescriptor descriptor;
    PrintingPolicy policy = unit_.ast.getPrintingPolicy();
    policy.AnonymousTagLocations = !unit_.is_cxx();
    descriptor.name = type.getAsString(policy);
    descriptor.identity = hash_text(descriptor.name);
    descriptor.layout = layouts_.digest(type);
    if (unit_.is_cxx() && !type->isVariablyModifiedType()) {
        std::string symbol;
        llvm::raw_string_ostream stream(symbol);
        mangler_->mangleCXXRTTIName(type, stream);
        // Clang numbers unnamed types in the order in which it mangles them, so the back end's
        // `$_1` may be another type. Such a type must not be found by its typeid.
        if (StringRef(symbol).contains("$_"))
            symbol += " unnamed";
        descriptor.identity = hash_text(StringRef(symbol).drop_front(StringRef("_ZTS").size()));
        descriptor.shared = isExternallyVisible(type->getLinkage());
    }
    if (type->isIncompleteType())
        return descriptor;
    descriptor.size = unit_.ast.getTypeSizeInChars(type).getQuantity();
    descriptor.alignment = unit_.ast.getTypeAlignInChars(type).getQuantity();
    return descriptor;
}

void TypeTable::classify(QualType type, TypeDescriptor &descriptor) {
    if (type->isPointerType()) {
        descriptor.kind = RESIL_POINTER;
    } else if (type->isMemberFunctionPointerType()) {
        descriptor.kind = RESIL_RECORD;
        descriptor.fields = {{"function", 0, describe(unit_.ast.VoidPtrTy)}};
    } else if (const ArrayType *array = unit_.ast.getAsArrayType(type)) {
        int element = describe(array->getElementType());
        if (!is_number(element)) {
            descriptor.kind = RESIL_ARRAY;
            descriptor.target = element;
        }
    } else if (const RecordDecl *record = type->getAsRecordDecl()) {
        classify_record(record, descriptor);
    } else if (const auto *atomic = type->getAs<AtomicType>()) {
        if (!is_number(describe(atomic->getValueType())))
            descriptor.kind = RESIL_OPAQUE;
    }
}

void TypeTable::classify_record(const RecordDecl *record, TypeDescriptor &descriptor) {
    if (std::optional<resil_kind> kind = library_kind(record)) {
        descriptor.kind = *kind;
        return;
    }
    std::vector<Field> fields;
    add_fields(record, 0, fields);
    const auto *derived = dyn_cast<CXXRecordDecl>(record);
    if (derived) {
        const ASTRecordLayout &layout = unit_.ast.getASTRecordLayout(record);
        for (const CXXBaseSpecifier &base : derived->vbases()) {
            const CXXRecordDecl *shared = base.getType()->getAsCXXRecordDecl();
            add_fields(shared, layout.getVBaseClassOffset(shared).getQuantity(), fields);
        }
    }
    check_layout(record);
    if (fields.empty())
        return;
    if (record->isUnion()) {
        descriptor.kind = unit_.is_user(record) ? RESIL_UNTYPED : RESIL_OPAQUE;
    } else if (holds_closure(derived)) {
        descriptor.kind = RESIL_OPAQUE;
    } else {
        llvm::stable_sort(fields,
                          [](const Field &a, const Field &b) { return a.offset < b.offset; });
        descriptor.kind = RESIL_RECORD;
        descriptor.fields = std::move(fields);
    }
}

// Adds what `record` holds as a base class: all but its virtual bases.
void TypeTable::add_fields(const RecordDecl *record, std::uint64_t offset,
                           std::vector<Field> &fields) {
    const ASTRecordLayout &layout = unit_.ast.getASTRecordLayout(record);
    if (const auto *derived = dyn_cast<CXXRecordDecl>(record)) {
        // A class shares its table pointer with its primary base.
        if (derived->isDynamicClass() &&
            llvm::none_of(fields, [&](const Field &field) { return field.offset == offset; }))
            fields.push_back({"vptr", offset, describe(unit_.ast.VoidPtrTy)});
        for (const CXXBaseSpecifier &specifier : derived->bases()) {
            if (specifier.isVirtual())
                continue;
            const CXXRecordDecl *base = specifier.getType()->getAsCXXRecordDecl();
            std::uint64_t at = offset + layout.getBaseClassOffset(base).getQuantity();
            if (!library_kind(base))
                add_fields(base, at, fields);
            else if (int type = describe(specifier.getType()); !is_number(type))
                fields.push_back({base->getNameAsString(), at, type});
        }
    }
    for (const FieldDecl *field : record->fields())
        if (!field->isBitField())
            add_field(field, offset + layout.getFieldOffset(field->getFieldIndex()) / 8, fields);
}

void TypeTable::add_field(const FieldDecl *field, std::uint64_t offset,
                          std::vector<Field> &fields) {
    auto add_part = [&](const std::string &name, std::uint64_t at, int type) {
        if (type != no_type && !is_number(type))
            fields.push_back({name, at, type});
    };
    QualType type = stored_type(field->getType());
    if (holds_key(field)) {
        const RecordDecl *pair = type->getAsRecordDecl();
        bool is_map = pair && pair->isInStdNamespace() && pair->getName() == "pair";
        QualType key = is_map ? pair->field_begin()->getType() : type;
        if (key->isPointerType()) {
            int index = add_variant(key.getUnqualifiedType().getAsString() + " as a key", RESIL_KEY,
                                    unit_.ast.getTypeSizeInChars(key).getQuantity(), no_type);
            pending_targets_.emplace_back(index, key->getPointeeType());
            add_part("key", offset, index);
            if (is_map)
                add_part("value", offset + unit_.ast.getASTRecordLayout(pair).getFieldOffset(1) / 8,
                         describe(std::next(pair->field_begin())->getType()));
            return;
        }
    }
    add_part(field->getNameAsString(), offset, describe(type));
}

void TypeTable::check_layout(const RecordDecl *record) {
    std::string name = unit_.is_user(record) ? global_spelling(unit_, record) : "";
    if (name.empty())
        return;
    const ASTRecordLayout &layout = unit_.ast.getASTRecordLayout(record);
    plan_.layout_checks.push_back(
        {"sizeof(" + name + ")", static_cast<std::uint64_t>(layout.getSize().getQuantity())});
    for (const FieldDecl *field : record->fields()) {
        bool is_public = field->getAccess() == AS_public || field->getAccess() == AS_none;
        if (!is_public || field->isBitField() || !field->getIdentifier() ||
            field->getType()->isReferenceType())
            continue;
        if (int type = describe(field->getType()); type != no_type && !is_number(type))
            plan_.layout_checks.push_back(
                {"__builtin_offsetof(" + name + ", " + field->getNameAsString() + ")",
                 layout.getFieldOffset(field->getFieldIndex()) / 8});
    }
}

void TypeTable::finish() {
    while (!pending_targets_.empty()) {
        auto [pointer, pointee] = pending_targets_.back();
        pending_targets_.pop_back();
        bool is_sized = !pointee->isIncompleteType() && pointee->isConstantSizeType();
        int target = describe_record(is_sized ? pointee : unit_.ast.getBaseElementType(pointee));
        plan_.types[pointer].target = target;
    }
    plan_.layout = layouts_.digest_all();
    is_finished_ = true;
    for (auto [type, index] : indices_) {
        std::string shape = shape_of(unit_, QualType(type, 0), plan_.types[index].kind,
                                     [&](QualType part) { return describe(part); });
        plan_.types[index].shape = std::move(shape);
    }
}

} // namespace resil
