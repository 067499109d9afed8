/* Input: a byte of options, a schema, a form feed, and JSON Lines or a table to check with it. */
#include "fuzz/fuzz.h"
#include "schema/schema.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const drafts[] = {NULL, "4", "6", "7", "2019-09", NULL, NULL, NULL};
    static const char *const maps[] = {"file:=."}; /* keeps references in the working folder */
    struct bytes input = {(const char *)data, size};
    unsigned choice = take_byte(&input);
    const struct br_schema_options options = {
        .maps = maps, .map_count = BR_COUNT(maps), .default_draft = drafts[choice & 7]};
    put_file("schema.json", take_until(&input, '\f'));
    struct br_schema *schema = NULL;
    struct br_error *err = br__schema_load("schema.json", &options, &schema);
    require(!err != !schema);
    if (schema) {
        struct way way = {.format = choice & 8 ? "csv" : "jsonl",
                          .visitor = br__schema_visitor(schema)};
        struct br_buf usual = {0}, small = {0};
        read_content(input, &way, &usual);
        way.block = 7;
        read_content(input, &way, &small);
        require_same(&usual, &small);
    }
    br_error_free(err);
    br__schema_free(schema);
    return 0;
}
