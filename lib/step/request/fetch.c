/* GETs each URL, and keeps its body if a later step checks or saves it. */
#include <stdlib.h>

#include "base/text.h"
#include "http/library.h"
#include "http/url.h"
#include "item/filenames.h"
#include "step/request/transfer.h"

struct fetch {
    struct br_request_step requests;
    const struct br_fetch_settings *settings;
    struct br_body_writer writer;
    struct br_timer *preloading;
};

static struct fetch *fetch_of(struct br_request_step *requests) {
    return BR_CONTAINER(requests, struct fetch, requests);
}

static struct br_body_writer *writer_of(const struct br_request *request) {
    return &fetch_of(request->step)->writer;
}

static struct br_error *open_body(const struct br_exchange *exchange, void *user) {
    struct br_request *request = user;
    return br__web_open_item_body(request->step->web, writer_of(request)->store, exchange,
                                  br__headers_has_like(&request->headers, "Range:"), request->item);
}

static struct br_error *add_to_body(const char *bytes, size_t length, void *user) {
    struct br_request *request = user;
    return br__body_writer_add(writer_of(request), request->item->body, bytes, length);
}

static struct br_promise *wait_for_room(void *user) {
    struct br_request *request = user;
    return br__body_writer_room(writer_of(request), request->item->body);
}

static struct br_promise *close_body(bool whole, void *user) {
    struct br_request *request = user;
    struct br_item *item = request->item;
    if (whole)
        return br__body_writer_finish(writer_of(request), item->body);
    br__body_writer_discard(writer_of(request), item->body, NULL);
    item->body = NULL;
    return NULL;
}

static void plan_fetch(struct br_request_step *requests, struct br_item *item) {
    struct br_buf line = {0}, shown = {0}, path = {0};
    br__url_add_redacted(&shown, br__item_url(item));
    br__buf_add_text(&line, "GET ");
    br__text_add_shell(&line, br__buf_text(&shown));
    if (item->download) {
        br__filename_add_path(&path, requests->host->run->mirror->folder, item);
        br__buf_add_text(&line, " > ");
        br__text_add_shell(&line, br__buf_text(&path));
    }
    br__item_fail(item, line.failed || shown.failed || path.failed
                            ? br_error_no_memory()
                            : br__http_check_url(requests->host->http, br__item_url(item)));
    if (!item->outcome.error)
        br__item_plan(item, br__buf_text(&line));
    br__buf_release(&line);
    br__buf_release(&shown);
    br__buf_release(&path);
}

static const char *admit(struct br_request_step *requests, struct br_item *item) {
    if (!fetch_of(requests)->settings->dry_run)
        return br__item_url(item);
    plan_fetch(requests, item);
    return NULL;
}

static struct br_error *prepare(struct br_request *request) {
    static const struct br_http_sink sink = {
        .open = open_body, .write = add_to_body, .room = wait_for_room, .close = close_body};
    const struct br_fetch_settings *settings = fetch_of(request->step)->settings;
    request->http.url = br__item_url(request->item);
    if (request->item->download)
        return br__transfer_begin(request, writer_of(request));
    if (settings->keeps_bodies)
        request->http.sink = &sink;
    return NULL;
}

static void on_retry(void *user) {
    struct br_request *request = user;
    if (request->item->download)
        br__transfer_retry(request);
}

static void conclude(struct br_request *request) {
    if (!request->item->outcome.error && request->reply.bytes >= 0)
        request->item->outcome.bytes = request->reply.bytes;
    if (request->item->download)
        br__transfer_end(request);
}

static bool wants(const void *settings, const struct br_item *item) {
    (void)settings;
    return br__item_url(item) && !item->outcome.error;
}

/* If it fails, the first request says so. */
static void load_libcurl(void *user) {
    (void)user;
    br_error_free(br__curl_load());
}

static struct br_promise *drain(struct br_step *step) {
    return br__body_writer_drain(&BR_CONTAINER(step, struct fetch, requests.step)->writer);
}

static void free_step(struct br_step *step) {
    struct fetch *fetch = BR_CONTAINER(step, struct fetch, requests.step);
    br__request_step_release(&fetch->requests);
    br_timer_free(fetch->preloading);
    br__body_writer_release(&fetch->writer);
    br__body_store_close(fetch->writer.store);
    free(fetch);
}

static struct br_error *open_step(struct br_step_host *host, const void *settings, unsigned limit,
                                  struct br_step **out) {
    static const struct br_request_work work = {
        .admit = admit, .prepare = prepare, .on_retry = on_retry, .conclude = conclude};
    struct fetch *fetch = calloc(1, sizeof *fetch);
    if (!fetch)
        return br_error_no_memory();
    fetch->settings = settings;
    fetch->requests.step.drain = drain;
    fetch->requests.step.free = free_step;
    struct br_error *err =
        br__request_step_open(&fetch->requests, host, fetch->settings->web, &work);
    const struct br_mirror *mirror = host->run->mirror;
    fetch->writer =
        (struct br_body_writer){.runtime = host->runtime,
                                .store = br__body_store_new(mirror ? mirror->parts.folder : NULL),
                                .limit = limit,
                                .give_up = host->hurry};
    if (!err && !fetch->writer.store)
        err = br_error_no_memory();
    /* The loop would be idle while the sources read the index of the save folder. */
    if (!err && mirror && (fetch->preloading = br_timer_new(host->runtime, load_libcurl, NULL)))
        br_timer_start(fetch->preloading, 0, 0);
    if (err)
        free_step(&fetch->requests.step);
    else
        *out = &fetch->requests.step;
    return err;
}

/* A body's file is opened only once the connection stands, when the request holds fewer. */
const struct br_step_kind br__fetch_step = {.wants = wants,
                                            .open = open_step,
                                            .least_limit = 8,
                                            .makes_requests = true,
                                            .descriptors = BR_HTTP_DESCRIPTORS_PER_SLOT};
