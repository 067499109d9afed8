#include "values.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { HIGHEST_LIMIT = 1000000 };

struct unit {
    const char *suffix;
    double factor;
};

static struct br_error *expected(const char *what, const char *text) {
    return br_error_new(BR_USAGE, "expected %s, found '%s'", what, text);
}

/* A decimal number and one of the units, rounded up. Not strtod(), which takes "nan" and hex. */
static bool parse_amount(const char *text, const struct unit *units, uint64_t *amount) {
    double number = 0, scale = 1;
    bool has_digits = false, in_fraction = false;
    for (; isdigit((unsigned char)*text) || (*text == '.' && !in_fraction); text++) {
        if (*text == '.') {
            in_fraction = true;
            continue;
        }
        number = number * 10 + (*text - '0');
        scale *= in_fraction ? 10 : 1;
        has_digits = true;
    }
    while (units->suffix && strcasecmp(text, units->suffix) != 0)
        units++;
    double exact = number * units->factor / scale;
    if (!has_digits || !units->suffix || !(exact < 1e15))
        return false;
    *amount = (uint64_t)exact + ((double)(uint64_t)exact < exact);
    return true;
}

static struct br_error *parse_whole(const char *text, bool from_one, uint64_t highest,
                                    uint64_t *number) {
    if (strchr(text, '.') || !parse_amount(text, (const struct unit[]){{"", 1}, {0}}, number) ||
        (from_one && !*number))
        return expected(from_one ? "a whole number from 1" : "a whole number from 0", text);
    return *number <= highest ? NULL : expected("a smaller number", text);
}

struct br_error *set_flag(void *member, const char *text) {
    (void)text;
    *(bool *)member = true;
    return NULL;
}

struct br_error *set_text_or_empty(void *member, const char *text) {
    const char **string = member;
    if (*string && strcmp(*string, text) != 0)
        return br_error_new(BR_USAGE, "given twice, as '%s' and '%s'", *string, text);
    *string = text;
    return NULL;
}

struct br_error *set_text(void *member, const char *text) {
    return *text ? set_text_or_empty(member, text) : expected("some text", text);
}

struct br_error *add_text(void *member, const char *text) {
    return *text ? append_text(member, text) : expected("some text", text);
}

struct br_error *append_text(struct br_strings *list, const char *text) {
    const char **items = realloc((void *)list->items, (list->count + 1) * sizeof *items);
    if (!items)
        return br_error_no_memory();
    items[list->count++] = text;
    list->items = items;
    return NULL;
}

struct br_error *set_limit(void *member, const char *text) {
    uint64_t number = 0;
    struct br_error *err = parse_whole(text, true, HIGHEST_LIMIT, &number);
    *(unsigned *)member = (unsigned)number;
    return err;
}

struct br_error *set_count(void *member, const char *text) {
    uint64_t number = 0;
    struct br_error *err = parse_whole(text, true, SIZE_MAX, &number);
    *(size_t *)member = (size_t)number;
    return err;
}

struct br_error *set_retries(void *member, const char *text) {
    struct br_job_options *job = member;
    uint64_t number = 0;
    struct br_error *err = parse_whole(text, false, HIGHEST_LIMIT, &number);
    job->has_retries = true;
    job->retries = (unsigned)number;
    return err;
}

struct br_error *set_rate(void *member, const char *text) {
    /* Counted in thousandths a day, so that "0.5/h" is exact. */
    static const struct unit units[] = {{"/s", 86400e3}, {"/m", 1440e3}, {"/h", 24e3}, {0}};
    const uint64_t thousand_days_ns = UINT64_C(86400000) * 1000000000;
    uint64_t rate;
    if (!parse_amount(text, units, &rate) || !rate)
        return expected("a rate with its unit, such as 50/s, 600/m or 1000/h", text);
    *(uint64_t *)member = (thousand_days_ns + rate - 1) / rate;
    return NULL;
}

static bool parse_shard(const char *text, struct br_shard *shard) {
    char *slash;
    unsigned long number = strtoul(text, &slash, 10);
    if (!isdigit((unsigned char)*text) || *slash != '/')
        return false;
    struct br_error *err = set_limit(&shard->count, slash + 1);
    bool fits = !err && number <= shard->count;
    br_error_free(err);
    shard->number = (unsigned)number;
    return fits;
}

