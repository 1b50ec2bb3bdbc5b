// The file that holds one node's part of a checkpoint; docs/internals/format.md specifies it. The
// ranks of the node append to it side by side, and each fills its slot in the head last.
#ifndef RESIL_STORE_ARCHIVE_H
#define RESIL_STORE_ARCHIVE_H

#include "base/buffer.h"
#include "base/report.h"

#define ARCHIVE_MAGIC "RESILCKP"
#define ARCHIVE_HEAD_END "ENDSLOTS"

enum {
    ARCHIVE_VERSION = 2,
    ARCHIVE_MARK_SIZE = 8,
    ARCHIVE_CHUNK_LIMIT = 1 << 16,
    ARCHIVE_SLOT_LIMIT = 1 << 20,
    ARCHIVE_LENDERS = 4, // earlier checkpoints that one may take unchanged chunks from
};

// This and the slot end with the checksum of what comes before it.
struct archive_header {
    char magic[ARCHIVE_MARK_SIZE];
    uint32_t version;
    uint32_t ranks;
    uint32_t nodes;
    uint32_t node;
    uint64_t slots;
    uint64_t job;
    uint64_t launch;
    uint64_t number;
    uint64_t iteration;
    uint64_t checksum;
};

struct archive_slot {
    uint64_t rank; // for the parity that a rank holds, the number of ranks more
    uint64_t index_offset;
    uint64_t index_size;
    uint64_t index_checksum;
    uint64_t size;   // of the record
    uint64_t stored; // what it has added to this file
    uint64_t lenders[ARCHIVE_LENDERS];
    uint64_t checksum;
};

enum archive_part { PART_DESCRIPTION, PART_SYMBOL_MAP, PART_LOG, PART_IMAGE, ARCHIVE_PARTS };
enum archive_encoding { ENCODING_RAW, ENCODING_ZEROS, ENCODING_ZSTD };

// An index is an array of these, in the order of the parts and of their bytes.
struct archive_chunk {
    uint64_t hash[2];
    uint64_t number; // the checkpoint, the node and the offset at which it is stored
    uint64_t offset;
    uint32_t node;
    uint32_t size;
    uint32_t stored;
    uint16_t encoding;
    uint16_t part;
};

_Static_assert(sizeof(struct archive_header) == 72 && sizeof(struct archive_slot) == 88 &&
                   sizeof(struct archive_chunk) == 48,
               "the format has no padding");

static inline uint64_t archive_slot_offset(uint64_t slot) {
    return sizeof(struct archive_header) + slot * sizeof(struct archive_slot);
}

// What one rank needs in order to resume.
struct archive_record {
    int rank;
    uint64_t slot;
    struct reader parts[ARCHIVE_PARTS];
    struct reader cuts; // rising offsets in the image, as size_t, at which a chunk should begin
    struct reader sums; // of the image in memory, if it has any
    size_t kept_bytes;  // unless 0, the rest of the image's memory is discarded as it is written
};

struct archive_request {
    const char *directory;
    struct archive_header header;
    uint64_t lenders[ARCHIVE_LENDERS]; // 0 for none
    bool compresses;
    void (*midway)(void); // called with the data in the file and the slot still empty; may be null
};

struct archive_receipt {
    struct buffer index;
    uint64_t stored;
    uint64_t borrowed[ARCHIVE_LENDERS];
};

// Adds a record to a partial checkpoint, durably. Chunks that are in `earlier`, the index of this
// rank's last record, are not written again. Returns 0 or an errno.
int archive_write(const struct archive_request *request, const struct archive_record *record,
                  const struct buffer *earlier, struct archive_receipt *receipt);

struct archive_head {
    struct archive_header header;
    struct buffer slots;
};

// These return false, and name the file and its fault, unless all that they read is sound.
bool archive_read_head(const char *directory, uint64_t number, uint32_t node,
                       struct archive_head *head, struct problem *problem);
bool archive_read_record(const char *directory, const struct archive_header *header,
                         const struct archive_slot *slot, struct buffer parts[ARCHIVE_PARTS],
                         struct buffer *index, struct problem *problem);

#endif
