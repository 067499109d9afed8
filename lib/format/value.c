#include "format/value.h"

#include <stdlib.h>
#include <string.h>

const struct br_value *br__value_member(const struct br_value *object, const char *name) {
    if (object->type != BR_OBJECT)
        return NULL;
    size_t length = strlen(name);
    BR_EACH_KEY (key, object)
        if (key->length == length && memcmp(key->text, name, length) == 0)
            return key + 1;
    return NULL;
}

bool br__value_is_text(const struct br_value *value, const char *text) {
    return value->length == strlen(text) && memcmp(value->text, text, value->length) == 0;
}

/* Where the parts of a number start. Each ends at the next, and is empty if it is absent. */
struct number {
    const char *whole, *fraction, *exponent, *end;
};

static const char *skip_digits(const char *p, const char *end) {
    while (p < end && (unsigned char)(*p - '0') < 10)
        p++;
    return p;
}

static const char *skip_sign(const char *p, const char *end) {
    return p + (p < end && (*p == '-' || *p == '+'));
}

static bool split_number(const struct br_value *value, char mark, struct number *number) {
    const char *end = number->end = value->text + value->length;
    number->whole = skip_sign(value->text, end);
    const char *p = number->fraction = skip_digits(number->whole, end);
    bool has_mark = p < end && *p == mark;
    p = number->exponent = has_mark ? skip_digits(p + 1, end) : p;
    if (p - number->whole == has_mark)
        return false;
    if (p == end)
        return true;
    const char *power = skip_sign(p + 1, end);
    return (*p | 0x20) == 'e' && power < end && skip_digits(power, end) == end;
}

static bool rewrite_number(struct br_value *value, struct number number, struct br_arena *strings) {
    char *start = br__arena_alloc(strings, value->length + 2), *out = start;
    if (!start)
        return false;
    if (*value->text == '-')
        *out++ = '-';
    while (number.whole < number.fraction && *number.whole == '0')
        number.whole++;
    if (number.whole == number.fraction)
        *out++ = '0';
    out = mempcpy(out, number.whole, (size_t)(number.fraction - number.whole));
    if (number.fraction < number.exponent) {
        *out++ = '.';
        if (++number.fraction == number.exponent)
            *out++ = '0';
    }
    out = mempcpy(out, number.fraction, (size_t)(number.end - number.fraction));
    value->text = start;
    value->length = (uint32_t)(out - start);
    return true;
}

bool br__value_read_number(struct br_value *value, char mark, struct br_arena *strings) {
    struct number number;
    if (!split_number(value, mark, &number))
        return true;
    value->type = BR_NUMBER;
    value->flags = number.fraction == number.end ? BR_DIGITS_ONLY : 0;
    ptrdiff_t digits = number.fraction - number.whole, tail = number.exponent - number.fraction;
    bool is_json = *value->text != '+' && (digits == 1 || (digits && *number.whole != '0')) &&
                   (!tail || (tail > 1 && mark == '.'));
    return is_json || rewrite_number(value, number, strings);
}

bool br__tree_reserve(struct br_tree *tree, size_t extra) {
    if (extra <= tree->capacity - tree->count)
        return true;
    if (extra > UINT32_MAX - tree->count)
        return false;
    size_t capacity = BR_MAX(BR_MAX(tree->capacity * 2, 256), tree->count + extra);
    struct br_value *values = realloc(tree->values, capacity * sizeof *values);
    if (!values)
        return false;
    tree->values = values;
    tree->capacity = capacity;
    return true;
}

void br__tree_clear(struct br_tree *tree) {
    tree->count = 0;
    if (tree->strings.used)
        br__arena_clear(&tree->strings);
}

void br__tree_release(struct br_tree *tree) {
    free(tree->values);
    br__arena_release(&tree->strings);
    *tree = (struct br_tree){0};
}
