#include "state/image.h"

#include "base/spill.h"
#include "state/anonymous.h"
#include "state/areas.h"
#include "state/devices/devices.h"
#include "state/globals.h"
#include "state/hidden.h"
#include "state/image_layout.h"
#include "state/layout.h"
#include "state/ranges.h"
#include "state/serializers.h"
#include "state/thread_locals.h"
#include "state/zeros.h"

#include <string.h>

struct writer {
    struct draft *image;
    struct landmarks landmarks;
    const struct buffer *skipped;
    struct map *places; // of the large pieces in the last image, or null
    struct zeros *zeros;
    struct device device; // of the range that is being saved
};

static size_t extent;

// Keeps a large piece where it was when the parts before it change their size a little.
static void pad_for(const struct writer *writer, struct location place) {
    enum { SLACK = 32 << 10, GREATEST_GAP = 4 * SLACK };
    size_t earliest = draft_size(writer->image) + sizeof(struct piece) + sizeof(uint64_t);
    size_t *offset = map_insert(writer->places, location_hash(place), NULL);
    if (*offset < earliest || *offset > earliest + GREATEST_GAP)
        *offset = earliest + SLACK;
    size_t gap = *offset - earliest;
    BUFFER_PUSH(&writer->image->bytes, struct piece, {LOCATION_NOWHERE, 0, 0}, gap);
    memset(buffer_extend_sized(&writer->image->bytes, gap), 0, gap);
}

static void save_piece(const void *argument, struct range part, bool is_zero) {
    enum { LARGE = 1 << 20 };
    const struct writer *writer = argument;
    struct buffer *bytes = &writer->image->bytes;
    struct location place = location_of(&writer->landmarks, part.start);
    size_t size = is_zero ? 0 : part.size;
    if (writer->places && size >= LARGE)
        pad_for(writer, place);
    BUFFER_PUSH(bytes, struct piece, place, part.size);
    BUFFER_PUSH(bytes, uint64_t, size);
    // A repair changes the runtime's objects, and may need the draft afterwards.
    if (heap_is_of_runtime(part.start))
        buffer_append(bytes, part.start, size);
    else
        draft_borrow_from(writer->image, writer->device, part.start, size);
    buffer_append(bytes, &(uint64_t){0}, -size % sizeof(uint64_t));
}

