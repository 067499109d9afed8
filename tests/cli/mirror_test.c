/* A folder that is filled night after night: its names, its index, and what is fetched again. */
#include <signal.h>

#include "support/cli.h"
#include "support/nginx.h"
#include "support/server.h"

#define SAVE "batchrun --retry-delay 1ms --save out "
#define TREE SAVE "--save-as '{path}' "
#define OLD_DATE "Mon, 01 Jan 2024 00:00:00 GMT"

static const struct reply tagged = {.headers = "ETag: \"1\"\r\n", .body = "[1]"};
static const struct reply unchanged = {.status = 304, .body = ""};

/* "#" stands for the twelve digits of a suffix. */
static char *tree(void) {
    return sh("cd out; find . ! -type d ! -name .batchrun-index -printf '%%P\\n' |"
              "sed -E 's/[0-9a-f]{12}/#/' | LC_ALL=C sort | paste -sd' ' | tr -d '\\n'")
        .out;
}

static const char *last_head(struct server *server) {
    return request_at(server, request_count(server) - 1).head;
}

static const char *mirror_nginx(bool over_tls) {
    struct nginx nginx = nginx_start();
    assert_status(
        sh("mkdir -p nginx/www/set/{a,b}; cd nginx/www/set; echo '[1]' >a/d.json;"
           "echo '[2]' >b/d.json; echo '[3]' >'b/c d.json'; seq 100000 >big.txt;"
           "sha256sum */* big.txt >../../../SUMS; touch -d '1 hour ago' */* big.txt;"
           "printf '%%s\\n' %s/set/{a/d.json,b/d.json,b/c%%20d.json,big.txt} >../../../list",
           over_tls ? nginx.https : nginx.http),
        0);
    return TREE "--cacert nginx/cert.pem --from list";
}

#define assert_same_as_nginx() assert_status(sh("diff -r nginx/www/set out/set >&2"), 0)

START_TEST(nginx_sends_only_what_changed_or_was_damaged) {
    const char *mirror = mirror_nginx(_i);
    assert_status(sh("%s", mirror), 0);
    assert_same_as_nginx();
    assert_status(sh("%s --check --format '*.txt=text'", mirror), 0);
    assert_field(report(), "good.*.status", "304 304 304 304");
    assert_field(report(), "good.*.unchanged", "true true true true");
    assert_field(report(), "good.*.format", "json json json text");
    assert_field(report(), "good.*.bytes", "4 4 4 588895");
    assert_field(report(), "good.0.saved", "out/set/a/d.json");

    assert_status(sh("echo '[9]' >nginx/www/set/a/d.json; : >out/set/b/d.json;"
                     "rm 'out/set/b/c d.json'; %s",
                     mirror),
                  0);
    assert_field(report(), "good.*.status", "200 200 200 304");
    assert_same_as_nginx();
    ck_assert_str_eq(sh("ls -A out | xargs").out, ".batchrun-index set\n");
}
END_TEST

START_TEST(the_trees_own_checksums_find_and_mend_decay) {
    const char *mirror = text_of("%s --checksums SUMS", mirror_nginx(_i));
    assert_status(sh("%s", mirror), 0);
    assert_status(
        sh("f=out/set/a/d.json; touch -r $f time; echo '[7]' >$f; touch -r time $f; %s", mirror),
        0);
    assert_field(report(), "good.*.status", "200 304 304 304");
    assert_same_as_nginx();
    assert_status(sh(": >out/set/big.txt; touch out/set/b/d.json; %s --resume", mirror), 0);
    assert_field(report(), "good.*.resumed", "true - true -");
    assert_same_as_nginx();
}
END_TEST

