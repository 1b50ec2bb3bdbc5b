// Wraps calls: in a frame on the way to a loop, and in a guard inside a C loop.
#include "emit/emitter.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <numeric>

namespace resil {
namespace {

void open_frame(const Emitter &emitter, Edit &edit, int site) {
    std::string frame = Emitter::name("frame", site);
    edit.line("struct resil_frame " + frame + " __attribute__((__cleanup__(resil_frame_close)));");
    emitter.declare_copies(edit, site);
    edit.open("if (resil_frame_wanted(&" + frame + ")) {");
    emitter.enter_frame(edit, site);
    edit.close();
}

void write_frame(const Emitter &emitter, const Frame &frame) {
    std::string state = Emitter::name("frame", frame.site);
    std::string value = Emitter::name("value", frame.site);
    Edit &edit = emitter.rewriter.replace(frame.span);
    auto run = [&](const std::string &before, Span span, const char *after) {
        open_frame(emitter, edit, frame.site);
        edit.line_at(span.begin, before).source(span).text(after);
        if (!frame.returns)
            emitter.copy_back_if(edit, frame.site, state + ".state == RESIL_FRAME_RESTORED");
    };
    switch (frame.form) {
    case Frame::Form::Statement:
        edit.text("{").indent();
        run("", frame.span, "");
        edit.close();
        return;
    case Frame::Form::Declaration:
        run("", frame.span, "");
        edit.line("resil_frame_close(&" + state + ");")
            .line(state + ".state = RESIL_FRAME_CLOSED;");
        return;
    case Frame::Form::Discarded:
        edit.text("__extension__({").indent();
        run("(void)(", frame.span, ");");
        break;
    case Frame::Form::Condition:
        edit.text("__extension__({").indent();
        run("bool " + value + " = static_cast<bool>(", frame.span, ");");
        edit.line(value + ";");
        break;
    case Frame::Form::Value:
        edit.text("__extension__({").indent();
        run((emitter.compilation.is_cxx() ? "auto " : "__auto_type ") + value + " = ", frame.call,
            ";");
        edit.line_at(frame.span.begin).source({frame.span.begin, frame.call.begin}).text(value);
        edit.source({frame.call.end, frame.span.end}).text(";");
        break;
    }
    edit.close("})");
}

std::string declaration(const std::string &type, const std::string &name) {
    return type + (llvm::StringRef(type).ends_with("*") ? "" : " ") + name + "; ";
}

std::vector<size_t> evaluation_order(const Guard &guard) {
    std::vector<size_t> order(guard.arguments.size());
    std::iota(order.begin(), order.end(), 0);
    if (guard.evaluates_backwards)
        std::reverse(order.begin(), order.end());
    return order;
}

// The same members, declared at the call and in the thunk.
std::string record_type(const Guard &guard) {
    std::string members = guard.function.empty() ? "void *callee; " : "";
    for (size_t index : evaluation_order(guard))
        members += declaration(guard.argument_types[index], "a" + std::to_string(index));
    return "struct { " + members +
           declaration(guard.result_type.empty() ? "char" : guard.result_type, "result") + "}";
}

std::string arguments_from(const Guard &guard, const std::string &record) {
    std::vector<std::string> arguments;
    arguments.reserve(guard.argument_types.size());
    for (size_t index = 0; index < guard.argument_types.size(); index++)
        arguments.push_back(record + "a" + std::to_string(index));
    return "(" + llvm::join(arguments, ", ") + ")";
}

// On one line, so that a backtrace shows the user's.
void write_guard(const Emitter &emitter, const Guard &guard, const std::string &thunk) {
    Edit &edit = emitter.rewriter.replace(guard.call).text("__extension__({ ");
    bool is_indirect = guard.function.empty();
    if (is_indirect)
        edit.text("__auto_type resil_callee = ").source(guard.callee).text("; ");
    edit.text(record_type(guard) + " resil_call = {" +
              (is_indirect ? "(void *)resil_callee, " : ""));
    for (size_t index : evaluation_order(guard))
        edit.source(guard.arguments[index]).text(", ");
    edit.text("}; if (resil_guard(" + thunk + ", &resil_call)) { resil_loop_interrupted(&" +
              Emitter::name("loop", guard.loop_site) + "); goto " +
              Emitter::name("head", guard.loop_site) + "; } ");
    if (guard.result_is_pointer)
        edit.text("(__typeof__(" + (is_indirect ? "resil_callee" : guard.function) +
                  arguments_from(guard, "resil_call.") + "))");
    edit.text(guard.result_type.empty() ? "})" : "resil_call.result; })");
}

std::string thunk_definition(const Emitter &emitter, const Guard &guard, const std::string &thunk) {
    std::string callee = guard.function.empty() ? "((" + guard.pointer_type + ")resil_call->callee)"
                                                : guard.function;
    return "static void " + thunk + "(void *resil_record) {\n    " + record_type(guard) +
           " *resil_call = resil_record;\n" +
           line_marker(emitter.source.position(guard.call.begin)) + "\n    " +
           (guard.result_type.empty() ? "" : "resil_call->result = ") +
           (guard.result_is_pointer ? "(void *)" : "") + callee +
           arguments_from(guard, "resil_call->") + ";\n" + line_marker(generated_position()) +
           "\n}\n";
}

} // namespace

void emit_frames(const Emitter &emitter) {
    for (const Frame &frame : emitter.plan.frames)
        write_frame(emitter, frame);
}

std::string emit_guards(const Emitter &emitter) {
    std::string thunks;
    for (const auto &[index, guard] : llvm::enumerate(emitter.plan.guards)) {
        std::string thunk = Emitter::name("thunk", static_cast<int>(index));
        write_guard(emitter, guard, thunk);
        thunks += thunk_definition(emitter, guard, thunk);
    }
    return thunks;
}

} // namespace resil
