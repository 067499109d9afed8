/* Input: a byte of options, a reply and the records of its batch, with form feeds between them. */
#include "format/json/json_buffer.h"
#include "fuzz/fuzz.h"
#include "item/payload.h"
#include "step/request/batch_reply.h"
#include "step/request/pairing.h"

enum { MOST_RECORDS = 8, WITH_EACH = 1, WITH_MATCH = 2, AT_ITEMS = 4, WITH_ACTIONS = 8 };

static size_t take_records(struct bytes *input, unsigned options, struct br_item **items) {
    size_t count = 0;
    do {
        struct bytes record = take_until(input, '\f');
        struct br_buf text = {0};
        br__buf_add_text(&text, options & WITH_ACTIONS ? "{\"index\":{\"_id\":1}}\n" : "");
        br__buf_add(&text, record.text, record.length);
        items[count] = br__item_new(BR_ITEM_RECORD, "a", 1);
        br__item_set_payload(items[count++], &text, NULL);
        br__buf_release(&text);
    } while (input->length && count < MOST_RECORDS);
    return count;
}

/* No record gets a result with another id, and no result serves two records. */
static void check_matching(struct br_item **items, size_t count, const struct br_value *results) {
    struct br_pairing pairing = {.items = items, .count = count};
    require(br__pair_by_match(&pairing, results, "/id=/id"));
    for (size_t i = 0; i < count; i++) {
        if (!pairing.results[i])
            continue;
        const struct br_value *got = br__value_member(pairing.results[i], "id");
        const struct br_value *sent = br__pairing_sent(&pairing, items[i], "/id", 3);
        require(got && sent && got->length == sent->length);
        require(memcmp(got->text, sent->text, got->length) == 0);
        for (size_t earlier = 0; earlier < i; earlier++)
            require(pairing.results[earlier] != pairing.results[i]);
    }
    br__pairing_release(&pairing);
}

static void check_verdicts(struct br_item **items, size_t count, const struct br_reply *reply) {
    br__batch_judge(items, count, reply, 200);
    size_t good = 0;
    for (size_t i = 0; i < count; i++) {
        const struct br_outcome *outcome = &items[i]->outcome;
        good += !outcome->error;
        require(!outcome->error || outcome->error->code == BR_UNCONFIRMED ||
                outcome->error->code == BR_EXPECTATION ||
                (outcome->error->code == BR_HTTP && reply->settings->each));
        require(br__item_render(items[i]));
        require_well_formed((struct bytes){outcome->json, outcome->json_length}, "json");
    }
    require(!good || reply->root);
    if (good && reply->settings->each && !*reply->settings->each)
        require(reply->root->type == BR_ARRAY && reply->root->length >= good);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct bytes input = {(const char *)data, size};
    unsigned options = take_byte(&input);
    const char *each = options & AT_ITEMS ? "/items" : "";
    const struct br_post_settings settings = {
        .groups = &(struct br_group_settings){MOST_RECORDS, true, false},
        .web = &(struct br_web_settings){0},
        .url = "",
        .each = options & WITH_EACH ? each : NULL,
        .match = options & WITH_MATCH ? "/id=/id" : NULL,
        .expect = {(const char *[]){"!/error", "/ok=true"}, 2},
        .picks = {(const char *[]){"id=/id", "all="}, 2},
    };
    const struct br_http_request request = {
        .url = "", .headers = &(struct br_headers){0}, .secrets = &(struct br_headers){0}};
    struct br_reply reply = {.settings = &settings, .request = &request};
    struct bytes body = take_until(&input, '\f');
    br__buf_add(&reply.body, body.text, body.length);
    require(!br__reply_parse(&reply, 200));
    struct br_item *items[MOST_RECORDS];
    size_t count = take_records(&input, options, items);
    if (reply.root && reply.root->type == BR_ARRAY)
        check_matching(items, count, reply.root);
    check_verdicts(items, count, &reply);
    while (count)
        br__item_free(items[--count]);
    br__reply_release(&reply);
    return 0;
}
