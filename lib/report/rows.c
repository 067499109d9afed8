#include "report/rows.h"

#include <inttypes.h>
#include <stdlib.h>

#include "format/json/json.h"
#include "item/entry.h"

#define NAME(text)                                                                                 \
    { text, sizeof(text) - 1 }

static const struct {
    const char *text;
    size_t length;
} names[BR_FIELD_COUNT] = {
    [BR_FIELD_INDEX] = NAME("index"),
    [BR_FIELD_ITEM] = NAME("item"),
    [BR_FIELD_OK] = NAME("ok"),
    [BR_FIELD_CODE] = NAME("code"),
    [BR_FIELD_MESSAGE] = NAME("message"),
    [BR_FIELD_LINE] = NAME("line"),
    [BR_FIELD_COLUMN] = NAME("column"),
    [BR_FIELD_POINTER] = NAME("pointer"),
    [BR_FIELD_RETRYABLE] = NAME("retryable"),
    [BR_FIELD_PROBLEM_COUNT] = NAME("problem_count"),
    [BR_FIELD_RESUMED] = NAME("resumed"),
    [BR_FIELD_ATTEMPTS] = NAME("attempts"),
    [BR_FIELD_MS] = NAME("ms"),
    [BR_FIELD_EXIT] = NAME("exit"),
    [BR_FIELD_SIGNAL] = NAME("signal"),
    [BR_FIELD_STATUS] = NAME("status"),
    [BR_FIELD_FORMAT] = NAME("format"),
    [BR_FIELD_BYTES] = NAME("bytes"),
    [BR_FIELD_RECORDS] = NAME("records"),
    [BR_FIELD_DIGEST] = NAME("digest"),
    [BR_FIELD_REPLY] = NAME("reply"),
    [BR_FIELD_SAVED] = NAME("saved"),
    [BR_FIELD_MOVED] = NAME("moved"),
    [BR_FIELD_ITEM_BASE64] = NAME("item_base64"),
    [BR_FIELD_CHECKED] = NAME("checked"),
    [BR_FIELD_MEMBER] = NAME("member"),
    [BR_FIELD_ERROR] = NAME("error"),
    [BR_FIELD_PROBLEMS] = NAME("problems"),
};

static const struct br_value booleans[] = {{.type = BR_BOOLEAN},
                                           {.type = BR_BOOLEAN, .flags = BR_TRUE}};

struct reader {
    struct br_buf entry, message;
    struct br_value whole_message;
    struct br_tree tree;
    struct br_json_scan scan;
};

const char *br__field_name(enum br_field field) {
    return names[field].text;
}

static void take_members(struct br_row *row, const struct br_value *object) {
    BR_EACH_KEY (key, object) {
        for (size_t i = 0; i < BR_FIELD_COUNT; i++) {
            if (key->length == names[i].length && *key->text == *names[i].text &&
                memcmp(key->text, names[i].text, key->length) == 0) {
                row->fields[i] = key + 1;
                break;
            }
        }
    }
}

static void add_chain(struct br_buf *out, const struct br_value *error) {
    for (const char *gap = ""; error; error = br__value_member(error, "cause"), gap = ": ") {
        const struct br_value *message = br__value_member(error, "message");
        br__buf_add_text(out, gap);
        br__buf_add(out, message->text, message->length);
    }
}

/* The entry is one that br__entry_write() made, so only memory can be lacking. */
static bool take_apart(struct reader *reader, struct br_row *row) {
    size_t length = reader->entry.length;
    if (!br__buf_extend(&reader->entry, length + BR_PADDING))
        return false;
    br__tree_clear(&reader->tree);
    br__json_parse(&reader->scan, reader->entry.data, reader->entry.data + length, &reader->tree);
    if (reader->scan.fault)
        return false;
    row->fields[BR_FIELD_OK] = &booleans[!row->failed];
    row->entry = reader->tree.values;
    take_members(row, row->entry);
    if (!row->fields[BR_FIELD_ERROR])
        return true;
    take_members(row, row->fields[BR_FIELD_ERROR]);
    br__buf_clear(&reader->message);
    add_chain(&reader->message, row->fields[BR_FIELD_ERROR]);
    reader->whole_message = (struct br_value){.type = BR_STRING,
                                              .text = br__buf_text(&reader->message),
                                              .length = (uint32_t)reader->message.length};
    row->fields[BR_FIELD_MESSAGE] = &reader->whole_message;
    return !reader->message.failed;
}

struct br_error *br__rows_each(struct br_draft *draft, struct br_run_record *run, br_row_fn *visit,
                               void *user) {
    struct reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return br_error_no_memory();
    struct br_error *err = NULL;
    for (struct br_spool_cursor cursor = {0};
         !err && br__draft_spill(draft) && br__spool_next(&run->outcomes, &cursor);) {
        struct br_row row = {.failed = cursor.failed};
        br__buf_clear(&reader->entry);
        if ((err = br__spool_copy(&run->outcomes, &cursor, &reader->entry)))
            break;
        if (take_apart(reader, &row))
            visit(&draft->pending, &row, user);
        else
            err = br_error_no_memory();
    }
    br__buf_release(&reader->entry);
    br__buf_release(&reader->message);
    br__tree_release(&reader->tree);
    free(reader);
    return err;
}

uint64_t br__row_number(const struct br_row *row, enum br_field field) {
    return br__entry_amount(row->fields[field], 1);
}

uint64_t br__row_microseconds(const struct br_row *row) {
    return br__entry_amount(row->fields[BR_FIELD_MS], 1000);
}

void br__problem_describe(struct br_buf *out, const struct br_value *problem) {
    const struct br_value *pointer = br__value_member(problem, "pointer");
    if (pointer && pointer->length) {
        br__buf_add(out, pointer->text, pointer->length);
        br__buf_add_text(out, ": ");
    }
    add_chain(out, problem);
}

void br__row_add_problems(struct br_buf *out, const struct br_row *row, br_place_fn *place) {
    const struct br_value *all = row->fields[BR_FIELD_PROBLEMS];
    const struct br_value *problem = all ? all + 1 : row->fields[BR_FIELD_ERROR];
    uint64_t kept = all ? all->length : 1, count = br__row_number(row, BR_FIELD_PROBLEM_COUNT);
    for (uint64_t i = 0; i < kept; i++, problem = br__value_next(problem)) {
        br__buf_add_text(out, i ? "\n" : "");
        place(out, row, br__value_member(problem, "member"),
              br__entry_amount(br__value_member(problem, "line"), 1),
              br__entry_amount(br__value_member(problem, "column"), 1));
        br__problem_describe(out, problem);
    }
    if (count > kept)
        br__buf_printf(out, "\nand %" PRIu64 " more", count - kept);
}
