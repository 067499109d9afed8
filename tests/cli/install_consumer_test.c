/* The man page and the completions, as mandoc, fish and zsh read them. */
#include "support/cli.h"

#define MANUAL "\"${BATCHRUN%%/*}/manual\""

START_TEST(the_man_page_is_sound_and_says_all_that_the_help_does) {
    ck_assert_str_eq(
        sh("mandoc -Tlint -Wwarning " MANUAL "/batchrun.1 2>&1 | grep -v 'missing date'").out, "");
    struct run run = sh("words() { tr -s ' \\n' '\\n' | sed 's/.\\x08//g' | sort -u; }; comm -23 "
                        "<(batchrun --help-all | grep -v '^[A-Z].*:$' | words) "
                        "<(mandoc -Tascii -Owidth=500 " MANUAL "/batchrun.1 | words)");
    ck_assert_str_eq(run.out, "Usage:\n");
}
END_TEST

static char *fish_offers(const char *line) {
    struct run run =
        sh("HOME=$PWD fish --no-config -c 'source $argv[1]; complete -C $argv[2]' " MANUAL
           "/batchrun.fish 'batchrun %s' | cut -f1",
           line);
    ck_assert_str_eq(run.err, "");
    return run.out;
}

/* zsh completes only on a terminal, so this types the line, a tab and Enter into one. */
static char *zsh_completes(const char *line) {
    write_file("type.zsh",
               "zmodload zsh/zpty\n"
               "zpty shell zsh -fi\n"
               "zpty -w shell \"fpath=(${(q)1} \\$fpath); autoload compinit; compinit -uD\"\n"
               "zpty -w shell 'batchrun() { print -rn -- \"$*\" >line; exit }'\n"
               "zpty -w shell \"batchrun $2\"$'\\t'\n"
               "zpty -r shell >/dev/null\n");
    sh("rm -f line; zsh -f type.zsh " MANUAL " '%s'", line);
    return read_file("line", NULL);
}

START_TEST(fish_completes_options_values_and_commands) {
    write_file("done/a", "");
    write_file("dozen.json", "");
    ck_assert_str_eq(fish_offers("--move-g"), "--move-good\n");
    ck_assert_str_eq(fish_offers("--mode r"), "race\n");
    ck_assert_str_eq(fish_offers("--schema doz"), "dozen.json\n");
    assert_contains(fish_offers("in -- sha256s"), "sha256sum\n");
    assert_lacks(fish_offers("in -- true --move-g"), "--move-good");
}
END_TEST

START_TEST(zsh_completes_options_values_and_commands) {
    write_file("done/a", "");
    write_file("dozen.json", "");
    ck_assert_str_eq(zsh_completes("--keep-o"), "--keep-order");
    ck_assert_str_eq(zsh_completes("--mode=r"), "--mode=race");
    ck_assert_str_eq(zsh_completes("--move-good do"), "--move-good done");
    ck_assert_str_eq(zsh_completes("-j 4 doz"), "-j 4 dozen.json");
    ck_assert_str_eq(zsh_completes("in -- sha256s"), "in -- sha256sum");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_man_page_is_sound_and_says_all_that_the_help_does);
    tcase_add_test(tests, fish_completes_options_values_and_commands);
    tcase_add_test(tests, zsh_completes_options_values_and_commands);
}
