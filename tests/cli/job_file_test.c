/* --job-file: its keys, its folder, its secrets and dated names. */
#include <signal.h>

#include "support/cli.h"
#include "support/server.h"

#define RUN "batchrun --job-file job/j.toml"

static const struct br_value *job_report(void) {
    return load_json("job/batchrun-report.json");
}

START_TEST(paths_are_relative_to_the_file_from_any_folder) {
    struct server *server = server_start();
    write_file("job/in/a.json", "{\"id\": 1}");
    write_file("job/in/b.json", "{}");
    write_file("job/id.schema", "{\"required\": [\"id\"]}");
    write_file("job/headers", "X-From: file\n");
    write_file("job/j.toml", text_of("sources = 'in'\nschema = ['*.json=id.schema']\n"
                                     "header = '@headers'\npost = '%s/x'\n",
                                     server->url));
    struct run run = sh(RUN);
    assert_status(run, 1);
    assert_contains(run.err, "/job/batchrun-report.json");
    assert_field(job_report(), "good.*.item", "in/a.json");
    assert_contains(request_at(server, 0).head, "X-From: file");
    ck_assert_str_eq(sh("ls").out, "job\n");
    assert_status(sh("cd job/in && batchrun --job-file ../j.toml"), 1);
    assert_status(sh("cd job && batchrun --job-file j.toml"), 1);
    ck_assert_uint_eq(request_count(server), 1);
}
END_TEST

START_TEST(the_command_line_overrides_and_keeps_its_own_folder) {
    sh("mkdir -p job/in other; echo {} | tee job/in/{a.json,b.yaml} other/c.json any.schema");
    write_file("job/j.toml", "sources = ['in']\ninclude = ['*.json']\njobs = 3\nmode = 'any'\n"
                             "resume = true\nhidden = false\nexclude = []\n");
    assert_status(sh(RUN " --include '*.yaml' -j 2 --fail-fast --restart"), 0);
    assert_field(job_report(), "good.*.item", "in/b.yaml");
    assert_field(job_report(), "summary.limit", "2");
    assert_status(sh(RUN " other --schema '*.json=any.schema' --report here.json --restart"), 0);
    assert_contains(field(load_json("here.json"), "good.*.item"), "/other/c.json");
    assert_status(sh(RUN " ./job/in/a.json --restart"), 0);
    assert_field(job_report(), "good.*.item", "in/a.json");
}
END_TEST

START_TEST(the_command_line_turns_a_flag_off) {
    write_file("job/in/a.txt", "");
    write_file("job/j.toml", "sources = 'in'\ncommand = ['echo']\nresume = true\ndry-run = true\n"
                             "quiet = true\n");
    ck_assert_str_eq(sh(RUN " --dry-run=true").out, "echo in/a.txt\n");
    ck_assert_str_eq(sh(RUN " --dry-run=false").out, "in/a.txt\n");
    struct run run = sh(RUN " --dry-run=false --quiet=false --restart=false");
    ck_assert_str_eq(run.out, "");
    assert_contains(run.err, "1 resumed");
    ck_assert_str_eq(sh(RUN " --dry-run=false --resume=false").out, "in/a.txt\n");
    assert_contains(sh(RUN " --no-resume").err, "write --resume=false");
    assert_status(sh(RUN " --dry-run=no"), 2);
    assert_status(sh(RUN " --dry-run --dry-run=false"), 2);
}
END_TEST

START_TEST(the_path_of_an_output_may_hold_a_variable) {
    write_file("job/in/a.txt", "");
    write_file("job/j.toml", "sources = 'in'\ncommand = ['cp', '{}', '{out}']\n"
                             "output = '~/${KIND}/{/}'\n");
    assert_status(sh("HOME=$PWD KIND=copies " RUN), 0);
    ck_assert(file_exists("copies/a.txt"));
    assert_status(sh(RUN " --output 'beside/{/}'"), 0);
    ck_assert(file_exists("job/beside/a.txt"));
}
END_TEST

START_TEST(a_command_runs_in_the_folder_and_the_file_is_no_item) {
    write_file("job/a.txt", "");
    write_file("job/j.toml", "sources = '.'\ncommand = ['printf', '%s|%s\\n', '', '{/}']\n");
    ck_assert_str_eq(sh(RUN).out, "|a.txt\n");
    ck_assert_str_eq(sh(RUN " --restart --shell 'ls {/}; basename $PWD'").out, "a.txt\njob\n");
}
END_TEST

