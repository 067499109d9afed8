#include "step/secrets.h"

#include <strings.h>

#include "base/text.h"
#include "http/library.h"
#include "http/url.h"

enum { SHORTEST_SECRET = 4 };

static void hide_exactly(struct br_buf *said, const char *secret, size_t length) {
    static const char *const literals[] = {"true", "false", "null"};
    if (!said->length || !secret || length < SHORTEST_SECRET)
        return;
    for (size_t i = 0; i < BR_COUNT(literals); i++)
        if (length == strlen(literals[i]) && memcmp(secret, literals[i], length) == 0)
            return;
    char *end = said->data + said->length;
    for (char *at = said->data; (at = memmem(at, (size_t)(end - at), secret, length));)
        at = (char *)memset(at, '*', length) + length;
}

/* Hides `text` as it is, and as a JSON string would hold it, with and without escaped slashes. */
static void hide_escaped(struct br_buf *said, const char *text, size_t length) {
    static const char *const escapes[] = {"", "\"\\", "\"\\/"};
    for (size_t form = 0; form < BR_COUNT(escapes); form++) {
        struct br_buf escaped = {0};
        for (size_t i = 0; i < length; i++) {
            if (text[i] && strchr(escapes[form], text[i]))
                br__buf_add_char(&escaped, '\\');
            br__buf_add_char(&escaped, text[i]);
        }
        hide_exactly(said, escaped.data, escaped.length);
        said->failed = said->failed || escaped.failed;
        br__buf_release(&escaped);
    }
}

static void hide(struct br_buf *said, const char *secret, size_t length) {
    struct br_buf decoded = {0};
    br__text_add_percent_decoded(&decoded, secret, length);
    hide_escaped(said, secret, length);
    hide_escaped(said, decoded.data, decoded.length);
    said->failed = said->failed || decoded.failed;
    br__buf_release(&decoded);
}

static void hide_password(struct br_buf *said, const char *url) {
    struct br_url_login login = br__url_login(url);
    if (!login.end)
        return;
    hide(said, login.secret, (size_t)(login.end - login.secret));
    struct br_buf basic = {0};
    br__url_add_basic_login(&basic, url);
    hide(said, basic.data, basic.length);
    said->failed = said->failed || basic.failed;
    br__buf_release(&basic);
}

void br__secrets_hide_url(struct br_buf *said, const char *url) {
    hide_password(said, url);
    for (struct br_url_parameter found = {0}; br__url_next_credential(url, &found);) {
        /* A value too short to be told from other text is known by the name before it. */
        const char *start = found.end - found.value < SHORTEST_SECRET ? found.name : found.value;
        hide(said, start, (size_t)(found.end - start));
    }
}

/* Each word of a value, as a server may echo the token of "Bearer token" alone. */
static void hide_words(struct br_buf *said, const char *text, size_t length,
                       const char *separators) {
    for (const char *end = text + length; text < end; text += length + 1) {
        length = BR_MIN(strcspn(text, separators), (size_t)(end - text));
        hide(said, text, length);
    }
}

void br__secrets_hide_credentials(struct br_buf *said, const struct br_headers *headers) {
    for (const struct curl_slist *line = headers->first; line; line = line->next) {
        size_t length = strcspn(line->data, ":");
        if (br__url_is_credential_name(line->data, length))
            hide_words(said, line->data + length, strlen(line->data + length), ": ;");
    }
}

void br__secrets_hide_words(struct br_buf *said, const char *text) {
    hide_words(said, text, strlen(text), ": ;\r\n");
}

void br__secrets_hide_values(struct br_buf *said, const struct br_headers *headers) {
    for (const struct curl_slist *line = headers->first; line; line = line->next)
        if (strncasecmp(line->data, "Content-", 8) != 0 &&
            strncasecmp(line->data, "Accept", 6) != 0)
            br__secrets_hide_words(said, line->data + strcspn(line->data, ":"));
}

void br__secrets_hide_all(struct br_buf *said, const struct br_post_settings *settings) {
    br__secrets_hide_values(said, &settings->web->headers);
    br__secrets_hide_url(said, settings->url);
    const char *query = strchr(settings->url, '?');
    for (size_t length; query && *query; query += length) {
        length = strcspn(++query, "&");
        const char *equals = memchr(query, '=', length), *value = equals ? equals + 1 : query;
        hide(said, value, (size_t)(query + length - value));
    }
}
