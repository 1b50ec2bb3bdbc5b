// Trusts no length and no offset, since a file may be damaged in any way.
#include "base/spill.h"
#include "store/archive.h"
#include "store/catalog.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

// A fuzzer cannot guess checksums, and is to reach the checks behind them.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
enum { COMPARES_CHECKSUMS = false };
#else
enum { COMPARES_CHECKSUMS = true };
#endif

static bool sums_to(const void *bytes, size_t size, uint64_t checksum) {
    return !COMPARES_CHECKSUMS || XXH3_64bits(bytes, size) == checksum;
}

static bool open_file(const char *directory, uint64_t number, uint32_t node,
                      struct catalog_file *file, struct problem *problem) {
    if (catalog_open(directory, number, node, file))
        return true;
    return errno == ENOENT
               ? problem_set(problem, "%s is missing", file->path.text)
               : problem_set(problem, "%s cannot be read: %s", file->path.text, strerror(errno));
}

static bool damaged(const struct catalog_file *file, const char *where, struct problem *problem) {
    return problem_set(problem, "%s is damaged in %s", file->path.text, where);
}

// Appends to `into`.
static bool read_at(const struct catalog_file *file, uint64_t offset, uint64_t size,
                    struct buffer *into, struct problem *problem) {
    if (offset > file->size || size > file->size - offset)
        return problem_set(problem, "%s is truncated", file->path.text);
    char *bytes = buffer_extend(into, size);
    for (ssize_t got; size; size -= (size_t)got, offset += (size_t)got, bytes += got)
        if ((got = pread(file->fd, bytes, size, (off_t)offset)) <= 0)
            return problem_set(problem, "%s cannot be read: %s", file->path.text,
                               strerror(got ? errno : EIO));
    return true;
}

static bool read_header(const struct catalog_file *file, struct archive_head *head,
                        struct problem *problem) {
    struct archive_header *header = &head->header;
    head->slots.size = 0;
    if (!read_at(file, 0, sizeof *header, &head->slots, problem))
        return false;
    memcpy(header, head->slots.data, sizeof *header);
    head->slots.size = 0;
    if (memcmp(header->magic, ARCHIVE_MAGIC, sizeof header->magic) != 0 ||
        !sums_to(header, offsetof(struct archive_header, checksum), header->checksum))
        return damaged(file, "its header", problem);
    if (!header->version || header->version > ARCHIVE_VERSION)
        return problem_set(problem, "%s has format %u, which needs a later Resil", file->path.text,
                           header->version);
    return (header->slots <= ARCHIVE_SLOT_LIMIT && header->node < header->nodes &&
            header->nodes <= header->ranks && header->ranks <= INT32_MAX) ||
           damaged(file, "its header", problem);
}

static bool read_slots(const struct catalog_file *file, struct archive_head *head,
                       struct problem *problem) {
    size_t size = head->header.slots * sizeof(struct archive_slot);
    if (!read_at(file, archive_slot_offset(0), size + ARCHIVE_MARK_SIZE, &head->slots, problem))
        return false;
    head->slots.size = size;
    bool is_sound = memcmp(head->slots.data + size, ARCHIVE_HEAD_END, ARCHIVE_MARK_SIZE) == 0;
    BUFFER_EACH(&head->slots, const struct archive_slot, slot)
        is_sound &= sums_to(slot, offsetof(struct archive_slot, checksum), slot->checksum) &&
                    slot->rank < 2 * (uint64_t)head->header.ranks;
    return is_sound || damaged(file, "its list of ranks", problem);
}

bool archive_read_head(const char *directory, uint64_t number, uint32_t node,
                       struct archive_head *head, struct problem *problem) {
    struct catalog_file file;
    if (!open_file(directory, number, node, &file, problem))
        return false;
    bool is_sound = read_header(&file, head, problem) && read_slots(&file, head, problem);
    if (is_sound && (head->header.number != number || head->header.node != node))
        is_sound = problem_set(problem, "%s was written under another name", file.path.text);
    close(file.fd);
    return is_sound;
}

// Chunks mostly come from a few files, which stay open.
enum { FILES_OPEN = ARCHIVE_LENDERS + 1 };