static const struct {
    const char *line, *message;
} mistakes[] = {
    {"limt = 4", "job/j.toml:2: unknown key 'limt'; did you mean 'limit'?"},
    {"move_good = []", "did you mean 'move-good'?"},
    {"source = 'x'", "did you mean 'sources'?"},
    {"[job]\nlimit = 4", "j.toml:2: unknown key 'job'"},
    {"limit = 0", "j.toml:2: limit: expected a whole number from 1"},
    {"limit = true", "j.toml:2: limit: expected a number or text"},
    {"limit = [1]", "expected one value"},
    {"records = 'yes'", "j.toml:2: records: expected true or false"},
    {"move-good = 7", "expected text"},
    {"include = ['a',\n['b']]", "j.toml:3: include: expected text"},
    {"command = 'gzip {}'", "expected a list of words"},
    {"move-good = 'done/{date}'", "not in the folder 'done/{date}'"},
    {"job-file = 'x'", "only on the command line"},
    {"timeout = 30s", "j.toml:2: "},
    {"key = \"a\\u0000\"", "NUL"},
    {"header = 'A: ${NOT_SET}'", "j.toml:2: header: the variable NOT_SET is not set"},
    {"post = 'http://127.0.0.1:1/${EMPTY}'", "the variable EMPTY is empty"},
    {"header = 'A: ${LINES_2}'", "holds a line break"},
    {"header = 'A: ${'", "expected a variable"},
    {"header = '${HOME}'", "its name spelled out"},
};

START_TEST(a_mistake_is_refused_with_its_line) {
    write_file("job/j.toml", text_of("sources = '.'\n%s\n", mistakes[_i].line));
    struct run run = sh("EMPTY= LINES_2=$'a\\nB: c' " RUN);
    assert_status(run, 2);
    assert_contains(run.err, mistakes[_i].message);
    ck_assert_str_eq(sh("ls -A job").out, "j.toml\n");
}
END_TEST

START_TEST(a_file_that_is_missing_or_names_no_source_is_refused) {
    assert_contains(sh(RUN).err, "cannot read 'job/j.toml'");
    write_file("job/j.toml", "allow-empty = true\n");
    struct run run = sh(RUN);
    assert_status(run, 2);
    assert_contains(run.err, "no 'sources'");
}
END_TEST

static struct reply echo(const struct request *request) {
    return (struct reply){.status = strstr(request->body, "bad") ? 400 : 200,
                          .body = request->head};
}

#define SECRETS(age) "A=" age "-hidden/a B='" age "-hidden&{b}' C=" age "-hidden@c "

START_TEST(secrets_are_sent_and_never_kept_and_may_change) {
    struct server *server = server_start();
    server_decide(server, echo);
    write_file("job/rows.csv", "id\n1\nbad\n");
    write_file("job/j.toml",
               text_of("sources = 'rows.csv'\nrecords = true\nheader = 'X-Code: ${B} $${B}'\n"
                       "post = 'http://${C}:x@127.0.0.1:%d/${A}/{id}?code=${B}'\nlimit = 1\n"
                       "trace = 'trace.json'\nresults-to = 'results.csv'\n",
                       server->port));
    assert_status(sh(SECRETS("old") RUN " --dry-run >log 2>&1"), 0);
    assert_contains(read_file("log", NULL), "/***A***/1");
    assert_status(sh(SECRETS("old") RUN " >>log 2>&1"), 1);
    ck_assert_str_eq(request_at(server, 0).target, "/old-hidden/a/1?code=old-hidden%26%7Bb%7D");
    assert_contains(request_at(server, 0).head, "X-Code: old-hidden&{b} ${B}\r");
    assert_contains(request_at(server, 0).head, "Basic b2xkLWhpZGRlbkBjOng=");
    assert_status(sh(SECRETS("new") RUN " --repeats skip >>log 2>&1"), 1);
    ck_assert_uint_eq(request_count(server), 3);
    assert_contains(request_at(server, 2).target, "/new-hidden/a/bad");
    assert_field(job_report(), "summary.resumed", "1");
    ck_assert_str_eq(sh("grep -rE 'hidden|b2xkLWhp' .").out, "");
}
END_TEST

START_TEST(another_host_in_a_variable_is_another_destination) {
    struct server *staging = server_start(), *live = server_start();
    write_file("job/rows.csv", "id\n1\n");
    write_file("job/j.toml", "sources = 'rows.csv'\nrecords = true\npost = '${HOOK}'\n");
    assert_status(sh("HOOK=%s/hook/hidden1 " RUN, staging->url), 0);
    assert_status(sh("HOOK=%s/hook/hidden2 " RUN, staging->url), 1);
    assert_field(job_report(), "failed.0.error.code", "duplicate");
    assert_status(sh("HOOK=%s/hook/hidden2 " RUN, live->url), 0);
    ck_assert_str_eq(targets(staging), "/hook/hidden1");
    ck_assert_str_eq(targets(live), "/hook/hidden2");
    ck_assert_str_eq(sh("grep -r hidden .").out, "");
}
END_TEST

