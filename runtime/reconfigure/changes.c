#include "reconfigure/changes.h"

#include "mpi/payload.h"
#include "mpi/requests.h"
#include "mpi/windows.h"
#include "reconfigure/block_names.h"
#include "state/devices/devices.h"
#include "state/heap.h"
#include "state/ranges.h"
#include "state/symbols.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { LISTED_OF_AN_OBJECT = 8 };

#define CURE_OF_REBUILD "add --reconfigure to go on with the new value"
#define CURE_OF_LAYOUT " (if a text that it reads has changed its length, pad it to the old one)"

struct stored {
    const struct initial_entry *entry;
    struct reader bytes;
    struct portion_digest fresh, saved; // in the new set-up, and in the checkpoint
    bool is_seen, differs;
};

struct change {
    struct portion portion;
    struct stored *stored; // null for a pointer
    size_t old_size;
    char *old, *fresh; // `old` is null as long as only its digest is known
    struct buffer name;
    bool is_named;
};

// A text may get another length, if its block stays in place.
struct patch {
    char *start;
    size_t size;
    bool resizes;
};

struct moved_pointer {
    char *slot, *old, *fresh;
};

struct finder {
    struct changes *changes;
    struct findings findings;
    struct buffer moved;   // struct moved_pointer
    struct buffer resized; // struct change
    struct map old_sizes;  // each plus 1
};

static char *copy_of(const char *bytes, size_t used, size_t size) {
    char *copy = checked_calloc(size + 1, 1);
    return used ? memcpy(copy, bytes, used) : copy;
}

static const struct portion_digest *digest_of(const struct stored *stored) {
    return (const struct portion_digest *)(const void *)stored->bytes.at;
}

static struct stored *stored_for(const struct changes *changes, const struct portion *portion) {
    struct stored *own = map_find(&changes->stored, portion->key);
    return own || !portion->pool ? own : map_find(&changes->stored, portion->pool);
}

static void add_change(struct changes *changes, const struct portion *portion,
                       struct stored *stored) {
    size_t size = portion->range.size;
    bool is_exact = !stored->entry->is_digest;
    size_t old_size = is_exact && portion->pool ? stored->entry->size : size;
    BUFFER_PUSH(&changes->found, struct change, *portion, stored, old_size,
                .old = is_exact ? copy_of(stored->bytes.at, stored->bytes.left,
                                          old_size > size ? old_size : size)
                                : NULL,
                copy_of(portion_bytes(portion), size, old_size > size ? old_size : size));
}

static bool is_whole_text(const char *bytes, size_t used, size_t size) {
    return used && strnlen(bytes, used) >= size / 2 && values_are_text(bytes, used);
}

static bool is_other_text(const struct portion *portion, const struct stored *stored) {
    struct range range = portion->range;
    const struct type *type = portion->whole.type;
    return portion->pool && !stored->entry->is_digest && (!type || type->size == 1) &&
           is_whole_text(stored->bytes.at, stored->bytes.left, stored->entry->size) &&
           is_whole_text(range.start, range.size, range.size);
}

static bool equals_stored(const struct portion *portion, struct reader stored) {
    const char *bytes = portion_bytes(portion);
    size_t size = portion->range.size;
    while (size && !bytes[size - 1])
        size--;
    return size == stored.left && memcmp(bytes, stored.at, size) == 0;
}

static void compare_portion(const struct portion *portion, void *argument) {
    struct finder *finder = argument;
    struct stored *stored = stored_for(finder->changes, portion);
    size_t old_size = stored ? stored->entry->size : 0;
    if (stored)
        stored->is_seen = true;
    bool is_resized =
        stored ? old_size && old_size != portion->whole.range.size : !portion->variable;
    if (is_resized && !(stored && is_other_text(portion, stored)))
        BUFFER_PUSH(&finder->resized, struct change, *portion, .old_size = old_size);
    else if (stored && stored->entry->is_digest)
        portion_digest_add(&stored->fresh, portion);
    else if (stored && (is_resized || !equals_stored(portion, stored->bytes)))
        add_change(finder->changes, portion, stored);
}

