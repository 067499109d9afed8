/* Input: TOML. */
#include "fuzz/fuzz.h"

/* The same text as Windows saves it. */
static struct bytes with_crlf(struct bytes content, struct br_buf *out) {
    for (size_t i = 0; i < content.length; i++) {
        if (content.text[i] == '\n' && (i == 0 || content.text[i - 1] != '\r'))
            br__buf_add_char(out, '\r');
        br__buf_add_char(out, content.text[i]);
    }
    return (struct bytes){br__buf_text(out), out->length};
}

static void record_values(struct bytes content, struct br_buf *values, struct br_buf *findings) {
    struct recorder recorder = recorder_into(values);
    read_content(content, &(struct way){.format = "toml", .visitor = &recorder.visitor}, findings);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct bytes input = {(const char *)data, size};
    struct br_buf plain = {0}, findings = {0}, values = {0}, copy = {0}, values_of_copy = {0};
    read_content(input, &(struct way){.format = "toml"}, &plain);
    record_values(input, &values, &findings);
    require_same(&plain, &findings);
    record_values(with_crlf(input, &copy), &values_of_copy, NULL);
    require_same(&values, &values_of_copy);
    br__buf_release(&copy);
    return 0;
}
