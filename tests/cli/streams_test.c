/* What lies between a file and its reader: packing, encodings and digests. */
#include "support/cli.h"

#define LINES "seq 200000 >plain; "

static const struct {
    const char *make, *message;
} packed[] = {
    {"gzip <plain >a.jsonl.gz", NULL},
    {"(head -c 999 plain | gzip; tail -c +1000 plain | gzip; head -c 512 /dev/zero) >a.JSONL.GZ",
     NULL},
    {"(head -c 999 plain | zstd; tail -c +1000 plain | pzstd -q) >a.ndjson.zst", NULL},
    {"gzip <plain | head -c -1 >a.jsonl.gz", "the gzip data is cut short"},
    {"gzip <plain | head -c 1000 >a.gz", "the gzip data is cut short"},
    {"zstd <plain | head -c -1 >a.jsonl.zst", "the zstd data is cut short"},
    {"(gzip <plain | head -c -8; echo 1234567) >a.jsonl.gz", "the gzip data is corrupt"},
    {"(zstd <plain | head -c -4; echo 123) >a.jsonl.zst", "the zstd data is corrupt"},
    {"(gzip <plain; echo more) >a.jsonl.gz", "other bytes follow the gzip data"},
    {"(head -c 999 plain | xz; tail -c +1000 plain | xz -0) >a.jsonl.xz", NULL},
    {"(head -c 999 plain | bzip2; tail -c +1000 plain | bzip2 -1) >a.jsonl.bz2", NULL},
    {"echo 1 | xz | head -c -1 >a.json.xz", "the xz data is cut short"},
    {"echo 1 | bzip2 | head -c -1 >a.json.bz2", "the bzip2 data is cut short"},
    {"(echo 1 | xz | head -c -4; echo 123) >a.json.xz", "the xz data is corrupt"},
    {"(echo 1 | bzip2 | head -c -4; echo 123) >a.json.bz2", "the bzip2 data is corrupt"},
    {"(echo 1 | bzip2; echo more) >a.json.bz2", "other bytes follow the bzip2 data"},
    {"cp plain a.jsonl.xz", "is not xz data"},
    {"cp plain a.jsonl.gz", "is not gzip data"},
    {"touch a.zst", "file is empty"},
};

START_TEST(packed_files_are_read_to_their_true_end) {
    struct run run = sh(LINES "%s; batchrun a.*", packed[_i].make);
    assert_status(run, packed[_i].message ? 1 : 0);
    if (packed[_i].message)
        assert_contains(run.err, packed[_i].message);
    else
        assert_field(report(), "good.0.records", "200000");
}
END_TEST

START_TEST(a_bomb_meets_the_size_limit_in_little_memory) {
    struct run run =
        sh("(echo 1; head -c 300M /dev/zero | tr '\\0' 1; printf '\\n2\\nx') | zstd -1 | "
           "batchrun - --format jsonl.zst --max-size 1M");
    assert_contains(run.err, "-:2:1: the line is longer than the limit of 1 MiB (--max-size)");
    assert_field(report(), "failed.0.problems.*.line", "2 4");
    assert_field(report(), "failed.0.records", "4");
    ck_assert(SANITIZED || run.peak_kib < 64 * 1024L);
}
END_TEST

START_TEST(large_files_stream_in_constant_memory) {
    assert_status(
        sh("yes '{\"a\": [1, \"some text\"]}' | head -n 2000000 >a.jsonl; echo '{' >>a.jsonl; "
           "(echo '['; sed 's/$/,/' a.jsonl) >b.json"),
        0);
    struct run run = sh("batchrun a.jsonl b.json");
    assert_field(report(), "failed.*.error.line", "2000001 2000002");
    ck_assert(SANITIZED || run.peak_kib < 32 * 1024L);
}
END_TEST

START_TEST(one_long_string_streams_too) {
    struct run run = sh("(printf '[{\"a\": \"'; yes 'é\\n\\u00e9' | head -n 4000000 | tr -d '\\n'; "
                        "printf '\"}, x]') | gzip -1 >a.json.gz; batchrun a.json.gz");
    assert_contains(run.err, "a.json.gz:1:36000013: ");
    ck_assert(SANITIZED || run.peak_kib < 32 * 1024L);
}
END_TEST

/* Past its first megabytes, one worker unpacks a block while another checks the one before. */
START_TEST(a_long_packed_table_reads_as_the_plain_one) {
    assert_status(sh("(echo a,b; yes $'1,x\\r\\n22,\"two\\nlines\"' | head -n 1500000; echo 3; "
                     "printf 4,; head -c 2M /dev/zero | tr '\\0' x; printf '\\n5,6\\n7') >a.csv; "
                     "gzip -1k a.csv; batchrun a.csv a.csv.gz"),
                  1);
    assert_field(report(), "failed.*.records", "1000004 1000004");
    assert_field(report(), "failed.*.problems.*.line", "1500002 1500005 1500002 1500005");
}
END_TEST

static const char *const encodings[] = {"UTF-16LE", "UTF-16BE", "UTF-32LE", "windows-1252",
                                        "macintosh"};

