/*
 * One state machine, with a label for each place in the grammar, so that each has its own branch
 * history. It is compiled four times: with and without a tree, for documents and for lines. It
 * never tests for the end of the text: the zero after it fits no rule, and stops it like any fault.
 * It crosses strings by the list that json_stops.c makes.
 */
#include "format/json/json.h"

#include "base/ascii.h"
#include "base/text.h"
#include "base/utf8.h"
#include "base/vector.h"

BR_ALWAYS_INLINE const char *skip_space(const char *p, bool is_line) {
    if (BR_LIKELY((unsigned char)*p > ' '))
        return p;
    if (*p == ' ' && (unsigned char)p[1] > ' ')
        return p + 1;
    while (*p == ' ' || *p == '\t' || (!is_line && (*p == '\n' || *p == '\r')))
        p += 1 + br__bits_first(~br__vector_equal(p + 1, ' '));
    return p;
}

/* One bit for each of the 16 bytes that is no digit, and all the bits above those. */
BR_ALWAYS_INLINE unsigned non_digits(const char *p) {
    return br__vector_below(p, '0') | ~br__vector_below(p, '9' + 1);
}

/*
 * The end of the digits at `p`. *ends starts as what non_digits() gave for `number`, which mostly
 * covers all of its parts. It loses a bit for each sign, point or letter that has been passed.
 */
BR_ALWAYS_INLINE const char *skip_digits(const char *p, const char *number, unsigned *ends) {
    unsigned count = br__bits_first(*ends);
    *ends &= *ends - 1;
    if (BR_LIKELY(count < BR_VECTOR))
        return number + count;
    for (p = BR_MAX(p, number + BR_VECTOR);; p += BR_VECTOR) {
        count = br__bits_first(non_digits(p));
        if (count < BR_VECTOR)
            return p + count;
    }
}

/* One test for both bytes, since zeros come at random. */
BR_ALWAYS_INLINE bool has_leading_zero(const char *p) {
    return ((unsigned char)(p[0] ^ '0') << 8 | (unsigned char)(p[1] ^ '0')) < 10;
}

/* Moves *at past a number and gives its flags, or gives -1 with *at on the byte at fault. */
BR_ALWAYS_INLINE int scan_number(const char **at) {
    unsigned has_minus = **at == '-';
    const char *number = *at, *first = number + has_minus;
    unsigned ends = non_digits(number) - has_minus;
    int flags = BR_DIGITS_ONLY;
    const char *p = skip_digits(first, number, &ends);
    if (BR_UNLIKELY(p == first))
        goto fault;
    /* A leading zero is a whole number, so the caller finds the fault at the next digit. */
    if (BR_UNLIKELY(has_leading_zero(first))) {
        *at = first + 1;
        return flags;
    }
    if (*p == '.') {
        if (BR_UNLIKELY(!br__ascii_is_digit(*++p)))
            goto fault;
        p = skip_digits(p, number, &ends);
        flags = 0;
    }
    if (BR_UNLIKELY((*p | 0x20) == 'e')) {
        unsigned has_sign = p[1] == '+' || p[1] == '-';
        ends &= ends - has_sign;
        p += 1 + has_sign;
        if (!br__ascii_is_digit(*p))
            goto fault;
        p = skip_digits(p, number, &ends);
        flags = 0;
    }
    *at = p;
    return flags;
fault:
    *at = p;
    return -1;
}

/* Negative unless all four are hexadecimal digits. */
static int32_t read_hex4(const char *p) {
    int32_t unit = 0;
    for (int i = 0; i < 4; i++) {
        int digit = br__text_hex_digit(p[i]);
        if (digit < 0)
            return -1;
        unit = unit << 4 | digit;
    }
    return unit;
}

static const char unescaped[256] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                    ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};

/* The length of the escape at `p`, or 0 if it is none. */
BR_ALWAYS_INLINE size_t escape_length(const char *p) {
    if (unescaped[(unsigned char)p[1]])
        return 2;
    return p[1] == 'u' && read_hex4(p + 2) >= 0 ? 6 : 0;
}

/*
 * Gives the closing quote or, if that is not what it points at, the byte at fault. *next is the
 * place in the list of stops.
 */
