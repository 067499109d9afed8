#include "format/xlsx/styles.h"

#include <stdlib.h>

/* Excel's own limit is 65,490. */
enum { STYLE_LIMIT = 1000000 };

struct loader {
    struct br_part part;
    struct br_buf *styles;
    struct br_buf formats; /* those that the workbook defines, as styles too */
};

/* These formats have no code in the file. From 27 to 36 and above 49 they are Asian ones. */
static enum br_style_kind built_in_kind(uint32_t id) {
    static const struct {
        uint32_t first, last;
        enum br_style_kind kind;
    } ranges[] = {
        {11, 11, BR_STYLE_SCIENTIFIC}, {14, 17, BR_STYLE_DATE},       {18, 21, BR_STYLE_TIME},
        {22, 22, BR_STYLE_DATE_TIME},  {27, 31, BR_STYLE_DATE},       {32, 33, BR_STYLE_TIME},
        {34, 36, BR_STYLE_DATE},       {45, 45, BR_STYLE_TIME},       {46, 46, BR_STYLE_DURATION},
        {47, 47, BR_STYLE_TIME},       {48, 48, BR_STYLE_SCIENTIFIC}, {50, 58, BR_STYLE_DATE},
        {71, 74, BR_STYLE_DATE},       {75, 76, BR_STYLE_TIME},       {77, 77, BR_STYLE_DATE_TIME},
        {78, 78, BR_STYLE_TIME},       {79, 79, BR_STYLE_DURATION},   {80, 80, BR_STYLE_TIME},
        {81, 81, BR_STYLE_DATE},
    };
    for (size_t i = 0; i < BR_COUNT(ranges); i++)
        if (id >= ranges[i].first && id <= ranges[i].last)
            return ranges[i].kind;
    return BR_STYLE_NUMBER;
}

/* The length of the token at `at`: quoted text, a bracket, a pair such as "\-", or one byte. */
static size_t token_length(const char *at, const char *end) {
    size_t left = (size_t)(end - at);
    if (*at == '"' || *at == '[') {
        const char *last = memchr(at + 1, *at == '[' ? ']' : '"', left - 1);
        return last ? (size_t)(last + 1 - at) : left;
    }
    if (*at == '\\' || *at == '_' || *at == '*')
        return BR_MIN(left, 2);
    return 1;
}

/* Such as "[h]" or "[mm]", and not "[Magenta]". */
static bool counts_elapsed_time(const char *token, size_t length) {
    if (*token != '[' || length < 3)
        return false;
    for (size_t i = 1; i + 1 < length; i++)
        if (!strchr("hms", token[i] | 0x20))
            return false;
    return true;
}

/* Only the first section counts, which is for positive numbers. */
static enum br_style_kind kind_of_code(const char *at, const char *end) {
    bool has_date = false, has_time = false, has_m = false, has_digits = false;
    for (size_t length; at < end && *at != ';'; at += length) {
        length = token_length(at, end);
        char letter = (char)(*at | 0x20);
        if (counts_elapsed_time(at, length))
            return BR_STYLE_DURATION;
        if (has_digits && letter == 'e' && at + 1 < end && (at[1] == '+' || at[1] == '-'))
            return BR_STYLE_SCIENTIFIC;
        /* Zeros after seconds are their fraction. Other digits make letters a unit: "0.0 m". */
        has_digits |= (*at == '0' || *at == '#') && !has_time;
        has_date |= letter == 'd' || letter == 'y';
        has_time |= letter == 'h' || letter == 's';
        has_m |= letter == 'm';
    }
    if (has_digits)
        return BR_STYLE_NUMBER;
    if (has_time)
        return has_date ? BR_STYLE_DATE_TIME : BR_STYLE_TIME;
    return has_date || has_m ? BR_STYLE_DATE : BR_STYLE_NUMBER;
}

/* Takes a code such as "00000" or "000\-00\-0000", and no other. */
static bool read_pattern(struct br_style *style, const char *at, const char *end) {
    size_t length = 0;
    for (; at < end && *at != ';'; at++) {
        if (*at == '\\' || *at == '"')
            continue;
        if (length + 1 == sizeof style->pattern || !strchr("0- ", *at))
            return false;
        style->pattern[length++] = *at;
    }
    return length > 1 && style->pattern[0] == '0' && style->pattern[length - 1] == '0';
}

static void add_style(struct br_part *part, struct br_buf *styles, const struct br_style *style) {
    br__buf_add(styles, style, sizeof *style);
    br__part_fail(part, br__buf_error(styles));
    if (styles->length > STYLE_LIMIT * sizeof *style)
        br__part_fail(part, br_error_new(BR_TOO_LARGE,
                                         "the workbook has more than the limit of %d styles",
                                         STYLE_LIMIT));
}

static bool on_open(struct br_part *part, const char *name, struct br_attributes attributes) {
    struct loader *loader = BR_CONTAINER(part, struct loader, part);
    if (part->depth == 2)
        return strcmp(name, "numFmts") == 0 || strcmp(name, "cellXfs") == 0;
    struct br_attribute id = br__attribute_named(attributes, "numFmtId");
    struct br_style style = {.format_id = br__part_number(id.text, id.length)};
    if (strcmp(name, "xf") == 0) {
        style.kind = built_in_kind(style.format_id);
        add_style(part, loader->styles, &style);
    } else if (strcmp(name, "numFmt") == 0) {
        struct br_attribute code = br__attribute_named(attributes, "formatCode");
        const char *end = code.text + code.length;
        style.kind =
            read_pattern(&style, code.text, end) ? BR_STYLE_CODE : kind_of_code(code.text, end);
        add_style(part, &loader->formats, &style);
    }
    return false;
}

static int by_format(const void *left, const void *right) {
    const struct br_style *a = left, *b = right;
    return (a->format_id > b->format_id) - (a->format_id < b->format_id);
}

/* A workbook may also redefine a format that is built in. */
static void apply_formats(struct br_buf *styles, struct br_buf *formats) {
    const size_t size = sizeof(struct br_style), count = formats->length / size;
    if (!count)
        return;
    qsort(formats->data, count, size, by_format);
    for (size_t at = 0; at < styles->length; at += size) {
        const void *format = bsearch(styles->data + at, formats->data, count, size, by_format);
        if (format)
            memcpy(styles->data + at, format, size);
    }
}

struct br_error *br__styles_read(struct br_buf *styles, struct br_archive *archive,
                                 const char *path) {
    static const struct br_part_kind kind = {"styleSheet", BR_SPREADSHEET_NAMESPACES, on_open,
                                             NULL};
    struct loader loader = {.styles = styles};
    struct br_error *err = br__part_read(&loader.part, &kind, archive, path);
    apply_formats(styles, &loader.formats);
    br__buf_release(&loader.formats);
    return err;
}
