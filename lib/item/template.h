/* Placeholders, for commands, URLs and headers. A value is put in once, and stays text. */
#ifndef BR_ITEM_TEMPLATE_H
#define BR_ITEM_TEMPLATE_H

#include "base/placeholder.h"
#include "item/item.h"

struct br_piece {
    enum br_piece_kind kind;
    const char *text; /**< The text itself, or what stands between the braces. */
    size_t length;
};

/** Where values come from. Set `item`, or before there is one `is_record`, and zero the rest. */
struct br_subject {
    const struct br_item *item;
    bool is_record;
    const char *out;     /**< Unless NULL, {out} is a placeholder, with this value. */
    bool for_show;       /**< Use the item's name as it may be shown. */
    bool in_url;         /* where all braces are placeholders */
    struct br_tree tree; /* of a record, once a field is asked for */
};

/**
 * Reads the piece at *template and moves past it. False at the end. Braces that could be a field
 * or text, such as "{a,b}", are a field only if the subject has one of that name.
 */
bool br__template_next(const char **template, struct br_subject *subject, struct br_piece *piece);

/** Whether it has a placeholder for the item, which {out} is not. */
bool br__template_refers_to(const char *template, struct br_subject *subject);

bool br__template_has_out(const char *template, struct br_subject *subject);

/** Whether it has a placeholder whatever the item is. Only records have fields. */
bool br__template_has_placeholder(const char *template, bool has_fields);

/** A usage error if a URL has braces that can name nothing. */
struct br_error *br__template_check_url(const char *url, bool has_fields);

/** The value of a record, parsed once. NULL when out of memory. */
const struct br_value *br__subject_root(struct br_subject *subject);

/** Sets *found to the field that `piece` names, or to NULL. False when out of memory. */
bool br__template_find_field(struct br_subject *subject, const struct br_piece *piece,
                             const struct br_value **found);

void br__subject_release(struct br_subject *subject);

enum br_place {
    BR_STARTING_WORD, /**< Starting an argument, where a file must not look like an option. */
    BR_IN_WORD,
    BR_IN_PATH, /**< In an argument, after a slash. */
    BR_IN_URL_PATH,
    BR_IN_URL_QUERY,
    BR_IN_HEADER,
};

/** Adds the value of a placeholder. An error has the code `template`. */
struct br_error *br__template_add_value(struct br_buf *out, const struct br_piece *piece,
                                        struct br_subject *subject, enum br_place place);

/** Adds `template` filled in. `place` is where it starts: an argument, a URL's path or a header. */
struct br_error *br__template_fill(struct br_buf *out, const char *template,
                                   struct br_subject *subject, enum br_place place);

#endif
