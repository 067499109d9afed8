/* Members of zip and tar archives as streams. */
#include "stream/archive.h"
#include "support/cli.h"

#define FILES "mkdir d; echo one >a; seq 300 >d/b; ln -s a link; "

static char *content_of(struct br_member *member) {
    char *text = test_alloc(member->size + 1);
    size_t length = 0, got;
    do {
        assert_ok(member->stream.read(&member->stream, text + length, 100, &got));
        length += got;
    } while (got);
    text[length] = '\0';
    return text;
}

/* How many members there are, or -1 if anything is wrong. */
static int count_members(const char *bytes, size_t length, bool is_zip) {
    struct br_file file;
    br__file_open_memory(&file, bytes, length);
    struct br_allowance allowance = {.stored = &file};
    struct br_archive *archive;
    struct br_error *err = is_zip ? br__archive_open_zip(&file, &allowance, &archive)
                                  : br__archive_open_tar(&file.stream, NULL, &allowance, &archive);
    int count = 0;
    for (struct br_member *member; !err && !(err = br__archive_next(archive, &member)) && member;
         count++)
        err = br__archive_finish_member(archive);
    br__archive_free(archive);
    br_error_free(err);
    return err ? -1 : count;
}

static const struct {
    const char *make;
    int members;
} archives[] = {
    {"zip -qry x.zip a d link", 2},
    {"zip -qr -fz x.zip a d", 2},
    {"zip -qr - a d | cat >x.zip", 2},
    {"echo a comment | zip -qz x.zip a", 1},
    {"zip -q in.zip a; zip -q0 x.zip in.zip a", 2},
    {"zip -q x.zip a; zip -qd x.zip a", 0},
    {"tar -b1 -cf x.tar a d link", 2},
    {"ln a hard; truncate -s 9K holes; tar -b1 --format=pax -Scf x.tar a hard holes", 2},
};

START_TEST(an_archive_cut_at_any_byte_fails) {
    assert_status(sh(FILES "%s", archives[_i].make), 0);
    bool is_zip = file_exists("x.zip");
    size_t length;
    const char *bytes = read_file(is_zip ? "x.zip" : "x.tar", &length);
    ck_assert_int_eq(count_members(bytes, length, is_zip), archives[_i].members);
    while (length--)
        if (count_members(bytes, length, is_zip) >= 0)
            ck_abort_msg("the first %zu bytes passed", length);
}
END_TEST

START_TEST(members_are_found_by_name_in_any_order_and_two_at_once) {
    assert_status(sh(FILES "zip -qr x.zip a d"), 0);
    struct br_file file;
    struct br_archive *first, *second;
    struct br_member *a, *b;
    assert_ok(br__file_open(&file, "x.zip", NULL));
    assert_ok(br__archive_open_zip(&file, NULL, &first));
    assert_ok(br__archive_open_zip(&file, NULL, &second));
    assert_ok(br__archive_find(first, "missing", &a));
    ck_assert_ptr_null(a);
    assert_ok(br__archive_find(first, "/D/B", &b));
    assert_ok(br__archive_find(second, "a", &a));
    ck_assert_str_eq(content_of(b), read_file("d/b", NULL));
    ck_assert_str_eq(content_of(a), "one\n");
    assert_ok(br__archive_find(first, "a", &a));
    ck_assert_str_eq(content_of(a), "one\n");
    br__archive_free(first);
    br__archive_free(second);
    br__file_close(&file);
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, an_archive_cut_at_any_byte_fails, archives);
    tcase_add_test(tests, members_are_found_by_name_in_any_order_and_two_at_once);
}
