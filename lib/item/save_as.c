#include "item/save_as.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <xxhash.h>

#include "base/path.h"
#include "base/text.h"
#include "base/utf8.h"
#include "http/url.h"
#include "item/filenames.h"
#include "item/template.h"
#include "mirror/mirror.h"

enum { LONGEST_STEM = 200, SUFFIX_DIGITS = 12 };

static bool is_placeholder(const struct br_piece *piece, const char *word) {
    return piece->kind == BR_PIECE_FIELD && piece->length == strlen(word) &&
           memcmp(piece->text, word, piece->length) == 0;
}

static bool is_of_address(const struct br_piece *piece) {
    return is_placeholder(piece, "path") || is_placeholder(piece, "host") ||
           is_placeholder(piece, "name");
}

static bool has_only_proper_segments(const char *path) {
    for (;; path++) {
        size_t length = strcspn(path, "/");
        if (strspn(path, ".") >= length)
            return false;
        path += length;
        if (!*path)
            return true;
    }
}

/* A pointer has slashes of its own, so the path is judged with a letter for each placeholder. */
struct br_error *br__save_as_check(const char *template, bool has_fields) {
    struct br_subject subject = {.is_record = has_fields, .in_url = true};
    struct br_buf sample = {0};
    struct br_error *err = NULL;
    for (struct br_piece piece; !err && br__template_next(&template, &subject, &piece);) {
        if (piece.kind == BR_PIECE_TEXT)
            br__buf_add(&sample, piece.text, piece.length);
        else if (is_of_address(&piece) || piece.kind == BR_PIECE_NUMBER ||
                 (has_fields && piece.kind == BR_PIECE_FIELD))
            br__buf_add_char(&sample, 'x');
        else
            err = br_error_new(BR_USAGE,
                               "--save-as: {%.*s} names nothing; there are {path}, {host}, {name}, "
                               "{#} and, with --get, a record's fields",
                               (int)piece.length, piece.text);
    }
    if (!err && !(err = br__buf_error(&sample)) && !has_only_proper_segments(br__buf_text(&sample)))
        err = br_error_new(BR_USAGE, "--save-as names a file below the --save folder, so it can "
                                     "neither start nor end with '/', nor hold '.' or '..'");
    br__buf_release(&sample);
    return err;
}

/* Replaces what a name cannot or should not hold, from `start` on. */
static void clean_from(struct br_wanted_name *name, size_t start) {
    struct br_buf *text = &name->text;
    for (size_t i = start, width; i < text->length; i += width) {
        unsigned char byte = (unsigned char)text->data[i];
        width = byte >= 0x80 ? br__utf8_sequence(text->data + i, text->length - i)
                             : byte >= ' ' && byte != 0x7f && byte != '/';
        if (!width) {
            text->data[i] = '_';
            name->is_altered = true;
            width = 1;
        }
    }
}

static void add_last_segment(struct br_wanted_name *name, const char *url) {
    size_t start = name->text.length;
    br__filename_add_segment(&name->text, url);
    clean_from(name, start);
}

/* "." and ".." mean what they do to the server, and never reach above the path's own start. */
static void add_path(struct br_wanted_name *name, const char *url) {
    struct br_buf *text = &name->text;
    size_t root = text->length;
    for (const char *at = url + br__url_origin_length(url); *at == '/';) {
        const char *segment = at + 1;
        size_t length = strcspn(segment, "/?#"), start = text->length;
        at = segment + length;
        if (length == 2 && strncmp(segment, "..", 2) == 0 && text->length > root) {
            do
                text->length--;
            while (text->length > root && text->data[text->length - 1] != '/');
        } else if (length > 2 || strspn(segment, ".") < length) {
            br__text_add_percent_decoded(text, segment, length);
            clean_from(name, start);
            br__buf_add_text(text, *at == '/' ? "/" : "");
        }
    }
}

static void add_host(struct br_wanted_name *name, const char *url) {
    const char *login_end = br__url_login(url).end;
    size_t start = name->text.length;
    const char *host = login_end ? login_end + 1 : br__url_authority(url, &(size_t){0});
    for (size_t i = 0, length = strcspn(host, "/?#"); i < length; i++)
        br__buf_add_char(&name->text, (char)tolower((unsigned char)host[i]));
    clean_from(name, start);
}

static void add_offered(struct br_wanted_name *name, const char *url, const char *offered) {
    size_t start = name->text.length;
    name->is_open = !offered;
    if (offered && !*offered) {
        add_last_segment(name, url);
        return;
    }
    br__buf_add_text(&name->text, offered ? offered : "{name}");
    clean_from(name, start);
}

