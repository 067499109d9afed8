/* Dialects, headers and faults. */
#include "support/content.h"

/* The rows of the tables leave out what they do not set. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define TABLE "{\"a\":\"1\",\"b\":\"x\"}\n{\"a\":\"2\",\"b\":\"y\"}\n"

/* Reads with and without values, which must find the same. */
static struct read_result read_csv(const char *text, const char *format,
                                   struct br_read_options options) {
    struct read_setup setup = {format ? format : "csv", options, .values = true};
    struct read_result result = read_text(text, setup);
    setup.values = false;
    struct read_result bare = read_path("content", setup);
    ck_assert_str_eq(bare.problems, result.problems);
    ck_assert_uint_eq(bare.findings.records, result.findings.records);
    return result;
}

static const struct {
    const char *text;
    char delimiter;
    unsigned header_line;
    const char *values, *format;
    struct br_read_options options;
} tables[] = {
    {"a,b\n1,x\n2,y\n", ',', 1, TABLE},
    {"a, b, c\n1,\"x\", y\n", ',', 1, "{\"a\":\"1\",\"b\":\"x\",\"c\":\"y\"}\n"},
    {"\"a\",\"b\"\n1,\"x\"\n2, y\n", ',', 1,
     "{\"a\":\"1\",\"b\":\"x\"}\n{\"a\":\"2\",\"b\":\" y\"}\n"},
    {"a;b\r\n1;x\r2;y", ';', 1, TABLE},
    {"a\tb\n1\tx\n2\ty\n", '\t', 1, TABLE},
    {"\xef\xbb\xbf\"a\"|\"b\"\n\"1\"|\"x\"\n2|y\n", '|', 1, TABLE},
    {"sep=;\r\na;b\r\n1;x\r\n2;y\r\n", ';', 2, TABLE},
    {"\"SEP=:\"\na:b\n1:x\n2:y\n", ':', 2, TABLE},
    {"\n,,\na,b\n\n1,x\n  \n,\n\"\",\"\"\n2,y\n,,,,\n\n", ',', 3, TABLE},
    {"a,b,\n1,x,\n2,y,\n", ',', 1, TABLE},
    {"a,b,,\n1,x\n2,y\n", ',', 1, TABLE},
    {"a,b\n1,x,\n2,y,\n", ',', 1, TABLE},
    {"a, b\n1, \"x\"\n2, y\n", ',', 1, TABLE},
    {"Sales\n\nby month,\na,b\n1,x\n2,y\n", ',', 4, TABLE},
    {"\"Two\nlines\";\na;b\n1;x\n2;y\n", ';', 3, TABLE},
    {"Sales, net\na;b\n1;x\n2;y\n", ';', 2, TABLE},
    {"made,today,by me\na,b\n1,x\n2,y\n", ',', 2, TABLE, .options.header_line = 2},
    {"\"open\na b\n1 x\n2 y\n", ' ', 2, TABLE, .options = {.header_line = 2, .delimiter = ' '}},
    {"a,b\n1,x\n2,y\n", ',', 1, TABLE, "tsv"},
    {"a,b\n", ',', 1, ""},
    {"1;x\n2;\n", ';', 0, "{\"1\":\"1\",\"2\":\"x\"}\n{\"1\":\"2\",\"2\":\"\"}\n",
     .options.no_header = true},
    {"a;b\n1,5;x, y\n2,5;z, w\n", ';', 1,
     "{\"a\":\"1,5\",\"b\":\"x, y\"}\n{\"a\":\"2,5\",\"b\":\"z, w\"}\n"},
    {"Sales, net\na;b\n1,5;x\n2,5;y\n", ';', 2,
     "{\"a\":\"1,5\",\"b\":\"x\"}\n{\"a\":\"2,5\",\"b\":\"y\"}\n"},
    {"a,b\n1,x;y\n2,z;w\n", ',', 1, "{\"a\":\"1\",\"b\":\"x;y\"}\n{\"a\":\"2\",\"b\":\"z;w\"}\n"},
    {"a;b, c;d\n1;2,5;3\n", ';', 1, "{\"a\":\"1\",\"b, c\":\"2,5\",\"d\":\"3\"}\n"},
    {"a,b\tc\n1,2\t3\n", '\t', 1, "{\"a,b\":\"1,2\",\"c\":\"3\"}\n", "tsv"},
    {"a,b;c\n1,2;3\n", ';', 1, "{\"a,b\":\"1,2\",\"c\":\"3\"}\n", .options.delimiter = ';'},
    {"n\nLee, A\nKim, B\n", '\t', 1, "{\"n\":\"Lee, A\"}\n{\"n\":\"Kim, B\"}\n", "tsv"},
    {"n\nx;y\n\"\"\nz\nw\n", ',', 1,
     "{\"n\":\"x;y\"}\n{\"n\":\"\"}\n{\"n\":\"z\"}\n{\"n\":\"w\"}\n"},
    {",v\n0,x\n1,y\n", ',', 1, "{\"\":\"0\",\"v\":\"x\"}\n{\"\":\"1\",\"v\":\"y\"}\n"},
    {",Group,\na,b,c\n1,2,3\n", ',', 2, "{\"a\":\"1\",\"b\":\"2\",\"c\":\"3\"}\n"},
    {"In,,Out,\na,b,c,d\n1,2,3,4\n", ',', 2, "{\"a\":\"1\",\"b\":\"2\",\"c\":\"3\",\"d\":\"4\"}\n"},
    {"# made today\n#\n# by me, you, them\na,b\n1,x\n2,y\n", ',', 4, TABLE},
    {"# columns: a, b\na,b\n1,x\n2,y\n", ',', 2, TABLE, .options.header_line = 2},
    {"#,b\n1,x\n", ',', 1, "{\"#\":\"1\",\"b\":\"x\"}\n"},
    {"a,b\n#fff,x\n", ',', 1, "{\"a\":\"#fff\",\"b\":\"x\"}\n"},
    {"# colours\n#fff,x\n1,y\n", ',', 0,
     "{\"1\":\"#fff\",\"2\":\"x\"}\n{\"1\":\"1\",\"2\":\"y\"}\n", .options.no_header = true},
    {"Account:,Main\nBalance:,10\n\na,b,c\n1,2,3\n", ',', 4,
     "{\"a\":\"1\",\"b\":\"2\",\"c\":\"3\"}\n"},
    {"Bank;Ours;\nBalance;10,5;\n;;\nMarch;;\na;b;c\n1;2;3\n", ';', 5,
     "{\"a\":\"1\",\"b\":\"2\",\"c\":\"3\"}\n"},
    {"a,b\n1,x\n2,y\n\nTotal,3\nEnd\n\n", ',', 1, TABLE, .options.footer = 2},
    {"a\tb\n1\t\"Hi\" he said\n2\t\"Come in\n", '\t', 1,
     "{\"a\":\"1\",\"b\":\"\\\"Hi\\\" he said\"}\n{\"a\":\"2\",\"b\":\"\\\"Come in\"}\n"},
    {"a\tb\n1\t\"x\ny\"\n", '\t', 1, "{\"a\":\"1\",\"b\":\"x\\ny\"}\n"},
    {"a\tb\n1\t\"x\n2\ty\"\n", '\t', 1,
     "{\"a\":\"1\",\"b\":\"\\\"x\"}\n{\"a\":\"2\",\"b\":\"y\\\"\"}\n",
     .options.quote = BR_QUOTE_NONE},
    {"a,b\n\\N,\"say \\\"hi\\\" \\\\\"\nx\\,y,1\\\n2\\t\n", ',', 1,
     "{\"a\":\"\\\\N\",\"b\":\"say \\\"hi\\\" \\\\\"}\n{\"a\":\"x,y\",\"b\":\"1\\n2\\t\"}\n",
     .options.quote = BR_QUOTE_BACKSLASH},
    {"a,b\n1, x \n", ',', 1, "{\"a\":\"1\",\"b\":\" x \"}\n"},
    {"a,b\n12\" pipe,\"say \"\"hi\"\",\r\nbye\"\n", ',', 1,
     "{\"a\":\"12\\\" pipe\",\"b\":\"say \\\"hi\\\",\\r\\nbye\"}\n"},
};

