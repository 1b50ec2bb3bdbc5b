// What generated code needs before the user's text begins.
#include "emit/emitter.h"

#include "abi_text.h"

#include "llvm/ADT/STLExtras.h"

namespace resil {
namespace {

// Fills in the places that have only their addresses. Most calls have a frame, and this compiles
// much faster than a store for each member of a place. The addresses are not arguments, since gcc's
// points-to analysis takes time by the square of their number.
constexpr const char *frame_helper = R"(
static __attribute__((__cold__, __noinline__, __nothrow__, __unused__)) void
resil_measure(int site, struct resil_place *places) {
    const struct resil_site *entry = &resil_this_unit.sites[site];
    int i;
    for (i = 0; i < entry->variable_count; i++) {
        int type = resil_this_unit.variables[entry->first_variable + i].type;
        places[i].size = type < 0 ? 0 : resil_this_unit.types[type].size;
        places[i].pointer_typeid = 0;
    }
}
static __attribute__((__cold__, __noinline__, __nothrow__, __unused__)) void
resil_enter(struct resil_frame *frame, int site, struct resil_place *places) {
    resil_measure(site, places);
    resil_frame_open(frame, &resil_this_unit, site, places);
}
)";

// Templates learn their types from typeid. Being static, each unit's copy asks its own table.
constexpr const char *template_helpers = R"(
template <class T> static const char *resil_typeid(T *);
template <class T> static inline unsigned long resil_size_of(T *, char (*)[sizeof(T)]) {
    return sizeof(T);
}
static inline unsigned long resil_size_of(...) { return 0; }
template <class T> static inline struct resil_place resil_place_of(T &object) {
    T *address = __builtin_addressof(object);
    struct resil_place place = {(const volatile void *)address, resil_size_of(address, 0),
                                resil_typeid(address)};
    return place;
}
template <class T> static inline T *resil_typed_as(T *block, int type, enum resil_shape shape) {
    resil_set_type(block, &resil_this_unit, type, shape);
    return block;
}
template <class T> static inline T *resil_typed_by_name(T *block, enum resil_shape shape) {
    const int relaxed = 0, unknown = -2;
    static int cache = unknown;
    int type = __atomic_load_n(&cache, relaxed);
    if (type == unknown) {
        type = resil_find_type(&resil_this_unit, resil_typeid(block));
        resil_set_own(&cache, type);
    }
    return type < 0 ? block : resil_typed_as(block, type, shape);
}
)";

constexpr const char *range_helpers = R"(
template <class T, unsigned long N> static T *resil_begin_of(T (&range)[N], int) { return range; }
template <class T, unsigned long N> static T *resil_end_of(T (&range)[N], int) { return range + N; }
template <class R> static auto resil_begin_of(R &range, int) -> decltype(range.begin()) {
    return range.begin();
}
template <class R> static auto resil_end_of(R &range, int) -> decltype(range.end()) {
    return range.end();
}
template <class R> static auto resil_begin_of(R &range, long) -> decltype(begin(range)) {
    return begin(range);
}
template <class R> static auto resil_end_of(R &range, long) -> decltype(end(range)) {
    return end(range);
}
)";

constexpr const char *offload_functions = R"(
int resil_offload_open_v1(void);
void resil_offload_opened_v1(void);
void resil_offload_close_v1(const int *opened);
)";

} // namespace

std::string emit_prelude(const Emitter &emitter) {
    const Plan &plan = emitter.plan;
    bool is_cxx = emitter.compilation.is_cxx();
    std::string text = "#pragma GCC visibility push(default)\n";
    text += is_cxx ? std::string("extern \"C\" {") + abi_text + "}" + cxx_abi_text : abi_text;
    if (!plan.data_regions.empty())
        text +=
            is_cxx ? std::string("extern \"C\" {") + offload_functions + "}\n" : offload_functions;
    text += "#pragma GCC visibility pop\n\nstatic struct resil_unit resil_this_unit;\n";
    // An OpenMP construct with `default(none)` may call a function, but not name a variable.
    text +=
        "static __inline__ struct resil_unit *resil_own_unit(void) { return &resil_this_unit; }\n";
    for (size_t index = 0; index < plan.guards.size(); index++)
        text += "static void " + Emitter::name("thunk", static_cast<int>(index)) + "(void *);\n";
    for (const Redirection &redirection : plan.redirections)
        text += redirection.prototype.empty() ? "#pragma redefine_extname " + redirection.symbol +
                                                    " " + redirection.replacement + "\n"
                                              : redirection.prototype + " __asm__(" +
                                                    quoted(redirection.replacement) + ");\n";
    if (!plan.frames.empty())
        text += frame_helper;
    if (is_cxx)
        text += template_helpers;
    if (llvm::any_of(plan.loops, [](const Loop &loop) { return loop.form == Loop::Form::Range; }))
        text += range_helpers;
    return text;
}

} // namespace resil
