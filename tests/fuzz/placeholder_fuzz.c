/* Input: a template or script, an item's name and a record, with form feeds between them. */
#include "fuzz/fuzz.h"
#include "step/command/script.h"

static size_t count_of(const char *text, const char *characters) {
    size_t count = 0;
    for (; *text; text++)
        count += strchr(characters, *text) != NULL;
    return count;
}

static void check_fill(const char *template, struct br_subject *subject, enum br_place place) {
    /* No value may bring these in. */
    static const char *const barred[] = {
        [BR_IN_URL_PATH] = "?#&@ \r\n", [BR_IN_URL_QUERY] = "#& \r\n", [BR_IN_HEADER] = "\r\n"};
    struct br_buf out = {0};
    struct br_error *err = br__template_fill(&out, template, subject, place);
    const char *text = br__buf_text(&out);
    require(err ? err->code == BR_TEMPLATE : strlen(text) == out.length);
    if (barred[place])
        require(count_of(text, barred[place]) <= count_of(template, barred[place]));
    if (!strchr(template, '{'))
        require(strcmp(text, template) == 0);
    br_error_free(err);
    br__buf_release(&out);
}

static void check_script(const char *source, struct br_subject *subject) {
    bool has_fields = subject->item->kind == BR_ITEM_RECORD;
    struct br_script script = {0};
    struct br_buf value = {0};
    struct br_error *err = br__script_prepare(&script, source, subject, !has_fields);
    const struct br_parameter *parameters = (void *)script.parameters.data;
    size_t count = script.parameters.length / sizeof *parameters;
    require(err ? err->code == BR_USAGE : count || has_fields);
    for (size_t i = 0; !err && i < count; i++)
        br_error_free(
            br__template_add_value(&value, &parameters[i].piece, subject, parameters[i].place));
    br_error_free(err);
    br__buf_release(&value);
    br__script_release(&script);
}

/* A record if `json` is one, else a file. */
static struct br_item *new_item(char *name, const char *json) {
    struct br_record record = {.text = json, .length = strlen(json)};
    if (*json == '\xef' || /* a byte order mark never gets into a record */
        read_content((struct bytes){json, record.length}, &(struct way){.format = "json"}, NULL))
        return br__item_new(BR_ITEM_FILE, name, strlen(name));
    return br__item_new_record(NULL, &(struct br_buf){.data = name, .length = strlen(name)},
                               &record);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct bytes input = {(const char *)data, size};
    char *template = take_text(&input), *name = take_text(&input), *json = take_text(&input);
    struct br_item *item = new_item(name, json);
    struct br_subject subject = {.item = item};
    for (enum br_place place = BR_STARTING_WORD; place <= BR_IN_HEADER; place++)
        check_fill(template, &subject, place);
    check_script(template, &subject);
    br__subject_release(&subject);
    br__item_free(item);
    free(template);
    free(name);
    free(json);
    return 0;
}
