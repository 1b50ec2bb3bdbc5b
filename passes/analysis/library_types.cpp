#include "analysis/library_types.h"

#include "clang/AST/ASTContext.h"

using namespace clang;

namespace resil {
namespace {

constexpr StringRef resources[] = {"pthread_mutex_t",
                                   "pthread_cond_t",
                                   "pthread_rwlock_t",
                                   "pthread_barrier_t",
                                   "pthread_attr_t",
                                   "sem_t",
                                   "mtx_t",
                                   "cnd_t",
                                   "omp_lock_t",
                                   "omp_nest_lock_t",
                                   "__jmp_buf_tag",
                                   "std::thread",
                                   "std::jthread",
                                   "std::mutex",
                                   "std::recursive_mutex",
                                   "std::condition_variable",
                                   "std::shared_mutex"};

// Bytes in which any object may live.
constexpr StringRef raw_storage[] = {"std::_Any_data", "std::any::_Storage",
                                     "std::aligned_storage::type"};
constexpr StringRef typed_buffers[] = {"__gnu_cxx::__aligned_membuf",
                                       "__gnu_cxx::__aligned_buffer"};
constexpr StringRef keyed_nodes[] = {"std::_Rb_tree_node", "std::__detail::_Hash_node_value_base"};
constexpr StringRef nodes[] = {"std::_List_node", "std::_Fwd_list_node", "std::_Rb_tree_node",
                               "std::__detail::_Hash_node"};

// The qualified name, without template arguments or inline namespaces.
std::string library_name(const RecordDecl *record) {
    const TypedefNameDecl *alias = record->getTypedefNameForAnonDecl();
    std::string name = alias ? alias->getNameAsString() : record->getNameAsString();
    for (const DeclContext *scope = record->getParent(); scope; scope = scope->getParent())
        if (const auto *named = dyn_cast<NamedDecl>(scope); named && !scope->isInlineNamespace())
            name.insert(0, named->getNameAsString() + "::");
    return name;
}

const TypedefNameDecl *find_member_type(const CXXRecordDecl *record, StringRef name) {
    for (const NamedDecl *found : record->lookup(&record->getASTContext().Idents.get(name)))
        if (const auto *alias = dyn_cast<TypedefNameDecl>(found))
            return alias;
    for (const CXXBaseSpecifier &base : record->bases())
        if (const auto *alias = find_member_type(base.getType()->getAsCXXRecordDecl(), name))
            return alias;
    return nullptr;
}

bool is_device_view(const CXXRecordDecl *view) {
    const TypedefNameDecl *alias = find_member_type(view, "memory_space");
    const RecordDecl *space = alias ? alias->getUnderlyingType()->getAsRecordDecl() : nullptr;
    constexpr const char *saved_spaces[] = {"Kokkos::HostSpace", "Kokkos::AnonymousSpace",
                                            "Kokkos::CudaSpace", "Kokkos::CudaHostPinnedSpace"};
    return space && !llvm::is_contained(saved_spaces, library_name(space));
}

} // namespace

std::optional<resil_kind> library_kind(const RecordDecl *record) {
    std::string name = library_name(record);
    if (llvm::is_contained(resources, name))
        return RESIL_RESOURCE;
    if (llvm::is_contained(raw_storage, name))
        return RESIL_OPAQUE;
    if (name == "Kokkos::View" && is_device_view(cast<CXXRecordDecl>(record)))
        return RESIL_DEVICE;
    return std::nullopt;
}

bool is_thread_handle(QualType type) {
    while (const auto *alias = type->getAs<TypedefType>()) {
        if (alias->getDecl()->getName() == "pthread_t" || alias->getDecl()->getName() == "thrd_t")
            return true;
        type = alias->desugar();
    }
    return false;
}

QualType stored_type(QualType type) {
    const auto *buffer = dyn_cast_or_null<ClassTemplateSpecializationDecl>(type->getAsRecordDecl());
    if (buffer && llvm::is_contained(typed_buffers, library_name(buffer)))
        return buffer->getTemplateArgs()[0].getAsType();
    return type;
}

bool holds_key(const FieldDecl *field) {
    return field->getName() == "_M_storage" &&
           llvm::is_contained(keyed_nodes, library_name(field->getParent()));
}

bool is_container_node(const RecordDecl *record) {
    return record && llvm::is_contained(nodes, library_name(record));
}

} // namespace resil
