/* What a run leaves on disk is no more open, and no less whole, than what it found there. */
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "support/cli.h"
#include "support/server.h"

#define ACL "system.posix_acl_access"
#define DEFAULT_ACL "system.posix_acl_default"

static void build_library(void) {
    assert_status(sh("cc -O1 -shared -fPIC -D_GNU_SOURCE -o mounts.so "
                     "\"$FIXTURES/../tests/preload/mounts.c\""),
                  0);
    setenv("ASAN_OPTIONS", text_of("%s:verify_asan_link_order=0", getenv("ASAN_OPTIONS")), 1);
    umask(022);
}

static char *batchrun_on(const char *mount) {
    return text_of("env MOUNT=%s LD_PRELOAD=%s/mounts.so batchrun", mount, test_root());
}

static char *modes_of(const char *paths) {
    return sh("stat -c %%a %s | xargs echo -n", paths).out;
}

/* User 4242 may read and the file's group may not, although the mode shows as 640. */
static const struct {
    struct posix_acl_xattr_header header;
    struct posix_acl_xattr_entry entries[5];
} acl = {{POSIX_ACL_XATTR_VERSION},
         {{ACL_USER_OBJ, ACL_READ | ACL_WRITE, ACL_UNDEFINED_ID},
          {ACL_USER, ACL_READ, 4242},
          {ACL_GROUP_OBJ, 0, ACL_UNDEFINED_ID},
          {ACL_MASK, ACL_READ, ACL_UNDEFINED_ID},
          {ACL_OTHER, 0, ACL_UNDEFINED_ID}}};

static void set_acl(const char *path, const char *name) {
    ck_assert_msg(setxattr(path, name, &acl, sizeof acl, 0) == 0, "this test needs ACLs");
}

static bool has_acl(const char *path, const char *name) {
    char value[sizeof acl];
    return getxattr(path, name, value, sizeof value) == sizeof acl &&
           memcmp(value, &acl, sizeof acl) == 0;
}

/* Within one file system, and across two. */
START_TEST(a_move_keeps_acls_attributes_and_the_modes_of_folders) {
    const char *far = _i ? far_folder() : ".";
    write_file("in/private/team/a.json", "1");
    write_file("in/private/team/b.json", "2");
    assert_status(sh("chmod 700 in/private; chmod 2750 in/private/team"), 0);
    set_acl("in/private/team/a.json", ACL);
    set_acl("in/private/team", DEFAULT_ACL);
    /* Before Linux 6.6, a tmpfs has no attributes for users. */
    bool has_attributes = setxattr(far, "user.origin", "", 0, 0) == 0 &&
                          setxattr("in/private/team/a.json", "user.origin", "lab", 3, 0) == 0;
    assert_status(sh("batchrun in --move-good %s/done", far), 0);

    char *team = text_of("%s/done/private/team", far), origin[4] = "";
    ck_assert_str_eq(modes_of(text_of("%s/{../..,..,.,a.json,b.json}", team)),
                     "755 700 2750 640 644");
    ck_assert(has_acl(text_of("%s/a.json", team), ACL) && has_acl(team, DEFAULT_ACL));
    ck_assert_int_lt(getxattr(text_of("%s/b.json", team), ACL, NULL, 0), 0);
    getxattr(text_of("%s/a.json", team), "user.origin", origin, 3);
    ck_assert_str_eq(origin, has_attributes ? "lab" : "");
    if (_i)
        sh("rm -r %s", far);
}
END_TEST

START_TEST(a_new_target_folder_is_no_more_open_than_the_source) {
    write_file("in/a.json", "1");
    assert_status(sh("chmod 700 in; mkdir bad; batchrun in --move-good done --move-failed bad"), 0);
    ck_assert_str_eq(modes_of("done bad"), "700 755");
}
END_TEST

START_TEST(a_move_needs_neither_hard_links_nor_rename_flags) {
    const char *far = _i ? far_folder() : ".";
    write_file("in/a.json", "1");
    write_file("in/b.json", "2");
    set_acl("in/b.json", ACL);
    write_file(text_of("%s/done/a.json", far), "older");
    assert_status(sh("%s in --move-good %s/done", batchrun_on("fuse"), far), 0);
    ck_assert_str_eq(sh("ls -A in; cd %s/done; grep -r '' | sort; ls -A | wc -l", far).out,
                     "a.1.json:1\na.json:older\nb.json:2\n3\n");
    /* Where the ACL cannot follow, the group that it kept out stays out. */
    ck_assert_str_eq(modes_of(text_of("%s/done/b.json", far)), _i ? "600" : "640");
    if (_i)
        sh("rm -r %s", far);
}
END_TEST

/* Its one item reaches the server, which never answers. */
static struct run start_holding(struct server *server, const char *mount, const char *sources) {
    script(server, "/hold", SILENCE);
    size_t before = request_count(server);
    struct run run = sh_start("ulimit -n 64; exec %s %s -j 1 --post %s/hold --report held.json",
                              batchrun_on(mount), sources, server->url);
    wait_until(request_count(server) > before);
    return run;
}

