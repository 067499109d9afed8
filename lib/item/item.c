#include "item/item.h"

#include <stdlib.h>

#include "base/text.h"
#include "http/url.h"
#include "item/members.h"
#include "item/payload.h"
#include "stream/window.h"

#define OFFSET(member) offsetof(struct br_outcome, member),
#define ABSENT(member) .member = BR_ABSENT,
#define SKIP(member)

static const size_t owned_strings[] = {BR_OUTCOME_MEMBERS(SKIP, OFFSET, OFFSET, SKIP, SKIP, OFFSET)
                                           OFFSET(planned)};

static char **owned_string(struct br_item *item, size_t index) {
    return (void *)((char *)&item->outcome + owned_strings[index]);
}

static struct br_outcome blank_outcome(uint64_t index, const char *name) {
    return (struct br_outcome){
        .index = index, .item = name, BR_OUTCOME_MEMBERS(ABSENT, SKIP, SKIP, SKIP, SKIP, SKIP)};
}

/* With `extra` bytes after the name. */
static struct br_item *create(struct br_slabs *slab, enum br_item_kind kind, const char *name,
                              size_t length, size_t extra) {
    size_t size = sizeof(struct br_item) + length + 1 + extra;
    struct br_slab *owner;
    struct br_item *item = br__slab_alloc(slab, size, &owner);
    if (!item)
        return NULL;
    *item = (struct br_item){.outcome = blank_outcome(0, NULL),
                             .slab = owner,
                             .kind = kind,
                             .weight = size,
                             .length = length,
                             .size = size};
    item->outcome.item = item->name;
    *(char *)mempcpy(item->name, name, length) = '\0';
    return item;
}

struct br_item *br__item_new(enum br_item_kind kind, const char *name, size_t length) {
    struct br_buf shown = {0};
    if (kind != BR_ITEM_URL || !strpbrk(name, "@="))
        return create(NULL, kind, name, length, 0);
    br__url_add_redacted(&shown, name);
    br__buf_add_char(&shown, '\0');
    struct br_item *item = shown.failed ? NULL : create(NULL, kind, name, length, shown.length);
    if (item)
        item->outcome.item = memcpy(item->name + length + 1, shown.data, shown.length);
    br__buf_release(&shown);
    return item;
}

struct br_item *br__item_new_file(struct br_slabs *slab, const char *path) {
    return create(slab, BR_ITEM_FILE, path, strlen(path), 0);
}

struct br_item *br__item_new_record(struct br_slabs *slab, const struct br_buf *name,
                                    const struct br_record *record) {
    struct br_item *item =
        create(slab, BR_ITEM_RECORD, name->data, name->length, record->length + BR_PADDING);
    if (!item)
        return NULL;
    char *text = item->name + name->length + 1;
    memset(mempcpy(text, record->text, record->length), 0, BR_PADDING);
    item->record = *record;
    item->record.text = text;
    return item;
}

static void set_json(struct br_item *item, const char *json, size_t length) {
    item->record.json = json ? malloc(length + BR_PADDING) : NULL;
    item->record.json_length = length;
    if (item->record.json)
        memset(mempcpy(item->record.json, json, length), 0, BR_PADDING);
    else
        br__item_fail(item, br_error_no_memory());
}

void br__item_add_json_line(struct br_buf *out, const struct br_item *item) {
    size_t length;
    const char *json = br__item_json(item, &length);
    br__text_add_on_one_line(out, json, length);
}

void br__item_replace_json(struct br_item *item, const struct br_buf *json) {
    free(item->record.json);
    set_json(item, json->failed ? NULL : json->data, json->length);
}

struct br_item *br__item_copy(const struct br_item *item) {
    struct br_item *copy = malloc(item->size);
    if (!copy)
        return NULL;
    memcpy(copy, item, item->size);
    copy->slab = NULL;
    copy->payload = NULL;
    copy->keys = NULL;
    br__body_ref(copy->body);
    br__download_ref(copy->download);
    br__source_tally_ref(copy->tally);
    struct br_outcome *outcome = &copy->outcome;
    outcome->item = copy->name + (item->outcome.item - item->name);
    outcome->json = NULL;
    outcome->error = NULL;
    outcome->problems = NULL;
    outcome->problem_count = outcome->kept_problems = 0;
    for (size_t i = 0; i < item->outcome.kept_problems; i++)
        br__item_fail(copy, br_error_ref(item->outcome.problems[i]));
    if (item->outcome.error && !outcome->error)
        br__item_fail(copy, br_error_no_memory());
    outcome->problem_count = item->outcome.problem_count;
    for (size_t i = 0; i < BR_COUNT(owned_strings); i++) {
        char **string = owned_string(copy, i);
        if (*string && !(*string = strdup(*string)))
            br__item_fail(copy, br_error_no_memory());
    }
    if (br__origin_ref(copy->record.origin))
        copy->record.text = copy->name + (item->record.text - item->name);
    if (item->record.json)
        set_json(copy, item->record.json, item->record.json_length);
    return copy;
}

