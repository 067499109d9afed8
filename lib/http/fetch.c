/* br_fetch(): one attempt on a client that the runtime keeps, with the reply held in memory. */
#include <batchrun/io.h>

#include <stdlib.h>
#include <strings.h>

#include "async/runtime.h"
#include "base/text.h"
#include "http/client.h"

/* The caller's own limiter sets the pace. This only keeps descriptors from running out. */
enum { MOST_AT_ONCE = 128 };

struct fetch {
    struct br_response response;
    struct br_buf header_list, header_text, body;

    struct br_http_request request;
    struct br_http_upload upload;
    struct br_http_reply reply;
    struct br_headers headers; /* its arena holds the other copies too */
    struct br_queue_place place;
    uint64_t max_size;
    struct br_promise *promise;
    struct br_waiter waiter;
};

static void free_fetch(void *response) {
    struct fetch *fetch = BR_CONTAINER(response, struct fetch, response);
    br__buf_release(&fetch->header_list);
    br__buf_release(&fetch->header_text);
    br__buf_release(&fetch->body);
    free(fetch);
}

static struct br_error *check_size(const struct fetch *fetch, uint64_t size) {
    if (size <= fetch->max_size)
        return NULL;
    return br_error_new(BR_TOO_LARGE, "the reply is larger than %s",
                        br__text_size(fetch->max_size).text);
}

static struct br_error *keep_head(const struct br_exchange *exchange, void *user) {
    struct fetch *fetch = user;
    br__buf_clear(&fetch->header_text);
    br__buf_clear(&fetch->body);
    br__exchange_add_headers(exchange, &fetch->header_text);
    return check_size(fetch, br__exchange_announced_length(exchange));
}

static struct br_error *keep_body(const char *bytes, size_t length, void *user) {
    struct fetch *fetch = user;
    struct br_error *err = check_size(fetch, fetch->body.length + length);
    if (err)
        return err;
    br__buf_add(&fetch->body, bytes, length);
    return br__buf_error(&fetch->body);
}

static struct br_error *make_response(struct fetch *fetch) {
    const struct br_buf *text = &fetch->header_text;
    for (size_t at = 0; !text->failed && at < text->length;) {
        struct br_header header = {.name = text->data + at};
        header.value = header.name + strlen(header.name) + 1;
        at = (size_t)(header.value - text->data) + strlen(header.value) + 1;
        br__buf_add(&fetch->header_list, &header, sizeof header);
    }
    fetch->response = (struct br_response){
        .status = fetch->reply.status,
        .header_count = fetch->header_list.length / sizeof(struct br_header),
        .headers = (void *)fetch->header_list.data,
        .body = {br__buf_text(&fetch->body), fetch->body.length},
    };
    bool fits = !text->failed && !fetch->header_list.failed && !fetch->body.failed;
    return fits ? NULL : br_error_no_memory();
}

/* Takes `err`. */
static void settle(struct fetch *fetch, struct br_error *err) {
    struct br_promise *promise = fetch->promise;
    br__place_leave(&fetch->place);
    br__headers_release(&fetch->headers);
    br_signal_release(fetch->request.signal);
    if (err || (err = make_response(fetch))) {
        free_fetch(&fetch->response);
        br_promise_reject(promise, err);
    } else {
        br_promise_resolve(promise, &fetch->response, free_fetch);
    }
    br_promise_release(promise);
}

static void on_reply(struct br_promise *settled, void *user) {
    settle(user, br_error_ref(br_promise_error(settled)));
}

static void announce_nothing(void *user) {
    (void)user;
}

static struct br_error *allow_sending(void *user) {
    (void)user;
    return NULL;
}

