// Authentication with the group's key: HMAC-SHA-512-256, by libsodium.
#ifndef RESIL_GROUP_SEAL_H
#define RESIL_GROUP_SEAL_H

#include "resil_group.h"

enum { SEAL_SIZE = 32 };

// A seal made for one purpose is no good for another.
enum purpose { PURPOSE_DATAGRAM, PURPOSE_KNOCK, PURPOSE_ANSWER, PURPOSES };

struct keys {
    unsigned char of[PURPOSES][RESIL_GROUP_KEY_SIZE];
};

// False if libsodium cannot start. Call it before anything else here.
bool seal_prepare(void);
void seal_derive(struct keys *keys, const unsigned char *key);
void seal_make(const struct keys *keys, enum purpose purpose, const unsigned char *bytes,
               size_t size, unsigned char *seal);
bool seal_is_good(const struct keys *keys, enum purpose purpose, const unsigned char *bytes,
                  size_t size, const unsigned char *seal);
void seal_random(void *bytes, size_t size);

#endif
