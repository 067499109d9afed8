#include "source/choice.h"

#include <errno.h>
#include <unistd.h>

#include "base/error.h"
#include "http/url.h"

void br__choice_add(struct br_choice *choice, br_source_fn *read, const char *name) {
    br__buf_add(&choice->sources, &(struct br_chosen_source){read, name},
                sizeof(struct br_chosen_source));
}

static struct br_error *take_standard_input(struct br_choice *choice) {
    if (choice->takes_standard_input)
        return br_error_new(BR_USAGE, "standard input is named twice, but can be read only once");
    choice->takes_standard_input = choice->is_unrepeatable = true;
    return NULL;
}

static struct br_error *refuse_output(const char *path) {
    return br_error_new(BR_USAGE, "'%s' is both an input and an output", path);
}

/* Fills in *status, or says why `path` cannot be a source. */
static struct br_error *inspect(struct br_choice *choice, const struct br_plan *plan,
                                const char *path, struct stat *status) {
    *status = (struct stat){0};
    if (strcmp(path, "-") == 0)
        return br__plan_role_of(plan, "/dev/stdin", true) == BR_OWN_OUTPUT
                   ? br_error_new(BR_USAGE,
                                  "the file on standard input is both an input and an output")
                   : take_standard_input(choice);
    bool is_link = lstat(path, status) == 0 && S_ISLNK(status->st_mode);
    if ((!status->st_mode || is_link) && stat(path, status) < 0)
        /* A shell glob catches dangling links, and one of those must not stop the rest. */
        return is_link ? NULL : br_error_wrap(br__error_reading(-errno), "cannot read '%s'", path);
    enum br_own_role role = br__plan_role_of(plan, path, is_link || S_ISDIR(status->st_mode));
    return role == BR_OWN_OUTPUT ? refuse_output(path) : NULL;
}

static struct br_error *refuse_content(const struct br_plan *plan) {
    const char *why = (br__plan_has_command(plan) || plan->options.post) && !plan->options.records
                          ? "can go to a command or to --post only as --records"
                      : !plan->format ? "needs --format"
                                      : NULL;
    return why ? br_error_new(
                     BR_USAGE,
                     "content on standard input %s; for a list of items there, use --from -", why)
               : NULL;
}

static struct br_error *add_named(struct br_choice *choice, const struct br_plan *plan,
                                  const char *name) {

    struct stat status = {0};
    struct br_error *err = strcmp(name, "-") == 0 ? refuse_content(plan) : NULL;
    if (br__url_has_scheme(name))
        choice->is_unrepeatable = choice->is_unrepeatable || plan->options.records;
    else if (!err)
        err = inspect(choice, plan, name, &status);
    br__choice_add(choice, S_ISDIR(status.st_mode) ? br__folder_source : br__named_source, name);
    return err;
}

static struct br_error *add_reports(struct br_choice *choice, const struct br_plan *plan) {
    const struct br_strings *paths = &plan->options.sources;
    for (size_t i = 0; i < paths->count; i++) {
        if (strcmp(paths->items[i], "-") == 0)
            return br_error_new(BR_USAGE, "--merge reads files, not standard input");
        if (br__plan_role_of(plan, paths->items[i], true))
            return refuse_output(paths->items[i]);
    }
    choice->is_unrepeatable = true;
    br__choice_add(choice, br__reports_source, "--merge");
    return NULL;
}

static struct br_error *add_list(struct br_choice *choice, const struct br_plan *plan,
                                 const char *path) {
    struct stat status;
    struct br_error *err = inspect(choice, plan, path, &status);
    if (!err && strcmp(path, "-") != 0 && (S_ISDIR(status.st_mode) || access(path, R_OK) < 0))
        err = br_error_wrap(br__error_reading(S_ISDIR(status.st_mode) ? -EISDIR : -errno),
                            "cannot read the list '%s'", path);
    choice->is_unrepeatable =
        choice->is_unrepeatable || !S_ISREG(status.st_mode) || plan->options.records;
    br__choice_add(choice, br__list_source, path);
    return err;
}

struct br_error *br__choice_make(struct br_choice *choice, const struct br_plan *plan) {
    const struct br_job_options *options = &plan->options;
    struct br_error *err = NULL;
    if (options->merge)
        return add_reports(choice, plan);
    choice->takes_standard_input = options->checksums && strcmp(options->checksums, "-") == 0;
    for (size_t i = 0; !err && i < options->sources.count; i++)
        err = add_named(choice, plan, options->sources.items[i]);
    for (size_t i = 0; !err && i < options->lists.count; i++)
        err = add_list(choice, plan, options->lists.items[i]);
    if (options->sources.count || options->lists.count)
        return err;
    br__choice_add(choice, br__manifest_source, options->checksums);
    return options->checksums
               ? NULL
               : br_error_new(BR_USAGE, "name a folder, a file, a URL or a list to work on");
}
