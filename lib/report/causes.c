#include "report/causes.h"

#include <stdio.h>
#include <xxhash.h>

#include "base/ascii.h"
#include "base/utf8.h"

#define ELLIPSIS "\u2026"

static bool is_in_word(char byte) {
    return br__ascii_is_digit(byte) || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') ||
           byte & 0x80 || byte == '_' || byte == '-' || byte == '.';
}

static size_t length_of_name(const char *at, const char *end, const char *name, size_t length) {
    bool matches = length && length <= (size_t)(end - at) && *at == *name &&
                   memcmp(at, name, length) == 0 && (at + length == end || !is_in_word(at[length]));
    return matches ? length : 0;
}

/* The quote in "can't" follows a letter, and opens nothing. */
static size_t length_of_quote(const char *start, const char *at, const char *end) {
    if ((*at != '\'' && *at != '"') || (at > start && is_in_word(at[-1])))
        return 0;
    const char *closing = memchr(at + 1, *at, (size_t)(end - at - 1));
    return (size_t)((closing ? closing + 1 : end) - at);
}

static size_t length_of_word(const char *at, const char *end, bool *has_digit) {
    size_t length = 0;
    for (*has_digit = false; at + length < end && is_in_word(at[length]); length++)
        *has_digit |= br__ascii_is_digit(at[length]);
    return BR_MAX(length, 1);
}

/* Returns `key` with the words that do not tend to vary mixed in. */
static uint64_t cut_into_words(struct br_wording *wording, size_t length,
                               const struct br_value *item, uint64_t key) {
    const char *start = wording->text, *at = start, *end = start + length;
    const char *slash = memrchr(item->text, '/', item->length);
    const char *base = slash ? slash + 1 : item->text, *item_end = item->text + item->length;
    char steady[BR_MAX_WORDING];
    size_t steady_length = 0;
    while (at < end && wording->count < BR_MAX_WORDS) {
        bool varies = true;
        size_t size = length_of_name(at, end, item->text, item->length);
        if (!size)
            size = length_of_name(at, end, base, (size_t)(item_end - base));
        if (!size)
            size = length_of_quote(start, at, end);
        if (!size)
            size = length_of_word(at, end, &varies);
        if (varies) {
            steady[steady_length++] = '\0';
        } else {
            memcpy(steady + steady_length, at, size);
            steady_length += size;
        }
        for (at += size; at < end && *at == ' ';)
            at++;
        wording->starts[++wording->count] = (uint8_t)(at - start);
    }
    wording->cut |= at < end;
    return XXH3_64bits_withSeed(steady, steady_length, key);
}

/* A command's output follows the first colon. Its last line is the likeliest to say why. */
static void keep_last_line(struct br_buf *message) {
    const char *text = br__buf_text(message), *last_break = strrchr(text, '\n');
    if (!last_break)
        return;
    const char *colon = memmem(text, strcspn(text, "\n"), ": ", 2), *line = last_break + 1;
    size_t kept = colon ? (size_t)(colon + 2 - text) : 0, length = strlen(line);
    memmove(message->data + kept, line, length);
    message->length = kept + length;
}

static uint64_t read_wording(struct br_wording *wording, struct br_buf *message,
                             const struct br_row *row, uint64_t key) {
    message->length = 0;
    br__problem_describe(message, row->fields[BR_FIELD_ERROR]);
    keep_last_line(message);
    const char *text = br__buf_text(message);
    size_t line = strlen(text), length = br__utf8_clip(text, line, sizeof wording->text);
    memcpy(wording->text, text, length);
    wording->cut = length < line;
    return cut_into_words(wording, length, row->fields[BR_FIELD_ITEM], key);
}

static size_t size_of_word(const struct br_wording *wording, unsigned word) {
    return (size_t)(wording->starts[word + 1] - wording->starts[word]);
}

static void note_differences(struct br_cause *cause, const struct br_wording *other) {
    const struct br_wording *first = &cause->wording;
    for (unsigned i = 0; i < first->count && i < other->count; i++)
        if (size_of_word(first, i) != size_of_word(other, i) ||
            memcmp(first->text + first->starts[i], other->text + other->starts[i],
                   size_of_word(first, i)) != 0)
            cause->varied |= UINT64_C(1) << i;
}

static struct br_cause *find(struct br_causes *causes, uint64_t key) {
    for (size_t i = 0; i < causes->count; i++)
        if (causes->all[i].key == key)
            return &causes->all[i];
    return NULL;
}

struct br_cause *br__causes_add(struct br_causes *causes, const struct br_row *row) {
    const struct br_value *code = row->fields[BR_FIELD_CODE];
    uint64_t code_key = XXH3_64bits(code->text, code->length);
    /* These numbers are causes: a 404 is not a 500. */
    uint64_t ending = br__row_number(row, BR_FIELD_STATUS) << 32 |
                      br__row_number(row, BR_FIELD_EXIT) << 16 |
                      br__row_number(row, BR_FIELD_SIGNAL);
    struct br_wording wording = {0};
    uint64_t key = read_wording(&wording, &causes->message, row, code_key ^ ending);
    struct br_cause *cause = find(causes, key);
    bool is_rest = !cause && causes->count >= BR_MAX_CAUSES;
    if (is_rest)
        cause = find(causes, key = code_key);
    if (!cause) {
        cause = &causes->all[causes->count++];
        *cause = (struct br_cause){.key = key, .is_rest = is_rest, .wording = wording};
        snprintf(cause->code, sizeof cause->code, "%.*s", (int)code->length, code->text);
    }
    note_differences(cause, &wording);
    cause->count++;
    return cause;
}

void br__cause_add_title(struct br_buf *out, const struct br_cause *cause) {
    const struct br_wording *wording = &cause->wording;
    if (cause->is_rest) {
        br__buf_add_text(out, "various other causes");
        return;
    }
    for (unsigned i = 0; i < wording->count; i++) {
        const char *word = wording->text + wording->starts[i];
        size_t size = size_of_word(wording, i);
        if (cause->varied >> i & 1)
            br__buf_add_text(out, word[size - 1] == ' ' ? ELLIPSIS " " : ELLIPSIS);
        else
            br__buf_add(out, word, size);
    }
    if (wording->cut)
        br__buf_add_text(out, ELLIPSIS);
}

void br__causes_release(struct br_causes *causes) {
    for (size_t i = 0; i < causes->count; i++)
        br__buf_release(&causes->all[i].examples);
    br__buf_release(&causes->message);
}
