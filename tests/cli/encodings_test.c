/* What declares an encoding: a byte order mark, then --encoding, then a reply's charset. */
#include "support/cli.h"
#include "support/server.h"

/* `marked NAME` converts its input, and puts a byte order mark in front. */
#define MARKED "marked() { (printf '\\xef\\xbb\\xbf'; cat) | iconv -f UTF-8 -t $1; }; "
#define SHOW " -j 1 -- echo {n}"

static const char *const marks[] = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"};

START_TEST(a_mark_needs_no_option_and_wins_over_one) {
    assert_status(sh(MARKED "mkdir in; printf 'n\\nMüller\\n' | marked %s >in/a.csv; "
                            "echo '{\"n\": \"Zoë\"}' >in/b.jsonl; batchrun --check in",
                     marks[_i]),
                  0);
    ck_assert_str_eq(sh("batchrun --records in" SHOW).out, "Müller\nZoë\n");
    ck_assert_str_eq(sh("batchrun --records in/a.csv --encoding windows-1252" SHOW).out,
                     "Müller\n");
}
END_TEST

START_TEST(records_are_written_back_with_their_encoding_and_mark) {
    const char *const files[][2] = {
        {"csv", "n,m\\r\\nMüller,1\\r\\n"}, {"jsonl", "\"ü\"\\n"}, {"json", "[\\n\"ü\"\\n]\\n"}};
    for (size_t i = 0; i < BR_COUNT(files); i++)
        assert_status(sh(MARKED "e=%s; printf '%s' | marked %s >a.$e; batchrun --records a.$e "
                                "--encoding latin1 --good-to b.$e && cmp a.$e b.$e >&2",
                         files[i][0], files[i][1], marks[_i]),
                      0);
}
END_TEST

START_TEST(globs_give_files_and_members_their_own_encodings) {
    write_file("in/a.csv", "n\nM\xfcller\n");
    write_file("in/b.csv", "n\n\xc6\xf3\xea\n");
    write_file("in/c.csv", "n\n東京\n");
    const char *names = "Müller\nЖук\n東京\n";
    const char *options = "--encoding c.csv=UTF-8 --encoding latin1 --encoding 'b.*=CP1251'";
    ck_assert_str_eq(sh("batchrun --records in %s --good-to all.csv" SHOW, options).out, names);
    ck_assert_str_eq(sh("batchrun --records all.csv %s" SHOW, options).out, names);
    ck_assert_str_eq(sh("zip -q x.zip in/*; batchrun --records x.zip %s" SHOW, options).out, names);
    ck_assert_str_eq(
        sh("zip -q y.zip in/b.csv; batchrun --records y.zip --encoding '*.zip=CP1251'" SHOW).out,
        "Жук\n");
    assert_contains(sh("batchrun in --encoding 'x.csv=latin1'").err, "'x.csv' matched nothing");
    assert_status(sh("batchrun in --encoding '*.csv=klingon'"), 2);
}
END_TEST

START_TEST(another_encoding_glob_makes_a_resumed_run_check_again) {
    write_file("a.csv", "n\n\x81\n");
    assert_status(sh("batchrun a.csv --resume --encoding '*.csv=CP437'"), 0);
    assert_status(sh("batchrun a.csv --resume --encoding '*.csv=CP1252'"), 1);
}
END_TEST

START_TEST(shift_jis_keeps_the_tilde_and_the_backslash) {
    write_file("a.jsonl", "{\"u\": \"/~a\\n\x93\x8c\"}\n");
    struct run run = sh("batchrun --records a.jsonl --encoding Shift_JIS --good-to b.jsonl -- cat");
    ck_assert_str_eq(run.out, "{\"u\": \"/~a\\n東\"}\n");
    assert_status(sh("cmp a.jsonl b.jsonl"), 0);
}
END_TEST

static const struct {
    const char *charset, *body, *options, *name;
} replies[] = {
    {"charset=ISO-8859-1", "n\nM\xfcller\n", "", "Müller\n"},
    {"header=present; Charset=\"windows-1251\"", "n\n\xc6\n", "", "Ж\n"},
    {"charset=utf-8", "n\nMüller\n", "", "Müller\n"},
    {"charset=ISO-8859-1", "n\nMüller\n", "--encoding UTF-8", "Müller\n"},
    {"charset=ISO-8859-1", "\xef\xbb\xbfn\nMüller\n", "", "Müller\n"},
    {"charset=klingon", "n\nMüller\n", "", ""},
};

START_TEST(a_charset_counts_where_nothing_else_declares_the_encoding) {
    struct server *server = server_start();
    script(server, "/",
           {.headers = text_of("Content-Type: text/csv; %s\r\n", replies[_i].charset),
            .body = replies[_i].body});
    struct run run =
        sh("batchrun --records %s/x %s --good-to b.csv" SHOW, server->url, replies[_i].options);
    ck_assert_str_eq(run.out, replies[_i].name);
    if (*run.out)
        ck_assert_str_eq(sh("batchrun --records b.csv" SHOW).out, replies[_i].name);
    else
        assert_contains(run.err, "charset 'klingon' is unknown; name it with --encoding");
}
END_TEST

START_TEST(a_checksum_list_may_have_a_mark) {
    assert_status(sh(MARKED "touch é; md5sum é | marked UTF-16LE >sums; batchrun --checksums sums"),
                  0);
    assert_field(report(), "good.*.item", "é");
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, a_mark_needs_no_option_and_wins_over_one, marks);
    add_table_test(tests, records_are_written_back_with_their_encoding_and_mark, marks);
    tcase_add_test(tests, globs_give_files_and_members_their_own_encodings);
    tcase_add_test(tests, another_encoding_glob_makes_a_resumed_run_check_again);
    tcase_add_test(tests, shift_jis_keeps_the_tilde_and_the_backslash);
    add_table_test(tests, a_charset_counts_where_nothing_else_declares_the_encoding, replies);
    tcase_add_test(tests, a_checksum_list_may_have_a_mark);
}
