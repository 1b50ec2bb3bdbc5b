#include "values/compare.h"

#include "base/numbers.h"
#include "common/fail.h"
#include "common/text.h"
#include "state/areas.h"
#include "values/access_path.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// In the two states, and then in their starts. 0 where there is no such place.
enum { SIDES = 2, PLACES = 4 };

struct spot {
    uint64_t at[PLACES];
};

// A block that has been reached.
struct task {
    char *path;
    struct spot spot;
    struct extent extent;
    int64_t first_index;   // as the pointer that reached it counts
    struct bounds *bounds; // or NULL
    bool is_ignored;
};

struct walker {
    const struct comparison *comparison;
    const struct view *views[PLACES];
    struct buffer holdings, tasks;
    struct map holding_numbers, reached;
    size_t holding;
    int depth;
    bool is_ignoring;
};

static const struct shape word = {"bytes", sizeof(uint64_t), FORM_WORDS, NULL, {0}, NULL};
static const struct shape byte = {"bytes", 1, FORM_UNSIGNED, NULL, {0}, NULL};

static void walk(struct walker *walker, const struct access_path *access, const struct shape *shape,
                 struct spot spot, uint64_t size);

static struct spot moved(struct spot spot, uint64_t offset) {
    for (int i = 0; i < PLACES; i++)
        spot.at[i] += spot.at[i] ? offset : 0;
    return spot;
}

static struct holding *holding_of(const struct walker *walker) {
    return BUFFER_AT(&walker->holdings, struct holding, walker->holding);
}

static void choose_holding(struct walker *walker, const char *path) {
    char *name = access_path_owner(path);
    bool is_new;
    size_t *number = map_insert(&walker->holding_numbers, hash_text(name) | 1, &is_new);
    if (is_new) {
        *number = BUFFER_COUNT(&walker->holdings, struct holding);
        BUFFER_PUSH(&walker->holdings, struct holding, .name = name);
    } else {
        free(name);
    }
    walker->holding = *number;
}

static bool is_ignored(const struct walker *walker, const struct access_path *access) {
    bool is = false;
    if (walker->comparison->ignored)
        BUFFER_EACH(walker->comparison->ignored, struct ignored, ignored)
            if (access_path_ends_with(access, ignored->pattern))
                is = ignored->has_matched = true;
    return is;
}

static void note_difference(struct walker *walker, const struct access_path *access, uint64_t size,
                            const char *first, const char *second) {
    struct holding *holding = holding_of(walker);
    if (walker->is_ignoring)
        return;
    holding->differences++;
    holding->changed_bytes += size;
    if (holding->example)
        return;
    char *path = access_path_write(access);
    holding->example = text_format("`%s` is %s, not %s", path, first, second);
    free(path);
}

static bool is_in_a_heap(uint64_t address) {
    return heap_contains((void *)address) || area_is_of_devices((void *)address);
}

// Where Linux puts the executable, the libraries and the stack, and Resil the heap.
static bool looks_like_address(const struct view *view, uint64_t address) {
    uint64_t value, region;
    if (!view_read(view, address - address % sizeof value, &value, sizeof value))
        return false;
    region = value >> 40;
    return is_in_a_heap(value) || region == 0x55 || region == 0x56 || region == 0xaa ||
           region == 0xff || (region >= 0x7c && region <= 0x7f);
}

static bool was_never_set(const struct walker *walker, struct spot spot, size_t size) {
    int unchanged = 0, addresses = 0;
    for (int side = 0; walker->views[SIDES] && side < SIDES; side++) {
        char now[2 * sizeof(long double)], then[sizeof now];
        unchanged += view_read(walker->views[side], spot.at[side], now, size) &&
                     view_read(walker->views[SIDES + side], spot.at[SIDES + side], then, size) &&
                     memcmp(now, then, size) == 0;
        addresses += looks_like_address(walker->views[side], spot.at[side]);
    }
    return unchanged == SIDES || addresses == SIDES;
}

static long double allowance(const struct walker *walker, const struct shape *shape,
                             const char *bytes, uint64_t count) {
    uint64_t part = shape->form == FORM_COMPLEX ? shape->size / 2 : shape->size;
    long double largest = 0;
    for (uint64_t at = 0; at < count * shape->size; at += part)
        if (isfinite(real_in(bytes + at, part)))
            largest = fmaxl(largest, fabsl(real_in(bytes + at, part)));
    return walker->comparison->tolerance * largest;
}

static bool is_within(long double allowed, const struct shape *shape, const char *left,
                      const char *right) {
    uint64_t part = shape->form == FORM_COMPLEX ? shape->size / 2 : shape->size;
    for (uint64_t at = 0; at < shape->size; at += part)
        if (!(fabsl(real_in(left + at, part) - real_in(right + at, part)) <= allowed))
            return false;
    return true;
}

