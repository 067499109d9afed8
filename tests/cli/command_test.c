#include <signal.h>

#include "support/cli.h"

static const struct {
    const char *command, *output;
} forms[] = {
    {"-- echo", "in/sub/a.tar.gz"},
    {"-- echo {.} {/} {//} {/.} {#} {rel} {rel.}",
     "in/sub/a.tar a.tar.gz in/sub a.tar 1 sub/a.tar.gz sub/a.tar"},
    {"-- echo x{/}y '{name}' '{{}}' '${}' '{' '{a,b}' --limit",
     "xa.tar.gzy {name} {} ${} { {a,b} --limit"},
    {"-- sh -c 'echo $1 $BATCHRUN_ITEM $BATCHRUN_INDEX $BATCHRUN_ATTEMPT' sh",
     "in/sub/a.tar.gz in/sub/a.tar.gz 0 1"},
    {"--shell 'echo a; echo b\n'", "a\nb in/sub/a.tar.gz"},
    {"--shell 'echo \"$1\" ${#}'", "in/sub/a.tar.gz 1"},
    {"--shell 'f() { echo {/} $(( {#} + 1 )); }; f x # it'\\''s {}\necho {#}'", "a.tar.gz 2\n1"},
};

START_TEST(placeholders_are_filled_in) {
    write_file("in/sub/a.tar.gz", "not checked");
    struct run run = sh("batchrun in %s", forms[_i].command);
    assert_status(run, 0);
    ck_assert_str_eq(run.out, text_of("%s\n", forms[_i].output));
    assert_field(report(), "good.0.exit", "0");
}
END_TEST

START_TEST(awkward_names_arrive_as_one_unchanged_argument) {
    const char *names[] = {"-n", "a b", "it's \"so\"", "$HOME `x`", "{}"};
    for (size_t i = 0; i < BR_COUNT(names); i++)
        write_file(names[i], "");
    write_file(".list", "-n\na b\nit's \"so\"\n$HOME `x`\n{}\n-not-a-file\n");
    const char *wanted = "<./-n><a b><it's \"so\"><$HOME `x`><{}><-not-a-file>";
    ck_assert_str_eq(sh("batchrun -k --from .list -- printf '<%%s>'").out, wanted);
    ck_assert_str_eq(sh("batchrun -k --from .list --shell 'printf \"<%%s>\" {}'").out, wanted);
}
END_TEST

static const char *const passers[] = {
    "-- printf '%s\\0' {}",
    "--shell 'printf \"%s\\\\0\" {}'",
    "--shell 'printf \"%s\\\\0\" \"{}\"'",
    "--shell \"printf '%s\\\\0' '{}'\"",
    "--shell 'x=\"$(printf %s. {})\"; printf \"%s\\\\0\" \"${x%.}\"'",
    "--shell 'x=\"$(case a in a) printf %s. {};; esac)\"; printf \"%s\\\\0\" \"${x%.}\"'",
    "--shell 'x=\"`printf %s. \\\"{}\\\"`\"; printf \"%s\\\\0\" \"${x%.}\"'",
    "--dry-run -- printf '%s\\0' {} | bash",
    "--dry-run --shell 'printf \"%s\\\\0\" {}' | bash",
};

START_TEST(random_names_come_back_byte_for_byte) {
    static const char *const parts[] = {" ",  "'",   "\"", "\\", "$(touch x)", "`touch x`",
                                        "{}", "{#}", "*",  "\n", ";",          "-",
                                        "#",  "~",   "é",  "&",  "%s"};
    struct random random = {_i};
    struct br_buf list = {0};
    for (int name = 0; name < 100; name++) {
        for (uint64_t left = 1 + random_below(&random, 8); left; left--) {
            if (random_below(&random, 3))
                br__buf_add_text(&list, parts[random_below(&random, BR_COUNT(parts))]);
            else
                br__buf_add_char(&list, (char)(1 + random_below(&random, 255)));
        }
        br__buf_add_char(&list, '\0');
    }
    write_bytes("list", list.data, list.length);
    br__buf_release(&list);
    assert_status(sh("batchrun -0 -k -j 4 --from list %s >back; cmp list back >&2 && ! test -e x",
                     passers[_i]),
                  0);
}
END_TEST

static const struct {
    const char *arguments, *message;
} refusals[] = {
    {"-- no-such-program", "cannot run 'no-such-program': there is no such program"},
    {"-- 'echo hi'", "use --shell"},
    {"-- ./a", "it is not an executable file"},
    {"-- sh -c 'touch ran {}'", "--shell"},
    {"-- env A=1 /bin/bash -o pipefail -ec 'touch ran {/}'", "--shell"},
    {"-- sh -c", "--shell"},
    {"--shell 'touch ran;'", "needs {} where the item should go"},
    {"--shell 'touch ran; cat <<E\n{}\nE'", "here-document"},
    {"--shell 'touch ran' -- true", "not both"},
    {"--", "no command follows"},
};

