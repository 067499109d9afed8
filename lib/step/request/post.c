/*
 * Sends each item, or each batch of records, to one server. The journal hears of every attempt
 * before its first byte goes out, so that not even a crash leads to a silent duplicate.
 */
#include "step/request/post.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "item/content.h"
#include "item/payload.h"
#include "journal/identity.h"
#include "step/request/pairing.h"

enum { ANSWER_GRACE_MS = 5000 };

struct post_state {
    struct br_target target;
    struct br_buf batch;
    struct br_http_upload upload;
};

static struct post_state *state_of(const struct br_request *request) {
    return BR_CONTAINER(request->own, struct post_state, target);
}

static struct br_error *add_unless_given(struct br_headers *headers, const char *line) {
    return br__headers_has_like(headers, line) ? NULL
                                               : br__headers_add(headers, line, strlen(line));
}

/* A server may replay its answer to a key, so records that it told to come again get a new one. */
static struct br_key key_of(const struct br_request *request) {
    uint64_t journal_id = request->step->host->run->journal.header.id;
    if (!br__post_of(request->step)->settings->groups->is_batched)
        return br__key_for_server(request->item, journal_id);
    struct br_key key = {request->waits, request->waits};
    for (size_t i = 0; i < request->count; i++) {
        struct br_key member = br__key_for_server(request->items[i], journal_id);
        key.high = br__hash_number(key.high, member.high);
        key.low = br__hash_number(key.low, member.low);
    }
    return key;
}

static struct br_error *add_own_headers(struct br_request *request) {
    const struct br_post_settings *settings = br__post_of(request->step)->settings;
    struct br_headers *headers = &request->headers;
    char line[128];
    snprintf(line, sizeof line, "Content-Type: %s",
             settings->media_type ? settings->media_type
                                  : br__item_media_type(request->item, settings->reader));
    struct br_error *err = add_unless_given(headers, line);
    if (!err)
        err = add_unless_given(headers, "Expect:"); /* or a large body waits for a go-ahead */
    if (err || !settings->sends_key)
        return err;
    struct br_key key = key_of(request);
    snprintf(line, sizeof line, "Idempotency-Key: \"%016" PRIx64 "%016" PRIx64 "\"", key.high,
             key.low);
    return add_unless_given(headers, line);
}

static bool sends_file(const struct br_item *item) {
    return item->payload ? item->payload->has_file : item->kind != BR_ITEM_RECORD;
}

static void plan_item(const struct br_post_settings *settings, struct br_item *item) {
    struct br_buf body = {0};
    if (item->payload || !sends_file(item))
        br__text_add_shell(&body, br__item_sent_text(item, &(size_t){0}));
    if (sends_file(item)) {
        br__buf_add_text(&body, body.length ? " < " : "< ");
        br__text_add_shell(&body, item->name);
    }
    br__target_plan(settings, item, &body);
    br__buf_release(&body);
}

static const char *admit(struct br_request_step *requests, struct br_item *item) {
    const struct br_post_settings *settings = br__post_of(requests)->settings;
    if (!settings->dry_run)
        return settings->origin;
    plan_item(settings, item);
    return NULL;
}

static void plan_batch(struct br_post *self, struct br_group *group) {
    struct br_buf batch = {0}, body = {0};
    br__envelope_fill(&batch, &self->envelope, group->items, group->count);
    br__text_add_shell(&body, br__buf_text(&batch));
    body.failed |= batch.failed;
    br__target_plan(self->settings, group->items[0], &body);
    br__buf_release(&batch);
    br__buf_release(&body);
    br__group_pass(group, self->requests.host);
}

static void on_batch(struct br_grouper *grouper, struct br_group *group) {
    struct br_post *self = BR_CONTAINER(grouper, struct br_post, grouper);
    if (self->settings->dry_run) {
        plan_batch(self, group);
        return;
    }
    br__request_step_queue(&self->requests, self->settings->origin, group->items, group->count);
    free(group);
}

static size_t measure(const struct br_grouper *grouper, const struct br_item *item) {
    (void)grouper;
    size_t length;
    br__item_sent_text(item, &length);
    return length + 1;
}

static void take_for_batches(struct br_step *step, struct br_item **items, size_t count) {
    struct br_post *self = BR_CONTAINER(step, struct br_post, requests.step);
    for (size_t i = 0; i < count; i++) {
        if (self->settings->match)
            br__item_fail(items[i], br__pairing_check(items[i], self->settings->match));
        if (items[i]->outcome.error)
            self->requests.host->pass(self->requests.host, items[i]);
        else
            br__grouper_add(&self->grouper, &items[i], 1);
    }
}

static struct br_http_upload upload_of(const struct br_item *item) {
    if (!sends_file(item)) {
        size_t length;
        const char *text = br__item_sent_text(item, &length);
        return (struct br_http_upload){.bytes = text, .length = length};
    }
    struct br_http_upload upload = {
        .path = item->name, .stamp = &item->stamp, .length = item->stamp.size};
    if (item->payload) {
        upload.frame = item->payload->bytes;
        upload.file_at = item->payload->file_at;
        upload.length += item->payload->length;
    }
    return upload;
}