/* Below /slow/, nginx takes seconds for it, unless only the last bytes are asked for. */
START_TEST(nginx_goes_on_with_an_interrupted_download) {
    struct nginx nginx = nginx_start();
    const char *mirror =
        text_of(SAVE "--cacert nginx/cert.pem %s/slow/big", _i ? nginx.https : nginx.http);
    assert_status(sh("seq 100000 >nginx/www/big"), 0);
    wait_until(sh("%s --timeout 300ms --retries 0; ls out/.batchrun-parts/*.part", mirror).status ==
               0);
    assert_status(
        sh("head -c -100 nginx/www/big | tee out/.batchrun-parts/*.part >/dev/null; %s", mirror),
        0);
    assert_field(report(), "good.0.status", "206");
    assert_status(sh("cmp out/big nginx/www/big"), 0);
    ck_assert_str_eq(tree(), "big");
}
END_TEST

START_TEST(a_write_that_hangs_holds_up_only_its_own_download) {
    struct nginx nginx = nginx_start();
    const char *url = _i ? nginx.https : nginx.http;
    assert_status(sh("cc -D_GNU_SOURCE -shared -fPIC -o hung.so "
                     "\"$FIXTURES/../tests/preload/hung_write.c\" && seq 3000000 >nginx/www/big"),
                  0);
    setenv("ASAN_OPTIONS", text_of("%s:verify_asan_link_order=0", getenv("ASAN_OPTIONS")), 1);
    struct run run =
        sh_start("(echo %s/big; until [ -e hung ]; do sleep 0.01; done; echo %s/small) | "
                 "LD_PRELOAD=$PWD/hung.so " SAVE "--cacert nginx/cert.pem --from -",
                 url, url);
    wait_until(file_exists("out/small"));
    assert_status(sh("rm hung"), 0);
    run = sh_wait(run);
    assert_status(run, 0);
    assert_field(report(), "good.*.attempts", "1 1");
    assert_status(sh("cmp out/big nginx/www/big"), 0);
}
END_TEST

START_TEST(stored_file_that_fails_its_check_is_fetched_next_time) {
    struct server *server = server_start();
    script(server, "/", tagged, unchanged, tagged);
    const char *mirror = text_of(SAVE "--check %s/a.json", server->url);
    assert_status(
        sh("%s; f=out/a.json; touch -r $f t; printf '[[[' >$f; touch -r t $f; %s", mirror, mirror),
        1);
    assert_field(report(), "failed.0.error.code", "syntax");
    assert_status(sh("%s", mirror), 0);
    assert_lacks(last_head(server), "If-None-Match");
    ck_assert_str_eq(read_file("out/a.json", NULL), "[1]");
}
END_TEST

static const struct {
    const char *headers, *condition;
} validators[] = {
    {"ETag: W/\"x\"\r\n", "If-None-Match: W/\"x\"\r\n"},
    {"Last-Modified: " OLD_DATE "\r\n", "If-Modified-Since: " OLD_DATE "\r\n"},
    {"Last-Modified: " OLD_DATE "\r\nDate: " OLD_DATE "\r\n", NULL},
    {"", NULL},
};

START_TEST(validators_are_echoed_also_to_another_host) {
    struct server *front = server_start(), *back = server_start();
    script(front, "/", redirect_to(text_of("%s/a", back->url)));
    script(back, "/", {.headers = validators[_i].headers}, unchanged);
    const char *mirror = text_of(SAVE "-H 'X-Key: k' --accept 200 %s/a", front->url);
    assert_status(sh("%s && %s", mirror, mirror), validators[_i].condition ? 0 : 1);
    assert_lacks(last_head(back), "X-Key");
    assert_contains(last_head(front), "X-Key");
    if (validators[_i].condition)
        assert_contains(last_head(back), validators[_i].condition);
    else
        assert_lacks(last_head(back), "If-");
}
END_TEST

START_TEST(a_304_renews_the_validator) {
    struct server *server = server_start();
    script(server, "/", tagged, {.status = 304, .headers = "ETag: \"2\"\r\n", .body = ""});
    assert_status(sh("for i in 1 2 3; do " SAVE "%s/a || exit; done", server->url), 0);
    assert_contains(last_head(server), "If-None-Match: \"2\"");
}
END_TEST

