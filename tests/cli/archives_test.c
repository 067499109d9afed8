/* Archives as items and as sources of records. */
#include "support/cli.h"
#include "support/server.h"

#define FILES "mkdir -p d; echo '[1]' >a.json; printf 'id,v\\n1,x\\n2,y\\n' >d/o.csv; "
#define BAD_ROW "echo 3 >>d/o.csv; "
#define CAP (SANITIZED ? "" : "ulimit -v 1000000;")
/* `spoil TEXT FILE` changes one byte of the first TEXT in FILE. */
#define SPOIL                                                                                      \
    "spoil() { printf 7 | dd of=$2 bs=1 conv=notrunc status=none "                                 \
    "seek=$(grep -abo -m1 -F \"$1\" $2 | head -n 1 | cut -d: -f1); }; "

static const struct {
    const char *name, *make;
} kinds[] = {
    {"x.zip", "zip -qr x.zip"}, {"x.ZIP", "zip -qr -fz x.ZIP"},   {"x.tar", "tar cf x.tar"},
    {"x.tgz", "tar czf x.tgz"}, {"x.tar.xz", "tar cJf x.tar.xz"}, {"x.tbz2", "tar cjf x.tbz2"},
};

START_TEST(an_archive_is_good_if_it_is_whole_and_its_members_are) {
    const char *name = kinds[_i].name;
    assert_status(sh(FILES "%s ./a.json d; batchrun --check %s", kinds[_i].make, name), 0);
    assert_field(report(), "good.*.records", "2");
    assert_status(sh("truncate -s -1 %s; batchrun %s", name, name), 1);
    assert_contains(field(report(), "failed.0.error.message"), "cut short");

    struct run run = sh(BAD_ROW "rm x.*; %s a.json d; batchrun %s", kinds[_i].make, name);
    assert_contains(run.err, text_of("%s/d/o.csv:4:1: row has 1 cell", name));
    assert_field(report(), "failed.*.item", name);
    assert_field(report(), "failed.0.error.member", "d/o.csv");
}
END_TEST

static const struct {
    const char *make, *message;
} faults[] = {
    {"zip -q0 x.zip a.json; spoil '1]' x.zip",
     "x.zip/a.json: the zip archive is cut short or corrupt"},
    {"echo text >.hid; zip -q0 x.zip a.json .hid; spoil text x.zip", "x.zip/.hid: the zip archive"},
    {"zip -q x.zip a.json; echo more >>x.zip",
     "x.zip: the zip archive is cut short, or other bytes"},
    {"zip -q -P secret x.zip a.json", "x.zip/a.json: is encrypted"},
    {"cp a.json x.zip", "x.zip: is not a zip archive"},
    {"touch x.zip", "x.zip: file is empty"},
    {"touch x.tar", "x.tar: the tar archive is cut short"},
    {"tar cf x.tar a.json; tar rf x.tar ./a.json", "x.tar/a.json: an earlier member has the same"},
    {"tar -C d -Pcf x.tar ../a.json", "its name has '..'"},
    {"tar c a.json d | head -c 1024 >x.tar", "x.tar: the tar archive is cut short"},
    {"(tar c a.json; tar c d) >x.tar", "x.tar: other bytes follow"},
    {"tar cf x.tar a.json d; spoil o.csv x.tar", "x.tar: the tar archive is cut short or corrupt"},
    {"(tar cz a.json | head -c -8; echo 1234567) >x.tgz", "the gzip data is corrupt"},
    {"gzip <a.json | head -c -1 >b.json.gz; tar czf x.tgz b.json.gz", "x.tgz/b.json.gz: the gzip"},
    {"echo { >é.json; zip -q in.zip é.json; tar czf x.tgz in.zip", "x.tgz/in.zip/é.json:2:1: "},
    {"echo { >é.json; tar --format=pax -cf x.tar é.json", "x.tar/é.json:2:1: "},
    {"echo { >$'\\xe9'.json; tar --format=pax -cf x.tar $'\\xe9'.json", "x.tar/\\xe9.json:2:1: "},
    {"zip -q 1.zip a.json; zip -q 2.zip 1.zip; zip -q x.zip 2.zip",
     "x.zip/2.zip/1.zip: archives are nested deeper"},
};

START_TEST(a_fault_is_named_with_its_member) {
    struct run run = sh(FILES SPOIL "%s; LC_ALL=C batchrun x.*", faults[_i].make);
    assert_status(run, 1);
    assert_contains(run.err, faults[_i].message);
    assert_field(report(), "failed.0.problem_count", "1");
}
END_TEST

