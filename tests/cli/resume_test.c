#include <signal.h>

#include "support/crash.h"

#define JOURNAL "batchrun-report.command.journal"
#define JOB "-k -j 1 --from list --shell 'echo {}; [ ! -e bad.{} ]'"

START_TEST(only_confirmed_successes_are_skipped) {
    write_file("script", "echo $1; case $1 in 2) [ -e again ];; 3) [ -e again ] || { touch "
                         "waiting; exec sleep 600; };; esac");
    struct run run = sh_start("seq 4 >list; exec batchrun -j 1 --from list -- sh script");
    wait_until(file_exists("waiting"));
    struct run second = sh("batchrun --resume -j 1 --from list -- sh script");
    assert_status(second, 2);
    assert_contains(second.err, "is locked by another run");
    kill(run.pid, SIGTERM);
    assert_status(sh_wait(run), 143);

    run = sh("touch again; batchrun --resume -j 1 --from list -- sh script");
    assert_status(run, 0);
    ck_assert_str_eq(run.out, "2\n3\n4\n");
    assert_field(report(), "good.*.resumed", "true - - -");
    assert_field(report(), "summary.resumed", "1");
}
END_TEST

START_TEST(items_are_known_by_what_they_are_with_repeats_counted) {
    struct run run = sh("printf 'a\\nb\\nb\\n' >list; batchrun --resume " JOB);
    assert_contains(run.err, "there is no journal '" JOURNAL "', so starting from the beginning");
    ck_assert_str_eq(
        sh("printf 'c\\nb\\n./a\\nb\\nb\\n' >list; batchrun --resume --dry-run " JOB " | wc -l")
            .out,
        "2\n");
    ck_assert_str_eq(sh("batchrun --resume " JOB).out, "c\nb\n");
    assert_field(report(), "good.*.resumed", "- true true true -");
    ck_assert_str_eq(sh("batchrun --restart " JOB " | wc -l").out, "5\n");
}
END_TEST

START_TEST(a_changed_file_or_schema_is_checked_again) {
    write_file("in/a.json", "1");
    write_file("in/b.json", "2");
    write_file("in/c.json", "3");
    write_file("schema.json", "{}");
    assert_status(sh("batchrun in; ! ls *.journal && batchrun in --resume --schema schema.json"),
                  0);
    assert_status(sh("echo { >in/a.json; touch -d 2020-01-01 in/b.json; mv in moved; batchrun "
                     "moved/ --resume --schema schema.json"),
                  1);
    assert_field(report(), "good.*.resumed", "- true");
    assert_field(report(), "good.*.format", "json json");
    assert_field(report(), "good.1.item", "moved/c.json");
    write_file("schema.json", "{\"maximum\": 2}");
    assert_contains(sh("batchrun moved --resume --schema schema.json").err, "the checks differ");
    assert_field(report(), "good.*.item", "moved/b.json");
}
END_TEST

START_TEST(a_changed_checksum_is_checked_again) {
    assert_status(sh("echo 1 >a; echo 2 >b; md5sum a b >sums; batchrun --resume --checksums sums"),
                  0);
    assert_status(sh("sed -i '1s/^./f/' sums; batchrun --resume --checksums sums"), 1);
    assert_field(report(), "good.*.resumed", "true");
}
END_TEST

START_TEST(a_file_that_its_command_changed_is_not_done_twice) {
    write_file("in/a", "");
    assert_status(sh("for i in 1 2; do batchrun in --resume --shell 'echo x >>{}'; done"), 0);
    ck_assert_str_eq(read_file("in/a", NULL), "x\n");
}
END_TEST

START_TEST(a_carried_file_is_still_moved_and_old_moves_are_not_told_again) {
    write_file("in/a.json", "1");
    assert_status(sh("batchrun in --resume && batchrun in --resume --move-good done"), 0);
    assert_field(report(), "good.0.resumed", "true");
    assert_field(report(), "good.0.moved", "done/a.json");
    assert_status(sh("echo 2 >in/b.json; batchrun in --resume --move-good done"), 0);
    assert_field(report(), "good.*.item", "in/b.json");
}
END_TEST

