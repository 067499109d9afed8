#include "step/request/batch_reply.h"

#include <stdlib.h>

#include "format/json/json_write.h"
#include "format/pointer.h"
#include "item/pick.h"
#include "step/request/expect.h"
#include "step/request/pairing.h"

static struct br_error *doubt(struct br_error *why) {
    return br__upload_doubt(why, false);
}

/* Takes `why`. */
static void doubt_all(struct br_item *const *items, size_t count, struct br_error *why) {
    struct br_error *error = doubt(why);
    for (size_t i = 0; i < count; i++)
        br__item_overrule(items[i], br_error_ref(error));
    br_error_free(error);
}

static bool is_spelled(const struct br_value *value, const char *digits) {
    return value && br__value_has_text(value) && br__value_is_text(value, digits);
}

static bool has_errors(const struct br_value *root) {
    const struct br_value *errors = root ? br__value_member(root, "errors") : NULL;
    return !br__value_is_empty(errors) && !is_spelled(errors, "0");
}

/* Adds the pointer of an array of `count` objects within `object`. False if there is none. */
static bool find_results(const struct br_value *object, size_t count, struct br_buf *pointer) {
    size_t start = pointer->length;
    BR_EACH_KEY (key, object) {
        const struct br_value *value = key + 1;
        pointer->length = start;
        br__buf_printf(pointer, "/%.*s", (int)BR_MIN(key->length, 40), key->text);
        if (value->type == BR_ARRAY && value->length == count && value[1].type == BR_OBJECT)
            return true;
        if (value->type == BR_OBJECT && find_results(value, count, pointer))
            return true;
    }
    return false;
}

static struct br_error *why_results_are_unread(const struct br_value *root, size_t count,
                                               int status) {
    struct br_buf pointer = {0};
    struct br_error *why = NULL;
    if (root && ((root->type == BR_ARRAY && root->length == count) ||
                 (root->type == BR_OBJECT && find_results(root, count, &pointer))))
        why = br_error_new(BR_HTTP,
                           "the reply has a result for each record; read them with --each '%s' "
                           "and --expect",
                           br__buf_text(&pointer));
    else if (status == 207)
        why = br_error_new(BR_HTTP, "HTTP 207 says that the records fared differently; read "
                                    "their results with --each and --expect");
    br__buf_release(&pointer);
    return why;
}

static void judge_as_one(struct br_item *const *items, size_t count, const struct br_reply *reply,
                         int status) {
    struct br_error *why = why_results_are_unread(reply->root, count, status);
    if (!why && status == 202 && !reply->settings->expect.count)
        why = br_error_new(BR_HTTP, "HTTP 202 says only that the batch is queued; say with "
                                    "--expect what a good reply holds");
    for (size_t i = 0; !why && i < count; i++) {
        if (items[0]->outcome.error)
            br__item_fail(items[i], br_error_ref(items[0]->outcome.error));
        else if (!i || reply->settings->picks.count)
            br__expect_apply(items[i], reply);
    }
    if (!why && !items[0]->outcome.error && has_errors(reply->root))
        why = br__expect_add_reason(
            br_error_new(BR_HTTP, "the reply has /errors, and without --each they belong to no "
                                  "record"),
            reply, reply->root);
    if (why)
        doubt_all(items, count, why);
}

/* The HTTP status of a failure that a result gives for itself, or 0. */
static int failure_status(struct br_pairing *pairing, const struct br_item *item,
                          const struct br_value *result, const struct br_statuses *accept) {
    const struct br_value *value = br__value_member(br__result_core(result), "status");
    if (!value || !br__value_has_text(value) || value->length != 3)
        return 0;
    const char digits[] = {value->text[0], value->text[1], value->text[2], '\0'};
    int status = strspn(digits, "0123456789") == 3 ? (int)strtol(digits, NULL, 10) : 0;
    if (status < 400 || status > BR_LAST_STATUS || (accept && accept->has[status]))
        return 0;
    /* A server that gives back what it has stored may give back a field of that name. */
    const struct br_value *sent = br__pairing_sent(pairing, item, "/status", strlen("/status"));
    return is_spelled(sent, digits) ? 0 : status;
}