BR_ALWAYS_INLINE const char *scan_string(const char *p, struct br_json_stops *stops,
                                         const char *const **next, bool *has_escapes) {
    for (;;) {
        const char *stop = *(*next)++;
        if (BR_LIKELY(*stop == '"'))
            return stop;
        if (*stop == '\\') {
            size_t length = escape_length(stop);
            if (!length)
                return stop;
            *has_escapes = true;
            p = stop + length;
        } else if (stop == br__json_no_more_stops) {
            p = BR_MAX(p, stops->covered);
            if (!br__json_stops_find(stops, p))
                return p;
            *next = stops->list;
        } else {
            return stop;
        }
    }
}

static bool decode_escapes(struct br_value *value, struct br_arena *strings) {
    const char *p = value->text, *end = p + value->length;
    char *out = br__arena_alloc(strings, value->length);
    if (!(value->text = out))
        return false;
    for (const char *escape; (escape = memchr(p, '\\', (size_t)(end - p)));) {
        out = mempcpy(out, p, (size_t)(escape - p));
        p = escape + 2;
        if (escape[1] != 'u') {
            *out++ = unescaped[(unsigned char)escape[1]];
            continue;
        }
        int32_t unit = read_hex4(p);
        p += 4;
        int32_t low = unit >> 10 == 0x36 && p[0] == '\\' && p[1] == 'u' ? read_hex4(p + 2) : 0;
        if (low >> 10 == 0x37) {
            unit = 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff));
            p += 6;
        }
        out += br__utf8_encode((uint32_t)unit, out);
    }
    out = mempcpy(out, p, (size_t)(end - p));
    value->length = (uint32_t)(out - value->text);
    return true;
}

#define FAIL(why)                                                                                  \
    do {                                                                                           \
        scan->fault = (why);                                                                       \
        goto out;                                                                                  \
    } while (0)

/* Adds the node for the value at `token`. */
#define ADD(node_type, node_flags, node_text, node_length)                                         \
    do {                                                                                           \
        if (!tree)                                                                                 \
            break;                                                                                 \
        if (BR_UNLIKELY(node == nodes_end)) {                                                      \
            tree->count = tree->capacity;                                                          \
            if (!br__tree_reserve(tree, 1))                                                        \
                FAIL(BR_JSON_NO_MEMORY);                                                           \
            node = tree->values + tree->count;                                                     \
            nodes_end = tree->values + tree->capacity;                                             \
        }                                                                                          \
        *node++ = (struct br_value){.text = (node_text),                                           \
                                    .length = (uint32_t)(node_length),                             \
                                    .span = 1,                                                     \
                                    .offset = (uint32_t)(token - text),                            \
                                    .type = (node_type),                                           \
                                    .flags = (uint8_t)(node_flags)};                               \
    } while (0)

#define STRING()                                                                                   \
    do {                                                                                           \
        bool has_escapes = false;                                                                  \
        token = p;                                                                                 \
        p = scan_string(p + 1, &scan->stops, &next_stop, &has_escapes);                            \
        if (BR_UNLIKELY(*p != '"'))                                                                \
            FAIL(BR_JSON_IN_STRING);                                                               \
        ADD(BR_STRING, 0, token + 1, p - token - 1);                                               \
        if (tree && has_escapes && !decode_escapes(node - 1, &tree->strings))                      \
            FAIL(BR_JSON_NO_MEMORY);                                                               \
        p++;                                                                                       \
    } while (0)

#define LITERAL(word, node_type, node_flags)                                                       \
    do {                                                                                           \
        if (BR_UNLIKELY(memcmp(p, (word), sizeof(word) - 1) != 0))                                 \
            FAIL(BR_JSON_WANT_VALUE);                                                              \
        ADD(node_type, node_flags, NULL, 0);                                                       \
        p += sizeof(word) - 1;                                                                     \
    } while (0)

