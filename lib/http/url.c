#include "http/url.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"

bool br__url_is_web(const char *text) {
    return (*text | 0x20) == 'h' &&
           (strncasecmp(text, "http://", 7) == 0 || strncasecmp(text, "https://", 8) == 0);
}

bool br__url_has_scheme(const char *text) {
    const char *end = text;
    while (isalnum((unsigned char)*end) || *end == '+')
        end++;
    return end != text && strncmp(end, "://", 3) == 0;
}

struct br_error *br__url_refuse_other(const char *url) {
    size_t length = 0;
    while (isalnum((unsigned char)url[length]) || (url[length] && strchr("+-.", url[length])))
        length++;
    if (!length || url[length] != ':' || strncasecmp(url, "http:", 5) == 0 ||
        strncasecmp(url, "https:", 6) == 0)
        return NULL;
    return br_error_new(BR_UNSUPPORTED, "only http and https can be fetched, not %.*s",
                        (int)BR_MIN(length, 32), url);
}

const char *br__url_authority(const char *url, size_t *length) {
    const char *slashes = strstr(url, "://"), *authority = slashes ? slashes + 3 : url;
    *length = strcspn(authority, "/?#");
    return authority;
}

size_t br__url_origin_length(const char *url) {
    size_t length;
    const char *authority = br__url_authority(url, &length);
    return (size_t)(authority - url) + length;
}

void br__url_add_decoded(struct br_buf *out, const char *text, size_t length) {
    for (const char *at = text; at < text + length; at++) {
        int high = *at == '%' ? br__text_hex_digit(at[1]) : -1;
        int low = high < 0 ? -1 : br__text_hex_digit(at[2]);
        br__buf_add_char(out, (char)(low < 0 ? *at : high << 4 | low));
        at += low < 0 ? 0 : 2;
    }
}

/* By hand, because a URL that a parser refuses must not show its password either. */
struct br_url_login br__url_login(const char *url) {
    size_t length;
    const char *authority = br__url_authority(url, &length), *at = memrchr(authority, '@', length);
    const char *colon =
        memchr(authority, ':', at ? (size_t)(at - authority) : strcspn(authority, "/?#["));
    /* What follows the colon is no port, so it is a password with a bare "/", "?" or "#" in it. */
    if (!at && colon && !strchr("/?#", colon[1 + strspn(colon + 1, "0123456789")]))
        at = strchr(colon, '@');
    return (struct br_url_login){authority, colon ? colon + 1 : authority, at};
}

void br__url_add_redacted(struct br_buf *out, const char *url) {
    struct br_url_login login = br__url_login(url);
    if (login.end) {
        /* With "@" or "[" before the colon, what looks like a user name may be a token. */
        bool is_plain_user = login.start + strcspn(login.start, "@[") >= login.secret;
        br__buf_add(out, url, (size_t)((is_plain_user ? login.secret : login.start) - url));
        br__buf_add_text(out, "***");
    }
    br__buf_add_text(out, login.end ? login.end : url);
}
