/*
 * What the three tables of keywords share. A row says where a keyword counts, the shape of its
 * value, and what it compiles to. The names that rows use are short, since only those files see
 * them.
 */
#ifndef BR_SCHEMA_COMPILE_KEYWORDS_H
#define BR_SCHEMA_COMPILE_KEYWORDS_H

#include "schema/compile/compile.h"

/* The part of a node that a keyword fills in. */
enum br_node_part { NODE, OBJECT, ARRAY, IN_PLACE };

/* One keyword in one schema. */
struct br_keyword_use {
    struct br_compiler *compiler;
    struct br_node *node;
    const struct br_keyword *keyword;
    const struct br_value *value;
    enum br_draft_version draft;
};

struct br_keyword {
    const char *name;
    unsigned drafts, vocabulary;
    unsigned types; /* that its value may have */
    bool (*compile)(const struct br_keyword_use *use);
    enum br_node_part part;
    size_t detail; /* the offset in that part, or which of several kinds it is */
};

enum {
    BOOLEAN = 1 << BR_BOOLEAN,
    NUMBER = 1 << BR_NUMBER,
    STRING = 1 << BR_STRING,
    LIST = 1 << BR_ARRAY,
    MAP = 1 << BR_OBJECT,
    SCHEMA = MAP | BOOLEAN,
};

enum {
    IN_4 = 1 << BR_DRAFT_4,
    IN_2019 = 1 << BR_DRAFT_2019,
    IN_2020 = 1 << BR_DRAFT_2020,
    FROM_2019 = IN_2019 | IN_2020,
    FROM_7 = FROM_2019 | 1 << BR_DRAFT_7,
    FROM_6 = FROM_7 | 1 << BR_DRAFT_6,
    ALWAYS = FROM_6 | IN_4,
};

#define OF_NODE(field) NODE, offsetof(struct br_node, field)
#define OF_OBJECT(field) OBJECT, offsetof(struct br_object_rules, field)
#define OF_ARRAY(field) ARRAY, offsetof(struct br_array_rules, field)
#define OF_IN_PLACE(field) IN_PLACE, offsetof(struct br_in_place, field)

#define OLDER_DRAFT "; for an older draft, name it in \"$schema\""

/** Each table ends with a row of zeros. keywords.c has the third. */
extern const struct br_keyword br__structure_keywords[], br__value_keywords[];

/** Takes `error`, and says that it is about the value `at`. Always false. */
bool br__keyword_blame(const struct br_keyword_use *use, const struct br_value *at,
                       struct br_error *error);

/** Says that the keyword needs `wanted` in place of `at`, and adds `hint`. Always false. */
bool br__keyword_refuse(const struct br_keyword_use *use, const struct br_value *at,
                        const char *wanted, const char *hint);

/** Gives a part of the node, which is made when first needed. NULL when out of memory. */
void *br__keyword_part(const struct br_keyword_use *use, enum br_node_part part);

/** The member that the keyword's row names. Its part exists already. */
void *br__keyword_field(const struct br_keyword_use *use);

/** Each distinct pattern is compiled once, and owned by the schema. */
struct br_pattern *br__keyword_pattern(const struct br_keyword_use *use,
                                       const struct br_value *source);

#endif
