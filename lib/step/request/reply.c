#include "step/request/reply.h"

#include "base/utf8.h"
#include "format/json/json_buffer.h"
#include "item/web.h"
#include "step/secrets.h"
#include "stream/file.h"
#include "stream/unpack.h"
#include "stream/whole_text.h"

enum {
    EXCERPT_SIZE = 512,
    /* More, so that a secret which the excerpt cuts in two is recognised. */
    SEARCHED_SIZE = 16 * 1024,
};

bool br__reply_decides(const struct br_post_settings *settings) {
    return settings->expect.count || settings->groups->is_batched;
}

static bool is_wanted_whole(const struct br_post_settings *settings) {
    return br__reply_decides(settings) || settings->picks.count;
}

void br__reply_open(struct br_reply *reply, const struct br_exchange *exchange) {
    br__buf_clear(&reply->body);
    reply->length = 0;
    reply->packing = NULL;
    *reply->charset = '\0';
    if (!is_wanted_whole(reply->settings) && exchange->status < 400)
        return;
    reply->packing = br__packing_named(br__exchange_header(exchange, "Content-Encoding", 0));
    br__web_read_charset(br__exchange_header(exchange, "Content-Type", 0), reply->charset,
                         sizeof reply->charset);
}

struct br_error *br__reply_add(struct br_reply *reply, const char *bytes, size_t length) {
    const struct br_http_upload *upload = reply->request->upload;
    uint64_t longest = is_wanted_whole(reply->settings) ? BR_LONGEST_WHOLE_TEXT : SEARCHED_SIZE;
    br__buf_add(&reply->body, bytes, BR_MIN(length, longest - reply->body.length));
    /* A server may echo an upload as it reads it, and hanging up would cut the upload short. */
    if (upload && !upload->needs_whole_reply)
        longest += 2 * upload->length;
    reply->length += length;
    if (reply->length <= longest || (!upload && !is_wanted_whole(reply->settings)))
        return NULL;
    return br_error_new(BR_TOO_LARGE, "the reply is too long");
}

static struct br_error *read_decoded(const struct br_reply *reply, struct br_tools *tools,
                                     struct br_buf *out) {
    struct br_file input;
    struct br_unpack_stream unpack = {0};
    br__file_open_memory(&input, reply->body.data, reply->body.length);
    const char *charset = *reply->charset ? reply->charset : NULL;
    if (!reply->packing)
        return br__whole_text_read(&input.stream, charset, tools, out);
    struct br_error *err = br__unpack_open(&unpack, reply->packing, &input.stream, NULL, tools);
    return err ? err : br__whole_text_read(&unpack.stream, charset, tools, out);
}

/* A body that cannot be decoded stays as it came. */
static struct br_error *decode(struct br_reply *reply) {
    struct br_tools tools = {0};
    struct br_buf text = {0};
    struct br_error *err = read_decoded(reply, &tools, &text);
    br__tools_release(&tools);
    br__buf_release(err ? &text : &reply->body);
    if (!err)
        reply->body = text;
    if (err == br_error_no_memory())
        return err;
    br_error_free(err);
    return NULL;
}

struct br_error *br__reply_parse(struct br_reply *reply, int status) {
    if (!is_wanted_whole(reply->settings) && status < 400)
        return NULL;
    struct br_error *err = br__buf_error(&reply->body);
    if (!err && reply->body.length &&
        (reply->packing || (*reply->charset && br__encoding_for_iconv(reply->charset))))
        err = decode(reply);
    if (err || !reply->body.length)
        return err;
    enum br_json_fault fault = br__json_parse_buffer(&reply->body, &reply->tree, NULL);
    reply->root = fault ? NULL : reply->tree.values;
    return fault == BR_JSON_NO_MEMORY ? br_error_no_memory() : NULL;
}

char *br__reply_excerpt(const struct br_reply *reply, struct br_buf *text) {
    text->length = BR_MIN(text->length, SEARCHED_SIZE);
    br__secrets_hide_all(text, reply->settings);
    /* Placeholders may have put further secrets into this request. */
    br__secrets_hide_url(text, reply->request->url);
    br__secrets_hide_credentials(text, reply->request->headers);
    br__secrets_hide_values(text, reply->request->secrets);
    size_t length = br__utf8_clip(text->data, text->length, EXCERPT_SIZE);
    for (size_t i = 0; i < length; i++)
        if (!text->data[i])
            text->data[i] = ' ';
    return text->failed ? NULL : strndup(text->data, length);
}

void br__reply_release(struct br_reply *reply) {
    br__buf_release(&reply->body);
    br__tree_release(&reply->tree);
}