START_TEST(a_secret_in_a_source_stays_with_its_origin) {
    struct server *home = server_start(), *other = server_start();
    script(home, "/hidden/a", redirect_to("/hidden/gone"));
    script(home, "/hidden/gone", {.status = 404});
    write_file("job/list", text_of("%s/***T***\n", other->url));
    write_file("job/j.toml", text_of("sources = '%s/${T}/a'\nfrom = 'list'\nfailed-to = 'failed'\n"
                                     "trace = 'trace.json'\n",
                                     home->url));
    assert_status(sh("T=hidden " RUN " 2>log"), 1);
    ck_assert_str_eq(targets(home), "/hidden/a /hidden/gone");
    ck_assert_str_eq(targets(other), "/***T***");
    assert_contains(read_file("log", NULL), "/***T***/gone");
    ck_assert_str_eq(sh("grep -r hidden .").out, "");
    assert_status(sh("T=hidden " RUN " -- true"), 2);
}
END_TEST

START_TEST(a_secret_in_the_address_of_pages_is_not_kept) {
    struct server *server = server_start();
    script(server, "/hidden/1", {.body = "{\"data\": [{\"id\": 1}], \"next\": \"/hidden/2\"}"});
    script(server, "/hidden/2", {.status = 404});
    write_file("job/j.toml", text_of("sources = '%s/${T}/1'\nrecords = true\nformat = 'json'\n"
                                     "at = '/data'\nnext = '/next'\n",
                                     server->url));
    assert_status(sh("T=hidden " RUN " 2>log"), 3);
    ck_assert_str_eq(targets(server), "/hidden/1 /hidden/2");
    ck_assert_str_eq(sh("grep -r hidden .").out, "");
}
END_TEST

START_TEST(a_second_post_from_the_folder_is_told_how_to_run_beside_the_first) {
    struct server *server = server_start();
    script(server, "/", SILENCE, {.status = 201});
    sh("mkdir job; printf 'id\\n1\\n' >job/a.csv; printf 'id\\n2\\n' >job/b.csv");
    write_file("job/j.toml",
               text_of("sources = 'a.csv'\nrecords = true\npost = '%s'\n", server->url));
    struct run first = sh_start("exec " RUN);
    wait_until(request_count(server) == 1);
    struct run second = sh(RUN " job/b.csv --report b.json");
    assert_status(second, 2);
    assert_contains(second.err, "its own --report and --journal");
    assert_status(sh(RUN " job/b.csv --report b.json --journal b.journal"), 0);
    kill(first.pid, SIGKILL);
    sh_wait(first);
}
END_TEST

START_TEST(dated_names_move_no_journal_and_make_no_items) {
    write_file("job/a.txt", "");
    write_file("job/j.toml", "sources = '.'\nresume = true\ncommand = ['echo']\n"
                             "report = 'r-{date}T{time}.json'\ngood-to = 'good-{date}.txt'\n");
    ck_assert_str_eq(sh("TZ=WEST+12 " RUN).out, "./a.txt\n");
    write_file("job/r-mine.json", "");
    ck_assert_str_eq(sh("TZ=EAST-12 " RUN).out, "./r-mine.json\n");
    ck_assert_str_eq(sh("LC_ALL=C ls job | tr 0-9 N | xargs").out,
                     "a.txt good-NNNN-NN-NN.txt good-NNNN-NN-NN.txt j.toml "
                     "r-NNNN-NN-NNTNNNNNN.json r-NNNN-NN-NNTNNNNNN.json r-mine.json "
                     "r-{date}T{time}.command.journal\n");
    write_file("job/good-2020-01-01.txt", "");
    ck_assert_str_eq(sh(RUN " job/good-2020-01-01.txt").out, "good-2020-01-01.txt\n");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, paths_are_relative_to_the_file_from_any_folder);
    tcase_add_test(tests, the_command_line_overrides_and_keeps_its_own_folder);
    tcase_add_test(tests, the_command_line_turns_a_flag_off);
    tcase_add_test(tests, the_path_of_an_output_may_hold_a_variable);
    tcase_add_test(tests, a_command_runs_in_the_folder_and_the_file_is_no_item);
    add_table_test(tests, a_mistake_is_refused_with_its_line, mistakes);
    tcase_add_test(tests, a_file_that_is_missing_or_names_no_source_is_refused);
    tcase_add_test(tests, secrets_are_sent_and_never_kept_and_may_change);
    tcase_add_test(tests, another_host_in_a_variable_is_another_destination);
    tcase_add_test(tests, a_secret_in_a_source_stays_with_its_origin);
    tcase_add_test(tests, a_secret_in_the_address_of_pages_is_not_kept);
    tcase_add_test(tests, a_second_post_from_the_folder_is_told_how_to_run_beside_the_first);
    tcase_add_test(tests, dated_names_move_no_journal_and_make_no_items);
}