static struct br_error *set_body(struct br_post *self, struct br_request *request) {
    struct post_state *state = state_of(request);
    for (size_t i = 0; i < request->count; i++)
        request->items[i]->outcome.bytes = (int64_t)upload_of(request->items[i]).length;
    if (!self->settings->groups->is_batched) {
        state->upload = upload_of(request->item);
        return NULL;
    }
    br__envelope_fill(&state->batch, &self->envelope, request->items, request->count);
    state->upload =
        (struct br_http_upload){.bytes = state->batch.data, .length = state->batch.length};
    return br__buf_error(&state->batch);
}

static void announce(void *user) {
    struct br_request *request = user;
    for (size_t i = 0; i < request->count; i++)
        br__journal_add_mark(&request->step->host->run->journal, request->items[i], BR_SENDING);
}

static struct br_error *before_sending(void *user) {
    return br__journal_flush(&((struct br_request *)user)->step->host->run->journal);
}

static void on_retry(void *user) {
    struct br_request *request = user;
    br__post_note_not_stored(request, request->items, request->count);
}

static struct br_error *prepare(struct br_request *request) {
    struct br_post *self = br__post_of(request->step);
    const struct br_post_settings *settings = self->settings;
    struct post_state *state = calloc(1, sizeof *state);
    if (!state)
        return br_error_no_memory();
    struct br_error *err = br__target_open(&state->target, settings, request);
    if (err || (err = add_own_headers(request)) || (err = set_body(self, request)))
        return err;
    state->upload.method = settings->method;
    state->upload.repeats_safely = settings->repeats_safely;
    state->upload.has_key = settings->sends_key;
    state->upload.needs_whole_reply = br__reply_decides(settings);
    state->upload.announce = announce;
    state->upload.before_sending = before_sending;
    state->upload.hang_up = self->hang_up;
    request->http.upload = &state->upload;
    request->http.sink = &br__target_sink;
    return NULL;
}

static void conclude(struct br_request *request) {
    if (!request->own)
        return;
    struct post_state *state = state_of(request);
    br__post_conclude(request);
    br__target_release(&state->target);
    br__buf_release(&state->batch);
    free(state);
}

static void hang_up(void *user) {
    br_signal_abort(((struct br_post *)user)->hang_up,
                    br_error_new(BR_CANCELLED, "the run was stopped before the answer came"));
}

static void on_cancel(const struct br_error *reason, void *user) {
    (void)reason;
    br_timer_start(((struct br_post *)user)->grace, ANSWER_GRACE_MS, 0);
}

static void on_hurry(const struct br_error *reason, void *user) {
    (void)reason;
    hang_up(user);
}

static void free_step(struct br_step *step) {
    struct br_post *self = BR_CONTAINER(step, struct br_post, requests.step);
    br__grouper_release(&self->grouper);
    br_listener_stop(&self->on_cancel);
    br_listener_stop(&self->on_hurry);
    br_timer_free(self->grace);
    br_signal_release(self->hang_up);
    br__request_step_release(&self->requests);
    free(self);
}

static struct br_error *open_batches(struct br_post *self, unsigned limit) {
    struct br_error *err = br__envelope_compile(&self->envelope, self->settings->batch_as);
    size_t envelope_size = BR_MIN(br__envelope_size(&self->envelope), BR_LARGEST_BATCH);
    self->grouper = (struct br_grouper){.host = self->requests.host,
                                        .most_items = self->settings->groups->most,
                                        .most_bytes = BR_LARGEST_BATCH - envelope_size,
                                        .limit = limit,
                                        .measure = measure,
                                        .on_group = on_batch};
    br__grouper_open(&self->grouper);
    self->requests.step.take = take_for_batches;
    /* Batches that go one at a time do so for their order, which no retry may upset. */
    self->requests.keeps_order = self->settings->web->http.per_host == 1;
    return br_error_wrap(err, "--batch-as");
}

static struct br_error *open_step(struct br_step_host *host, const void *settings, unsigned limit,
                                  struct br_step **out) {
    static const struct br_request_work work = {.admit = admit,
                                                .prepare = prepare,
                                                .on_retry = on_retry,
                                                .conclude = conclude,
                                                .has_one_host = true};
    const struct br_post_settings *post = settings;
    struct br_post *self = calloc(1, sizeof *self);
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
    if (!err)
        err = br__target_check(post, host->http, "--post");
    if (!err && post->groups->is_batched)
        err = open_batches(self, limit);
    return err;
}

const struct br_step_kind br__post_step = {.open = open_step,
                                           .least_limit = 8,
                                           .makes_requests = true,
                                           .descriptors = BR_HTTP_DESCRIPTORS_PER_SLOT + 1};
