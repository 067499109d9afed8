/*
 * A textfile for Prometheus's node exporter. Every series is there on every run, at 0 if need be,
 * so that an alert never meets a gap. No item's name becomes a label.
 */
#include <batchrun/text.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/path.h"
#include "report/summary.h"
#include "report/totals.h"

struct textfile {
    struct br_buf *out;
    const char *labels; /* those of every sample */
    const char *metric;
};

static void add_label_value(struct br_buf *out, const char *text) {
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            br__buf_add_char(out, '\\');
        br__buf_add_char(out, *text);
    }
}

/* The exporter joins all the files of a folder, so each one's name keeps its series apart. */
static char *make_labels(const char *path, const struct br_shard *shard) {
    char *name = br_text_printable(path ? br__path_base(path) : "");
    if (!name)
        return NULL;
    name[br__path_extension(name) - name] = '\0';
    if (shard->count)
        name[br__path_extension(name) - name] = '\0';
    struct br_buf labels = {0};
    br__buf_add_text(&labels, "report=\"");
    add_label_value(&labels, name);
    br__buf_add_char(&labels, '"');
    if (shard->count)
        br__buf_printf(&labels, ",shard=\"%u/%u\"", shard->number, shard->count);
    free(name);
    return br__buf_take(&labels);
}

static void begin(struct textfile *file, const char *metric, const char *type, const char *help) {
    br__buf_printf(file->out, "# HELP batchrun_%s %s\n# TYPE batchrun_%s %s\n", metric, help,
                   metric, type);
    file->metric = metric;
}

/* `label` may be NULL. */
static void add_sample(struct textfile *file, const char *suffix, const char *label,
                       const char *label_value, const char *value) {
    br__buf_printf(file->out, "batchrun_%s%s{%s", file->metric, suffix, file->labels);
    if (label)
        br__buf_printf(file->out, ",%s=\"%s\"", label, label_value);
    br__buf_printf(file->out, "} %s\n", value);
}

struct number {
    char text[32];
};

static struct number whole(uint64_t value) {
    struct number number;
    snprintf(number.text, sizeof number.text, "%" PRIu64, value);
    return number;
}

/* Not through "%f", whose decimal mark follows the locale of a program that uses the library. */
static struct number seconds(uint64_t microseconds) {
    struct number number;
    int length = snprintf(number.text, sizeof number.text, "%" PRIu64 ".%06" PRIu64,
                          microseconds / 1000000, microseconds % 1000000);
    while (number.text[length - 1] == '0')
        length--;
    number.text[length - (number.text[length - 1] == '.')] = '\0';
    return number;
}

static void add_gauges(struct textfile *file, const struct br_summary *summary,
                       const struct br_totals *totals) {
    const struct {
        const char *name, *help;
        struct number value;
    } gauges[] = {
        {"unchecked_items", "Good items that were only read, since no reader knows their format.",
         whole(summary->unchecked)},
        {"skipped_items", "Files that were passed over.", whole(summary->skipped)},
        {"resumed_items", "Outcomes carried over from an earlier run.", whole(summary->resumed)},
        {"complete", "1 if every item ran to its end.", whole(summary->complete)},
        {"start_time_seconds", "When the run began, in Unix time.",
         whole((uint64_t)summary->started)},
        {"duration_seconds", "How long the run took.", seconds(summary->elapsed_ns / 1000)},
        {"concurrency_limit", "How many items could run at once.", whole(summary->limit)},
        {"concurrency_peak", "The most items that ran at once.", whole(summary->peak)},
        {"retries", "Attempts after each item's first.", whole(totals->retries)},
        {"processed_bytes", "The sizes of the items, added up.", whole(totals->bytes)},
    };
    for (size_t i = 0; i < BR_COUNT(gauges); i++) {
        begin(file, gauges[i].name, "gauge", gauges[i].help);
        add_sample(file, "", NULL, NULL, gauges[i].value.text);
    }
}

static void add_outcomes(struct textfile *file, const struct br_summary *summary) {
    begin(file, "items", "gauge", "Items by outcome.");
    add_sample(file, "", "outcome", "good", whole(summary->good).text);
    add_sample(file, "", "outcome", "failed", whole(summary->failed).text);
    begin(file, "failures", "gauge", "Failed items by error code.");
    for (enum br_code code = 0; code < BR_USAGE; code++)
        add_sample(file, "", "code", br_code_name(code), whole(summary->codes[code]).text);
    begin(file, "stopped", "gauge", "1 for the reason why the run did not reach its end.");
    for (enum br_stop stop = BR_NOT_STOPPED + 1; br__stop_name(stop); stop++)
        add_sample(file, "", "reason", br__stop_name(stop), whole(summary->stopped == stop).text);
}

static void add_histogram(struct textfile *file, const struct br_totals *totals) {
    begin(file, "item_duration_seconds", "histogram", "How long the items took.");
    uint64_t count = 0;
    for (size_t i = 0; i < BR_DURATION_BUCKETS; i++) {
        count += totals->durations[i][0] + totals->durations[i][1];
        add_sample(file, "_bucket", "le",
                   i + 1 < BR_DURATION_BUCKETS ? seconds(br__duration_bound(i)).text : "+Inf",
                   whole(count).text);
    }
    add_sample(file, "_sum", NULL, NULL, seconds(totals->microseconds).text);
    add_sample(file, "_count", NULL, NULL, whole(count).text);
}

static void gather(struct br_buf *out, const struct br_row *row, void *totals) {
    (void)out;
    br__totals_add(totals, row);
}

struct br_error *br__prometheus_report(struct br_draft *draft, struct br_run_record *run) {
    struct br_totals totals = {0};
    struct br_error *err = br__rows_each(draft, run, gather, &totals);
    if (err)
        return err;
    char *labels = make_labels(draft->target, &run->summary.shard);
    if (!labels)
        return br_error_no_memory();
    struct textfile file = {.out = &draft->pending, .labels = labels};
    add_outcomes(&file, &run->summary);
    add_gauges(&file, &run->summary, &totals);
    add_histogram(&file, &totals);
    free(labels);
    return NULL;
}
