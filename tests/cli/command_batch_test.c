/* --batch and --bisect for commands. */
#include "support/cli.h"

static const struct {
    const char *options, *out;
} shapes[] = {
    {"-- echo", "a b c\nd e\nf\n"},
    {"-- echo [ x{}y ]", "[ xay xb cy ]\n[ xdy xey ]\n[ xfy ]\n"},
    {"--shell 'printf %s,'", "a,b c,d,e,f,"},
    {"--shell 'printf %s, {}; echo'", "a,b c,\nd,e,\nf,\n"},
    {"--shell 'for i in \"$@\"; do printf %s. \"$i\"; done'", "a.b c.d.e.f."},
    {"--dry-run -- echo", "echo a 'b c'\necho d e\necho f\n"},
};

START_TEST(each_item_is_one_argument) {
    write_file("list", "a\nb c\nd\ne\nf\n");
    struct run run = sh("batchrun --from list -k -n 2 %s", shapes[_i].options);
    assert_status(run, 0);
    ck_assert_str_eq(run.out, shapes[_i].out);
}
END_TEST

START_TEST(records_come_as_lines_and_one_without_its_field_fails_alone) {
    write_file("in.json", "[{\"a\":\n1},{\"b\":2},{\"a\":3}]");
    ck_assert_str_eq(sh("batchrun --records in.json -n 2 -k -- wc -l").out, "2\n1\n");
    struct run run = sh("batchrun --records in.json -n 3 -k -- echo {a}");
    ck_assert_str_eq(run.out, "1 3\n");
    assert_field(report(), "failed.*.error.code", "template");
}
END_TEST

START_TEST(a_batch_stays_within_the_limit_on_arguments) {
    assert_status(sh("seq -f %%01000g 3000 >list; ulimit -s 1024; "
                     "batchrun --from list -n 3000 -k -- printf '%%s\\n' | cmp - list"),
                  0);
    assert_field(report(), "summary.good", "3000");
}
END_TEST

START_TEST(a_failure_fails_the_whole_batch_and_only_that_runs_again) {
    const char *command = "seq 6 | batchrun --resume -n 3 --shell "
                          "'echo \"$@\" >>log; [ $1 = 1 ] || [ -e fixed ]'";
    assert_status(sh("%s", command), 1);
    assert_field(report(), "failed.*.item", "4 5 6");
    assert_field(report(), "failed.*.exit", "1 1 1");
    assert_contains(field(report(), "failed.0.error.message"), "--bisect");
    assert_status(sh("rm log; touch fixed; %s", command), 0);
    ck_assert_str_eq(read_file("log", NULL), "4 5 6\n");
}
END_TEST

START_TEST(bisecting_finds_exactly_the_bad_items) {
    struct random random = {_i};
    struct br_buf list = {0};
    uint64_t odds = 2 + random_below(&random, 20);
    for (uint64_t n = 20 + random_below(&random, 30); n; n--)
        br__buf_printf(&list, "%s%u\n", random_below(&random, odds) ? "good" : "bad", (unsigned)n);
    write_file("list", br__buf_text(&list));
    struct run run =
        sh("batchrun --from list -k -j 3 -n %u --bisect --retries %d --retry-delay 1ms "
           "--failed-to failed --shell 'printf \"%%s\\n\" \"$@\"; "
           "case \"$*\" in *bad*) exit 1; esac'",
           (unsigned)(2 + random_below(&random, 30)), _i % 2);
    ck_assert_str_eq(run.out, br__buf_text(&list));
    ck_assert_str_eq(sh("cat failed").out, sh("grep bad list").out);
    report();
    br__buf_release(&list);
}
END_TEST

static const char *const misuses[] = {
    "-- cp {} {}.bak",      "-- {}",
    "--shell 'cat \"$1\"'", "--shell 'gzip <{} >{}.gz'",
    "--pick a=/a -- cat",   "--output o -- cp {} {out}",
};

START_TEST(a_command_that_is_meant_for_one_item_is_refused) {
    struct run run = sh("echo a | batchrun -n 2 %s", misuses[_i]);
    assert_status(run, 2);
    assert_contains(run.err, "--batch");
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, each_item_is_one_argument, shapes);
    tcase_add_test(tests, records_come_as_lines_and_one_without_its_field_fails_alone);
    tcase_add_test(tests, a_batch_stays_within_the_limit_on_arguments);
    tcase_add_test(tests, a_failure_fails_the_whole_batch_and_only_that_runs_again);
    tcase_add_loop_test(tests, bisecting_finds_exactly_the_bad_items, 0, 6);
    add_table_test(tests, a_command_that_is_meant_for_one_item_is_refused, misuses);
}
