#include "format/xlsx/shared_strings.h"

#include "base/text.h"
#include "base/utf8.h"

#define TABLE_LIMIT (256 * BR_MIB)
enum { ESCAPE_LENGTH = sizeof "_x000D_" - 1 };

struct loader {
    struct br_part part;
    struct br_shared_strings *strings;
    size_t string_start, run_start;
};

/* The UTF-16 unit that an escape at `at` stands for, or -1. */
static int32_t read_escape(const char *at, const char *end) {
    if (end - at < ESCAPE_LENGTH || at[0] != '_' || at[1] != 'x' || at[6] != '_')
        return -1;
    int32_t unit = 0;
    for (int i = 2; i < 6; i++) {
        int digit = br__text_hex_digit(at[i]);
        if (digit < 0)
            return -1;
        unit = unit * 16 + digit;
    }
    return unit;
}

/* Takes the escape at *at, or the two of a surrogate pair. Half a pair is left as text. */
static int32_t take_escape(const char **at, const char *end) {
    int32_t unit = read_escape(*at, end);
    if (unit < 0)
        return -1;
    if (unit < 0xd800 || unit > 0xdfff) {
        *at += ESCAPE_LENGTH;
        return unit;
    }
    int32_t low = read_escape(*at + ESCAPE_LENGTH, end);
    if (unit > 0xdbff || low < 0xdc00 || low > 0xdfff)
        return -1;
    *at += ESCAPE_LENGTH + ESCAPE_LENGTH;
    return 0x10000 + ((unit - 0xd800) << 10) + (low - 0xdc00);
}

void br__string_unescape(struct br_buf *text, size_t start) {
    if (text->length - start < ESCAPE_LENGTH)
        return;
    char *to = memchr(text->data + start, '_', text->length - start);
    if (!to)
        return;
    for (const char *at = to, *end = text->data + text->length; at < end;) {
        int32_t code_point = take_escape(&at, end);
        if (code_point < 0)
            *to++ = *at++;
        else
            to += br__utf8_encode((uint32_t)code_point, to);
    }
    text->length = (size_t)(to - text->data);
}

struct br_error *br__string_limit_error(void) {
    return br_error_new(BR_TOO_LARGE, "a cell is longer than the limit of %s",
                        br__text_size(BR_CELL_LIMIT).text);
}

/* A string is its runs of text. Their fonts, and the readings of Japanese names, are left out. */
static bool on_open(struct br_part *part, const char *name, struct br_attributes attributes) {
    (void)attributes;
    struct loader *loader = BR_CONTAINER(part, struct loader, part);
    if (part->depth == 2)
        return strcmp(name, "si") == 0;
    if (strcmp(name, "t") != 0)
        return strcmp(name, "r") == 0;
    part->text = &loader->strings->text;
    loader->run_start = part->text->length;
    return true;
}

static void on_close(struct br_part *part, const char *name) {
    struct loader *loader = BR_CONTAINER(part, struct loader, part);
    struct br_shared_strings *strings = loader->strings;
    part->text = NULL;
    if (*name == 't')
        br__string_unescape(&strings->text, loader->run_start);
    if (part->depth > 2)
        return;
    uint32_t end = (uint32_t)strings->text.length;
    br__buf_add(&strings->ends, &end, sizeof end);
    if (end - loader->string_start > BR_CELL_LIMIT)
        br__part_fail(part, br__string_limit_error());
    loader->string_start = end;
}

static struct br_error *check_size(const struct loader *loader, size_t limit) {
    const struct br_shared_strings *strings = loader->strings;
    if (strings->text.failed || strings->ends.failed)
        return br_error_no_memory();
    if (strings->text.length - loader->string_start > BR_CELL_LIMIT)
        return br__string_limit_error();
    if (strings->text.length + strings->ends.length > limit)
        return br__reading_limit_error("the workbook's table of shared strings", limit);
    return NULL;
}

struct br_error *br__shared_strings_read(struct br_shared_strings *strings,
                                         struct br_archive *archive, const char *path,
                                         struct br_reading *reading) {
    static const struct br_part_kind kind = {"sst", BR_SPREADSHEET_NAMESPACES, on_open, on_close};
    size_t limit = TABLE_LIMIT;
    if (reading->options->max_size)
        limit = BR_MAX(limit, br__reading_document_limit(reading));
    struct loader loader = {.strings = strings};
    struct br_part *part = &loader.part;
    br__buf_reserve(&strings->text, 1);
    br__part_open(part, &kind, archive, path);
    if (!part->error) {
        size_t most = (size_t)BR_MIN(part->member->size, limit);
        part->error = br__loan_raise(&reading->loan, reading->loan.bytes + most, reading->worker);
    }
    while (br__part_advance(part))
        br__part_fail(part, check_size(&loader, limit));
    return br__part_close(part);
}

void br__shared_strings_release(struct br_shared_strings *strings) {
    br__buf_release(&strings->text);
    br__buf_release(&strings->ends);
}
