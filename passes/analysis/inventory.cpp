#include "analysis/inventory.h"

#include "clang/AST/DeclFriend.h"
#include "clang/AST/DeclTemplate.h"

using namespace clang;

namespace resil {
namespace {

class Collector {
public:
    Collector(const Unit &unit, Inventory &inventory) : unit_(unit), inventory_(inventory) {}

    void visit_members(const DeclContext *context, bool is_instance) {
        for (const Decl *member : context->decls())
            visit(member, is_instance);
    }

private:
    bool is_wanted(const Decl *declaration) const {
        const File &file = *unit_.source.position(unit_.offset(declaration->getLocation())).file;
        return !file.system || is_allocating_header(file);
    }

    void visit(const Decl *declaration, bool is_instance) {
        if (!declaration || declaration->isInvalidDecl())
            return;
        if (isa<NamespaceDecl, LinkageSpecDecl, ExportDecl>(declaration))
            visit_members(cast<DeclContext>(declaration), is_instance);
        else if (const auto *friendship = dyn_cast<FriendDecl>(declaration))
            visit(friendship->getFriendDecl(), is_instance);
        else if (const auto *pattern = dyn_cast<RedeclarableTemplateDecl>(declaration))
            visit_template(pattern, is_instance);
        else if (const auto *record = dyn_cast<CXXRecordDecl>(declaration))
            visit_record(record, is_instance);
        else if (const auto *function = dyn_cast<FunctionDecl>(declaration))
            visit_function(function, nullptr, is_instance);
        else if (const auto *variable = dyn_cast<VarDecl>(declaration))
            visit_variable(variable, is_instance);
        else if (const auto *field = dyn_cast<FieldDecl>(declaration))
            add_initializer(field, field->getInClassInitializer(), is_instance);
        else if (const auto *alias = dyn_cast<TypedefNameDecl>(declaration))
            if (alias->getName().starts_with(serialized_type_prefix))
                inventory_.serialized_types.push_back(alias);
    }

    void visit_template(const RedeclarableTemplateDecl *pattern, bool is_instance) {
        visit(pattern->getTemplatedDecl(), is_instance);
        if (!visited_.insert(pattern->getCanonicalDecl()).second)
            return;
        if (const auto *record = dyn_cast<ClassTemplateDecl>(pattern)) {
            for (const ClassTemplateSpecializationDecl *instance : record->specializations())
                visit(instance->getDefinition(), is_instance);
        } else if (const auto *function = dyn_cast<FunctionTemplateDecl>(pattern)) {
            for (const FunctionDecl *instance : function->specializations())
                visit(instance->getDefinition(), is_instance);
        } else if (const auto *variable = dyn_cast<VarTemplateDecl>(pattern)) {
            for (const VarTemplateSpecializationDecl *instance : variable->specializations())
                visit(instance, is_instance);
        }
    }

    void visit_record(const CXXRecordDecl *record, bool is_instance) {
        if (!record->isThisDeclarationADefinition() || record->isLambda() ||
            !visited_.insert(record).second)
            return;
        if (record->isInStdNamespace() && record->getName() == "type_info")
            inventory_.defines_type_info = true;
        const auto *instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
        if (instance && record->isInStdNamespace() && record->getName() == "allocator" &&
            !record->isDependentType())
            inventory_.allocated_types.push_back(instance->getTemplateArgs()[0].getAsType());
        const CXXRecordDecl *pattern = record->getTemplateInstantiationPattern();
        if (is_wanted(pattern ? pattern : record))
            visit_members(record, is_instance || pattern);
    }

    void visit_function(const FunctionDecl *function, const LambdaExpr *lambda, bool is_instance) {
        if (!function->doesThisDeclarationHaveABody() || !function->getBody())
            return;
        unsigned offset = unit_.offset(function->getBody()->getBeginLoc());
        const File &file = *unit_.source.position(offset).file;
        if ((file.system && !is_allocating_header(file)) || !visited_.insert(function).second)
            return;
        Body &body = inventory_.bodies.emplace_back(unit_);
        body.function = function;
        body.lambda = lambda;
        body.offset = offset;
        body.is_user = !file.system;
        // What the compiler defines has no text either.
        body.is_instance = is_instance || function->isTemplateInstantiation() ||
                           function->isDefaulted() || (function->isImplicit() && !lambda);
        if (const auto *constructor = dyn_cast<CXXConstructorDecl>(function))
            for (const CXXCtorInitializer *initializer : constructor->inits())
                body.add(initializer->getInit());
        body.add(function->getBody());
        visit_nested(body);
    }

    void visit_variable(const VarDecl *variable, bool is_instance) {
        if (!unit_.is_user(variable) || !visited_.insert(variable).second)
            return;
        inventory_.variables.push_back(variable);
        add_initializer(variable, variable->getInit(),
                        is_instance ||
                            isTemplateInstantiation(variable->getTemplateSpecializationKind()));
    }

    void add_initializer(const Decl *owner, const Expr *initializer, bool is_instance) {
        if (!initializer || !unit_.is_user(owner))
            return;
        Body &body = inventory_.bodies.emplace_back(unit_);
        body.offset = unit_.offset(initializer->getBeginLoc());
        body.is_user = true;
        body.is_instance = is_instance;
        body.add(initializer);
        visit_nested(body);
    }

    void visit_nested(const Body &body) {
        for (const Stmt *node : body.nodes()) {
            if (const auto *lambda = dyn_cast<LambdaExpr>(node)) {
                visit_function(lambda->getCallOperator(), lambda, body.is_instance);
                if (const FunctionTemplateDecl *generic = lambda->getDependentCallOperator())
                    for (const FunctionDecl *instance : generic->specializations())
                        visit_function(instance, lambda, true);
            } else if (const auto *statement = dyn_cast<DeclStmt>(node)) {
                for (const Decl *declaration : statement->decls())
                    if (const auto *record = dyn_cast<CXXRecordDecl>(declaration))
                        visit_record(record, body.is_instance);
            }
        }
    }

    const Unit &unit_;
    Inventory &inventory_;
    llvm::DenseSet<const Decl *> visited_;
};

} // namespace

Inventory take_inventory(const Unit &unit) {
    Inventory inventory;
    Collector(unit, inventory).visit_members(unit.ast.getTranslationUnitDecl(), false);
    for (const Body &body : inventory.bodies)
        if (body.is_instance && body.function && !body.function->isDependentContext())
            inventory.instances[body.offset].push_back(&body);
    return inventory;
}

} // namespace resil
