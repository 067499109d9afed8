/* JUnit XML: a test case for each outcome, in the part of the format that CI servers agree on. */
#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/utf8.h"
#include "report/rows.h"
#include "report/summary.h"

#define CASE_START "  <testcase classname=\"batchrun\" name=\""

enum { FILTER_WORDS = 1 << 19, FILTER_PROBES = 6 };

struct suite {
    uint64_t *names; /* a Bloom filter, so that memory does not grow with the run */
    struct br_buf problems;
};

static const char *const references[256] = {
    ['&'] = "&amp;", ['<'] = "&lt;",   ['>'] = "&gt;",   ['"'] = "&quot;",
    ['\t'] = "&#9;", ['\n'] = "&#10;", ['\r'] = "&#13;",
};

/* XML has no way to hold the other control characters, nor U+FFFE and U+FFFF. */
static void add_escaped(struct br_buf *out, const char *text, size_t length) {
    size_t copied = 0;
    for (size_t at = 0; at < length; at++) {
        unsigned char byte = (unsigned char)text[at];
        bool is_nonchar =
            byte == 0xef && length - at >= 3 && br__utf8_decode(text + at, 3) >= 0xfffe;
        if (byte >= ' ' && !references[byte] && !is_nonchar)
            continue;
        br__buf_add(out, text + copied, at - copied);
        if (references[byte])
            br__buf_add_text(out, references[byte]);
        else if (is_nonchar)
            br__buf_add_text(out, BR_UTF8_REPLACEMENT);
        else
            br__buf_printf(out, "\\u%04x", byte);
        at += is_nonchar ? 2 : 0;
        copied = at + 1;
    }
    if (copied < length)
        br__buf_add(out, text + copied, length - copied);
}

static void add_field(struct br_buf *out, const struct br_row *row, enum br_field field) {
    add_escaped(out, row->fields[field]->text, row->fields[field]->length);
}

/* True for every name that came before, and for very few others. */
static bool may_repeat(uint64_t *names, const struct br_value *name) {
    uint64_t hash = XXH3_64bits(name->text, name->length), bits = 0;
    for (int i = 0; i < FILTER_PROBES; i++, hash /= 64)
        bits |= UINT64_C(1) << hash % 64;
    uint64_t *word = &names[hash % FILTER_WORDS];
    bool seen = (*word & bits) == bits;
    *word |= bits;
    return seen;
}

static void add_place(struct br_buf *out, const struct br_row *row, const struct br_value *member,
                      uint64_t line, uint64_t column) {
    br__buf_add(out, row->fields[BR_FIELD_ITEM]->text, row->fields[BR_FIELD_ITEM]->length);
    if (member) {
        br__buf_add_char(out, '/');
        br__buf_add(out, member->text, member->length);
    }
    const uint64_t numbers[] = {line, column};
    for (size_t i = 0; i < BR_COUNT(numbers) && numbers[i]; i++) {
        br__buf_add_char(out, ':');
        br__buf_add_number(out, numbers[i]);
    }
    br__buf_add_text(out, ": ");
}

/* GitLab shows only the element's text, so that repeats the message. */
static void add_failure(struct br_buf *out, const struct br_row *row, struct br_buf *problems) {
    br__buf_add_text(out, "<failure type=\"");
    add_field(out, row, BR_FIELD_CODE);
    br__buf_add_text(out, "\" message=\"");
    add_field(out, row, BR_FIELD_MESSAGE);
    br__buf_add_text(out, "\">");
    problems->length = 0;
    br__row_add_problems(problems, row, add_place);
    add_escaped(out, problems->data, problems->length);
    br__buf_add_text(out, "</failure>");
}

static void add_case(struct br_buf *out, const struct br_row *row, void *user) {
    struct suite *suite = user;
    br__buf_add_text(out, CASE_START);
    add_field(out, row, BR_FIELD_ITEM);
    /* GitLab drops a case whose name it has seen. */
    if (may_repeat(suite->names, row->fields[BR_FIELD_ITEM]))
        br__buf_printf(out, " (index %" PRIu64 ")", br__row_number(row, BR_FIELD_INDEX));
    br__buf_add_text(out, "\" time=\"");
    br__buf_add_thousandths(out, (br__row_microseconds(row) + 500) / 1000);
    if (!row->failed && !row->fields[BR_FIELD_CHECKED]) {
        br__buf_add_text(out, "\"/>\n");
        return;
    }
    br__buf_add_text(out, "\">");
    if (row->failed)
        add_failure(out, row, &suite->problems);
    else
        br__buf_add_text(out, "<skipped message=\"only read, since no reader knows its format\"/>");
    br__buf_add_text(out, "</testcase>\n");
}

/* An unfinished run must not look green, and Jenkins fails a suite that has no case at all. */
static void add_start(struct br_buf *out, const struct br_summary *summary) {
    uint64_t total = summary->good + summary->failed;
    bool unfinished = summary->stopped > BR_STOPPED_BY_WINNER, own_case = unfinished || !total;
    br__buf_add_text(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
                          " <testsuite name=\"batchrun");
    if (summary->shard.count)
        br__buf_printf(out, " shard %u/%u", summary->shard.number, summary->shard.count);
    br__buf_printf(out,
                   "\" tests=\"%" PRIu64 "\" failures=\"%" PRIu64
                   "\" errors=\"%d\" skipped=\"%" PRIu64 "\" time=\"",
                   total + own_case, summary->failed, unfinished, summary->unchecked);
    br__buf_add_thousandths(out, summary->elapsed_ns / BR_NS_PER_MS);
    br__buf_add_text(out, "\" timestamp=\"");
    br__summary_add_start(out, summary);
    br__buf_add_text(out, "\">\n");
    if (unfinished)
        br__buf_printf(out,
                       CASE_START
                       "(the run)\" time=\"0\"><error type=\"stopped\" message=\"the run "
                       "did not finish\">the run did not finish; stopped: %s</error>"
                       "</testcase>\n",
                       br__stop_name(summary->stopped));
    else if (own_case)
        br__buf_add_text(out, CASE_START "(the run)\" time=\"0\"/>\n");
}

struct br_error *br__junit_report(struct br_draft *draft, struct br_run_record *run) {
    struct suite suite = {.names = calloc(FILTER_WORDS, sizeof *suite.names)};
    if (!suite.names)
        return br_error_no_memory();
    add_start(&draft->pending, &run->summary);
    struct br_error *err = br__rows_each(draft, run, add_case, &suite);
    br__buf_add_text(&draft->pending, " </testsuite>\n</testsuites>\n");
    if (!err)
        err = br__buf_error(&suite.problems);
    br__buf_release(&suite.problems);
    free(suite.names);
    return err;
}
