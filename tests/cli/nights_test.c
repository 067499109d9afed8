/* One job on many nights: what is sent, what is carried over, and what fails as a duplicate. */
#include <stdlib.h>

#include "support/cli.h"
#include "support/server.h"

static struct server *server;
static size_t requests_seen;

static void start(void) {
    server = server_start();
    setenv("U", server->url, 1);
}

/* The bodies that have come since the last call, without their quotes and line ends. */
static char *new_bodies(void) {
    char *all = text_of("%s", "");
    for (; requests_seen < request_count(server); requests_seen++)
        all = text_of("%s%s%s", all, *all ? " " : "", request_at(server, requests_seen).body);
    char *to = all;
    for (const char *from = all; *from; from++)
        if (!strchr("\"\n", *from))
            *to++ = *from;
    *to = '\0';
    return all;
}

#define POST "batchrun -j 1 --retries 0 --post $U/o "
#define ROWS POST "--records "
#define PRICES "batchrun -j 4 --retries 0 -X PUT --post \"$U/{k}\" --records p.csv "
#define INBOX "--allow-empty --move-good done --move-failed bad in "
#define SHARDS(job) "(s=0; for i in 1 2; do " job " --shard $i/2 || s=$?; done; exit $s)"

/* Each night is a command, its exit status, and what the server gets from it. */
static const struct {
    const char *why;
    struct night {
        const char *command;
        int status;
        const char *sent;
    } nights[6];
} weeks[] = {
    {"an appended row is all that is sent",
     {{"printf 'k\\na\\n' >o.csv; " ROWS "o.csv", 0, "{k:a}"},
      {"echo b >>o.csv; " ROWS "o.csv", 0, "{k:b}"},
      {"printf '\"k\"\\r\\nb\\r\\na\\r\\na\\r\\n' >o.csv; " ROWS "o.csv", 0, "{k:a}"}}},
    {"a second job erases nothing",
     {{"echo 1 >o.jsonl; " ROWS "o.jsonl --resume", 0, "1"},
      {"echo 2 >extra.jsonl; " ROWS "extra.jsonl", 0, "2"},
      {"batchrun --records o.jsonl --post $U/other --restart", 0, "1"},
      {ROWS "o.jsonl --resume", 0, ""}}},
    {"another report name or working folder finds the journal",
     {{"mkdir in else; echo 1 >in/o.jsonl; " ROWS "in/o.jsonl --resume", 0, "1"},
      {ROWS "in/o.jsonl --report run.html 2>&1 | grep -q 'using the journal'", 0, ""},
      {"cd else; " ROWS "../in", 0, ""},
      {"cd else; " ROWS "../in --journal own", 0, "1"},
      {"rm *.journal; " ROWS "in", 0, "1"}}},
    {"a new token is the same destination",
     {{"echo 1 >o.jsonl; batchrun --records o.jsonl --post \"$U/o?token=a&v=1\" -H 'Authorization: "
       "a'",
       0, "1"},
      {"batchrun --records o.jsonl --post \"$U/o?v=1&token=b\" -H 'Authorization: b' --resume", 0,
       ""}}},
    {"a price that goes back is put back",
     {{"printf 'k,v\\na,10\\n' >p.csv; " PRICES "--resume", 0, "{k:a,v:10}"},
      {"printf 'k,v\\na,12\\n' >p.csv; " PRICES "--resume", 0, "{k:a,v:12}"},
      {"printf 'k,v\\na,10\\n' >p.csv; " PRICES "--resume", 0, "{k:a,v:10}"},
      {PRICES "--key k", 0, ""},
      {"printf 'k,v\\na,12\\n' >p.csv; " PRICES "--key k", 0, "{k:a,v:12}"},
      {PRICES "--key k,v", 2, ""}}},
    {"writes to one address keep their order",
     {{"(echo k,v; seq -f a,%g 4) >p.csv; " PRICES, 0, "{k:a,v:1} {k:a,v:2} {k:a,v:3} {k:a,v:4}"}}},
    {"an equal row of another day is a duplicate",
     {{"printf 'k\\nA\\n' >mon.csv; " ROWS "mon.csv; rm mon.csv", 0, "{k:A}"},
      {"printf 'k\\nA\\nB\\n' >tue.csv; " ROWS "tue.csv -q --resend --failed-to r.csv", 1, "{k:B}"},
      {"grep -q \"from 'mon.csv'.*--repeats\" *.json && [ \"$(cat r.duplicate.csv r.csv | xargs)\" "
       "= 'k A k' ]",
       0, ""},
      {ROWS "tue.csv --repeats skip --failed-to r.csv && ! [ -e r.duplicate.csv ]", 0, ""},
      {ROWS "tue.csv --repeats send", 0, "{k:A}"},
      {ROWS "tue.csv --repeats send", 0, ""}}},
    {"a rewritten file holds new events",
     {{"echo 1 >e.jsonl; " ROWS "e.jsonl --repeats send", 0, "1"},
      {"touch -d tomorrow e.jsonl; " ROWS "e.jsonl --repeats send", 0, "1"}}},
    {"another spelling of a number is not dropped in silence",
     {{"printf 'v\\n1.1\\n' >o.csv; " ROWS "o.csv", 0, "{v:1.1}"},
      {"printf 'v\\n1.10\\n1.1\\n' >o.csv; " ROWS "o.csv --resume", 1, ""},
      {"cp o.csv p.csv; " ROWS "p.csv", 1, ""},
      {ROWS "o.csv --repeats send", 0, "{v:1.10}"}}},
    {"a new schema resends nothing",
     {{"printf 'v\\n1\\n' >o.csv; " ROWS "o.csv", 0, "{v:1}"},
      {"echo '{\"properties\": {\"v\": {\"type\": \"integer\"}}}' >s.json; touch o.csv; " ROWS
       "o.csv --schema s.json",
       0, ""}}},
    {"another tenant is not taken for the first",
     {{"echo 1 >o.jsonl; " ROWS "o.jsonl -H 'X-Tenant: a'", 0, "1"},
      {ROWS "o.jsonl -H 'X-Tenant: b' --resume", 1, ""},
      {ROWS "o.jsonl -H 'X-Tenant: b' --repeats send", 0, "1"},
      {ROWS "o.jsonl -H 'x-tenant:a'", 0, ""}}},
    {"a POST cannot change what a key stands for",
     {{"printf 'k,v\\na,1\\nb,1\\na,2\\n,3\\n' >o.csv; " ROWS "o.csv --key k", 1,
       "{k:a,v:1} {k:b,v:1}"},
      {"grep -q 'same key as o.csv#1' *.json && grep -q \"'k' is empty\" *.json", 0, ""},
      {"printf 'k,v\\nb,1\\nc,1\\n' >n.csv; " ROWS "n.csv --key k", 0, "{k:c,v:1}"},
      {"printf 'k,v\\nb,2\\n' >n.csv; " ROWS "n.csv --key k", 1, ""}}},
    {"a pipe continues while it holds all that it sent",
     {{"seq 2 | " ROWS "- --format jsonl", 0, "1 2"},
      {"seq 3 | " ROWS "- --format jsonl", 0, "3"},
      {"seq 2 4 | " ROWS "- --format jsonl", 1, "4"}}},
    {"a source that breaks off before it shows the old rows sends nothing",
     {{"echo '[1, 2]' >o.json; " ROWS "o.json", 0, "1 2"},
      {"echo '[3, 1, x' >o.json; " ROWS "o.json", 3, ""},
      {"echo '[3, 1, 2]' >o.json; " ROWS "o.json", 0, "3"}}},
    {"a new file with the name, size and time of a moved one is sent",
     {{"mkdir in; echo 1 >in/a; touch -d 2020-01-01 in/a; " POST INBOX "--resume", 0, "1"},
      {"echo 2 >in/a; touch -d 2020-01-01 in/a; " POST INBOX "--resume", 0, "2"},
      {POST INBOX "-q 2>err && ! [ -s err ]", 0, ""},
      {"mkdir in/sub; echo 3 >in/sub/a; " POST INBOX, 0, "3"},
      {"echo 2 >in/a; " POST INBOX, 1, ""},
      {"[ -e bad/a ]", 0, ""}}},
    {"a file is known by its bytes",
     {{"echo 1 >a.json; " POST "a.json", 0, "1"},
      {"touch -d tomorrow a.json; " POST "a.json --resume", 0, ""},
      {"cp a.json b.json; " POST "b.json --resume", 1, ""},
      {"echo 2 >c.json; cp c.json d.json; " POST "c.json d.json", 1, "2"}}},
    {"two folders with a file of one name are sent once each",
     {{"mkdir a b; echo 1 >a/o.json; echo 2 >b/o.json; " POST "a --resume && " POST "b --resume", 0,
       "1 2"},
      {POST "a --resume && " POST "b --resume", 0, ""}}},
    {"the number of shards is stored",
     {{"echo 1 >a.jsonl; for i in 0 1; do " ROWS "a.jsonl --shard $i/2; done", 0, "1"},
      {"mkdir else; cd else; " ROWS "../a.jsonl", 2, ""}}},
    {"a run over the folder above finds the journal",
     {{"mkdir -p in/a/b in/c else; echo 1 >in/a/b/o.jsonl; " ROWS "in/a/b/o.jsonl", 0, "1"},
      {"cd else; " ROWS "../in/a", 0, ""},
      {"echo 2 >in/c/o.jsonl; " ROWS "in/c --report c.json", 0, "2"},
      {ROWS "in 2>&1 | grep -q 'in two journals'", 0, ""}}},
    {"an address that has had nothing yet is no slip",
     {{"mkdir in; " ROWS INBOX "--resume", 0, ""},
      {"echo 1 >in/a.jsonl; batchrun --records in --post $U/other", 0, "1"},
      {ROWS INBOX "--resume", 0, "1"}}},
    {"a file that comes again under another name is a duplicate in every shard",
     {{"mkdir in; echo 1 >in/a; " SHARDS(POST "in"), 0, "1"},
      {"for name in b c d e f; do cp in/a in/$name; done; " SHARDS(POST "in"), 1, ""},
      {SHARDS(POST "in --repeats skip"), 0, ""}}},
    {"so is a row, where shards divide files to move them",
     {{"mkdir in; echo 1 >in/a.jsonl; " SHARDS(ROWS INBOX), 0, "1"},
      {"for name in b c d e f; do echo 1 >in/$name.jsonl; done; " SHARDS(ROWS INBOX), 1, ""},
      {"[ $(ls bad | wc -l) = 5 ]", 0, ""}}},
    {"a price that goes back is put back, whichever shards have its files",
     {{"mkdir in; v=0; for name in a b a c a d a e; do v=$((1 - v)); printf 'k,v\\na,%s\\n' $v "
       ">in/$name.csv; " SHARDS(ROWS INBOX "--key k -X PUT") "; done",
       0, "{k:a,v:1} {k:a,v:0} {k:a,v:1} {k:a,v:0} {k:a,v:1} {k:a,v:0} {k:a,v:1} {k:a,v:0}"}}},
    {"a file of records is moved once they have settled, and may come back",
     {{"mkdir in; printf '1\\n{\\n' >in/a.jsonl; echo 2 >in/b.jsonl; " ROWS INBOX, 1, "1 2"},
      {"[ \"$(find done bad in -type f | xargs)\" = 'done/b.jsonl bad/a.jsonl' ]", 0, ""},
      {"printf '1\\n3\\n' >in/a.jsonl; " ROWS INBOX "&& [ -e done/a.jsonl ]", 0, "3"},
      {"echo 2 >in/b.jsonl; " ROWS INBOX, 1, ""}}},
};

