#include "base/map.h"
#include "base/spill.h"
#include "store/archive.h"
#include "store/catalog.h"
#include "store/writeback.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

enum { BATCH = 128, FASTEST_LEVEL = 1 };

// A checkpoint that borrows is lost with its lender, which a small saving is not worth.
enum { LEAST_BORROWED = 1 << 18, LEAST_BORROWED_SHARE = 16 };

#define EACH_CHUNK(index, chunk) BUFFER_EACH(index, struct archive_chunk, chunk)

static void add_chunks(struct buffer *index, enum archive_part part, const char *bytes,
                       size_t size) {
    for (size_t now; size; bytes += now, size -= now) {
        now = size < ARCHIVE_CHUNK_LIMIT ? size : ARCHIVE_CHUNK_LIMIT;
        XXH128_hash_t hash = XXH3_128bits(bytes, now);
        bool is_zero = !*bytes && memcmp(bytes, bytes + 1, now - 1) == 0;
        BUFFER_PUSH(index, struct archive_chunk, .hash = {hash.low64, hash.high64},
                    .size = (uint32_t)now, .encoding = is_zero ? ENCODING_ZEROS : ENCODING_RAW,
                    .part = (uint16_t)part);
        spill_note_use(bytes, now);
    }
}

static uint64_t cut_into_chunks(const struct archive_record *record, struct buffer *index) {
    uint64_t size = 0;
    index->size = 0;
    for (enum archive_part part = 0; part < ARCHIVE_PARTS; part++) {
        struct reader bytes = record->parts[part];
        size_t done = 0;
        for (struct reader cuts = record->cuts; part == PART_IMAGE && cuts.left;) {
            size_t cut = *READER_TAKE(&cuts, size_t);
            add_chunks(index, part, bytes.at + done, cut - done);
            done = cut;
        }
        if (bytes.left)
            add_chunks(index, part, bytes.at + done, bytes.left - done);
        size += bytes.left;
    }
    return size;
}

static int lender_of(const struct archive_request *request, const struct archive_chunk *chunk) {
    for (int i = 0; i < ARCHIVE_LENDERS; i++)
        if (chunk->number && request->lenders[i] == chunk->number)
            return i;
    return -1;
}

// A lender's file may have been removed or cut short since it was written.
static struct map list_offers(const struct archive_request *request, const struct buffer *earlier) {
    struct map offers = MAP_OF(struct archive_chunk), sizes = MAP_OF(uint64_t);
    EACH_CHUNK(earlier, chunk) {
        if (lender_of(request, chunk) < 0)
            continue;
        bool is_new;
        uint64_t *size =
            map_insert(&sizes, hash_mix(hash_mix(0, chunk->number), chunk->node) | 1, &is_new);
        struct catalog_file file;
        if (is_new && catalog_open(request->directory, chunk->number, chunk->node, &file)) {
            *size = file.size;
            close(file.fd);
        }
        if (chunk->offset + chunk->stored <= *size)
            *(struct archive_chunk *)map_insert(&offers, chunk->hash[0] | 1, NULL) = *chunk;
    }
    map_release(&sizes);
    return offers;
}

static const struct archive_chunk *find_offer(const struct map *offers,
                                              const struct archive_chunk *chunk) {
    const struct archive_chunk *offer = map_find(offers, chunk->hash[0] | 1);
    return offer && offer->size == chunk->size && offer->hash[0] == chunk->hash[0] &&
                   offer->hash[1] == chunk->hash[1]
               ? offer
               : NULL;
}

static void borrow(const struct archive_request *request, const struct buffer *earlier,
                   struct archive_receipt *receipt) {
    struct map offers = list_offers(request, earlier);
    uint64_t total = 0, unchanged = 0;
    EACH_CHUNK(&receipt->index, chunk) {
        total += chunk->encoding == ENCODING_ZEROS ? 0 : chunk->size;
        unchanged += find_offer(&offers, chunk) ? chunk->size : 0;
    }
    bool is_worth_it = unchanged >= LEAST_BORROWED && unchanged >= total / LEAST_BORROWED_SHARE;
    EACH_CHUNK(&receipt->index, chunk) {
        const struct archive_chunk *offer = is_worth_it ? find_offer(&offers, chunk) : NULL;
        if (!offer)
            continue;
        uint16_t part = chunk->part;
        *chunk = *offer;
        chunk->part = part;
        receipt->borrowed[lender_of(request, chunk)] += chunk->stored;
    }
    map_release(&offers);
}

struct appender {
    int fd;
    int error;
    uint64_t total;
    struct writeback writeback;
    ZSTD_CCtx *compressor;
    char *compressed;
    int count;
    struct iovec pieces[BATCH];
    uint64_t *offsets[BATCH]; // each gets that of its piece
};

// One kernel keeps the appends of its processes apart, on any file system.
static void flush(struct appender *out) {
    uint64_t size = 0;
    for (int i = 0; i < out->count; i++)
        size += out->pieces[i].iov_len;
    ssize_t written = out->error ? 0 : writev(out->fd, out->pieces, out->count);
    if (!out->error && written != (ssize_t)size)
        out->error = written < 0 ? errno : ENOSPC;
    uint64_t offset = (uint64_t)lseek(out->fd, 0, SEEK_CUR) - size;
    if (!out->error)
        out->error = writeback_follow(&out->writeback, out->fd, offset, size);
    for (int i = 0; i < out->count; offset += out->pieces[i++].iov_len) {
        *out->offsets[i] = offset;
        spill_note_use(out->pieces[i].iov_base, out->pieces[i].iov_len);
    }
    out->total += size;
    out->count = 0;
}

