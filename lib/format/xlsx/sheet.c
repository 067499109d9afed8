/* Parses <sheetData>, whose <row>s hold <c>ells, each with a <v>alue, a <f>ormula or a string. */
#include "format/xlsx/sheet.h"

#include <stdlib.h>

enum { DATA_DEPTH = 2, ROW_DEPTH, CELL_DEPTH, VALUE_DEPTH };
enum cell_type { NUMBER, SHARED, FORMULA_TEXT, INLINE, BOOLEAN, ERROR, ISO_DATE, UNKNOWN };

/* For the rows that are held at once, since some are judged by those below them. */
#define HELD_LIMIT (128 * BR_MIB)

struct open_cell {
    enum cell_type type;
    uint32_t column, style;
    size_t start, run_start; /* in the row's text */
    bool has_formula, has_value, has_string;
};

struct br_sheet {
    struct br_part part;
    struct br_workbook *workbook;
    struct br_tab *tab;
    struct br_sheet_row *first, *last;
    size_t held;          /* the size of those rows */
    uint32_t last_filled; /* the number of the last row that was not blank */

    /* The row at hand. Until it ends, the cells whose text is in `text` have NULL for it. */
    uint32_t number, next_column;
    size_t shared_length;
    struct br_buf cells, text;
    struct open_cell cell;
};

/* Takes `error`, and places it at the cell at hand. */
static void fail_at_cell(struct br_sheet *sheet, struct br_error *error) {
    br__part_fail(&sheet->part,
                  br__error_in_sheet(error, sheet->tab->name, BR_MAX(sheet->number, 1),
                                     sheet->cell.column + 1));
}

static void refuse(struct br_sheet *sheet, const char *cause) {
    fail_at_cell(sheet, br_error_new(BR_SYNTAX, "the sheet is corrupt: %s", cause));
}

