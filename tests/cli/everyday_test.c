/*
 * Four jobs as users run them, night after night: a job file, a bulk import, a mirror and a worker.
 * `make test-install` also runs them with the installed command.
 */
#include <signal.h>

#include "support/cli.h"
#include "support/server.h"

#define NIGHTLY "batchrun --job-file nightly.toml"

#define IMPORT                                                                                     \
    "batchrun --records inbox/ --schema order.json --key 'Order no' --move-good done/ "            \
    "--move-failed rejected/ --post %s/orders/bulk --body @order.tpl.json --batch 500 "            \
    "--batch-as '{\"orders\": \"{records}\"}' --each /results --expect '!/error' --pick id=/id "   \
    "--results-to imported.csv"

#define MIRROR "batchrun --from urls.txt --save mirror/ --save-as '{path}'"

#define RECOGNISE "batchrun scans/ --worker --resume -- python3 ocr.py"

#define ORDER_SCHEMA                                                                               \
    "{\"required\": [\"Order no\", \"Qty\"], \"properties\": {\"Order no\": {\"type\": "           \
    "\"string\"}, \"Qty\": {\"type\": \"integer\", \"minimum\": 1}, \"Due\": {\"type\": "          \
    "\"string\", \"format\": \"date\"}}}"

static struct server *server;

static void start_server(void) {
    server = server_start();
}

static char *files_in(const char *folder) {
    return sh("cd %s && find . -type f ! -name '.*' -printf '%%P\\n' | LC_ALL=C sort | xargs",
              folder)
        .out;
}

static char *bodies_from(size_t first) {
    char *bodies = "";
    for (size_t i = first; i < request_count(server); i++)
        bodies = text_of("%s%s\n", bodies, request_at(server, i).body);
    return bodies;
}

/* The shipped example, beside an inbox whose one file is old enough to be taken. */
static void set_up_nightly(void) {
    setenv("ORDERS_TOKEN", "very-secret", 1);
    write_file("order.json", ORDER_SCHEMA);
    write_file("inbox/monday.csv", "Order no,Qty\nA1,1\nA2,2\nA3,3\n");
    assert_status(sh("touch -d yesterday inbox/*; sed 's#https://api.example.org#%s#' "
                     "\"$FIXTURES\"/../docs/examples/nightly.toml >nightly.toml",
                     server->url),
                  0);
}

START_TEST(a_job_file_imports_each_night_what_is_new) {
    set_up_nightly();
    assert_status(sh(NIGHTLY), 0);
    ck_assert_str_eq(targets(server), "/orders /orders /orders");
    assert_contains(bodies_from(0), "{\"Order no\":\"A2\",\"Qty\":2}\n");
    assert_contains(request_at(server, 0).head, "Authorization: Bearer very-secret\r");
    ck_assert_str_eq(files_in("done"), "monday.csv\n");

    assert_status(sh(NIGHTLY), 0);
    ck_assert_uint_eq(request_count(server), 3);

    write_file("inbox/tuesday.csv", "Order no,Qty\nA4,4\nA5,0\n");
    assert_status(sh("touch -d yesterday inbox/*; " NIGHTLY), 1);
    ck_assert_str_eq(bodies_from(3), "{\"Order no\":\"A4\",\"Qty\":4}\n");
    ck_assert_str_eq(files_in("rejected"), "tuesday.csv\n");
    ck_assert_str_eq(sh("cat $(ls rejects-*[0-9].csv | tail -n 1)").out, "Order no,Qty\nA5,0\n");
    ck_assert_str_eq(sh("grep -r very-secret . \"$XDG_STATE_HOME\"").out, "");
}
END_TEST

START_TEST(a_job_file_goes_on_after_a_crash) {
    set_up_nightly();
    script(server, "/orders", {.status = 201}, SILENCE, {.status = 201});
    struct run run = sh_start("echo 'limit = 1' >>nightly.toml; exec " NIGHTLY);
    wait_until(request_count(server) == 2);
    kill(run.pid, SIGKILL);
    sh_wait(run);
    for (int night = 0; night < 2; night++) {
        assert_status(sh(NIGHTLY), 1);
        ck_assert_str_eq(bodies_from(2), "{\"Order no\":\"A3\",\"Qty\":3}\n");
    }
    ck_assert_str_eq(sh("cat $(ls rejects-*.unconfirmed.csv | tail -n 1)").out,
                     "Order no,Qty\nA2,2\n");
    ck_assert_str_eq(files_in("inbox"), "monday.csv\n");
}
END_TEST

