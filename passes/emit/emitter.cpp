#include "emit/emitter.h"

#include "input/directives.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace resil {
namespace {

using std::to_string;

constexpr const char *shape_names[] = {"RESIL_ELEMENTS", "RESIL_NEW_ARRAY", "RESIL_HEADER"};

void emit_aliases(const Emitter &emitter) {
    for (const auto &[index, alias] : llvm::enumerate(emitter.plan.aliases)) {
        Edit &edit = emitter.rewriter.replace(alias.scope).text("{").indent();
        edit.line("const struct resil_place " + Emitter::name("shadowed", static_cast<int>(index)) +
                  " = " + emitter.place_of(alias.variable, 0) + ";");
        edit.source(alias.scope).close();
    }
}

void emit_probes(const Emitter &emitter) {
    for (const Probe &probe : emitter.plan.probes) {
        Position position = emitter.source.position(probe.statement.begin);
        std::string call = "{ if (resil_probe_wanted()) resil_probe(" +
                           emitter.file_name(position) + ", " + to_string(position.line) + ", " +
                           quoted(probe.function);
        emitter.rewriter.wrap(probe.statement, call + ", 0); ", " }");
        emitter.rewriter.wrap(probe.body, call + ", 1); ", " }");
    }
}

// gcov would look for the file that generated functions are said to be in.
std::string without_coverage(llvm::StringRef text) {
    std::string result;
    for (llvm::StringRef line : llvm::split(text, '\n')) {
        size_t keyword = line.starts_with("template") ? line.find("static ") : 0;
        bool is_marked = line.substr(keyword).starts_with("static ");
        result += is_marked ? (line.take_front(keyword) +
                               "__attribute__((__no_profile_instrument_function__)) " +
                               line.substr(keyword))
                                  .str()
                            : line.str();
        result += '\n';
    }
    return result;
}

// runtime/offload/regions.h says why.
void emit_data_regions(const Emitter &emitter) {
    for (const auto &[index, region] : llvm::enumerate(emitter.plan.data_regions)) {
        auto on_device = [number = index](const std::string &name) {
            return Emitter::name("device_" + name, static_cast<int>(number));
        };
        Edit &edit = emitter.rewriter.replace(region.construct).text("{").indent();
        edit.line(
            "const int " + Emitter::name("data", static_cast<int>(index)) +
            " __attribute__((__cleanup__(resil_offload_close_v1))) = resil_offload_open_v1();");
        for (const std::string &name : region.device_pointers)
            edit.line("void *" + on_device(name) + ";");
        edit.line_at(region.pragma.begin).source(region.pragma).open("{");
        for (const std::string &name : region.device_pointers)
            edit.line(on_device(name) + " = (void *)" + name + ";");
        edit.close().line("resil_offload_opened_v1();").open("{");
        for (const std::string &name : region.device_pointers)
            edit.line("__typeof__(" + name + ") " + name + " = (__typeof__(" + name + "))" +
                      on_device(name) + ";");
        edit.source({region.pragma.end, region.construct.end}).close().close();
    }
}

void emit_declaration_changes(const Emitter &emitter) {
    constexpr llvm::StringRef keyword = "register";
    for (unsigned offset : emitter.plan.register_keywords)
        emitter.rewriter.replace({offset, offset + static_cast<unsigned>(keyword.size())});
    for (const auto &[offset, zero] : emitter.plan.zero_initializers)
        emitter.rewriter.wrap({offset, offset + 1}, zero, "");
}

// A function static of C is a row in a section, so it is known before its function has run.
void emit_c_statics(const Emitter &emitter) {
    size_t index = first_function_static(emitter.plan);
    for (const FunctionStatic &entry : emitter.plan.statics) {
        Edit &edit = emitter.rewriter.replace(entry.after).source(entry.after);
        edit.line("static struct resil_global " + Emitter::name("static", static_cast<int>(index)));
        edit.line("    __attribute__((__section__(\"resil_statics\"), __aligned__(8), __used__, "
                  "__retain__)) =");
        edit.line("    " + global_row(emitter, entry.variable, index++, entry.scope) + ";");
    }
}

void emit_cxx_statics(const Emitter &emitter) {
    // The later edit of a semicolon is the inner one, whose text comes first.
    for (const FunctionStatic &entry : llvm::reverse(emitter.plan.statics)) {
        bool is_last = emitter.source.text(entry.after) == ";";
        std::string added = Emitter::name("added", entry.site);
        Edit &edit = emitter.rewriter.replace(entry.after);
        if (is_last)
            edit.source(entry.after);
        else
            edit.text(";");
        edit.line("static int " + added + ";").open("if (__builtin_expect(!" + added + ", 0)) {");
        edit.line("struct resil_place resil_static = " + emitter.place_of(entry.variable, 0) + ";");
        edit.line("resil_add_static(resil_own_unit(), " + to_string(entry.site) +
                  ", &resil_static);");
        edit.line("resil_set_own(&" + added + ", 1);").close();
        if (!is_last)
            edit.line_at(entry.after.begin, "static __typeof__(" + entry.variable.object + ")");
    }
}

void emit_allocations(const Emitter &emitter) {
    for (const Allocation &allocation : emitter.plan.allocations) {
        std::string shape = std::string(", ") + shape_names[allocation.shape] + ")";
        std::string type = ", " + to_string(allocation.type);
        if (allocation.type == no_type)
            emitter.rewriter.wrap(allocation.span, "resil_typed_by_name(", shape);
        else if (allocation.returns_void_pointer)
            emitter.rewriter.wrap(allocation.span, "resil_typed(",
                                  ", resil_own_unit()" + type + shape);
        else
            emitter.rewriter.wrap(allocation.span, "resil_typed_as(", type + shape);
    }
    for (const Replacement &call : emitter.plan.redirected_calls)
        emitter.rewriter.replace(call.span).text(call.text);
}

void emit_obstacles(const Emitter &emitter) {
    for (const ExecutedObstacle &obstacle : emitter.plan.obstacles) {
        std::string call =
            "resil_pass_obstacle(resil_own_unit(), " + to_string(obstacle.site) + ")";
        if (obstacle.is_pragma)
            emitter.rewriter.replace(obstacle.span).line(call + ";").source(obstacle.span);
        else
            emitter.rewriter.wrap(obstacle.span, "(" + call + ", ", ")");
    }
}

// Each registers itself where it stands, since its names may belong to a namespace.
void emit_serializers(const Emitter &emitter) {
    for (const Serializer &serializer : emitter.plan.serializers) {
        std::string number = to_string(serializer.directive.begin);
        std::string function = "static void resil_add_serializer_" + number + "(void)";
        Edit &edit = emitter.rewriter.replace(serializer.directive);
        for (llvm::StringRef line :
             llvm::split(llvm::StringRef(serializer.declarations).rtrim(), '\n'))
            edit.line(line);
        edit.line(function + " __attribute__((__constructor__(102)));").open(function + " {");
        edit.open("resil_add_serializer(&resil_this_unit, " + to_string(serializer.type) + ",");
        edit.line("(unsigned long (*)(const void *, void *, unsigned long))" +
                  save_function_prefix + number + ",");
        edit.line("(void (*)(void *, const void *, unsigned long))" + load_function_prefix +
                  number + ");");
        edit.outdent().close();
    }
}

} // namespace