static void open_row(struct br_sheet *sheet, struct br_attributes attributes) {
    struct br_attribute given = br__attribute_named(attributes, "r");
    uint32_t number = given.length ? br__part_number(given.text, given.length) : sheet->number + 1;
    sheet->next_column = sheet->cell.column = 0;
    sheet->shared_length = sheet->cells.length = sheet->text.length = 0;
    if (number <= sheet->number || number == UINT32_MAX)
        refuse(sheet, "the next row has a wrong number");
    sheet->number = number;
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

static void open_cell(struct br_sheet *sheet, struct br_attributes attributes) {
    struct open_cell cell = {.column = sheet->next_column, .start = sheet->text.length};
    for (int i = 0; i < attributes.count; i++) {
        struct br_attribute attribute = br__attribute_at(attributes, i);
        if (attribute.uri || attribute.name[1])
            continue;
        if (*attribute.name == 'r')
            cell.column = column_of(attribute);
        else if (*attribute.name == 's')
            cell.style = br__part_number(attribute.text, attribute.length);
        else if (*attribute.name == 't')
            cell.type = type_named(attribute);
    }
    if (cell.column < sheet->next_column || cell.column >= BR_SHEET_COLUMNS) {
        refuse(sheet, "the next cell has a wrong address");
        return;
    }
    sheet->cell = cell;
    sheet->next_column = cell.column + 1;
}

BR_ALWAYS_INLINE bool is_letter(const char *name, char letter) {
    return name[0] == letter && !name[1];
}

/* Of a cell that has both, the string counts and the value does not. */
static bool open_content(struct br_sheet *sheet, const char *name) {
    struct open_cell *cell = &sheet->cell;
    if (is_letter(name, 'v') && !cell->has_string) {
        cell->has_value = true;
        sheet->text.length = cell->start;
        sheet->part.text = &sheet->text;
        return true;
    }
    cell->has_formula |= is_letter(name, 'f');
    if (strcmp(name, "is") != 0)
        return false;
    cell->has_string = true;
    sheet->text.length = cell->start;
    return true;
}

static bool on_open(struct br_part *part, const char *name, struct br_attributes attributes) {
    struct br_sheet *sheet = BR_CONTAINER(part, struct br_sheet, part);
    if (part->depth == VALUE_DEPTH)
        return open_content(sheet, name);
    if (part->depth == CELL_DEPTH && is_letter(name, 'c')) {
        open_cell(sheet, attributes);
        return true;
    }
    if (part->depth == ROW_DEPTH && strcmp(name, "row") == 0) {
        open_row(sheet, attributes);
        return true;
    }
    if (part->depth < VALUE_DEPTH)
        return part->depth == DATA_DEPTH && strcmp(name, "sheetData") == 0;
    if (!is_letter(name, 't'))
        return is_letter(name, 'r');
    part->text = &sheet->text;
    sheet->cell.run_start = sheet->text.length;
    return true;
}

/* The value of the cell at hand, without the white space around it. */
static struct br_attribute bare_value(const struct br_sheet *sheet) {
    const char *at = sheet->text.data + sheet->cell.start;
    const char *end = sheet->text.data + sheet->text.length;
    while (at < end && (unsigned char)*at <= ' ')
        at++;
    while (at < end && (unsigned char)end[-1] <= ' ')
        end--;
    return (struct br_attribute){.text = at, .length = (size_t)(end - at)};
}

static enum br_cell_kind replace_text(struct br_sheet *sheet, const char *text,
                                      enum br_cell_kind kind) {
    sheet->text.length = sheet->cell.start;
    br__buf_add_text(&sheet->text, text);
    return kind;
}

/* They are spelled as Excel shows them, unless JSON's spelling is demanded. */
static enum br_cell_kind write_boolean(struct br_sheet *sheet, struct br_attribute value) {
    static const char *const words[2][2] = {{"FALSE", "TRUE"}, {"false", "true"}};
    bool is_true = br__attribute_is(value, "1") || br__attribute_is(value, "true");
    if (!is_true && !br__attribute_is(value, "0") && !br__attribute_is(value, "false"))
        return BR_CELL_BROKEN;
    bool is_strict = sheet->workbook->reading->options->strict_cells;
    return replace_text(sheet, words[is_strict][is_true], BR_CELL_OTHER);
}

/* Like any other date, one that is stored as text has no midnight unless its style shows it. */
static enum br_cell_kind write_iso_date(struct br_sheet *sheet, const struct br_style *style) {
    const size_t day_length = strlen("2026-03-14");
    const char *text = br__buf_text(&sheet->text) + (sheet->text.failed ? 0 : sheet->cell.start);
    if (style->kind == BR_STYLE_DATE && strlen(text) > day_length && text[day_length] == 'T' &&
        !text[day_length + strspn(text + day_length, "T0:.Z")])
        sheet->text.length = sheet->cell.start + day_length;
    return BR_CELL_OTHER;
}

static enum br_cell_kind write_error(const struct br_sheet *sheet, struct br_attribute value) {
    const struct br_strings *missing = &sheet->workbook->reading->options->missing;
    for (size_t i = 0; i < missing->count; i++)
        if (br__attribute_is(value, missing->items[i]))
            return BR_CELL_OTHER;
    return BR_CELL_ERROR;
}

/* A writer that cannot calculate stores nothing for a formula, or else a zero. */
static bool lacks_result(const struct br_sheet *sheet, struct br_attribute value) {
    const struct open_cell *cell = &sheet->cell;
    if (cell->type == FORMULA_TEXT || cell->type == INLINE)
        return !cell->has_value;
    return !value.length || (cell->type == NUMBER && sheet->workbook->awaits_calculation &&
                             br__attribute_is(value, "0"));
}

/* Turns the stored value at the end of the row's text into the cell's text. */
static enum br_cell_kind write_value(struct br_sheet *sheet, struct br_attribute value) {
    const struct open_cell *cell = &sheet->cell;
    const struct br_workbook *workbook = sheet->workbook;
    if (cell->has_string)
        return BR_CELL_TEXT;
    if (cell->has_formula && lacks_result(sheet, value))
        return replace_text(sheet, "(formula)", BR_CELL_NO_VALUE);
    if (cell->type == FORMULA_TEXT || cell->type == INLINE) {
        br__string_unescape(&sheet->text, cell->start);
        return BR_CELL_TEXT;
    }
    if (!value.length)
        return replace_text(sheet, "", BR_CELL_TEXT);
    const struct br_style *style = br__style_at(&workbook->styles, cell->style);
    if (cell->type == NUMBER) {
        struct br_number_text number =
            br__stored_number_write(value.text, value.length, style, workbook->counts_from_1904,
                                    sheet->text.data + cell->start);
        sheet->text.length = cell->start + number.length;
        return number.kind;
    }
    if (cell->type == BOOLEAN)
        return write_boolean(sheet, value);
    if (cell->type == ISO_DATE)
        return write_iso_date(sheet, style);
    return cell->type == ERROR ? write_error(sheet, value) : BR_CELL_BROKEN;
}

static void close_cell(struct br_sheet *sheet) {
    const struct open_cell *open = &sheet->cell;
    if (sheet->text.length - open->start > BR_CELL_LIMIT) {
        fail_at_cell(sheet, br__string_limit_error());
        return;
    }
    if (!br__buf_reserve(&sheet->text, BR_NUMBER_TEXT_SIZE)) {
        br__part_fail(&sheet->part, br_error_no_memory());
        return;
    }
    struct br_attribute value = bare_value(sheet);
    struct br_cell shared = {0};
    if (open->type == SHARED && !open->has_string)
        shared =
            br__shared_string(&sheet->workbook->strings, br__part_number(value.text, value.length));
    struct br_sheet_cell cell = {shared.text, shared.length, (uint16_t)open->column, BR_CELL_TEXT};
    if (shared.text) {
        sheet->text.length = open->start;
        sheet->shared_length += shared.length;
    } else {
        cell.kind = (uint8_t)write_value(sheet, value);
        cell.length = (uint32_t)(sheet->text.length - open->start);
    }
    if (cell.length)
        br__buf_add(&sheet->cells, &cell, sizeof cell);
}

/* NULL when out of memory. */
static struct br_sheet_row *make_row(const struct br_sheet *sheet) {
    size_t size = sizeof(struct br_sheet_row) + sheet->cells.length + sheet->text.length;
    struct br_sheet_row *row = sheet->cells.failed || sheet->text.failed ? NULL : malloc(size);
    if (!row)
        return NULL;
    *row = (struct br_sheet_row){.size = size,
                                 .length = sheet->text.length + sheet->shared_length,
                                 .number = sheet->number,
                                 .count = (uint32_t)(sheet->cells.length / sizeof *row->cells),
                                 .follows_blank = sheet->number > sheet->last_filled + 1};
    memcpy(row->cells, sheet->cells.data, sheet->cells.length);
    const char *text = memcpy(row->cells + row->count, sheet->text.data, sheet->text.length);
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
    for (const struct br_sheet_cell *cell = row->cells; cell < row->cells + row->count; cell++)
        if (br__sheet_cell_is_filled(cell))
            return false;
    return true;
}

static void close_row(struct br_sheet *sheet) {
    if (!sheet->cells.length && !sheet->cells.failed)
        return;
    struct br_sheet_row *row = make_row(sheet);
    /* One long string in very many cells is a bomb too. */
    struct br_error *err =
        row ? br__allowance_add_bytes(&sheet->workbook->allowance, sheet->shared_length)
            : br_error_no_memory();
    if (!row || err || is_blank(row)) {
        br__part_fail(&sheet->part, err);
        free(row);
        return;
    }
    *(sheet->first ? &sheet->last->next : &sheet->first) = row;
    sheet->last = row;
    sheet->held += row->size;
    sheet->last_filled = row->number;
}

static void on_close(struct br_part *part, const char *name) {
    struct br_sheet *sheet = BR_CONTAINER(part, struct br_sheet, part);
    part->text = NULL;
    if (part->depth == CELL_DEPTH)
        close_cell(sheet);
    else if (part->depth == ROW_DEPTH)
        close_row(sheet);
    else if (is_letter(name, 't'))
        br__string_unescape(&sheet->text, sheet->cell.run_start);
}

struct br_sheet *br__sheet_open(struct br_workbook *workbook, struct br_tab *tab) {
    static const struct br_part_kind kind = {"worksheet", BR_SPREADSHEET_NAMESPACES, on_open,
                                             on_close};
    struct br_sheet *sheet = malloc(sizeof *sheet);
    if (!sheet)
        return NULL;
    *sheet = (struct br_sheet){.workbook = workbook, .tab = tab};
    br__part_open(&sheet->part, &kind, workbook->archive, tab->path);
    return sheet;
}

static void check_size(struct br_sheet *sheet) {
    size_t limit = BR_MAX(br__reading_record_limit(sheet->workbook->reading), HELD_LIMIT);
    if (sheet->part.text && sheet->text.length - sheet->cell.start > BR_CELL_LIMIT)
        fail_at_cell(sheet, br__string_limit_error());
    else if (sheet->held + sheet->text.length > limit)
        fail_at_cell(sheet, br__reading_limit_error("this row, with those just above it,", limit));
}

struct br_sheet_row *br__sheet_next(struct br_sheet *sheet, const struct br_sheet_row *row) {
    struct br_sheet_row *const *next = row ? &row->next : &sheet->first;
    while (!*next && br__part_advance(&sheet->part))
        check_size(sheet);
    return *next;
}

struct br_sheet_row *br__sheet_take(struct br_sheet *sheet) {
    struct br_sheet_row *row = br__sheet_next(sheet, NULL);
    if (row) {
        sheet->first = row->next;
        sheet->held -= row->size;
    }
    return row;
}

bool br__sheet_has_failed(const struct br_sheet *sheet) {
    return sheet->part.error;
}

struct br_error *br__sheet_close(struct br_sheet *sheet) {
    if (!sheet)
        return br_error_no_memory();
    sheet->tab->is_read |= sheet->part.has_ended;
    struct br_error *err = br__part_close(&sheet->part);
    if (err && !err->line)
        err = br__error_in_sheet(err, sheet->tab->name, sheet->number, sheet->cell.column + 1);
    while (sheet->first)
        free(br__sheet_take(sheet));
    br__buf_release(&sheet->cells);
    br__buf_release(&sheet->text);
    free(sheet);
    return err;
}
