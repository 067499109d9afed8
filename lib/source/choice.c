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

/* A name from the command line. */
struct named {
    struct br_choice *choice;
    const struct br_plan *plan;
    const char *name;
    struct stat status; /* of what it leads to; zero if that is nothing */
    int fault;          /* then a negative errno */
    bool is_link;
};

static bool is_dash(const struct named *named) {
    return strcmp(named->name, "-") == 0;
}

static bool is_url(const struct named *named) {
    return br__url_has_scheme(named->name);
}

static struct named look_at(struct br_choice *choice, const struct br_plan *plan,
                            const char *name) {
    struct named named = {.choice = choice, .plan = plan, .name = name};
    if (is_dash(&named))
        return named;
    named.is_link = lstat(name, &named.status) == 0 && S_ISLNK(named.status.st_mode);
    if ((!named.status.st_mode || named.is_link) && stat(name, &named.status) < 0) {
        named.fault = -errno;
        named.status = (struct stat){0};
    }
    return named;
}

static struct br_error *take_standard_input(const struct named *named) {
    struct br_choice *choice = named->choice;
    if (br__plan_role_of(named->plan, "/dev/stdin", true) == BR_OWN_OUTPUT)
        return br_error_new(BR_USAGE, "the file on standard input is both an input and an output");
    if (choice->takes_standard_input)
        return br_error_new(BR_USAGE, "standard input is named twice, but can be read only once");
    choice->takes_standard_input = true;
    return NULL;
}

static struct br_error *refuse_output(const char *path) {
    return br_error_new(BR_USAGE, "'%s' is both an input and an output", path);
}

static struct br_error *admit_path(const struct named *named) {
    /* A shell glob catches dangling links, and one of those must not stop the rest. */
    if (named->fault)
        return named->is_link ? NULL
                              : br_error_wrap(br__error_reading(named->fault), "cannot read '%s'",
                                              named->name);
    enum br_own_role role = br__plan_role_of(named->plan, named->name,
                                             named->is_link || S_ISDIR(named->status.st_mode));
    return role == BR_OWN_OUTPUT ? refuse_output(named->name) : NULL;
}

static struct br_error *admit_url(const struct named *named) {
    named->choice->is_unrepeatable |= named->plan->options.records;
    return NULL;
}

/* Such as the shell's <(...). Any other pipe may have been caught by a glob, and is not waited on.
 */
static bool is_inherited_pipe(const struct named *named) {
    return is_dash(named) ||
           (S_ISFIFO(named->status.st_mode) &&
            (strcmp(named->name, "/dev/stdin") == 0 || fnmatch("/dev/fd/*", named->name, 0) == 0 ||
             fnmatch("/proc/self/fd/*", named->name, 0) == 0));
}

static struct br_error *admit_pipe(const struct named *named) {
    const struct br_plan *plan = named->plan;
    named->choice->is_unrepeatable = true;
    const char *why = br__plan_delivers(plan) && !plan->options.records
                          ? "can go to a command or to --post only as --records"
                      : !plan->format ? "needs --format"
                                      : NULL;
    if (why)
        return br_error_new(BR_USAGE, "content %s %s; for a list of items there, use --from %s",
                            is_dash(named) ? "on standard input" : "in a pipe", why, named->name);
    return is_dash(named) ? take_standard_input(named) : NULL;
}

static bool is_folder(const struct named *named) {
    return S_ISDIR(named->status.st_mode);
}

/* The first row that fits counts. */
static const struct kind {
    bool (*fits)(const struct named *named); /* NULL: anything */
    struct br_error *(*admit)(const struct named *named);
    br_source_fn *read;
} kinds[] = {
    {is_url, admit_url, br__found_url},
    {is_inherited_pipe, admit_pipe, br__pipe_source},
    {is_folder, admit_path, br__folder_source},
    {NULL, admit_path, br__file_source},
};

static struct br_error *add_named(struct named named) {
    const struct kind *kind = kinds;
    while (kind->fits && !kind->fits(&named))
        kind++;
    br__choice_add(named.choice, kind->read, named.name);
    return kind->admit(&named);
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

static struct br_error *add_list(struct named list) {
    list.choice->is_unrepeatable |= !S_ISREG(list.status.st_mode) || list.plan->options.records;
    br__choice_add(list.choice, br__list_source, list.name);
    if (is_dash(&list))
        return take_standard_input(&list);
    struct br_error *err = admit_path(&list);
    if (!err && (is_folder(&list) || access(list.name, R_OK) < 0))
        err = br_error_wrap(br__error_reading(is_folder(&list) ? -EISDIR : -errno),
                            "cannot read the list '%s'", list.name);
    return err;
}

struct br_error *br__choice_make(struct br_choice *choice, const struct br_plan *plan) {
    const struct br_job_options *options = &plan->options;
    struct br_error *err = NULL;
    if (options->merge)
        return add_reports(choice, plan);
    choice->takes_standard_input = options->checksums && strcmp(options->checksums, "-") == 0;
    for (size_t i = 0; !err && i < options->sources.count; i++)
        err = add_named(look_at(choice, plan, options->sources.items[i]));
    for (size_t i = 0; !err && i < options->lists.count; i++)
        err = add_list(look_at(choice, plan, options->lists.items[i]));
    if (options->sources.count || options->lists.count)
        return err;
    br__choice_add(choice, br__manifest_source, options->checksums);
    return options->checksums
               ? NULL
               : br_error_new(BR_USAGE, "name a folder, a file, a URL or a list to work on");
}
