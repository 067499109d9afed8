/* Parses <sheetData>, whose <row>s hold <c>ells, each with a <v>alue, a <f>ormula or a string. */
#include "format/xlsx/row_parser.h"

#include <stdlib.h>

enum { DATA_DEPTH = 2, ROW_DEPTH, CELL_DEPTH, VALUE_DEPTH };
enum cell_type { NUMBER, SHARED, FORMULA_TEXT, INLINE, BOOLEAN, ERROR, ISO_DATE, UNKNOWN };

/* For the rows that are held at once, since some are judged by those below them. */
#define HELD_LIMIT (128 * BR_MIB)

/* Takes `error`, and places it at the cell at hand. */
static void fail_at_cell(struct br_row_parser *parser, struct br_error *error) {
    br__part_fail(&parser->part, br__error_in_sheet(error, parser->sheet, BR_MAX(parser->number, 1),
                                                    parser->cell.column + 1));
}

static void refuse(struct br_row_parser *parser, const char *cause) {
    fail_at_cell(parser, br_error_new(BR_SYNTAX, "the sheet is corrupt: %s", cause));
}

static void open_row(struct br_row_parser *parser, struct br_attributes attributes) {
    struct br_attribute given = br__attribute_named(attributes, "r");
    uint32_t number = given.length ? br__part_number(given.text, given.length) : parser->number + 1;
    parser->next_column = parser->cell.column = 0;
    parser->shared_length = parser->cells.length = parser->text.length = 0;
    if (number <= parser->number || number == UINT32_MAX)
        refuse(parser, "the next row has a wrong number");
    if (!parser->number)
        parser->first_number = number;
    parser->number = number;
}

static enum cell_type type_named(struct br_attribute type) {
    static const char *const names[] = {
        [NUMBER] = "n",  [SHARED] = "s", [FORMULA_TEXT] = "str", [INLINE] = "inlineStr",
        [BOOLEAN] = "b", [ERROR] = "e",  [ISO_DATE] = "d"};
    if (br__attribute_is(type, "s"))
        return SHARED;
    for (enum cell_type i = 0; i < UNKNOWN; i++)
        if (br__attribute_is(type, names[i]))
            return i;
    return type.length ? UNKNOWN : NUMBER;
}

/* The column of an address such as "C7", from 0. UINT32_MAX if it has none. */
static uint32_t column_of(struct br_attribute address) {
    uint32_t column = 0;
    for (size_t i = 0; i < BR_MIN(address.length, 4); i++) {
        unsigned letter = (unsigned)(address.text[i] | 0x20) - 'a';
        if (letter >= 26)
            break;
        column = column * 26 + letter + 1;
    }
    return column - 1;
}

static void open_cell(struct br_row_parser *parser, struct br_attributes attributes) {
    struct br_open_cell cell = {.column = parser->next_column, .start = parser->text.length};
    for (int i = 0; i < attributes.count; i++) {
        struct br_attribute attribute = br__attribute_at(attributes, i);
        if (attribute.uri || attribute.name[1])
            continue;
        if (*attribute.name == 'r')
            cell.column = column_of(attribute);
        else if (*attribute.name == 's')
            cell.style = br__part_number(attribute.text, attribute.length);
        else if (*attribute.name == 't')
            cell.type = (uint8_t)type_named(attribute);
    }
    if (cell.column < parser->next_column || cell.column >= BR_SHEET_COLUMNS) {
        refuse(parser, "the next cell has a wrong address");
        return;
    }
    parser->cell = cell;
    parser->next_column = cell.column + 1;
}

BR_ALWAYS_INLINE bool is_letter(const char *name, char letter) {
    return name[0] == letter && !name[1];
}

/* Of a cell that has both, the string counts and the value does not. */
static bool open_content(struct br_row_parser *parser, const char *name) {
    struct br_open_cell *cell = &parser->cell;
    if (is_letter(name, 'v') && !cell->has_string) {
        cell->has_value = true;
        parser->text.length = cell->start;
        parser->part.text = &parser->text;
        return true;
    }
    cell->has_formula |= is_letter(name, 'f');
    if (strcmp(name, "is") != 0)
        return false;
    cell->has_string = true;
    parser->text.length = cell->start;
    return true;
}

static bool on_open(struct br_part *part, const char *name, struct br_attributes attributes) {
    struct br_row_parser *parser = BR_CONTAINER(part, struct br_row_parser, part);
    if (part->depth == VALUE_DEPTH)
        return open_content(parser, name);
    if (part->depth == CELL_DEPTH && is_letter(name, 'c')) {
        open_cell(parser, attributes);
        return true;
    }
    if (part->depth == ROW_DEPTH && strcmp(name, "row") == 0) {
        open_row(parser, attributes);
        return true;
    }
    if (part->depth == DATA_DEPTH && strcmp(name, "sheetData") == 0) {
        parser->data_count++;
        return true;
    }
    if (part->depth < VALUE_DEPTH)
        return false;
    if (!is_letter(name, 't'))
        return is_letter(name, 'r');
    part->text = &parser->text;
    parser->cell.run_start = parser->text.length;
    return true;
}