// `trail` has the index of the first, if they are elements.
static void compare_run(struct walker *walker, struct access_path access, const struct shape *shape,
                        struct spot spot, const char *bytes[SIDES], uint64_t count) {
    bool tolerates = walker->comparison->tolerance > 0 &&
                     (shape->form == FORM_REAL || shape->form == FORM_COMPLEX);
    long double allowed = tolerates ? allowance(walker, shape, bytes[0], count) : 0;
    for (uint64_t at = 0; at < count * shape->size; at += shape->size, access.index++) {
        const char *left = bytes[0] + at, *right = bytes[1] + at;
        if (scalar_is_same(shape->form, shape->size, left, right) ||
            (tolerates && is_within(allowed, shape, left, right)) ||
            was_never_set(walker, moved(spot, at), shape->size))
            continue;
        char texts[SIDES][SCALAR_TEXT_SIZE] = {""};
        for (int side = 0; !holding_of(walker)->example && side < SIDES; side++)
            scalar_write(shape->form, shape->size, bytes[side] + at, texts[side]);
        note_difference(walker, &access, shape->size, texts[0], texts[1]);
    }
}

// What was skipped leaves holes.
static void walk_scalars(struct walker *walker, struct access_path access,
                         const struct shape *shape, struct spot spot, uint64_t count) {
    while (count) {
        uint64_t room[SIDES] = {0, UINT64_MAX};
        const char *bytes[SIDES] = {view_at(walker->views[0], spot.at[0], &room[0]),
                                    spot.at[1] ? view_at(walker->views[1], spot.at[1], &room[1])
                                               : NULL};
        uint64_t whole = (room[0] < room[1] ? room[0] : room[1]) / shape->size;
        uint64_t run = whole > count ? count : whole, size = run * shape->size;
        holding_of(walker)->bytes += bytes[0] ? size : 0;
        holding_of(walker)->changed_bytes += bytes[0] && !bytes[1] ? size : 0;
        if (bytes[0] && bytes[1] && memcmp(bytes[0], bytes[1], size) != 0)
            compare_run(walker, access, shape, spot, bytes, run);
        run += !run;
        spot = moved(spot, run * shape->size);
        access.index += (int64_t)run;
        count -= run;
    }
}

// The heap has the same addresses at the start.
static void reach(struct walker *walker, const struct access_path *access, struct extent extent,
                  uint64_t other_start, int64_t first_index) {
    struct spot spot = {{extent.start, other_start}};
    for (int side = 0; walker->views[SIDES] && side < SIDES; side++)
        if (view_block_at(walker->views[SIDES + side], spot.at[side]))
            spot.at[SIDES + side] = spot.at[side];
    BUFFER_PUSH(&walker->tasks, struct task, access_path_write(access), spot, extent, first_index,
                NULL, walker->is_ignoring);
}

static void note_sizes(struct walker *walker, const struct access_path *access, uint64_t first,
                       uint64_t second) {
    char texts[SIDES][48];
    snprintf(texts[0], sizeof texts[0], "%" PRIu64 " bytes long", first);
    snprintf(texts[1], sizeof texts[1], "%" PRIu64, second);
    note_difference(walker, access, 0, texts[0], texts[1]);
}

static bool is_first_reach(struct walker *walker, uint64_t address) {
    const struct extent *block = view_block_at(walker->views[0], address);
    bool is_new = true;
    if (block)
        map_insert(&walker->reached, block->start, &is_new);
    return is_new;
}

static void follow(struct walker *walker, const struct access_path *access,
                   const struct shape *pointee, struct spot spot) {
    uint64_t values[SIDES] = {0};
    const struct extent *blocks[SIDES] = {0};
    for (int side = 0; side < SIDES; side++)
        if (spot.at[side] &&
            view_read(walker->views[side], spot.at[side], &values[side], sizeof *values))
            blocks[side] = view_block_at(walker->views[side], values[side]);
    if (spot.at[1] && !blocks[0] != !blocks[1] && (!values[0] || !values[1]) &&
        !was_never_set(walker, spot, sizeof *values))
        note_difference(walker, access, sizeof *values, values[0] ? "set" : "null",
                        values[1] ? "set" : "null");
    if (!blocks[0] || !is_first_reach(walker, values[0]))
        return;
    struct extent extent = *blocks[0];
    extent.element = extent.element ? extent.element : pointee;
    bool is_alike = blocks[1] && blocks[1]->size == extent.size;
    if (blocks[1] && !is_alike)
        note_sizes(walker, access, extent.size, blocks[1]->size);
    uint64_t unit = extent.element && extent.element->size ? extent.element->size : word.size;
    reach(walker, access, extent, is_alike ? blocks[1]->start : 0,
          -(int64_t)((values[0] - extent.start) / unit));
}

