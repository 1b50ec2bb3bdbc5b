// Stands in for libresil in one process, so that generated code is tested without MPI.
//
// With DESCRIBE set, it prints the tables and the calls that generated code makes. With DISTURB
// set, the tenth call of `exchange` fails, and the loop is rolled back by its places alone.
#include "resil_abi.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace {

struct Saved {
    void *address;
    std::vector<char> bytes;
};

constexpr int failing_call = 10;
constexpr int checkpoint_interval = 3;
const char *const kinds[] = {"number",  "pointer", "key",      "array", "record",
                             "untyped", "opaque",  "resource", "device"};
const char *const storages[] = {"in-place", "copied", "referent", "skipped", "kept", "scratch"};
const char *const site_kinds[] = {"loop", "region", "call", "static", "obstacle"};
const char *const flags[] = {"temporaries", "hidden-stack", "refused", "guarded", "always"};
const char *const shapes[] = {"elements", "new-array", "header"};

// Units register before this file's initializers have run.
std::vector<resil_place> &globals() {
    static std::vector<resil_place> places;
    return places;
}

std::vector<Saved> checkpoint;
resil_loop *active_loop;
resil_frame *innermost_frame;
int heads;
int calls;
int pending_exit;
bool interrupted;

template <class... Values>
void describe(const char *format, Values... values) {
    if (std::getenv("DESCRIBE"))
        std::printf(format, values..., 0);
}

const char *type_name(const resil_unit *unit, int type) {
    return type < 0 ? "?" : unit->types[type].name;
}

int type_of(resil_unit *unit, const resil_variable &variable, const resil_place &place) {
    return variable.type >= 0 ? variable.type : resil_find_type(unit, place.pointer_typeid);
}

void describe_site(resil_unit *unit, int index, const resil_place *places) {
    const resil_site &site = unit->sites[index];
    describe("%s %s in %s, line %d", site_kinds[site.kind], site.name ? site.name : "?",
             site.function, site.line);
    if (site.detail)
        describe(" (%s)", site.detail);
    for (int bit = 0; bit < 5; bit++)
        if (site.flags & 1 << bit)
            describe(" %s", flags[bit]);
    describe("\n");
    for (int i = 0; i < site.variable_count; i++) {
        const resil_variable &variable = unit->variables[site.first_variable + i];
        describe("  %s: %s, %s, %lu bytes\n", variable.name,
                 type_name(unit, type_of(unit, variable, places[i])), storages[variable.storage],
                 places[i].size);
    }
}

void save(const resil_place &place) {
    char *bytes = static_cast<char *>(const_cast<void *>(place.address));
    checkpoint.push_back({bytes, {bytes, bytes + place.size}});
}

void save_site(const resil_unit *unit, int site, const resil_place *places) {
    for (int i = 0; i < unit->sites[site].variable_count; i++)
        save(places[i]);
}

} // namespace

resil::restart::~restart() = default;

