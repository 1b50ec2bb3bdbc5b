// The unit's tables, and the constructor that hands them to the runtime.
#include "emit/emitter.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <map>

namespace resil {
namespace {

using std::to_string;

constexpr const char *kind_names[] = {"RESIL_NUMBER", "RESIL_POINTER",  "RESIL_KEY",
                                      "RESIL_ARRAY",  "RESIL_RECORD",   "RESIL_UNTYPED",
                                      "RESIL_OPAQUE", "RESIL_RESOURCE", "RESIL_DEVICE"};
constexpr const char *storage_names[] = {"RESIL_IN_PLACE", "RESIL_COPIED", "RESIL_REFERENT",
                                         "RESIL_SKIPPED",  "RESIL_KEPT",   "RESIL_PROVEN_SCRATCH"};
constexpr const char *site_kind_names[] = {"RESIL_LOOP",   "RESIL_REGION",   "RESIL_CALL",
                                           "RESIL_STATIC", "RESIL_OBSTACLE", "RESIL_ADDRESS"};
constexpr std::pair<int, const char *> flag_names[] = {
    {RESIL_TEMPORARIES, "RESIL_TEMPORARIES"}, {RESIL_HIDDEN_STACK, "RESIL_HIDDEN_STACK"},
    {RESIL_REFUSED, "RESIL_REFUSED"},         {RESIL_GUARDED, "RESIL_GUARDED"},
    {RESIL_ALWAYS, "RESIL_ALWAYS"},           {RESIL_CALLBACKS, "RESIL_CALLBACKS"},
    {RESIL_PARALLEL, "RESIL_PARALLEL"}};

// Access is not checked in an explicit instantiation, so it can take a private member's address.
constexpr const char *member_access = R"(namespace {
template <int> struct resil_tag {};
template <int Index, class Pointer, Pointer address> struct resil_member {
    friend ::resil_global resil_row(resil_tag<Index>) {
        ::resil_global row = {&resil_this_unit, Index, address, sizeof(*address), 0};
        return row;
    }
};
)";

// Rows of one table.
class Table {
public:
    Table(const char *type, const char *name) : type_(type), name_(name) {}

    void add(llvm::ArrayRef<std::string> values) { add_row("{" + llvm::join(values, ", ") + "}"); }

    void add_row(const std::string &row) {
        rows_ += "    " + row + ",\n";
        size_++;
    }

    std::string definition(const char *storage = "static ") const {
        return size_
                   ? storage + ("const struct " + type_) + " " + name_ + "[] = {\n" + rows_ + "};\n"
                   : "";
    }

    std::string name_or_null() const { return size_ ? name_ : "0"; }
    std::string size() const { return to_string(size_); }

private:
    std::string type_;
    std::string name_;
    std::string rows_;
    size_t size_ = 0;
};

std::string quoted_or_null(const std::string &text) {
    return text.empty() ? "0" : quoted(text);
}

std::string hexadecimal(std::uint64_t number) {
    return "0x" + llvm::utohexstr(number, true) + "UL";
}

// Without its directory, which differs from one build to the next.
std::string unit_name(const Source &source) {
    llvm::StringRef spelling = source.position(source.heading_end()).file->spelling;
    return "\"" + spelling.substr(std::max<size_t>(spelling.rfind('/') + 1, 1)).str();
}

std::string flags_text(int flags) {
    std::vector<std::string> names;
    for (auto [flag, name] : flag_names)
        if (flags & flag)
            names.emplace_back(name);
    return names.empty() ? "0" : llvm::join(names, " | ");
}

void add_variable(Table &variables, const Variable &variable) {
    variables.add(
        {quoted(variable.name), to_string(variable.type), storage_names[variable.storage]});
}

void add_types(const Plan &plan, Table &types, Table &fields) {
    for (const TypeDescriptor &type : plan.types) {
        types.add({quoted(type.name), hexadecimal(type.identity), hexadecimal(type.layout),
                   to_string(type.size), to_string(type.alignment), kind_names[type.kind],
                   to_string(type.shared), to_string(type.target), fields.size(),
                   to_string(type.fields.size()), quoted_or_null(type.shape)});
        for (const Field &field : type.fields)
            fields.add({quoted(field.name), to_string(field.offset), to_string(field.type)});
    }
}

void add_sites(const Emitter &emitter, Table &sites, Table &variables) {
    std::map<std::pair<const File *, unsigned>, int> sites_on_line;
    for (const Site &site : emitter.plan.sites) {
        Position position = emitter.source.position(site.offset);
        sites.add({site_kind_names[site.kind], emitter.file_name(position),
                   to_string(position.line),
                   to_string(sites_on_line[{position.file, position.line}]++),
                   quoted(site.function), quoted_or_null(site.name), quoted_or_null(site.detail),
                   flags_text(site.flags), variables.size(), to_string(site.variables.size())});
        for (const Variable &variable : site.variables)
            add_variable(variables, variable);
    }
}

// Returns what the rows of static members need first.
std::string add_globals(const Emitter &emitter, Table &globals, Table &variables) {
    std::string accessors;
    size_t index = first_global(emitter.plan);
    for (const Global &global : emitter.plan.globals) {
        add_variable(variables, global.variable);
        if (global.is_member) {
            std::string tag = "resil_tag<" + to_string(index) + ">";
            std::string address = "&" + global.variable.object;
            accessors += "::resil_global resil_row(" + tag + ");\n";
            accessors += "template struct resil_member<" + to_string(index) + ", __typeof__(";
            accessors += llvm::join_items("", address, "), ", address, ">;\n");
            globals.add_row("resil_row(" + tag + "())");
        } else {
            globals.add_row(global_row(emitter, global.variable, index, ""));
        }
        index++;
    }
    return accessors.empty() ? "" : member_access + accessors + "}\n";
}

std::string layout_checks(const Emitter &emitter) {
    // A negative array size serves in every standard; the name is the message. gcc takes time by
    // the square of the number of such types, so many checks share one.
    constexpr size_t checks_for_a_type = 256;
    llvm::ArrayRef<LayoutCheck> checks = emitter.plan.layout_checks;
    std::string text;
    for (size_t first = 0; first < checks.size(); first += checks_for_a_type) {
        text +=
            "typedef char resil_and_the_compiler_must_agree_on_layout_" + to_string(first) + "[1";
        for (const LayoutCheck &check : checks.drop_front(first).take_front(checks_for_a_type))
            text += "\n    && " + check.expression + " == " + to_string(check.value);
        text += " ? 1 : -1];\n";
    }
    return text;
}

// The second word of a std::type_info is its name, whether or not <typeinfo> is included.
std::string typeid_helper(const Emitter &emitter) {
    std::string heading = "template <class T> static const char *resil_typeid(T *) {\n";
    if (!emitter.compilation.has_feature("rtti", true))
        return heading + "    return 0;\n}\n";
    return (emitter.plan.defines_type_info ? "" : "namespace std { class type_info {}; }\n") +
           heading + "    return ((const char *const *)&typeid(T *))[1];\n}\n";
}

} // namespace

