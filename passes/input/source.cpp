#include "input/source.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace resil {
namespace {

bool is_word_character(char c) {
    return llvm::isAlnum(c) || c == '_' || c == '$' || c == '\\' || !llvm::isASCII(c);
}

// The offset just past the string or character literal that opens at `quote`.
size_t literal_end(StringRef line, size_t quote) {
    size_t at = quote + 1;
    while (at < line.size() && line[at] != line[quote])
        at += line[at] == '\\' ? 2 : 1;
    return std::min(at + 1, line.size());
}

// Follows raw string literals, whose lines may look like directives. `closer` is the text that
// ends the open literal, or empty outside one.
void follow_raw_strings(StringRef line, std::string &closer) {
    if (closer.empty() && !line.contains("R\""))
        return;
    size_t at = 0;
    while (at < line.size()) {
        if (!closer.empty()) {
            at = line.find(closer, at);
            if (at == StringRef::npos)
                return;
            at += closer.size();
            closer.clear();
        } else if (line[at] == '"' || line[at] == '\'') {
            at = literal_end(line, at);
        } else if (StringRef word = leading_word(line.substr(at)); !word.empty()) {
            at += word.size();
            if (llvm::is_contained({"R", "LR", "uR", "UR", "u8R"}, word) &&
                line.substr(at).starts_with("\""))
                closer = ")" + line.substr(at + 1).split('(').first.str() + "\"";
            else if (llvm::isDigit(word[0]) && line.substr(at).starts_with("'"))
                at++; // a digit separator
        } else {
            at++;
        }
    }
}

} // namespace

StringRef leading_word(StringRef text) {
    return text.take_while(is_word_character);
}

void for_each_word(StringRef text, llvm::function_ref<void(StringRef, unsigned)> visit) {
    for (unsigned at = 0; at < text.size(); at++) {
        if (text[at] == '\\' || !is_word_character(text[at]))
            continue;
        StringRef word = leading_word(text.substr(at));
        visit(word, at);
        at += word.size();
    }
}

std::string quoted(StringRef text) {
    std::string result = "\"";
    for (char c : text) {
        if (c == '"' || c == '\\')
            result += '\\';
        result += c == '\n' ? ' ' : c;
    }
    return result + '"';
}

std::string unquoted(StringRef spelling) {
    std::string name;
    for (StringRef rest = spelling.drop_front().drop_back(); !rest.empty();) {
        unsigned code = 0;
        bool is_octal = rest.consume_front("\\") && !rest.take_front(3).getAsInteger(8, code);
        name += is_octal ? static_cast<char>(code) : rest.front();
        rest = rest.substr(is_octal ? 3 : 1);
    }
    return name;
}

std::string line_marker(Position position) {
    return "# " + std::to_string(position.line) + " " + position.file->spelling +
           (position.file->system ? " 3" : "");
}

bool Pragma::starts_with(StringRef leading_words) const {
    auto word = words.begin();
    for (StringRef wanted : llvm::split(leading_words, ' ')) {
        if (word == words.end() || *word != wanted)
            return false;
        ++word;
    }
    return true;
}

Source::Source(StringRef input, StringRef name) {
    input.consume_front("\xEF\xBB\xBF");
    text_.reserve(input.size());
    File &unnamed = files_[quoted(name)];
    unnamed.spelling = quoted(name);
    next_ = {&unnamed, 1};
    if (!input.starts_with("# "))
        append_marker(next_);
    heading_end_ = text_.size();

    std::string raw_string_closer;
    while (!input.empty()) {
        auto [line, rest] = input.split('\n');
        input = rest;
        if (raw_string_closer.empty() && line.ltrim().starts_with("#")) {
            read_directive(line.trim());
        } else {
            follow_raw_strings(line, raw_string_closer);
            append_line(line);
        }
    }
    append_line("");
}

void Source::append_line(StringRef line) {
    lines_.push_back({static_cast<unsigned>(text_.size()), next_});
    text_.append(line.data(), line.size());
    text_ += '\n';
    next_.line++;
}

void Source::append_marker(Position position) {
    append_line(line_marker(position));
    next_ = position;
}

