/* Workbooks as items and as sources of records. */
#include "support/cli.h"
#include "support/server.h"
#include "support/workbook.h"

#define CAP (SANITIZED ? "" : "ulimit -v 1000000;")
#define REPACK "(cd parts; rm ../a.xlsx; zip -qr1 ../a.xlsx _rels xl)"
#define MARCH_14 "<c s='1'><v>46095</v></c>"
#define NOT_AVAILABLE "<c t='e'><v>#N/A</v></c>"
#define AS_TEXT(text) "<c t='str'><v>" text "</v></c>"
#define XLSX_TYPE "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

static void write_schema(void) {
    write_file("s.json", "{\"required\": [\"id\"], \"properties\": {\"id\": {\"type\": \"string\"},"
                         "\"n\": {\"type\": \"number\", \"maximum\": 5000}, \"ok\": {\"type\": "
                         "\"boolean\"}, \"day\": {\"type\": \"string\", \"format\": \"date\"}}}");
}

/* Its `out` has the JSON of each good record, without quotes and on one line. */
static struct run records_of(const char *arguments) {
    write_schema();
    return sh("set -o pipefail; batchrun --records %s --schema s.json --dry-run --post "
              "http://127.0.0.1:9/ | cut -d \"'\" -f 2 | tr -d '\"\\n'",
              arguments);
}

static const struct {
    const char *grid, *options, *records, *problem;
} tables[] = {
    {"id|n|ok|day\n7|1.234|TRUE|" MARCH_14, "", "{id:7,n:1.234,ok:true,day:2026-03-14}"},
    {"id|ok\na|TRUE", "--strict-cells", "{id:a,ok:true}"},
    {"\n|Orders\n\n|ID|n|ok\n|a||FALSE\n\n\n|b|2", "", "{id:a,ok:false}{id:b,n:2}"},
    {"|5\nb|6", "--no-header", "{id:b,n:6}", "a.xlsx#1:1:1: Orders!A1: "},
    {"id|n\na|9999", "", "", "a.xlsx#1:2:2: /n: Orders!B2: "},
    {"id|n\na|1.234\nb|2,5", "", "{id:a,n:1.234}{id:b,n:2.5}"},
    {"id|n\na|1.234\nb|" AS_TEXT("1.234"), "--decimal ,", "{id:a,n:1.234}{id:b,n:1234}"},
    {"id|n\na|1.5\nb|1,234", "", "", "Orders!B3: '1,234' may have a decimal mark"},
    {"id|n\na|1.5\nb|" AS_TEXT("1.234"), "", "", "--decimal"},
    {"id|day\na|" MARCH_14 "\nb|03/04/2026", "", "", "Orders!B3: the column of '03/04/2026'"},
    {"id|n\na|" NOT_AVAILABLE "\nb|1", "", "{id:b,n:1}", "add --missing '#N/A'"},
    {"id|n\na|" NOT_AVAILABLE, "--missing '#N/A'", "{id:a}"},
    {"id|n\na|1\nTotal|1", "", "{id:a,n:1}", "Orders!A3: this row looks like a total"},
    {"id|n\na|1\nTotal|<c><f>B2</f></c>", "--footer 1", "{id:a,n:1}"},
    {"id|n\na|1", "--footer 2", "", "sheet 'Orders': the table has fewer rows than --footer 2"},
    {"id|n\na|1\n\nid|n\nb|2", "", "", "Orders!A4: a second table starts here"},
    {"id|n\na|1\n\nid|n\nb|2", "--header-line 4", "{id:b,n:2}"},
    {"id|n\na|1\n\nid|n\nb|2", "--header-line 3", "", "row 3 holds no header"},
    {"id|n\nid|n\nb|2", "", "{id:b,n:2}", "Orders!A2: this row repeats the header"},
    {"id|||n\na||x|1", "", "", "Orders!C2: column 3 is filled, but has no name"},
    {"name|n\na|1", "", "", "Orders!A1: required column 'id' is missing"},
};

START_TEST(a_sheet_is_read_as_a_table) {
    write_grid("a.xlsx", tables[_i].grid);
    struct run run = records_of(text_of("a.xlsx %s", tables[_i].options));
    ck_assert_str_eq(run.out, tables[_i].records);
    ck_assert_int_eq(run.status != 0, tables[_i].problem != NULL);
    assert_contains(run.err, tables[_i].problem ? tables[_i].problem : "");
}
END_TEST

