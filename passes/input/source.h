// The back end's preprocessed text, with what its directives say about files, lines and pragmas.
#ifndef RESIL_PASSES_INPUT_SOURCE_H
#define RESIL_PASSES_INPUT_SOURCE_H

#include "span.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace resil {

struct File {
    std::string spelling; // as in a line marker: quoted and escaped
    bool system = false;
};

struct Position {
    const File *file = nullptr;
    unsigned line = 0;

    bool operator==(const Position &other) const {
        return file == other.file && line == other.line;
    }
};

struct Pragma {
    Span span;
    std::vector<std::string> words; // identifiers and numbers after `pragma`

    bool starts_with(llvm::StringRef leading_words) const;
};

class Source {
public:
    // Drops the definitions that `-dD` keeps, but repeats around each Resil directive the ones
    // that its clauses mention.
    Source(llvm::StringRef input, llvm::StringRef name);
    Source(const Source &) = delete;
    Source &operator=(const Source &) = delete;

    llvm::StringRef text() const { return text_; }
    llvm::StringRef text(Span span) const { return text().slice(span.begin, span.end); }

    Position position(unsigned offset) const;
    unsigned column(unsigned offset) const { return offset - line_at(offset).begin; }
    llvm::StringRef indentation(unsigned offset) const;
    // By the file alone: a system macro that expands in the user's file is the user's text.
    bool is_system(unsigned offset) const { return position(offset).file->system; }
    // The offset of the next token, past white space and directives.
    unsigned next_token(unsigned offset) const;
    // The pragmas that stand directly before the token at `offset`.
    std::vector<const Pragma *> pragmas_before(unsigned offset) const;

    const std::vector<Pragma> &pragmas() const { return pragmas_; }
    // The repeated definitions, which do not belong in the output.
    const std::vector<Span> &scaffolding() const { return scaffolding_; }
    // The end of the markers that tell the compiler the main file and the working directory.
    unsigned heading_end() const { return heading_end_; }
    // The replacement text of a macro at the end of the unit; empty if it is not defined.
    llvm::StringRef macro_value(llvm::StringRef name) const;

private:
    struct Line {
        unsigned begin;
        Position position;
    };

    const Line &line_at(unsigned offset) const;
    void append_line(llvm::StringRef line);
    void append_marker(Position position);
    void read_directive(llvm::StringRef line);
    void read_marker(llvm::StringRef line, llvm::StringRef arguments);
    void read_pragma(llvm::StringRef line, llvm::StringRef arguments);
    void append_scaffolding(const std::vector<std::string> &lines);

    std::string text_;
    std::vector<Line> lines_;
    llvm::StringMap<File> files_;
    llvm::StringMap<llvm::StringRef> macros_; // what follows the name; points into the input
    std::vector<Pragma> pragmas_;
    std::vector<Span> scaffolding_;
    Position next_;
    unsigned heading_end_ = 0;
};

// Visits each run of identifier characters, with its offset in `text`.
void for_each_word(llvm::StringRef text, llvm::function_ref<void(llvm::StringRef, unsigned)> visit);
llvm::StringRef leading_word(llvm::StringRef text);
// `text` as a C string literal.
std::string quoted(llvm::StringRef text);
// The name in a line marker's spelling.
std::string unquoted(llvm::StringRef spelling);
std::string line_marker(Position position);

} // namespace resil

#endif
