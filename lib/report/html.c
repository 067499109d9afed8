/*
 * One offline page: page.html with a digest of the run in it, as JSON. The page's script puts
 * that into the document as text, so nothing here makes markup. Every failure is counted, but the
 * digest lists only so many, and its size does not grow with the run.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "base/utf8.h"
#include "format/json/json_write.h"
#include "report/causes.h"
#include "report/summary.h"
#include "report/totals.h"

__asm__(".pushsection .rodata\n"
        ".globl br__html_page\n"
        ".hidden br__html_page\n"
        "br__html_page: .incbin \"lib/report/page.html\"\n"
        ".byte 0\n"
        ".popsection");
extern const char br__html_page[];

enum {
    SLOWEST = 10,
    EXAMPLES_OF_EACH = 5, /* a rare cause is listed however late it comes */
    EXAMPLE_BYTES = 512 * 1024,
    MOST_LISTED = 200, /* of the unchecked items, and of the tables */
    LONGEST_NAME = 400,
    LONGEST_PROBLEMS = 2000,
};

struct slow_item {
    uint64_t microseconds;
    struct br_buf json;
};

/* The first few items of a kind, and how many there are. */
struct listing {
    uint64_t count;
    struct br_buf json;
};

struct digest {
    const struct br_run_record *run;
    struct br_totals totals;
    struct br_causes causes;
    struct slow_item slowest[SLOWEST]; /* in no order */
    struct slow_item *quickest;        /* of those */
    struct listing only_read, tables;
    size_t example_bytes;
    struct br_buf text, json;
};

/* The middle goes, since the end of a path or of a command's output says the most. */
static void add_clipped(struct br_buf *out, const char *text, size_t length, size_t most) {
    if (length <= most) {
        br__text_add_json(out, text, length);
        return;
    }
    size_t tail = br__utf8_clip(text, length, length - most / 2);
    struct br_buf clipped = {0};
    br__buf_printf(&clipped, "%.*s \u2026 %.*s", (int)br__utf8_clip(text, length, most / 2), text,
                   (int)(length - tail), text + tail);
    br__text_add_json(out, clipped.data, clipped.length);
    out->failed |= clipped.failed;
    br__buf_release(&clipped);
}

static void open_item(struct br_buf *out, const struct br_row *row) {
    const struct br_value *name = row->fields[BR_FIELD_ITEM];
    br__buf_printf(out,
                   "{\"attempts\":%" PRIu64 ",\"item\":", br__row_number(row, BR_FIELD_ATTEMPTS));
    add_clipped(out, name->text, name->length, LONGEST_NAME);
}

static void add_place(struct br_buf *out, const struct br_row *row, const struct br_value *member,
                      uint64_t line, uint64_t column) {
    (void)row;
    if (member) {
        br__buf_add(out, member->text, member->length);
        br__buf_add_text(out, line ? ", " : ": ");
    }
    if (line && column)
        br__buf_printf(out, "line %" PRIu64 ", column %" PRIu64 ": ", line, column);
    else if (line)
        br__buf_printf(out, "line %" PRIu64 ": ", line);
}

static void note_failure(struct digest *digest, const struct br_row *row) {
    struct br_cause *cause = br__causes_add(&digest->causes, row);
    if (cause->example_count >= EXAMPLES_OF_EACH && digest->example_bytes >= EXAMPLE_BYTES)
        return;
    struct br_buf *out = &cause->examples;
    size_t before = out->length;
    br__buf_add_text(out, cause->example_count++ ? ",\n" : "\n");
    open_item(out, row);
    digest->text.length = 0;
    br__row_add_problems(&digest->text, row, add_place);
    br__buf_add_text(out, ",\"problems\":");
    add_clipped(out, digest->text.data, digest->text.length, LONGEST_PROBLEMS);
    br__buf_add_char(out, '}');
    digest->example_bytes += out->length - before;
}

