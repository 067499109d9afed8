#include "item/web.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "format/format.h"
#include "http/disposition.h"
#include "http/library.h"
#include "item/filenames.h"
#include "item/template.h"
#include "stream/unpack.h"

struct br_error *br__web_fill_headers(const struct br_web_settings *web, const struct br_item *item,
                                      struct br_headers *headers) {
    struct br_subject subject = {.item = item, .for_show = true};
    struct br_buf line = {0};
    struct br_error *err = NULL;
    for (const struct curl_slist *given = web->headers.first; !err && given; given = given->next) {
        br__buf_clear(&line);
        err = br__template_fill(&line, given->data, &subject, BR_IN_HEADER);
        if (!err && (err = br__headers_add(headers, line.data, line.length)) &&
            err->code == BR_USAGE)
            err->code = BR_TEMPLATE; /* it was fine before the value went in */
    }
    br__subject_release(&subject);
    br__buf_release(&line);
    return err;
}

static struct br_error *refuse_reply(const struct br_web_settings *web,
                                     const struct br_exchange *exchange, uint64_t length) {
    if (exchange->status == 202)
        return br_error_new(BR_HTTP, "HTTP 202: the server does not have the content ready");
    return br__body_check_length(length, web->largest_body);
}

/* Only a name's own characters are taken, since iconv reads a slash as the start of options. */
void br__web_read_charset(const char *type, char *charset, size_t size) {
    for (const char *part = type; part && (part = strchr(part, ';'));) {
        part += strspn(part, "; \t");
        if (strncasecmp(part, "charset=", strlen("charset=")) != 0)
            continue;
        const char *name = part + strlen("charset=");
        name += strspn(name, "\"'");
        int length = (int)strcspn(name, "\"';,/ \t");
        snprintf(charset, size, "%.*s", length, name);
    }
    /* Servers that ask file(1) for the type say this of whatever is packed. */
    if (strcasecmp(charset, "binary") == 0)
        charset[0] = '\0';
}

/* NULL unless `name` tells a format. Sets *packing either way. */
static const struct br_format *format_by_name(const char *name, const struct br_packing **packing) {
    size_t length = strlen(name);
    *packing = br__packing_of(name, &length);
    const struct br_format *format = br__format_of(name, length);
    return format == &br__bytes_format ? NULL : format;
}

void br__web_describe_body(struct br_body *body, const char *type, const char *filename) {
    const struct br_packing *own_packing;
    if (filename && !format_by_name(body->name, &own_packing))
        body->format = format_by_name(filename, &body->packing);
    if (!body->format)
        body->format = br__format_of_type(type);
    br__web_read_charset(type, body->charset, sizeof body->charset);
}

static struct br_error *describe_reply(struct br_body *body, const struct br_exchange *exchange) {
    struct br_buf filename = {0};
    br__disposition_add_filename(&filename,
                                 br__exchange_header(exchange, "Content-Disposition", 0));
    br__web_describe_body(body, br__exchange_header(exchange, "Content-Type", 0),
                          br__buf_text(&filename));
    struct br_error *err = br__buf_error(&filename);
    br__buf_release(&filename);
    return err;
}

/* We ask for no encoding, but an object store sends what was uploaded. */
static void take_encoding(struct br_body *body, const struct br_exchange *exchange) {
    const struct br_packing *encoding =
        br__packing_named(br__exchange_header(exchange, "Content-Encoding", 0));
    if (encoding)
        body->packing = encoding;
}

static struct br_error *open_body(const struct br_web_settings *web, struct br_body_store *store,
                                  const struct br_exchange *exchange, struct br_buf *name,
                                  struct br_body **out) {
    char *text = br__buf_take(name);
    if (!text)
        return br_error_no_memory();
    uint64_t length = br__exchange_announced_length(exchange);
    struct br_error *err = refuse_reply(web, exchange, length);
    struct br_body *body = err ? NULL : br__body_new(store);
    if (!body) {
        free(text);
        return err ? err : br_error_no_memory();
    }
    body->name = text;
    body->largest = web->largest_body;
    br__body_expect(body, length);
    if ((err = describe_reply(body, exchange)))
        br__body_release(body);
    else
        *out = body;
    return err;
}

struct br_error *br__web_open_body(const struct br_web_settings *web, struct br_body_store *store,
                                   const struct br_exchange *exchange, struct br_buf *name,
                                   struct br_body **out) {
    struct br_error *err = open_body(web, store, exchange, name, out);
    if (!err)
        take_encoding(*out, exchange);
    return err;
}

struct br_error *br__web_open_item_body(const struct br_web_settings *web,
                                        struct br_body_store *store,
                                        const struct br_exchange *exchange, bool asked_for_range,
                                        struct br_item *item) {
    if (exchange->status == 206 && !asked_for_range)
        return br_error_new(BR_HTTP, "HTTP 206: the server sent only a part of the content");
    struct br_buf name = {0};
    br__filename_add(&name, item);
    /* A download is judged as the file that it becomes. */
    if (item->download)
        return open_body(web, store, exchange, &name, &item->body);
    return br__web_open_body(web, store, exchange, &name, &item->body);
}
