/* The TOML reader: values, the words and places of faults, and limits. */
#include "support/content.h"

static struct read_result read_toml(const char *text) {
    return read_text(text, (struct read_setup){"toml", .values = true});
}

static const struct {
    const char *text, *json;
} values[] = {
    {"", "{}"},
    {"\xef\xbb\xbf# it's \"only\" a \\ comment, \xc3\xa9", "{}"},
    {"a = +1_000\nb = -0.5e+1_0\nc = 0xff\nd = 0o17\ne = 0b101\nf = 99999999999999999999",
     "{\"a\":1000,\"b\":-0.5e+10,\"c\":255,\"d\":15,\"e\":5,\"f\":99999999999999999999}"},
    {"a = [0xffff_ffff_ffff_ffff, -inf, nan, true]",
     "{\"a\":[18446744073709551615,-.inf,.nan,true]}"},
    {"a = [2024-02-29, 07:32, 2024-01-02 03:04z, 2024-01-02t03:04:05.60-07:00] # x",
     "{\"a\":[\"2024-02-29\",\"07:32:00\",\"2024-01-02T03:04:00Z\","
     "\"2024-01-02T03:04:05.60-07:00\"]}"},
    {"a = \"\\x41\\u00e9\\U0001F600\\t'\"\nb = 'C:\\new\"'",
     "{\"a\":\"A\xc3\xa9\xf0\x9f\x98\x80\\t'\",\"b\":\"C:\\\\new\\\"\"}"},
    {"a = \"\"\"\r\nx\r\ny \\ \r\n\r\n  z\"\"\"\"\"\r\nb = '''\r\n\\\r\n'''",
     "{\"a\":\"x\\ny z\\\"\\\"\",\"b\":\"\\\\\\n\"}"},
    {"[a.b]\nx = 1\n[c]\n[a]\ny . 'z' = 2\n\"\" = 3",
     "{\"a\":{\"b\":{\"x\":1},\"y\":{\"z\":2},\"\":3},\"c\":{}}"},
    {"[[a]]\nx = 1\n[b]\n[a.c]\n[[a]]\n[[a.d]]\nx = 2",
     "{\"a\":[{\"x\":1,\"c\":{}},{\"d\":[{\"x\":2}]}],\"b\":{}}"},
    {"a = {\n  b.c = [1, # one\n  [],], # more\n  b.d = {},\n}",
     "{\"a\":{\"b\":{\"c\":[1,[]],\"d\":{}}}}"},
};

START_TEST(values_are_those_of_json) {
    struct read_result result = read_toml(values[_i].text);
    ck_assert_str_eq(result.problems, "");
    ck_assert_str_eq(result.values, text_of("%s\n", values[_i].json));
}
END_TEST

static const struct {
    const char *text, *problem;
} faults[] = {
    {"[x", "1:3: syntax: expected ']' after the name, found the end of the file"},
    {"[[x]\n", "1:5: syntax: expected ']]' after the name, found the end of the line"},
    {"a: 1", "1:2: syntax: expected '=' after the key, found ':'"},
    {"a =\nb = 1", "1:4: syntax: expected a value, found the end of the line"},
    {"a = 1 b = 2", "1:7: syntax: expected the end of the line, found 'b'"},
    {"; note", "1:1: syntax: expected a key, found ';'; a comment starts with '#'"},
    {"a = 1\r", "1:6: syntax: expected the end of the line, found a carriage return"},
    {"a =\xc2\xa0"
     "1",
     "1:4: syntax: expected a value, found a no-break space (U+00A0)"},
    {"a = \xe2\x80\x9cx\xe2\x80\x9d", "1:5: syntax: expected a value, found a curly quote"},
    {"'\xc3\xa9' = yes", "1:7: syntax: 'yes' is not a TOML value; text needs quotes"},
    {"a = True", "1:5: syntax: 'True' must be in lower case"},
    {"a = null", "1:5: syntax: 'null' is not a TOML value; leave the key out"},
    {"a = 1.2.3", "1:5: syntax: '1.2.3' is not a number; text needs quotes"},
    {"a = 007", "1:5: syntax: '007' has a leading zero"},
    {"a = -.5", "1:5: syntax: '-.5' needs a digit before '.'"},
    {"a = 0x1_0000_0000_0000_0000", "1:5: too-large: a 0x number is longer than the limit of 64"},
    {"a = 2100-02-29", "1:5: syntax: '2100-02-29' is not a date"},
    {"a = 2024-01-01 24:00", "1:5: syntax: '2024-01-01 24:00' is not a date and time"},
    {"a = 7:30", "1:5: syntax: '7:30' is not a time"},
    {"a = \"C:\\dir\"", "1:8: syntax: \\d is not an escape; write a backslash as \\\\"},
    {"a = \"C:\\Users\"", "1:8: syntax: \\U needs 8 hexadecimal digits"},
    {"a = \"\\ud800\"", "1:6: syntax: \\ud800 is not a Unicode character"},
    {"a = \"x\nb = 1", "1:5: syntax: this quote is not closed on its line"},
    {"\na = '''x\n\n", "4:1: syntax: file ends inside a string that opened on line 2"},
    {"a = [1,\n2", "2:2: syntax: file ends inside an array that opened on line 1"},
    {"a = [1\n2]", "2:1: syntax: expected ',' or ']', found '2'"},
    {"a = 'x\x01'", "1:7: syntax: a string cannot hold a control character (U+0001)"},
    {"# caf\xe9\n", "1:6: encoding: byte 0xE9 is not UTF-8"},
    {"a = 1\n\"a\" = 2", "2:1: syntax: 'a' is already defined on line 1, as a value"},
    {"[a.b]\n[a]\n[a]", "3:2: syntax: 'a' is already defined on line 2, as a table"},
    {"a.b = 1\n[a]", "2:2: syntax: 'a' is already defined on line 1, as a table of dotted keys"},
    {"a = {}\na.b = 1", "2:1: syntax: 'a' is already defined on line 1, as an inline table"},
    {"a = []\n[[a]]", "2:3: syntax: 'a' is already defined on line 1, as an array"},
    {"[[a]]\n[a]", "2:2: syntax: 'a' is already defined on line 1, as an array of tables"},
};

