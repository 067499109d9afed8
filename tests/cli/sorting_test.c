/* Moving files, and writing items back as lists. */
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

#include "support/cli.h"

static void write_inbox(void) {
    write_file("in/a.json", "1");
    write_file("in/sub/b.json", "2");
    write_file("in/sub/it's bad.json", "{");
}

#define SORT "batchrun in --move-good done --move-failed out/rejected"

START_TEST(files_keep_their_path_and_a_taken_name_gets_a_number) {
    write_inbox();
    assert_status(sh("echo 3 | gzip >in/c.json.gz; mkfifo in/pipe; " SORT), 1);
    assert_field(report(), "good.*.moved", "done/a.json done/c.json.gz done/sub/b.json");
    assert_field(report(), "failed.*.moved", "- out/rejected/sub/it's bad.json");
    assert_status(sh("echo 4 >in/a.json; cp done/c.json.gz in; rm in/pipe; " SORT), 0);
    assert_field(report(), "good.*.moved", "done/a.1.json done/c.1.json.gz");
    ck_assert_str_eq(sh("cat done/a.json done/a.1.json; find in -type f").out, "14\n");
}
END_TEST

static const struct {
    const char *filter, *left;
} filters[] = {
    {"--exclude sub/", "in/sub/b.json\nin/sub/it's bad.json\n"},
    {"--exclude /sub", "in/sub/b.json\nin/sub/it's bad.json\n"},
    {"--include '**/s*/'", "in/a.json\n"},
};

START_TEST(a_folder_may_be_spelled_with_a_slash_in_a_filter) {
    write_inbox();
    ck_assert_str_eq(sh(SORT " %s; find in -type f | sort", filters[_i].filter).out,
                     filters[_i].left);
}
END_TEST

START_TEST(a_moved_link_still_leads_to_its_file) {
    write_file("store/a.json", "1");
    assert_status(
        sh("mkdir in; ln -s ../store/a.json in/a.json; batchrun in --move-good deep/down"), 0);
    ck_assert_str_eq(sh("cat deep/down/a.json store/a.json; ls in").out, "11");
}
END_TEST

START_TEST(a_listed_path_cannot_climb_out_of_the_folder) {
    write_inbox();
    assert_status(sh("mkdir work; cd work; echo ../in/sub/../a.json | batchrun --move-good done"),
                  0);
    ck_assert(file_exists("work/done/a.json"));
}
END_TEST

START_TEST(a_file_that_cannot_be_moved_fails_and_stays) {
    write_inbox();
    write_file("done/sub", "in the way");
    assert_status(sh(SORT), 1);
    assert_field(report(), "failed.*.error.code", "write syntax");
    ck_assert(file_exists("in/sub/b.json"));
}
END_TEST

START_TEST(a_dry_run_prints_the_moves_and_changes_nothing) {
    write_inbox();
    struct run run = sh(SORT " --dry-run --failed-to list -j 1");
    assert_status(run, 1);
    assert_contains(run.out, "mv -- in/a.json done/a.json\n");
    assert_contains(run.out,
                    "mv -- 'in/sub/it'\\''s bad.json' 'out/rejected/sub/it'\\''s bad.json'\n");
    ck_assert_str_eq(sh("ls -A; find in -type f | wc -l").out, "in\n3\n");
}
END_TEST

START_TEST(the_next_option_is_never_taken_for_a_folder) {
    write_inbox();
    struct run run = sh("batchrun in --move-good $UNSET -j4");
    assert_status(run, 2);
    assert_contains(run.err, "write --move-good=-j4");
    assert_status(sh("batchrun in/a.json --move-good=-j4 && test -f ./-j4/a.json"), 0);
}
END_TEST

START_TEST(two_runs_cannot_sort_one_folder) {
    write_inbox();
    struct run run = sh("flock in " SORT);
    assert_status(run, 2);
    assert_contains(run.err, "'in' is locked by another run");
    assert_status(sh("flock in batchrun in"), 1);
}
END_TEST