START_TEST(a_command_that_cannot_work_runs_nothing) {
    struct run run = sh("touch a; batchrun a %s", refusals[_i].arguments);
    assert_status(run, 2);
    assert_contains(run.err, refusals[_i].message);
    ck_assert(!file_exists("ran"));
}
END_TEST

START_TEST(a_value_cannot_climb_out_or_run_as_arithmetic) {
    assert_status(sh("printf 'a..b\\n../x\\n' | batchrun -- echo {} out/{}"), 1);
    assert_field(report(), "failed.*.item", "../x");
    assert_status(sh("printf '7\\n../x\\n' | batchrun --shell 'echo \"out/{}\"'"), 1);
    assert_field(report(), "failed.*.error.code", "template");
    ck_assert_str_eq(sh("printf '7\\na[0]\\n' | batchrun --shell 'echo $(({} * 2))'").out, "14\n");
    assert_field(report(), "failed.*.error.code", "template");
}
END_TEST

START_TEST(failures_carry_the_status_and_the_end_of_standard_error) {
    write_file("script",
               "seq 100000 >&2; echo \"bad $1\" >&2; [ $1 = signal ] && kill -SEGV $$; exit 7");
    assert_status(sh("printf 'exit\\nsignal\\n' | batchrun -- sh script"), 1);
    assert_field(report(), "failed.*.error.code", "exit signal");
    assert_field(report(), "failed.*.exit", "7 -");
    assert_field(report(), "failed.*.signal", "- 11");
    assert_contains(field(report(), "failed.0.error.message"), "exited with status 7: ...");
    assert_contains(field(report(), "failed.0.error.message"), "100000\nbad exit");
    assert_contains(sh("chmod +x script; echo a | batchrun -- ./script").err, "#! line");
}
END_TEST

START_TEST(long_lines_printed_in_pieces_stay_whole) {
    write_file("script",
               "for i in $(seq 20); do head -c 10000 /dev/zero | tr '\\0' $1; done; echo");
    ck_assert_str_eq(
        sh("seq 4 | batchrun -j 4 -- sh script | tee all | tr -s 1-4 | sort; wc -c <all").out,
        "1\n2\n3\n4\n800004\n");
}
END_TEST

START_TEST(commands_do_not_eat_the_list) {
    ck_assert_str_eq(sh("seq 5 | batchrun -j 1 --shell 'cat; echo {}'").out, "1\n2\n3\n4\n5\n");
}
END_TEST

START_TEST(nothing_leaks_into_a_command) {
    ck_assert_str_eq(sh("trap '' INT CHLD; echo fd | batchrun --shell 'exec ls /proc/self/{}' "
                        "7</dev/null | xargs")
                         .out,
                     "0 1 2 3\n");
    ck_assert_str_eq(sh("trap '' INT; echo /proc/self/status | batchrun -- grep -cE "
                        "'^Sig(Blk|Ign):.0{7}[01][08]0{7}$'")
                         .out,
                     "2\n");
}
END_TEST

START_TEST(keep_order_holds_past_slow_large_and_failed_items) {
    assert_status(
        sh("mkdir in; for i in $(seq 10 40); do echo $i >in/$i.json; done; echo { >in/20.json"), 0);
    write_file("script", "[ $1 = 10 ] && until [ -e last ]; do sleep 0.01; done; seq $1 20000; [ "
                         "$1 != 40 ] || touch last");
    assert_status(sh("batchrun in --check -k -j 3 -- sh script {/.} >got; "
                     "for i in $(seq 10 19) $(seq 21 40); do seq $i 20000; done | cmp - got >&2"),
                  0);
    assert_field(report(), "failed.*.item", "in/20.json");
}
END_TEST

START_TEST(the_limit_is_reached_and_never_passed) {
    write_file("script", "mkdir run/$1; ls run | wc -l; while [ $(ls run | wc -l) -lt 3 ] && [ ! "
                         "-e full ]; do sleep 0.01; done; "
                         "touch full; rmdir run/$1");
    ck_assert_int_le(
        strtol(sh("mkdir run; seq 30 | batchrun -j 3 -- sh script | sort -n | tail -1").out, NULL,
               10),
        3);
    assert_field(report(), "summary.peak", "3");
    assert_field(report(), "summary.good", "30");
}
END_TEST

START_TEST(a_retry_waits_without_a_slot_and_prints_once) {
    struct run run =
        sh("seq 2 | batchrun -j 1 --retries 2 --retry-delay 50ms "
           "--shell 'echo {}.$BATCHRUN_ATTEMPT | tee -a log; [ {}$BATCHRUN_ATTEMPT = 12 ]'");
    ck_assert_str_eq(run.out, "1.2\n2.3\n");
    ck_assert_str_eq(sh("head -n 2 log; wc -l <log").out, "1.1\n2.1\n5\n");
    assert_field(report(), "good.*.attempts", "2");
    assert_field(report(), "failed.*.attempts", "3");
}
END_TEST

