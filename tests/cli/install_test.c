/* `make install`, and the example programs built against what it installs. */
#include <batchrun.h>

#include "support/cli.h"
#include "support/server.h"

#define MAKE "\"$FIXTURES/../tests/support/make.sh\" "

/* CFLAGS is set in a sanitized build. */
#define CC "${CC:-cc} -std=c17 -Wall -Wextra -Wpedantic -Werror $CFLAGS "

static void install(void) {
    assert_status(sh(MAKE "install PREFIX=\"$PWD/usr\""), 0);
    setenv("PKG_CONFIG_PATH", "usr/lib/pkgconfig", 1);
    setenv("LD_LIBRARY_PATH", "usr/lib", 1);
}

static void build_example(const char *name) {
    install();
    assert_status(sh(CC "\"$FIXTURES/../tests/examples/%s.c\" -o %s "
                        "$(pkg-config --cflags --libs batchrun)",
                     name, name),
                  0);
}

START_TEST(a_staged_install_is_complete_and_comes_off_again) {
    write_file("st age/opt/bin/neighbour", "");
    assert_status(sh("umask 077; " MAKE "install PREFIX=/opt DESTDIR=\"$PWD/st age\""), 0);
    ck_assert_str_eq(sh("cd st*/opt; find bin/b* lib share -xtype f -perm -444 | LC_ALL=C sort | "
                        "sed 's/so\\.[0-9.]*$/so.N/'")
                         .out,
                     "bin/batchrun\nlib/libbatchrun.a\nlib/libbatchrun.so\nlib/libbatchrun.so.N\n"
                     "lib/pkgconfig/batchrun.pc\nshare/bash-completion/completions/batchrun\n"
                     "share/fish/vendor_completions.d/batchrun.fish\nshare/man/man1/batchrun.1\n"
                     "share/zsh/site-functions/_batchrun\n");
    ck_assert_str_eq(sh("'st age/opt/bin/batchrun' --version").out, "batchrun " BR_VERSION "\n");
    const char *description = read_file("st age/opt/lib/pkgconfig/batchrun.pc", NULL);
    assert_contains(description, "Version: " BR_VERSION "\n");
    assert_lacks(description, "st age");

    assert_status(sh(MAKE "uninstall PREFIX=/opt DESTDIR=\"$PWD/st age\""), 0);
    ck_assert_str_eq(sh("find . ! -type d -o -name '*batchrun*'").out,
                     "./st age/opt/bin/neighbour\n");
}
END_TEST

START_TEST(the_library_exports_what_the_headers_declare_and_no_more) {
    install();
    const char *declared = sh(CC "-E -P usr/include/batchrun.h $(pkg-config --cflags batchrun) | "
                                 "grep -oE '\\bbr_\\w+\\(' | tr -d '(' | grep -v '_fn$' | sort -u")
                               .out;
    assert_contains(declared, "br_job_start\n");
    ck_assert_str_eq(sh("nm -Dj --defined-only usr/lib/libbatchrun.so | sort").out, declared);
}
END_TEST

START_TEST(each_header_stands_alone) {
    install();
    assert_status(
        sh("for header in usr/include/batchrun/*; do echo \"#include \\\"$header\\\"\" | " CC
           "-fsyntax-only -xc - $(pkg-config --cflags batchrun) || exit; done"),
        0);
}
END_TEST

START_TEST(the_map_example_keeps_its_limit_and_its_order) {
    build_example("limited_map");
    struct run run = sh("./limited_map");
    assert_status(run, 0);
    ck_assert_str_eq(run.out, "bolts: 40\nnuts: failed: nothing was ordered\nwashers: 12\n"
                              "screws: 7\nat most 2 at once\n");
}
END_TEST

START_TEST(the_context_example_logs_each_step_under_its_request) {
    build_example("context");
    assert_status(sh("./context >log"), 0);
    ck_assert_str_eq(sh("head -n 2 log").out, "[request-1] received\n[request-2] received\n");
    for (int i = 1; i <= 2; i++)
        ck_assert_str_eq(sh("sed -n 's/^.request-%d. //p' log", i).out,
                         "received\nwoke up\nquerying, on a thread\nreplying\n");
}
END_TEST

START_TEST(the_fetch_example_outlasts_a_silence_and_an_outage) {
    build_example("fetch");
    struct server *server = server_start();
    script(server, "/a.txt", SILENCE, {.status = 503}, {.body = "at last"});
    script(server, "/down", {.status = 503});
    struct run run = sh("./fetch %s/a.txt got", server->url);
    assert_status(run, 0);
    ck_assert_str_eq(run.out, "attempt 3 saved got/a.txt\n");
    ck_assert_str_eq(read_file("got/a.txt", NULL), "at last");
    run = sh("./fetch %s/down got", server->url);
    assert_status(run, 1);
    ck_assert_str_eq(run.out, "attempt 3 was the last, and failed: http\n");
}
END_TEST

