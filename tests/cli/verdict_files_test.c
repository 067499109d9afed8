/* Files that no reader checks, and globs that must not miss in silence. */
#include "support/cli.h"

static void write_mixed_inbox(void) {
    write_file("in/a.json", "{}");
    write_file("in/cut.pdf", "%PDF-1.7\n1 0 obj");
    write_file("in/other.PDF", "%PDF");
    write_file("in/empty.jpg", "");
}

START_TEST(a_plain_run_says_what_it_only_read_in_every_form) {
    write_mixed_inbox();
    struct run run = sh("batchrun in --report={batchrun-report.json,r.{jsonl,csv,xml,prom,html}}");
    assert_status(run, 0);
    assert_contains(run.err, "1 good, 3 only read (.pdf 2, .jpg 1), 0 failed (1 json)");
    assert_field(report(), "summary.unchecked", "3");
    assert_field(report(), "good.*.checked", "- false false false");
    ck_assert_str_eq(sh("grep -c '\"checked\": false' r.jsonl; grep -c ',false,$' r.csv; "
                        "grep -c '<skipped' r.xml; grep -c '^batchrun_unchecked_items.* 3$' r.prom")
                         .out,
                     "3\n3\n3\n1\n");
    assert_contains(read_file("r.html", NULL), "1 good, 3 only read, 0 failed");
    assert_contains(sh("batchrun --merge batchrun-report.json --report m.json").err, "3 only read");
}
END_TEST

static const char *const acting[] = {"--move-good done", "--good-to good.txt", "--check",
                                     "--check -- true", "--format '*.dat=csv' -- true"};

START_TEST(a_file_with_no_reader_fails_where_its_verdict_counts) {
    write_mixed_inbox();
    assert_status(sh("batchrun in %s", acting[_i]), 1);
    assert_field(report(), "good.*.item", "in/a.json");
    assert_field(report(), "failed.*.error.code", "unsupported unsupported unsupported");
    assert_contains(field(report(), "failed.0.error.message"), "--format '*.pdf=bytes'");
    ck_assert(file_exists("in/cut.pdf") && file_exists("in/empty.jpg"));
}
END_TEST

START_TEST(a_format_glob_accepts_files_as_they_are_or_names_their_reader) {
    write_mixed_inbox();
    write_file("in/broken.json", "{");
    write_file("in/rows.dat", "a,b\n1\n");
    assert_status(sh("batchrun in --format '*.{pdf,PDF,jpg}=bytes' --format '*.dat=csv' "
                     "--move-good done"),
                  1);
    assert_field(report(), "summary.unchecked", "0");
    assert_field(report(), "failed.*.error.code", "syntax syntax");
    ck_assert_str_eq(sh("ls done").out, "a.json\ncut.pdf\nempty.jpg\nother.PDF\n");
}
END_TEST

START_TEST(a_file_that_was_only_read_yesterday_is_not_moved_today) {
    write_mixed_inbox();
    assert_status(sh("batchrun in --resume"), 0);
    assert_status(sh("batchrun in --resume"), 0);
    assert_field(report(), "summary.unchecked", "3");
    assert_status(sh("batchrun in --resume --move-good done"), 1);
    ck_assert_str_eq(sh("ls done").out, "a.json\n");
}
END_TEST

START_TEST(a_checksum_is_a_check) {
    write_mixed_inbox();
    assert_status(sh("sha256sum in/* >SUMS; batchrun in --checksums SUMS --move-good done"), 0);
    assert_field(report(), "summary.unchecked", "0");
}
END_TEST

static void write_repository(void) {
    write_file("s.json", "{\"required\": [\"name\"]}");
    write_file("any.json", "true");
    write_file("c/package.json", "{\"name\": \"x\"}");
    write_file("c/.github/workflows/a.yml", "on: push\n");
    write_file("c/.github/workflows/b.yaml", "name: b\n");
    write_file("c/.github/CODEOWNERS", "*\n");
    write_file("c/.git/config.json", "{");
    write_file("c/vendor/x.json", "{}");
}

static const char *const workflow_schemas[] = {
    "c --schema '.github/workflows/*.{yml,yaml}=s.json' --schema package.json=s.json",
    "c --schema 'c/.github/workflows/*.{yml,yaml}=s.json' --schema package.json=s.json",
    "./c/ --schema '**/.github/**/*.y{,a}ml=s.json' --schema any.json --exclude c/vendor",
};

START_TEST(a_glob_takes_braces_and_enters_the_dot_folder_that_it_names) {
    write_repository();
    struct run run = sh("batchrun %s", workflow_schemas[_i]);
    assert_status(run, 1);
    assert_lacks(run.err, "matched nothing");
    assert_field(report(), "summary.good", "2");
    assert_field(report(), "summary.failed", "1");
    assert_contains(field(report(), "failed.0.item"), "workflows/a.yml");
}
END_TEST

START_TEST(only_its_own_name_leads_into_a_git_folder) {
    write_repository();
    assert_status(sh("batchrun c --include '.*/*.json' --include package.json"), 0);
    assert_status(sh("batchrun c --include '.git/*.json'"), 1);
}
END_TEST

START_TEST(a_glob_that_matched_nothing_gets_a_notice) {
    write_repository();
    const char *command = "batchrun c --schema package.json=s.json --schema '*.jsno=s.json'";
    struct run run = sh("%s", command);
    assert_status(run, 0);
    assert_contains(run.err, "the --schema glob '*.jsno' matched nothing");
    assert_lacks(run.err, "'package.json'");
    assert_lacks(sh("%s --allow-empty", command).err, "matched nothing");
    assert_contains(sh("batchrun c --include '*.json' --include '*.cvs'").err, "'*.cvs' matched");
}
END_TEST

START_TEST(listed_files_are_filtered_as_a_folders_are) {
    write_repository();
    write_file("c/README.md", "words");
    write_file("c/vendor/x.json", "{");
    write_file("list", "c/README.md\nc/package.json\n");
    assert_status(sh("batchrun --from list --schema package.json=s.json"), 0);
    assert_field(report(), "summary.skipped", "1");
    assert_status(sh("ls c/package.json c/vendor/x.json | batchrun --exclude vendor"), 0);
    assert_field(report(), "summary.skipped", "1");
    assert_status(sh("batchrun c/package.json c/vendor/x.json --exclude vendor"), 0);
    assert_field(report(), "summary.skipped", "1");
}
END_TEST

START_TEST(a_name_that_holds_braces_still_matches_itself) {
    write_file("in/{a,b}.json", "{}");
    assert_status(sh("batchrun in --include '{a,b}.json'"), 0);
    assert_status(sh("batchrun in --include \"$(printf '{a,b}%%.0s' {1..40})\""), 2);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_plain_run_says_what_it_only_read_in_every_form);
    add_table_test(tests, a_file_with_no_reader_fails_where_its_verdict_counts, acting);
    tcase_add_test(tests, a_format_glob_accepts_files_as_they_are_or_names_their_reader);
    tcase_add_test(tests, a_file_that_was_only_read_yesterday_is_not_moved_today);
    tcase_add_test(tests, a_checksum_is_a_check);
    add_table_test(tests, a_glob_takes_braces_and_enters_the_dot_folder_that_it_names,
                   workflow_schemas);
    tcase_add_test(tests, only_its_own_name_leads_into_a_git_folder);
    tcase_add_test(tests, a_glob_that_matched_nothing_gets_a_notice);
    tcase_add_test(tests, listed_files_are_filtered_as_a_folders_are);
    tcase_add_test(tests, a_name_that_holds_braces_still_matches_itself);
}
