/*
 * A cell that is not of its property's type stays text, so the visitor refuses it in its own words
 * and quotes it. Only one that an option would settle is refused here.
 */
#include "format/table/object.h"

#include "base/text.h"
#include "format/table/date.h"
#include "format/table/number.h"

static bool out_of_memory(struct br_reading *reading) {
    br__findings_add(&reading->findings, br_error_no_memory());
    return false;
}

BR_ALWAYS_INLINE struct br_cell trimmed(const struct br_value *value) {
    struct br_cell text = {value->text, value->length, value->offset};
    /* As signed bytes, those of a no-break space are below a space too. */
    if (BR_UNLIKELY((signed char)text.text[0] <= ' ' ||
                    (signed char)text.text[text.length - 1] <= ' '))
        return br__cell_trim(text);
    return text;
}

BR_ALWAYS_INLINE bool is_word(struct br_cell text, const char *word) {
    if (text.length != strlen(word))
        return false;
    for (size_t i = 0; i < strlen(word); i++)
        if ((text.text[i] | 0x20) != word[i])
            return false;
    return true;
}

static void set_boolean(struct br_value *value, bool is_true) {
    *value = (struct br_value){NULL, 0, 1, value->offset, BR_BOOLEAN, is_true ? BR_TRUE : 0};
}

/* Where text is allowed too, "no" may be Norway. */
BR_ALWAYS_INLINE bool read_boolean(const struct br_field *field, struct br_value *value,
                                   struct br_cell text) {
    bool is_true = is_word(text, "true") || (!field->takes_text && is_word(text, "yes"));
    if (!is_true && !is_word(text, "false") && (field->takes_text || !is_word(text, "no")))
        return false;
    set_boolean(value, is_true);
    return true;
}

/* Whether it starts like "007" or "+49", which as a number would lose something. */
static bool looks_like_code(struct br_cell text) {
    return *text.text == '+' ||
           (text.length > 1 && text.text[0] == '0' && br__ascii_is_digit(text.text[1]));
}

/* Leaves `value` alone unless `text` is a number without groups. */
BR_ALWAYS_INLINE bool read_plain_number(struct br_value *value, struct br_cell text, char decimal,
                                        struct br_reading *reading) {
    const struct br_value whole = *value;
    value->text = text.text;
    value->length = text.length;
    if (!br__value_read_number(value, decimal, &reading->scratch->tree.strings))
        return out_of_memory(reading);
    if (BR_UNLIKELY(value->type != BR_NUMBER))
        *value = whole;
    return true;
}

static void refuse_other_mark(const struct br_header *header, struct br_cell text,
                              struct br_reading *reading) {
    br__reading_problem(reading, text.offset, BR_SCHEMA, NULL,
                        "'%s' is no number with '%c' as the decimal mark; if the table has "
                        "another, name it with --decimal",
                        br__text_excerpt(text.text, text.length).text, header->decimal);
}

/* For a number whose mark is not sure, and for text that is no number without groups. */
static bool read_other_number(const struct br_header *header, const struct br_field *field,
                              struct br_value *value, struct br_cell text,
                              struct br_reading *reading) {
    enum br_number_form form = br__number_form(text);
    bool is_plain = value->type == BR_NUMBER;
    bool may_stay_text =
        field->takes_text && (header->decimal_is_known || header->delimiter == ',');
    if (form == BR_NOT_A_NUMBER || (!is_plain && may_stay_text))
        return true;
    bool is_in_doubt = form == BR_NUMBER_IN_DOUBT && !header->reads_thousands;
    if (is_in_doubt || br__number_contradicts(form, header->decimal)) {
        reading->findings.met_doubt |= !header->decimal_is_known;
        if (is_in_doubt)
            br__header_refuse_number(reading, text);
        else
            refuse_other_mark(header, text, reading);
        return false;
    }
    if (is_plain || field->takes_text)
        return true;
    char *digits = br__arena_alloc(&reading->scratch->tree.strings, text.length);
    if (!digits)
        return out_of_memory(reading);
    text.length = br__number_ungroup(text, header->decimal, digits);
    text.text = digits;
    return read_plain_number(value, text, header->decimal, reading);
}

static bool check_date_order(const struct br_field *field, enum br_date_form form,
                             struct br_cell text, struct br_reading *reading) {
    if (form == BR_DATE_PLAIN)
        return true;
    if (!field->date_order) {
        reading->findings.met_doubt = true;
        br__header_refuse_date(reading, text);
        return false;
    }
    if (!br__date_contradicts(form, field->date_order))
        return true;
    bool is_day_first = field->date_order == BR_DAY_FIRST;
    br__reading_problem(
        reading, text.offset, BR_SCHEMA, NULL,
        "'%s' is no date with the %s first, as this column is read; see --date-order",
        br__text_excerpt(text.text, text.length).text, is_day_first ? "day" : "month");
    return false;
}