static void end_holding(struct run run) {
    kill(run.pid, SIGKILL);
    sh_wait(run);
}

static const struct {
    const char *mount, *first, *second;
    int status;
} rivals[] = {
    {"nfs", "in", "in", 2},
    {"nfs", "in/1.json", "in/1.json", 2},
    {"nfs", "in/1.json", "in/2.json", 0},
    {"nfs", "in", "in --shard 1/2", 2},
    {"nfs", "in/*.json --shard 1/2", "in/*.json", 2},
    {"nfs", "in/*.json --shard 1/2", "in/*.json --shard 2/2", 0},
    {"nfs", "in --shard 1/2", "in --shard 2/2", 0},
    {"nfs", "in/{1..199}.json", "in/199.json", 2},
    {"local", "in/{1..199}.json in/1.json", "in/199.json", 2},
    {"local", "in/199.json", "in/{1..200}.json", 2},
    {"local", "in/{1..100}.json", "in/{101..200}.json", 0},
    {"local", "in empty/{1..100}", "empty/100", 2},
};

START_TEST(every_source_is_locked_on_every_kind_of_mount) {
    assert_status(sh("mkdir -p in empty/{1..100}; for n in {1..200}; do echo 1 >in/$n.json; done; "
                     "chmod a-w in/*"),
                  0);
    struct run first = start_holding(server_start(), rivals[_i].mount, rivals[_i].first);
    char *second = text_of("ulimit -n 64; %s %s --hidden --move-good done --allow-empty",
                           batchrun_on(rivals[_i].mount), rivals[_i].second);
    struct run beside = sh("%s", second);
    end_holding(first);
    assert_status(beside, rivals[_i].status);
    if (beside.status) {
        assert_contains(beside.err, "is locked by another run");
        assert_status(sh("%s", second), 0);
    }
    assert_status(sh("%s in --move-good done --allow-empty", batchrun_on(rivals[_i].mount)), 0);
    ck_assert_str_eq(sh("find in done empty -name '.*'").out, "");
}
END_TEST

START_TEST(a_journal_is_private_and_an_old_one_becomes_so) {
    assert_status(sh("seq 300 | sed 's/.*/[&]/' >a.jsonl; batchrun --records a.jsonl --journal j"),
                  0);
    ck_assert_str_eq(modes_of("j"), "600");
    assert_status(sh("chmod 666 j; echo 1 >a.jsonl; batchrun --records a.jsonl --journal j "
                     "--resume && (($(wc -l <j) < 10))"),
                  0);
    ck_assert_str_eq(modes_of("j"), "600");
    assert_status(sh("echo text >other; batchrun a.jsonl --journal other"), 2);
    ck_assert_str_eq(modes_of("other"), "644");
}
END_TEST

START_TEST(a_replaced_file_keeps_its_acl_and_owner) {
    write_file("a.json", "1");
    write_file("r.json", "");
    write_file("out/a", "");
    set_acl("r.json", ACL);
    set_acl("out/a", ACL);
    const char *owners = "stat -c %u:%g r.json out/a";
    const char *before = sh("chown 4242:4243 r.json out/a; %s", owners).out;
    assert_status(sh("batchrun %s/a --save out --report r.json", server_start()->url), 0);
    ck_assert(has_acl("r.json", ACL) && has_acl("out/a", ACL));
    ck_assert_str_eq(sh("%s", owners).out, before);
}
END_TEST

static const struct {
    const char *setup, *source, *modes;
} sources[] = {
    {"true", "in/a.csv", "644 644"},
    {"chmod 600 in/a.csv", "in/a.csv", "600 600"},
    {"chmod 640 in/a.csv; touch good.csv", "in/a.csv", "640 640"},
    {"chmod 600 in/b.csv", "in", "600 600"},
    {"chmod 700 in", "in/a.csv", "600 600"},
    {"chmod 700 .", "in/a.csv", "644 644"},
    {"chmod 600 in/a.csv", "- --format csv <in/a.csv", "600 600"},
    {"true", "$URL/a.csv", "644 644"},
    {"true", "$URL/a.csv -H 'Authorization: Bearer abc'", "600 600"},
};

START_TEST(a_list_of_records_is_no_more_readable_than_its_source) {
    struct server *server = server_start();
    script(server, "/a.csv", {.body = "id\n1\n"});
    setenv("URL", server->url, 1);
    write_file("in/a.csv", "id\n1\n");
    write_file("in/b.csv", "id\n2\n");
    assert_status(sh("%s; batchrun --records %s --good-to good.csv --failed-to failed.csv",
                     sources[_i].setup, sources[_i].source),
                  0);
    ck_assert_str_eq(modes_of("good.csv failed.csv"), sources[_i].modes);
}
END_TEST

START_TEST(a_list_of_urls_with_a_secret_is_private) {
    assert_status(sh("batchrun http://me:secret@127.0.0.1:%d/a --good-to good --failed-to failed",
                     server_start()->port),
                  0);
    ck_assert_str_eq(modes_of("good failed"), "600 644");
}
END_TEST

