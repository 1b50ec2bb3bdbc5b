#include "input/dialect.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Regex.h"

using llvm::StringRef;

namespace resil {
namespace {

// The prefixes of the flags that change the grammar or the layout of types.
constexpr const char *parsing_flags[] = {"-std=",
                                         "-ansi",
                                         "-m32",
                                         "-m64",
                                         "-mavx",
                                         "-mlong-double-",
                                         "-mms-bitfields",
                                         "-malign-double",
                                         "-fpack-struct",
                                         "-fshort-enums",
                                         "-fshort-wchar",
                                         "-funsigned-char",
                                         "-fsigned-char",
                                         "-fms-extensions",
                                         "-fchar8_t",
                                         "-fno-char8_t",
                                         "-fgnu89-inline",
                                         "-fgnu-keywords",
                                         "-fasm",
                                         "-fno-asm",
                                         "-fno-operator-names",
                                         "-fno-access-control",
                                         "-faligned-new",
                                         "-fblocks",
                                         "-ftemplate-depth",
                                         "-fconstexpr-depth",
                                         "-fconstexpr-steps",
                                         "-fbracket-depth"};

constexpr const char *gcc_macros = R"(
#define __malloc__(...) __malloc__
#define __builtin_shuffle(vector, ...) ((void)(__VA_ARGS__), vector)
#define __builtin_va_arg_pack() 0
#define __builtin_va_arg_pack_len() 0
#define __float80 long double
#define __final final
#define __ia32_vector(...) {(__VA_OPT__(__VA_ARGS__,) 0)}
#define __ia32_number(...) (__VA_OPT__(__VA_ARGS__,) 0)
)";

// Functions in gcc's headers and built-ins in Clang.
constexpr const char *gcc_intrinsics[] = {
    "__rdtsc",    "_mm_prefetch", "_m_prefetchw", "_m_prefetch", "_mm_getcsr", "_mm_setcsr",
    "_mm_sfence", "_mm_clflush",  "_mm_lfence",   "_mm_mfence",  "_mm_pause"};

// Keywords in gcc, unless the C library has had to define them.
constexpr std::pair<const char *, const char *> gcc_float_types[] = {{"_Float32", "float"},
                                                                     {"_Float64", "double"},
                                                                     {"_Float32x", "double"},
                                                                     {"_Float64x", "long double"},
                                                                     {"_Float128", "__float128"}};

// gcc's <stdatomic.h> applies these to _Atomic objects, which Clang refuses.
constexpr const char *gcc_atomic_accesses[] = {
    "load", "store", "exchange", "compare_exchange", "store_n", "compare_exchange_n"};
constexpr const char *gcc_atomic_fetches[] = {"load_n",    "exchange_n", "fetch_add", "fetch_sub",
                                              "fetch_and", "fetch_or",   "fetch_xor", "add_fetch",
                                              "sub_fetch", "and_fetch",  "or_fetch",  "xor_fetch"};

constexpr const char *integer_pack_helper = R"(
template <template <unsigned long...> class Tuple> struct __pack_into {
    template <class, unsigned long... Index> struct apply { typedef Tuple<Index...> type; };
};
template <template <unsigned long...> class Tuple, unsigned long Count>
using __pack = typename __make_integer_seq<__pack_into<Tuple>::template apply, unsigned long,
                                           Count>::type;
)";

void overwrite(std::string &text, size_t offset, size_t length, std::string replacement) {
    replacement.resize(length, ' ');
    text.replace(offset, length, replacement);
}

// gcc's intrinsic macros expand to its own built-ins. The cast before one gives its type.
void replace_ia32_builtins(const Source &source, std::string &text) {
    StringRef original = source.text();
    constexpr StringRef prefix = "__builtin_ia32_";
    for (size_t at = original.find(prefix); at != StringRef::npos;
         at = original.find(prefix, at + 1)) {
        StringRef before = original.take_front(at).rtrim();
        bool is_cast = before.ends_with(")") && before.rsplit('(').second.starts_with("__m");
        overwrite(text, at, leading_word(original.substr(at)).size(),
                  is_cast ? "__ia32_vector" : "__ia32_number");
    }
}

// `Name<Type, __integer_pack(Count)...>`, or the same without a type, in the form that Clang has.
void replace_integer_packs(StringRef original, std::string &text) {
    static const llvm::Regex use(
        "([A-Za-z0-9_:]+) *<( *[A-Za-z0-9_: ]+,)? *__integer_pack\\(([^;]*)\\) *\\.\\.\\. *>");
    constexpr StringRef name = "__integer_pack(";
    for (size_t at = original.find(name); at != StringRef::npos; at = original.find(name, at + 1)) {
        size_t start = original.rfind('\n', at) + 1;
        llvm::SmallVector<StringRef> parts;
        if (!use.match(original.slice(start, original.find('\n', at)), &parts))
            continue;
        std::string maker = parts[2].empty() ? "__pack<" : "__make_integer_seq<";
        overwrite(text, parts[0].data() - original.data(), parts[0].size(),
                  (maker + parts[1] + "," + parts[2] + parts[3] + ">").str());
    }
}

