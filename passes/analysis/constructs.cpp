#include "analysis/constructs.h"

using namespace clang;

namespace resil {
namespace {

// The directives that govern no statement.
constexpr const char *standalone_directives[] = {
    "omp barrier",       "omp taskwait",      "omp taskyield",    "omp flush",
    "omp cancel",        "omp cancellation",  "omp target enter", "omp target exit",
    "omp target update", "omp threadprivate", "omp declare",      "omp depobj",
    "omp error",         "omp nothing",       "acc enter",        "acc exit",
    "acc update",        "acc wait",          "acc init",         "acc shutdown",
    "acc set",           "acc routine",       "acc declare"};

std::vector<std::string> device_pointers(StringRef pragma) {
    std::vector<std::string> names;
    while (!(pragma = pragma.split("use_device_ptr").second).empty())
        for_each_word(pragma.split(')').first,
                      [&](StringRef word, unsigned) { names.push_back(word.str()); });
    return names;
}

} // namespace

bool is_obeyed(const Compilation &compilation, const Pragma &pragma) {
    if (pragma.starts_with("acc"))
        return compilation.has_feature("openacc", false);
    return pragma.starts_with("omp") && (compilation.has_feature("openmp", false) ||
                                         (compilation.has_feature("openmp-simd", false) &&
                                          llvm::is_contained(pragma.words, "simd")));
}

Constructs::Constructs(const Unit &unit, const Body &body) {
    Span extent = unit.span(body.function->getBody());
    for (const Pragma &pragma : unit.source.pragmas()) {
        // A lambda's own pragmas lie within its extent; those of the function around it do not.
        if (!extent.contains(pragma.span) || !is_obeyed(unit.compilation, pragma) ||
            llvm::any_of(standalone_directives,
                         [&](const char *name) { return pragma.starts_with(name); }))
            continue;
        unsigned next = unit.source.next_token(pragma.span.end);
        auto governed = llvm::find_if(body.nodes(), [&](const Stmt *node) {
            unsigned begin = unit.offset(node->getBeginLoc());
            return pragma.span.end < begin && begin <= next;
        });
        if (governed == body.nodes().end())
            continue;
        Span span{pragma.span.begin, unit.statement_span(*governed).end};
        bool is_data_region = pragma.starts_with("omp target data");
        if (is_data_region && unit.compilation.offloads() &&
            !llvm::is_contained(pragma.words, "use_device_addr")) {
            data_regions_.push_back(
                {span, pragma.span, device_pointers(unit.source.text(pragma.span))});
            // Otherwise the body has variables of its own, under the same names.
            if (data_regions_.back().device_pointers.empty())
                continue;
        }
        constructs_.push_back(
            {span, &pragma, *governed, is_data_region || pragma.starts_with("acc data")});
    }
}

const Construct *Constructs::find(unsigned offset, bool is_device_data) const {
    for (const Construct &construct : constructs_)
        if (construct.is_device_data == is_device_data && construct.span.contains(offset))
            return &construct;
    return nullptr;
}

const Construct *Constructs::innermost(unsigned offset) const {
    for (const Construct &construct : llvm::reverse(constructs_))
        if (construct.span.contains(offset))
            return &construct;
    return nullptr;
}

std::vector<Span> Constructs::on_devices() const {
    std::vector<Span> spans;
    for (const Construct &construct : constructs_)
        if (construct.pragma->starts_with("omp target") && !construct.is_device_data)
            spans.push_back(construct.span);
    return spans;
}

void Constructs::refuse_in_device_data(Site &site) const {
    if (const Pragma *pragma = device_data_at(site.offset)) {
        site.flags |= RESIL_REFUSED;
        site.detail = pragma->starts_with("acc")
                          ? "an OpenACC data region ('acc data')"
                          : "an OpenMP data region ('omp target data' with use_device_ptr or "
                            "use_device_addr, or without Clang's -fopenmp-targets)";
    }
}

} // namespace resil