size_t first_global(const Plan &plan) {
    size_t count = 0;
    for (const Site &site : plan.sites)
        count += site.variables.size();
    return count;
}

size_t first_function_static(const Plan &plan) {
    return first_global(plan) + plan.globals.size();
}

std::string global_row(const Emitter &emitter, const Variable &variable, size_t index,
                       const std::string &scope) {
    return "{&resil_this_unit, " + to_string(index) + ", " + emitter.address_of(variable.object) +
           ", " + (variable.size.empty() ? "sizeof(" + variable.object + ")" : variable.size) +
           ", " + quoted_or_null(scope) + "}";
}

std::string emit_tables(const Emitter &emitter) {
    const Plan &plan = emitter.plan;
    bool is_cxx = emitter.compilation.is_cxx();
    Table types("resil_type", "resil_types");
    Table fields("resil_field", "resil_fields");
    Table variables("resil_variable", "resil_variables");
    Table sites("resil_site", "resil_sites");
    Table globals("resil_global", "resil_globals");
    add_types(plan, types, fields);
    add_sites(emitter, sites, variables);
    std::string text = layout_checks(emitter) + add_globals(emitter, globals, variables);
    bool has_section = !is_cxx && !plan.statics.empty();
    if (has_section) {
        for (const FunctionStatic &entry : plan.statics)
            add_variable(variables, entry.variable);
        for (const char *bound : {"__start_", "__stop_"})
            text += llvm::join_items("", "extern struct resil_global ", bound,
                                     "resil_statics[] __attribute__((__visibility__(\"hidden\"), "
                                     "__weak__));\n");
    }
    if (is_cxx)
        text += typeid_helper(emitter);
    text += types.definition() + fields.definition() + variables.definition() + sites.definition();

    // The rows of the globals are filled in here, ahead of the unit's other initializers.
    text += "static void resil_add_this_unit(void) __attribute__((__constructor__(101)));\n"
            "static void resil_add_this_unit(void) {\n";
    std::string rows = globals.definition(is_cxx ? "" : "static ");
    for (llvm::StringRef line : llvm::split(llvm::StringRef(rows).rtrim(), '\n'))
        text += line.empty() ? "" : "    " + line.str() + "\n";
    for (const auto &[member, value] : {std::pair{"types", types.name_or_null()},
                                        {"type_count", types.size()},
                                        {"fields", fields.name_or_null()},
                                        {"variables", variables.name_or_null()},
                                        {"sites", sites.name_or_null()},
                                        {"site_count", sites.size()},
                                        {"name", unit_name(emitter.source)},
                                        {"layout", hexadecimal(plan.layout)}})
        text += llvm::join_items("", "    resil_this_unit.", member, " = ", value, ";\n");
    text += "    resil_add_unit_v1(&resil_this_unit);\n";
    if (!plan.globals.empty())
        text += "    resil_add_globals(&resil_this_unit, resil_globals, resil_globals + " +
                globals.size() + ");\n";
    if (has_section)
        text += "    resil_add_globals(&resil_this_unit, __start_resil_statics, "
                "__stop_resil_statics);\n";
    return text + "}\n";
}

} // namespace resil
