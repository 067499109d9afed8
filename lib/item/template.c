#include "item/template.h"

#include <ctype.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "format/json/json.h"
#include "format/json/json_write.h"
#include "format/pointer.h"

#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"

static bool is_record(const struct br_subject *subject) {
    return subject->item ? subject->item->kind == BR_ITEM_RECORD : subject->is_record;
}

const struct br_value *br__subject_root(struct br_subject *subject) {
    if (subject->tree.count)
        return subject->tree.values;
    size_t length;
    const char *json = br__item_json(subject->item, &length);
    struct br_json_scan scan;
    br__json_parse(&scan, json, json + length, &subject->tree);
    if (!scan.fault)
        return subject->tree.values;
    subject->tree.count = 0; /* it was JSON when it became an item, so memory ran out */
    return NULL;
}

bool br__template_find_field(struct br_subject *subject, const struct br_piece *piece,
                             const struct br_value **found) {
    if (!subject->item->record.text) {
        *found = NULL; /* only a record has fields */
        return true;
    }
    const struct br_value *root = br__subject_root(subject);
    *found = NULL;
    if (!root)
        return false;
    if (*piece->text == '/')
        *found = br__pointer_find(root, piece->text, piece->length);
    else if (root->type == BR_OBJECT)
        BR_EACH_KEY (key, root)
            if (key->length == piece->length && memcmp(key->text, piece->text, key->length) == 0)
                *found = key + 1;
    return true;
}

static bool is_plain_name(const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)text[i];
        bool inner = i && (isdigit(byte) || strchr(".-", byte) || (byte == ' ' && i + 1 < length));
        if (byte < 0x80 && !isalpha(byte) && byte != '_' && !inner)
            return false;
    }
    return true;
}

/* Such as "1st" and "Price (EUR)", which are hardly anything but the name of a column. */
static bool is_heading(const char *text, size_t length) {
    size_t digits = strspn(text, "0123456789");
    if (digits && digits < length && digits + strspn(text + digits, LOWER_CASE) == length)
        return true;
    const char *unit = memmem(text, length, " (", 2);
    return unit && strpbrk(unit, ")}") == text + length - 1 &&
           is_plain_name(text, (size_t)(unit - text));
}

/* Braces that hold JSON, shell or awk code are never a field, whatever keys a record has. */
static bool is_code(const char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (text[i] == ';' || (text[i] == '$' && isalnum((unsigned char)text[i + 1])))
            return true;
    return isspace((unsigned char)*text) || *text == '"' || strncmp(text, "print (", 7) == 0;
}

/* A record that lacks a likely name must fail, and not pass with the braces as text. */
static bool is_field(const struct br_piece *piece, struct br_subject *subject) {
    if (subject->in_url)
        return true;
    if (!is_record(subject))
        return false;
    if (*piece->text == '/')
        return !memchr(piece->text, '\n', piece->length);
    if (is_code(piece->text, piece->length))
        return false;
    if (is_plain_name(piece->text, piece->length) || is_heading(piece->text, piece->length))
        return true;
    /* Out of memory, it counts as a field, so that filling it in reports the error. */
    const struct br_value *found;
    return subject->item && (!br__template_find_field(subject, piece, &found) || found);
}

static bool is_relative(enum br_piece_kind kind) {
    return kind == BR_PIECE_RELATIVE || kind == BR_PIECE_RELATIVE_STEM;
}

static bool read_placeholder(const char *text, struct br_subject *subject, struct br_piece *piece) {
    size_t length = *text == '{' ? strcspn(text + 1, "{}") : 0;
    if (*text != '{' || text[1 + length] != '}')
        return false;
    *piece = (struct br_piece){br__placeholder_kind(text + 1, length), text + 1, length};
    if (is_relative(piece->kind) && is_record(subject))
        piece->kind = BR_PIECE_FIELD;
    if (piece->kind == BR_PIECE_OUT && !subject->out)
        piece->kind = BR_PIECE_FIELD;
    return piece->kind < BR_PIECE_FIELD || is_field(piece, subject);
}

