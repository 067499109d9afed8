/* Options, modes, stopping, and what a run prints and writes. */
#include <batchrun/read.h>

#include <signal.h>

#include "support/cli.h"

static void write_inbox(void) {
    write_file("in/1.json", "{}");
    write_file("in/2.json", "{\n \"a\": [1, 2");
    write_file("in/3.json", "[\n\n\"caf\xe9\"]");
    write_file("in/4.json", "[]");
}

START_TEST(four_files_give_two_good_and_two_failed_with_positions) {
    write_inbox();
    struct run run = sh("batchrun in -j %d", 1 << _i);
    assert_status(run, 1);
    ck_assert_str_eq(run.out, "");
    assert_contains(run.err, "in/2.json:2:12: file ends inside an array that opened on line 2\n"
                             "in/3.json:3:5: byte 0xE9 is not UTF-8");
    assert_contains(run.err, "\n2 good, 2 failed (4 json) in ");
    assert_contains(run.err, "; report: batchrun-report.json\n");
    const struct br_value *written = report();
    assert_field(written, "version", "1");
    assert_field(written, "summary.codes", "{\"encoding\":1,\"syntax\":1}");
    assert_field(written, "summary.complete", "true");
    assert_field(written, "summary.stopped", "null");
    assert_field(written, "good.*.index", "0 3");
    assert_field(written, "failed.*.error.column", "12 5");
    assert_field(written, "failed.*.error.retryable", "false false");
    assert_field(written, "failed.*.bytes", "13 10");
}
END_TEST

static const struct {
    const char *arguments, *good, *failed, *stopped;
    int status;
} modes[] = {
    {"in --mode all", "0", "1", "max-failures", 1},
    {"in --fail-fast", "0", "1", "max-failures", 1},
    {"in --max-failures 2", "0", "1 2", "max-failures", 1},
    {"in --max-failures 3", "0 3", "1 2", "null", 1},
    {"--mode any in/[234].json in/1.json", "2", "0 1", "decided", 0},
    {"--mode any in/[23].json", "", "0 1", "null", 1},
    {"--mode race in", "0", "", "decided", 0},
    {"--mode race in --move-good done", "0", "", "decided", 0},
    {"--mode any in --move-good done", "0", "", "decided", 0},
    {"--mode race in/[34].json", "", "0", "decided", 1},
};

START_TEST(a_mode_decides_when_to_stop) {
    write_inbox();
    assert_status(sh("batchrun --limit 1 %s", modes[_i].arguments), modes[_i].status);
    assert_field(report(), "good.*.index", modes[_i].good);
    assert_field(report(), "failed.*.index", modes[_i].failed);
    assert_field(report(), "summary.stopped", modes[_i].stopped);
}
END_TEST

#define SILENT_INPUT "mkfifo silent; exec 0<>silent; "

static const struct {
    const char *options, *code, *stopped;
    int status;
} waits[] = {
    {"--timeout 500ms", "timeout", "null", 1},
    {"--deadline 1", "cancelled", "deadline", 3},
    {"--mode any", "cancelled", "decided", 0},
};

START_TEST(a_read_that_never_ends_is_cut_short) {
    write_inbox();
    assert_status(sh(SILENT_INPUT "batchrun --format json - in/1.json %s", waits[_i].options),
                  waits[_i].status);
    assert_field(report(), "good.*.item", "in/1.json");
    assert_field(report(), "failed.*.error.code", waits[_i].code);
    assert_field(report(), "summary.stopped", waits[_i].stopped);
}
END_TEST

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};

START_TEST(a_signal_stops_the_run_and_the_report_is_written) {
    write_inbox();
    struct run run = sh_start(SILENT_INPUT "exec env --default-signal batchrun -j 1 --format json "
                                           "in/1.json - in/4.json --move-good done");
    wait_until(file_exists("done/1.json"));
    kill(run.pid, stop_signals[_i]);
    assert_status(sh_wait(run), 128 + stop_signals[_i]);
    assert_field(report(), "good.*.item", "in/1.json");
    assert_field(report(), "failed.*.error.code", "cancelled");
    assert_field(report(), "summary.complete", "false");
    assert_field(report(), "summary.stopped", "signal");
}
END_TEST

