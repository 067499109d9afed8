/*
 * The xlsx format, and the choice of the sheet that holds its table. A workbook is a zip of XML
 * parts: workbook.c opens it, sheet.c gives a sheet's cells as text, and sheet_table.c reads those
 * with the logic that CSV has.
 */
#include "format/format.h"
#include "format/xlsx/sheet_table.h"

enum { LISTED_SHEETS = 12 };

#define EACH_TAB(tab, workbook)                                                                    \
    for (struct br_tab * (tab) = (workbook)->tabs;                                                 \
         (tab) < (workbook)->tabs + (workbook)->tab_count; (tab)++)

/* The sheets that pass some test. */
struct candidates {
    struct br_tab *first;
    size_t count;
    struct br_buf names;
};

static void add_candidate(struct candidates *candidates, struct br_tab *tab) {
    if (!candidates->count++)
        candidates->first = tab;
    if (candidates->count <= LISTED_SHEETS)
        br__buf_printf(&candidates->names, "%s'%s'%s", candidates->count > 1 ? ", " : "", tab->name,
                       tab->is_hidden ? " (hidden)" : "");
    else if (candidates->count == LISTED_SHEETS + 1)
        br__buf_add_text(&candidates->names, " and more");
}

static struct br_error *refuse_choice(const char *cause, struct candidates *candidates) {
    return br_error_new(BR_SYNTAX, "%s; choose one with --sheet: %s", cause,
                        br__buf_text(&candidates->names));
}

/* A name goes before a number, since a sheet may be called "2026". */
static struct br_tab *find_named(struct br_workbook *workbook, const char *wanted) {
    const struct br_cell name = {.text = wanted, .length = (uint32_t)strlen(wanted)};
    EACH_TAB(tab, workbook)
    if (br__cell_is_word(name, tab->name))
        return tab;
    uint32_t number = br__part_number(name.text, name.length);
    return number && number <= workbook->tab_count ? &workbook->tabs[number - 1] : NULL;
}

static struct br_error *choose_named(struct br_workbook *workbook, const char *wanted,
                                     struct br_tab **chosen) {
    *chosen = find_named(workbook, wanted);
    if (*chosen && (*chosen)->path)
        return NULL;
    struct candidates all = {0};
    EACH_TAB(tab, workbook)
    if (tab->path)
        add_candidate(&all, tab);
    struct br_error *err =
        br_error_new(BR_SYNTAX, "--sheet '%s' names no sheet of cells; the workbook has %s", wanted,
                     all.count ? br__buf_text(&all.names) : "none");
    br__buf_release(&all.names);
    return err;
}

static struct br_error *find_filled(struct br_workbook *workbook, bool are_hidden,
                                    struct candidates *filled) {
    EACH_TAB(tab, workbook) {
        if (!tab->path || tab->is_hidden != are_hidden)
            continue;
        struct br_sheet *sheet = br__sheet_open(workbook, tab);
        if (sheet && br__sheet_next(sheet, NULL))
            add_candidate(filled, tab);
        struct br_error *err = br__sheet_close(sheet);
        if (err)
            return err;
    }
    return NULL;
}

static struct br_error *choose_by_schema(struct br_workbook *workbook, struct candidates *filled,
                                         struct br_tab **chosen) {
    struct candidates fitting = {0};
    struct br_error *err = NULL;
    EACH_TAB(tab, workbook) {
        bool fits = false;
        if (!err && tab->path && !tab->is_hidden)
            err = br__sheet_table_try(workbook, tab, &fits);
        if (fits)
            add_candidate(&fitting, tab);
    }
    *chosen = fitting.first;
    if (!err && !fitting.count)
        err = refuse_choice("no sheet has a header that fits the schema", filled);
    else if (!err && fitting.count > 1)
        err = refuse_choice("several sheets fit the schema", &fitting);
    br__buf_release(&fitting.names);
    return err;
}

/* A plain check needs no choice, so it may leave *chosen NULL. */
static struct br_error *choose(struct br_workbook *workbook, struct candidates *filled,
                               struct br_tab **chosen) {
    const struct br_visitor *visitor = workbook->reading->visitor;
    struct br_error *err = find_filled(workbook, false, filled);
    if (err || filled->count == 1) {
        *chosen = filled->first;
        return err;
    }
    if (!filled->count && (err = find_filled(workbook, true, filled)))
        return err;
    if (!filled->count)
        return br_error_new(BR_SYNTAX, "the workbook has no cells");
    if (!visitor)
        return NULL;
    if (filled->first->is_hidden)
        return refuse_choice("only hidden sheets have cells", filled);
    if (!visitor->column_count)
        return refuse_choice("several sheets have cells", filled);
    return choose_by_schema(workbook, filled, chosen);
}

/* Beside a table there may be a cover or a summary, of which only the cells are checked. */
static struct br_error *read_sheets(struct br_workbook *workbook) {
    const struct br_reading *reading = workbook->reading;
    const char *wanted = reading->options->sheet;
    struct br_tab *chosen = NULL;
    struct candidates filled = {0};
    struct br_error *err =
        wanted ? choose_named(workbook, wanted, &chosen) : choose(workbook, &filled, &chosen);
    br__buf_release(&filled.names);
    if (err)
        return err;
    bool reads_all = !wanted && !reading->visitor;
    EACH_TAB(tab, workbook)
    if (tab == chosen || (reads_all && tab->path && !br__archive_is_broken(workbook->archive)))
        br__sheet_table_read(workbook, tab, tab == chosen);
    return NULL;
}

/* Records cannot be taken back, so for them the checksums are compared first. */
static struct br_error *read_workbook(struct br_reading *reading) {
    struct br_workbook workbook;
    struct br_error *err = br__workbook_open(&workbook, reading);
    if (!err && reading->cutter)
        err = br__workbook_check_members(&workbook);
    if (!err)
        err = read_sheets(&workbook);
    if (!err && !reading->cutter && !reading->findings.problem_count)
        err = br__workbook_check_members(&workbook);
    br__workbook_close(&workbook);
    return err;
}

static const struct br_dialect dialects[] = {
    {".xlsm", "application/vnd.ms-excel.sheet.macroEnabled.12"},
    {0},
};

const struct br_format br__xlsx_format = {
    .name = "xlsx",
    .extensions = {".xlsx"},
    .dialects = dialects,
    .media_types = {"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
                    "application/vnd.ms-excel.sheet.macroEnabled.12"},
    .read = read_workbook,
    .has_records = true,
    .has_values = true,
    .cut = read_workbook,
    .parse = br__sheet_record_parse,
    .layout = BR_LAYOUT_ROWS,
    .listed_as = &br__csv_format,
};
