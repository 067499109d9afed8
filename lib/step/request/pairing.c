/* Ids are compared as text, since a server may answer "7" for 7. */
#include "step/request/pairing.h"

#include <stdlib.h>

#include "format/json/json.h"
#include "format/pointer.h"
#include "item/payload.h"

struct id {
    const char *text; /* NULL if there is none */
    size_t length;
    size_t record;
    unsigned result_count;
};

static struct id id_of(const struct br_value *value) {
    if (!value || !br__value_has_text(value) || !value->length)
        return (struct id){0};
    return (struct id){.text = value->text, .length = value->length};
}

static int compare_ids(const void *left, const void *right) {
    const struct id *a = left, *b = right;
    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    return a->length ? memcmp(a->text, b->text, a->length) : 0;
}

const struct br_value *br__result_core(const struct br_value *result) {
    bool is_wrapper =
        result->type == BR_OBJECT && result->length == 1 && result[2].type == BR_OBJECT;
    return is_wrapper ? &result[2] : result;
}

/* The value of a text, or of one line of it. */
static const struct br_value *parse(struct br_pairing *pairing, const char *text, const char *end,
                                    bool is_line) {
    struct br_json_scan scan;
    br__tree_clear(&pairing->tree);
    if (is_line)
        br__json_parse_line(&scan, text, end, &pairing->tree, false);
    else
        br__json_parse(&scan, text, end, &pairing->tree);
    pairing->failed |= scan.fault == BR_JSON_NO_MEMORY;
    return scan.fault ? NULL : pairing->tree.values;
}

/* A payload of two lines is an action and a document. NULL if it has no such value. */
static const struct br_value *parse_sent(struct br_pairing *pairing, const struct br_item *item,
                                         bool wants_action) {
    size_t length;
    const char *text = br__item_sent_text(item, &length), *end = text + length;
    const char *line_end = item->payload ? memchr(text, '\n', length) : NULL;
    if (wants_action)
        return line_end ? parse(pairing, text, end, true) : NULL;
    return parse(pairing, line_end ? line_end + 1 : text, end, false);
}

const struct br_value *br__pairing_sent(struct br_pairing *pairing, const struct br_item *item,
                                        const char *pointer, size_t length) {
    const struct br_value *found =
        br__pointer_find(parse_sent(pairing, item, false), pointer, length);
    return found ? found : br__pointer_find(parse_sent(pairing, item, true), pointer, length);
}

struct br_error *br__pairing_check(const struct br_item *item, const char *match) {
    struct br_pairing pairing = {0};
    size_t length = strcspn(match, "=");
    bool has_id = id_of(br__pairing_sent(&pairing, item, match, length)).text;
    br__pairing_release(&pairing);
    if (pairing.failed)
        return br_error_no_memory();
    return has_id ? NULL
                  : br_error_new(BR_TEMPLATE,
                                 "would be sent with no text or number at %.*s, "
                                 "which --match needs",
                                 (int)length, match);
}

static void *allocate_for_each(struct br_pairing *pairing, size_t size) {
    void *memory = br__arena_alloc(&pairing->memory, pairing->count * size);
    pairing->failed |= !memory;
    return memory ? memset(memory, 0, pairing->count * size) : NULL;
}

/* A copy, since the next record takes the tree. */
static struct id keep_id(struct br_pairing *pairing, struct id id, size_t record) {
    if (id.text && !(id.text = br__arena_copy(&pairing->memory, id.text, id.length))) {
        pairing->failed = true;
        id.length = 0;
    }
    id.record = record;
    return id;
}

static struct id *find_id(struct id *sorted, size_t count, struct id id) {
    return id.text ? bsearch(&id, sorted, count, sizeof id, compare_ids) : NULL;
}

static struct id usual_id(const struct br_value *value) {
    if (!value)
        return (struct id){0};
    const struct br_value *core = br__result_core(value);
    struct id id = id_of(br__value_member(core, "_id"));
    return id.text ? id : id_of(br__value_member(core, "id"));
}

static struct id usual_sent_id(struct br_pairing *pairing, size_t record) {
    struct id id = usual_id(parse_sent(pairing, pairing->items[record], true));
    if (!id.text)
        id = usual_id(parse_sent(pairing, pairing->items[record], false));
    return keep_id(pairing, id, record);
}

/* Ids that the server makes up may be some that were sent, by chance, but then not all are. */
static bool is_shuffled(struct br_pairing *pairing, struct id *sent) {
    size_t unnamed = 0, foreign = 0, differing = 0;
    for (size_t i = 0; i < pairing->count; i++) {
        struct id got = usual_id(pairing->results[i]);
        unnamed += !sent[i].text;
        differing += got.text && compare_ids(&got, &sent[i]) != 0;
    }
    if (!differing)
        return false;
    qsort(sent, pairing->count, sizeof *sent, compare_ids);
    for (size_t i = 0; i < pairing->count; i++) {
        struct id got = usual_id(pairing->results[i]);
        foreign += got.text && !find_id(sent, pairing->count, got);
    }
    return differing > foreign && foreign <= unnamed;
}

bool br__pair_in_order(struct br_pairing *pairing, const struct br_value *results) {
    if (!(pairing->results = allocate_for_each(pairing, sizeof(struct br_value *))))
        return false;
    size_t count = 0;
    bool has_ids = false;
    BR_EACH_ELEMENT (result, results) {
        pairing->results[count++] = result;
        has_ids = has_ids || usual_id(result).text;
    }
    struct id *sent = has_ids ? allocate_for_each(pairing, sizeof *sent) : NULL;
    for (size_t i = 0; sent && i < count; i++)
        sent[i] = usual_sent_id(pairing, i);
    pairing->is_out_of_order = sent && is_shuffled(pairing, sent);
    return !pairing->failed;
}

static bool has_twin(const struct id *sorted, size_t count, size_t index) {
    return (index && compare_ids(&sorted[index - 1], &sorted[index]) == 0) ||
           (index + 1 < count && compare_ids(&sorted[index], &sorted[index + 1]) == 0);
}

bool br__pair_by_match(struct br_pairing *pairing, const struct br_value *results,
                       const char *match) {
    size_t count = pairing->count, length = strcspn(match, "=");
    const char *in_result = match + length + 1;
    pairing->results = allocate_for_each(pairing, sizeof(struct br_value *));
    struct id *sent = allocate_for_each(pairing, sizeof *sent);
    if (!pairing->results || !sent)
        return false;
    for (size_t i = 0; i < count; i++)
        sent[i] =
            keep_id(pairing, id_of(br__pairing_sent(pairing, pairing->items[i], match, length)), i);
    qsort(sent, count, sizeof *sent, compare_ids);
    BR_EACH_ELEMENT (result, results) {
        struct id *owner =
            find_id(sent, count, id_of(br__pointer_find(result, in_result, strlen(in_result))));
        if (owner && !has_twin(sent, count, (size_t)(owner - sent)))
            pairing->results[owner->record] = owner->result_count++ ? NULL : result;
    }
    return !pairing->failed;
}

void br__pairing_release(struct br_pairing *pairing) {
    br__tree_release(&pairing->tree);
    br__arena_release(&pairing->memory);
}
