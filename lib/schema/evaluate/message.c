#include "schema/evaluate/message.h"

#include <inttypes.h>

#include "base/utf8.h"
#include "schema/branch_filter.h"
#include "schema/guess.h"
#include "schema/strings/formats.h"
#include "schema/words.h"

enum { LISTED_CHOICES = 10, LISTED_NODES = 12, LONGEST_TOKEN = 1024 };

static void add_token(struct br_buf *out, const struct br_value *key) {
    size_t length = br__utf8_clip(key->text, key->length, LONGEST_TOKEN);
    for (size_t i = 0; i < length; i++) {
        char byte = key->text[i];
        if (byte == '~' || byte == '/')
            br__buf_add_text(out, byte == '~' ? "~0" : "~1");
        else if (!byte)
            br__buf_add_text(out, BR_UTF8_REPLACEMENT);
        else
            br__buf_add_char(out, byte);
    }
    br__buf_add_text(out, length < key->length ? "..." : "");
}

/* The element or key whose part of `container` holds `value`. */
static const struct br_value *entry_holding(const struct br_value *container,
                                            const struct br_value *value, uint64_t *index) {
    bool has_keys = container->type == BR_OBJECT;
    const struct br_value *entry = container + 1;
    for (*index = 0; br__value_next(entry + has_keys) <= value; ++*index)
        entry = br__value_next(entry + has_keys);
    return entry;
}

struct br_place br__message_add_pointer(struct br_buf *out, const struct br_value *root,
                                        const struct br_value *value) {
    struct br_place place = {0};
    for (const struct br_value *at = root; at < value;) {
        uint64_t index;
        const struct br_value *entry = entry_holding(at, value, &index);
        bool has_keys = at->type == BR_OBJECT;
        br__buf_add_char(out, '/');
        if (has_keys)
            add_token(out, entry);
        else
            br__buf_add_number(out, index);
        place = (struct br_place){.parent = at, .is_key = has_keys && entry == value};
        at = entry + has_keys;
    }
    return place;
}

/* A small container in full, since "an array" would not tell it from another. */
static void add_value(struct br_buf *out, const struct br_value *value) {
    if (value->span == 1 || value->span > LISTED_NODES) {
        br__buf_add_text(out, br__words_value(value).text);
        return;
    }
    bool has_keys = value->type == BR_OBJECT;
    size_t count = 0;
    br__buf_add_char(out, has_keys ? '{' : '[');
    BR_EACH_ELEMENT (child, value) {
        if (count)
            br__buf_add_text(out, has_keys && count % 2 ? ": " : ", ");
        add_value(out, child);
        count++;
    }
    br__buf_add_char(out, has_keys ? '}' : ']');
}

static void add_found(struct br_buf *out, const struct br_value *value) {
    br__buf_add_text(out, ", found ");
    add_value(out, value);
}

static void add_guess(struct br_buf *out, const struct br_guess *guess, const char *before,
                      const char *after) {
    if (guess->nearest)
        br__buf_printf(out, "; %s %s%s", before,
                       br__words_string(guess->nearest, guess->nearest_length).text, after);
}

static void add_unknown(struct br_buf *out, const struct br_fault *fault) {
    br__buf_printf(out, "property %s is not allowed", br__words_value(fault->value).text);
    struct br_guess guess = br__guess_at(fault->value->text, fault->value->length);
    br__guess_property(&guess, fault->node);
    add_guess(out, &guess, "did you mean", "?");
}

static void add_missing(struct br_buf *out, const struct br_fault *fault) {
    const struct br_name *name = fault->detail;
    br__buf_printf(out, "required property %s is missing",
                   br__words_string(name->text, name->length).text);
    struct br_guess guess = br__guess_at(name->text, name->length);
    BR_EACH_KEY (key, fault->value)
        if (!br__names_find(&fault->node->object->properties, key->text, key->length))
            br__guess_consider(&guess, key->text, key->length);
    add_guess(out, &guess, "found", "");
}

/* What goes before the entry at `index` in a list such as "1, 2 or 3". */
static const char *separator(size_t index, size_t count) {
    if (!index)
        return "";
    return index + 1 == count ? " or " : ", ";
}

/* A list of choices that is written piece by piece. */
struct listing {
    struct br_buf *out;
    size_t done, total;
    struct br_guess guess;
};

static void list_choice(struct listing *listing, const struct br_value *choice) {
    if (choice->type == BR_STRING && listing->guess.typed)
        br__guess_consider(&listing->guess, choice->text, choice->length);
    size_t index = listing->done++;
    if (index >= LISTED_CHOICES)
        return;
    br__buf_add_text(listing->out, index ? separator(index, listing->total) : "expected ");
    add_value(listing->out, choice);
}

static void list_choices(struct listing *listing, const struct br_choices *choices) {
    for (const struct br_value *choice = choices->first;
         choice < choices->end && (listing->done < LISTED_CHOICES || listing->guess.typed);
         choice = br__value_next(choice))
        list_choice(listing, choice);
}