START_TEST(later_rows_settle_the_order_of_dates) {
    const char *grid = "id|day";
    for (int i = 0; i < 150; i++)
        grid = text_of("%s\na|03/04/2026", grid);
    write_grid("a.xlsx", text_of("%s\nb|03/14/2026", grid));
    struct run run = records_of("a.xlsx");
    assert_status(run, 0);
    assert_lacks(run.out, "04-03");
    assert_status(sh("batchrun a.xlsx --schema s.json"), 0);
    assert_field(report(), "good.0.records", "151");
    assert_field(report(), "good.0.date_order", "mdy");
}
END_TEST

START_TEST(rows_come_from_one_sheet_or_the_choice_is_asked_for) {
    struct test_workbook workbook = {{{"Chart"},
                                      {"Old", rows_of("id|n\nold|1"), "hidden"},
                                      {"New orders", rows_of("Made today\nid|n\nnew|2")},
                                      {"2", rows_of(" |\n")}}};
    write_workbook("a.xlsx", workbook);
    ck_assert_str_eq(records_of("a.xlsx").out, "{id:new,n:2}");
    ck_assert_str_eq(records_of("a.xlsx --sheet old").out, "{id:old,n:1}");
    ck_assert_str_eq(records_of("a.xlsx --sheet 3").out, "{id:new,n:2}");
    assert_contains(records_of("a.xlsx --sheet 2").err, "sheet '2': it has no cells");
    assert_contains(records_of("a.xlsx --sheet Chart").err,
                    "has 'Old' (hidden), 'New orders', '2'");

    workbook.sheets[3].rows = rows_of("Notes\n||free|text\nanywhere");
    write_workbook("a.xlsx", workbook);
    assert_status(sh("batchrun a.xlsx"), 0);
    assert_status(sh("batchrun a.xlsx --schema s.json"), 0);
    assert_field(report(), "good.0.sheet", "New orders");
    assert_field(report(), "good.0.header_line", "2");
    assert_contains(sh("batchrun --records a.xlsx").err,
                    "several sheets have cells; choose one with --sheet: 'New orders', '2'");

    workbook.sheets[1].rows = rows_of("id|n\nold|" NOT_AVAILABLE);
    workbook.sheets[3].rows = rows_of("id\nmore");
    write_workbook("a.xlsx", workbook);
    assert_contains(records_of("a.xlsx").err, "several sheets fit the schema");
    assert_contains(sh("batchrun a.xlsx").err, "a.xlsx:2:2: Old!B2: the cell holds the error");
    assert_status(sh("batchrun a.xlsx --sheet 3 --resume"), 0);
    assert_status(sh("batchrun a.xlsx --sheet Old --resume"), 1);
}
END_TEST

static const struct {
    const char *sibling, *message;
} siblings[] = {
    {"idd|n|ok\nb|2", "'March' fits the schema, and 'April' nearly does; choose one with --sheet"},
    {"number|n|ok\nb|2", "'April' nearly does"},
    {"idd|okk|other\nb|2", "'April' nearly does"},
    {"id|n|n\nb|2|3", "'April' nearly does"},
    {"#id|n|ok\nb|2|TRUE", "'April' nearly does"},
    {"region|n\nnorth|2", "a.xlsx: the records come from the sheet 'March', and none from 'April', "
                          "'Lists' (hidden)\n"},
};

START_TEST(no_sheet_is_passed_over_in_silence) {
    write_workbook("a.xlsx", (struct test_workbook){{{"March", rows_of("id|n|ok\na|1")},
                                                     {"April", rows_of(siblings[_i].sibling)},
                                                     {"Empty", ""},
                                                     {"Lists", rows_of("x"), "hidden"}}});
    struct run run = records_of("a.xlsx");
    assert_contains(run.err, siblings[_i].message);
    ck_assert_str_eq(run.out, strstr(run.err, "nearly") ? "" : "{id:a,n:1}");
    assert_lacks(records_of("a.xlsx --sheet March").err, "April");
}
END_TEST