START_TEST(a_fault_has_its_place_and_cause) {
    const char *problems = read_toml(faults[_i].text).problems;
    ck_assert_msg(strstr(problems, faults[_i].problem) == problems, "%s", problems);
    ck_assert_str_eq(read_text(faults[_i].text, (struct read_setup){"toml"}).problems, problems);
}
END_TEST

START_TEST(a_repeated_key_is_found_in_a_table_of_any_size) {
    const char *keys = "";
    for (int count = 1; count <= 40; count++) {
        keys = text_of("%sk%d = 0\n", keys, count);
        ck_assert_str_eq(read_toml(text_of("%s[t]\n%s", keys, keys)).problems, "");
        for (int again = 1; again <= count; again++)
            assert_contains(read_toml(text_of("%sk%d = 1", keys, again)).problems,
                            text_of("'k%d' is already defined on line %d,", again, again));
    }
}
END_TEST

/* A search that was not linear would take minutes here. */
START_TEST(many_keys_and_tables_are_quick) {
    struct br_buf text = {0};
    for (int i = 0; i < 100000; i++)
        br__buf_printf(&text, "key%d.a = 1\n", i);
    for (int i = 0; i < 100000; i++)
        br__buf_printf(&text, "[t.table%d]\n[[list]]\n", i);
    br__buf_add_text(&text, "[t.table0]");
    ck_assert_str_eq(read_toml(br__buf_text(&text)).problems,
                     "300001:4: syntax: 'table0' is already defined on line 100001, as a table\n");
    br__buf_release(&text);
}
END_TEST

/* The root is the first level. */
static char *nested(int shape, size_t levels) {
    if (shape == 0)
        return text_of("a = %s%s", repeated("[", levels - 1), repeated("]", levels - 1));
    if (shape == 1)
        return text_of("a = %s1%s", repeated("{a = ", levels - 1), repeated("}", levels - 1));
    if (shape == 2)
        return text_of("%sa = 1", repeated("a.", levels - 1));
    return text_of("[%sa]", repeated("a.", levels - 2));
}

START_TEST(every_kind_of_nesting_has_the_same_limit) {
    ck_assert_str_eq(read_toml(nested(_i, 1000)).problems, "");
    assert_contains(read_toml(nested(_i, 1001)).problems, "too-large: nesting is deeper");
    assert_contains(read_toml(nested(_i, 100000)).problems, "too-large: nesting is deeper");
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, values_are_those_of_json, values);
    add_table_test(tests, a_fault_has_its_place_and_cause, faults);
    tcase_add_test(tests, a_repeated_key_is_found_in_a_table_of_any_size);
    tcase_add_test(tests, many_keys_and_tables_are_quick);
    tcase_add_loop_test(tests, every_kind_of_nesting_has_the_same_limit, 0, 4);
}