enum { MOST_ORDERS = 1300, OUT_OF_STOCK = 99 };
static unsigned times_stored[MOST_ORDERS];

/* Stores each order of a batch under the id "o-N", unless it asks for too many. */
static struct reply store_orders(const struct request *request) {
    struct br_buf results = {0};
    for (const char *order = request->body; (order = strstr(order, "{\"number\":\"A")); order++) {
        unsigned long number = strtoul(strchr(order, 'A') + 1, NULL, 10);
        unsigned long quantity = strtoul(strstr(order, "qty\":") + strlen("qty\":"), NULL, 10);
        br__buf_add_text(&results, results.length ? "," : "");
        if (quantity == OUT_OF_STOCK) {
            br__buf_add_text(&results, "{\"error\": \"out of stock\"}");
        } else {
            times_stored[number % MOST_ORDERS]++;
            br__buf_printf(&results, "{\"id\": \"o-%lu\"}", number);
        }
    }
    struct reply reply = {.body = text_of("{\"results\": [%s]}", br__buf_text(&results))};
    br__buf_release(&results);
    return reply;
}

static void set_up_import(void) {
    server_decide(server, store_orders);
    write_file("order.json", ORDER_SCHEMA);
    write_file("order.tpl.json",
               "{\"number\": \"{Order no}\", \"qty\": \"{Qty}\", \"due\": \"{Due}\"}\n");
}

static void assert_stored_once(unsigned first, unsigned last) {
    for (unsigned number = first; number <= last; number++)
        ck_assert_msg(times_stored[number] == 1, "A%u was stored %u times", number,
                      times_stored[number]);
}

START_TEST(an_inbox_goes_into_a_bulk_api_and_rejects_can_be_fixed) {
    set_up_import();
    write_file("inbox/a.csv", "Order no;Qty;Due\r\nA1;2;14.03.2026\r\nA2;5;\r\n");
    write_file("inbox/b.csv", "Order no,Qty,Due\nA3,99,2026-03-15\nA4,1,2026-03-16\nA5,0,\n");
    assert_status(sh(IMPORT, server->url), 1);
    assert_contains(bodies_from(0), "{\"orders\": [{\"number\":\"A1\",\"qty\":2,\"due\":"
                                    "\"2026-03-14\"},{\"number\":\"A2\",\"qty\":5}");
    ck_assert_str_eq(files_in("done"), "a.csv\n");
    ck_assert_str_eq(files_in("rejected"), "b.csv\n");
    ck_assert_str_eq(sh("tr -d '\\r' <imported.csv").out,
                     "Order no,Qty,Due,ok,error,id\n"
                     "A1,2,14.03.2026,true,,o-1\n"
                     "A2,5,,true,,o-2\n"
                     "A3,99,2026-03-15,false,the result has /error: out of stock,\n"
                     "A4,1,2026-03-16,true,,o-4\n"
                     "A5,0,,false,\"/Qty: expected at least 1, found 0\",\n");

    assert_status(sh("sed 's/,99,/,9,/; s/,0,/,1,/' rejected/b.csv >inbox/b.csv; rm rejected/*"),
                  0);
    assert_status(sh(IMPORT, server->url), 0);
    assert_stored_once(1, 5);
    ck_assert_str_eq(files_in("done"), "a.csv b.csv\n");
    ck_assert_str_eq(sh("cut -d, -f1,4,6 imported.csv | tr -d '\\r' | xargs").out,
                     "Order no,ok,id A3,true,o-3 A4,true,o-4 A5,true,o-5\n");
}
END_TEST

START_TEST(a_large_import_goes_in_full_batches_and_only_once) {
    set_up_import();
    const char *make_export =
        "mkdir -p inbox; (echo Order no,Qty,Due; seq -f A%g,1, 1201) >inbox/a.csv";
    assert_status(sh("%s; " IMPORT, make_export, server->url), 0);
    ck_assert_str_eq(targets(server), "/orders/bulk /orders/bulk /orders/bulk");
    char *imported = read_file("imported.csv", NULL);
    assert_contains(imported, "\nA1201,1,,true,,o-1201");

    struct run idle = sh(IMPORT, server->url);
    assert_status(idle, 2);
    assert_contains(idle.err, "--allow-empty");
    ck_assert_str_eq(read_file("imported.csv", NULL), imported);

    assert_status(sh("%s; " IMPORT, make_export, server->url), 0);
    ck_assert_uint_eq(request_count(server), 3);
    assert_stored_once(1, 1201);
    ck_assert_str_eq(read_file("imported.csv", NULL), imported);
    ck_assert_str_eq(files_in("inbox"), "\n");
}
END_TEST

