/*
 * The templates of --body and --form, compiled. shape_compile.c makes the nodes once, and
 * shape_fill.c walks them for each item, on any thread.
 */
#ifndef BR_STEP_RESHAPE_SHAPE_H
#define BR_STEP_RESHAPE_SHAPE_H

#include <stdatomic.h>

#include "item/template.h"

struct br_shape_node {
    enum br_shape_kind {
        BR_SHAPE_CONSTANT,    /**< `text` goes out as it is. */
        BR_SHAPE_PLACEHOLDER, /**< One value, with its type. */
        BR_SHAPE_TEXT,        /**< Its children are constants and placeholders, joined. */
        BR_SHAPE_ARRAY,
        BR_SHAPE_OBJECT, /**< Its children are keys and values in turns. */
    } kind;
    struct br_piece piece; /**< The text of a constant, or the placeholder. */
    struct br_shape_node *first, *next;

    /* Of a placeholder. */
    const struct br_value *fallback; /**< What follows the bar, or NULL. */
    bool may_be_text;                /**< Its braces might have been meant as text. */
    atomic_bool was_found;           /**< In some record. */
    struct br_shape_node *next_field;
};

/** Zero it to start, apart from `has_fields`. */
struct br_shape {
    bool has_fields;              /**< Its items are records. */
    struct br_shape_node *fields; /**< Those without a fallback, linked by `next_field`. */
    struct br_arena memory;
};

/** Compiles up to `most_values` JSON values, which are linked by `next`. A usage error if bad. */
struct br_error *br__shape_compile_json(struct br_shape *shape, const char *json,
                                        unsigned most_values, struct br_shape_node **out);

/** The same for plain text with placeholders. */
struct br_error *br__shape_compile_text(struct br_shape *shape, const char *text,
                                        struct br_shape_node **out);

void br__shape_release(struct br_shape *shape);

/** Adds each value on a line of its own, with no line break after the last. */
struct br_error *br__shape_add_json(struct br_buf *out, struct br_shape_node *values,
                                    struct br_subject *subject);

/** Sets *is_absent, and adds nothing, if `node` is one placeholder that has no value or is null. */
struct br_error *br__shape_add_text(struct br_buf *out, struct br_shape_node *node,
                                    struct br_subject *subject, bool *is_absent);

#endif