START_TEST(tables_are_read_as_people_save_them) {
    struct read_result result = read_csv(tables[_i].text, tables[_i].format, tables[_i].options);
    ck_assert_str_eq(result.problems, "");
    ck_assert_str_eq(result.values, tables[_i].values);
    ck_assert_int_eq(result.findings.delimiter, tables[_i].delimiter);
    ck_assert_uint_eq(result.findings.header_line, tables[_i].header_line);
}
END_TEST

static const struct {
    const char *text, *problem;
    unsigned problems, records;
    struct br_read_options options;
} faults[] = {
    {"", "1:1: syntax: file is empty", 1, 0},
    {"\n \n;;\n", "1:1: syntax: file has only blank rows", 1, 0},
    {"a,b\n1,2\n1,2,3\n1,2\n", "3:1: syntax: row has 3 cells, but the header has 2\n", 1, 3},
    {"a,b\n1,2\n1,2,\n1,2\n", "3:1: syntax: row has 3 cells", 1, 3},
    {"a,b,\n1,2,\n1,\n1,2\n1,2,\n1,2,\n", "3:1: syntax: row has 2 cells", 1, 5},
    {"a,b\n1,2,\n1,2,\n1,2,3\n", "4:1: syntax: row has 3 cells, but the header has 2", 1, 3},
    {"a;b\n1,5;2;9\n2,5;3\n3,5;4\n", "2:1: syntax: row has 3 cells", 1, 3},
    {"a;b;c\n1,5;2\n2,5;3\n", "2:1: syntax: row has 2 cells, but the header has 3", 2, 2},
    {"a;b;c\n1,2,3\n4,5,6\n", "2:1: syntax: row has 1 cell, but the header has 3; if the sep", 2,
     2},
    {"price\n1,5\n2,5\n", "has 1; if the separator is not ',', use --delimiter", 2, 2},
    {"1,5;2,5\n3,5;4,5\n", "',' and ';' fit equally", 1, 0, {.no_header = true}},
    {"Title\na;b;c\n", "2:1: syntax: row has 3 cells, but the header has 1", 1, 1},
    {"made,today\na,b,c\n1,2,3\n", "if the table starts on line 2, use --header-line 2", 2, 2},
    {"a,b;c\n1,2;3\n",
     "1:1: syntax: ',' and ';' fit equally as the separator; name it with --delimiter", 1, 0},
    {"a,b\r\n1,\"x\ny\"\r\n2\r\n", "4:1: syntax: row has 1 cell,", 1, 2},
    {"a,b\n1,\"x\n2,y\n3,z\",4\n", "quotes join 3 lines into this row", 1, 1},
    {"a,b\n\xc3\xa9,\"x\"y\n2,z\n", "2:3: syntax: text follows the closing quote", 1, 2},
    {"a,b\n1,\"x\n2,y\n3,z\n", "2:3: syntax: this quote is never closed", 1, 3},
    {"a,b\n1,\"x\n2,y\n3,\"z\"\n",
     "2:3: syntax: this quote is not closed; text follows the next one, 2 lines down", 1, 3},
    {"a,b\n\"1\n\",\"x\n2\n", "3:3: syntax: this quote is never closed\n4:1:", 2, 2},
    {"a;\"b\n1;2\n", "1:3: syntax: this quote is never closed", 1, 0},
    {"a,b\n1,caf\xe9\n2,y\n", "2:6: encoding: byte 0xE9 is not UTF-8", 1, 2},
    {"caf\xe9\na,b\n1,2\n", "1:4: encoding: byte 0xE9", 1, 0},
    {"\n<!DOCTYPE html>\n<p>Sign in\n", "2:1: syntax: this is HTML or XML, not a table", 1, 0},
    {"a,b\n1,2\n", "line 9 holds no header; check --header-line", 1, 0, {.header_line = 9}},
    {"a,b\n\n1,2\n", "line 2 holds no header", 1, 0, {.header_line = 2}},
    {"# columns: a, b\na,b\n1,x\n",
     "1:1: syntax: this line may be a comment or the header; use --header-line 1 if it is the "
     "header, or else --header-line 2",
     1, 0},
    {"#a,b\n1,x\n", "--header-line 1", 1, 0},
    {"t\nu\nv\nw\nx\ny\nz\nid;name\n1;x\n",
     "1:1: syntax: this line may be a title or the header; use --header-line 1 if it is the "
     "header, or else --header-line 8",
     1, 0},
    {"t\nu\nv\nw\nx\ny\nz\n\nid;name\n1;\xe9\n", "10:3: encoding", 1, 1},
    {"id;v;;\n1;2;;\n2;3;x;y\n", "3:5: syntax: column 3 is filled, but has no name", 1, 2},
    {"a,,c\n1,,3\n1,2,3\n", "3:3: syntax: column 2 is filled", 1, 2},
    {"a,b\n1,x\n\nReturns,\nc,d\n2,y\n", "5:1: syntax: a second table starts here", 1, 4},
    {"a,b\nx,1\ny,2\n\nc,d,e\n1,2,3\n", "5:1: syntax: a second table starts here", 3, 4},
    {"a,b\n1,x\na,b\n2,y\n", "3:1: syntax: this row repeats the header", 1, 3},
    {"a,b\n1,x\n", "fewer rows than --footer 2", 1, 0, {.footer = 2}},
    {"a\tb\n1\t\"Come in\n2\tplain\n3\tnail 5\"\n",
     "2:1: syntax: quotes join 3 lines that could be rows of their own; use --quote", 1, 1},
    {"a\tb\n\"1\"\t\"x\"\n2\t\"y\" z\n", "use --quote none", 1, 2},
    {"a,b\n1,\"say \\\"hi\\\" now\"\n", "use --quote backslash", 1, 1},
    {"1,2\n1,2,3\n", "but the first row has 2", 1, 2, {.no_header = true}},
    {"a,b\n1,234567890\n1,2\n", "2:1: too-large: the row", 1, 2, {.max_size = 10}},
};