static void append(struct appender *out, const void *bytes, size_t size, uint64_t *offset) {
    out->pieces[out->count] = (struct iovec){(void *)bytes, size};
    out->offsets[out->count++] = offset;
    if (out->count == BATCH)
        flush(out);
}

static void append_chunk(struct appender *out, struct archive_chunk *chunk, const char *bytes) {
    chunk->stored = chunk->size;
    if (out->compressor) {
        char *room = out->compressed + (size_t)out->count * ARCHIVE_CHUNK_LIMIT;
        size_t size = ZSTD_compressCCtx(out->compressor, room, chunk->size - 1, bytes, chunk->size,
                                        FASTEST_LEVEL);
        if (!ZSTD_isError(size)) {
            spill_note_use(bytes, chunk->size);
            bytes = room;
            chunk->stored = (uint32_t)size;
            chunk->encoding = ENCODING_ZSTD;
        }
    }
    append(out, bytes, chunk->stored, &chunk->offset);
}

static int append_record(int fd, const struct archive_request *request,
                         const struct archive_record *record, struct buffer *index,
                         struct archive_slot *slot) {
    struct appender out = {.fd = fd};
    if (request->compresses) {
        out.compressor = ZSTD_createCCtx();
        out.compressed = checked_calloc(BATCH, ARCHIVE_CHUNK_LIMIT);
    }
    struct reader parts[ARCHIVE_PARTS];
    memcpy(parts, record->parts, sizeof parts);
    const char *unwritten = parts[PART_IMAGE].at + record->kept_bytes;
    EACH_CHUNK(index, chunk) {
        if (record->kept_bytes && !out.count)
            unwritten = buffer_discard(unwritten, parts[PART_IMAGE].at);
        const char *bytes = reader_take(&parts[chunk->part], chunk->size);
        if (out.error || chunk->number || chunk->encoding == ENCODING_ZEROS)
            continue;
        chunk->number = request->header.number;
        chunk->node = request->header.node;
        append_chunk(&out, chunk, bytes);
    }
    flush(&out);
    if (record->kept_bytes)
        buffer_discard(unwritten, parts[PART_IMAGE].at);
    append(&out, index->data, index->size, &slot->index_offset);
    flush(&out);
    slot->index_size = index->size;
    slot->index_checksum = XXH3_64bits(index->data, index->size);
    slot->stored = out.total;
    ZSTD_freeCCtx(out.compressor);
    free(out.compressed);
    return out.error;
}

static int write_at(int fd, const void *bytes, size_t size, uint64_t offset) {
    ssize_t written = pwrite(fd, bytes, size, (off_t)offset);
    return written == (ssize_t)size ? 0 : written < 0 ? errno : ENOSPC;
}

// Every writer puts the end of the head there first, so that no append lands inside it.
static int begin_file(int fd, struct archive_header header, uint64_t slot) {
    int error =
        write_at(fd, ARCHIVE_HEAD_END, ARCHIVE_MARK_SIZE, archive_slot_offset(header.slots));
    if (error || slot)
        return error;
    memcpy(header.magic, ARCHIVE_MAGIC, sizeof header.magic);
    header.version = ARCHIVE_VERSION;
    header.checksum = XXH3_64bits(&header, offsetof(struct archive_header, checksum));
    return write_at(fd, &header, sizeof header, 0);
}

// The data is on the disk before the slot says so.
static int seal(int fd, struct archive_slot *slot, uint64_t place) {
    slot->checksum = XXH3_64bits(slot, offsetof(struct archive_slot, checksum));
    if (fdatasync(fd) != 0)
        return errno;
    int error = write_at(fd, slot, sizeof *slot, archive_slot_offset(place));
    return error ? error : fdatasync(fd) != 0 ? errno : 0;
}

int archive_write(const struct archive_request *request, const struct archive_record *record,
                  const struct buffer *earlier, struct archive_receipt *receipt) {
    *receipt = (struct archive_receipt){.index = receipt->index};
    struct archive_slot slot = {.rank = (uint64_t)record->rank,
                                .size = cut_into_chunks(record, &receipt->index)};
    borrow(request, earlier, receipt);
    for (int i = 0; i < ARCHIVE_LENDERS; i++)
        slot.lenders[i] = receipt->borrowed[i] ? request->lenders[i] : 0;

    struct path_text path =
        catalog_node_path(request->directory, (struct listing){request->header.number, PARTIAL},
                          request->header.node);
    int head = open(path.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    int tail = head < 0 ? -1 : open(path.text, O_WRONLY | O_APPEND | O_CLOEXEC);
    int error = tail < 0 ? errno : begin_file(head, request->header, record->slot);
    if (!error)
        error = append_record(tail, request, record, &receipt->index, &slot);
    if (tail >= 0 && close(tail) != 0 && !error)
        error = errno;
    if (!error && request->midway)
        request->midway();
    if (!error)
        error = seal(head, &slot, record->slot);
    if (head >= 0)
        close(head);
    receipt->stored = slot.stored;
    return error;
}
