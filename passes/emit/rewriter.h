// Replaces spans of the source, and keeps the user's text on the user's lines.
#ifndef RESIL_PASSES_EMIT_REWRITER_H
#define RESIL_PASSES_EMIT_REWRITER_H

#include "input/source.h"

#include "llvm/ADT/Twine.h"

#include <cstdint>
#include <deque>

namespace resil {

// What replaces one span: generated text, and spans of the source with their own edits applied.
class Edit {
public:
    Edit(Span span, llvm::StringRef indentation) : span_(span), indentation_(indentation) {}

    // Continues the current line.
    Edit &text(const llvm::Twine &text);
    Edit &source(Span span);
    // Begins a line of generated code.
    Edit &line(const llvm::Twine &text);
    // Begins a line that counts as the user's line at `offset`.
    Edit &line_at(unsigned offset, const llvm::Twine &text = "");
    // A line that ends in an opening brace, and the one that closes it.
    Edit &open(const llvm::Twine &text) { return line(text).indent(); }
    Edit &close(const llvm::Twine &text = "}") { return outdent().line(text); }
    Edit &indent();
    Edit &outdent();

private:
    friend class Rewriter;

    struct Piece {
        enum class Kind : std::uint8_t { Text, Source, GeneratedLine, UserLine };

        Kind kind;
        std::string text;
        Span span;
    };

    Span span_;
    std::string indentation_;
    std::vector<Piece> pieces_;
    bool applied_ = false;
};

class Rewriter {
public:
    // With `borrows_lines`, generated code in the user's functions counts as the line that it
    // replaces.
    Rewriter(const Source &source, bool borrows_lines)
        : source_(source), borrows_lines_(borrows_lines) {}

    // Edits must nest. Of two with the same span, the earlier is the outer.
    Edit &replace(Span span);
    void wrap(Span span, const llvm::Twine &before, const llvm::Twine &after);

    // The source with all edits, between `prelude` and `epilogue`.
    std::string render(llvm::StringRef prelude, llvm::StringRef epilogue);

private:
    void write_edited(Span span);
    void write_edit(Edit &edit);
    void write_source(Span span);
    void return_to(unsigned offset);
    void begin_line(Position position);

    const Source &source_;
    bool borrows_lines_;
    std::deque<Edit> edits_;
    std::vector<Edit *> in_order_;
    std::string output_;
    Position position_; // what the compiler takes the current line of the output for
};

// Stands for generated code in line markers.
Position generated_position();

} // namespace resil

#endif
