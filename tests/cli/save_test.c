/* Downloads: whole or absent, under names that are safe and never shared. */
#include <signal.h>

#include "support/cli.h"
#include "support/server.h"

#define SAVE "batchrun --retry-delay 1ms --save out "

static char *saved_files(void) {
    return sh("LC_ALL=C ls -A -I .batchrun-index out | paste -sd' ' | tr -d '\\n'").out;
}

START_TEST(small_empty_and_large_files_are_saved) {
    struct server *server = server_start();
    script(server, "/empty", {.body = ""});
    script(server, "/large", {.size = 1000001});
    script(server, "/moved", redirect_to("/elsewhere"));
    assert_status(sh("umask 027; " SAVE "%s/{d/a%%20b.txt?v=1,empty,large,moved}", server->url), 0);
    assert_field(report(), "good.*.saved", "out/a b.txt out/empty out/large out/moved");
    ck_assert_str_eq(saved_files(), "a b.txt empty large moved");
    ck_assert_str_eq(read_file("out/moved", NULL), "/elsewhere");
    ck_assert_uint_eq(strspn(read_file("out/large", NULL), "x"), 1000001);
    ck_assert_str_eq(sh("stat -c '%%a %%s' out/{empty,large}").out, "640 0\n640 1000001\n");
}
END_TEST

static const struct {
    struct reply reply;
    const char *options;
    int status;
} spoiled[] = {
    {{.size = 300, .promised = 1000, .then = THEN_HANG_UP}, "", 1},
    {{.size = 300000, .promised = 300001, .then = THEN_HANG_UP}, "", 1},
    {{.size = 300000, .promised = 300001, .then = THEN_STALL}, "--timeout 50ms", 1},
    {{.size = 300000}, "--check", 1},
    {{.body = "[1,]"}, "--check", 1},
    {{.status = 404}, "", 1},
    {{.status = 404}, "--accept 404", 0},
};

START_TEST(older_copy_survives) {
    struct server *server = server_start();
    script(server, "/", spoiled[_i].reply);
    write_file("out/old.json", "{}");
    assert_status(sh(SAVE "%s %s/{old,new}.json", spoiled[_i].options, server->url),
                  spoiled[_i].status);
    ck_assert_str_eq(saved_files(), "old.json");
    ck_assert_str_eq(read_file("out/old.json", NULL), "{}");
}
END_TEST

START_TEST(retry_starts_the_file_again) {
    struct server *server = server_start();
    script(server, "/", {.size = 300000, .promised = 300001, .then = THEN_HANG_UP}, {.body = "ok"});
    assert_status(sh("install -Dm600 /dev/null out/a; " SAVE "%s/a", server->url), 0);
    ck_assert_str_eq(read_file("out/a", NULL), "ok");
    ck_assert_str_eq(sh("stat -c %%a out/a").out, "600\n");
}
END_TEST

static bool has_written(pid_t pid, long bytes) {
    return sh("(($(sed -n 's/^wchar: //p' /proc/%d/io) > %ld))", pid, bytes).status == 0;
}

START_TEST(signal_leaves_no_temporary_file) {
    struct server *server = server_start();
    script(server, "/", {.size = 1000000, .promised = 2000000, .then = THEN_STALL});
    struct run run = sh_start("exec " SAVE "%s/a", server->url);
    wait_until(request_count(server) && has_written(run.pid, 500000));
    kill(run.pid, SIGINT);
    assert_status(sh_wait(run), 130);
    assert_field(report(), "failed.*.error.code", "cancelled");
    ck_assert_str_eq(saved_files(), "");
}
END_TEST

START_TEST(folder_in_the_way_fails_only_its_item) {
    struct server *server = server_start();
    write_file("out/taken/x", "");
    assert_status(sh(SAVE "%s/{taken,fine}", server->url), 1);
    assert_field(report(), "failed.*.error.code", "write");
    ck_assert_str_eq(saved_files(), "fine taken");
}
END_TEST

START_TEST(full_disk_stops_the_run) {
    struct server *server = server_start();
    script(server, "/large", {.size = 1000000});
    assert_status(sh("trap '' XFSZ; ulimit -f 200; " SAVE "--limit 1 %s/{large,b}", server->url),
                  3);
    assert_field(report(), "failed.*.error.code", "write");
    ck_assert_str_eq(targets(server), "/large");
    ck_assert_str_eq(saved_files(), "");
}
END_TEST

