#include "input/directives.h"

extern "C" {
#include "options/quantities.h"
}

#include "clang/Lex/Pragma.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace clang;

namespace resil {
namespace {

using Tokens = llvm::ArrayRef<Token>;

constexpr StringRef directive_names[] = {"loop", "region", "serialize"};
constexpr StringRef clause_names[] = {"name", "every",       "skip",
                                      "keep", "on_survivor", "on_replacement"};

constexpr int deepest_nesting = 256;

int nesting_change(const Token &token) {
    if (token.isOneOf(tok::l_paren, tok::l_square, tok::l_brace))
        return 1;
    return token.isOneOf(tok::r_paren, tok::r_square, tok::r_brace) ? -1 : 0;
}

std::vector<Tokens> split(Tokens tokens, tok::TokenKind separator) {
    std::vector<Tokens> parts;
    size_t begin = 0;
    int depth = 0;
    int conditions = 0; // whose colons are yet to come
    for (size_t at = 0; at < tokens.size(); at++) {
        depth += nesting_change(tokens[at]);
        conditions += depth == 0 && tokens[at].is(tok::question);
        if (depth == 0 && conditions > 0) {
            conditions -= tokens[at].is(tok::colon);
        } else if (depth == 0 && tokens[at].is(separator)) {
            parts.push_back(tokens.slice(begin, at - begin));
            begin = at + 1;
        }
    }
    parts.push_back(tokens.drop_front(begin));
    return parts;
}

// The index of the bracket that the last token closes.
size_t last_group(Tokens tokens) {
    size_t at = tokens.size() - 1;
    for (int depth = nesting_change(tokens[at]); depth < 0 && at > 0;)
        depth += nesting_change(tokens[--at]);
    return at;
}

// Reads one directive. Each step returns false once it has reported an error.
class DirectiveParser {
public:
    DirectiveParser(Preprocessor &preprocessor, const Source &source, SourceLocation hash)
        : preprocessor_(preprocessor), source_(source), hash_(hash) {
        unsigned begin = preprocessor.getSourceManager().getFileOffset(hash);
        directive_.span = {begin, static_cast<unsigned>(source.text().find('\n', begin))};
    }

    void parse(std::vector<Directive> &directives) {
        bool valid = parse_directive();
        while (token_.isNot(tok::eod))
            advance();
        if (!valid)
            return;
        directives.push_back(std::move(directive_));
        auto stream = std::make_unique<Token[]>(injected_.size());
        llvm::copy(injected_, stream.get());
        preprocessor_.EnterTokenStream(std::move(stream), injected_.size(),
                                       /*DisableMacroExpansion=*/true, /*IsReinject=*/false);
    }

private:
    void advance() { preprocessor_.LexUnexpandedToken(token_); }

    StringRef word() const {
        return token_.getIdentifierInfo() ? token_.getIdentifierInfo()->getName() : "";
    }

    bool fail(SourceLocation location, const llvm::Twine &message, const FixItHint &hint = {}) {
        DiagnosticsEngine &engine = preprocessor_.getDiagnostics();
        engine.Report(location, engine.getCustomDiagID(DiagnosticsEngine::Error, "%0"))
            << message.str() << hint;
        return false;
    }

    bool fail_unknown(StringRef what, llvm::ArrayRef<StringRef> known) {
        std::string choices = llvm::join(known.drop_back(), ", ") + " or " + known.back().str();
        if (word().empty())
            return fail(token_.getLocation(), "expected a resil " + what + ": " + choices);
        StringRef nearest = *llvm::min_element(known, [&](StringRef a, StringRef b) {
            return word().edit_distance_insensitive(a) < word().edit_distance_insensitive(b);
        });
        std::string unknown = ("unknown resil " + what + " '" + word() + "'; ").str();
        if (word().edit_distance_insensitive(nearest) > 2)
            return fail(token_.getLocation(), unknown + "expected " + choices);
        return fail(token_.getLocation(), unknown + "did you mean '" + nearest + "'?",
                    FixItHint::CreateReplacement(token_.getLocation(), nearest));
    }

    std::string spell(Tokens tokens) const {
        std::string text;
        for (const Token &token : tokens) {
            bool spaced = token.hasLeadingSpace() || token.getLocation().isMacroID();
            text += (spaced && !text.empty() ? " " : "") + preprocessor_.getSpelling(token);
        }
        return text;
    }

    void inject(Tokens tokens) { llvm::append_range(injected_, tokens); }

