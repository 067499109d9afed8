#include "source/choice.h"

#include <errno.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/error.h"
#include "http/url.h"
#include "source/found.h"

void br__choice_add(struct br_choice *choice, br_source_fn *read, const char *name) {
    br__buf_add(&choice->sources, &(struct br_chosen_source){read, name},
                sizeof(struct br_chosen_source));
}

static bool is_dash(const struct br_named *named) {
    return strcmp(named->name, "-") == 0;
}

static bool is_url(const struct br_named *named) {
    return br__url_has_scheme(named->name);
}

/* Such as the shell's <(...). Any other pipe may come from a glob, and is not waited on. */
static bool is_inherited_pipe(const struct br_named *named) {
    static const char *const names[] = {"/dev/stdin", "/dev/fd/*", "/proc/self/fd/*"};
    for (size_t i = 0; S_ISFIFO(named->mode) && i < BR_COUNT(names); i++)
        if (fnmatch(names[i], named->name, 0) == 0)
            return true;
    return is_dash(named);
}

static bool is_folder(const struct br_named *named) {
    return S_ISDIR(named->mode);
}

static bool is_link(const struct br_named *named) {
    return named->is_link;
}

static struct br_error *take_standard_input(struct br_choice *choice) {
    if (br__plan_role_of(choice->plan, "/dev/stdin", true) == BR_OWN_OUTPUT)
        return br_error_new(BR_USAGE, "the file on standard input is both an input and an output");
    if (choice->takes_standard_input)
        return br_error_new(BR_USAGE, "standard input is named twice, but can be read only once");
    choice->takes_standard_input = true;
    return NULL;
}

static struct br_error *refuse_output(const char *path) {
    return br_error_new(BR_USAGE, "'%s' is both an input and an output", path);
}

static struct br_error *admit_url(struct br_choice *choice, const struct br_named *named) {
    (void)named;
    choice->is_unrepeatable |= choice->plan->options.records;
    return NULL;
}

static struct br_error *admit_pipe(struct br_choice *choice, const struct br_named *named) {
    const struct br_plan *plan = choice->plan;
    choice->is_unrepeatable = true;
    const char *why = br__plan_delivers(plan) && !plan->options.records
                          ? "can go to a command or to --post only as --records"
                      : !plan->format ? "needs --format"
                                      : NULL;
    if (why)
        return br_error_new(BR_USAGE, "content %s %s; for a list of items there, use --from %s",
                            is_dash(named) ? "on standard input" : "in a pipe", why, named->name);
    return is_dash(named) ? take_standard_input(choice) : NULL;
}

static struct br_error *admit_path(struct br_choice *choice, const struct br_named *named) {
    /* A shell glob catches dangling links, and one of those must not stop the rest. */
    if (named->fault && !named->is_link)
        return br_error_wrap(br__error_reading(named->fault), "cannot read '%s'", named->name);
    enum br_own_role role =
        br__plan_role_of(choice->plan, named->name, is_link(named) || is_folder(named));
    return role == BR_OWN_OUTPUT && !named->fault ? refuse_output(named->name) : NULL;
}

/* The first row that fits counts. */
static const struct kind {
    bool (*fits)(const struct br_named *named); /* NULL: anything */
    struct br_error *(*admit)(struct br_choice *choice, const struct br_named *named);
    br_source_fn *read;
} kinds[] = {
    {is_url, admit_url, br__found_url},         {is_inherited_pipe, admit_pipe, br__pipe_source},
    {is_folder, admit_path, br__folder_source}, {is_link, admit_path, br__link_source},
    {NULL, admit_path, br__file_source},
};

static struct br_error *add_named(struct br_choice *choice, const struct br_named *named) {
    const struct kind *kind = kinds;
    while (kind->fits && !kind->fits(named))
        kind++;
    br__choice_add(choice, kind->read, named->name);
    return kind->admit(choice, named);
}

static struct br_error *add_list(struct br_choice *choice, const char *path) {
    const struct br_named list = br__named_look(path);
    choice->is_unrepeatable |= !S_ISREG(list.mode) || choice->plan->options.records;
    br__choice_add(choice, br__list_source, path);
    if (is_dash(&list))
        return take_standard_input(choice);
    if (is_url(&list))
        return br_error_new(BR_USAGE, "--from reads a file, not a URL; download the list first");
    struct br_error *err = admit_path(choice, &list);
    if (!err && (is_folder(&list) || access(path, R_OK) < 0))
        err = br_error_wrap(br__error_reading(is_folder(&list) ? -EISDIR : -errno),
                            "cannot read the list '%s'", path);
    return err;
}

static struct br_error *add_reports(struct br_choice *choice) {
    const struct br_strings *paths = &choice->plan->options.sources;
    for (size_t i = 0; i < paths->count; i++) {
        if (is_dash(&choice->plan->sources[i]))
            return br_error_new(BR_USAGE, "--merge reads files, not standard input");
        if (br__plan_role_of(choice->plan, paths->items[i], true))
            return refuse_output(paths->items[i]);
    }
    choice->is_unrepeatable = true;
    br__choice_add(choice, br__reports_source, "--merge");
    return NULL;
}

struct br_error *br__choice_make(struct br_choice *choice, const struct br_plan *plan) {
    const struct br_job_options *options = &plan->options;
    choice->plan = plan;
    if (options->merge)
        return add_reports(choice);
    struct br_error *err = NULL;
    choice->takes_standard_input = options->checksums && strcmp(options->checksums, "-") == 0;
    for (size_t i = 0; !err && i < options->sources.count; i++)
        err = add_named(choice, &plan->sources[i]);
    for (size_t i = 0; !err && i < options->lists.count; i++)
        err = add_list(choice, options->lists.items[i]);
    if (options->sources.count || options->lists.count)
        return err;
    br__choice_add(choice, br__manifest_source, options->checksums);
    return options->checksums
               ? NULL
               : br_error_new(BR_USAGE, "name a folder, a file, a URL or a list to work on");
}
