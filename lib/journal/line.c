#include "journal/line.h"

#include <endian.h>
#include <xxhash.h>

/* Offsets in "checksum TS key version text". */
enum { TYPE = 9, KEY = 12, VERSION = 45, ENTRY = 62 };
enum { WORD_SIZE = 17 };

/* All eight digits are worked out at once, one in each byte of a word. */
static void put_hex8(char *out, uint32_t number) {
    uint64_t word = number;
    word = (word | word << 16) & 0x0000ffff0000ffff;
    word = (word | word << 8) & 0x00ff00ff00ff00ff;
    word = (word | word << 4) & 0x0f0f0f0f0f0f0f0f;
    uint64_t letters = (word + 0x0606060606060606) >> 4 & 0x0101010101010101;
    word = htobe64(word + 0x3030303030303030 + letters * ('a' - '9' - 1));
    memcpy(out, &word, sizeof word);
}

static void put_hex16(char *out, uint64_t number) {
    put_hex8(out, (uint32_t)(number >> 32));
    put_hex8(out + 8, (uint32_t)number);
}

/* The checksum has vouched for the digits, or is about to be compared. */
static uint64_t get_hex8(const char *text) {
    uint64_t word;
    memcpy(&word, text, sizeof word);
    word = be64toh(word);
    word = (word & 0x0f0f0f0f0f0f0f0f) + (word >> 6 & 0x0101010101010101) * 9;
    word = (word | word >> 4) & 0x00ff00ff00ff00ff;
    word = (word | word >> 8) & 0x0000ffff0000ffff;
    return (word | word >> 16) & 0xffffffff;
}

static uint64_t get_hex16(const char *text) {
    return get_hex8(text) << 32 | get_hex8(text + 8);
}

static uint32_t checksum_of(const char *text, size_t length) {
    return (uint32_t)XXH3_64bits(text + TYPE, length - TYPE);
}

void br__journal_line_write(struct br_buf *out, const struct br_journal_line *line) {
    size_t length = ENTRY + line->length;
    if (!br__buf_reserve(out, length + 1))
        return;
    char *text = memset(out->data + out->length, ' ', ENTRY);
    text[TYPE] = line->type;
    text[TYPE + 1] = (char)(line->state ? line->state : '-');
    put_hex16(text + KEY, line->key.high);
    put_hex16(text + KEY + 16, line->key.low);
    put_hex16(text + VERSION, line->version);
    if (line->length)
        memcpy(text + ENTRY, line->text, line->length);
    put_hex8(text, checksum_of(text, length));
    text[length] = '\n';
    out->length += length + 1;
}

bool br__journal_line_read(struct br_journal_line *line, const char *text, size_t length) {
    if (length < ENTRY || get_hex8(text) != checksum_of(text, length))
        return false;
    *line = (struct br_journal_line){.type = text[TYPE],
                                     .state = text[TYPE + 1],
                                     .key = {get_hex16(text + KEY), get_hex16(text + KEY + 16)},
                                     .version = get_hex16(text + VERSION),
                                     .text = text + ENTRY,
                                     .length = length - ENTRY};
    return true;
}

void br__journal_words_write(struct br_buf *text, const uint64_t *words, size_t count) {
    if (!br__buf_reserve(text, count * WORD_SIZE))
        return;
    for (size_t i = 0; i < count; i++, text->length += WORD_SIZE) {
        put_hex16(text->data + text->length, words[i]);
        text->data[text->length + 16] = ' ';
    }
}

size_t br__journal_words_read(const struct br_journal_line *line, uint64_t *words, size_t count) {
    if (line->length < count * WORD_SIZE)
        return 0;
    for (size_t i = 0; i < count; i++)
        words[i] = get_hex16(line->text + i * WORD_SIZE);
    return count * WORD_SIZE;
}