bool br__template_next(const char **template, struct br_subject *subject, struct br_piece *piece) {
    const char *start = *template;
    if (read_placeholder(start, subject, piece)) {
        *template += piece->length + 2;
    } else if (*start == '{' && read_placeholder(start + 1, subject, piece) &&
               piece->text[piece->length + 1] == '}') {
        *template += piece->length + 4;
        *piece = (struct br_piece){BR_PIECE_TEXT, start + 1, piece->length + 2};
    } else if (*start) {
        const char *end = start + 1;
        while (*end && (*end != '{' || (end[-1] == '$' && !subject->in_url)))
            end++;
        *piece = (struct br_piece){BR_PIECE_TEXT, start, (size_t)(end - start)};
        *template = end;
    }
    return *start;
}

bool br__template_refers_to(const char *template, struct br_subject *subject) {
    for (struct br_piece piece; br__template_next(&template, subject, &piece);)
        if (piece.kind != BR_PIECE_TEXT && piece.kind != BR_PIECE_OUT)
            return true;
    return false;
}

bool br__template_has_out(const char *template, struct br_subject *subject) {
    for (struct br_piece piece; br__template_next(&template, subject, &piece);)
        if (piece.kind == BR_PIECE_OUT)
            return true;
    return false;
}

bool br__template_has_placeholder(const char *template, bool has_fields) {
    return br__template_refers_to(template, &(struct br_subject){.is_record = has_fields});
}

struct br_error *br__template_check_url(const char *url, bool has_fields) {
    struct br_subject subject = {.is_record = has_fields, .in_url = true};
    const char *start = url;
    for (struct br_piece piece; br__template_next(&url, &subject, &piece); start = url) {
        if (piece.kind == BR_PIECE_FIELD && !has_fields)
            return br_error_new(BR_USAGE, "{%.*s} names nothing, since only --records have fields",
                                (int)piece.length, piece.text);
        /* A piece that starts where it was read is neither a placeholder nor an escaped one. */
        if (piece.text == start && strcspn(start, "{}") < piece.length)
            return br_error_new(BR_USAGE, "a brace is no part of a placeholder; write one that "
                                          "is meant as text as %%7B or %%7D");
    }
    return NULL;
}

void br__subject_release(struct br_subject *subject) {
    br__tree_release(&subject->tree);
}

static struct br_error *refuse(const struct br_piece *piece, const char *why) {
    return br_error_new(BR_TEMPLATE, "{%.*s} %s", (int)piece->length, piece->text, why);
}

static struct br_error *add_field(struct br_buf *out, const struct br_piece *piece,
                                  struct br_subject *subject) {
    const struct br_value *value;
    if (!br__template_find_field(subject, piece, &value))
        return br_error_no_memory();
    if (!value || value->type == BR_NULL)
        return refuse(piece, value ? "is null in this record" : "is not a field of this record");
    if (br__value_has_text(value))
        br__buf_add(out, value->text, value->length);
    else
        br__json_write(out, value);
    return NULL;
}

static void add_name_part(struct br_buf *out, enum br_piece_kind kind,
                          const struct br_subject *subject) {
    const struct br_item *item = subject->item;
    const char *name = subject->for_show ? item->outcome.item : item->name;
    /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): what is filled in has an item */
    const char *base = br__path_base(name), *start = name, *end = name + strlen(name);
    if (kind == BR_PIECE_BASE || kind == BR_PIECE_BASE_STEM)
        start = base;
    if (is_relative(kind))
        start = name + item->relative;
    if (kind == BR_PIECE_STEM || kind == BR_PIECE_BASE_STEM || kind == BR_PIECE_RELATIVE_STEM)
        end = br__path_extension(name);
    if (kind == BR_PIECE_FOLDER)
        end = BR_MAX(base - 1, name + 1);
    if (kind == BR_PIECE_FOLDER && base == name)
        br__buf_add_char(out, '.');
    else
        br__buf_add(out, start, (size_t)(end - start));
}

