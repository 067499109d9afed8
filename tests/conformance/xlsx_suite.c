/* Workbooks from many writers. Each cell must agree with another reader's, which is in NAME.json.
 */
#include <glob.h>
#include <math.h>

#include "format/xlsx/sheet.h"
#include "support/cli.h"

/* Where the two readers differ, or we refuse a file. */
static const struct exception {
    const char *name, *reason;
    const char *differences;
} exceptions[] = {
    {"date", "the other reader puts a duration in words", "  Sheet1!A3 is 255:10:10\n"},
    {"date_1904", "the other reader puts a duration in words", "  Sheet1!A3 is 255:10:10\n"},
    {"has_x000D_", "the other reader leaves _x000D_ as it is", "  Sheet1!A1 is ABC\r\nDEF\n"},
    {"has_x000D_inline", "the other reader leaves _x000D_ as it is", "  Sheet1!A1 is ABC\r\nDEF\n"},
    {"issue252", "a member does not have its stated size",
     "  cannot read 'xl/_rels/workbook.xml.rels'\n"},
    {"pass_protected", "it is encrypted",
     "  is encrypted, so it cannot be read; save it without a password\n"},
};

static const char *address_of(const struct br_sheet_row *row, const struct br_sheet_cell *cell) {
    const char *address = text_of("%u", row->number);
    for (unsigned column = cell->column + 1; column; column = (column - 1) / 26)
        address = text_of("%c%s", 'A' + (column - 1) % 26, address);
    return address;
}

/* The other reader writes every date with a time, and a fraction of a second with six digits. */
static bool is_same_date(const char *ours, const char *theirs) {
    const char *rest = theirs + strlen(ours);
    return strncmp(ours, theirs, strlen(ours)) == 0 && !rest[strspn(rest, "T0:")];
}

static bool is_same(const struct br_sheet_cell *cell, const struct br_value *theirs) {
    char *ours = test_copy(cell->text, cell->length);
    if (!theirs || theirs->type == BR_NULL)
        return cell->kind == BR_CELL_NO_VALUE;
    if (theirs->type == BR_BOOLEAN)
        return strcmp(ours, theirs->flags & BR_TRUE ? "TRUE" : "FALSE") == 0;
    char *text = test_copy(theirs->text, theirs->length);
    if (theirs->type == BR_NUMBER) {
        double number = strtod(text, NULL);
        return cell->kind == BR_CELL_NUMBER &&
               fabs(strtod(ours, NULL) - number) <= fabs(number) * 1e-14;
    }
    return cell->kind == BR_CELL_OTHER ? is_same_date(ours, text) : strcmp(ours, text) == 0;
}

/* Rows that hold only spaces are blank to us. */
static bool is_filled(const struct br_value *value) {
    return value->type != BR_STRING ||
           br__cell_is_filled((struct br_cell){.text = value->text, .length = value->length});
}

/* Adds a line to `differences` for each. `theirs` is NULL if there is nothing to compare with. */
static struct br_error *compare_sheet(struct br_workbook *workbook, struct br_tab *tab,
                                      const struct br_value *theirs, struct br_buf *differences) {
    struct br_sheet *sheet = br__sheet_open(workbook, tab);
    long unmatched = 0;
    for (struct br_sheet_row *row; (row = br__sheet_take(sheet)); free(row)) {
        for (const struct br_sheet_cell *cell = row->cells;
             theirs && cell < row->cells + row->count; cell++) {
            const struct br_value *value = br__value_member(theirs, address_of(row, cell));
            unmatched -= value && is_filled(value);
            if (!is_same(cell, value))
                br__buf_printf(differences, "  %s!%s is %.*s\n", tab->name, address_of(row, cell),
                               (int)cell->length, cell->text);
        }
    }
    if (theirs) {
        BR_EACH_KEY (key, theirs)
            unmatched += is_filled(key + 1);
    }
    if (unmatched)
        br__buf_printf(differences, "  %s lacks %ld cells\n", tab->name, unmatched);
    return br__sheet_close(sheet);
}

static struct br_error *compare_sheets(struct br_workbook *workbook, const struct br_value *theirs,
                                       struct br_buf *differences) {
    struct br_error *err = NULL;
    size_t compared = 0;
    for (size_t i = 0; !err && i < workbook->tab_count; i++) {
        struct br_tab *tab = &workbook->tabs[i];
        const struct br_value *cells = theirs ? br__value_member(theirs, tab->name) : NULL;
        compared += cells != NULL;
        if (tab->path)
            err = compare_sheet(workbook, tab, cells, differences);
    }
    if (theirs && compared != theirs->length)
        br__buf_add_text(differences, "  some sheets are missing\n");
    return err ? err : br__workbook_check_members(workbook);
}

/* Gives the differences, and our error if there is one. */
static const char *compare_workbook(const char *path, const struct br_value *theirs) {
    struct br_file file;
    struct br_buf storage = {0}, differences = {0};
    assert_ok(br__file_open(&file, path, NULL));
    struct br_reading reading = {.options = &(struct br_read_options){0},
                                 .window = br__window_over(&file.stream, &storage),
                                 .plain_file = &file};
    assert_ok(br__window_fill(&reading.window, 1));
    struct br_workbook workbook;
    struct br_error *err = br__workbook_open(&workbook, &reading);
    if (!err)
        err = compare_sheets(&workbook, theirs, &differences);
    if (err)
        br__buf_printf(&differences, "  %s\n", err->message);
    const char *text = text_of("%s", br__buf_text(&differences));
    br_error_free(err);
    br__workbook_close(&workbook);
    br__file_close(&file);
    br__buf_release(&storage);
    br__buf_release(&differences);
    return text;
}

static const struct exception *exception_for(const char *name) {
    for (size_t i = 0; i < BR_COUNT(exceptions); i++)
        if (strcmp(exceptions[i].name, name) == 0)
            return &exceptions[i];
    return NULL;
}

START_TEST(every_cell_agrees_but_for_the_listed_exceptions) {
    glob_t cases;
    ck_assert_int_eq(glob(corpus("xlsx/*.xls?"), 0, NULL, &cases), 0);
    const char *wrong = "";
    for (char **path = cases.gl_pathv; *path; path++) {
        const char *stem = test_copy(*path, strlen(*path) - strlen(".xlsx"));
        const char *name = strrchr(stem, '/') + 1, *json = text_of("%s.json", stem);
        const char *differences =
            compare_workbook(*path, file_exists(json) ? load_json(json) : NULL);
        const struct exception *exception = exception_for(name);
        if (exception)
            printf("xlsx exception: %s: %s\n", name, exception->reason);
        if (strcmp(differences, exception ? exception->differences : "") != 0)
            wrong = text_of("%s%s:\n%.300s\n", wrong, name, differences);
    }
    fflush(stdout);
    ck_assert_msg(!*wrong, "%.3500s", wrong);
    ck_assert_uint_eq(cases.gl_pathc, 67);
    globfree(&cases);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, every_cell_agrees_but_for_the_listed_exceptions);
}
