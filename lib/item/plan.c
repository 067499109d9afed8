#include "item/plan.h"

#include <ctype.h>

#include <stdlib.h>

#include "base/error.h"
#include "http/url.h"
#include "item/options.h"
#include "item/template.h"
#include "stream/decode.h"

#define MEMBER(name) offsetof(struct br_job_options, name)

static const size_t string_members[] = {
    MEMBER(read.format), MEMBER(read.encoding), MEMBER(checksums), MEMBER(hash),
    MEMBER(move_good),   MEMBER(move_failed),   MEMBER(good_to),   MEMBER(failed_to),
    MEMBER(accept),      MEMBER(cacert),        MEMBER(save),      MEMBER(shell),
    MEMBER(at),          MEMBER(next),          MEMBER(post),      MEMBER(method),
    MEMBER(journal),     MEMBER(trace),
};

static const size_t list_members[] = {
    MEMBER(sources), MEMBER(lists),       MEMBER(include), MEMBER(exclude),
    MEMBER(reports), MEMBER(headers),     MEMBER(command), MEMBER(expect),
    MEMBER(schemas), MEMBER(schema_maps), MEMBER(formats),
};

const char *br__plan_copy(struct br_plan *plan, const char *text) {
    return br__arena_copy(&plan->arena, text, strlen(text));
}

const char *br__plan_keep(struct br_plan *plan, struct br_buf *text) {
    const char *copy = text->failed ? NULL : br__plan_copy(plan, br__buf_text(text));
    br__buf_release(text);
    return copy;
}

static bool copy_string(struct br_plan *plan, const char **string) {
    return !*string || (*string = br__plan_copy(plan, *string));
}

static bool copy_list(struct br_plan *plan, struct br_strings *list) {
    const char **items = br__arena_alloc(&plan->arena, list->count * sizeof *items);
    for (size_t i = 0; items && i < list->count; i++) {
        items[i] = list->items[i];
        if (!copy_string(plan, &items[i]))
            return false;
    }
    return (list->items = items);
}

static bool copy_options(struct br_plan *plan, const struct br_job_options *options) {
    plan->options = *options;
    char *members = (char *)&plan->options;
    bool copied = true;
    for (size_t i = 0; i < BR_COUNT(string_members); i++)
        copied = copied && copy_string(plan, (void *)(members + string_members[i]));
    for (size_t i = 0; i < BR_COUNT(list_members); i++)
        copied = copied && copy_list(plan, (void *)(members + list_members[i]));
    return copied;
}

static bool name_outputs(struct br_plan *plan) {
    struct br_job_options *options = &plan->options;
    const char **singles[] = {&options->good_to, &options->failed_to, &options->journal,
                              &options->trace};
    for (size_t i = 0; i < BR_COUNT(singles) + options->reports.count; i++) {
        const char **path = i < BR_COUNT(singles)
                                ? singles[i]
                                : (const char **)&options->reports.items[i - BR_COUNT(singles)];
        if (*path && !(*path = br__plan_shard_name(plan, *path)))
            return false;
    }
    return true;
}

static struct br_error *load_formats(struct br_plan *plan) {
    struct br_job_options *options = &plan->options;
    const char **texts =
        br__arena_alloc(&plan->arena, (options->formats.count + 1) * sizeof *texts);
    if (!texts)
        return br_error_no_memory();
    size_t count = 0;
    if (options->read.format)
        texts[count++] = options->read.format;
    for (size_t i = 0; i < options->formats.count; i++) {
        texts[count++] = options->formats.items[i];
        if (!strchr(options->formats.items[i], '='))
            options->read.format = options->formats.items[i];
    }
    return br__formats_load(&plan->formats, &(struct br_strings){texts, count});
}

static const char *hash_name(size_t index) {
    return index < BR_HASH_COUNT ? br__hash_name((enum br_hash)index) : NULL;
}

static struct br_error *choose_hash(struct br_plan *plan, const char *name) {
    plan->hash = br__hash_named(name, strlen(name));
    return plan->hash < BR_HASH_COUNT ? NULL : br__error_unknown_name("hash", name, hash_name);
}

