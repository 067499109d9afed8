/*
 * Sends each item to one server. The journal hears of every attempt before its first byte goes
 * out, so that not even a crash leads to a silent duplicate.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "http/url.h"
#include "item/content.h"
#include "item/template.h"
#include "journal/identity.h"
#include "step/request/reply.h"
#include "step/request/requests.h"

enum { MOST_FAILURES_IN_A_ROW = 20, ANSWER_GRACE_MS = 5000 };

struct post {
    struct br_request_step requests;
    const struct br_post_settings *settings;
    unsigned failures_in_a_row;
    struct br_signal *hang_up;
    struct br_timer *grace;
    struct br_listener on_cancel, on_hurry;
};

/* What a post keeps beside its request. */
struct post_state {
    struct br_buf url, reply;
    uint64_t reply_length; /* with the part that is not kept */
    struct br_http_upload upload;
};

static struct post *post_of(struct br_request_step *requests) {
    return BR_CONTAINER(requests, struct post, requests);
}

static struct br_error *fill_url(const struct br_post_settings *settings,
                                 const struct br_item *item, struct br_buf *url) {
    struct br_subject subject = {.item = item};
    br__buf_clear(url);
    struct br_error *err = br__template_fill(url, settings->url, &subject, BR_IN_URL_PATH);
    br__subject_release(&subject);
    br__buf_text(url);
    return err ? err : br__buf_error(url);
}

static const char *media_type_of(const struct br_post_settings *settings,
                                 const struct br_item *item) {
    if (item->kind == BR_ITEM_RECORD)
        return "application/json";
    const struct br_content content = br__content_of_item(item);
    struct br_format_choice choice = br__content_choose(&content, settings->reader);
    if (choice.packing)
        return br__packing_media_type(choice.packing);
    return br__format_media_type(choice.format ? choice.format : &br__bytes_format,
                                 content.path.given);
}

static struct br_error *add_unless_given(struct br_headers *headers, const char *line) {
    return br__headers_has_like(headers, line) ? NULL
                                               : br__headers_add(headers, line, strlen(line));
}

static struct br_error *add_own_headers(struct br_request *request) {
    const struct br_post_settings *settings = post_of(request->step)->settings;
    const struct br_item *item = request->item;
    struct br_headers *headers = &request->headers;
    char line[128];
    snprintf(line, sizeof line, "Content-Type: %s", media_type_of(settings, item));
    struct br_error *err = add_unless_given(headers, line);
    if (!err)
        err = add_unless_given(headers, "Expect:"); /* or a large body waits for a go-ahead */
    if (err || !settings->sends_key)
        return err;
    struct br_key key = br__key_for_server(item, request->step->host->run->journal.header.id);
    snprintf(line, sizeof line, "Idempotency-Key: \"%016" PRIx64 "%016" PRIx64 "\"", key.high,
             key.low);
    return add_unless_given(headers, line);
}

static void plan_post(const struct br_post_settings *settings, struct br_item *item,
                      const char *url) {
    struct br_headers headers = {0};
    br__item_fail(item, br__web_fill_headers(settings->web, item, &headers));
    br__headers_release(&headers);
    struct br_buf shown = {0}, line = {0};
    br__url_add_redacted(&shown, url);
    br__buf_printf(&line, "%s %.*s ", settings->method, (int)strcspn(br__buf_text(&shown), "?#"),
                   br__buf_text(&shown));
    if (item->kind == BR_ITEM_RECORD) {
        br__text_add_shell(&line, br__item_json(item, &(size_t){0}));
    } else {
        br__buf_add_text(&line, "< ");
        br__text_add_shell(&line, item->name);
    }
    if (!item->outcome.error)
        br__item_plan(item, br__buf_text(&line));
    br__buf_release(&shown);
    br__buf_release(&line);
}