static const struct {
    const char *template, *path, *disposition, *saved;
} templates[] = {
    {"{path}", "/a/b%20c/d.txt?v=1", "", "a/b c/d.txt"},
    {"{path}", "//a/./x/../../../b", "", "b"},
    {"{path}", "/a/%2e%2e/%2E%2E/b", "", "a/_../_../b-#"},
    {"{path}", "/a%2F..%2F../b", "", "a_.._../b-#"},
    {"{path}", "/docs/", "", "docs/index-#"},
    {"{path}", "/.batchrun-index", "", "batchrun-index-#"},
    {"{path}", "/.batchrun-parts/x", "", "_.batchrun-parts/x-#"},
    {"n/{#}-{name}", "/get/a.txt", "", "n/1-a.txt"},
    {"{name}", "/get", "attachment; filename=\"a \\\"b\\\";.txt\"", "a \"b\";.txt"},
    {"{name}", "/get", "attachment; filename=x; FILENAME*=UTF-8''%C3%A9.txt", "\xc3\xa9.txt"},
    {"{name}", "/get", "attachment; filename*=iso-8859-1'fr'%E9.txt", "\xc3\xa9.txt"},
    {"{name}", "/get", "inline; filename=\"..\\..\\/etc/a%20b\"", "a%20b"},
    {"{name}", "/get", "attachment; filename=.profile", "get"},
    {"{name}", "/get", "attachment; filename*=utf-8''a%0Ab", "get"},
};

START_TEST(save_as_names_a_file_below_the_folder_each_night) {
    struct server *server = server_start();
    const char *headers =
        text_of("ETag: \"1\"\r\nContent-Disposition: %s\r\n", templates[_i].disposition);
    script(server, "/", {.headers = headers}, unchanged);
    assert_status(sh("for i in 1 2; do " SAVE "--save-as '%s' '%s%s' || exit; done",
                     templates[_i].template, server->url, templates[_i].path),
                  0);
    assert_field(report(), "good.0.unchanged", "true");
    ck_assert(file_exists(field(report(), "good.0.saved")));
    ck_assert_str_eq(tree(), templates[_i].saved);
}
END_TEST

static const struct {
    const char *paths, *saved;
} nested_addresses[] = {
    {"a a/b a/c/d", "a a-#/b a-#/c/d"},
    {"a/b a/c/d a a/c", "a-# a/b a/c-# a/c/d"},
};

/* They come in one run, or each in a run of its own. Then they come again, last first. */
START_TEST(an_address_may_also_be_the_folder_of_others) {
    struct server *server = server_start();
    script(server, "/", tagged, unchanged);
    const char *saved = nested_addresses[_i / 2].saved;
    sh("printf '%s/%%s\\n' %s >urls", server->url, nested_addresses[_i / 2].paths);
    assert_status(sh(_i % 2 ? "xargs -n 1 " TREE "<urls" : TREE "--from urls"), 0);
    ck_assert_str_eq(tree(), saved);
    assert_status(sh("tac urls | " TREE), 0);
    assert_lacks(field(report(), "good.*.unchanged"), "-");
    ck_assert_str_eq(tree(), saved);
}
END_TEST

START_TEST(dry_run_shows_the_host_without_its_password) {
    struct run run = sh(SAVE "--dry-run --save-as '{host}/{path}' http://u:pw@LocalHost:1/a/b");
    assert_contains(run.out, "> out/localhost:1/a/b\n");
    ck_assert(!file_exists("out"));
}
END_TEST

static const char *const bad_templates[] = {"../{path}", "/{path}", "{host}/", "{id}", "a/./b", ""};

START_TEST(bad_template_is_refused) {
    assert_status(sh(SAVE "--save-as '%s' %s/a", bad_templates[_i], server_start()->url), 2);
    ck_assert(!file_exists("out"));
}
END_TEST

