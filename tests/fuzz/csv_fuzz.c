/* Input: two bytes of options, then a table. */
#include "fuzz/fuzz.h"

static const struct br_column columns[] = {
    {"id", 1 << BR_NUMBER, true},
    {"name", 1 << BR_STRING, false},
    {"price", 1 << BR_NUMBER | 1 << BR_NULL, false},
    {"ok", 1 << BR_BOOLEAN | 1 << BR_NUMBER, false},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct br_visitor plain,
        typed = {.columns = columns, .column_count = BR_COUNT(columns)};
    const struct br_visitor *const visitors[] = {NULL, &plain, &typed, &typed};
    struct bytes input = {(const char *)data, size};
    unsigned choice = take_byte(&input), layout = take_byte(&input);
    require_same_at_any_block(
        input, (struct way){.format = choice & 4 ? "tsv" : "csv",
                            .options = {.max_size = choice & 8 ? 100 : 0,
                                        .delimiter = "\0,;|"[layout & 3],
                                        .decimal = "\0\0.,"[layout >> 2 & 3],
                                        .no_header = layout >> 4 == 15,
                                        .header_line = layout >> 4 < 4 ? layout >> 4 : 0},
                            .block = 1 + (choice >> 4) * 5,
                            .visitor = visitors[choice & 3]});
    return 0;
}
