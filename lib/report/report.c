#include "report/report.h"

#include <errno.h>
#include <strings.h>
#include <unistd.h>

#include "base/error.h"
#include "config/own_paths.h"

#define FORM(extension, write) {extension, write},

static const struct {
    const char *extension;
    br_report_fn *write;
} forms[] = {BR_REPORT_FORMS(FORM)};

static br_report_fn *form_of(const char *path) {
    const char *extension = br__output_extension(path);
    for (size_t i = 0; i < BR_COUNT(forms); i++)
        if (strcasecmp(extension, forms[i].extension) == 0)
            return forms[i].write;
    return !*extension || br__draft_is_stream(path) ? br__json_report : NULL;
}

static struct br_error *refuse_form(void) {
    struct br_buf known = {0};
    for (size_t i = 0; i < BR_COUNT(forms); i++)
        br__buf_printf(&known, "%s%s", i ? ", " : "", forms[i].extension);
    struct br_error *err =
        br_error_new(BR_USAGE, "its extension must name a form: %s", br__buf_text(&known));
    br__buf_release(&known);
    return err;
}

struct br_error *br__report_probe(const char *path) {
    return br_error_wrap(form_of(path) ? br__draft_probe(path) : refuse_form(),
                         "cannot write the report '%s'", path);
}

struct br_error *br__report_remove(const char *path) {
    if (br__draft_is_stream(path) || unlink(path) == 0 || errno == ENOENT)
        return NULL;
    return br_error_wrap(br__error_system(BR_WRITE, -errno), "cannot remove the old report '%s'",
                         path);
}

struct br_error *br__report_save(const char *path, struct br_run_record *run) {
    struct br_draft draft = {0};
    br_report_fn *write = form_of(path);
    struct br_error *err = write ? br__draft_open(&draft, path) : refuse_form();
    if (write && !err)
        err = write(&draft, run);
    if (!err)
        err = br__draft_publish(&draft);
    br__draft_release(&draft);
    return br_error_wrap(err, "cannot write the report '%s'", path);
}
