/* JSON Lines: each entry as it is, with "ok" added as its last member. */
#include "report/report.h"

struct br_error *br__jsonl_report(struct br_draft *draft, struct br_run_record *run) {
    struct br_buf *out = &draft->pending;
    for (struct br_spool_cursor cursor = {0};
         br__draft_spill(draft) && br__spool_next(&run->outcomes, &cursor);) {
        struct br_error *err = br__spool_copy(&run->outcomes, &cursor, out);
        if (err)
            return err;
        out->length--; /* the closing brace */
        br__buf_add_text(out, cursor.failed ? ", \"ok\": false}\n" : ", \"ok\": true}\n");
    }
    return NULL;
}
