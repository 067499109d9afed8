/* Options of the form [GLOB=]VALUE, which give a value to the items that match. */
#ifndef BR_CONFIG_RULES_H
#define BR_CONFIG_RULES_H

#include <batchrun/outcome.h>

#include <stdatomic.h>

#include "base/glob.h"

struct br_rule {
    struct br_glob glob; /**< Without one, the rule applies to every item. */
    char *value;
    atomic_bool has_matched;
};

/** Zero it to start. */
struct br_rules {
    struct br_rule *all;
    size_t count, with_glob;
};

enum br_rule_form {
    BR_RULE_GLOB,       /**< There is no value. */
    BR_RULE_NAME_VALUE, /**< The value holds no "=". */
    BR_RULE_FILE_VALUE, /**< The value is a path, which may hold one. */
};

/** Adds a rule for each text. Release `rules` even on error. */
struct br_error *br__rules_load(struct br_rules *rules, const struct br_strings *texts,
                                enum br_rule_form form);

/** A packed file also matches under the name that it would have unpacked. */
bool br__rule_applies(const struct br_rule *rule, struct br_glob_path path);

/** The first rule whose glob matches, else the last one without a glob, else NULL. */
const struct br_rule *br__rules_choose(const struct br_rules *rules, struct br_glob_path path);

/** The value of the last rule without a glob, or NULL. */
const char *br__rules_plain_value(const struct br_rules *rules);

/** Any thread. Notes which of the globs have now matched something. */
void br__rules_note_matches(const struct br_rules *rules, struct br_glob_path path);

void br__rules_release(struct br_rules *rules);

#endif