std::string Emitter::file_name(Position position) const {
    return quoted(compilation.mapped_path(unquoted(position.file->spelling)));
}

std::string emit(const Source &source, const Compilation &compilation, const Plan &plan) {
    Rewriter rewriter(source, compilation.notes_coverage());
    Emitter emitter{source, compilation, plan, rewriter};

    // From the outermost to the innermost, for the edits that have the same span.
    for (Span span : source.scaffolding())
        rewriter.replace(span);
    emit_aliases(emitter);
    emit_parallels(emitter);
    // They would show as branches that no test takes.
    if (!compilation.notes_coverage())
        emit_probes(emitter);
    emit_data_regions(emitter);
    emit_loops(emitter);
    emit_exits(emitter);
    emit_frames(emitter);
    emit_allocations(emitter);
    emit_obstacles(emitter);
    std::string thunks = emit_guards(emitter);
    emit_declaration_changes(emitter);
    emit_serializers(emitter);
    if (compilation.is_cxx())
        emit_cxx_statics(emitter);
    else
        emit_c_statics(emitter);
    for (Span handler : plan.catch_alls)
        rewriter.wrap(handler, "catch (::resil::restart &) { throw; } ", "");
    std::string prelude = emit_prelude(emitter), epilogue = thunks + emit_tables(emitter);
    return compilation.notes_coverage()
               ? rewriter.render(without_coverage(prelude), without_coverage(epilogue))
               : rewriter.render(prelude, epilogue);
}

} // namespace resil