START_TEST(an_export_that_broke_off_leaves_the_older_one_alone) {
    struct server *server = server_start();
    script(server, "/x.jsonl", {.body = "1\n"}, {.status = 401}, {.body = "2\n"});
    char *export = text_of("batchrun --records %s/x.jsonl --good-to e.jsonl", server->url);
    assert_status(sh("%s && chmod 600 e.jsonl", export), 0);
    struct run run = sh("%s", export);
    assert_status(run, 3);
    ck_assert_str_eq(read_file("e.jsonl", NULL), "1\n");
    assert_contains(run.err, "its list is in 'e.partial.jsonl'");
    ck_assert_str_eq(modes_of("e.partial.jsonl"), "600");
    assert_status(sh("%s", export), 0);
    ck_assert_str_eq(sh("cat e.*").out, "2\n");
}
END_TEST

static const struct {
    const char *options, *lists;
} stops[] = {
    {"--shell 'kill $PPID; sleep 60'", "bad.jsonl:old bad.partial.jsonl:1 good.jsonl:old"},
    {"--fail-fast --shell 'test {} = 1'", "bad.jsonl:2 good.jsonl:old good.partial.jsonl:1"},
};

START_TEST(a_stopped_run_leaves_older_lists_alone) {
    sh("mkdir in; seq 99 >in/a.jsonl; echo old | tee in/good.jsonl >in/bad.jsonl");
    const char *job = "batchrun --records in -j 1 --good-to in/good.jsonl --failed-to in/bad.jsonl";
    sh("%s %s", job, stops[_i].options);
    ck_assert_str_eq(sh("cd in; grep -m1 . bad.* good.* | xargs echo -n").out, stops[_i].lists);
    assert_status(sh("%s", job), 0);
    assert_field(report(), "summary.total", "99");
    ck_assert_str_eq(sh("ls in | xargs").out, "a.jsonl bad.jsonl good.jsonl\n");
}
END_TEST

START_TEST(a_shard_has_a_partial_list_of_its_own) {
    write_file("in/a.jsonl", "1\n");
    write_file("in/cut.json", "[2,");
    assert_status(sh("batchrun --records in --shard 0/1 --good-to in/good"), 3);
    assert_status(sh("test -e in/good.shard-0.partial && rm in/cut.json && "
                     "batchrun --records in --shard 1/1 --good-to in/good"),
                  0);
}
END_TEST

/* The links come before and after their file, and one leads through another. */
START_TEST(a_link_follows_a_file_that_is_moved_too) {
    const char *far = _i ? far_folder() : ".";
    write_file("in/m.json", "1");
    assert_status(sh("mkdir in/z; ln -s m.json in/a.json; ln -s ../m.json in/z/y.json; "
                     "ln -s y.json in/z/z.json; ln -s m.json in/stays.json; "
                     "batchrun in -j 1 --exclude 'stays*' --move-good %s/done --shell 'true {}'",
                     far),
                  0);
    ck_assert_str_eq(
        sh("cat in/stays.json; cd %s/done; cat a.json m.json z/*; find -type l | wc -l", far).out,
        "111113\n");
    if (_i)
        sh("rm -r %s", far);
}
END_TEST

START_TEST(many_threads_leave_memory_for_the_files) {
    for (int i = 0; i < 3000; i++)
        write_file(text_of("in/%d.%s", i, i % 2 ? "json" : "yaml"), "{\"a\": [1, 2]}");
    struct run run = sh("ulimit -v 1000000; batchrun in -j 200");
    assert_status(run, 0);
    assert_field(report(), "summary.good", "3000");
    assert_contains(run.err, "lowering the number of threads from 200 to");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_unchecked_fixture(tests, build_library, NULL);
    tcase_add_loop_test(tests, a_move_keeps_acls_attributes_and_the_modes_of_folders, 0, 2);
    tcase_add_test(tests, a_new_target_folder_is_no_more_open_than_the_source);
    tcase_add_loop_test(tests, a_move_needs_neither_hard_links_nor_rename_flags, 0, 2);
    add_table_test(tests, every_source_is_locked_on_every_kind_of_mount, rivals);
    tcase_add_test(tests, a_journal_is_private_and_an_old_one_becomes_so);
    tcase_add_test(tests, a_replaced_file_keeps_its_acl_and_owner);
    add_table_test(tests, a_list_of_records_is_no_more_readable_than_its_source, sources);
    tcase_add_test(tests, a_list_of_urls_with_a_secret_is_private);
    tcase_add_test(tests, an_export_that_broke_off_leaves_the_older_one_alone);
    add_table_test(tests, a_stopped_run_leaves_older_lists_alone, stops);
    tcase_add_test(tests, a_shard_has_a_partial_list_of_its_own);
    tcase_add_loop_test(tests, a_link_follows_a_file_that_is_moved_too, 0, 2);
    /* The sanitizers reserve far more than they use, so they cannot run under a cap. */
    if (!SANITIZED)
        tcase_add_test(tests, many_threads_leave_memory_for_the_files);
}
