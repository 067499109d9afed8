#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "support/cli.h"

static void write_files(const char *names) {
    assert_status(
        sh("for name in %s; do mkdir -p -- \"$(dirname -- \"$name\")\"; echo {} >\"$name\"; done",
           names),
        0);
}

START_TEST(a_folder_is_walked_in_byte_order) {
    write_files("in/{b.json,a/z.json,a/B/c.json,B.JSON,é.json,a.json,10,9}");
    assert_status(sh("batchrun in/ --limit %d", 1 + 4 * _i), 0);
    assert_field(report(), "good.*.item",
                 "in/10 in/9 in/B.JSON in/a/B/c.json in/a/z.json in/a.json in/b.json in/é.json");
    assert_field(report(), "good.*.format", "bytes bytes json json json json json json");
}
END_TEST

static const struct {
    const char *options, *items, *skipped;
} filters[] = {
    {"", "in/a.json in/link.json in/sub/b.json in/sub/deep/c.txt", "7"},
    {"--hidden",
     "in/.dot/d.json in/.e.json in/a.json in/link.json in/sub/b.json in/sub/deep/c.txt in/up.part "
     "in/up.tmp",
     "3"},
    {"--include '*.json' --exclude 'link*'", "in/.dot/d.json in/.e.json in/a.json in/sub/b.json",
     "7"},
    {"--include 'sub/*'", "in/sub/b.json", "10"},
    {"--include 'sub/**/*.txt' --include '*.part'", "in/sub/deep/c.txt in/up.part", "9"},
    {"--exclude sub", "in/a.json in/link.json", "8"},
};

START_TEST(filters_choose_files_and_count_the_rest) {
    write_files("in/{a.json,sub/b.json,sub/deep/c.txt,.dot/d.json,.e.json,._a.json,.git/"
                "f.json,up.part,up.tmp}");
    assert_status(
        sh("ln -s a.json in/link.json; ln -s .. in/loop; batchrun in %s", filters[_i].options), 0);
    assert_field(report(), "good.*.item", filters[_i].items);
    assert_field(report(), "summary.skipped", filters[_i].skipped);
}
END_TEST

static const char *const empty_runs[] = {
    "mkdir in; batchrun in",
    "echo >list; batchrun --from list",
    "batchrun",
    "mkdir in; echo {} >in/a.json; batchrun in --include '*.csv'",
};

START_TEST(no_items_is_an_error_unless_allowed) {
    struct run run = sh("%s", empty_runs[_i]);
    assert_status(run, 2);
    assert_contains(run.err, "no items found");
    ck_assert(!file_exists("batchrun-report.json"));
    assert_status(sh("%s --allow-empty", empty_runs[_i]), 0);
    assert_field(report(), "summary.total", "0");
}
END_TEST

START_TEST(the_runs_own_outputs_are_never_items) {
    write_files("in/a.json");
    write_file("in/bad.json", "{");
    assert_status(sh("ln -s in alias; ln -s report.json in/latest.json"), 0);
    for (int round = 0; round < 2; round++) {
        write_file("in/bad.json", "{");
        assert_status(sh("batchrun in --hidden --report alias/../in/report.json --move-failed "
                         "./alias/rejected/ "
                         "--failed-to in/failed.txt --exclude latest.json --report - >in/out.json"),
                      1);
        assert_field(load_json("in/report.json"), "good.*.item", "in/a.json");
        assert_field(load_json("in/out.json"), "failed.*.item", "in/bad.json");
    }
    assert_status(sh("cd in; rm out.json; batchrun a.json; batchrun *.json --report report.json"),
                  2);
    assert_status(sh("cd in; rm latest.json report.json; batchrun *.json"), 0);
    assert_field(load_json("in/batchrun-report.json"), "good.*.item", "a.json");
}
END_TEST

