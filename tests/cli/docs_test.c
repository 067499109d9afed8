/*
 * Runs the commands in README.md and docs/. Each ```sh or ```console block starts in a new folder
 * of good sample files (see support/docs_samples.sh). Hosts under example.org are a server on
 * loopback, and no other host may be named.
 *
 * - Each command must exit with 0, and no batchrun inside it may exit with 2.
 * - In a console block, commands follow "$ ". Each line shown under one must be in its output,
 *   apart from times and "...", and it may exit with 1. "$ cat FILE" creates an absent FILE.
 * - Commands that build, install or submit (make, git, apt, sbatch and the like) are left to
 *   `make test-install` and `make test-slurm`. Here, a make target only has to exist.
 *
 * Comments on the lines before a block change that:
 *
 *     <!-- exit 1 -->             its last command exits with this status
 *     <!-- given: COMMAND -->     runs first, to prepare the folder
 *     <!-- goes on -->            it runs in the folder that the block before it left
 *     <!-- not run: REASON -->
 */
#include <glob.h>

#include "support/cli.h"
#include "support/server.h"

#define ROOT "\"$FIXTURES\"/.."

/* It passes the sample schema, and also serves as a reply to a post. */
#define ORDER "{\"id\": 1, \"qty\": 2, \"ok\": true}\n"

#define BULK_RESULTS                                                                               \
    "[{\"id\": \"order-2\", \"error\": \"conflict\", \"reason\": \"Document update conflict.\"},"  \
    " {\"id\": \"order-1\", \"rev\": \"1-a1\"}, {\"id\": \"order-3\", \"rev\": \"1-c3\"}]"

#define FIRST_PAGE                                                                                 \
    "{\"data\": [{\"id\": 1, \"qty\": 2}, {\"id\": 2, \"qty\": 5}],"                               \
    " \"meta\": {\"next_cursor\": \"b2Zmc2V0\"}}"
#define LAST_PAGE "{\"data\": [{\"id\": 3, \"qty\": 1}], \"meta\": {\"next_cursor\": null}}"

#define JSON_TYPE "Content-Type: application/json\r\n"

/* The first row whose prefix starts the target gives the reply. */
static const struct {
    const char *prefix;
    struct reply reply;
} replies[] = {
    {"/shop/_bulk_docs", {.status = 201, .body = BULK_RESULTS}},
    {"/places?name=Bad", {.body = "{\"places\": [{\"lat\": 50.33, \"lon\": 7.71}]}"}},
    {"/places?name=Atlantis", {.status = 404}},
    {"/v1/", {.headers = "ETag: \"1\"\r\n", .body = ORDER}},
    {"/v2/orders?cursor=", {.headers = JSON_TYPE, .body = LAST_PAGE}},
    {"/v2/orders", {.headers = JSON_TYPE, .body = FIRST_PAGE}},
};

static glob_t pages;

static struct reply answer(const struct request *request) {
    static int timeouts_left = 2;
    if (strstr(request->body, "\"qty\":900"))
        return (struct reply){.status = 422, .body = "{\"error\": \"only 40 in stock\"}"};
    if (strstr(request->body, "\"id\":\"50") && timeouts_left-- > 0)
        return (struct reply){.status = 504};
    if (strstr(request->head, "If-None-Match"))
        return (struct reply){.raw = "HTTP/1.1 304 Not Modified\r\n\r\n"};
    for (size_t i = 0; i < BR_COUNT(replies); i++)
        if (strncmp(request->target, replies[i].prefix, strlen(replies[i].prefix)) == 0)
            return replies[i].reply;
    return (struct reply){.headers = JSON_TYPE, .body = ORDER};
}

static struct run run_page(const char *path) {
    struct server *server = server_start();
    server_decide(server, answer);
    return sh(ROOT "/tests/support/docs.sh '%s' %s '%s'", path, server->url, ORDER);
}

START_TEST(the_commands_of_a_page_do_what_it_says) {
    struct run run = run_page(pages.gl_pathv[_i]);
    ck_assert_msg(run.status == 0, "%.3000s", run.err);
}
END_TEST

