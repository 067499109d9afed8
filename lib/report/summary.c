#include "report/summary.h"

#include <inttypes.h>

static const char *const stop_names[] = {
    [BR_STOPPED_BY_FAILURES] = "max-failures", [BR_STOPPED_BY_WINNER] = "decided",
    [BR_STOPPED_BY_SOURCE] = "source",         [BR_STOPPED_BY_DEADLINE] = "deadline",
    [BR_STOPPED_BY_SIGNAL] = "signal",         [BR_STOPPED_BY_ERROR] = "error",
};

const char *br__stop_name(enum br_stop stop) {
    return (size_t)stop < BR_COUNT(stop_names) ? stop_names[stop] : NULL;
}

void br__summary_add_start(struct br_buf *out, const struct br_summary *summary) {
    char started[32];
    strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%S",
             gmtime_r(&summary->started, &(struct tm){0}));
    br__buf_add_text(out, started);
}

static void add_codes(struct br_buf *out, const struct br_summary *summary) {
    const char *separator = "";
    for (enum br_code code = 0; code < BR_CODE_COUNT; code++) {
        if (!summary->codes[code])
            continue;
        br__buf_printf(out, "%s\"%s\": %" PRIu64, separator, br_code_name(code),
                       summary->codes[code]);
        separator = ", ";
    }
}

void br__summary_add_json(struct br_buf *out, const struct br_summary *summary) {
    br__buf_printf(out,
                   "{\"total\": %" PRIu64 ", \"good\": %" PRIu64 ", \"failed\": %" PRIu64
                   ", \"unchecked\": %" PRIu64 ", \"skipped\": %" PRIu64 ", \"resumed\": %" PRIu64
                   ", \"complete\": %s, \"stopped\": ",
                   summary->good + summary->failed, summary->good, summary->failed,
                   summary->unchecked, summary->skipped, summary->resumed,
                   summary->complete ? "true" : "false");
    if (summary->stopped)
        br__buf_printf(out, "\"%s\"", stop_names[summary->stopped]);
    else
        br__buf_add_text(out, "null");
    br__buf_add_text(out, ",\n  \"codes\": {");
    add_codes(out, summary);
    br__buf_printf(out, "}, \"limit\": %u, \"peak\": %u, \"started\": \"", summary->limit,
                   summary->peak);
    br__summary_add_start(out, summary);
    br__buf_add_text(out, "Z\", \"seconds\": ");
    br__buf_add_thousandths(out, summary->elapsed_ns / BR_NS_PER_MS);
    br__buf_printf(out, ",\n  \"job\": \"%s\", \"shard\": ", summary->job);
    if (summary->shard.count)
        br__buf_printf(out, "\"%u/%u\"", summary->shard.number, summary->shard.count);
    else
        br__buf_add_text(out, "null");
    if (summary->moves_sources)
        br__buf_printf(out, ", \"moved_files\": %" PRIu64, summary->moved_files);
    br__buf_printf(out, ", \"trace_id\": \"%s\"}", summary->trace_id);
}
