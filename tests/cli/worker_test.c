/* --worker: a command that keeps running, and answers a line for each item. */
#include <signal.h>

#include "support/cli.h"
#include "support/server.h"

#define EXAMPLES "\"$FIXTURES\"/../tests/examples"

/* It does what each record's "do" says, and logs its "n". */
static const char obedient[] =
    "#!/bin/bash\n"
    "answer() { echo \"{\\\"id\\\": $id, \\\"n\\\": $n${1:+, $1}}\"; }\n"
    "while read -r line; do\n"
    "  [[ $line =~ \\\"id\\\":\\ ([0-9]+).*\\\"n\\\":\\ ([0-9]+).*\\\"do\\\":\\ \\\"([a-z]+) ]]\n"
    "  id=${BASH_REMATCH[1]} n=${BASH_REMATCH[2]}\n"
    "  echo $n >>log; echo $$ >>pids\n"
    "  case ${BASH_REMATCH[3]} in\n"
    "  good) answer ;;\n"
    "  slow) sleep 0.05; answer ;;\n"
    "  reject) answer \"\\\"error\\\": \\\"no $n\\\"\" ;;\n"
    "  flaky) if mkdir tried$n 2>&-; then answer '\"error\": \"busy\", \"retryable\": true';"
    " else answer; fi ;;\n"
    "  chatter) echo \"out $n\"; echo \"err $n\" >&2; echo \"{\\\"id\\\": $n}\"; answer ;;\n"
    "  twice) answer; answer '\"error\": \"second\"' ;;\n"
    "  leave) answer; exit ;;\n"
    "  crash) echo \"boom $n\" >&2; exit 3 ;;\n"
    "  kill) kill -9 $$ ;;\n"
    "  half) printf '{\"id\": %s, ' $id; exit ;;\n"
    "  stall) sleep 600 & echo $! >>children; wait ;;\n"
    "  orphan) sleep 600 & echo $! >>children; exit 4 ;;\n"
    "  other) id=$((id + 1)); answer ;;\n"
    "  flood) yes \"$(printf %4000s)\" ;;\n"
    "  long) cat /dev/zero ;;\n"
    "  mute) exec sleep 600 >&- ;;\n"
    "  esac\n"
    "done\n";

#define OBEY "batchrun --records in.jsonl --worker --pick n=/n "

/* Writes a record for each of the words. */
static void order(const char *words) {
    write_file("obey", obedient);
    assert_status(sh("chmod +x obey; n=0; for word in %s; do "
                     "echo \"{\\\"n\\\": $((++n)), \\\"do\\\": \\\"$word\\\"}\"; done >in.jsonl",
                     words),
                  0);
}

static void assert_all_gone(const char *list) {
    ck_assert_str_eq(sh("for p in $(sort -u %s); do grep -s State /proc/$p/status; done | "
                        "grep -v zombie",
                        list)
                         .out,
                     "");
}

START_TEST(a_few_processes_serve_all_items) {
    order("$(yes good | head -n 300)");
    assert_status(sh(OBEY "--limit 3 -- ./obey"), 0);
    ck_assert_int_le(strtol(sh("sort -u pids | wc -l").out, NULL, 10), 3);
    assert_status(sh("sort -n log | diff - <(seq 300)"), 0);
    assert_status(sh("jq -e 'all(.good[]; .picked.n == .index + 1)' batchrun-report.json"), 0);
    assert_all_gone("pids");
}
END_TEST

static const struct {
    const char *deed, *options, *code, *message;
} faults[] = {
    {"reject", "", "rejected", "no 2"},
    {"crash", "", "exit", "exited with status 3 before it answered: boom 2"},
    {"kill", "", "signal", "was killed by SIGKILL"},
    {"half", "", "exit", "status 0 before it answered"},
    {"orphan", "", "exit", "status 4"},
    {"stall", "--timeout 1s", "timeout", "before it answered"},
    {"other", "", "exit", "with the item's \"id\""},
    {"flood", "", "too-large", "more than 64 MiB without answering"},
    {"long", "--max-size 100000", "too-large", "a line of more than"},
    {"mute", "", "exit", "closed its input or output"},
};