static struct br_error *set_upload(struct fetch *fetch, const struct br_fetch_options *options) {
    static const struct {
        const char *name;
        bool repeats_safely;
    } methods[] = {{"POST", false}, {"PATCH", false}, {"PUT", true}, {"DELETE", true}};
    const struct br_bytes *body = &options->body;
    if (!body->data && (!options->method || strcasecmp(options->method, "GET") == 0))
        return NULL;
    size_t i = 0;
    while (options->method && strcasecmp(options->method, methods[i].name) != 0)
        if (++i == BR_COUNT(methods))
            return br_error_new(BR_USAGE, "the method is POST, PUT, PATCH, DELETE, or GET with "
                                          "no body");
    size_t length = body->data ? body->length : 0;
    fetch->upload = (struct br_http_upload){
        .method = methods[i].name,
        .length = length,
        .bytes = br__arena_copy(&fetch->headers.arena, length ? body->data : "", length),
        .repeats_safely = methods[i].repeats_safely,
        .needs_whole_reply = true,
        .announce = announce_nothing,
        .before_sending = allow_sending,
        .hang_up = options->signal,
    };
    fetch->request.upload = &fetch->upload;
    return fetch->upload.bytes ? NULL : br_error_no_memory();
}

static struct br_error *add_header(struct br_headers *headers, const char *line) {
    return br__headers_add(headers, line, strlen(line));
}

static struct br_error *prepare(struct fetch *fetch, const char *url,
                                const struct br_fetch_options *options) {
    static const struct br_http_sink sink = {.open = keep_head, .write = keep_body};
    fetch->max_size = options->max_size ? options->max_size : BR_GIB;
    fetch->request = (struct br_http_request){
        .url = br__arena_copy(&fetch->headers.arena, url, strlen(url)),
        .headers = &fetch->headers,
        .takes_any_status = true,
        .sink = &sink,
        .signal = br_signal_ref(options->signal),
        .user = fetch,
    };
    struct br_error *err = fetch->request.url ? set_upload(fetch, options) : br_error_no_memory();
    for (size_t i = 0; !err && i < options->headers.count; i++)
        err = add_header(&fetch->headers, options->headers.items[i]);
    /* These take away what libcurl would add to an upload. */
    static const char *const removals[] = {"Content-Type:", "Expect:"};
    for (size_t i = 0; !err && fetch->request.upload && i < BR_COUNT(removals); i++)
        if (!br__headers_has_like(&fetch->headers, removals[i]))
            err = add_header(&fetch->headers, removals[i]);
    return err;
}

static void free_client(void *http) {
    br__http_free(http);
}

static struct br_http *find_client(struct br_runtime *runtime) {
    struct br_service *service = &runtime->services[BR_SERVICE_HTTP];
    if (!service->state) {
        struct br_http_options options = BR_HTTP_OPTIONS_DEFAULT;
        options.limit = MOST_AT_ONCE;
        options.retry_delay_ms = BR_BACKOFF_DEFAULT.base_ms;
        *service = (struct br_service){br__http_new(runtime, &options), free_client};
    }
    return service->state;
}

struct br_promise *br_fetch(struct br_runtime *runtime, const char *url,
                            const struct br_fetch_options *options) {
    struct br_promise *promise = br_promise_new(runtime);
    struct fetch *fetch = br__promise_alloc_for(promise, sizeof *fetch);
    if (!fetch)
        return promise;
    fetch->promise = br_promise_ref(promise);
    struct br_http *http = find_client(runtime);
    struct br_error *err = br_error_no_memory();
    if (http)
        err = prepare(fetch, url, options ? options : &(struct br_fetch_options){0});
    if (err)
        settle(fetch, err);
    else
        br_promise_await(br__http_send(http, &fetch->place, &fetch->request, &fetch->reply),
                         &fetch->waiter, on_reply, fetch);
    return promise;
}

const char *br_response_header(const struct br_response *response, const char *name) {
    for (size_t i = 0; i < response->header_count; i++)
        if (strcasecmp(response->headers[i].name, name) == 0)
            return response->headers[i].value;
    return NULL;
}
