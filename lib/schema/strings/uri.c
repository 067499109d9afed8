#include "schema/strings/uri.h"

#include <arpa/inet.h>

#include "base/ascii.h"
#include "base/text.h"
#include "base/utf8.h"

/* Besides letters and digits, these may stand anywhere. */
#define PLAIN "-._~!$&'()*+,;="

/* Where each part starts. A part runs to the next and holds its delimiters, so it may be empty. */
struct parts {
    const char *scheme, *authority, *path, *query, *fragment;
};

static struct parts split(const char *text, const char *end) {
    struct parts parts = {.scheme = text, .fragment = br__ascii_find(text, end, "#")};
    parts.query = br__ascii_find(text, parts.fragment, "?");
    const char *colon = br__ascii_find(text, parts.query, "/:");
    parts.path = parts.authority = colon < parts.query && *colon == ':' ? colon + 1 : text;
    if (br__ascii_take(&parts.path, parts.query, "//"))
        parts.path = br__ascii_find(parts.path, parts.query, "/");
    return parts;
}

static void add_span(struct br_buf *out, const char *start, const char *end) {
    br__buf_add(out, start, (size_t)(end - start));
}

/* Goes on with the path that starts at `root` in `out`, acting on "." and "..". */
static void add_segments(struct br_buf *out, size_t root, const char *path, const char *end) {
    while (path < end) {
        const char *stop = br__ascii_find(path, end, "/"), *next = stop + (stop < end);
        if (br__ascii_equals(path, stop, "..")) {
            if (out->length > root + 1)
                do
                    out->length--;
                while (out->length > root && out->data[out->length - 1] != '/');
        } else if (!br__ascii_equals(path, stop, ".")) {
            add_span(out, path, next);
        }
        path = next;
    }
}

void br__uri_add_resolved(struct br_buf *out, const char *base, const char *reference,
                          const char *end) {
    struct parts old = split(base, base + strlen(base)), new = split(reference, end);
    bool same_authority = new.path == reference;
    if (same_authority && new.path == new.query) {
        add_span(out, base, new.query < new.fragment ? old.query : old.fragment);
    } else {
        if (new.authority == reference)
            add_span(out, base, same_authority ? old.path : old.authority);
        add_span(out, reference, new.path);
        size_t root = out->length;
        if (same_authority && *new.path != '/') {
            const char *slash = memrchr(old.path, '/', (size_t)(old.query - old.path));
            if (slash)
                add_span(out, old.path, slash + 1);
            else if (old.authority < old.path)
                br__buf_add_char(out, '/');
        }
        add_segments(out, root, new.path, new.query);
    }
    add_span(out, new.query, new.fragment);
}

static bool is_escape(const char *at, const char *end) {
    return end - at >= 3 && *at == '%' && br__text_hex_digit(at[1]) >= 0 &&
           br__text_hex_digit(at[2]) >= 0;
}

void br__uri_add_file(struct br_buf *out, const char *path) {
    br__buf_add_text(out, "file://");
    for (; *path; path++) {
        if (br__ascii_is_one_of(*path, "%#?"))
            br__buf_printf(out, "%%%02X", (unsigned)*path);
        else
            br__buf_add_char(out, *path);
    }
}

const char *br__uri_file_path(const char *uri) {
    const char *end = uri + strlen(uri);
    if (!br__ascii_take(&uri, end, "file:"))
        return NULL;
    if (br__ascii_take(&uri, end, "//"))
        br__ascii_take(&uri, end, "localhost");
    return *uri == '/' ? uri : NULL;
}

static bool is_address(int family, const char *text, const char *end) {
    char copy[INET6_ADDRSTRLEN];
    size_t length = (size_t)(end - text);
    if (!length || length >= sizeof copy || memchr(text, '\0', length))
        return false;
    *(char *)mempcpy(copy, text, length) = '\0';
    return inet_pton(family, copy, &(struct in6_addr){0}) == 1;
}

bool br__uri_is_ipv4(const char *text, const char *end) {
    return is_address(AF_INET, text, end);
}

bool br__uri_is_ipv6(const char *text, const char *end) {
    return is_address(AF_INET6, text, end);
}

enum repertoire { ASCII_ONLY, PUBLIC_UNICODE, PRIVATE_UNICODE_TOO };

