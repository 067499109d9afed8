/* A workbook's zip, and all that its sheets need: their list, the styles and the shared strings. */
#ifndef BR_FORMAT_XLSX_WORKBOOK_H
#define BR_FORMAT_XLSX_WORKBOOK_H

#include "format/xlsx/shared_strings.h"
#include "format/xlsx/styles.h"

/** A sheet as the workbook lists it. */
struct br_tab {
    const char *name;
    const char *path; /**< NULL for a chart, or any other sheet that has no cells. */
    bool is_hidden;
    bool is_read; /**< To its end, so its checksum has been compared. */

    /* These are found only where they are needed to choose a sheet. */
    bool has_cells;
    bool fits;            /**< Its header can be bound to the schema. */
    size_t named_columns; /**< Those of the schema that its header names, mistyped or not. */
};

struct br_workbook {
    struct br_reading *reading;
    struct br_file file;
    struct br_allowance allowance;
    struct br_archive *archive; /**< It serves one sheet at a time. */
    struct br_tab *tabs;
    size_t tab_count;
    bool counts_from_1904;
    bool awaits_calculation; /**< Its writer could not calculate, and left that to Excel. */
    struct br_buf styles;
    struct br_shared_strings strings;
    const char *strings_path; /* or NULL */
    struct br_arena names;
};

#define BR_EACH_TAB(tab, workbook)                                                                 \
    for (struct br_tab * (tab) = (workbook)->tabs;                                                 \
         (tab) < (workbook)->tabs + (workbook)->tab_count; (tab)++)

/** Opens the content of `reading`, whose window holds its first block. Close it even on error. */
struct br_error *br__workbook_open(struct br_workbook *workbook, struct br_reading *reading);

/** Unpacks every member that has not been read yet, to see that it is whole. */
struct br_error *br__workbook_check_members(struct br_workbook *workbook);

void br__workbook_close(struct br_workbook *workbook);

#endif
