#include "source/merge/report_pass.h"

#include "format/format.h"

void br__report_pass_close(struct br_report_pass *pass) {
    br__findings_release(&pass->reading.findings);
    br__file_close(&pass->file);
    br__scratch_release(&pass->scratch);
    *pass = (struct br_report_pass){0};
}

struct br_error *br__report_pass_error(const struct br_report_pass *pass) {
    const struct br_findings *findings = &pass->reading.findings;
    return findings->problem_count ? br_error_ref(findings->problems[0])
                                   : br_error_new(BR_SYNTAX, "it is not a JSON report of batchrun");
}

struct br_error *br__report_pass_open(struct br_report_pass *pass, const char *path,
                                      const char *pointer) {
    static const struct br_read_options options = {0};
    br__report_pass_close(pass);
    struct br_error *err = br__file_open(&pass->file, path, NULL);
    pass->reading =
        (struct br_reading){.options = &options,
                            .scratch = &pass->scratch,
                            .window = br__window_over(&pass->file.stream, &pass->scratch.window)};
    pass->stream.reading = &pass->reading;
    if (!err)
        err = br__format_begin(br__format_named("json"), &pass->reading);
    return err || br__json_stream_seek(&pass->stream, pointer) ? err : br__report_pass_error(pass);
}