START_TEST(a_file_keeps_its_owner_across_runs) {
    struct server *server = server_start();
    const char *url = server->url;
    script(server, "/", {.headers = "Content-Disposition: attachment; filename=d.txt\r\n"});
    const char *save = _i ? SAVE "--save-as '{name}'" : SAVE;
    assert_status(
        sh("%s %s/a/d.txt && %s %s/b/d.txt && %s %s/{b,a}/d.txt", save, url, save, url, save, url),
        0);
    ck_assert_str_eq(tree(), "d-#.txt d.txt");
    ck_assert_str_eq(sh("cat out/d.txt out/d-*").out, "/a/d.txt/b/d.txt");
    assert_lacks(read_file("out/.batchrun-index", NULL), "127.0.0.1");
}
END_TEST

START_TEST(a_new_signature_is_the_same_address) {
    struct server *server = server_start();
    script(server, "/", tagged);
    assert_status(sh("for i in 1 2 3; do " SAVE
                     "'%s/'{a,b}\"/d?X-Amz-Date=$i&v=1&X-Amz-Signature=s3cr3t$i\""
                     " || exit; done",
                     server->url),
                  0);
    assert_contains(last_head(server), "If-None-Match");
    ck_assert_str_eq(tree(), "d d-#");
    assert_lacks(read_file("out/.batchrun-index", NULL), "s3cr3t");
}
END_TEST

START_TEST(keys_that_pick_content_keep_their_own_files) {
    const char *url = server_start()->url;
    assert_status(
        sh(SAVE "%s/d?key={1,2} && " SAVE "%s/d?key={3,2,1} && " SAVE "%s/d?key=4", url, url, url),
        0);
    ck_assert_str_eq(tree(), "d d-# d-# d-#");
    ck_assert_str_eq(read_file("out/d", NULL), "/d?key=1");
}
END_TEST

static const char *const index_damage[] = {
    "rm $index",
    "truncate -s -3 $index",
    "sed -i 's/d.txt/e.txt/' $index",
    "yes | tr -d '\\n' | head -c 200000 >$index",
};

START_TEST(a_lost_or_damaged_index_costs_only_downloads) {
    struct server *server = server_start();
    const char *url = server->url;
    script(server, "/", {.headers = "ETag: \"1\"\r\n"});
    assert_status(sh(SAVE
                     "%s/{a,b}/d.txt; echo mine >out/notes; index=out/.batchrun-index; %s;" SAVE
                     "%s/b/d.txt && " SAVE "%s/{a,b}/d.txt",
                     url, index_damage[_i], url, url),
                  0);
    ck_assert_str_eq(tree(), "d-#.txt d.txt notes");
    ck_assert_str_eq(sh("cat out/d.txt out/d-*").out, "/a/d.txt/b/d.txt");
    size_t before = request_count(server);
    assert_status(sh(SAVE "%s/{a,b}/d.txt", url), 0);
    assert_contains(request_at(server, before).head, "If-None-Match");
    assert_contains(request_at(server, before + 1).head, "If-None-Match");
}
END_TEST

START_TEST(the_index_sheds_what_is_out_of_date) {
    struct server *server = server_start();
    assert_status(sh(SAVE
                     "%s/{a,b,gone}; rm out/gone; cd out; for i in {1..400}; do tail -n 3 "
                     ".batchrun-index; done >../more; cat ../more >>.batchrun-index; cd ..;" SAVE
                     "%s/a && " SAVE "%s/other/b",
                     server->url, server->url, server->url),
                  0);
    ck_assert_str_eq(sh("sed -n '1p;$=' out/.batchrun-index").out,
                     "batchrun-index 1 000000000002\n4\n");
    ck_assert_str_eq(tree(), "a b b-#");
}
END_TEST

/* The sample was written for http://127.0.0.1:18490/{a/d.txt,b/d.txt?token=1}. */
START_TEST(the_sample_of_format_1_is_read) {
    struct run run =
        sh("mkdir out; cp \"$FIXTURES\"/mirror-index-1/index out/.batchrun-index; cd out;"
           "touch $(cut -sf7 .batchrun-index); cd ..;" SAVE
           "--dry-run http://127.0.0.1:18490/{c/d.txt,b/d.txt?token=2,a/d.txt} |"
           "sed 's/.* //' | xargs");
    ck_assert_str_eq(run.out, "out/d-f82a5838327a.txt out/d-da1c239ecfa4.txt out/d.txt\n");
}
END_TEST