static void walk_words(struct walker *walker, const struct access_path *access, struct spot spot,
                       uint64_t size) {
    uint64_t count = spot.at[0] % word.size ? 0 : size / word.size;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t value;
        struct access_path element = {access, .index = (int64_t)i};
        struct spot place = moved(spot, i * word.size);
        if (!view_read(walker->views[0], place.at[0], &value, sizeof value))
            continue;
        if (!looks_like_address(walker->views[0], place.at[0])) {
            walk_scalars(walker, element, &word, place, 1);
            continue;
        }
        holding_of(walker)->bytes += word.size;
        if (is_in_a_heap(value))
            follow(walker, &element, NULL, place);
    }
    walk_scalars(walker, (struct access_path){access, .index = (int64_t)count}, &byte,
                 moved(spot, count * word.size), size - count * word.size);
}

static void walk_elements(struct walker *walker, const struct access_path *access,
                          const struct shape *element, struct spot spot, uint64_t size,
                          int64_t first_index, const struct bounds *bounds) {
    uint64_t count = element && element->size ? size / element->size : 0;
    struct access_path place = {access, .index = first_index, .bounds = bounds};
    if (shape_is_scalar(element))
        walk_scalars(walker, place, element, spot, count);
    else if (count == 1 && !bounds)
        walk(walker, access, element, spot, element->size);
    else
        for (uint64_t i = 0; i < count; i++, place.index++)
            walk(walker, &place, element, moved(spot, i * element->size), element->size);
    uint64_t done = count ? count * element->size : 0;
    if (done < size)
        walk_words(walker, access, moved(spot, done), size - done);
}

static void walk_array(struct walker *walker, const struct access_path *access,
                       const struct shape *shape, struct spot spot, uint64_t size) {
    struct bounds bounds = bounds_read(walker->views[0], shape, spot.at[0], size);
    walk_elements(walker, access, shape->element, spot, size, 0, bounds.rank ? &bounds : NULL);
}

// The subscripts are the descriptor's only if it has the whole block.
static void follow_descriptor(struct walker *walker, const struct access_path *access,
                              const struct shape *shape, struct spot spot) {
    struct bounds own = bounds_read(walker->views[0], shape, spot.at[0], shape->size);
    struct bounds other =
        spot.at[1] ? bounds_read(walker->views[1], shape, spot.at[1], shape->size) : own;
    if (view_block_at(walker->views[0], own.start) && other.start &&
        memcmp(own.dimensions, other.dimensions, sizeof own.dimensions) != 0 &&
        !was_never_set(walker, spot, sizeof own.start)) {
        SCOPED_BUFFER(first);
        SCOPED_BUFFER(second);
        bounds_print(&own, &first);
        bounds_print(&other, &second);
        note_difference(walker, access, 0, first.data, second.data);
    }
    size_t known = BUFFER_COUNT(&walker->tasks, struct task);
    follow(walker, access, shape->element, spot);
    if (known == BUFFER_COUNT(&walker->tasks, struct task))
        return;
    struct task *task = BUFFER_AT(&walker->tasks, struct task, known);
    if (task->extent.start == own.start && shape->element &&
        task->extent.size == bounds_count(&own) * shape->element->size)
        task->bounds = memcpy(allocated(malloc(sizeof own)), &own, sizeof own);
}

static void walk_contents(struct walker *walker, const struct access_path *access,
                          const struct shape *shape, struct spot spot) {
    struct extent own, other = {0};
    if (!view_contents(walker->views[0], shape, spot.at[0], &own))
        return;
    bool has_other = spot.at[1] && view_contents(walker->views[1], shape, spot.at[1], &other);
    if (has_other && own.size != other.size)
        note_sizes(walker, access, own.size, other.size);
    // A short string lies in its object.
    if (own.size && own.size == other.size && own.start - spot.at[0] == other.start - spot.at[1] &&
        own.start - spot.at[0] < shape->size)
        walk_elements(walker, access, own.element, moved(spot, own.start - spot.at[0]), own.size, 0,
                      NULL);
    else if (own.size && is_first_reach(walker, own.start))
        reach(walker, access, own, has_other && own.size == other.size ? other.start : 0, 0);
}

static void compare_bits(struct walker *walker, const struct access_path *access,
                         const struct member *member, struct spot spot) {
    uint64_t values[PLACES] = {0};
    bool is_known[PLACES];
    for (int i = 0; i < PLACES; i++)
        is_known[i] =
            spot.at[i] && member_read_bits(walker->views[i], member, spot.at[i], &values[i]);
    if (!is_known[0] || !is_known[1] || values[0] == values[1] ||
        (is_known[2] && is_known[3] && values[0] == values[2] && values[1] == values[3]))
        return;
    char texts[SIDES][SCALAR_TEXT_SIZE];
    for (int side = 0; side < SIDES; side++)
        snprintf(texts[side], sizeof texts[side], "%" PRIu64, values[side]);
    note_difference(walker, access, 0, texts[0], texts[1]);
}

