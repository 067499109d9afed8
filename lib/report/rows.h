/* Reads the spool's entries back in input order, taken apart into their fields. */
#ifndef BR_REPORT_ROWS_H
#define BR_REPORT_ROWS_H

#include "format/value.h"
#include "report/report.h"

enum br_field {
    BR_FIELD_INDEX,
    BR_FIELD_ITEM,
    BR_FIELD_OK,
    BR_FIELD_CODE,
    BR_FIELD_MESSAGE,
    BR_FIELD_LINE,
    BR_FIELD_COLUMN,
    BR_FIELD_POINTER,
    BR_FIELD_RETRYABLE,
    BR_FIELD_PROBLEM_COUNT,
    BR_FIELD_RESUMED,
    BR_FIELD_ATTEMPTS,
    BR_FIELD_MS,
    BR_FIELD_EXIT,
    BR_FIELD_SIGNAL,
    BR_FIELD_STATUS,
    BR_FIELD_FORMAT,
    BR_FIELD_BYTES,
    BR_FIELD_RECORDS,
    BR_FIELD_DIGEST,
    BR_FIELD_REPLY,
    BR_FIELD_SAVED,
    BR_FIELD_MOVED,
    BR_FIELD_ITEM_BASE64,
    BR_FIELD_CHECKED,
    BR_FIELD_MEMBER,
    BR_FLAT_FIELD_COUNT, /**< Those before it hold one plain value each. */
    BR_FIELD_ERROR = BR_FLAT_FIELD_COUNT,
    BR_FIELD_PROBLEMS,
    BR_FIELD_COUNT
};

/** Valid until the next one is read. */
struct br_row {
    bool failed;
    const struct br_value *entry; /**< The whole of it, for members that are no field. */
    /** NULL where absent. Those of the error are among them; its message includes the causes. */
    const struct br_value *fields[BR_FIELD_COUNT];
};

/** As the JSON report spells it. */
const char *br__field_name(enum br_field field);

/** Writes to the draft, or gathers in `user`. */
typedef void br_row_fn(struct br_buf *out, const struct br_row *row, void *user);

/** Blocks. Calls `visit` for each outcome, good or failed, unless the draft cannot be written. */
struct br_error *br__rows_each(struct br_draft *draft, struct br_run_record *run, br_row_fn *visit,
                               void *user);

/** 0 where the field is absent. */
uint64_t br__row_number(const struct br_row *row, enum br_field field);
uint64_t br__row_microseconds(const struct br_row *row);

/** Says where a problem is. A line or column that is unknown is 0. `member` may be NULL. */
typedef void br_place_fn(struct br_buf *out, const struct br_row *row,
                         const struct br_value *member, uint64_t line, uint64_t column);

/** A line for each problem that was kept, after its place, and one for how many were not. */
void br__row_add_problems(struct br_buf *out, const struct br_row *row, br_place_fn *place);

/** "pointer: message: cause", for an "error" or one of the "problems". */
void br__problem_describe(struct br_buf *out, const struct br_value *problem);

#endif