START_TEST(a_workbook_is_read_wherever_it_comes_from) {
    write_grid("a.xlsx", "id|n\na|1.5\nb|2");
    struct reply reply = {.headers = "Content-Type: " XLSX_TYPE "\r\n"};
    reply.body = read_file("a.xlsx", &reply.length);
    struct server *server = server_start();
    script(server, "/export", reply);
    assert_status(sh("mkdir in; cp a.xlsx in/A.XLSM; zip -q a.zip a.xlsx; gzip -k a.xlsx"), 0);
    const char *const sources[] = {"in", "a.zip", "a.xlsx.gz", "- --format xlsx < <(cat a.xlsx)",
                                   text_of("%s/export", server->url)};
    for (size_t i = 0; i < BR_COUNT(sources); i++)
        ck_assert_str_eq(records_of(sources[i]).out, "{id:a,n:1.5}{id:b,n:2}");
    assert_status(sh("batchrun a.zip a.xlsx --hash sha256 --schema s.json"), 0);
    assert_field(report(), "good.*.records", "2 2");
    assert_field(report(), "good.1.digest", sh("sha256sum a.xlsx | head -c 64").out);
    struct run shards =
        sh("for i in 1 2; do batchrun --records a.xlsx --shard $i/2 -- echo {n}; done | sort");
    ck_assert_str_eq(shards.out, "1.5\n2\n");

    assert_status(sh("batchrun a.xlsx --post %s/upload", server->url), 0);
    assert_contains(request_at(server, request_count(server) - 1).head, XLSX_TYPE);
}
END_TEST

START_TEST(the_same_table_as_csv_is_not_sent_again) {
    struct server *server = server_start();
    write_schema();
    write_grid("a.xlsx", "id|n|ok|day\na, b|0.30000000000000004|TRUE|" MARCH_14 "\nc|2");
    write_file("a.csv", "id,n,ok,day\nc,2,,\n\"a, b\",0.3,TRUE,2026-03-14\nd,3,,\n");
    const char *post = "batchrun --schema s.json --journal j --resume --repeats skip --records";
    assert_status(sh("%s a.xlsx --post %s", post, server->url), 0);
    assert_status(sh("%s a.xlsx --post %s", post, server->url), 0);
    ck_assert_uint_eq(request_count(server), 2);
    assert_status(sh("%s a.csv --post %s", post, server->url), 0);
    ck_assert_uint_eq(request_count(server), 3);
}
END_TEST

static const char *const list_options[] = {"", "--header-line 3 --footer 0 --decimal ,",
                                           "--delimiter ';' --quote backslash", "--delimiter tab"};

START_TEST(lists_are_csv_that_reads_as_the_sheet_did) {
    write_grid("a.xlsx", "|Title\n\n|id|n|day\n|" AS_TEXT(" a;\"b\"&#10;\\c") "|1.125|" MARCH_14
                                                                              "\n|" NOT_AVAILABLE
                                                                              "|1\n|d|0.5");
    const char *options = list_options[_i];
    const char *records = records_of(text_of("a.xlsx %s", options)).out;
    assert_contains(records, "n:1.125,day:2026-03-14}{id:d,n:0.5}");
    assert_status(
        sh("batchrun --records a.xlsx --schema s.json %s --failed-to bad.csv -- false", options),
        1);
    assert_contains(read_file("bad.csv", NULL), "\"#N/A\"(fix this cell)");
    struct run again = records_of(text_of("bad.csv %s", options));
    assert_status(again, 1);
    ck_assert_str_eq(again.out, records);

    struct run misnamed = sh("batchrun --records a.xlsx --good-to good.xlsx");
    assert_status(misnamed, 2);
    assert_contains(misnamed.err, "end it in .csv");
}
END_TEST

static const struct {
    const char *cell, *listed;
    bool is_marked;
} texts_with_signs[] = {
    {"=1+1", "\"'=1+1\"(fix this cell)", true},
    {"=HYPERLINK(\"a\",\"b\")", "\"'=HYPERLINK(\"\"a\"\",\"\"b\"\")\"(fix this cell)", true},
    {"@SUM(A1)", "\"'@SUM(A1)\"(fix this cell)", true},
    {"-2+cmd&#124;x", "\"'-2+cmd|x\"(fix this cell)", true},
    {"+1 (555) 0100", "+1 (555) 0100"},
    {"@team", "@team"},
    {"a\",=b()", "\"a\"\",=b()\""},
};

START_TEST(text_does_not_become_a_formula_among_rejects) {
    write_grid("a.xlsx", text_of("note|id|n\n" AS_TEXT("x,\"") "|" AS_TEXT("%s") "|-1\ny|b|2",
                                 texts_with_signs[_i].cell));
    const char *records = records_of("a.xlsx").out;
    assert_status(sh("batchrun --records a.xlsx --failed-to bad.csv -- false"), 1);
    ck_assert_str_eq(read_file("bad.csv", NULL),
                     text_of("note,id,n\n\"x,\"\"\",%s,-1\ny,b,2\n", texts_with_signs[_i].listed));
    struct run again = records_of("bad.csv");
    assert_status(again, texts_with_signs[_i].is_marked);
    ck_assert_str_eq(again.out, texts_with_signs[_i].is_marked ? "{note:y,id:b,n:2}" : records);

    assert_status(sh("batchrun --records a.xlsx --good-to good.csv"), 0);
    ck_assert_str_eq(records_of("good.csv").out, records);
}
END_TEST