START_TEST(each_night_sends_what_it_should) {
    for (size_t i = 0; i < BR_COUNT(weeks[_i].nights) && weeks[_i].nights[i].command; i++) {
        const struct night *night = &weeks[_i].nights[i];
        struct run run = sh("%s", night->command);
        const char *sent = new_bodies();
        ck_assert_msg(run.status == night->status && strcmp(sent, night->sent) == 0,
                      "%s, night %zu: exit %d, sent '%s': %s", weeks[_i].why, i + 1, run.status,
                      sent, run.err);
    }
}
END_TEST

START_TEST(every_shard_notices_that_a_file_was_overwritten) {
    assert_status(sh("seq 8 >a.jsonl; " SHARDS(ROWS "a.jsonl")), 0);
    assert_status(sh("seq 9 >a.jsonl; " SHARDS(ROWS "a.jsonl")), 0);
    sh("seq 10 | grep -vx %d >a.jsonl; " SHARDS(ROWS "a.jsonl"), _i);
    assert_status(sh("batchrun --merge *.shard-?.json"), 1);
    assert_field(report(), "summary.failed", "8");
    assert_status(
        sh("echo 11 >>a.jsonl; " SHARDS(ROWS "a.jsonl") "; batchrun --merge *.shard-?.json"), 1);
    assert_field(report(), "summary.good", "2");
    ck_assert_uint_eq(request_count(server), 11);
}
END_TEST

