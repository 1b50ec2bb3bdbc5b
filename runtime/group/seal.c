#include "seal.h"

#include <sodium.h>

_Static_assert(crypto_auth_BYTES == SEAL_SIZE, "the size of a seal");
_Static_assert(crypto_auth_KEYBYTES == RESIL_GROUP_KEY_SIZE, "the size of a key");
_Static_assert(crypto_kdf_KEYBYTES == RESIL_GROUP_KEY_SIZE, "the size of a key");

bool seal_prepare(void) {
    return sodium_init() >= 0;
}

void seal_derive(struct keys *keys, const unsigned char *key) {
    for (int purpose = 0; purpose < PURPOSES; purpose++)
        crypto_kdf_derive_from_key(keys->of[purpose], RESIL_GROUP_KEY_SIZE, purpose, "resilgrp",
                                   key);
}

void seal_make(const struct keys *keys, enum purpose purpose, const unsigned char *bytes,
               size_t size, unsigned char *seal) {
    crypto_auth(seal, bytes, size, keys->of[purpose]);
}

bool seal_is_good(const struct keys *keys, enum purpose purpose, const unsigned char *bytes,
                  size_t size, const unsigned char *seal) {
    return crypto_auth_verify(seal, bytes, size, keys->of[purpose]) == 0;
}

void seal_random(void *bytes, size_t size) {
    randombytes_buf(bytes, size);
}

bool resil_group_make_key(unsigned char key[RESIL_GROUP_KEY_SIZE]) {
    if (!seal_prepare())
        return false;
    seal_random(key, RESIL_GROUP_KEY_SIZE);
    return true;
}