static void add_pointer(struct changes *changes, struct portion portion,
                        const struct moved_pointer *moved) {
    portion.range = (struct range){moved->slot, sizeof(void *)};
    BUFFER_PUSH(&changes->found, struct change, portion, NULL, sizeof(void *),
                .old = copy_of((const char *)&moved->old, sizeof(void *), sizeof(void *)),
                copy_of((const char *)&moved->fresh, sizeof(void *), sizeof(void *)));
}

static void collect_portion(const struct portion *portion, void *argument) {
    struct finder *finder = argument;
    struct stored *stored = stored_for(finder->changes, portion);
    if (stored && stored->differs)
        add_change(finder->changes, portion, stored);
    BUFFER_EACH(&finder->moved, const struct moved_pointer, moved)
        if (range_holds(portion->range, moved->slot))
            add_pointer(finder->changes, *portion, moved);
}

// Streams and mappings get their numbers anew.
static bool is_comparable(struct location location) {
    return location.kind == LOCATION_ROOT || location.kind == LOCATION_KEPT ||
           location.kind == LOCATION_ARGUMENT ||
           (location.kind == LOCATION_MODULE && module_by_identity(location.key));
}

static void note_pointer(struct finder *finder, char *slot, char *old) {
    struct block block;
    char *fresh;
    if (heap_contains(slot) && (finder->changes->has_moved_blocks || !heap_find(slot, &block) ||
                                block.shape == BLOCK_RUNTIME))
        return;
    memcpy((void *)&fresh, slot, sizeof fresh);
    if (fresh != old)
        BUFFER_PUSH(&finder->moved, struct moved_pointer, slot, old, fresh);
}

static void compare_pointers(struct finder *finder, struct initial initial,
                             const struct landmarks *landmarks) {
    struct map known = MAP_OF(bool);
    for (struct reader rest = initial.pointers; rest.left;) {
        const struct fixup *old = READER_TAKE(&rest, struct fixup);
        if (old->slot.kind != LOCATION_HEAP && !is_comparable(old->slot))
            continue;
        char *slot = location_address(landmarks, old->slot);
        map_insert(&known, (uintptr_t)slot, NULL);
        bool follows_set_up = old->kind == FIXUP_AS_SET_UP && finder->changes->is_rebuilt;
        if (is_comparable(old->value) && !follows_set_up)
            note_pointer(finder, slot, location_address(landmarks, old->value));
    }
    BUFFER_EACH(&finder->findings.fixups, const struct fixup, fixup) {
        if (fixup->kind != FIXUP_RELOCATE || !initial.header->has_all_pointers ||
            !is_comparable(fixup->value))
            continue;
        char *slot = location_address(landmarks, fixup->slot);
        if (!map_find(&known, (uintptr_t)slot))
            note_pointer(finder, slot, NULL);
    }
    map_release(&known);
}

static int name_length(const struct buffer *name) {
    bool has_arrow = name->size > 2 && name->data[name->size - 1] == '>';
    return (int)name->size - (has_arrow ? 2 : 0);
}

// A compiler may leave out a block that nothing uses, and so move others.
static bool may_only_have_moved(const struct finder *finder, const struct portion *portion) {
    const struct type *type = portion->whole.type;
    size_t size = portion->whole.range.size;
    bool is_text = (!type || type->size == 1) && values_are_text(portion->whole.range.start, size);
    return heap_is_of_threads(portion->range.start) || map_find(&finder->old_sizes, size + 1) ||
           (portion->pool && map_find(&finder->old_sizes, 1)) ||
           (is_text && finder->changes->is_renamed);
}

static void judge_sizes(struct finder *finder, const struct block_names *names, bool is_named) {
    struct changes *changes = finder->changes;
    BUFFER_EACH(&finder->resized, struct change, change) {
        struct portion *portion = &change->portion;
        struct buffer name = {0};
        if (block_names_print(names, portion, &name) == is_named &&
            (changes->are_wanted || !may_only_have_moved(finder, portion)) &&
            !heap_is_of_runtime(portion->range.start)) {
            if (change->old_size)
                problem_set(&changes->problem,
                            "the size of `%.*s`: %zu bytes then, and %zu now; sizes must stay",
                            name_length(&name), name.data, change->old_size,
                            portion->whole.range.size);
            else
                problem_set(&changes->problem,
                            "the size or the place of `%.*s`, now %zu bytes; set-up must allocate "
                            "the same sizes in the same order" CURE_OF_LAYOUT,
                            name_length(&name), name.data, portion->whole.range.size);
        }
        buffer_release(&name);
        if (problem_found(&changes->problem))
            return;
    }
}

