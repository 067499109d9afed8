#include "base/text.h"
#include "support/test.h"

static char *json_of(const char *text, size_t length) {
    struct br_buf json = {0};
    br__text_add_json(&json, text, length);
    return br__buf_take(&json);
}

/* Strings are tested a word at a time, so the length and the place both matter. */
START_TEST(a_byte_is_written_alike_wherever_it_stands) {
    enum { LONGEST = 25 };
    const char filler[] = "abcdefghijklmnopqrstuvwxyz";
    for (unsigned byte = 0; byte < 256; byte++) {
        char *alone = json_of(&(char){(char)byte}, 1);
        bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
        ck_assert_msg((strlen(alone) == 3) == is_plain, "byte %u gave %s", byte, alone);
        for (int length = 1; length <= LONGEST; length++) {
            for (int at = 0; at < length; at++) {
                char text[sizeof filler], wanted[64];
                memcpy(text, filler, sizeof filler);
                text[at] = (char)byte;
                snprintf(wanted, sizeof wanted, "\"%.*s%.*s%.*s\"", at, filler,
                         (int)strlen(alone) - 2, alone + 1, length - at - 1, filler + at + 1);
                char *got = json_of(text, (size_t)length);
                if (strcmp(got, wanted) != 0)
                    ck_abort_msg("got %s, not %s", got, wanted);
                free(got);
            }
        }
        free(alone);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_byte_is_written_alike_wherever_it_stands);
}