/* The test stands in for a command that a killed run had just begun to start. */
START_TEST(a_lock_that_is_about_to_go_refuses_no_run) {
    write_inbox();
    assert_status(sh("batchrun in --journal journal"), 1);
    int holder = open(_i ? "journal" : "in", O_RDONLY | O_CLOEXEC);
    ck_assert_int_eq(flock(holder, LOCK_EX), 0);
    struct run run = sh_start("touch started; exec " SORT " --journal journal");
    wait_until(file_exists("started"));
    usleep(100000);
    close(holder);
    assert_status(sh_wait(run), 1);
}
END_TEST

START_TEST(lists_are_valid_input) {
    write_inbox();
    assert_status(sh("batchrun in --good-to good --failed-to failed --move-failed rejected"), 1);
    ck_assert_str_eq(read_file("good", NULL), "in/a.json\nin/sub/b.json\n");
    assert_status(sh("batchrun --from failed"), 1);
    assert_field(report(), "failed.*.error.code", "syntax");

    write_file("in/two\nlines.json", "1");
    struct run run = sh("batchrun in --good-to good");
    assert_status(run, 3);
    assert_contains(run.err, "add -0");
    assert_status(sh("batchrun in -0 --good-to good --failed-to failed && batchrun -0 --from good "
                     "&& ! test -s failed"),
                  0);
    assert_field(report(), "summary.good", "3");
}
END_TEST

START_TEST(no_listed_name_passes_for_a_comment_or_a_blank_line) {
    assert_status(sh("touch '#a' ' '; batchrun '#a' ' ' --format bytes --good-to good && batchrun "
                     "--from good"),
                  0);
    assert_field(report(), "summary.good", "2");
}
END_TEST

START_TEST(a_large_record_goes_into_its_list) {
    assert_status(sh("printf '1\\n\"%%09000000d\"\\n2\\n' 0 >a.jsonl; "
                     "batchrun --records a.jsonl --good-to good.jsonl && cmp a.jsonl good.jsonl"),
                  0);
}
END_TEST

static const struct {
    const char *make, *list, *text;
} framings[] = {
    {"echo '[1, [2]]' >in/a.json", "good.json", "[\n1,\n[2]\n]\n"},
    {"printf '[[1,\\n2]]' >in/a.json; echo 3 >in/b.jsonl", "good.jsonl", "[1, 2]\n3\n"},
    {"printf 'a,b\\r\\n1,2\\r\\n' >in/a.csv; printf 'a,b\\n3,4' >in/b.csv", "good.tsv",
     "a,b\r\n1,2\r\n3,4\n"},
    {"echo 1 >in/a.jsonl", "good.txt", "1\n"},
    {"echo a >in/a.yaml; printf '%%YAML 1.2\\n---\\nb\\n' >in/b.yaml; "
     "printf '# note\\n---\\nc\\n' >in/c.yaml; echo '---d' >in/d.yaml",
     "good.yml", "---\na\n...\n%YAML 1.2\n---\nb\n# note\n---\nc\n---\n---d\n"},
};

START_TEST(records_of_several_files_share_a_list) {
    assert_status(sh("mkdir in; %s; batchrun --records in/* --good-to %s", framings[_i].make,
                     framings[_i].list),
                  0);
    ck_assert_str_eq(read_file(framings[_i].list, NULL), framings[_i].text);
}
END_TEST

START_TEST(a_list_cannot_be_named_after_another_format) {
    write_file("in/a.jsonl", "1\n{\n");
    struct run run = sh("batchrun --records in/a.jsonl --failed-to bad.csv");
    assert_status(run, 2);
    assert_contains(run.err, "its name says csv while the records are jsonl; end it in .jsonl");
    ck_assert_str_eq(sh("ls -A").out, "in\n");

    run = sh("batchrun --records in --failed-to bad.csv");
    assert_status(run, 3);
    assert_contains(run.err, "the list 'bad.csv' is written, but its name says csv");
    ck_assert_str_eq(read_file("bad.csv", NULL), "{\n");

    assert_status(sh("batchrun --records in --format jsonl --failed-to bad.json"), 1);
}
END_TEST

