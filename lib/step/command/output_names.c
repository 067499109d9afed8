/*
 * Gives each item the name of its --output. The first to claim a name has it. Items that are
 * carried over claim theirs too, or a second run would let another item replace their output.
 */
#include <stdlib.h>

#include "base/hash.h"
#include "base/hash_table.h"
#include "base/path.h"
#include "item/template.h"
#include "step/step.h"

struct names_step {
    struct br_step step;
    struct br_step_host *host;
    const struct br_command_settings *settings;
    struct br_hash_table owners; /* from the hash of a name to where its item starts in `items` */
    struct br_buf items;
};

/* "a/b", "./a/b" and "a//b" are one name. */
static uint64_t hash_path(const char *path) {
    uint64_t hash = *path == '/';
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        if (length > 1 || (length && *path != '.'))
            hash = XXH3_64bits_withSeed(path, length, hash);
    }
    return hash;
}

static struct br_error *check_name(const char *path, const char *template, bool is_record) {
    const char *base = br__path_base(path);
    if (!*base || strcmp(base, ".") == 0 || strcmp(base, "..") == 0)
        return br_error_new(BR_TEMPLATE, "its output '%s' is not the name of a file", path);
    if (is_record && *path == '/' && *template != '/')
        return br_error_new(BR_TEMPLATE, "a field would put its output at '%s'", path);
    return NULL;
}

/*
 * Under "{.}.webp", last night's a.webp would be converted onto itself, and would take the name
 * from a.png. A template that ends in a placeholder, such as "{}", does mean to replace its item.
 */
static struct br_error *refuse_earlier_output(const char *path, const char *template,
                                              const char *name) {
    if (template[strlen(template) - 1] == '}' || hash_path(path) != hash_path(name))
        return NULL;
    return br_error_new(BR_TEMPLATE,
                        "it would be its own output, so an earlier run may have made it; leave it "
                        "out with --exclude, or replace files in place with --output '{}'");
}

static void name_output(const char *template, struct br_item *item) {
    bool is_record = item->kind == BR_ITEM_RECORD;
    /* The name goes into reports, so it is made without the secrets of a URL. */
    struct br_subject subject = {.item = item, .for_show = true};
    struct br_buf path = {0};
    struct br_error *err =
        br__template_fill(&path, template, &subject, is_record ? BR_IN_PATH : BR_IN_WORD);
    if (!err)
        err = check_name(br__buf_text(&path), template, is_record);
    if (!err && !is_record)
        err = refuse_earlier_output(br__buf_text(&path), template, item->name);
    if (err)
        br__item_fail(item, err);
    else
        br__item_set_text(item, &item->outcome.output, br__buf_take(&path));
    br__buf_release(&path);
    br__subject_release(&subject);
}

static struct br_error *claim(struct names_step *self, const struct br_item *item) {
    const char *path = item->outcome.output, *name = item->outcome.item;
    size_t start = self->items.length;
    if (!br__buf_reserve(&self->items, strlen(name) + 1))
        return br_error_no_memory();
    const uint64_t *owner =
        br__hash_table_add(&self->owners, (struct br_hash_key){.hash = hash_path(path)}, start);
    if (!owner)
        return br_error_no_memory();
    if (*owner != start)
        return br_error_new(BR_TEMPLATE, "its output '%s' is already that of '%s'", path,
                            self->items.data + *owner);
    br__buf_add(&self->items, name, strlen(name) + 1);
    return NULL;
}

static void take_item(struct names_step *self, struct br_item *item) {
    if (!item->carried)
        name_output(self->settings->output, item);
    struct br_error *err = item->outcome.output ? claim(self, item) : NULL;
    if (err) {
        br__item_clear_outcome(item);
        br__item_fail(item, err);
        if (item->carried)
            item->output_order = BR_NO_OUTPUT_ORDER;
        item->carried = false;
    }
    self->host->pass(self->host, item);
}

static void take(struct br_step *step, struct br_item **items, size_t count) {
    for (size_t i = 0; i < count; i++)
        take_item(BR_CONTAINER(step, struct names_step, step), items[i]);
}

static void free_step(struct br_step *step) {
    struct names_step *self = BR_CONTAINER(step, struct names_step, step);
    br__hash_table_release(&self->owners);
    br__buf_release(&self->items);
    free(self);
}

static struct br_error *open_step(struct br_step_host *host, const void *settings, unsigned limit,
                                  struct br_step **out) {
    (void)limit;
    struct names_step *self = malloc(sizeof *self);
    if (!self)
        return br_error_no_memory();
    *self = (struct names_step){
        .step = {.take = take, .free = free_step}, .host = host, .settings = settings};
    *out = &self->step;
    return NULL;
}

static bool wants(const void *settings, const struct br_item *item) {
    (void)settings;
    return !item->outcome.error && (!item->carried || item->outcome.output);
}

const struct br_step_kind br__output_names_step = {
    .wants = wants, .open = open_step, .least_limit = 1, .takes_carried = true};