/* While a container is open, its node's `length` keeps the count of its parent's members. */
BR_ALWAYS_INLINE void run(struct br_json_scan *restrict scan, const char *text, const char *end,
                          struct br_tree *restrict tree, bool is_line, bool resume) {
    const char *p = text, *token = text, *comma = NULL;
    unsigned depth = 0, comma_depth = 0;
    uint32_t members = 0;
    struct br_value *node = NULL, *nodes_end = NULL;
    char closer = 0;
    if (!is_line || !resume)
        br__json_stops_begin(&scan->stops, text, end);
    const char *const *next_stop = scan->stops.next;
    scan->closers[0] = 0;
    if (tree) {
        br__tree_clear(tree);
        if (!tree->capacity && !br__tree_reserve(tree, 1))
            FAIL(BR_JSON_NO_MEMORY);
        node = tree->values;
        nodes_end = node + tree->capacity;
    }
    if (resume && !is_line) {
        depth = comma_depth = scan->comma_depth;
        closer = scan->closers[depth];
        if (*p == ',')
            goto after_value;
    }

value:
    token = p = skip_space(p, is_line);
    if (*p == '"') {
        STRING();
    } else if (*p >= '-' && *p <= '9') { /* one test, since signs come at random */
        int flags = scan_number(&p);
        if (BR_UNLIKELY(flags < 0))
            FAIL(p == token ? BR_JSON_WANT_VALUE : BR_JSON_IN_NUMBER);
        ADD(BR_NUMBER, flags, token, p - token);
    } else if ((*p | 0x20) == '{') {
        goto open;
    } else if (*p == 't') {
        LITERAL("true", BR_BOOLEAN, BR_TRUE);
    } else if (*p == 'f') {
        LITERAL("false", BR_BOOLEAN, 0);
    } else {
        LITERAL("null", BR_NULL, 0);
    }

after_value:
    members++;
    p = skip_space(p, is_line);
    if (*p == ',' && closer) {
        comma = p++;
        comma_depth = depth;
        if (closer == ']')
            goto value;
        goto key;
    }
    if (!closer) {
        bool at_end = p == end || (is_line && (*p == '\n' || *p == '\r'));
        FAIL(at_end ? BR_JSON_FINE : BR_JSON_WANT_END);
    }
    if (BR_UNLIKELY(*p != closer))
        FAIL(BR_JSON_WANT_COMMA);

close:
    if (tree) {
        struct br_value *container = &tree->values[scan->levels[depth].node];
        uint32_t outer_members = container->length;
        container->length = members;
        container->span = (uint32_t)(node - container);
        members = outer_members;
    }
    closer = scan->closers[--depth];
    p++;
    goto after_value;

open:
    if (BR_UNLIKELY(depth == BR_MAX_DEPTH))
        FAIL(BR_JSON_TOO_DEEP);
    ADD(*p == '[' ? BR_ARRAY : BR_OBJECT, 0, NULL, members);
    members = 0;
    scan->closers[++depth] = closer = (char)(*p + 2); /* in ASCII, for both kinds of bracket */
    scan->levels[depth].offset = (uint32_t)(p - text);
    if (tree)
        scan->levels[depth].node = (uint32_t)(node - 1 - tree->values);
    p = skip_space(p + 1, is_line);
    if (*p == closer)
        goto close;
    if (closer == ']')
        goto value;

key:
    p = skip_space(p, is_line);
    if (BR_UNLIKELY(*p != '"'))
        FAIL(BR_JSON_WANT_KEY);
    STRING();
    if (BR_UNLIKELY(*p != ':') && *(p = skip_space(p, is_line)) != ':')
        FAIL(BR_JSON_WANT_COLON);
    p++;
    goto value;

out:
    if (tree)
        tree->count = scan->fault ? 0 : (size_t)(node - tree->values);
    scan->stops.next = next_stop;
    scan->at = p;
    scan->token = token;
    scan->depth = depth;
    scan->comma = is_line || tree ? NULL : comma;
    scan->comma_depth = is_line || tree ? 0 : comma_depth;
}

void br__json_scan(struct br_json_scan *scan, const char *text, const char *end, bool resume) {
    run(scan, text, end, NULL, false, resume);
}

__attribute__((nonnull)) void br__json_parse(struct br_json_scan *scan, const char *text,
                                             const char *end, struct br_tree *tree) {
    run(scan, text, end, tree, false, false);
}

void br__json_scan_line(struct br_json_scan *scan, const char *text, const char *end, bool resume) {
    run(scan, text, end, NULL, true, resume);
}

__attribute__((nonnull)) void br__json_parse_line(struct br_json_scan *scan, const char *text,
                                                  const char *end, struct br_tree *tree,
                                                  bool resume) {
    run(scan, text, end, tree, true, resume);
}
