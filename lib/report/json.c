/* The JSON report: the summary, then the spool's entries as they are, one on each line. */
#include <inttypes.h>

#include "report/report.h"

static const char *const stop_names[] = {
    [BR_NOT_STOPPED] = "null",
    [BR_STOPPED_BY_FAILURES] = "\"max-failures\"",
    [BR_STOPPED_BY_WINNER] = "\"decided\"",
    [BR_STOPPED_BY_SOURCE] = "\"source\"",
    [BR_STOPPED_BY_DEADLINE] = "\"deadline\"",
    [BR_STOPPED_BY_SIGNAL] = "\"signal\"",
    [BR_STOPPED_BY_ERROR] = "\"error\"",
};

static void add_summary(struct br_buf *out, const struct br_summary *summary) {
    br__buf_printf(
        out,
        "{\"total\": %" PRIu64 ", \"good\": %" PRIu64 ", \"failed\": %" PRIu64
        ", \"skipped\": %" PRIu64 ", \"resumed\": %" PRIu64 ", \"complete\": %s, \"stopped\": %s,\n"
        "  \"codes\": {",
        summary->good + summary->failed, summary->good, summary->failed, summary->skipped,
        summary->resumed, summary->complete ? "true" : "false", stop_names[summary->stopped]);
    const char *separator = "";
    for (enum br_code code = 0; code < BR_CODE_COUNT; code++) {
        if (!summary->codes[code])
            continue;
        br__buf_printf(out, "%s\"%s\": %" PRIu64, separator, br_code_name(code),
                       summary->codes[code]);
        separator = ", ";
    }
    char started[32];
    strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ",
             gmtime_r(&summary->started, &(struct tm){0}));
    br__buf_printf(out, "}, \"limit\": %u, \"peak\": %u, \"started\": \"%s\", \"seconds\": ",
                   summary->limit, summary->peak, started);
    br__buf_add_thousandths(out, summary->elapsed_ns / BR_NS_PER_MS);
    br__buf_printf(out, ",\n  \"job\": \"%s\", \"shard\": ", summary->job);
    if (summary->shard.count)
        br__buf_printf(out, "\"%u/%u\"", summary->shard.number, summary->shard.count);
    else
        br__buf_add_text(out, "null");
    br__buf_printf(out, ", \"trace_id\": \"%s\"}", summary->trace_id);
}

static struct br_error *add_list(struct br_draft *draft, struct br_spool *outcomes, bool failed) {
    struct br_error *err = NULL;
    br__buf_printf(&draft->pending, ",\n \"%s\": [", failed ? "failed" : "good");
    uint64_t index = 0;
    for (const char *prefix = "\n  ";
         br__spool_copy_next(outcomes, &index, failed, prefix, &draft->pending, &err) &&
         br__draft_spill(draft);)
        prefix = ",\n  ";
    br__buf_add_char(&draft->pending, ']');
    return err;
}

struct br_error *br__json_report(struct br_draft *draft, struct br_run_record *run) {
    br__buf_printf(&draft->pending, "{\"version\": %d,\n \"summary\": ", BR_REPORT_VERSION);
    add_summary(&draft->pending, &run->summary);
    struct br_error *err = add_list(draft, &run->outcomes, false);
    if (!err)
        err = add_list(draft, &run->outcomes, true);
    br__buf_add_text(&draft->pending, "}\n");
    return err;
}
