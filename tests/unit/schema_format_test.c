#include "schema/strings/formats.h"
#include "support/test.h"

static const struct {
    const char *format;
    const char *good[5], *bad[8];
} cases[] = {
    {"date", {"2028-02-29"}, {"2027-02-29", "2100-02-29", "2027-13-01", "2027-1-02", "02.01.2027"}},
    {"time",
     {"08:15:00.25+05:30", "23:59:60Z", "15:59:60-08:00"},
     {"08:15:00", "24:00:00Z", "12:00:60Z", "08:15:00.Z"}},
    {"date-time", {"2027-01-02t03:00:00z"}, {"2027-01-02 03:00:00Z", "2027-01-02"}},
    {"duration", {"P3W", "P1Y2M3DT4H5M6S", "PT90M"}, {"P", "PT", "P1D2M", "P1H", "P1W2D", "1D"}},
    {"email",
     {"a.b+c@example.org", "\"a b\"@example.org", "a@[192.0.2.1]", "a@[IPv6:2001:db8::1]"},
     {"a", "@example.org", "a..b@example.org", "a@-x.org", "a@[192.0.2]", "é@example.org"}},
    {"idn-email", {"zoë@bücher.example"}, {"zoë", "zoë@"}},
    {"hostname",
     {"a-1.example", "xn--bcher-kva.example", "ab--c.example"},
     {"", "a..b", "a-.example", "a_b.example", "bücher.example", "xn--a-.example", "xn--9"}},
    {"idn-hostname",
     {"bücher.example", "東京。example", "col·lecció.example", "שלום.example"},
     {"a·b.example", "\xcc\x81z.example", "aש.example", "-ü.example", "☃.example"}},
    {"ipv4", {"198.51.100.255"}, {"198.51.100.256", "198.51.100", "198.051.100.1"}},
    {"ipv6", {"::", "::ffff:192.0.2.1"}, {"1::2::3", "2001:db8::g", "fe80::1%eth0"}},
    {"uri",
     {"https://me:x@[2001:db8::1]:8/a%20b?c=d#e", "urn:example:a", "x://[v1.a]/"},
     {"/a", "https://example.org/a b", "https://example.org/%2", "https://example.org:x/",
      "https://example.org/é"}},
    {"uri-reference", {"", "#a", "//example.org"}, {"a\\b", "#a#b"}},
    {"iri", {"https://bücher.example/é?ü"}, {"é", "https://example.org/<"}},
    {"iri-reference", {"é/ü"}, {"é ü"}},
    {"uri-template", {"/a{/b*}{?c,d:3}"}, {"/a{b", "/a{}", "/a{b:x}"}},
    {"json-pointer", {"", "/a~0b/~1"}, {"a", "/a~2"}},
    {"relative-json-pointer", {"0", "2#"}, {"/a", "01/a", "-1"}},
    {"regex", {"(?<a>b)+\\d"}, {"(a", "a++"}},
    {"uuid",
     {"00000000-0000-0000-0000-00000000AbCd"},
     {"00000000000000000000000000000000", "0000000g-0000-0000-0000-000000000000"}},
};

static bool accepts(const struct br_string_format *format, const char *text) {
    static struct br_matcher matcher;
    const char *end = text + strlen(text);
    return format->accepts ? format->accepts(text, end)
                           : format->match(text, end, &matcher) == BR_MATCH;
}

START_TEST(a_format_takes_its_own_texts_and_no_others) {
    const char *name = cases[_i].format;
    const struct br_string_format *format = br__string_format_named(name, strlen(name));
    ck_assert_msg(accepts(format, format->example), "%s refuses its example", name);
    for (const char *const *text = cases[_i].good; *text; text++)
        ck_assert_msg(accepts(format, *text), "%s refuses '%s'", name, *text);
    for (const char *const *text = cases[_i].bad; *text; text++)
        ck_assert_msg(!accepts(format, *text), "%s takes '%s'", name, *text);
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, a_format_takes_its_own_texts_and_no_others, cases);
}
