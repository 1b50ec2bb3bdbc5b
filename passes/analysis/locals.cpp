#include "analysis/locals.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Basic/Builtins.h"

using namespace clang;

namespace resil {
namespace {

// Whether the variable is an object, or keeps a temporary alive.
bool holds_object(const VarDecl *variable) {
    return !variable->getType()->isReferenceType() ||
           any_node(variable->getInit(), [&](const Stmt *node) {
               const auto *temporary = dyn_cast<MaterializeTemporaryExpr>(node);
               return temporary && temporary->getExtendingDecl() == variable;
           });
}

bool is_constant(const VarDecl *variable) {
    ASTContext &ast = variable->getASTContext();
    const Expr *initializer = isa<ParmVarDecl>(variable) ? nullptr : variable->getInit();
    const CXXRecordDecl *record =
        variable->getType()->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
    if (record && record->hasDefinition() && record->hasMutableFields())
        return false;
    return variable->isConstexpr() ||
           (variable->getType().isConstant(ast) && initializer &&
            !initializer->isValueDependent() && !variable->getType()->isDependentType() &&
            initializer->isConstantInitializer(ast, false));
}

bool can_be_copied(const VarDecl *variable) {
    QualType type = variable->getType();
    return !type->isDependentType() && (type->isScalarType() || type->isVectorType()) &&
           !type.isConstQualified() && !type.isVolatileQualified() &&
           !variable->hasAttr<CleanupAttr>();
}

bool makes_hidden_object(const Stmt *node) {
    if (const auto *literal = dyn_cast<CompoundLiteralExpr>(node))
        return !literal->getType()->isVectorType() && !literal->getType()->isScalarType();
    const auto *call = dyn_cast<CallExpr>(node);
    unsigned builtin = call ? call->getBuiltinCallee() : 0;
    return builtin == Builtin::BIalloca || builtin == Builtin::BI__builtin_alloca ||
           builtin == Builtin::BI__builtin_alloca_with_align;
}

// In a template, a bound that is a variable may only become one when it is instantiated.
bool has_variable_length(const ASTContext &ast, QualType type) {
    const DependentSizedArrayType *array = ast.getAsDependentSizedArrayType(type);
    return type->isVariablyModifiedType() ||
           (array && any_node(array->getSizeExpr(), [&](const Stmt *node) {
                const auto *use = dyn_cast<DeclRefExpr>(node);
                return isa<CXXThisExpr, CallExpr, CXXDependentScopeMemberExpr>(node) ||
                       (use && isa<VarDecl>(use->getDecl()));
            }));
}

std::pair<std::string, unsigned> instance_key(const Unit &unit, const VarDecl *variable) {
    return {variable->getNameAsString(),
            isa<ParmVarDecl>(variable) ? 0 : unit.offset(variable->getLocation())};
}

bool is_used_in(const Stmt *statement, const ValueDecl *variable) {
    return any_node(statement, [&](const Stmt *node) {
        const auto *use = dyn_cast<DeclRefExpr>(node);
        const auto *member = dyn_cast<MemberExpr>(node);
        return (use && use->getDecl() == variable) ||
               (member && member->getMemberDecl() == variable);
    });
}

void leave_out(Site &site, const std::string &description) {
    site.flags |= RESIL_TEMPORARIES | RESIL_HIDDEN_STACK;
    if (site.kind != RESIL_CALL) {
        site.flags |= RESIL_REFUSED;
        site.detail = "the scope of " + description;
    }
}

} // namespace

const Uses &Locals::uses() {
    if (!uses_) {
        uses_.emplace(analysis_.unit, body_);
        has_jumps_ = body_.has<LabelStmt, SwitchStmt>();
        has_hidden_stack_ = llvm::any_of(body_.nodes(), makes_hidden_object);
        study_instances();
    }
    return *uses_;
}

// Describes the types that a template's variables take, so that the runtime finds them by name.
void Locals::study_instances() {
    auto study = [&](const Decl *declaration) {
        if (const auto *decomposition = dyn_cast<DecompositionDecl>(declaration))
            for (const BindingDecl *binding : decomposition->bindings())
                analysis_.types.describe(binding->getType());
        if (const auto *variable = dyn_cast<VarDecl>(declaration)) {
            analysis_.types.describe(variable->getType().getNonReferenceType());
            owned_in_instances_[instance_key(analysis_.unit, variable)] |= holds_object(variable);
        }
    };
    for (const Body *instance : analysis_.inventory.instances.lookup(body_.offset)) {
        llvm::for_each(instance->function->parameters(), study);
        const auto *method = dyn_cast<CXXMethodDecl>(instance->function);
        if (instance->lambda) {
            for (const FieldDecl *capture : instance->lambda->getLambdaClass()->fields())
                analysis_.types.describe(capture->getType());
        } else if (method && method->isImplicitObjectMemberFunction()) {
            analysis_.types.describe(method->getFunctionObjectParameterType());
        }
        for (const Stmt *node : instance->nodes()) {
            if (const auto *list = dyn_cast<DeclStmt>(node))
                llvm::for_each(list->decls(), study);
            if (const auto *loop = dyn_cast<CXXForRangeStmt>(node))
                for (const DeclStmt *list : {loop->getRangeStmt(), loop->getBeginStmt(),
                                             loop->getEndStmt(), loop->getLoopVarStmt()})
                    study(list->getSingleDecl());
        }
    }
}

bool Locals::owns_object(const VarDecl *variable) {
    auto known = owned_in_instances_.find(instance_key(analysis_.unit, variable));
    return known != owned_in_instances_.end() ? known->second : holds_object(variable);
}

// Nothing if the declaration is not state.
std::optional<resil_storage> Locals::storage_of(const Declared &declared) {
    if (declared.capture)
        return declared.capture == LCK_ByRef ? RESIL_REFERENT : RESIL_IN_PLACE;
    if (const auto *binding = dyn_cast<BindingDecl>(declared.declaration)) {
        const auto *whole = dyn_cast_or_null<VarDecl>(binding->getDecomposedDecl());
        return whole && owns_object(whole) ? RESIL_IN_PLACE : RESIL_REFERENT;
    }
    const auto *variable = dyn_cast<VarDecl>(declared.declaration);
    if (!variable || !variable->hasLocalStorage() || variable->hasAttr<AsmLabelAttr>())
        return std::nullopt;
    if (!owns_object(variable))
        return RESIL_REFERENT;
    if (is_constant(variable))
        return uses().escapes(variable) ? std::optional(RESIL_REFERENT) : std::nullopt;
    return can_be_copied(variable) && !uses().escapes(variable) ? RESIL_COPIED : RESIL_IN_PLACE;
}

Variable Locals::typed_variable(const std::string &name, QualType type, resil_storage storage) {
    Variable variable;
    variable.name = variable.object = name;
    variable.storage = storage;
    variable.type = analysis_.types.describe(type);
    variable.copy_as_bytes = type->isBooleanType() || type->isEnumeralType();
    variable.has_size_of_type =
        variable.type != no_type && analysis_.plan.types[variable.type].size != 0 &&
        !holds_closure(type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl());
    if (!type->isDependentType() && !type->isUndeducedType())
        return variable;
    variable.typed_as = name;
    const ASTContext &ast = analysis_.unit.ast;
    if (has_variable_length(ast, type)) {
        variable.size = "sizeof(" + name + ")";
        for (; const ArrayType *array = ast.getAsArrayType(type); type = array->getElementType())
            variable.typed_as += "[0]";
        if (type->isVariablyModifiedType())
            variable.typed_as.clear();
    }
    return variable;
}

// What a reference is bound to may be incomplete where `sizeof` would stand. Even without a size,
// its address tells the runtime whether two entries of a loop have the same bindings.
void Locals::size_referent(Variable &variable, QualType type) const {
    if (!variable.typed_as.empty() || type->isVariablyModifiedType())
        return;
    if (type->isFunctionType())
        variable.typed_as = variable.object;
    else if (variable.type == no_type || type->isIncompleteArrayType())
        variable.size = "0";
    else if (type->isRecordType() && variable.has_size_of_type)
        variable.size = std::to_string(analysis_.plan.types[variable.type].size);
}

// The elements of a std::initializer_list lie in the frame, under no name.
void Locals::add_backing_array(Site &site, QualType type, const std::string &name) {
    const auto *list = dyn_cast_or_null<ClassTemplateSpecializationDecl>(type->getAsRecordDecl());
    if (!list || !list->isInStdNamespace() || list->getName() != "initializer_list")
        return;
    Variable elements;
    elements.name = "the elements of " + name;
    elements.type = analysis_.types.describe_elements(list->getTemplateArgs()[0].getAsType());
    elements.storage = RESIL_REFERENT;
    elements.object = "*" + name + ".begin()";
    elements.size = name + ".size() * sizeof(" + elements.object + ")";
    site.variables.push_back(elements);
}

void Locals::add_hidden(Site &site, const VarDecl *variable, const std::string &name) {
    QualType type = variable ? variable->getType().getNonReferenceType()
                             : QualType(analysis_.unit.ast.DependentTy);
    bool is_owned = !variable || owns_object(variable);
    site.variables.push_back(
        typed_variable(name, type, is_owned ? RESIL_IN_PLACE : RESIL_REFERENT));
    add_backing_array(site, type, name);
}

// Takes the place of a shadowed variable on the way into the scope that hides it.
bool Locals::take_place_before(const Declared &declared, const Declared &shadow,
                               Variable &variable) {
    const Unit &unit = analysis_.unit;
    auto can_wrap = [&](const Stmt *scope) {
        Span span = unit.span(scope);
        if (!body_.parent(scope))
            return isa<CompoundStmt>(scope);
        return body_.is_statement(scope) && !body_.side_entrance(scope) &&
               unit.source.pragmas_before(span.begin).empty();
    };
    const Stmt *scope = shadow.scope;
    while (scope && scope != declared.scope && !can_wrap(scope))
        scope = body_.parent(scope);
    if (!scope ||
        unit.statement_span(scope).contains(unit.offset(declared.declaration->getLocation())))
        return false;

    if (variable.storage == RESIL_COPIED)
        variable.storage = RESIL_IN_PLACE;
    std::vector<Alias> &aliases = analysis_.plan.aliases;
    auto [known, added] = aliases_.try_emplace({declared.declaration, scope}, aliases.size());
    if (added)
        aliases.push_back({unit.statement_span(scope), variable});
    variable.alias = known->second;
    return true;
}

// There, one declaration stands for variables of several types.
static bool is_in_template(const VarDecl *variable) {
    for (const DeclContext *scope = variable->getDeclContext(); scope; scope = scope->getParent())
        if (const auto *function = dyn_cast<FunctionDecl>(scope))
            if (function->isDependentContext() || function->getTemplateInstantiationPattern())
                return true;
    return false;
}

// The initializer for a variable that would otherwise begin with garbage, or null.
static const char *zero_for(const VarDecl *variable, bool is_cxx) {
    QualType type = variable->getType();
    if (type->isPointerType())
        return variable->hasInit() ? nullptr : " = 0";
    if (!variable->hasLocalStorage() || is_in_template(variable) || type->isVariablyModifiedType())
        return nullptr;
    if (type->isBuiltinType() && type->isArithmeticType())
        return variable->hasInit() ? nullptr : " = 0";
    if (!is_cxx) {
        bool takes_braces = type->isAggregateType() || type->isUnionType() ||
                            type->isEnumeralType() || type->isAnyComplexType();
        return takes_braces && !variable->hasInit() ? " = {0}" : nullptr;
    }
    // Clang gives a plain struct the call of its trivial constructor.
    const auto *call = dyn_cast_or_null<CXXConstructExpr>(variable->getInit());
    bool is_bare = !variable->hasInit() ||
                   (call && !call->getNumArgs() && call->getParenOrBraceRange().isInvalid());
    return is_bare && type->isAggregateType() && type.isCXX98PODType(variable->getASTContext())
               ? " = {}"
               : nullptr;
}

// Lets generated code take the variable's address, and keeps garbage out of a saved pointer, and
// out of what a resume compares with the first set-up.
void Locals::prepare_declaration(const VarDecl *variable) {
    const Unit &unit = analysis_.unit;
    if (variable->getStorageClass() == SC_Register) {
        Span specifiers{unit.offset(variable->getBeginLoc()), unit.offset(variable->getLocation())};
        for_each_word(unit.source.text(specifiers), [&](StringRef word, unsigned offset) {
            if (word == "register")
                analysis_.plan.register_keywords.insert(specifiers.begin + offset);
        });
    }
    const char *zero = zero_for(variable, unit.is_cxx());
    if (zero && !variable->hasAttrs() && !isa<ParmVarDecl>(variable) &&
        !variable->isCXXForRangeDecl() && !(unit.is_cxx() && has_jumps_)) {
        unsigned end = unit.source.next_token(unit.end_offset(variable->getEndLoc()));
        if (llvm::is_contained({',', ';'}, unit.source.text()[end]))
            analysis_.plan.zero_initializers[end] = zero;
    }
}

void Locals::add(Site &site, const Scope &scope, size_t index, Filter keep) {
    const Declared &declared = scope.declarations[index];
    std::optional<resil_storage> storage = declared.exists ? storage_of(declared) : std::nullopt;
    if (const auto *local = dyn_cast<VarDecl>(declared.declaration);
        !storage && declared.exists && local && local->hasLocalStorage() && is_constant(local))
        site.constants.emplace_back(local->getNameAsString(), local->getType().getAsString());
    if (!storage)
        return;
    const auto *value = cast<ValueDecl>(declared.declaration);
    const auto *declaration = dyn_cast<VarDecl>(value);
    std::string name = value->getNameAsString();
    QualType type = value->getType().isNull() ? QualType(analysis_.unit.ast.DependentTy)
                                              : value->getType().getNonReferenceType();
    if (declaration && declaration->isParameterPack()) {
        QualType each = type.getNonPackExpansionType();
        if (each->isReferenceType() || each.isConstQualified() || declared.capture == LCK_ByRef)
            site.flags |= RESIL_TEMPORARIES;
        else
            leave_out(site, "the parameter pack '" + name + "'");
        return;
    }
    const auto *binding = dyn_cast<BindingDecl>(value);
    if (binding && binding->getBinding() && binding->getBinding()->refersToBitField())
        return leave_out(site, "'" + name + "', which is bound to a bit-field");

    Variable variable = typed_variable(name, type, *storage);
    if (name.empty()) {
        // An anonymous union is reached through a member.
        const RecordDecl *record = type->getAsRecordDecl();
        const FieldDecl *member = record ? record->findFirstNamedDataMember() : nullptr;
        if (!member || member->isBitField() || variable.type == no_type)
            return leave_out(site, "an anonymous union");
        variable.name = variable.object = member->getNameAsString();
        variable.size = std::to_string(analysis_.plan.types[variable.type].size);
        variable.has_size_of_type = false;
    }
    if (!value->getType().isNull() && value->getType()->isReferenceType())
        size_referent(variable, type);
    if (!keep(value, variable))
        return;
    const Declared *shadow = scope.shadow_of(index);
    if (shadow && !take_place_before(declared, *shadow, variable))
        return leave_out(site, "'" + name + "', which another declaration hides");
    if (declaration && !declared.capture)
        prepare_declaration(declaration);
    site.variables.push_back(variable);
    if (!shadow)
        add_backing_array(site, type, name);
}

Site Locals::collect(resil_site_kind kind, const Stmt *node, const Scope &scope, Filter keep) {
    uses();
    Site site;
    site.kind = kind;
    site.offset = analysis_.unit.offset(node->getBeginLoc());
    site.function = plain_name(body_.function);
    site.flags = (scope.has_temporaries ? RESIL_TEMPORARIES : 0) |
                 (has_hidden_stack_ ? RESIL_HIDDEN_STACK : 0);
    if (scope.has_this) {
        const DeclContext *context = body_.function->getParent();
        while (!isa<CXXRecordDecl>(context) || cast<CXXRecordDecl>(context)->isLambda())
            context = context->getParent();
        QualType type = type_of_record(cast<CXXRecordDecl>(context));
        site.variables.push_back(typed_variable("*this", type, RESIL_REFERENT));
    }
    for (size_t index = 0; index < scope.declarations.size(); index++)
        add(site, scope, index, keep);
    return site;
}

Scope Locals::scope_before(const ParallelRegion &region) const {
    Scope scope = scope_at(analysis_.unit, body_, region.statement);
    llvm::erase_if(scope.declarations, [&](const Declared &declared) {
        return region.span.contains(analysis_.unit.offset(declared.declaration->getLocation()));
    });
    return scope;
}

// Null for a global or a member that the region never uses.
const ValueDecl *Locals::original_of(const ParallelRegion &region, const PrivateCopy &copy) const {
    Scope scope = scope_before(region);
    for (const Declared &declared : llvm::reverse(scope.declarations))
        if (declared.declaration->getNameAsString() == copy.expression)
            return dyn_cast<ValueDecl>(declared.declaration);
    const ValueDecl *original = nullptr;
    any_node(region.statement, [&](const Stmt *node) {
        const auto *use = dyn_cast<DeclRefExpr>(node);
        const auto *member = dyn_cast<MemberExpr>(node);
        const ValueDecl *named = use ? use->getDecl() : nullptr;
        if (member && isa<CXXThisExpr>(member->getBase()->IgnoreParenImpCasts()))
            named = member->getMemberDecl();
        if (named && named->getNameAsString() == copy.name && !named->getParentFunctionOrMethod())
            original = named;
        return original != nullptr;
    });
    return original;
}

std::vector<std::string> Locals::unset_pointers(const ParallelRegion &region) {
    std::vector<std::string> pointers;
    for (const PrivateCopy &copy : region.copies) {
        const ValueDecl *original = original_of(region, copy);
        if (copy.kind == PrivateCopy::Kind::Private && original && !original->getType().isNull() &&
            original->getType()->isPointerType())
            pointers.push_back(copy.expression);
    }
    return pointers;
}

Site Locals::at_parallel(const ParallelRegion &region) {
    Scope scope = scope_before(region);
    return collect(
        RESIL_CALL, region.statement, scope, [&](const ValueDecl *declaration, Variable &variable) {
            if (variable.storage != RESIL_COPIED)
                return true;
            bool is_left_alone = llvm::any_of(region.copies, [&](const PrivateCopy &copy) {
                return copy.expression == variable.name &&
                       copy.kind != PrivateCopy::Kind::Reduction;
            });
            if (is_left_alone || !uses().is_mentioned_in(declaration, region.span))
                return is_live(declaration, region.statement, region.span);
            // Once its address is taken, no compiler gives the threads a copy in its place.
            variable.storage = RESIL_IN_PLACE;
            return true;
        });
}

Site Locals::collect_for_thread(const IfStmt *injected, const ParallelRegion &region, Filter keep) {
    const Unit &unit = analysis_.unit;
    Scope scope = scope_at(unit, body_, injected);
    scope.has_this = false;
    auto is_inner = [&](const Decl *declaration) {
        return region.span.contains(unit.offset(declaration->getLocation()));
    };
    llvm::DenseSet<const ValueDecl *> originals;
    std::vector<Variable> nonlocal;
    std::string hidden;
    for (const PrivateCopy &copy : region.copies) {
        const ValueDecl *original = original_of(region, copy);
        if (!original)
            continue;
        const auto *variable = dyn_cast<VarDecl>(original);
        if (llvm::any_of(scope.declarations, [&](const Declared &declared) {
                return is_inner(declared.declaration) &&
                       declared.declaration->getNameAsString() == copy.expression;
            }))
            hidden = is_used_in(region.statement, original) ? copy.name : hidden;
        else if (isa<FieldDecl>(original) || (variable && !variable->hasLocalStorage()))
            nonlocal.push_back(typed_variable(
                copy.expression, original->getType().getNonReferenceType(), RESIL_IN_PLACE));
        else
            originals.insert(original);
    }
    Site site =
        collect(RESIL_LOOP, injected, scope, [&](const ValueDecl *value, Variable &variable) {
            return (is_inner(value) || originals.contains(value)) && keep(value, variable);
        });
    llvm::append_range(site.variables, nonlocal);
    if (!hidden.empty())
        leave_out(site, "the private '" + hidden + "', which another declaration hides");
    return site;
}

Site Locals::at_loop(const IfStmt *injected, const Directive &directive,
                     const ParallelRegion *region) {
    auto kind = directive.kind == Directive::Kind::Loop ? RESIL_LOOP : RESIL_REGION;
    auto keep = [&](const ValueDecl *, Variable &variable) {
        // A clause stands for the variable's own bytes, not for a copy's.
        if (variable.storage == RESIL_COPIED &&
            llvm::any_of(directive.items,
                         [&](const ClauseItem &item) { return item.expression == variable.name; }))
            variable.storage = RESIL_IN_PLACE;
        return true;
    };
    return region ? collect_for_thread(injected, *region, keep)
                  : collect(kind, injected, scope_at(analysis_.unit, body_, injected), keep);
}

bool Locals::is_live(const ValueDecl *variable, const Stmt *holder, Span covered) {
    const Unit &unit = analysis_.unit;
    Span whole = unit.span(body_.function->getBody());
    if (uses().is_mentioned_in(variable, {unit.span(holder).begin, covered.begin}) ||
        uses().is_mentioned_in(variable, {covered.end, whole.end}))
        return true;
    if (has_jumps_ && body_.has<LabelStmt>())
        return true;
    for (const Stmt *above = holder; above; above = body_.parent(above)) {
        if (!is_loop(above) && !unit.directive_of(above))
            continue;
        Span repeated = unit.span(above);
        repeated.begin = std::max(repeated.begin, unit.span(init_statement(above)).end);
        if (!repeated.contains(unit.offset(variable->getLocation())) &&
            uses().is_mentioned_in(variable, repeated))
            return true;
    }
    return false;
}

Site Locals::at_call(const Stmt *holder, const Stmt *node, Span covered) {
    Scope scope = scope_at(analysis_.unit, body_, node);
    return collect(RESIL_CALL, node, scope, [&](const ValueDecl *declaration, Variable &variable) {
        if (variable.storage != RESIL_COPIED)
            return true;
        // A copy taken before would miss the write, and undo it when copied back.
        if (uses().is_written_in(declaration, covered))
            variable.storage = RESIL_IN_PLACE;
        return is_live(declaration, holder, covered);
    });
}

} // namespace resil