enum { FILES = 12 };

START_TEST(a_killed_move_across_file_systems_loses_and_overwrites_nothing) {
    const char *far = far_folder();
    struct random random = {1};
    assert_status(sh("mkdir master; for i in $(seq %d); do seq $i 50000 >master/$i; done; "
                     "chmod 640 master/*; touch -d 2020-01-01 master/*",
                     FILES),
                  0);
    unsigned cut_short = 0;
    for (int round = 0; round < 40; round++) {
        assert_status(sh("rm -rf in %s/done; cp -a master in; mkdir %s/done; echo older >%s/done/1",
                         far, far, far),
                      0);
        struct run run = sh_start("exec batchrun in --format bytes -j 2 --move-good %s/done", far);
        char *gone = text_of("in/%d", 1 + (int)random_below(&random, 3));
        for (int spins = 0; file_exists(gone) && spins < 50000000;)
            spins++;
        for (uint64_t spins = random_below(&random, 300); spins--;)
            file_exists(gone);
        kill(run.pid, SIGKILL);
        sh_wait(run);
        cut_short += file_exists(text_of("in/%d", 9));
        /* Every file is whole in one place at least, and nothing partial has a real name. */
        ck_assert_str_eq(sh("cat in/* %s/done/* 2>/dev/null | grep -c older; for f in master/* "
                            "in/* %s/done/*; do [ -e $f ] && cksum <$f; done | "
                            "sort | uniq -c | awk '$1 == 1' | wc -l",
                            far, far)
                             .out,
                         "1\n1\n");
    }
    ck_assert_uint_gt(cut_short, 0);
    assert_status(sh("batchrun in --format bytes --allow-empty --move-good %s/done", far), 0);
    ck_assert_str_eq(sh("ls in; stat -c '%%a %%y' %s/done/9 | cut -c1-14; rm -r %s", far, far).out,
                     "640 2020-01-01\n");
}
END_TEST

START_TEST(only_the_winner_is_moved) {
    for (int round = 0; round < 10; round++) {
        assert_status(
            sh("rm -rf done; mkdir -p in; for n in {1..8}; do seq 9999 >in/$n.jsonl; done"), 0);
        assert_status(
            sh("batchrun in --limit 8 --mode %s --move-good done", round % 2 ? "any" : "race"), 0);
        ck_assert_str_eq(sh("ls done | wc -l").out, "1\n");
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, files_keep_their_path_and_a_taken_name_gets_a_number);
    add_table_test(tests, a_folder_may_be_spelled_with_a_slash_in_a_filter, filters);
    tcase_add_test(tests, a_moved_link_still_leads_to_its_file);
    tcase_add_test(tests, a_listed_path_cannot_climb_out_of_the_folder);
    tcase_add_test(tests, a_file_that_cannot_be_moved_fails_and_stays);
    tcase_add_test(tests, a_dry_run_prints_the_moves_and_changes_nothing);
    tcase_add_test(tests, the_next_option_is_never_taken_for_a_folder);
    tcase_add_test(tests, two_runs_cannot_sort_one_folder);
    tcase_add_loop_test(tests, a_lock_that_is_about_to_go_refuses_no_run, 0, 2);
    tcase_add_test(tests, lists_are_valid_input);
    tcase_add_test(tests, no_listed_name_passes_for_a_comment_or_a_blank_line);
    tcase_add_test(tests, a_large_record_goes_into_its_list);
    add_table_test(tests, records_of_several_files_share_a_list, framings);
    tcase_add_test(tests, a_list_cannot_be_named_after_another_format);
    tcase_add_test(tests, a_killed_move_across_file_systems_loses_and_overwrites_nothing);
    tcase_add_test(tests, only_the_winner_is_moved);
}
