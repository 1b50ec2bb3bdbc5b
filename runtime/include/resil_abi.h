// Where generated code meets the runtime. The instrumenter pastes these declarations, without the
// comments and directives, into text that is already preprocessed: they may use no macro and no
// header, and must be valid GNU C89 and C++. Programs use resil.h instead.
#ifndef RESIL_ABI_H
#define RESIL_ABI_H
#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif
// PRELUDE BEGINS

enum resil_kind {
    RESIL_NUMBER,   // never relocated
    RESIL_POINTER,  // `target` is what it points to
    RESIL_KEY,      // a pointer that orders or hashes a container
    RESIL_ARRAY,    // of `target`; size 0 if it runs to the end of its block
    RESIL_RECORD,   // its fields list all that is not a number
    RESIL_UNTYPED,  // a union or raw bytes: pointers are guessed, and the guess is reported
    RESIL_OPAQUE,   // a closure or a library's storage: pointers are guessed
    RESIL_RESOURCE, // a lock or the like, which keeps the bytes that the process gave it
    RESIL_DEVICE    // a handle to device memory
};

struct resil_type {
    const char *name;
    unsigned long identity; // hash of the name; in C++, of the mangled name
    unsigned long layout;   // differs between builds in which the bytes mean something else
    unsigned long size;
    int alignment;
    enum resil_kind kind;
    int shared; // the one-definition rule makes it the same type in every unit
    int target;
    int first_field;
    int field_count;
    const char *shape; // for the tools that show values; docs/internals/format.md has its grammar
};

struct resil_field {
    const char *name;
    unsigned long offset;
    int type;
};

enum resil_storage {
    RESIL_IN_PLACE, // the variable itself
    RESIL_COPIED,   // a copy, so that the variable can stay in a register
    RESIL_REFERENT, // what a reference or `this` is bound to
    RESIL_SKIPPED,
    RESIL_KEPT,
    RESIL_PROVEN_SCRATCH // skipped with no clause; after all other variables of its loop
};

// What is known of a variable when compiling; a negative type is found through its place.
struct resil_variable {
    const char *name;
    int type;
    enum resil_storage storage;
};

// Where a variable is at run time.
struct resil_place {
    const volatile void *address;
    unsigned long size;
    const char *pointer_typeid; // in a template: typeid(T *).name()
};

enum resil_site_kind {
    RESIL_LOOP,
    RESIL_REGION,
    RESIL_CALL,     // may lead to a loop
    RESIL_STATIC,   // a C++ function static
    RESIL_OBSTACLE, // state that Resil cannot save
    RESIL_ADDRESS   // the address of a variable is kept in an integer
};

enum resil_site_flag {
    RESIL_TEMPORARIES = 1,  // the frame holds values that have no name
    RESIL_HIDDEN_STACK = 2, // the frame holds objects that are not among its variables
    RESIL_REFUSED = 4,      // no loop can be checkpointed below this site
    RESIL_GUARDED = 8,      // a static with an initialization guard
    RESIL_ALWAYS = 16,      // a variable with no row: an obstacle unless all memory is saved
    RESIL_CALLBACKS = 32,   // a loop with `on_survivor` or `on_replacement`
    RESIL_PARALLEL = 64     // a loop in an `omp parallel`, or the frame around that region
};

struct resil_site {
    enum resil_site_kind kind;
    const char *file;
    int line;
    int ordinal; // tells apart the sites of one line
    const char *function;
    const char *name;   // of the loop, the callee or the obstacle; null if unknown
    const char *detail; // a loop's interval, or what the flags stand for
    int flags;
    int first_variable;
    int variable_count;
};

struct resil_unit {
    const struct resil_type *types;
    int type_count;
    const struct resil_field *fields;
    const struct resil_variable *variables;
    const struct resil_site *sites;
    int site_count;
    const char *name;
    unsigned long layout; // of all its own types
    void *runtime;
};

struct resil_global {
    struct resil_unit *unit;
    int variable;
    const volatile void *address;
    unsigned long size;
    const char *scope; // of a function static
};

// The number in the name is the version of this header: a stale object fails to link.
void resil_add_unit_v1(struct resil_unit *unit);
// Takes the rows that belong to `unit`; a module's function statics share one section.
void resil_add_globals(struct resil_unit *unit, const struct resil_global *begin,
                       const struct resil_global *end);
void resil_add_static(struct resil_unit *unit, int site, const struct resil_place *place);
// Sets a variable of the generated code, which is no part of the program's state.
void resil_set_own(int *variable, int value) __attribute__((__nothrow__));
void resil_add_serializer(struct resil_unit *unit, int type,
                          unsigned long (*save)(const void *, void *, unsigned long),
                          void (*load)(void *, const void *, unsigned long));
void resil_pass_obstacle(struct resil_unit *unit, int site);

enum resil_frame_state { RESIL_FRAME_CLOSED, RESIL_FRAME_OPEN, RESIL_FRAME_RESTORED };

// A function's variables while it makes a call that may lead to a loop.
struct resil_frame {
    enum resil_frame_state state;
    int site;
    struct resil_unit *unit;
    const struct resil_place *places;
    struct resil_frame *caller;
    unsigned long activation;
};

extern int resil_frames_wanted;
void resil_frame_open(struct resil_frame *frame, struct resil_unit *unit, int site,
                      const struct resil_place *places);
void resil_frame_pop(struct resil_frame *frame);

static __inline__ int resil_frame_wanted(struct resil_frame *frame) {
    frame->state = RESIL_FRAME_CLOSED;
    return (int)__builtin_expect(resil_frames_wanted, 0);
}