static void release_outcome(struct br_item *item) {
    br__item_overrule(item, NULL);
    free(item->outcome.problems);
    for (size_t i = 0; i < BR_COUNT(owned_strings); i++)
        if (*owned_string(item, i))
            free(*owned_string(item, i));
    free((char *)item->outcome.json);
}

void br__item_clear_outcome(struct br_item *item) {
    release_outcome(item);
    item->outcome = blank_outcome(item->outcome.index, item->outcome.item);
}

void br__item_free(void *item) {
    struct br_item *self = item;
    if (!self)
        return;
    release_outcome(self);
    br__body_release(self->body);
    br__download_release(self->download);
    if (self->tally)
        br__source_tally_release(self->tally);
    if (self->keys)
        br__key_list_free(self->keys);
    br__origin_release(self->record.origin);
    free(self->record.json);
    br__payload_free(self->payload);
    br__slab_free(self, self->slab);
}

void br__item_fail(struct br_item *item, struct br_error *problem) {
    struct br_outcome *outcome = &item->outcome;
    if (!problem)
        return;
    if (!outcome->problems)
        outcome->problems = malloc(BR_KEPT_PROBLEMS * sizeof *outcome->problems);
    bool kept = outcome->problems && outcome->kept_problems < BR_KEPT_PROBLEMS;
    if (kept)
        outcome->problems[outcome->kept_problems++] = problem;
    else
        br_error_free(problem);
    if (!outcome->error)
        outcome->error = kept ? problem : br_error_no_memory();
    outcome->problem_count++;
}

void br__item_overrule(struct br_item *item, struct br_error *problem) {
    struct br_outcome *outcome = &item->outcome;
    while (outcome->kept_problems)
        br_error_free(outcome->problems[--outcome->kept_problems]);
    outcome->error = NULL;
    outcome->problem_count = 0;
    br__item_fail(item, problem);
}

void br__item_take_problems(struct br_item *item, struct br_findings *findings) {
    uint64_t kept = BR_MIN(findings->problem_count, BR_KEPT_PROBLEMS);
    for (size_t i = 0; i < kept; i++)
        br__item_fail(item, findings->problems[i]);
    item->outcome.problem_count += findings->problem_count - kept;
    findings->problem_count = 0;
}

void br__item_note_table(struct br_item *item, const struct br_findings *findings) {
    struct br_outcome *outcome = &item->outcome;
    const struct br_table_style *style = &findings->table;
    outcome->delimiter = findings->delimiter;
    outcome->decimal = style->decimal;
    outcome->header_line = findings->header_line ? (int64_t)findings->header_line : BR_ABSENT;
    outcome->footer_rows = style->footer_rows ? (int64_t)style->footer_rows : BR_ABSENT;
    if (*style->sheet)
        br__item_set_text(item, &outcome->sheet, strdup(style->sheet));
    if (style->quote)
        br__item_set_text(item, &outcome->quote, strdup(style->quote));
    if (style->date_order)
        br__item_set_text(item, &outcome->date_order, strdup(style->date_order));
}

void br__item_set_text(struct br_item *item, const char **member, char *text) {
    free((char *)*member);
    *(char **)member = text;
    if (!text)
        br__item_fail(item, br_error_no_memory());
}

void br__item_plan(struct br_item *item, const char *line) {
    struct br_buf lines = {0};
    br__buf_printf(&lines, "%s%s\n", item->outcome.planned ? item->outcome.planned : "", line);
    br__item_set_text(item, &item->outcome.planned, br__buf_take(&lines));
}

void br__item_begin(struct br_item *item) {
    struct br_item_watcher *watcher = item->watcher;
    item->watcher = NULL;
    if (watcher)
        watcher->on_begun(watcher);
}
