#include "base/utf8.h"
#include "base/vector.h"
#include "format/json/json.h"
#include "support/content.h"

static const struct {
    const char *text, *problem;
} faults[] = {
    {"", "1:1: syntax: file is empty"},
    {"[1,\n 2,\n]", "2:3: syntax: trailing comma before ']'"},
    {"{\"a\": 1,}", "1:8: syntax: trailing comma before '}'"},
    {"{\n// note\n}", "2:1: syntax: comments are not JSON"},
    {"[\n\"abc", "2:5: syntax: file ends inside a string that opened on line 2"},
    {"[1,\n{\"a\": [1,2],\n\"b\": 2",
     "3:7: syntax: file ends inside an object that opened on line 2"},
    {"[\r\n1,\r\n2,\r3 4]", "4:3: syntax: missing comma before '4'"},
    {"[\"\xc3\xa9\xe2\x82\xac\", x]",
     "1:8: syntax: 'x' is not a JSON value: text needs double quotes"},
    {"\xef\xbb\xbf[x]", "1:2: syntax: 'x' is not"},
    {"{'a': 1}", "1:2: syntax: strings need double quotes, not single quotes"},
    {"{\xe2\x80\x9c"
     "a\xe2\x80\x9d: 1}",
     "not curly quotes"},
    {"{a: 1}", "1:2: syntax: expected a key in double quotes, found 'a'"},
    {"{\"a\" 1}", "1:6: syntax: expected ':' after the key, found '1'"},
    {"[True]", "'True' is not a JSON value: write true"},
    {"[NaN]", "'NaN' is not a JSON value: numbers must be finite"},
    {"[-Infinity]", "1:2: syntax: -Infinity is not a JSON number"},
    {"[007]", "1:2: syntax: a number cannot have a leading zero"},
    {"[1.]", "1:4: syntax: expected a digit after '.' in a number, found ']'"},
    {"[\"C:\\dir\"]", "1:5: syntax: \\d is not an escape"},
    {"[\"a\nb\"]", "1:4: syntax: line break inside a string"},
    {"[\"say \"hi\"\"]", "1:7: syntax: text follows this closing quote"},
    {"[1}", "1:3: syntax: expected ',' or ']', found '}'"},
    {"{}\n{}", "2:1: syntax: a second value follows the first; to read them all, use --format"},
    {"[1,\xc2\xa0 2]", "1:4: syntax: expected a value, found a no-break space (U+00A0)"},
    {"x", "1:1: syntax: 'x' is not a JSON value: text needs double quotes"},
    {"[fals", "1:2: syntax: 'fals' is not a JSON value: is the end cut off?"},
    {"[a_word_that_is_longer_than_what_an_explanation_reads_ahead_of_the_fault_at_its_start, 1]",
     "is not a JSON value: text needs double quotes"},
    {"<html>", "looks like HTML or XML"},
    {"[\n\"caf\xe9\"]",
     "2:5: encoding: byte 0xE9 is not UTF-8; name the file's encoding with --encoding"},
    {"[\"\xed\xa0\x80\"]", "1:3: encoding: byte 0xED"},
    {"\xff\xfe[",
     "1:1: encoding: these bytes are not UTF-16LE, which the byte order mark declares"},
};

START_TEST(faults_are_explained_whatever_the_block_size) {
    struct read_result whole =
        read_text(faults[_i].text, (struct read_setup){"json", .values = true});
    assert_contains(whole.problems, faults[_i].problem);
    for (size_t block = 1; block < 8; block++)
        ck_assert_str_eq(
            read_text(faults[_i].text, (struct read_setup){"json", .block = block}).problems,
            whole.problems);
}
END_TEST

START_TEST(tree_keeps_exact_numbers_and_decodes_strings) {
    const char *text =
        " {\"n\": [123456789012345678901234567890.10, -0, 1E+400], \"e\": {}, \"\":[[],null],"
        "\"s\": \"a\\n\\u00e9\\ud83d\\ude00\\/\", \"t\": true, \"t\": false}\n";
    ck_assert_str_eq(read_text(text, (struct read_setup){"json", .values = true}).values,
                     "{\"n\":[123456789012345678901234567890.10,-0,1E+400],\"e\":{},\"\":[[],null],"
                     "\"s\":\"a\\n\xc3\xa9\xf0\x9f\x98\x80/\",\"t\":true,\"t\":false}\n");
}
END_TEST