// Returns whether anything differs.
static bool compare_digests(struct changes *changes, bool *lacks_some) {
    bool differs = false;
    size_t cursor = 0;
    for (struct stored *stored; (stored = map_next(&changes->stored, &cursor));) {
        *lacks_some |= !stored->is_seen;
        stored->differs =
            stored->is_seen && stored->entry->is_digest &&
            stored->fresh.hash != digest_of(stored)->hash &&
            !(changes->is_rebuilt && portion_digests_are_close(digest_of(stored), &stored->fresh));
        differs |= stored->differs;
    }
    return differs;
}

static void name_changes(struct finder *finder, const struct buffer *roots) {
    struct changes *changes = finder->changes;
    struct block_names names;
    block_names_find(&names, roots);
    judge_sizes(finder, &names, true);
    if (changes->are_wanted)
        judge_sizes(finder, &names, false);
    BUFFER_EACH(&changes->found, struct change, change) {
        change->is_named = block_names_print(&names, &change->portion, &change->name);
        struct range range = change->portion.range;
        // Neither what the checkpoint leaves out is judged, nor what waits to be written to a file.
        if (strstr(change->name.data, IN_OUTPUT_STREAM) ||
            (ranges_hold(&finder->findings.skipped, range.start) &&
             ranges_hold(&finder->findings.skipped, range.start + range.size - 1)))
            change->name.size = 0;
    }
    block_names_release(&names);
}

static void find_unsteady_memory(struct changes *changes) {
    for (const struct request *request = requests_first(); request; request = request->next)
        for (int i = 0; request->kind != REQUEST_SEND && i < payload_blocks(request->data); i++) {
            struct output block = payload_block(request->data, i);
            if (block.buffer && block.count > 0)
                BUFFER_PUSH(&changes->awaited, struct range, block.buffer, payload_size(block));
        }
    for (const struct window *window = windows_first(); window; window = window->next)
        BUFFER_PUSH(&changes->exposed, struct range, window->base, (size_t)window->size);
    ranges_normalize(&changes->awaited);
    ranges_normalize(&changes->exposed);
}

bool changes_find(struct changes *changes, struct initial initial, const struct buffer *roots,
                  const struct anchors *anchors) {
    struct finder finder = {.changes = changes, .old_sizes = MAP_OF(bool)};
    changes->is_renamed =
        !changes->are_wanted && initial.header->program != hash_text(program_invocation_name);
    changes->stored = (struct map)MAP_OF(struct stored);
    for (struct reader rest = initial.entries; rest.left;) {
        const struct initial_entry *entry = READER_TAKE(&rest, struct initial_entry);
        *(struct stored *)map_insert(&changes->stored, entry->key, NULL) =
            (struct stored){entry, .bytes = reader_take_sized(&rest)};
        map_insert(&finder.old_sizes, entry->size + 1, NULL);
    }
    find_unsteady_memory(changes);
    scan_for_fixups(roots, anchors, &finder.findings);
    if (initial.header->devices != devices_digest(&finder.findings.skipped))
        problem_set(&changes->problem,
                    "memory on a device, which set-up now fills in another way, and which cannot "
                    "take new values; put the old setting back");
    portions_each(roots, compare_portion, &finder);
    bool lacks_some = false, differs = compare_digests(changes, &lacks_some);
    BUFFER_EACH(&finder.resized, const struct change, change)
        changes->has_moved_blocks |= !heap_is_of_threads(change->portion.range.start) &&
                                     !heap_is_of_runtime(change->portion.range.start);
    compare_pointers(&finder, initial, &(struct landmarks){roots, &anchors->kept});
    if (differs || finder.moved.size)
        portions_each(roots, collect_portion, &finder);
    if (changes->found.size || finder.resized.size)
        name_changes(&finder, roots);
    if (changes->are_wanted && (finder.resized.size || (lacks_some && !changes->is_rebuilt)))
        problem_set(&changes->problem, "set-up makes other heap blocks or MPI objects than it "
                                       "did; their number and their sizes must stay");
    findings_release(&finder.findings);
    buffer_release(&finder.moved);
    buffer_release(&finder.resized);
    map_release(&finder.old_sizes);
    return changes->found.size && !problem_found(&changes->problem);
}

