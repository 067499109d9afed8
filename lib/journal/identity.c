/* Cells are short, so a call would cost as much as the hashing. */
#define XXH_INLINE_ALL

#include "journal/identity.h"

#include <strings.h>

#include "format/stable_hash.h"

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

struct br_key br__key_of_bytes(const char *bytes, size_t length) {
    return key_of(bytes, length, 0);
}

/* Adding makes the order of the parts irrelevant. Each is mixed with its name or place first. */
static void add_part(struct br_key *sum, struct br_key part, uint64_t place) {
    part = mix(part, place);
    *sum = (struct br_key){sum->high + part.high, sum->low + part.low};
}

struct br_key br__key_of_value(const struct br_value *value) {
    if (br__value_has_text(value))
        return key_of(value->text, value->length, value->type);
    struct br_key sum = {.low = value->flags & BR_TRUE};
    uint64_t place = 0;
    if (value->type == BR_ARRAY)
        BR_EACH_ELEMENT (element, value)
            add_part(&sum, br__key_of_value(element), place++);
    if (value->type == BR_OBJECT)
        BR_EACH_KEY (key, value)
            add_part(&sum, br__key_of_value(key + 1), XXH3_64bits(key->text, key->length));
    return mix(sum, value->type);
}

static bool are_digits(const char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (text[i] < '0' || text[i] > '9')
            return false;
    return length;
}

static inline bool is_word(const char *text, size_t length, const char *word) {
    return length == strlen(word) && (*text | 0x20) == *word &&
           strncasecmp(text, word, length) == 0;
}

/* Without the carriage return before `line_feed`, if it has one. */
static size_t line_length(const char *text, const char *line_feed) {
    return (size_t)(line_feed - text) - (line_feed > text && line_feed[-1] == '\r');
}

static struct br_key key_of_decimal(const char *text, size_t length, size_t mark) {
    while (text[length - 1] == '0')
        length--;
    struct br_key whole = key_of(text, mark, 0);
    if (length == mark + 1)
        return whole;
    return key_of(text + mark + 1, length - mark - 1, whole.low ^ whole.high);
}

/* Without what a spreadsheet respells as it saves: 4.50 as 4,5, true as TRUE, and line ends. */
static struct br_key key_of_cell(const char *text, size_t length) {
    if (is_word(text, length, "true"))
        return br__key_of_text("true");
    if (is_word(text, length, "false"))
        return br__key_of_text("false");
    size_t sign = *text == '-', mark = sign;
    while (mark < length && text[mark] != '.' && text[mark] != ',')
        mark++;
    if (mark < length && are_digits(text + sign, mark - sign) &&
        are_digits(text + mark + 1, length - mark - 1))
        return key_of_decimal(text, length, mark);
    uint64_t lines = 0;
    for (const char *end; (end = memchr(text, '\n', length));) {
        lines = key_of(text, line_length(text, end), lines).low;
        length -= (size_t)(end + 1 - text);
        text = end + 1;
    }
    return key_of(text, length, lines);
}

uint64_t br__column_hash(const struct br_value *name) {
    uint64_t column = 0;
    for (size_t i = 0; i < name->length; i++) {
        unsigned byte = (unsigned char)name->text[i];
        if (byte > ' ')
            column = column * 0x100000001b3 + (byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte);
    }
    return column;
}

void br__key_add_cell(struct br_key *key, uint64_t column, const char *text, size_t length) {
    if (length)
        add_part(key, key_of_cell(text, length), column);
}

/* A program that saves the file again may change the line ends inside a cell. */
static uint64_t hash_lines(const char *text, size_t length, uint64_t hash) {
    for (const char *end; (end = memchr(text, '\n', length));) {
        hash = XXH3_64bits_withSeed(text, line_length(text, end), hash);
        length -= (size_t)(end + 1 - text);
        text = end + 1;
    }
    return XXH3_64bits_withSeed(text, length, hash);
}

static uint64_t hash_loosely(const char *text, size_t length, uint64_t column, uint64_t exact) {
    uint64_t hash;
    if (is_word(text, length, "true"))
        return br__hash_number(column, true);
    if (is_word(text, length, "false"))
        return br__hash_number(column, false);
    if (*text > '9')
        return exact;
    return br__number_hash(text, length, column, &hash) ? hash : exact;
}

void br__identity_add_cell(struct br_identity *identity, uint64_t column, const char *text,
                           size_t length) {
    if (!length)
        return;
    uint64_t exact = hash_lines(text, length, column);
    identity->text += exact;
    identity->loose += hash_loosely(text, length, column, exact);
}

struct br_error *br__digest_of_file(const char *path, struct br_worker *worker,
                                    const struct br_stamp *stamp, uint64_t *digest) {
    struct br_file file;
    XXH3_state_t state;
    XXH3_64bits_reset(&state);
    struct br_error *err = br__file_open(&file, path, worker);
    char block[65536];
    for (size_t got;
         !err && !(err = file.stream.read(&file.stream, block, sizeof block, &got)) && got;)
        XXH3_64bits_update(&state, block, got);
    *digest = XXH3_64bits_digest(&state);
    file.stamp = *stamp;
    if (!err)
        err = br__file_check_unchanged(&file);
    br__file_close(&file);
    return err;
}

struct br_key br__key_for_server(const struct br_item *item, uint64_t journal_id) {
    return mix(item->key, br__hash_number(journal_id, br__item_version(item)));
}

struct br_key br__key_of_repeat(struct br_key first, uint32_t number) {
    return mix(first, number);
}

uint64_t br__identity_version(const struct br_stamp *stamp, uint64_t salt) {
    return salt ^ (stamp->inode ? br__hash_number(stamp->size, (uint64_t)stamp->modified_ns) : 0);
}

uint64_t br__item_version(const struct br_item *item) {
    return item->is_send ? item->salt : br__identity_version(&item->stamp, item->salt);
}

uint64_t br__identity_salt(const struct br_checksum *checksum) {
    uint64_t salt = 0;
    for (; checksum; checksum = checksum->also)
        salt = XXH3_64bits_withSeed(checksum->digest, br__hash_size(checksum->hash), salt);
    return salt;
}
