#include "step/request/reply.h"

#include "base/utf8.h"
#include "format/json/json.h"
#include "format/json/json_write.h"
#include "format/pointer.h"
#include "step/secrets.h"

enum {
    EXCERPT_SIZE = 512,
    SEARCHED_SIZE =
        16 * 1024, /* more, so that a secret which the excerpt cuts in two is recognised */
};

size_t br__reply_needed(const struct br_post_settings *settings) {
    return settings->expect.count ? 16 * BR_MIB : SEARCHED_SIZE;
}

char *br__reply_excerpt(const struct br_post_settings *settings,
                        const struct br_http_request *request, struct br_buf *body) {
    body->length = BR_MIN(body->length, SEARCHED_SIZE);
    br__secrets_hide_all(body, settings);
    /* Placeholders may have put further secrets into this request. */
    br__secrets_hide_url(body, request->url);
    br__secrets_hide_credentials(body, request->headers);
    br__secrets_hide_values(body, request->secrets);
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

struct br_error *br__reply_check(const struct br_post_settings *settings, struct br_buf *body) {
    const struct br_strings *expect = &settings->expect;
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
