/* What becomes of the items of a post: good, failed, in doubt, or sent again in a smaller batch. */
#include <stdlib.h>

#include "step/request/batch_reply.h"
#include "step/request/expect.h"
#include "step/request/post.h"

enum { MOST_FAILURES_IN_A_ROW = 20 };

void br__post_note_not_stored(const struct br_request *request, struct br_item *const *items,
                              size_t count) {
    struct br_step_host *host = request->step->host;
    if (request->reply.was_in_doubt)
        return;
    for (size_t i = 0; i < count; i++)
        if (!items[i]->may_be_stored)
            br__journal_add_mark(&host->run->journal, items[i], BR_FAILED);
    host->fail(host, br__journal_flush(&host->run->journal));
}

static void watch_for_outage(struct br_post *self, const struct br_request *request) {
    struct br_step_host *host = request->step->host;
    const struct br_error *error = request->item->outcome.error;
    bool unreached =
        error && !request->reply.status && (error->code == BR_NETWORK || error->code == BR_TIMEOUT);
    /* One record in doubt says nothing against a server that has confirmed another. */
    bool is_in_doubt = true;
    for (size_t i = 0; i < request->count; i++) {
        const struct br_error *own = request->items[i]->outcome.error;
        is_in_doubt = is_in_doubt && own && own->code == BR_UNCONFIRMED;
    }
    if (error && (unreached || is_in_doubt || request->reply.status == 401))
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

/* Takes `error`. */
static void overrule_all(struct br_request *request, struct br_error *error) {
    for (size_t i = 0; i < request->count; i++)
        br__item_overrule(request->items[i], br_error_ref(error));
    br_error_free(error);
}

static void queue_again(struct br_request *request, struct br_item **items, size_t count,
                        uint64_t wait_ms) {
    br__post_note_not_stored(request, items, count);
    for (size_t i = 0; i < count; i++) {
        br__item_overrule(items[i], NULL);
        free((char *)items[i]->outcome.reply);
        items[i]->outcome.reply = NULL;
    }
    br__request_repeat(request, br__post_of(request->step)->settings->origin, items, count,
                       wait_ms);
}

/* Each goes to the front of the queue, so the later half is queued first. */
static void send_halves(struct br_request *request) {
    size_t first = (request->count + 1) / 2;
    queue_again(request, request->items + first, request->count - first, 0);
    queue_again(request, request->items, first, 0);
    request->count = 0;
}

/*
 * Those whose own results have the status 429, which are the only retryable `http` errors here.
 * Where they would overwrite the good records after them, those follow them again.
 */
static void send_slowed_again(struct br_request *request) {
    bool last_wins = br__post_of(request->step)->settings->last_wins;
    const struct br_retry_options *retry = &request->step->web->retry;
    if (request->waits >= retry->retries || request->reply.was_in_doubt)
        return;
    struct br_group *slowed = br__group_new(request->items, request->count);
    if (!slowed)
        return;
    size_t kept = slowed->count = 0;
    for (size_t i = 0; i < request->count; i++) {
        const struct br_error *error = request->items[i]->outcome.error;
        bool is_slowed = error && error->code == BR_HTTP && error->retryable;
        if (is_slowed || (last_wins && slowed->count && !error))
            slowed->items[slowed->count++] = request->items[i];
        else
            request->items[kept++] = request->items[i];
    }
    request->count = kept;
    if (slowed->count)
        queue_again(request, slowed->items, slowed->count,
                    BR_MAX(br_backoff_ms(&retry->backoff, request->waits + 1, arc4random()), 1));
    free(slowed);
}

/* Whether the status may be the fault of one record among several. --accept cannot tell which. */
static bool is_refused_as_a_whole(const struct br_request *request) {
    const struct br_error *error = request->item->outcome.error;
    int status = request->reply.status;
    bool is_status = !error || error->code == BR_HTTP || error == br_error_no_memory();
    return request->count > 1 && is_status &&
           (status == 400 || status == 409 || status == 413 || status == 422);
}

static void explain_status(struct br_request *request, const struct br_reply *reply) {
    const struct br_error *error = request->item->outcome.error;
    if (error->code == BR_HTTP && !error->cause && reply->root)
        overrule_all(request, br__expect_add_reason(br_error_ref(error), reply, reply->root));
}

static void doubt_refusal(struct br_request *request, const struct br_reply *reply) {
    struct br_error *why = br_error_new(
        BR_HTTP,
        "HTTP %d refused the batch, which may be stored in part; if the server stores all of a "
        "batch or nothing, add --bisect",
        request->reply.status);
    overrule_all(request, br__upload_doubt(br__expect_add_reason(why, reply, reply->root), false));
}

/* A good record of a batch has none, since the reply is mostly about the others. */
static void quote_reply(struct br_request *request, struct br_reply *reply) {
    bool is_batched = reply->settings->groups->is_batched;
    char *excerpt = NULL;
    for (size_t i = 0; reply->body.length && i < request->count; i++) {
        struct br_item *item = request->items[i];
        if (item->outcome.reply || (is_batched && !item->outcome.error))
            continue;
        if (!excerpt)
            excerpt = br__reply_excerpt(reply, &reply->body);
        if (excerpt)
            item->outcome.reply = strdup(excerpt); /* no stored record fails for lack of it */
    }
    free(excerpt);
}

/* An attempt that was refused says nothing about an earlier one that got no answer. */
static void settle_doubt(const struct br_request *request, struct br_item *item) {
    const struct br_post_settings *settings = br__post_of(request->step)->settings;
    const struct br_error *error = item->outcome.error;
    /* A later run would make other batches, with other keys. */
    bool is_retryable =
        settings->repeats_safely && !(settings->sends_key && settings->groups->is_batched);
    bool was_in_doubt = request->reply.was_in_doubt || item->may_be_stored;
    bool is_unconfirmed = error && error->code == BR_UNCONFIRMED;
    bool is_expectation = error && error->code == BR_EXPECTATION;
    if (is_unconfirmed && error->retryable != is_retryable)
        br__item_overrule(item, br__upload_doubt(br_error_ref(error->cause), is_retryable));
    else if (error && was_in_doubt && !is_unconfirmed && !is_expectation)
        br__item_overrule(item, br__upload_doubt(br_error_ref(error), is_retryable));
    error = item->outcome.error;
    bool is_refused = error && error->code == BR_HTTP;
    item->may_be_stored = was_in_doubt || is_unconfirmed || is_expectation ||
                          (request->reply.status / 100 == 2 && !(settings->each && is_refused));
}

void br__post_conclude(struct br_request *request) {
    struct br_post *self = br__post_of(request->step);
    const struct br_post_settings *settings = self->settings;
    struct br_reply *reply = &((struct br_target *)request->own)->reply;
    int status = request->reply.status;
    bool is_refused = is_refused_as_a_whole(request);
    if (is_refused && !request->reply.was_in_doubt && (status == 413 || settings->groups->bisect)) {
        send_halves(request);
        return;
    }
    bool is_answered = !request->item->outcome.error && !is_refused;
    struct br_error *err = br__reply_parse(reply, status);
    if (is_refused)
        doubt_refusal(request, reply);
    else if (!is_answered)
        explain_status(request, reply);
    else if (err && br__reply_decides(settings))
        overrule_all(request, br__upload_doubt(br_error_ref(err), false));
    else if (settings->groups->is_batched)
        br__batch_judge(request->items, request->count, reply, status);
    else
        br__expect_apply(request->item, reply);
    br_error_free(err);
    quote_reply(request, reply);
    for (size_t i = 0; i < request->count; i++)
        settle_doubt(request, request->items[i]);
    watch_for_outage(self, request);
    if (is_answered && settings->each)
        send_slowed_again(request);
}
