/* The feed's thread reads each page like a file, and has the loop fetch the next on demand. */
#include "source/pages/pages.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/hash.h"
#include "format/json/json_stream.h"
#include "http/address.h"
#include "http/library.h"
#include "http/link.h"
#include "http/url.h"
#include "item/body_writer.h"
#include "item/template.h"
#include "item/web.h"
#include "source/pages/paging.h"
#include "source/records/records.h"

struct pages {
    struct br_whole_source whole;
    struct br_record_source source;
    const char *first;
    struct br_buf url, reached;
    struct br_buf link, next; /* as the page gave them, so perhaps relative */
    struct br_paging paging;
    struct br_hash_table seen;
    uint64_t number;
    struct br_buf held;          /* the bodies of a first reading, for the second */
    struct br_error *held_error; /* what ended the first */

    /* The loop has these while a page is being fetched. */
    struct br_body_writer writer;
    struct br_body *body;
    struct br_headers headers;
    bool is_foreign; /* to the origin that -H and --header-command are for */
    struct br_queue_place place;
    struct br_http_request request;
    struct br_http_reply reply;
    struct br_http_attempts attempts;
};

static struct br_error *open_body(const struct br_exchange *exchange, void *user) {
    struct pages *pages = user;
    br__body_release(pages->body);
    pages->body = NULL;
    struct br_buf name = {0};
    br__filename_add_segment(&name, pages->first);
    struct br_error *err = br__web_open_body(pages->whole.intake->settings->web,
                                             pages->writer.store, exchange, &name, &pages->body);
    if (err)
        return err;
    if (!pages->body->format)
        pages->body->format = &br__json_format;

    /* After a redirect, a relative link counts from where the page really is. */
    br__buf_clear(&pages->reached);
    br__buf_add_text(&pages->reached, exchange->url);
    br__buf_clear(&pages->link);
    const char *line;
    for (size_t i = 0; (line = br__exchange_header(exchange, "Link", i)) &&
                       !br__link_find_next(line, &pages->link);)
        i++;
    return pages->link.failed ? br_error_no_memory() : br__buf_error(&pages->reached);
}

static struct br_error *add_to_body(const char *bytes, size_t length, void *user) {
    struct pages *pages = user;
    return br__body_writer_add(&pages->writer, pages->body, bytes, length);
}

static struct br_promise *wait_for_room(void *user) {
    struct pages *pages = user;
    return br__body_writer_room(&pages->writer, pages->body);
}

static struct br_promise *close_body(bool whole, void *user) {
    struct pages *pages = user;
    if (whole)
        return br__body_writer_finish(&pages->writer, pages->body);
    br__body_writer_discard(&pages->writer, pages->body, NULL);
    pages->body = NULL;
    return br__body_writer_drain(&pages->writer);
}

static struct br_promise *leave_place(void *user) {
    struct pages *pages = user;
    br__place_leave(&pages->place);
    br__body_writer_release(&pages->writer);
    return NULL;
}

static struct br_promise *fetch_page(void *user) {
    static const struct br_http_sink sink = {
        .open = open_body, .write = add_to_body, .room = wait_for_room, .close = close_body};
    struct pages *pages = user;
    struct br_intake *intake = pages->whole.intake;
    pages->request = (struct br_http_request){.url = br__buf_text(&pages->url),
                                              .headers = &pages->headers,
                                              .sink = &sink,
                                              .skips_sign_in = pages->is_foreign,
                                              .signal = intake->signal,
                                              .user = pages};
    pages->reply = (struct br_http_reply){0};
    pages->attempts = (struct br_http_attempts){.http = intake->http,
                                                .place = &pages->place,
                                                .request = &pages->request,
                                                .reply = &pages->reply};
    return br_promise_finally(
        br__http_send_with_retries(&pages->attempts, &intake->settings->web->retry), leave_place,
        pages);
}

static struct br_promise *tell_of_one_page(void *user) {
    struct br_intake *intake = ((struct pages *)user)->whole.intake;
    br__notice(intake->settings->callbacks,
               "the first page has nothing at the pointer of %s, so it is taken as the only one",
               br__paging_option(&intake->settings->web->page_rule));
    return br_promise_resolved(intake->runtime, NULL, NULL);
}

