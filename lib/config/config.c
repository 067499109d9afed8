#include "config/config.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/draft.h"
#include "base/error.h"
#include "config/conflicts.h"
#include "stream/decode.h"

enum { SPARE_RECORDS = 64 };

const char *br__config_copy(struct br_config *config, const char *text) {
    if (!text)
        return NULL;
    const char *copy = br__arena_copy(&config->arena, text, strlen(text));
    config->is_out_of_memory |= !copy;
    return copy ? copy : "";
}

const char *br__config_keep(struct br_config *config, struct br_buf *text) {
    const char *copy = br__config_copy(config, br__buf_text(text));
    config->is_out_of_memory |= text->failed;
    br__buf_release(text);
    return copy;
}

const char *br__config_printf(struct br_config *config, const char *format, ...) {
    struct br_buf text = {0};
    va_list arguments;
    va_start(arguments, format);
    br__buf_vprintf(&text, format, arguments);
    va_end(arguments);
    return br__config_keep(config, &text);
}

struct br_strings br__config_copy_all(struct br_config *config, struct br_strings texts) {
    const char **items = br__arena_alloc(&config->arena, texts.count * sizeof *items);
    config->is_out_of_memory |= !items;
    for (size_t i = 0; items && i < texts.count; i++)
        items[i] = br__config_copy(config, texts.items[i]);
    return (struct br_strings){items, items ? texts.count : 0};
}

static struct br_names look_up_names(struct br_config *config, struct br_strings names) {
    struct br_named *all = br__arena_alloc(&config->arena, names.count * sizeof *all);
    config->is_out_of_memory |= !all;
    for (size_t i = 0; all && i < names.count; i++)
        all[i] = br__named_look(br__config_copy(config, names.items[i]));
    return (struct br_names){all, all ? names.count : 0};
}

static enum br_action action_of(const struct br_job_options *options) {
    if (options->post)
        return BR_ACTION_POST;
    if (options->command.count || options->shell || options->step.run)
        return BR_ACTION_COMMAND;
    return options->save ? BR_ACTION_SAVE : BR_ACTION_CHECK;
}

/* Whether each item goes to a command or to a server. */
static bool hands_items_on(const struct br_config *config) {
    return config->action == BR_ACTION_COMMAND || config->action == BR_ACTION_POST;
}

static struct br_error *load_encodings(struct br_rules *rules,
                                       const struct br_job_options *options) {
    const struct br_strings single = {&options->read.encoding, options->read.encoding != NULL};
    struct br_error *err = br__rules_load(rules, &single, BR_RULE_NAME_VALUE);
    if (!err)
        err = br__rules_load(rules, &options->encodings, BR_RULE_NAME_VALUE);
    for (size_t i = 0; !err && i < rules->count; i++)
        err = br__encoding_check(rules->all[i].value);
    return err;
}

static struct br_key_fields split_fields(struct br_config *config, const char *list) {
    if (!list)
        return (struct br_key_fields){0};
    size_t count = 1;
    for (const char *at = list; *at; at++)
        count += *at == ',';
    const char **names = br__arena_alloc(&config->arena, count * sizeof *names);
    config->is_out_of_memory |= !names;
    for (size_t i = 0; names && i < count; i++) {
        size_t length = strcspn(list, ",");
        names[i] = br__config_printf(config, "%.*s", (int)length, list);
        list += length + 1;
    }
    return (struct br_key_fields){names, names ? count : 0};
}

static struct br_error *load_reader(struct br_config *config,
                                    const struct br_job_options *options) {
    struct br_reader_settings *reader = &config->reader;
    reader->options = options->read;
    reader->options.format = reader->options.encoding = NULL; /* the rules say these */
    reader->filter = &config->sources.filter;
    reader->key = split_fields(config, options->key);
    reader->options.sheet = br__config_copy(config, options->read.sheet);
    reader->options.missing = br__config_copy_all(config, options->read.missing);
    struct br_error *err = br__formats_load(&reader->formats, options);
    if (!err)
        err = load_encodings(&reader->encodings, options);
    if (!err)
        err = br__schemas_load(&reader->schemas, options);
    const char *file;
    for (size_t i = 0; !err && (file = br__schemas_file(&reader->schemas, i)); i++)
        err = br__own_paths_add(&config->own, file, BR_OWN_SETTING);
    return err;
}

static const char *hash_name(size_t index) {
    return index < BR_HASH_COUNT ? br__hash_name((enum br_hash)index) : NULL;
}

