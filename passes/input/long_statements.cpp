#include "input/long_statements.h"

#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/Sema.h"

using namespace clang;

namespace resil {
namespace {

// Sema leaves unevaluated expressions unchecked. It checks an expression statement when the token
// after the semicolon has been read, and builds nothing more until the next. So the context is
// called unevaluated for just that time. C can begin a token earlier, which covers declarations and
// `return`, since there the context has no bearing on the tree.
class StatementWatcher {
public:
    explicit StatementWatcher(CompilerInstance &compiler) : compiler_(compiler) {}

    void operator()(const Token &token) {
        constexpr unsigned long_statement = 1000;
        if (tokens_left_ == 2)
            suspend_checks();
        else if (tokens_left_ == 1)
            resume_checks();
        tokens_left_ -= tokens_left_ > 0;
        if (token.is(tok::semi) && length_ > long_statement) {
            tokens_left_ = 2;
            if (!compiler_.getLangOpts().CPlusPlus)
                suspend_checks();
        }
        length_ = token.isOneOf(tok::semi, tok::l_brace, tok::r_brace) ? 0 : length_ + 1;
    }

private:
    using Context = Sema::ExpressionEvaluationContext;

    void suspend_checks() {
        auto &contexts = compiler_.getSema().ExprEvalContexts;
        if (depth_ || contexts.back().Context != Context::PotentiallyEvaluated)
            return;
        contexts.back().Context = Context::Unevaluated;
        depth_ = contexts.size();
    }

    void resume_checks() {
        auto &contexts = compiler_.getSema().ExprEvalContexts;
        if (depth_ && depth_ <= contexts.size())
            contexts[depth_ - 1].Context = Context::PotentiallyEvaluated;
        depth_ = 0;
    }

    CompilerInstance &compiler_;
    unsigned length_ = 0, tokens_left_ = 0;
    size_t depth_ = 0; // of the context that is changed; 0 for none
};

} // namespace

void skip_checks_of_long_statements(CompilerInstance &compiler) {
    compiler.getPreprocessor().setTokenWatcher(StatementWatcher(compiler));
}

} // namespace resil
