// Gives each loop a head at which it is saved and restarted. Every jump leads outward or back to
// that head, so none passes a declaration.
#include "emit/emitter.h"

#include "llvm/ADT/STLExtras.h"

namespace resil {
namespace {

std::string loop_of(int site) {
    return Emitter::name("loop", site);
}
std::string goto_head(int site) {
    return "goto " + Emitter::name("head", site) + ";";
}

std::string leave(int site, const std::string &exit) {
    return "resil_loop_leave(&" + loop_of(site) + ", " + exit + ");";
}

std::string interrupted(int site) {
    return "resil_loop_interrupted(&" + loop_of(site) + ");";
}

void write_head(const Emitter &emitter, Edit &edit, const Loop &loop) {
    std::string state = loop_of(loop.site);
    std::string team_stops = loop.parallel_site >= 0 ? " && resil_loop_stops(&" + state + ")" : "";
    edit.open("if (resil_loop_due(&" + state + ")" + team_stops + ") {");
    emitter.declare_copies(edit, loop.site);
    if (loop.parallel_site >= 0)
        edit.line("resil_loop_gather(&" + state + ");");
    emitter.fill_places(edit, loop.site);
    std::string head =
        "resil_loop_head(&" + state + ", " + Emitter::name("places", loop.site) + ")";
    if (emitter.has_copies(loop.site))
        emitter.copy_back_if(edit, loop.site, head);
    else
        edit.line(head + ";");
    edit.line("if (" + state + ".exit)").line("    goto " + Emitter::name("done", loop.site) + ";");
    auto or_null = [](const std::string &callback) { return callback.empty() ? "0" : callback; };
    edit.line("if (" + state + ".recovered && resil_loop_resume(&" + state + ", " +
              or_null(loop.on_survivor) + ", " + or_null(loop.on_replacement) + "))");
    edit.line("    " + goto_head(loop.site)).close();
}

void write_for(const Emitter &emitter, Edit &edit, const Loop &loop) {
    bool is_range = loop.form == Loop::Form::Range;
    std::string begin = Emitter::name("begin", loop.site);
    edit.line_at(loop.keyword, is_range ? "for (;; ++" + begin : "for (;; ");
    edit.source(loop.increment).text(") {").indent();
    write_head(emitter, edit, loop);
    if (is_range) {
        edit.line_at(loop.keyword,
                     "if (" + begin + " != " + Emitter::name("end", loop.site) + ") { ");
        edit.source(loop.range_variable).text("= *" + begin + ";");
    } else {
        edit.line_at(loop.keyword, loop.condition.empty() ? "if (1" : "if (");
        edit.source(loop.condition).text(") {");
    }
    edit.source(loop.body).open("} else {").line(leave(loop.site, "RESIL_EXIT_CONDITION"));
    edit.line(goto_head(loop.site)).close().close();
}

void write_iterations(const Emitter &emitter, Edit &edit, const Loop &loop) {
    if (loop.form == Loop::Form::Region) {
        write_head(emitter, edit, loop);
        edit.source(loop.body);
    } else if (loop.form == Loop::Form::Do) {
        edit.open("do {");
        write_head(emitter, edit, loop);
        edit.source(loop.body).outdent().line_at(loop.condition.begin, "} while (");
        edit.source(loop.condition).text(");");
    } else {
        write_for(emitter, edit, loop);
    }
    edit.line(leave(loop.site, "RESIL_EXIT_BODY"));
}

void write_declarations(Edit &edit, const Loop &loop) {
    if (!loop.init.empty())
        edit.line_at(loop.init.begin).source(loop.init);
    if (loop.form == Loop::Form::Range) {
        edit.line_at(loop.keyword, "auto &&" + Emitter::name("range", loop.site) + " =");
        edit.source(loop.range).text(";");
        edit.line("auto " + Emitter::name("begin", loop.site) + " = " + loop.range_begin + ";");
        edit.line("auto " + Emitter::name("end", loop.site) + " = " + loop.range_end + ";");
    }
    if (!loop.result_type.empty())
        edit.line("__typeof__(" + loop.result_type + ") " + Emitter::name("result", loop.site) +
                  ";");
    edit.line("struct resil_loop " + loop_of(loop.site) +
              " __attribute__((__cleanup__(resil_loop_close)));");
    if (!loop.result_type.empty())
        edit.line("__builtin_memset(&" + Emitter::name("result", loop.site) + ", 0, sizeof(" +
                  Emitter::name("result", loop.site) + "));");
}

// Carries on an exit that has passed the head of the loop at `step` of its route.
void write_continuation(Edit &edit, const Exit &exit, size_t step) {
    if (step + 1 < exit.sites.size()) {
        edit.line(leave(exit.sites[step + 1], std::to_string(exit.number)));
        edit.line(goto_head(exit.sites[step + 1]));
    } else if (exit.form == Exit::Form::Staged) {
        edit.line("return " + Emitter::name("result", exit.sites.back()) + ";");
    } else if (exit.form == Exit::Form::Discarded) {
        edit.line("return;");
    } else {
        edit.line_at(exit.statement.begin).source(exit.statement);
    }
}

void write_unwinding(const Emitter &emitter, Edit &edit, int enclosing_site) {
    if (enclosing_site >= 0 && !emitter.compilation.is_cxx())
        edit.line(interrupted(enclosing_site)).line(goto_head(enclosing_site));
    else
        edit.line("resil_unwind();");
}

void write_departures(const Emitter &emitter, Edit &edit, const Loop &loop) {
    std::string exit_is = "if (" + loop_of(loop.site) + ".exit == ";
    edit.open(exit_is + "RESIL_EXIT_OUTWARD) {");
    if (loop.parallel_site >= 0)
        edit.line("goto " + Emitter::name("finish", loop.parallel_site) + ";");
    else
        write_unwinding(emitter, edit, loop.enclosing_site);
    edit.close();
    for (const Exit &exit : emitter.plan.exits) {
        auto step = llvm::find(exit.sites, loop.site);
        if (step == exit.sites.end())
            continue;
        edit.open(exit_is + std::to_string(exit.number) + ") {");
        write_continuation(edit, exit, step - exit.sites.begin());
        edit.close();
    }
}

void write_loop(const Emitter &emitter, const Loop &loop) {
    Edit &edit = emitter.rewriter.replace(loop.statement);
    edit.open("{");
    write_declarations(edit, loop);
    edit.line("resil_loop_open(&" + loop_of(loop.site) +
              (loop.parallel_site >= 0 ? ", resil_own_unit(), " : ", &resil_this_unit, ") +
              std::to_string(loop.site) + ");");
    edit.close(Emitter::name("head", loop.site) + ":").indent();
    if (emitter.compilation.is_cxx()) {
        edit.open("try {");
        write_iterations(emitter, edit, loop);
        edit.close("} catch (::resil::restart &) {").indent().line(interrupted(loop.site)).close();
    } else {
        write_iterations(emitter, edit, loop);
    }
    edit.line(goto_head(loop.site));
    edit.close(Emitter::name("done", loop.site) + ":").indent();
    write_departures(emitter, edit, loop);
    edit.close();
}

} // namespace

// Nothing may be thrown out of a region. So its threads jump to its end, and unwinding begins
// after.
void emit_parallels(const Emitter &emitter) {
    for (const Parallel &parallel : emitter.plan.parallels) {
        Edit &outer = emitter.rewriter.replace(parallel.construct).open("{");
        outer.source(parallel.construct).open("if (resil_parallel_close()) {");
        write_unwinding(emitter, outer, parallel.enclosing_site);
        outer.close().close();

        Edit &inner = emitter.rewriter.replace(parallel.body).open("{");
        for (const std::string &pointer : parallel.unset_pointers)
            inner.line(pointer + " = 0;");
        inner.source(parallel.body).close(Emitter::name("finish", parallel.site) + ":").indent();
        inner.line("resil_parallel_finish();").close();
    }
}

void emit_loops(const Emitter &emitter) {
    for (const Loop &loop : emitter.plan.loops)
        write_loop(emitter, loop);
}

void emit_exits(const Emitter &emitter) {
    for (const Exit &exit : emitter.plan.exits) {
        Edit &edit = emitter.rewriter.replace(exit.statement).text("{ ");
        if (exit.form == Exit::Form::Discarded) {
            edit.source(exit.value).text("; ");
        } else if (exit.form == Exit::Form::Staged) {
            std::string result = Emitter::name("result", exit.sites.back());
            bool is_list =
                emitter.source.text()[emitter.source.next_token(exit.value.begin)] == '{';
            edit.text(result + (is_list ? " = decltype(" + result + ")" : " = ("));
            edit.source(exit.value).text(is_list ? "; " : "); ");
        }
        edit.text(leave(exit.sites.front(), std::to_string(exit.number)) + " " +
                  goto_head(exit.sites.front()) + " }");
    }
}

} // namespace resil
