/* Gives each item the payload that --body or --form describes. The record itself stays as it is. */
#include <stdlib.h>

#include "item/cells.h"
#include "item/payload.h"
#include "step/grouped.h"
#include "step/reshape/form.h"

struct reshaper {
    const struct br_reshape_settings *settings;
    struct br_shape shape;
    struct br_shape_node *body; /* NULL for a form */
    struct br_form form;
    atomic_bool has_made_one;
};

struct column_search {
    const struct br_piece *field;
    bool is_found;
};

static void compare_column(const struct br_value *name, const char *text, size_t length,
                           void *user) {
    (void)text, (void)length;
    struct column_search *search = user;
    if (name->length == search->field->length &&
        memcmp(name->text, search->field->text, name->length) == 0)
        search->is_found = true;
}

/* A misspelt column would be left out of every record, and nobody would notice in time. */
static struct br_error *check_columns(const struct reshaper *self, const struct br_record *record,
                                      struct br_scratch *scratch) {
    bool is_row = record->origin && record->origin->format->layout == BR_LAYOUT_ROWS;
    if (!is_row || self->settings->has_other_fields)
        return NULL;
    struct br_error *err = NULL;
    for (struct br_shape_node *node = self->shape.fields; node && !err; node = node->next_field) {
        struct column_search search = {&node->piece, *node->piece.text == '/'};
        const struct br_record_viewer viewer = {.see_cell = compare_column, .user = &search};
        err = br__record_view(record, &self->settings->reader->options, scratch, &viewer);
        if (!err && !search.is_found && !node->may_be_text)
            err = br_error_new(BR_TEMPLATE, "{%.*s} is not a column of this table",
                               (int)node->piece.length, node->piece.text);
    }
    return err;
}

static void reshape_item(struct reshaper *self, struct br_item *item, struct br_subject *subject,
                         struct br_buf *out, struct br_slabs *slabs) {
    size_t file_at = SIZE_MAX;
    subject->item = item;
    br__tree_clear(&subject->tree);
    br__buf_clear(out);
    br__item_fail(item, self->body ? br__shape_add_json(out, self->body, subject)
                                   : br__form_add(out, &self->form, subject, &file_at));
    if (item->outcome.error)
        return;
    br__item_set_payload(item, out, self->settings->is_batched ? slabs : NULL);
    if (item->payload && file_at != SIZE_MAX) {
        item->payload->has_file = true;
        item->payload->file_at = file_at;
    }
    if (!atomic_load_explicit(&self->has_made_one, memory_order_relaxed))
        atomic_store(&self->has_made_one, true);
}

static struct br_error *reshape_group(void *user, struct br_group *group,
                                      struct br_worker *worker) {
    struct reshaper *self = user;
    struct br_scratch *scratch = br__scratch_of(worker);
    if (!scratch)
        return br_error_no_memory();
    struct br_subject subject = {0};
    struct br_buf out = {0};
    struct br_slabs slabs = {0};
    const struct br_origin *fitting = NULL; /* has every column */
    for (size_t i = 0; i < group->count; i++) {
        struct br_item *item = group->items[i];
        if (item->record.origin != fitting)
            br__item_fail(item, check_columns(self, &item->record, scratch));
        if (item->outcome.error)
            continue;
        fitting = item->record.origin;
        reshape_item(self, item, &subject, &out, &slabs);
    }
    br__subject_release(&subject);
    br__buf_release(&out);
    br__slabs_release(&slabs);
    br__scratch_trim(scratch);
    return NULL;
}

static void tell_of_unused_fields(void *user) {
    const struct reshaper *self = user;
    for (struct br_shape_node *node = self->shape.fields; node; node = node->next_field)
        if (self->has_made_one && !node->was_found)
            br__notice(self->settings->callbacks,
                       "no record had a value for {%.*s}, so it was always left out",
                       (int)node->piece.length, node->piece.text);
}

static void free_reshaper(void *user) {
    struct reshaper *self = user;
    br__shape_release(&self->shape);
    free(self);
}

static struct br_error *compile(struct reshaper *self) {
    const struct br_reshape_settings *settings = self->settings;
    self->shape.has_fields = settings->has_fields;
    if (!settings->body)
        return br_error_wrap(br__form_compile(&self->form, &self->shape, settings), "--form");
    unsigned most_values = settings->makes_lines ? 2 : 1;
    return br_error_wrap(
        br__shape_compile_json(&self->shape, settings->body, most_values, &self->body), "--body");
}

static struct br_error *open_step(struct br_step_host *host, const void *settings, unsigned limit,
                                  struct br_step **out) {
    struct reshaper *self = calloc(1, sizeof *self);
    if (!self)
        return br_error_no_memory();
    self->settings = settings;
    struct br_error *err = compile(self);
    if (err) {
        free_reshaper(self);
        return err;
    }
    const struct br_group_work work = {.run = reshape_group,
                                       .finish = tell_of_unused_fields,
                                       .release = free_reshaper,
                                       .user = self};
    return br__grouped_step_open(host, &work, limit, out);
}

const struct br_step_kind br__reshape_step = {
    .open = open_step, .least_limit = 1, .scales_with_cpus = true};
