#include "source/pages/paging.h"

#include <stdlib.h>

#include "base/text.h"
#include "format/pointer.h"
#include "http/library.h"
#include "http/url.h"

enum { MOST_EMPTY_PAGES = 100 };

/* Where "name=value" stands in a query. If it is absent, both are the end of the query. */
struct parameter {
    const char *start, *end;
};

const char *br__paging_option(const struct br_page_rule *rule) {
    return rule->name ? "--page" : "--next";
}

static bool is_same_name(const char *text, const char *name) {
    struct br_buf one = {0}, other = {0};
    br__text_add_percent_decoded(&one, text, strcspn(text, "=&#"));
    br__text_add_percent_decoded(&other, name, strlen(name));
    bool is_same = one.length && strcmp(br__buf_text(&one), br__buf_text(&other)) == 0;
    br__buf_release(&one);
    br__buf_release(&other);
    return is_same;
}

static struct parameter find_parameter(const char *url, const char *name) {
    const char *at = url + strcspn(url, "?#");
    while (*at && *at != '#') {
        const char *start = at + 1;
        at = start + strcspn(start, "&#");
        if (is_same_name(start, name))
            return (struct parameter){start, at};
    }
    return (struct parameter){at, at};
}

static void add_with_parameter(struct br_buf *out, const char *url, const char *name,
                               const char *value, size_t length) {
    struct parameter old = find_parameter(url, name);
    br__buf_add(out, url, (size_t)(old.start - url));
    if (old.start == old.end)
        br__buf_add_char(out, memchr(url, '?', (size_t)(old.start - url)) ? '&' : '?');
    char *escaped = br__curl.easy_escape(NULL, value, (int)length);
    if (escaped)
        br__buf_printf(out, "%s=%s%s", name, escaped, old.end);
    else
        out->failed = true;
    br__curl.free(escaped);
}

static bool is_zero(const struct br_value *value) {
    return value && value->type == BR_NUMBER && br__value_is_text(value, "0");
}

/* The count of the first page: what its address says, or else what the page says of itself. */
static uint64_t find_start(const struct br_page_rule *rule, const struct br_page *page) {
    struct parameter given = find_parameter(page->first_url, rule->name);
    const char *equals = memchr(given.start, '=', (size_t)(given.end - given.start));
    if (equals && equals + 1 < given.end)
        return strtoull(equals + 1, NULL, 10);
    if (rule->kind == BR_PAGE_BY_OFFSET)
        return 0;
    const struct br_value *root = page->envelope->root;
    bool is_page_zero = root && (is_zero(br__value_member(root, rule->name)) ||
                                 is_zero(br__value_member(root, "number")));
    return is_page_zero ? 0 : 1;
}

static void count_on(struct br_paging *paging, const struct br_page *page, struct br_buf *next) {
    const struct br_page_rule *rule = paging->rule;
    if (page->number == 1)
        paging->start = find_start(rule, page);
    struct br_buf digits = {0};
    uint64_t passed = rule->kind == BR_PAGE_BY_NUMBER ? page->number : page->total;
    br__buf_add_number(&digits, paging->start + passed);
    next->failed |= digits.failed;
    add_with_parameter(next, page->first_url, rule->name, br__buf_text(&digits), digits.length);
    br__buf_release(&digits);
}

static const struct br_value *find(const struct br_value *root, const char *pointer) {
    return root ? br__pointer_find(root, pointer, strlen(pointer)) : NULL;
}

static bool is_nothing(const struct br_value *value) {
    return !value || value->type == BR_NULL || (value->type == BR_STRING && !value->length) ||
           (value->type == BR_BOOLEAN && !(value->flags & BR_TRUE));
}

static bool is_cursor(const struct br_value *value) {
    return !is_nothing(value) && br__value_has_text(value);
}

static struct br_error *follow_last_record(const struct br_page_rule *rule,
                                           const struct br_page *page, struct br_buf *next) {
    const struct br_value *last = find(page->envelope->records, "/0");
    if (!last)
        return br_error_new(BR_UNSUPPORTED, "--page %s=last: needs pages in JSON", rule->name);
    const struct br_value *value = find(last, rule->pointer);
    if (!is_cursor(value))
        return br_error_new(BR_SYNTAX, "the page's last record has nothing at %s for --page",
                            rule->pointer);
    add_with_parameter(next, page->first_url, rule->name, value->text, value->length);
    return NULL;
}