static struct br_error *choose_target(struct br_plan *plan) {
    struct br_job_options *options = &plan->options;
    plan->post_origin =
        br__arena_copy(&plan->arena, options->post, br__url_origin_length(options->post));
    if (!plan->post_origin)
        return br_error_no_memory();
    if (br__template_has_placeholder(plan->post_origin, options->records))
        return br_error_new(BR_USAGE, "--post cannot have a placeholder in its host");
    for (char *letter = (char *)options->method; letter && *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    if (options->method && strcmp(options->method, "POST") == 0)
        options->method = NULL;
    plan->repeats_safely =
        options->idempotency_key || (options->method && strcmp(options->method, "PATCH") != 0);
    return NULL;
}

static bool look_at_sources(struct br_plan *plan) {
    const struct br_strings *names = &plan->options.sources;
    plan->sources = br__arena_alloc(&plan->arena, names->count * sizeof *plan->sources);
    for (size_t i = 0; plan->sources && i < names->count; i++) {
        plan->sources[i] = br__named_look(names->items[i]);
        plan->has_folder = plan->has_folder || S_ISDIR(plan->sources[i].mode);
    }
    plan->has_one_folder = plan->has_folder && names->count == 1 && !plan->options.lists.count;
    return plan->sources;
}

static struct br_error *try_encoding(const char *encoding) {
    struct br_decode_stream decode = {0};
    struct br_error *err = br__decode_open(&decode, encoding, NULL);
    br__decode_close(&decode);
    return err;
}

struct br_error *br__plan_new(const struct br_job_options *options, struct br_plan **out) {
    struct br_plan *plan = *out = malloc(sizeof *plan);
    if (!plan)
        return br_error_no_memory();
    *plan = (struct br_plan){
        .refs = 1,
        .checks_bodies = options->check || options->read.format || options->formats.count ||
                         options->schemas.count || options->records,
        .hash = BR_HASH_COUNT,
        .links.mutex = PTHREAD_MUTEX_INITIALIZER,
        .budget = BR_BUDGET_INIT,
    };
    br__trace_init(&plan->trace);

    struct br_error *err =
        copy_options(plan, options) && name_outputs(plan) && look_at_sources(plan)
            ? NULL
            : br_error_no_memory();
    plan->checks_files = plan->checks_bodies || !(options->checksums || br__plan_delivers(plan));
    plan->needs_reader = options->check || options->move_good || options->good_to ||
                         options->save || br__plan_delivers(plan);
    if (!err)
        err = br__options_check(options);
    if (!err)
        err = br__web_load(&plan->web, &plan->options, br__plan_backoff(plan));
    for (size_t i = 0; !err && i < options->headers.count; i++)
        if (*options->headers.items[i] == '@')
            err = br__plan_own(plan, options->headers.items[i] + 1, BR_OWN_SETTING);
    if (!err && options->cacert)
        err = br__plan_own(plan, options->cacert, BR_OWN_SETTING);
    if (!err && options->post)
        err = choose_target(plan);
    if (!err)
        err = load_formats(plan);
    if (!err && options->read.encoding)
        err = try_encoding(options->read.encoding);
    if (!err && options->hash)
        err = choose_hash(plan, options->hash);
    if (!err && options->checksums)
        err = br__manifest_load(&plan->manifest, options->checksums);
    if (!err && options->checksums)
        err = br__plan_own(plan, options->checksums, BR_OWN_SETTING);
    if (!err)
        err = br__schemas_load(&plan->schemas, &plan->options);
    if (!err)
        err = br__filter_load(&plan->filter, &plan->options, &plan->schemas.rules,
                              &plan->formats.rules);
    const char *file;
    for (size_t i = 0; !err && (file = br__schemas_file(&plan->schemas, i)); i++)
        err = br__plan_own(plan, file, BR_OWN_SETTING);
    return err;
}

const struct br_frame *br__plan_frame(struct br_plan *plan, const struct br_format *format,
                                      const char *head, size_t length) {
    const struct br_frame *last = plan->last_frame;
    if (last && last->format == format && last->length == length &&
        memcmp(last->head, head, length) == 0)
        return last;
    struct br_frame *frame = br__arena_alloc(&plan->frames, sizeof *frame + length);
    if (!frame)
        return NULL;
    *frame = (struct br_frame){.format = format, .length = length};
    memcpy(frame->head, head, length);
    return plan->last_frame = frame;
}

bool br__plan_has_command(const struct br_plan *plan) {
    return plan->options.command.count || plan->options.shell;
}

bool br__plan_delivers(const struct br_plan *plan) {
    return plan->options.post || br__plan_has_command(plan);
}

bool br__plan_has_one_winner(const struct br_plan *plan) {
    return plan->options.mode == BR_ANY || plan->options.mode == BR_RACE;
}

struct br_backoff br__plan_backoff(const struct br_plan *plan) {
    struct br_backoff backoff = BR_BACKOFF_DEFAULT;
    if (plan->options.retry_delay_ms)
        backoff.base_ms = plan->options.retry_delay_ms;
    return backoff;
}

bool br__plan_checks_content(const struct br_plan *plan, const struct br_item *item) {
    return item->kind == BR_ITEM_URL ? plan->checks_bodies : plan->checks_files;
}

bool br__plan_reads(const struct br_plan *plan, const struct br_item *item) {
    return br__plan_checks_content(plan, item) || plan->options.checksums || plan->options.hash;
}

struct br_plan *br__plan_ref(struct br_plan *plan) {
    atomic_fetch_add(&plan->refs, 1);
    return plan;
}

void br__plan_release(void *plan) {
    struct br_plan *self = plan;
    if (!self || atomic_fetch_sub(&self->refs, 1) != 1)
        return;
    br__manifest_release(&self->manifest);
    br__filter_release(&self->filter);
    br__formats_release(&self->formats);
    br__schemas_release(&self->schemas);
    br__journal_release(&self->journal);
    br__links_release(&self->links);
    br__web_release(&self->web);
    br__arena_release(&self->frames);
    br__arena_release(&self->arena);
    free(self);
}