START_TEST(a_rate_spaces_the_starts) {
    assert_status(sh("seq 6 | batchrun -j 6 --rate 20/s -- true"), 0);
    ck_assert_double_ge(strtod(field(report(), "summary.seconds"), NULL), 0.25);
}
END_TEST

START_TEST(modes_stop_commands_as_they_stop_checks) {
    ck_assert_str_eq(sh("seq 9 | batchrun -j 1 --fail-fast --shell 'echo {}; [ {} != 2 ]'").out,
                     "1\n2\n");
    assert_field(report(), "summary.total", "2");
    struct run run =
        sh("printf '1000\\n0\\n' | batchrun -j 2 --mode any --shell 'echo {}; sleep {}'");
    assert_status(run, 0);
    ck_assert_str_eq(run.out, "0\n");
    assert_field(report(), "failed.*.error.code", "cancelled");
}
END_TEST

START_TEST(checked_files_go_to_the_command_and_are_then_sorted_out) {
    write_file("in/a.json", "1");
    write_file("in/b.json", "{");
    write_file("in/c.json", "3");
    assert_status(sh("batchrun in --check --move-good done --move-failed rejected --shell 'grep 1 "
                     "{} && echo >>{}'"),
                  1);
    assert_field(report(), "good.*.moved", "done/a.json");
    assert_field(report(), "failed.*.error.code", "syntax exit");
    assert_field(report(), "failed.*.moved", "rejected/b.json rejected/c.json");
}
END_TEST

START_TEST(a_report_on_standard_output_is_not_mixed_with_output) {
    struct run run =
        sh("echo hello | TRACEPARENT=00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01 "
           "batchrun --report - --shell 'echo {} $TRACEPARENT'");
    assert_field(parse_json(run.out), "summary.trace_id", "4bf92f3577b34da6a3ce929d0e0e4736");
    assert_contains(run.err, "hello 00-4bf92f3577b34da6a3ce929d0e0e4736-");
    assert_lacks(run.err, "00f067aa0ba902b7");
}
END_TEST

START_TEST(a_command_that_wants_the_terminal_fails_aloud) {
    assert_status(
        sh("touch a; script -qec 'batchrun a --shell \"read x </dev/tty; exit # {}\"' /dev/null"),
        1);
    assert_contains(field(report(), "failed.0.error.message"), "/dev/tty");
}
END_TEST

START_TEST(a_gigabyte_of_output_needs_little_memory) {
    const char *size = SANITIZED ? "100000000" : "1000000000";
    struct run run = sh("echo /dev/zero | batchrun -- head -c %s | wc -c", size);
    ck_assert_str_eq(run.out, text_of("%s\n", size));
    ck_assert(SANITIZED || run.peak_kib < 64 * 1024L);
}
END_TEST

static bool is_running(const char *pid_file) {
    char *path = text_of("/proc/%ld/stat", strtol(read_file(pid_file, NULL), NULL, 10)),
         state = 'Z';
    FILE *file = fopen(path, "re");
    bool running = file && fscanf(file, "%*d %*s %c", &state) == 1 && state != 'Z';
    if (file)
        fclose(file);
    return running;
}

/* The first item leaves a child behind. The second has one that ignores SIGTERM. */
#define STUBBORN                                                                                   \
    "case $1 in 1) sleep 1000 & echo $! >first; mv first left;;"                                   \
    "2) sh -c 'trap \"\" TERM; echo $$ >new; mv new stubborn; exec sleep 1000' & wait;;"           \
    "3) touch third; until [ -e stubborn ] && [ -e go ]; do sleep 0.01; done; seq 100000;; esac"

START_TEST(a_timeout_ends_the_whole_group) {
    write_file("script", STUBBORN);
    assert_status(sh("echo 2 | batchrun --timeout 1s -- sh script"), 1);
    assert_field(report(), "failed.*.error.code", "timeout");
    ck_assert(!is_running("stubborn"));
}
END_TEST

START_TEST(a_leftover_child_does_not_hold_the_run) {
    write_file("script", STUBBORN);
    assert_status(sh("echo 1 | batchrun -- sh script; kill $(cat left)"), 0);
    assert_field(report(), "summary.good", "1");
}
END_TEST