static void note_duration(struct digest *digest, const struct br_row *row) {
    struct slow_item *slow = digest->quickest;
    uint64_t microseconds = br__row_microseconds(row);
    if (microseconds <= slow->microseconds)
        return;
    slow->microseconds = microseconds;
    slow->json.length = 0;
    open_item(&slow->json, row);
    br__buf_printf(&slow->json, ",\"us\":%" PRIu64 ",\"ok\":%s}", microseconds,
                   row->failed ? "false" : "true");
    for (slow = digest->slowest; slow < digest->slowest + SLOWEST; slow++)
        if (slow->microseconds < digest->quickest->microseconds)
            digest->quickest = slow;
}

/* False if there is no room for it. Otherwise its object is left open. */
static bool list_item(struct listing *listing, const struct br_row *row) {
    if (listing->count++ >= MOST_LISTED)
        return false;
    br__buf_add_text(&listing->json, listing->count > 1 ? ",\n" : "\n");
    open_item(&listing->json, row);
    return true;
}

static void note_table(struct listing *tables, const struct br_row *row) {
    static const char *const members[] = {"format",  "sheet",       "delimiter",
                                          "quote",   "decimal",     "date_order",
                                          "records", "header_line", "footer_rows"};
    bool is_table = br__value_member(row->entry, "delimiter") ||
                    br__value_member(row->entry, "header_line") ||
                    br__value_member(row->entry, "sheet");
    if (!is_table || !list_item(tables, row))
        return;
    for (size_t i = 0; i < BR_COUNT(members); i++) {
        const struct br_value *value = br__value_member(row->entry, members[i]);
        if (!value)
            continue;
        br__buf_printf(&tables->json, ",\"%s\":", members[i]);
        br__json_write(&tables->json, value);
    }
    br__buf_add_char(&tables->json, '}');
}

static void gather(struct br_buf *out, const struct br_row *row, void *user) {
    (void)out;
    struct digest *digest = user;
    br__totals_add(&digest->totals, row);
    note_duration(digest, row);
    note_table(&digest->tables, row);
    const struct br_value *checked = row->fields[BR_FIELD_CHECKED];
    if (row->failed)
        note_failure(digest, row);
    else if (checked && !(checked->flags & BR_TRUE) && list_item(&digest->only_read, row))
        br__buf_add_char(&digest->only_read.json, '}');
}

static void add_causes(struct br_buf *out, struct digest *digest) {
    for (size_t i = 0; i < digest->causes.count; i++) {
        const struct br_cause *cause = &digest->causes.all[i];
        br__buf_printf(out, "%s\n{\"code\":\"%s\",\"count\":%" PRIu64 ",\"title\":", i ? "," : "",
                       cause->code, cause->count);
        digest->text.length = 0;
        br__cause_add_title(&digest->text, cause);
        br__text_add_json(out, digest->text.data, digest->text.length);
        br__buf_add_text(out, ",\"examples\":[");
        br__buf_add_buf(out, &cause->examples);
        br__buf_add_text(out, "]}");
    }
}

static void add_slowest(struct br_buf *out, const struct digest *digest) {
    const char *gap = "\n";
    for (size_t i = 0; i < SLOWEST; i++) {
        if (!digest->slowest[i].microseconds)
            continue;
        br__buf_add_text(out, gap);
        br__buf_add_buf(out, &digest->slowest[i].json);
        gap = ",\n";
    }
}

static void add_bar(struct br_buf *out, size_t index, uint64_t up_to_us, const uint64_t counts[2]) {
    br__buf_printf(out, "%s{\"us\":%" PRIu64 ",\"good\":%" PRIu64 ",\"failed\":%" PRIu64 "}",
                   index ? "," : "", up_to_us, counts[0], counts[1]);
}

static void add_unchecked(struct br_buf *out, const struct br_summary *summary) {
    for (size_t i = 0; i < BR_SHOWN_EXTENSIONS && summary->unchecked_extensions[i].count; i++) {
        const struct br_extension_count *kind = &summary->unchecked_extensions[i];
        br__buf_printf(out, "%s{\"count\":%" PRIu64 ",\"extension\":", i ? "," : "", kind->count);
        br__text_add_json(out, kind->extension, strlen(kind->extension));
        br__buf_add_char(out, '}');
    }
}