/* The value of the cell at hand, without the white space around it. */
static struct br_attribute bare_value(const struct br_row_parser *parser) {
    const char *at = parser->text.data + parser->cell.start;
    const char *end = parser->text.data + parser->text.length;
    while (at < end && (unsigned char)*at <= ' ')
        at++;
    while (at < end && (unsigned char)end[-1] <= ' ')
        end--;
    return (struct br_attribute){.text = at, .length = (size_t)(end - at)};
}

static enum br_cell_kind replace_text(struct br_row_parser *parser, const char *text,
                                      enum br_cell_kind kind) {
    parser->text.length = parser->cell.start;
    br__buf_add_text(&parser->text, text);
    return kind;
}

/* They are spelled as Excel shows them, unless JSON's spelling is demanded. */
static enum br_cell_kind write_boolean(struct br_row_parser *parser, struct br_attribute value) {
    static const char *const words[2][2] = {{"FALSE", "TRUE"}, {"false", "true"}};
    bool is_true = br__attribute_is(value, "1") || br__attribute_is(value, "true");
    if (!is_true && !br__attribute_is(value, "0") && !br__attribute_is(value, "false"))
        return BR_CELL_BROKEN;
    bool is_strict = parser->workbook->reading->options->strict_cells;
    return replace_text(parser, words[is_strict][is_true], BR_CELL_OTHER);
}

/* Like any other date, one that is stored as text has no midnight unless its style shows it. */
static enum br_cell_kind write_iso_date(struct br_row_parser *parser,
                                        const struct br_style *style) {
    const size_t day_length = strlen("2026-03-14");
    const char *text = br__buf_text(&parser->text) + (parser->text.failed ? 0 : parser->cell.start);
    if (style->kind == BR_STYLE_DATE && strlen(text) > day_length && text[day_length] == 'T' &&
        !text[day_length + strspn(text + day_length, "T0:.Z")])
        parser->text.length = parser->cell.start + day_length;
    return BR_CELL_OTHER;
}

static enum br_cell_kind write_error(const struct br_row_parser *parser,
                                     struct br_attribute value) {
    const struct br_strings *missing = &parser->workbook->reading->options->missing;
    for (size_t i = 0; i < missing->count; i++)
        if (br__attribute_is(value, missing->items[i]))
            return BR_CELL_OTHER;
    return BR_CELL_ERROR;
}

/* A writer that cannot calculate stores nothing for a formula, or else a zero. */
static bool lacks_result(const struct br_row_parser *parser, struct br_attribute value) {
    const struct br_open_cell *cell = &parser->cell;
    if (cell->type == FORMULA_TEXT || cell->type == INLINE)
        return !cell->has_value;
    return !value.length || (cell->type == NUMBER && parser->workbook->awaits_calculation &&
                             br__attribute_is(value, "0"));
}

/* Turns the stored value at the end of the row's text into the cell's text. */
static enum br_cell_kind write_value(struct br_row_parser *parser, struct br_attribute value) {
    const struct br_open_cell *cell = &parser->cell;
    const struct br_workbook *workbook = parser->workbook;
    if (cell->has_string)
        return BR_CELL_TEXT;
    if (cell->has_formula && lacks_result(parser, value))
        return replace_text(parser, "(formula)", BR_CELL_NO_VALUE);
    if (cell->type == FORMULA_TEXT || cell->type == INLINE) {
        br__string_unescape(&parser->text, cell->start);
        return BR_CELL_TEXT;
    }
    if (!value.length)
        return replace_text(parser, "", BR_CELL_TEXT);
    const struct br_style *style = br__style_at(&workbook->styles, cell->style);
    if (cell->type == NUMBER) {
        struct br_number_text number =
            br__stored_number_write(value.text, value.length, style, workbook->counts_from_1904,
                                    parser->text.data + cell->start);
        parser->text.length = cell->start + number.length;
        return number.kind;
    }
    if (cell->type == BOOLEAN)
        return write_boolean(parser, value);
    if (cell->type == ISO_DATE)
        return write_iso_date(parser, style);
    return cell->type == ERROR ? write_error(parser, value) : BR_CELL_BROKEN;
}

static void close_cell(struct br_row_parser *parser) {
    const struct br_open_cell *open = &parser->cell;
    if (parser->text.length - open->start > BR_CELL_LIMIT) {
        fail_at_cell(parser, br__string_limit_error());
        return;
    }
    if (!br__buf_reserve(&parser->text, BR_NUMBER_TEXT_SIZE)) {
        br__part_fail(&parser->part, br_error_no_memory());
        return;
    }
    struct br_attribute value = bare_value(parser);
    struct br_cell shared = {0};
    if (open->type == SHARED && !open->has_string)
        shared = br__shared_string(&parser->workbook->strings,
                                   br__part_number(value.text, value.length));
    struct br_sheet_cell cell = {shared.text, shared.length, (uint16_t)open->column, BR_CELL_TEXT};
    if (shared.text) {
        parser->text.length = open->start;
        parser->shared_length += shared.length;
    } else {
        cell.kind = (uint8_t)write_value(parser, value);
        cell.length = (uint32_t)(parser->text.length - open->start);
    }
    if (cell.length)
        br__buf_add(&parser->cells, &cell, sizeof cell);
}

