/* The text of a workbook's cells, and workbooks that are damaged. */
#include <time.h>

#include "format/xlsx/stored_number.h"
#include "support/content.h"
#include "support/workbook.h"

#define STYLED(value) "<c s='3'><v>" value "</v></c>"
#define FROM_1904 "<workbookPr date1904='true'/><x:workbookPr xmlns:x='urn:other'/>"

static struct read_result read_cell(const char *cell, struct test_workbook workbook) {
    workbook.sheets[0] = (struct test_sheet){"Orders", rows_of(text_of("id|v\nx|%s", cell))};
    workbook.strings = "<si><t>first</t></si><si/><si><r><rPr><b/></rPr><t>a </t></r>\n"
                       "<r><t>_x0041_</t></r><rPh><t>reading</t></rPh></si>";
    write_workbook("a.xlsx", workbook);
    return read_path("a.xlsx", (struct read_setup){"xlsx", .values = true});
}

static const struct {
    const char *cell, *text, *format, *properties;
} cells[] = {
    {"<c t='s'><v>0</v></c>", "first"},
    {"<c t='s'><v>1</v></c>", ""},
    {"<c t='s'><v> 2 </v></c>", "a A"},
    {"<c t='s'><v/></c>", ""},
    {"<c t='inlineStr'><v>9</v><is><r><t>a&amp;</t></r><r><t><![CDATA[<]]></t></r></is></c>",
     "a&<"},
    {"<c t='str'><f>A1</f><v>a_x000D__x005F_x000D__xD83D__xDE00__xD83D_</v></c>",
     "a\\r_x000D_\U0001F600_xD83D_"},
    {"<c t='str'><f>A1</f><v/></c>", ""},
    {"<c><f>1-1</f><v>0</v></c>", "0"},
    {"<c t='b'><v>1</v></c>", "TRUE"},
    {"<c t='d' s='1'><v>2026-03-14T00:00:00.000Z</v></c>", "2026-03-14"},
    {"<c t='d' s='1'><v>2026-03-14T09:30:00</v></c>", "2026-03-14T09:30:00"},
    {"<c s=''><v>0.30000000000000004</v></c>", "0.3"},
    {"<c s='99'><v>-19.989999999999998</v></c>", "-19.99"},
    {"99.999999999999986", "100"},
    {"1.2E-2", "0.012"},
    {"1.5e-20", "1.5E-20"},
    {"-0.0", "0"},
    {"999999999999999", "999999999999999"},
    {STYLED("6.02E+23"), "6.02E+23", "0.00E+00"},
    {STYLED("0.155"), "0.155", "0%"},
    {STYLED("3"), "3", "[Red]0.0 \"days\";\\d"},
    {STYLED("420"), "00420", "00000"},
    {STYLED("123456"), "123456", "00000"},
    {STYLED("4.5"), "4.5", "00000"},
    {STYLED("12345678"), "012-34-5678", "000\\-00\\-0000"},
    {"<c s='1'><v>46095</v></c>", "2026-03-14"},
    {"<c s='1'><v>44633</v></c>", "2026-03-14", .properties = FROM_1904},
    {"<c s='1'><v>0</v></c>", "1904-01-01", .properties = FROM_1904},
    {"<c s='1'><v>59</v></c>", "1900-02-28"},
    {"<c s='1'><v>-1</v></c>", "-1"},
    {"<c s='1'><v>20260314</v></c>", "20260314"},
    {"<c s='1'><v>46095.395833333328</v></c>", "2026-03-14T09:30:00"},
    {"<c s='2'><v>46094.999999999993</v></c>", "2026-03-14T00:00:00"},
    {STYLED("46095"), "2026-03-14", "[$-407]mmmm\\ yy;@"},
    {STYLED("0.39583912037037"), "09:30:00.500", "mm:ss.000", FROM_1904},
    {STYLED("1.5"), "36:00:00", "[h]:mm"},
};

START_TEST(a_cell_is_read_as_text) {
    struct read_result result =
        read_cell(cells[_i].cell, (struct test_workbook){.format = cells[_i].format,
                                                         .properties = cells[_i].properties,
                                                         .is_strict = _i % 2});
    ck_assert_str_eq(result.problems, "");
    ck_assert_str_eq(result.values, text_of("{\"id\":\"x\",\"v\":\"%s\"}\n", cells[_i].text));
}
END_TEST

static const struct {
    const char *cell, *problem, *properties;
} faults[] = {
    {"<c t='e'><f>1/0</f><v>#DIV/0!</v></c>", "2:2: syntax: Orders!B2: the cell holds the error"},
    {"<c><f>A1</f><v/></c>", "Orders!B2: the formula has no stored value"},
    {"<c t='str'><f>A1</f></c>", "Orders!B2: the formula has no stored value"},
    {"<c><f>A1</f><v>0</v></c>", "no stored value", "<calcPr fullCalcOnLoad='1'/>"},
    {"4.11111111111111E+15", "Orders!B2: 4111111111111110 has over 15 digits"},
    {"<c t='s'><v>3</v></c>", "Orders!B2: the cell is corrupt"},
    {"<c><v>1,5</v></c>", "Orders!B2: the cell is corrupt"},
    {"<c t='b'><v>2</v></c>", "Orders!B2: the cell is corrupt"},
    {"<c r='A2'><v>1</v></c>", "Orders!A2: the sheet is corrupt: the next cell"},
    {"<c r='XFE2'><v>1</v></c>", "Orders!A2: the sheet is corrupt: the next cell"},
    {"<c r='AB2'><v>1</v></c>", "2:28: syntax: Orders!AB2: column 28 is filled, but has no name"},
    {"</row><row r='2'>", "the sheet is corrupt: the next row"},
    {"<c><v>1</c>", "Orders!B2: the workbook is corrupt: in 'xl/sheet1.xml'"},
    {"<c><v>&nbsp;</v></c>", "the workbook is corrupt"},
};