static bool is_in_repertoire(uint32_t c, enum repertoire repertoire) {
    bool is_private = (c >= 0xe000 && c < 0xf900) || c >= 0xf0000;
    bool is_excluded = c < 0xa0 || (c >= 0xfdd0 && c < 0xfdf0) || (c >= 0xfff0 && c < 0x10000) ||
                       (c & 0xfffe) == 0xfffe || (c >= 0xe0000 && c < 0xe1000);
    return !is_excluded && repertoire >= (is_private ? PRIVATE_UNICODE_TOO : PUBLIC_UNICODE);
}

/* Skips letters, digits, percent escapes and the bytes in `others`. */
static const char *skip(const char *at, const char *end, const char *others,
                        enum repertoire repertoire) {
    for (size_t size; at < end; at += size) {
        if (*at & 0x80) {
            size = br__utf8_sequence(at, (size_t)(end - at));
            if (!size || !is_in_repertoire(br__utf8_decode(at, size), repertoire))
                break;
        } else if (br__ascii_is_alnum_or(*at, others)) {
            size = 1;
        } else if (is_escape(at, end)) {
            size = strlen("%00");
        } else {
            break;
        }
    }
    return at;
}

static bool is_scheme(const char *text, const char *end) {
    const char *at = text;
    while (at < end && br__ascii_is_alnum_or(*at, "+-."))
        at++;
    return at == end && br__ascii_is_letter(*text);
}

/* What stands between square brackets. */
static bool is_ip_literal(const char *text, const char *end) {
    if (text == end || (*text | 0x20) != 'v')
        return br__uri_is_ipv6(text, end);
    const char *at = ++text;
    while (at < end && br__text_hex_digit(*at) >= 0)
        at++;
    return at > text && br__ascii_take(&at, end, ".") && at < end &&
           skip(at, br__ascii_find(at, end, "%"), PLAIN ":", ASCII_ONLY) == end;
}

static bool is_authority(const char *text, const char *end, enum repertoire repertoire) {
    const char *at = skip(text, end, PLAIN ":", repertoire);
    if (!br__ascii_take(&at, end, "@"))
        at = text;
    if (br__ascii_take(&at, end, "[")) {
        const char *close = br__ascii_find(at, end, "]");
        if (close == end || !is_ip_literal(at, close))
            return false;
        at = close + 1;
    } else {
        at = skip(at, end, PLAIN, repertoire);
    }
    return at == end || (*at == ':' && br__ascii_skip_digits(at + 1, end) == end);
}

bool br__uri_is_valid(const char *text, const char *end, unsigned allowed) {
    struct parts parts = split(text, end);
    bool wide = allowed & BR_URI_INTERNATIONAL;
    enum repertoire usual = wide ? PUBLIC_UNICODE : ASCII_ONLY;
    enum repertoire in_query = wide ? PRIVATE_UNICODE_TOO : ASCII_ONLY;
    bool starts_well =
        parts.authority == text ? allowed & BR_URI_RELATIVE : is_scheme(text, parts.authority - 1);
    return starts_well &&
           (parts.path == parts.authority ||
            is_authority(parts.authority + 2, parts.path, usual)) &&
           skip(parts.path, parts.query, "/:@" PLAIN, usual) == parts.query &&
           skip(parts.query, parts.fragment, "/:@?" PLAIN, in_query) == parts.fragment &&
           (parts.fragment == end || skip(parts.fragment + 1, end, "/:@?" PLAIN, usual) == end);
}

static bool take_variable(const char **at, const char *end) {
    do {
        const char *start = *at;
        if ((*at = skip(start, end, "_", ASCII_ONLY)) == start)
            return false;
    } while (br__ascii_take(at, end, "."));
    if (br__ascii_take(at, end, "*") || !br__ascii_take(at, end, ":"))
        return true;
    const char *count = *at;
    *at = br__ascii_skip_digits(count, end);
    return *at > count && *at - count <= 4 && *count != '0';
}

bool br__uri_is_template(const char *text, const char *end) {
    while ((text = skip(text, end, "/:@?#[]" PLAIN, PRIVATE_UNICODE_TOO)) < end) {
        if (!br__ascii_take(&text, end, "{"))
            return false;
        text += text < end && br__ascii_is_one_of(*text, "+#./;?&=,!@|");
        do {
            if (!take_variable(&text, end))
                return false;
        } while (br__ascii_take(&text, end, ","));
        if (!br__ascii_take(&text, end, "}"))
            return false;
    }
    return true;
}