/* "#" stands for the twelve digits of a suffix. */
static const struct {
    const char *path, *name;
} names[] = {
    {"/first/a.json", "a.json"},
    {"/second/a.json", "a-#.json"},
    {"/first/a.json?page=2", "a-#.json"},
    {"/1/v1.2.tar.xz", "v1.2.tar.xz"},
    {"/2/v1.2.tar.xz", "v1.2-#.tar.xz"},
    {"/1/t.csv.gz", "t.csv.gz"},
    {"/2/t.csv.gz", "t-#.csv.gz"},
    {"/folder/", "index-#"},
    {"/?q=a/b", "index-#"},
    {"/x/%2e%2E", "index-#"},
    {"/..%2F..%2Fup.txt", "_.._up-#.txt"},
    {"/nul%00%0A%FF.txt", "nul___-#.txt"},
    {"/caf%C3%A9%zz", "caf\xc3\xa9%zz"},
    {"/.batchrun-0.tmp", "batchrun-0-#.tmp"},
    {"/report.json", "report-#.json"},
};

START_TEST(names_are_safe_distinct_and_stable) {
    struct server *server = server_start();
    script(server, "/first", {.delay_ms = 50});
    for (size_t i = 0; i < BR_COUNT(names); i++)
        assert_status(sh("echo '%s%s' >>list", server->url, names[i].path), 0);
    assert_status(sh("mkdir out; " SAVE "--from list --report out/report.json"), 0);
    const struct br_value *first = load_json("out/report.json");
    for (size_t i = 0; i < BR_COUNT(names); i++) {
        char *saved = field(first, text_of("good.%zu.saved", i));
        /* Some versions of libcurl resolve encoded dots before they ask. */
        if (!strstr(names[i].path, "%2e"))
            ck_assert_str_eq(read_file(saved, NULL), names[i].path);
        ck_assert_str_eq(sh("printf %%s '%s' | sed -E 's/[0-9a-f]{12}/#/'", saved).out,
                         text_of("out/%s", names[i].name));
    }
    assert_status(sh(SAVE "--from list --report out/report.json --limit 1"), 0);
    assert_field(load_json("out/report.json"), "good.*.saved", field(first, "good.*.saved"));
}
END_TEST

START_TEST(long_repeated_and_mimicked_names) {
    struct server *server = server_start();
    const char *url = server->url;
    assert_status(sh(SAVE "%s/{1/a,1/a#top,2/a,%0300d.txt}", url, 7), 0);
    assert_field(report(), "good.1.saved", "out/a");
    assert_contains(field(report(), "good.3.saved"), ".txt");

    char *suffixed = field(report(), "good.2.saved");
    assert_status(sh("rm -r out; " SAVE "%s/{%s,1/a,2/a}", url, suffixed), 0);
    ck_assert_str_eq(read_file(suffixed, NULL), text_of("/%s", suffixed));
    ck_assert_str_eq(read_file(field(report(), "good.2.saved"), NULL), "/2/a");
}
END_TEST

static const struct {
    const char *list, *prefix, *options;
} listings[] = {
    {"SUMS", "", "--save out"},
    {"sums/SUMS", "./", "--save out"},
    {"SUMS", "out/", "--save out"},
    {"SUMS", "", ""},
};

START_TEST(checksums_go_by_the_saved_name) {
    struct server *server = server_start();
    const char *prefix = listings[_i].prefix;
    assert_status(sh("mkdir out sums; sum=$(printf /d/good | sha256sum | cut -c-64);"
                     "printf \"$sum  %%s\\n\" %sgood %sbad >%s",
                     prefix, prefix, listings[_i].list),
                  0);
    assert_status(sh("batchrun %s --checksums %s %s/d/{good,bad,other}", listings[_i].options,
                     listings[_i].list, server->url),
                  1);
    assert_field(report(), "failed.*.error.code", "checksum unlisted");
    ck_assert_str_eq(saved_files(), *listings[_i].options ? "good" : "");
}
END_TEST

