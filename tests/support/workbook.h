/* Writing small workbooks. */
#ifndef TESTS_SUPPORT_WORKBOOK_H
#define TESTS_SUPPORT_WORKBOOK_H

#include "support/test.h"

struct test_sheet {
    const char *name;
    const char *rows;  /**< What <sheetData> holds. NULL makes the sheet a chart. */
    const char *state; /**< Such as "hidden". Optional. */
};

/** Only the first sheet must be set. */
struct test_workbook {
    struct test_sheet sheets[4];
    const char *strings;    /**< What <sst> holds. */
    const char *format;     /**< The code of style 3. Style 1 is a date, and 2 has a time too. */
    const char *properties; /**< More elements for <workbook>. */
    bool is_strict;
};

/** The parts stay in the folder "parts", for a test that changes them and packs them again. */
void write_workbook(const char *path, struct test_workbook workbook);

/** A workbook of one sheet, "Orders", from a grid as rows_of() takes it. */
void write_grid(const char *path, const char *grid);

/**
 * The rows of a grid, in which a line end parts rows and "|" parts cells. A cell that starts with
 * "<" is XML, and any other is as cell_of() makes it.
 */
const char *rows_of(const char *grid);

/** A stored number if `text` is a plain one, a boolean for TRUE and FALSE, and else text. */
const char *cell_of(const char *text);
const char *text_cell(const char *text);

#endif
