/* The toml-test suite for TOML 1.1: verdicts and values. */
#include <glob.h>

#include "format/document.h"
#include "schema/equal.h"
#include "support/cli.h"
#include "support/content.h"

static bool is_same(const struct br_value *got, const struct br_value *wanted);

static glob_t find_cases(const char *folder) {
    glob_t found;
    ck_assert_int_eq(glob(corpus(text_of("toml/%s/{,*/}*.toml", folder)), GLOB_BRACE, NULL, &found),
                     0);
    return found;
}

/* The suite pads fractions of a second to milliseconds, so zeros at their end do not count. */
static char *trim_fraction(char *time) {
    char *dot = strchr(time, '.');
    if (!dot)
        return time;
    char *zone = dot + 1 + strspn(dot + 1, "0123456789"), *end = zone;
    while (end[-1] == '0')
        end--;
    memmove(end, zone, strlen(zone) + 1);
    return time;
}

static bool is_same_float(const struct br_value *got, const char *wanted) {
    char *text = test_copy(got->text, got->length);
    if (got->flags & BR_NOT_FINITE)
        return strcmp(text, *wanted == '-' ? "-.inf" : text_of(".%s", wanted + (*wanted == '+'))) ==
               0;
    return !(got->flags & BR_DIGITS_ONLY) && strtod(text, NULL) == strtod(wanted, NULL);
}

/* The suite writes each scalar as {"type": ..., "value": ...}, both of them strings. */
static bool is_same_scalar(const struct br_value *got, const struct br_value *tagged) {
    static struct br_comparer comparer;
    const char *type = field(tagged, "type");
    char *wanted = field(tagged, "value");
    if (strcmp(type, "string") == 0)
        return br__values_equal(&comparer, got, br__value_member(tagged, "value"));
    if (strcmp(type, "float") == 0)
        return got->type == BR_NUMBER && is_same_float(got, wanted);
    if (strcmp(type, "integer") == 0 && !(got->flags & BR_DIGITS_ONLY))
        return false;
    if (strcmp(type, "integer") == 0 || strcmp(type, "bool") == 0)
        return br__values_equal(&comparer, got, parse_json(wanted));
    return got->type == BR_STRING &&
           strcmp(trim_fraction(test_copy(got->text, got->length)), trim_fraction(wanted)) == 0;
}

static bool has_member(const struct br_value *object, const struct br_value *wanted_key) {
    BR_EACH_KEY (key, object)
        if (key->length == wanted_key->length && !memcmp(key->text, wanted_key->text, key->length))
            return is_same(key + 1, wanted_key + 1);
    return false;
}

static bool is_same(const struct br_value *got, const struct br_value *wanted) {
    const struct br_value *type = br__value_member(wanted, "type");
    if (type && type->type == BR_STRING)
        return is_same_scalar(got, wanted);
    if (got->type != wanted->type || got->length != wanted->length)
        return false;
    if (wanted->type == BR_OBJECT) {
        BR_EACH_KEY (key, wanted)
            if (!has_member(got, key))
                return false;
        return true;
    }
    const struct br_value *next = got + 1;
    BR_EACH_ELEMENT (element, wanted) {
        if (!is_same(next, element))
            return false;
        next = br__value_next(next);
    }
    return true;
}

START_TEST(every_valid_file_has_its_values) {
    glob_t cases = find_cases("valid");
    const char *wrong = "";
    for (char **path = cases.gl_pathv; *path; path++) {
        const char *json = text_of("%.*sjson", (int)(strlen(*path) - strlen("toml")), *path);
        struct br_document document;
        struct br_error *err = br__document_load(&document, *path);
        if (err || !is_same(document.root, load_json(json)))
            wrong = text_of("%s%s: %.300s\n", wrong, *path,
                            err ? err->message : json_of(document.root));
        br_error_free(err);
        br__document_release(&document);
    }
    ck_assert_msg(!*wrong, "%.3000s", wrong);
    ck_assert_uint_eq(cases.gl_pathc, 220);
    globfree(&cases);
}
END_TEST

START_TEST(every_invalid_file_fails_with_a_position) {
    glob_t cases = find_cases("invalid");
    const char *wrong = "";
    for (char **path = cases.gl_pathv; *path; path++) {
        const char *problem =
            read_path(*path, (struct read_setup){"toml", .values = true}).problems;
        if (*problem == '0' || (!strstr(problem, ": syntax: ") && !strstr(problem, ": encoding: ")))
            wrong = text_of("%s%s: %.300s\n", wrong, *path, problem);
    }
    ck_assert_msg(!*wrong, "%.3000s", wrong);
    ck_assert_uint_eq(cases.gl_pathc, 492);
    globfree(&cases);
}
END_TEST

START_TEST(the_command_gives_the_same_verdicts) {
    assert_status(sh("batchrun '%s' --include '*.toml'", corpus("toml/valid")), 0);
    assert_field(report(), "summary.good", "220");
    assert_status(sh("batchrun '%s' --include '*.toml'", corpus("toml/invalid")), 1);
    assert_field(report(), "summary.failed", "492");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, every_valid_file_has_its_values);
    tcase_add_test(tests, every_invalid_file_fails_with_a_position);
    tcase_add_test(tests, the_command_gives_the_same_verdicts);
}