START_TEST(shards_agree_on_names) {
    struct server *server = server_start();
    assert_status(
        sh("printf '%%s\\n' %s/{1..12}/a >list; for i in 0 1 2; do " SAVE
           "--from list --shard $i/3 || exit; done; mv out sharded; " SAVE
           "--from list && diff -r -x .batchrun-index out sharded && test $(ls out | wc -l) = 12",
           server->url),
        0);
}
END_TEST

START_TEST(resume_keeps_each_file_with_its_url) {
    struct server *server = server_start();
    const char *url = server->url;
    script(server, "/2/", {.status = 404}, {0});
    assert_status(sh(SAVE "%s/{1,2}/a", url), 1);
    assert_status(sh(SAVE "--resume %s/{1,2}/a", url), 0);
    assert_field(report(), "good.*.resumed", "true -");
    ck_assert_str_eq(read_file("out/a", NULL), "/1/a");

    /* A new first line leaves the plain name to its owner. */
    assert_status(sh(SAVE "--resume %s/{0,1,2}/a", url), 0);
    assert_field(report(), "good.*.resumed", "- true true");
    for (int i = 0; i < 3; i++)
        ck_assert_str_eq(read_file(field(report(), text_of("good.%d.saved", i)), NULL),
                         text_of("/%d/a", i));
}
END_TEST

START_TEST(resume_keeps_a_download_that_matched_its_checksum) {
    struct server *server = server_start();
    assert_status(sh("printf /a | sha256sum | sed s/-/a/ >SUMS; for i in 1 2; do " SAVE
                     "--resume --checksums SUMS %s/a || exit; done",
                     server->url),
                  0);
    ck_assert_str_eq(targets(server), "/a");
}
END_TEST

START_TEST(first_good_mirror_is_saved_once) {
    struct server *server = server_start();
    script(server, "/", {.body = "[1]"});
    script(server, "/broken", {.body = "["});
    script(server, "/silent", SILENCE);
    assert_status(sh(SAVE "--mode any --check %s/{silent,broken,1,2,3,4}/a.json", server->url), 0);
    assert_field(report(), "good.*.saved", "out/a.json");
    ck_assert_str_eq(saved_files(), "a.json");
    ck_assert_str_eq(read_file("out/a.json", NULL), "[1]");
}
END_TEST

START_TEST(dry_run_requests_and_creates_nothing) {
    struct server *server = server_start();
    struct run run = sh(SAVE "--dry-run --check %s/a.json", server->url);
    assert_status(run, 0);
    ck_assert_str_eq(run.out, text_of("GET %s/a.json > out/a.json\n", server->url));
    ck_assert_str_eq(sh("ls -A").out, "");
    ck_assert_uint_eq(connection_count(server), 0);
}
END_TEST

START_TEST(memory_does_not_grow_with_the_download) {
    struct server *server = server_start();
    script(server, "/", {.size = 100 * BR_MIB});
    struct run run = sh(SAVE "%s/large", server->url);
    assert_status(run, 0);
    ck_assert(SANITIZED || run.peak_kib < 64 * 1024);
    ck_assert_str_eq(sh("stat -c %%s out/large").out, "104857600\n");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, small_empty_and_large_files_are_saved);
    add_table_test(tests, older_copy_survives, spoiled);
    tcase_add_test(tests, retry_starts_the_file_again);
    tcase_add_test(tests, signal_leaves_no_temporary_file);
    tcase_add_test(tests, folder_in_the_way_fails_only_its_item);
    tcase_add_test(tests, full_disk_stops_the_run);
    tcase_add_test(tests, names_are_safe_distinct_and_stable);
    tcase_add_test(tests, long_repeated_and_mimicked_names);
    add_table_test(tests, checksums_go_by_the_saved_name, listings);
    tcase_add_test(tests, shards_agree_on_names);
    tcase_add_test(tests, resume_keeps_each_file_with_its_url);
    tcase_add_test(tests, resume_keeps_a_download_that_matched_its_checksum);
    tcase_add_test(tests, first_good_mirror_is_saved_once);
    tcase_add_test(tests, dry_run_requests_and_creates_nothing);
    tcase_add_test(tests, memory_does_not_grow_with_the_download);
}
