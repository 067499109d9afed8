/* Each limit on input, from both sides, with 1 GB of memory. */
#include "support/cli.h"

/* The sanitizers reserve far more than they use, so they cannot run under the cap. */
#define CAP (SANITIZED ? "" : "ulimit -v 1000000;")

/* `copies TEXT N` prints TEXT N times, and `fill N` prints N letters. */
#define TOOLS                                                                                      \
    "copies() { yes \"$1\" | head -n $2 | tr -d '\\n'; }; "                                        \
    "fill() { head -c $1 /dev/zero | tr '\\0' a; }; "

#define BRACKETS "copies [ $n; copies ] $n"
#define STRING "printf '\"'; fill $((n - 2)); printf '\"'"
#define DOUBLING                                                                                   \
    "echo 'a0: &a0 [x, x]'; "                                                                      \
    "for i in $(seq $n); do echo \"a$i: &a$i [*a$((i - 1)), *a$((i - 1))]\"; done"

enum { MIB = 1 << 20, RECORD = 64 * MIB };

static const struct limit {
    const char *file, *content; /**< A script that prints the file for a size of $n. */
    const char *options;
    unsigned within, beyond;
    const char *words;
} limits[] = {
    {"a.json", BRACKETS, "", 1000, 1001, "limit of 1000 levels"},
    {"a.json", BRACKETS, "--schema nested.json", 1000, 50000000, "limit of 1000 levels"},
    {"a.jsonl", BRACKETS, "--records", 1000, 1001, "limit of 1000 levels"},
    {"a.yaml", BRACKETS, "--schema nested.json", 1000, 1001, "limit of 1000 levels"},
    {"a.xml", "copies '<a>' $n; copies '</a>' $n", "", 256, 257, "limit of 256 levels"},

    {"a.jsonl", STRING, "", RECORD, RECORD + 1, "limit of 64 MiB"},
    {"a.jsonl", STRING, "--records", RECORD, RECORD + 1, "limit of 64 MiB"},
    {"a.json", "printf [; " STRING "; echo ]", "--records", RECORD, RECORD + 1, "limit of 64 MiB"},
    {"a.json", "printf {; " STRING "; echo :1}", "", RECORD, RECORD + MIB, "a key, a number"},
    {"a.csv", "echo a; " STRING, "", RECORD, RECORD + 1, "limit of 64 MiB"},
    {"a.csv", "echo a; " STRING, "--records --max-size 1M", MIB, MIB + 1, "limit of 1 MiB"},

    {"a.json", STRING, "--schema nested.json --max-size 1M", MIB, MIB + 1, "limit of 1 MiB"},
    {"a.yaml", STRING, "--max-size 1M", MIB, MIB + 1, "limit of 1 MiB"},
    {"a.yaml.gz", "{ " STRING "; } | gzip", "--max-size 1M", MIB, MIB + 1, "limit of 1 MiB"},

    {"a.yaml", DOUBLING, "", 20, 30, "aliases expand to is longer than the limit of 1 GiB"},
    {"a.yaml", DOUBLING, "--schema nested.json", 16, 30, "limit of 1 GiB"},
    {"a.yaml", "printf [; copies 0, $n; echo ]", "", 1270000, 1280000, "limit of 512 MiB"},
    {"a.json", STRING, "--schema pattern.json", 12, 60, "steps"},
};

static struct run run_capped(const char *file, const char *options) {
    write_file("nested.json", "{\"items\": {\"$ref\": \"#\"}}");
    write_file("pattern.json", "{\"not\": {\"pattern\": \"^(a+)+[^a]\"}}");
    return sh("%s batchrun %s %s", CAP, file, options);
}

static struct run run_at(const struct limit *limit, unsigned size) {
    assert_status(sh(TOOLS "n=%u; { %s; } >%s", size, limit->content, limit->file), 0);
    return run_capped(limit->file, limit->options);
}

static void assert_refused(struct run run, const char *words) {
    ck_assert_msg(run.status == 1 || run.status == 3, "exit %d: %s", run.status, run.err);
    assert_field(report(), "failed.*.error.code", "too-large");
    assert_contains(run.err, words);
}

START_TEST(input_works_up_to_the_limit_and_is_refused_beyond) {
    const struct limit *limit = &limits[_i];
    assert_status(run_at(limit, limit->within), 0);
    assert_refused(run_at(limit, limit->beyond), limit->words);
    remove(limit->file);
}
END_TEST

static const struct {
    const char *file, *options, *words;
} huge[] = {
    {"a.json", "--schema nested.json", "limit of 1 GiB"},
    {"a.yaml", "", "limit of 1 GiB"},
    {"a.jsonl", "", "limit of 64 MiB"},
    {"a.csv", "", "limit"},
};

START_TEST(a_file_larger_than_memory_is_refused_for_its_size) {
    assert_status(sh("truncate -s $((2 ** 30 + 1)) %s", huge[_i].file), 0);
    assert_refused(run_capped(huge[_i].file, huge[_i].options), huge[_i].words);
}
END_TEST

static const char *const streams[][2] = {
    {"jsonl", "yes 1 | head -n 999999"},
    {"csv", "echo x,y; yes a,b | head -n 999999"},
    {"xml", "echo '<a>'; yes '<b/>' | head -n 999999; echo '</a>'"},
};

START_TEST(streamed_formats_have_no_size_limit) {
    assert_status(sh("{ %s; } >a.%s", streams[_i][1], streams[_i][0]), 0);
    assert_status(run_capped("a.*", "--max-size 64K"), 0);
}
END_TEST

START_TEST(xml_with_many_ids_is_not_held) {
    write_file(
        "a.xsd",
        "<x:schema xmlns:x='http://www.w3.org/2001/XMLSchema'><x:element name='a'>"
        "<x:complexType><x:sequence><x:element ref='a' minOccurs='0' maxOccurs='unbounded'/>"
        "</x:sequence><x:attribute name='id' type='x:ID'/><x:attribute name='to' type='x:IDREF'/>"
        "</x:complexType></x:element></x:schema>");
    struct run run = sh("{ echo '<a>'; seq -f '<a id=\"n%%.0f\" to=\"n50000\"/>' 50000; "
                        "echo '<a to=\"n0\"/></a>'; } >a.xml; batchrun a.xml --schema a.xsd");
    assert_contains(run.err, "a.xml:50002:1: element 'a': no element has the ID 'n0'");
    assert_field(report(), "failed.0.problems", "-");
    ck_assert(SANITIZED || run.peak_kib < 32 * 1024L);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, xml_with_many_ids_is_not_held);
    add_table_test(tests, input_works_up_to_the_limit_and_is_refused_beyond, limits);
    add_table_test(tests, a_file_larger_than_memory_is_refused_for_its_size, huge);
    add_table_test(tests, streamed_formats_have_no_size_limit, streams);
}