static struct br_error *add_pieces(struct br_wanted_name *name, const char *template,
                                   const struct br_item *item, const char *offered) {
    const char *url = br__item_url(item);
    struct br_subject subject = {.item = item, .in_url = true};
    struct br_error *err = NULL;
    for (struct br_piece piece; !err && br__template_next(&template, &subject, &piece);) {
        size_t start = name->text.length;
        if (is_placeholder(&piece, "path")) {
            add_path(name, url);
        } else if (is_placeholder(&piece, "host")) {
            add_host(name, url);
        } else if (is_placeholder(&piece, "name")) {
            add_offered(name, url, offered);
        } else if (piece.kind == BR_PIECE_TEXT) {
            br__buf_add(&name->text, piece.text, piece.length);
        } else {
            err = br__template_add_value(&name->text, &piece, &subject, BR_IN_WORD);
            name->is_altered |= name->text.length == start;
            clean_from(name, start);
        }
    }
    br__subject_release(&subject);
    return err;
}

static bool is_usable(const char *segment) {
    return strlen(segment) <= NAME_MAX && segment[strspn(segment, ".")] &&
           !br__mirror_uses_name(segment);
}

/* Values side by side may spell "..", so the segments are judged once all are filled in. */
static void mend_segments(struct br_wanted_name *name) {
    struct br_buf filled = name->text, *out = &name->text;
    *out = (struct br_buf){.failed = filled.failed};
    char *segment = (char *)br__buf_text(&filled);
    for (char *slash; (slash = strchr(segment, '/')); segment = slash + 1) {
        *slash = '\0';
        bool is_altered = !is_usable(segment);
        if (is_altered)
            br__buf_add_char(out, '_');
        br__buf_add(out, segment,
                    br__utf8_clip(segment, strlen(segment), is_altered ? LONGEST_STEM : NAME_MAX));
        br__buf_add_char(out, '/');
        name->is_altered |= is_altered;
    }
    name->is_altered |= !is_usable(segment);
    br__buf_add_text(out, segment);
    out->failed |= filled.failed;
    br__buf_release(&filled);
}

struct br_error *br__save_as_fill(struct br_wanted_name *name, const char *template,
                                  const struct br_item *item, const char *offered) {
    struct br_error *err = NULL;
    if (template)
        err = add_pieces(name, template, item, offered);
    else
        add_last_segment(name, br__item_url(item));
    mend_segments(name);
    const char *text = br__buf_text(&name->text);
    if (!err && br__path_base(text) - text > BR_LONGEST_SAVED_NAME - NAME_MAX)
        err = br_error_new(BR_TEMPLATE, "the path to save it at is too long");
    return err ? err : br__buf_error(&name->text);
}

/* Returns where the digits start. */
static size_t add_with_digits(struct br_buf *out, const char *name, uint64_t digits) {
    const char *base = br__path_base(name);
    br__buf_add(out, name, (size_t)(base - name));
    /* Without leading dots, so that it is neither hidden nor taken for a temporary file. */
    base += strspn(base, ".");
    size_t stem = br__filename_stem_length(base);
    br__buf_add(out, base, br__utf8_clip(base, stem, LONGEST_STEM));
    br__buf_add_text(out, stem ? "-" : "index-");
    size_t start = out->length;
    br__buf_printf(out, "%0*" PRIx64 "%s", SUFFIX_DIGITS, digits, base + stem);
    return start;
}

/* A name neither depends on a password nor hints at it. */
void br__filename_add_suffixed(struct br_buf *out, const char *name, const char *url,
                               unsigned attempt) {
    struct br_buf identity = {0};
    br__url_add_identity(&identity, url);
    const char *text = br__buf_text(&identity);
    add_with_digits(out, name, XXH3_64bits_withSeed(text, strcspn(text, "#"), attempt) >> 16);
    out->failed |= identity.failed;
    br__buf_release(&identity);
}

bool br__filename_is_suffixed(const char *name, const char *wanted) {
    struct br_buf form = {0};
    size_t start = add_with_digits(&form, wanted, 0), end = start + SUFFIX_DIGITS;
    const char *text = br__buf_text(&form);
    bool is_suffixed = !form.failed && strlen(name) == form.length &&
                       strncmp(name, text, start) == 0 && strcmp(name + end, text + end) == 0;
    br__buf_release(&form);
    return is_suffixed;
}
