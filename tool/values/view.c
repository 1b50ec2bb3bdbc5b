#include "values/view.h"

#include "common/fail.h"
#include "common/text.h"
#include "state/image_layout.h"
#include "values/type_map_reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

// Begins as a struct extent does.
struct saved {
    uint64_t start, size;
    const char *bytes;
    bool is_owned;
};

static int by_start(const void *left, const void *right) {
    return (*(const uint64_t *)left > *(const uint64_t *)right) -
           (*(const uint64_t *)left < *(const uint64_t *)right);
}

// The first of the sorted items that ends after `address`, or NULL.
static const void *first_after(const struct buffer *items, size_t item_size, uint64_t address) {
    size_t low = 0, count = items->size / item_size;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const uint64_t *item = (const void *)(items->data + middle * item_size);
        if (item[0] + item[1] <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count ? items->data + low * item_size : NULL;
}

// A variable may lie inside another that is saved too, and one with runs of zeros lies in several
// pieces. Until here, zeros have no bytes.
static void join_pieces(struct buffer *pieces) {
    struct saved *all = BUFFER_AT(pieces, struct saved, 0);
    size_t count = BUFFER_COUNT(pieces, struct saved), kept = 0;
    for (size_t first = 0, next; first < count; first = next) {
        struct saved whole = all[first];
        for (next = first + 1; next < count && all[next].start <= whole.start + whole.size; next++)
            if (all[next].start + all[next].size > whole.start + whole.size)
                whole.size = all[next].start + all[next].size - whole.start;
        whole.is_owned = !whole.bytes || whole.size != all[first].size;
        char *joined = whole.is_owned ? allocated(calloc(1, whole.size)) : NULL;
        for (const struct saved *piece = all + first; joined && piece < all + next; piece++)
            if (piece->bytes)
                memcpy(joined + (piece->start - whole.start), piece->bytes, piece->size);
        whole.bytes = joined ? joined : whole.bytes;
        all[kept++] = whole;
    }
    pieces->size = kept * sizeof *all;
}

static int by_start_then_size(const void *left, const void *right) {
    int order = by_start(left, right);
    return order ? order : by_start((const uint64_t *)right + 1, (const uint64_t *)left + 1);
}

static void take_pieces(struct view *view, struct reader pieces, const struct bases *bases) {
    while (pieces.left) {
        const struct piece *piece = READER_TAKE(&pieces, struct piece);
        struct reader bytes = reader_take_sized(&pieces);
        uint64_t start = bases_find(bases, piece->place);
        if (start && piece->size && (!bytes.left || bytes.left == piece->size))
            BUFFER_PUSH(&view->pieces, struct saved, start, piece->size,
                        bytes.left ? bytes.at : NULL, false);
    }
    buffer_sort(&view->pieces, sizeof(struct saved), by_start_then_size);
    join_pieces(&view->pieces);
}

static void note_block(const struct block *block, void *argument) {
    struct view *view = argument;
    if (heap_is_of_runtime(block->start))
        return;
    const struct shape *const *tagged = block->type ? map_find(&view->tags, block->type) : NULL;
    bool is_typed = tagged && block->shape != BLOCK_UNTYPED && block->shape != BLOCK_POOL;
    struct extent extent = {(uintptr_t)block->start, block->size, is_typed ? *tagged : NULL};
    // `new[]` may put a count first, which is all that does not divide.
    if (block->shape == BLOCK_NEW_ARRAY && is_typed && extent.element->size) {
        uint64_t lead = extent.size % extent.element->size;
        extent.start += lead;
        extent.size -= lead;
    }
    buffer_append(&view->blocks, &extent, sizeof extent);
}

// The heap keeps its bookkeeping inside itself, so it is set up in this process to be asked.
static void list_blocks(struct view *view, const struct heap_outline *outline) {
    if (!heap_prepare_restore(outline))
        fail("there is no memory to read the state's heap");
    BUFFER_EACH(&view->pieces, const struct saved, piece)
        if (heap_contains((void *)piece->start))
            memcpy((void *)piece->start, piece->bytes, piece->size);
    heap_each_block(note_block, view);
    buffer_sort(&view->blocks, sizeof(struct extent), by_start);
}

bool view_open(struct view *view, struct buffer *type_map, struct buffer *image, size_t lead) {
    *view = (struct view){.tags = MAP_OF(struct shape *)};
    buffer_swap(&view->type_map, type_map);
    buffer_swap(&view->image, image);
    struct bases bases = type_map_read(view);
    struct reader rest = reader_of(&view->image), sections[SECTIONS];
    reader_take(&rest, lead);
    const struct header *header = image_take_apart(rest, sections);
    take_pieces(view, sections[PIECES], &bases);
    bases_release(&bases);
    list_blocks(view, &header->outline);
    return view->variables.size > 0;
}

bool view_open_snapshot(struct view *view, const char *path) {
    struct buffer whole = {0}, type_map = {0};
    whole.data = text_read_file(path, &whole.size);
    whole.capacity = whole.size;
    *view = (struct view){0};
    if (!whole.data && errno != ENOENT)
        fail("cannot read %s: %s", path, strerror(errno));
    if (!whole.data)
        return false;
    struct reader rest = reader_of(&whole);
    uint64_t iteration = *READER_TAKE(&rest, uint64_t);
    struct reader text = reader_take_sized(&rest);
    buffer_append(&type_map, text.at, text.left);
    READER_TAKE(&rest, uint64_t);
    view_open(view, &type_map, &whole, (size_t)(rest.at - whole.data));
    view->iteration = iteration;
    return true;
}

void view_close(struct view *view) {
    BUFFER_EACH(&view->pieces, const struct saved, piece)
        if (piece->is_owned)
            free((void *)piece->bytes);
    BUFFER_EACH(&view->shapes, struct shape, shape)
        buffer_release(&shape->members);
    struct buffer *buffers[] = {&view->variables, &view->type_map, &view->image,
                                &view->shapes,    &view->pieces,   &view->blocks};
    for (size_t i = 0; i < sizeof buffers / sizeof(struct buffer *); i++)
        buffer_release(buffers[i]);
    map_release(&view->tags);
}

const char *view_at(const struct view *view, uint64_t address, uint64_t *room) {
    const struct saved *piece = first_after(&view->pieces, sizeof *piece, address);
    bool is_inside = piece && piece->start <= address;
    *room = !piece ? UINT64_MAX : piece->start + (is_inside ? piece->size : 0) - address;
    return is_inside ? piece->bytes + (address - piece->start) : NULL;
}

bool view_read(const struct view *view, uint64_t address, void *bytes, size_t size) {
    uint64_t room;
    const char *saved = view_at(view, address, &room);
    return saved && room >= size && memcpy(bytes, saved, size);
}

const struct extent *view_block_at(const struct view *view, uint64_t address) {
    const struct extent *block = first_after(&view->blocks, sizeof *block, address);
    return block && block->start <= address ? block : NULL;
}

static bool is_namesake(const struct variable *left, const struct variable *right) {
    return text_equal(left->name, right->name) && text_equal(left->scope, right->scope) &&
           left->is_skipped == right->is_skipped;
}

// Each thread has its own of a private variable.
const struct variable *view_counterpart(const struct view *view, const struct view *other,
                                        const struct variable *variable) {
    size_t earlier = 0;
    for (const struct variable *at = (const void *)other->variables.data; at < variable; at++)
        earlier += is_namesake(at, variable);
    BUFFER_EACH(&view->variables, const struct variable, candidate)
        if (is_namesake(candidate, variable) && earlier-- == 0)
            return candidate;
    return NULL;
}

bool view_contents(const struct view *view, const struct shape *shape, uint64_t address,
                   struct extent *contents) {
    static const struct shape character = {"char", 1, FORM_CHARACTER, NULL, {0}, NULL};
    uint64_t words[2];
    if (!view_read(view, address, words, sizeof words))
        return false;
    *contents = shape->form == FORM_STRING
                    ? (struct extent){words[0], words[1], &character}
                    : (struct extent){words[0], words[1] - words[0], shape->element};
    const struct extent *block = view_block_at(view, contents->start);
    return !contents->size ||
           (block ? contents->size <= block->start + block->size - contents->start
                  : contents->start - address < shape->size && contents->size < shape->size);
}

bool member_is_hidden(const struct member *member) {
    return !*member->name || text_starts_with(member->name, "_M_") ||
           text_starts_with(member->name, "__");
}

bool member_read_bits(const struct view *view, const struct member *member, uint64_t record,
                      uint64_t *value) {
    unsigned __int128 bits = 0;
    if (!view_read(view, record + member->offset / 8, &bits,
                   (member->offset % 8 + (size_t)member->bits + 7) / 8))
        return false;
    *value = (uint64_t)(bits >> member->offset % 8) & UINT64_MAX >> (64 - member->bits);
    return true;
}
