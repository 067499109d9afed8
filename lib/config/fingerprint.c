#include "config/fingerprint.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/fs.h"
#include "base/hash.h"
#include "base/path.h"
#include "config/config.h"
#include "http/url.h"

static uint64_t hash_strings(uint64_t hash, const struct br_strings *strings) {
    for (size_t i = 0; i < strings->count; i++)
        hash = br__hash_text(hash, strings->items[i]);
    return br__hash_number(hash, strings->count);
}

/* Adds a path with its links resolved, or a URL without its password. */
static void add_place(struct br_buf *out, const char *path, bool name_only) {
    bool is_local = path && !br__url_has_scheme(path) && strcmp(path, "-") != 0;
    char *resolved = is_local ? br__path_resolve(path) : NULL;
    if (resolved)
        br__buf_add_text(out, name_only ? br__path_base(resolved) : resolved);
    else if (is_local && errno == ENOMEM)
        out->failed = true;
    else if (path)
        br__url_add_identity(out, path);
    free(resolved);
}

static const char *place_of(struct br_config *config, const char *path, bool name_only) {
    struct br_buf place = {0};
    add_place(&place, path, name_only);
    return br__config_keep(config, &place);
}

static uint64_t hash_action(const struct br_action_fingerprint *action, unsigned shards) {
    uint64_t hash = hash_strings(shards, &action->command);
    hash = br__hash_text(hash, action->shell);
    /* These count only when they are given, so that older journals keep their fingerprint. */
    if (action->output || action->step_name || action->is_worker)
        hash = br__hash_text(br__hash_text(hash, action->output), action->step_name);
    hash = br__hash_text(hash, action->method);
    if (action->sends_key)
        hash = br__hash_number(hash, true);
    return br__hash_number(br__hash_text(hash, action->target), action->has_records);
}

uint64_t br__fingerprint_action(const struct br_action_fingerprint *action, unsigned shards) {
    uint64_t hash = br__hash_text(hash_action(action, shards), action->save_folder);
    /* The files of a lone folder are known by their path below it, so a second source renames them.
     */
    return action->posts_files ? br__hash_number(hash, action->from_one_folder) : hash;
}

uint64_t br__fingerprint_content(uint64_t hash, const char *path) {
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    /* A pipe cannot be read again, so it never counts as the same. */
    if (!file)
        return br__hash_number(hash, arc4random());
    char block[65536];
    for (size_t count; (count = fread(block, 1, sizeof block, file));)
        hash = XXH3_64bits_withSeed(block, count, hash);
    fclose(file);
    return hash;
}

/* These count only when they are given, so that older journals keep their fingerprint. */
static uint64_t hash_table_options(uint64_t hash, const struct br_read_options *read) {
    if (read->sheet)
        hash = br__hash_text(hash, read->sheet);
    if (!read->quote && !read->date_order && !read->has_footer && !read->footer &&
        !read->strict_cells && !read->missing.count)
        return hash;
    const uint64_t numbers[] = {read->quote, read->date_order, read->has_footer, read->footer,
                                read->strict_cells};
    for (size_t i = 0; i < BR_COUNT(numbers); i++)
        hash = br__hash_number(hash, numbers[i]);
    return hash_strings(hash, &read->missing);
}

/* How content is checked, the schemas' text included. */
static uint64_t hash_checks(struct br_config *config, const struct br_job_options *options) {
    const struct br_read_options *read = &options->read;
    const struct br_reader_settings *reader = &config->reader;
    const char *const texts[] = {reader->formats.for_all, br__rules_plain_value(&reader->encodings),
                                 options->hash, options->accept, options->at};
    const uint64_t numbers[] = {config->check.reads_files,
                                config->check.reads_bodies,
                                options->checksums != NULL,
                                options->no_format_check,
                                read->max_size,
                                (uint8_t)read->delimiter,
                                (uint8_t)read->decimal,
                                read->no_header,
                                read->header_line};
    uint64_t hash = 0;
    for (size_t i = 0; i < BR_COUNT(numbers); i++)
        hash = br__hash_number(hash, numbers[i]);
    for (size_t i = 0; i < BR_COUNT(texts); i++)
        hash = br__hash_text(hash, texts[i]);
    if (options->key)
        hash = br__hash_text(hash, options->key);
    if (options->save_as)
        hash = br__hash_text(hash, options->save_as);
    for (size_t i = 0; i < reader->schemas.rules.count; i++)
        hash = br__hash_text(hash, br__glob_text(&reader->schemas.rules.all[i].glob));
    if (options->get) {
        hash = br__hash_text(hash, place_of(config, options->get, false));
        hash = hash_strings(hash_strings(hash, &options->expect), &options->picks);
    }
    if (reader->formats.rules.with_glob)
        hash = hash_strings(hash, &options->formats);
    if (reader->encodings.with_glob)
        hash = hash_strings(hash, &options->encodings);
    for (size_t i = 0; br__schemas_file(&reader->schemas, i); i++)
        hash = br__fingerprint_content(hash, br__schemas_file(&reader->schemas, i));
    return hash_table_options(hash, read);
}

