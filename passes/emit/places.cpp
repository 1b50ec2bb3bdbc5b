// How generated code hands a site's variables to the runtime.
#include "emit/emitter.h"

#include "llvm/ADT/STLExtras.h"

namespace resil {
namespace {

std::string copy_of(const Variable &variable, int site) {
    return "resil_" + std::to_string(site) + "_" + variable.name;
}

std::string assignment(const Variable &variable, const std::string &to, const std::string &from) {
    if (variable.copy_as_bytes)
        return "__builtin_memcpy(&" + to + ", &" + from + ", sizeof(" + to + "));";
    return to + " = " + from + ";";
}

bool is_copied(const Variable &variable) {
    return variable.storage == RESIL_COPIED;
}

} // namespace

std::string Emitter::name(llvm::StringRef role, int site) {
    return "resil_" + role.str() + "_" + std::to_string(site);
}

std::string Emitter::address_of(const std::string &object) const {
    return compilation.is_cxx() ? "__builtin_addressof(" + object + ")" : "&" + object;
}

std::string Emitter::place_of(const Variable &variable, int site) const {
    if (variable.alias >= 0)
        return name("shadowed", variable.alias);
    if (variable.storage == RESIL_PROVEN_SCRATCH)
        return "(struct resil_place){" + variable.object + ", " + variable.size + ", 0}";
    if (variable.typed_as == variable.object && variable.size.empty())
        return "resil_place_of(" + variable.object + ")";
    std::string object = is_copied(variable) ? copy_of(variable, site) : variable.object;
    return "(struct resil_place){" + address_of(object) + ", " +
           (variable.size.empty() ? "sizeof(" + object + ")" : variable.size) + ", " +
           (variable.typed_as.empty()
                ? "0"
                : "resil_place_of(" + variable.typed_as + ").pointer_typeid") +
           "}";
}

void Emitter::declare_copies(Edit &edit, int site) const {
    const std::vector<Variable> &variables = plan.sites[site].variables;
    edit.line("struct resil_place " + name("places", site) + "[" +
              std::to_string(std::max<size_t>(variables.size(), 1)) + "];");
    for (const Variable &variable : llvm::make_filter_range(variables, is_copied))
        edit.line("__typeof__(" + variable.object + ") " + copy_of(variable, site) + ";");
}

void Emitter::fill_places(Edit &edit, int site) const {
    for (const auto &[index, variable] : llvm::enumerate(plan.sites[site].variables)) {
        if (is_copied(variable))
            edit.line(assignment(variable, copy_of(variable, site), variable.object));
        if (variable.storage == RESIL_PROVEN_SCRATCH)
            edit.line("/* scratch, not saved: " + variable.name + " */");
        edit.line(name("places", site) + "[" + std::to_string(index) +
                  "] = " + place_of(variable, site) + ";");
    }
}

void Emitter::enter_frame(Edit &edit, int site) const {
    std::string places = name("places", site);
    std::vector<std::string> irregular;
    for (const auto &[index, variable] : llvm::enumerate(plan.sites[site].variables)) {
        std::string object = is_copied(variable) ? copy_of(variable, site) : variable.object;
        std::string place = places + "[" + std::to_string(index) + "]";
        if (is_copied(variable))
            edit.line(assignment(variable, object, variable.object));
        if (variable.has_size_of_type && variable.alias < 0)
            edit.line(place + ".address = " + address_of(object) + ";");
        else
            irregular.push_back(place + " = " + place_of(variable, site) + ";");
    }
    std::string frame = "&" + name("frame", site);
    std::string arguments = std::to_string(site) + ", " + places + ");";
    if (irregular.empty()) {
        edit.line("resil_enter(" + frame + ", " + arguments);
        return;
    }
    edit.line("resil_measure(" + arguments);
    for (const std::string &line : irregular)
        edit.line(line);
    edit.line("resil_frame_open(" + frame + ", &resil_this_unit, " + arguments);
}

bool Emitter::has_copies(int site) const {
    return llvm::any_of(plan.sites[site].variables, is_copied);
}

void Emitter::copy_back_if(Edit &edit, int site, const std::string &condition) const {
    if (!has_copies(site))
        return;
    edit.open("if (" + condition + ") {");
    for (const Variable &variable : llvm::make_filter_range(plan.sites[site].variables, is_copied))
        edit.line(assignment(variable, variable.object, copy_of(variable, site)));
    edit.close();
}

} // namespace resil
