/* Input: a byte of options, then YAML. */
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct bytes input = {(const char *)data, size};
    unsigned choice = take_byte(&input);
    struct br_buf values = {0};
    struct recorder recorder = recorder_into(&values);
    struct way way = {.format = "yaml",
                      .options = {.max_size = choice & 1 ? 200 : 64 * BR_KIB},
                      .block = choice & 2 ? 1 + (choice >> 4) * 5 : 0};
    bool is_broken = read_content(input, &way, NULL);
    way.visitor = &recorder.visitor;
    /* Values can add problems, such as a key that JSON cannot have, but take none away. */
    require(read_content(input, &way, NULL) || !is_broken);
    br__buf_release(&values);
    return 0;
}
