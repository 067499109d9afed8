/* The general hash table. */
#include "base/hash_table.h"
#include "support/test.h"

static struct br_hash_key key_of(uint64_t number) {
    return (struct br_hash_key){.hash = number * 0x9e3779b97f4a7c15};
}

START_TEST(entries_survive_growth_and_stay_small) {
    enum { COUNT = 20000 };
    struct br_hash_table table = {0};
    ck_assert_ptr_null(br__hash_table_find(&table, key_of(0)));
    bool is_right = true;
    for (uint64_t i = 0; i < COUNT; i++) {
        is_right &= *br__hash_table_add(&table, key_of(i), i) == i;
        is_right &= i < 100 || table.capacity * sizeof *table.slots <= 32 * table.count;
    }
    for (uint64_t i = 0; i < COUNT; i++) {
        is_right &= *br__hash_table_add(&table, key_of(i), 0) == i;
        is_right &= !br__hash_table_find(&table, key_of(COUNT + i));
    }
    ck_assert(is_right);
    ck_assert_uint_eq(table.count, COUNT);
    br__hash_table_release(&table);
}
END_TEST

static bool is_number(uint64_t value, const void *user) {
    return value == *(const uint64_t *)user;
}

START_TEST(keys_with_one_hash_stay_apart) {
    struct br_hash_table table = {0};
    uint64_t number;
    struct br_hash_key key = {UINT64_MAX, is_number, &number};
    for (number = 0; number < 100; number++)
        ck_assert_uint_eq(*br__hash_table_add(&table, key, number), number);
    ck_assert_ptr_null(br__hash_table_find(&table, key));
    for (number = 0; number < 100; number++)
        ck_assert_uint_eq(*br__hash_table_find(&table, key), number);
    br__hash_table_release(&table);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, entries_survive_growth_and_stay_small);
    tcase_add_test(tests, keys_with_one_hash_stay_apart);
}