START_TEST(nesting_stops_at_the_limit) {
    size_t depth = BR_MAX_DEPTH + (size_t)_i;
    char *text = test_alloc(2 * depth + 1);
    memset(memset(text, '[', depth) + depth, ']', depth);
    ck_assert_str_eq(read_text(text, (struct read_setup){"json", .values = true}).problems,
                     _i ? "1:1001: too-large: nesting is deeper than the limit of 1000 levels\n"
                        : "");
}
END_TEST

START_TEST(a_size_limit_holds_streamed_and_whole) {
    struct read_setup setup = {"json", .options.max_size = 9, .block = 2, .values = _i};
    ck_assert_str_eq(read_text("[1, 2, 3]", setup).problems, "");
    assert_contains(read_text("[1, 2, 34]", setup).problems,
                    "the document is longer than the limit of 9 bytes");
}
END_TEST

START_TEST(lines_go_on_after_a_bad_record) {
    const char *text = "{\"a\":1}\r\n\n  \n{\"a\":\n[1,]\r\n\"caf\xe9\"\n2 3\r4";
    struct read_result result = read_text(text, (struct read_setup){"jsonl", .values = true});
    ck_assert_str_eq(result.values, "{\"a\":1}\n4\n");
    ck_assert_uint_eq(result.findings.records, 6);
    ck_assert_uint_eq(result.findings.problem_count, 4);
    assert_contains(result.problems, "4:6: syntax: line ends inside an object");
    assert_contains(result.problems, "5:3: syntax: trailing comma");
    assert_contains(result.problems, "6:5: encoding:");
    assert_contains(result.problems, "7:3: syntax: found '3' after the end of the value");
}
END_TEST

static size_t valid_by_character(const char *text, size_t length) {
    size_t at = 0;
    for (size_t size = 1; size && at < length; at += size)
        size = text[at] & 0x80 ? br__utf8_sequence(text + at, length - at) : 1;
    return at;
}

/* Any two bytes and up to two continuation bytes, across each kind of seam between vectors. */
START_TEST(long_text_outside_ascii_is_checked_like_short) {
    static const size_t seams[] = {16, 32, 64, 256};
    br__vectors_are_wide &= _i;
    const char *filler = repeated("\xc3\xa9", 200);
    unsigned differences = 0;
    char text[400 + BR_PADDING] = "\"";
    for (unsigned round = 0; round < 3 * 0x8000; round++) {
        unsigned second = round & 0xff;
        /* Only the high half of the second byte counts, so its low half picks the place. */
        size_t before = seams[second / 4 % 4] - second % 4;
        char *p = mempcpy(mempcpy(text + 1, filler, before / 2 * 2), " ", before % 2);
        *p++ = (char)(0x80 | (round >> 8 & 0x7f));
        *p++ = (char)(second < 0x7f ? 'a' : second);
        p = mempcpy(mempcpy(p, "\x80\x80", round >> 15), filler, 70);
        size_t length = (size_t)(stpcpy(p, "\"") - text);
        memset(text + length, 0, BR_PADDING);
        size_t valid = valid_by_character(text, length);
        struct br_json_scan scan;
        br__json_scan(&scan, text, text + length, false);
        differences +=
            br__utf8_valid_prefix(text + 1, length - 1) != valid - 1 || scan.at != text + valid;
    }
    ck_assert_uint_eq(differences, 0);
}
END_TEST

/* Where a scan of the strings that stand in an array from `p` on must stop. */
static const char *end_of_strings(const char *p) {
    for (; *p; p++) {
        size_t size = *p & 0x80 ? br__utf8_sequence(p, 4) : 1;
        if (*p == '\\' && p[1] && strchr("\"\\n", p[1]))
            size = 2;
        else if (strncmp(p, "\\u00e9", 6) == 0)
            size = 6;
        else if (*p == '\\' || (unsigned char)*p < ' ' || !size)
            return p;
        else if (strncmp(p, "\",\"", 3) == 0)
            size = 3;
        else if (*p == '"')
            return p + 1;
        p += size - 1;
    }
    return p;
}