static _Atomic unsigned price_list_version = 1, bodies_served;

static struct reply serve_versions(const struct request *request) {
    unsigned version = strstr(request->target, "prices") ? price_list_version : 1;
    char *tag = text_of("ETag: \"v%u\"\r\n", version);
    if (strstr(request->head, text_of("If-None-Match: \"v%u\"", version)))
        return (struct reply){.status = 304, .headers = tag, .body = ""};
    bodies_served++;
    return (struct reply){.headers = tag, .body = text_of("%s %u\n", request->target, version)};
}

START_TEST(a_mirror_fetches_only_what_has_changed) {
    server_decide(server, serve_versions);
    sh("printf '%s/%%s\\n' eu/prices.txt eu/terms.txt us/terms.txt >urls.txt", server->url);
    assert_status(sh(MIRROR), 0);
    ck_assert_str_eq(files_in("mirror"), "eu/prices.txt eu/terms.txt us/terms.txt\n");

    assert_status(sh(MIRROR), 0);
    assert_field(report(), "good.*.unchanged", "true true true");
    ck_assert_uint_eq(bodies_served, 3);

    price_list_version = 2;
    assert_status(sh(MIRROR), 0);
    assert_field(report(), "good.*.status", "200 304 304");
    ck_assert_uint_eq(bodies_served, 4);
    ck_assert_str_eq(sh("cat mirror/eu/{prices,terms}.txt mirror/us/terms.txt").out,
                     "/eu/prices.txt 2\n/eu/terms.txt 1\n/us/terms.txt 1\n");
}
END_TEST

#define OCR_PROGRAM                                                                                \
    "import json, sys\n"                                                                           \
    "print('start', file=open('starts', 'a'), flush=True)\n"                                       \
    "for line in sys.stdin:\n"                                                                     \
    "    task = json.loads(line)\n"                                                                \
    "    print(task['item'], file=open('seen', 'a'), flush=True)\n"                                \
    "    answer = {'id': task['id']}\n"                                                            \
    "    if not open(task['item']).read():\n"                                                      \
    "        answer['error'] = 'the page is blank'\n"                                              \
    "    print(json.dumps(answer), flush=True)\n"

static unsigned long count_lines(const char *path) {
    return strtoul(sh("wc -l <%s", path).out, NULL, 10);
}

START_TEST(a_worker_starts_once_a_slot_and_resumes) {
    write_file("ocr.py", OCR_PROGRAM);
    sh("mkdir scans; for i in $(seq 300); do echo page >scans/$i.png; done; : >scans/7.png");
    assert_status(sh(RECOGNISE), 1);
    assert_field(report(), "failed.*.item", "scans/7.png");
    assert_field(report(), "failed.0.error.code", "rejected");
    ck_assert_uint_eq(count_lines("seen"), 300);
    ck_assert_uint_le(count_lines("starts"), strtoul(field(report(), "summary.limit"), NULL, 10));

    assert_status(sh("rm seen; echo page | tee scans/{7,new}.png; " RECOGNISE), 0);
    ck_assert_str_eq(sh("sort seen").out, "scans/7.png\nscans/new.png\n");

    assert_status(sh("rm starts; " RECOGNISE), 0);
    assert_field(report(), "summary.resumed", "301");
    ck_assert(!file_exists("starts"));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, start_server, NULL);
    tcase_add_test(tests, a_job_file_imports_each_night_what_is_new);
    tcase_add_test(tests, a_job_file_goes_on_after_a_crash);
    tcase_add_test(tests, an_inbox_goes_into_a_bulk_api_and_rejects_can_be_fixed);
    tcase_add_test(tests, a_large_import_goes_in_full_batches_and_only_once);
    tcase_add_test(tests, a_mirror_fetches_only_what_has_changed);
    tcase_add_test(tests, a_worker_starts_once_a_slot_and_resumes);
}