static struct br_error *scan_envelope(const struct br_source_settings *settings,
                                      struct br_content *content, struct br_envelope *envelope) {
    const struct br_page_rule *rule = &settings->web->page_rule;
    struct br_reading *reading = &content->reading;
    bool needs_json = rule->kind == BR_PAGE_BY_ADDRESS || rule->kind == BR_PAGE_BY_CURSOR;
    if (content->format != &br__json_format && !needs_json)
        return rule->name ? br__envelope_hash(envelope, reading) : NULL;
    struct br_error *err = br__format_begin(content->format, reading);
    if (err)
        return err;
    struct br_json_stream stream = {.reading = reading};
    if (rule->kind == BR_PAGE_BY_LINK && br__json_stream_peek(&stream) == '[')
        return NULL; /* A bare array has nothing around its records. */
    err = br__envelope_read(envelope, reading, settings->at ? settings->at : "");
    if (!err || rule->pointer || err->code != BR_TOO_LARGE || err == br_error_no_memory())
        return err;
    br_error_free(err); /* A huge member beside the records is no reason to fail. */
    return NULL;
}

static struct br_error *read_envelope(struct pages *pages, struct br_envelope *envelope) {
    struct br_intake *intake = pages->whole.intake;
    struct br_content content = br__content_of_body(pages->body);
    struct br_file file;
    struct br_error *err = br__body_open(pages->body, &file, intake->worker);
    if (!err) {
        err = br__content_open(&content, intake->settings->reader, &intake->run->budget, &file,
                               &file.stream);
        if (!err && !content.format->is_archive)
            err = scan_envelope(intake->settings, &content, envelope);
        br__findings_release(&content.reading.findings);
        br__content_close(&content);
    }
    br__file_close(&file);
    return err;
}

static struct br_error *add_records(struct pages *pages) {
    struct br_content content = br__content_of_body(pages->body);
    struct br_file file;
    struct br_error *err = br__body_open(pages->body, &file, pages->whole.intake->worker);
    if (!err)
        err = br__records_add(&pages->source, &content, &file);
    br__file_close(&file);
    return err;
}

static struct br_error *go_to_next(struct pages *pages) {
    bool same_origin = false;
    br__buf_clear(&pages->url);
    struct br_error *err =
        br__address_follow(&pages->url, pages->first, br__buf_text(&pages->reached),
                           br__buf_text(&pages->next), &same_origin);
    if (!err && !same_origin)
        err = br_error_new(BR_HTTP, "it is on another origin, where batchrun does not follow");
    return err;
}

/* This comes before its records are read, so that a page which breaks off is held too. */
static struct br_error *hold_page(struct pages *pages) {
    if (!pages->whole.is_looking)
        return NULL;
    br__buf_add(&pages->held, (const void *)&pages->body, sizeof(struct br_body *));
    if (!pages->held.failed)
        br__body_ref(pages->body);
    return br__buf_error(&pages->held);
}

static struct br_error *find_next(struct pages *pages, const struct br_envelope *envelope,
                                  uint64_t count) {
    const struct br_page page = {.first_url = pages->first,
                                 .number = pages->number,
                                 .count = count,
                                 .total = pages->source.count,
                                 .link = br__buf_text(&pages->link),
                                 .envelope = envelope};
    struct br_error *err = br__paging_find_next(&pages->paging, &page, &pages->next);
    if (err || !pages->paging.lacks_pointer)
        return err;
    return br__bridge_call(pages->whole.intake->bridge, tell_of_one_page, pages);
}

/* The records before a fault in the page are still added. */
static struct br_error *take_page(struct pages *pages) {
    struct br_envelope envelope = {0};
    uint64_t earlier = pages->source.count;
    struct br_error *fault = read_envelope(pages, &envelope);
    struct br_error *err = br__paging_check_new(&pages->paging, &envelope);
    bool is_null = envelope.records && envelope.records->type == BR_NULL;
    if (!err && !is_null && !(err = hold_page(pages)))
        err = add_records(pages);
    err = br__error_first(err, fault);
    if (!err)
        err = find_next(pages, &envelope, pages->source.count - earlier);
    br__envelope_release(&envelope);
    return err;
}

/* Sets *is_new unless an earlier page had the same address. */
static struct br_error *note_address(struct pages *pages, bool *is_new) {
    const struct br_hash_key address = {.hash = br__hash_text(0, br__buf_text(&pages->url))};
    const uint64_t *first_seen = br__hash_table_add(&pages->seen, address, pages->number);
    if (!first_seen || pages->url.failed)
        return br_error_no_memory();
    *is_new = *first_seen == pages->number;
    if (*is_new || pages->paging.empty_in_a_row)
        return NULL;
    return br_error_new(BR_HTTP,
                        "it has the address of an earlier page, so the pages would never end");
}