/* NULL when out of memory. */
static struct br_sheet_row *make_row(const struct br_row_parser *parser) {
    size_t size = sizeof(struct br_sheet_row) + parser->cells.length + parser->text.length;
    struct br_sheet_row *row = parser->cells.failed || parser->text.failed ? NULL : malloc(size);
    if (!row)
        return NULL;
    *row = (struct br_sheet_row){.size = size,
                                 .length = parser->text.length + parser->shared_length,
                                 .number = parser->number,
                                 .count = (uint32_t)(parser->cells.length / sizeof *row->cells)};
    memcpy(row->cells, parser->cells.data, parser->cells.length);
    const char *text = memcpy(row->cells + row->count, parser->text.data, parser->text.length);
    for (struct br_sheet_cell *cell = row->cells; cell < row->cells + row->count; cell++) {
        row->has_faults |= cell->kind >= BR_CELL_ERROR;
        if (!cell->text) {
            cell->text = text;
            text += cell->length;
        }
    }
    return row;
}

static bool is_blank(const struct br_sheet_row *row) {
    BR_EACH_CELL (cell, row)
        if (br__sheet_cell_is_filled(cell))
            return false;
    return true;
}

static void append(struct br_row_parser *parser, struct br_sheet_row *first,
                   struct br_sheet_row *last, size_t size) {
    first->follows_blank = first->number > parser->last_filled + 1;
    if (parser->first)
        parser->last->next = first;
    else
        parser->first = first;
    parser->last = last;
    parser->last_filled = last->number;
    parser->held += size;
}

static void close_row(struct br_row_parser *parser) {
    if (!parser->cells.length && !parser->cells.failed)
        return;
    struct br_sheet_row *row = make_row(parser);
    /* One long string in very many cells is a bomb too. */
    struct br_error *err = row ? br__allowance_add_bytes(parser->allowance, parser->shared_length)
                               : br_error_no_memory();
    if (!row || err || is_blank(row)) {
        br__part_fail(&parser->part, err);
        free(row);
        return;
    }
    append(parser, row, row, row->size);
}

static void on_close(struct br_part *part, const char *name) {
    struct br_row_parser *parser = BR_CONTAINER(part, struct br_row_parser, part);
    part->text = NULL;
    if (part->depth == CELL_DEPTH)
        close_cell(parser);
    else if (part->depth == ROW_DEPTH)
        close_row(parser);
    else if (is_letter(name, 't'))
        br__string_unescape(&parser->text, parser->cell.run_start);
}

const struct br_part_kind br__worksheet_kind = {"worksheet", BR_SPREADSHEET_NAMESPACES, on_open,
                                                on_close};

static void check_size(struct br_row_parser *parser) {
    size_t limit = BR_MAX(br__reading_record_limit(parser->workbook->reading), HELD_LIMIT);
    if (parser->part.text && parser->text.length - parser->cell.start > BR_CELL_LIMIT)
        fail_at_cell(parser, br__string_limit_error());
    else if (parser->held + parser->text.length > limit)
        fail_at_cell(parser, br__reading_limit_error("this row, with those just above it,", limit));
}

void br__row_parser_feed(struct br_row_parser *parser, const char *text, size_t length) {
    for (size_t at = 0; at < length && !parser->part.error; at += BR_PART_BLOCK) {
        br__part_parse(&parser->part, text + at, BR_MIN(length - at, BR_PART_BLOCK));
        check_size(parser);
    }
}

bool br__row_parser_is_between_rows(const struct br_row_parser *parser) {
    return br__part_is_between_tags(&parser->part) && parser->part.depth == DATA_DEPTH &&
           parser->data_count == 1;
}

void br__row_parser_join(struct br_row_parser *parser, struct br_row_parser *later) {
    if (later->first)
        append(parser, later->first, later->last, later->held);
    parser->number = later->number;
    parser->cell.column = later->cell.column;
    later->first = NULL;
    br__row_parser_clear(later);
}

void br__row_parser_clear(struct br_row_parser *parser) {
    for (struct br_sheet_row *row; (row = parser->first); free(row))
        parser->first = row->next;
    parser->held = parser->number = parser->first_number = parser->last_filled = 0;
}

struct br_error *br__row_parser_close(struct br_row_parser *parser) {
    struct br_error *err = br__part_close(&parser->part);
    if (err && !err->line)
        err = br__error_in_sheet(err, parser->sheet, parser->number, parser->cell.column + 1);
    br__row_parser_clear(parser);
    br__buf_release(&parser->cells);
    br__buf_release(&parser->text);
    return err;
}
