/*
 * A cell that is not of its property's type stays text, so the visitor refuses it in its own words
 * and quotes it.
 */
#include "format/table/csv_object.h"

static bool out_of_memory(struct br_reading *reading) {
    br__findings_add(&reading->findings, br_error_no_memory());
    return false;
}

static bool is_word(struct br_csv_cell text, const char *word) {
    size_t same = 0;
    while (same < text.length && word[same] && (text.text[same] | 0x20) == word[same])
        same++;
    return same == text.length && !word[same];
}

static bool read_boolean(struct br_value *value, struct br_csv_cell text) {
    bool is_true = is_word(text, "true");
    if (!is_true && !is_word(text, "false"))
        return false;
    *value = (struct br_value){NULL, 0, 1, value->offset, BR_BOOLEAN, is_true ? BR_TRUE : 0};
    return true;
}

/* Whether it starts like "007" or "+49", which as a number would lose something. */
static bool looks_like_code(struct br_csv_cell text) {
    return *text.text == '+' ||
           (text.length > 1 && text.text[0] == '0' && text.text[1] >= '0' && text.text[1] <= '9');
}

/* Gives a string the type of its field, if it can have it. One of only spaces becomes empty. */
static bool convert(const struct br_csv_header *header, const struct br_csv_field *field,
                    struct br_value *value, struct br_reading *reading) {
    struct br_csv_cell text = {value->text, value->length};
    if (BR_UNLIKELY(text.text[0] <= ' ' || text.text[text.length - 1] <= ' ' ||
                    (text.text[0] | text.text[text.length - 1]) & 0x80))
        text = br__csv_cell_trim(text);
    if (!text.length) {
        value->length = 0;
        return true;
    }
    if ((field->takes_boolean && read_boolean(value, text)) || !field->takes_number ||
        (field->takes_text && looks_like_code(text)))
        return true;
    char mark = header->decimal;
    if (!mark && !(mark = br__csv_decimal_of(header, text, reading, value->offset)))
        return false;
    const struct br_value whole = *value;
    value->text = text.text;
    value->length = (uint32_t)text.length;
    if (!br__value_read_number(value, mark, &reading->scratch->tree.strings))
        return out_of_memory(reading);
    if (BR_UNLIKELY(value->type != BR_NUMBER))
        *value = whole;
    return true;
}

BR_ALWAYS_INLINE bool read_cell(const struct br_csv_header *header,
                                const struct br_csv_field *field, const struct br_csv_row *row,
                                struct br_csv_cell cell, struct br_value *value,
                                struct br_reading *reading) {
    uint32_t offset = (uint32_t)(cell.text - row->text);
    struct br_csv_cell text = br__csv_cell_inside(cell);
    if (BR_UNLIKELY(field->is_repeat)) {
        text.length = 0;
        if (br__csv_cell_is_filled(cell)) {
            br__csv_refuse_repeat(reading, offset, field);
            return false;
        }
    } else if (row->has_pairs && text.text != cell.text) {
        text = br__csv_cell_decode(cell, &reading->scratch->tree.strings);
        if (!text.text)
            return out_of_memory(reading);
    }
    if (BR_UNLIKELY(reading->visitor->see_cell))
        reading->visitor->see_cell(reading->visitor, &field->key, text.text, text.length);
    *value = (struct br_value){text.text, (uint32_t)text.length, 1, offset, BR_STRING, 0};
    return !(field->takes_number || field->takes_boolean) || !text.length ||
           convert(header, field, value, reading);
}

const struct br_value *br__csv_object_build(const struct br_csv_header *header,
                                            const struct br_csv_row *row,
                                            struct br_reading *reading) {
    struct br_tree *tree = &reading->scratch->tree;
    size_t count = BR_MIN(row->width, header->count);
    br__tree_clear(tree);
    if (tree->capacity <= 2 * count && !br__tree_reserve(tree, 1 + 2 * count)) {
        out_of_memory(reading);
        return NULL;
    }
    struct br_value *key = tree->values + 1;
    struct br_csv_cells cells = br__csv_cells(row);
    for (const struct br_csv_field *field = header->fields; count--; field++) {
        struct br_csv_cell cell = br__csv_cells_next(&cells);
        struct br_value *value = key + 1;
        if (!read_cell(header, field, row, cell, value, reading))
            return NULL;
        if (!value->length && value->type == BR_STRING) {
            if (field->empty == BR_CSV_EMPTY_IS_ABSENT)
                continue;
            value->type = field->empty == BR_CSV_EMPTY_IS_NULL ? BR_NULL : BR_STRING;
        }
        *key = field->key;
        key->offset = (uint32_t)(cell.text - row->text);
        key += 2;
    }
    uint32_t span = (uint32_t)(key - tree->values);
    tree->values[0] = (struct br_value){.length = span / 2, .span = span, .type = BR_OBJECT};
    tree->count = span;
    return tree->values;
}
