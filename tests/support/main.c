#include <errno.h>
#include <ftw.h>
#include <unistd.h>

#include "support/test.h"

/* This is only to end a hang. Under TSan on a busy machine, a hundred kills take minutes. */
enum { TIMEOUT_SECONDS = 600 };

static char *root;

const char *test_root(void) {
    return root;
}

static void enter_empty_folder(void) {
    char name[] = "test-XXXXXX";
    ck_assert(mkdtemp(name) && chmod(name, 0777) == 0 && chdir(name) == 0);
    /* No test may find the journal of another, nor leave notes in the user's own folder. */
    setenv("XDG_STATE_HOME", text_of("%s/%s.state", root, name), 1);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

int main(void) {
    const char *temporary = getenv("TMPDIR");
    root = text_of("%s/batchrun-tests-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(root) || chmod(root, 01777) < 0 || chdir(root) < 0) {
        perror(root);
        return 1;
    }
    TCase *tests = tcase_create("tests");
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    tcase_add_checked_fixture(tests, enter_empty_folder, NULL);
    add_tests(tests);
    Suite *suite = suite_create(program_invocation_short_name);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return !passed;
}
