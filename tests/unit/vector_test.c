#include "base/vector.h"
#include "support/test.h"

static bool forms_agree(const char *bytes, char one, char other) {
    uint64_t equal = 0, either = 0;
    for (int at = 0; at < 64; at += BR_VECTOR) {
        equal |= (uint64_t)br__portable_equal(bytes + at, one) << at;
        either |= (uint64_t)br__portable_either(bytes + at, one, other) << at;
    }
    return br__vector_equal64(bytes, one) == equal &&
           br__vector_either64(bytes, one, other) == either &&
           br__vector_below(bytes, (signed char)one) ==
               br__portable_below(bytes, (signed char)one) &&
           br__vector_string_stops(bytes) == br__portable_string_stops(bytes);
}

START_TEST(vector_and_portable_forms_agree_on_every_byte_in_every_place) {
    struct random random = {1};
    char bytes[64];
    unsigned differences = 0;
    for (unsigned round = 0; round < 256 * sizeof bytes; round++) {
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (char)random_below(&random, 256);
        char one = bytes[round / 256] = (char)round;
        differences += !forms_agree(bytes, one, bytes[random_below(&random, sizeof bytes)]);
    }
    ck_assert_uint_eq(differences, 0);
}
END_TEST

START_TEST(bit_tricks_agree_with_counting) {
    struct random random = {2};
    unsigned differences = 0;
    for (int round = 0; round < 5000; round++) {
        uint64_t bits = 0, parity = 0;
        unsigned count = 0, first = 64;
        for (unsigned i = 0; i < 64; i++) {
            bool is_set = random_below(&random, 50) <= (uint64_t)round % 50;
            first = is_set && !count ? i : first;
            count += is_set;
            bits |= (uint64_t)is_set << i;
            parity |= (uint64_t)(count % 2) << i;
        }
        differences += br__bits_count(bits) != count || br__bits_parity(bits) != parity ||
                       (bits && br__bits_first(bits) != first);
    }
    ck_assert_uint_eq(differences, 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, vector_and_portable_forms_agree_on_every_byte_in_every_place);
    tcase_add_test(tests, bit_tricks_agree_with_counting);
}
