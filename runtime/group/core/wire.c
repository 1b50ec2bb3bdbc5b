#include "core/wire.h"

#include <string.h>

enum { KIND_METADATA = STATUSES, CURSOR_OFFSET = 3, CARD_SIZE = 28 };

static void put(struct writer *writer, uint64_t value, size_t size) {
    for (size_t i = 0; i < size; i++)
        writer->bytes[writer->size++] = (unsigned char)(value >> 8 * i);
}

static void put_bytes(struct writer *writer, const unsigned char *bytes, size_t size) {
    memcpy(writer->bytes + writer->size, bytes, size);
    writer->size += size;
}

static void put_card(struct writer *writer, const struct resil_group_card *card) {
    put(writer, card->id, 8);
    put_bytes(writer, card->address, sizeof card->address);
    put(writer, card->udp_port, 2);
    put(writer, card->tcp_port, 2);
}

void wire_begin(struct writer *writer, const struct header *header) {
    writer->size = 0;
    put(writer, WIRE_VERSION, 1);
    put(writer, header->type, 1);
    put(writer, header->is_from_observer, 1);
    put(writer, header->cursor, 4);
    put_card(writer, &header->sender);
    put(writer, header->incarnation, 4);
    put(writer, header->recipient, 8);
    put(writer, header->stamp, 8);
    put(writer, header->token, 4);
    put(writer, header->subject, 8);
    put(writer, header->digest, 4);
    if (header->type == MESSAGE_SYNC_REQUEST)
        for (int i = 0; i < DIGEST_BUCKETS; i++)
            put(writer, header->buckets[i], 4);
}

void wire_set_cursor(struct writer *writer, uint32_t cursor) {
    size_t size = writer->size;
    writer->size = CURSOR_OFFSET;
    put(writer, cursor, 4);
    writer->size = size;
}

static size_t size_of(const struct record *record) {
    if (record->is_metadata)
        return 1 + 4 + 8 + 2 + record->size;
    return 1 + 4 + CARD_SIZE + 1 + 8 * record->accusers.count;
}

bool wire_add(struct writer *writer, const struct record *record) {
    if (size_of(record) > WIRE_LIMIT - writer->size)
        return false;
    put(writer, record->is_metadata ? KIND_METADATA : (int)record->status, 1);
    put(writer, record->version, 4);
    if (record->is_metadata) {
        put(writer, record->card.id, 8);
        put(writer, record->size, 2);
        put_bytes(writer, record->bytes, record->size);
        return true;
    }
    put_card(writer, &record->card);
    put(writer, record->accusers.count, 1);
    for (int i = 0; i < record->accusers.count; i++)
        put(writer, record->accusers.ids[i], 8);
    return true;
}

static const unsigned char *take_bytes(struct reader *reader, size_t size) {
    if (size > (size_t)(reader->end - reader->at)) {
        reader->has_failed = true;
        return NULL;
    }
    reader->at += size;
    return reader->at - size;
}

static uint64_t take(struct reader *reader, size_t size) {
    const unsigned char *bytes = take_bytes(reader, size);
    uint64_t value = 0;
    for (size_t i = 0; bytes && i < size; i++)
        value |= (uint64_t)bytes[i] << 8 * i;
    return value;
}

static unsigned take_up_to(struct reader *reader, size_t size, unsigned most) {
    uint64_t value = take(reader, size);
    reader->has_failed |= value > most;
    return value > most ? 0 : value;
}

static struct resil_group_card take_card(struct reader *reader) {
    struct resil_group_card card = {.id = take(reader, 8)};
    const unsigned char *address = take_bytes(reader, sizeof card.address);
    if (address)
        memcpy(card.address, address, sizeof card.address);
    card.udp_port = take(reader, 2);
    card.tcp_port = take(reader, 2);
    return card;
}

bool wire_next(struct reader *records, struct record *record) {
    if (records->has_failed || records->at == records->end)
        return false;
    unsigned kind = take_up_to(records, 1, KIND_METADATA);
    *record = (struct record){.is_metadata = kind == KIND_METADATA, .version = take(records, 4)};
    if (record->is_metadata) {
        record->card.id = take(records, 8);
        record->size = take_up_to(records, 2, RESIL_GROUP_METADATA_LIMIT);
        record->bytes = take_bytes(records, record->size);
    } else {
        record->status = kind;
        record->card = take_card(records);
        record->accusers.count = take_up_to(records, 1, ACCUSER_LIMIT);
        for (int i = 0; i < record->accusers.count; i++)
            record->accusers.ids[i] = take(records, 8);
    }
    return !records->has_failed;
}

bool wire_parse(const unsigned char *bytes, size_t size, struct header *header,
                struct reader *records) {
    struct reader reader = {.at = bytes, .end = bytes + size};
    if (size > WIRE_LIMIT || take(&reader, 1) != WIRE_VERSION)
        return false;
    header->type = take_up_to(&reader, 1, MESSAGE_TYPES - 1);
    header->is_from_observer = take_up_to(&reader, 1, 1);
    header->cursor = take(&reader, 4);
    header->sender = take_card(&reader);
    header->incarnation = take(&reader, 4);
    header->recipient = take(&reader, 8);
    header->stamp = take(&reader, 8);
    header->token = take(&reader, 4);
    header->subject = take(&reader, 8);
    header->digest = take(&reader, 4);
    if (header->type == MESSAGE_SYNC_REQUEST)
        for (int i = 0; i < DIGEST_BUCKETS; i++)
            header->buckets[i] = take(&reader, 4);
    *records = reader;
    struct record record;
    while (wire_next(&reader, &record))
        continue;
    return !reader.has_failed;
}
