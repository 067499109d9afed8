#include "item/rules.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "stream/unpack.h"

/* Where the glob ends, or NULL if there is none. */
static const char *end_of_glob(const char *text, enum br_rule_form form) {
    if (form == BR_RULE_GLOB)
        return text + strlen(text);
    if (form == BR_RULE_NAME_VALUE)
        return strrchr(text, '=');
    return access(text, F_OK) == 0 ? NULL : strchr(text, '=');
}

struct br_error *br__rules_load(struct br_rules *rules, const struct br_strings *texts,
                                enum br_rule_form form) {
    if (texts->count && !(rules->all = calloc(texts->count, sizeof *rules->all)))
        return br_error_no_memory();
    rules->count = texts->count;
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < rules->count; i++) {
        const char *text = texts->items[i], *end = end_of_glob(text, form);
        rules->all[i].value = text;
        if (!end)
            continue;
        rules->with_glob++;
        rules->all[i].value = end + (*end == '=');
        err = br__glob_compile(&rules->all[i].glob, text, (size_t)(end - text));
    }
    return err;
}

bool br__rule_applies(const struct br_rule *rule, struct br_glob_path path) {
    if (!br__glob_text(&rule->glob) || br__glob_matches(&rule->glob, path))
        return true;
    char unpacked[PATH_MAX];
    size_t length = strlen(path.given), start_below = (size_t)(path.below - path.given);
    if (!br__packing_of(path.given, &length) || length >= sizeof unpacked || length < start_below)
        return false;
    *(char *)mempcpy(unpacked, path.given, length) = '\0';
    return br__glob_matches(&rule->glob,
                            (struct br_glob_path){unpacked, unpacked + start_below, false});
}

void br__rules_note_matches(const struct br_rules *rules, struct br_glob_path path) {
    for (struct br_rule *rule = rules->all; rules->with_glob && rule < rules->all + rules->count;
         rule++)
        if (!rule->has_matched && br__rule_applies(rule, path))
            rule->has_matched = true;
}

void br__rules_release(struct br_rules *rules) {
    for (size_t i = 0; i < rules->count; i++)
        br__glob_release(&rules->all[i].glob);
    free(rules->all);
}