START_TEST(an_encoding_is_converted_only_when_named) {
    assert_status(sh("(yes '\"Grüße\"' | head -n 50000; echo '[\"é\", x]') | iconv -f UTF-8 -t %s "
                     "| gzip >a.jsonl.gz",
                     encodings[_i]),
                  0);
    assert_contains(sh("batchrun a.jsonl.gz").err, "--encoding");
    assert_contains(sh("batchrun a.jsonl.gz --encoding %s", encodings[_i]).err,
                    "a.jsonl.gz:50001:7: 'x' is not");
    assert_field(report(), "failed.0.problem_count", "1");
}
END_TEST

START_TEST(bytes_outside_the_named_encoding_fail_at_their_line) {
    write_file("a.txt", "fine\nnot \x81 fine\n");
    assert_contains(sh("batchrun a.txt --format text --encoding windows-1252").err,
                    "a.txt:2:5: these bytes are not windows-1252");
    assert_status(sh("printf 'a\\0b' | batchrun - --format text --encoding UTF-16LE"), 1);
    assert_field(report(), "failed.0.error.code", "encoding");
}
END_TEST

START_TEST(edited_deleted_and_added_files_are_each_named) {
    assert_status(sh("mkdir in; cd in; for f in kept edited deleted .hidden; do echo $f >$f; done; "
                     "sha256sum * .hidden >SUMS; echo 1 >>edited; rm deleted; touch added"),
                  0);
    assert_status(sh("batchrun ./in/../in --checksums in/SUMS"), 1);
    assert_field(report(), "failed.*.error.code", "unlisted checksum not-found");
    assert_field(report(), "good.*.item", "./in/../in/.hidden ./in/../in/kept");
    assert_status(sh("batchrun --checksums in/SUMS"), 1);
    assert_field(report(), "failed.*.item", "in/deleted in/edited");
    assert_status(sh("batchrun in/kept --checksums in/SUMS"), 0);
    assert_status(sh("batchrun in --checksums in/SUMS --include kept"), 0);
}
END_TEST

static const char *const list_makers[] = {
    "sha256sum in/*",
    "sha512sum --binary in/*",
    "sha1sum --tag in/*",
    "md5sum -z in/*",
    "sha256sum \"$PWD\"/in/*",
    "printf '\\xef\\xbb\\xbf# made today\\r\\n\\r\\n'; sha384sum in/* | sed -E 's/^(.?[0-9a-f]+) "
    "/\\U\\1/; s/$/\\r/'",
    "md5sum in/*; sha256sum --tag ./in/*",
};

START_TEST(every_style_of_list_is_read) {
    const char *names[] = {"in/a b", "in/back\\slash", "in/line\nbreak", "in/(1) = 2"};
    for (size_t i = 0; i < BR_COUNT(names); i++)
        write_file(names[i], names[i]);
    assert_status(
        sh("mkdir lists; (%s) >lists/sums; batchrun --checksums lists/sums", list_makers[_i]), 0);
    assert_field(report(), "summary.good", "4");
    assert_status(sh("for f in in/*; do echo >>\"$f\"; done; batchrun in --checksums lists/sums"),
                  1);
    assert_field(report(), "summary.codes", "{\"checksum\":4}");
}
END_TEST

START_TEST(a_malformed_list_runs_nothing) {
    struct run run = sh("touch a; (md5sum a; echo 'abc  b') >sums; batchrun --checksums sums");
    assert_status(run, 2);
    assert_contains(run.err, "'sums': line 2: expected an MD5 or SHA digest");
    assert_status(sh("batchrun --checksums a"), 2);
}
END_TEST

START_TEST(digests_cover_the_stored_bytes_even_of_a_broken_file) {
    assert_status(sh("(echo x; seq 500000) | gzip >a.json.gz; md5sum a.json.gz >sums; batchrun "
                     "--checksums sums"),
                  0);
    assert_status(sh("batchrun --checksums sums --check --hash sha256"), 1);
    assert_field(report(), "summary.codes", "{\"syntax\":1}");
    assert_field(report(), "failed.0.digest", sh("sha256sum a.json.gz | head -c 64").out);
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, packed_files_are_read_to_their_true_end, packed);
    tcase_add_test(tests, a_bomb_meets_the_size_limit_in_little_memory);
    tcase_add_test(tests, large_files_stream_in_constant_memory);
    tcase_add_test(tests, one_long_string_streams_too);
    tcase_add_test(tests, a_long_packed_table_reads_as_the_plain_one);
    add_table_test(tests, an_encoding_is_converted_only_when_named, encodings);
    tcase_add_test(tests, bytes_outside_the_named_encoding_fail_at_their_line);
    tcase_add_test(tests, edited_deleted_and_added_files_are_each_named);
    add_table_test(tests, every_style_of_list_is_read, list_makers);
    tcase_add_test(tests, a_malformed_list_runs_nothing);
    tcase_add_test(tests, digests_cover_the_stored_bytes_even_of_a_broken_file);
}