START_TEST(rejects_of_a_workbook_are_marked_beside_those_of_a_csv_file) {
    write_file("a.csv", "id,n\n=1,2\n");
    write_grid("b.xlsx", "id|n\n" AS_TEXT("=3") "|4");
    assert_status(sh("batchrun --records a.csv b.xlsx --failed-to bad.csv -- false"), 1);
    ck_assert_str_eq(read_file("bad.csv", NULL), "id,n\n=1,2\n\"'=3\"(fix this cell),4\n");
}
END_TEST

static const char *const ways_to_list[] = {"", "--delimiter tab", "--delimiter ' '",
                                           "--delimiter - --quote backslash", "--no-header"};

START_TEST(random_rejects_come_back_as_they_were_or_fail) {
    static const char *const texts[] = {"a",  "b c",   "+49 1",   "x;y",  "x,y",   "\"q\"",   "\\",
                                        " s", "t&#9;", "l&#10;m", "=1+1", "=\\\"", "=l&#10;m"};
    struct random random = {(uint64_t)_i + 1};
    const char *grid = "id|x|y";
    for (int row = 0; row < 40; row++) {
        grid = text_of("%s\nr%d", grid, row);
        for (int column = 0; column < 2; column++)
            grid =
                text_of("%s|" AS_TEXT("%s"), grid, texts[random_below(&random, BR_COUNT(texts))]);
    }
    write_grid("a.xlsx", grid);
    const char *job = text_of("batchrun -k --records %s", ways_to_list[_i]);
    assert_status(sh("%s a.xlsx --failed-to bad.csv -- false", job), 1);
    struct run unmarked = sh("%s a.xlsx -- cat | grep -v '\"='", job);
    assert_status(unmarked, 0);
    struct run again = sh("%s bad.csv -- cat", job);
    assert_status(again, 1);
    ck_assert_str_eq(again.out, unmarked.out);
}
END_TEST

START_TEST(a_marked_cell_fails_between_tabs_too) {
    write_grid("a.xlsx", "id|n\n" NOT_AVAILABLE "|1\nb|2");
    assert_status(sh("batchrun --records a.xlsx --delimiter tab --failed-to bad.tsv -- false"), 1);
    struct run again = records_of("bad.tsv --delimiter tab");
    assert_status(again, 1);
    ck_assert_str_eq(again.out, "{id:b,n:2}");
}
END_TEST

START_TEST(a_list_that_quote_none_would_misread_says_so) {
    assert_status(sh("mkdir in"), 0);
    write_grid("a.xlsx", "id|n\na;b|1");
    const char *options = "--records --quote none --failed-to bad.csv -- false";
    struct run named = sh("batchrun a.xlsx %s", options);
    assert_status(named, 2);
    assert_contains(named.err, "--quote none would misread");
    struct run found = sh("mv a.xlsx in; batchrun in %s", options);
    assert_status(found, 3);
    assert_contains(found.err, "--quote none would misread");
    ck_assert_str_eq(read_file("bad.csv", NULL), "id,n\n\"a;b\",1\n");
}
END_TEST

START_TEST(a_name_does_not_become_a_formula_among_rejects) {
    write_grid("a.xlsx", "id|" AS_TEXT("=n") "\na|1\nb|2");
    assert_status(sh("batchrun --records a.xlsx --failed-to bad.csv -- false"), 1);
    ck_assert_str_eq(read_file("bad.csv", NULL), "id,\"'=n\"(fix this cell)\na,1\nb,2\n");
    struct run again = sh("batchrun --records bad.csv -- cat");
    assert_status(again, 3);
    ck_assert_str_eq(again.out, "");
}
END_TEST

static const struct {
    const char *change, *code, *message;
} faults[] = {
    {": >a.xlsx", "syntax", "file is empty"},
    {"echo id,n >a.xlsx", "syntax", "is no Excel workbook; if it is text"},
    {"printf '\\320\\317\\21\\340' >a.xlsx", "unsupported", "is an old .xls workbook"},
    {"(printf '\\320\\317\\21\\340'; echo EncryptedPackage | iconv -t UTF-16LE) >a.xlsx",
     "unsupported", "is encrypted"},
    {"zip -qd a.xlsx _rels/.rels", "unsupported", "is a zip, but no Excel workbook"},
    {"zip -qd a.xlsx xl/sheet1.xml", "syntax", "sheet 'Orders': the workbook is corrupt: it lacks"},
    {"sed -i 's/<sheet [^>]*>//' parts/xl/workbook.xml; " REPACK, "syntax", "has no sheets"},
    {"zip -qd a.xlsx xl/styles.xml", "syntax", "it lacks 'xl/styles.xml'"},
    {"echo logo >p.png; zip -q0 a.xlsx p.png; sed -i s/logo/lego/ a.xlsx", "syntax", "'p.png'"},
    {"sed -i 's/<.worksheet>//' parts/xl/sheet1.xml; " REPACK, "syntax", "corrupt"},
    {"sed -i '1i<!DOCTYPE a [<!ENTITY b \"c\">]>' parts/xl/sheet1.xml; " REPACK, "syntax",
     "there is a DOCTYPE"},
};

