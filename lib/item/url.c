#include "item/url.h"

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
    return br__url_is_web(url)
               ? NULL
               : br_error_new(BR_UNSUPPORTED, "only http and https can be fetched, not %.*s",
                              (int)strcspn(url, ":"), url);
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
void br__url_add_redacted(struct br_buf *out, const char *url) {
    const char *slashes = strstr(url, "://"), *authority = slashes ? slashes + 3 : url;
    const char *at = memrchr(authority, '@', strcspn(authority, "/?#"));
    const char *colon = memchr(authority, ':', strcspn(authority, "/?#@["));
    /* What follows the colon is no port, so it is a password with a bare "/", "?" or "#" in it. */
    if (!at && colon && !strchr("/?#", colon[1 + strspn(colon + 1, "0123456789")]))
        at = strchr(colon, '@');
    if (at) {
        br__buf_add(out, url, (size_t)((colon ? colon + 1 : authority) - url));
        br__buf_add_text(out, "***");
    }
    br__buf_add_text(out, at ? at : url);
}
