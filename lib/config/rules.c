#include "config/rules.h"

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

static struct br_error *read_rule(struct br_rule *rule, const char *text, enum br_rule_form form) {
    const char *end = end_of_glob(text, form);
    *rule = (struct br_rule){.value = strdup(end ? end + (*end == '=') : text)};
    if (!rule->value)
        return br_error_no_memory();
    return end ? br__glob_compile(&rule->glob, text, (size_t)(end - text)) : NULL;
}

struct br_error *br__rules_load(struct br_rules *rules, const struct br_strings *texts,
                                enum br_rule_form form) {
    if (!texts->count)
        return NULL;
    struct br_rule *all = reallocarray(rules->all, rules->count + texts->count, sizeof *all);
    if (!all)
        return br_error_no_memory();
    rules->all = all;
    struct br_error *err = NULL;
    for (size_t i = 0; !err && i < texts->count; i++) {
        struct br_rule *rule = &all[rules->count++];
        err = read_rule(rule, texts->items[i], form);
        rules->with_glob += br__glob_text(&rule->glob) != NULL;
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
    struct br_glob_path bare = {.given = unpacked, .below = unpacked + start_below};
    if (path.inside)
        bare.inside = unpacked + (path.inside - path.given);
    return br__glob_matches(&rule->glob, bare);
}

const struct br_rule *br__rules_choose(const struct br_rules *rules, struct br_glob_path path) {
    const struct br_rule *plain = NULL;
    for (size_t i = 0; i < rules->count; i++) {
        const struct br_rule *rule = &rules->all[i];
        if (!br__glob_text(&rule->glob))
            plain = rule;
        else if (br__rule_applies(rule, path))
            return rule;
    }
    return plain;
}

const char *br__rules_plain_value(const struct br_rules *rules) {
    for (size_t i = rules->count; i--;)
        if (!br__glob_text(&rules->all[i].glob))
            return rules->all[i].value;
    return NULL;
}

void br__rules_note_matches(const struct br_rules *rules, struct br_glob_path path) {
    if (!rules->with_glob)
        return;
    for (size_t i = 0; i < rules->count; i++)
        if (!rules->all[i].has_matched && br__rule_applies(&rules->all[i], path))
            rules->all[i].has_matched = true;
}

void br__rules_release(struct br_rules *rules) {
    for (size_t i = 0; i < rules->count; i++) {
        br__glob_release(&rules->all[i].glob);
        free(rules->all[i].value);
    }
    free(rules->all);
}
