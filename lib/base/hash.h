/* Mixing things into a hash. Journals store the results, so they must never change. */
#ifndef BR_BASE_HASH_H
#define BR_BASE_HASH_H

#include <endian.h>
#include <stdint.h>
#include <string.h>
#include <xxhash.h>

static inline uint64_t br__hash_number(uint64_t hash, uint64_t number) {
    number = htole64(number);
    return XXH3_64bits_withSeed(&number, sizeof number, hash);
}

/** `text` may be NULL. */
static inline uint64_t br__hash_text(uint64_t hash, const char *text) {
    return XXH3_64bits_withSeed(text, text ? strlen(text) + 1 : 0, hash);
}

#endif
