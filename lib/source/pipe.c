/* The content on standard input, or in a pipe that the shell has handed down, as for <(...). */
#include <fnmatch.h>

#include "source/choice.h"
#include "source/records/whole_source.h"

/* Any other pipe may have been caught by a glob, and is not waited on. */
static bool fits(const struct br_named *named) {
    static const char *const names[] = {"/dev/stdin", "/dev/fd/*", "/proc/self/fd/*"};
    for (size_t i = 0; S_ISFIFO(named->mode) && i < BR_COUNT(names); i++)
        if (fnmatch(names[i], named->name, 0) == 0)
            return true;
    return br__named_is_dash(named);
}

static struct br_error *admit(struct br_choice *choice, const struct br_named *named) {
    const struct br_glob_path path = {.given = named->name, .below = named->name};
    choice->is_unrepeatable = true;
    const char *why = choice->settings->pipe_refusal;
    if (!why && !br__formats_choose(&choice->settings->reader->formats, path).is_given)
        why = "needs --format";
    if (why)
        return br_error_new(BR_USAGE, "content %s %s; for a list of items there, use --from %s",
                            br__named_is_dash(named) ? "on standard input" : "in a pipe", why,
                            named->name);
    bool is_standard_input = br__named_is_dash(named) || strcmp(named->name, "/dev/stdin") == 0;
    return is_standard_input ? br__choice_take_standard_input(choice) : NULL;
}

static struct br_error *read_pipe(struct br_intake *intake, const struct br_named *named) {
    const char *name = named->name;
    if (intake->settings->cuts_records)
        return br__records_of_file(intake, name, 0, br__file_open_any);
    return br__intake_add_named(intake, br__item_new(BR_ITEM_PIPE, name, strlen(name)), name);
}

const struct br_source_kind br__pipe_source = {fits, admit, read_pipe};
