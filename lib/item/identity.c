#include "item/identity.h"

#include <endian.h>
#include <xxhash.h>

static struct br_key key_of(const void *bytes, size_t length, uint64_t seed) {
    XXH128_hash_t hash = XXH3_128bits_withSeed(bytes, length, seed);
    return (struct br_key){hash.high64, hash.low64};
}

static struct br_key mix(struct br_key key, uint64_t seed) {
    const uint64_t words[] = {htole64(key.high), htole64(key.low)};
    return key_of(words, sizeof words, seed);
}

struct br_key br__key_of_text(const char *text) {
    return key_of(text, strlen(text), 0);
}

struct br_key br__key_of_repeat(struct br_key first, uint32_t number) {
    return mix(first, number);
}

uint64_t br__hash_number(uint64_t hash, uint64_t number) {
    number = htole64(number);
    return XXH3_64bits_withSeed(&number, sizeof number, hash);
}

uint64_t br__hash_text(uint64_t hash, const char *text) {
    return XXH3_64bits_withSeed(text, text ? strlen(text) + 1 : 0, hash);
}

uint64_t br__identity_version(const struct br_stamp *stamp, const struct br_checksum *checksum) {
    uint64_t version =
        stamp->inode ? br__hash_number(stamp->size, (uint64_t)stamp->modified_ns) : 0;
    for (; checksum; checksum = checksum->also)
        version = XXH3_64bits_withSeed(checksum->digest, br__hash_size(checksum->hash), version);
    return version;
}
