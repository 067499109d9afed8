#include <inttypes.h>

#include "schema/decimal.h"
#include "support/test.h"

enum { ROUNDS = 20000 };

static struct br_value number(const char *text) {
    return (struct br_value){.type = BR_NUMBER, .text = text, .length = strlen(text)};
}

static struct br_decimal decimal(const char *text) {
    struct br_value value = number(text);
    return br__decimal_of(&value);
}

static uint64_t hash(const char *text) {
    struct br_value value = number(text);
    return br__decimal_hash(&value, 7);
}

/* One of the many ways to write a count of millionths. */
static char *spell(struct random *random, int64_t millionths) {
    int exponent = random_below(random, 2) ? (int)random_below(random, 12) - 5 : 0;
    int places = BR_FIXED_PLACES + exponent;
    char *digits = text_of("%0*" PRId64, places + 1, millionths < 0 ? -millionths : millionths);
    int whole = (int)strlen(digits) - places;
    while (places && digits[whole + places - 1] == '0' && random_below(random, 8))
        places--;
    return text_of("%s%.*s%s%.*s%s", millionths < 0 ? "-" : "", whole, digits, places ? "." : "",
                   places, digits + whole, exponent ? text_of("E%+03d", exponent) : "");
}

static int64_t some_millionths(struct random *random) {
    int64_t size = (int64_t)random_below(random, random_below(random, 2) ? 30 : 100000);
    for (uint64_t zeros = random_below(random, 9); zeros; zeros--)
        size *= 10;
    return random_below(random, 3) ? size : -size;
}

START_TEST(any_spelling_agrees_with_integers) {
    struct random random = {1};
    for (int round = 0; round < ROUNDS; round++) {
        int64_t a = some_millionths(&random), scaled, fixed;
        int64_t b = random_below(&random, 4) ? some_millionths(&random) : a;
        const char *a_text = spell(&random, a), *b_text = spell(&random, b);
        struct br_decimal x = decimal(a_text), y = decimal(b_text);
        struct br_value value = number(a_text);
        if ((br__decimal_fixed(&value, &fixed) && fixed != a) ||
            !br__decimal_scale(&x, BR_FIXED_PLACES, &scaled) || scaled != a ||
            br__decimal_compare(&x, &y) != (a > b) - (a < b) ||
            br__decimal_is_integer(&x) != (a % 1000000 == 0) ||
            (b > 0 && br__decimal_is_multiple(&x, &y) != (a % b == 0)) ||
            (hash(a_text) == hash(b_text)) != (a == b))
            ck_abort_msg("%s and %s", a_text, b_text);
    }
}
END_TEST

static const struct {
    const char *a, *b;
    int order;
    bool is_multiple;
} large[] = {
    {"9007199254740993", "9007199254740992", 1, false},
    {"0.1", "0.10000000000000000000000000001", -1, false},
    {"1e1000000000", "1024", 1, true},
    {"1e1000000000", "3", 1, false},
    {"21e99999999999999999999999", "0.007", 1, true},
    {"1e-99999999999999999999999", "1", -1, false},
    {"0e99999999999999999999999", "1e-99999999999999999999999", -1, true},
    {"1e99999999999999999999998", "1e99999999999999999999999", -1, false},
    {"10e99999999999999999999999", "1e100000000000000000000000", 0, true},
    {"1e000000000000000000000000002", "100", 0, true},
    {"1e100", "1267650600228229401496703205376", 1, true}, /* 2^100 */
    {"1e99", "1267650600228229401496703205376", 1, false},
    {"299999999999999997", "99999999999999999", 1, true},
    {"370370367037037036703703703673", "123456789012345678901234567891", 1, true},
    {"370370367037037036703703703674", "123456789012345678901234567891", 1, false},
};

START_TEST(large_numbers_stay_exact) {
    struct br_decimal a = decimal(large[_i].a), b = decimal(large[_i].b);
    ck_assert_int_eq(br__decimal_compare(&a, &b), large[_i].order);
    ck_assert_int_eq(br__decimal_compare(&b, &a), -large[_i].order);
    ck_assert(br__decimal_is_multiple(&a, &b) == large[_i].is_multiple);
    ck_assert((hash(large[_i].a) == hash(large[_i].b)) == !large[_i].order);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, any_spelling_agrees_with_integers);
    add_table_test(tests, large_numbers_stay_exact, large);
}
