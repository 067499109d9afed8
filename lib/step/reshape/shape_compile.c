#include <ctype.h>

#include "format/json/json_buffer.h"
#include "format/json/json_write.h"
#include "step/reshape/shape.h"

/* The first error sticks, and a node that could not be made is NULL. */
struct compiler {
    struct br_shape *shape;
    struct br_error *error;
};

static void *allocate(struct compiler *compiler, size_t size) {
    void *memory = compiler->error ? NULL : br__arena_alloc(&compiler->shape->memory, size);
    if (!memory && !compiler->error)
        compiler->error = br_error_no_memory();
    return memory ? memset(memory, 0, size) : NULL;
}

static const char *copy_text(struct compiler *compiler, const char *text, size_t length) {
    char *copy = allocate(compiler, length + 1);
    if (copy && length)
        memcpy(copy, text, length);
    return copy ? copy : "";
}

static struct br_shape_node *new_node(struct compiler *compiler, enum br_shape_kind kind,
                                      const char *text, size_t length) {
    struct br_shape_node *node = allocate(compiler, sizeof *node);
    if (node) {
        node->kind = kind;
        node->piece = (struct br_piece){BR_PIECE_TEXT, copy_text(compiler, text, length), length};
    }
    return compiler->error ? NULL : node;
}

static void append(struct br_shape_node ***end, struct br_shape_node *node) {
    **end = node;
    if (node)
        *end = &node->next;
}

/* A tree that lives as long as the shape. NULL if `text` is not JSON. */
static const struct br_value *parse_fallback(struct compiler *compiler, const char *text,
                                             size_t length) {
    struct br_buf json = {0};
    struct br_tree tree = {0};
    br__buf_add(&json, text, length);
    enum br_json_fault fault = br__json_parse_buffer(&json, &tree, NULL);
    if (fault == BR_JSON_NO_MEMORY && !compiler->error)
        compiler->error = br_error_no_memory();
    struct br_value *values = fault ? NULL : allocate(compiler, tree.values->span * sizeof *values);
    for (size_t i = 0; values && i < tree.values->span; i++) {
        values[i] = tree.values[i];
        if (values[i].type == BR_STRING || values[i].type == BR_NUMBER)
            values[i].text = copy_text(compiler, values[i].text, values[i].length);
    }
    br__tree_release(&tree);
    br__buf_release(&json);
    return compiler->error ? NULL : values;
}

/* Such as JSON or GraphQL inside a string. */
static bool is_code(const char *inside) {
    return isspace((unsigned char)*inside) || *inside == '"';
}

/* `name` is what stands between the braces, without a fallback. */
static struct br_shape_node *new_placeholder(struct compiler *compiler, const char *name,
                                             size_t length, const struct br_value *fallback) {
    struct br_shape *shape = compiler->shape;
    char *braced = allocate(compiler, length + 3);
    struct br_shape_node *node = new_node(compiler, BR_SHAPE_PLACEHOLDER, "", 0);
    if (!node)
        return NULL;
    *braced = '{';
    *(char *)mempcpy(braced + 1, name, length) = '}';
    struct br_subject subject = {.is_record = shape->has_fields, .in_url = true};
    br__template_next(&(const char *){braced}, &subject, &node->piece);
    node->fallback = fallback;
    node->may_be_text = !br__template_has_placeholder(braced, true);
    if (node->piece.kind == BR_PIECE_FIELD && !shape->has_fields) {
        compiler->error =
            br_error_new(BR_USAGE, "%s names nothing, since only --records have fields", braced);
        return NULL;
    }
    if (node->piece.kind == BR_PIECE_FIELD && !fallback) {
        node->next_field = shape->fields;
        shape->fields = node;
    }
    return node;
}

/* Reads "{name|JSON}" at *text, and moves past it. NULL if something else is there. */
static struct br_shape_node *read_with_fallback(struct compiler *compiler, const char **text) {
    const char *name = *text + 1;
    if (**text != '{' || is_code(name))
        return NULL;
    const char *bar = name + strcspn(name, "{}|");
    if (*bar != '|' || !strchr(bar, '}'))
        return NULL;
    for (const char *end = bar; !compiler->error && (end = strchr(end + 1, '}'));) {
        const struct br_value *fallback =
            parse_fallback(compiler, bar + 1, (size_t)(end - bar - 1));
        if (fallback) {
            *text = end + 1;
            return new_placeholder(compiler, name, (size_t)(bar - name), fallback);
        }
    }
    if (!compiler->error)
        compiler->error = br_error_new(
            BR_USAGE, "in {%.*s}, what follows the bar must be JSON, such as null or \"none\"",
            (int)strcspn(name, "}"), name);
    return NULL;
}