/* By one signal, by two, and by a reader that goes away. */
START_TEST(no_process_outlives_a_stopped_run) {
    write_file("script", STUBBORN);
    assert_status(sh("seq 3 >list; mkfifo out"), 0);
    struct run reader = sh_start("exec sleep 1000 <out");
    struct run run = sh_start("exec batchrun -j 2 --from list -- sh script >out");
    wait_until(file_exists("stubborn") && file_exists("third"));
    for (int signals = 0; signals < _i; signals++, sleep_ms(50))
        kill(run.pid, SIGTERM);
    kill(reader.pid, SIGKILL);
    sh_wait(reader);
    write_file("go", "");
    assert_status(sh_wait(run), _i ? 143 : 141);
    assert_field(report(), "summary.stopped", "signal");
    assert_contains(field(report(), "failed.*.error.code"), "cancelled");
    wait_until(!is_running("stubborn") && !is_running("left"));
}
END_TEST

START_TEST(a_stalled_reader_pauses_intake_and_cannot_block_a_signal) {
    assert_status(sh("yes 100000 | head -n 1000000 >list; mkfifo out"), 0);
    struct run run = sh_start("exec batchrun -j 2 --shell 'echo >>log; seq {}' <list 1<>out");
    wait_until(file_exists("log"));
    sleep_ms(500);
    ck_assert_int_lt(strtol(read_file(text_of("/proc/%d/fdinfo/0", run.pid), NULL) + 4, NULL, 10),
                     200000);
    kill(run.pid, SIGTERM);
    run = sh_wait(run);
    assert_status(run, 143);
    ck_assert_int_le(strlen(read_file("log", NULL)), 2);
    ck_assert(SANITIZED || run.peak_kib < 32 * 1024L);
}
END_TEST

START_TEST(a_stalled_standard_error_does_not_outlast_the_deadline) {
    assert_status(sh("mkfifo err; seq 9 | batchrun --deadline 500ms --shell 'seq 100000 >&2; false "
                     "{}' 2<>err"),
                  3);
    assert_field(report(), "summary.stopped", "deadline");
}
END_TEST

START_TEST(a_password_that_a_command_repeats_stays_out_of_the_report) {
    assert_status(sh("batchrun http://me:hunter22@example.org/ --shell 'echo no {} >&2; false'"),
                  1);
    assert_contains(field(report(), "failed.0.error.message"), "no http://me:********@example");
    assert_status(sh("grep -r hunter22 ."), 1);

    assert_status(sh("batchrun http://me:hun/ter22@example.org/ --shell 'echo no {} >&2; false'"),
                  1);
    assert_contains(field(report(), "failed.0.error.message"), "no http://me:*********@example");
    assert_status(sh("grep -r ter22 ."), 1);
}
END_TEST

START_TEST(words_that_all_look_like_comments_are_items) {
    ck_assert_str_eq(sh("printf '#fff\\n#000\\n' | batchrun -k -- echo").out, "#fff\n#000\n");
    assert_status(sh("printf '# old\\n#http://example.org/\\n' | batchrun -- echo"), 2);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_stalled_standard_error_does_not_outlast_the_deadline);
    add_table_test(tests, placeholders_are_filled_in, forms);
    tcase_add_test(tests, awkward_names_arrive_as_one_unchanged_argument);
    add_table_test(tests, random_names_come_back_byte_for_byte, passers);
    add_table_test(tests, a_command_that_cannot_work_runs_nothing, refusals);
    tcase_add_test(tests, a_value_cannot_climb_out_or_run_as_arithmetic);
    tcase_add_test(tests, failures_carry_the_status_and_the_end_of_standard_error);
    tcase_add_test(tests, long_lines_printed_in_pieces_stay_whole);
    tcase_add_test(tests, commands_do_not_eat_the_list);
    tcase_add_test(tests, nothing_leaks_into_a_command);
    tcase_add_test(tests, keep_order_holds_past_slow_large_and_failed_items);
    tcase_add_test(tests, the_limit_is_reached_and_never_passed);
    tcase_add_test(tests, a_retry_waits_without_a_slot_and_prints_once);
    tcase_add_test(tests, a_rate_spaces_the_starts);
    tcase_add_test(tests, modes_stop_commands_as_they_stop_checks);
    tcase_add_test(tests, checked_files_go_to_the_command_and_are_then_sorted_out);
    tcase_add_test(tests, a_report_on_standard_output_is_not_mixed_with_output);
    tcase_add_test(tests, a_command_that_wants_the_terminal_fails_aloud);
    tcase_add_test(tests, a_gigabyte_of_output_needs_little_memory);
    tcase_add_test(tests, a_timeout_ends_the_whole_group);
    tcase_add_test(tests, a_leftover_child_does_not_hold_the_run);
    tcase_add_loop_test(tests, no_process_outlives_a_stopped_run, 0, 3);
    tcase_add_test(tests, a_stalled_reader_pauses_intake_and_cannot_block_a_signal);
    tcase_add_test(tests, a_password_that_a_command_repeats_stays_out_of_the_report);
    tcase_add_test(tests, words_that_all_look_like_comments_are_items);
}