START_TEST(strings_end_at_the_right_byte_wherever_their_escapes_fall) {
    static const char *const pieces[] = {"\\\\",
                                         "\\\"",
                                         "\\n",
                                         "\\u00e9",
                                         "a",
                                         "\",\"",
                                         "\xc3\xa9",
                                         "\xf0\x9f\x98\x80",
                                         "some plain words"};
    static const char *const endings[] = {"\"x",      "\\x",  "\\u12x", "\t",
                                          "\xe2\x82", "\x80", "\\",     ""};
    br__vectors_are_wide &= _i;
    struct random random = {7};
    unsigned differences = 0;
    for (int round = 0; round < 3000; round++) {
        struct br_buf text = {0};
        br__buf_add_text(&text, "[\"");
        uint64_t kinds = 1 + random_below(&random, BR_COUNT(pieces));
        for (uint64_t count = random_below(&random, round % 50 ? 300 : 9000); count; count--)
            br__buf_add_text(&text, pieces[random_below(&random, kinds)]);
        br__buf_add_text(&text, endings[random_below(&random, BR_COUNT(endings))]);
        if (round % 2)
            br__buf_add_text(&text, "z\", \"more\"]");
        size_t length = text.length;
        ck_assert(br__buf_extend(&text, length + BR_PADDING));
        struct br_json_scan scan;
        br__json_scan(&scan, text.data, text.data + length, false);
        const char *want = end_of_strings(text.data + 2);
        /* An ending that is empty leaves the array whole. */
        differences += scan.at != (*want == ',' ? text.data + length : want);
        br__buf_release(&text);
    }
    ck_assert_uint_eq(differences, 0);
}
END_TEST

/* Each part of a number may end inside the first vector, or after it. */
START_TEST(numbers_end_at_the_right_byte_whatever_their_length) {
    static const char *const signs[] = {"", "+", "-"};
    const char *digits = repeated("12", 20);
    unsigned differences = 0;
    for (int round = 0; round < 20 * 20 * 20 * 6; round++) {
        int whole = 1 + round % 20, fraction = round / 20 % 20, exponent = round / 400 % 20;
        char text[80 + BR_PADDING] = {0};
        int length = sprintf(text, "%.*s%.*s", round / 8000 % 2, "-", whole, digits);
        if (fraction)
            length += sprintf(text + length, ".%.*s", fraction, digits);
        if (exponent)
            length += sprintf(text + length, "e%s%.*s", signs[round / 16000], exponent, digits);
        sprintf(text + length, ",1.5");
        struct br_json_scan scan;
        br__json_scan(&scan, text, text + length + 4, false);
        differences += scan.fault != BR_JSON_WANT_END || scan.at != text + length;
    }
    ck_assert_uint_eq(differences, 0);
}
END_TEST

START_TEST(text_must_be_utf8) {
    for (size_t block = 1; block < 6; block++) {
        struct read_setup setup = {"text", .block = block};
        ck_assert_str_eq(read_text("a\xf0\x9f\x98\x80\r\n\xe2\x82\xac", setup).problems, "");
        assert_contains(read_text("one\r\ntw\xc3\xb6 \xf6 and more", setup).problems,
                        "2:5: encoding");
        assert_contains(read_text("cut \xe2\x82", setup).problems, "1:5: encoding");
    }
}
END_TEST

static void add_value(struct br_buf *spaced, struct br_buf *compact, struct random *random,
                      const char *space, int depth) {
    static const char *const scalars[] = {"null",
                                          "true",
                                          "false",
                                          "0",
                                          "-12.50e-3",
                                          "123456789012345678901234567890",
                                          "\"\"",
                                          "\"a \\\"quoted\\\" word\\\\\"",
                                          "\"Gr\xc3\xbc\xc3\x9f"
                                          "e \xe6\x9d\xb1\xe4\xba\xac, a text of some length\""};
    uint64_t kind = random_below(random, depth ? 4 : 2);
    const char *token = kind < 2    ? scalars[random_below(random, BR_COUNT(scalars))]
                        : kind == 2 ? "["
                                    : "{";
    for (uint64_t i = 0, count = kind < 2 ? 0 : random_below(random, 6);; i++) {
        br__buf_printf(spaced, "%s%s", random_below(random, 3) ? "" : space, token);
        br__buf_add_text(compact, token);
        if (i == count)
            break;
        if (kind == 3) {
            br__buf_add_text(spaced, "\"key\" :");
            br__buf_add_text(compact, "\"key\":");
        }
        add_value(spaced, compact, random, space, depth - 1);
        token = i + 1 < count ? "," : "";
    }
    const char *closer = kind < 2 ? "" : kind == 2 ? "]" : "}";
    br__buf_add_text(spaced, closer);
    br__buf_add_text(compact, closer);
}