START_TEST(shards_that_run_at_once_send_equal_files_once) {
    const char *job = POST "in --repeats skip -q --shard";
    sh("mkdir in; for i in $(seq 60); do echo $((i / 4)) >in/$i; done; "
       "for i in 1 2 3; do %s $i/3 & done; wait",
       job);
    assert_status(sh("for i in 1 2 3; do %s $i/3 || exit; done", job), 0);
    ck_assert_uint_eq(request_count(server), 16);
}
END_TEST

START_TEST(a_shard_that_cannot_read_another_sends_nothing) {
    assert_status(
        sh("mkdir in; for i in $(seq 8); do echo $i >in/$i; done; " POST "in --shard 1/2"), 0);
    size_t sent = request_count(server);
    struct run run = sh("echo damage >>$(ls *shard-1*journal); " POST "in --shard 2/2");
    assert_status(run, 2);
    assert_contains(run.err, "another shard's journal");
    ck_assert_uint_eq(request_count(server), sent);
}
END_TEST

START_TEST(a_file_that_has_gone_concerns_only_its_own_shard) {
    struct run run = sh("echo gone.jsonl >list; for i in 1 2; do " ROWS
                        "--from list --move-good done -q --shard $i/2; echo $?; done | sort");
    ck_assert_str_eq(run.out, "0\n3\n");
}
END_TEST

