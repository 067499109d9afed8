/* The example units, as systemd itself reads them. */
#include "support/cli.h"

/* It looks for the program that a service starts, so that is the one under test. */
static struct run verify(const char *edit) {
    return sh("cp \"$FIXTURES\"/../docs/examples/nightly.* . && "
              "sed -i -e \"s#=batchrun #=$BATCHRUN #\" -e '%s' nightly.service nightly.timer && "
              "systemd-analyze verify --man=no ./nightly.service ./nightly.timer",
              edit);
}

START_TEST(systemd_accepts_the_example_units) {
    struct run run = verify("");
    assert_status(run, 0);
    assert_lacks(run.err, "nightly");
}
END_TEST

START_TEST(a_mistyped_unit_would_be_noticed) {
    assert_contains(verify("s/^Persistent/Persistant/").err, "nightly.timer");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, systemd_accepts_the_example_units);
    tcase_add_test(tests, a_mistyped_unit_would_be_noticed);
}