extern "C" {

int resil_frames_wanted = 1;
int resil_probes_wanted;

void resil_probe(const char *, int, const char *, int) {}
volatile long resil_countdown_floor;

int exchange(int value) {
    if (++calls == failing_call && std::getenv("DISTURB"))
        throw resil::restart();
    return value;
}

void resil_add_unit_v1(resil_unit *unit) {
    for (int i = 0; i < unit->type_count; i++) {
        const resil_type &type = unit->types[i];
        describe("type %s: %s, %lu bytes", type.name, kinds[type.kind], type.size);
        if (type.target >= 0)
            describe(", of %s", type_name(unit, type.target));
        for (int j = 0; j < type.field_count; j++) {
            const resil_field &field = unit->fields[type.first_field + j];
            describe("; %s at %lu is %s", field.name, field.offset,
                     kinds[unit->types[field.type].kind]);
        }
        describe(".\n");
    }
    for (int i = 0; i < unit->site_count; i++)
        if (unit->sites[i].flags & RESIL_ALWAYS)
            describe_site(unit, i, nullptr);
}

void resil_add_globals(resil_unit *unit, const resil_global *begin, const resil_global *end) {
    for (const resil_global *row = begin; row != end; row++) {
        const resil_variable &variable = unit->variables[row->variable];
        describe("global %s: %s, %lu bytes\n", variable.name, type_name(unit, variable.type),
                 row->size);
        globals().push_back({row->address, row->size, nullptr});
    }
}

void resil_set_own(int *variable, int value) {
    *variable = value;
}

void resil_add_static(resil_unit *unit, int site, const resil_place *place) {
    describe_site(unit, site, place);
    globals().push_back(*place);
}

void resil_add_serializer(resil_unit *unit, int type,
                          unsigned long (*save)(const void *, void *, unsigned long),
                          void (*)(void *, const void *, unsigned long)) {
    describe("serializer of %s, %lu bytes\n", type_name(unit, type), save(nullptr, nullptr, 0));
}

void resil_pass_obstacle(resil_unit *unit, int site) {
    describe_site(unit, site, nullptr);
}

void resil_frame_open(resil_frame *frame, resil_unit *unit, int site, const resil_place *places) {
    describe_site(unit, site, places);
    *frame = {RESIL_FRAME_OPEN, site, unit, places, innermost_frame, 0};
    innermost_frame = frame;
}

void resil_frame_pop(resil_frame *frame) {
    if (frame != innermost_frame)
        std::abort();
    innermost_frame = frame->caller;
}

// Adds 1000 to each caller's copied `int` named `restored`, as if it came from a later entry.
void restore_callers() {
    for (resil_frame *frame = innermost_frame; frame; frame = frame->caller) {
        const resil_site &site = frame->unit->sites[frame->site];
        for (int i = 0; i < site.variable_count; i++)
            if (!std::strcmp(frame->unit->variables[site.first_variable + i].name, "restored"))
                *static_cast<int *>(const_cast<void *>(frame->places[i].address)) += 1000;
        frame->state = RESIL_FRAME_RESTORED;
    }
}

void resil_loop_open(resil_loop *loop, resil_unit *unit, int site) {
    *loop = {};
    loop->unit = unit;
    loop->site = site;
    if (!active_loop) {
        active_loop = loop;
        resil_frames_wanted = heads = 0;
    }
}

int resil_loop_head(resil_loop *loop, const resil_place *places) {
    loop->recovered = RESIL_NOT_RECOVERED;
    loop->exit = interrupted && loop != active_loop ? RESIL_EXIT_OUTWARD : pending_exit;
    pending_exit = RESIL_EXIT_NONE;
    if (loop != active_loop)
        return 0;
    if (interrupted) {
        for (const Saved &saved : checkpoint)
            if (std::memcmp(saved.address, saved.bytes.data(), saved.bytes.size()) != 0)
                std::memcpy(saved.address, saved.bytes.data(), saved.bytes.size());
        std::fputs("rolled back\n", stderr);
        interrupted = false;
        loop->recovered = RESIL_AS_SURVIVOR;
        return 1;
    }
    if (heads == 0)
        describe_site(loop->unit, loop->site, places);
    if (loop->exit)
        describe("exit %d\n", loop->exit);
    if (heads++ % checkpoint_interval == 0) {
        checkpoint.clear();
        save_site(loop->unit, loop->site, places);
        for (const resil_frame *frame = innermost_frame; frame; frame = frame->caller)
            save_site(frame->unit, frame->site, frame->places);
        for (const resil_place &place : globals())
            save(place);
    }
    return 0;
}

int resil_loop_resume(resil_loop *, void (*on_survivor)(), void (*)()) {
    if (on_survivor)
        on_survivor();
    return 0;
}

void resil_loop_leave(resil_loop *, int exit) {
    pending_exit = exit;
}
void resil_loop_interrupted(resil_loop *) {
    interrupted = true;
}

void resil_loop_close(resil_loop *loop) {
    if (loop == active_loop) {
        active_loop = nullptr;
        resil_frames_wanted = 1;
    }
}

int resil_guard(void (*call)(void *), void *argument) {
    try {
        call(argument);
    } catch (resil::restart &) {
        return 1;
    }
    return 0;
}

void resil_unwind() {
    throw resil::restart();
}

void *resil_malloc(unsigned long size) {
    return std::malloc(size);
}
void *resil_calloc(unsigned long count, unsigned long size) {
    return std::calloc(count, size);
}
void *resil_realloc(void *block, unsigned long size) {
    return std::realloc(block, size);
}
void resil_free(void *block) {
    std::free(block);
}

int resil_posix_memalign(void **block, unsigned long alignment, unsigned long size) {
    return posix_memalign(block, alignment, size);
}

void resil_set_type(const volatile void *, resil_unit *unit, int type, resil_shape shape) {
    describe("block of %s, %s\n", type_name(unit, type), shapes[shape]);
}

int resil_find_type(resil_unit *unit, const char *pointer_typeid) {
    if (!pointer_typeid)
        return -1;
    const char *name = std::strchr(pointer_typeid, 'P') + 1;
    unsigned long hash = 0xcbf29ce484222325U;
    for (name += std::strspn(name, "VK"); *name; name++)
        hash = (hash ^ static_cast<unsigned char>(*name)) * 0x100000001b3U;
    for (int i = 0; i < unit->type_count; i++)
        if (unit->types[i].identity == hash)
            return i;
    return -1;
}
}