    void inject(const std::string &code, SourceLocation location) {
        Lexer lexer(hash_, preprocessor_.getLangOpts(), code.data(), code.data(),
                    code.data() + code.size());
        Token token;
        for (lexer.LexFromRawLexer(token); token.isNot(tok::eof); lexer.LexFromRawLexer(token)) {
            if (token.is(tok::raw_identifier))
                preprocessor_.LookUpIdentifierInfo(token);
            if (token.isLiteral())
                preprocessor_.CreateString({token.getLiteralData(), token.getLength()}, token,
                                           location, location);
            else
                token.setLocation(location);
            injected_.push_back(token);
        }
    }

    void inject(const std::string &before, Tokens tokens, const std::string &after) {
        inject(before, tokens.front().getLocation());
        inject(tokens);
        inject(after, tokens.back().getLocation());
    }

    bool parse_directive() {
        advance();
        SourceLocation location = token_.getLocation();
        StringRef name = word();
        if (!llvm::is_contained(directive_names, name))
            return fail_unknown("directive", directive_names);
        if (name == "serialize")
            return parse_serialize();

        directive_.kind = name == "loop" ? Directive::Kind::Loop : Directive::Kind::Region;
        inject("if (0) {", hash_);
        advance();
        while (token_.isNot(tok::eod)) {
            if (!parse_clause())
                return false;
            if (token_.is(tok::comma))
                advance();
        }
        inject("} else", hash_);
        return check_next_statement(location);
    }

    bool check_next_statement(SourceLocation location) {
        unsigned next = source_.next_token(directive_.span.end);
        for (const Pragma *pragma : source_.pragmas_before(next))
            if (pragma->span.begin > directive_.span.begin && pragma->starts_with("resil"))
                return fail(location, "a statement takes one resil directive");
        StringRef text = source_.text().substr(next);
        bool is_block = text.starts_with("{");
        bool is_loop = llvm::is_contained({"for", "while", "do"}, leading_word(text));
        if (directive_.kind == Directive::Kind::Loop)
            return is_loop ||
                   fail(location, "expected a 'for', 'while' or 'do' loop after this directive",
                        is_block ? FixItHint::CreateReplacement(location, "region") : FixItHint());
        return is_block ||
               fail(location, "expected a block in braces after this directive",
                    is_loop ? FixItHint::CreateReplacement(location, "loop") : FixItHint());
    }

    // Reads the parentheses after the current word.
    bool read_arguments(std::vector<Token> &arguments, bool expand_macros) {
        StringRef name = word();
        advance();
        if (token_.isNot(tok::l_paren))
            return fail(token_.getLocation(), "expected '(' after '" + name + "'");
        for (int depth = 1;;) {
            if (expand_macros)
                preprocessor_.Lex(token_);
            else
                advance();
            if (token_.is(tok::eod))
                return fail(token_.getLocation(), "expected ')'",
                            FixItHint::CreateInsertion(token_.getLocation(), ")"));
            depth += nesting_change(token_);
            if (depth == 0)
                break;
            if (depth > deepest_nesting)
                return fail(token_.getLocation(), "'" + name + "' has brackets nested over " +
                                                      llvm::Twine(deepest_nesting) +
                                                      " deep; put the value in a variable");
            arguments.push_back(token_);
        }
        if (llvm::any_of(split(arguments, tok::comma), [](Tokens part) { return part.empty(); }))
            return fail(token_.getLocation(), "'" + name + "' lacks an argument");
        advance();
        return true;
    }

    bool parse_clause() {
        StringRef clause = word();
        SourceLocation location = token_.getLocation();
        if (!llvm::is_contained(clause_names, clause))
            return fail_unknown("clause", clause_names);
        bool is_list = clause == "skip" || clause == "keep";
        if (!is_list && llvm::is_contained(seen_, clause))
            return fail(location, "the '" + clause + "' clause is given twice");
        if (clause == "every" && directive_.kind == Directive::Kind::Region)
            return fail(location, "a region is saved once, on entry, so it takes no 'every'");
        seen_.push_back(clause);

        std::vector<Token> arguments;
        if (!read_arguments(arguments, clause != "name"))
            return false;
        if (clause == "name")
            return parse_name(arguments);
        if (clause == "every")
            return parse_interval(arguments);
        if (is_list) {
            auto kind = clause == "skip" ? ClauseItem::Kind::Skip : ClauseItem::Kind::Keep;
            return llvm::all_of(split(arguments, tok::comma),
                                [&](Tokens item) { return parse_memory(kind, item); });
        }
        add_item(clause == "on_survivor" ? ClauseItem::Kind::OnSurvivor
                                         : ClauseItem::Kind::OnReplacement,
                 arguments);
        inject("{ void (*resil_callback)(void) = (", arguments, "); }");
        return true;
    }

    ClauseItem &add_item(ClauseItem::Kind kind, Tokens tokens) {
        return directive_.items.emplace_back(ClauseItem{kind, spell(tokens), "", spell(tokens)});
    }

