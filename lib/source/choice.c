#include "source/choice.h"

#include <errno.h>
#include <unistd.h>

#include "base/error.h"
#include "http/url.h"

void br__choice_add(struct br_choice *choice, br_source_fn *read, struct br_named named) {
    br__buf_add(&choice->sources, &(struct br_chosen_source){read, named},
                sizeof(struct br_chosen_source));
}

struct br_error *br__choice_take_standard_input(struct br_choice *choice) {
    if (br__own_paths_role(choice->settings->own, "/dev/stdin", true) == BR_OWN_OUTPUT)
        return br_error_new(BR_USAGE, "the file on standard input is both an input and an output");
    if (choice->takes_standard_input)
        return br_error_new(BR_USAGE, "standard input is named twice, but can be read only once");
    choice->takes_standard_input = true;
    return NULL;
}

static struct br_error *refuse_output(const char *path) {
    return br_error_new(BR_USAGE, "'%s' is both an input and an output", path);
}

struct br_error *br__choice_admit_path(struct br_choice *choice, const struct br_named *named) {
    /* A shell glob catches dangling links, and one of those must not stop the rest. */
    if (named->fault && !named->is_link)
        return br_error_wrap(br__error_reading(named->fault), "cannot read '%s'", named->name);
    enum br_own_role role = br__own_paths_role(choice->settings->own, named->name,
                                               named->is_link || S_ISDIR(named->mode));
    return role == BR_OWN_OUTPUT && !named->fault ? refuse_output(named->name) : NULL;
}

#define KIND(kind) &(kind),

static struct br_error *add_named(struct br_choice *choice, const struct br_named *named) {
    static const struct br_source_kind *const kinds[] = {BR_NAMED_SOURCES(KIND)};
    const struct br_source_kind *const *kind = kinds;
    while ((*kind)->fits && !(*kind)->fits(named))
        kind++;
    br__choice_add(choice, (*kind)->read, *named);
    return (*kind)->admit(choice, named);
}

static struct br_error *add_list(struct br_choice *choice, struct br_named list) {
    const char *path = list.name;
    choice->is_unrepeatable |= !S_ISREG(list.mode) || choice->settings->cuts_records;
    br__choice_add(choice, br__list_source, list);
    if (br__named_is_dash(&list))
        return br__choice_take_standard_input(choice);
    if (br__url_has_scheme(path))
        return br_error_new(BR_USAGE, "--from reads a file, not a URL; download the list first");
    struct br_error *err = br__choice_admit_path(choice, &list);
    if (!err && (S_ISDIR(list.mode) || access(path, R_OK) < 0))
        err = br_error_wrap(br__error_reading(S_ISDIR(list.mode) ? -EISDIR : -errno),
                            "cannot read the list '%s'", path);
    return err;
}

/* It may be the job's own list of unconfirmed items, since that is written only at the end. */
static struct br_error *add_stored(struct br_choice *choice, struct br_named stored) {
    choice->is_unrepeatable = true;
    br__choice_add(choice, br__stored_source, stored);
    if (br__named_is_dash(&stored))
        return br__choice_take_standard_input(choice);
    return br_error_wrap(stored.fault ? br__error_reading(stored.fault) : NULL, "cannot read '%s'",
                         stored.name);
}

static struct br_error *add_reports(struct br_choice *choice) {
    const struct br_names *reports = &choice->settings->named;
    for (size_t i = 0; i < reports->count; i++) {
        if (br__named_is_dash(&reports->all[i]))
            return br_error_new(BR_USAGE, "--merge reads files, not standard input");
        if (br__own_paths_role(choice->settings->own, reports->all[i].name, true))
            return refuse_output(reports->all[i].name);
    }
    choice->is_unrepeatable = true;
    br__choice_add(choice, br__reports_source, (struct br_named){.name = "--merge"});
    return NULL;
}

struct br_error *br__choice_make(struct br_choice *choice,
                                 const struct br_source_settings *settings) {
    choice->settings = settings;
    if (settings->are_reports)
        return add_reports(choice);
    const char *checksums = settings->naming.checksum_list;
    choice->takes_standard_input = checksums && strcmp(checksums, "-") == 0;
    struct br_error *err = settings->stored.name ? add_stored(choice, settings->stored) : NULL;
    for (size_t i = 0; !err && i < settings->named.count; i++)
        err = add_named(choice, &settings->named.all[i]);
    for (size_t i = 0; !err && i < settings->lists.count; i++)
        err = add_list(choice, settings->lists.all[i]);
    if (settings->named.count || settings->lists.count || settings->stored.name)
        return err;
    if (!checksums)
        return br_error_new(BR_USAGE, "name a folder, a file, a URL or a list to work on");
    br__choice_add(choice, br__manifest_source, (struct br_named){.name = checksums});
    return NULL;
}
