/*
 * The xlsx format, and the choice of the sheet that holds its table. A workbook is a zip of XML
 * parts: workbook.c opens it, sheet.c gives a sheet's cells as text, and sheet_table.c reads those
 * with the logic that CSV has.
 */
#include <stdio.h>

#include "format/format.h"
#include "format/xlsx/sheet_table.h"

enum { LISTED_SHEETS = 12 };

/* The sheets that pass some test. */
struct sheet_list {
    struct br_tab *first;
    size_t count;
    char names[LISTED_SHEETS * (BR_SHEET_NAME_SIZE + sizeof ", '' (hidden)") + sizeof " and more"];
};

static void add_sheet(struct sheet_list *list, struct br_tab *tab) {
    if (!list->count++)
        list->first = tab;
    size_t length = strlen(list->names), room = sizeof list->names - length;
    const char *note = tab->is_hidden ? " (hidden)" : "";
    if (list->count <= LISTED_SHEETS)
        snprintf(list->names + length, room, "%s'%s'%s", length ? ", " : "", tab->name, note);
    else if (list->count == LISTED_SHEETS + 1)
        snprintf(list->names + length, room, " and more");
}

static struct br_error *refuse_choice(const char *cause, const struct sheet_list *list) {
    return br_error_new(BR_SYNTAX, "%s; choose one with --sheet: %s", cause, list->names);
}

/* A name goes before a number, since a sheet may be called "2026". */
static struct br_tab *find_named(struct br_workbook *workbook, const char *wanted) {
    const struct br_cell name = {.text = wanted, .length = (uint32_t)strlen(wanted)};
    BR_EACH_TAB (tab, workbook)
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
    struct sheet_list all = {0};
    BR_EACH_TAB (tab, workbook)
        if (tab->path)
            add_sheet(&all, tab);
    return br_error_new(BR_SYNTAX, "--sheet '%s' names no sheet of cells; the workbook has %s",
                        wanted, all.count ? all.names : "none");
}

static struct br_error *find_filled(struct br_workbook *workbook, bool are_hidden,
                                    struct sheet_list *filled) {
    BR_EACH_TAB (tab, workbook) {
        if (!tab->path || tab->is_hidden != are_hidden)
            continue;
        struct br_sheet *sheet = br__sheet_open(workbook, tab);
        tab->has_cells = sheet && br__sheet_next(sheet, NULL);
        if (tab->has_cells)
            add_sheet(filled, tab);
        struct br_error *err = br__sheet_close(sheet);
        if (err)
            return err;
    }
    return NULL;
}

/* A sheet with most of the chosen one's columns is likely to hold rows too, under a typo. */
static struct br_error *refuse_near_fit(struct br_workbook *workbook, const struct br_tab *chosen) {
    BR_EACH_TAB (tab, workbook)
        if (tab != chosen && tab->named_columns * 2 > chosen->named_columns)
            return br_error_new(BR_SYNTAX,
                                "the sheet '%s' fits the schema, and '%s' nearly does; choose one "
                                "with --sheet",
                                chosen->name, tab->name);
    return NULL;
}

static struct br_error *choose_by_schema(struct br_workbook *workbook,
                                         const struct sheet_list *filled, struct br_tab **chosen) {
    struct sheet_list fitting = {0};
    BR_EACH_TAB (tab, workbook) {
        struct br_error *err = tab->has_cells ? br__sheet_table_try(workbook, tab) : NULL;
        if (err)
            return err;
        if (tab->fits)
            add_sheet(&fitting, tab);
    }
    if (!fitting.count)
        return refuse_choice("no sheet has a header that fits the schema", filled);
    if (fitting.count > 1)
        return refuse_choice("several sheets fit the schema", &fitting);
    *chosen = fitting.first;
    return refuse_near_fit(workbook, *chosen);
}

/* A plain check needs no choice, so it may leave *chosen NULL. */
static struct br_error *choose(struct br_workbook *workbook, struct br_tab **chosen) {
    const struct br_visitor *visitor = workbook->reading->visitor;
    struct sheet_list filled = {0};
    struct br_error *err = find_filled(workbook, false, &filled);
    if (err || filled.count == 1) {
        *chosen = filled.first;
        return err;
    }
    if (!filled.count && (err = find_filled(workbook, true, &filled)))
        return err;
    if (!filled.count)
        return br_error_new(BR_SYNTAX, "the workbook has no cells");
    if (!visitor)
        return NULL;
    if (filled.first->is_hidden)
        return refuse_choice("only hidden sheets have cells", &filled);
    if (!visitor->column_count)
        return refuse_choice("several sheets have cells", &filled);
    return choose_by_schema(workbook, &filled, chosen);
}

/* Hidden sheets have not been opened, so each is taken to have cells. */
static void tell_of_others(struct br_workbook *workbook, const struct br_tab *chosen) {
    struct br_cutter *cutter = workbook->reading->cutter;
    struct sheet_list others = {0};
    BR_EACH_TAB (tab, workbook)
        if (tab != chosen && tab->path && (tab->has_cells || tab->is_hidden))
            add_sheet(&others, tab);
    if (!others.count || !cutter || !cutter->tell)
        return;
    char text[sizeof others.names + 2 * BR_SHEET_NAME_SIZE];
    snprintf(text, sizeof text, "the records come from the sheet '%s', and none from %s",
             chosen->name, others.names);
    cutter->tell(cutter, text);
}

/* Beside a table there may be a cover or a summary, of which only the cells are checked. */
static struct br_error *read_sheets(struct br_workbook *workbook) {
    const struct br_reading *reading = workbook->reading;
    const char *wanted = reading->options->sheet;
    struct br_tab *chosen = NULL;
    struct br_error *err =
        wanted ? choose_named(workbook, wanted, &chosen) : choose(workbook, &chosen);
    if (err)
        return err;
    if (chosen && !wanted)
        tell_of_others(workbook, chosen);
    bool reads_all = !wanted && !reading->visitor;
    BR_EACH_TAB (tab, workbook)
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
    .add_reject = br__sheet_record_add_reject,
};