struct source {
    const char *directory;
    struct problem *problem;
    struct buffer scratch;
    unsigned opened;
    struct open_file {
        uint64_t number;
        uint32_t node;
        struct catalog_file file;
    } files[FILES_OPEN];
};

static const struct catalog_file *file_for(struct source *source, uint64_t number, uint32_t node) {
    for (unsigned i = 0; i < source->opened && i < FILES_OPEN; i++)
        if (source->files[i].number == number && source->files[i].node == node)
            return &source->files[i].file;
    struct open_file next = {.number = number, .node = node};
    if (!open_file(source->directory, number, node, &next.file, source->problem))
        return NULL;
    struct open_file *place = &source->files[source->opened % FILES_OPEN];
    if (source->opened++ >= FILES_OPEN)
        close(place->file.fd);
    *place = next;
    return &place->file;
}

static bool is_well_formed(const struct archive_chunk *chunk) {
    bool fits = chunk->encoding == ENCODING_RAW    ? chunk->stored == chunk->size
                : chunk->encoding == ENCODING_ZSTD ? chunk->stored < chunk->size
                                                   : chunk->encoding == ENCODING_ZEROS;
    return fits && chunk->part < ARCHIVE_PARTS && chunk->size && chunk->size <= ARCHIVE_CHUNK_LIMIT;
}

static bool read_index(struct source *source, const struct archive_header *header,
                       const struct archive_slot *slot, struct buffer *index) {
    const struct catalog_file *file = file_for(source, header->number, header->node);
    index->size = 0;
    if (!file || !read_at(file, slot->index_offset, slot->index_size, index, source->problem))
        return false;
    if (index->size % sizeof(struct archive_chunk) ||
        !sums_to(index->data, index->size, slot->index_checksum))
        return damaged(file, "an index", source->problem);
    uint64_t size = 0;
    BUFFER_EACH(index, const struct archive_chunk, chunk) {
        if (!is_well_formed(chunk))
            return damaged(file, "an index", source->problem);
        size += chunk->size;
    }
    return size == slot->size || damaged(file, "an index", source->problem);
}

static bool read_chunk(struct source *source, const struct archive_chunk *chunk,
                       struct buffer *part) {
    if (chunk->encoding == ENCODING_ZEROS) {
        memset(buffer_extend(part, chunk->size), 0, chunk->size);
        return true;
    }
    const struct catalog_file *file = file_for(source, chunk->number, chunk->node);
    bool is_raw = chunk->encoding == ENCODING_RAW;
    source->scratch.size = 0;
    if (!file || !read_at(file, chunk->offset, chunk->stored, is_raw ? part : &source->scratch,
                          source->problem))
        return false;
    if (!is_raw && ZSTD_decompress(buffer_extend(part, chunk->size), chunk->size,
                                   source->scratch.data, chunk->stored) != chunk->size)
        return damaged(file, "its data", source->problem);
    XXH128_hash_t hash = XXH3_128bits(part->data + part->size - chunk->size, chunk->size);
    return !COMPARES_CHECKSUMS || (hash.low64 == chunk->hash[0] && hash.high64 == chunk->hash[1]) ||
           damaged(file, "its data", source->problem);
}

bool archive_read_record(const char *directory, const struct archive_header *header,
                         const struct archive_slot *slot, struct buffer parts[ARCHIVE_PARTS],
                         struct buffer *index, struct problem *problem) {
    struct source source = {.directory = directory, .problem = problem};
    for (enum archive_part part = 0; part < ARCHIVE_PARTS; part++)
        parts[part].size = 0;
    bool is_sound = read_index(&source, header, slot, index);
    for (size_t i = 0; is_sound && i < BUFFER_COUNT(index, struct archive_chunk); i++) {
        const struct archive_chunk *chunk = BUFFER_AT(index, struct archive_chunk, i);
        struct buffer *part = &parts[chunk->part];
        if ((is_sound = read_chunk(&source, chunk, part)))
            spill_note_use(part->data + part->size - chunk->size, chunk->size);
    }
    for (unsigned i = 0; i < source.opened && i < FILES_OPEN; i++)
        close(source.files[i].file.fd);
    buffer_release(&source.scratch);
    return is_sound;
}
