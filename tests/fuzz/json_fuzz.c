/* Input: a byte of options, then a JSON document or JSON Lines. */
#include "format/json/json_stream.h"
#include "fuzz/fuzz.h"

/* Returns the number of problems. */
static uint64_t stream_elements(struct bytes content, const struct way *way, const char *pointer,
                                struct br_buf *out) {
    struct memory_reading memory;
    struct recorder recorder = recorder_into(out);
    open_reading(&memory, content, way);
    struct br_json_stream stream = {.reading = &memory.reading};
    struct br_error *err = br__format_begin(br__format_named("json"), &memory.reading);
    br__findings_add(&memory.reading.findings, err);
    if (!err && br__json_stream_seek(&stream, pointer)) {
        if (br__json_stream_peek(&stream) != '[')
            br__json_stream_value(&stream);
        else if (br__json_stream_enter(&stream))
            for (const struct br_value *value; (value = br__json_stream_next(&stream));)
                recorder.visitor.visit(&recorder.visitor, &memory.reading, value);
        if (!stream.failed)
            br__json_stream_finish(&stream);
    }
    /* Blocks may sway the words for a fault in what is skipped, or in what is also too long. */
    return close_reading(&memory, *pointer || way->options.max_size ? NULL : out);
}

static void check_stream(struct bytes content, struct way way, const char *pointer) {
    struct br_buf small = {0}, usual = {0};
    way.options.max_size = *pointer ? 0 : way.options.max_size;
    uint64_t problems = stream_elements(content, &way, pointer, &small);
    way.block = 0;
    require(stream_elements(content, &way, pointer, &usual) == problems);
    require_same(&small, &usual);
    if (!*pointer && !way.options.max_size)
        require(read_content(content, &way, NULL) == problems);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct br_visitor wants_values;
    struct bytes input = {(const char *)data, size};
    unsigned choice = take_byte(&input);
    struct way way = {.format = choice & 1 ? "jsonl" : "json",
                      .options = {.max_size = choice & 2 && choice & 5 ? 100 : 0},
                      .block = 1 + (choice >> 4) * 5};
    if (choice & 4) {
        way.format = "json";
        check_stream(input, way, choice & 1 ? "/a/1" : "");
        return 0;
    }
    way.visitor = choice & 8 ? &wants_values : NULL;
    require_same_at_any_block(input, way);
    return 0;
}
