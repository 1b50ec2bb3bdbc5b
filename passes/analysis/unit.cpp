#include "analysis/unit.h"

#include "clang/AST/QualTypeNames.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"

using namespace clang;

namespace resil {
namespace {

constexpr const char *allocating_headers[] = {"/new_allocator.h\"", "/unique_ptr.h\"",
                                              "/shared_ptr.h\"", "/shared_ptr_base.h\"",
                                              "/allocated_ptr.h\""};

void report(const Unit &unit, DiagnosticsEngine::Level level, SourceLocation location,
            const llvm::Twine &message) {
    DiagnosticsEngine &engine = unit.ast.getDiagnostics();
    engine.Report(location, engine.getCustomDiagID(level, "%0")) << message.str();
}

// The statement that ends `statement`, or null if it ends by itself.
const Stmt *last_substatement(const Stmt *statement) {
    if (const auto *branch = dyn_cast<IfStmt>(statement))
        return branch->getElse() ? branch->getElse() : branch->getThen();
    if (!isa<ForStmt, WhileStmt, CXXForRangeStmt, SwitchStmt, SwitchCase, LabelStmt,
             AttributedStmt>(statement))
        return nullptr;
    const Stmt *last = nullptr;
    for (const Stmt *child : statement->children())
        last = child ? child : last;
    return last;
}

} // namespace

unsigned Unit::offset(SourceLocation location) const {
    const SourceManager &manager = ast.getSourceManager();
    if (location.isInvalid())
        return 0;
    auto [file, offset] = manager.getDecomposedLoc(manager.getFileLoc(location));
    return file == manager.getMainFileID() ? offset : 0;
}

unsigned Unit::end_offset(SourceLocation last_token) const {
    const SourceManager &manager = ast.getSourceManager();
    while (last_token.isMacroID())
        last_token = manager.isMacroArgExpansion(last_token)
                         ? manager.getImmediateSpellingLoc(last_token)
                         : manager.getImmediateExpansionRange(last_token).getEnd();
    unsigned begin = offset(last_token);
    return begin ? begin + Lexer::MeasureTokenLength(last_token, manager, ast.getLangOpts()) : 0;
}

SourceLocation Unit::location(unsigned offset) const {
    return ast.getSourceManager().getComposedLoc(ast.getSourceManager().getMainFileID(), offset);
}

Span Unit::span(const Stmt *node) const {
    return node ? Span{offset(node->getBeginLoc()), end_offset(node->getEndLoc())} : Span{};
}

Span Unit::statement_span(const Stmt *statement) const {
    const Stmt *last = statement;
    while (const Stmt *inner = last_substatement(last))
        last = inner;
    unsigned end = span(last).end;
    if (!isa<CompoundStmt, DeclStmt, NullStmt, CXXTryStmt, CXXCatchStmt>(last))
        end = source.next_token(end) + 1;
    return {offset(statement->getBeginLoc()), end};
}

bool Unit::is_user(const Decl *declaration) const {
    unsigned at = offset(declaration->getLocation());
    return at != 0 && !source.is_system(at);
}

const Directive *Unit::directive_of(const Stmt *node) const {
    if (const auto *injected = dyn_cast_or_null<IfStmt>(node))
        for (const Directive &directive : directives)
            if (directive.span.begin == offset(injected->getIfLoc()))
                return &directive;
    return nullptr;
}

void Unit::error(SourceLocation location, const llvm::Twine &message) const {
    report(*this, DiagnosticsEngine::Error, location, message);
}

void Unit::warning(SourceLocation location, const llvm::Twine &message) const {
    report(*this, DiagnosticsEngine::Warning, location, message);
}

void Unit::note(SourceLocation location, const llvm::Twine &message) const {
    report(*this, DiagnosticsEngine::Note, location, message);
}

std::string Unit::spell(QualType type) const {
    PrintingPolicy policy = ast.getPrintingPolicy();
    policy.SuppressUnwrittenScope = true;
    policy.AlwaysIncludeTypeForTemplateArgument = true;
    policy.Restrict = false;
    std::string text = is_cxx() ? TypeName::getFullyQualifiedName(type, ast, policy, true)
                                : type.getAsString(policy);
    for (const char *nameless : {"(anonymous", "(unnamed", "(lambda", "<dependent"})
        if (StringRef(text).contains(nameless))
            return "";
    return text;
}

std::uint64_t hash_text(StringRef text) {
    std::uint64_t hash = 0xcbf29ce484222325U;
    for (unsigned char c : text)
        hash = (hash ^ c) * 0x100000001b3U;
    return hash;
}

std::string plain_name(const NamedDecl *declaration) {
    if (const auto *constructor = dyn_cast<CXXConstructorDecl>(declaration))
        return constructor->getParent()->getNameAsString();
    return declaration->getNameAsString();
}

bool is_allocating_header(const File &file) {
    return llvm::any_of(allocating_headers,
                        [&](const char *name) { return StringRef(file.spelling).ends_with(name); });
}

} // namespace resil
