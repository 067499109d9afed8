/* JSON Lines: each entry as it is, with "ok" added as its last member. */
#include "report/report.h"

struct br_error *br__jsonl_report(struct br_draft *draft, struct br_run_record *run) {
    struct br_buf *out = &draft->pending;
    struct br_error *err = NULL;
    bool failed;
    for (uint64_t index = 0; br__draft_spill(draft) &&
                             br__spool_copy_any(&run->outcomes, &index, &failed, out, &err);) {
        out->length -= !out->failed; /* the closing brace */
        br__buf_add_text(out, failed ? ", \"ok\": false}\n" : ", \"ok\": true}\n");
    }
    return err;
}
