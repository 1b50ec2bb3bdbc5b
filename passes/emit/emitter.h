// Writes the instrumented text that a plan describes.
#ifndef RESIL_PASSES_EMIT_EMITTER_H
#define RESIL_PASSES_EMIT_EMITTER_H

#include "emit/rewriter.h"
#include "input/dialect.h"
#include "plan.h"

namespace resil {

std::string emit(const Source &source, const Compilation &compilation, const Plan &plan);

// What the parts of the emitter share.
struct Emitter {
    const Source &source;
    const Compilation &compilation;
    const Plan &plan;
    Rewriter &rewriter;

    // A name of generated code that belongs to one site.
    static std::string name(llvm::StringRef role, int site);

    // A string literal, as __FILE__ would be there.
    std::string file_name(Position position) const;
    std::string address_of(const std::string &object) const;
    // An expression of the type `struct resil_place`.
    std::string place_of(const Variable &variable, int site) const;
    void declare_copies(Edit &edit, int site) const;
    void fill_places(Edit &edit, int site) const;
    // The same in less code, and opens the site's frame.
    void enter_frame(Edit &edit, int site) const;
    // Does nothing if the site has no copies.
    void copy_back_if(Edit &edit, int site, const std::string &condition) const;
    bool has_copies(int site) const;
};

void emit_parallels(const Emitter &emitter);
void emit_loops(const Emitter &emitter);
void emit_exits(const Emitter &emitter);
void emit_frames(const Emitter &emitter);
// Returns the thunks, for the end of the unit.
std::string emit_guards(const Emitter &emitter);
std::string emit_prelude(const Emitter &emitter);
std::string emit_tables(const Emitter &emitter);

// The index in the unit's variables of the first global, and of the first C function static.
size_t first_global(const Plan &plan);
size_t first_function_static(const Plan &plan);
std::string global_row(const Emitter &emitter, const Variable &variable, size_t index,
                       const std::string &scope);

} // namespace resil

#endif
