// Messages as bytes: a header, then records up to the end. Numbers are little-endian.
#ifndef RESIL_GROUP_WIRE_H
#define RESIL_GROUP_WIRE_H

#include "resil_group.h"

enum {
    WIRE_VERSION = 1,
    WIRE_LIMIT = 1200, // with its tag, a datagram fits IPv6's least MTU
    DIGEST_BUCKETS = 32,
    ACCUSER_LIMIT = 3
};

enum message_type {
    MESSAGE_PING,
    MESSAGE_ACK,
    MESSAGE_ASK,          // prober to helper: ping `subject` for me
    MESSAGE_RECEIPT,      // helper to prober; it does the work of Lifeguard's nack
    MESSAGE_RELAYED_PING, // helper to target, for `subject`
    MESSAGE_RELAYED_ACK,  // target to helper, for `subject`
    MESSAGE_VOUCH,        // helper to prober: `subject` has answered
    MESSAGE_GOSSIP,
    MESSAGE_SYNC_REQUEST,
    MESSAGE_SYNC_PAGE,
    MESSAGE_TYPES
};

// Within one incarnation, a later status overrides an earlier.
enum status { STATUS_ALIVE, STATUS_SUSPECT, STATUS_DEAD, STATUS_REPORTED, STATUS_LEFT, STATUSES };

struct header {
    enum message_type type;
    bool is_from_observer;
    struct resil_group_card sender;
    uint32_t incarnation;
    uint64_t recipient;
    uint64_t stamp; // grows with each message of the sender, and across its restarts
    uint32_t token; // an answer repeats it
    uint64_t subject;
    uint32_t digest;
    uint32_t cursor;                  // where a page starts; in a page, where the next does, or 0
    uint32_t buckets[DIGEST_BUCKETS]; // only in a sync request
};

struct accusers {
    uint8_t count;
    uint64_t ids[ACCUSER_LIMIT];
};

struct record {
    bool is_metadata;
    struct resil_group_card card; // of metadata, only the id
    uint32_t version;             // the incarnation, or the revision of the metadata
    enum status status;
    struct accusers accusers;
    uint16_t size;
    const unsigned char *bytes;
};

struct writer {
    size_t size;
    unsigned char bytes[WIRE_LIMIT];
};

struct reader {
    const unsigned char *at, *end;
    bool has_failed;
};

void wire_begin(struct writer *writer, const struct header *header);
// False, with nothing written, if the record does not fit.
bool wire_add(struct writer *writer, const struct record *record);
void wire_set_cursor(struct writer *writer, uint32_t cursor);

// Checks the whole message, so that none is ever applied in part. `records` points into `bytes`.
bool wire_parse(const unsigned char *bytes, size_t size, struct header *header,
                struct reader *records);
bool wire_next(struct reader *records, struct record *record);

#endif