START_TEST(faults_are_explained) {
    struct read_result result = read_csv(faults[_i].text, NULL, faults[_i].options);
    assert_contains(result.problems, faults[_i].problem);
    ck_assert_uint_eq(result.findings.problem_count, faults[_i].problems);
    ck_assert_uint_eq(result.findings.records, faults[_i].records);
}
END_TEST

START_TEST(utf16_without_a_mark_is_not_one_column) {
    assert_contains(read_bytes("a\0,\0b\0", 6, (struct read_setup){"csv"}).problems,
                    "1:2: encoding: a zero byte is not text");
}
END_TEST

START_TEST(a_header_may_be_longer_than_the_first_sample) {
    struct br_buf text = {0};
    for (int row = 0; row < 3; row++)
        for (int column = 1; column <= 30000; column++)
            br__buf_printf(&text, "%c%d%c", 'a' + row, column, column < 30000 ? ';' : '\n');
    struct read_result result = read_csv(br__buf_text(&text), NULL, (struct br_read_options){0});
    ck_assert_str_eq(result.problems, "");
    ck_assert_int_eq(result.findings.delimiter, ';');
    ck_assert_uint_eq(result.findings.records, 2);
    assert_contains(read_csv(text.data, NULL, (struct br_read_options){.max_size = 100}).problems,
                    "too-large: no header ends within the limit");
    br__buf_release(&text);
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, tables_are_read_as_people_save_them, tables);
    add_table_test(tests, faults_are_explained, faults);
    tcase_add_test(tests, utf16_without_a_mark_is_not_one_column);
    tcase_add_test(tests, a_header_may_be_longer_than_the_first_sample);
}