START_TEST(a_file_that_is_no_whole_workbook_says_why) {
    write_grid("a.xlsx", "id|n\na|1");
    struct run run = sh("%s; batchrun a.xlsx", faults[_i].change);
    assert_contains(run.err, faults[_i].message);
    assert_field(report(), "failed.0.error.code", faults[_i].code);
    ck_assert_str_eq(records_of("a.xlsx").out, "");
}
END_TEST

/* Puts what `command` prints in place of the "@" in a part. */
static void fill_part(const char *part, const char *command) {
    assert_status(
        sh("p=parts/xl/%s.xml; (cut -d@ -f1 $p; %s; cut -d@ -f2 $p) >new; mv new $p; " REPACK, part,
           command),
        0);
}

static const struct {
    const char *rows, *command, *message;
} excesses[] = {
    {"<row><c t='str'><v>@</v></c></row>", "seq 300000", "Orders!A1: a cell is longer"},
    {"<row a='@'/>", "seq 300000", "a tag in 'xl/sheet1.xml' is longer"},
    {"<row><c>@</c></row>", "yes '<a>' | head -n 300", "nesting is deeper"},
    {"@", "yes '<row><c t=\"s\"><v>0</v></c></row>' | head -n 3000", "over 500 times its size"},
};

START_TEST(input_past_a_limit_is_refused) {
    write_workbook("a.xlsx", (struct test_workbook){{{"Orders", excesses[_i].rows}},
                                                    text_of("<si><t>%0999999d</t></si>", 0)});
    fill_part("sheet1", excesses[_i].command);
    assert_contains(sh("%s batchrun a.xlsx", CAP).err, excesses[_i].message);
    assert_field(report(), "failed.0.error.code", "too-large");
}
END_TEST

START_TEST(a_large_sheet_streams) {
    write_schema();
    write_workbook("a.xlsx",
                   (struct test_workbook){
                       {{"Orders", text_of("%s@%s", rows_of("id|n"), rows_of("z|9999\nTotal"))}}});
    fill_part("sheet1", "seq -f \"<row>" AS_TEXT("%0900g") "<c><v>1</v></c></row>\" 40000");
    struct run run = sh("batchrun a.xlsx --schema s.json --footer 1");
    assert_contains(run.err, "Orders!B40002: ");
    assert_field(report(), "failed.0.records", "40001");
    assert_field(report(), "failed.0.problem_count", "1");
    ck_assert(SANITIZED || run.peak_kib < 24L * 1024);
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, a_sheet_is_read_as_a_table, tables);
    tcase_add_test(tests, later_rows_settle_the_order_of_dates);
    tcase_add_test(tests, rows_come_from_one_sheet_or_the_choice_is_asked_for);
    add_table_test(tests, no_sheet_is_passed_over_in_silence, siblings);
    tcase_add_test(tests, a_workbook_is_read_wherever_it_comes_from);
    tcase_add_test(tests, the_same_table_as_csv_is_not_sent_again);
    add_table_test(tests, lists_are_csv_that_reads_as_the_sheet_did, list_options);
    add_table_test(tests, text_does_not_become_a_formula_among_rejects, texts_with_signs);
    tcase_add_test(tests, rejects_of_a_workbook_are_marked_beside_those_of_a_csv_file);
    add_table_test(tests, random_rejects_come_back_as_they_were_or_fail, ways_to_list);
    tcase_add_test(tests, a_marked_cell_fails_between_tabs_too);
    tcase_add_test(tests, a_list_that_quote_none_would_misread_says_so);
    tcase_add_test(tests, a_name_does_not_become_a_formula_among_rejects);
    add_table_test(tests, a_file_that_is_no_whole_workbook_says_why, faults);
    add_table_test(tests, input_past_a_limit_is_refused, excesses);
    tcase_add_test(tests, a_large_sheet_streams);
}
