/* What a command makes: --output, --depends and --pick. */
#include <signal.h>

#include "support/cli.h"

#define COPY "--output 'out/{rel.}.csv.gz' --shell 'echo {} >>log; cp {} {out}'"

static char *files_in(const char *folder) {
    return sh("cd %s; find . -type f | LC_ALL=C sort | cut -c3- | xargs", folder).out;
}

/* The items that ran. */
static char *resume(const char *options, int status) {
    assert_status(sh(": >log; batchrun in --resume %s", options), status);
    return sh("sort log | xargs").out;
}

START_TEST(the_file_appears_only_on_success) {
    assert_status(sh("mkdir -p in/x/y; touch in/x/y/good in/bad in/idle in/slow"), 0);
    write_file("out/bad.csv.gz", "old");
    write_file("make", "case $1 in *idle) exit; esac; echo \"$2\" >\"$2\";"
                       "case $1 in *bad) exit 1;; *slow) sleep 600; esac");
    assert_status(sh("batchrun in --timeout 1s --output 'out/{rel}.csv.gz' -- sh make {} {out}"),
                  1);
    ck_assert_str_eq(files_in("out"), "bad.csv.gz x/y/good.csv.gz\n");
    ck_assert_str_eq(read_file("out/bad.csv.gz", NULL), "old");
    assert_status(sh("grep -x 'out/x/y/[.][^/]*[.]csv[.]gz' out/x/y/good.csv.gz"), 0);
    assert_field(report(), "good.*.output", "out/x/y/good.csv.gz");
    assert_field(report(), "failed.*.output", "- - -");
    assert_field(report(), "failed.*.error.code", "exit write timeout");
}
END_TEST

START_TEST(a_kill_leaves_no_part_under_the_name_and_the_next_run_clears_up) {
    struct random random = {_i};
    assert_status(sh("mkdir in; touch in/{1..12}"), 0);
    write_file("make", "echo $$ >>pids; echo start >$2; sleep 0.01; echo end >>$2; : >>ended$$");
    const char *command = "batchrun in -j 3 --resume --output 'out/{/}' -- sh make {} {out}";
    struct run run = sh_start("exec %s", command);
    wait_until(file_exists("pids"));
    sleep_ms(random_below(&random, 50));
    kill(run.pid, SIGKILL);
    sh_wait(run);
    assert_status(sh("for f in out/*; do [ ! -e $f ] || grep -q end $f || exit 1; done"), 0);
    wait_until(sh("sleep 0.05; for p in $(cat pids); do [ -e ended$p ] || exit 1; done").status ==
               0);
    assert_status(sh("%s", command), 0);
    ck_assert_str_eq(files_in("out"), "1 10 11 12 2 3 4 5 6 7 8 9\n");
    ck_assert_str_eq(sh("cat out/* | wc -l").out, "24\n");
}
END_TEST

START_TEST(of_two_items_with_one_output_the_later_fails_every_night) {
    write_file("in/a.jpg", "first");
    write_file("in/a.png", "second");
    ck_assert_str_eq(resume(COPY, 1), "in/a.jpg\n");
    ck_assert_str_eq(resume(COPY, 1), "\n");
    assert_contains(field(report(), "failed.0.error.message"), "already that of 'in/a.jpg'");
    ck_assert_str_eq(read_file("out/a.csv.gz", NULL), "first");
    /* A newcomer before it takes the name, and the loser is not carried over as good. */
    write_file("in/a.gif", "third");
    write_file("in/b.gif", "");
    ck_assert_str_eq(resume("-k " COPY, 1), "in/a.gif in/b.gif\n");
    assert_field(report(), "failed.*.item", "in/a.jpg in/a.png");
    ck_assert_str_eq(resume(COPY, 1), "\n");
    ck_assert_str_eq(resume("--exclude '*.gif' " COPY, 1), "in/a.jpg\n");
    ck_assert_str_eq(read_file("out/a.csv.gz", NULL), "first");
}
END_TEST

START_TEST(a_resumed_run_makes_what_is_gone_or_out_of_date) {
    assert_status(sh("mkdir in; touch in/{a,b,c} style; echo 1 >tool"), 0);
    const char *options = "--depends style --depends tool " COPY;
    ck_assert_str_eq(resume(options, 0), "in/a in/b in/c\n");
    assert_status(sh("touch -d yesterday style"), 0);
    ck_assert_str_eq(resume(options, 0), "\n");
    assert_status(sh("rm out/a.*; echo new >in/c"), 0);
    ck_assert_str_eq(resume(options, 0), "in/a in/c\n");
    assert_field(report(), "good.*.output", "out/a.csv.gz out/b.csv.gz out/c.csv.gz");
    write_file("style", "bold");
    ck_assert_str_eq(resume(options, 0), "in/a in/b in/c\n");
    ck_assert_str_eq(resume(options, 0), "\n");
    assert_status(sh("batchrun in --resume " COPY " --output 'other/{/}'"), 2);
}
END_TEST