struct judge {
    struct changes *changes;
    const struct change *change;
    const char *saved; // the checkpoint's bytes of the portion, or null if its block has gone
    const char *object;
    size_t listed; // of that object
};

static void add_patch(struct changes *changes, struct patch patch, const char *bytes) {
    buffer_append(&changes->patches, &patch, sizeof patch);
    buffer_append_sized(&changes->patches, bytes, patch.size);
}

static const struct symbol *symbol_at(const struct module *module, const char *address) {
    BUFFER_EACH(symbols_of(module), const struct symbol, symbol)
        if (range_holds(symbol->range, address))
            return symbol;
    return NULL;
}

static void print_value(struct buffer *text, struct value value, const char *bytes) {
    char *address = NULL;
    if (value.form == FORM_POINTER)
        memcpy((void *)&address, bytes, sizeof address);
    const struct module *module = address ? module_among_known(address) : NULL;
    const struct symbol *symbol = module ? symbol_at(module, address) : NULL;
    if (module && values_form(values_element(value.type)) == FORM_CHARACTER)
        buffer_print(text, "\"%.200s\"", address);
    else if (symbol)
        buffer_print(text, address == symbol->range.start ? "&%.*s" : "a place in %.*s",
                     (int)symbol->name_length, symbol->name);
    else if (address && !heap_contains(address))
        buffer_print(text, location_on_stack(address) ? "a place on the stack" : "another place");
    else
        value_print(text, value, bytes);
}

static void list_line(struct judge *judge, const char *line) {
    struct buffer *list = &judge->changes->list;
    const struct buffer *name = &judge->change->name;
    if (judge->object != judge->change->portion.whole.range.start)
        judge->listed = 0;
    judge->object = judge->change->portion.whole.range.start;
    bool is_array = values_open(judge->change->portion.whole).is_array;
    if (!is_array || judge->listed++ < LISTED_OF_AN_OBJECT) {
        buffer_append(list, line, strlen(line) + 1);
    } else if (judge->listed == LISTED_OF_AN_OBJECT + 1) {
        buffer_print(list, "%s: more elements change", name->data);
        list->size++;
    }
}

// Only a new build moves its variables against each other.
static bool is_astray(const struct judge *judge, struct value value) {
    char *old;
    if (judge->change->stored || !judge->changes->is_rebuilt)
        return false;
    memcpy((void *)&old, judge->change->old, sizeof old);
    const struct type *target = values_element(value.type);
    return old && target && target->size > 1;
}

// Blocks of one size may have changed places, and their contents in the checkpoint have not.
static bool leads_to_other_block(struct value value, const char *old, const char *fresh) {
    char *from, *to;
    struct block block;
    if ((value.form != FORM_POINTER && value.form != FORM_WORDS) || value.range.size != sizeof from)
        return false;
    memcpy((void *)&from, old, sizeof from);
    memcpy((void *)&to, fresh, sizeof to);
    return heap_contains(from) && heap_contains(to) &&
           !((heap_find(from, &block) || heap_find(from - 1, &block)) &&
             (size_t)(to - block.start) <= block.size);
}

static void refuse_value(struct judge *judge, struct value value, const char *line) {
    struct changes *changes = judge->changes;
    if (is_astray(judge, value))
        problem_set(&changes->problem,
                    "the pointer `%s`, which this build's set-up aims elsewhere, as when it lies "
                    "outside its array; build with the flags of the first",
                    value.name);
    else if (value.form == FORM_VECTOR)
        problem_set(&changes->problem, "the size of `%s`; sizes must stay", value.name);
    else
        problem_set(&changes->problem,
                    "set-up now gives %s, but the loop has changed that value; put the old setting "
                    "back",
                    line);
}

// A function's line buffer holds whatever was last read or printed.
static bool is_line_buffer(struct value value, const char *old, const char *fresh,
                           const char *saved) {
    size_t size = value.range.size;
    const char *texts[] = {old, fresh, saved};
    bool is_text = value.form == FORM_TEXT && location_on_stack(value.range.start);
    for (size_t i = 0; i < 3 && is_text; i++)
        is_text = texts[i] && memchr(texts[i], 0, size) && values_are_text(texts[i], size);
    return is_text;
}

static bool is_heap_address(struct value value, const char *bytes) {
    char *address = NULL;
    if (value.range.size >= sizeof address)
        memcpy((void *)&address, bytes, sizeof address);
    return heap_contains(address);
}