START_TEST(a_silent_list_does_not_outlast_the_deadline) {
    assert_status(sh(SILENT_INPUT "batchrun --deadline 50ms"), 3);
    assert_field(report(), "summary.total", "0");
}
END_TEST

START_TEST(closed_standard_output_is_141_and_other_reports_are_written) {
    write_inbox();
    assert_status(sh("set -o pipefail; yes in/1.json | head -n 5000 >list; "
                     "batchrun --from list --report - --report batchrun-report.json | true"),
                  141);
    assert_field(report(), "summary.good", "5000");
}
END_TEST

START_TEST(a_report_that_does_not_fit_leaves_the_old_one) {
    write_inbox();
    assert_status(sh("batchrun in; chmod 640 batchrun-report.json"), 0);
    struct run run = sh("yes in/1.json | head -n %d | (ulimit -f 8; batchrun)", _i ? 20000 : 200);
    assert_status(run, 3);
    assert_contains(run.err, "cannot write the report 'batchrun-report.json': file too large");
    assert_field(report(), "summary.total", "4");
    ck_assert_str_eq(sh("batchrun in/1.json; ls -A; stat -c %%a *.json").out,
                     "batchrun-report.json\nin\n640\n");
}
END_TEST

START_TEST(a_report_goes_through_links_and_into_devices) {
    write_inbox();
    struct run run = sh("touch real.json; ln -s real.json link.json; batchrun in --report "
                        "link.json --report /dev/stdout");
    assert_field(parse_json(run.out), "summary.total", "4");
    assert_field(load_json("real.json"), "summary.total", "4");
    ck_assert(!file_exists("batchrun-report.json"));
    assert_status(sh("batchrun in --report /dev/full"), 3);
}
END_TEST

static const struct {
    const char *arguments, *message;
} refusals[] = {
    {"in --limt 4", "unknown option '--limt'; did you mean '--limit'?"},
    {"in --dead 4", "did you mean '--deadline'?"},
    {"in -limit 4", "did you mean '--limit'?"},
    {"in --frobnicate", "--help-all lists them"},
    {"in --limit 0", "--limit: expected a whole number from 1, found '0'"},
    {"in --limit", "--limit needs a value"},
    {"in --move-good --hidden", "--move-good needs a value"},
    {"in --move-good ''", "--move-good: expected some text"},
    {"in --hidden=1", "--hidden takes no value"},
    {"in --timeout soon", "expected a time such as"},
    {"in --rate 50", "expected a rate with its unit"},
    {"in --mode some", "expected all-settled, all, any or race"},
    {"in --format jsno", "unknown format 'jsno'; use json, "},
    {"in --encoding klingon", "unknown encoding 'klingon'"},
    {"in --hash crc", "unknown hash 'crc'"},
    {"in absent", "cannot read 'absent': no such file or directory"},
    {"--from http://me:secret@example.org/list", "not a URL"},
    {"--from absent", "cannot read 'absent'"},
    {"in --report no/such/r.json",
     "cannot write the report 'no/such/r.json': cannot create a file in 'no/such'"},
    {"in/1.json --report in", "is a directory"},
    {"in --report r.docx", "its extension must name a form"},
    {"in/1.json --report in/../in/1.json", "'in/1.json' is both an input and an output"},
    {"--from in/1.json --failed-to in/1.json", "both an input and an output"},
    {"--failed-to in/1.json <in/1.json", "both an input and an output"},
    {"in --move-good in/", "both an input and an output"},
    {"in --good-to list --failed-to ./list", "named for two purposes"},
    {"in --journal -", "must be a file"},
    {"in --report - --good-to -", "only one output"},
    {"--merge -", "not standard input"},
    {"in --move-good in/1.json", "not a directory"},
};

