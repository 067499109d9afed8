/* Runs of each kind are killed at 100 random points, and must end as an undisturbed run does. */
#include "support/crash.h"
#include "support/server.h"

enum { KILLS = 100, LIMIT = 3 };

static void write_inbox(int count) {
    for (int i = 0; i < count; i++)
        write_file(text_of("in/%d/%d.json", i % 3, i), text_of(i % 7 ? "[%d]" : "[%d", i));
}

static long number_from(struct run run) {
    return strtol(run.out, NULL, 10);
}

START_TEST(killed_checks_resume) {
    write_inbox(3000);
    assert_status(sh("batchrun in --report calm.json"), 1);
    const char *calm = outcomes_in("calm.json");
    struct crashes crashes = {{1}, "journal", 400000, 0};
    unsigned resumed = 0;
    while (crashes.kills < KILLS) {
        remove("journal");
        assert_status(run_through_crashes(&crashes, "in --journal journal"), 1);
        ck_assert(strcmp(outcomes_in("batchrun-report.json"), calm) == 0);
        resumed += strcmp(field(report(), "summary.resumed"), "0") != 0;
    }
    ck_assert_uint_gt(resumed, 0);
}
END_TEST

START_TEST(killed_commands_repeat_only_what_was_under_way) {
    const char *arguments =
        text_of("--from list -j %d --shell 'echo {} >>ran; [ $(({} %% 9)) != 0 ]'", LIMIT);
    assert_status(sh("seq 150 >list; batchrun --report calm.json %s", arguments), 1);
    struct crashes crashes = {{2}, "batchrun-report.command.journal", 6000, 0};
    while (crashes.kills < KILLS) {
        unsigned before = crashes.kills;
        assert_status(sh("rm -f ran batchrun-report.*"), 0);
        assert_status(run_through_crashes(&crashes, arguments), 1);
        ck_assert_str_eq(outcomes_in("batchrun-report.json"), outcomes_in("calm.json"));
        ck_assert_int_eq(number_from(sh("sort -u ran | wc -l")), 150);
        long repeats = number_from(sh("awk '$1 %% 9 && seen[$1]++' ran | wc -l"));
        ck_assert_int_le(repeats, (long)(crashes.kills - before) * LIMIT);
    }
}
END_TEST

/* Within one file system, and across two. */
START_TEST(killed_moves_lose_no_file_and_move_none_twice) {
    const char *far = _i ? far_folder() : ".";
    const char *arguments =
        text_of("in -j %d --move-good %s/out/good --move-failed %s/out/bad", LIMIT, far, far);
    const char *listing = text_of("find in -type f; cd %s; grep -r '' out | sort", far);
    write_inbox(150);
    assert_status(sh("cp -a in master; batchrun %s --report calm.json", arguments), 1);
    const char *calm = sh("%s", listing).out;
    struct crashes crashes = {{3}, "batchrun-report.check.journal", 30000, 0};
    while (crashes.kills < KILLS) {
        assert_status(sh("rm -rf in %s/out batchrun-report.*; cp -a master in", far), 0);
        struct run run = run_through_crashes(&crashes, arguments);
        /* A run that was killed after its very last line had nothing left to resume. */
        ck_assert_msg(run.status == 1 || strstr(run.err, "no items found"), "%s", run.err);
        ck_assert_str_eq(outcomes_in("batchrun-report.json"), outcomes_in("calm.json"));
        ck_assert_str_eq(sh("%s", listing).out, calm);
    }
    if (_i)
        assert_status(sh("rm -r %s", far), 0);
}
END_TEST

START_TEST(killed_downloads_leave_only_whole_files) {
    struct server *server = server_start();
    script(server, "/gone", {.status = 404});
    script(server, "/big", {.size = 200000});
    list_urls("list", server->url, "/file", 60);
    list_urls("list", server->url, "/gone", 5);
    list_urls("list", server->url, "/big", 5);
    const char *arguments = text_of("--from list -j %d --save out", LIMIT);
    assert_status(sh("batchrun %s --report calm.json; mv out calm", arguments), 0);
    struct crashes crashes = {{4}, "batchrun-report.save.journal", 4000, 0};
    while (crashes.kills < KILLS) {
        assert_status(sh("rm -rf out batchrun-report.*"), 0);
        assert_status(run_through_crashes(&crashes, arguments), 1);
        ck_assert_str_eq(outcomes_in("batchrun-report.json"), outcomes_in("calm.json"));
        assert_status(sh("diff -r -x '.batchrun-*' out calm >&2"), 0);
    }
    size_t before = request_count(server);
    assert_status(sh("rm out/file7; batchrun --resume %s", arguments), 1);
    ck_assert_uint_eq(request_count(server) - before, 1 + 5);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, killed_downloads_leave_only_whole_files);
    tcase_add_test(tests, killed_checks_resume);
    tcase_add_test(tests, killed_commands_repeat_only_what_was_under_way);
    tcase_add_loop_test(tests, killed_moves_lose_no_file_and_move_none_twice, 0, 2);
}
