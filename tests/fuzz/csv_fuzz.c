/* Input: three bytes of options, then a table. */
#include "format/table/list_spelling.h"
#include "fuzz/fuzz.h"

static const struct br_column columns[] = {
    {.name = "id", .types = 1 << BR_NUMBER, .required = true},
    {.name = "name", .types = 1 << BR_STRING},
    {.name = "price", .types = 1 << BR_NUMBER | 1 << BR_NULL},
    {.name = "ok", .types = 1 << BR_BOOLEAN | 1 << BR_NUMBER},
    {.name = "day", .types = 1 << BR_STRING, .date = BR_COLUMN_DATE},
    {.name = "at", .types = 1 << BR_STRING | 1 << BR_NUMBER, .date = BR_COLUMN_DATE_TIME},
};

/* Parses each record again from its text alone, and notes what was found in and about it. */
struct recutter {
    struct br_cutter cutter;
    const struct br_format *format;
    struct br_frame frame;
    struct br_buf *out;
};

static bool keep_frame(struct br_cutter *cutter, struct br_reading *reading,
                       struct br_frame frame) {
    BR_CONTAINER(cutter, struct recutter, cutter)->frame = frame;
    return !reading->findings.problem_count;
}

/* In a list a row is the same, unless a cell has been marked. */
static void check_as_listed(const struct br_frame *frame, const struct br_reading *reading,
                            size_t length) {
    struct br_list_spelling spelling = {0};
    struct br_buf text = {0}, listed = {0};
    br__buf_add(&text, reading->origin, length);
    const struct br_listed_row row = {&text, frame->dialect, .is_unsure = length % 2};
    br__list_spelling_join(&spelling, frame->header, reading->options);
    br__list_spelling_survey(&spelling, row);
    br__list_spelling_write(&spelling, row, &listed);
    if (!spelling.marked_count)
        require_same(&text, &listed);
    br__buf_release(&text);
    br__buf_release(&listed);
    br__list_spelling_release(&spelling);
}

static void parse_alone(struct br_cutter *cutter, struct br_reading *reading, size_t length) {
    struct recutter *recutter = BR_CONTAINER(cutter, struct recutter, cutter);
    check_as_listed(&recutter->frame, reading, length);
    br__buf_printf(recutter->out, "line %d: %d problems\n", (int)reading->position.line,
                   (int)reading->findings.problem_count);
    if (!reading->findings.problem_count) {
        char *text = calloc(1, length + BR_PADDING);
        struct br_scratch scratch = {0};
        struct recorder recorder = recorder_into(recutter->out);
        struct br_reading alone = {.options = reading->options,
                                   .visitor = &recorder.visitor,
                                   .scratch = &scratch,
                                   .origin = memcpy(text, reading->origin, length),
                                   .position = reading->position};
        recutter->format->parse(&recutter->frame, &alone, length);
        br__findings_release(&alone.findings);
        br__scratch_release(&scratch);
        free(text);
    }
    br__findings_release(&reading->findings);
}

static void cut_content(struct bytes content, const struct way *way, struct br_buf *out) {
    struct recutter recutter = {.cutter = {.begin = keep_frame, .take = parse_alone},
                                .format = br__format_named(way->format),
                                .out = out};
    struct memory_reading memory;
    open_reading(&memory, content, way);
    memory.reading.cutter = &recutter.cutter;
    br__format_cut(recutter.format, &memory.reading);
    close_reading(&memory, out);
    if (recutter.frame.columns)
        recutter.frame.free_columns(recutter.frame.columns);
}

static void require_same_records(struct bytes content, struct way way) {
    struct br_buf small = {0}, usual = {0};
    cut_content(content, &way, &small);
    way.block = 0;
    cut_content(content, &way, &usual);
    require_same(&small, &usual);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct br_visitor plain,
        typed = {.columns = columns, .column_count = BR_COUNT(columns)};
    static const char *const missing[] = {"NA"};
    const struct br_visitor *const visitors[] = {NULL, &plain, &typed, &typed};
    struct bytes input = {(const char *)data, size};
    unsigned choice = take_byte(&input), layout = take_byte(&input), cells = take_byte(&input);
    struct way way = {.format = choice & 4 ? "tsv" : "csv",
                      .options = {.max_size = choice & 8 ? 100 : 0,
                                  .delimiter = "\0,;|"[layout & 3],
                                  .decimal = "\0\0.,"[layout >> 2 & 3],
                                  .no_header = layout >> 4 == 15,
                                  .header_line = layout >> 4 < 4 ? layout >> 4 : 0,
                                  .quote = cells & 3,
                                  .date_order = (cells >> 2 & 3) % 3,
                                  .has_footer = cells >> 4 & 3,
                                  .footer = cells >> 4 & 2,
                                  .missing = {missing, cells >> 6 & 1},
                                  .strict_cells = cells >> 7},
                      .block = 1 + (choice >> 4) * 5,
                      .visitor = visitors[choice & 3]};
    require_same_at_any_block(input, way);
    if (way.visitor)
        require_same_records(input, way);
    return 0;
}
