/* Makes an object of a row that fits and is at the reading's origin, in the scratch tree. */
#ifndef BR_FORMAT_TABLE_OBJECT_H
#define BR_FORMAT_TABLE_OBJECT_H

#include "format/table/header.h"

/** Gives a string the type of its field, if it can have it. False, with a problem, if in doubt. */
bool br__object_convert(const struct br_header *header, const struct br_field *field,
                        struct br_value *value, struct br_reading *reading);

/** Makes room for `count` cells, and gives the place of the first. NULL, with a problem, if not. */
BR_ALWAYS_INLINE struct br_value *br__object_begin(struct br_reading *reading, size_t count) {
    struct br_tree *tree = &reading->scratch->tree;
    br__tree_clear(tree);
    if (BR_LIKELY(tree->capacity > 2 * count) || br__tree_reserve(tree, 1 + 2 * count))
        return tree->values + 1;
    br__findings_add(&reading->findings, br_error_no_memory());
    return NULL;
}

/**
 * Adds the cell of `field` at `place`, and gives the place of the next. NULL, with a problem, if
 * the row can have no object. The cell's text must last as long as the object.
 */
BR_ALWAYS_INLINE struct br_value *br__object_add(struct br_value *place,
                                                 const struct br_header *header,
                                                 const struct br_field *field, struct br_cell cell,
                                                 struct br_reading *reading) {
    const struct br_visitor *visitor = reading->visitor;
    if (BR_UNLIKELY(visitor->see_cell))
        visitor->see_cell(visitor, &field->key, cell.text, field->is_repeat ? 0 : cell.length);
    struct br_value *value = place + 1;
    *value = (struct br_value){cell.text, cell.length, 1, cell.offset, BR_STRING, 0};
    if (field->conversion && cell.length && !br__object_convert(header, field, value, reading))
        return NULL;
    if (!value->length && value->type == BR_STRING) {
        if (field->empty == BR_EMPTY_IS_ABSENT)
            return place;
        if (field->empty == BR_EMPTY_IS_NULL)
            value->type = BR_NULL;
    }
    *place = field->key;
    place->offset = cell.offset;
    return place + 2;
}

/** Gives the object, which lasts until the next one is begun on this thread. */
BR_ALWAYS_INLINE const struct br_value *br__object_end(struct br_value *place,
                                                       struct br_reading *reading) {
    struct br_tree *tree = &reading->scratch->tree;
    uint32_t span = (uint32_t)(place - tree->values);
    tree->values[0] = (struct br_value){.length = span / 2, .span = span, .type = BR_OBJECT};
    tree->count = span;
    return tree->values;
}

#endif