START_TEST(a_newer_index_is_left_alone) {
    write_file("out/.batchrun-index", "batchrun-index 2\n");
    struct run run = sh(SAVE "%s/a", server_start()->url);
    assert_status(run, 1);
    assert_contains(run.err, "newer batchrun");
    ck_assert_str_eq(read_file("out/.batchrun-index", NULL), "batchrun-index 2\n");
}
END_TEST

static void assert_each_address_has_its_file(const char *reports, int count) {
    assert_status(sh("jq -r '.good[] | \"\\(.item) \\(.saved)\"' %s | sort -u | "
                     "while read -r url file; do [[ $url == *$(<$file) ]] || exit 1; done",
                     reports),
                  0);
    ck_assert_str_eq(sh("ls -A out | wc -l").out, text_of("%d\n", count + 1));
}

START_TEST(two_shards_fill_one_folder) {
    struct server *server = server_start();
    assert_status(sh("printf '%%s\\n' %s/{1..4}/f{1..40} >list; shard() { " SAVE
                     "--from list --shard $1/2 --report r.json; };"
                     "for night in 1 2; do shard 0 & shard 1 && wait $! || exit; done",
                     server->url),
                  0);
    assert_each_address_has_its_file("r.shard-?.json", 160);
    ck_assert_str_eq(read_file("out/f7", NULL), "/1/f7");
}
END_TEST

/* Each run holds back until the other has claimed its names, so both want the plain ones. */
static struct reply wait_for_both_runs(const struct request *request) {
    static bool has_seen[2];
    if (request->target[2] == '/')
        has_seen[request->target[1] == 'b'] = true;
    return (struct reply){.status = has_seen[0] && has_seen[1] ? 200 : 500};
}

START_TEST(two_overlapping_runs_fill_one_folder) {
    struct server *server = server_start();
    server_decide(server, wait_for_both_runs);
    assert_status(sh("job() { " SAVE "--retries 20 --report $1.json %s/{$1/f,ab/g}{1..40}; };"
                     "job a & job b && wait $!",
                     server->url),
                  0);
    assert_each_address_has_its_file("a.json b.json", 120);
}
END_TEST

START_TEST(a_run_that_ends_leaves_anothers_files_alone) {
    struct server *server = server_start();
    script(server, "/big",
           {.headers = "ETag: \"1\"\r\n", .size = 300000, .promised = 400000, .then = THEN_STALL});
    struct run slow = sh_start("exec " SAVE "--report slow.json %s/big", server->url);
    wait_until(sh("ls out/.batchrun-parts/*.part").status == 0);
    assert_status(sh("touch out/.batchrun-parts/.batchrun-0.tmp;" SAVE "%s/a", server->url), 0);
    ck_assert_str_eq(sh("ls -A out/.batchrun-parts | wc -l").out, "2\n");
    kill(slow.pid, SIGTERM);
    sh_wait(slow);
    assert_status(sh(SAVE "%s/a", server->url), 0);
    ck_assert_str_eq(sh("ls -A out/.batchrun-parts | sed 's/.*[.]//'").out, "part\n");
}
END_TEST

START_TEST(another_copy_may_win_the_next_night) {
    struct server *server = server_start();
    script(server, "/1", {0}, {.status = 404});
    assert_status(
        sh("for i in 1 2; do " SAVE "--mode any --limit 1 %s/{1,2}/a || exit; done", server->url),
        0);
    ck_assert_str_eq(tree(), "a");
    ck_assert_str_eq(read_file("out/a", NULL), "/2/a");
}
END_TEST

enum { LARGE = 40 << 20, BETWEEN_BREAKS = 15 << 20 };