/* Lists each tag once, although several branches may allow it. */
static void list_tags(struct listing *listing, const struct br_branch_filter *filter) {
    listing->total = filter->tags.count;
    for (const struct br_candidate *branch = filter->all; branch; branch = branch->next) {
        const struct br_choices *tags = branch->tag_values;
        for (size_t i = 0; tags && i < tags->count; i++) /* none is a container */
            if (br__branch_filter_tagged(filter, tags->first + i)->index == branch->index)
                list_choice(listing, tags->first + i);
    }
}

/* What one `enum` or `const` allows, or what all the failed branches do. */
static void add_choices(struct br_buf *out, const struct br_fault *fault) {
    const struct br_value *value = fault->value;
    const struct br_nodes *branches = fault->detail;
    struct listing listing = {.out = out};
    if (value->type == BR_STRING)
        listing.guess = br__guess_at(value->text, value->length);
    if (fault->kind == BR_FAULT_CHOICE) {
        listing.total = ((const struct br_choices *)fault->detail)->count;
        list_choices(&listing, fault->detail);
    } else if (fault->kind == BR_FAULT_TAG) {
        list_tags(&listing, fault->detail);
    } else {
        for (size_t i = 0; i < branches->count; i++)
            listing.total += branches->items[i]->choices->count;
        for (size_t i = 0; i < branches->count; i++)
            list_choices(&listing, branches->items[i]->choices);
    }
    if (!listing.total)
        br__buf_add_text(out, "no value is allowed here");
    if (listing.total > LISTED_CHOICES)
        br__buf_printf(out, " or %zu more", listing.total - LISTED_CHOICES);
    add_found(out, value);
    add_guess(out, &listing.guess, "did you mean", "?");
}

static void add_types(struct br_buf *out, unsigned types, bool integer,
                      const struct br_value *value, struct br_place place) {
    if (types) {
        br__buf_printf(out, "expected %s, found %s", br__words_types(types, integer).text,
                       br__words_value(value).text);
    } else if (place.parent && place.parent->type == BR_OBJECT && !place.is_key) {
        br__buf_printf(out, "property %s is not allowed", br__words_value(value - 1).text);
    } else {
        br__buf_add_text(out, "no value is allowed here");
        add_found(out, value);
    }
}

static bool all_are_choices(const struct br_nodes *branches) {
    for (size_t i = 0; i < branches->count; i++) {
        const struct br_node *branch = branches->items[i];
        if (!branch->choices || branch->choices->next || branch->in_place ||
            br__node_limited_types(branch))
            return false;
    }
    return true;
}

/* The array of names in a schema that has nothing but `required`, or NULL. */
static const struct br_value *only_required(const struct br_node *node) {
    const struct br_value *names = br__value_member(node->source, "required");
    return names && node->object && node->source->length == 1 && names->length ? names : NULL;
}

static bool each_requires_one(const struct br_nodes *branches) {
    for (size_t i = 0; i < branches->count; i++) {
        const struct br_value *names = only_required(branches->items[i]);
        if (!names || names->length > 1)
            return false;
    }
    return branches->count > 1 && branches->count <= LISTED_CHOICES;
}

bool br__message_covers_branches(const struct br_fault *fault) {
    const struct br_nodes *branches = fault->detail;
    return all_are_choices(branches) || each_requires_one(branches) ||
           !(br__nodes_possible_types(branches) >> fault->value->type & 1);
}

static void add_no_branch(struct br_buf *out, const struct br_fault *fault, struct br_place place) {
    const struct br_nodes *branches = fault->detail;
    if (all_are_choices(branches)) {
        add_choices(out, fault);
        return;
    }
    if (each_requires_one(branches)) {
        br__buf_add_text(out, "one of the properties ");
        for (size_t i = 0; i < branches->count; i++) {
            br__buf_add_text(out, separator(i, branches->count));
            add_value(out, only_required(branches->items[i]) + 1);
        }
        br__buf_add_text(out, " is required");
        return;
    }
    bool integer = true;
    for (size_t i = 0; i < branches->count; i++)
        if (branches->items[i]->possible_types >> BR_NUMBER & 1)
            integer = integer && branches->items[i]->integer;
    add_types(out, br__nodes_possible_types(branches), integer, fault->value, place);
}

static void add_count(struct br_buf *out, struct br_range range, uint64_t found, const char *one,
                      const char *several) {
    uint64_t limit = found < range.least ? range.least : range.most;
    const char *relation = found < range.least ? "at least" : "at most";
    if (range.least == range.most)
        relation = "exactly";
    br__buf_printf(out, "expected %s %" PRIu64 " %s, found %" PRIu64, relation, limit,
                   limit == 1 ? one : several, found);
}

static void add_size(struct br_buf *out, const struct br_node *node, const struct br_value *value) {
    if (value->type == BR_ARRAY) {
        add_count(out, node->array->size, value->length, "item", "items");
    } else if (value->type == BR_OBJECT) {
        add_count(out, node->object->size, value->length, "property", "properties");
    } else {
        add_count(out, node->string.length, br__utf8_count(value->text, value->length), "character",
                  "characters");
        br__buf_printf(out, " in %s", br__words_value(value).text);
    }
}