static const char *admit(struct br_request_step *requests, struct br_item *item) {
    const struct br_post_settings *settings = post_of(requests)->settings;
    if (!settings->dry_run)
        return settings->origin;
    struct br_buf url = {0};
    br__item_fail(item, fill_url(settings, item, &url));
    if (!item->outcome.error)
        plan_post(settings, item, url.data);
    br__buf_release(&url);
    return NULL;
}

static struct br_http_upload upload_of(const struct br_item *item) {
    if (item->kind != BR_ITEM_RECORD)
        return (struct br_http_upload){
            .path = item->name, .stamp = &item->stamp, .length = item->stamp.size};
    size_t length;
    const char *json = br__item_json(item, &length);
    return (struct br_http_upload){.bytes = json, .length = length};
}

static struct br_error *open_reply(const struct br_exchange *exchange, void *user) {
    (void)exchange;
    struct post_state *state = ((struct br_request *)user)->own;
    br__buf_clear(&state->reply);
    state->reply_length = 0;
    return NULL;
}

static struct br_error *add_to_reply(const char *bytes, size_t length, void *user) {
    struct br_request *request = user;
    struct post_state *state = request->own;
    uint64_t longest = br__reply_needed(post_of(request->step)->settings);
    br__buf_add(&state->reply, bytes, BR_MIN(length, longest - state->reply.length));
    /* A server may echo an upload as it reads it, and hanging up would cut the upload short. */
    if (!state->upload.needs_whole_reply)
        longest += 2 * state->upload.length;
    state->reply_length += length;
    return state->reply_length > longest ? br_error_new(BR_TOO_LARGE, "the reply is too long")
                                         : NULL;
}

static void announce(void *user) {
    struct br_request *request = user;
    br__journal_add_mark(&request->step->host->run->journal, request->item, BR_SENDING);
}

static struct br_error *before_sending(void *user) {
    return br__journal_flush(&((struct br_request *)user)->step->host->run->journal);
}

/* Without this mark, a kill during the wait for the next attempt would leave the item in doubt. */
static void on_retry(void *user) {
    struct br_request *request = user;
    struct br_step_host *host = request->step->host;
    if (request->reply.was_in_doubt || request->item->may_be_stored)
        return;
    br__journal_add_mark(&host->run->journal, request->item, BR_FAILED);
    host->fail(host, br__journal_flush(&host->run->journal));
}

static struct br_error *prepare(struct br_request *request) {
    static const struct br_http_sink sink = {.open = open_reply, .write = add_to_reply};
    struct post *self = post_of(request->step);
    const struct br_post_settings *settings = post_of(request->step)->settings;
    struct post_state *state = request->own = calloc(1, sizeof *state);
    if (!state)
        return br_error_no_memory();
    struct br_error *err = fill_url(settings, request->item, &state->url);
    if (err || (err = add_own_headers(request)))
        return err;
    state->upload = upload_of(request->item);
    state->upload.method = settings->method;
    state->upload.repeats_safely = settings->repeats_safely;
    state->upload.has_key = settings->sends_key;
    state->upload.needs_whole_reply = settings->expect.count;
    state->upload.announce = announce;
    state->upload.before_sending = before_sending;
    state->upload.hang_up = self->hang_up;
    request->http.url = state->url.data;
    request->http.upload = &state->upload;
    request->http.sink = &sink;
    request->item->outcome.bytes = (int64_t)state->upload.length;
    return NULL;
}

static void watch_for_outage(struct post *self, const struct br_request *request) {
    struct br_step_host *host = request->step->host;
    const struct br_error *error = request->item->outcome.error;
    bool unreached =
        error && !request->reply.status && (error->code == BR_NETWORK || error->code == BR_TIMEOUT);
    if (error && (unreached || error->code == BR_UNCONFIRMED || request->reply.status == 401))
        self->failures_in_a_row++;
    else if (request->reply.status)
        self->failures_in_a_row = 0;
    if (self->failures_in_a_row == MOST_FAILURES_IN_A_ROW && error &&
        !br_signal_reason(host->interrupted))
        host->fail(
            host,
            br_error_wrap(
                br_error_ref(error),
                "stopped after %d failures in a row; once the server is well, go on with --resume",
                MOST_FAILURES_IN_A_ROW));
}

