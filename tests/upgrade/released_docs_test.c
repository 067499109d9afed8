/*
 * The commands and the example programs of the first release work with today's command and library.
 * They run by that release's own script and samples, which run.sh puts in $RELEASED_DOCS. No
 * command is excepted.
 */
#include <batchrun.h>

#include <glob.h>

#include "support/cli.h"
#include "support/server.h"

/* The reply that those pages were written against. */
#define ORDER "{\"id\": 1, \"qty\": 2, \"ok\": true, \"data\": [{\"id\": 2, \"qty\": 1}]}\n"

static glob_t pages, examples;

static struct run run_page(const char *path) {
    struct server *server = server_start();
    script(server, "/", {.headers = "Content-Type: application/json\r\n", .body = ORDER});
    return sh(
        "FIXTURES=$RELEASED_DOCS/fixtures \"$RELEASED_DOCS\"/tests/support/docs.sh '%s' %s '%s'",
        path, server->url, ORDER);
}

START_TEST(the_commands_of_a_page_still_do_what_it_says) {
    assert_status(run_page(pages.gl_pathv[_i]), 0);
}
END_TEST

START_TEST(the_pages_run_the_command_under_test) {
    write_file("page.md", "```console\n$ batchrun --version\nbatchrun " BR_VERSION "\n"
                          "$ batchrun --no-such-option\n```\n");
    struct run run = run_page("page.md");
    assert_contains(run.err, "page.md:4: a usage error");
    assert_lacks(run.err, "page.md:2");
}
END_TEST

START_TEST(an_example_program_builds_without_a_warning) {
    assert_status(sh("\"$FIXTURES\"/../tests/support/make.sh install PREFIX=\"$PWD/usr\""), 0);
    assert_status(sh("${CC:-cc} -std=c17 -Wall -Wextra -Wpedantic -Werror '%s' "
                     "$(PKG_CONFIG_PATH=usr/lib/pkgconfig pkg-config --cflags --libs batchrun)",
                     examples.gl_pathv[_i]),
                  0);
}
END_TEST

static int find_released(const char *pattern, glob_t *found) {
    if (glob(text_of("%s/%s", getenv("RELEASED_DOCS"), pattern), GLOB_BRACE, NULL, found) != 0) {
        fprintf(stderr, "$RELEASED_DOCS holds no %s\n", pattern);
        exit(1);
    }
    return (int)found->gl_pathc;
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_commands_of_a_page_still_do_what_it_says, 0,
                        find_released("{README,docs/*}.md", &pages));
    tcase_add_test(tests, the_pages_run_the_command_under_test);
    tcase_add_loop_test(tests, an_example_program_builds_without_a_warning, 0,
                        find_released("tests/examples/*.c", &examples));
}