static struct br_error *load_check(struct br_config *config, const struct br_job_options *options) {
    bool is_asked_for = options->check || config->reader.formats.rules.count ||
                        options->schemas.count || options->records || options->key;
    struct br_check_settings *check = &config->check;
    *check = (struct br_check_settings){
        .reader = &config->reader,
        .reads_files = is_asked_for || !(options->checksums || hands_items_on(config)),
        .reads_bodies = is_asked_for,
        .needs_reader = options->check || options->move_good || options->good_to ||
                        config->action != BR_ACTION_CHECK,
        .shown_hash = BR_HASH_COUNT,
        .checksum_list = br__config_copy(config, options->checksums),
        .makes_json = hands_items_on(config) || options->get,
        .timeout_ms = options->timeout_ms,
    };
    if (options->hash)
        check->shown_hash = br__hash_named(options->hash, strlen(options->hash));
    if (options->hash && check->shown_hash == BR_HASH_COUNT)
        return br__error_unknown_name("hash", options->hash, hash_name);
    if (!options->checksums)
        return NULL;
    struct br_error *err = br__manifest_load(&config->manifest, options->checksums);
    return err ? err : br__own_paths_add(&config->own, options->checksums, BR_OWN_SETTING);
}

static bool needs_bodies(const struct br_check_settings *check) {
    return check->reads_bodies || check->checksum_list || check->shown_hash < BR_HASH_COUNT;
}

static const char *why_no_urls(const struct br_config *config,
                               const struct br_job_options *options) {
    if (options->step.run)
        return "a step of your own gets files or records, not URLs";
    if (config->action == BR_ACTION_POST)
        return "--post sends files or --records, not URLs";
    if (config->action == BR_ACTION_COMMAND && needs_bodies(&config->check))
        return "a URL that goes to a command is not fetched, so it cannot be checked";
    return NULL;
}

/* Enough to fill each slot twice, and the batch that is being gathered too. */
static size_t count_records_ahead(const struct br_config *config) {
    size_t groups = (size_t)config->limit + (config->groups.is_batched ? 1 : 0);
    return SPARE_RECORDS + 2 * groups * config->groups.most;
}

static struct br_error *load_filter(struct br_config *config,
                                    const struct br_job_options *options) {
    /* A job that acts on whole files must not start to act on archives for their members' sake. */
    config->sources.filter = (struct br_filter){
        .schemas = &config->reader.schemas.rules,
        .encodings = &config->reader.encodings,
        .formats = &config->reader.formats,
        .looks_into_archives = options->records || config->action == BR_ACTION_CHECK};
    return br__filter_load(&config->sources.filter, options);
}

static struct br_error *load_sources(struct br_config *config,
                                     const struct br_job_options *options) {
    config->sources = (struct br_source_settings){
        .named = look_up_names(config, options->sources),
        .lists = look_up_names(config, options->lists),
        .are_reports = options->merge,
        .lists_hold_words = config->action == BR_ACTION_COMMAND && !options->step.run,
        .null_separated = options->null_separated,
        .shard = options->shard,
        .own = &config->own,
        .url_refusal = why_no_urls(config, options),
        .sends = config->action == BR_ACTION_POST,
        .moves = options->move_good || options->move_failed,
        .timeout_ms = options->timeout_ms,
        .keys_span_sources = config->action == BR_ACTION_CHECK,
        .items_may_wait = (hands_items_on(config) || options->get) && !config->groups.is_batched,
        .cuts_records = options->records,
        .reader = &config->reader,
        .at = br__config_copy(config, options->at),
        .web = &config->web,
        .header_origin = config->post.origin,
        .records_ahead = count_records_ahead(config),
        .callbacks = &config->callbacks,
    };
    if (options->stored)
        config->sources.stored = br__named_look(br__config_copy(config, options->stored));
    if (hands_items_on(config) && !options->records)
        config->sources.pipe_refusal = "can go to a command or to --post only as --records";
    return load_filter(config, options);
}

/* Standard output is kept for a report that goes there. */
static int command_output(const struct br_config *config) {
    for (size_t i = 0; i < config->reports.count; i++)
        if (br__draft_standard_descriptor(config->reports.items[i]) == STDOUT_FILENO)
            return STDERR_FILENO;
    return STDOUT_FILENO;
}

/* Such a download has to wait whenever the disk is slower than the network. */
static bool writes_downloads(const struct br_config *config, const struct br_job_options *options) {
    if (config->action == BR_ACTION_CHECK)
        return !options->records && needs_bodies(&config->check);
    return config->action == BR_ACTION_SAVE;
}

