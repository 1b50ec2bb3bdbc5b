#include "emit/rewriter.h"

#include "llvm/ADT/STLExtras.h"

namespace resil {
namespace {

constexpr size_t indent_width = 4;

} // namespace

Position generated_position() {
    static const File file{"\"<resil>\"", true};
    return {&file, 1};
}

Edit &Edit::text(const llvm::Twine &text) {
    pieces_.push_back({Piece::Kind::Text, text.str(), {}});
    return *this;
}

Edit &Edit::source(Span span) {
    pieces_.push_back({Piece::Kind::Source, "", span});
    return *this;
}

Edit &Edit::line(const llvm::Twine &text) {
    pieces_.push_back({Piece::Kind::GeneratedLine, (indentation_ + text).str(), {}});
    return *this;
}

Edit &Edit::line_at(unsigned offset, const llvm::Twine &text) {
    pieces_.push_back({Piece::Kind::UserLine, (indentation_ + text).str(), {offset, offset}});
    return *this;
}

Edit &Edit::indent() {
    indentation_.append(indent_width, ' ');
    return *this;
}

Edit &Edit::outdent() {
    indentation_.resize(indentation_.size() - indent_width);
    return *this;
}

Edit &Rewriter::replace(Span span) {
    return edits_.emplace_back(span, source_.indentation(source_.next_token(span.begin)));
}

void Rewriter::wrap(Span span, const llvm::Twine &before, const llvm::Twine &after) {
    replace(span).text(before).source(span).text(after);
}

std::string Rewriter::render(llvm::StringRef prelude, llvm::StringRef epilogue) {
    for (Edit &edit : edits_)
        in_order_.push_back(&edit);
    llvm::stable_sort(in_order_, [](const Edit *a, const Edit *b) {
        return a->span_.begin != b->span_.begin ? a->span_.begin < b->span_.begin
                                                : a->span_.end > b->span_.end;
    });

    output_ = source_.text({0, source_.heading_end()}).str();
    begin_line(generated_position());
    output_ += prelude;
    begin_line(source_.position(source_.heading_end()));
    write_edited({source_.heading_end(), static_cast<unsigned>(source_.text().size())});
    position_ = {};
    begin_line(generated_position());
    output_ += epilogue;
    return std::move(output_);
}

void Rewriter::write_edited(Span span) {
    auto next = llvm::partition_point(
        in_order_, [&](const Edit *edit) { return edit->span_.begin < span.begin; });
    for (; next != in_order_.end() && (*next)->span_.begin < span.end; ++next) {
        Edit &edit = **next;
        if (edit.applied_ || !span.contains(edit.span_))
            continue;
        write_source({span.begin, edit.span_.begin});
        write_edit(edit);
        span.begin = edit.span_.end;
    }
    write_source(span);
}

void Rewriter::write_edit(Edit &edit) {
    edit.applied_ = true;
    if (!edit.pieces_.empty() && edit.pieces_.front().kind == Edit::Piece::Kind::Text &&
        !(position_ == source_.position(edit.span_.begin)))
        return_to(edit.span_.begin);
    for (const Edit::Piece &piece : edit.pieces_) {
        if (piece.kind == Edit::Piece::Kind::Source)
            write_edited(piece.span);
        else if (piece.kind == Edit::Piece::Kind::GeneratedLine)
            begin_line(borrows_lines_ ? source_.position(source_.next_token(edit.span_.begin))
                                      : generated_position());
        else if (piece.kind == Edit::Piece::Kind::UserLine)
            begin_line(source_.position(piece.span.begin));
        output_ += piece.text;
    }
}

void Rewriter::write_source(Span span) {
    if (span.empty())
        return;
    llvm::StringRef text = source_.text(span);
    bool needs_own_line = text.starts_with("#") && output_.back() != '\n';
    if (needs_own_line || !(position_ == source_.position(span.begin))) {
        text = text.ltrim();
        if (text.empty())
            return;
        return_to(span.end - text.size());
    }
    output_ += text;
    position_ = source_.position(span.end);
}

void Rewriter::return_to(unsigned offset) {
    begin_line(source_.position(offset));
    output_.append(source_.column(offset), ' ');
}

void Rewriter::begin_line(Position position) {
    output_.erase(output_.find_last_not_of(' ') + 1);
    bool is_fresh = output_.empty() || output_.back() == '\n';
    if (!is_fresh) {
        output_ += '\n';
        position_.line++;
    }
    bool is_generated = position == generated_position();
    if (is_generated ? position_.file != position.file : !(position_ == position))
        output_ += line_marker(position) + "\n";
    position_ = position;
}

} // namespace resil