static struct br_shape_node *read_part(struct compiler *compiler, const char **text) {
    struct br_shape_node *node = read_with_fallback(compiler, text);
    if (node || compiler->error)
        return node;
    const char *start = *text;
    struct br_subject subject = {.is_record = compiler->shape->has_fields, .in_url = true};
    struct br_piece piece;
    br__template_next(text, &subject, &piece);
    if (piece.kind == BR_PIECE_TEXT)
        return new_node(compiler, BR_SHAPE_CONSTANT, piece.text, piece.length);
    if (is_code(piece.text))
        return new_node(compiler, BR_SHAPE_CONSTANT, start, (size_t)(*text - start));
    return new_placeholder(compiler, piece.text, piece.length, NULL);
}

static struct br_shape_node *compile_text(struct compiler *compiler, const char *text) {
    struct br_shape_node *node = new_node(compiler, BR_SHAPE_TEXT, "", 0);
    if (!node)
        return NULL;
    struct br_shape_node **end = &node->first;
    while (*text && !compiler->error)
        append(&end, read_part(compiler, &text));
    if (compiler->error)
        return NULL;
    bool is_one_placeholder =
        node->first && !node->first->next && node->first->kind == BR_SHAPE_PLACEHOLDER;
    return is_one_placeholder ? node->first : node;
}

static struct br_shape_node *compile_constant(struct compiler *compiler,
                                              const struct br_value *value) {
    struct br_buf json = {0};
    bool is_exact = br__json_write(&json, value);
    if (!compiler->error)
        compiler->error = br__buf_error(&json);
    if (!compiler->error && !is_exact)
        compiler->error = br_error_new(BR_USAGE, "a string holds half of a surrogate pair");
    struct br_shape_node *node = new_node(compiler, BR_SHAPE_CONSTANT, json.data, json.length);
    br__buf_release(&json);
    return node;
}

static struct br_shape_node *compile_value(struct compiler *compiler,
                                           const struct br_value *value) {
    if (value->type == BR_ARRAY || value->type == BR_OBJECT) {
        struct br_shape_node *node =
            new_node(compiler, value->type == BR_ARRAY ? BR_SHAPE_ARRAY : BR_SHAPE_OBJECT, "", 0);
        if (!node)
            return NULL;
        struct br_shape_node **end = &node->first;
        BR_EACH_ELEMENT (child, value)
            append(&end, compile_value(compiler, child));
        return node;
    }
    if (value->type != BR_STRING || !memchr(value->text, '{', value->length))
        return compile_constant(compiler, value);
    if (memchr(value->text, '\0', value->length) && !compiler->error)
        compiler->error = br_error_new(BR_USAGE, "a string with braces holds a NUL character");
    return compile_text(compiler, copy_text(compiler, value->text, value->length));
}

/* Compiles the first value in `json` from *offset on, and moves past it. */
static struct br_shape_node *compile_next(struct compiler *compiler, const char *json,
                                          size_t *offset) {
    struct br_buf text = {0};
    struct br_tree tree = {0};
    size_t length = 0;
    br__buf_add_text(&text, json + *offset);
    enum br_json_fault fault = br__json_parse_buffer(&text, &tree, &length);
    if (fault == BR_JSON_WANT_END) {
        text.length = length;
        fault = br__json_parse_buffer(&text, &tree, NULL);
    }
    *offset += length;
    if (fault == BR_JSON_NO_MEMORY)
        compiler->error = br_error_no_memory();
    else if (fault)
        compiler->error = br_error_new(BR_USAGE,
                                       "stops being JSON at byte %zu; a placeholder goes in "
                                       "quotes, as in {\"age\": \"{age}\"}",
                                       *offset + 1);
    struct br_shape_node *node = fault ? NULL : compile_value(compiler, tree.values);
    br__tree_release(&tree);
    br__buf_release(&text);
    return node;
}

struct br_error *br__shape_compile_json(struct br_shape *shape, const char *json,
                                        unsigned most_values, struct br_shape_node **out) {
    struct compiler compiler = {shape, NULL};
    size_t offset = 0;
    unsigned count = 0;
    do
        append(&out, compile_next(&compiler, json, &offset));
    while (!compiler.error && json[offset] && ++count < most_values);
    if (compiler.error || !json[offset])
        return compiler.error;
    return br_error_new(
        BR_USAGE, "goes on at byte %zu; it takes one JSON value, or two with --batch-as lines",
        offset + 1);
}

struct br_error *br__shape_compile_text(struct br_shape *shape, const char *text,
                                        struct br_shape_node **out) {
    struct compiler compiler = {shape, NULL};
    *out = compile_text(&compiler, text);
    return compiler.error;
}

void br__shape_release(struct br_shape *shape) {
    br__arena_release(&shape->memory);
}