START_TEST(records_and_words_depend_on_files_too) {
    write_file("in.csv", "n\n1\n");
    const char *source = _i ? "--records" : "--from";
    for (int night = 0; night < 3; night++)
        assert_status(sh("echo %d >rules; batchrun %s in.csv --resume --depends rules "
                         "--shell 'echo {} >>log'",
                         night / 2, source),
                      0);
    ck_assert_str_eq(sh("wc -l <log").out, _i ? "2\n" : "4\n");
}
END_TEST

START_TEST(outputs_below_the_source_are_not_tomorrows_items) {
    write_file("in/a", "");
    for (int night = 0; night < 2; night++)
        assert_status(sh("batchrun in --hidden --output 'in/made/{rel}' -- cp {} {out}"), 0);
    ck_assert_str_eq(files_in("in"), "a made/a\n");
}
END_TEST

START_TEST(an_output_beside_its_source_is_not_converted_onto_itself) {
    write_file("in/a.txt", "x");
    const char *command = "batchrun in --output '{.}.b64' --resume --shell 'base64 {} >{out}'";
    assert_status(sh("%s", command), 0);
    write_file("in/a.txt", "new");
    struct run run = sh("%s", command);
    assert_field(report(), "failed.*.item", "in/a.b64");
    assert_contains(run.err, "--exclude");
    ck_assert_str_eq(read_file("in/a.b64", NULL), "bmV3\n");
    assert_status(sh("%s --exclude '*.b64'", command), 0);
    assert_status(sh("batchrun in/a.b64 --output {} --shell 'base64 -d {} >{out}'"), 0);
    ck_assert_str_eq(read_file("in/a.b64", NULL), "new");
}
END_TEST

START_TEST(a_file_that_is_replaced_stays_private) {
    write_file("in/a", "2\n1\n");
    assert_status(sh("chmod 600 in/a; batchrun in --output {} --shell 'sort {} >{out}'"), 0);
    ck_assert_str_eq(sh("stat -c %%a in/a; cat in/a").out, "600\n1\n2\n");
}
END_TEST

START_TEST(a_field_cannot_lead_the_output_elsewhere) {
    write_file("job/in.csv", text_of("out\nfine\n../up\n%s/far\n", test_root()));
    assert_status(sh("cd job; batchrun --records in.csv --report ../batchrun-report.json "
                     "--output '{/out}' --shell 'cat >{out}'"),
                  1);
    assert_field(report(), "failed.*.error.code", "template template");
    ck_assert_str_eq(read_file("job/fine", NULL), "{\"out\":\"fine\"}\n");
}
END_TEST

START_TEST(a_dry_run_makes_nothing_and_can_be_pasted) {
    write_file("in/a b", "text");
    assert_status(sh("batchrun in --dry-run " COPY " >plan"), 0);
    ck_assert(!file_exists("out"));
    assert_status(sh("bash plan"), 0);
    ck_assert_str_eq(read_file("out/a b.csv.gz", NULL), "text");
    ck_assert_str_eq(sh("batchrun in -- echo {out}").out, "{out} in/a b\n");
}
END_TEST

static const char *const misuses[] = {
    "--output o",  "--output o -- cp {} o",   "--output o -- sh -c 'date >{out}'",
    "--depends a", "--depends absent -- cat", "--depends . -- cat"};

START_TEST(what_cannot_be_honoured_is_refused) {
    write_file("a", "");
    assert_status(sh("batchrun a %s", misuses[_i]), 2);
}
END_TEST

START_TEST(a_failure_quotes_standard_output_if_there_is_no_other) {
    assert_status(sh("seq 2 | batchrun --shell 'echo out; [ {} = 1 ] || echo err >&2; exit 1'"), 1);
    assert_field(report(), "failed.0.error.message", "exited with status 1: out");
    assert_field(report(), "failed.1.error.message", "exited with status 1: err");
}
END_TEST

START_TEST(values_are_picked_from_output_that_is_json) {
    write_file("in/a", text_of("{\"pad\": \"%0200000d\",\n \"size\": {\"w\": 1.50}}\n", 0));
    write_file("in/b", "text");
    assert_status(sh("batchrun in --pick w=/size/w -- cat | wc -c"), 0);
    assert_field(report(), "good.*.picked.w", "1.50 -");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_file_appears_only_on_success);
    tcase_add_loop_test(tests, a_kill_leaves_no_part_under_the_name_and_the_next_run_clears_up, 0,
                        6);
    tcase_add_test(tests, of_two_items_with_one_output_the_later_fails_every_night);
    tcase_add_test(tests, a_resumed_run_makes_what_is_gone_or_out_of_date);
    tcase_add_loop_test(tests, records_and_words_depend_on_files_too, 0, 2);
    tcase_add_test(tests, outputs_below_the_source_are_not_tomorrows_items);
    tcase_add_test(tests, an_output_beside_its_source_is_not_converted_onto_itself);
    tcase_add_test(tests, a_file_that_is_replaced_stays_private);
    tcase_add_test(tests, a_field_cannot_lead_the_output_elsewhere);
    tcase_add_test(tests, a_dry_run_makes_nothing_and_can_be_pasted);
    add_table_test(tests, what_cannot_be_honoured_is_refused, misuses);
    tcase_add_test(tests, a_failure_quotes_standard_output_if_there_is_no_other);
    tcase_add_test(tests, values_are_picked_from_output_that_is_json);
}