static void add_number(struct br_buf *out, const struct br_fault *fault) {
    static const char *const relations[] = {[BR_AT_LEAST] = "at least",
                                            [BR_AT_MOST] = "at most",
                                            [BR_ABOVE] = "more than",
                                            [BR_BELOW] = "less than",
                                            [BR_MULTIPLE] = "a multiple of"};
    const struct br_number_rule *rule = fault->detail;
    br__buf_printf(out, "expected %s %s", relations[rule->relation],
                   br__words_value(rule->source).text);
    add_found(out, fault->value);
}

static void add_repeat(struct br_buf *out, const struct br_fault *fault, struct br_place place,
                       const struct br_reading *reading) {
    const struct br_value *first = fault->detail;
    if (place.is_key) {
        /* The line is relative, since a part of a split file does not know its line numbers. */
        struct br_position from = {0};
        uint64_t lines = br__position_after(from, reading->origin, fault->value->offset).line -
                         br__position_after(from, reading->origin, first->offset).line;
        br__buf_printf(out, "key %s is repeated in one object", br__words_value(first).text);
        if (lines && first->offset < fault->value->offset)
            br__buf_printf(out, "; the first is %" PRIu64 " line%s up", lines,
                           lines > 1 ? "s" : "");
    } else if (place.parent) {
        uint64_t index;
        entry_holding(place.parent, first, &index);
        br__buf_add_text(out, "expected unique items");
        add_found(out, fault->value);
        br__buf_printf(out, " again; the first is item %" PRIu64, index);
    }
}

static void add_not(struct br_buf *out, const struct br_fault *fault) {
    const struct br_value *names = only_required(fault->node->in_place->negated);
    if (names && fault->value->type == BR_OBJECT) {
        bool several = names->length > 1;
        br__buf_add_text(out, several ? "the properties " : "property ");
        add_value(out, several ? names : names + 1);
        br__buf_add_text(out, several ? " are not allowed together" : " is not allowed");
        return;
    }
    br__buf_add_text(out, "expected anything but what the schema under \"not\" describes");
    add_found(out, fault->value);
}

static void add_text_fault(struct br_buf *out, const struct br_fault *fault) {
    const struct br_string_rules *rules = &fault->node->string;
    if (fault->kind == BR_FAULT_PATTERN)
        br__buf_printf(out, "expected a match for the pattern %s",
                       br__words_value(br__pattern_source(rules->pattern)).text);
    else
        br__buf_printf(out, "expected the format %s (such as %s)", rules->format->name,
                       rules->format->example);
    add_found(out, fault->value);
}

void br__message_add(struct br_buf *out, const struct br_fault *fault, struct br_place place,
                     const struct br_reading *reading) {
    const struct br_node *node = fault->node;
    const struct br_value *const *pair = fault->detail;
    const size_t *indexes = fault->detail;
    if (place.is_key && fault->kind != BR_FAULT_UNKNOWN && fault->kind != BR_FAULT_REPEAT)
        br__buf_add_text(out, "in a property name, ");
    switch (fault->kind) {
    case BR_FAULT_TYPE:
        add_types(out, node->types, node->integer, fault->value, place);
        break;
    case BR_FAULT_CHOICE:
    case BR_FAULT_TAG:
        add_choices(out, fault);
        break;
    case BR_FAULT_NUMBER:
        add_number(out, fault);
        break;
    case BR_FAULT_PATTERN:
    case BR_FAULT_FORMAT:
        add_text_fault(out, fault);
        break;
    case BR_FAULT_SIZE:
        add_size(out, node, fault->value);
        break;
    case BR_FAULT_REPEAT:
        add_repeat(out, fault, place, reading);
        break;
    case BR_FAULT_CONTAINS:
        add_count(out, node->array->matches, *(const uint64_t *)fault->detail,
                  "item that fits \"contains\"", "items that fit \"contains\"");
        break;
    case BR_FAULT_EXTRA_ITEM:
        br__buf_add_text(out, "expected no further item");
        add_found(out, fault->value);
        break;
    case BR_FAULT_UNKNOWN:
        add_unknown(out, fault);
        break;
    case BR_FAULT_MISSING:
        add_missing(out, fault);
        break;
    case BR_FAULT_DEPENDENCY:
        br__buf_printf(out, "property %s is missing, which %s requires",
                       br__words_value(pair[1]).text, br__words_value(pair[0]).text);
        break;
    case BR_FAULT_NOT:
        add_not(out, fault);
        break;
    case BR_FAULT_SEVERAL:
        br__buf_printf(out,
                       "expected exactly one branch of oneOf to fit, found that %zu and %zu do",
                       indexes[0] + 1, indexes[1] + 1);
        break;
    case BR_FAULT_NO_BRANCH:
        add_no_branch(out, fault, place);
        break;
    }
}