static struct br_error *follow_pointer(struct br_paging *paging, const struct br_page *page,
                                       struct br_buf *next) {
    const struct br_page_rule *rule = paging->rule;
    const struct br_value *value = find(page->envelope->root, rule->pointer);
    paging->lacks_pointer = !value && page->number == 1;
    if (is_nothing(value))
        return NULL;
    if (rule->kind == BR_PAGE_BY_ADDRESS && value->type != BR_STRING)
        return br_error_new(BR_SYNTAX,
                            "what is at %s is neither an address nor null; a cursor needs --page",
                            rule->pointer);
    if (!is_cursor(value))
        return br_error_new(BR_SYNTAX, "what is at %s is neither a cursor nor null", rule->pointer);
    if (rule->kind == BR_PAGE_BY_ADDRESS)
        br__buf_add(next, value->text, value->length);
    else
        add_with_parameter(next, page->first_url, rule->name, value->text, value->length);
    return NULL;
}

static struct br_error *follow_rule(struct br_paging *paging, const struct br_page *page,
                                    struct br_buf *next) {
    switch (paging->rule->kind) {
    case BR_PAGE_BY_LINK:
        br__buf_add_text(next, page->link);
        return NULL;
    case BR_PAGE_BY_ADDRESS:
    case BR_PAGE_BY_CURSOR:
        return follow_pointer(paging, page, next);
    case BR_PAGE_BY_LAST_RECORD:
        return page->count ? follow_last_record(paging->rule, page, next) : NULL;
    default:
        if (page->count)
            count_on(paging, page, next);
        return NULL;
    }
}

static bool looks_like_address(const char *text) {
    return *text == '/' || strchr(text, '?') || br__url_has_scheme(text);
}

static struct br_error *advise(struct br_sign_of_more *sign) {
    const struct br_value *value = sign->value;
    const char *pointer = br__buf_text(&sign->pointer);
    if (value->type == BR_BOOLEAN)
        return br_error_new(BR_HTTP,
                            "the reply has more pages, as %s is true; name the way to "
                            "them with --next or --page",
                            pointer);
    bool is_address = looks_like_address(br__text_excerpt(value->text, value->length).text);
    return br_error_new(BR_HTTP, "the reply has more pages; follow them with %s%s",
                        is_address ? "--next " : "--page NAME=", pointer);
}

/* Once a rule has led to a second page, it knows better than a member with a likely name. */
static struct br_error *check_is_last(const struct br_paging *paging, const struct br_page *page) {
    bool is_first = page->number == 1;
    if (is_first && page->count && *page->link)
        return br_error_new(BR_HTTP, "the Link header names a next page, but %s finds none at %s",
                            br__paging_option(paging->rule), paging->rule->pointer);
    struct br_sign_of_more sign = br__envelope_find_more(page->envelope, !is_first);
    struct br_error *err = sign.value ? advise(&sign) : NULL;
    br__buf_release(&sign.pointer);
    return err;
}

struct br_error *br__paging_find_next(struct br_paging *paging, const struct br_page *page,
                                      struct br_buf *next) {
    struct br_error *err = follow_rule(paging, page, next);
    if (err || (err = br__buf_error(next)))
        return err;
    if (!next->length)
        return check_is_last(paging, page);
    paging->empty_in_a_row = page->count ? 0 : paging->empty_in_a_row + 1;
    if (paging->empty_in_a_row == MOST_EMPTY_PAGES)
        return br_error_new(BR_HTTP, "%d pages in a row are empty, and yet each names another",
                            MOST_EMPTY_PAGES);
    return NULL;
}

struct br_error *br__paging_check_new(struct br_paging *paging,
                                      const struct br_envelope *envelope) {
    bool is_repeated = envelope->hash && envelope->hash == paging->last_hash;
    paging->last_hash = envelope->hash;
    if (!is_repeated || !paging->rule->name)
        return NULL;
    return br_error_new(BR_HTTP,
                        "it repeats the page before it; does the server know the parameter '%s' "
                        "of --page?",
                        paging->rule->name);
}

struct br_error *br__paging_explain(const struct br_paging *paging, const char *next,
                                    struct br_error *error) {
    if (!error || error->code == BR_CANCELLED || paging->rule->kind != BR_PAGE_BY_ADDRESS ||
        !*next || looks_like_address(next))
        return error;
    return br_error_wrap(error, "--next took a cursor for an address, it seems; try --page NAME=%s",
                         paging->rule->pointer);
}