START_TEST(a_large_number_of_shards_is_guarded_too) {
    assert_status(sh("seq 60000 >a.jsonl; " ROWS "a.jsonl --shard 1/10001"), 0);
    ck_assert_uint_gt(request_count(server), 0);
    assert_status(sh(ROWS "a.jsonl"), 2);
}
END_TEST

START_TEST(rejects_that_were_fed_back_count_for_their_source) {
    script(server, "/o", {0}, {.status = 422}, {0});
    assert_status(sh("mkdir in; seq 2 >in/a.jsonl; " ROWS "in/a.jsonl --failed-to r.jsonl"), 1);
    assert_status(sh("mkdir else; cd else; " ROWS "../r.jsonl"), 0);
    assert_status(sh(ROWS "in/a.jsonl"), 0);
    ck_assert_str_eq(new_bodies(), "1 2 2");
}
END_TEST

START_TEST(what_was_found_on_the_server_becomes_good) {
    script(server, "/o", {.status = 504}, {.status = 504}, {.status = 422}, {0});
    struct run first = sh("mkdir in; seq 3 >in/a.jsonl; " ROWS INBOX "--failed-to r.jsonl");
    assert_status(first, 1);
    assert_contains(first.err, "with --stored FILE");
    ck_assert_str_eq(new_bodies(), "1 2 3");
    const char *stored = _i ? ROWS INBOX "--stored found.jsonl" : ROWS "--stored found.jsonl";
    assert_status(sh("head -n 1 r.unconfirmed.jsonl >found.jsonl; %s", stored), _i);
    assert_field(report(), "summary.good", "1");
    assert_status(sh("echo 9 >found.jsonl; %s", stored), 1);
    assert_field(report(), "failed.0.error.code", "unlisted");
    ck_assert_str_eq(new_bodies(), "");
    assert_status(sh(ROWS INBOX "--resend && [ -e done/a.jsonl ]"), 0);
    ck_assert_str_eq(new_bodies(), "2 3");
}
END_TEST

