#include "item/web.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "format/format.h"
#include "http/library.h"
#include "item/template.h"
#include "stream/unpack.h"

enum { DEFAULT_RETRIES = 3 };

/* Without a limit, an endless body would fill the temporary folder. */
#define LARGEST_UNSAVED (1 * BR_GIB)

static struct br_error *read_headers(struct br_headers *headers, const struct br_strings *given) {
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < given->count; i++) {
        const char *text = given->items[i];
        err = *text == '@' ? br__headers_load(headers, text + 1)
                           : br__headers_add(headers, text, strlen(text));
    }
    return br_error_wrap(err, "-H");
}

static struct br_error *check_cacert(const char *path) {
    struct stat found;
    int status = stat(path, &found) < 0 || access(path, R_OK) < 0 ? -errno
                 : S_ISDIR(found.st_mode)                         ? -EISDIR
                                                                  : 0;
    return status ? br_error_wrap(br__error_reading(status), "cannot read certificates from '%s'",
                                  path)
                  : NULL;
}

struct br_error *br__web_load(struct br_web *web, const struct br_job_options *options,
                              struct br_backoff backoff) {
    web->retry = (struct br_retry_options){
        .retries = options->has_retries ? options->retries : DEFAULT_RETRIES, .backoff = backoff};
    web->largest_body = options->read.max_size;
    if (!web->largest_body)
        web->largest_body = options->save ? UINT64_MAX : LARGEST_UNSAVED;
    web->http = BR_HTTP_OPTIONS_DEFAULT;
    web->http.per_host = options->per_host;
    web->http.interval_ns = options->interval_ns;
    web->http.retry_delay_ms = backoff.base_ms;
    web->http.timeout_ms = options->timeout_ms;
    web->http.cacert = options->cacert;
    web->http.insecure = options->insecure;
    struct br_error *err = read_headers(&web->headers, &options->headers);
    if (!err && options->accept)
        err = br_error_wrap(br__statuses_parse(&web->accept, options->accept), "--accept");
    return err || !options->cacert ? err : check_cacert(options->cacert);
}

struct br_error *br__web_fill_headers(const struct br_web *web, const struct br_item *item,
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

static struct br_error *refuse_reply(const struct br_web *web, const struct br_exchange *exchange) {
    if (exchange->status == 202)
        return br_error_new(BR_HTTP, "HTTP 202: the server does not have the content ready");
    return br__body_check_length(br__exchange_announced_length(exchange), web->largest_body);
}

struct br_error *br__web_open_body(const struct br_web *web, struct br_body_store *store,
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
    const struct br_format *by_type =
        br__format_of_type(br__exchange_header(exchange, "Content-Type", 0));
    body->format = by_type ? by_type->name : NULL;
    /* We ask for none, but an object store sends what was uploaded. */
    body->packing = br__packing_named(br__exchange_header(exchange, "Content-Encoding", 0));
    *out = body;
    return NULL;
}

struct br_http *br__web_new_client(const struct br_web *web, struct br_runtime *runtime,
                                   unsigned limit, unsigned spare) {
    struct br_http_options options = web->http;
    options.limit = limit;
    options.spare = spare;
    return br__http_new(runtime, &options);
}

void br__web_release(struct br_web *web) {
    br__headers_release(&web->headers);
}
