/* Rows as typed objects. */
#include "support/content.h"

/* The rows of the tables leave out what they do not set. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define TYPE(name) (1U << BR_##name)
enum { ANY = 0x3f };

static const struct br_column columns[] = {
    {"id", TYPE(STRING), true},
    {"qty", TYPE(NUMBER), true},
    {"price", TYPE(NUMBER) | TYPE(NULL)},
    {"paid", TYPE(BOOLEAN)},
    {"gr\xc3\xb6\xc3\x9f"
     "e",
     TYPE(STRING) | TYPE(NUMBER)},
    {"note", ANY},
    {"day", TYPE(STRING), .date = BR_COLUMN_DATE},
    {"at", TYPE(STRING), .date = BR_COLUMN_DATE_TIME},
};

static struct read_result read_typed(const char *text, struct br_read_options options) {
    return read_text(text, (struct read_setup){"csv", options, .values = true, .columns = columns,
                                               .column_count = BR_COUNT(columns)});
}

#define QTY(number) "{\"id\":\"a\",\"qty\":" number "}\n"
#define DAY(date) "{\"day\":\"" date "\"}\n"

static const char *const missing[] = {"NA", "\\N"};

static const struct {
    const char *text, *values;
    struct br_read_options options;
} tables[] = {
    {"id,qty,price,paid\n00420, 007 ,+.5,TRUE\n x ,\"1e3\",-2.50,\xc2\xa0"
     "false\n",
     "{\"id\":\"00420\",\"qty\":7,\"price\":0.5,\"paid\":true}\n"
     "{\"id\":\" x \",\"qty\":1e3,\"price\":-2.50,\"paid\":false}\n"},
    {"id,qty,price,paid,note,other\n,1, ,\"\",,\n", "{\"qty\":1,\"price\":null,\"note\":null}\n"},
    {"id,qty,paid,note\na,\"1,234.5\",yes,5\n",
     "{\"id\":\"a\",\"qty\":1234.5,\"paid\":true,\"note\":\"5\"}\n"},
    {"\xef\xbb\xbf\"ID\", Qty ,Other\na,1,b\n", "{\"id\":\"a\",\"qty\":1,\"Other\":\"b\"}\n"},
    {"ID,id,qty\nb,a,1\n", "{\"ID\":\"b\",\"id\":\"a\",\"qty\":1}\n"},
    {"id,qty,GR\xc3\x96\xc3\x9f"
     "E\n,,42\n,,042\n,,XL\n",
     "{\"gr\xc3\xb6\xc3\x9f"
     "e\":42}\n{\"gr\xc3\xb6\xc3\x9f"
     "e\":\"042\"}\n{\"gr\xc3\xb6\xc3\x9f"
     "e\":\"XL\"}\n"},
    {"Made,today\nNote,none\n\nid,qty\na,1\n", QTY("1")},
    {"Note,none\nPaid,no\nid,qty,x\na,1,\n", QTY("1")},
    {"Note\nid,qty\na,1\n", QTY("1")},
    {"# columns: id, qty, x\nid,qty,x\na,1,\n", QTY("1")},
    {"id;qty;a,b,c\na;1;,,\n", "{\"id\":\"a\",\"qty\":1,\"a,b,c\":\",,\"}\n"},
    {"id,qty,qty,,\na,,1,,\n", QTY("1")},
    {"a,1\n", QTY("1"), {.no_header = true}},
    {"id;qty\na;1,5\na;1,234\na;1.234\na;1.234,5\n",
     QTY("1.5") QTY("1.234") QTY("1234") QTY("1234.5")},
    {"id;qty\na;1.234\na;2.5\n", QTY("1.234") QTY("2.5")},
    {"id;qty\na;0.234\n", QTY("0.234")},
    {"id;qty\na;1,234\na;12.50\n", QTY("1234") QTY("12.50")},
    {"id,qty\na,1.234\n", QTY("1.234")},
    {"id,qty\na,\"1,234\"\na,\"-1,234,567\"\na,\"12,34,567.5\"\n",
     QTY("1234") QTY("-1234567") QTY("1234567.5")},
    {"id;qty\na;1 234\na;1\u202f234,5\na;1'234\n", QTY("1234") QTY("1234.5") QTY("1234")},
    {"id;qty\na;1,23,4\na;12 34\na;1.2.3\n", QTY("\"1,23,4\"") QTY("\"12 34\"") QTY("\"1.2.3\"")},
    {"id|qty\na|-1,5e3\n", QTY("-1.5e3")},
    {"id;qty\na;1.234\n", QTY("1.234"), {.decimal = '.'}},
    {"id;qty\na;1.234\n", QTY("1234"), {.decimal = ','}},
    {"id,qty\na,\"1,5\"\n", QTY("1.5")},
    {"id,qty,paid\na,NA,\\N\nNA,1,No\n",
     "{\"id\":\"a\"}\n{\"qty\":1,\"paid\":false}\n",
     {.missing = {missing, 2}}},
    {"id,qty,paid,day\n,+1,yes,14.03.2026\n, 1,TRUE,\n,1.234,true,\n",
     "{\"qty\":\"+1\",\"paid\":\"yes\",\"day\":\"14.03.2026\"}\n{\"qty\":\" "
     "1\",\"paid\":\"TRUE\"}\n{\"qty\":1.234,\"paid\":true}\n",
     {.strict_cells = true}},
    {"id,qty,day\n,,01.02.2026\n,,14/03/2026\n", DAY("2026-02-01") DAY("2026-03-14")},
    {"id,qty,day\n,,1/2/2026\n,,3/14/2026 0:00\n", DAY("2026-01-02") DAY("2026-03-14")},
    {"id,qty,day\n,,1/2/2026\n", DAY("2026-01-02"), {.date_order = BR_MONTH_FIRST}},
    {"id;qty;day\n;;2026/3/4\n;;4 Mar 2026\n;;March 4, 2026\n;;3.3.2026\n",
     DAY("2026-03-04") DAY("2026-03-04") DAY("2026-03-04") DAY("2026-03-03")},
    {"id,qty,day\n,,30.02.2026\n,,14.03.26\n,,14.03.2026 9:30\n",
     DAY("30.02.2026") DAY("14.03.26") DAY("14.03.2026 9:30")},
    {"id,qty,at\n,,3/14/2026 12:05 AM +0100\n,,2026-03-14 09:30:00.5 UTC\n,,3/14/2026 9:30\n",
     "{\"at\":\"2026-03-14T00:05:00+01:00\"}\n{\"at\":\"2026-03-14T09:30:00.5Z\"}\n{\"at\":\"2026-"
     "03-14T09:30:00\"}\n"},
    {"id,qty\na,\"1,5\"\n", QTY("1.5"), {.decimal = ','}},
};

START_TEST(cells_take_the_type_of_their_property) {
    struct read_result result = read_typed(tables[_i].text, tables[_i].options);
    ck_assert_str_eq(result.problems, "");
    ck_assert_str_eq(result.values, tables[_i].values);
}
END_TEST

static const struct {
    const char *text, *problem;
} faults[] = {
    {"id,price\na,1\nb,2\n", "1:1: schema: required column 'qty' is missing\n"},
    {"Title\nid,qyt\na,1\nb,2\n",
     "2:4: schema: required column 'qty' is missing; the header has 'qyt'"},
    {"a,1\nb,2\nc,3\n",
     "1:1: schema: no column is named after a property of the schema, such as 'id'"},
    {"id,qty,qty\na,1,\nb,,2\n", "1:8: syntax: the header has 'qty' over more than one filled"},
    {"id,Qty,QTY\na,1,2\nb,1,2\n", "1:8: syntax: the header has 'qty' over"},
    {"id;qty\na;12\nb;1,234\n", "3:3: syntax: '1,234' may have"},
    {"id,qty\na,12\nb,\"1,234\"\n", "3:3: syntax: '1,234' may have"},
    {"id\tqty\na\t12\nb\t1.234\n", "3:3: syntax: '1.234' may have"},
    {"id,qty,day\na,1,03/04/2026\nb,1,04/04/2026\n",
     "2:5: syntax: the column of '03/04/2026' does not show whether the day or the month is first; "
     "use --date-order"},
    {"id,qty,day\na,1,14/03/2026\nb,1,03/14/2026\n", "--date-order"},
    {"id;qty\na;12\nb;1.234\n", "3:3: syntax: '1.234' may have a decimal mark or a thousands "
                                "separator; name the decimal mark with --decimal"},
    {"id\tqty\na\t1,234\nb\t2,000\n", "2:3: syntax: '1,234' may have"},
};

START_TEST(a_fault_of_the_table_is_one_problem) {
    struct read_result result = read_typed(faults[_i].text, (struct br_read_options){0});
    assert_contains(result.problems, faults[_i].problem);
    ck_assert_uint_eq(result.findings.problem_count, 1);
    ck_assert_uint_eq(result.findings.records, 2);
    ck_assert_str_eq(result.values, "");
}
END_TEST

START_TEST(what_the_first_rows_do_not_show_is_judged_in_its_row) {
    struct br_buf text = {0};
    br__buf_add_text(&text, "id;qty;id\n");
    for (int row = 0; row < 20000; row++)
        br__buf_add_text(&text, "a;1;\n");
    br__buf_add_text(&text, "a;1.234;\na;1;b\n");
    struct read_result result = read_typed(br__buf_text(&text), (struct br_read_options){0});
    assert_contains(result.problems, "20002:3: syntax: '1.234' may have");
    assert_contains(result.problems, "20003:5: syntax: the header has 'id' over");
    ck_assert_uint_eq(result.findings.problem_count, 2);
    br__buf_release(&text);
}
END_TEST

START_TEST(a_title_may_be_the_name_of_the_only_property) {
    struct read_setup setup = {"csv", .values = true, .columns = &columns[1], .column_count = 1};
    ck_assert_str_eq(read_text("Qty\nid,qty\na,1\n", setup).values, QTY("1"));
}
END_TEST

START_TEST(values_know_the_line_and_column_of_their_cell) {
    struct read_setup setup = {"csv", .values = true, .refused_key = "qty"};
    ck_assert_str_eq(
        read_text("T\rid, qty\r\n\"\xc3\xa9\r\n\xc3\xa9\", 1\nb, \"2\"", setup).problems,
        "4:5: schema: refused\n5:4: schema: refused\n");
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, cells_take_the_type_of_their_property, tables);
    add_table_test(tests, a_fault_of_the_table_is_one_problem, faults);
    tcase_add_test(tests, what_the_first_rows_do_not_show_is_judged_in_its_row);
    tcase_add_test(tests, a_title_may_be_the_name_of_the_only_property);
    tcase_add_test(tests, values_know_the_line_and_column_of_their_cell);
}
