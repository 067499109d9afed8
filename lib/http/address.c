#include "http/address.h"

#include <ctype.h>

#include "http/library.h"
#include "http/url.h"

#define LENIENT (CURLU_ALLOW_SPACE | CURLU_URLENCODE | CURLU_NON_SUPPORT_SCHEME)

static struct br_error *refuse(CURLUcode code) {
    if (code == CURLUE_OK)
        return NULL;
    if (code == CURLUE_OUT_OF_MEMORY)
        return br_error_no_memory();
    const char *words = br__curl.url_strerror(code);
    return br_error_new(BR_SYNTAX, "not a valid URL: %c%s", tolower((unsigned char)*words),
                        words + 1);
}

/* Clean up *parsed even on error. */
static struct br_error *parse(const char *url, CURLU **parsed) {
    *parsed = br__curl.url();
    return refuse(*parsed ? br__curl.url_set(*parsed, CURLUPART_URL, url, LENIENT)
                          : CURLUE_OUT_OF_MEMORY);
}

static void add_part(struct br_buf *out, CURLU *parsed, CURLUPart part, unsigned flags) {
    char *text = NULL;
    CURLUcode code = br__curl.url_get(parsed, part, &text, flags);
    if (code == CURLUE_OK)
        br__buf_add_text(out, text);
    out->failed |= code == CURLUE_OUT_OF_MEMORY;
    br__curl.free(text);
}

static void add_origin(struct br_buf *out, CURLU *parsed) {
    size_t start = out->length;
    add_part(out, parsed, CURLUPART_SCHEME, 0);
    br__buf_add_text(out, "://");
    add_part(out, parsed, CURLUPART_HOST, 0);
    br__buf_add_char(out, ':');
    add_part(out, parsed, CURLUPART_PORT, CURLU_DEFAULT_PORT);
    for (size_t i = start; i < out->length; i++)
        out->data[i] = (char)tolower((unsigned char)out->data[i]);
}

struct br_error *br__origins_find(struct br_origins *origins, const char *url,
                                  const char **origin) {
    struct br_buf *authority = &origins->authority;
    size_t length = br__url_origin_length(url);
    struct br_error *err = NULL;
    if (!length || length != authority->length || memcmp(url, authority->data, length) != 0) {
        br__buf_clear(authority);
        br__buf_clear(&origins->origin);
        br__buf_add(authority, url, length);
        CURLU *parsed = NULL;
        if (!(err = br__buf_error(authority)) && !(err = parse(br__buf_text(authority), &parsed)))
            add_origin(&origins->origin, parsed);
        br__curl.url_cleanup(parsed);
        if (err || (err = br__buf_error(&origins->origin)))
            br__buf_clear(authority);
    }
    *origin = br__buf_text(&origins->origin);
    return err;
}

void br__origins_release(struct br_origins *origins) {
    br__buf_release(&origins->authority);
    br__buf_release(&origins->origin);
}

struct br_error *br__address_encode(struct br_buf *out, const char *url) {
    const char *at = url;
    while ((unsigned char)*at > ' ' && (unsigned char)*at < 0x7f)
        at++;
    if (!*at)
        return NULL;
    CURLU *parsed;
    struct br_error *err = parse(url, &parsed);
    if (!err)
        add_part(out, parsed, CURLUPART_URL, 0);
    br__curl.url_cleanup(parsed);
    return err ? err : br__buf_error(out);
}

static struct br_error *compare_origins(CURLU *one, CURLU *other, bool *same) {
    struct br_buf origins[2] = {0};
    add_origin(&origins[0], one);
    add_origin(&origins[1], other);
    bool failed = origins[0].failed || origins[1].failed;
    *same = !failed && strcmp(br__buf_text(&origins[0]), br__buf_text(&origins[1])) == 0;
    br__buf_release(&origins[0]);
    br__buf_release(&origins[1]);
    return failed ? br_error_no_memory() : NULL;
}

static struct br_error *copy_part(CURLU *to, CURLU *from, CURLUPart part) {
    char *text = NULL;
    CURLUcode code = br__curl.url_get(from, part, &text, 0);
    if (code == CURLUE_OK)
        code = br__curl.url_set(to, part, text, 0);
    br__curl.free(text);
    return code == CURLUE_OUT_OF_MEMORY ? br_error_no_memory() : NULL;
}

struct br_error *br__address_follow(struct br_buf *out, const char *first, const char *current,
                                    const char *location, bool *same_origin) {
    CURLU *home = NULL, *target = NULL;
    struct br_error *err = br__url_refuse_other(location);
    if (!err && !(err = parse(first, &home)) && !(err = parse(current, &target)))
        err = refuse(br__curl.url_set(target, CURLUPART_URL, location, LENIENT));
    if (!err)
        err = compare_origins(home, target, same_origin);
    if (!err && *same_origin && !(err = copy_part(target, home, CURLUPART_USER)))
        err = copy_part(target, home, CURLUPART_PASSWORD);
    if (!err)
        add_part(out, target, CURLUPART_URL, 0);
    br__curl.url_cleanup(home);
    br__curl.url_cleanup(target);
    return err ? err : br__buf_error(out);
}

void br__address_add_shown(struct br_buf *out, const char *url) {
    static const CURLUPart hidden[] = {CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_QUERY,
                                       CURLUPART_FRAGMENT};
    CURLU *parsed;
    struct br_error *err = parse(url, &parsed);
    for (size_t i = 0; !err && i < BR_COUNT(hidden); i++)
        br__curl.url_set(parsed, hidden[i], NULL, 0);
    if (!err)
        add_part(out, parsed, CURLUPART_URL, 0);
    br__curl.url_cleanup(parsed);
    br_error_free(err);
}
