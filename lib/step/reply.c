#include "step/reply.h"

#include <strings.h>

#include "base/text.h"
#include "base/utf8.h"
#include "data/json.h"
#include "data/json_write.h"
#include "data/pointer.h"
#include "http/library.h"
#include "http/url.h"

enum { EXCERPT_SIZE = 512, SHORTEST_SECRET = 4 };

size_t br__reply_needed(const struct br_plan *plan) {
    /* A secret that the excerpt cuts in two must still be recognised. */
    return plan->options.expect.count ? 16 * BR_MIB : 16 * BR_KIB;
}

static void hide_exactly(struct br_buf *body, const char *secret, size_t length) {
    char *end = body->data + BR_MIN(body->length, EXCERPT_SIZE + length);
    for (char *at = body->data;
         length >= SHORTEST_SECRET && (at = memmem(at, (size_t)(end - at), secret, length));)
        at = (char *)memset(at, '*', length) + length;
}

/* As it was given and percent-decoded, and each of those as a JSON string would hold it. */
static void hide(struct br_buf *body, const char *secret, size_t length) {
    struct br_buf decoded = {0}, escaped = {0};
    br__url_add_decoded(&decoded, secret, length);
    for (int form = 0; form < 6; form++) {
        const char *text = form % 2 ? decoded.data : secret,
                   *escapes = (const char *[]){"", "\"\\", "\"\\/"}[form / 2];
        br__buf_clear(&escaped);
        for (size_t i = 0; i < (form % 2 ? decoded.length : length); i++) {
            if (text[i] && strchr(escapes, text[i]))
                br__buf_add_char(&escaped, '\\');
            br__buf_add_char(&escaped, text[i]);
        }
        hide_exactly(body, escaped.data, escaped.length);
        body->failed = body->failed || decoded.failed || escaped.failed;
    }
    br__buf_release(&decoded);
    br__buf_release(&escaped);
}

static void hide_credentials(struct br_buf *body, const char *text, size_t length) {
    const char *colon = memchr(text, ':', length), *secret = colon ? colon + 1 : text;
    hide(body, secret, (size_t)(text + length - secret));
    struct br_buf pair = {0}, basic = {0};
    br__url_add_decoded(&pair, text, length);
    br__buf_add_text(&pair, colon ? "" : ":");
    br__text_add_base64(&basic, pair.data, pair.length);
    hide(body, basic.data, basic.length);
    body->failed = body->failed || pair.failed || basic.failed;
    br__buf_release(&pair);
    br__buf_release(&basic);
}

/* Each word of a value, as a server may echo the token of "Bearer token" alone. */
static void hide_words(struct br_buf *body, const char *text, size_t length,
                       const char *separators) {
    for (const char *end = text + length; text < end; text += length + 1) {
        length = BR_MIN(strcspn(text, separators), (size_t)(end - text));
        hide(body, text, length);
    }
}

static void hide_secrets(const struct br_plan *plan, struct br_buf *body) {
    for (const struct curl_slist *line = plan->web.headers.first; line; line = line->next) {
        const char *value = line->data + strcspn(line->data, ":");
        if (strncasecmp(line->data, "Content-", 8) != 0 &&
            strncasecmp(line->data, "Accept", 6) != 0)
            hide_words(body, value, strlen(value), ": ;");
    }
    const char *authority = strstr(plan->options.post, "://") + 3, *query = strchr(authority, '?');
    const char *at = memrchr(authority, '@', strcspn(authority, "/?"));
    if (at)
        hide_credentials(body, authority, (size_t)(at - authority));
    for (size_t length; query && *query; query += length) {
        length = strcspn(++query, "&");
        const char *equals = memchr(query, '=', length), *value = equals ? equals + 1 : query;
        hide(body, value, (size_t)(query + length - value));
    }
}

char *br__reply_excerpt(const struct br_plan *plan, struct br_buf *body) {
    hide_secrets(plan, body);
    size_t length = br__utf8_clip(body->data, body->length, EXCERPT_SIZE);
    for (size_t i = 0; i < length; i++)
        if (!body->data[i])
            body->data[i] = ' ';
    return body->failed ? NULL : strndup(body->data, length);
}

/* The wanted value is JSON, or else the text of a string. */
static struct br_error *check_one(const struct br_value *root, const char *expectation) {
    const char *wanted = strchr(expectation, '=') + 1;
    int length = (int)(wanted - 1 - expectation);
    const struct br_value *value = br__pointer_find(root, expectation, (size_t)length);
    struct br_buf found = {0};
    if (value)
        br__json_write(&found, value);
    bool holds = value && (strcmp(br__buf_text(&found), wanted) == 0 ||
                           (value->type == BR_STRING && value->length == strlen(wanted) &&
                            memcmp(value->text, wanted, value->length) == 0));
    br__buf_release(&found);
    /* What was found is left to `reply`, where secrets are hidden. */
    return holds ? NULL
                 : br_error_new(BR_EXPECTATION,
                                value ? "the reply's %.*s is not %s"
                                      : "the reply has no %.*s, which should be %s",
                                length, expectation, wanted);
}

struct br_error *br__reply_check(const struct br_plan *plan, struct br_buf *body) {
    const struct br_strings *expect = &plan->options.expect;
    size_t length = body->length;
    if (!expect->count)
        return NULL;
    struct br_json_scan scan;
    scan.fault = BR_JSON_NO_MEMORY;
    struct br_tree tree = {0};
    if (br__buf_extend(body, length + BR_PADDING))
        br__json_parse(&scan, body->data + br__utf8_bom_length(body->data, length),
                       body->data + length, &tree);
    body->length = length;
    struct br_error *err =
        scan.fault ? br_error_new(BR_EXPECTATION, "the reply is not JSON") : NULL;
    for (size_t i = 0; !err && i < expect->count; i++)
        err = check_one(tree.values, expect->items[i]);
    br__tree_release(&tree);
    return err;
}