/* Whether it has the outline of an ISO form, which the schema then judges as it stands. */
BR_ALWAYS_INLINE bool is_iso(const struct br_field *field, const struct br_value *value) {
    const char *text = value->text;
    if (field->column->date == BR_COLUMN_DATE)
        return value->length == strlen("2026-03-14") && text[4] == '-' && text[7] == '-';
    return value->length >= strlen("2026-03-14T09:30:00Z") && text[10] == 'T' && text[16] == ':' &&
           (text[value->length - 1] == 'Z' || text[value->length - 3] == ':');
}

__attribute__((noinline)) static bool
read_date(const struct br_field *field, struct br_value *value, struct br_reading *reading) {
    struct br_cell text = trimmed(value);
    struct br_date date = br__date_read(text);
    if (!text.length)
        value->length = 0;
    if (date.form == BR_NOT_A_DATE)
        return true;
    if (!check_date_order(field, date.form, text, reading))
        return false;
    char *iso = br__arena_alloc(&reading->scratch->tree.strings, BR_ISO_DATE_SIZE);
    if (!iso)
        return out_of_memory(reading);
    bool with_time = field->column->date == BR_COLUMN_DATE_TIME;
    uint32_t length = br__date_write(date, field->date_order, with_time, iso);
    if (length) {
        value->text = iso;
        value->length = length;
    }
    return true;
}

/* Takes only what JSON would: a number is one if it needed no rewriting. */
static bool convert_strictly(const struct br_field *field, struct br_value *value,
                             struct br_reading *reading) {
    bool is_true = br__value_is_text(value, "true");
    if (field->takes_boolean && (is_true || br__value_is_text(value, "false"))) {
        set_boolean(value, is_true);
    } else if (field->takes_number) {
        struct br_value number = *value;
        if (!br__value_read_number(&number, '.', &reading->scratch->tree.strings))
            return out_of_memory(reading);
        if (number.text == value->text)
            *value = number;
    }
    return true;
}

static bool is_missing(const struct br_value *value, const struct br_read_options *options) {
    struct br_cell text = trimmed(value);
    const struct br_value bare = {.text = text.text, .length = text.length};
    for (size_t i = 0; i < options->missing.count; i++)
        if (br__value_is_text(&bare, options->missing.items[i]))
            return true;
    return false;
}

/* A cell of only spaces becomes empty. */
__attribute__((noinline)) static bool convert_scalar(const struct br_header *header,
                                                     const struct br_field *field,
                                                     struct br_value *value,
                                                     struct br_reading *reading) {
    struct br_cell text = trimmed(value);
    if (!text.length) {
        value->length = 0;
        return true;
    }
    if ((field->takes_boolean && read_boolean(field, value, text)) || !field->takes_number ||
        (field->takes_text && looks_like_code(text)))
        return true;
    if (!read_plain_number(value, text, header->decimal, reading))
        return false;
    if (BR_LIKELY(value->type == BR_NUMBER &&
                  (header->reads_fractions || value->flags & BR_DIGITS_ONLY)))
        return true;
    return read_other_number(header, field, value, text, reading);
}

/* For the fields and options that most tables do not have. */
BR_COLD static bool convert_unusual(const struct br_header *header, const struct br_field *field,
                                    struct br_value *value, struct br_reading *reading) {
    if (is_missing(value, reading->options) || (field->must_be_empty && !trimmed(value).length)) {
        value->length = 0;
        return true;
    }
    if (field->must_be_empty) {
        br__header_refuse_repeat(header, reading, value->offset, field);
        return false;
    }
    if (reading->options->strict_cells)
        return convert_strictly(field, value, reading);
    if ((field->takes_number || field->takes_boolean) &&
        !convert_scalar(header, field, value, reading))
        return false;
    return !field->takes_date || value->type != BR_STRING || !value->length ||
           is_iso(field, value) || read_date(field, value, reading);
}

/* Most cells are spelled as in JSON, and need neither trimming nor a decimal mark to be found. */
BR_ALWAYS_INLINE bool take_json_scalar(const struct br_header *header, const struct br_field *field,
                                       struct br_value *value) {
    const char *at = value->text, *end = at + value->length;
    if (!field->takes_number) {
        bool is_true = value->length == 4 && memcmp(at, "true", 4) == 0;
        if (!is_true && (value->length != 5 || memcmp(at, "false", 5) != 0))
            return false;
        set_boolean(value, is_true);
        return true;
    }
    if (!br__ascii_is_digit(*at))
        return false;
    if (*at++ != '0')
        while (at < end && br__ascii_is_digit(*at))
            at++;
    if (at == end) {
        value->flags = BR_DIGITS_ONLY;
    } else {
        if (*at++ != '.' || at == end || header->decimal != '.' || !header->reads_fractions)
            return false;
        for (; at < end; at++)
            if (!br__ascii_is_digit(*at))
                return false;
    }
    value->type = BR_NUMBER;
    return true;
}

bool br__object_convert(const struct br_header *header, const struct br_field *field,
                        struct br_value *value, struct br_reading *reading) {
    if (field->conversion == BR_CONVERT_DATE)
        return is_iso(field, value) || read_date(field, value, reading);
    if (field->conversion == BR_CONVERT_SCALAR)
        return take_json_scalar(header, field, value) ||
               convert_scalar(header, field, value, reading);
    return convert_unusual(header, field, value, reading);
}