static __inline__ void resil_frame_close(struct resil_frame *frame) {
    if (__builtin_expect(frame->state != RESIL_FRAME_CLOSED, 0))
        resil_frame_pop(frame);
}

// How a loop is left. Higher numbers stand for its `goto` and `return` statements.
enum resil_exit {
    RESIL_EXIT_OUTWARD = -1, // to unwind further
    RESIL_EXIT_NONE,
    RESIL_EXIT_CONDITION, // before the body
    RESIL_EXIT_BODY       // from it, or after it
};

enum resil_recovered { RESIL_NOT_RECOVERED, RESIL_AS_SURVIVOR, RESIL_AS_REPLACEMENT };

// One entry of a loop or a region.
struct resil_loop {
    long countdown; // heads until the runtime wants a word
    int exit;
    enum resil_recovered recovered;
    int active;
    int site;
    int route;
    struct resil_unit *unit;
    struct resil_frame *caller;
    struct resil_loop *enclosing;
};

void resil_loop_open(struct resil_loop *loop, struct resil_unit *unit, int site);
// Checkpoints or recovers, as needed. Returns nonzero if it has changed what the places hold.
int resil_loop_head(struct resil_loop *loop, const struct resil_place *places);
// Runs the callbacks after a recovery. Returns nonzero if another failure has met them.
int resil_loop_resume(struct resil_loop *loop, void (*on_survivor)(void),
                      void (*on_replacement)(void));
// Both are followed by a jump to the head, which takes the final state or recovers.
void resil_loop_leave(struct resil_loop *loop, int exit);
void resil_loop_interrupted(struct resil_loop *loop);
void resil_loop_close(struct resil_loop *loop);

// Where a countdown ends: at 0, unless a timer has raised it.
extern volatile long resil_countdown_floor;

static __inline__ int resil_loop_due(struct resil_loop *loop) {
    return (int)__builtin_expect(--loop->countdown <= resil_countdown_floor, 0);
}

// A loop in an `omp parallel` is run by every thread, with a `resil_loop` of its own. Before they
// fill their places they wait here for each other, and so for the last changes to shared variables.
void resil_loop_gather(struct resil_loop *loop);
// Whether a head that is due has work for the team. All its threads get the same answer.
int resil_loop_stops(struct resil_loop *loop);
// Each thread calls this at the end of the region.
void resil_parallel_finish(void);
// After the region. Returns nonzero if the threads have left it so that unwinding can go on.
int resil_parallel_close(void);

// Calls `call(argument)`. Returns nonzero if a failure has unwound it.
int resil_guard(void (*call)(void *), void *argument);
void resil_unwind(void) __attribute__((__noreturn__));

// For `resil suggest`: before a loop that has no directive, and at the start of each iteration.
extern int resil_probes_wanted;
void resil_probe(const char *file, int line, const char *function, int begins_iteration)
    __attribute__((__cold__, __leaf__, __nothrow__));

static __inline__ int resil_probe_wanted(void) {
    return (int)__builtin_expect(resil_probes_wanted, 0);
}

// The program's heap.
void *resil_malloc(unsigned long size) __attribute__((__malloc__, __nothrow__));
void *resil_calloc(unsigned long count, unsigned long size)
    __attribute__((__malloc__, __nothrow__));
void *resil_realloc(void *block, unsigned long size) __attribute__((__nothrow__));
void *resil_reallocarray(void *block, unsigned long count, unsigned long size)
    __attribute__((__nothrow__));
void *resil_aligned_alloc(unsigned long alignment, unsigned long size)
    __attribute__((__malloc__, __nothrow__));
void *resil_valloc(unsigned long size) __attribute__((__malloc__, __nothrow__));
int resil_posix_memalign(void **block, unsigned long alignment, unsigned long size)
    __attribute__((__nothrow__));
void resil_free(void *block) __attribute__((__nothrow__));
unsigned long resil_malloc_usable_size(void *block) __attribute__((__nothrow__));
char *resil_strdup(const char *text) __attribute__((__malloc__, __nothrow__));
char *resil_strndup(const char *text, unsigned long limit) __attribute__((__malloc__, __nothrow__));
char *resil_realpath(const char *path, char *resolved);
long resil_getline(char **line, unsigned long *capacity, void *stream);
long resil_getdelim(char **line, unsigned long *capacity, int delimiter, void *stream);
int resil_asprintf(char **text, const char *format, ...);
int resil_vasprintf(char **text, const char *format, __builtin_va_list arguments);

enum resil_shape {
    RESIL_ELEMENTS,  // the block is an array of the type
    RESIL_NEW_ARRAY, // the same, perhaps after the count that `new[]` puts first
    RESIL_HEADER     // the block begins with one object of the type
};

void resil_set_type(const volatile void *block, struct resil_unit *unit, int type,
                    enum resil_shape shape) __attribute__((__nothrow__));
int resil_find_type(struct resil_unit *unit, const char *pointer_typeid)
    __attribute__((__nothrow__));

static __inline__ void *resil_typed(void *block, struct resil_unit *unit, int type,
                                    enum resil_shape shape) {
    resil_set_type(block, unit, type, shape);
    return block;
}

#ifdef __cplusplus
// PRELUDE ENDS
}

// C++ PRELUDE BEGINS
namespace resil {
// What a failure throws.
struct __attribute__((__visibility__("default"))) restart {
    ~restart();
};
} // namespace resil
// C++ PRELUDE ENDS
#endif
#pragma GCC visibility pop
#endif