    bool parse_name(Tokens tokens) {
        if (tokens.size() != 1 || !tokens[0].getIdentifierInfo())
            return fail(tokens[0].getLocation(), "expected one identifier as the name");
        directive_.name = spell(tokens);
        return true;
    }

    bool parse_interval(Tokens tokens) {
        while (tokens.size() > 2 && tokens.back().is(tok::r_paren) && last_group(tokens) == 0)
            tokens = tokens.drop_front().drop_back();
        std::string text = spell(tokens);
        std::string time = StringRef(text).trim('"').lower();
        llvm::erase(time, ' ');
        double seconds = 0;
        if (quantity_parse_time(time.c_str(), &seconds) || time == "auto") {
            directive_.interval = time;
            return true;
        }
        if (tokens.size() == 1 && tokens[0].isLiteral() &&
            !llvm::Regex("^(0x[0-9a-f]+|[0-9']+)[ul]*$", llvm::Regex::IgnoreCase).match(text))
            return fail(tokens[0].getLocation(),
                        "bad interval '" + text +
                            "'; expected iterations (20), a time (30s, 5m, 2h) or auto");
        if (split(tokens, tok::colon).size() > 1)
            return fail(tokens[0].getLocation(),
                        "bad interval '" + text +
                            "'; write hours, minutes and seconds, as in 1:30:00");
        add_item(ClauseItem::Kind::Every, tokens);
        inject("(void)(", tokens, ");");
        return true;
    }

    // An object, or a section `base[first:length]`.
    bool parse_memory(ClauseItem::Kind kind, Tokens tokens) {
        ClauseItem &item = add_item(kind, tokens);
        size_t bracket = last_group(tokens);
        std::vector<Tokens> bounds;
        if (bracket > 0 && tokens.back().is(tok::r_square))
            bounds = split(tokens.drop_front(bracket + 1).drop_back(), tok::colon);
        if (bounds.size() != 2) {
            inject("(void)(&(", tokens, "));");
            return true;
        }
        if (bounds[1].empty())
            return fail(tokens.back().getLocation(), "a section needs a length, as in p[0:n]");
        Tokens base = tokens.take_front(bracket);
        item.expression =
            "(" + spell(base) + ")[" + (bounds[0].empty() ? "0" : spell(bounds[0])) + "]";
        item.length = spell(bounds[1]);
        inject("(void)(&(", base, ")[");
        if (!bounds[0].empty())
            inject("(", bounds[0], ") +");
        inject("(", bounds[1], ")]);");
        return true;
    }

    bool parse_serialize() {
        directive_.kind = Directive::Kind::Serialize;
        SourceLocation location = token_.getLocation();
        std::vector<Token> arguments;
        if (!read_arguments(arguments, true))
            return false;
        std::vector<Tokens> parts = split(arguments, tok::comma);
        if (parts.size() < 3 || token_.isNot(tok::eod))
            return fail(location, "expected serialize(TYPE, SAVE, LOAD)");
        // The type may have commas of its own, between template arguments.
        Tokens save = parts[parts.size() - 2];
        Tokens type(arguments.data(), save.begin() - 1);

        std::string number = std::to_string(directive_.span.begin);
        std::string alias = serialized_type_prefix.str() + number;
        auto declare = [&](const std::string &before, Tokens tokens, const std::string &after) {
            inject(before, tokens, after);
            directive_.declarations += before + spell(tokens) + after + "\n";
        };
        declare("typedef __typeof__(", type, ") " + alias + ";");
        declare("static unsigned long (*const " + save_function_prefix.str() + number + ")(const " +
                    alias + " *, void *, unsigned long) = ",
                save, ";");
        declare("static void (*const " + load_function_prefix.str() + number + ")(" + alias +
                    " *, const void *, unsigned long) = ",
                parts.back(), ";");
        return true;
    }

    Preprocessor &preprocessor_;
    const Source &source_;
    SourceLocation hash_;
    Token token_{};
    Directive directive_;
    std::vector<Token> injected_;
    std::vector<StringRef> seen_;
};

class DirectiveHandler : public PragmaHandler {
public:
    DirectiveHandler(const Source &source, std::vector<Directive> &directives)
        : PragmaHandler("resil"), source_(source), directives_(directives) {}

    void HandlePragma(Preprocessor &preprocessor, PragmaIntroducer introducer, Token &) override {
        DirectiveParser(preprocessor, source_, introducer.Loc).parse(directives_);
    }

private:
    const Source &source_;
    std::vector<Directive> &directives_;
};

} // namespace

void install_directive_reader(Preprocessor &preprocessor, const Source &source,
                              std::vector<Directive> &directives) {
    // The preprocessor owns its handlers.
    preprocessor.AddPragmaHandler(new DirectiveHandler(source, directives));
}

} // namespace resil