static const struct {
    const char *damage, *message, *output;
} journals[] = {
    {"head -n 5 J | head -c -9 >cut; mv cut J", NULL, "3\n"},
    {"head -c 20 J >cut; mv cut J", "line 1 is damaged", ""},
    {": >J", "line 1 is damaged or missing", ""},
    {"sed -i '4s/\"2\"/\"7\"/' J", "line 4 is damaged", ""},
    {"sed -i '1s/kind/king/' J", "line 1 is damaged", ""},
    {"sed -i '1s/: 2,/: 3,/' J", "has format 3, which needs a newer batchrun", ""},
    {"echo 'my notes' >J", "is not a journal", ""},
    {"batchrun --journal J --from list -- true", "another command", ""},
};

START_TEST(a_torn_end_is_tolerated_and_other_damage_refused) {
    assert_status(
        sh("seq 3 >list; batchrun --journal J " JOB "; %s; cp J before", journals[_i].damage), 0);
    struct run run = sh("batchrun --journal J --resume " JOB);
    assert_status(run, journals[_i].message ? 2 : 0);
    ck_assert_str_eq(run.out, journals[_i].output);
    if (journals[_i].message) {
        assert_contains(run.err, journals[_i].message);
        assert_status(sh("cmp J before"), 0);
    } else {
        ck_assert_str_eq(sh("batchrun --journal J --resume " JOB).out, "");
    }
}
END_TEST

/* Nights that end, with new items each time; and nights that stop early, on the same failures. */
START_TEST(the_journal_does_not_grow_without_bound) {
    for (int night = 0; night < 25; night++) {
        const char *list = _i ? "seq 100" : text_of("seq %d %d", night * 50, night * 50 + 99);
        assert_status(sh("%s >list; batchrun -j 1 --resume %s --from list --shell '[ %d = 0 ] || [ "
                         "{} -lt 10 ]'",
                         list, _i ? "--max-failures 50" : "", _i),
                      _i);
        assert_field(report(), "summary.resumed", !night ? "0" : _i ? "9" : "50");
        ck_assert_int_lt(strtol(sh("wc -l <" JOURNAL).out, NULL, 10), 400);
    }
}
END_TEST

/* The journal fills the disk, and then only the report does. */
START_TEST(a_full_disk_keeps_the_old_report_and_resumes_cleanly) {
    assert_status(sh("echo old >list; batchrun " JOB "; seq 300 >list"), 0);
    if (_i)
        assert_status(
            sh("cp batchrun-report.json old; batchrun " JOB "; mv old batchrun-report.json"), 0);
    write_file("small-disk", "mount -t tmpfs -o size=200k none disk && cp list batchrun-report.* "
                             "disk && cd disk || exit\n"
                             "cat /dev/zero >filler; truncate -s -8K filler\n"
                             "\"$@\"; echo $? >../status; cp batchrun-report.* ..\n");
    struct run run = sh("mkdir disk; unshare -rm bash small-disk batchrun --resume " JOB);
    if (file_exists("status"))
        assert_contains(run.err, _i ? "cannot write the report" : "stopped by an error");
    else /* where namespaces are forbidden, a limit on file size stands in */
        sh("(ulimit -f 8; batchrun --resume " JOB "); echo $? >status");
    ck_assert_str_eq(read_file("status", NULL), "3\n");
    assert_field(report(), "good.*.item", "old");
    assert_status(sh("batchrun --resume " JOB " >second"), 0);
    assert_field(report(), "summary.good", "300");
    ck_assert_int_gt(strtol(field(report(), "summary.resumed"), NULL, 10), 10);
}
END_TEST