START_TEST(a_fault_fails_only_its_own_item) {
    order(text_of("good %s good", faults[_i].deed));
    assert_status(sh("touch children; " OBEY "--limit 1 %s -- ./obey", faults[_i].options), 1);
    assert_field(report(), "good.*.picked.n", "1 3");
    assert_field(report(), "failed.*.error.code", faults[_i].code);
    assert_contains(field(report(), "failed.0.error.message"), faults[_i].message);
    ck_assert_str_eq(read_file("log", NULL), "1\n2\n3\n");
    assert_all_gone("pids children");
}
END_TEST

static const struct {
    const char *word, *code;
    unsigned weight;
} deeds[] = {{"good", "-", 40},     {"slow", "-", 1},      {"chatter", "-", 15},
             {"twice", "-", 8},     {"leave", "-", 8},     {"reject", "rejected", 10},
             {"crash", "exit", 5},  {"kill", "signal", 4}, {"half", "exit", 4},
             {"orphan", "exit", 3}, {"other", "exit", 1},  {"stall", "timeout", 1}};

START_TEST(under_random_faults_each_item_has_its_own_result) {
    struct random random = {_i};
    struct br_buf words = {0}, wanted = {0};
    enum { COUNT = 90 };
    for (unsigned n = 1; n <= COUNT; n++) {
        size_t deed = 0;
        for (uint64_t pick = random_below(&random, 100); pick >= deeds[deed].weight; deed++)
            pick -= deeds[deed].weight;
        br__buf_printf(&words, "%s ", deeds[deed].word);
        bool answers = strchr("-r", *deeds[deed].code);
        br__buf_printf(&wanted, "%u %s %u\n", n, deeds[deed].code, answers ? n : 0);
    }
    order(br__buf_text(&words));
    assert_status(sh("touch children; " OBEY "--limit %d --timeout 3s %s -- ./obey", 3 + _i,
                     _i % 2 ? "-k" : ""),
                  1);
    report();
    ck_assert_str_eq(sh("jq -r '.good + .failed | sort_by(.index)[] | \"\\(.index + 1) "
                        "\\(.error.code // \"-\") \\(.picked.n // 0)\"' batchrun-report.json")
                         .out,
                     br__buf_text(&wanted));
    assert_status(sh("sort -n log | diff - <(seq %d)", COUNT), 0);
    assert_all_gone("pids children");
    br__buf_release(&words);
    br__buf_release(&wanted);
}
END_TEST

START_TEST(other_lines_are_output_even_with_an_id_of_their_own) {
    order("slow chatter chatter");
    struct run run = sh(OBEY "-q -k --limit 2 --shell './obey; echo bye'");
    assert_status(run, 0);
    assert_contains(run.out, "out 2\n{\"id\": 2}\nout 3\n{\"id\": 3}\nbye\n");
    ck_assert_str_eq(run.err, "err 2\nerr 3\n");
    assert_field(report(), "good.*.picked.n", "1 2 3");
}
END_TEST

START_TEST(retries_repeat_crashes_and_retryable_refusals_only) {
    order("flaky reject crash");
    assert_status(sh(OBEY "--retries 2 --retry-delay 1ms -- ./obey"), 1);
    assert_field(report(), "good.*.attempts", "2");
    assert_field(report(), "failed.*.attempts", "1 3");
    assert_field(report(), "failed.*.exit", "- 3");
}
END_TEST

START_TEST(twenty_losses_in_a_row_stop_the_run) {
    order("$(yes crash | head -n 19) good $(yes crash | head -n 50)");
    struct run run = sh(OBEY "--limit 1 -- ./obey");
    assert_status(run, 3);
    assert_contains(run.err, "20 workers in a row");
    assert_field(report(), "summary.failed", "39");
    assert_field(report(), "summary.complete", "false");
}
END_TEST

START_TEST(a_failure_keeps_the_next_item_from_starting) {
    order("good reject good good");
    assert_status(sh(OBEY "--limit 1 --fail-fast %s -- ./obey", _i ? "--rate 100/s" : ""), 1);
    ck_assert_str_eq(read_file("log", NULL), "1\n2\n");
}
END_TEST

START_TEST(one_that_ignores_the_end_of_its_input_is_ended) {
    order("good");
    struct run run = sh(OBEY "--timeout 1s --shell './obey; echo $$ >pids; sleep 600'");
    assert_status(run, 0);
    assert_contains(run.err, "still running 1 s after the end of its input");
    assert_all_gone("pids");
    assert_contains(sh(OBEY "--shell './obey; exit 5'").err, "exited with status 5");
}
END_TEST

