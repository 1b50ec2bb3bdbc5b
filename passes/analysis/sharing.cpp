#include "analysis/sharing.h"

#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace resil {
namespace {

// The first of `wanted` outside brackets, or the end. The colons of `::` do not count.
size_t find_unbracketed(StringRef text, char wanted) {
    int depth = 0;
    for (size_t at = 0; at < text.size(); at++) {
        if (text.substr(at).starts_with("::"))
            at++;
        else if (depth == 0 && text[at] == wanted)
            return at;
        else
            depth += StringRef("([").contains(text[at]) - StringRef(")]").contains(text[at]);
    }
    return text.size();
}

class ClauseReader {
public:
    explicit ClauseReader(const Unit &unit) : unit_(unit) {}

    std::vector<PrivateCopy> read(StringRef text) {
        for (text = text.ltrim(" \t,"); !text.empty(); text = text.ltrim(" \t,")) {
            StringRef name = leading_word(text);
            text = text.drop_front(std::max<size_t>(name.size(), 1)).ltrim();
            if (!text.consume_front("("))
                continue;
            size_t end = find_unbracketed(text, ')');
            read_clause(name, text.take_front(end).trim());
            text = text.substr(end + 1);
        }
        return std::move(copies_);
    }

private:
    void refuse(StringRef part, const llvm::Twine &what, const llvm::Twine &cure) const {
        unit_.error(unit_.location(part.data() - unit_.source.text().data()),
                    "a parallel region around a resil loop cannot have " + what + "; " + cure);
    }

    void read_clause(StringRef name, StringRef arguments) {
        size_t colon = find_unbracketed(arguments, ':');
        StringRef list = colon < arguments.size() ? arguments.substr(colon + 1) : arguments;
        if (name == "private")
            read_list(PrivateCopy::Kind::Private, list);
        else if (name == "firstprivate")
            read_list(PrivateCopy::Kind::FirstPrivate, list);
        else if (name == "reduction" && leading_word(arguments) == "task")
            refuse(name, "a task reduction", "use a taskgroup in the body of the loop");
        else if (name == "reduction")
            read_list(PrivateCopy::Kind::Reduction, list);
        else if (name == "default" && arguments.contains("private"))
            refuse(name, "'default(" + arguments + ")'", "list the variables in a clause");
        else if (name == "allocate")
            refuse(name, "an 'allocate' clause", "leave the threads' copies on their stacks");
    }

    void read_list(PrivateCopy::Kind kind, StringRef list) {
        for (size_t end; !list.empty(); list = list.substr(end + 1)) {
            end = find_unbracketed(list, ',');
            StringRef item = list.take_front(end).trim();
            if (item.contains('[')) {
                refuse(item, "a reduction over a part of an array", "name a whole array");
                continue;
            }
            PrivateCopy &copy = copies_.emplace_back(PrivateCopy{kind, item.str(), ""});
            for_each_word(item, [&](StringRef word, unsigned) { copy.name = word.str(); });
        }
    }

    const Unit &unit_;
    std::vector<PrivateCopy> copies_;
};

} // namespace

std::vector<PrivateCopy> read_private_copies(const Unit &unit, const Pragma &pragma) {
    return ClauseReader(unit).read(unit.source.text(pragma.span).split("parallel").second);
}

} // namespace resil
