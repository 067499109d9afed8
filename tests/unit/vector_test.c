#include "base/vector.h"
#include "support/test.h"

struct masks {
    uint64_t equal, either, below, controls, string_stops;
};

static struct masks masks_by_byte(const char *bytes, char one, char other) {
    struct masks masks = {0};
    for (int i = 0; i < BR_BLOCK; i++) {
        unsigned char byte = bytes[i];
        masks.equal |= (uint64_t)(bytes[i] == one) << i;
        masks.either |= (uint64_t)(bytes[i] == one || bytes[i] == other) << i;
        masks.below |= (uint64_t)((signed char)byte < (signed char)one) << i;
        masks.controls |= (uint64_t)(byte < ' ') << i;
        masks.string_stops |= (uint64_t)(byte < ' ' || byte > 0x7f || byte == '"' || byte == '\\')
                              << i;
    }
    return masks;
}

static bool forms_agree(const char *bytes, char one, char other) {
    struct masks want = masks_by_byte(bytes, one, other);
    return br__block_equal(br__vectors_are_wide, bytes, one) == want.equal &&
           br__block_controls(br__vectors_are_wide, bytes) == want.controls &&
           br__block_either(br__vectors_are_wide, bytes, one, other) == want.either &&
           br__vector_below(bytes, (signed char)one) == (uint16_t)want.below &&
           br__vector_string_stops(bytes) == (uint16_t)want.string_stops &&
           br__portable_either(bytes, one, other) == (uint16_t)want.either &&
           br__portable_below(bytes, (signed char)one) == (uint16_t)want.below &&
           br__portable_controls(bytes) == (uint16_t)want.controls &&
           br__portable_string_stops(bytes) == (uint16_t)want.string_stops;
}

START_TEST(all_forms_agree_on_every_byte_in_every_place) {
    br__vectors_are_wide &= _i;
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
    bool is_wide = br__vectors_are_wide && _i;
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
        differences += br__block_count(is_wide, bits) != count ||
                       br__block_parity(is_wide, bits) != parity ||
                       (bits && br__block_first(is_wide, bits) != first);
    }
    ck_assert_uint_eq(differences, 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, all_forms_agree_on_every_byte_in_every_place, 0, 2);
    tcase_add_loop_test(tests, bit_tricks_agree_with_counting, 0, 2);
}