START_TEST(a_faulty_cell_is_named_and_gives_no_value) {
    struct read_result result =
        read_cell(faults[_i].cell, (struct test_workbook){.properties = faults[_i].properties});
    assert_contains(result.problems, faults[_i].problem);
    ck_assert_uint_eq(result.findings.problem_count, 1);
    if (!strstr(faults[_i].cell, "<row"))
        ck_assert_str_eq(result.values, "");
}
END_TEST

static const char *text_of_number(double stored, enum br_style_kind kind, char *out) {
    char digits[32];
    int length = snprintf(digits, sizeof digits, "%.17g", stored);
    out[br__stored_number_write(digits, length, &(struct br_style){.kind = kind}, false, out)
            .length] = 0;
    return out;
}

START_TEST(numbers_and_times_come_back_as_they_were_typed) {
    struct random random = {1};
    char typed[64], got[BR_NUMBER_TEXT_SIZE];
    for (int round = 0; round < 4000; round++) {
        snprintf(typed, sizeof typed, "%.15g",
                 (double)(1 + random_below(&random, 999999999999999)) /
                     (double)(1 + random_below(&random, 9999)));
        ck_assert_str_eq(text_of_number(strtod(typed, NULL), BR_STYLE_NUMBER, got), typed);

        const int64_t day = 86400, days_to_1970 = 25569;
        int64_t seconds = 61 * day + (int64_t)random_below(&random, 2958400 * day);
        time_t time = seconds - days_to_1970 * day;
        strftime(typed, sizeof typed, "%FT%T", gmtime_r(&time, &(struct tm){0}));
        ck_assert_str_eq(text_of_number((double)seconds / 86400, BR_STYLE_DATE_TIME, got), typed);
    }
}
END_TEST

START_TEST(a_workbook_that_is_cut_fails_and_one_that_is_changed_gives_no_other_values) {
    write_grid("a.xlsx", "id|day\n1|<c s='1'><v>46095</v></c>");
    size_t length;
    char *bytes = read_file("a.xlsx", &length);
    const struct read_setup setup = {"xlsx", .values = true};
    const char *values = "{\"id\":\"1\",\"day\":\"2026-03-14\"}\n";
    ck_assert_str_eq(read_bytes(bytes, length, setup).values, values);
    for (size_t at = 0; at < length; at++) {
        ck_assert_msg(*read_bytes(bytes, at, setup).problems, "good when cut at %zu", at);
        bytes[at] ^= 4;
        struct read_result changed = read_bytes(bytes, length, setup);
        ck_assert_msg(*changed.problems || !strcmp(changed.values, values), "byte %zu", at);
        bytes[at] ^= 4;
    }
}
END_TEST

/* What follows each row may mislead the worker that starts in the middle of a block. */
static const struct {
    const char *number_name, *between;
} layouts[] = {
    {"r", ""},
    {"other", ""},
    {"r", "<!-- </row><row r='999999'><c><v>1</v></c></row> -->"},
    {"r", "<x xmlns='urn:x'><row></row></x>"},
};

START_TEST(workers_that_share_a_sheet_give_the_result_of_one) {
    enum { ROWS = 3000 };
    struct br_buf rows = {0};
    br__buf_add_text(&rows, rows_of("id|v"));
    for (int i = 2; i <= ROWS; i++)
        br__buf_printf(&rows,
                       "<row %s='%d' pad='%0900d'><c><v>%d</v></c><c t='%s'><v>1</v></c></row>%s",
                       layouts[_i].number_name, i, 0, i, i % 300 ? "n" : "e", layouts[_i].between);
    write_workbook("a.xlsx", (struct test_workbook){{{"Orders", br__buf_text(&rows)}}});
    br__buf_release(&rows);
    struct read_result one = read_path("a.xlsx", (struct read_setup){"xlsx"});
    struct read_result two = read_path("a.xlsx", (struct read_setup){"xlsx", .threads = 2});
    ck_assert_uint_eq(two.findings.records, ROWS - 1);
    ck_assert_uint_eq(two.findings.problem_count, ROWS / 300);
    ck_assert_str_eq(two.problems, one.problems);
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, workers_that_share_a_sheet_give_the_result_of_one, layouts);
    add_table_test(tests, a_cell_is_read_as_text, cells);
    add_table_test(tests, a_faulty_cell_is_named_and_gives_no_value, faults);
    tcase_add_test(tests, numbers_and_times_come_back_as_they_were_typed);
    tcase_add_test(tests,
                   a_workbook_that_is_cut_fails_and_one_that_is_changed_gives_no_other_values);
}