static void judge_value(struct value value, void *argument) {
    struct judge *judge = argument;
    struct changes *changes = judge->changes;
    const struct change *change = judge->change;
    size_t offset = (size_t)(value.range.start - change->portion.range.start);
    const char *old = change->old + offset, *fresh = change->fresh + offset,
               *saved = judge->saved ? judge->saved + offset : NULL;
    if (value_is_same(value, old, fresh) || strstr(value.name, IN_OUTPUT_STREAM) ||
        (!change->stored && value.form != FORM_POINTER) ||
        (changes->is_rebuilt && value_is_close(value, old, fresh)))
        return;
    if (ranges_hold(&changes->awaited, value.range.start) ||
        (changes->is_renamed && (value.form == FORM_TEXT || value.form == FORM_STRING)) ||
        (changes->has_moved_blocks && is_heap_address(value, fresh)))
        return;
    // Compilers and threads may allocate in another order.
    bool is_other_block = leads_to_other_block(value, old, fresh);
    if (is_other_block && !changes->are_wanted)
        return;
    bool is_constant = module_has_read_only(value.range.start);
    bool is_untouched = is_constant || (saved && value_is_same(value, old, saved));
    // Such as the date of the build.
    if (is_constant && value.form == FORM_TEXT && !changes->are_wanted)
        return;
    struct buffer line = {0};
    buffer_print(&line, "%s: ", value.name);
    print_value(&line, value, old);
    buffer_print(&line, " -> ");
    print_value(&line, value, fresh);
    if (is_other_block) {
        problem_set(&changes->problem,
                    "the pointer `%s`, which set-up now aims at another heap block; it must "
                    "allocate in the same order" CURE_OF_LAYOUT,
                    value.name);
    } else if (ranges_hold(&changes->exposed, value.range.start)) {
        problem_set(
            &changes->problem,
            "set-up now gives %s, in a window that other ranks may write; put the old setting back",
            line.data);
    } else if (!is_untouched && is_line_buffer(value, old, fresh, saved)) {
        buffer_print(&line, " is not taken, since the loop has written other text there");
        list_line(judge, line.data);
    } else if (!is_untouched || value.form == FORM_VECTOR || is_astray(judge, value)) {
        refuse_value(judge, value, line.data);
    } else if (!changes->are_wanted) {
        problem_set(&changes->problem, "the new build gives %s; " CURE_OF_REBUILD, line.data);
    } else {
        list_line(judge, line.data);
        // A short string keeps its pointer to itself.
        size_t kept = value.form == FORM_STRING ? sizeof(void *) : 0;
        if (kept && memcmp(old, fresh, kept) != 0)
            problem_set(&changes->problem, "the size of `%s`; sizes must stay", value.name);
        if (!is_constant)
            add_patch(changes,
                      (struct patch){value.range.start + kept, value.range.size - kept, false},
                      fresh + kept);
    }
    buffer_release(&line);
}

static bool may_differ(struct object part, void *argument) {
    const struct judge *judge = argument;
    const struct change *change = judge->change;
    struct range range = change->portion.range;
    size_t offset = (size_t)(part.range.start - range.start);
    return !problem_found(&judge->changes->problem) &&
           (part.range.start < range.start || offset + part.range.size > range.size ||
            memcmp(change->old + offset, change->fresh + offset, part.range.size) != 0);
}

// The loop may have freed the block.
static bool is_still_there(const struct change *change) {
    struct range whole = change->portion.whole.range;
    size_t size = change->portion.pool && change->stored ? change->old_size : whole.size;
    struct block block;
    return change->portion.variable ||
           (heap_find(whole.start, &block) && block.start == whole.start && block.size == size);
}

static bool is_text_block(const struct change *change) {
    const struct portion *portion = &change->portion;
    return portion->pool && change->stored && !portion->whole.type &&
           is_whole_text(change->old, change->old_size, change->old_size) &&
           is_whole_text(change->fresh, portion->range.size, portion->range.size);
}

