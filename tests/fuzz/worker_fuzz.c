/* Input: a byte of options, and a line that a worker wrote. */
#include "fuzz/fuzz.h"
#include "step/worker/protocol.h"

enum { ID = 17 };

static void require_json(const struct br_buf *json) {
    if (json->length)
        require_well_formed((struct bytes){json->data, json->length}, "json");
}

static void check_answer(const struct br_worker_answer *answer, unsigned options) {
    static const char *const picks[] = {"all=", "a=/a", "b=/record/0"};
    const struct br_code_settings settings = {.picks = {picks, options & 3},
                                              .feeds_post = options & 4};
    struct br_item *item = br__item_new(options & 8 ? BR_ITEM_RECORD : BR_ITEM_FILE, "a", 1);
    struct br_attempt attempt = {.items = &item, .count = 1};
    br__worker_answer_apply(answer, &settings, &attempt);
    require(!attempt.error || (*attempt.error->message && strlen(attempt.error->message) < 1100));
    require(!attempt.record.length || (!attempt.error && settings.feeds_post));
    require(!attempt.may_repeat || attempt.error);
    require_json(&attempt.record);
    /* The whole answer as a pick is one level deeper than it was. */
    if (answer->tree.count < BR_MAX_DEPTH)
        require_json(&attempt.picked);
    br_error_free(attempt.error);
    br__buf_release(&attempt.record);
    br__buf_release(&attempt.picked);
    br__item_free(item);
}

/* Whatever an item is called, its request is one line, which is its own answer when echoed. */
static void check_request(struct bytes name, struct br_worker_answer *answer) {
    struct br_item *item = br__item_new(BR_ITEM_FILE, name.text, strnlen(name.text, name.length));
    struct br_buf line = {0};
    br__worker_request_add(&line, ID, item);
    require(strcspn(br__buf_text(&line), "\r\n") == line.length - 1);
    require(!strstr(line.data, "\xE2\x80\xA8") && !strstr(line.data, "\xE2\x80\xA9"));
    require(br__worker_line_read(answer, line.data, line.length - 1, ID) == BR_WORKER_ANSWER);
    br__buf_release(&line);
    br__item_free(item);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct bytes input = {(const char *)data, size};
    unsigned options = take_byte(&input);
    struct bytes line = take_until(&input, '\n');
    struct br_worker_answer answer = {0};
    if (br__worker_line_read(&answer, line.text, line.length, ID) == BR_WORKER_ANSWER) {
        require_well_formed(line, "json");
        check_answer(&answer, options);
        require(br__worker_line_read(&answer, line.text, line.length, ID + 1) != BR_WORKER_ANSWER);
    }
    check_request(line, &answer);
    br__worker_answer_release(&answer);
    return 0;
}
