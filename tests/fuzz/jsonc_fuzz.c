/* Input: a byte of options, then JSON with comments, or a stream of JSON values. */
#include "fuzz/fuzz.h"

static uint64_t record_values(struct bytes content, const char *format, struct br_buf *values) {
    struct recorder recorder = recorder_into(values);
    return read_content(content, &(struct way){.format = format, .visitor = &recorder.visitor},
                        NULL);
}

/* Whatever the strict format takes, the wider one takes with the same values. */
static void require_wider(struct bytes content, const char *strict, const char *wider) {
    struct br_buf wanted = {0}, got = {0};
    bool is_wider_good = record_values(content, wider, &got) == 0;
    require(is_wider_good == !read_content(content, &(struct way){.format = wider}, NULL));
    if (record_values(content, strict, &wanted) == 0) {
        require(is_wider_good);
        require_same(&wanted, &got);
    }
    br__buf_release(&wanted);
    br__buf_release(&got);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct br_visitor wants_values;
    struct bytes input = {(const char *)data, size};
    unsigned choice = take_byte(&input);
    struct way way = {.format = choice & 1 ? "json-stream" : "jsonc",
                      .block = 1 + (choice >> 4) * 5,
                      .visitor = choice & 2 ? &wants_values : NULL};
    require_same_at_any_block(input, way);
    require_wider(input, "json", way.format);
    if (choice & 1)
        require_wider(input, "jsonl", way.format);
    return 0;
}