static void save_range(const struct writer *writer, struct range rest) {
    extent += writer->device.access ? 0 : rest.size;
    for (struct range part; ranges_next_outside(writer->skipped, &rest, &part);)
        if (writer->device.access)
            save_piece(writer, part, false);
        else
            zeros_divide(writer->zeros, part, save_piece, writer);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the heap's visitor has this type
static void save_extent(char *start, size_t size, void *writer) {
    save_range(writer, (struct range){start, size});
}

static void save_global(const struct global *global, void *writer) {
    save_range(writer, global->range);
}

static void save_on_device(struct device device, struct range range, void *argument) {
    struct writer writer = *(const struct writer *)argument;
    writer.device = device;
    save_range(&writer, range);
}

size_t image_extent(void) {
    return extent;
}

static void save_pieces(struct writer *writer) {
    extent = 0;
    BUFFER_EACH(writer->landmarks.roots, const struct root, root)
        if (location_on_stack(root->range.start))
            save_range(writer, root->range);
    BUFFER_EACH(writer->landmarks.kept, const struct range, kept)
        save_range(writer, *kept);
    globals_each(save_global, writer);
    for (size_t i = 0; !modules_save_all && i < module_count(); i++)
        if (module_at(i)->loaded && module_at(i)->class == MODULE_ADOPTED)
            save_range(writer, module_at(i)->data);
    heap_each_extent(save_extent, writer);
    BUFFER_EACH(anonymous_ranges(), const struct anonymous_range, mapped)
        save_range(writer, mapped->range);
    BUFFER_EACH(thread_locals_all(), const struct thread_block, block)
        if (thread_locals_have_changed(block))
            save_range(writer, block->range);
    devices_each_range(save_on_device, writer);
    zeros_finish(writer->zeros, save_piece, writer);
}

static void save_sections(struct draft *image, const struct buffer *roots,
                          const struct anchors *anchors, const struct findings *findings,
                          struct map *places, struct zeros *zeros) {
    struct writer writer = {image, {roots, &anchors->kept}, &findings->skipped, places, zeros, {0}};
    struct buffer *bytes = &image->bytes;
    size_t header_at = bytes->size;
    buffer_extend(bytes, sizeof(struct header));
    for (enum section section = 0; section < PROVIDED; section++) {
        size_t length_at = bytes->size;
        BUFFER_PUSH(bytes, uint64_t, 0);
        size_t start = draft_size(image);
        if (section == HIDDEN)
            hidden_save(bytes, &writer.landmarks);
        else if (section == STATICS)
            globals_save_statics(bytes);
        else if (section == SERIALIZED)
            serializers_save(bytes, &findings->serialized, &writer.landmarks);
        else if (section == FIXUPS)
            draft_borrow(image, findings->fixups.data, findings->fixups.size);
        else if (section == PIECES)
            save_pieces(&writer);
        uint64_t length = draft_size(image) - start;
        memcpy(bytes->data + length_at, &length, sizeof length);
    }
    providers_save(bytes, &writer.landmarks);
    // Serializers may have allocated.
    struct header header = {.heap_layout = anchors->heap_layout};
    heap_get_outline(&header.outline);
    memcpy(bytes->data + header_at, &header, sizeof header);
}

void image_draft(struct draft *image, const struct buffer *roots, const struct anchors *anchors,
                 const struct findings *findings) {
    enum { MOST_PLACES = 1 << 16 };
    static struct map places = MAP_OF(size_t);
    static struct zeros zeros;
    if (places.count > MOST_PLACES)
        map_release(&places);
    save_sections(image, roots, anchors, findings, &places, &zeros);
}

void image_save(struct buffer *image, const struct buffer *roots, const struct anchors *anchors,
                const struct findings *findings) {
    struct draft draft = {.bytes = IMAGE_BUFFER};
    struct zeros zeros = {0};
    save_sections(&draft, roots, anchors, findings, NULL, &zeros);
    zeros_release(&zeros);
    draft_write(&draft, image);
    draft_release(&draft);
}

struct restorer {
    struct landmarks landmarks;
    const struct anchors *anchors;
    bool same_heap_layout;
    bool is_translated;
    struct buffer untouched; // struct range
    struct buffer uncopied;  // those, and the pointers that a thread may be reading
};

static bool has_moved(const struct restorer *restorer, struct location slot) {
    return slot.kind == LOCATION_HEAP && heap_contains((void *)slot.offset) &&
           !restorer->same_heap_layout;
}

// The pointer that this process had in `slot` on arrival, if it had one.
static void *const *anchor_at(const struct restorer *restorer, struct location slot) {
    if (has_moved(restorer, slot))
        return NULL;
    return map_find(&restorer->anchors->values, location_hash(slot));
}

// Whether the object that the image has at `slot` is one that this process has there too.
static bool is_own_object(const struct restorer *restorer, struct location slot) {
    struct block block;
    return anchor_at(restorer, slot) &&
           (slot.kind != LOCATION_HEAP || heap_find((void *)slot.offset, &block));
}

// A thread whose stack has a fixed place has the same handle in every process.
static bool is_fixed_thread_handle(const struct restorer *restorer, const struct fixup *fixup) {
    void *handle = NULL;
    const char *slot = location_address(&restorer->landmarks, fixup->slot);
    if (slot && fixup->size == sizeof handle)
        memcpy((void *)&handle, slot, sizeof handle);
    return area_is_of_stacks(handle);
}

static void find_untouched(struct restorer *restorer, struct reader fixups) {
    while (fixups.left) {
        const struct fixup *fixup = READER_TAKE(&fixups, struct fixup);
        if ((fixup->kind == FIXUP_RESOURCE || fixup->kind == FIXUP_OWN) &&
            is_own_object(restorer, fixup->slot) && !is_fixed_thread_handle(restorer, fixup))
            BUFFER_PUSH(&restorer->untouched, struct range,
                        location_address(&restorer->landmarks, fixup->slot),
                        fixup->kind == FIXUP_OWN ? sizeof(void *) : fixup->size);
    }
    ranges_normalize(&restorer->untouched);
}

// A thread that set-up has only just started may read the state meanwhile. It must never see
// another process's pointer.
static void find_uncopied(struct restorer *restorer, struct reader fixups) {
    buffer_append(&restorer->uncopied, restorer->untouched.data, restorer->untouched.size);
    while (restorer->untouched.size && fixups.left) {
        const struct fixup *fixup = READER_TAKE(&fixups, struct fixup);
        if (fixup->kind == FIXUP_RELOCATE)
            BUFFER_PUSH(&restorer->uncopied, struct range,
                        location_address(&restorer->landmarks, fixup->slot), sizeof(void *));
    }
    ranges_normalize(&restorer->uncopied);
}

static void check_either(const struct restorer *restorer, const struct fixup *fixup) {
    const struct landmarks *landmarks = &restorer->landmarks;
    if (restorer->is_translated &&
        location_address(landmarks, fixup->slot) != location_address(landmarks, fixup->value))
        report_fatal(
            "the checkpoint does not fit this build, which lays apart the variables `%s` and "
            "`%s`, and a pointer may belong to either. The files stay: build with the flags "
            "of the first, or start over with --fresh",
            BUFFER_AT(landmarks->roots, struct root, fixup->slot.key)->name,
            BUFFER_AT(landmarks->roots, struct root, fixup->value.key)->name);
}

static void check_fit(const struct restorer *restorer, const struct piece *piece) {
    if (piece->place.kind == LOCATION_KEPT &&
        piece->place.offset + piece->size >
            BUFFER_AT(restorer->landmarks.kept, struct range, piece->place.key)->size)
        report_fatal("kept memory is smaller in this process than in the checkpoint; set-up must "
                     "do the same each time that it runs");
}

static void restore_pieces(const struct restorer *restorer, struct reader pieces) {
    while (pieces.left) {
        const struct piece *piece = READER_TAKE(&pieces, struct piece);
        struct reader bytes = reader_take_sized(&pieces);
        char *start = location_address(&restorer->landmarks, piece->place);
        if (piece->place.kind == LOCATION_DEVICE || area_is_of_devices(start)) {
            devices_restore_bytes((struct range){start, piece->size}, bytes.at);
            continue;
        }
        if (!start) // padding, or a later build has made it a constant
            continue;
        check_fit(restorer, piece);
        struct range rest = {start, piece->size};
        for (struct range part; ranges_next_outside(&restorer->uncopied, &rest, &part);)
            if (bytes.left)
                spill_copy(part.start, bytes.at + (part.start - start), part.size);
            else
                zeros_clear(part);
    }
}

static void apply_fixup(const struct restorer *restorer, const struct fixup *fixup) {
    char *slot = location_address(&restorer->landmarks, fixup->slot);
    void *value = NULL;
    if (!slot || fixup->kind == FIXUP_RESOURCE || ranges_hold(&restorer->untouched, slot))
        return;
    if (fixup->kind == FIXUP_RELOCATE) {
        value = location_address(&restorer->landmarks, fixup->value);
    } else if (fixup->kind != FIXUP_OWN) {
        void *const *anchor = anchor_at(restorer, fixup->value);
        // Set-up does the same each time, so what it has not set here it did not set there either.
        if (!anchor && (fixup->kind == FIXUP_LEFTOVER || !has_moved(restorer, fixup->value)))
            return;
        if (!anchor)
            report_fatal("a pointer to a library's memory cannot be restored, since set-up "
                         "allocated differently in this process; it must do the same each time");
        value = *anchor;
    }
    memcpy(slot, &value, sizeof value);
}

static void apply_as_set_up(const struct restorer *restorer, const struct fixup *fixup) {
    void *const *own =
        has_moved(restorer, fixup->value)
            ? NULL
            : map_find(&restorer->anchors->inner_values, location_hash(fixup->value));
    if (!own)
        report_fatal("the checkpoint does not fit this build, whose set-up makes other blocks or "
                     "pointers than the first one's. The files stay: resume with the first build, "
                     "or start over with --fresh");
    char *slot = location_address(&restorer->landmarks, fixup->slot);
    if (slot)
        memcpy(slot, (const void *)own, sizeof *own);
}

static void apply_fixups(const struct restorer *restorer, struct reader fixups) {
    while (fixups.left) {
        const struct fixup *fixup = READER_TAKE(&fixups, struct fixup);
        if (fixup->kind == FIXUP_EITHER) {
            check_either(restorer, fixup);
        } else if (fixup->kind != FIXUP_AS_SET_UP) {
            apply_fixup(restorer, fixup);
        } else if (restorer->is_translated) {
            apply_as_set_up(restorer, fixup);
            READER_TAKE(&fixups, struct fixup);
        }
    }
}

void image_restore(struct reader image, const struct buffer *roots, const struct anchors *anchors,
                   bool replaying) {
    struct reader sections[SECTIONS];
    const struct header *header = image_take_apart(image, sections);
    struct restorer restorer = {.landmarks = {roots, &anchors->kept},
                                .anchors = anchors,
                                .is_translated = header->is_translated,
                                .same_heap_layout = header->heap_layout == anchors->heap_layout};
    modules_refresh();
    find_untouched(&restorer, sections[FIXUPS]);
    find_uncopied(&restorer, sections[FIXUPS]);
    devices_prepare_restore(sections[PROVIDED], &restorer.landmarks);
    if (sections[FILES].left)
        providers_prepare_format_1(sections[FILES], replaying);
    providers_prepare(sections[PROVIDED], replaying);
    hidden_prepare_restore();
    globals_restore_statics(sections[STATICS]);
    if (!heap_prepare_restore(&header->outline))
        report_fatal("no memory to restore the heap; run fewer ranks and spares on each node");
    thread_locals_reset();
    restore_pieces(&restorer, sections[PIECES]);
    heap_clear_unused();
    layout_restore_variables(sections[PROVIDED]);
    apply_fixups(&restorer, sections[FIXUPS]);
    hidden_restore(sections[HIDDEN], &restorer.landmarks);
    providers_restore(sections[PROVIDED], &restorer.landmarks, replaying);
    serializers_load(sections[SERIALIZED], &restorer.landmarks);
    buffer_release(&restorer.untouched);
    buffer_release(&restorer.uncopied);
}

struct reader image_sections(struct reader image) {
    struct reader sections[SECTIONS];
    image_take_apart(image, sections);
    return sections[PROVIDED];
}

void image_each_location(struct reader image, const struct location_visitor *visitor) {
    struct reader sections[SECTIONS];
    image_take_apart(image, sections);
    hidden_each_location(sections[HIDDEN], visitor);
    providers_each_location(sections[PROVIDED], visitor);
    globals_each_location(sections[STATICS], visitor);
    serializers_each_location(sections[SERIALIZED], visitor);
    for (bool is_replaced = false; sections[FIXUPS].left;) {
        const struct fixup *fixup = READER_TAKE(&sections[FIXUPS], struct fixup);
        location_visit(visitor, &fixup->slot, LOCATION_IS_PLACE);
        if (!is_replaced)
            location_visit(visitor, &fixup->value,
                           fixup->kind == FIXUP_RELOCATE ? fixup->size : LOCATION_IS_PLACE);
        is_replaced = fixup->kind == FIXUP_AS_SET_UP;
    }
    for (struct reader pieces = sections[PIECES]; pieces.left; reader_take_sized(&pieces))
        location_visit(visitor, &READER_TAKE(&pieces, struct piece)->place, LOCATION_IS_PLACE);
}

void image_find_cuts(struct reader image, const char *base, size_t alignment, struct buffer *cuts) {
    struct reader sections[SECTIONS];
    image_take_apart(image, sections);
    for (struct reader pieces = sections[PIECES]; pieces.left;) {
        const struct piece *piece = READER_TAKE(&pieces, struct piece);
        struct reader bytes = reader_take_sized(&pieces);
        if (bytes.left < alignment && piece->place.kind != LOCATION_NOWHERE)
            continue;
        size_t start = (size_t)(bytes.at - base);
        BUFFER_PUSH(cuts, size_t, start);
        if (bytes.left >= alignment)
            BUFFER_PUSH(cuts, size_t, start + -(size_t)piece->place.offset % alignment);
        BUFFER_PUSH(cuts, size_t, start + bytes.left);
    }
}

void image_mark_as_translated(struct reader image) {
    ((struct header *)READER_TAKE(&image, struct header))->is_translated = true;
}

void image_skip_to_now(struct reader image) {
    struct reader sections[SECTIONS];
    image_take_apart(image, sections);
    hidden_skip_to_now(sections[HIDDEN]);
}