START_TEST(a_whole_file_can_be_found_on_the_server_too) {
    script(server, "/o", {.status = 504});
    assert_status(sh("mkdir in; echo 1 >in/a; " POST INBOX "--failed-to r.txt"), 1);
    assert_status(sh(POST INBOX "--failed-to r.txt --stored r.unconfirmed.txt"), 0);
    ck_assert(file_exists("done/a") && !file_exists("r.unconfirmed.txt"));
    ck_assert_uint_eq(request_count(server), 1);
}
END_TEST

START_TEST(pages_of_the_target_are_all_read_before_the_first_write) {
    script(server, "/p1", {.headers = "Link: </p2>; rel=next\r\n", .body = "[{\"id\": 1}]"});
    script(server, "/p2", {.body = "[{\"id\": 2}]"});
    assert_status(sh("batchrun -j 1 --records $U/p1 -X DELETE --post \"$U/old/{id}\""), 0);
    ck_assert_str_eq(targets(server), "/p1 /p2 /old/1 /old/2");
    assert_field(report(), "good.*.index", "0 1");
}
END_TEST

START_TEST(a_moved_file_ends_its_identity_for_commands) {
    const char *job = text_of("echo 1 >in/a.jsonl; touch -d 2020-01-01 in/*; batchrun in --resume "
                              "--move-good done %s -- echo ran",
                              _i ? "--records" : "");
    for (int night = 0; night < 3; night++) {
        struct run run = sh("mkdir -p in; %s", job);
        assert_status(run, 0);
        assert_contains(run.out, "ran");
    }
}
END_TEST

START_TEST(shards_that_move_files_of_records_merge) {
    assert_status(sh("mkdir in; for i in $(seq 8); do seq ${i}0 ${i}3 >in/$i.jsonl; done; "
                     "for i in 1 2; do " ROWS INBOX
                     "--shard $i/2; done; batchrun --merge *.shard-?.json"),
                  0);
    const struct br_value *merged = load_json("batchrun-report.json");
    assert_field(merged, "summary.good", "32");
    assert_field(merged, "summary.moved_files", "8");
    ck_assert_uint_eq(request_count(server), 32);
}
END_TEST

START_TEST(a_key_is_unique_over_a_run_that_only_checks) {
    assert_status(sh("printf 'id\\n7\\n007\\n' >a.csv; echo '{\"id\": 7}' >b.jsonl; batchrun "
                     "--records --key id a.csv b.jsonl"),
                  1);
    assert_field(report(), "failed.*.item", "b.jsonl#1");
    assert_field(report(), "failed.0.error.code", "duplicate");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, start, NULL);
    add_table_test(tests, each_night_sends_what_it_should, weeks);
    tcase_add_loop_test(tests, every_shard_notices_that_a_file_was_overwritten, 1, 5);
    tcase_add_test(tests, shards_that_run_at_once_send_equal_files_once);
    tcase_add_test(tests, a_shard_that_cannot_read_another_sends_nothing);
    tcase_add_test(tests, a_file_that_has_gone_concerns_only_its_own_shard);
    tcase_add_test(tests, a_large_number_of_shards_is_guarded_too);
    tcase_add_test(tests, rejects_that_were_fed_back_count_for_their_source);
    tcase_add_loop_test(tests, what_was_found_on_the_server_becomes_good, 0, 2);
    tcase_add_test(tests, a_whole_file_can_be_found_on_the_server_too);
    tcase_add_test(tests, pages_of_the_target_are_all_read_before_the_first_write);
    tcase_add_loop_test(tests, a_moved_file_ends_its_identity_for_commands, 0, 2);
    tcase_add_test(tests, shards_that_move_files_of_records_merge);
    tcase_add_test(tests, a_key_is_unique_over_a_run_that_only_checks);
}