static void walk_members(struct walker *walker, const struct access_path *access,
                         const struct shape *shape, struct spot spot) {
    bool was_ignoring = walker->is_ignoring;
    BUFFER_EACH(&shape->members, const struct member, member) {
        struct access_path place = {access, member_is_hidden(member) ? "" : member->name,
                                    .is_component = shape_is_derived_type(shape)};
        walker->is_ignoring = is_ignored(walker, &place) || was_ignoring;
        if (member->bits)
            compare_bits(walker, &place, member, spot);
        else
            walk(walker, &place, member->shape, moved(spot, member->offset), member->shape->size);
    }
    walker->is_ignoring = was_ignoring;
}

static void walk(struct walker *walker, const struct access_path *access, const struct shape *shape,
                 struct spot spot, uint64_t size) {
    enum { DEEPEST = 200 };
    enum form form = shape && walker->depth < DEEPEST ? shape->form : FORM_WORDS;
    walker->depth++;
    if (form == FORM_POINTER || form == FORM_DESCRIPTOR || form == FORM_VECTOR ||
        form == FORM_STRING)
        holding_of(walker)->bytes += shape->size;
    if (form == FORM_ARRAY)
        walk_array(walker, access, shape, spot, size);
    else if (form == FORM_DESCRIPTOR)
        follow_descriptor(walker, access, shape, spot);
    else if (form == FORM_RECORD)
        walk_members(walker, access, shape, spot);
    else if (form == FORM_POINTER)
        follow(walker, access, shape->element, spot);
    else if (form == FORM_VECTOR || form == FORM_STRING)
        walk_contents(walker, access, shape, spot);
    else if (form == FORM_WORDS || form == FORM_UNION)
        walk_words(walker, access, spot, size);
    else if (form != FORM_RESOURCE)
        walk_scalars(walker, (struct access_path){access, .name = ""}, shape, spot, 1);
    walker->depth--;
}

// Breadth first, so that a long list takes no stack.
static void run_tasks(struct walker *walker) {
    for (size_t i = 0; i < BUFFER_COUNT(&walker->tasks, struct task); i++) {
        struct task task = *BUFFER_AT(&walker->tasks, struct task, i);
        choose_holding(walker, task.path);
        walker->is_ignoring = task.is_ignored;
        walk_elements(walker, &(struct access_path){.name = task.path}, task.extent.element,
                      task.spot, task.extent.size, task.first_index, task.bounds);
        free(task.bounds);
        free(task.path);
    }
    walker->tasks.size = 0;
}

static void walk_variable(struct walker *walker, const struct variable *variable) {
    struct spot spot = {{variable->address}};
    struct access_path access = {.name = variable->name};
    choose_holding(walker, variable->name);
    walker->is_ignoring = is_ignored(walker, &access);
    for (int i = 1; i < PLACES; i++) {
        const struct variable *other =
            walker->views[i] ? view_counterpart(walker->views[i], walker->views[0], variable)
                             : NULL;
        spot.at[i] = other && other->size == variable->size ? other->address : 0;
        if (i == 1 && other && !spot.at[i])
            note_sizes(walker, &access, variable->size, other->size);
    }
    // What a reference is bound to may be a whole block, which pointers reach too.
    const struct extent *block = view_block_at(walker->views[0], variable->address);
    if (!block || block->size != variable->size || is_first_reach(walker, block->start))
        walk(walker, &access, variable->shape, spot, variable->size);
}

struct buffer compare_states(const struct comparison *comparison) {
    struct walker walker = {
        comparison,
        {comparison->views[0], comparison->views[1], comparison->starts[0], comparison->starts[1]},
        .holding_numbers = MAP_OF(size_t),
        .reached = MAP_OF(bool)};
    const struct buffer *variables = &comparison->views[0]->variables;
    for (size_t i = BUFFER_COUNT(variables, struct variable); i-- > 0;)
        if (!BUFFER_AT(variables, struct variable, i)->is_skipped)
            walk_variable(&walker, BUFFER_AT(variables, struct variable, i));
    run_tasks(&walker);
    buffer_release(&walker.tasks);
    map_release(&walker.holding_numbers);
    map_release(&walker.reached);
    return walker.holdings;
}

void holdings_release(struct buffer *holdings) {
    BUFFER_EACH(holdings, const struct holding, holding) {
        free(holding->name);
        free(holding->example);
    }
    buffer_release(holdings);
}