START_TEST(a_member_is_named_in_every_report_and_after_a_merge) {
    assert_status(sh(FILES BAD_ROW
                     "zip -qr x.zip d; batchrun x.zip --report first.json; batchrun "
                     "--merge first.json --report r.xml --report r.csv --report r.html"),
                  1);
    assert_contains(read_file("r.xml", NULL), "x.zip/d/o.csv:4:1: ");
    assert_contains(read_file("r.csv", NULL), ",d/o.csv");
    assert_contains(read_file("r.html", NULL), "o.csv, line 4, column 1: ");
}
END_TEST

START_TEST(members_are_chosen_as_the_files_of_a_folder_are) {
    assert_status(sh(FILES
                     "mkdir in __MACOSX; echo { | tee .b.json __MACOSX/a.json >broken; "
                     "ln -s $PWD/broken link.json; "
                     "zip -qry in/x.zip a.json d .b.json __MACOSX link.json; batchrun --check in"),
                  0);
    assert_status(sh("batchrun --check in --include '*.zip'"), 0);
    assert_status(sh("batchrun in --hidden"), 1);
    assert_field(report(), "failed.0.error.member", ".b.json");
    assert_field(report(), "failed.0.problem_count", "1");

    assert_status(sh(BAD_ROW "zip -q in/x.zip d/o.csv; batchrun in"), 1);
    assert_status(sh("batchrun in --exclude d"), 0);
    assert_status(sh("batchrun in --exclude '*.zip/d/*.csv'"), 0);
    struct run run = sh("batchrun in --format 'd/*=text'");
    assert_status(run, 0);
    assert_lacks(run.err, "matched nothing");
    assert_status(sh("batchrun in --format text"), 0);
    assert_field(report(), "good.*.format", "zip");
    assert_status(sh("truncate -s 50 in/x.zip; batchrun in --check --format '*.zip=bytes'"), 0);
}
END_TEST

START_TEST(a_member_with_no_reader_is_only_read) {
    assert_status(sh(FILES "mkdir in; touch b.pdf; zip -q in/x.zip a.json b.pdf; batchrun in"), 0);
    assert_field(report(), "good.0.checked", "false");
    assert_status(sh("batchrun in --resume; batchrun in --resume"), 0);
    assert_field(report(), "summary.resumed", "1");
    assert_field(report(), "good.0.checked", "false");
    assert_status(sh("batchrun in --resume --good-to good.txt"), 1);
    struct run run = sh("batchrun in --move-good done");
    assert_contains(run.err, "in/x.zip/b.pdf: there is no reader");
    assert_field(report(), "failed.0.error.code", "unsupported");
    assert_status(sh("batchrun in --move-good done --format '*.pdf=bytes'"), 0);
    ck_assert(file_exists("done/x.zip"));
}
END_TEST

START_TEST(schemas_reach_members) {
    write_file("s.json", "{\"type\": \"object\", \"properties\": {\"v\": {\"const\": \"x\"}}}");
    struct run run =
        sh(FILES "mkdir in; zip -qr in/x.zip a.json d; batchrun in --schema '*.csv=s.json'");
    assert_contains(run.err, "in/x.zip/d/o.csv:3:3: /v: ");
    assert_field(report(), "failed.0.problem_count", "1");
    assert_status(sh("batchrun in --schema '*.zip=s.json'"), 1);
    assert_field(report(), "failed.0.problems.*.member", "a.json d/o.csv");
    assert_status(sh("batchrun in --schema '*.yaml=s.json'"), 0);
    assert_field(report(), "good.0.checked", "false");
    assert_status(sh("batchrun in --schema '*.yaml=s.json' --check"), 1);
    ck_assert_str_eq(sh("batchrun in --schema 'b.json=s.json' --allow-empty -- echo").out, "");
    assert_field(report(), "summary.total", "0");
}
END_TEST

START_TEST(archives_come_from_pipes_and_urls_and_have_digests) {
    assert_status(sh(FILES BAD_ROW "zip -qr x.zip a.json d; gzip -k x.zip"), 0);
    struct server *server = server_start();
    struct reply reply = {.headers = "Content-Type: application/zip\r\n"};
    reply.body = read_file("x.zip", &reply.length);
    script(server, "/", reply);
    const char *const commands[] = {
        "cat x.zip | batchrun - --format zip", "tar cz a.json d | batchrun - --format tar.gz",
        "batchrun x.zip.gz", text_of("batchrun --check %s/export", server->url),
        "batchrun x.zip --hash sha256"};
    for (size_t i = 0; i < BR_COUNT(commands); i++) {
        assert_contains(sh("%s", commands[i]).err, "/d/o.csv:4:1: ");
        assert_field(report(), "failed.0.problem_count", "1");
    }
    assert_field(report(), "failed.0.digest", sh("sha256sum x.zip | head -c 64").out);
    assert_status(sh("batchrun --records %s/x.zip", server->url), 1);
    assert_field(report(), "failed.*.item", text_of("%s/x.zip/d/o.csv#3", server->url));
}
END_TEST