void adapt_gcc_text(const Source &source, const Compilation &compilation, ParserInput &input) {
    auto define = [&](const std::string &name, const std::string &value) {
        input.predefines += "#define " + name + " " + value + "\n";
    };
    input.predefines += gcc_macros;
    for (const char *name : gcc_intrinsics)
        define(name, std::string(name) + "_of_gcc");
    for (auto [name, type] : gcc_float_types)
        if (!source.text().contains(std::string("typedef ") + type + " " + name + ";") &&
            !(compilation.is_cxx() && source.text().contains("typedef float _Float32;")))
            define(name, type);
    replace_ia32_builtins(source, input.text);

    if (!compilation.is_cxx()) {
        for (const char *name : gcc_atomic_accesses)
            define(std::string("__atomic_") + name + "(...)", "((void)(__VA_ARGS__), 0)");
        for (const char *name : gcc_atomic_fetches)
            define(std::string("__atomic_") + name + "(object, ...)",
                   "((void)(__VA_ARGS__), *(object))");
    } else if (source.text().contains("__integer_pack")) {
        input.predefines += integer_pack_helper;
        replace_integer_packs(source.text(), input.text);
    }
}

// <omp.h> defines a function once for each kind of device, which only OpenMP's rules allow.
void blank_library_variants(const Source &source, std::string &text) {
    std::optional<unsigned> begin;
    for (const Pragma &pragma : source.pragmas()) {
        if (pragma.starts_with("omp begin declare variant") && source.is_system(pragma.span.begin))
            begin = pragma.span.end;
        if (!begin || !pragma.starts_with("omp end declare variant"))
            continue;
        for (unsigned at = source.next_token(*begin); at < pragma.span.begin;
             at = source.next_token(at + 1))
            text[at] = ' ';
        begin.reset();
    }
}

// The standard that the back end has used, for when the flags name none.
std::string default_standard(const Source &source, bool is_cxx) {
    StringRef date = source.macro_value(is_cxx ? "__cplusplus" : "__STDC_VERSION__");
    if (date.empty())
        date = "2017";
    if (is_cxx)
        return date < "2011"   ? "gnu++98"
               : date < "2021" ? "gnu++" + date.substr(2, 2).str()
                               : "gnu++2b";
    return date < "2011" ? "gnu99" : date < "2018" ? "gnu17" : "gnu2x";
}

} // namespace

bool Compilation::has_feature(StringRef feature, bool fallback) const {
    for (StringRef flag : llvm::reverse(flags)) {
        bool negated = flag.consume_front("-fno-");
        if ((negated || flag.consume_front("-f")) && flag.split('=').first == feature)
            return !negated;
    }
    return fallback;
}

bool Compilation::offloads() const {
    return backend == Backend::Clang && has_feature("openmp", false) &&
           llvm::any_of(flags, [](StringRef flag) {
               return flag.starts_with("-fopenmp-targets=") || flag.starts_with("--offload-arch=");
           });
}

bool Compilation::notes_coverage() const {
    return has_feature("test-coverage", llvm::is_contained(flags, "--coverage"));
}

// The last map that fits is the one that compilers take.
std::string Compilation::mapped_path(StringRef path) const {
    for (StringRef flag : llvm::reverse(flags))
        if ((flag.consume_front("-ffile-prefix-map=") ||
             flag.consume_front("-fmacro-prefix-map=")) &&
            path.consume_front(flag.split('=').first))
            return (flag.split('=').second + path).str();
    return path.str();
}

ParserInput prepare_for_clang(const Source &source, const Compilation &compilation) {
    ParserInput input;
    input.text = source.text().str();
    input.arguments = {"-x",
                       compilation.is_cxx() ? "c++" : "c",
                       "-undef",
                       "-nostdinc",
                       "-Wno-everything",
                       "-fno-trigraphs",
                       "-ferror-limit=10",
                       "-fbracket-depth=2048",
                       "-std=" + default_standard(source, compilation.is_cxx())};
    // Inline assembly may name the vector registers that -march has enabled.
    if (!source.macro_value("__AVX__").empty())
        input.arguments.emplace_back(source.macro_value("__AVX512F__").empty() ? "-mavx"
                                                                               : "-mavx512f");
    for (StringRef flag : compilation.flags) {
        // A build may pass one set of flags to both languages; gcc ignores the other's standard.
        if (flag.starts_with("-std=") && flag.contains("++") != compilation.is_cxx())
            continue;
        if (flag.starts_with("-mavx256-") ||
            llvm::none_of(parsing_flags, [&](const char *name) { return flag.starts_with(name); }))
            continue;
        input.arguments.push_back(flag.str());
    }
    if (compilation.backend == Backend::Gcc)
        adapt_gcc_text(source, compilation, input);
    blank_library_variants(source, input.text);
    return input;
}

} // namespace resil
