/* One pass over a JSON report, to one of its members. */
#ifndef BR_SOURCE_MERGE_REPORT_PASS_H
#define BR_SOURCE_MERGE_REPORT_PASS_H

#include "format/json/json_stream.h"

/** Zero it to start. */
struct br_report_pass {
    struct br_file file;
    struct br_scratch scratch;
    struct br_reading reading;
    struct br_json_stream stream;
};

/** Ends the last pass, and leaves `stream` before the value at `pointer`. Close it even on error.
 */
struct br_error *br__report_pass_open(struct br_report_pass *pass, const char *path,
                                      const char *pointer);

/** Why the stream did not give what was asked for. */
struct br_error *br__report_pass_error(const struct br_report_pass *pass);

void br__report_pass_close(struct br_report_pass *pass);

#endif