static struct reply break_now_and_then(const struct request *request) {
    const char *range = strstr(request->head, "Range: bytes=");
    uint64_t start = range ? strtoul(strchr(range, '=') + 1, NULL, 10) : 0;
    static _Thread_local char headers[128];
    snprintf(headers, sizeof headers,
             "Last-Modified: " OLD_DATE "\r\nContent-Range: bytes %d-%d/%d\r\n", (int)start,
             LARGE - 1, LARGE);
    return (struct reply){.status = range ? 206 : 200,
                          .headers = headers,
                          .size = BR_MIN(LARGE - start, BETWEEN_BREAKS),
                          .promised = LARGE - start,
                          .then = THEN_HANG_UP};
}

START_TEST(attempts_that_gain_bytes_use_up_no_retry) {
    struct server *server = server_start();
    server_decide(server, break_now_and_then);
    assert_status(sh(SAVE "--retries 0 %s/a && test $(stat -c %%s out/a) = %d", server->url, LARGE),
                  0);
    assert_field(report(), "good.0.attempts", "3");
    assert_field(report(), "good.0.bytes", text_of("%d", LARGE));
    assert_contains(last_head(server), "If-Range: " OLD_DATE);
}
END_TEST

static const char *const hopeless[] = {"ETag: \"1\"\r\n",
                                       "ETag: W/\"1\"\r\nLast-Modified: " OLD_DATE "\r\n", ""};

START_TEST(a_server_that_always_breaks_and_starts_again_is_given_up) {
    struct server *server = server_start();
    script(server, "/",
           {.headers = hopeless[_i], .size = 10, .promised = 20, .then = THEN_HANG_UP});
    assert_status(sh(SAVE "--retries 2 %s/a", server->url), 1);
    assert_field(report(), "failed.0.attempts", _i ? "3" : "4");
    if (_i)
        assert_lacks(last_head(server), "Range:");
    ck_assert(!file_exists("out/a"));
}
END_TEST

static const struct {
    const char *name, *options, *original;
} encoded[] = {
    {"a.json", "--check", "plain"},
    {"a.json.gz", "--check", "plain.gz"},
    {"a.tgz", "", "plain.gz"},
    {"a.json", "-H 'Accept-Encoding: gzip'", "plain.gz"},
};

static struct reply gzip_reply(size_t missing) {
    assert_status(sh("seq 50000 | jq -s . >plain; gzip -k plain"), 0);
    struct reply reply = {.headers = "Content-Encoding: gzip\r\n"};
    reply.body = read_file("plain.gz", &reply.length);
    reply.length -= missing;
    return reply;
}

START_TEST(an_unasked_encoding_is_undone_unless_the_name_is_packed) {
    struct server *server = server_start();
    script(server, "/", gzip_reply(0));
    assert_status(sh(SAVE "%s %s/%s && cmp out/* %s", encoded[_i].options, server->url,
                     encoded[_i].name, encoded[_i].original),
                  0);
}
END_TEST

START_TEST(an_encoding_that_cannot_be_undone_saves_nothing) {
    struct server *server = server_start();
    script(server, "/", gzip_reply(0));
    assert_status(sh("rm plain*"), 0);
    script(server, "/cut", gzip_reply(5));
    script(server, "/br", {.headers = "Content-Encoding: br\r\n"});
    assert_status(sh(SAVE "--max-size 500k %s/{cut,br}", server->url), 1);
    assert_field(report(), "failed.*.error.code", "syntax unsupported");
    assert_status(sh(SAVE "--max-size 200k %s/large", server->url), 1);
    assert_field(report(), "failed.*.error.code", "too-large");
    ck_assert_str_eq(sh("ls -A out").out, "");
}
END_TEST