START_TEST(records_of_members_are_posted_once_and_written_back) {
    struct server *server = server_start();
    assert_status(sh(FILES BAD_ROW "printf 'id,v\\n4,z\\n' >p.csv; zip -q x.zip d/o.csv p.csv"), 0);
    const char *post = text_of("batchrun --records x.zip --post '%s/{id}' -j 1 --resume "
                               "--failed-to bad.csv",
                               server->url);
    for (int night = 0; night < 2; night++) {
        assert_status(sh("umask 022; chmod 644 x.zip; %s", post), 1);
        ck_assert_str_eq(targets(server), "/1 /2 /4");
        assert_field(report(), "good.*.item", "x.zip/d/o.csv#1 x.zip/d/o.csv#2 x.zip/p.csv#1");
        ck_assert_str_eq(read_file("bad.csv", NULL), "id,v\n3\n");
    }
    ck_assert_str_eq(sh("stat -c %%a bad.csv").out, "644\n");
    ck_assert_str_eq(
        sh("for i in 0 1; do batchrun --records x.zip --shard $i/2 -- echo {id}; done | sort").out,
        "1\n2\n4\n");
}
END_TEST

START_TEST(a_member_that_breaks_off_leaves_the_others_and_is_not_hidden) {
    assert_status(
        sh(FILES "touch b.pdf; tar -b1 -cf x.tar b.pdf d/o.csv; batchrun --records x.tar"), 3);
    assert_field(report(), "failed.*.item", "x.tar/b.pdf");
    assert_field(report(), "summary.good", "2");
    assert_status(sh("batchrun --records x.tar --exclude '*.pdf'"), 0);
    assert_status(sh("truncate -s -1024 x.tar; batchrun --records x.tar --exclude '*.pdf'"), 3);
    assert_field(report(), "failed.*.item", "x.tar");
}
END_TEST

START_TEST(a_changed_archive_is_checked_again_on_resuming) {
    assert_status(sh(FILES "zip -qr x.zip d; batchrun x.zip --resume; batchrun x.zip --resume"), 0);
    assert_field(report(), "summary.resumed", "1");
    assert_status(sh(BAD_ROW "zip -qr x.zip d; batchrun x.zip --resume"), 1);
}
END_TEST

static const struct {
    const char *make, *words;
} bombs[] = {
    {"truncate -s 100G big; tar Sczf x.tgz big", "over 500 times its size"},
    {"head -c 64M /dev/zero | zstd >1; cat 1 1 1 1 >4; cat 4 4 4 4 4 >b.zst; zip -q x.zip b.zst",
     "over 500 times its size"},
    /* The end record of a zip64 has its count of members 66 bytes before the end of the file. */
    {"zip -q -fz x.zip a.json; printf '\\1\\0\\20' | dd of=x.zip bs=1 conv=notrunc status=none "
     "seek=$(($(stat -c %s x.zip) - 66))",
     "limit of 1000000 members"},
};

START_TEST(a_bomb_is_refused_in_little_memory) {
    assert_status(sh(FILES "%s", bombs[_i].make), 0);
    struct run run = sh("%s batchrun x.*", CAP);
    assert_contains(run.err, bombs[_i].words);
    assert_field(report(), "failed.0.error.code", "too-large");
    ck_assert(SANITIZED || run.peak_kib < 64 * 1024L);
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, an_archive_is_good_if_it_is_whole_and_its_members_are, kinds);
    add_table_test(tests, a_fault_is_named_with_its_member, faults);
    tcase_add_test(tests, a_member_is_named_in_every_report_and_after_a_merge);
    tcase_add_test(tests, members_are_chosen_as_the_files_of_a_folder_are);
    tcase_add_test(tests, a_member_with_no_reader_is_only_read);
    tcase_add_test(tests, schemas_reach_members);
    tcase_add_test(tests, archives_come_from_pipes_and_urls_and_have_digests);
    tcase_add_test(tests, records_of_members_are_posted_once_and_written_back);
    tcase_add_test(tests, a_member_that_breaks_off_leaves_the_others_and_is_not_hidden);
    tcase_add_test(tests, a_changed_archive_is_checked_again_on_resuming);
    add_table_test(tests, a_bomb_is_refused_in_little_memory, bombs);
}