static void conclude(struct br_request *request) {
    struct br_item *item = request->item;
    const struct br_post_settings *settings = post_of(request->step)->settings;
    struct post_state *state = request->own;
    if (!state)
        return;
    if (!item->outcome.error)
        br__item_fail(item, br__reply_check(settings, &state->reply));
    if (state->reply.length)
        br__item_set_text(item, &item->outcome.reply,
                          br__reply_excerpt(settings, &request->http, &state->reply));
    const struct br_error *error = item->outcome.error;
    /* An attempt that was refused says nothing about an earlier one that got no answer. */
    bool was_in_doubt = request->reply.was_in_doubt || item->may_be_stored;
    if (error && was_in_doubt && error->code != BR_UNCONFIRMED && error->code != BR_EXPECTATION)
        br__item_overrule(item, br__upload_doubt(br_error_ref(error), settings->repeats_safely));
    bool is_expectation = item->outcome.error && item->outcome.error->code == BR_EXPECTATION;
    item->may_be_stored = was_in_doubt || is_expectation || request->reply.status / 100 == 2;
    watch_for_outage(post_of(request->step), request);
    br__buf_release(&state->url);
    br__buf_release(&state->reply);
    free(state);
}

static void hang_up(void *user) {
    br_signal_abort(((struct post *)user)->hang_up,
                    br_error_new(BR_CANCELLED, "the run was stopped before the answer came"));
}

static void on_cancel(const struct br_error *reason, void *user) {
    (void)reason;
    br_timer_start(((struct post *)user)->grace, ANSWER_GRACE_MS, 0);
}

static void on_hurry(const struct br_error *reason, void *user) {
    (void)reason;
    hang_up(user);
}

static void free_step(struct br_step *step) {
    struct post *self = BR_CONTAINER(step, struct post, requests.step);
    br_listener_stop(&self->on_cancel);
    br_listener_stop(&self->on_hurry);
    br_timer_free(self->grace);
    br_signal_release(self->hang_up);
    br__request_step_release(&self->requests);
    free(self);
}

static struct br_error *open_step(struct br_step_host *host, const void *settings, unsigned limit,
                                  struct br_step **out) {
    static const struct br_request_work work = {.admit = admit,
                                                .prepare = prepare,
                                                .on_retry = on_retry,
                                                .conclude = conclude,
                                                .has_one_host = true};
    (void)limit; /* the client keeps it */
    const struct br_post_settings *post = settings;
    struct post *self = calloc(1, sizeof *self);
    if (!self)
        return br_error_no_memory();
    self->settings = post;
    self->requests.step.free = free_step;
    *out = &self->requests.step;
    self->hang_up = br_signal_new(host->runtime);
    self->grace = br_timer_new(host->runtime, hang_up, self);
    br_signal_listen(br_pool_cancelling(host->pool), &self->on_cancel, on_cancel, self);
    br_signal_listen(host->hurry, &self->on_hurry, on_hurry, self);
    struct br_error *err = self->hang_up && self->grace
                               ? br__request_step_open(&self->requests, host, post->web, &work)
                               : br_error_no_memory();
    if (!err && br__template_has_placeholder(post->origin, post->has_fields))
        err = br_error_new(BR_USAGE, "--post cannot have a placeholder in its host");
    if (!err)
        err = br_error_wrap(br__template_check_url(post->url, post->has_fields), "--post");
    if (!err)
        err = br_error_wrap(br__http_check_url(host->http, post->origin), "--post");
    return err;
}

const struct br_step_kind br__post_step = {.open = open_step,
                                           .least_limit = 8,
                                           .makes_requests = true,
                                           .descriptors = BR_HTTP_DESCRIPTORS_PER_SLOT + 1};