START_TEST(what_cannot_be_read_fails_alone) {
    give_up_root();
    write_files("in/{a.json,locked/b.json,secret.json,z.json}");
    assert_status(
        sh("mkfifo in/pipe.json; ln -s nowhere in/dangling.json; chmod 0 in/locked in/secret.json; "
           "batchrun in; status=$?; chmod 700 in/locked; exit $status"),
        1);
    assert_field(report(), "good.*.item", "in/a.json in/z.json");
    assert_field(report(), "failed.*.item",
                 "in/dangling.json in/locked in/pipe.json in/secret.json");
    assert_field(report(), "failed.*.error.code", "not-found unreadable unreadable unreadable");
    assert_field(report(), "failed.1.error.cause.message", "permission denied");
    assert_status(sh("batchrun in/pipe.json in/dangling.json in/a.json"), 1);
    assert_field(report(), "summary.failed", "2");
}
END_TEST

START_TEST(few_descriptors_lower_the_limit_aloud) {
    for (int i = 0; i < 500; i++)
        write_file(text_of("in/%d.json", i), "{}");
    struct run run = sh("ulimit -n 64; batchrun in --limit 200");
    assert_status(run, 0);
    assert_contains(run.err, "lowering --limit from 200 to ");
    assert_field(report(), "summary.good", "500");
    ck_assert_int_lt(strtol(field(report(), "summary.limit"), NULL, 10), 64);

    run = sh("ulimit -S -n 64; batchrun in --limit 200");
    assert_lacks(run.err, "lowering");
    assert_field(report(), "summary.limit", "200");
}
END_TEST

START_TEST(a_file_that_is_being_written_is_never_sorted_out) {
    write_files("in/old.json");
    /* Sparse, so that reading takes long enough for the writer to get a turn. */
    assert_status(sh("touch -d '1 hour ago' in/old.json; truncate -s 2G in/growing.bin"), 0);
    struct run writer = sh_start("while :; do echo more >>in/growing.bin; done");
    assert_status(sh("batchrun in --min-age 5m"), 0);
    assert_field(report(), "summary.skipped", "1");
    assert_status(sh("batchrun in --move-good done --move-failed rejected"), 1);
    kill(writer.pid, SIGKILL);
    sh_wait(writer);
    assert_field(report(), "failed.*.error.code", "changed");
    ck_assert(file_exists("in/growing.bin") && file_exists("done/old.json"));
}
END_TEST

static const char *const lists[] = {
    "printf 'a.json\\nb c.json\\n#1.json\\n' | batchrun",
    "printf '\\xef\\xbb\\xbfa.json\\r\\n\\r\\n \\r\\nb c.json\\r\\n#1.json' >list; batchrun --from "
    "list",
    "batchrun --from <(printf 'a.json\\rb c.json\\r#1.json\\r')",
    "printf 'a.json\\0b c.json\\0#1.json\\0' | batchrun -0 --from -",
    "printf 'a.json\\r\\nb c.json\\r\\n#1.json\\r\\n' | iconv -t UTF-16 >list; batchrun --from "
    "list",
    "printf '\\xef\\xbb\\xbfa.json\\nb c.json\\n#1.json' | iconv -f UTF-8 -t UTF-16BE | batchrun",
};

START_TEST(a_list_reads_the_same_however_it_was_saved) {
    write_files("a.json 'b c.json' '#1.json'");
    assert_status(sh("%s", lists[_i]), 0);
    assert_field(report(), "good.*.item", "a.json b c.json #1.json");
}
END_TEST

START_TEST(the_lock_file_of_an_open_document_is_passed_over) {
    write_files("in/a.json 'in/~$a.json' 'in/.~lock.a.json#'");
    assert_status(sh("batchrun in && batchrun in --include '*.json*'"), 0);
    assert_field(report(), "good.*.item", "in/a.json");
    assert_status(sh("batchrun in --hidden"), 0);
    assert_field(report(), "summary.total", "3");
}
END_TEST

START_TEST(a_list_that_breaks_off_keeps_what_came_before) {
    write_files("a.json");
    struct run run = sh("printf 'a.json\\nabsent.json\\nb\\0c\\n' | batchrun");
    assert_status(run, 3);
    assert_contains(run.err, "add -0");
    assert_field(report(), "failed.*.error.code", "not-found syntax");
    assert_field(report(), "summary.stopped", "source");
}
END_TEST