static struct br_error *judge_result(const struct br_reply *reply, const struct br_value *result,
                                     int status) {
    struct br_miss miss = br__expect_test(&reply->settings->expect, result);
    struct br_error *error = NULL;
    if (miss.is_denial)
        error = br__expect_explain(reply, result, miss, BR_HTTP, "result");
    else if (status)
        error = br__expect_add_reason(br_error_new(BR_HTTP, "the result has status %d", status),
                                      reply, br__result_core(result));
    else if (miss.test)
        error = br__expect_explain(reply, result, miss, BR_EXPECTATION, "result");
    if (status >= 500 && !miss.is_denial)
        return doubt(error);
    return status == 429 ? br_error_retryable(error) : error;
}

static void apply_result(struct br_pairing *pairing, struct br_item *item,
                         const struct br_reply *reply, const struct br_value *result) {
    const struct br_post_settings *settings = reply->settings;
    if (!result) {
        br__item_fail(item, doubt(br_error_new(BR_HTTP, "--match finds no result in the reply "
                                                        "that can only be this record's")));
        return;
    }
    int status = failure_status(pairing, item, result, settings->web->accept);
    br__item_fail(item, judge_result(reply, result, status));
    const struct br_error *error = item->outcome.error;
    if (!error || error->code == BR_EXPECTATION)
        br__item_pick(item, &settings->picks, result);
    if (!error)
        return;
    struct br_buf json = {0};
    br__json_write(&json, result);
    br__item_set_text(item, &item->outcome.reply, br__reply_excerpt(reply, &json));
    br__buf_release(&json);
}

/* Returns why the records cannot be paired with results, if they cannot. */
static struct br_error *pair(struct br_pairing *pairing, const struct br_reply *reply) {
    const char *each = reply->settings->each, *match = reply->settings->match;
    const struct br_value *results = br__pointer_find(reply->root, each, strlen(each));
    if (!results || results->type != BR_ARRAY)
        return br__expect_add_reason(
            br_error_new(BR_HTTP, "the reply has no array at --each '%s'", each), reply,
            reply->root);
    if (!match && results->length != pairing->count)
        return br_error_new(BR_HTTP,
                            "the reply has %u results for %zu records; pair them with --match",
                            results->length, pairing->count);
    if (!(match ? br__pair_by_match(pairing, results, match) : br__pair_in_order(pairing, results)))
        return br_error_no_memory();
    if (pairing->is_out_of_order)
        return br_error_new(BR_HTTP, "the results' ids are in another order than the records'; "
                                     "pair them with --match");
    return NULL;
}

static void judge_each(struct br_item *const *items, size_t count, const struct br_reply *reply) {
    struct br_pairing pairing = {.items = items, .count = count};
    struct br_error *why = pair(&pairing, reply);
    bool all_pass = !why;
    for (size_t i = 0; !why && pairing.results && i < count; i++) {
        apply_result(&pairing, items[i], reply, pairing.results[i]);
        all_pass = all_pass && !items[i]->outcome.error;
    }
    if (!why && pairing.failed)
        why = br_error_no_memory();
    else if (all_pass && has_errors(reply->root))
        why = br__expect_add_reason(
            br_error_new(BR_HTTP, "the reply has /errors, though every result passes --expect"),
            reply, reply->root);
    if (why)
        doubt_all(items, count, why);
    br__pairing_release(&pairing);
}

void br__batch_judge(struct br_item *const *items, size_t count, const struct br_reply *reply,
                     int status) {
    if (reply->settings->each)
        judge_each(items, count, reply);
    else
        judge_as_one(items, count, reply, status);
}
