/* The JSON report: the summary, then the spool's entries as they are, one on each line. */
#include "report/report.h"
#include "report/summary.h"

static struct br_error *add_list(struct br_draft *draft, struct br_spool *outcomes, bool failed) {
    struct br_error *err = NULL;
    br__buf_printf(&draft->pending, ",\n \"%s\": [", failed ? "failed" : "good");
    const char *gap = "\n  ";
    for (struct br_spool_cursor cursor = {0};
         !err && br__draft_spill(draft) && br__spool_next(outcomes, &cursor);) {
        if (cursor.failed != failed)
            continue;
        br__buf_add_text(&draft->pending, gap);
        err = br__spool_copy(outcomes, &cursor, &draft->pending);
        gap = ",\n  ";
    }
    br__buf_add_char(&draft->pending, ']');
    return err;
}

struct br_error *br__json_report(struct br_draft *draft, struct br_run_record *run) {
    br__buf_printf(&draft->pending, "{\"version\": %d,\n \"summary\": ", BR_REPORT_VERSION);
    br__summary_add_json(&draft->pending, &run->summary);
    struct br_error *err = add_list(draft, &run->outcomes, false);
    if (!err)
        err = add_list(draft, &run->outcomes, true);
    br__buf_add_text(&draft->pending, "}\n");
    return err;
}
