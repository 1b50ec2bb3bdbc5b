// resil-instrumenter: reads a compiler's preprocessed text and writes it instrumented.
#include "instrument.h"

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Support/thread.h"

namespace {

using llvm::StringRef;

constexpr const char *usage =
    "usage: resil-instrumenter [--language c|c++] [--backend gcc|clang] [--scratch skip|save]\n"
    "                          [--explain] INPUT -o OUTPUT [-- FLAGS]\n"
    "INPUT is what the back end writes with -E -dD -D_RESIL; FLAGS are those it compiles with.\n";

constexpr int bad_usage = 2;

struct Command {
    resil::Compilation compilation;
    StringRef input;
    StringRef output;
};

[[noreturn]] void fail(int status, const llvm::Twine &message) {
    llvm::errs() << "resil: " << message << "\n" << (status == bad_usage ? usage : "");
    std::exit(status);
}

// Whether `value` is the second of an option's two values.
bool is_second(StringRef option, StringRef value, StringRef first, StringRef second) {
    if (value != first && value != second)
        fail(bad_usage, option + " takes " + first + " or " + second + ", not '" + value + "'");
    return value == second;
}

Command parse_command(llvm::ArrayRef<char *> words) {
    Command command;
    std::optional<bool> is_cxx;
    for (const auto *word = words.begin(); word != words.end();) {
        StringRef option = *word++;
        auto value = [&] {
            if (word == words.end())
                fail(bad_usage, option + " needs a value");
            return StringRef(*word++);
        };
        if (option == "--") {
            command.compilation.flags.assign(word, words.end());
            break;
        }
        if (option == "--help") {
            llvm::outs() << usage;
            std::exit(0);
        } else if (option == "--language") {
            is_cxx = is_second(option, value(), "c", "c++");
        } else if (option == "--backend") {
            bool is_clang = is_second(option, value(), "gcc", "clang");
            command.compilation.backend = is_clang ? resil::Backend::Clang : resil::Backend::Gcc;
        } else if (option == "--scratch") {
            command.compilation.saves_scratch = is_second(option, value(), "skip", "save");
        } else if (option == "--explain") {
            command.compilation.explains = true;
        } else if (option == "-o") {
            command.output = value();
        } else if (command.input.empty() && (option == "-" || !option.starts_with("-"))) {
            command.input = option;
        } else {
            fail(bad_usage, "unexpected argument '" + option + "'");
        }
    }
    if (command.input.empty() || command.output.empty())
        fail(bad_usage, "an input and an output are needed");
    if (is_cxx.value_or(command.input.ends_with(".ii")))
        command.compilation.language = resil::Language::Cxx;
    return command;
}

} // namespace

int main(int argc, char **argv) {
    llvm::setBugReportMsg(
        "resil: the instrumenter has crashed; please report this with its input\n");
    llvm::InitLLVM stack_traces(argc, argv);
    Command command = parse_command({argv + 1, argv + argc});

    auto input = llvm::MemoryBuffer::getFileOrSTDIN(command.input);
    if (!input)
        fail(1, "cannot read " + command.input + ": " + input.getError().message());
    // Clang's parser recurses, and its limit on nested brackets must come before the end of the
    // stack.
    constexpr unsigned stack_bytes = 256U << 20;
    std::optional<std::string> text;
    llvm::thread(std::optional(stack_bytes), [&] {
        text = resil::instrument((*input)->getBuffer(), command.input, command.compilation);
    }).join();
    if (!text)
        return 1;
    llvm::Error error = llvm::writeToOutput(command.output, [&](llvm::raw_ostream &output) {
        output << *text;
        return llvm::Error::success();
    });
    if (error)
        fail(1, "cannot write " + llvm::toString(std::move(error)));
    return 0;
}