START_TEST(a_wrong_call_runs_nothing) {
    write_inbox();
    struct run run = sh("batchrun %s", refusals[_i].arguments);
    assert_status(run, 2);
    assert_contains(run.err, refusals[_i].message);
    ck_assert_str_eq(sh("ls -A; cat in/1.json").out, "in\n{}");
}
END_TEST

START_TEST(help_fits_the_screen_and_names_every_format) {
    assert_contains(sh("batchrun --help").out, "--limit N");
    assert_contains(sh("batchrun --help | tail -n 1").out, "--help-all");
    ck_assert_int_le(strtol(sh("batchrun --help | wc -l").out, NULL, 10), 42);
    struct run run = sh("batchrun --help-all");
    assert_status(run, 0);
    assert_contains(run.out, "Examples:\n  batchrun --limit 4 inbox/");
    assert_contains(run.out, "-j, -P, --jobs, --limit N");
    for (size_t i = 0; br_format_name(i); i++)
        assert_contains(run.out, br_format_name(i));
    ck_assert_int_le(strtol(sh("{ batchrun -h; batchrun --help-all; } | wc -L").out, NULL, 10), 80);
}
END_TEST

START_TEST(quiet_speaks_only_of_failures_and_twenty_are_shown) {
    write_inbox();
    ck_assert_str_eq(sh("batchrun -q in/1.json").err, "");
    ck_assert_str_eq(sh("yes in/2.json | head -n 50 | batchrun -q 2>&1 | wc -l").out, "21\n");
}
END_TEST

START_TEST(odd_names_stay_text) {
    write_file("in/a\033[2J\n\"\xff.json", "[\x07]");
    struct run run = sh("batchrun in");
    assert_contains(run.err, "in/a\\u001b[2J\\n\"\\xff.json:1:2: ");
    assert_field(report(), "failed.0.item", "in/a\033[2J\n\"\xef\xbf\xbd.json");
    ck_assert_str_eq(sh("base64 -d <<<%s", field(report(), "failed.0.item_base64")).out,
                     "in/a\033[2J\n\"\xff.json");
}
END_TEST

static const struct {
    const char *command;
    bool colour, bar;
} terminals[] = {{"batchrun", true, true},
                 {"NO_COLOR=1 batchrun", false, true},
                 {"batchrun --no-progress", true, false}};

START_TEST(a_terminal_gets_colour_and_a_progress_bar) {
    write_inbox();
    struct run run = sh("unset NO_COLOR; TERM=xterm script -qec '" SILENT_INPUT
                        "%s in - --format json --timeout 1.5' /dev/null",
                        terminals[_i].command);
    assert_status(run, 1);
    ck_assert_int_eq(strstr(run.out, "\033[31m3 failed") != NULL, terminals[_i].colour);
    ck_assert_int_eq(strstr(run.out, "-] 4/5  2 failed  0:0") != NULL, terminals[_i].bar);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, four_files_give_two_good_and_two_failed_with_positions, 0, 4);
    add_table_test(tests, a_mode_decides_when_to_stop, modes);
    add_table_test(tests, a_read_that_never_ends_is_cut_short, waits);
    add_table_test(tests, a_signal_stops_the_run_and_the_report_is_written, stop_signals);
    tcase_add_test(tests, a_silent_list_does_not_outlast_the_deadline);
    tcase_add_test(tests, closed_standard_output_is_141_and_other_reports_are_written);
    tcase_add_loop_test(tests, a_report_that_does_not_fit_leaves_the_old_one, 0, 2);
    tcase_add_test(tests, a_report_goes_through_links_and_into_devices);
    add_table_test(tests, a_wrong_call_runs_nothing, refusals);
    tcase_add_test(tests, help_fits_the_screen_and_names_every_format);
    tcase_add_test(tests, quiet_speaks_only_of_failures_and_twenty_are_shown);
    tcase_add_test(tests, odd_names_stay_text);
    add_table_test(tests, a_terminal_gets_colour_and_a_progress_bar, terminals);
}
