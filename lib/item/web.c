#include "item/web.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "format/format.h"
#include "http/library.h"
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
                                     const struct br_exchange *exchange) {
    if (exchange->status == 202)
        return br_error_new(BR_HTTP, "HTTP 202: the server does not have the content ready");
    return br__body_check_length(br__exchange_announced_length(exchange), web->largest_body);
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

struct br_error *br__web_open_body(const struct br_web_settings *web, struct br_body_store *store,
                                   const struct br_exchange *exchange, struct br_buf *name,
                                   struct br_body **out) {
    char *text = br__buf_take(name);
    struct br_error *err = text ? refuse_reply(web, exchange) : br_error_no_memory();
    struct br_body *body = err ? NULL : br__body_new(store);
    if (!body) {
        free(text);
        return err ? err : br_error_no_memory();
    }
    body->name = text;
    body->largest = web->largest_body;
    const char *type = br__exchange_header(exchange, "Content-Type", 0);
    body->format = br__format_of_type(type);
    br__web_read_charset(type, body->charset, sizeof body->charset);
    /* We ask for none, but an object store sends what was uploaded. */
    body->packing = br__packing_named(br__exchange_header(exchange, "Content-Encoding", 0));
    *out = body;
    return NULL;
}