START_TEST(the_import_example_posts_what_its_step_makes_once) {
    build_example("import");
    struct server *server = server_start();
    write_file("orders.jsonl", "{\"qty\": 5}\n{\"qty\": 0}\n");
    for (int night = 0; night < 2; night++) {
        struct run run = sh("./import orders.jsonl %s", server->url);
        assert_status(run, 1);
        ck_assert_str_eq(run.out, "record 2: rejected\n1 good, 1 failed\n");
        assert_field(load_json("import.json"), "good.0.picked.pallets", "2");
    }
    ck_assert_uint_eq(request_count(server), 1);
    ck_assert_str_eq(request_at(server, 0).body, "{\"channel\":\"shop\",\"order\":{\"qty\":5}}");
}
END_TEST

START_TEST(the_loop_example_keeps_its_limit_and_makes_two_lists) {
    build_example("upload_loop");
    struct server *server = server_start();
    script(server, "/up", {.delay_ms = 20});
    script(server, "/down", {.status = 500});
    struct run run = sh("touch {a..f}; ./upload_loop %s/up a b absent c d e f", server->url);
    assert_status(run, 1);
    ck_assert_str_eq(run.out,
                     "good:\n  a\n  b\n  c\n  d\n  e\n  f\nfailed:\n  absent: not-found\n");
    ck_assert_uint_le(most_open(server), 4);
    ck_assert_str_eq(sh("./upload_loop %s/down a", server->url).out, "good:\nfailed:\n  a: http\n");
}
END_TEST

static void assert_job_example_works(void) {
    write_file("in/a.json", "1");
    write_file("in/b.json", "[1,]");
    struct run run = sh("./job in batchrun-report.json");
    assert_status(run, 1);
    ck_assert_str_eq(run.out, "1 good, 1 failed\n");
    ck_assert_str_eq(run.err, "in/b.json: trailing comma before ']'\n");
    assert_field(report(), "good.*.item", "in/a.json");
    assert_status(sh("./job absent r.json"), 2);
}

START_TEST(the_job_example_checks_a_folder) {
    build_example("job");
    assert_job_example_works();
}
END_TEST

START_TEST(the_archive_links_with_the_flags_that_pkg_config_gives) {
    install();
    assert_status(sh("rm usr/lib/*.so*; " CC "\"$FIXTURES/../tests/examples/job.c\" -o job "
                     "$(pkg-config --static --cflags --libs batchrun)"),
                  0);
    assert_job_example_works();
}
END_TEST

/* The words are the whole line, and the last is being completed. */
static char *bash_offers(const char *words) {
    return sh("source usr/share/bash-completion/completions/batchrun; COMP_WORDS=(batchrun %s);"
              "COMP_CWORD=$((${#COMP_WORDS[@]} - 1));"
              "_batchrun batchrun \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\";"
              "printf %%s \"${COMPREPLY[*]}\"",
              words)
        .out;
}

START_TEST(bash_completes_options_values_and_commands) {
    install();
    ck_assert_str_eq(bash_offers("in --move"), "--move-good --move-failed");
    ck_assert_str_eq(bash_offers("--format js"), "json jsonl jsonc json-stream");
    ck_assert_str_eq(bash_offers("--mode = r"), "race");
    ck_assert_str_eq(bash_offers("--limit -"), "");
    assert_contains(bash_offers("in -- sha256s"), "sha256sum");
    ck_assert_str_eq(bash_offers("in -- ls --move"), "");

    write_file("a.txt", "");
    for (const char *const *option = (const char *[]){"--mode", "--hash", "--decimal", NULL};
         *option; option++)
        assert_status(
            sh("set -- %s; (($#)) && for value; do batchrun a.txt %s $value || exit; done",
               bash_offers(text_of("%s ''", *option)), *option),
            0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_staged_install_is_complete_and_comes_off_again);
    tcase_add_test(tests, the_library_exports_what_the_headers_declare_and_no_more);
    tcase_add_test(tests, each_header_stands_alone);
    tcase_add_test(tests, the_map_example_keeps_its_limit_and_its_order);
    tcase_add_test(tests, the_context_example_logs_each_step_under_its_request);
    tcase_add_test(tests, the_fetch_example_outlasts_a_silence_and_an_outage);
    tcase_add_test(tests, the_import_example_posts_what_its_step_makes_once);
    tcase_add_test(tests, the_loop_example_keeps_its_limit_and_makes_two_lists);
    tcase_add_test(tests, the_job_example_checks_a_folder);
    tcase_add_test(tests, the_archive_links_with_the_flags_that_pkg_config_gives);
    tcase_add_test(tests, bash_completes_options_values_and_commands);
}
