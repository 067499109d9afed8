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

bool br__url_is_opaque(const char *text) {
    static const char *const schemes[] = {"about", "blob", "callto",     "cid",    "data",   "doi",
                                          "fax",   "geo",  "javascript", "magnet", "mailto", "news",
                                          "skype", "sms",  "tel",        "urn",    "xmpp"};
    const char *colon = strchr(text, ':');
    if (!colon || colon[1] == '/')
        return false;
    size_t length = (size_t)(colon - text);
    for (size_t i = 0; i < BR_COUNT(schemes); i++)
        if (strlen(schemes[i]) == length && strncasecmp(text, schemes[i], length) == 0)
            return true;
    return false;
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

/* By hand, because a URL that a parser refuses must not show its password either. */
struct br_url_login br__url_login(const char *url) {
    if (br__url_is_opaque(url))
        return (struct br_url_login){url, url, NULL};
    size_t length;
    const char *authority = br__url_authority(url, &length), *at = memrchr(authority, '@', length);
    const char *colon =
        memchr(authority, ':', at ? (size_t)(at - authority) : strcspn(authority, "/?#["));
    /* What follows the colon is no port, so it is a password with a bare "/", "?" or "#" in it. */
    if (!at && colon && !strchr("/?#", colon[1 + strspn(colon + 1, "0123456789")]))
        at = strchr(colon, '@');
    return (struct br_url_login){authority, colon ? colon + 1 : authority, at};
}

void br__url_add_basic_login(struct br_buf *out, const char *url) {
    struct br_url_login login = br__url_login(url);
    if (!login.end)
        return;
    struct br_buf pair = {0};
    br__text_add_percent_decoded(&pair, login.start, (size_t)(login.end - login.start));
    if (login.secret == login.start)
        br__buf_add_char(&pair, ':');
    br__text_add_base64(out, pair.data, pair.length);
    out->failed |= pair.failed;
    br__buf_release(&pair);
}

enum { LONGEST_NAME = 64 };

/* A name in lower case, with a space before each word: "X-ApiKey" is " x api key". */
struct words {
    char text[2 * LONGEST_NAME];
    size_t length;
};

static void split_words(struct words *words, const char *name, size_t length) {
    unsigned char previous = 0;
    words->length = 0;
    for (size_t i = length - BR_MIN(length, LONGEST_NAME); i < length; i++) {
        unsigned char byte = (unsigned char)name[i];
        if (byte == '%')
            i += 2;
        if (isalpha(byte)) {
            if (!isalpha(previous) || (islower(previous) && isupper(byte)))
                words->text[words->length++] = ' ';
            words->text[words->length++] = (char)tolower(byte);
        }
        previous = byte;
    }
}

/* Removes the first of `endings` that the words end with. False if there is none. */
static bool cut_ending(struct words *words, const char *const *endings) {
    for (; *endings; endings++) {
        size_t length = strlen(*endings);
        if (length <= words->length &&
            memcmp(words->text + words->length - length, *endings, length) == 0) {
            words->length -= length;
            return true;
        }
    }
    return false;
}

/* A name's last word says what it is. An ending with no space before it may also end a word. */
bool br__url_is_credential_name(const char *name, size_t length) {
    static const char *const always[] = {
        "secret",     "password",    "passwd",        "passphrase", "signature",
        "credential", "credentials", "authorization", "apikey",     "appkey",
        "authkey",    "accesskey",   "secretkey",     "privatekey", "access key id",
        "sessionid",  " session id", " sig",          " pwd",       " pass",
        " auth",      " jwt",        " hmac",         " cookie",    NULL};
    static const char *const mostly[] = {" key", "token", NULL};
    /* With one of these before it, a key or a token picks data, and lets nobody in. */
    static const char *const harmless[] = {
        " sort",    " order",      " group",        " partition",   " primary", " foreign",
        " row",     " range",      " cache",        " idempotency", " public",  " object",
        " project", " issue",      " filter",       " start",       " page",    " next",
        "nextpage", " pagination", " continuation", " resumption",  " sync",    NULL};
    struct words words;
    split_words(&words, name, length);
    if (cut_ending(&words, always))
        return true;
    if (!cut_ending(&words, mostly))
        return false;
    if (words.length && words.text[words.length - 1] == ' ')
        words.length--;
    return !cut_ending(&words, harmless);
}

/* A "?" inside a value starts a name too, since that value may be another URL. */
bool br__url_next_credential(const char *url, struct br_url_parameter *found) {
    const char *at = found->end;
    if (!at) {
        const char *login_end = br__url_login(url).end;
        at = strpbrk(login_end ? login_end : url, "?#");
    }
    while (at && (at = strpbrk(at, "?#&;"))) {
        const char *name = at + 1;
        at = name + strcspn(name, "=?#&;");
        if (*at != '=' || !br__url_is_credential_name(name, (size_t)(at - name)))
            continue;
        const char *value = at + 1;
        *found = (struct br_url_parameter){name, value, value + strcspn(value, "&#")};
        if (found->end > value)
            return true;
    }
    return false;
}

/* Adds `url` up to the end of its login, if it has one, and returns the rest. */
static const char *add_masked_login(struct br_buf *out, const char *url) {
    struct br_url_login login = br__url_login(url);
    if (!login.end)
        return url;
    /* With "@" or "[" before the colon, what looks like a user name may be a token. */
    bool is_plain_user = login.start + strcspn(login.start, "@[") >= login.secret;
    br__buf_add(out, url, (size_t)((is_plain_user ? login.secret : login.start) - url));
    br__buf_add_text(out, "***");
    return login.end;
}

void br__url_add_redacted(struct br_buf *out, const char *url) {
    const char *rest = add_masked_login(out, url);
    for (struct br_url_parameter found = {0}; br__url_next_credential(url, &found);) {
        br__buf_add(out, rest, (size_t)(found.value - rest));
        br__buf_add_text(out, "***");
        rest = found.end;
    }
    br__buf_add_text(out, rest);
}

void br__url_add_without_credentials(struct br_buf *out, const char *url) {
    struct br_url_login login = br__url_login(url);
    const char *rest = login.end ? login.end + 1 : url;
    if (login.end)
        br__buf_add(out, url, (size_t)(login.start - url));
    size_t length = strcspn(rest, "?#");
    /* In a template, "{#}" starts no fragment. */
    while (length && strncmp(rest + length - 1, "{#}", 3) == 0)
        length += 1 + strcspn(rest + length + 1, "?#");
    br__buf_add(out, rest, length);
    char separator = '?';
    for (rest += length; *rest == '?' || *rest == '&'; rest += length) {
        length = strcspn(++rest, "&");
        if (!length || br__url_is_credential_name(rest, strcspn(rest, "=&")))
            continue;
        br__buf_add_char(out, separator);
        br__buf_add(out, rest, length);
        separator = '&';
    }
}

void br__url_add_identity(struct br_buf *out, const char *url) {
    br__buf_add_text(out, add_masked_login(out, url));
}