struct br_error *set_shard(void *member, const char *text) {
    return parse_shard(text, member) ? NULL : expected("I/N with I from 0 to N, such as 2/8", text);
}

struct br_error *set_line(void *member, const char *text) {
    return parse_whole(text, true, UINT64_MAX, member);
}

struct br_error *set_duration(void *member, const char *text) {
    static const struct unit units[] = {{"", 1e3},     {"ms", 1},      {"s", 1e3}, {"m", 60e3},
                                        {"h", 3600e3}, {"d", 86400e3}, {0}};
    return parse_amount(text, units, member)
               ? NULL
               : expected("a time such as 250ms, 30s, 5m or 2h", text);
}

struct br_error *set_timeout(void *member, const char *text) {
    struct br_error *err = set_duration(member, text);
    return err || *(uint64_t *)member ? err : expected("a time above 0", text);
}

struct br_error *set_delay(void *member, const char *text) {
    struct br_error *err = set_duration(member, text);
    if (!err && !*(uint64_t *)member)
        *(uint64_t *)member = 1; /* 0 would mean the default */
    return err;
}

struct br_error *set_size(void *member, const char *text) {
    static const struct unit units[] = {
        {"", 1},         {"K", 0x1p10},   {"M", 0x1p20},   {"G", 0x1p30},
        {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {0}};
    return parse_amount(text, units, member) && *(uint64_t *)member
               ? NULL
               : expected("a size such as 64K, 10M or 2G", text);
}

/* Sets *index to the place of `text` in `names`, which may have gaps. */
static bool find_name(const char *text, const char *const *names, size_t count, unsigned *index) {
    for (*index = 0; *index < count; ++*index)
        if (names[*index] && strcmp(text, names[*index]) == 0)
            return true;
    return false;
}

struct br_error *set_mode(void *member, const char *text) {
    static const char *const names[] = {
        [BR_ALL_SETTLED] = "all-settled", [BR_ALL] = "all", [BR_ANY] = "any", [BR_RACE] = "race"};
    unsigned index;
    if (!find_name(text, names, COUNT(names), &index))
        return expected("all-settled, all, any or race", text);
    *(enum br_mode *)member = (enum br_mode)index;
    return NULL;
}

struct br_error *set_repeats(void *member, const char *text) {
    static const char *const names[] = {[BR_REPEATS_SKIP] = "skip", [BR_REPEATS_SEND] = "send"};
    unsigned index;
    if (!find_name(text, names, COUNT(names), &index))
        return expected("skip or send", text);
    *(enum br_repeats *)member = (enum br_repeats)index;
    return NULL;
}

struct br_error *set_fail_fast(void *member, const char *text) {
    (void)text;
    return set_mode(member, "all");
}

struct br_error *set_delimiter(void *member, const char *text) {
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)
        text = "\t";
    if (strlen(text) != 1 || *text & 0x80 || strchr("\"\r\n", *text))
        return expected("one ASCII character, such as ';', or the word tab", text);
    *(char *)member = *text;
    return NULL;
}

struct br_error *set_footer(void *member, const char *text) {
    struct br_read_options *read = member;
    read->has_footer = true;
    return parse_whole(text, false, UINT32_MAX, &read->footer);
}

struct br_error *set_quote(void *member, const char *text) {
    static const char *const names[] = {
        [BR_QUOTE_NONE] = "none", [BR_QUOTE_DOUBLE] = "double", [BR_QUOTE_BACKSLASH] = "backslash"};
    unsigned index;
    if (!find_name(text, names, COUNT(names), &index))
        return expected("none, double or backslash", text);
    *(enum br_quote *)member = (enum br_quote)index;
    return NULL;
}

struct br_error *set_date_order(void *member, const char *text) {
    static const char *const names[] = {[BR_DAY_FIRST] = "dmy", [BR_MONTH_FIRST] = "mdy"};
    unsigned index;
    if (!find_name(text, names, COUNT(names), &index))
        return expected("dmy or mdy", text);
    *(enum br_date_order *)member = (enum br_date_order)index;
    return NULL;
}

struct br_error *set_decimal(void *member, const char *text) {
    bool comma = strcmp(text, ",") == 0 || strcmp(text, "comma") == 0;
    if (!comma && strcmp(text, ".") != 0 && strcmp(text, "point") != 0)
        return expected("'.' or ','", text);
    *(char *)member = comma ? ',' : '.';
    return NULL;
}
