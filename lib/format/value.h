/*
 * The value tree that every reader produces. It is one flat array in document order: an array's
 * elements follow it, and an object's keys and values follow it in turns. Text mostly points into
 * the input, so a tree is valid only as long as that is.
 */
#ifndef BR_FORMAT_VALUE_H
#define BR_FORMAT_VALUE_H

#include "base/arena.h"

enum { BR_MAX_DEPTH = 1000 };

enum br_type { BR_NULL, BR_BOOLEAN, BR_NUMBER, BR_STRING, BR_ARRAY, BR_OBJECT };

enum br_value_flag {
    BR_TRUE = 1,        /**< Of a boolean. */
    BR_DIGITS_ONLY = 2, /**< A number without fraction or exponent; it may have a minus sign. */
    BR_NOT_FINITE = 4,  /**< A YAML number, whose text is ".inf", "-.inf" or ".nan". */
};

struct br_value {
    /**
     * Not terminated. A string's decoded UTF-8, where a lone surrogate escape takes three bytes;
     * a number's exact digits in JSON's syntax; otherwise unset.
     */
    const char *text;
    uint32_t length; /**< Bytes of text, elements of an array or members of an object. */
    uint32_t span;   /**< Nodes in this value, itself included. */
    uint32_t offset; /**< Where it starts in its document or record, in bytes. */
    uint8_t type, flags;
};

static inline const struct br_value *br__value_next(const struct br_value *value) {
    return value + value->span;
}

#define BR_EACH_ELEMENT(element, array)                                                            \
    for (const struct br_value *(element) = (array) + 1; (element) < br__value_next(array);        \
         (element) = br__value_next(element))

/** Keys are strings, and may repeat. A key's value is `key + 1`. */
#define BR_EACH_KEY(key, object)                                                                   \
    for (const struct br_value *(key) = (object) + 1; (key) < br__value_next(object);              \
         (key) = br__value_next((key) + 1))

static inline bool br__value_has_text(const struct br_value *value) {
    return value->type == BR_STRING || value->type == BR_NUMBER;
}

/** The value of the first member called `name`. NULL if there is none or `object` is no object. */
const struct br_value *br__value_member(const struct br_value *object, const char *name);

/** Whether the text of a string or number is exactly `text`. */
bool br__value_is_text(const struct br_value *value, const char *text);

/**
 * Makes a string a number if it is a decimal one as people write them: "+1", "007", ".5" and "1."
 * are, with `mark` before the fraction. Any other string stays as it is. False when out of memory.
 */
bool br__value_read_number(struct br_value *value, char mark, struct br_arena *strings);

/** Zero it to start. The root is values[0]. */
struct br_tree {
    struct br_value *values;
    size_t count, capacity;
    struct br_arena strings; /**< For text that differs from the input's. */
};

/** Makes room for `extra` more nodes, which may move them all. False when out of memory. */
bool br__tree_reserve(struct br_tree *tree, size_t extra);

/** Empties the tree and keeps its memory. */
void br__tree_clear(struct br_tree *tree);

void br__tree_release(struct br_tree *tree);

#endif