START_TEST(a_silent_one_gets_a_notice_and_a_signal_ends_it) {
    order("stall good");
    struct run run = sh_start("exec " OBEY "--limit 1 -- ./obey 2>err");
    wait_until(file_exists("err") && strstr(read_file("err", NULL), "flush"));
    kill(run.pid, SIGTERM);
    assert_status(sh_wait(run), 143);
    assert_field(report(), "failed.*.error.code", "cancelled");
    assert_field(report(), "summary.good", "0");
    assert_all_gone("pids children");
}
END_TEST

START_TEST(a_resumed_run_asks_only_about_what_is_left) {
    order("good flaky good");
    assert_status(sh(OBEY "--resume -- ./obey"), 1);
    assert_status(sh("rm log; " OBEY "--resume -- ./obey"), 0);
    ck_assert_str_eq(read_file("log", NULL), "2\n");
    assert_field(report(), "good.*.picked.n", "1 2 3");
}
END_TEST

START_TEST(each_request_is_one_line_whatever_the_item_holds) {
    write_file("in.json", text_of("[{\n \"a\": \"x\xE2\x80\xA8\\n\",\r\n \"b\": 1.50},\n"
                                  "{\"a\": \"%0300000d\"}]",
                                  0));
    assert_status(sh("batchrun --records in.json --worker -j1 --pick b=/record/b -- tee lines"), 0);
    ck_assert_str_eq(sh("wc -l <lines").out, "2\n");
    assert_contains(sh("head -n 1 lines").out, "\"x\\u2028\\n\"");
    assert_field(report(), "good.0.picked.b", "1.50");
    write_file("in/a\n\xFF", "");
    assert_status(sh("batchrun in --worker -- tee lines"), 0);
    assert_contains(read_file("lines", NULL), "\"item_base64\": \"aW4vYQr/\"");
}
END_TEST

START_TEST(records_are_posted_in_order_as_the_worker_leaves_them) {
    struct server *server = server_start();
    write_file("in.jsonl", "1\n2\n3\n4\n");
    write_file("w", "while read -r l; do [[ $l == *'\"record\": 1'* ]] && sleep 0.2;"
                    "jq -c '{id} + if .record == 3 then {error: \"no\"} "
                    "else {record: {v: .record}} end' <<<$l; done");
    assert_status(sh("batchrun --records in.jsonl --worker --limit 3 --per-host 1 --post %s "
                     "--failed-to failed.jsonl -- bash w",
                     server->url),
                  1);
    ck_assert_uint_eq(request_count(server), 3);
    for (size_t i = 0; i < 3; i++)
        ck_assert_str_eq(request_at(server, i).body, text_of("{\"v\":%c}", "124"[i]));
    ck_assert_str_eq(read_file("failed.jsonl", NULL), "3\n");
    /* Another worker, with other results, still sends only the record that was left. */
    assert_status(sh("batchrun --records in.jsonl --worker --resume --post %s -- "
                     "jq -c --unbuffered '{id, record: [.record]}'",
                     server->url),
                  0);
    ck_assert_uint_eq(request_count(server), 4);
    ck_assert_str_eq(request_at(server, 3).body, "[3]");
}
END_TEST

START_TEST(its_records_are_reshaped_and_batched_like_any_others) {
    struct server *server = server_start();
    write_file("in.csv", "n\n1\n2\n3\n");
    assert_status(sh("batchrun --records in.csv --worker --post %s --body '{\"w\": \"{v}\"}' "
                     "--batch 9 --results-to out.csv -- jq -c --unbuffered "
                     "'{id, record: {v: .record.n}, error: (.record.n == \"2\")}'",
                     server->url),
                  1);
    ck_assert_uint_eq(request_count(server), 1);
    ck_assert_str_eq(request_at(server, 0).body, "[{\"w\":\"1\"},{\"w\":\"3\"}]");
    ck_assert_str_eq(sh("tail -n +2 out.csv | cut -d, -f1,2 | xargs").out,
                     "1,true 2,false 3,true\n");
}
END_TEST

