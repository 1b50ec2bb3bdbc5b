// What the passes find and the emitter writes. Plain data: nothing here refers to Clang's AST.
#ifndef RESIL_PASSES_PLAN_H
#define RESIL_PASSES_PLAN_H

#include "resil_abi.h"
#include "span.h"

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace resil {

// In place of a type's index: the type is not described, or depends on a template's arguments.
constexpr int no_type = -1;

struct Field {
    std::string name;
    std::uint64_t offset;
    int type;
};

struct TypeDescriptor {
    std::string name;
    std::uint64_t identity = 0;
    std::uint64_t layout = 0;
    std::uint64_t size = 0;
    std::uint64_t alignment = 1;
    resil_kind kind = RESIL_NUMBER;
    bool shared = false;
    int target = no_type;
    std::vector<Field> fields;
    std::string shape{};
};

// An expression whose value the back end must agree on.
struct LayoutCheck {
    std::string expression;
    std::uint64_t value;
};

struct Variable {
    std::string name;
    int type = no_type;
    resil_storage storage = RESIL_IN_PLACE;
    std::string object;            // an lvalue that names it; of proven scratch, its address
    std::string size;              // an expression; empty for the size of `object`
    std::string typed_as;          // in a template: an lvalue whose type is looked up at run time
    bool copy_as_bytes = false;    // not every bit pattern is a value, and it may be uninitialized
    bool has_size_of_type = false; // the descriptor tells its size
    int alias = -1;                // holds its place where it is shadowed
};

struct Site {
    resil_site_kind kind = RESIL_CALL;
    unsigned offset = 0;
    std::string function;
    std::string name;
    std::string detail;
    int flags = 0;
    std::vector<Variable> variables;
    std::vector<std::pair<std::string, std::string>> constants; // in scope: names and types
};

// A loop that may deserve a directive.
struct Candidate {
    unsigned offset = 0;
    std::string function;
    int mpi_calls = 0;      // or calls that may lead to one
    bool calls_mpi = false; // as far as the unit shows
    bool is_short = false;  // it counts to a small constant
};

// A loop that `resil suggest` counts and times.
struct Probe {
    Span statement;
    Span body;
    std::string function;
};

// Takes the place of a variable before the scope that shadows it.
struct Alias {
    Span scope;
    Variable variable;
};

// A statement that jumps out of loops or regions.
struct Exit {
    enum class Form : std::uint8_t {
        Deferred,  // the statement runs once the final state is taken
        Staged,    // the returned value is stored first
        Discarded, // the returned expression is void, and runs first
    };

    Form form = Form::Deferred;
    Span statement;
    Span value;
    int number = 0;
    std::vector<int> sites; // of the loops that it leaves, innermost first
};

struct Loop {
    enum class Form : std::uint8_t { For, Do, Range, Region };

    Form form = Form::For;
    int site = 0;
    int enclosing_site = -1; // in the same function
    int parallel_site = -1;  // of the `omp parallel` whose threads all run it
    Span statement;          // from the directive on
    unsigned keyword = 0;
    Span init;
    Span condition;
    Span increment;
    Span body;
    Span range;
    Span range_variable;
    std::string range_begin; // expressions
    std::string range_end;
    std::string on_survivor;
    std::string on_replacement;
    std::string result_type; // if it declares the variable for staged values
};

// An `omp parallel` with loops in it.
struct Parallel {
    int site = 0;            // of the frame around it
    int enclosing_site = -1; // of the loop or region around it
    Span construct;          // from the pragma on
    Span body;
    std::vector<std::string> unset_pointers; // private, and so without a value
};

// An `omp target data` whose body is moved out of the construct, so that a restart can leave it.
struct DataRegion {
    Span construct; // from the pragma on
    Span pragma;
    std::vector<std::string> device_pointers; // of `use_device_ptr`
};

// Registers a function's variables around a call or a parallel region.
struct Frame {
    enum class Form : std::uint8_t {
        Statement,   // in braces
        Declaration, // in the enclosing block
        Discarded,   // an expression whose value is not used
        Condition,
        Value,
    };

    Form form = Form::Statement;
    int site = 0;
    Span span;
    Span call; // of a Value: the part of `span` that runs inside the frame
    bool returns = false;
};

// A call in a C loop that a failure may unwind. Its types can be named at the end of the unit.
struct Guard {
    int loop_site = 0;
    Span call;
    Span callee;
    std::vector<Span> arguments;
    bool evaluates_backwards = false;
    std::string function;     // empty for a call through a pointer
    std::string pointer_type; // of the callee, for such a call
    std::vector<std::string> argument_types;
    std::string result_type; // empty for void
    bool result_is_pointer = false;
};

struct Allocation {
    Span span;
    int type = no_type;
    resil_shape shape = RESIL_ELEMENTS;
    bool returns_void_pointer = false;
};

// Sends a function of the C library to the program's heap.
struct Redirection {
    std::string symbol;
    std::string replacement;
    std::string prototype; // if gcc may call the function of its own accord
};

struct Global {
    Variable variable;
    bool is_member = false; // so perhaps private
};

struct FunctionStatic {
    Span after; // the semicolon or the comma that ends its declarator
    Variable variable;
    int site = -1;       // in C++
    std::string scope{}; // in C: the function, with a prime for each earlier static of that name
};

// A call or a pragma that makes state which Resil cannot save.
struct ExecutedObstacle {
    Span span;
    int site = 0;
    bool is_pragma = false;
};

struct Serializer {
    Span directive;
    std::string declarations;
    int type = no_type;
};

struct Replacement {
    Span span;
    std::string text;
};

struct Plan {
    std::vector<TypeDescriptor> types;
    std::vector<LayoutCheck> layout_checks;
    std::vector<Site> sites;
    std::vector<Alias> aliases;
    std::vector<Loop> loops;
    std::vector<Parallel> parallels;
    std::vector<DataRegion> data_regions;
    std::vector<Exit> exits;
    std::vector<Frame> frames;
    std::vector<Guard> guards;
    std::vector<Allocation> allocations;
    std::vector<Redirection> redirections;
    std::vector<Replacement> redirected_calls;
    std::vector<Global> globals;
    std::vector<FunctionStatic> statics;
    std::vector<ExecutedObstacle> obstacles;
    std::vector<Serializer> serializers;
    std::vector<Span> catch_alls;
    std::vector<Candidate> candidates; // the likeliest first
    std::vector<Probe> probes;
    std::set<unsigned> register_keywords;
    std::map<unsigned, std::string> zero_initializers; // by where their declarators end
    std::uint64_t layout = 0;                          // of all the unit's own types
    bool defines_type_info = false;
    // A template has a static variable, and a library's functions may be alone in instantiating it.
    bool needs_every_instance = false;

    int add_site(Site site) {
        sites.push_back(std::move(site));
        return static_cast<int>(sites.size()) - 1;
    }
};

} // namespace resil

#endif