START_TEST(a_journal_and_a_report_of_format_1_are_read) {
    assert_status(sh("cp '%s'/* .; chmod u+w *", fixture("format-1")), 0);
    struct run run = sh("batchrun --resume --journal command.journal " JOB);
    ck_assert_str_eq(run.out, "second\n");
    assert_field(report(), "good.*.resumed", "true - true true");
    assert_status(sh("batchrun --merge report.json"), 1);
    ck_assert_str_eq(field(report(), "good"), field(load_json("report.json"), "good"));
    ck_assert_str_eq(field(report(), "failed"), field(load_json("report.json"), "failed"));
}
END_TEST

static void write_inbox(void) {
    for (int i = 0; i < 60; i++)
        write_file(text_of("in/%d\xff.jsonl", i), i % 7 ? "1" : "{\n[");
    write_file("in/.hidden", "");
}

START_TEST(shards_merge_to_the_outcomes_of_one_run) {
    write_inbox();
    assert_status(sh("cd in; batchrun . --report ../whole.json; for i in $(seq %d %d); do "
                     "batchrun . --shard $i/4 --resume --failed-to failed.txt; done; "
                     "cd ..; batchrun --merge in/batchrun-report.shard-*.json",
                     _i, _i + 3),
                  1);
    ck_assert_str_eq(outcomes_in("batchrun-report.json"), outcomes_in("whole.json"));
    const char *same[] = {"good.*.index",  "failed.*.problems", "good.*.item_base64",
                          "summary.codes", "summary.skipped",   "summary.complete"};
    for (size_t i = 0; i < BR_COUNT(same); i++)
        ck_assert_str_eq(field(report(), same[i]), field(load_json("whole.json"), same[i]));
    assert_field(load_json("in/batchrun-report.shard-3.json"), "summary.shard", "3/4");
    ck_assert(file_exists("in/batchrun-report.shard-3.check.journal") &&
              file_exists("in/failed.shard-3.txt"));
}
END_TEST

START_TEST(shards_that_move_files_share_the_folder_and_lose_no_outcome) {
    write_inbox();
    assert_status(sh("for i in 1 2 3; do flock -s in batchrun in --shard $i/3 --move-good done; "
                     "done; batchrun --merge *.shard-?.json"),
                  1);
    assert_field(load_json("batchrun-report.json"), "summary.total", "60");
    ck_assert_str_eq(sh("grep -c '\"index\"' batchrun-report.json; ls done | wc -l").out,
                     "60\n51\n");
}
END_TEST

static const struct {
    const char *command, *message;
    int status;
} merges[] = {
    {"batchrun --merge r.shard-[13].json", "shard 2 of 3 is missing", 3},
    {"batchrun --merge r.shard-{1,2,3,4}.json", "'r.shard-4.json' does not exist", 3},
    {"batchrun in --shard 2/3 --report r.json -j 1 --mode race; batchrun --merge r.*.json",
     "'r.shard-2.json' is incomplete", 3},
    {"truncate -s -300 r.shard-2.json; batchrun --merge r.*.json", "r.shard-2.json:", 3},
    {"batchrun in --shard 0/3 --report r.json; batchrun --merge r.*.json",
     "it is the same shard as", 2},
    {"batchrun in --shard 2/3 --report r.json --format text; batchrun --merge r.*.json",
     "from another job", 2},
    {"cp -r in other; batchrun other --shard 2/3 --report r.json; batchrun --merge r.*.json",
     "from another job", 2},
    {"sed -i 's/\"job\": \"./&\\\\f/' r.*.json; batchrun --merge r.*.json", "not a JSON report", 2},
    {"echo [] >x.json; batchrun --merge x.json", "not a JSON report", 2},
    {"batchrun --merge r.*.json --report r.shard-1.json", "both an input and an output", 2},
    {"sed -i 's/, \"/,\\n\\t\"/g; s/\"index\": 1,/\"index\": 99999999999,/' r.*.json; batchrun "
     "--merge r.*.json",
     "did not see the same input", 3},
    {"sed -i 's/, \"/,\\n\\t\"/g' r.*.json; batchrun --merge r.*.json", "51 good, 9 failed", 1},
    {"echo 1 >in/0.jsonl; batchrun in --shard 2/3 --report r.json; batchrun --merge r.*.json",
     "did not see the same input", 3},
    {"echo 1 >one.json; batchrun one.json --shard 1/1000", "0 good, 0 failed", 0},
    {"batchrun in --shard 4/3", "expected I/N", 2},
};