/* Only a link gives a file another name, and resolving one takes many system calls. */
static const char *name_of(struct br_config *config, const struct br_named *source) {
    if (S_ISREG(source->mode) && !source->is_link)
        return br__path_base(source->name);
    return place_of(config, source->name, true);
}

/* The same for every shard of one job, wherever its files are mounted. */
static uint64_t hash_job(struct br_config *config, const struct br_job_options *options) {
    const struct br_journal_settings *journal = &config->journal;
    uint64_t hash = br__hash_number(hash_action(&journal->fingerprint, options->shard.count),
                                    journal->checks_fingerprint);
    hash = br__hash_text(hash, place_of(config, options->save, true));
    hash = hash_strings(hash_strings(hash, &options->include), &options->exclude);
    for (size_t i = 0; i < options->lists.count; i++) {
        const char *list = options->lists.items[i];
        hash = br__hash_text(hash, br__path_is_pipe(list) ? "-" : place_of(config, list, true));
    }
    /* What a shell glob finds changes as other shards move their files away. */
    for (size_t i = 0; !journal->moves && i < config->sources.named.count; i++)
        hash = br__hash_text(hash, name_of(config, &config->sources.named.all[i]));
    return hash;
}

static void describe_code(struct br_action_fingerprint *action, const struct br_config *config) {
    action->command = config->command.words;
    action->shell = config->command.shell;
    action->output = config->command.output;
    action->is_worker = config->command.is_worker;
    action->step_name = config->code.function.name;
}

void br__fingerprints_take(struct br_config *config, const struct br_job_options *options) {
    const char *method = config->post.method;
    config->journal.fingerprint = (struct br_action_fingerprint){
        .method = method && strcmp(method, "POST") != 0 ? method : NULL,
        .target = place_of(config, options->post, false),
        .save_folder = place_of(config, options->save, false),
        .sends_key = options->idempotency_key,
        .has_records = options->records,
        .posts_files = options->post && !options->records,
        .from_one_folder = config->journal.has_one_folder,
    };
    /* What is posted is known by its input, whatever code it passes on the way. */
    if (!options->post)
        describe_code(&config->journal.fingerprint, config);
    config->journal.checks_fingerprint = hash_checks(config, options);
    config->fingerprint = hash_job(config, options);
}

uint64_t br__fingerprint_sources(const struct br_source_settings *sources) {
    const struct br_names *const all[] = {&sources->named, &sources->lists};
    struct br_buf place = {0};
    uint64_t hash = 0;
    for (size_t kind = 0; kind < BR_COUNT(all); kind++) {
        for (size_t i = 0; !place.failed && i < all[kind]->count; i++) {
            const char *name = all[kind]->all[i].name;
            bool is_pipe = br__path_is_pipe(name);
            place.length = 0;
            add_place(&place, is_pipe ? "-" : name, false);
            hash = br__hash_text(hash, br__buf_text(&place));
            struct stat status;
            uint64_t version = 0;
            if (!is_pipe && stat(name, &status) == 0)
                version = br__hash_number((uint64_t)status.st_size,
                                          (uint64_t)br__stamp_of(&status).modified_ns);
            hash = br__hash_number(hash, version);
        }
    }
    hash = place.failed ? 0 : hash;
    br__buf_release(&place);
    return hash;
}
