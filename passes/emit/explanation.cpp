#include "emit/explanation.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/JSON.h"

namespace resil {
namespace {

constexpr size_t most_suggestions = 3;

std::string as_utf8(const std::string &text) {
    return llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text);
}

class Explainer {
public:
    Explainer(const Source &source, const Plan &plan) : source_(source), plan_(plan) {}

    llvm::json::Array remarks() {
        for (const Site &site : plan_.sites)
            explain_site(site);
        if (!plan_.loops.empty())
            explain_globals();
        for (const Candidate &loop : llvm::ArrayRef(plan_.candidates).take_front(most_suggestions))
            add("suggestion", loop.offset,
                "this loop of `" + loop.function + "` has " + std::to_string(loop.mpi_calls) +
                    (loop.mpi_calls == 1 ? " call" : " calls") +
                    " that may reach MPI; put `#pragma resil loop` before it if it is the one "
                    "that runs for long, which `resil suggest` measures");
        return std::move(remarks_);
    }

private:
    void add(const char *kind, unsigned offset, const std::string &text,
             llvm::json::Array variables = {}) {
        Position position = source_.position(offset);
        remarks_.push_back(llvm::json::Object{{"kind", kind},
                                              {"file", as_utf8(unquoted(position.file->spelling))},
                                              {"line", std::max(position.line, 1U)},
                                              {"text", as_utf8(text)},
                                              {"variables", std::move(variables)}});
    }

    // The first type of that kind that a value holds or leads to.
    const TypeDescriptor *find_kind(int type, resil_kind kind, std::set<int> &seen) const {
        if (type == no_type || !seen.insert(type).second)
            return nullptr;
        const TypeDescriptor &descriptor = plan_.types[type];
        if (descriptor.kind == kind && descriptor.size)
            return &descriptor;
        for (const Field &field : descriptor.fields)
            if (const TypeDescriptor *found = find_kind(field.type, kind, seen))
                return found;
        return find_kind(descriptor.target, kind, seen);
    }

    std::string concern_over(const Variable &variable) const {
        if (variable.storage == RESIL_SKIPPED)
            return "each iteration must write it before reading it; `resil verify` checks that";
        std::set<int> seen;
        if (const TypeDescriptor *device = find_kind(variable.type, RESIL_DEVICE, seen))
            return "`" + device->name + "` is device memory; give it a serializer, or `skip` it";
        seen.clear();
        if (const TypeDescriptor *untyped = find_kind(variable.type, RESIL_UNTYPED, seen))
            return "in `" + untyped->name + "`, what looks like a pointer is taken for one";
        return "";
    }

    std::string reason_for(const Variable &variable, std::string presence) const {
        if (variable.storage == RESIL_SKIPPED)
            return "a `skip` clause names it";
        if (variable.storage == RESIL_PROVEN_SCRATCH)
            return "each iteration provably overwrites it before reading it";
        if (variable.storage == RESIL_KEPT)
            return "a `keep` clause names it";
        resil_kind kind = variable.type == no_type ? RESIL_NUMBER : plan_.types[variable.type].kind;
        if (kind == RESIL_RESOURCE)
            return "a lock or a thread keeps what the restoring process gave it";
        if (variable.storage == RESIL_REFERENT)
            return "what it refers to is saved where that lives";
        return kind == RESIL_NUMBER ? presence : presence + ", with the heap that it points to";
    }

    llvm::json::Value describe(const Variable &variable, const std::string &presence) const {
        const TypeDescriptor *type =
            variable.type == no_type ? nullptr : &plan_.types[variable.type];
        bool is_saved = variable.storage != RESIL_SKIPPED &&
                        variable.storage != RESIL_PROVEN_SCRATCH &&
                        !(type && type->kind == RESIL_RESOURCE);
        llvm::json::Object object{{"name", as_utf8(variable.name)},
                                  {"type", type ? as_utf8(type->name) : "known at run time"},
                                  {"saved", is_saved},
                                  {"why", reason_for(variable, presence)}};
        if (std::string concern = concern_over(variable); !concern.empty())
            object["attention"] = as_utf8(concern);
        return object;
    }

    llvm::json::Array describe(const Site &site, const std::string &presence) const {
        llvm::json::Array variables;
        for (const Variable &variable : site.variables)
            if (!llvm::any_of(site.variables, [&](const Variable &clause) {
                    return &clause != &variable && clause.storage == RESIL_SKIPPED &&
                           clause.object == variable.object;
                }))
                variables.push_back(describe(variable, presence));
        for (const auto &[name, type] : site.constants)
            variables.push_back(llvm::json::Object{{"name", as_utf8(name)},
                                                   {"type", as_utf8(type)},
                                                   {"saved", false},
                                                   {"why", "set-up gives a constant its value"}});
        return variables;
    }

    bool calls_a_loop(const Site &call) const {
        return call.flags & RESIL_PARALLEL || llvm::any_of(plan_.loops, [&](const Loop &loop) {
                   return plan_.sites[loop.site].function == call.name;
               });
    }

    void explain_site(const Site &site) {
        std::string place = " in `" + site.function + "`";
        if (site.kind == RESIL_LOOP || site.kind == RESIL_REGION) {
            const char *kind = site.kind == RESIL_LOOP ? "loop" : "region";
            add(kind, site.offset, "the " + std::string(kind) + " `" + site.name + "`" + place,
                describe(site, "it is in scope at the head"));
            if (site.flags & RESIL_REFUSED)
                add("attention", site.offset, "no checkpoint can be taken inside " + site.detail);
        } else if (site.kind == RESIL_CALL && calls_a_loop(site)) {
            add("caller", site.offset, "on the way to a loop," + place,
                describe(site, "the caller may use it afterwards"));
        } else if (site.kind == RESIL_OBSTACLE && (site.flags & RESIL_ALWAYS)) {
            add("attention", site.offset,
                "`" + site.name + "` is " + site.detail +
                    ", which is saved only where addresses can be fixed; see docs/libraries.md");
        } else if (site.kind == RESIL_OBSTACLE) {
            add("attention", site.offset,
                "`" + site.name + "` is " + site.detail +
                    ", which cannot be saved; docs/state.md lists the cures");
        }
    }

    void explain_globals() {
        llvm::json::Array variables;
        for (const Global &global : plan_.globals)
            variables.push_back(describe(global.variable, "it is global"));
        for (const FunctionStatic &local : plan_.statics)
            variables.push_back(describe(local.variable, "it is static"));
        add("globals", source_.heading_end(),
            "the whole heap is saved, and so are the globals and statics of every file that the "
            "wrapper builds",
            std::move(variables));
    }

    const Source &source_;
    const Plan &plan_;
    llvm::json::Array remarks_;
};

} // namespace

std::string explain(const Source &source, const Plan &plan) {
    std::string text;
    llvm::raw_string_ostream(text)
        << llvm::json::Value(llvm::json::Object{{"remarks", Explainer(source, plan).remarks()}})
        << "\n";
    return text;
}

} // namespace resil