static struct br_error *add_raw(struct br_buf *out, const struct br_piece *piece,
                                struct br_subject *subject) {
    const struct br_item *item = subject->item;
    if (piece->kind == BR_PIECE_FIELD)
        return add_field(out, piece, subject);
    if (piece->kind == BR_PIECE_OUT)
        br__buf_add_text(out, subject->out);
    else if (piece->kind == BR_PIECE_NUMBER)
        br__buf_add_number(out, item->outcome.index + 1);
    else if (piece->kind == BR_PIECE_ITEM && item->kind == BR_ITEM_RECORD)
        br__buf_add_text(out, br__item_json(item, &(size_t){0}));
    else
        add_name_part(out, piece->kind, subject);
    return NULL;
}

static bool climbs(const char *path) {
    for (const char *dots = path; (dots = strstr(dots, "..")); dots++)
        if ((dots == path || dots[-1] == '/') && (!dots[2] || dots[2] == '/'))
            return true;
    return false;
}

static struct br_error *add_in_place(struct br_buf *out, const char *value,
                                     const struct br_piece *piece, const struct br_item *item,
                                     enum br_place place) {
    if (place == BR_IN_HEADER && strpbrk(value, "\r\n"))
        return refuse(piece, "holds a line break, which a header cannot");
    if ((place == BR_IN_PATH || place == BR_IN_URL_PATH) && climbs(value))
        return refuse(piece, "holds '..', which would lead out of the path before it");
    /* An empty id would turn work on one thing into work on all of them. */
    bool is_path_part =
        place == BR_IN_URL_PATH || (place == BR_IN_PATH && piece->kind == BR_PIECE_FIELD);
    if (is_path_part && (!*value || strcmp(value, ".") == 0))
        return refuse(piece, "is empty or '.', which would leave a part out of the path");
    if (place == BR_STARTING_WORD && *value == '-' && item->kind == BR_ITEM_FILE &&
        access(item->name, F_OK) == 0)
        br__buf_add_text(out, "./");
    if (place == BR_IN_URL_PATH || place == BR_IN_URL_QUERY)
        br__text_add_percent_encoded(out, value, strlen(value),
                                     is_relative(piece->kind) ? BR_UNRESERVED "/" : BR_UNRESERVED);
    else
        br__buf_add_text(out, value);
    return br__buf_error(out);
}

struct br_error *br__template_add_value(struct br_buf *out, const struct br_piece *piece,
                                        struct br_subject *subject, enum br_place place) {
    struct br_buf value = {0};
    struct br_error *err = add_raw(&value, piece, subject);
    const char *text = br__buf_text(&value);
    if (!err)
        err = br__buf_error(&value);
    if (!err && strlen(text) != value.length)
        err = refuse(piece, "holds a NUL character");
    if (!err)
        err = add_in_place(out, text, piece, subject->item, place);
    br__buf_release(&value);
    return err;
}

static enum br_place place_after(enum br_place place, const struct br_piece *piece) {
    bool is_text = piece->kind == BR_PIECE_TEXT;
    if (place == BR_STARTING_WORD || place == BR_IN_WORD)
        return is_text && memchr(piece->text, '/', piece->length) ? BR_IN_PATH : BR_IN_WORD;
    if (place == BR_IN_URL_PATH && is_text && memchr(piece->text, '?', piece->length))
        return BR_IN_URL_QUERY;
    return place;
}

struct br_error *br__template_fill(struct br_buf *out, const char *template,
                                   struct br_subject *subject, enum br_place place) {
    subject->in_url = place == BR_IN_URL_PATH;
    struct br_error *err = NULL;
    for (struct br_piece piece; !err && br__template_next(&template, subject, &piece);) {
        if (piece.kind == BR_PIECE_TEXT)
            br__buf_add(out, piece.text, piece.length);
        else
            err = br__template_add_value(out, &piece, subject, place);
        place = place_after(place, &piece);
    }
    return err ? err : br__buf_error(out);
}