static struct br_error *read_next_page(struct pages *pages) {
    struct br_intake *intake = pages->whole.intake;
    bool is_new = false;
    struct br_error *err = pages->number++ ? go_to_next(pages) : NULL;
    if (!err)
        err = note_address(pages, &is_new);
    if (!err && is_new && !(err = br__intake_flush(intake)))
        err = br__bridge_call(intake->bridge, fetch_page, pages);
    err = br__paging_explain(&pages->paging, br__buf_text(&pages->next), err);
    br__buf_clear(&pages->next);
    if (err || !is_new || pages->reply.status == 204)
        return err;
    return take_page(pages);
}

static struct br_error *fetch_pages(struct pages *pages) {
    struct br_error *err = NULL;
    while (!err && (!pages->number || pages->next.length))
        err = read_next_page(pages);
    return pages->number > 1 ? br_error_wrap(err, "page %" PRIu64, pages->number) : err;
}

/* Lets go of each page in turn. With `reads`, it first adds the records. */
static struct br_error *release_held(struct pages *pages, bool reads) {
    struct br_body **held = (void *)pages->held.data;
    struct br_error *err = NULL;
    pages->source.count = 0;
    for (size_t i = 0; i < pages->held.length / sizeof(struct br_body *); i++) {
        br__body_release(pages->body);
        pages->body = held[i];
        if (reads && !err)
            err = add_records(pages);
    }
    br__buf_release(&pages->held);
    return err;
}

static struct br_error *read_pages(struct br_whole_source *whole) {
    struct pages *pages = BR_CONTAINER(whole, struct pages, whole);
    if (!whole->is_read_first)
        return fetch_pages(pages);
    struct br_error *err = NULL;
    if (whole->is_looking)
        pages->held_error = fetch_pages(pages);
    else
        err = release_held(pages, true);
    return br__error_first(br_error_ref(pages->held_error), err);
}

/* With --post, the headers are for its origin alone. */
static struct br_error *choose_headers(struct pages *pages) {
    const struct br_source_settings *settings = pages->whole.intake->settings;
    struct br_buf same = {0};
    bool same_origin = !settings->header_origin;
    struct br_error *err = br__curl_load();
    if (!err && settings->header_origin)
        br_error_free(br__address_follow(&same, settings->header_origin, settings->header_origin,
                                         pages->first, &same_origin));
    br__buf_release(&same);
    pages->is_foreign = !same_origin;
    if (!err)
        err = br__headers_add_all(&pages->headers, &settings->web->page_headers, NULL);
    /* Writing to a server shifts its pages. */
    pages->whole.is_read_first = settings->sends && same_origin;
    for (const struct curl_slist *line = settings->web->headers.first; !err && same_origin && line;
         line = line->next)
        if (!br__template_has_placeholder(line->data, true) &&
            !br__headers_has_like(&settings->web->page_headers, line->data))
            err = br__headers_add(&pages->headers, line->data, strlen(line->data));
    return err;
}

struct br_error *br__pages_read(struct br_intake *intake, const char *url) {
    struct br_buf shown = {0};
    br__url_add_redacted(&shown, url);
    struct pages pages = {
        .whole = {.intake = intake, .path = url, .name = br__buf_text(&shown), .read = read_pages},
        .source = {.whole = &pages.whole,
                   .name = br__buf_text(&shown),
                   .least_weight = BR_WINDOW_BYTES / intake->settings->records_ahead},
        .first = url,
        .paging.rule = &intake->settings->web->page_rule,
        .writer = {.runtime = intake->runtime,
                   .store = br__body_store_new(NULL),
                   .limit = 1,
                   .give_up = intake->signal}};
    br__buf_add_text(&pages.url, url);
    struct br_error *err =
        pages.writer.store && !shown.failed ? br__url_refuse_other(url) : br_error_no_memory();
    if (!err)
        err = choose_headers(&pages);
    if (!err)
        err = br__whole_source_read(&pages.whole);
    release_held(&pages, false);
    br_error_free(pages.held_error);
    br__body_release(pages.body);
    br__body_store_close(pages.writer.store);
    br__headers_release(&pages.headers);
    br__hash_table_release(&pages.seen);
    br__buf_release(&pages.url);
    br__buf_release(&pages.reached);
    br__buf_release(&pages.link);
    br__buf_release(&pages.next);
    br__buf_release(&shown);
    return err;
}