static const struct {
    const char *members, *code;
} answers[] = {
    {"error: null", "-"},         {"error: false", "-"},
    {"error: \"\"", "rejected"},  {"error: {why: 1}", "rejected"},
    {"record: null", "rejected"}, {"id: (.id | tostring)", "-"},
};

START_TEST(only_a_clear_answer_lets_a_record_be_sent) {
    struct server *server = server_start();
    sh("echo 1 >in.jsonl; batchrun --records in.jsonl --worker --post %s -- jq -c --unbuffered "
       "'{id} + {%s}'",
       server->url, answers[_i].members);
    bool is_good = *answers[_i].code == '-';
    assert_field(report(), is_good ? "good.0.error.code" : "failed.0.error.code", answers[_i].code);
    ck_assert_uint_eq(request_count(server), is_good);
}
END_TEST

START_TEST(a_dry_run_starts_no_worker) {
    order("good");
    struct run run = sh(OBEY "--dry-run -- ./obey");
    assert_status(run, 0);
    ck_assert(!file_exists("log"));
    write_file("plan", run.out);
    ck_assert_str_eq(sh("bash plan").out, "{\"id\": 1, \"n\": 1}\n");
}
END_TEST

static const char *const misuses[] = {"--worker", "--worker -- cat {}", "--worker --batch 2 -- cat",
                                      "--worker -- absent-program", "--worker --output o -- cat"};

START_TEST(what_a_worker_cannot_honour_is_refused) {
    write_file("a", "");
    assert_status(sh("batchrun a %s", misuses[_i]), 2);
}
END_TEST

START_TEST(the_examples_work) {
    write_file("in/a", "1\n2\n");
    write_file("in/b", "\xFF");
    assert_status(sh("batchrun in --worker --pick lines=/lines -- python3 " EXAMPLES "/worker.py"),
                  1);
    assert_field(report(), "good.*.picked.lines", "2");
    assert_field(report(), "failed.*.error.code", "rejected");

    write_file("in.csv", "id,qty\n1,5\n2,0\n");
    assert_status(
        sh("batchrun --records in.csv --worker --pick p=/pallets -- node " EXAMPLES "/worker.js"),
        1);
    assert_field(report(), "good.*.picked.p", "2");
    assert_field(report(), "failed.*.error.message", "nothing was ordered");

    struct server *server = server_start();
    write_file("in.jsonl", "{\"id\": 1, \"qty\": 5}\n{\"id\": 2, \"qty\": 0}\n");
    assert_status(
        sh("batchrun --records in.jsonl --worker --post %s -- jq -c --unbuffered -f " EXAMPLES
           "/worker.jq",
           server->url),
        1);
    ck_assert_uint_eq(request_count(server), 1);
    ck_assert_str_eq(request_at(server, 0).body, "{\"order\":\"A-1\",\"quantity\":5}");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_few_processes_serve_all_items);
    add_table_test(tests, a_fault_fails_only_its_own_item, faults);
    tcase_add_loop_test(tests, under_random_faults_each_item_has_its_own_result, 0, 3);
    tcase_add_test(tests, other_lines_are_output_even_with_an_id_of_their_own);
    tcase_add_test(tests, retries_repeat_crashes_and_retryable_refusals_only);
    tcase_add_test(tests, twenty_losses_in_a_row_stop_the_run);
    tcase_add_loop_test(tests, a_failure_keeps_the_next_item_from_starting, 0, 2);
    tcase_add_test(tests, one_that_ignores_the_end_of_its_input_is_ended);
    tcase_add_test(tests, a_silent_one_gets_a_notice_and_a_signal_ends_it);
    tcase_add_test(tests, a_resumed_run_asks_only_about_what_is_left);
    tcase_add_test(tests, each_request_is_one_line_whatever_the_item_holds);
    tcase_add_test(tests, records_are_posted_in_order_as_the_worker_leaves_them);
    tcase_add_test(tests, its_records_are_reshaped_and_batched_like_any_others);
    add_table_test(tests, only_a_clear_answer_lets_a_record_be_sent, answers);
    tcase_add_test(tests, a_dry_run_starts_no_worker);
    add_table_test(tests, what_a_worker_cannot_honour_is_refused, misuses);
    tcase_add_test(tests, the_examples_work);
}
