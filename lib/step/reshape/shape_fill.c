#include "base/text.h"
#include "format/json/json_write.h"
#include "step/reshape/shape.h"

static struct br_error *refuse(const struct br_shape_node *node, const char *why) {
    return br_error_new(BR_TEMPLATE, "{%.*s} %s", (int)node->piece.length, node->piece.text, why);
}

static struct br_error *refuse_absent(const struct br_shape_node *node) {
    int length = (int)node->piece.length;
    if (node->may_be_text)
        return br_error_new(BR_TEMPLATE,
                            "{%.*s} is not a field of this record; as text, write {{%.*s}}", length,
                            node->piece.text, length, node->piece.text);
    return br_error_new(BR_TEMPLATE,
                        "{%.*s} is not a field of this record, and cannot be left out here; give "
                        "it a value after a bar, as in {%.*s|0}",
                        length, node->piece.text, length, node->piece.text);
}

/* Sets *value to the field or its fallback, or to NULL if there is neither. */
static struct br_error *find(struct br_shape_node *node, struct br_subject *subject,
                             const struct br_value **value) {
    if (!br__template_find_field(subject, &node->piece, value))
        return br_error_no_memory();
    if (!*value)
        *value = node->fallback;
    else if (!atomic_load_explicit(&node->was_found, memory_order_relaxed))
        atomic_store(&node->was_found, true);
    return !*value && node->may_be_text ? refuse_absent(node) : NULL;
}

static struct br_error *add_field_as_text(struct br_buf *out, struct br_shape_node *node,
                                          struct br_subject *subject, bool *is_absent) {
    const struct br_value *value;
    struct br_error *err = find(node, subject, &value);
    if (err)
        return err;
    /* Text has no null, so there the fallback stands in for that too. */
    if (value && value->type == BR_NULL && node->fallback)
        value = node->fallback;
    bool has_text = value && value->type != BR_NULL;
    if (!has_text && is_absent)
        *is_absent = true;
    else if (!has_text)
        return value ? refuse(node, "is null in this record") : refuse_absent(node);
    else if (br__value_has_text(value))
        br__buf_add(out, value->text, value->length);
    else
        br__json_write(out, value);
    return NULL;
}

/* `is_absent` is NULL where there must be a value. */
struct br_error *br__shape_add_text(struct br_buf *out, struct br_shape_node *node,
                                    struct br_subject *subject, bool *is_absent) {
    struct br_error *err = NULL;
    if (node->kind == BR_SHAPE_TEXT)
        for (struct br_shape_node *part = node->first; part && !err; part = part->next)
            err = br__shape_add_text(out, part, subject, NULL);
    else if (node->kind == BR_SHAPE_CONSTANT)
        br__buf_add(out, node->piece.text, node->piece.length);
    else if (node->piece.kind == BR_PIECE_FIELD)
        err = add_field_as_text(out, node, subject, is_absent);
    else
        err = br__template_add_value(out, &node->piece, subject, BR_IN_WORD);
    return err;
}

struct filling {
    struct br_buf *out;
    struct br_subject *subject;
    struct br_buf text;
    struct br_error *error; /* the first; nothing is added after it */
};

static void note_inexact(struct filling *filling, bool is_exact) {
    if (!is_exact && !filling->error)
        filling->error = br_error_new(BR_TEMPLATE, "a value holds text that is not Unicode");
}

static void add_string(struct filling *filling, struct br_shape_node *node) {
    struct br_buf *text = &filling->text;
    br__buf_clear(text);
    filling->error = br__shape_add_text(text, node, filling->subject, NULL);
    note_inexact(filling, br__text_add_json(filling->out, br__buf_text(text), text->length));
    filling->out->failed |= text->failed;
}

/* False if it has no value. */
static bool add_placeholder(struct filling *filling, struct br_shape_node *node) {
    const struct br_value *value = NULL;
    switch (node->piece.kind) {
    case BR_PIECE_FIELD:
        filling->error = find(node, filling->subject, &value);
        break;
    case BR_PIECE_ITEM:
        if (!(value = br__subject_root(filling->subject)))
            filling->error = br_error_no_memory();
        break;
    case BR_PIECE_NUMBER:
        br__buf_add_number(filling->out, filling->subject->item->outcome.index + 1);
        return true;
    default:
        add_string(filling, node);
        return true;
    }
    if (value)
        note_inexact(filling, br__json_write(filling->out, value));
    return value;
}

static bool add_value(struct filling *filling, struct br_shape_node *node);

/* To leave an element out would move the later ones into the wrong places. */
static void add_each(struct filling *filling, struct br_shape_node *first, char separator) {
    for (struct br_shape_node *node = first; node && !filling->error; node = node->next) {
        if (node != first)
            br__buf_add_char(filling->out, separator);
        if (!add_value(filling, node) && !filling->error)
            filling->error = refuse_absent(node);
    }
}

static void add_members(struct filling *filling, struct br_shape_node *first) {
    struct br_buf *out = filling->out;
    size_t start = out->length;
    for (struct br_shape_node *key = first; key && !filling->error; key = key->next->next) {
        size_t before = out->length;
        if (before > start)
            br__buf_add_char(out, ',');
        if (key->kind == BR_SHAPE_CONSTANT)
            br__buf_add(out, key->piece.text, key->piece.length);
        else
            add_string(filling, key);
        br__buf_add_char(out, ':');
        if (!filling->error && !add_value(filling, key->next))
            out->length = before;
    }
}

/* False if it is a placeholder that has no value. */
static bool add_value(struct filling *filling, struct br_shape_node *node) {
    switch (node->kind) {
    case BR_SHAPE_CONSTANT:
        br__buf_add(filling->out, node->piece.text, node->piece.length);
        break;
    case BR_SHAPE_PLACEHOLDER:
        return add_placeholder(filling, node);
    case BR_SHAPE_TEXT:
        add_string(filling, node);
        break;
    case BR_SHAPE_ARRAY:
        br__buf_add_char(filling->out, '[');
        add_each(filling, node->first, ',');
        br__buf_add_char(filling->out, ']');
        break;
    case BR_SHAPE_OBJECT:
        br__buf_add_char(filling->out, '{');
        add_members(filling, node->first);
        br__buf_add_char(filling->out, '}');
        break;
    }
    return true;
}

struct br_error *br__shape_add_json(struct br_buf *out, struct br_shape_node *values,
                                    struct br_subject *subject) {
    struct filling filling = {.out = out, .subject = subject};
    add_each(&filling, values, '\n');
    br__buf_release(&filling.text);
    return filling.error ? filling.error : br__buf_error(out);
}