START_TEST(a_merge_accepts_only_one_whole_job) {
    write_inbox();
    sh("for i in 1 2 3; do batchrun in --shard $i/3 --report r.json; done");
    struct run run = sh("%s", merges[_i].command);
    assert_status(run, merges[_i].status);
    assert_contains(run.err, merges[_i].message);
    if (run.status == 3)
        assert_field(load_json("batchrun-report.json"), "summary.complete", "false");
}
END_TEST

START_TEST(a_shard_removes_its_old_report_when_it_starts) {
    write_file("batchrun-report.shard-1.json", "old");
    assert_status(
        sh("echo x | batchrun --shard 1/1 --shell 'test ! -e batchrun-report.shard-1.json # {}'"),
        0);
}
END_TEST

START_TEST(shards_whose_report_has_no_extension_have_a_journal_each) {
    assert_status(sh("seq 20 >list; for n in 1 2; do batchrun --from list --shard $n/2 --report r "
                     "-- true; done"),
                  0);
    ck_assert_str_eq(sh("echo *.journal").out,
                     "r.shard-1.command.journal r.shard-2.command.journal\n");
}
END_TEST

START_TEST(an_enormous_outcome_does_not_damage_the_journal) {
    write_file("schema.json", "{\"additionalProperties\": {\"$ref\": \"#\"}, \"items\": false}");
    assert_status(sh("key=$(printf %%01000d 0); mkdir in; { for n in {1..900}; do printf "
                     "'{\"%%s\": ' $key; done;"
                     "echo \"[$(seq -s, 30)]\"; printf '}%%.0s' {1..900}; } >in/a.json"),
                  0);
    for (int round = 0; round < 2; round++)
        assert_status(sh("batchrun in --schema schema.json --resume 2>/dev/null"), 1);
    ck_assert_int_gt(strtol(sh("wc -c <batchrun-report.json").out, NULL, 10), 16 * BR_MIB);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, only_confirmed_successes_are_skipped);
    tcase_add_test(tests, items_are_known_by_what_they_are_with_repeats_counted);
    tcase_add_test(tests, a_changed_file_or_schema_is_checked_again);
    tcase_add_test(tests, a_changed_checksum_is_checked_again);
    tcase_add_test(tests, a_file_that_its_command_changed_is_not_done_twice);
    tcase_add_test(tests, a_carried_file_is_still_moved_and_old_moves_are_not_told_again);
    add_table_test(tests, a_torn_end_is_tolerated_and_other_damage_refused, journals);
    tcase_add_loop_test(tests, the_journal_does_not_grow_without_bound, 0, 2);
    tcase_add_loop_test(tests, a_full_disk_keeps_the_old_report_and_resumes_cleanly, 0, 2);
    tcase_add_test(tests, a_journal_and_a_report_of_format_1_are_read);
    tcase_add_loop_test(tests, shards_merge_to_the_outcomes_of_one_run, 0, 2);
    tcase_add_test(tests, shards_that_move_files_share_the_folder_and_lose_no_outcome);
    add_table_test(tests, a_merge_accepts_only_one_whole_job, merges);
    tcase_add_test(tests, a_shard_removes_its_old_report_when_it_starts);
    tcase_add_test(tests, shards_whose_report_has_no_extension_have_a_journal_each);
    tcase_add_test(tests, an_enormous_outcome_does_not_damage_the_journal);
}