static void add_listing(struct br_buf *out, const char *name, const struct listing *listing) {
    br__buf_printf(out, ",\n\"%s\":{\"count\":%" PRIu64 ",\"items\":[", name, listing->count);
    br__buf_add_buf(out, &listing->json);
    br__buf_add_text(out, "]}");
}

static void make_json(struct br_buf *out, struct digest *digest) {
    const struct br_timeline *timeline = &digest->run->timeline;
    br__buf_add_text(out, "{\"summary\":");
    br__summary_add_json(out, &digest->run->summary);
    add_listing(out, "only_read", &digest->only_read);
    add_listing(out, "tables", &digest->tables);
    br__buf_printf(out, ",\n\"retries\":%" PRIu64 ",\n\"timeline\":[", digest->totals.retries);
    for (size_t i = 0; i < BR_TIMELINE_SPANS; i++)
        add_bar(out, i, (uint64_t)(i + 1) << timeline->width_bits, timeline->ended[i]);
    br__buf_add_text(out, "],\n\"durations\":[");
    for (size_t i = 0; i < BR_DURATION_BUCKETS; i++)
        add_bar(out, i, br__duration_bound(i), digest->totals.durations[i]);
    br__buf_add_text(out, "],\n\"unchecked\":[");
    add_unchecked(out, &digest->run->summary);
    br__buf_add_text(out, "],\n\"slowest\":[");
    add_slowest(out, digest);
    br__buf_add_text(out, "],\n\"causes\":[");
    add_causes(out, digest);
    br__buf_add_text(out, "]}");
    out->failed |= digest->text.failed || digest->causes.message.failed;
}

/* Without a "<", no text can end the script element that holds it. */
static void add_inert(struct br_buf *out, const struct br_buf *json) {
    for (size_t i = 0; i < json->length; i++) {
        if (json->data[i] == '<')
            br__buf_add_text(out, "\\u003c");
        else
            br__buf_add_char(out, json->data[i]);
    }
}

static void add_counts(struct br_buf *out, const struct br_summary *summary) {
    br__buf_printf(out, "%" PRIu64 " good, ", summary->good - summary->unchecked);
    if (summary->unchecked)
        br__buf_printf(out, "%" PRIu64 " only read, ", summary->unchecked);
    br__buf_printf(out, "%" PRIu64 " failed%s", summary->failed,
                   summary->complete ? "" : ", incomplete");
}

static void fill_page(struct br_buf *out, const struct digest *digest) {
    const char *rest = br__html_page;
    for (const char *mark; (mark = strstr(rest, "{{")); rest = strstr(mark, "}}") + 2) {
        br__buf_add(out, rest, (size_t)(mark - rest));
        if (strncmp(mark, "{{digest}}", strlen("{{digest}}")) == 0)
            add_inert(out, &digest->json);
        else
            add_counts(out, &digest->run->summary);
    }
    br__buf_add_text(out, rest);
}

static void free_digest(struct digest *digest) {
    br__causes_release(&digest->causes);
    for (size_t i = 0; i < SLOWEST; i++)
        br__buf_release(&digest->slowest[i].json);
    br__buf_release(&digest->only_read.json);
    br__buf_release(&digest->tables.json);
    br__buf_release(&digest->text);
    br__buf_release(&digest->json);
    free(digest);
}

struct br_error *br__html_report(struct br_draft *draft, struct br_run_record *run) {
    struct digest *digest = calloc(1, sizeof *digest);
    if (!digest)
        return br_error_no_memory();
    digest->run = run;
    digest->quickest = digest->slowest;
    struct br_error *err = br__rows_each(draft, run, gather, digest);
    if (!err) {
        make_json(&digest->json, digest);
        err = br__buf_error(&digest->json);
    }
    if (!err)
        fill_page(&draft->pending, digest);
    free_digest(digest);
    return err;
}
