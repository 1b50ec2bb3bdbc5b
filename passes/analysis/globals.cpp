// Which variables with static storage does the unit define, and which of them are state?
#include "analysis/obstacles.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"

using namespace clang;

namespace resil {
namespace {

bool has_dynamic_initializer(const VarDecl *variable) {
    const Expr *initializer = variable->getAnyInitializer();
    if (!variable->getASTContext().getLangOpts().CPlusPlus || !initializer ||
        variable->isConstexpr())
        return false;
    const auto *construction = dyn_cast<CXXConstructExpr>(initializer);
    if (construction && construction->getConstructor()->isTrivial() &&
        construction->getNumArgs() == 0)
        return false;
    return initializer->isValueDependent() || !variable->hasConstantInitialization();
}

bool is_writable(const VarDecl *variable) {
    QualType type = variable->getType();
    const CXXRecordDecl *record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
    return !type.isConstant(variable->getASTContext()) ||
           (record && record->hasDefinition() && record->hasMutableFields());
}

bool is_state(const VarDecl *variable) {
    // Nothing can change a variable that nothing names.
    bool is_private = !variable->isExternallyVisible() || variable->isInline();
    if (is_private && !variable->isReferenced() && !has_dynamic_initializer(variable))
        return false;
    if (variable->getType()->isReferenceType())
        return variable->isStaticLocal() && has_dynamic_initializer(variable);
    return !variable->hasAttr<AliasAttr>() &&
           (is_writable(variable) || has_dynamic_initializer(variable));
}

bool is_thread_private(const Unit &unit, const VarDecl *variable) {
    return llvm::any_of(unit.source.pragmas(), [&](const Pragma &pragma) {
        return pragma.starts_with("omp threadprivate") && is_obeyed(unit.compilation, pragma) &&
               llvm::is_contained(llvm::drop_begin(pragma.words, 2), variable->getName());
    });
}

// Whether its initializer makes a second, nameless object that the program can write to.
bool points_to_nameless_object(const VarDecl *variable) {
    const ASTContext &ast = variable->getASTContext();
    return !has_dynamic_initializer(variable) &&
           any_node(variable->getInit(), [&](const Stmt *node) {
               const auto *decay = dyn_cast<ImplicitCastExpr>(node);
               const auto *unary = dyn_cast<UnaryOperator>(node);
               const Expr *object = nullptr;
               if (decay && decay->getCastKind() == CK_ArrayToPointerDecay)
                   object = decay->getSubExpr()->IgnoreParens();
               else if (unary && unary->getOpcode() == UO_AddrOf)
                   object = unary->getSubExpr()->IgnoreParens();
               return isa_and_nonnull<CompoundLiteralExpr>(object) &&
                      !object->getType().isConstant(ast);
           });
}

bool is_guarded(const VarDecl *variable) {
    return has_dynamic_initializer(variable) || variable->getType().isDestructedType() ||
           variable->getType()->isDependentType();
}

// What a function static is in each instance of its template. Without any, the variable itself.
std::vector<const VarDecl *> instances_of(const Analysis &analysis, const Body &body,
                                          const VarDecl *variable) {
    std::vector<const VarDecl *> found;
    for (const Body *instance : analysis.inventory.instances.lookup(body.offset))
        for (const Stmt *node : instance->nodes())
            if (const auto *list = dyn_cast<DeclStmt>(node))
                for (const Decl *declaration : list->decls())
                    if (isa<VarDecl>(declaration) &&
                        declaration->getLocation() == variable->getLocation())
                        found.push_back(cast<VarDecl>(declaration));
    return found.empty() ? std::vector{variable} : found;
}

// Whether the variable needs a row in the tables and can have one.
bool admit(const Analysis &analysis, const VarDecl *variable) {
    if (variable->getTLSKind() != VarDecl::TLS_None) {
        if (is_writable(variable) && is_state(variable))
            note_untyped_variable(analysis, variable, "a thread_local variable");
        return false;
    }
    if (points_to_nameless_object(variable))
        note_untyped_variable(analysis, variable, "a pointer to a static compound literal");
    return is_state(variable) && !is_thread_private(analysis.unit, variable);
}

Variable static_variable(const Analysis &analysis, const VarDecl *declaration) {
    Variable variable;
    variable.name = variable.object = declaration->getNameAsString();
    QualType type = declaration->getType().getNonReferenceType();
    variable.type = analysis.types.describe(type);
    if (declaration->getType()->isReferenceType())
        variable.storage = RESIL_REFERENT;
    if (type->isDependentType() || type->isUndeducedType()) {
        variable.typed_as = variable.object;
    } else if (!type->isFunctionType() && !type->isIncompleteType()) {
        ASTContext &ast = analysis.unit.ast;
        CharUnits size = ast.getTypeSizeInChars(type);
        if (declaration->hasInit() && declaration->hasFlexibleArrayInit(ast))
            size += declaration->getFlexibleArrayInitChars(ast);
        // `sizeof` leaves out a flexible array, and cannot yet see that `int a[];` has one element.
        if (!analysis.unit.is_cxx() &&
            (size != ast.getTypeSizeInChars(type) ||
             declaration->getTypeSourceInfo()->getType()->isIncompleteType()))
            variable.size = std::to_string(size.getQuantity());
    }
    return variable;
}

// How to name the variable at the end of the unit; empty if it cannot be.
std::string global_name(const Unit &unit, const VarDecl *variable) {
    if (!unit.is_cxx())
        return variable->getNameAsString();
    if (!variable->getIdentifier())
        return "";
    std::string name = variable->getNameAsString();
    if (const auto *instance = dyn_cast<VarTemplateSpecializationDecl>(variable)) {
        PrintingPolicy policy = unit.ast.getPrintingPolicy();
        policy.SuppressUnwrittenScope = true;
        llvm::raw_string_ostream stream(name);
        printTemplateArgumentList(stream, instance->getTemplateArgs().asArray(), policy);
        if (StringRef(name).contains('('))
            return "";
    }
    for (const DeclContext *scope = variable->getDeclContext(); scope; scope = scope->getParent()) {
        if (const auto *record = dyn_cast<CXXRecordDecl>(scope)) {
            std::string owner = unit.spell(type_of_record(record));
            return owner.empty() ? "" : owner + "::" + name;
        }
        const auto *space = dyn_cast<NamespaceDecl>(scope);
        if (space && !space->isAnonymousNamespace())
            name.insert(0, space->getNameAsString() + "::");
    }
    return "::" + name;
}

// Whether a qualified name finds something else than this member of an unnamed namespace.
bool is_hidden_by_outer_name(const VarDecl *variable) {
    const auto *space = dyn_cast<NamespaceDecl>(variable->getDeclContext());
    return space && space->isAnonymousNamespace() &&
           !space->getParent()->getRedeclContext()->lookup(variable->getDeclName()).empty();
}

bool is_defined_by(const VarDecl *variable) {
    const VarDecl *definition = variable->getDefinition();
    return variable == (definition ? definition : variable->getActingDefinition());
}

// Whether the declarator is the bare name, so that the next one can begin with `decltype(name)`.
bool has_plain_declarator(const Unit &unit, const DeclStmt *list, const VarDecl *variable) {
    StringRef before =
        unit.source.text({unit.span(list).begin, unit.offset(variable->getLocation())});
    return !StringRef("*&(").contains(before.rtrim().back()) &&
           !variable->getType()->isArrayType() && !variable->getType()->isPointerType();
}

void add_function_static(const Analysis &analysis, const Body &body, const DeclStmt *list,
                         const VarDecl *declaration) {
    const Unit &unit = analysis.unit;
    if (!body.is_in_block(list) || !declaration->getIdentifier())
        return note_untyped_variable(analysis, declaration,
                                     "a static without a declaration of its own");
    unsigned end = unit.span(list).end;
    FunctionStatic entry{{end - 1, end}, static_variable(analysis, declaration)};
    if (unit.is_cxx()) {
        Site site;
        site.kind = RESIL_STATIC;
        site.offset = unit.offset(declaration->getLocation());
        site.function = plain_name(body.function);
        site.name = entry.variable.name;
        site.variables = {entry.variable};
        if (llvm::any_of(instances_of(analysis, body, declaration), is_guarded))
            site.flags = RESIL_GUARDED;
        // The runtime takes the guard that was released last, so the next must not come between.
        if (site.flags && declaration != *std::prev(list->decl_end())) {
            if (!has_plain_declarator(unit, list, declaration))
                return note_untyped_variable(analysis, declaration,
                                             "a static without a declaration of its own");
            unsigned comma = unit.source.next_token(unit.end_offset(declaration->getEndLoc()));
            entry.after = {comma, comma + 1};
        }
        entry.site = analysis.plan.add_site(std::move(site));
    } else {
        entry.scope = plain_name(body.function);
        for (const FunctionStatic &other : analysis.plan.statics)
            if (other.scope == entry.scope && other.variable.name == entry.variable.name)
                entry.scope += "'";
    }
    analysis.plan.statics.push_back(std::move(entry));
}

} // namespace

void find_globals(const Analysis &analysis) {
    for (const VarDecl *declaration : analysis.inventory.variables) {
        if (!is_defined_by(declaration) || declaration->getStorageClass() == SC_Register)
            continue;
        if (declaration->isTemplated() || isa<VarTemplatePartialSpecializationDecl>(declaration)) {
            analysis.plan.needs_every_instance |= is_writable(declaration);
            continue;
        }
        if (!admit(analysis, declaration))
            continue;
        Global global{static_variable(analysis, declaration), declaration->isStaticDataMember()};
        Variable &variable = global.variable;
        variable.object = global_name(analysis.unit, declaration);
        if (variable.object.empty() || is_hidden_by_outer_name(declaration)) {
            note_untyped_variable(analysis, declaration,
                                  "a variable that has no name outside its scope");
            continue;
        }
        variable.name = StringRef(variable.object).ltrim(':').str();
        if (variable.size.empty() && !global.is_member && variable.type != no_type)
            analysis.plan.layout_checks.push_back(
                {"sizeof(" + variable.object + ")", analysis.plan.types[variable.type].size});
        analysis.plan.globals.push_back(std::move(global));
    }
}

void find_function_statics(const Analysis &analysis, const Body &body) {
    for (const Stmt *node : body.nodes()) {
        const auto *list = dyn_cast<DeclStmt>(node);
        if (!list)
            continue;
        for (const Decl *declaration : list->decls()) {
            const auto *variable = dyn_cast<VarDecl>(declaration);
            if (!variable || !variable->isStaticLocal())
                continue;
            if (body.is_instance)
                analysis.types.describe(variable->getType().getNonReferenceType());
            else if (llvm::any_of(instances_of(analysis, body, variable), is_state) &&
                     admit(analysis, variable))
                add_function_static(analysis, body, list, variable);
        }
    }
}

} // namespace resil
