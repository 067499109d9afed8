#include <pthread.h>

#include "schema/strings/pattern.h"
#include "support/test.h"

enum { OFTEN = 300 }; /* enough for a pattern to become machine code */

static struct br_error *compile(const char *text, struct br_pattern **pattern) {
    struct br_value *source = test_alloc(sizeof *source);
    *source = (struct br_value){.type = BR_STRING, .text = text, .length = strlen(text)};
    return br__pattern_new(source, pattern);
}

/* The answer, which must be the same on every use. */
static enum br_match match(const char *source, const char *text, int uses) {
    struct br_pattern *pattern;
    assert_ok(compile(source, &pattern));
    struct br_matcher matcher = {0};
    enum br_match first = br__pattern_match(pattern, &matcher, text, strlen(text));
    while (--uses)
        if (br__pattern_match(pattern, &matcher, text, strlen(text)) != first)
            ck_abort_msg("%s changed its answer", source);
    br__matcher_release(&matcher);
    br__pattern_free(pattern);
    return first;
}

/* Mostly where PCRE2, left to itself, would answer otherwise. */
static const struct {
    const char *pattern, *matching, *other;
} meanings[] = {
    {"^a$", "a", "a\n"},
    {"^.$", "\xf0\x9f\x90\xb2", "\r"},
    {"^.$", "\xed\xa0\x80", "\xe2\x80\xa8"},
    {"^\\s\\s$", "\xc2\xa0\xef\xbb\xbf", " \xc2\x85"},
    {"^[^\\S\\n]$", "\xe3\x80\x80", "\xe2\x80\x8b"},
    {"^\\v$", "\v", "\n"},
    {"^[\\b]\\b", "\ba", "ba"},
    {"^\\ud83d\\udc32{2}\\u{41}\\x42$",
     "\xf0\x9f\x90\xb2\xf0\x9f\x90\xb2"
     "AB",
     "AB"},
    {"^[[:alpha:]]$", "a]", "b"},
    {"^[\\w-.]+$", "a-.", "a,"},
    {"^[^]a[]?$", "\na", "a"},
    {"^a{,2}\\_\\/$", "a{,2}_/", "aa_/"},
    {"^(?:(a)|b)\\1(?<x>c)\\k<x>$", "bcc", "acc"},
    {"^\\p{gc=Uppercase_Letter}\\P{L}\\p{Script=Greek}$",
     "\xc3\x89"
     "1\xce\xb1",
     "e1\xce\xb1"},
    {"(?<!a)b(?=c)", "abcbc", "abc"},
    {"^[A-Z]{2,3}-\\d{4}$", "AB-1234", "ABCD-1234"},
    {"^[a-z]*a$", "bca", "bcb"},
    {"^[a-z]+\\d?[a-c]$", "xa", "x1"},
    {"^x-", "x-\xc3\xa9", "x"},
    {"^[^,]{2}$", "\xc3\xa9z", "\xc3\xa9"},
    {"^[^,]x", "\xc3\xa9x", ",x"},
    {"^a?ab", "ab", "b"},
    {"^a|b$", "cb", "ca"},
};

START_TEST(patterns_mean_what_javascript_says) {
    ck_assert_int_eq(match(meanings[_i].pattern, meanings[_i].matching, OFTEN), BR_MATCH);
    ck_assert_int_eq(match(meanings[_i].pattern, meanings[_i].other, OFTEN), BR_NO_MATCH);
}
END_TEST

static const char *const foreign[] = {
    "a++",   "(?>a)",       "(?i)a",  "\\Aa\\z",      "(*ACCEPT)", "\\Qa\\E",
    "[z-a]", "a{2,1}",      "\\2(a)", "a)",           "[a",        "\\",
    "\\u12", "\\u{110000}", "^*",     "\\p{No_Such}", "\\pL",      "\\k<x>",
};

START_TEST(other_syntax_is_refused) {
    struct br_pattern *pattern;
    struct br_error *err = compile(foreign[_i], &pattern);
    ck_assert_msg(err, "%s was accepted", foreign[_i]);
    br_error_free(err);
}
END_TEST

static char *cycled(const char *piece, size_t length) {
    char *text = test_alloc(length + 1);
    for (size_t i = 0; i < length; i++)
        text[i] = piece[i % strlen(piece)];
    return text;
}

START_TEST(long_strings_fit_the_budget) {
    const char *text = text_of("%sc", cycled("ab", 200000));
    ck_assert_int_eq(match("^(a|b)*c$", text, 2), BR_MATCH);
    ck_assert_int_eq(match("(a|b)*c", text, 2), BR_MATCH);
    ck_assert_int_eq(match("(a|b)d|ca", text, 2), BR_NO_MATCH);
}
END_TEST

START_TEST(the_budget_covers_the_whole_search) {
    const char *affordable = "aaaaaaaaaaaaaaaaaa!";
    ck_assert_int_eq(match("(a+)+$", affordable, 2), BR_NO_MATCH);
    const char *text = cycled(affordable, 5000 * strlen(affordable));
    ck_assert_int_eq(match("(a+)+$", text, 2), BR_MATCH_TOO_COSTLY);
    /* Few steps, but each scans the rest of the text. */
    ck_assert_int_eq(match("^(?:a*b|a)*$", cycled("a", 200000), 1), BR_MATCH_TOO_COSTLY);
}
END_TEST

static void *match_often(void *pattern) {
    struct br_matcher matcher = {0};
    bool right = true;
    for (int i = 0; i < OFTEN; i++)
        right &= br__pattern_match(pattern, &matcher, "abab", 3 + i % 2) == (enum br_match)(i % 2);
    br__matcher_release(&matcher);
    return right ? pattern : NULL;
}

START_TEST(threads_share_a_pattern) {
    struct br_pattern *pattern;
    assert_ok(compile("^(ab)+$", &pattern));
    pthread_t threads[4];
    for (size_t i = 0; i < BR_COUNT(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, match_often, pattern), 0);
    for (size_t i = 0; i < BR_COUNT(threads); i++) {
        void *result;
        pthread_join(threads[i], &result);
        ck_assert_ptr_eq(result, pattern);
    }
    br__pattern_free(pattern);
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, patterns_mean_what_javascript_says, meanings);
    add_table_test(tests, other_syntax_is_refused, foreign);
    tcase_add_test(tests, long_strings_fit_the_budget);
    tcase_add_test(tests, the_budget_covers_the_whole_search);
    tcase_add_test(tests, threads_share_a_pattern);
}