static void damage(struct br_buf *text, struct random *random) {
    static const char bytes[] = "\"\\,]}[{:\n\r0 x\xff";
    text->data[random_below(random, text->length)] = bytes[random_below(random, sizeof bytes)];
}

START_TEST(random_documents_read_the_same_streamed_and_whole) {
    br__vectors_are_wide &= _i % 2;
    struct random random = {(uint64_t)_i};
    for (int round = 0; round < 60; round++) {
        struct br_buf text = {0}, compact = {0};
        add_value(&text, &compact, &random, "\r\n\t                  ", 5);
        br__buf_add_char(&compact, '\n');
        struct read_setup whole = {"json", .values = true};
        struct read_setup streamed = {"json", .block = 1 + random_below(&random, 100)};
        ck_assert_str_eq(read_bytes(text.data, text.length, whole).values, br__buf_text(&compact));
        ck_assert_str_eq(read_path("content", streamed).problems, "");

        if (round % 2)
            damage(&text, &random);
        else
            text.length = random_below(&random, text.length);
        const char *problems = read_bytes(text.data, text.length, whole).problems;
        ck_assert_str_eq(read_path("content", streamed).problems, problems);
        br__buf_release(&text);
        br__buf_release(&compact);
    }
}
END_TEST

START_TEST(random_lines_read_the_same_however_they_are_split) {
    static const char *const line_ends[] = {"\n", "\n", "\r\n", "\r", "\n\n"};
    br__vectors_are_wide &= _i % 3 > 0;
    struct random random = {(uint64_t)_i};
    struct br_buf text = {0}, compact = {0};
    for (int line = 0; line < 300; line++) {
        add_value(&text, &compact, &random, " \t", 3);
        br__buf_add_text(&text, line_ends[random_below(&random, BR_COUNT(line_ends))]);
        br__buf_add_char(&compact, '\n');
    }
    for (int i = 0; i < _i % 4 * 10; i++)
        damage(&text, &random);
    struct read_setup setup = {"jsonl", .options.max_size = _i % 8 == 7 ? 200 : 0, .values = true};
    struct read_result plain = read_bytes(text.data, text.length, setup);
    if (_i % 4 == 0)
        ck_assert_str_eq(plain.values, br__buf_text(&compact));
    else
        ck_assert_uint_gt(plain.findings.problem_count, 0);

    for (int round = 0; round < 6; round++) {
        setup.threads = 1 + random_below(&random, 4);
        setup.block = 1 + random_below(&random, 300);
        setup.chunk_size = 1 + random_below(&random, 2000);
        setup.values = round % 2;
        struct read_result split = read_path("content", setup);
        ck_assert_str_eq(split.problems, plain.problems);
        ck_assert_uint_eq(split.findings.problem_count, plain.findings.problem_count);
        ck_assert_uint_eq(split.findings.records, plain.findings.records);
        ck_assert(!setup.values || strcmp(split.values, plain.values) == 0);
    }
    br__buf_release(&text);
    br__buf_release(&compact);
}
END_TEST

START_TEST(packed_data_is_named_from_the_shortest_block) {
    assert_contains(read_text("\3757zXZ", (struct read_setup){"json", .block = 1}).problems,
                    "is xz data");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, packed_data_is_named_from_the_shortest_block);
    add_table_test(tests, faults_are_explained_whatever_the_block_size, faults);
    tcase_add_test(tests, tree_keeps_exact_numbers_and_decodes_strings);
    tcase_add_loop_test(tests, nesting_stops_at_the_limit, 0, 2);
    tcase_add_loop_test(tests, a_size_limit_holds_streamed_and_whole, 0, 2);
    tcase_add_test(tests, lines_go_on_after_a_bad_record);
    tcase_add_loop_test(tests, long_text_outside_ascii_is_checked_like_short, 0, 2);
    tcase_add_loop_test(tests, strings_end_at_the_right_byte_wherever_their_escapes_fall, 0, 2);
    tcase_add_test(tests, numbers_end_at_the_right_byte_whatever_their_length);
    tcase_add_test(tests, text_must_be_utf8);
    tcase_add_loop_test(tests, random_documents_read_the_same_streamed_and_whole, 0, 10);
    tcase_add_loop_test(tests, random_lines_read_the_same_however_they_are_split, 0, 24);
}
