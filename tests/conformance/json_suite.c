/* JSONTestSuite, by Nicolas Seriot, and the JSON files among the real data, through the command. */
#include "support/cli.h"

START_TEST(every_valid_text_is_good) {
    assert_status(sh("batchrun '%s' --include 'y_*'", corpus("json")), 0);
    assert_field(report(), "summary.good", "95");
}
END_TEST

START_TEST(every_invalid_text_fails_with_a_position) {
    assert_status(sh("batchrun '%s' --include 'n_*'", corpus("json")), 1);
    assert_field(report(), "summary.good", "0");
    assert_field(report(), "summary.failed", "188");
    assert_lacks(field(report(), "failed.*.error.line"), "-");
    assert_lacks(field(report(), "failed.*.error.column"), "-");
}
END_TEST

/* RFC 8259 leaves these open. Numbers of any size and lone surrogate escapes are good. */
START_TEST(open_cases_fail_only_for_their_encoding) {
    assert_status(sh("batchrun '%s' --include 'i_*'", corpus("json")), 1);
    assert_field(report(), "summary.total", "35");
    assert_field(report(), "summary.failed", "12");
    const struct br_value *failed = br__value_member(report(), "failed");
    BR_EACH_ELEMENT (entry, failed)
        assert_contains(field(entry, "error.message"), "--encoding");
}
END_TEST

START_TEST(real_files_are_good) {
    assert_status(sh("batchrun '%s' --include '*.json' --include '*.jsonl'", corpus("real/data")),
                  0);
    assert_field(report(), "summary.good", "15");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, every_valid_text_is_good);
    tcase_add_test(tests, every_invalid_text_fails_with_a_position);
    tcase_add_test(tests, open_cases_fail_only_for_their_encoding);
    tcase_add_test(tests, real_files_are_good);
}
