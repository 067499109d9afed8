#include "config/formats.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"

static struct br_error *read_name(struct br_format_choice *choice, const char *name) {
    size_t length = strlen(name);
    choice->packing = br__packing_of(name, &length);
    char bare[32];
    snprintf(bare, sizeof bare, "%.*s", (int)BR_MIN(length, sizeof bare), name);
    choice->format = br__format_named(bare);
    choice->is_given = true;
    return choice->format ? NULL : br__error_unknown_name("format", name, br_format_name);
}

struct br_error *br__formats_load(struct br_formats *formats,
                                  const struct br_job_options *options) {
    struct br_rules *rules = &formats->rules;
    const struct br_strings single = {&options->read.format, options->read.format != NULL};
    struct br_error *err = br__rules_load(rules, &single, BR_RULE_NAME_VALUE);
    if (!err)
        err = br__rules_load(rules, &options->formats, BR_RULE_NAME_VALUE);
    if (!err && rules->count && !(formats->given = calloc(rules->count, sizeof *formats->given)))
        return br_error_no_memory();
    for (size_t i = 0; !err && i < rules->count; i++)
        err = read_name(&formats->given[i], rules->all[i].value);
    formats->for_all = err ? NULL : br__rules_plain_value(rules);
    return err;
}

/* Without a glob, "zip" is meant for items and not their members, and "csv" the other way round. */
static bool suits(const struct br_format *given, const struct br_format *by_name, bool is_member) {
    if (given->is_archive)
        return !is_member;
    return !by_name->is_archive || given == &br__bytes_format;
}

struct br_format_choice br__formats_choose(const struct br_formats *formats,
                                           struct br_glob_path path) {
    size_t length = strlen(path.given);
    const struct br_packing *packing = br__packing_of(path.given, &length);
    const struct br_format *by_name = br__format_of(path.given, length);
    struct br_format_choice choice = {.format = by_name->extensions[0] ? by_name : NULL};
    const struct br_rule *rule = br__rules_choose(&formats->rules, path);
    if (rule) {
        const struct br_format_choice *given = &formats->given[rule - formats->rules.all];
        if (br__glob_text(&rule->glob) || suits(given->format, by_name, path.inside))
            choice = *given;
    }
    if (!choice.packing)
        choice.packing = packing;
    if (!choice.packing && choice.format == &br__tar_format)
        choice.packing = br__packing_of_tar(path.given);
    return choice;
}

void br__formats_release(struct br_formats *formats) {
    br__rules_release(&formats->rules);
    free(formats->given);
}