static void set_steps(struct br_config *config, const struct br_job_options *options) {
    br__config_set_saving(config, options);
    config->fetch = (struct br_fetch_settings){
        .web = &config->web,
        .keeps_bodies = needs_bodies(&config->check),
        .dry_run = options->dry_run,
    };
    config->web.http.never_multiplexes = writes_downloads(config, options);
    config->command = (struct br_command_settings){
        .groups = &config->groups,
        .picks = br__config_copy_all(config, options->picks),
        .words = br__config_copy_all(config, options->command),
        .shell = br__config_copy(config, options->shell),
        .has_fields = options->records,
        .keep_order = options->keep_order,
        .dry_run = options->dry_run,
        .output_fd = command_output(config),
        .spool_folder = config->spool_folder,
        .timeout_ms = options->timeout_ms,
        .interval_ns = options->interval_ns,
        .retry = {.retries = options->retries, .backoff = config->web.retry.backoff},
        .callbacks = &config->callbacks,
    };
    config->move = (struct br_move_settings){
        .good = br__config_copy(config, options->move_good),
        .failed = br__config_copy(config, options->move_failed),
        .sources = config->sources.named,
        .own = &config->own,
        .dry_run = options->dry_run,
    };
}

static char choose_shard_rule(const struct br_config *config) {
    if (config->sources.moves && config->sources.cuts_records)
        return BR_SHARD_BY_FILE;
    return config->reader.key.count ? BR_SHARD_BY_KEY : BR_SHARD_BY_OLD_KEY;
}

static void set_journal(struct br_config *config, const struct br_job_options *options) {
    struct br_journal_settings *journal = &config->journal;
    const struct br_names *named = &config->sources.named;
    *journal = (struct br_journal_settings){
        .path = journal->path,
        .depends = config->depends,
        .action = config->action,
        .resume = options->resume || options->stored,
        .restart = options->restart,
        .dry_run = options->dry_run,
        .shard_rule = choose_shard_rule(config),
        .lists = &config->lists,
        .has_one_folder = named->count == 1 && !options->lists.count && S_ISDIR(named->all->mode),
        .moves = config->sources.moves,
        .sources = &config->sources,
        .check = &config->check,
        .callbacks = &config->callbacks,
    };
    br__fingerprints_take(config, options);
}

static struct br_error *resolve(struct br_config *config, const struct br_job_options *options) {
    struct br_error *err = br__options_check(options);
    if (!err)
        err = br__config_load_web(config, options);
    if (!err)
        err = br__config_load_body(config, options);
    if (!err)
        err = load_reader(config, options);
    if (!err)
        err = load_check(config, options);
    if (!err)
        err = load_sources(config, options);
    if (!err)
        err = br__config_name_outputs(config, options);
    if (err)
        return err;
    set_steps(config, options);
    err = br__config_load_code(config, options);
    if (err)
        return err;
    set_journal(config, options);
    config->sources.spool_folder = config->spool_folder;
    return options->post ? br__config_set_sending(config, options) : NULL;
}

struct br_error *br__config_new(const struct br_job_options *options, struct br_config **out) {
    struct br_config *config = *out = malloc(sizeof *config);
    if (!config)
        return br_error_no_memory();
    *config = (struct br_config){
        .action = action_of(options),
        .dry_run = options->dry_run,
        .allow_empty = options->allow_empty,
        .count_ahead = options->count_ahead,
        .limit = options->limit,
        .mode = options->mode,
        .max_failures = options->max_failures,
        .groups = {.most = BR_MAX(options->batch, 1),
                   .is_batched = options->batch > 0,
                   .bisect = options->bisect},
        .deadline_ms = options->deadline_ms,
        .signal = options->signal,
        .hurry = options->hurry,
        .callbacks = {options->on_outcome, options->on_notice, options->on_printing, options->user},
        .own.shard = options->shard,
    };
    struct br_error *err = resolve(config, options);
    return config->is_out_of_memory ? br__error_first(br_error_no_memory(), err) : err;
}

void br__config_free(struct br_config *config) {
    if (!config)
        return;
    br__manifest_release(&config->manifest);
    br__filter_release(&config->sources.filter);
    br__rules_release(&config->reader.encodings);
    br__formats_release(&config->reader.formats);
    br__schemas_release(&config->reader.schemas);
    br__headers_release(&config->web.headers);
    br__headers_release(&config->web.page_headers);
    br__own_paths_release(&config->own);
    br__arena_release(&config->arena);
    free(config);
}