void Source::read_directive(StringRef line) {
    StringRef rest = line.drop_front().ltrim();
    StringRef keyword = leading_word(rest);
    StringRef arguments = rest.drop_front(keyword.size()).ltrim();
    StringRef macro = leading_word(arguments);
    if (keyword == "define") {
        macros_[macro] = arguments.drop_front(macro.size());
        append_line("");
    } else if (keyword == "undef") {
        macros_.erase(macro);
        append_line("");
    } else if (keyword == "pragma") {
        read_pragma(line, arguments);
    } else if (keyword == "line") {
        read_marker(line, arguments);
    } else if (!keyword.empty() && llvm::isDigit(keyword[0])) {
        read_marker(line, rest);
    } else {
        append_line(line);
    }
}

void Source::read_marker(StringRef line, StringRef arguments) {
    bool first = lines_.empty();
    bool second = text_.size() == heading_end_;
    append_line(line);
    if (arguments.consumeInteger(10, next_.line))
        return;
    arguments = arguments.ltrim();
    if (!arguments.starts_with("\""))
        return;
    StringRef spelling = arguments.take_front(literal_end(arguments, 0));
    StringRef flags = arguments.drop_front(spelling.size());
    auto [entry, added] = files_.try_emplace(spelling);
    if (added) {
        // An installed library stays one when the build names it with -I instead of -isystem.
        bool system = flags.contains('3') || spelling.starts_with("\"/usr/include/");
        // nvcc's stubs for the program's kernels have statics, and name its variables on the
        // device.
        bool is_own = first || spelling.ends_with(".cudafe1.stub.c\"");
        entry->second = {spelling.str(), system && !is_own};
    }
    next_.file = &entry->second;
    if (first || (second && spelling.ends_with("//\"")))
        heading_end_ = text_.size();
}

void Source::read_pragma(StringRef line, StringRef arguments) {
    Pragma pragma;
    for_each_word(arguments, [&](StringRef word, unsigned) { pragma.words.push_back(word.str()); });

    std::vector<std::string> definitions;
    std::vector<std::string> removals;
    if (pragma.starts_with("resil")) {
        files_[next_.file->spelling].system = false;
        std::vector<std::string> mentioned = pragma.words;
        while (!mentioned.empty()) {
            std::string name = mentioned.back();
            mentioned.pop_back();
            auto macro = macros_.find(name);
            if (macro == macros_.end() || llvm::is_contained(removals, "#undef " + name))
                continue;
            definitions.push_back("#define " + name + macro->second.str());
            removals.push_back("#undef " + name);
            for_each_word(macro->second,
                          [&](StringRef word, unsigned) { mentioned.push_back(word.str()); });
        }
    }

    append_scaffolding(definitions);
    pragma.span.begin = text_.size();
    pragma.span.end = text_.size() + line.size();
    pragmas_.push_back(std::move(pragma));
    append_line(line);
    append_scaffolding(removals);
}

void Source::append_scaffolding(const std::vector<std::string> &lines) {
    if (lines.empty())
        return;
    Position resume = next_;
    unsigned begin = text_.size();
    for (const std::string &line : lines)
        append_line(line);
    scaffolding_.push_back({begin, static_cast<unsigned>(text_.size() - 1)});
    append_marker(resume);
}

const Source::Line &Source::line_at(unsigned offset) const {
    return *std::prev(
        llvm::partition_point(lines_, [&](const Line &line) { return line.begin <= offset; }));
}

Position Source::position(unsigned offset) const {
    return line_at(offset).position;
}

StringRef Source::indentation(unsigned offset) const {
    return text().substr(line_at(offset).begin).take_while([](char c) { return c == ' '; });
}

unsigned Source::next_token(unsigned offset) const {
    for (; offset < text_.size(); offset++) {
        if (text_[offset] == '#')
            offset = text_.find('\n', offset);
        else if (!llvm::isSpace(text_[offset]))
            break;
    }
    return offset;
}

std::vector<const Pragma *> Source::pragmas_before(unsigned offset) const {
    std::vector<const Pragma *> result;
    auto pragma = llvm::partition_point(
        pragmas_, [&](const Pragma &candidate) { return candidate.span.begin < offset; });
    while (pragma != pragmas_.begin() && next_token(std::prev(pragma)->span.end) >= offset)
        result.push_back(&*--pragma);
    return result;
}

StringRef Source::macro_value(StringRef name) const {
    return macros_.lookup(name).trim();
}

} // namespace resil