START_TEST(the_offered_name_tells_the_format) {
    struct server *server = server_start();
    const char *named = "ETag: \"1\"\r\nContent-Disposition: attachment; filename=orders.json\r\n";
    script(server, "/", {.headers = named, .body = "[1,"}, {.headers = named, .body = "[1]"},
           unchanged);
    const char *mirror = text_of(SAVE "--check %s/download?id=1", server->url);
    assert_status(sh("%s", mirror), 1);
    assert_field(report(), "failed.0.error.code", "syntax");
    assert_status(sh("%s && %s", mirror, mirror), 0);
    assert_field(report(), "good.0.format", "json");
}
END_TEST

START_TEST(records_are_saved_under_their_fields) {
    struct server *server = server_start();
    script(server, "/", {.headers = "ETag: \"1\"\r\n"}, unchanged, {0});
    write_file("a.csv", "id,name\n1,..\n2,x/y\n3,ok\n");
    const char *mirror = text_of(
        SAVE "--records a.csv --get '%s/doc/{id}' --save-as '{/name}/{id}.pdf'", server->url);
    assert_contains(sh("%s --dry-run", mirror).out, "/doc/3 > out/ok/3.pdf\n");
    assert_status(sh("%s && %s", mirror, mirror), 0);
    assert_field(report(), "good.*.unchanged", "true true true");
    ck_assert_str_eq(tree(), "_../1-#.pdf ok/3.pdf x_y/2-#.pdf");
    assert_status(sh(": >out/ok/3.pdf; %s --resume", mirror), 0);
    assert_field(report(), "good.*.resumed", "true true -");
    ck_assert_str_eq(read_file("out/ok/3.pdf", NULL), "/doc/3");
    assert_status(sh("%s --pick id=/id", mirror), 2);
    assert_status(sh(SAVE "--records %s/a.csv", server->url), 2);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, nginx_sends_only_what_changed_or_was_damaged, 0, 2);
    tcase_add_loop_test(tests, the_trees_own_checksums_find_and_mend_decay, 0, 2);
    tcase_add_loop_test(tests, a_write_that_hangs_holds_up_only_its_own_download, 0, 2);
    tcase_add_loop_test(tests, nginx_goes_on_with_an_interrupted_download, 0, 2);
    tcase_add_test(tests, stored_file_that_fails_its_check_is_fetched_next_time);
    add_table_test(tests, validators_are_echoed_also_to_another_host, validators);
    tcase_add_test(tests, a_304_renews_the_validator);
    add_table_test(tests, save_as_names_a_file_below_the_folder_each_night, templates);
    tcase_add_loop_test(tests, an_address_may_also_be_the_folder_of_others, 0,
                        2 * (int)BR_COUNT(nested_addresses));
    tcase_add_test(tests, dry_run_shows_the_host_without_its_password);
    add_table_test(tests, bad_template_is_refused, bad_templates);
    tcase_add_loop_test(tests, a_file_keeps_its_owner_across_runs, 0, 2);
    tcase_add_test(tests, a_new_signature_is_the_same_address);
    tcase_add_test(tests, keys_that_pick_content_keep_their_own_files);
    add_table_test(tests, a_lost_or_damaged_index_costs_only_downloads, index_damage);
    tcase_add_test(tests, the_index_sheds_what_is_out_of_date);
    tcase_add_test(tests, the_sample_of_format_1_is_read);
    tcase_add_test(tests, a_newer_index_is_left_alone);
    tcase_add_test(tests, two_shards_fill_one_folder);
    tcase_add_test(tests, two_overlapping_runs_fill_one_folder);
    tcase_add_test(tests, a_run_that_ends_leaves_anothers_files_alone);
    tcase_add_test(tests, another_copy_may_win_the_next_night);
    tcase_add_test(tests, attempts_that_gain_bytes_use_up_no_retry);
    add_table_test(tests, a_server_that_always_breaks_and_starts_again_is_given_up, hopeless);
    add_table_test(tests, an_unasked_encoding_is_undone_unless_the_name_is_packed, encoded);
    tcase_add_test(tests, an_encoding_that_cannot_be_undone_saves_nothing);
    tcase_add_test(tests, the_offered_name_tells_the_format);
    tcase_add_test(tests, records_are_saved_under_their_fields);
}