START_TEST(work_starts_before_the_list_ends) {
    write_files("a.json");
    assert_status(sh("(echo a.json; until [ -e done/a.json ]; do sleep 0.01; done) | batchrun "
                     "--move-good done"),
                  0);
}
END_TEST

static long bytes_read_by(pid_t pid) {
    return strtol(read_file(text_of("/proc/%d/fdinfo/0", pid), NULL) + strlen("pos:"), NULL, 10);
}

START_TEST(intake_pauses_while_standard_output_stalls) {
    enum { ITEMS = 300000 };
    write_files("a.json");
    assert_status(sh("yes a.json | head -n %d >list; mkfifo out", ITEMS), 0);
    int out = open("out", O_RDWR | O_NONBLOCK), held = 0;
    struct run run = sh_start("exec batchrun --dry-run --move-good done <list >out");
    wait_until(ioctl(out, FIONREAD, &held) == 0 && held > 32768);
    sleep_ms(300);
    ck_assert_int_lt(bytes_read_by(run.pid), ITEMS / 10 * strlen("a.json\n"));
    assert_field(parse_json(sh("head -n %d out | wc -l", ITEMS).out), "", text_of("%d", ITEMS));
    run = sh_wait(run);
    assert_status(run, 0);
    ck_assert(SANITIZED || run.peak_kib < 32 * 1024L);
    close(out);
}
END_TEST

START_TEST(standard_input_is_content_when_it_has_a_format) {
    assert_status(sh("printf '1\\n2\\nx\\n' | batchrun --format jsonl -"), 1);
    assert_field(report(), "failed.0.error.line", "3");
    assert_field(report(), "failed.0.bytes", "6");
    assert_contains(sh("batchrun -").err, "needs --format");
}
END_TEST

START_TEST(a_pipe_from_the_shell_is_content) {
    assert_status(sh("batchrun --format json <(echo '{}') <(echo '{,}')"), 1);
    assert_field(report(), "summary.codes", "{\"syntax\":1}");
    assert_field(report(), "good.*.bytes", "3");
    assert_status(sh("seq 3 | batchrun --records --format jsonl /dev/stdin"), 0);
    assert_field(report(), "summary.good", "3");
    assert_contains(sh("batchrun <(echo '{}')").err, "content in a pipe needs --format");
}
END_TEST

START_TEST(a_glob_that_ends_in_a_slash_names_only_folders) {
    write_file("in/top.json", "1");
    write_file("in/sub/low.json", "1");
    assert_status(sh("batchrun in --exclude '*/'"), 0);
    assert_field(report(), "good.*.item", "in/top.json");
    assert_status(sh("batchrun in --include '*/'"), 0);
    assert_field(report(), "good.*.item", "in/sub/low.json");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_folder_is_walked_in_byte_order, 0, 3);
    add_table_test(tests, filters_choose_files_and_count_the_rest, filters);
    add_table_test(tests, no_items_is_an_error_unless_allowed, empty_runs);
    tcase_add_test(tests, the_runs_own_outputs_are_never_items);
    tcase_add_test(tests, what_cannot_be_read_fails_alone);
    tcase_add_test(tests, few_descriptors_lower_the_limit_aloud);
    tcase_add_test(tests, a_file_that_is_being_written_is_never_sorted_out);
    add_table_test(tests, a_list_reads_the_same_however_it_was_saved, lists);
    tcase_add_test(tests, the_lock_file_of_an_open_document_is_passed_over);
    tcase_add_test(tests, a_list_that_breaks_off_keeps_what_came_before);
    tcase_add_test(tests, work_starts_before_the_list_ends);
    tcase_add_test(tests, intake_pauses_while_standard_output_stalls);
    tcase_add_test(tests, standard_input_is_content_when_it_has_a_format);
    tcase_add_test(tests, a_pipe_from_the_shell_is_content);
    tcase_add_test(tests, a_glob_that_ends_in_a_slash_names_only_folders);
}
