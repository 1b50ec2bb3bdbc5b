#include "instrument.h"

#include "analysis/passes.h"
#include "emit/emitter.h"
#include "emit/explanation.h"
#include "input/long_statements.h"

#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Frontend/Utils.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"

#if CLANG_VERSION_MAJOR >= 22
#include "clang/Driver/CreateInvocationFromArgs.h"
#endif

using namespace clang;

namespace resil {
namespace {

// One parse of a unit, and what comes of it.
struct Parse {
    const Source &source;
    const Compilation &compilation;
    bool skips_library_bodies;
    std::vector<Directive> directives = {};
    std::optional<Plan> plan = std::nullopt;
    bool has_foreign_errors = false; // outside the directives: Clang differs from the back end
};

class Consumer : public ASTConsumer, PrintingCallbacks {
public:
    Consumer(CompilerInstance &compiler, Parse &parse) : compiler_(compiler), parse_(parse) {}

    bool shouldSkipFunctionBody(Decl *function) override {
        const SourceManager &manager = compiler_.getSourceManager();
        SourceLocation location = function->getLocation();
        if (const FunctionDecl *instance = function->getAsFunction())
            if (const FunctionDecl *pattern = instance->getTemplateInstantiationPattern())
                location = pattern->getLocation();
        const File &file =
            *parse_.source.position(manager.getFileOffset(manager.getFileLoc(location))).file;
        if (!parse_.skips_library_bodies && function->isTemplated())
            return false;
        return file.system && !is_allocating_header(file);
    }

    std::string remapPath(StringRef path) const override {
        return parse_.compilation.mapped_path(path);
    }

    void HandleTranslationUnit(ASTContext &ast) override {
        // The name of an unnamed type has its file.
        PrintingPolicy policy = ast.getPrintingPolicy();
        policy.Callbacks = this;
        ast.setPrintingPolicy(policy);
        if (!ast.getDiagnostics().hasErrorOccurred())
            parse_.plan = analyze(
                {ast, compiler_.getSema(), parse_.source, parse_.compilation, parse_.directives});
    }

private:
    CompilerInstance &compiler_;
    Parse &parse_;
};

class Action : public ASTFrontendAction {
public:
    Action(Parse &parse, const std::string &predefines) : parse_(parse), predefines_(predefines) {}

    std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler, StringRef) override {
        Preprocessor &preprocessor = compiler.getPreprocessor();
        preprocessor.setPredefines(predefines_);
        install_directive_reader(preprocessor, parse_.source, parse_.directives);
        skip_checks_of_long_statements(compiler);
        return std::make_unique<Consumer>(compiler, parse_);
    }

private:
    Parse &parse_;
    const std::string &predefines_;
};

class Printer : public TextDiagnosticPrinter {
public:
    // Clang 19 takes a pointer, and Clang 22 a reference.
    template <class Options>
    Printer(Options &&options, Parse &parse)
        : TextDiagnosticPrinter(llvm::errs(), std::forward<Options>(options)), parse_(parse) {}

    void HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic &diagnostic) override {
        TextDiagnosticPrinter::HandleDiagnostic(level, diagnostic);
        if (level < DiagnosticsEngine::Error || diagnostic.getID() >= diag::DIAG_UPPER_LIMIT ||
            diagnostic.getLocation().isInvalid())
            return;
        unsigned offset = diagnostic.getSourceManager()
                              .getDecomposedExpansionLoc(diagnostic.getLocation())
                              .second;
        parse_.has_foreign_errors |=
            llvm::none_of(parse_.source.pragmas(), [&](const Pragma &pragma) {
                return pragma.starts_with("resil") && pragma.span.contains(offset);
            });
    }

private:
    Parse &parse_;
};

// Returns false if there were errors.
bool run(Parse &parse, const ParserInput &input) {
    constexpr const char *input_name = "<preprocessed>";
    std::vector<const char *> arguments = {"clang", "-fsyntax-only"};
    for (const std::string &argument : input.arguments)
        arguments.push_back(argument.c_str());
    arguments.push_back(input_name);
    std::shared_ptr<CompilerInvocation> invocation = createInvocation(arguments);
    if (!invocation)
        return false;
    invocation->getFrontendOpts().SkipFunctionBodies = true;
    invocation->getPreprocessorOpts().addRemappedFile(
        input_name, llvm::MemoryBuffer::getMemBuffer(input.text, input_name).release());

#if CLANG_VERSION_MAJOR >= 22
    CompilerInstance compiler(invocation);
    compiler.createVirtualFileSystem();
    compiler.createDiagnostics(new Printer(compiler.getDiagnosticOpts(), parse));
#else
    CompilerInstance compiler;
    compiler.setInvocation(invocation);
    compiler.createDiagnostics(new Printer(&compiler.getDiagnosticOpts(), parse));
#endif
    Action action(parse, input.predefines);
    return compiler.ExecuteAction(action) && parse.plan;
}

} // namespace

std::optional<std::string> instrument(StringRef text, StringRef name,
                                      const Compilation &compilation) {
    // The build may hand back what `resil instrument` has written.
    if (!compilation.explains && text.contains("\nstatic struct resil_unit resil_this_unit;\n"))
        return text.str();

    Source source(text, name);
    ParserInput input = prepare_for_clang(source, compilation);
    for (bool skips_library_bodies : {true, false}) {
        Parse parse{source, compilation, skips_library_bodies};
        if (!run(parse, input)) {
            if (parse.has_foreign_errors)
                llvm::errs() << "resil: Clang cannot parse "
                             << source.position(source.heading_end()).file->spelling
                             << ", so its variables could not be saved.\n"
                                "resil: if your compiler accepts it, reword the lines above (under "
                                "'#ifdef _RESIL' if you like), or\n"
                                "resil: move them to a file that keeps no state and build that "
                                "with the plain compiler.\n";
            return std::nullopt;
        }
        if (!skips_library_bodies || !parse.plan->needs_every_instance)
            return compilation.explains ? explain(source, *parse.plan)
                                        : emit(source, compilation, *parse.plan);
    }
    return std::nullopt;
}

} // namespace resil