static const struct {
    const char *page, *complaint;
} untrue[] = {
    {"```sh\ntrue\nbatchrun inbox/ \\\n --limt 4 | cat\n```\n", "page.md:3: a usage error"},
    {"```sh\nbatchrun inbox/ -- false\n```\n", "exit 1, not 0"},
    {"<!-- exit 1 -->\n```sh\nbatchrun inbox/\n```\n", "exit 0, not 1"},
    {"```console\n$ batchrun inbox/\n9 good\n```\n", "never printed: 9 good"},
    {"```sh\nsudo make PREFIX=/opt instal\n```\n", "no target 'instal'"},
    {"```sh\necho https://elsewhere.invalid/\n```\n", "a host outside example.org"},
};

START_TEST(a_page_that_is_untrue_fails) {
    write_file("page.md", untrue[_i].page);
    struct run run = run_page("page.md");
    assert_status(run, 1);
    assert_contains(run.err, untrue[_i].complaint);
}
END_TEST

START_TEST(every_link_leads_somewhere) {
    struct run run = sh("cd " ROOT " && tests/support/docs_links.sh *.md docs/*.md docs/*/*.md");
    ck_assert_msg(run.status == 0, "%.3000s", run.err);
}
END_TEST

START_TEST(a_dead_link_fails) {
    write_file("other.md", "## Before `--post`\n```sh\n# comment\n```\n");
    write_file("page.md", "# Top\n[a](#top) [b](other.md#before---post) [c](https://example.org/)\n"
                          "[d](gone.md) [e](other.md#comment)\n[f](#to)\n");
    struct run run = sh(ROOT "/tests/support/docs_links.sh page.md");
    assert_status(run, 1);
    ck_assert_str_eq(run.err, "page.md:3: no file gone.md\n"
                              "page.md:3: no heading for other.md#comment\n"
                              "page.md:4: no heading for #to\n");
}
END_TEST

START_TEST(the_readme_lists_every_page) {
    struct run run = sh("cd " ROOT " && for page in docs/*.md docs/*/*.md; do"
                        "  grep -qF \"]($page)\" README.md || echo \"$page\"; done");
    assert_status(run, 0);
    ck_assert_str_eq(run.out, "");
}
END_TEST

START_TEST(the_option_reference_is_up_to_date) {
    struct run run =
        sh("diff " ROOT "/docs/reference/options.md \"${BATCHRUN%%/*}/manual/options.md\"");
    ck_assert_msg(run.status == 0, "run `make docs`: %.1500s%s", run.out, run.err);
}
END_TEST

START_TEST(help_that_cannot_be_written_is_no_success) {
    assert_status(sh("batchrun --help >/dev/full"), 3);
}
END_TEST

START_TEST(the_report_page_names_every_code_column_and_metric) {
    assert_status(sh("echo a | batchrun --report r.csv --report r.prom --report r.json -- true"),
                  0);
    const char *page = read_file(fixture("../docs/reference/report.md"), NULL);
    char *names = sh("head -n 1 r.csv | tr , '\\n'; jq -r '.summary | keys[]' r.json;"
                     "grep -oP '(TYPE |code=\"|reason=\")\\K[\\w-]+' r.prom")
                      .out;
    assert_contains(names, "\nnot-found\n");
    for (char *name; (name = strsep(&names, "\n")) && *name;)
        ck_assert_msg(strstr(page, text_of("`%s`", name)), "report.md lacks `%s`", name);
}
END_TEST

/* PAGE names one page to try against an installed command, which has no build folder around it. */
void add_tests(TCase *tests) {
    const char *only = getenv("PAGE");
    glob(only ? only : text_of("%s/../{README,docs/*,docs/*/*}.md", getenv("FIXTURES")), GLOB_BRACE,
         NULL, &pages);
    tcase_add_loop_test(tests, the_commands_of_a_page_do_what_it_says, 0, (int)pages.gl_pathc);
    if (only)
        return;
    add_table_test(tests, a_page_that_is_untrue_fails, untrue);
    tcase_add_test(tests, every_link_leads_somewhere);
    tcase_add_test(tests, a_dead_link_fails);
    tcase_add_test(tests, the_readme_lists_every_page);
    tcase_add_test(tests, the_option_reference_is_up_to_date);
    tcase_add_test(tests, help_that_cannot_be_written_is_no_success);
    tcase_add_test(tests, the_report_page_names_every_code_column_and_metric);
}