static void judge_text_block(struct judge *judge, bool is_there) {
    const struct change *change = judge->change;
    struct range range = change->portion.range;
    struct buffer line = {0};
    buffer_print(&line, "%s: ", change->name.data);
    value_print(&line, (struct value){.range.size = change->old_size, .form = FORM_TEXT},
                change->old);
    buffer_print(&line, " -> ");
    value_print(&line, (struct value){.range = range, .form = FORM_TEXT}, change->fresh);
    struct portion saved = change->portion;
    saved.range.size = change->old_size;
    if (!is_there || memcmp(portion_bytes(&saved), change->old, change->old_size) != 0)
        refuse_value(judge, (struct value){change->name.data, .form = FORM_TEXT}, line.data);
    else if (!judge->changes->are_wanted)
        problem_set(&judge->changes->problem, "the new build gives %s; " CURE_OF_REBUILD,
                    line.data);
    list_line(judge, line.data);
    add_patch(judge->changes, (struct patch){range.start, range.size, true}, change->fresh);
    buffer_release(&line);
}

static void judge_change(struct judge *judge, struct change *change) {
    struct changes *changes = judge->changes;
    const struct portion *portion = &change->portion;
    bool is_there = is_still_there(change);
    judge->change = change;
    if (heap_is_of_runtime(portion->range.start)) {
        if (changes->are_wanted)
            problem_set(&changes->problem, "set-up makes other communicators, datatypes or MPI "
                                           "files than it did; they must stay");
        return;
    }
    // Where threads' small blocks lie may depend on timing.
    bool may_be_other_block =
        changes->has_moved_blocks ||
        (!changes->are_wanted && portion->pool && heap_is_of_threads(portion->range.start));
    if ((may_be_other_block && !portion->variable) ||
        (!change->old && ranges_hold(&changes->awaited, portion->range.start)))
        return;
    if (!change->old && module_has_read_only(portion->range.start)) {
        if (!changes->are_wanted)
            problem_set(&changes->problem,
                        "the new build gives `%s` other values; " CURE_OF_REBUILD,
                        change->name.data);
        list_line(judge, change->name.data);
        return;
    }
    if (!change->old &&
        (!is_there || change->stored->saved.hash != digest_of(change->stored)->hash)) {
        problem_set(&changes->problem,
                    "set-up now gives `%.*s`%s other values, but the loop has changed them; put "
                    "the old setting back",
                    name_length(&change->name), change->name.data,
                    change->stored->entry->size ? "" : " or the blocks beside it");
        return;
    }
    if (!change->old)
        change->old = copy_of(portion_bytes(portion), portion->range.size, portion->range.size);
    if (change->old_size != portion->range.size ||
        (is_text_block(change) && memcmp(change->old, change->fresh, change->old_size) != 0)) {
        if (!changes->is_renamed)
            judge_text_block(judge, is_there);
        return;
    }
    judge->saved = !is_there        ? NULL
                   : change->stored ? portion_bytes(portion)
                                    : portion->range.start;
    values_each(portion->whole, change->name.data, portion->range,
                &(struct value_visitor){may_differ, judge_value, judge});
}

void changes_judge(struct changes *changes) {
    struct judge judge = {.changes = changes};
    BUFFER_EACH(&changes->found, struct change, change)
        if (!change->old && is_still_there(change))
            portion_digest_add(&change->stored->saved, &change->portion);
    // Without a wish for new values, a block that no variable leads to may be a library's own.
    BUFFER_EACH(&changes->found, struct change, change)
        if (change->name.size && !problem_found(&changes->problem) &&
            (change->is_named || change->portion.whole.type || changes->are_wanted))
            judge_change(&judge, change);
}

void changes_apply(const struct changes *changes) {
    for (struct reader rest = reader_of(&changes->patches); rest.left;) {
        const struct patch *patch = READER_TAKE(&rest, struct patch);
        if (patch->resizes && heap_resize(patch->start, patch->size) != patch->start)
            report_fatal("a text that set-up reads has outgrown its heap block; keep its length");
        memcpy(patch->start, reader_take_sized(&rest).at, patch->size);
    }
}

void changes_release(struct changes *changes) {
    BUFFER_EACH(&changes->found, struct change, change) {
        free(change->old);
        free(change->fresh);
        buffer_release(&change->name);
    }
    map_release(&changes->stored);
    buffer_release(&changes->found);
    buffer_release(&changes->patches);
    buffer_release(&changes->awaited);
    buffer_release(&changes->exposed);
    buffer_release(&changes->list);
    *changes = (struct changes){0};
}
